import { sameExpectation } from "../../agent/expectation.js";
import type { VadEvent } from "../../audio/vad.js";
import { isBackchannel, isFiller, isUndecided, objects } from "../../language/backchannel.js";
import { readConsent } from "../../language/consent.js";
import type { CallerTurn } from "../controller/take-turn.js";
import { BargeIn, type BargeInOutput } from "./barge-in.js";
import type { AskedQuestion } from "./completeness.js";
import { Endpointer } from "./endpointer.js";
import { Keypad } from "./keypad.js";
import { FinalsOwed, type Transcript, Utterance } from "./utterance.js";

/**
 * What the agent is doing. "preparing" is a reply that nobody has heard and whose turn can be taken back. "working" is
 * a read or a write that has to finish. "protected" is speech that may not be interrupted.
 */
export type AgentPhase = "quiet" | "preparing" | "speaking" | "working" | "protected";

export interface AgentState {
  readonly phase: AgentPhase;
  /** Whether the first reply is still under way, which a "hello?" does not interrupt. */
  readonly greeting: boolean;
  readonly asking: boolean;
  /** Whether the reply has only just begun, so that words over it are still more of the turn that it answers. */
  readonly justBegun?: boolean;
  /** When the voice ran out or will, which may be before its mark is back. */
  readonly voiceEndsAtMs: number;
  readonly unsentMs?: number;
}

export interface SpokenTurn extends CallerTurn {
  readonly endedAtMs: number;
}

/** A caller's sounds, words and keys. A field named `unmasked` is never traced. */
export type CallerEvent =
  | VadEvent
  /** Over the agent's voice, a sound too soft to be called speech yet. */
  | { readonly type: "faintSound" }
  /** Over the agent's voice, a sound that began `agoMs` ago has gone on, and is a person's voice. */
  | { readonly type: "voiceHeard"; readonly agoMs: number }
  | ({ readonly type: "transcript" } & Transcript)
  | { readonly type: "turnEnding"; readonly chance: number }
  | { readonly type: "key"; readonly key: string; readonly unmasked?: string }
  | { readonly type: "typed"; readonly text: string; readonly unmasked?: string };

export type TurnInput =
  | CallerEvent
  | { readonly type: "timer" | "hungUp" }
  /** A reply has been heard to its end, and the agent has no more to say. */
  | { readonly type: "replyEnded"; readonly asked: boolean };

type Cause = "words" | "key" | "text";

export type TurnOutput =
  | BargeInOutput
  | { readonly type: "interrupt"; readonly cause: Cause; readonly speechStartedAtMs: number }
  /** The reply was meant for a person, and a recording is talking. */
  | { readonly type: "stop" }
  /** The caller had not finished: forget the last turn, whose words will come again. */
  | { readonly type: "takeBack"; readonly speechStartedAtMs: number }
  /** The turn that these words would be, if it ended now. */
  | { readonly type: "likelyEnd"; readonly turn: SpokenTurn }
  | { readonly type: "turn"; readonly turn: SpokenTurn; readonly cause: Cause }
  /** Words that get no answer now, and are searched for the caller's rights. */
  | { readonly type: "overheard"; readonly turn: SpokenTurn }
  /** The recogniser is late, and the caller is waiting. */
  | { readonly type: "stalled" }
  /** The caller seems to have spoken, and no words came of it. */
  | { readonly type: "missed" };

/** Speech that began over a notice counts again once it has gone on this long after the notice. */
const SHIELD_LIFTS_MS = 1_000;
/** A "yeah" this close to the end of a question answers it. */
const LATE_BACKCHANNEL_MS = 1_200;
/** A sound that begins this close to the end of the voice is not its echo, and may be an answer. */
const EARLY_ANSWER_MS = 300;
/** Sound that began earlier is no echo either, from this long after the voice. */
const ECHO_TAIL_MS = 600;
/** Wordless sound this long may have been speech that the recogniser missed. */
const MISSED_SPEECH_MS = 700;
/** The longest pause after which words may still be the end of the turn before. */
const TRAILING_MS = 2_500;
const HELLO = /^\W*((hello|hi|hey|anyone there|are you there)\W*)+$/i;

function instantTurn(nowMs: number, text: string, unmasked = text): SpokenTurn {
  return { text, unmasked, keyed: false, startedAtMs: nowMs, endedAtMs: nowMs };
}

