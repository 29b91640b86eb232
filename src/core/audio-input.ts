import { type Pcm, PIPELINE_RATE_HZ } from "../audio/pcm.js";
import { Vad } from "../audio/vad.js";
import { VoiceDetector } from "../audio/voice.js";
import { blurFigures } from "../language/privacy.js";
import type { CallEvent } from "./protocol.js";
import { EchoFilter } from "./turns/echo.js";
import { EchoGate } from "./turns/echo-gate.js";

/** Longer text than anyone says in a turn is cut here, before any parser sees it. */
export const MAX_TURN_CHARS = 2_000;

/** How long a soft first sound may last before the VAD takes it for speech. */
export const SOFT_ONSET_MS = 300;
/** A voice that is still going after this long stops the agent's without waiting for words. */
const SUSTAINED_MS = 280;
/** At the start of a call it may be the agent's own echo, which the gate needs time to find. */
const AT_FIRST = { forMs: 2_000, sustainedMs: 570 };
/** A shorter pause, as between spelled letters, does not start that count again. */
const SAME_SOUND_MS = 600;

/** Turns audio and raw words into events that are safe to trace. It is the one part of the core that a replay skips. */
export class AudioInput {
  readonly #gate = new EchoGate();
  readonly #filter = new EchoFilter();
  readonly #vad = new Vad();
  #soundingSinceMs: number | undefined;
  #playingUntilMs = 0;
  #firstPlayedAtMs = Infinity;
  #faintAtMs = -Infinity;
  #loudAtMs = -Infinity;
  /** The earliest sound that no final has covered yet. */
  #unreadSinceMs: number | undefined;
  /** The latest sound, until it has been reported as a voice. */
  #judged: { readonly sinceMs: number; readonly detector: VoiceDetector } | undefined;

  /** This audio, part of a clause with this text, is on its way to the caller and will have played by `untilMs`. */
  playing(text: string, audio: Pcm, untilMs: number): void {
    this.#playingUntilMs = untilMs;
    this.#firstPlayedAtMs = Math.min(this.#firstPlayedAtMs, untilMs);
    this.#gate.playing(audio, untilMs);
    this.#filter.playing(text, untilMs);
  }

  cleared(nowMs: number): void {
    this.#gate.cleared(nowMs);
    this.#filter.cleared(nowMs);
  }

  /** Also returns the audio without the agent's echo, which is what the recogniser should hear. */
  audio(nowMs: number, received: Int16Array): { samples: Int16Array; events: CallEvent[] } {
    const samples = this.#gate.pass(nowMs, received);
    const events = this.#vad.push({ samples, rateHz: PIPELINE_RATE_HZ });
    for (const { type, agoMs } of events) {
      this.#soundingSinceMs = type === "speechStarted" ? nowMs - agoMs : undefined;
      this.#unreadSinceMs ??= this.#soundingSinceMs;
      if (type === "speechStarted") this.#soundStarted(nowMs - agoMs);
    }
    return { samples, events: nowMs > this.#playingUntilMs ? events : [...events, ...this.#overVoice(nowMs, samples)] };
  }

  #soundStarted(atMs: number): void {
    this.#filter.soundStarted(atMs);
    const sinceMs = atMs - this.#faintAtMs < SOFT_ONSET_MS ? Math.min(atMs, this.#faintAtMs) : atMs;
    if (!this.#judged || atMs > this.#loudAtMs + SAME_SOUND_MS)
      this.#judged = { sinceMs, detector: new VoiceDetector() };
  }

  /** What is listened for only while the agent is speaking. */
  #overVoice(nowMs: number, samples: Int16Array): CallEvent[] {
    if (this.#vad.faint && nowMs >= this.#faintAtMs + SOFT_ONSET_MS) {
      this.#faintAtMs = nowMs;
      return [{ type: "faintSound" }];
    }
    if (!this.#judged || this.#soundingSinceMs === undefined) return [];
    const { sinceMs, detector } = this.#judged;
    detector.push(samples);
    if (!this.#vad.loud) return [];
    this.#loudAtMs = nowMs;
    const sustainedMs = sinceMs < this.#firstPlayedAtMs + AT_FIRST.forMs ? AT_FIRST.sustainedMs : SUSTAINED_MS;
    if (!detector.isVoice || nowMs < sinceMs + sustainedMs) return [];
    this.#judged = undefined;
    return [{ type: "voiceHeard", agoMs: nowMs - sinceMs }];
  }

  transcript(nowMs: number, heard: { text: string; final: boolean; provider?: string }): CallEvent {
    const onlyEcho = this.#unreadSinceMs !== undefined && this.#gate.onlyEchoSince(this.#unreadSinceMs);
    if (heard.final) this.#unreadSinceMs = this.#soundingSinceMs;
    const filtered = this.#filter.filter(nowMs, tidy(heard.text), heard.final);
    const text = onlyEcho ? "" : filtered.text;
    // "Sure" stops sound from counting as a sign of the caller, which is needless while the gate holds the echo back.
    const echo = onlyEcho || (filtered.echo && this.#gate.echoing) ? "maybe" : filtered.echo;
    return {
      type: "transcript",
      text: blurFigures(text),
      unmasked: text,
      final: heard.final,
      echo,
      provider: heard.provider,
    };
  }

  key(key: string): CallEvent {
    return { type: "key", key: blurFigures(key), unmasked: key };
  }

  typed(text: string): CallEvent {
    const unmasked = tidy(text);
    return { type: "typed", text: blurFigures(unmasked), unmasked };
  }
}

function tidy(text: string): string {
  const clipped = text.slice(0, MAX_TURN_CHARS).replace(/[\p{Cc}\p{Cs}\s]+/gu, " ");
  return /[\p{L}\p{N}]/u.test(clipped) ? clipped.trim() : "";
}
