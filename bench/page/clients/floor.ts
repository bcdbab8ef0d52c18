import { API, type Client } from '../client.ts';

/** The least that shows a reply: it keeps no thread, stores nothing and checks nothing. */
export const client: Client = {
  dialect: 'ai-sdk',
  async open({ history, fetch, show }) {
    let count = history.length;
    return {
      async send(text) {
        const response = await fetch(API, { method: 'POST', body: JSON.stringify({ text }) });
        const reader = (response.body as ReadableStream<Uint8Array>).getReader();
        const decoder = new TextDecoder();
        let rest = '';
        let reply = '';
        for (let read = await reader.read(); !read.done; read = await reader.read()) {
          const events = (rest + decoder.decode(read.value, { stream: true })).split('\n\n');
          rest = events.pop() ?? '';
          for (const event of events) {
            if (event !== 'data: [DONE]') reply += JSON.parse(event.slice(6)).delta ?? '';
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
