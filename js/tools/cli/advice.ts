import type { HttpBackendOptions } from '../../backends/http/options.js';
import type { SavedBy } from '../../generated/types.js';
import type { Context } from './checks/check.js';

/** The options of `httpBackend` that suit the server as it was seen. */
export function adviseOptions(context: Context): HttpBackendOptions {
  const { server, learned } = context;
  const { format } = server.settings;
  const savedBy = adviseSavedBy(context);
  const hasStore = savedBy !== 'device';
  return {
    savedBy,
    ...(format !== 'ai-sdk' && { format }),
    ...(learned.replaysTurns && { idempotentTurns: true }),
    ...(learned.appends === 'each-time' && { idempotentSaves: false }),
    ...((server.lacks('resumeTurn') || learned.resumesWrongly) && { resumeStream: false }),
    ...(server.lacks('stopTurn') && { stopTurn: false }),
    ...(hasStore && server.lacks('saveMessage') && { saveMessage: false }),
    ...(hasStore && server.lacks('deleteMessage') && { deleteMessage: false }),
    ...(hasStore && server.lacks('deleteThread') && { deleteThread: false }),
  };
}

function adviseSavedBy({ survey, learned }: Context): SavedBy {
  const { row, history, reply } = survey;
  if (!learned.appends) return row ? 'server' : 'device';
  // A repair under another id than the server's own would make a second row.
  if (row) return survey.sharesIds ? 'both' : 'server';
  return history.size > 0 && reply.id ? 'both' : 'client';
}
