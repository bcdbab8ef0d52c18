import type { Trouble } from './trouble.js';

/** What to try when `trouble` has ended the run. */
export function hintFor(trouble: Trouble, isFirstTurn: boolean, isModule: boolean): string {
  const { kind, status = 0, message } = trouble;
  if (kind === 'denied' && isModule) return 'Give the backend its credentials in the module.';
  if (kind === 'denied') {
    return "Pass credentials with --header, such as --header 'Authorization: Bearer TOKEN'.";
  }
  if (kind === 'late') return 'If the server is only slow, raise --timeout.';
  if (trouble.isRateLimit) return 'Try again once the rate limit allows, or lift it for this run.';
  if (!isFirstTurn || /--\w/.test(message)) return '';
  if (kind === 'unreachable') {
    return /certificate/.test(message)
      ? 'To trust a certificate of your own, name its file in NODE_EXTRA_CA_CERTS.'
      : 'Is the server running, at this scheme, host and port?';
  }
  if (isModule) {
    if (/Failed to parse URL/.test(message)) return 'There is no page here, so give whole URLs.';
    const ownIds = 'If the server makes its own thread ids, export createThread() from the module.';
    return status >= 400 && status < 500 ? ownIds : '';
  }
  if (status >= 300 && status < 400) {
    return 'If that is a login, pass credentials with --header. If it is the route, give that URL.';
  }
  if (kind === 'absent') {
    return 'Give the URL that your app posts its prompts to. It must accept a new thread id.';
  }
  // Flask and PHP call every response HTML unless they are told otherwise.
  if (/an HTML page: (data|event):/.test(message)) {
    return 'Have the route send Content-Type: text/event-stream.';
  }
  return 'If the route speaks another format or needs more fields, pass --format or --body.';
}
