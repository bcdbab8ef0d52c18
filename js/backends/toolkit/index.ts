export type { ConnectionOptions, Outgoing as RequestToSend } from '../http/request.js';
export { route as joinUrl, send as sendRequest } from '../http/request.js';
export type { ServerSentEvent } from './streams.js';
export { readServerSentEvents, toAiSdkStream } from './streams.js';
