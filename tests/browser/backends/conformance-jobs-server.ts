// The server that the example in docs/backends.md is written for.

import { listen, Model, sendJson } from '../../../www/doubles/double.ts';

export function startJobsServer() {
  const model = Object.assign(new Model(), { delayMs: 20 });
  const threads = new Map();
  let lastId = 0;

  async function generate(rows, turn, prompt) {
    for await (const word of model.generate(prompt).words) {
      if (turn.state === 'running') turn.text += word;
    }
    if (turn.state !== 'running') return;
    rows.push({ id: ++lastId, author: 'bot', text: turn.text, turn: turn.id });
    turn.state = 'done';
  }

  function answer({ rows, turns }, action, turnId, input) {
    const find = (id = 'running') => turns.find((turn) => [turn.id, turn.state].includes(id));
    if (action === 'messages') return rows;
    if (action === 'cancel') {
      const turn = find(input.turn);
      if (turn?.state === 'running') turn.state = 'cancelled';
      return {};
    }
    if (turnId) return find(turnId) ?? null;
    const turn = { id: `turn-${++lastId}`, text: '', state: 'running' };
    rows.push({ id: ++lastId, author: 'me', text: input.text });
    turns.push(turn);
    generate(rows, turn, input.text);
    return turn;
  }

  return listen({
    handle({ url, body }, response) {
      const [threadId, action, turnId] = url.pathname.split('/').slice(2);
      if (!threads.has(threadId)) threads.set(threadId, { rows: [], turns: [] });
      const input = body && JSON.parse(body);
      sendJson(response, 200, answer(threads.get(threadId), action, turnId, input));
    },
  });
}
