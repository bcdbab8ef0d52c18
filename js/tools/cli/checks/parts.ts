import type { MessagePart } from '../../../core/parts.js';
import { squeeze } from '../../testing/text.js';
import { attempt, declined, Trouble } from '../trouble.js';
import {
  type Check,
  type Context,
  type Finding,
  failed,
  type Harm,
  noAppends,
  noStore,
  notApplicable,
  passed,
} from './check.js';
import { MarkedRow } from './marked-row.js';

const HARM: Harm = {
  risk: 'After a reload, or on another device, a reply has lost its sources or is out of order.',
  fix: "Store a message's parts as one JSON array, and give it back unchanged.",
};

const richParts = (text: MessagePart): MessagePart[] => [
  { type: 'reasoning', text: 'First, a thought.' },
  text,
  { type: 'source-url', sourceId: 'b', url: 'https://example.com/b', title: 'B' },
  { type: 'text', text: 'Then more text.' },
  { type: 'source-document', sourceId: 'c', mediaType: 'text/plain', title: 'C' },
  { type: 'source-url', sourceId: 'a', url: 'https://example.com/a', title: 'A' },
];

export const parts: Check = {
  id: 'parts',
  title: 'Sources and the order of parts survive storage',
  obstacle: noStore,
  async run(context) {
    const { reply, row } = context.survey;
    const streamed = reply.message?.parts ?? [];
    const loss = row && lossOf('streamed', streamed, row.parts);
    if (loss) return loss;
    const hasSources = row && streamed.some(({ type }) => type.startsWith('source-'));
    const obstacle = noAppends(context);
    if (!obstacle) {
      const both = 'A streamed reply and an appended one came back with their sources, in order.';
      const one = 'An appended reply came back with its sources, in order.';
      const caveat = row
        ? " The model's own had no sources to try; --prompt can ask for some."
        : '';
      return (await lossInAppend(context)) ?? passed(hasSources ? both : one + caveat);
    }
    if (hasSources) return passed('A streamed reply came back with its sources, in order.');
    return notApplicable(row ? `The reply had no sources. ${obstacle}` : obstacle);
  },
};

async function lossInAppend({ survey: { thread } }: Context): Promise<Finding | undefined> {
  const row = new MarkedRow(thread, 'assistant', richParts);
  const answer = await attempt(row.save(await thread.read()));
  if (answer instanceof Trouble) {
    if (answer.isDeclined) return notApplicable(declined(answer));
    return failed(`A reply with sources could not be appended: ${answer.message}`, HARM);
  }
  const stored = row.findIn((await row.awaitStored()).history);
  return lossOf('appended', row.parts, stored?.parts ?? []);
}

/** A store may add parts of its own, but must keep those that it was given, in their order. */
function lossOf(how: string, given: MessagePart[], stored: MessagePart[]): Finding | undefined {
  const [wanted, found] = [outline(given), outline(stored)];
  let kept = 0;
  for (const { type, gist } of found) {
    const next = wanted[kept];
    if (next?.type === type && gist.includes(next.gist)) kept += 1;
  }
  if (kept === wanted.length) return undefined;
  const [before, after] = [wanted, found].map((all) => all.map(({ type }) => type).join(', '));
  const change = before === after ? 'with their content or order changed' : `as [${after}]`;
  return failed(`A reply was ${how} with the parts [${before}], and came back ${change}.`, HARM);
}

/** Leaves out what no reader would miss: step marks, empty prose, and breaks within prose. */
function outline(parts: MessagePart[]): { type: string; gist: string }[] {
  const entries: ReturnType<typeof outline> = [];
  for (const { type, text, url, title, toolCallId } of parts) {
    const isProse = type === 'text' || type === 'reasoning';
    const gist = squeeze(String(text ?? url ?? toolCallId ?? title ?? ''));
    const last = entries.at(-1);
    if (type === 'step-start' || (isProse && !gist)) continue;
    if (isProse && last?.type === type) last.gist += gist;
    else entries.push({ type, gist });
  }
  return entries;
}
