import { parseArgs } from 'node:util';
import { toHeaders } from '../../backends/http/request.js';
import { aFormat, aSavedBy, type Body, type Format } from '../../core/backend.js';
import { isObject, type Rule } from '../../core/check.js';
import { messageOf } from '../../core/errors.js';
import type { SavedBy } from '../../generated/types.js';

export interface Settings {
  /** The URL of the chat route, or the path of a module that exports a backend. */
  target: string;
  isModule: boolean;
  headers: Headers;
  format: Format;
  /** Unless it is given, the checker finds it out. */
  savedBy: SavedBy | undefined;
  body: Body;
  prompt: string;
  toolPrompt: string | undefined;
  timeoutMs: number;
}

/** The most turns that a run starts. */
export const MOST_MODEL_CALLS = 19;

const PROMPT =
  "In about 100 words, and with sources if you have any, explain when a browser evicts a site's data.";

const LONGEST_TIMEOUT_SECONDS = 3600;
const USAGE = 'replykeep check <api-url> [options]';

export const HELP = `Usage: ${USAGE}
       replykeep check <module> [options]

Finds out whether a chat server can lose replies. <api-url> is its chat route,
such as http://localhost:3000/api/chat, and no other address is contacted.
<module> is a file that exports your backend, such as ./backend.js. It sets its
own headers, format and savedBy. The checker has the model answer up to ${MOST_MODEL_CALLS}
times, in new threads that it then deletes.

Options:
  -H, --header <name: value>  Send this header with every request. Repeatable.
      --format <format>       ai-sdk (default), ag-ui, openai-chat,
                              openai-responses, anthropic or text.
      --saved-by <who>        Who is meant to store messages: server, client,
                              both or device. By default it is found out.
      --body <json>           Extra fields for each turn: '{"model":"small"}'
      --prompt <text>         What to ask. Best is one whose reply takes a few
                              seconds and has sources.
      --tool-prompt <text>    A prompt that makes the model call a tool, which
                              the server will really run.
      --timeout <seconds>     How long the server may be silent. Default 30.
      --json                  Print the report as one JSON object.
  -h, --help                  Print this.
      --version               Print the version.

Exit code: 0 if nothing failed, 1 if a check failed, 2 if it could not run.`;

const FLAGS = {
  header: { type: 'string', short: 'H', multiple: true },
  format: { type: 'string' },
  'saved-by': { type: 'string' },
  // As the report and the docs spell the option of `httpBackend`.
  savedBy: { type: 'string' },
  body: { type: 'string' },
  prompt: { type: 'string' },
  'tool-prompt': { type: 'string' },
  timeout: { type: 'string' },
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

const URL_FLAGS = ['header', 'format', 'saved-by', 'savedBy'] as const;

function refuse(problem: string): never {
  throw new Error(`${problem} See replykeep --help.`);
}

export function parseCommand(args: string[]): Settings | 'help' | 'version' {
  const { values, positionals } = parseFlags(args);
  const [command, url, ...extra] = positionals;
  if (values.help || command === 'help') return 'help';
  if (values.version) return 'version';
  if (command !== 'check') refuse(`The command is: ${USAGE}.`);
  if (!url) {
    refuse(
      'Give the URL of the chat route, such as http://localhost:3000/api/chat, ' +
        'or a module that exports your backend, such as ./backend.js.',
    );
  }
  // Left in, they would become part of a host's name, or of a header.
  if ([url, ...(values.header ?? []), values.body ?? ''].some((it) => /^\s*['"‘“]/.test(it))) {
    refuse(
      "Quotes reached the command. Type straight ones, and in Windows' cmd use double quotes.",
    );
  }
  // The stray word is not quoted back: it is often the token of a header without quotes.
  if (extra.length > 0) refuse('Give one URL, and put quotes around a value that has spaces.');
  if (values.prompt?.trim() === '') refuse('--prompt is empty.');
  if (values['tool-prompt']?.trim() === '') refuse('--tool-prompt is empty.');
  const isModule = isPath(url.trim());
  const stray = isModule && URL_FLAGS.find((flag) => values[flag] !== undefined);
  if (stray) refuse(`--${stray} is for a URL. With a module, set it in the backend.`);
  return {
    target: isModule ? url.trim() : parseUrl(url.trim()),
    isModule,
    headers: parseHeaders(values.header ?? []),
    format: parseChoice<Format>('--format', values.format, aFormat) ?? 'ai-sdk',
    savedBy: parseChoice<SavedBy>('--saved-by', values['saved-by'] ?? values.savedBy, aSavedBy),
    body: parseBody(values.body ?? '{}'),
    prompt: values.prompt ?? PROMPT,
    toolPrompt: values['tool-prompt'],
    timeoutMs: parseSeconds(values.timeout ?? '30') * 1000,
  };
}

function parseFlags(args: string[]) {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true });
  } catch (error) {
    // Node goes on to explain `--`, which is of no use here.
    return refuse(`${messageOf(error).split(/\.\s|\.$/)[0]}.`);
  }
}

