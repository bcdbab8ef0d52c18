import type { ExternalStoreThreadListAdapter } from '@assistant-ui/react';
import { useMemo } from 'react';
import { randomUuid } from '../../core/prompt.js';
import { useThreads } from '../react/use-threads.js';
import type { AnyClient } from '../shared/options.js';

/** The threads on this device. The host owns the id, so a switch is only reported. */
export function useThreadList(
  client: AnyClient,
  threadId: string,
  onThreadIdChange: ((id: string) => void) | undefined,
): ExternalStoreThreadListAdapter {
  const list = useThreads({ client });
  const threads = useMemo(
    () => list.threads.map(({ id, title }) => ({ id, title, status: 'regular' as const })),
    [list],
  );
  const startNew = onThreadIdChange && (() => onThreadIdChange(randomUuid()));
  return {
    threadId,
    threads,
    isLoading: list.loading,
    onSwitchToThread: onThreadIdChange,
    onSwitchToNewThread: startNew,
    onRename: (id, title) => client.thread(id).setTitle(title),
    onDelete(id) {
      if (id === threadId) startNew?.();
      return client.deleteThread(id);
    },
  };
}
