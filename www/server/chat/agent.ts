import { isStepCount, tool } from 'ai';
import { z } from 'zod';

const sendEmail = tool({
  description: 'Sends an email. Use it only when the user asks for that.',
  inputSchema: z.object({ to: z.string(), subject: z.string() }),
  execute: ({ to }) => ({ to, note: 'The example server only pretends to send.' }),
});

/** What `streamText` may do besides talk. A turn ends at a call that needs approval. */
export const AGENT = {
  tools: { sendEmail },
  toolApproval: { sendEmail: 'user-approval' },
  stopWhen: isStepCount(4),
} as const;
