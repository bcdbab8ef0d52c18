import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'redis';
import { pause } from './pause.ts';
import type { Relay } from './relay.ts';

const STOPS = 'replykeep:stops';
const RETRY_MS = 250;
/** What is older than this has long been checkpointed. */
const KEEP_SECONDS = 60;

const streamOf = (key: string): string => `replykeep:turn:${key}`;
const ignore = (): void => {};

/** One Redis Stream for each turn, where chunk n has the id `0-{n + 1}`, and one for all stops. */
export async function redisRelay(url: string): Promise<Relay> {
  const writer = createClient({
    url,
    // While Redis is away or stuck, commands fail and the database takes over.
    disableOfflineQueue: true,
    commandsQueueMaxLength: 100_000,
    socket: { reconnectStrategy: RETRY_MS },
  }).on('error', ignore);
  writer.connect().catch(ignore);
  await once(writer, 'ready').catch((cause) => {
    writer.destroy();
    throw new Error(`Redis cannot be reached: ${cause.message || cause.code}`, { cause });
  });
  const reportOutage = () =>
    writer.once('error', (error) => {
      console.error(`Redis is away, and instances follow checkpoints: ${error.message}`);
      writer.once('ready', reportOutage);
    });
  reportOutage();

  /** A read that blocks needs a connection to itself. */
  function openReader(stream: string) {
    const reader = writer.duplicate().on('error', ignore);
    const connected = reader.connect().catch(ignore);
    return {
      async entriesAfter(id: string, BLOCK: number): Promise<Entry[]> {
        await connected;
        const streams = await reader.xRead({ key: stream, id }, { BLOCK }).catch(ignore);
        return (streams as { messages: Entry[] }[] | null)?.[0]?.messages ?? [];
      },
      close: () => reader.destroy(),
    };
  }

  const stops = openReader(STOPS);
  return {
    publish(key, index, chunk) {
      writer.xAdd(streamOf(key), `0-${index + 1}`, { json: JSON.stringify(chunk) }).catch(ignore);
      writer.expire(streamOf(key), KEEP_SECONDS).catch(ignore);
    },

    tail(key, signal) {
      const reader = openReader(streamOf(key));
      // Each read that is answered leaves its timer to run out.
      setMaxListeners(0, signal);
      signal.addEventListener('abort', reader.close);
      return async (from, waitMs) => {
        const timeUp = pause(waitMs, signal).then((): Entry[] => []);
        const entries = await Promise.race([reader.entriesAfter(`0-${from}`, waitMs), timeUp]);
        // A restart of Redis leaves a gap, which only a checkpoint can fill.
        const unbroken = entries.filter(({ id }, index) => id === `0-${from + index + 1}`);
        if (unbroken.length === 0) await timeUp;
        return unbroken.map(({ message }) => JSON.parse(message.json));
      };
    },

    requestStop(key) {
      const TRIM = { strategy: 'MAXLEN', strategyModifier: '~', threshold: 1000 } as const;
      writer.xAdd(STOPS, '*', { json: JSON.stringify(key) }, { TRIM }).catch(ignore);
    },

    async onStopRequest(listener) {
      let last = '0';
      while (writer.isOpen) {
        const entries = await stops.entriesAfter(last, 0);
        for (const { message } of entries) listener(JSON.parse(message.json));
        last = entries.at(-1)?.id ?? (await sleep(RETRY_MS, last));
      }
    },

    close() {
      writer.destroy();
      stops.close();
    },
  };
}

interface Entry {
  id: string;
  message: { json: string };
}
