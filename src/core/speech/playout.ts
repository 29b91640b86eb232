import { FRAME_MS } from "../../audio/pcm.js";
import { speakable } from "../../language/speakable.js";
import type { Clause, Playback } from "../controller/clause.js";

/** How far audio is sent ahead of the caller's ear, which is how long the voice takes to give way. */
const USUAL_LEAD = { mostMs: 200, refillMs: 120 };
/** For the moment in which the caller may be starting to speak. All the time, it would leave too little for a stall. */
const CLOSE_LEAD = { mostMs: 120, refillMs: 80 };
/** How long after a clause should have ended its mark is given up on. */
const MARK_GRACE_MS = 1_000;
/** How long the clause that is next to play may go without new audio. */
const VOICE_STALL_MS = 12_000;
/** A clause whose audio has run out for this long is set aside, so that a holding phrase can cover the wait. */
const DRY_MS = 1_000;
/** A voice's usual pace, for a clause whose audio was not all in when it was cut. */
const SPOKEN_CHARS_PER_MS = 0.015;
const MAX_UNPROVEN = 64;
/** A clause that was cut for nothing goes back this far, which covers what was played at a low volume. */
const RESUME_BACK_MS = 600;

/** What the runtime must do for the line. */
export type PlayoutEffect =
  | { readonly type: "synthesise"; readonly id: number; readonly clause: Clause }
  | {
      readonly type: "send";
      readonly id: number;
      readonly generation: number;
      readonly fromMs: number;
      readonly toMs: number;
      readonly lowered: boolean;
      readonly playedByMs: number;
    }
  /** `fromMs` is where its clause went on from, after a cut. */
  | { readonly type: "mark"; readonly name: string; readonly fromMs?: number }
  | { readonly type: "clear"; readonly generation: number }
  | { readonly type: "release"; readonly id: number }
  | { readonly type: "write"; readonly clause: Clause }
  /** A clause has begun, on a channel that shows its words too. */
  | { readonly type: "caption"; readonly clause: Clause };

export type PlayoutOutput =
  | PlayoutEffect
  | { readonly type: "began"; readonly clause: Clause; readonly provider?: string }
  | { readonly type: "heard"; readonly heard: Playback }
  /** This clause has been heard to its end, and is the latest that has. */
  | { readonly type: "ended"; readonly clause: Clause }
  | { readonly type: "voiceFailed"; readonly clause: Clause };

/** What the voice has made of a clause so far. */
export interface Synthesised {
  readonly readyMs: number;
  readonly complete: boolean;
  readonly wordEndsMs?: readonly number[];
  readonly provider?: string;
  /** The words so far of a clause whose text comes with its audio. */
  readonly text?: string;
}

interface QueuedClause {
  readonly id: number;
  clause: Clause;
  audio: Synthesised;
  progressAtMs: number;
  sentMs: number;
  startsAtMs: number;
  /** When the carrier will have played what has been sent of this track. */
  endsAtMs: number;
  mark?: string;
  /** It ran out once, so it waits until it is whole. */
  isSetAside?: boolean;
  /** Where it goes on from after a cut, and how many of its words are in the history already. */
  resume?: { readonly fromMs: number; readonly words: number } | undefined;
}

/** Paces clauses out to the carrier, and keeps what was sent apart from what was played. */
export class Playout {
  readonly #spoken: boolean;
  readonly #onPage: boolean;
  #tracks: QueuedClause[] = [];
  /** A page's socket can be dead for seconds before that is noticed. These clauses may have been sent into it. */
  #unproven: QueuedClause[] = [];
  #ids = 0;
  #generation = 1;
  #queueEndsAtMs = 0;
  /** "hushed" lowers a reply that has begun and holds back one that has not. "cut" sends nothing. */
  #mode: "normal" | "hushed" | "cut" = "normal";
  #begun = false;
  #closeUntilMs = -Infinity;

  /** A page reports each sentence that it has shown, just as it reports one that it has played. */
  constructor({ spoken, onPage } = { spoken: true, onPage: false }) {
    this.#spoken = spoken;
    this.#onPage = onPage;
  }

  /** Whether any clause is yet to be heard. */
  get pending(): boolean {
    return this.#tracks.length > 0;
  }

