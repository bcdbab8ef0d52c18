<script>
  import { Chat, messageNotice, versionPicker } from '../../../../../js/frameworks/svelte/index.ts';
  import { textOf } from '../client.ts';

  const { first, probe } = $props();
  const { words, ...options } = first;
  const chat = new Chat(options);
  probe.read = () => chat;
</script>

{#each chat.messages as message (message.id)}
  <div>
    <p>{textOf(message)}</p>
    <span {@attach messageNotice({ message, chat, words, className: 'note' })}></span>
    <span {@attach versionPicker({ message, chat, words })}></span>
  </div>
{/each}
