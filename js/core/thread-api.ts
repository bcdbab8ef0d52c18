// What a host sees of a thread.

import type { BackfillProgress, BackfillTurn, UIMessage } from '../generated/types.js';
import type { Body, Row, TurnOptions } from './backend.js';
import type { ChatCallbacks } from './callbacks.js';
import type { OnProgress } from './engine.js';
import type { ChatError } from './errors.js';
import type { Prompt } from './prompt.js';
import type { Snapshot } from './snapshot.js';
import type { ToolApproval, ToolOutput } from './tools.js';
import type { AnyMessage } from './typed-message.js';

/** Methods need no `this`. Their promises never reject: failures are in the snapshot. */
export interface ChatThread<M extends AnyMessage = UIMessage> {
  readonly id: string;
  getSnapshot(): Snapshot<M>;
  /** Returns what unsubscribes. Work on the thread goes on with no subscriber. */
  subscribe(listener: () => void): () => void;
  /**
   * Resolves when generation ends, which may be before the reply is confirmed.
   * With no prompt, the last reply goes on: from its calls' answers, or from where it was cut.
   */
  sendMessage(prompt?: Prompt<M> | string | null, options?: TurnOptions): Promise<void>;
  /** Resolves once the result is on the device. */
  addToolOutput(output: ToolOutput<M>): Promise<void>;
  addToolApprovalResponse(response: ToolApproval): Promise<void>;
  /** Shows another version of a message, counted from 0, with all that followed that version. */
  switchVersion(messageId: string, index: number): Promise<void>;
  /** The title is kept on this device. An empty one removes it. */
  setTitle(title: string): Promise<void>;
  /** Takes a reply's id, its prompt's, or none for the last reply. */
  regenerate(options?: TurnOptions & { messageId?: string }): Promise<void>;
  stop(): Promise<void>;
  /**
   * Sends an unsent prompt again, saves an unsaved message again, or restores a missing one.
   * Resolves once that has ended, to whether it worked.
   */
  retry(messageId: string): Promise<boolean>;
  /** Removes a message for good: from the screen, the device and, if it can, the store. False if refused. */
  discard(messageId: string): Promise<boolean>;
  /** Stops flagging an unsaved message, and takes the store's copy of it if there is one. False if refused. */
  accept(messageId: string): Promise<boolean>;
  refetch(): Promise<void>;
  loadOlder(): Promise<void>;
  /** Puts the replies that a second store holds after the prompts that have none. */
  backfill(turns: readonly BackfillTurn[], options?: BackfillOptions): Promise<BackfillReport>;
}

export interface BackfillOptions {
  /** Reports what would be done, and writes nothing. */
  dryRun?: boolean;
  onProgress?: OnProgress;
}

export interface BackfillReport extends BackfillProgress {
  /** Why it could not be carried out. */
  error?: ChatError | undefined;
}

export interface ThreadOptions<M extends AnyMessage = UIMessage> extends ChatCallbacks<M> {
  /** Rows that the host has already read, to show at once. Taken only the first time. */
  messages?: readonly Row[];
  /** Extra fields for each of this thread's turns, read when the user sends. */
  body?: Body | (() => Body);
  /** Keeps nothing of the thread on the device, and saves nothing. Fixed when it is first opened. */
  temporary?: boolean;
}
