import { randomUUID } from 'node:crypto';
import type { TurnContext } from './turn.ts';

export interface Maker {
  clientId: string;
  threadId: string;
  /** The turn's, if the core knows which turn it was. */
  requestId?: string | undefined;
}

/** Makes an artifact that has no tool call id, and so gets a row of its own in later cores. */
export function makeArtifact(context: TurnContext, maker: Maker, title: string, error?: string) {
  const { has, store, faults, publish } = context;
  const { clientId, threadId, requestId } = maker;
  const artifactId = randomUUID();
  const announce = (event: string, details: object): void => {
    if (faults.strikes('artifact-dropped')) return;
    const args = { artifact_id: artifactId, kind: 'document', title, workspace_dir: '/workspace' };
    const turn = has('trackedArtifacts') && { turn_request_id: requestId };
    const ids = { client_id: clientId, thread_id: threadId, request_id: '', ...turn };
    publish({ event, ...ids, args: { ...args, ...details } });
  };
  const path = `${artifactId}/document.docx`;
  announce('artifact_pending', { path });
  if (error) return announce('artifact_failed', { error });
  if (has('trackedArtifacts')) {
    store.append(threadId, {
      id: `artifact:${artifactId}`,
      content: title,
      type: 'artifact',
      sender: 'agent',
      createdAt: new Date().toISOString(),
      extraMetadata: { artifactId, requestId },
    });
  }
  announce('artifact_ready', { path, size_bytes: 2048 });
}
