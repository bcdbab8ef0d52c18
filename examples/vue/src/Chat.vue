<script setup lang="ts">
import type { Message } from 'replykeep';
import { MessageNotice, useChat, VersionPicker } from 'replykeep/vue';
import { ref } from 'vue';
import { client } from './client';

const props = defineProps<{ id: string }>();
const chat = useChat({ client, id: () => props.id });
const { messages, error, sendMessage } = chat;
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
      <MessageNotice :message="message" :chat="chat" />
      <VersionPicker :message="message" :chat="chat" />
    </li>
  </ul>
  <p role="alert">{{ error?.message }}</p>
  <form @submit.prevent="send">
    <input v-model="text" aria-label="Message" required /> <button>Send</button>
  </form>
</template>
