import { PHONE_RATE_HZ } from "../../audio/pcm.js";
import type { Clock } from "../../providers/clock.js";
import type { Recogniser, Recognition, RecognitionListener } from "../../providers/recogniser.js";
import type { SpeechChunk, Voice } from "../../providers/voice.js";
import { SAMPLES_PER_MS } from "./playback.js";

const MS_PER_CHAR = 60;
const SYLLABLE_MS = 200;
/** How long a recogniser that is not asked to finalise waits before it does so by itself. */
const OWN_ENDPOINT_MS = 500;

const HARMONICS = [1, 0.3, 0.7, 0.3, 0.4, 0.2, 0.1, 0.1];

const SYLLABLE = Int16Array.from({ length: SYLLABLE_MS * SAMPLES_PER_MS }, (_, i) => {
  const phase = (2 * Math.PI * 140 * i) / PHONE_RATE_HZ;
  const loudness = 0.02 + 0.98 * Math.sin((Math.PI * i) / (SYLLABLE_MS * SAMPLES_PER_MS)) ** 2;
  return 2500 * loudness * HARMONICS.reduce((sum, share, at) => sum + share * Math.sin((at + 1) * phase), 0);
});

/** A voiced hum that swells like syllables. To a VAD it is speech. */
export function hum(lengthMs: number): Int16Array {
  const samples = new Int16Array(Math.round(lengthMs * SAMPLES_PER_MS));
  for (let at = 0; at < samples.length; at += SYLLABLE.length)
    samples.set(SYLLABLE.subarray(0, samples.length - at), at);
  return samples;
}

/** As loud as speech, and no voice, like a cough. */
export function rasp(lengthMs: number): Int16Array {
  return hum(lengthMs).map((sample, i) => (Math.imul(i * i, 0x9e3779b1) < 0 ? -sample : sample));
}

export function spokenMs(text: string): number {
  return Math.max(240, text.length * MS_PER_CHAR);
}

export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(delayMs, () => resolve(signal?.removeEventListener("abort", abort)));
    const abort = (): void => reject(cancel() ?? signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** A voice that hums for as long as the text would take to say. */
export function scriptedVoice(clock: Clock, delayMs: () => number = () => 150): Voice {
  async function* speak({ text }: { text: string }, signal: AbortSignal): AsyncIterable<SpeechChunk> {
    await sleep(clock, delayMs(), signal);
    yield { audio: { samples: hum(spokenMs(text)), rateHz: PHONE_RATE_HZ }, provider: "scripted" };
  }
  return { name: "scripted", open: () => ({ speak, close() {} }) };
}

/** How one utterance is recognised. */
export interface Recognising {
  /** How long after its end each word is known. */
  readonly lagMs?: number;
  /** How long the final takes to arrive once it is made. */
  readonly finalLateMs?: number;
  readonly loses?: "interims" | "final" | "everything";
}

interface PendingUtterance {
  readonly words: string[];
  readonly script: Recognising;
  known: number;
}

/** A recogniser that is told the words, and reveals them as a streaming one would. It serves one call. */
export class ScriptedRecogniser implements Recogniser {
  readonly name = "scripted";
  readonly batch: boolean;
  readonly #clock: Clock;
  readonly #timers = new Set<() => void>();
  #listener: RecognitionListener | undefined;
  #pending: PendingUtterance[] = [];
  #finaliseWanted = false;

  constructor(clock: Clock, batch: boolean) {
    this.#clock = clock;
    this.batch = batch;
  }

  get isOpen(): boolean {
    return this.#listener !== undefined;
  }

  open(listener: RecognitionListener): Recognition {
    this.#listener = listener;
    this.#pending = [];
    return {
      write() {},
      speechStarted() {},
      finalise: () => this.#later(40, () => this.#finalise()),
      close: () => {
        if (this.#listener !== listener) return;
        this.#listener = undefined;
        for (const cancel of this.#timers) cancel();
      },
    };
  }

  /** The caller starts to say the text now, and takes `lengthMs` over it. */
  hear(text: string, lengthMs: number, script: Recognising = {}): void {
    const heard: PendingUtterance = { words: text.split(/\s+/), script, known: 0 };
    const { lagMs = 200 } = script;
    let chars = 0;
    this.#pending.push(heard);
    for (const word of heard.words) {
      chars += word.length + 1;
      this.#later(lagMs + (lengthMs * chars) / (text.length + 1), () => {
        heard.known++;
        if (!script.loses || script.loses === "final") this.#report(false);
        if (this.#finaliseWanted) this.#finalise();
      });
    }
    this.#later(lagMs + lengthMs + OWN_ENDPOINT_MS, () => this.#pending.includes(heard) && this.#finalise());
  }

  fail(): void {
    this.#listener?.failed(new Error("The scripted recogniser was told to fail."));
  }

  /** An utterance that is still being revealed holds the final back, as audio still in a real one's buffer would. */
  #finalise(): void {
    const count = this.#pending.findLastIndex(({ words, known }) => known === words.length) + 1;
    this.#finaliseWanted = count === 0 && this.#pending.length > 0;
    if (this.#finaliseWanted) return;
    const later = this.#pending.splice(count);
    if (!this.#pending.some(({ script }) => script.loses === "final" || script.loses === "everything"))
      this.#report(true);
    this.#pending = later;
  }

  #report(final: boolean): void {
    const audible = this.#pending.filter(({ script }) => script.loses !== "everything");
    const text = audible.flatMap(({ words, known }) => words.slice(0, known)).join(" ");
    const deliver = (): void => this.#listener?.transcript({ text, final, provider: this.name });
    const lateMs = final ? audible[0]?.script.finalLateMs : undefined;
    if (lateMs) this.#later(lateMs, deliver);
    else if (final || text !== "") deliver();
  }

  #later(delayMs: number, act: () => unknown): void {
    if (!this.#listener) return;
    const cancel = this.#clock.after(delayMs, () => {
      this.#timers.delete(cancel);
      act();
    });
    this.#timers.add(cancel);
  }
}
