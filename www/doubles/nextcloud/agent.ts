// Context Agent, which answers in place of the chat model where it is installed.

/** A tool call that needs the user's consent. */
export interface Action {
  name: string;
  args: Record<string, unknown>;
}

/** The chat routes give the tools that they know a title and an icon. */
const LABELS: Record<string, { name: string; icon: string }> = {
  send_email: { name: 'Send an email', icon: 'EmailPlus' },
};

export class Agent {
  isInstalled = false;
  /** What it has done, with consent. */
  readonly performed: Action[] = [];
  readonly #plans: Action[][] = [];
  readonly #pending = new Map<number, Action[]>();

  /** Installs it, and has the next task that succeeds ask for these actions. */
  plan(...actions: Action[]): void {
    this.isInstalled = true;
    this.#plans.push(actions);
  }

  /** Only a task that succeeds settles a session's actions. Gives those that it asks for. */
  conclude(sessionId: number, isConfirmed: boolean): Action[] {
    if (isConfirmed) this.performed.push(...(this.#pending.get(sessionId) ?? []));
    const actions = this.#plans.shift() ?? [];
    this.#pending.set(sessionId, actions);
    return actions;
  }

  pendingActions(sessionId: number): Action[] | null {
    const actions = this.#pending.get(sessionId);
    return actions?.length
      ? actions.map((action) => ({ ...action, ...LABELS[action.name] }))
      : null;
  }
}
