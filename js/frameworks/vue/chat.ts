// biome-ignore-all lint/correctness/useHookAtTopLevel: that rule is React's.

import type { MaybeRefOrGetter } from 'vue';
import type { AnyMessage, NotInferred, RegisteredMessage } from '../../core/typed-message.js';
import { ChatObject } from '../shared/chat-object.js';
import { forwardMethods } from '../shared/methods.js';
import { type UseChatOptions, useChat } from './use-chat.js';

/** `useChat` as an object with reactive fields, for apps that use the AI SDK's older class. */
export class Chat<M extends AnyMessage = RegisteredMessage> extends ChatObject<M> {
  constructor(init: MaybeRefOrGetter<UseChatOptions<NotInferred<M>>> = {}) {
    const chat = useChat<M>(init);
    const methods = forwardMethods((name, args) => Reflect.apply(chat[name], undefined, args));
    super(methods, (name) => chat[name].value);
  }
}
