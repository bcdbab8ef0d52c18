import type { AnyMessage, NotInferred, RegisteredMessage } from '../../core/typed-message.js';
import { ChatObject } from '../shared/chat-object.js';
import { Follower } from '../shared/follower.js';
import { type ChatOptions, type GivenOptions, withClient } from '../shared/options.js';
import { createIsLive } from './live.js';
import { findProvider } from './provider.js';
import { ReactiveSnapshot } from './reactive-snapshot.js';

export type ChatInit<M extends AnyMessage = RegisteredMessage> = GivenOptions<M>;

/** Its fields are reactive. So are its options, if they are getters or come from a function. */
export class Chat<M extends AnyMessage = RegisteredMessage> extends ChatObject<M> {
  constructor(init: ChatInit<NotInferred<M>> | (() => ChatInit<NotInferred<M>>) = {}) {
    const provider = findProvider();
    const readOptions = () =>
      withClient(typeof init === 'function' ? init() : init, provider?.client);
    const follower = new Follower('Chat', readOptions as unknown as () => ChatOptions);
    const isLive = createIsLive();
    let snapshot: ReactiveSnapshot | undefined;
    super(follower.methods, (name) => {
      const binding = follower.current();
      if (name === 'id') return binding.id;
      if (!isLive()) return binding.initial[name];
      if (snapshot?.binding !== binding) snapshot = new ReactiveSnapshot(binding);
      return snapshot.get(name);
    });
  }
}