/** Decides what the caller's sounds, words and keys mean for who has the floor. */
export class TurnTaking {
  #agent: AgentState = { phase: "quiet", greeting: false, asking: false, voiceEndsAtMs: 0 };
  readonly #endpointer = new Endpointer();
  readonly #bargeIn = new BargeIn();
  readonly #owed: FinalsOwed | undefined;
  readonly #keypad = new Keypad();
  readonly #utterance = new Utterance();
  #question: AskedQuestion | undefined;
  #lastTurn: SpokenTurn | undefined;
  #lastBackchannel: SpokenTurn | undefined;
  /** The last time in this turn that the agent could not be interrupted. */
  #shieldedAtMs: number | undefined;
  #soundStartedAtMs = -Infinity;
  /** How much of this turn's sound the agent was quiet for. */
  #soundMs = 0;
  #askedToRepeat = false;
  /** Whether this turn has had words that called for an answer. The recogniser may yet withdraw them. */
  #hadWords = false;

  constructor(batchRecogniser: boolean) {
    this.#owed = batchRecogniser ? new FinalsOwed() : undefined;
  }

  /** Whether the caller is, or may be, in the middle of a turn. */
  get open(): boolean {
    return this.#endpointer.open || this.#keypad.open;
  }

  get hasWords(): boolean {
    return this.#utterance.text !== "" || this.#keypad.open;
  }

  /** An open turn with no sound and no words is only a noise that has yet to be dismissed. */
  get callerActive(): boolean {
    return this.hasWords || this.#utterance.sounding;
  }

  get wordsDue(): boolean {
    return this.#utterance.uncovered;
  }

