export const FAULTS = [
  /** An append of an `agent` row gets an error under HTTP 200. This is the report's fault. */
  'reply-append-fails',
  /** An append is committed, and never answered. */
  'append-hangs',
  /** An append of an `agent` row waits for the store's lock until just after the next read. */
  'reply-append-late',
  /** After the fix: the core cannot store its reply, and announces it all the same. */
  'core-write-fails',
  /** The guardrail takes the prompt for an injection. */
  'prompt-blocked',
  /** A turn starts, and the connection that asked for it is cut. */
  'start-response-lost',
  /** The answer to a start waits until its turn is over. */
  'start-response-late',
  /** Every socket is cut as a turn starts. */
  'socket-cut',
  /** Socket handshakes fail, as they do while the network is down. */
  'socket-unreachable',
  // A lagging core drops events while the socket stays up.
  'delta-dropped',
  'segment-dropped',
  'done-dropped',
  'artifact-dropped',
  /** The last delta comes after `chat_done`. */
  'delta-late',
] as const;

export type Fault = (typeof FAULTS)[number];
