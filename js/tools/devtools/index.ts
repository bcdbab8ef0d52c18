import { aBoolean, checkOptions, describe } from '../../core/check.js';
import type { ChatClient } from '../../core/client-api.js';
import { ChatError } from '../../core/errors.js';
import { internalsOf } from '../../core/inspection.js';
import { Panel } from './panel.js';
import { Recorder } from './recorder.js';
import { diagnosticReport } from './report.js';

export interface Devtools {
  /** The diagnostic report, as JSON text. It holds no message text, id, URL or token. */
  report(): string;
  /** Removes the panel, and stops recording. */
  unmount(): void;
}

/** Adds the inspector to the page. Where there is no page it only records, for `report`. */
export function mountDevtools(client: ChatClient, options: { open?: boolean } = {}): Devtools {
  const internals = internalsOf(client);
  if (!internals) {
    const problem = `mountDevtools takes a client from createChatClient, but got ${describe(client)}.`;
    throw new ChatError('invalid-argument', problem);
  }
  checkOptions('mountDevtools', options, { open: aBoolean });
  const recorder = new Recorder(client, internals);
  const report = (): string => JSON.stringify(diagnosticReport(recorder), null, 2);
  const panel = globalThis.document && new Panel(recorder, report, options.open ?? false);
  return {
    report,
    unmount() {
      recorder.stop();
      panel?.remove();
    },
  };
}
