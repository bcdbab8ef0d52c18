<script setup lang="ts">
import type { Message } from 'replykeep';
import { useChat } from 'replykeep/vue';
import { ref } from 'vue';
import { client } from './client';

const props = defineProps<{ id: string }>();
const { messages, error, sendMessage, retry } = useChat({ client, id: () => props.id });
const text = ref('');

const textOf = ({ parts }: Message) =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

function send() {
  sendMessage({ text: text.value });
  text.value = '';
}
</script>

<template>
  <ul>
    <li v-for="message in messages" :key="message.id">
      {{ message.role }}: {{ textOf(message) }} ({{ message.save.state }})
      <button v-if="message.save.state === 'unsaved'" @click="retry(message.id)">Retry</button>
    </li>
  </ul>
  <p role="alert">{{ error?.message }}</p>
  <form @submit.prevent="send">
    <input v-model="text" aria-label="Message" required /> <button>Send</button>
  </form>
</template>
