import type { ChatThread } from 'replykeep';
import { byId, setText } from '../dom.ts';
import type { Fault } from '../systems/system.ts';
import { clearActivity } from './activity.ts';
import type { BackDoor, FaultSettings } from './back-door.ts';
import { FaultSwitches } from './fault-switches.ts';
import { renderStore } from './store-view.ts';

const POLL_MS = 300;

/** Hears where the system listens now. */
type OnAnswer = (url: string | undefined) => void;

/** The panel beside the chat: the store as it really is, and the faults. */
export class Lab {
  readonly #door: BackDoor;
  readonly #allOff: FaultSettings;
  readonly #switches: FaultSwitches;
  readonly #onAnswer: OnAnswer;
  #chat: ChatThread | undefined;
  /** Counts the changes that make an inspection under way out of date. */
  #epoch = 0;
  #writes = 0;

  constructor(door: BackDoor, faults: Fault[], onAnswer: OnAnswer) {
    this.#door = door;
    this.#onAnswer = onAnswer;
    this.#allOff = Object.fromEntries(faults.map(({ name }) => [name, false]));
    this.#switches = new FaultSwitches(faults, (settings) => this.#set(settings));
    this.#poll();
  }

  watch(chat: ChatThread): void {
    this.#chat = chat;
    this.#epoch += 1;
    clearActivity();
    renderStore([], []);
  }

  /** Turns these faults on, and all others off. */
  setOnly(settings: FaultSettings): Promise<void> {
    return this.#set({ ...this.#allOff, ...settings });
  }

  switchOff(settings: FaultSettings): Promise<void> {
    return this.#set(Object.fromEntries(Object.keys(settings).map((name) => [name, false])));
  }

  /** Whether these are faults of this system. */
  hasAll(settings: FaultSettings): boolean {
    return Object.keys(settings).every((name) => name in this.#allOff);
  }

  async #set(settings: FaultSettings): Promise<void> {
    this.#writes += 1;
    try {
      await this.#door.setFaults(settings);
    } finally {
      this.#writes -= 1;
      this.#epoch += 1;
    }
  }

  async #poll(): Promise<void> {
    if (this.#chat && !document.hidden) await this.#refresh(this.#chat);
    setTimeout(() => this.#poll(), POLL_MS);
  }

  async #refresh(chat: ChatThread): Promise<void> {
    const epoch = this.#epoch;
    const inspection = await this.#door.inspect(chat.id).catch(() => undefined);
    if (!inspection) return setText(byId('row-count'), 'no answer');
    if (epoch !== this.#epoch || this.#writes > 0) return;
    renderStore(inspection.rows, chat.getSnapshot().messages);
    this.#switches.render(inspection.faults);
    this.#onAnswer(inspection.url);
  }
}
