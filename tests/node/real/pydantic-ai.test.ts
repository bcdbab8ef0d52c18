import { testServer } from './support/scenes.ts';
import { pydanticAi } from './support/servers.ts';

for (const recipe of ['Pydantic AI', 'Pydantic AI over AG-UI']) {
  testServer(recipe, {
    ...pydanticAi,
    recipe,
    approvals: true,
    unsaved: {
      'a reload in mid-reply': [0, 1],
      'a cut in mid-reply': [0, 1],
      'a stop': [0, 1],
      'a stop before any text': [0],
      "a stop in a call's input": [0, 1],
      'a stop after an approval': [1],
      'a prompt right after a stop': [0, 1],
      'a reply that fails': [0, 1],
    },
  });
}
