/** Headers that were given with a send. They may hold tokens, so they are never journaled. */
export class TurnHeaders {
  readonly ofTurn = new Map<string, HeadersInit>();
  /** For the turn that goes on with each thread's last reply. */
  readonly ofReply = new Map<string, HeadersInit | undefined>();

  /** The headers of a turn that is starting. Its reply keeps them, whatever is queued behind it. */
  start(threadId: string, turnId: string, goesOn: boolean): HeadersInit | undefined {
    if (!goesOn) this.ofReply.set(threadId, this.ofTurn.get(turnId));
    return this.ofReply.get(threadId);
  }

  clear(): void {
    this.ofTurn.clear();
    this.ofReply.clear();
  }
}
