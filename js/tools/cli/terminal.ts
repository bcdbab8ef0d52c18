import process from 'node:process';

/** What can drive a terminal, begin a line or reorder one. */
const ACTIVE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const { stdout, stderr } = process;
let progress = '';

// A reader that has left, such as `head`, must not end the run before its clean-up.
for (const output of [stdout, stderr]) output.on('error', () => {});

/** Any line may quote the server, so each passes through here. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** For the report, whose lines are already inert. */
export function print(lines: string): void {
  clearProgress();
  stdout.write(`${lines}\n`);
}

export function tell(line: string): void {
  clearProgress();
  stderr.write(`${inert(line)}\n`);
}

/** On a terminal, whatever comes next takes its place. */
export function showProgress(line: string): void {
  clearProgress();
  if (stderr.isTTY) progress = line;
  stderr.write(progress || `${line}\n`);
}

/** A server that hangs may still hold a connection open, so the process would not end by itself. */
export function exit(code: number): void {
  stdout.write('', () => stderr.write('', () => process.exit(code)));
}

function clearProgress(): void {
  if (progress) stderr.write('\r\u001b[K');
  progress = '';
}