  expect(question: AskedQuestion): void {
    if (question.text === this.#question?.text && sameExpectation(question.expects, this.#question?.expects)) return;
    this.#question = question;
    this.#endpointer.expect(question);
  }

  handle(nowMs: number, input: TurnInput, agent: AgentState): TurnOutput[] {
    this.#agent = agent;
    switch (input.type) {
      case "faintSound":
        return [];
      case "voiceHeard": {
        // A reply that is nearly over plays out, since an early "yeah" may be its answer.
        const playsOn = agent.phase === "protected" || (agent.unsentMs ?? Infinity) < LATE_BACKCHANNEL_MS;
        return playsOn ? [] : this.#bargeIn.voiceHeard(nowMs - input.agoMs);
      }
      case "speechStarted":
        return this.#speechStarted(nowMs, nowMs - input.agoMs);
      case "speechStopped": {
        const atMs = nowMs - input.agoMs;
        this.#endpointer.speechStopped(atMs, input.prosody);
        this.#utterance.soundStopped();
        this.#owed?.asked(atMs);
        this.#bargeIn.soundStopped(atMs);
        const overVoice = this.#soundStartedAtMs < agent.voiceEndsAtMs - EARLY_ANSWER_MS;
        this.#soundMs += Math.max(0, atMs - (overVoice ? agent.voiceEndsAtMs + ECHO_TAIL_MS : this.#soundStartedAtMs));
        return [];
      }
      case "turnEnding":
        this.#endpointer.turnEnding(nowMs, input.chance);
        return [];
      case "transcript":
        return this.#transcript(nowMs, input);
      case "key":
        return this.#key(nowMs, input.unmasked ?? input.key);
      case "typed":
        return this.#deliver(nowMs, instantTurn(nowMs, input.text, input.unmasked), "text");
      case "replyEnded":
        return this.#replyEnded(nowMs, input.asked);
      case "timer":
        return this.#tick(nowMs);
      case "hungUp":
        return this.takeLastWords(nowMs).map((turn) => ({ type: "overheard", turn }));
    }
  }

  /** Whatever the caller had said or keyed when the line dropped. */
  takeLastWords(nowMs: number): SpokenTurn[] {
    this.#endpointer.discard();
    this.#bargeIn.reset();
    return [this.#takeWords(nowMs, nowMs), this.#keypad.take()].flatMap((turn) => (turn?.text ? turn : []));
  }

  deadline(): number | undefined {
    const machines = [this.#awaited ?? this.#endpointer, this.#bargeIn, this.#keypad];
    const due = machines.flatMap((machine) => machine.deadline() ?? []);
    return due.length > 0 ? Math.min(...due) : undefined;
  }

  #speechStarted(nowMs: number, atMs: number): TurnOutput[] {
    this.#endpointer.speechStarted(atMs);
    this.#utterance.soundStarted(atMs);
    const phase = this.#notePhase(nowMs);
    this.#soundStartedAtMs = atMs;
    const judged = phase !== "quiet" && phase !== "protected" && !this.#realWords(phase);
    return judged ? this.#bargeIn.soundStarted(atMs) : [];
  }

  #transcript(nowMs: number, transcript: Transcript): TurnOutput[] {
    const { text, unmasked, final, echo } = transcript;
    if (final) this.#owed?.answered();
    const novelty = this.#utterance.add(nowMs, transcript);
    if (novelty === "repeat") return [];
    if (novelty === "revision") return [{ type: "overheard", turn: instantTurn(nowMs, text, unmasked) }];
    this.#endpointer.transcript(nowMs, { text, final });
    const phase = this.#notePhase(nowMs);
    this.#hadWords ||= this.#realWords(phase === "quiet" ? "preparing" : phase);
    if (phase === "quiet") return [];
    if (!this.#realWords(phase)) {
      return this.#bargeIn.harmless(echo === "sure" ? "echo" : text === "" && !echo ? "nothing" : "backchannel", final);
    }
    if (!final && phase === "speaking" && isUndecided(this.#utterance.text))
      return this.#bargeIn.harmless("nothing", false);
    if (this.#utterance.sounding && nowMs > (this.#shieldedAtMs ?? nowMs) + SHIELD_LIFTS_MS)
      this.#shieldedAtMs = undefined;
    if (this.#shieldedAtMs === undefined) return this.#interrupt(nowMs, "words");
    if (phase !== "working") return [];
    // The write goes on, but its result waits until the caller has finished.
    this.#bargeIn.reset();
    return [{ type: "hush" }];
  }

  #key(nowMs: number, key: string): TurnOutput[] {
    // A # that follows an entry which was already complete means nothing.
    if (key === "#" && !this.#keypad.open) return [];
    this.#keypad.press(nowMs, key, this.#question?.expects);
    const phase = this.#notePhase(nowMs);
    return phase === "preparing" || phase === "speaking" ? this.#interrupt(nowMs, "key") : [];
  }

  /**
   * A backchannel was a turn after all if it came over the last words of a question, or once the voice had
   * run out and only its mark was awaited.
   */
  #replyEnded(nowMs: number, asked: boolean): TurnOutput[] {
    const turn = this.#lastBackchannel;
    this.#lastBackchannel = undefined;
    if (!turn || this.open) return [];
    const answers = asked && !HELLO.test(turn.text) && nowMs - turn.endedAtMs <= LATE_BACKCHANNEL_MS;
    return answers || turn.startedAtMs >= this.#agent.voiceEndsAtMs ? this.#deliver(nowMs, turn, "words") : [];
  }

  #tick(nowMs: number): TurnOutput[] {
    if ((this.#bargeIn.deadline() ?? Infinity) <= nowMs) return this.#bargeIn.tick(nowMs);
    const keyed = (this.#keypad.deadline() ?? Infinity) <= nowMs ? this.#keypad.take() : undefined;
    if (keyed?.text) return this.#deliver(nowMs, keyed, "key");
    if (keyed) return this.#agent.phase === "quiet" ? [{ type: "restore" }, { type: "missed" }] : this.#release();
    if (this.#awaited) return this.#awaited.lapse() && this.#agent.phase === "quiet" ? [{ type: "stalled" }] : [];
    return this.#endpointer.tick(nowMs).flatMap((output): TurnOutput[] => {
      if (output.type === "noise") return this.#noise(nowMs, output.finalOwed);
      if (output.type === "turnEnded") return this.#turnEnded(nowMs, output.speechEndedAtMs);
      const turn = instantTurn(nowMs, this.#utterance.unmasked);
      return this.#agent.phase === "quiet" ? [{ type: "likelyEnd", turn }] : [];
    });
  }

  get #awaited(): FinalsOwed | undefined {
    return this.#owed?.any && !this.#utterance.sounding ? this.#owed : undefined;
  }

  #notePhase(nowMs: number): AgentPhase {
    const { phase } = this.#agent;
    if (phase === "protected" || phase === "working") this.#shieldedAtMs = nowMs;
    return phase;
  }

  /** Before the reply is heard, even a "thanks" is more of the turn. Over it, a backchannel is not. */
  #realWords(phase: AgentPhase): boolean {
    const { text } = this.#utterance;
    if (text === "" || isFiller(text)) return false;
    return phase === "preparing" || !(isBackchannel(text) || (this.#agent.greeting && HELLO.test(text)));
  }

  #interrupt(nowMs: number, cause: Cause): TurnOutput[] {
    const goesOn = this.#agent.phase === "preparing" || (this.#agent.justBegun && !objects(this.#utterance.text));
    const earlier = this.#lastTurn;
    const speechStartedAtMs = (cause === "words" ? this.#utterance.startedAtMs : undefined) ?? nowMs;
    this.#bargeIn.reset();
    this.#lastBackchannel = undefined;
    if (!goesOn || cause !== "words" || !earlier || earlier.keyed) {
      return [{ type: "interrupt", cause, speechStartedAtMs }];
    }
    this.#utterance.reopen(earlier, earlier.startedAtMs);
    this.#endpointer.resume(earlier.text, earlier.startedAtMs);
    return [{ type: "takeBack", speechStartedAtMs }];
  }

  #turnEnded(nowMs: number, endedAtMs: number): TurnOutput[] {
    const { phase } = this.#agent;
    const backchannel = phase !== "quiet" && !this.#realWords(phase);
    const turn = this.#takeWords(nowMs, endedAtMs);
    if (!backchannel) return this.#deliver(nowMs, turn, "words");
    this.#shieldedAtMs = undefined;
    this.#lastBackchannel = turn;
    return this.#release();
  }

  #deliver(nowMs: number, spoken: SpokenTurn, cause: Cause): TurnOutput[] {
    const turn = cause === "words" && this.#trails(spoken) ? { ...spoken, trailing: true } : spoken;
    const phase = this.#notePhase(nowMs);
    const shielded = this.#shieldedAtMs !== undefined && phase !== "quiet";
    this.#shieldedAtMs = undefined;
    if (cause === "words" || phase === "quiet") this.#soundMs = 0;
    this.#askedToRepeat = false;
    this.#bargeIn.reset();
    if (shielded) {
      // A yes, a no or a key is for a question, and the next one has not been heard yet.
      const deferred =
        !turn.keyed && !isBackchannel(turn.text) && !HELLO.test(turn.text) && readConsent(turn.text) === "other";
      return [{ type: "overheard", turn: { ...turn, deferred } }, { type: "restore" }];
    }
    this.#lastTurn = turn;
    const interrupt: TurnOutput[] =
      phase === "quiet" ? [] : [{ type: "interrupt", cause, speechStartedAtMs: turn.startedAtMs }];
    return [...interrupt, { type: "restore" }, { type: "turn", turn, cause }];
  }

  #trails({ startedAtMs }: SpokenTurn): boolean {
    const last = this.#lastTurn;
    if (!last || last.keyed || last.trailing || startedAtMs <= last.startedAtMs) return false;
    const isUnprompted = this.#shieldedAtMs !== undefined || startedAtMs < this.#agent.voiceEndsAtMs;
    return isUnprompted && startedAtMs - last.endedAtMs <= TRAILING_MS;
  }

  #noise(nowMs: number, finalOwed: boolean): TurnOutput[] {
    const soundMs = this.#utterance.sounding ? 0 : this.#soundMs;
    const wordless = this.#utterance.text === "";
    const lost = soundMs > 0 && finalOwed;
    const long = soundMs >= MISSED_SPEECH_MS && !this.#askedToRepeat;
    const missed = lost || this.#hadWords || (wordless && long);
    this.#takeWords(nowMs, nowMs);
    this.#shieldedAtMs = undefined;
    this.#soundMs = 0;
    if (!missed || this.#agent.phase !== "quiet") return this.#release();
    this.#askedToRepeat = true;
    return [...this.#release(), { type: "missed" }];
  }

  /** Lets the agent speak again, unless barge-in is still making up its mind. */
  #release(): TurnOutput[] {
    return this.#bargeIn.deadline() === undefined && !this.#keypad.open ? [{ type: "restore" }] : [];
  }

  #takeWords(nowMs: number, endedAtMs: number): SpokenTurn {
    const { text, unmasked, startedAtMs = endedAtMs } = this.#utterance;
    this.#utterance.close(nowMs);
    this.#hadWords = false;
    return { text, unmasked, keyed: false, startedAtMs, endedAtMs };
  }
}
