import type { BrowserContext, Page } from 'playwright-core';
import { EARLY_WORDS, replyTo } from './model.ts';

let loading: Promise<unknown> = Promise.resolve();

/** Pages that load together slow each other so much that TanStack gives up joining a reply. */
function inTurn<T>(load: () => Promise<T>): Promise<T> {
  const loaded = loading.then(load);
  loading = loaded.catch(() => {});
  return loaded;
}

/** The user of one page. */
export class Tab {
  /** Whether they were told of trouble before the last reload. */
  wasToldBefore = false;
  readonly #page: Page;
  readonly #url: string;

  static open(device: BrowserContext, url: string): Promise<Tab> {
    return inTurn(async () => {
      const tab = new Tab(await device.newPage(), url);
      await tab.#load();
      return tab;
    });
  }

  private constructor(page: Page, url: string) {
    this.#page = page;
    this.#url = url;
  }

  async #load(): Promise<void> {
    await (this.#page.url() === this.#url ? this.#page.reload() : this.#page.goto(this.#url));
    await this.#page.waitForFunction(() => globalThis.shown, null, { polling: 50 });
  }

  async reload(meanwhile?: () => void): Promise<void> {
    this.wasToldBefore ||= await this.isTold();
    await inTurn(async () => {
      if (meanwhile) await this.#page.goto('about:blank').then(meanwhile);
      await this.#load();
    });
  }

  async send(prompt: string): Promise<void> {
    await this.#page.evaluate((prompt) => void shown?.send(prompt), prompt);
  }

  async regenerate(): Promise<void> {
    await this.#page.evaluate(() => void shown?.regenerate());
  }

  /** Sends a prompt, and waits for its whole reply. */
  async ask(prompt: string): Promise<void> {
    await this.send(prompt);
    await this.sees(replyTo(prompt));
    await this.isReady();
  }

  /** Sends a prompt, and waits for the first words of its reply. */
  async begin(prompt: string): Promise<void> {
    await this.send(prompt);
    await this.sees(replyTo(prompt, EARLY_WORDS));
  }

  async sees(words: string[]): Promise<void> {
    const hasText = (text: string) => shown?.text.includes(text);
    await this.#page.waitForFunction(hasText, words.join(''), { polling: 50 });
  }

  async isReady(): Promise<void> {
    await this.#page.waitForFunction(() => !shown?.isBusy, null, { polling: 50 });
  }

  text(): Promise<string> {
    return this.#page.evaluate(() => shown?.text ?? '');
  }

  isTold(): Promise<boolean> {
    return this.#page.evaluate(() => globalThis.wasTold === true);
  }
}
