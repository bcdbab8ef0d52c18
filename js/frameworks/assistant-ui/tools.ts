// The instructions and tools that components have registered with assistant-ui.

import type { AssistantRuntime, ModelContext } from '@assistant-ui/react';
import { ToolResponse, toToolsJSONSchema } from 'assistant-stream';
import type { Body } from '../../core/backend.js';
import type { ToolCall } from '../../core/callbacks.js';
import { isObject } from '../../core/check.js';
import type { ToolOutput } from '../../core/tools.js';

type Tool = NonNullable<ModelContext['tools']>[string];

/**
 * Runs the tools when our runtime asks, which is once in all tabs. assistant-ui's own runner would
 * run a call in each tab that shows it.
 */
export class Toolbox {
  runtime: AssistantRuntime | undefined;
  /** By thread. Unmounting takes tools out of the context, while a reply may still call them. */
  readonly #offered = new Map<string, ModelContext['tools']>();
  readonly #stops = new Map<string, AbortController>();

  /** The fields that assistant-ui's transport posts, but for empty ones, which would hide the host's. */
  offer(threadId: string): Body {
    const { system, callSettings, config, tools } = this.runtime?.thread.getModelContext() ?? {};
    this.#offered.set(threadId, tools);
    const fields = Object.entries({
      system,
      callSettings,
      config,
      tools: toToolsJSONSchema(tools),
    });
    return Object.fromEntries(fields.filter(([, value]) => Object.keys(value ?? {}).length > 0));
  }

  /** Gives nothing for a call that no registered tool runs. */
  run(
    threadId: string,
    { toolCallId, toolName, input }: ToolCall,
  ): Promise<ToolOutput> | undefined {
    const tool =
      this.runtime?.thread.getModelContext().tools?.[toolName] ??
      this.#offered.get(threadId)?.[toolName];
    if (!tool?.execute || tool.disabled) return undefined;
    const { execute } = tool;
    const stop = this.#stops.get(threadId) ?? new AbortController();
    this.#stops.set(threadId, stop);
    const context = { toolCallId, abortSignal: stop.signal, human: refuseHuman };
    return validated(tool, input)
      .then((args) => execute(args, context))
      .then((returned) => toToolOutput(toolCallId, ToolResponse.toResponse(returned)));
  }

  abort(threadId: string): void {
    this.#stops.get(threadId)?.abort();
    this.#stops.delete(threadId);
  }
}

export function toToolOutput(
  toolCallId: string,
  { result, isError }: { result: unknown; isError: boolean },
): ToolOutput {
  if (!isError) return { toolCallId, output: result };
  const problem = (isObject(result) && result.error) || result;
  const errorText = typeof problem === 'string' ? problem : JSON.stringify(problem ?? null);
  return { toolCallId, state: 'output-error', errorText };
}

async function validated({ parameters }: Tool, input: unknown): Promise<unknown> {
  if (!parameters || !('~standard' in parameters)) return input;
  const result = await parameters['~standard'].validate(input);
  if (!result.issues) return result.value;
  throw new Error(`The input does not fit the tool: ${JSON.stringify(result.issues)}`);
}

function refuseHuman(): never {
  throw new Error("human() is not supported. Answer from the tool's UI, with addResult.");
}
