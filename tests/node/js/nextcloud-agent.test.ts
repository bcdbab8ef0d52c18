// Context Agent asks before it acts. Against a double.

import { describe, expect, test } from 'vitest';
import { lastAssistantMessageIsCompleteWithApprovalResponses } from '../../../js/index.ts';
import { keeps, startCloud, VERSIONS } from './nextcloud-fixture.ts';
import { chatError, states, texts } from './support/client.ts';

const PROMPT = 'Mail Bob';
const MAIL = { name: 'send_email', args: { to: 'bob@example.org', subject: 'Lunch', copies: 1 } };
const FOLDER = { name: 'make_folder', args: { path: '/Bob' } };
const SHOWN_MAIL = { ...MAIL, name: 'Send an email', icon: 'EmailPlus' };
const AUTOMATIC = { sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses };

const callsOf = (chat) =>
  chat.getSnapshot().messages.flatMap(({ parts }) => parts.filter((part) => part.toolCallId));
const callStates = (chat) => callsOf(chat).map(({ state }) => state);
const errorOf = (chat) => expect.poll(() => chat.getSnapshot().error);

function asks(chat, ...actions) {
  return expect
    .poll(() => callsOf(chat).at(-1))
    .toMatchObject({
      type: 'dynamic-tool',
      toolName: 'agent-actions',
      state: 'approval-requested',
      input: { actions },
    });
}

function answer(chat, approved) {
  return chat.addToolApprovalResponse({ id: callsOf(chat).at(-1).approval.id, approved });
}

