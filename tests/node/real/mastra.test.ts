import { testServer } from './support/scenes.ts';
import { mastra } from './support/servers.ts';

testServer('Mastra', {
  ...mastra,
  recipe: 'Mastra',
  approvals: true,
  goesOn: true,
  unsaved: {
    'a reply that fails': [1],
    'a regeneration that fails': [1],
    'a regeneration that is stopped': [1],
  },
});
