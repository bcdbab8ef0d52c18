export { messageNotice, versionPicker } from './dom.js';
export type { MessageNoticeProps, VersionPickerProps } from './markup.js';
export { type Notice, type NoticeAction, noticeFor } from './notice.js';
export { WORDS, type Words } from './words.js';
