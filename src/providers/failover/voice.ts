import { durationMs } from "../../audio/pcm.js";
import { SPOKEN_MS_PER_CHAR, type SpeechChunk, type Synthesis, type Voice } from "../voice.js";
import { AUDIO_HEAD_START, firstToAnswer } from "./first-to-answer.js";
import { type FailoverOptions, ProviderPool } from "./provider-pool.js";

/** A voice that gives whole clauses must make them at least this much faster than they are spoken. */
const BATCH_SPEED = 3;

export function failoverVoice(voices: readonly Voice[], options: FailoverOptions): Voice {
  const pool = new ProviderPool("voice", voices, options);
  return { name: pool.name, open: () => openSynthesis(pool) };
}

function openSynthesis(pool: ProviderPool<Voice>): Synthesis {
  const opened = new Map<Voice, Synthesis>();
  const speaking = new Set<AbortController>();
  // A call stays with the voice that it fell back to, so that the caller does not hear two voices take turns.
  const avoided = new Set<Voice>();
  let closed = false;

  function synthesisOf(voice: Voice): Synthesis {
    const synthesis = opened.get(voice) ?? voice.open();
    opened.set(voice, synthesis);
    return synthesis;
  }

  for (const first of pool.order().slice(0, 1)) {
    try {
      synthesisOf(first);
    } catch (error) {
      pool.failed(first, error);
    }
  }

  return {
    async *speak(request, signal) {
      if (closed || signal.aborted) return;
      const clause = new AbortController();
      const abort = (): void => clause.abort();
      speaking.add(clause);
      signal.addEventListener("abort", abort);
      try {
        const speech = firstToAnswer(pool, {
          signal: clause.signal,
          avoided,
          start: (voice, attempt) => synthesisOf(voice).speak(request, attempt),
          lengthMs: (chunk: SpeechChunk) => ("audio" in chunk ? durationMs(chunk.audio) : 0),
          ...AUDIO_HEAD_START,
          // A few words said twice are better than the rest in pieces, or not at all.
          restarts: true,
          extraMs: (voice) => (voice.batch ? (request.text.length * SPOKEN_MS_PER_CHAR) / BATCH_SPEED : 0),
        });
        let last: Voice | undefined;
        for await (const [chunk, voice] of speech) {
          const again = last !== undefined && last !== voice;
          last = voice;
          yield { ...chunk, ...("audio" in chunk && { provider: voice.name }), ...(again && { again }) };
        }
      } finally {
        signal.removeEventListener("abort", abort);
        speaking.delete(clause);
      }
    },
    close() {
      closed = true;
      for (const clause of speaking) clause.abort();
      for (const synthesis of opened.values()) synthesis.close();
      opened.clear();
    },
  };
}
