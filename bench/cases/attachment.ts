import type { Tab } from '../lab.ts';
import { bytesOf, MEDIA_TYPE } from '../page/file.ts';
import { Reply } from '../page/reply.ts';
import { longestTask } from '../trace.ts';
import type { Case } from './case.ts';

export const FILE_KB = 20_000;
const SHAPE = { deltas: 50 };

/** Found in the heap, as `meters` would lengthen the tasks. A memory never shrinks. */
async function wasmKb({ cdp }: Tab): Promise<number> {
  const prototype = await cdp.send('Runtime.evaluate', {
    expression: 'WebAssembly.Memory.prototype',
  });
  const { objects } = await cdp.send('Runtime.queryObjects', {
    prototypeObjectId: String(prototype.result.objectId),
  });
  const { result } = await cdp.send('Runtime.callFunctionOn', {
    objectId: objects.objectId,
    functionDeclaration:
      'function () { return this.reduce((n, it) => n + it.buffer.byteLength, 0) }',
  });
  if (!result.value) throw new Error('The page has no WebAssembly memory.');
  return result.value / 1000;
}

export const attachment: Case = {
  rows: {
    'attachment-task': { title: 'Longest task in a turn with a 20 MB file', unit: 'ms' },
    'attachment-wasm': { title: 'WASM memory after it', unit: 'kB' },
  },
  // The others take no `File`.
  clients: ['floor', 'replykeep', 'ai-sdk'],
  maxRounds: 3,
  async measure(lab, client) {
    const server = lab.newServer([]);
    server.reply = new Reply('reply', 'ai-sdk', SHAPE);
    await using tab = await lab.open(client);
    await tab.page.evaluate(
      async ({ shape, bytes }) => {
        await harness.start({ isRemote: true });
        await harness.open('measured');
        harness.prepare(shape);
        harness.attach(bytes);
      },
      { shape: SHAPE, bytes: FILE_KB * 1000 },
    );
    const task = await longestTask(lab, tab, `attachment-${client}`, () => harness.send());
    await tab.page.evaluate(() => harness.verify());
    const base64 = Buffer.from(bytesOf(FILE_KB * 1000)).toString('base64');
    if (!server.posted.includes(`"data:${MEDIA_TYPE};base64,${base64}"`)) {
      throw new Error('The server did not get the file.');
    }
    return {
      'attachment-task': task,
      ...(client === 'replykeep' && { 'attachment-wasm': { value: await wasmKb(tab) } }),
    };
  },
};
