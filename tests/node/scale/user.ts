import { createChatClient, httpBackend } from '../../../dist/index.js';

/** A runtime client with one thread, which is named after it. */
export class User {
  /** For each prompt that was sent: `{ prompt, received, error }`. */
  turns = [];
  requests = [];

  constructor(name, url, savedBy) {
    this.name = name;
    this.savedBy = savedBy;
    this.client = createChatClient({
      account: false,
      backend: httpBackend({
        api: `${url}/api/chat`,
        savedBy,
        idempotentTurns: true,
        headers: { 'x-user': name },
        fetch: (url, init) => this.#fetch(url, init),
      }),
      // It waits this long for the server before it saves a reply that broke off.
      settings: { longestTurnMs: 15_000 },
    });
    this.chat = this.client.thread(name);
    // In Node, a client does nothing until it is used.
    this.chat.subscribe(() => {});
  }

  get turn() {
    return this.turns.at(-1);
  }

  async send(topic) {
    const turn = { prompt: `${topic} of ${this.name}`, received: '' };
    this.turns.push(turn);
    await this.chat.sendMessage(turn.prompt);
    turn.error = this.chat.getSnapshot().error;
    turn.hasEnded = true;
  }

  isAtRest() {
    const isSettled = ({ save }) => save.state === 'confirmed' || save.state === 'unsaved';
    return this.turn.hasEnded && this.chat.getSnapshot().messages.every(isSettled);
  }

  /** What a failure says of this user. */
  toJSON() {
    const { name, savedBy, turn, requests } = this;
    return { name, savedBy, turn, requests: requests.slice(-12), ...this.chat.getSnapshot() };
  }

  /** Notes a reply's text as the runtime reads it, so that the runtime is not its own witness. */
  async #fetch(url, init) {
    const { turn } = this;
    const request = { at: Math.round(performance.now()), to: `${init.method} ${url}` };
    this.requests.push(request);
    const response = await fetch(url, init);
    request.answer = `${response.status} at ${Math.round(performance.now())}`;
    if (response.headers.get('content-type') !== 'text/event-stream') return response;
    const decoder = new TextDecoder();
    let [unread, text] = ['', ''];
    const tap = new TransformStream({
      transform(bytes, controller) {
        const events = (unread + decoder.decode(bytes, { stream: true })).split('\n\n');
        unread = events.pop();
        for (const event of events.filter((event) => event.startsWith('data: {'))) {
          text += JSON.parse(event.slice('data: '.length)).delta ?? '';
        }
        // A resumed stream starts again from the beginning.
        if (text.length > turn.received.length) turn.received = text;
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(tap), response);
  }
}
