import { httpBackend } from 'replykeep';
import type { FaultName } from '../../server/faults/switchboard.ts';
import type { ChatSystem } from './system.ts';

const api = '/api/chat';
const notes = new File(['Buy tea.\nBack up the database.\n'], 'notes.txt', { type: 'text/plain' });

export const example: ChatSystem<FaultName> = {
  id: 'example',
  name: 'Example server',
  note: 'The AI SDK and SQLite.',
  offersSavedBy: true,
  takesFiles: true,

  createBackend: async ({ savedBy, fetch }) =>
    httpBackend({
      api,
      savedBy,
      fetch,
      // It has no cache, so a row that reads keep missing is gone.
      freshReads: true,
      body: { store: savedBy === 'server' || savedBy === 'both' },
      // This server leaves a regenerated reply's old row for the client to remove.
      ...(savedBy === 'server' && {
        deleteMessage: ({ threadId, messageId, signal }) => {
          const path = [threadId, 'messages', messageId].map(encodeURIComponent).join('/');
          return fetch(`${api}/${path}`, { method: 'DELETE', signal });
        },
      }),
    }),

  suggestions: [
    { label: 'Reasoning, sources', prompts: [{ text: 'Can a browser evict my data?' }] },
    { label: 'Tool approval', prompts: [{ text: 'Email Ada that the release is ready.' }] },
    { label: 'Editing', prompts: [{ text: 'How do I make tea?' }] },
    { label: 'Attachment', prompts: [{ text: 'What is in this file?', files: [notes] }] },
    {
      label: 'Queueing',
      prompts: [{ text: 'Count slowly to forty.' }, { text: 'What states can a message be in?' }],
    },
  ],

  faults: [
    { group: 'Store', name: 'saveFails', label: 'Every save of a reply fails' },
    { group: 'Store', name: 'saveIgnored', label: 'Saves say OK but store nothing' },
    { group: 'Store', name: 'replyNotStored', label: 'The server never stores its reply' },
    { group: 'Store', name: 'saveLate', label: 'The server saves 8 seconds late' },
    { group: 'Store', name: 'staleRead', label: 'The next two reads are stale', times: 2 },
    { group: 'Network', name: 'connectionReset', label: 'The connection resets mid-reply' },
    { group: 'Network', name: 'bodyEndsEarly', label: 'The body ends mid-reply' },
    { group: 'Network', name: 'silence', label: 'The stream goes silent' },
    { group: 'Network', name: 'promptResponseLost', label: 'The response to a prompt is lost' },
    { group: 'Network', name: 'saveResponseLost', label: 'The response to a PUT is lost' },
    { group: 'Network', name: 'unreachable', label: 'The server is unreachable' },
    { group: 'Turns', name: 'modelFails', label: 'The model fails mid-reply' },
    { group: 'Turns', name: 'turnLost', label: 'The server loses the turn' },
    { group: 'Turns', name: 'deleteFirst', label: 'Regenerating deletes the old reply first' },
    { group: 'Turns', name: 'wholesale', label: 'Each send overwrites the thread' },
    { group: 'Turns', name: 'stockRoute', label: 'Only the stock AI SDK route exists' },
  ],

  scenarios: [
    {
      title: 'The save fails',
      summary: 'The reply streams in, then the database refuses it.',
      guide: 'The store refuses the reply, and it stays. Try a reload, then fix the server.',
      prompt: 'Why do streamed replies vanish?',
      faults: { saveFails: true },
    },
    {
      title: 'The server forgets',
      summary: 'The stream says “done”, but no row is written.',
      guide: 'Reading back shows that the row is missing, so replykeep writes it. One row results.',
      prompt: 'What states can a message be in?',
      faults: { replyNotStored: 1 },
    },
    {
      title: 'The connection drops',
      summary: 'The socket resets halfway through a sentence.',
      guide: 'The POST is cut and GET stream takes over. The model is called once.',
      prompt: 'How do I set up replykeep?',
      faults: { connectionReset: 1 },
    },
    {
      title: 'Reload mid-reply',
      summary: 'The page reloads while the model is still talking.',
      guide: 'The text comes back from this device, and the turn resumes with nothing doubled.',
      prompt: 'Why do replies disappear on reload?',
      faults: {},
      twist: 'reload',
    },
    {
      title: 'Regenerate backfires',
      summary: 'The server deletes the old reply, then the model fails.',
      guide: 'The old row is deleted and its successor fails. The old reply is written back.',
      prompt: 'Show me the code.',
      faults: { deleteFirst: 1, modelFails: 1 },
      twist: 'regenerate',
    },
    {
      title: 'No store at all',
      summary: 'An unchanged AI SDK route, and a reload mid-reply.',
      guide:
        'Nothing can resume, so what had arrived stays on this device. Other chats keep their store.',
      prompt: 'Will this reply vanish?',
      faults: { stockRoute: true },
      savedBy: 'device',
      endsWithThread: true,
      twist: 'reload',
    },
  ],
};