  /** Whether audio has been sent that is not known to have been played. */
  get sounding(): boolean {
    return (this.#tracks[0]?.sentMs ?? 0) > 0;
  }

  /** Whether the voice is lowered or paused for a sound. */
  get givingWay(): boolean {
    return this.#mode !== "normal";
  }

  get protected(): boolean {
    return this.#tracks.some((track) => track.clause.uninterruptible);
  }

  /** Whether more than a holding phrase is yet to be heard. */
  get replying(): boolean {
    return this.#tracks.some((track) => !track.clause.filler);
  }

  get endsAtMs(): number {
    return this.#tracks.some((track) => track.mark === undefined && !track.clause.filler)
      ? Infinity
      : this.#queueEndsAtMs;
  }

  /** How much of the reply is still to be sent. */
  get unsentMs(): number {
    return this.#tracks.reduce(
      (sum, { audio, sentMs }) => sum + (audio.complete ? audio.readyMs - sentMs : Infinity),
      0,
    );
  }

  /** A voice that has run out is silent, even if its mark is late or lost, or more is to come. */
  silentAt(atMs: number): boolean {
    return !this.sounding || this.#queueEndsAtMs <= atMs;
  }

  get holding(): boolean {
    return this.#tracks.some((track) => track.clause.filler);
  }

