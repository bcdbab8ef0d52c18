import { testServer } from './support/scenes.ts';
import { aiSdk } from './support/servers.ts';

for (const version of ['5', '6']) {
  testServer(`A route on ai ${version}`, {
    ...aiSdk(version),
    recipe: 'AI SDK routes',
    approvals: version !== '5',
    unsaved: { 'a regeneration that fails': [1], 'a regeneration that is stopped': [1] },
  });
}
