export const LABELS = {
  floor: 'Floor',
  replykeep: 'replykeep',
  'ai-sdk': 'AI SDK',
  tanstack: 'TanStack',
  'tanstack-idb': 'TanStack + IndexedDB',
  'ag-ui': 'AG-UI',
};

export type ClientName = keyof typeof LABELS;

export const CLIENTS = Object.keys(LABELS) as ClientName[];
export const PEERS: ClientName[] = CLIENTS.filter(
  (name) => name !== 'floor' && name !== 'replykeep',
);
