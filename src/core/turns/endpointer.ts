import type { Prosody } from "../../audio/prosody.js";
import { isFiller } from "../../language/backchannel.js";
import { spokenWords } from "../../language/common-words.js";
import { type AskedQuestion, type Completeness, completeness } from "./completeness.js";
import { expectationOf } from "./completeness-rules.js";
import { OpenTurn, RECOGNITION_LAG_MS } from "./endpointer-turn.js";
import { type Cues, FITTED_TIMEOUT, Pace, type TimeoutModel, timeoutMs } from "./timeout.js";

export type EndpointerOutput =
  /** The turn may well be over: start work on `text`, silently. */
  | { readonly type: "likelyEnd" }
  | {
      readonly type: "turnEnded";
      readonly text: string;
      readonly startedAtMs: number;
      readonly speechEndedAtMs: number;
    }
  /** A sound, or only fillers, made no turn. If a final is still owed, there may have been words that were lost. */
  | { readonly type: "noise"; readonly finalOwed: boolean };

export const MAX_TURN_MS = 30_000;
/** No silence longer than this is inside a turn. */
const CEILING_MS = 2_000;
const LATE_FINAL_MS = 3_000;

const MAX_LIKELY_ENDS = 2;
/** A pause that would be waited on for longer than this is more likely a hesitation than an end. */
const LIKELY_TIMEOUT_MS = 1_000;
/** Until then an interim seldom has the last word, so work started on it would be thrown away. */
const INTERIM_WHOLE_MS = RECOGNITION_LAG_MS + 50;

function likelyFromMs(turn: OpenTurn): number {
  return turn.ending.atMs + (turn.settled ? 0 : INTERIM_WHOLE_MS);
}

/**
 * Decides when the caller has finished: soon after a complete thought, later after a dangling one.
 * Every wait runs from the end of speech, so the VAD's, the recogniser's and its own overlap.
 */
export class Endpointer {
  readonly #model: TimeoutModel;
  readonly #pace = new Pace();
  #question: AskedQuestion = { text: undefined };
  #speaking = false;
  #turn: OpenTurn | undefined;
  #soundEndedAtMs = -Infinity;
  #providerChance: number | undefined;
  /** The words for which an end has been called likely in this turn. */
  #likelyFor: string[] = [];
  #lastTurnEndedAtMs: number | undefined;
  /** The router asks for the deadline after every frame, so the words are read only when they change. */
  #reading: { text: string; words: string; empty: boolean; completeness: Completeness } | undefined;

  constructor(model: TimeoutModel = FITTED_TIMEOUT) {
    this.#model = model;
  }

  /** Whether a turn is in progress. */
  get open(): boolean {
    return this.#turn !== undefined;
  }

  get text(): string {
    return this.#turn?.text ?? "";
  }

  /** What the wait would be judged on now. Training reads it, so that it sees just what a call does. */
  get cues(): Cues | undefined {
    return this.#turn && this.#cuesOf(this.#turn);
  }

  expect(question: AskedQuestion): void {
    this.#question = { ...question, expects: expectationOf(question) };
    this.#reading = undefined;
  }

