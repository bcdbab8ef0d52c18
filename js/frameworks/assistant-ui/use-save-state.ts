import { getExternalStoreMessages, useAuiState } from '@assistant-ui/react';
import type { Message } from '../../core/snapshot.js';
import type { ChatThread } from '../../core/thread-api.js';
import type { Save } from '../../generated/types.js';

interface MessageSave extends Save {
  retry(): Promise<boolean>;
  accept(): Promise<boolean>;
  discard(): Promise<boolean>;
}

/** For a component inside a message. It gives nothing for a reply that has not begun. */
export function useSaveState(): MessageSave | undefined {
  const id = useAuiState(({ message }) => message.id);
  const save = useAuiState(({ message }) => getExternalStoreMessages<Message>(message)[0]?.save);
  const thread = useAuiState(
    ({ thread }) => thread.extras as Pick<ChatThread, 'retry' | 'accept' | 'discard'>,
  );
  return (
    save && {
      ...save,
      retry: () => thread.retry(id),
      accept: () => thread.accept(id),
      discard: () => thread.discard(id),
    }
  );
}
