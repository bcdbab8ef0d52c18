import type { Store } from '../store.ts';

export interface ChatServer {
  store: Pick<Store, 'fault' | 'load'>;
  answer(request: Request): Response | Promise<Response>;
  /** Forgets the replies that are being written, and keeps the store. */
  restart(): void;
}
