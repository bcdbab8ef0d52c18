// The types of an app that is written for the AI SDK.

import type { UIMessage } from 'ai';
import { createChatClient, httpBackend } from 'replykeep';

export type Metadata = { model: string };
export type Data = { progress: number; note: { text: string } };
export type Tools = {
  weather: { input: { city: string }; output: { degrees: number } };
  confirm: { input: { question: string }; output: boolean };
};
export type AppMessage = UIMessage<Metadata, Data, Tools>;

export const backend = httpBackend({ api: '/api/chat' });
export const client = createChatClient({ account: false, backend });
export const typedClient = createChatClient<AppMessage>({ account: false, backend });
export declare const history: AppMessage[];
