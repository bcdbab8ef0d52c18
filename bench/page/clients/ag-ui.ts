import { HttpAgent, type RunAgentInput } from '@ag-ui/client';
import { API, type Client } from '../client.ts';

class PromptOnlyAgent extends HttpAgent {
  protected override requestInit(input: RunAgentInput): RequestInit {
    return super.requestInit({ ...input, messages: input.messages.slice(-1) });
  }
}

export const client: Client = {
  dialect: 'ag-ui',
  async open({ id, history, fetch, show }) {
    const initialMessages = history.map(({ id, role, text }) => ({ id, role, content: text }));
    const agent = new PromptOnlyAgent({ url: API, threadId: id, initialMessages, fetch });
    const { unsubscribe } = agent.subscribe({
      onMessagesChanged: ({ messages }) => show(String(messages.at(-1)?.content ?? '')),
    });
    return {
      async send(content) {
        agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
        await agent.runAgent();
      },
      count: () => agent.messages.length,
      release: unsubscribe,
    };
  },
};
