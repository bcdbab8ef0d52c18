import { API, type Client, type Dialect } from '../client.ts';

const dataOf = (event: string) => JSON.parse(event.slice(6));
const afterName = (event: string) => JSON.parse(event.slice(event.indexOf('\n') + 7));

const TEXT_OF: Record<Dialect, (event: string) => string | undefined> = {
  'ai-sdk': (event) => dataOf(event).delta,
  'ag-ui': (event) => dataOf(event).delta,
  'openai-chat': (event) => dataOf(event).choices[0].delta.content,
  'openai-responses': (event) => afterName(event).delta,
  anthropic: (event) => afterName(event).delta?.text,
};

/** It resolves in a later task, so that the reading is not counted with the `fetch`. */
function toDataUrl(file: File): Promise<unknown> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => setTimeout(resolve, 0, reader.result);
    reader.readAsDataURL(file);
  });
}

/** The least that shows a reply: it keeps no thread, stores nothing and checks nothing. */
export const client: Client = {
  dialect: 'ai-sdk',
  async open({ history, dialect, fetch, show }) {
    const textOf = TEXT_OF[dialect];
    let count = history.length;
    return {
      async send(text, file) {
        const body = JSON.stringify({ text, url: file && (await toDataUrl(file)) });
        const response = await fetch(API, { method: 'POST', body });
        const reader = (response.body as ReadableStream<Uint8Array>).getReader();
        const decoder = new TextDecoder();
        let rest = '';
        let reply = '';
        for (let read = await reader.read(); !read.done; read = await reader.read()) {
          const events = (rest + decoder.decode(read.value, { stream: true })).split('\n\n');
          rest = events.pop() ?? '';
          for (const event of events) {
            if (event !== 'data: [DONE]') reply += textOf(event) ?? '';
          }
          show(reply);
        }
        count += 2;
      },
      count: () => count,
      release() {},
    };
  },
};