  speechStarted(atMs: number): void {
    if (this.#speaking && this.#turn) return;
    this.#speaking = true;
    this.#providerChance = undefined;
    this.#turn ??= new OpenTurn(atMs);
    if (this.#turn.text) this.#pace.paused(atMs - this.#turn.ending.atMs);
    this.#turn.soundStarted();
  }

  /** The recogniser must be asked to finalise at the same time: its answer is awaited. */
  speechStopped(atMs: number, prosody: Prosody): void {
    this.#speaking = false;
    this.#soundEndedAtMs = atMs;
    this.#turn?.soundStopped(atMs, prosody);
  }

  /** An interim replaces the last interim. A final replaces it too, and is kept. The text must be blurred. */
  transcript(nowMs: number, transcript: { readonly text: string; readonly final: boolean }): void {
    const text = /[\p{L}\p{N}]/u.test(transcript.text) ? transcript.text.trim() : "";
    // A lone final is a late report of the last sound, and the caller has been waiting since that.
    const isLate = transcript.final && !this.#speaking && nowMs - this.#soundEndedAtMs <= LATE_FINAL_MS;
    if (text) this.#turn ??= new OpenTurn(isLate ? this.#soundEndedAtMs : nowMs - RECOGNITION_LAG_MS);
    this.#turn?.heard(nowMs, text, transcript.final, this.#speaking);
  }

  /** A provider's own chance that the caller has finished. It holds until they speak again. */
  turnEnding(_nowMs: number, chance: number): void {
    if (this.#turn && Number.isFinite(chance)) this.#providerChance = chance;
  }

  /** Forgets the turn in progress, but not the caller's pace. */
  discard(): void {
    this.#turn = undefined;
    this.#providerChance = undefined;
    this.#likelyFor = [];
  }

  /** The caller carried on: puts a closed turn's words back in front, and learns to wait longer for them. */
  resume(text: string, startedAtMs: number): void {
    const endedAtMs = this.#lastTurnEndedAtMs;
    if (this.#turn && endedAtMs !== undefined) this.#pace.paused(this.#turn.startedAtMs - endedAtMs);
    this.#lastTurnEndedAtMs = undefined;
    this.#turn ??= new OpenTurn(Math.max(startedAtMs, endedAtMs ?? startedAtMs));
    this.#turn.prepend(text, startedAtMs);
  }

  /** When `tick` next has something to say. A time in the past means now. */
  deadline(): number | undefined {
    const turn = this.#turn;
    if (!turn) return undefined;
    const closesAtMs = this.#closesAtMs(turn);
    return this.#endIsLikely(turn) ? Math.min(closesAtMs, Math.ceil(likelyFromMs(turn))) : closesAtMs;
  }

  tick(nowMs: number): EndpointerOutput[] {
    const turn = this.#turn;
    if (!turn) return [];
    if (nowMs >= this.#closesAtMs(turn)) return [this.#close(turn, nowMs)];
    if (nowMs < likelyFromMs(turn) || !this.#endIsLikely(turn)) return [];
    this.#likelyFor.push(this.#read(turn).words);
    return [{ type: "likelyEnd" }];
  }

  #close(turn: OpenTurn, nowMs: number): EndpointerOutput {
    this.discard();
    if (this.#read(turn).empty) return { type: "noise", finalOwed: !turn.settled };
    const speechEndedAtMs = this.#speaking ? nowMs : turn.ending.atMs;
    this.#lastTurnEndedAtMs = speechEndedAtMs;
    return { type: "turnEnded", text: turn.text, startedAtMs: turn.startedAtMs, speechEndedAtMs };
  }

  #closesAtMs(turn: OpenTurn): number {
    const cappedAtMs = turn.startedAtMs + MAX_TURN_MS;
    if (this.#speaking) return Math.ceil(cappedAtMs);
    const waitMs = Math.max(turn.waitForWordsMs, turn.text ? this.#timeoutMs(turn) : 0);
    return Math.ceil(Math.min(cappedAtMs, turn.ending.atMs + Math.min(CEILING_MS, waitMs)));
  }

  #endIsLikely(turn: OpenTurn): boolean {
    // A breath or the room can hold the VAD open after the recogniser has heard the caller stop.
    if (!(this.#speaking ? turn.endedByRecogniser : turn.caughtUp)) return false;
    // The last chance is kept for the recogniser's final words.
    const isLast = turn.settled && !this.#speaking;
    if (this.#likelyFor.length >= (isLast ? MAX_LIKELY_ENDS : MAX_LIKELY_ENDS - 1)) return false;
    const { words, empty } = this.#read(turn);
    return !empty && !this.#likelyFor.includes(words) && this.#timeoutMs(turn) <= LIKELY_TIMEOUT_MS;
  }

  #timeoutMs(turn: OpenTurn): number {
    return timeoutMs(this.#cuesOf(turn), this.#model);
  }

  #cuesOf(turn: OpenTurn): Cues {
    return {
      words: this.#read(turn).completeness,
      prosody: turn.ending.prosody,
      speechMs: turn.ending.speechMs,
      callerPauseMs: this.#pace.pauseMs,
      providerChance: this.#providerChance,
    };
  }

  #read({ text }: OpenTurn) {
    if (this.#reading?.text !== text) {
      const words = spokenWords(text).join(" ");
      this.#reading = {
        text,
        words,
        empty: !words || isFiller(text),
        completeness: completeness(text, this.#question),
      };
    }
    return this.#reading;
  }
}