describe.for(VERSIONS)('Assistant %s', (version) => {
  /** A chat in which the agent has said `text`, and asked to send a mail. */
  async function asked(text = '', options = AUTOMATIC) {
    const cloud = await startCloud(version);
    const { agent } = cloud.assistant;
    const { client, chat } = await cloud.open(options);
    agent.plan(MAIL);
    cloud.model.script(text);
    chat.sendMessage(PROMPT);
    await asks(chat, SHOWN_MAIL);
    await keeps(chat, [PROMPT, text]);
    const openPhone = async () => (await cloud.open({ ...AUTOMATIC, account: 'phone' })).chat;
    return { cloud, agent, client, chat, openPhone };
  }

  describe.for(['', 'May I?'])('after the text %j', (text) => {
    test.for([
      [true, 'output-available', [MAIL]],
      [false, 'output-denied', []],
    ])('the answer %s goes on with the same reply', async ([approved, state, performed]) => {
      const { cloud, agent, chat, openPhone } = await asked(text);
      cloud.model.script('Done.');

      await answer(chat, approved);

      await keeps(chat, [PROMPT, `${text}Done.`]);
      expect(callsOf(chat)).toMatchObject([{ state, input: { actions: [SHOWN_MAIL] } }]);
      expect(agent.performed).toEqual(performed);
      expect(cloud.texts()).toEqual([PROMPT, text, '', 'Done.']);
      await keeps(await openPhone(), [PROMPT, `${text}Done.`]);
    });

    test('another prompt declines', async () => {
      const { cloud, agent, chat } = await asked(text);
      cloud.model.script('Very well.');

      chat.sendMessage('No, wait');

      await keeps(chat, [PROMPT, text, 'No, wait', 'Very well.']);
      expect([callStates(chat), agent.performed]).toEqual([['output-denied'], []]);
    });

    test('a second device can answer, and the first then cannot', async () => {
      const { cloud, agent, chat, openPhone } = await asked(text);
      const phone = await openPhone();
      await asks(phone, SHOWN_MAIL);
      cloud.model.script('Sent.');
      agent.plan(FOLDER);

      await answer(phone, true);
      await asks(phone, FOLDER);
      await answer(chat, true);

      await asks(chat, FOLDER);
      await expect.poll(() => texts(chat)).toEqual([PROMPT, `${text}Sent.`]);
      expect([agent.performed, cloud.model.calls]).toEqual([[MAIL], 2]);
    });

    test('an answer that comes too late is refused, and shows what happened', async () => {
      const { cloud, agent, chat, openPhone } = await asked(text);
      const phone = await openPhone();
      await asks(phone, SHOWN_MAIL);
      cloud.model.script('Not sent.');
      await answer(phone, false);
      await keeps(phone, [PROMPT, `${text}Not sent.`]);

      await answer(chat, true);

      await errorOf(chat).toEqual(chatError('permanent', 'no longer waiting'));
      await expect.poll(() => texts(chat)).toEqual([PROMPT, `${text}Not sent.`]);
      await expect.poll(() => states(chat)).toEqual(['confirmed', 'confirmed']);
      expect([agent.performed, cloud.model.calls]).toEqual([[], 2]);
    });
  });

  test('the question and the turn that answers it each outlast a reload', async () => {
    const { cloud, agent, client } = await asked();
    await client.dispose();
    const second = await cloud.open(AUTOMATIC);
    await asks(second.chat, SHOWN_MAIL);
    cloud.model.script('It is sent.');
    cloud.model.hold(1);
    await answer(second.chat, true);
    await expect.poll(() => cloud.model.calls).toBe(2);

    await second.client.dispose();
    const { chat } = await cloud.open(AUTOMATIC);
    cloud.model.release();

    await keeps(chat, [PROMPT, 'It is sent.']);
    expect([agent.performed, cloud.model.calls]).toEqual([[MAIL], 2]);
  });

  test('one question can follow another', async () => {
    const { cloud, agent, chat } = await asked();
    agent.plan(FOLDER, MAIL);
    cloud.model.script('', 'Only the first, then.');
    await answer(chat, true);
    await asks(chat, FOLDER, SHOWN_MAIL);
    await keeps(chat, [PROMPT, '']);

    await answer(chat, false);

    await keeps(chat, [PROMPT, 'Only the first, then.']);
    expect(callStates(chat)).toEqual(['output-available', 'output-denied']);
    expect(agent.performed).toEqual([MAIL]);
  });

  test('a second question is shown though the tasks before it are forgotten', async () => {
    const { cloud, agent, chat, openPhone } = await asked();
    agent.plan(FOLDER);
    cloud.model.script('Sent.');
    await answer(chat, true);
    await asks(chat, FOLDER);

    cloud.assistant.tasks.clear();

    const phone = await openPhone();
    await asks(phone, FOLDER);
    expect(callStates(phone)).toEqual(['output-error', 'approval-requested']);
  });

  test('stop cancels the task that acts on an answer, and the next prompt declines', async () => {
    const { cloud, agent, chat, openPhone } = await asked('May I?');
    cloud.model.hold();
    await answer(chat, true);
    await expect.poll(() => cloud.model.calls).toBe(2);

    chat.stop();

    await expect.poll(() => cloud.assistant.activeTask(Number(cloud.threadId))).toBeUndefined();
    expect(callStates(chat)).toEqual(['output-error']);
    await asks(await openPhone(), SHOWN_MAIL);
    cloud.model.release();
    cloud.model.script('Very well.');
    chat.sendMessage('No, wait');
    await keeps(chat, [PROMPT, 'May I?', 'No, wait', 'Very well.']);
    expect(agent.performed).toEqual([]);
  });

  test('a device that opens the chat while an answer is acted on gets the rest, once', async () => {
    const { cloud, chat, openPhone } = await asked('May I?');
    cloud.model.script('It is sent.');
    cloud.model.hold(1);
    await answer(chat, true);
    await expect.poll(() => cloud.model.calls).toBe(2);
    const phone = await openPhone();
    await expect.poll(() => phone.getSnapshot().status).not.toBe('ready');
    expect(callsOf(phone)).toEqual([]);

    cloud.model.release();

    await keeps(phone, [PROMPT, 'May I?It is sent.']);
    expect(cloud.texts()).toEqual([PROMPT, 'May I?', '', 'It is sent.']);
  });

  test('an answer that is not yet sent writes nothing', async () => {
    const { cloud, agent, chat } = await asked('May I?', {});
    cloud.model.script('Sent.');

    await answer(chat, true);
    await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
    expect(cloud.texts()).toEqual([PROMPT, 'May I?']);
    chat.sendMessage();

    await keeps(chat, [PROMPT, 'May I?Sent.']);
    expect(agent.performed).toEqual([MAIL]);
  });

  test.for(['lose-generate-response', 'lose-message-response', 'fail-task'])(
    'the actions run once despite %s',
    async (fault) => {
      const { cloud, agent, chat } = await asked();
      cloud.faults.set(fault, 1);
      cloud.model.improvise = () => ({ text: fault === 'fail-task' ? '' : 'Sent.' });

      await answer(chat, true);
      if (fault !== 'lose-generate-response') {
        await errorOf(chat).toBeDefined();
        cloud.model.script('Sent.');
        chat.retry(chat.getSnapshot().messages[1].id);
      }

      await keeps(chat, [PROMPT, 'Sent.']);
      expect(agent.performed).toEqual([MAIL]);
      expect(cloud.texts()).toEqual([PROMPT, '', '', 'Sent.']);
    },
  );

  test('a confirmation that the browser repeats joins its own task', async () => {
    const repeating = async (url, init) => {
      if (String(url).includes('agencyConfirm=1')) await fetch(url, init);
      return fetch(url, init);
    };
    const { cloud, agent, chat } = await asked('', { ...AUTOMATIC, fetch: repeating });
    cloud.model.script('Sent.');
    cloud.model.hold();
    await answer(chat, true);
    await expect.poll(() => cloud.requests.filter((it) => it === 'GET generate')).toHaveLength(3);
    await expect.poll(() => cloud.requests.at(-1)).toBe('GET check_generation');

    cloud.model.release();

    await keeps(chat, [PROMPT, 'Sent.']);
    expect([agent.performed, cloud.model.calls]).toEqual([[MAIL], 2]);
  });

  // A later question that leaves no row has the first one's id, so only its actions tell it apart.
  test.for([0, 1])('consent covers only the actions shown, with %i rows lost', async (lost) => {
    const { cloud, agent, chat } = await asked();
    const [call] = callsOf(chat);
    const approval = { ...call.approval, approved: true };
    const parts = [{ ...call, state: 'approval-responded', approval }];
    agent.plan({ ...MAIL, args: { to: 'everyone@example.org' } });
    cloud.faults.set('lose-reply', lost);
    cloud.assistant.schedule(Number(cloud.threadId), PROMPT).finish({ output: '' });

    const messages = [{ id: 'm', role: 'assistant', parts }];
    const start = cloud.backend().startTurn({ threadId: cloud.threadId, messages });

    await expect(start).rejects.toEqual(chatError('permanent', 'no longer waiting'));
    expect(agent.performed).toEqual([]);
  });

  test('a question whose row was never inserted is shown all the same', async () => {
    const cloud = await startCloud(version);
    const { chat } = await cloud.open(AUTOMATIC);
    cloud.assistant.agent.plan(MAIL);
    cloud.faults.set('lose-reply', 1);
    cloud.model.script('', 'Sent.');
    chat.sendMessage(PROMPT);
    await asks(chat, SHOWN_MAIL);
    await keeps(chat, [PROMPT, '']);

    await answer(chat, true);

    await keeps(chat, [PROMPT, 'Sent.']);
  });

  test('what follows an answer stays on the device if its row is never inserted', async () => {
    const { cloud, chat } = await asked('May I?');
    cloud.faults.set('lose-reply', 1);
    cloud.model.script('Sent.');

    await answer(chat, true);

    await expect.poll(() => texts(chat)).toEqual([PROMPT, 'May I?Sent.']);
    await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
    expect(cloud.texts()).toEqual([PROMPT, 'May I?', '']);
  });

  test('a regeneration that only asks keeps the old reply, and shows the question', async () => {
    const cloud = await startCloud(version);
    cloud.add('human', PROMPT, { timestamp: 1 });
    cloud.add('assistant', 'A draft.');
    const { chat } = await cloud.open(AUTOMATIC);
    cloud.assistant.agent.plan(MAIL);
    cloud.model.script('', 'Sent.');

    chat.regenerate();

    await asks(chat, SHOWN_MAIL);
    await keeps(chat, [PROMPT, 'A draft.', '']);
    await answer(chat, true);
    await keeps(chat, [PROMPT, 'A draft.', 'Sent.']);
    expect(cloud.texts()).toEqual([PROMPT, 'A draft.', '', '', 'Sent.']);
  });

  test('a regenerated question does not share its approval with the old one', async () => {
    const { cloud, agent, chat } = await asked();
    const [old] = callsOf(chat);
    agent.plan(FOLDER);
    cloud.model.script('');

    chat.regenerate();

    await asks(chat, FOLDER);
    expect(callsOf(chat).at(-1).approval.id).not.toBe(old.approval.id);
  });

  test('a reply that went on after an answer is deleted whole, and not regenerated', async () => {
    const { cloud, chat } = await asked('May I?');
    cloud.model.script('Sent.');
    await answer(chat, true);
    await keeps(chat, [PROMPT, 'May I?Sent.']);

    chat.regenerate();
    await errorOf(chat).toEqual(chatError('permanent', 'answered'));
    chat.discard(chat.getSnapshot().messages[1].id);

    await expect.poll(cloud.texts).toEqual([PROMPT]);
  });

  test('a page never begins among the rows of one reply', async () => {
    const cloud = await startCloud(version);
    const rows = [PROMPT, 'a', '', 'b', '', 'c'];
    for (const [index, text] of rows.entries()) cloud.add(index % 2 ? 'assistant' : 'human', text);

    const page = await cloud.backend().loadMessages({ threadId: cloud.threadId, limit: 1 });

    const parts = page.messages.map(({ parts }) => parts.map(({ text }) => text ?? '|').join(''));
    expect([parts, page.hasOlder]).toEqual([['a|b|c'], true]);
  });
});
