<script>
  import { provideChatClient } from '../../../../../js/frameworks/svelte/index.ts';
  import Chat from './Chat.svelte';

  const { first, probe } = $props();
  let options = $state.raw(first);
  const provider = provideChatClient(() => options);
  $effect(() => void probe.clients.add(provider.client));

  export function update(next) {
    options = next;
  }
</script>

{#key provider.client}
  {#if provider.client}<Chat first={{ id: 't1' }} {probe} />{:else}<p>Waiting</p>{/if}
{/key}
