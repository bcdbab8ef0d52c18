import { startAutoBot } from '../doubles/autobot/index.ts';
import type { Double } from '../doubles/double.ts';
import { startNextcloud } from '../doubles/nextcloud/index.ts';
import { startOpenHuman } from '../doubles/openhuman/index.ts';
import type { Controls } from './controls.ts';
import { scriptedReply, WORD_MS } from './models/scripted.ts';

/** Starts the stand-ins for three other chat systems, each as it was before its upstream fix. */
export async function startDoubles(wordMs = WORD_MS) {
  const doubles = await Promise.all([startOpenHuman(), startAutoBot(), startNextcloud()]);
  for (const { model } of doubles) {
    model.delayMs = wordMs;
    model.improvise = (prompt) => ({ text: scriptedReply(prompt) });
  }
  const [openHuman, autoBot, nextcloud] = doubles;
  return {
    systems: {
      openhuman: controlsOf(openHuman, openHuman.token),
      autobot: controlsOf(autoBot),
      nextcloud: controlsOf(nextcloud),
    },
    close: () => Promise.all(doubles.map((double) => double.close())),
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
