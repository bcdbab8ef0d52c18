import { defineComponent, h } from 'vue';
import {
  LIVE_REGION,
  type Make,
  type MessageNoticeProps,
  makeNotice,
  makeVersionPicker,
  type VersionPickerProps,
} from '../notice/markup.js';

type Component<Props> = new (props: never) => { $props: Props };

const make: Make<ReturnType<typeof h>> = (tag, { className, ...attributes }, ...children) =>
  h(tag, { class: className, ...attributes }, children);

/** Says if a message is not whole or not saved, with the actions that can work. */
export const MessageNotice: Component<MessageNoticeProps> = /* @__PURE__ */ defineComponent(
  (props: MessageNoticeProps) => () => h('span', LIVE_REGION, makeNotice(make, props)),
  { name: 'MessageNotice', props: ['message', 'chat', 'words', 'className'] },
);

/** Arrows between a message's versions, if it has several. */
export const VersionPicker: Component<VersionPickerProps> = /* @__PURE__ */ defineComponent(
  (props: VersionPickerProps) => () => makeVersionPicker(make, props)[0] ?? null,
  { name: 'VersionPicker', props: ['message', 'chat', 'words', 'className', 'disabled'] },
);
