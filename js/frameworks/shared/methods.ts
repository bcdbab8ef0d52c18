import type { ChatThread } from '../../core/thread-api.js';
import type { AnyMessage } from '../../core/typed-message.js';
import type { UIMessage } from '../../generated/types.js';

type ThreadMethods<M extends AnyMessage = UIMessage> = Omit<
  ChatThread<M>,
  'id' | 'getSnapshot' | 'subscribe'
>;

/** A thread's methods, and three more that the AI SDK has. */
export interface ChatMethods<M extends AnyMessage = UIMessage> extends ThreadMethods<M> {
  /** The AI SDK's older name for `addToolOutput`. */
  addToolResult: ChatThread<M>['addToolOutput'];
  /** The same as `refetch`, which finds a running turn. */
  resumeStream(): Promise<void>;
  /** Hides the error that is showing, and turns the status `'error'` into `'ready'`. */
  clearError(): void;
}

export type Target = ThreadMethods & Pick<ChatMethods, 'clearError'>;

const TARGETS: Record<keyof ChatMethods, keyof Target> = {
  sendMessage: 'sendMessage',
  regenerate: 'regenerate',
  stop: 'stop',
  retry: 'retry',
  discard: 'discard',
  accept: 'accept',
  refetch: 'refetch',
  resumeStream: 'refetch',
  loadOlder: 'loadOlder',
  switchVersion: 'switchVersion',
  setTitle: 'setTitle',
  backfill: 'backfill',
  addToolOutput: 'addToolOutput',
  addToolResult: 'addToolOutput',
  addToolApprovalResponse: 'addToolApprovalResponse',
  clearError: 'clearError',
};

/** Methods that need no `this`, and find their thread only when they are called. */
export function forwardMethods(
  call: (name: keyof Target, args: unknown[]) => unknown,
): ChatMethods {
  const entries = Object.entries(TARGETS).map(([name, target]) => [
    name,
    (...args: unknown[]) => call(target, args),
  ]);
  return Object.fromEntries(entries);
}
