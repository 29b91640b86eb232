import { type LanguageModel, streamFrom } from "../language-model.js";
import { SPOKEN_MS_PER_CHAR } from "../voice.js";
import { firstToAnswer } from "./first-to-answer.js";
import { type FailoverOptions, ProviderPool } from "./provider-pool.js";

/** Less than the shortest piece of a sentence that is spoken by itself. */
const HEAD_START_MS = 12 * SPOKEN_MS_PER_CHAR;

/** A sentence's end counts as a whole head start, since the sentence can be spoken. */
function lengthMs(text: string): number {
  return text.trim().length * SPOKEN_MS_PER_CHAR + (/[.!?]/.test(text) ? HEAD_START_MS : 0);
}

export function failoverModel(models: readonly LanguageModel[], options: FailoverOptions): LanguageModel {
  const pool = new ProviderPool("language model", models, options);
  return {
    name: pool.name,
    async *stream(request, signal, served) {
      let told = false;
      const answer = firstToAnswer(pool, {
        signal,
        start: (model, attempt) => streamFrom(model, request, attempt),
        lengthMs,
        headStartMs: HEAD_START_MS,
      });
      for await (const [text, model] of answer) {
        if (!told) served?.(model.name);
        told = true;
        yield text;
      }
    },
  };
}
