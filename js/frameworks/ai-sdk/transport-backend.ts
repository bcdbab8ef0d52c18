import type { ChatTransport, UIMessage } from 'ai';
import { httpBackend } from '../../backends/http/backend.js';
import { HTTP_RULES, type HttpBackendOptions } from '../../backends/http/options.js';
import type { Backend } from '../../core/backend.js';
import { checkOptions, describe, isObject, oneOf, type Rule } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { responseTo } from './transport-response.js';

/** The options of `httpBackend` that do not say how a turn's request is made. */
const SHARED = [
  'name',
  'savedBy',
  'body',
  'history',
  'regenerate',
  'edits',
  'idempotentSaves',
  'freshReads',
  'rewritesText',
  'savesInPlace',
  'classifyError',
  'truncate',
  'loadMessages',
  'saveMessage',
  'deleteMessage',
  'deleteThread',
  'stopTurn',
] as const;

export interface TransportBackendOptions extends Pick<HttpBackendOptions, (typeof SHARED)[number]> {
  /** False if the transport's `reconnectToStream` is not to be called. */
  resumeStream?: false;
}

const RULES = {
  ...Object.fromEntries(SHARED.map((name) => [name, HTTP_RULES[name]])),
  resumeStream: oneOf(false),
} as Record<keyof TransportBackendOptions, Rule>;

/** A backend that starts and resumes its turns through one of the AI SDK's transports. */
export function transportBackend<M extends UIMessage>(
  given: ChatTransport<M>,
  options: TransportBackendOptions = {},
): Backend {
  check(given, options);
  const transport = given as unknown as ChatTransport<UIMessage>;
  const { api } = transport as { api?: unknown };
  // The transport takes the place of `fetch`, and gets its arguments as that request's body.
  const backend = httpBackend({
    api: typeof api === 'string' ? api : 'transport',
    prepareSendMessagesRequest: ({ id, messages, trigger, messageId, body, ...rest }) => {
      const { headers, requestMetadata: metadata } = rest;
      return { body: { chatId: id, messages, trigger, messageId, body, headers, metadata } };
    },
    fetch: (_url, init) => {
      const request = { ...JSON.parse(String(init?.body)), abortSignal: init?.signal };
      return responseTo((it) => it.sendMessages(request), transport);
    },
    ...options,
    resumeStream:
      options.resumeStream ??
      (({ threadId: chatId, signal: abortSignal }) =>
        responseTo((it) => it.reconnectToStream({ chatId, abortSignal }), transport)),
    stopTurn: options.stopTurn ?? false,
  });
  return { ...backend, ping: undefined };
}

function check(transport: unknown, options: TransportBackendOptions): void {
  const refuse = (problem: string): never => {
    throw new ChatError('invalid-option', `transportBackend: ${problem}.`);
  };
  const methods = isObject(transport) ? [transport.sendMessages, transport.reconnectToStream] : [0];
  if (methods.some((method) => typeof method !== 'function')) {
    refuse(
      `it takes a transport with sendMessages and reconnectToStream, not ${describe(transport)}`,
    );
  }
  checkOptions('transportBackend', options, RULES);
  if ((options.savedBy ?? 'device') !== 'device' && !options.loadMessages) {
    refuse(
      `savedBy: '${options.savedBy}' needs loadMessages, as a transport cannot read a history`,
    );
  }
}
