/** How long before a transcript its words are taken to have begun, when the VAD heard nothing. */
const UNHEARD_ONSET_MS = 700;
/** How long a final may trail the sound that it belongs to. */
const LATE_FINAL_MS = 5_000;
/** By now the caller should hear something, even if their words are not known yet. */
const STALLED_MS = 2_400;
/** From the start of one holding phrase to the next, so that however short it is, no silence lasts 3 s. */
const AGAIN_MS = 2_900;
const GIVE_UP_MS = 10_000;

function sameWords(a: string, b: string): boolean {
  const [left, right] = [a, b].map((text) => text.toLowerCase().replace(/[^\p{L}\d]/gu, ""));
  return left === right;
}

export interface Transcript {
  /** With its figures blurred. This is what is traced, and all that timing decisions may use. */
  readonly text: string;
  /** As the caller said it. It is never traced, so a replay has none. */
  readonly unmasked?: string;
  readonly final: boolean;
  /** The agent's own words have been taken out of it, and left nothing. */
  readonly echo?: "sure" | "maybe";
  readonly provider?: string;
}

/** The words of the caller's turn in progress, and when they began. */
export class Utterance {
  #finals: Transcript[] = [];
  #interim: Transcript | undefined;
  #startedAtMs: number | undefined;
  #soundingSinceMs: number | undefined;
  /** The earliest sound that no final has covered yet. */
  #uncoveredSinceMs: number | undefined;
  /** The interim as it stood when the last sound began. A final that only repeats it says nothing of that sound. */
  #beforeSound: { readonly text: string; readonly atMs: number } | undefined;
  /** The interim that the last turn closed on. Its final, if it ever comes, is no new turn. */
  #closedOn: { readonly text: string; readonly atMs: number; soundSince: boolean } | undefined;

  get text(): string {
    return this.#join((part) => part.text);
  }

  get unmasked(): string {
    return this.#join((part) => part.unmasked ?? part.text);
  }

  /** Errs early, because a yes that may have begun over a read-back must not count. */
  get startedAtMs(): number | undefined {
    return this.#startedAtMs;
  }

  get sounding(): boolean {
    return this.#soundingSinceMs !== undefined;
  }

  /** Whether there is sound that the recogniser has not had its last say on. */
  get uncovered(): boolean {
    return this.#uncoveredSinceMs !== undefined || this.#interim !== undefined;
  }

  soundStarted(atMs: number): void {
    this.#soundingSinceMs = atMs;
    this.#beforeSound = this.#interim && { text: this.#interim.text, atMs };
    if (this.#startedAtMs === undefined && atMs - (this.#uncoveredSinceMs ?? atMs) > LATE_FINAL_MS) {
      this.#uncoveredSinceMs = undefined;
    }
    this.#uncoveredSinceMs ??= atMs;
    if (this.#closedOn) this.#closedOn.soundSince = true;
  }

  soundStopped(): void {
    this.#soundingSinceMs = undefined;
    if (this.#closedOn?.soundSince) this.#closedOn = undefined;
  }

  /** "repeat" and "revision" belong to a turn that has closed, and are not added. */
  add(nowMs: number, transcript: Transcript): "new" | "repeat" | "revision" {
    const closedOn = this.#closedOn && nowMs - this.#closedOn.atMs < LATE_FINAL_MS ? this.#closedOn : undefined;
    if (transcript.final) this.#closedOn = undefined;
    const repeats = closedOn !== undefined && sameWords(closedOn.text, transcript.text);
    if (closedOn && (!closedOn.soundSince || (repeats && transcript.final))) {
      return repeats || !transcript.final || transcript.text === "" ? "repeat" : "revision";
    }
    if (transcript.text !== "") this.#startedAtMs ??= this.#uncoveredSinceMs ?? nowMs - UNHEARD_ONSET_MS;
    this.#interim = transcript.final || transcript.text === "" ? undefined : transcript;
    if (transcript.final) {
      this.#finals.push(transcript);
      const stale = this.#beforeSound && sameWords(this.#beforeSound.text, transcript.text);
      this.#uncoveredSinceMs = stale ? this.#beforeSound?.atMs : this.#soundingSinceMs;
      this.#beforeSound = undefined;
    }
    if (this.text === "") this.#startedAtMs = undefined;
    return "new";
  }

  /** Puts a closed turn's words back in front. */
  reopen(earlier: Omit<Transcript, "final">, startedAtMs: number): void {
    this.#finals.unshift({ ...earlier, final: true });
    this.#startedAtMs = startedAtMs;
  }

  close(nowMs: number): void {
    if (this.#interim) this.#closedOn = { text: this.#interim.text, atMs: nowMs, soundSince: false };
    if (this.text !== "") this.#uncoveredSinceMs = this.#soundingSinceMs;
    this.#finals = [];
    this.#interim = this.#startedAtMs = this.#beforeSound = undefined;
  }

  #join(pick: (part: Transcript) => string): string {
    return [...this.#finals, ...(this.#interim ? [this.#interim] : [])].map(pick).filter(Boolean).join(" ");
  }
}

/**
 * A batch recogniser answers every finalise, and its interims lag far behind. On a busy machine its answer is late,
 * and a holding phrase is better than a reply to half a sentence.
 */
export class FinalsOwed {
  #count = 0;
  #sinceMs = 0;
  #holds = 0;

  get any(): boolean {
    return this.#count > 0;
  }

  asked(speechEndedAtMs: number): void {
    this.#count++;
    this.#sinceMs = speechEndedAtMs;
    this.#holds = 0;
  }

  answered(): void {
    this.#count = Math.max(0, this.#count - 1);
  }

  deadline(): number {
    return this.#sinceMs + this.#waitMs;
  }

  /** Call it at the deadline. Returns whether to cover the wait; if not, the wait is over. */
  lapse(): boolean {
    if (this.#waitMs === GIVE_UP_MS) this.#count = 0;
    else this.#holds++;
    return this.any;
  }

  get #waitMs(): number {
    return Math.min(GIVE_UP_MS, STALLED_MS + this.#holds * AGAIN_MS);
  }
}
