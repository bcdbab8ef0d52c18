// A scripted model, which streams in the AI SDK's format and goes on whether or not anyone listens.
// In a script a string is more text. The other steps are below and in wire.ts.

import { sleep } from './clock.ts';
import { CLOSE, CUT, connection, frame } from './wire.ts';

/** The model reports an error. */
export const FAIL = Symbol('fail');
/** The server's process dies. */
export const CRASH = Symbol('crash');

/** A tool that the server runs, which ends a step. */
export const serverTool = (takesMs = 0) => ({ tool: 'clock', takesMs });
/** A call that waits for the user's approval, whose id is 'approval-1'. */
export const APPROVAL = { tool: 'pay', needsApproval: true };

/** `onEnd` gets the reply's parts, and whether they are all of it. */
export function startTurn(messageId, script, onEnd) {
  const [parts, frames, lines] = [[], [], []];
  let isRunning = true;
  let text: { type: string; text: string } | undefined;

  function emit(chunk) {
    frames.push(frame(chunk));
    for (const line of lines) line.write(frames.at(-1));
  }

  function say(delta) {
    if (!text) {
      text = { type: 'text', text: '' };
      emit({ type: 'text-start', id: `text-${parts.push(text)}` });
    }
    text.text += delta;
    emit({ type: 'text-delta', id: `text-${parts.length}`, delta });
  }

  function endText() {
    if (text) emit({ type: 'text-end', id: `text-${parts.length}` });
    text = undefined;
  }

  async function call({ tool, takesMs, needsApproval }) {
    endText();
    const [toolCallId, input] = [`call-${messageId}-${parts.length}`, {}];
    const part = { type: `tool-${tool}`, toolCallId, input };
    emit({ type: 'tool-input-available', toolCallId, toolName: tool, input });
    if (needsApproval) {
      emit({ type: 'tool-approval-request', toolCallId, approvalId: 'approval-1' });
      parts.push({ ...part, state: 'approval-requested', approval: { id: 'approval-1' } });
      return;
    }
    await sleep(takesMs);
    emit({ type: 'tool-output-available', toolCallId, output: 'Noon' });
    parts.push({ ...part, state: 'output-available', output: 'Noon' }, { type: 'step-start' });
    emit({ type: 'finish-step' });
    emit({ type: 'start-step' });
  }

  function drop(how) {
    for (const line of lines.splice(0)) line[how]();
  }

  function end(lastChunk) {
    if (!isRunning) return;
    isRunning = false;
    onEnd(parts, lastChunk?.type === 'finish');
    if (lastChunk) emit(lastChunk);
    drop(lastChunk ? 'close' : 'cut');
  }

  async function run() {
    emit({ type: 'start', messageId });
    parts.push({ type: 'step-start' });
    emit({ type: 'start-step' });
    for (const step of script) {
      await sleep(step.pause ?? 10);
      if (!isRunning) return;
      if (typeof step === 'string') say(step);
      else if (step.tool) await call(step);
      else if (step === CUT) drop('cut');
      else if (step === CLOSE) drop('close');
      else if (step === FAIL) return end({ type: 'error', errorText: 'The model is overloaded.' });
      else if (step === CRASH) return end(undefined);
    }
    endText();
    emit({ type: 'finish-step' });
    end({ type: 'finish', finishReason: 'stop' });
  }

  run();
  return {
    isRunning: () => isRunning,
    stop: () => end({ type: 'abort' }),
    /** Gives the turn from its start. */
    join(request) {
      const line = connection(request);
      for (const each of frames) line.write(each);
      lines.push(line);
      return line.response;
    },
  };
}
