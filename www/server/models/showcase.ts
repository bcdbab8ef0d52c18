// The scripted replies that show what a chat can hold besides text.

import type { ModelCall, Piece } from './text-model.ts';

const STORAGE = 'https://developer.mozilla.org/en-US/docs/Web/API';

const SCRIPTS: [topic: RegExp, reply: Piece[]][] = [
  [
    /\bevict/i,
    [
      { reasoning: 'The device copy is in IndexedDB, so this is about storage quotas.' },
      { source: `${STORAGE}/IndexedDB_API`, title: 'IndexedDB API' },
      { source: `${STORAGE}/StorageManager/persist`, title: 'StorageManager: persist()' },
      `Yes, when the disk runs low. \`client.persist()\` asks it not to, and whatever is marked \
**Saved** is in your store anyway.`,
    ],
  ],
  [
    /\be-?mail\b/i,
    [
      'I need your approval for that. You can reload the page first: the question will wait.',
      { tool: 'sendEmail', input: { to: 'ada@example.com', subject: 'The release is ready' } },
    ],
  ],
  [
    /\bcoffee\b/i,
    [
      `Pour hot water over ground beans, and press after four minutes.

If you edited your question, the arrows under it lead back to the first version. Your choice \
survives a reload.`,
    ],
  ],
  [
    /\btea\b/i,
    [
      `Pour boiling water over the leaves, and wait four minutes.

Now press **Edit** under your question, and ask for *coffee*. Both versions are kept, as they are \
when you **Regenerate**.`,
    ],
  ],
  [
    /\bcount\b/i,
    [
      `A message that you send meanwhile waits in a queue, even through a reload. **Cancel** takes \
it back.

${Array.from({ length: 40 }, (_, index) => `${index + 1} . . .`).join(' ')} Done.`,
    ],
  ],
];

export function showcaseReply({ prompt: history }: ModelCall, prompt: string): Piece[] | undefined {
  const last = history.at(-1);
  if (last?.role === 'tool') {
    const isDenied = last.content.some(
      (part) => part.type === 'tool-result' && part.output.type !== 'json',
    );
    return [isDenied ? 'Then I have sent nothing.' : 'Done, and this is still the same message.'];
  }
  const files = last?.role === 'user' ? last.content.filter((part) => part.type === 'file') : [];
  if (files.length > 0) {
    const types = files.map(({ mediaType }) => `\`${mediaType}\``).join(', ');
    return [
      `A scripted model cannot read, but I did get ${types}. A file is kept on this device with \
its message, so it survives a reload and being offline. **Attach** adds your own.`,
    ];
  }
  return SCRIPTS.find(([topic]) => topic.test(prompt))?.[1];
}
