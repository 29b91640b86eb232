import { AudioDecoder } from "./audio-decoder.js";
import type { Endpoint } from "./connections.js";
import { explain, fault } from "./faults.js";
import { SPOKEN_MS_PER_CHAR, type SpeechChunk, type SpeechRequest, type Synthesis, type Voice } from "./voice.js";

export type AudioBody = AsyncIterable<Uint8Array>;

/** A voice that makes one request for each clause. `dueMs` is about when the call will play it, after those before it. */
export function httpVoice(
  { name, rawRateHz, url, connections }: Endpoint & { readonly name: string; readonly rawRateHz: number },
  request: (speech: SpeechRequest, signal: AbortSignal, dueMs: number) => AudioBody | Promise<AudioBody>,
): Voice {
  async function* speak(speech: SpeechRequest, signal: AbortSignal, dueMs: number): AsyncIterable<SpeechChunk> {
    const decoder = new AudioDecoder(rawRateHz);
    let spoke = false;
    try {
      for await (const bytes of await request(speech, signal, dueMs)) {
        if (signal.aborted) return;
        const audio = decoder.push(bytes);
        if (!audio) continue;
        spoke = true;
        yield { audio };
      }
    } catch (error) {
      if (!signal.aborted) throw explain(name, error);
    }
    if (!spoke && !signal.aborted) throw fault(name, "gave no audio");
  }
  function open(): Synthesis {
    let [requests, nextDueMs] = [0, 0];
    return {
      async *speak(speech, signal) {
        const dueMs = requests++ === 0 ? performance.now() : nextDueMs;
        nextDueMs = dueMs + speech.text.length * SPOKEN_MS_PER_CHAR;
        try {
          yield* speak(speech, signal, dueMs);
        } finally {
          requests--;
        }
      },
      close() {},
    };
  }
  return { name, warm: () => connections.warm(url), open };
}

/** Undefined at normal speed, so that the vendor's default applies. */
export function speedWithin(speed: number | undefined, least: number, most: number): number | undefined {
  return speed === undefined || speed === 1 ? undefined : Math.min(most, Math.max(least, speed));
}
