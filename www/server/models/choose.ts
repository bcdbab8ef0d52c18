import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { scriptedModel } from './scripted.ts';
import type { Model } from './text-model.ts';

/** The OpenAI-compatible server that the environment names, or else the scripted model. */
export function chooseModel(env: NodeJS.ProcessEnv): Model {
  const { MODEL_URL: baseURL, MODEL_NAME: name, MODEL_API_KEY: apiKey } = env;
  if (!baseURL && !name) return scriptedModel();
  if (!baseURL || !name) throw new Error('Set both MODEL_URL and MODEL_NAME, or neither.');
  if (!/^https?:$/.test(URL.parse(baseURL)?.protocol ?? '')) {
    throw new Error('MODEL_URL must be an HTTP URL, such as http://127.0.0.1:8080/v1.');
  }
  return createOpenAICompatible({ name: 'openai-compatible', baseURL, apiKey }).chatModel(name);
}
