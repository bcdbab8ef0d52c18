import { Entry } from './content.js';

/**
 * The value of the Redis key `chat:conversation:<id>`, as turns for `backfill`. That key has all
 * that the model wrote, so thoughts and tool calls are taken out.
 */
export function autoBotTurns(
  conversation: readonly { user: string; assistant: string }[],
): { prompt: string; reply: string }[] {
  return conversation.map(({ user, assistant }) => {
    const passages = new Entry({ text: assistant }).passages();
    const said = passages.filter(({ type, text }) => type === 'text' && text);
    return { prompt: user, reply: said.map(({ text }) => text).join('\n\n') };
  });
}
