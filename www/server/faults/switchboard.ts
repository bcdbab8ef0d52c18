import { EventEmitter, once } from 'node:events';

export const FAULT_NAMES = [
  'saveFails',
  'saveIgnored',
  'saveResponseLost',
  'replyNotStored',
  'saveLate',
  'staleRead',
  'connectionReset',
  'bodyEndsEarly',
  'silence',
  'promptResponseLost',
  'turnLost',
  'unreachable',
  'modelFails',
  'deleteFirst',
  'wholesale',
  'stockRoute',
  'dropOnDisconnect',
  'resumeBroken',
  'appendIgnored',
  'appendDoubles',
  'partsFlattened',
  'noTombstones',
  'turnIdIgnored',
] as const;

export type FaultName = (typeof FAULT_NAMES)[number];

/** On, off, or on for so many strikes. */
export type FaultSettings = Partial<Record<FaultName, boolean | number>>;

/** How much of a reply gets through before a fault that strikes mid-reply. */
export const DELTAS_BEFORE_FAULT = 12;

/** Which faults are on. */
export class Switchboard {
  /** How long after `finish` the row is written under `saveLate`. */
  lateMs = 8000;
  readonly #strikesLeft = new Map<FaultName, number>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  set(settings: FaultSettings): void {
    for (const name of FAULT_NAMES) {
      const setting = settings[name];
      if (setting === undefined) continue;
      this.#strikesLeft.set(name, setting === true ? Infinity : Number(setting));
      this.#changes.emit(`${name} ${setting ? 'on' : 'off'}`);
    }
  }

  active(): FaultName[] {
    return FAULT_NAMES.filter((name) => this.#strikesLeft.get(name));
  }

  /** Whether the fault is on. If so, this uses up one of its strikes. */
  strikes(name: FaultName): boolean {
    const left = this.#strikesLeft.get(name) ?? 0;
    if (left > 0) this.#strikesLeft.set(name, left - 1);
    return left > 0;
  }

  /** Resolves when the fault is next switched that way, or when `signal` aborts. */
  async switched(name: FaultName, to: 'on' | 'off', signal?: AbortSignal): Promise<void> {
    await once(this.#changes, `${name} ${to}`, { signal }).catch(() => {});
  }
}
