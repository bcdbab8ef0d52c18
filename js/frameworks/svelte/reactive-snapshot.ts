import { createSubscriber } from 'svelte/reactivity';
import type { Snapshot } from '../../core/snapshot.js';
import type { Binding } from '../shared/binding.js';
import { FIELDS } from '../shared/fields.js';

/** Keeps a binding mounted while an effect reads it. Each field wakes only its own readers. */
export class ReactiveSnapshot {
  readonly #wakers = new Map<keyof Snapshot, () => void>();
  readonly #trackers = new Map(
    FIELDS.map((name) => [name, createSubscriber((wake) => void this.#wakers.set(name, wake))]),
  );
  readonly #keepMounted = createSubscriber(() => {
    const unmount = this.binding.mount((snapshot) => this.#show(snapshot));
    return () => {
      unmount();
      this.#shown = undefined;
    };
  });
  #shown: Snapshot | undefined;

  constructor(readonly binding: Binding) {}

  get<Name extends keyof Snapshot>(name: Name): Snapshot[Name] {
    this.#keepMounted();
    this.#trackers.get(name)?.();
    return (this.#shown ?? this.binding.read())[name];
  }

  #show(snapshot: Snapshot): void {
    const before = this.#shown ?? snapshot;
    this.#shown = snapshot;
    for (const [name, wake] of this.#wakers) if (before[name] !== snapshot[name]) wake();
  }
}
