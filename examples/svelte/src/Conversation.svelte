<script lang="ts">
  import type { Message } from 'replykeep';
  import { Chat, messageNotice, versionPicker } from 'replykeep/svelte';
  import { client } from './client';

  const { id }: { id: string } = $props();
  const chat = new Chat(() => ({ client, id }));
  let text = $state('');

  const textOf = ({ parts }: Message) =>
    parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

  function send(event: SubmitEvent) {
    event.preventDefault();
    chat.sendMessage({ text });
    text = '';
  }
</script>

<ul>
  {#each chat.messages as message (message.id)}
    <li>
      {message.role}: {textOf(message)} ({message.save.state})
      <span {@attach messageNotice({ message, chat })}></span>
      <span {@attach versionPicker({ message, chat })}></span>
    </li>
  {/each}
</ul>
<p role="alert">{chat.error?.message}</p>
<form onsubmit={send}>
  <input bind:value={text} aria-label="Message" required /> <button>Send</button>
</form>
