// What the user does in assistant-ui, as calls on the thread.

import type { AppendMessage, ExternalStoreAdapter } from '@assistant-ui/react';
import type { TurnOptions } from '../../core/backend.js';
import type { ChatFields } from '../shared/fields.js';
import type { ChatMethods } from '../shared/methods.js';
import { toPrompt } from './prompt.js';
import { AWAITED_ID, versionOf } from './repository.js';
import { type Toolbox, toToolOutput } from './tools.js';

export function actionsOf(chat: ChatFields & ChatMethods, toolbox: Toolbox): ExternalStoreAdapter {
  const turn = ({ runConfig }: Pick<AppendMessage, 'runConfig'>): TurnOptions => ({
    body: toolbox.offer(chat.id),
    metadata: runConfig,
  });
  const after = (parentId: string | null) =>
    chat.messages[chat.messages.findIndex(({ id }) => id === parentId) + 1];

  return {
    onNew: async (message) => chat.sendMessage(toPrompt(message), turn(message)),
    async onEdit(message) {
      const messageId = message.sourceId ?? after(message.parentId)?.id;
      await chat.sendMessage({ ...toPrompt(message), messageId }, turn(message));
    },
    async onReload(parentId, config) {
      const messageId = after(parentId)?.id ?? parentId ?? undefined;
      await chat.regenerate({ messageId, ...turn(config) });
    },
    onCancel() {
      toolbox.abort(chat.id);
      return chat.stop();
    },
    // How it reports a switch of branch. It cannot change the thread in any other way.
    setMessages(line) {
      const version = versionOf(line.at(-1));
      if (version) chat.switchVersion(version.messageId, version.index);
    },
    async onDelete(id) {
      if (id === AWAITED_ID) chat.clearError();
      else await chat.discard(id);
    },
    onAddToolResult: (answer) => chat.addToolOutput(toToolOutput(answer.toolCallId, answer)),
    onRespondToToolApproval: ({ approvalId: id, approved, reason }) =>
      chat.addToolApprovalResponse({ id, approved, reason }),
    onLoadEarlier: chat.loadOlder,
    onRefetchThread: chat.refetch,
  };
}
