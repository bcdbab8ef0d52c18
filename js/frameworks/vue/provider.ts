import {
  defineComponent,
  h,
  hasInjectionContext,
  inject,
  onScopeDispose,
  provide,
  type SetupContext,
} from 'vue';
import type { ChatClient } from '../../core/client-api.js';
import { OPTION_RULES } from '../../core/client-api.js';
import type { AnyMessage, RegisteredMessage } from '../../core/typed-message.js';
import { type AnyClient, requireProvided } from '../shared/options.js';
import { clientFor, Holder, type ProviderOptions } from '../shared/provided-client.js';

const KEY = Symbol('replykeep');

/** Made anew for each account, so what it provides never changes. */
const AccountScope = /* @__PURE__ */ defineComponent(
  ({ client }: { client: AnyClient }, { slots }: SetupContext) => {
    provide(KEY, client);
    return () => slots.default?.();
  },
  { props: ['client'] },
);

/** Makes the account's client for the components in it. With no account, it shows `#fallback`. */
export const ChatProvider: new (props: never) => { $props: ProviderOptions } =
  /* @__PURE__ */ defineComponent(
    (props: ProviderOptions, { slots }: SetupContext) => {
      const holder = new Holder();
      onScopeDispose(holder.release);
      return () => {
        const options = { ...props };
        const provided = clientFor(options);
        holder.hold(provided, options);
        if (!provided) return slots.fallback?.();
        return h(AccountScope, { client: provided.client, key: provided.key }, slots);
      };
    },
    { name: 'ChatProvider', props: Object.keys(OPTION_RULES) as (keyof ProviderOptions)[] },
  );

/** Nothing outside a component, as in a store. */
export function injectClient(): AnyClient | undefined {
  return hasInjectionContext() ? inject<AnyClient | undefined>(KEY, undefined) : undefined;
}

/** The client of the `ChatProvider` above. */
export function useChatClient<M extends AnyMessage = RegisteredMessage>(): ChatClient<M> {
  return requireProvided('useChatClient', injectClient());
}
