// Streams and reads, against a double of AutoBot.

import {
  answer,
  CITATIONS,
  expect,
  longChat,
  outline,
  PROMPT,
  REPLY,
  seed,
  stored,
  TOOL,
  test,
  unsaved,
  until,
} from './autobot-fixture.ts';

const sse = (...frames) => ({
  status: 200,
  contentType: 'text/event-stream',
  body: frames.map((it) => `data: ${it.type ? JSON.stringify(it) : it}\r\n\r\n`).join(''),
});
const chunk = (id, content) => ({ id, type: 'response', content, metadata: { streaming: true } });
const END = { type: 'end', request_id: 'q1' };

test.describe('after the upstream fix', () => {
  test.use({ mode: 'after-fix' });

  test('cumulative text grows one message, which a row of another id confirms', async ({
    bot,
    chat,
  }) => {
    bot.model.script(REPLY);
    bot.model.hold(2);
    await chat.send(PROMPT, { body: { model: 'demo-7b' } });
    await chat.shows([PROMPT, { text: 'The disk', outcome: 'streaming' }]);
    const { id } = (await chat.snapshot()).messages[1];

    bot.model.release();

    await chat.keeps([PROMPT, REPLY]);
    await chat.shows([PROMPT, { id, serverId: bot.rows(chat.id)[1].id }]);
    expect(bot.turns).toEqual([{ message: PROMPT, context: {}, model: 'demo-7b' }]);
  });

  test('the rows of a turn are one message, here and on another device', async ({
    bot,
    chat,
    open,
  }) => {
    bot.model.script({ text: REPLY, reasoning: 'Use df.', tool: TOOL, citations: CITATIONS });
    await chat.send(PROMPT);
    await chat.keeps([PROMPT, TOOL.narration + REPLY]);
    expect(bot.rows(chat.id)).toHaveLength(5);

    const elsewhere = await open(chat.id, { account: 'another device' });

    await elsewhere.shows([PROMPT, { metadata: { model: 'demo-7b' } }]);
    expect(await outline(elsewhere)).toEqual([
      'reasoning: Use df.',
      'text: Let me look.',
      'terminal_command',
      'terminal_output',
      `text: ${REPLY}`,
      'source-document: Runbook',
    ]);
  });

  test('a row with words that were never streamed still confirms the reply', async ({
    bot,
    chat,
  }) => {
    bot.model.script({ text: REPLY, tool: { ...TOOL, narration: 'Looking.</TOOL_CALL> Done.' } });
    await chat.send(PROMPT);

    await chat.keeps([PROMPT, `Looking. Done.${REPLY}`]);
  });

  test('words both streamed and said by the respond tool are shown once', async ({ bot, chat }) => {
    bot.model.script({
      text: '',
      tool: { name: 'respond', input: {}, output: REPLY, narration: REPLY },
    });
    await chat.send(PROMPT);

    await chat.keeps([PROMPT, REPLY]);
  });

  test('`end` proves nothing when the write has failed', async ({ bot, chat }) => {
    bot.faults.set('lose-reply');
    bot.model.script(REPLY);
    await chat.send(PROMPT);

    await chat.shows([stored(PROMPT), unsaved(REPLY)]);
  });

  test('a cut stream is completed from the store, and not doubled', async ({ bot, open }) => {
    const chat = await open(bot.createThread(), { repair: true });
    bot.model.script(REPLY);
    bot.model.hold(2);
    await chat.send(PROMPT);
    await chat.shows([PROMPT, 'The disk']);
    bot.faults.set('cut-stream');
    bot.model.hold(3);
    await chat.shows([
      PROMPT,
      { text: expect.stringMatching(/^The disk/), outcome: 'interrupted' },
    ]);

    bot.model.release();

    await chat.keeps([PROMPT, REPLY]);
    expect(bot.texts(chat)).toEqual([PROMPT, REPLY]);
    expect(bot.saves).toEqual([]);
  });

  test('stop keeps the words so far, until the server has stored the rest', async ({
    bot,
    chat,
  }) => {
    bot.model.script(REPLY);
    bot.model.hold(2);
    await chat.send(PROMPT);
    await chat.shows([PROMPT, 'The disk']);

    await chat.call('stop');
    await chat.reaches({ status: 'ready', messages: [{}, { outcome: 'stopped' }] });
    bot.model.release();

    await chat.shows([stored(PROMPT), { ...stored(REPLY), outcome: 'stopped' }]);
  });

  test('an error as the last message fails the turn, and its words are kept', async ({
    app,
    bot,
    chat,
  }) => {
    bot.model.script({ text: 'The disk', error: 'The model went away.' });
    await chat.send(PROMPT);
    await chat.reaches({ error: { code: 'generation', message: 'The model went away.' } });
    const kept = [stored(PROMPT), { ...unsaved('The disk'), outcome: 'failed' }];
    await chat.shows(kept);

    await app.reload();

    await chat.shows(kept);
  });

  test('an error with no `end` fails the turn too', async ({ bot, chat }) => {
    bot.faults.set('crash-stream');
    bot.model.script(REPLY);
    await chat.send(PROMPT);

    await chat.reaches({ error: { code: 'generation', message: 'Error: the workflow crashed' } });
    await chat.shows([stored(PROMPT), { ...unsaved(REPLY), outcome: 'failed' }]);
  });
});

