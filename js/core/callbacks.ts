import type { Callback, Command, UIMessage } from '../generated/types.js';
import { type AgentEvent, type AgentState, takeAgentEvent } from './agent-state.js';
import { aFunction, type Rule } from './check.js';
import { type ChatError, callListener, messageOf } from './errors.js';
import type { MessagePart } from './parts.js';
import { type Message, provisional } from './snapshot.js';
import { toolNameOf } from './tools.js';
import type { AnyMessage, IfTyped, PartOf, ToolsIn } from './typed-message.js';

interface InThread {
  threadId: string;
}

type Ending = Extract<Callback, { finish: unknown }>['finish'];

interface Call<Name, Input, Dynamic> {
  toolCallId: string;
  toolName: Name;
  input: Input;
  dynamic: Dynamic;
}

type CallOf<Tool> = Tool extends { name: infer Name; input: infer Input }
  ? Call<Name, Input, false>
  : never;

export type ToolCall<M extends AnyMessage = UIMessage> = IfTyped<
  M,
  CallOf<ToolsIn<PartOf<M>>> | Call<string, unknown, true>,
  Call<string, unknown, boolean>
>;

type DataChunk<Part> = Part extends { type: `data-${string}`; data: unknown }
  ? { type: Part['type']; id?: string; data: Part['data']; transient?: boolean }
  : never;

export interface Finish<M extends AnyMessage = UIMessage> extends InThread {
  message: Message<M>;
  messages: IfTyped<M, Message<M>[], readonly Message<M>[]>;
  isAbort: boolean;
  isDisconnect: boolean;
  isError: boolean;
  finishReason: Message['finishReason'];
}

export interface ChatCallbacks<M extends AnyMessage = UIMessage> {
  /** Called at most once for each call that the server has left unanswered. */
  onToolCall?(options: InThread & { toolCall: ToolCall<M> }): unknown;
  /** Asked when a reply with calls ends, and after each answer: should the reply go on? */
  sendAutomaticallyWhen?(
    options: InThread & { messages: Message<M>[] },
  ): boolean | PromiseLike<boolean>;
  onFinish?(finish: Finish<M>): void;
  onError?(error: ChatError, context: InThread): void;
  /** Called once for each data chunk, transient or not, however often the stream is replayed. */
  onData?(part: DataChunk<PartOf<M>>, context: InThread): void;
}

export const CALLBACK_RULES: Record<keyof ChatCallbacks, Rule> = {
  onToolCall: aFunction,
  sendAutomaticallyWhen: aFunction,
  onFinish: aFunction,
  onError: aFunction,
  onData: aFunction,
};

const NAMES = Object.keys(CALLBACK_RULES) as (keyof ChatCallbacks)[];

/** What the callbacks need of their thread. */
interface Thread {
  readonly id: string;
  readonly agent: AgentState;
  getSnapshot(): { messages: readonly Message[] };
  addToolOutput(output: { toolCallId: string; state: 'output-error'; errorText: string }): unknown;
  nextTurn(): object;
  run(makeCommand: () => Command): unknown;
  tell(command: Command): void;
}

/** Runs the host's callbacks when the machine says so, and tells it when they have ended. */
export class Callbacks {
  /** The client's. */
  readonly defaults: ChatCallbacks;
  readonly #thread: Thread;
  readonly #given: ChatCallbacks = {};
  #announced = '{}';

  constructor(thread: Thread, defaults: ChatCallbacks) {
    this.#thread = thread;
    this.defaults = defaults;
    this.#take(defaults);
  }

  replace(callbacks: ChatCallbacks): void {
    this.#take(callbacks);
    this.announce();
  }

  /** Tells the machine which there are, if that is news. */
  announce(): void {
    const { onToolCall, sendAutomaticallyWhen, onData, onFinish } = this.#given;
    const hooks = {
      toolCalls: Boolean(onToolCall),
      continuing: Boolean(sendAutomaticallyWhen),
      data: Boolean(onData),
      finish: Boolean(onFinish),
    };
    const key = JSON.stringify(hooks, (_, value) => value || undefined);
    if (key === this.#announced) return;
    this.#announced = key;
    this.#thread.tell({ hooks });
  }

  forgetAnnounced(): void {
    this.#announced = '{}';
  }

  fail(error: ChatError): void {
    callListener(() => this.#given.onError?.(error, { threadId: this.#thread.id }), undefined);
  }

  run(callback: Exclude<Callback, string>): void {
    if ('toolCall' in callback) this.#runTool(callback.toolCall);
    else if ('continue' in callback) this.#decide(callback.continue);
    else if ('finish' in callback) this.#finish(callback.finish);
    else if ('data' in callback) {
      const part = callback.data as Parameters<NonNullable<ChatCallbacks['onData']>>[0];
      if (part.type === 'data-ag-ui') takeAgentEvent(this.#thread.agent, part.data as AgentEvent);
      callListener(() => this.#given.onData?.(part, { threadId: this.#thread.id }), undefined);
    }
  }

  #take(callbacks: ChatCallbacks): void {
    for (const name of NAMES)
      Object.assign(this.#given, callbacks[name] && { [name]: callbacks[name] });
  }

  async #runTool(part: MessagePart): Promise<void> {
    const thread = this.#thread;
    const dynamic = part.type === 'dynamic-tool';
    const toolName = toolNameOf(part);
    const toolCallId = String(part.toolCallId);
    try {
      const toolCall = { toolCallId, toolName, input: part.input, dynamic };
      await this.#given.onToolCall?.({ threadId: thread.id, toolCall });
    } catch (error) {
      thread.addToolOutput({ toolCallId, state: 'output-error', errorText: messageOf(error) });
    }
    thread.run(() => ({ returned: toolCallId }));
  }

  async #decide(replyId: string): Promise<void> {
    const thread = this.#thread;
    const all = thread.getSnapshot().messages;
    const messages = all.slice(0, all.findIndex(({ id }) => id === replyId) + 1);
    let decided = {};
    try {
      const goesOn = await this.#given.sendAutomaticallyWhen?.({ threadId: thread.id, messages });
      if (goesOn) decided = thread.nextTurn();
    } catch (error) {
      thread.run(() => {
        throw error;
      });
    }
    thread.run(() => ({ decided }));
  }

  /** An empty reply, or a regeneration that did not end well, is not among the messages. */
  #finish({ message: content, outcome, summary }: Ending): void {
    const { messages } = this.#thread.getSnapshot();
    const shown = messages.find(({ id }) => id === content.id);
    const message = shown ?? { ...provisional(content), ...(summary as object | null), outcome };
    const finish: Finish = {
      threadId: this.#thread.id,
      message,
      messages,
      isAbort: outcome === 'stopped',
      isDisconnect: outcome === 'interrupted',
      isError: outcome === 'failed',
      finishReason: message.finishReason,
    };
    callListener(() => this.#given.onFinish?.(finish), undefined);
  }
}
