export const textOf = ({ parts }) => parts.map((part) => part.text ?? '').join('');

/** Sees every snapshot of one browser and every write to the store, and notes broken promises. */
export class Witness {
  snapshots = [];
  problems: string[] = [];
  /** Replies that a regeneration may swap for each other. */
  versions: string[] = [];
  #shown = new Map();
  #removable: string[] = [];
  #removed = new Set();
  #isRestoring = false;
  #server;
  #isStoredOnDevice;

  constructor(server, isStoredOnDevice) {
    this.#server = server;
    this.#isStoredOnDevice = isStoredOnDevice;
  }

  /** A new page starts empty. It owes what the old one showed once it has loaded. */
  expectReload() {
    this.#isRestoring = true;
  }

  /** The messages with these texts may go, and must then stay away. */
  expectRemoval(...texts) {
    this.#removable.push(...texts);
  }

  see(snapshot) {
    this.snapshots.push(snapshot);
    const shown = snapshot.messages.map((message) => ({ ...message, text: textOf(message) }));
    this.#checkNothingDoubled(shown);
    this.#checkConfirmations(shown, snapshot);
    for (const { id, text } of shown) if (this.#removed.has(id)) this.#note(`"${text}" came back`);
    this.#isRestoring &&= snapshot.loading;
    if (this.#isRestoring) return;
    const thread = `${snapshot.account} ${snapshot.threadId}`;
    this.#checkNothingLost(this.#shown.get(thread) ?? [], shown);
    this.#shown.set(thread, shown);
  }

  /** The save states that the message with this whole text went through. */
  statesOf(text) {
    const states = this.snapshots
      .flatMap(({ messages }) => messages)
      .filter((message) => textOf(message) === text)
      .map(({ save }) => save.state);
    return states.filter((state, index) => state !== states[index - 1]);
  }

  #checkNothingDoubled(shown) {
    if (new Set(shown.map(({ id }) => id)).size < shown.length) this.#note('An id shows twice');
    const replies = shown.filter(({ role, text }) => role === 'assistant' && text);
    const owners = replies.map(({ text }) =>
      this.#server.scripts.find((it) => it.startsWith(text)),
    );
    for (const [index, { text }] of replies.entries()) {
      if (!owners[index]) this.#note(`The model never said "${text}"`);
      else if (owners.indexOf(owners[index]) < index) this.#note(`"${text}" shows twice`);
    }
    const prompts = shown.filter(({ role }) => role === 'user').map(({ text }) => text);
    if (new Set(prompts).size < prompts.length) this.#note('A prompt shows twice');
  }

  #checkNothingLost(before, now) {
    const isVersion = ({ text }) => text && this.versions.some((it) => it.startsWith(text));
    for (const old of before.filter(({ text }) => text)) {
      const current = now.find(({ id }) => id === old.id);
      if (current && !current.text.startsWith(old.text)) this.#note(`"${old.text}" shrank`);
      if (current || (isVersion(old) && now.some(isVersion))) continue;
      if (this.#removable.some((it) => it.startsWith(old.text))) this.#removed.add(old.id);
      else this.#note(`"${old.text}" vanished`);
    }
  }

  #checkConfirmations(shown, { at }) {
    for (const { id, serverId = id, text, save } of shown) {
      if (save.state !== 'confirmed') continue;
      const holdsIt = (row) => row.id === serverId && textOf(row) === text;
      const isStored = this.#isStoredOnDevice
        ? save.onDevice
        : this.#server.writes.some((write) => write.at <= at && write.rows.some(holdsIt));
      if (!isStored) this.#note(`"${text}" was confirmed before it was stored`);
    }
  }

  #note(problem) {
    this.problems.push(`${problem}, in snapshot ${this.snapshots.length}.`);
  }
}