test.describe('on later versions', () => {
  test.use({ mode: 'after-fix', isLater: true });

  test('thoughts and their answer are one reply, which cites no training data', async ({
    bot,
    chat,
    open,
  }) => {
    bot.model.script({ text: REPLY, reasoning: 'Use df.' });
    await chat.send(PROMPT);
    await chat.keeps([PROMPT, REPLY]);
    const parts = ['reasoning: Use df.', `text: ${REPLY}`];
    expect(await outline(chat)).toEqual(parts);
    expect(bot.texts(chat)).toEqual([PROMPT, 'Use df.', REPLY]);

    const elsewhere = await open(chat.id, { account: 'another device' });

    await elsewhere.keeps([PROMPT, REPLY]);
    expect(await outline(elsewhere)).toEqual(parts);
  });

  test('the stored answer, sent again at the end, is not shown twice', async ({ bot, chat }) => {
    bot.model.script({ text: `Well. [THOUGHT]Use df.[/THOUGHT] ${REPLY}`, citations: CITATIONS });
    await chat.send(PROMPT);

    await chat.shows([PROMPT, { outcome: 'complete', save: { state: 'confirmed' } }]);
    expect((await chat.snapshot()).messages[1].text).toMatch(/^Well\.\s*The disk is 40% full\.$/);
    expect(await outline(chat)).toContain('source-document: Runbook');
  });

  test('only documents are cited, and a reply whose prompt has gone stays apart', async ({
    bot,
    open,
  }) => {
    const thought = (text) => answer(text, { messageType: 'thought' });
    const sources = [
      { type: 'system_state', id: 'step-1', title: 'execute_command: df' },
      { type: 'knowledge_base', id: 'chunk-1', title: 'Runbook', source: 'kb/Runbook.md' },
    ];
    const rows = [
      thought('A.'),
      thought('B.'),
      answer('One.', { sources }),
      thought('C.'),
      answer('Two.'),
    ];
    const chat = await open(seed(bot, [PROMPT, ...rows]));

    await chat.shows([PROMPT, 'One.', 'Two.']);
    expect(await outline(chat)).toEqual([
      'reasoning: A.',
      'reasoning: B.',
      'text: One.',
      'source-document: Runbook',
    ]);
  });
});

test('what the server answers itself is text, and is not repaired', async ({ bot, open }) => {
  const farewell = { sender: 'assistant', text: 'Goodbye!', messageType: 'exit_acknowledgment' };
  const chat = await open(seed(bot, ['Bye', farewell]), { repair: true });

  await chat.send('/help');

  await chat.keeps(['Bye', 'Goodbye!', '/help', expect.stringContaining('Chat Commands')]);
  expect(bot.saves).toEqual([]);
});

test("a tool's error does not end the turn", async ({ bot, chat }) => {
  const failure = { id: 'm1', type: 'error', content: 'Command failed', metadata: { error: true } };
  bot.force('/message', sse(failure, { type: 'news' }, chunk('m2', REPLY), END));
  await chat.send(PROMPT);

  await chat.reaches({ status: 'ready', messages: [{}, { text: REPLY, outcome: 'complete' }] });
  expect(await outline(chat)).toEqual(['error', `text: ${REPLY}`]);
});

test('a reply may end in what looks like the start of a tag', async ({ bot, chat }) => {
  bot.force('/message', sse(chunk('m1', 'Type ['), END));
  await chat.send(PROMPT);

  await chat.shows([PROMPT, { text: 'Type [', outcome: 'complete' }]);
});

test('a reply with an unreadable frame does not count as complete', async ({ bot, chat }) => {
  bot.force('/message', sse(chunk('m1', 'The'), '{"id":"m1","content":"The di', END));
  await chat.send(PROMPT);

  await chat.shows([PROMPT, { text: 'The', outcome: 'interrupted' }]);
});

test('frames may be split anywhere, and outlast a break that follows them', async ({
  app,
  bot,
}) => {
  const { body } = sse(chunk('m1', 'Olá 🌍'), chunk('m1', 'Olá 🌍, mundo'));
  const text = await app.page.evaluate(
    async ([baseUrl, body]) => {
      const { autoBotBackend } = await import('replykeep/autobot');
      const bytes = [...new TextEncoder().encode(body)];
      const pull = (output) =>
        bytes.length
          ? output.enqueue(Uint8Array.of(bytes.shift()))
          : output.error(new Error('Cut'));
      const headers = { 'content-type': 'text/event-stream' };
      const fetch = async () =>
        new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers });
      const messages = [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }];
      const { stream } = await autoBotBackend({ baseUrl, fetch }).startTurn({
        threadId: 'c1',
        messages,
      });
      const reader = stream.getReader();
      return [(await reader.read()).value.part.text, (await reader.read()).value.part.text];
    },
    [bot.url, body],
  );

  expect(text).toEqual(['Olá 🌍', 'Olá 🌍, mundo']);
});

test('rows are read whichever writer shaped them', async ({ bot, open }) => {
  const chat = await open(
    seed(bot, [
      { id: undefined, role: 'user', content: PROMPT },
      { role: 'assistant', content: REPLY, type: 'response' },
      'And memory?',
      { sender: 'assistant', text: 'No model.', messageType: 'error' },
    ]),
  );

  await chat.shows([PROMPT, stored(REPLY), 'And memory?', { text: '', outcome: 'failed' }]);
});

test('older rows are read though the server ignores `page`', async ({ bot, open }) => {
  const rows = [...longChat(60), answer('More', { metadata: { iteration: 2 } })];
  const chat = await open(seed(bot, rows));
  await chat.reaches({ hasOlder: true });
  // The newest 100 rows begin with a reply, which waits for the page that has its prompt.
  expect((await chat.snapshot()).messages[0].text).toBe('Question 11');

  await chat.call('loadOlder');

  await until(async () => (await chat.snapshot()).messages.length).toBe(120);
  const { messages, hasOlder } = await chat.snapshot();
  expect([messages[0].text, messages[119].text, hasOlder]).toEqual([
    'Question 0',
    'Answer 59More',
    false,
  ]);
});
