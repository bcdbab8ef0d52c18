/** One thread in a server's database, which is read and written whole, as the peers' guides do. */
export class Store<Row extends { role: string } = { role: string }> {
  fault: 'fails once' | 'drops' | undefined;
  #rows: Row[] = [];

  load(): Row[] {
    return structuredClone(this.#rows);
  }

  /** The faults are met only by replies. */
  async save(rows: Row[]): Promise<void> {
    if (this.fault === 'fails once' && rows.some(({ role }) => role === 'assistant')) {
      this.fault = undefined;
      throw new Error('The database is busy.');
    }
    const kept = this.fault === 'drops' ? rows.filter(({ role }) => role !== 'assistant') : rows;
    this.#rows = structuredClone(kept);
  }
}
