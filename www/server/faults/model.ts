import { wrapLanguageModel } from 'ai';
import type { Model, ModelPart } from '../models/text-model.ts';
import { DELTAS_BEFORE_FAULT, type Switchboard } from './switchboard.ts';

/** Lets any model, scripted or real, fail in the middle of a reply. */
export function withModelFaults(faults: Switchboard, model: Model): Model {
  return wrapLanguageModel({
    model,
    middleware: {
      wrapStream: async ({ doStream }) => {
        const result = await doStream();
        if (!faults.strikes('modelFails')) return result;
        return { ...result, stream: result.stream.pipeThrough(failMidReply()) };
      },
    },
  });
}

function failMidReply(): TransformStream<ModelPart, ModelPart> {
  let deltas = 0;
  return new TransformStream({
    transform(part, controller) {
      if (part.type === 'text-delta') deltas += 1;
      if (deltas <= DELTAS_BEFORE_FAULT && part.type !== 'finish') return controller.enqueue(part);
      controller.enqueue({ type: 'error', error: new Error('The model is overloaded.') });
      controller.terminate();
    },
  });
}
