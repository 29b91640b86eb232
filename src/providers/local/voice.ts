import { setMaxListeners } from "node:events";
import type { Pcm } from "../../audio/pcm.js";
import { ReadbackError } from "../../errors.js";
import { packagePath } from "../../package-path.js";
import { SPOKEN_MS_PER_CHAR, type SpeechChunk, type SpeechRequest, type Synthesis, type Voice } from "../voice.js";
import { hubFile, type ModelStore } from "./model-files.js";
import { ModelProcess } from "./model-process.js";
import { voicesNamed } from "./pinned-models.js";

/** A shorter phrase sounds clipped on its own, and plays too briefly to cover the making of the next. */
const MIN_WORDS = 3;
/** Past this, a phrase is also cut before a conjunction. */
const LONG_WORDS = 14;
/** Past this it is cut anywhere, since the model's time and memory grow faster than the length. */
const MAX_WORDS = 30;
const MAX_WORD_CHARS = 40;

const ENDS_PHRASE = /[,;:.!?]["'”’)]?$/;
const ABBREVIATION = /^(?:(?:[a-z]\.)+|(?:mrs?|ms|dr|st)\.)$/i;
// "And" is left out, because it joins dollars to cents.
const CONJUNCTION = /^(?:but|because|so|or|if|unless|which|when|while|that|before|after)$/i;
const WORDS = new RegExp(`\\S{1,${MAX_WORD_CHARS}}`, "gu");

/** Cuts text where a speaker would pause, so that the first phrase can play while the rest is made. */
export function splitPhrases(text: string): string[] {
  const words = text.match(WORDS) ?? [];
  const phrases: string[] = [];
  let start = 0;
  for (const [at, word] of words.entries()) {
    const length = at + 1 - start;
    const left = words.length - at - 1;
    const pause =
      (length >= MIN_WORDS && ENDS_PHRASE.test(word) && !ABBREVIATION.test(word)) ||
      (length >= LONG_WORDS && CONJUNCTION.test(words[at + 1] ?? ""));
    if (left > 0 && length < MAX_WORDS && !(pause && left >= MIN_WORDS)) continue;
    phrases.push(words.slice(start, at + 1).join(" "));
    start = at + 1;
  }
  return phrases;
}

const MAX_TEXT_CHARS = 5_000;
const SPEED = { least: 0.5, most: 2 };

export interface PhraseRequest {
  readonly text: string;
  readonly voice: string;
  readonly speed: number;
}

type Speaker = Pick<ModelProcess<PhraseRequest, Pcm>, "run">;

/** One call's speech. Phrases are ranked by when they will be played, so no call's long reply delays another's start. */
export class LocalSynthesis implements Synthesis {
  readonly #speaker: Speaker;
  readonly #requests = new Set<AbortController>();
  #nextDueMs = 0;

  constructor(speaker: Speaker) {
    this.#speaker = speaker;
  }

  async *speak({ text, voice = "", speed = 1 }: SpeechRequest, signal: AbortSignal): AsyncIterable<SpeechChunk> {
    if (signal.aborted) return;
    if (text.length > MAX_TEXT_CHARS || !text.trim()) {
      throw new ReadbackError("RB_VOICE_TEXT", `The voice takes 1 to ${MAX_TEXT_CHARS} characters at a time.`);
    }
    const request = new AbortController();
    setMaxListeners(0, request.signal);
    const abort = () => request.abort();
    signal.addEventListener("abort", abort);
    if (this.#requests.size === 0) this.#nextDueMs = performance.now();
    this.#requests.add(request);
    const style = { voice: voice.toLowerCase(), speed: Math.min(SPEED.most, Math.max(SPEED.least, speed || 1)) };
    const phrases = splitPhrases(text).map((phrase) => this.#queue({ text: phrase, ...style }, request.signal));
    try {
      for (const phrase of phrases) {
        const audio = await phrase;
        if (request.signal.aborted) return;
        yield { audio };
      }
    } catch (error) {
      if (!request.signal.aborted) throw error;
    } finally {
      abort();
      signal.removeEventListener("abort", abort);
      this.#requests.delete(request);
    }
  }

  close(): void {
    for (const request of this.#requests) request.abort();
  }

  #queue(phrase: PhraseRequest, signal: AbortSignal): Promise<Pcm> {
    const audio = this.#speaker.run(phrase, { rank: this.#nextDueMs, signal });
    this.#nextDueMs += phrase.text.length * SPOKEN_MS_PER_CHAR;
    // After an abort or an earlier failure, nothing awaits it.
    audio.catch(() => {});
    return audio;
  }
}

/** Downloads, loads and warms the default voice and the named ones. */
export async function startVoice(
  store: ModelStore,
  names: readonly string[],
): Promise<Voice & { close(): Promise<void> }> {
  const voices = voicesNamed(names);
  const args: string[] = [];
  for (const { name, model, config } of voices)
    args.push(name, await hubFile(model, store), await hubFile(config, store));
  const speaker = new ModelProcess<PhraseRequest, Pcm>(packagePath("dist/providers/local/voice-process.js"), args);
  await speaker.warm(voices.map(({ name }) => ({ text: "Hello there.", voice: name, speed: 1 })));
  return { name: "local", open: () => new LocalSynthesis(speaker), work: speaker.work, close: () => speaker.close() };
}
