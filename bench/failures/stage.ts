import type { BrowserContext } from 'playwright-core';
import { Model } from './model.ts';
import { Network } from './network.ts';
import type { ChatServer } from './servers/server.ts';
import type { Setup } from './setups.ts';
import { Tab } from './tab.ts';

/** One device and one server, for one scenario. */
export class Stage {
  readonly id = crypto.randomUUID();
  readonly model = new Model();
  readonly server: ChatServer;
  readonly network: Network;
  readonly #device: BrowserContext;
  readonly #url: string;

  constructor(device: BrowserContext, origin: string, setup: Setup) {
    this.server = setup.server(this.model, `/api/${this.id}`);
    this.network = new Network(this.server.answer);
    this.#device = device;
    this.#url = `${origin}/${setup.name}#${this.id}`;
  }

  open(): Promise<Tab> {
    return Tab.open(this.#device, this.#url);
  }

  /** The page's own files still load, as they would from a service worker. */
  async goOffline(): Promise<void> {
    await this.#device.route(
      ({ pathname }) => !pathname.startsWith('/api/'),
      async (route) => route.fulfill({ response: await route.fetch() }),
    );
    await this.#device.setOffline(true);
  }

  goOnline(): Promise<void> {
    return this.#device.setOffline(false);
  }

  /** Affects the tabs that are opened afterwards. */
  async fillDisk(): Promise<void> {
    await this.#device.addInitScript(() => {
      IDBObjectStore.prototype.put = () => {
        throw new DOMException('The disk is full.', 'QuotaExceededError');
      };
    });
  }
}
