// What the bindings use of each framework, so that building the package installs none of them.
// tests/node/types checks the same sources against the real ones, and this file is not shipped.

declare module 'react' {
  type Effect = (effect: () => unknown, dependencies?: unknown[]) => void;
  type Context<T> = { Provider: unknown; value?: T };
  export type ReactNode = unknown;
  export function createContext<T>(initial: T): Context<T>;
  export function createElement(type: unknown, props: object, ...children: ReactNode[]): ReactNode;
  export function useContext<T>(context: Context<T>): T;
  export const useEffect: Effect;
  export const useInsertionEffect: Effect;
  export function useMemo<T>(make: () => T, dependencies: unknown[]): T;
  export function useState<T>(initial: T | (() => T)): [T, (next: T | ((last: T) => T)) => void];
  export function useSyncExternalStore<T>(
    subscribe: (listener: () => void) => () => void,
    read: () => T,
    readOnServer: () => T,
  ): T;
}

declare module 'ai' {
  export type UIMessage = { id: string };
  type Chunks = ReadableStream<object>;
  export interface ChatTransport<M extends UIMessage> {
    sendMessages(request: { messages: M[] }): Promise<Chunks>;
    reconnectToStream(request: {
      chatId: string;
      abortSignal: AbortSignal;
    }): Promise<Chunks | null>;
  }
  export const DefaultChatTransport: new (options: object) => ChatTransport<UIMessage>;
}

declare module '@ai-sdk/react' {
  export type Chat<M> = { messages: M[] };
}

declare module 'vue' {
  export type ShallowRef<T> = { value: T };
  export type ComputedRef<T> = { readonly value: T };
  export type MaybeRefOrGetter<T> = T | ShallowRef<T> | (() => T);
  export function shallowRef<T>(value: T): ShallowRef<T>;
  export function computed<T>(read: () => T): ComputedRef<T>;
  export function isRef(value: unknown): boolean;
  export function toValue<T>(source: MaybeRefOrGetter<T>): T;
  export function watch<T>(
    read: () => T,
    react: (value: T, last: unknown, onCleanup: (cleanup: () => void) => void) => void,
    options: { immediate: true },
  ): void;
  export type SetupContext = { slots: Record<string, (() => unknown) | undefined> };
  export function defineComponent<Props>(
    setup: (props: Props, context: SetupContext) => () => unknown,
    options: { name?: string; props: (keyof Props)[] },
  ): new (
    props: Props,
  ) => { $props: Props };
  export function h(component: unknown, props: object, slots: object): unknown;
  export function provide(key: symbol, value: unknown): void;
  export function inject<T>(key: symbol, fallback: T): T;
  export function hasInjectionContext(): boolean;
  export function onScopeDispose(hook: () => void): void;
  export function onMounted(hook: () => void): void;
  export function getCurrentInstance(): { isMounted: boolean; vnode: { el: unknown } } | null;
}

declare module 'svelte' {
  export function setContext<T>(key: symbol, value: T): T;
  export function getContext<T>(key: symbol): T;
  export function onDestroy(hook: () => void): void;
}

declare module 'svelte/reactivity' {
  export function createSubscriber(start: (update: () => void) => unknown): () => void;
}

declare module '@assistant-ui/react' {
  type Role = 'system' | 'user' | 'assistant';
  type Part =
    | { type: 'text'; text: string }
    | { type: 'image'; image: string; filename?: string }
    | { type: 'file'; data: string; mimeType: string; filename?: string }
    | { type: 'data'; name: string; data: unknown }
    | { type: 'audio' };
  type Validation = { issues?: unknown; value?: unknown };
  type Tool = {
    disabled?: boolean;
    parameters?: { type: string } | { '~standard': { validate(input: unknown): Validation } };
    execute?(input: unknown, context: object): unknown;
  };
  type Run = { runConfig: unknown };

  export type MessageStatus = { type: string; reason?: string; error?: string };
  export type ThreadMessageLike = { role: Role; content: unknown };
  export type ThreadMessage = { id: string; role: Role; status?: MessageStatus };
  export type AppendMessage = Run & {
    role: Role;
    content: Part[];
    attachments?: { name: string; content: Part[]; contentType?: string }[];
    metadata: { custom: object };
    parentId: string | null;
    sourceId: string | null;
    startRun?: boolean;
  };
  export type ExportedMessageRepository = {
    headId: string | null;
    messages: { parentId: string | null; message: ThreadMessage }[];
  };
  export type ModelContext = { tools?: Record<string, Tool>; [field: string]: unknown };
  export type AssistantRuntime = { thread: { getModelContext(): ModelContext } };
  export type ExternalStoreSharedOptions = {
    isDisabled?: boolean;
    isSendDisabled?: boolean;
    suggestions?: unknown;
  };
  export type ExternalStoreThreadListAdapter = {
    onRename(id: string, title: string): unknown;
    onDelete(id: string): unknown;
    [field: string]: unknown;
  };
  export type ExternalStoreAdapter = {
    adapters?: object;
    onNew(message: AppendMessage): unknown;
    onEdit(message: AppendMessage): unknown;
    onReload(parentId: string | null, config: Run): unknown;
    onDelete(id: string): unknown;
    setMessages(line: ThreadMessage[]): void;
    onAddToolResult(answer: { toolCallId: string; result: unknown; isError: boolean }): unknown;
    onRespondToToolApproval(answer: {
      approvalId: string;
      approved: boolean;
      reason?: string;
    }): unknown;
    [field: string]: unknown;
  };
  export function useExternalStoreRuntime(store: ExternalStoreAdapter): AssistantRuntime;
  export function useAuiState<T>(
    select: (state: { message: ThreadMessage; thread: { extras: unknown } }) => T,
  ): T;
  export function fromThreadMessageLike(
    like: ThreadMessageLike,
    id: string,
    status: MessageStatus,
  ): ThreadMessage;
  export function bindExternalStoreMessage(target: object, message: unknown): void;
  export function getExternalStoreMessages<T>(message: ThreadMessage): T[];
}

declare module 'assistant-stream' {
  export function toToolsJSONSchema(tools: unknown): object;
  export const ToolResponse: {
    toResponse(returned: unknown): { result: unknown; isError: boolean };
  };
}
