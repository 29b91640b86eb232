import { NEUTRAL_PROSODY, type Prosody } from "../../audio/prosody.js";

/** How long after the end of speech to wait for the recogniser, by what it has said of that speech so far. */
const WAIT_FOR_WORDS_MS = { nothing: 1_500, interim: 900, earlyFinal: 450 };
const SLOWEST_FINAL_MS = 2_500;
/** How long ago a word is taken to have ended, when only the recogniser heard it. */
export const RECOGNITION_LAG_MS = 200;
/** A wordless sound up to this long is a breath or a knock. A longer one may be an "um" that went unwritten. */
const LONGEST_BLIP_MS = 350;

interface SpeechEnd {
  readonly atMs: number;
  readonly prosody: Prosody;
  /** All the turn's speech up to here, or undefined if some of it went unmeasured. */
  readonly speechMs: number | undefined;
}

function joined(before: string, after: string): string {
  return `${before} ${after}`.trim();
}

/** The words and the timing of one turn in progress, put together from the VAD and the recogniser. */
export class OpenTurn {
  #startedAtMs: number;
  #finals = "";
  #interim = "";
  #ending: SpeechEnd;
  /** The ending to go back to if the latest sound proves to be no word. */
  #endingBefore: SpeechEnd | undefined;
  /** Whether any word has arrived since the latest sound began. */
  #freshWords = false;
  #lastFinalAtMs = -Infinity;
  /** The ends of speech that the recogniser has been asked to finalise, and has not yet. */
  #unansweredAtMs: number[] = [];

  constructor(startedAtMs: number) {
    this.#startedAtMs = startedAtMs;
    this.#ending = { atMs: startedAtMs, prosody: NEUTRAL_PROSODY, speechMs: 0 };
  }

  get startedAtMs(): number {
    return this.#startedAtMs;
  }

  get text(): string {
    return joined(this.#finals, this.#interim);
  }

  get ending(): SpeechEnd {
    return this.#ending;
  }

  /** Whether the text reaches into the latest stretch of speech, if only as an interim. */
  get caughtUp(): boolean {
    return this.#unansweredAtMs.length === 0 || (this.#freshWords && this.#unansweredAtMs.length === 1);
  }

  /** Whether the recogniser has nothing more to say. */
  get settled(): boolean {
    return this.#unansweredAtMs.length === 0 && !this.#interim;
  }

  /** Whether the latest sound has had its final words. */
  get endedByRecogniser(): boolean {
    return this.#freshWords && this.settled;
  }

  /** How long after the end of speech the words may still be on their way. */
  get waitForWordsMs(): number {
    if (this.settled) return 0;
    if (!this.caughtUp) return WAIT_FOR_WORDS_MS.nothing;
    if (this.#interim) return WAIT_FOR_WORDS_MS.interim;
    // A final that came just before the VAD's stop most likely has every word, but one from mid-speech has not.
    return this.#lastFinalAtMs >= this.#ending.atMs ? WAIT_FOR_WORDS_MS.earlyFinal : WAIT_FOR_WORDS_MS.interim;
  }

  soundStarted(): void {
    this.#endingBefore = this.text || this.#unansweredAtMs.length > 0 ? this.#ending : undefined;
    this.#freshWords = false;
  }

  soundStopped(atMs: number, prosody: Prosody): void {
    const beforeMs = this.#ending.speechMs;
    const speechMs = beforeMs === undefined ? undefined : beforeMs + prosody.speechMs;
    this.#ending = { atMs: Math.max(atMs, this.#startedAtMs), prosody, speechMs };
    // A recogniser that skipped a final must not stay one behind. One that sends no interims may only be slow.
    const owedForMs = this.#interim ? WAIT_FOR_WORDS_MS.interim : SLOWEST_FINAL_MS;
    this.#unansweredAtMs = this.#unansweredAtMs.filter((askedAtMs) => atMs - askedAtMs < owedForMs);
    this.#unansweredAtMs.push(atMs);
  }

  heard(nowMs: number, text: string, final: boolean, speaking: boolean): void {
    const unanswered = this.#unansweredAtMs.length;
    const forEarlierSpeech = final && unanswered > (speaking ? 0 : 1);
    if (text && !forEarlierSpeech) this.#freshWords = true;
    // An interim that grows shows speech that the VAD has missed. A final may only be late.
    if (!speaking && !final && unanswered === 0 && text && isLonger(text, this.#interim)) {
      this.#ending = { ...this.#ending, atMs: Math.max(this.#ending.atMs, nowMs - RECOGNITION_LAG_MS) };
    }
    this.#interim = final ? "" : text;
    if (!final) return;
    this.#finals = joined(this.#finals, text);
    if (text && !forEarlierSpeech) this.#lastFinalAtMs = nowMs;
    this.#unansweredAtMs.shift();
    const wasBlip =
      !speaking && unanswered === 1 && !this.#freshWords && this.#ending.prosody.speechMs <= LONGEST_BLIP_MS;
    if (wasBlip && this.#endingBefore) this.#ending = this.#endingBefore;
  }

  prepend(text: string, startedAtMs: number): void {
    this.#finals = joined(text.trim(), this.#finals);
    this.#ending = { ...this.#ending, speechMs: undefined };
    this.#startedAtMs = Math.min(this.#startedAtMs, startedAtMs);
  }
}

/** A rewording of what was already heard is no sign of more speech. */
function isLonger(text: string, before: string): boolean {
  return !before || text.split(" ").length > before.split(" ").length;
}
