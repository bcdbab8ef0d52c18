import type { ClientName } from '../clients.ts';
import type { Lab } from '../lab.ts';

export interface Figure {
  value: number;
  /** The client was stopped before it had finished, so the true figure is greater. */
  isCutShort?: boolean;
}

export interface Row {
  title: string;
  unit: 'ms' | 'kB' | '';
}

export interface Case {
  /** The figures that it gives, by their names. */
  rows: Record<string, Row>;
  clients: ClientName[];
  /** For counts, which one round settles, and for cases that are slow to set up. */
  maxRounds?: number;
  measure(lab: Lab, client: ClientName): Promise<Record<string, Figure>>;
}
