// The address names the thread that is on screen.

/** Every backend of the demo makes its ids of these characters, so none needs escaping. */
const THREAD_HASH = /^#([\w-]{1,100})$/;

export const addressOf = (threadId: string): string => `#${threadId}`;

export const threadInAddress = (): string | undefined => THREAD_HASH.exec(location.hash)?.[1];