  /** A filler goes ahead of the clauses that have not begun, since it is there to cover the wait for them. */
  enqueue(nowMs: number, clause: Clause): PlayoutOutput[] {
    if (!this.#spoken && !this.#onPage)
      return [
        { type: "write", clause },
        { type: "began", clause },
        ...wholly([{ clause, startsAtMs: nowMs }], "played"),
      ];
    const id = ++this.#ids;
    const audio = { readyMs: 0, complete: !this.#spoken };
    const track = { id, clause, audio, progressAtMs: nowMs, sentMs: 0, startsAtMs: nowMs, endsAtMs: nowMs };
    const at = clause.filler ? this.#tracks.findLastIndex((other) => other.sentMs > 0) + 1 : this.#tracks.length;
    this.#tracks.splice(at, 0, track);
    return [{ type: "synthesise", id, clause }];
  }

  synthesised(nowMs: number, id: number, audio: Synthesised): void {
    const track = this.#tracks.find((other) => other.id === id);
    if (!track) return;
    track.audio = audio;
    if (audio.text !== undefined) track.clause = { ...track.clause, text: audio.text };
    for (const waiting of this.#tracks) if (waiting.id >= id) waiting.progressAtMs = nowMs;
  }

  synthesisFailed(id: number): PlayoutOutput[] {
    const track = this.#tracks.find((other) => other.id === id);
    if (!track) return [];
    if (track.clause.filler && track.sentMs === 0) return this.#remove([track]);
    return [{ type: "voiceFailed", clause: track.clause }];
  }

  /** Audio plays in order, so a mark also proves the clauses before it. A mark from before a clear is unknown here. */
  markReturned(name: string, counts = true): PlayoutOutput[] {
    const upTo = (tracks: readonly QueuedClause[]): number => tracks.findIndex((track) => track.mark === name) + 1;
    const played = this.#tracks.slice(0, upTo(this.#tracks));
    this.#unproven = played.length > 0 ? [] : this.#unproven.slice(upTo(this.#unproven));
    return counts ? [...this.#remove(played), ...wholly(played, "played")] : [];
  }

  /** Sends less far ahead until then, so that a hush would be heard sooner. */
  keepClose(untilMs: number): void {
    this.#closeUntilMs = untilMs;
  }

  hush(): void {
    if (this.#mode === "normal") this.#mode = "hushed";
  }

  /** Plays on at full volume. After a cut, the cut clause goes on from a little before it. */
  restore(): void {
    this.#mode = "normal";
  }

  /** Silences the line at once, and keeps the clauses in case the interruption proves false. */
  cut(nowMs: number): PlayoutOutput[] {
    this.#mode = "cut";
    if (!this.sounding) return [];
    const begun = this.#tracks.filter((track) => track.sentMs > 0 && track.startsAtMs < nowMs);
    const heard = begun.map((track, at) => cutShort(track, nowMs, at === 0));
    for (const track of this.#tracks) Object.assign(track, { sentMs: 0, mark: undefined });
    this.#queueEndsAtMs = nowMs;
    const fillers = this.#remove(begun.filter((track) => track.clause.filler));
    return [{ type: "clear", generation: ++this.#generation }, ...heard, ...fillers];
  }

  /** Silences the line and gives up on every clause. Later ones wait for `restore`. */
  stop(nowMs: number): { unplayed: Clause[]; outputs: PlayoutOutput[] } {
    const cut = this.cut(nowMs);
    return { unplayed: this.#tracks.map((track) => track.clause), outputs: [...cut, ...this.#remove(this.#tracks)] };
  }

  /** Nobody is connected. Queues again each clause that was not reported played, unless it only filled a silence. */
  rewind(nowMs: number, silenceFillers: readonly string[]): PlayoutOutput[] {
    const { unplayed, outputs } = this.stop(nowMs);
    const owed = [...this.#unproven.splice(0).map(({ clause }) => clause), ...unplayed];
    const lastQuestion = owed.findLast(({ asks }) => asks)?.response;
    const isStale = ({ filler, text, asks, response }: Clause) =>
      filler || silenceFillers.includes(text) || (asks && response !== lastQuestion);
    return [...outputs, ...owed.flatMap((clause) => (isStale(clause) ? [] : this.enqueue(nowMs, clause)))];
  }

  /** Gives up on the clauses that have not begun and need not be heard. A filler stays, since the wait goes on. */
  retract(): PlayoutOutput[] {
    return this.#remove(
      this.#tracks.filter(({ sentMs, clause }) => !sentMs && !clause.uninterruptible && !clause.owed && !clause.filler),
    );
  }

  deadline(): number | undefined {
    const [first] = this.#tracks;
    const markDueMs = first?.mark === undefined ? Infinity : first.endsAtMs + MARK_GRACE_MS;
    const dueMs = Math.min(markDueMs, this.#sendDueMs());
    return dueMs === Infinity ? undefined : dueMs;
  }

  tick(nowMs: number): PlayoutOutput[] {
    const [first] = this.#tracks;
    if (first?.mark !== undefined && first.endsAtMs + MARK_GRACE_MS <= nowMs) {
      if (this.#onPage) this.#unproven = [...this.#unproven.slice(1 - MAX_UNPROVEN), first];
      return [...this.#remove([first]), ...wholly([first], "unconfirmed")];
    }
    const track = this.#next();
    if (!track || this.#sendDueMs() > nowMs) return [];
    if (!isWaiting(track)) return this.#send(nowMs, track);
    if (dryAtMs(track) + DRY_MS > nowMs) return this.synthesisFailed(track.id);
    const [mode, outputs] = [this.#mode, this.cut(nowMs)];
    this.#mode = mode;
    track.isSetAside = true;
    return outputs;
  }

  #next(): QueuedClause | undefined {
    const held = this.#mode === "cut" || (this.#mode === "hushed" && !this.#begun && !this.sounding);
    return held ? undefined : this.#tracks.find((track) => track.mark === undefined);
  }

  #sendDueMs(): number {
    const track = this.#next();
    if (!track) return Infinity;
    if (isWaiting(track)) return Math.min(track.progressAtMs + VOICE_STALL_MS, dryAtMs(track) + DRY_MS);
    if (track.sentMs < track.audio.readyMs) {
      const endsAtMs = this.#queueEndsAtMs;
      return Math.max(endsAtMs - USUAL_LEAD.refillMs, Math.min(endsAtMs - CLOSE_LEAD.refillMs, this.#closeUntilMs));
    }
    return 0;
  }

  #send(nowMs: number, track: QueuedClause): PlayoutOutput[] {
    const { id, clause, audio, sentMs, resume } = track;
    const fromMs = sentMs || (resume?.fromMs ?? 0);
    const startsAtMs = Math.max(nowMs, this.#queueEndsAtMs);
    const lead = nowMs < this.#closeUntilMs ? CLOSE_LEAD : USUAL_LEAD;
    const roomMs = Math.floor((nowMs + lead.mostMs - startsAtMs) / FRAME_MS) * FRAME_MS;
    const toMs = Math.min(audio.readyMs, fromMs + roomMs);
    const outputs: PlayoutOutput[] = [];
    if (sentMs === 0) {
      track.startsAtMs = track.endsAtMs = startsAtMs;
      this.#begun ||= !clause.filler;
      if (this.#onPage) outputs.push({ type: "caption", clause });
      outputs.push({ type: "began", clause, provider: audio.provider });
    }
    if (toMs > fromMs) {
      const lowered = this.#mode === "hushed" && !clause.uninterruptible;
      const playedByMs = startsAtMs + toMs - fromMs;
      outputs.push({ type: "send", id, generation: this.#generation, fromMs, toMs, lowered, playedByMs });
      track.sentMs = toMs;
      track.endsAtMs = this.#queueEndsAtMs = playedByMs;
    }
    if (audio.complete && toMs === audio.readyMs) {
      track.mark = `${this.#generation}.${id}`;
      outputs.push({ type: "mark", name: track.mark, ...(resume && { fromMs: resume.fromMs }) });
    }
    return outputs;
  }

  #remove(tracks: readonly QueuedClause[]): PlayoutOutput[] {
    this.#tracks = this.#tracks.filter((track) => !tracks.includes(track));
    if (this.#tracks.length === 0) this.#begun = false;
    return tracks.map(({ id }) => ({ type: "release", id }));
  }
}

function isWaiting({ audio, sentMs, isSetAside = false }: QueuedClause): boolean {
  return !audio.complete && (isSetAside || sentMs === audio.readyMs);
}

/** When a clause that has begun runs out of audio. A speech model's never counts, since a clear would end its reply. */
function dryAtMs(track: QueuedClause): number {
  return track.sentMs > 0 && isWaiting(track) && track.audio.text === undefined ? track.endsAtMs : Infinity;
}

function wholly(
  tracks: readonly Pick<QueuedClause, "clause" | "startsAtMs" | "resume">[],
  how: Playback["how"],
): PlayoutOutput[] {
  return tracks.flatMap(({ clause, startsAtMs: startedAtMs, resume }, index) => {
    const words = resume ? clause.text.split(/\s+/).slice(resume.words).join(" ") : clause.text;
    return [
      { type: "heard", heard: { clause, words, unheard: "", startedAtMs, how: resume ? "unconfirmed" : how } },
      ...(index === tracks.length - 1 ? [{ type: "ended", clause } as const] : []),
    ];
  });
}

/** Reports how much of the clause was heard, and notes where it would go on from. */
function cutShort(track: QueuedClause, nowMs: number, isFirst: boolean): PlayoutOutput {
  const { clause, audio, sentMs, startsAtMs, endsAtMs, resume } = track;
  const playedMs = sentMs - Math.max(0, endsAtMs - nowMs);
  const split = splitHeard(clause.text, {
    playedMs,
    totalMs: audio.complete ? audio.readyMs : undefined,
    wordEndsMs: audio.wordEndsMs ?? [],
  });
  const words = split.words.split(" ").filter(Boolean);
  const fromMs = Math.floor((playedMs - RESUME_BACK_MS) / FRAME_MS) * FRAME_MS;
  // A question or a notice counts only if it is played in one piece.
  const resumes = isFirst && fromMs > 0 && !clause.asks && !clause.notice && !clause.unguarded;
  track.resume = resumes ? { fromMs, words: Math.max(words.length, resume?.words ?? 0) } : undefined;
  const fresh = words.slice(resume?.words).join(" ");
  return { type: "heard", heard: { clause, ...split, words: fresh, startedAtMs: startsAtMs, how: "cut" } };
}

interface Progress {
  readonly playedMs: number;
  /** The audio's whole length, if it is known. */
  readonly totalMs: number | undefined;
  /** When each spoken word ends, if the voice said. */
  readonly wordEndsMs: readonly number[];
}

/** Estimates which written words of a cut clause were played to their end. "$840" takes as long as it does to say. */
export function splitHeard(text: string, progress: Progress): { words: string; unheard: string } {
  const { playedMs, totalMs, wordEndsMs } = progress;
  const written = text.split(/\s+/);
  const spoken = written.map((word) => speakable(word));
  const timed = wordEndsMs.length > 0;
  const weights = spoken.map((word) => (timed ? word.split(/\s+/).length : word.length + 1));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let budget = totalMs ? (total * playedMs) / totalMs : playedMs * SPOKEN_CHARS_PER_MS;
  if (timed) budget = wordEndsMs.filter((endMs) => endMs <= playedMs).length;
  let count = 0;
  for (const weight of weights) {
    budget -= weight;
    if (budget < 0) break;
    count++;
  }
  return { words: written.slice(0, count).join(" "), unheard: written.slice(count).join(" ") };
}
