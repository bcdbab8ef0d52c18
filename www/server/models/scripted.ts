import { setTimeout as sleep } from 'node:timers/promises';
import { showcaseReply } from './showcase.ts';
import { type Model, type ModelCall, textModel, wordByWord } from './text-model.ts';

export const WORD_MS = 45;

const SCRIPTS: [topic: RegExp, reply: string][] = [
  [
    /vanish|disappear/i,
    `Many chat apps swap the streamed text for whatever the server returns next. If the save \
failed, that is **nothing**.

1. The stream ends with \`finish\`, *before* the row is written.
2. The write fails, and only a log hears of it.
3. The page refetches, and the reply is gone.

The cure is to keep the text until a read of the store shows it.`,
  ],
  [
    /set up|install|code/i,
    `Point it at the chat route that you already have:

\`\`\`ts
const client = createChatClient({
  account: false,
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});
const chat = client.thread('t1');
chat.subscribe(() => render(chat.getSnapshot()));
chat.sendMessage({ text: 'Hello' });
\`\`\`

Each message in the snapshot says whether it is saved.`,
  ],
  [
    /states?\b/i,
    `A message is always in one of four states:

| State | Meaning |
|---|---|
| \`pending\` | On its way to the store. |
| \`retrying\` | A write failed, and will be tried again. |
| \`confirmed\` | Read back from the store. |
| \`unsaved\` | Kept on this device, for you to retry, copy or discard. |

None of them blocks the composer.`,
  ],
];

const SIGN_OFFS = [
  'Turn on a fault, send another message, and watch what the store holds.',
  'Try reloading the page while a reply is still arriving.',
  'Try stopping a regeneration halfway: the old reply comes back.',
];

let unscripted = 0;

export function scriptedReply(prompt: string): string {
  const script = SCRIPTS.find(([topic]) => topic.test(prompt));
  if (script) return script[1];
  return `I am a **scripted model**, so I have no answer to that. \
The stream, the faults and the runtime in your browser are real.

${SIGN_OFFS[unscripted++ % SIGN_OFFS.length]}`;
}

/** Replies from a script, so that the demo needs no key and no network. */
export function scriptedModel(wordMs = WORD_MS): Model {
  return textModel('scripted', async function* (call) {
    const prompt = lastPrompt(call);
    for (const word of wordByWord(showcaseReply(call, prompt) ?? [scriptedReply(prompt)])) {
      await sleep(wordMs, undefined, { signal: call.abortSignal });
      yield word;
    }
  });
}

function lastPrompt({ prompt }: ModelCall): string {
  const parts = prompt.findLast((message) => message.role === 'user')?.content ?? [];
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}