/** A URL may lack its scheme and end in `.js` too, but then it begins with a host. */
function isPath(given: string): boolean {
  if (/^\.\.?[/\\]/.test(given)) return true;
  const beginsWithHost = /^(\w{2,}:\/|localhost\/|[^/\\]+[.:][^/\\]+\/)/i.test(given);
  return /\.[cm]?[jt]s$/.test(given) && !beginsWithHost;
}

function parseUrl(given: string): string {
  const example = 'such as http://localhost:3000/api/chat';
  if (/^(\/|https?:?\/(?!\/)|https?\/\/)/i.test(given)) refuse(`Give the whole URL, ${example}.`);
  const isLocal = /^(([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])([:/?]|$)/i.test(given);
  // Anywhere else, a guess of plain HTTP could give the headers away.
  const scheme = /^[a-z][\w+.-]*:\/\//i.test(given) ? '' : isLocal ? 'http://' : 'https://';
  if (!URL.canParse(scheme + given)) refuse(`That is not a URL. Give one ${example}.`);
  const url = new URL(scheme + given);
  if (!/^https?:$/.test(url.protocol)) refuse('The URL must begin with http:// or https://.');
  if (url.username || url.password) {
    refuse("The URL cannot hold a password. Use --header 'Authorization: Basic …'.");
  }
  return url.origin + url.pathname + url.search;
}

function parseHeaders(given: string[]): Headers {
  const headers = toHeaders(given.map(parseHeader));
  // Copied from a browser, it is that of another request, and would make each of these hang.
  headers.delete('content-length');
  return headers;
}

function parseHeader(header: string): [string, string] {
  const [, name, value] = /^\s*([^\s:]+)\s*:(.*)$/s.exec(header) ?? [];
  if (!name) refuse("--header takes a name and a value, such as 'Authorization: Bearer TOKEN'.");
  return [name, String(value).trim()];
}

function parseChoice<T>(flag: string, given: string | undefined, rule: Rule): T | undefined {
  const choice = given?.trim().toLowerCase();
  const expected = choice !== undefined && rule(choice);
  if (expected) refuse(`${flag} must be ${expected}, but is '${given}'.`);
  return choice as T | undefined;
}

function parseBody(json: string): Body {
  const problem = `--body must be a JSON object, such as '{"model":"small"}'.`;
  let body: unknown;
  try {
    body = JSON.parse(json);
  } catch {
    refuse(problem);
  }
  return isObject(body) ? body : refuse(problem);
}

function parseSeconds(given: string): number {
  const seconds = Number(given.replace(/s$/, ''));
  if (seconds > 0 && seconds <= LONGEST_TIMEOUT_SECONDS) return seconds;
  return refuse(`--timeout is in seconds, up to ${LONGEST_TIMEOUT_SECONDS}, but is '${given}'.`);
}
