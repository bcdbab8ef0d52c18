<script>
  import { Chat, Threads } from '../../../../../js/frameworks/svelte/index.ts';
  import { textOf } from '../client.ts';

  const { first, probe } = $props();
  let options = $state.raw(first);
  const chat = new Chat(() => options);
  const list = new Threads(() => ({ client: options.client }));
  probe.read = () => chat;
  probe.statuses = [];
  $effect(() => void probe.statuses.push(chat.status));

  export function update(next) {
    options = next;
  }

  function rendered(message) {
    probe.renders.push(textOf(message));
    return textOf(message);
  }
</script>

<div><output>{chat.status}</output>{#each chat.messages as message (message.id)}<p>{rendered(message)}</p>{/each}<nav>{list.threads.map(({ title }) => title).join()}</nav></div>
