import type { Message } from '../../core/snapshot.js';
import type { AnyMessage } from '../../core/typed-message.js';
import { type ChatFields, FIELDS } from './fields.js';
import type { ChatMethods } from './methods.js';

type ReadField = (name: keyof ChatFields) => unknown;

export interface ChatObject<M extends AnyMessage> extends ChatFields<M>, ChatMethods<M> {
  readonly lastMessage: Message<M> | undefined;
}

/** The base of each framework's `Chat`. It has no private field, which a proxy could not reach. */
export const ChatObject = class {
  constructor(methods: ChatMethods, read: ReadField) {
    Object.assign(this, methods);
    for (const name of ['id', ...FIELDS] as const) {
      Object.defineProperty(this, name, { get: () => read(name), enumerable: true });
    }
  }

  get lastMessage(): Message | undefined {
    return (this as unknown as ChatFields).messages.at(-1);
  }
} as new <M extends AnyMessage>(
  methods: ChatMethods,
  read: ReadField,
) => ChatObject<M>;
