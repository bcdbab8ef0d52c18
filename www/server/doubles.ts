import { startAutoBot } from '../doubles/autobot/index.ts';
import type { Double } from '../doubles/double.ts';
import { startNextcloud } from '../doubles/nextcloud/index.ts';
import { startOpenHuman } from '../doubles/openhuman/index.ts';
import type { Controls } from './controls.ts';
import { keepInFile } from './doubles-file.ts';
import { DELTAS_BEFORE_FAULT } from './faults/switchboard.ts';
import { scriptedReply, WORD_MS } from './models/scripted.ts';

/**
 * Starts the stand-ins for three other chat systems, each as it was before its upstream fix.
 * With no `file`, their threads end with them.
 */
export async function startDoubles(wordMs = WORD_MS, file?: string) {
  const doubles = await Promise.all([
    startOpenHuman(),
    startAutoBot({ framesBeforeCut: DELTAS_BEFORE_FAULT }),
    startNextcloud(),
  ]);
  for (const { model } of doubles) {
    model.delayMs = wordMs;
    model.improvise = (prompt) => ({ text: scriptedReply(prompt) });
  }
  const [openHuman, autoBot, nextcloud] = doubles;
  // Its ids are counters, which must not meet those of an earlier run.
  const now = Date.now();
  Object.assign(nextcloud.assistant.lastIds, { session: now, message: now, task: now });
  const stores = {
    openhuman: openHuman.store.threads,
    autobot: autoBot.store.sessions,
    nextcloud: nextcloud.assistant.sessions,
  };
  const stopKeeping = file ? keepInFile(file, stores) : undefined;
  return {
    autoBot,
    systems: {
      openhuman: controlsOf(openHuman, openHuman.token),
      autobot: controlsOf(autoBot),
      nextcloud: controlsOf(nextcloud),
    },
    async close() {
      await Promise.all(doubles.map((double) => double.close()));
      stopKeeping?.();
    },
  };
}

function controlsOf<Fault extends string>(double: Double<Fault>, token?: string): Controls {
  const { url, faults } = double;
  return {
    info: { url, token },
    faultNames: faults.names,
    createThread: () => double.createThread(),
    inspect: (thread) => ({
      rows: double.rows(thread),
      faults: faults.names.filter((name) => faults.isOn(name)),
    }),
    setFaults(settings) {
      for (const name of faults.names) {
        const setting = settings[name];
        if (setting !== undefined) faults.set(name, setting === true ? Infinity : Number(setting));
      }
    },
  };
}
