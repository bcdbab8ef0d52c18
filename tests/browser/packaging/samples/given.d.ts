// What the manual's samples take as given. Each has a real type, so that no sample passes on `any`.

// From an earlier sample.
declare const createChatClient: typeof import('replykeep').createChatClient;
declare const httpBackend: typeof import('replykeep').httpBackend;
declare const client: import('replykeep').ChatClient;
declare const chat: import('replykeep').ChatThread;
declare function jobsBackend(baseUrl: string): import('replykeep').Backend;

// From the reader's app.
declare const user: { id: string };
declare const threadId: string;
declare const sessionId: string | number;
declare const session: { token: string; refresh(): Promise<void> };
declare const question: import('replykeep').Message;
declare const reply: import('replykeep').Message;
declare const rowsFromTheServer: import('replykeep').UIMessage[];
declare const conversation: { user: string; assistant: string }[];
declare const part: { approval: { id: string } };
declare const button: HTMLButtonElement;
declare function render(snapshot: import('replykeep').Snapshot): void;
declare function show(count: number): void;
declare function endSession(): Promise<void>;
declare function getToken(): string;
declare function getCoreToken(): Promise<string>;
declare function locate(): Promise<{ city: string }>;
declare function deleteMessagesFrom(threadId: string, messageId: string): Promise<void>;
declare const test: typeof import('vitest').test;

declare module '@nextcloud/auth' {
  export function getRequestToken(): string | null;
}
