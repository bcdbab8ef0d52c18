// Messages as strictly typed as the AI SDK's, so that each passes for the other.

import type { Role } from '../generated/types.js';

type Json = null | string | number | boolean | JsonObject | readonly Json[];
type JsonObject = { [key: string]: Json | undefined };
type ByProvider = Record<string, JsonObject>;

type Partly<T> = T extends object ? { [Key in keyof T]?: Partly<T[Key]> | undefined } : T;
type Tool = { input: unknown; output: unknown };

type Approval<Answer> = { id: string; requestReason?: string; isAutomatic?: boolean } & Answer;
type Answered<Approved> = Approval<{ approved: Approved; reason?: string }>;
type NoResult = { output?: never; errorText?: never };

type Call<Input, Output> = {
  toolCallId: string;
  title?: string;
  providerExecuted?: boolean;
  callProviderMetadata?: ByProvider;
} & (
  | (NoResult & { state: 'input-streaming'; input?: Partly<Input> | undefined; approval?: never })
  | (NoResult & { state: 'input-available'; input: Input; approval?: never })
  | (NoResult & {
      state: 'approval-requested';
      input: Input;
      approval: Approval<{ approved?: never; reason?: never }>;
    })
  | (NoResult & { state: 'approval-responded'; input: Input; approval: Answered<boolean> })
  | (NoResult & { state: 'output-denied'; input: Input; approval: Answered<false> })
  | {
      state: 'output-available';
      input: Input;
      output: Output;
      errorText?: never;
      preliminary?: boolean;
      approval?: Answered<true>;
    }
  | {
      state: 'output-error';
      input: Input | undefined;
      output?: never;
      errorText: string;
      approval?: Answered<true>;
    }
);

type Prose<Type> = { type: Type; text: string; state?: 'streaming' | 'done' };
type Attached = { type: 'file'; url: string; mediaType: string; filename?: string };

type Content = { providerMetadata?: ByProvider } & (
  | Prose<'text'>
  | Prose<'reasoning'>
  | Attached
  | { type: 'reasoning-file'; url: string; mediaType: string }
  | { type: 'source-url'; sourceId: string; url: string; title?: string }
  | {
      type: 'source-document';
      sourceId: string;
      mediaType: string;
      title: string;
      filename?: string;
    }
  | { type: 'custom'; kind: `${string}.${string}` }
);

type DataParts<Data> = {
  [Name in keyof Data & string]: { type: `data-${Name}`; id?: string; data: Data[Name] };
}[keyof Data & string];

type ToolParts<Tools extends Record<string, Tool>> = {
  [Name in keyof Tools & string]: { type: `tool-${Name}` } & Call<
    Tools[Name]['input'],
    Tools[Name]['output']
  >;
}[keyof Tools & string];

/** Takes the type arguments of the AI SDK's `UIMessage`, which can be used in its place. */
export type TypedMessage<
  Metadata = unknown,
  Data extends Record<string, unknown> = Record<string, unknown>,
  Tools extends Record<string, Tool> = Record<string, Tool>,
> = {
  id: string;
  role: Role;
  metadata?: Metadata;
  parts: (
    | Content
    | DataParts<Data>
    | ToolParts<Tools>
    | ({ type: 'dynamic-tool'; toolName: string } & Call<unknown, unknown>)
    | { type: 'steering-message'; id: string; parts: (Prose<'text'> | Attached)[] }
    | { type: 'step-start' }
  )[];
};

/** An app adds `message` to this for the type that bindings use, and `threadMetadata` for snapshots. */
// biome-ignore lint/suspicious/noEmptyInterface: it is for apps to add to.
export interface Register {}

export type RegisteredMessage = Register extends { message: infer M extends AnyMessage }
  ? M
  : TypedMessage;

export type ThreadMetadata = Register extends { threadMetadata: infer Metadata }
  ? Metadata
  : unknown;

/** What a host's type for its messages must be. It leaves room for parts that we do not know. */
export interface AnyMessage {
  id: string;
  role: Role;
  parts: { type: string }[];
  metadata?: unknown;
}

/** `NoInfer`, for hosts whose TypeScript is older than 5.4. */
export type NotInferred<T> = [T][T extends unknown ? 0 : never];

export type PartOf<M extends AnyMessage> = M['parts'][number];

/**
 * `Loose` for our own `UIMessage`, whose parts take any key. Asking `UIMessage extends M` would keep
 * a typed client from passing for an untyped one.
 */
export type IfTyped<M extends AnyMessage, Typed, Loose> = keyof PartOf<M> extends string
  ? Typed
  : Loose;

/** `{ name, input, output }` for each tool among these parts. */
export type ToolsIn<Part> = Part extends {
  type: `tool-${infer Name}`;
  state: 'output-available';
  input: infer Input;
  output: infer Output;
}
  ? { name: Name; input: Input; output: Output }
  : never;
