// An artifact is a file that the agent has made. It is a part of a reply, and never a message.

import { isObject } from '../../core/check.js';
import { type Fields, textIn } from './rpc.js';

export type ArtifactPart = { type: 'data-artifact'; id: string; data: Fields };

/** It says no more than a row can, so that it is the same on every device. */
export function artifactInEvent(state: string, { args }: Fields): ArtifactPart {
  const { artifact_id, title, error } = isObject(args) ? args : ({} as Fields);
  return { type: 'data-artifact', id: textIn(artifact_id), data: { title, state, error } };
}

export function artifactInRow({ id, content }: Fields): ArtifactPart {
  const artifactId = textIn(id).replace(/^artifact:/, '');
  return { type: 'data-artifact', id: artifactId, data: { title: content, state: 'ready' } };
}

/** Such a row has the sender and the request id of a reply, and the artifact's title as its text. */
export function isArtifactRow(row: Fields): boolean {
  return row.type === 'artifact';
}
