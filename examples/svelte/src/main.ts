import { mount } from 'svelte';
import Conversation from './Conversation.svelte';

const target = document.querySelector('main') as HTMLElement;

mount(Conversation, { target, props: { id: 'example' } });
