import { createChatClient } from 'replykeep';
import { readUnsaved } from 'replykeep/rescue';
import { backend } from './app.js';

declare const user: { id: string } | undefined;

createChatClient({ account: 'ada', backend });
createChatClient({ account: 42, backend });
// @ts-expect-error An app with no logins has to say so.
createChatClient({ backend });
// @ts-expect-error The user may not be known yet.
createChatClient({ account: user?.id, backend });
// @ts-expect-error `true` names nobody.
createChatClient({ account: true, backend });

readUnsaved({ account: false });
// @ts-expect-error The account is required here too.
readUnsaved();
// @ts-expect-error The user may not be known yet.
readUnsaved({ account: user?.id });
