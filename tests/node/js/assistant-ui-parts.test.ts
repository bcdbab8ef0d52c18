// What the real assistant-ui makes of our parts, and we of its attachments.

import { getPartialJsonObjectFieldState } from 'assistant-stream/utils';
import { expect, test } from 'vitest';
import { toThreadMessage } from '../../../js/frameworks/assistant-ui/message.ts';
import { toPrompt } from '../../../js/frameworks/assistant-ui/prompt.ts';

const shown = (parts, metadata) =>
  toThreadMessage({ id: 'r', role: 'assistant', outcome: 'complete', parts, metadata });
const call = (fields) => shown([{ type: 'tool-x', toolCallId: 'c', ...fields }]).content[0];

test('a streaming call has its arguments so far, and says which is still arriving', () => {
  const rawInput = '{"days":2,"city":"Os';
  const { args, argsText } = call({ state: 'input-streaming', rawInput });
  expect(argsText).toBe(rawInput);
  expect(args).toMatchObject({ days: 2, city: 'Os' });
  expect(getPartialJsonObjectFieldState(args, ['city'])).toBe('partial');
});

test("an approval's prompt is its descriptor's, or else its reason", () => {
  const approval = { id: 'a', requestReason: 'It costs money' };
  expect(call({ approval }).approval.prompt).toBe('It costs money');
  const described = { ...approval, descriptor: { prompt: 'Pay?', approved: true } };
  expect(call({ approval: described }).approval).toEqual({ ...described, prompt: 'Pay?' });
});

test('a call names its MCP app, and a result cannot choose the server', () => {
  const app = { resourceUri: 'ui://map', serverId: 'maps' };
  const bare = { app: { resourceUri: 'ui://map' } };
  expect(call({ callProviderMetadata: { mcp: { app } } }).mcp).toEqual({ app });
  expect(call({ toolMetadata: { app } }).mcp).toEqual(bare);
  expect(call({ output: { _meta: { ui: app } } }).mcp).toEqual(bare);
  expect(call({ output: { _meta: { 'ui/resourceUri': 'ui://map' } } }).mcp).toEqual(bare);
  expect(call({ toolMetadata: { app: { resourceUri: '/map' } } }).mcp).toBeUndefined();
});

test('a custom part is named by its kind', () => {
  const providerMetadata = { own: { n: 1 } };
  expect(shown([{ type: 'custom', kind: 'own.thing', providerMetadata }]).content).toEqual([
    { type: 'data', name: 'own.thing', data: providerMetadata },
  ]);
});

test('feedback that was stored is shown', () => {
  const submittedFeedback = { type: 'positive' };
  expect(shown([], { submittedFeedback }).metadata).toMatchObject({ submittedFeedback });
});

test("a file has its attachment's name, unless it has its own", () => {
  const content = [
    { type: 'image', image: 'data:image/png;base64,AAAA' },
    { type: 'file', data: 'AAAA', mimeType: 'text/csv', filename: 'own.csv' },
  ];
  const attachments = [{ name: 'map.png', content }];
  const { parts } = toPrompt({ role: 'user', content: [], attachments, metadata: { custom: {} } });
  expect(parts.map(({ filename }) => filename)).toEqual(['map.png', 'own.csv']);
});
