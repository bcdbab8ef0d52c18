import type { Backend } from '../../core/backend.js';
import type { Trial } from './trial.js';

export interface Check {
  name: string;
  /** Why it cannot be made, if the backend's facts and methods show that. */
  obstacle?(trial: Trial): string | undefined;
  /** Gives the reason, if it turns out that it cannot be made. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most checks return nothing.
  run(trial: Trial): Promise<{ skipped: string } | void>;
}

export const unless = (isSo: unknown, reason: string): string | undefined =>
  isSo ? undefined : reason;

export const noStore = ({ hasStore }: Trial): string | undefined =>
  unless(hasStore, "With savedBy 'device' there is no store.");

export const noMethod = ({ backend }: Trial, method: keyof Backend): string | undefined =>
  unless(backend[method], `The backend has no ${method}.`);

export const noRegenerations = ({ facts }: Trial): string | undefined =>
  unless(facts.regenerate !== 'never', "The backend says regenerate: 'never'.");
