import type { AgentSpec } from "../agent/agent.js";
import { DEFAULT_PHRASES } from "../agent/phrases.js";
import type { Transfer } from "../agent/step.js";
import { SOFT_ONSET_MS } from "./audio-input.js";
import type { Clause } from "./controller/clause.js";
import { Conversation, type ConversationOutput } from "./controller/conversation.js";
import type { CallerTurn } from "./controller/take-turn.js";
import { type BargeInLatency, Stopwatch } from "./latency.js";
import { Lifecycle } from "./lifecycle.js";
import { type MaskedTurn, Masker } from "./masking.js";
import type { CallEffect, CallEvent, CallRecord, CallStart, EndCause } from "./protocol.js";
import { Playout, type PlayoutOutput } from "./speech/playout.js";
import { Callers, type Person } from "./turns/callers.js";
import type { AgentPhase, CallerEvent, TurnInput, TurnOutput } from "./turns/turn-taking.js";
import { Watchdog } from "./turns/watchdog.js";

/** How long a free floor is left to the caller before an agent takes it unasked. */
const OFFER_FLOOR_AFTER_MS = 300;
/** Speech that starts this soon after a reply does is no answer to it: the caller had only paused. */
const GOES_ON_MS = 800;

/** The name is stored, as the cause of any change of state. */
type Timer = readonly [name: string, dueMs: number | undefined, fire: () => void];

/**
 * One connection's core, which routes between its machines. A turn goes down from `Callers` to `Conversation`, and its
 * reply comes back through `Playout`. Whatever no machine takes is returned as an effect.
 */
export class Call {
  readonly conversation: Conversation;
  /** Whether the connection has ended in a way that leaves the conversation open. */
  #paused = false;
  readonly #spec: AgentSpec;
  readonly #start: CallStart;
  readonly #spoken: boolean;
  readonly #onPage: boolean;
  readonly #callers: Callers;
  readonly #masker: Masker;
  readonly #playout: Playout;
  readonly #watchdog: Watchdog;
  readonly #stopwatch = new Stopwatch();
  readonly #lifecycle = new Lifecycle();
  readonly #effects: CallEffect[] = [];
  #nowMs: number;
  #timeUpAtMs: number;
  /** Whether the last turn was spoken on a phone, and so may have been cut off. */
  #mayGoOn = false;
  /** Set once the reply to such a turn has begun. */
  #goesOnUntilMs: number | undefined;
  #wasWorking = false;
  /** Found again after each event and timer, since nothing else moves it. */
  #timer: Timer | undefined;

  /** Only a replay gives `recorded`, since its events have lost their words. */
  constructor(spec: AgentSpec, start: CallStart, recorded?: readonly MaskedTurn[]) {
    this.#spec = spec;
    this.#start = start;
    this.#spoken = !start.call.settings.textOnly;
    this.#onPage = start.call.channel === "browser";
    this.#nowMs = start.atMs;
    this.#timeUpAtMs = start.atMs + start.limits.maxCallMs;
    this.conversation = new Conversation(spec, start, start.memory);
    this.#callers = new Callers(start);
    this.#masker = new Masker(spec, this.conversation, recorded);
    this.#playout = new Playout({ spoken: this.#spoken, onPage: this.#onPage });
    this.#watchdog = new Watchdog(start.limits.silencePromptMs);
  }

  /** The event as it may be traced and handled. */
  screen(event: CallEvent): CallEvent {
    return this.#masker.screen(event, this.#playout.sounding);
  }

  handle(nowMs: number, event: CallEvent): CallEffect[] {
    this.#runTimers(nowMs);
    this.#nowMs = Math.max(this.#nowMs, nowMs);
    if (this.#lifecycle.stage !== "finished") this.#dispatch(event);
    this.#review(event.type);
    this.#timer = this.#nextTimer();
    return this.advance(nowMs);
  }

  /** Each timer runs at its own due time, however late it is noticed. So a trace need not record them. */
  advance(nowMs: number): CallEffect[] {
    this.#runTimers(nowMs);
    return this.#effects.splice(0);
  }

  deadline(): number | undefined {
    return this.#timer?.[1];
  }

  /** Gives an event from outside to the machine that it is for. */
  #dispatch(event: CallEvent): void {
    const { conversation } = this;
    const nowMs = this.#nowMs;
    if (event.type === "opened") this.#open();
    else if (event.type === "answered") {
      const { id, answer } = event;
      if ("provider" in answer && answer.provider && conversation.busy) this.#stopwatch.modelAnswered(answer.provider);
      this.#route(conversation.answered(nowMs, id, answer));
    } else if (event.type === "cleared") this.#record(this.#stopwatch.cleared(nowMs));
    else if (event.type === "prompts") conversation.prompts = event.prompts;
    else if (event.type === "taskReported") conversation.taskReported(event.report);
    else if (event.type === "transcript" && this.#lifecycle.stage === "last words") {
      this.#tell(event.person, event);
      if (event.final) this.#lifecycle.lastWordsCame(nowMs);
    } else if (!this.#lifecycle.live) return;
    else if (event.type === "synthesised") this.#playout.synthesised(nowMs, event.id, event);
    else if (event.type === "synthesisFailed") this.#route(this.#playout.synthesisFailed(event.id));
    else if (event.type === "markReturned") {
      const counts = this.#callers.mayReportPlayback(event.person, conversation.readBack);
      this.#route(this.#playout.markReturned(event.name, counts));
    } else if (event.type === "command") this.#route(this.#ending ? [] : conversation.command(nowMs, event.text));
    else if (event.type === "attached") this.#setPresent(event.person, true);
    else if (event.type === "detached") this.#setPresent(event.person, false);
    else if (event.type === "timeUp") this.#timeUpAtMs = nowMs;
    else if (event.type === "disconnected") this.#close(event.cause);
    else if (event.type === "recogniserFailed") {
      this.#record({ kind: "fault", where: "recogniser", reason: "no provider is left" });
      // A page can still type.
      if (!this.#onPage) this.#leave("apology");
    } else this.#hear(event.person, event);
  }

  #hear(person: Person, event: CallerEvent): void {
    const nowMs = this.#nowMs;
    if (event.type === "faintSound") this.#playout.keepClose(nowMs + SOFT_ONSET_MS);
    if (event.type === "transcript" && event.text !== "") this.#stopwatch.words(nowMs, event.provider);
    if (event.type === "speechStopped") {
      this.#effects.push({ type: "finalise", person });
      if (this.#playout.silentAt(nowMs - event.agoMs)) this.#watchdog.callerFinished(nowMs - event.agoMs, false);
    }
    this.#tell(person, event);
  }

  #tell(person: Person, input: TurnInput): void {
    const { asking } = this.conversation;
    const { endsAtMs: voiceEndsAtMs, unsentMs } = this.#playout;
    const agent = { phase: this.#phase, asking, justBegun: this.#justBegun, voiceEndsAtMs, unsentMs };
    this.#route(this.#callers.hear(this.#nowMs, person, input, agent));
  }

  /** Gives each machine's output to the next machine. */
  #route(outputs: readonly (TurnOutput | ConversationOutput | PlayoutOutput)[]): void {
    const { conversation } = this;
    const playout = this.#playout;
    const nowMs = this.#nowMs;
    for (const output of outputs) {
      switch (output.type) {
        // From the callers.
        case "hush":
          playout.hush();
          break;
        case "restore":
          playout.restore();
          break;
        case "cut":
          this.#bargedIn("sound", output.speechStartedAtMs);
          this.#route(playout.cut(nowMs));
          break;
        case "interrupt":
          this.#bargedIn(output.cause, output.speechStartedAtMs);
          this.#stopReply();
          break;
        case "stop":
          this.#stopReply(true);
          break;
        case "takeBack":
          this.#bargedIn("words", output.speechStartedAtMs);
          this.#route(playout.stop(nowMs).outputs);
          this.#route(conversation.takeBack(nowMs));
          break;
        case "stalled":
          this.#hold();
          break;
        case "missed":
          this.#route(conversation.remark(nowMs, "unclear", "ask again"));
          break;
        case "likelyEnd":
          this.#draft(this.#masker.peek(output.turn), false);
          break;
        case "turn": {
          const { endedAtMs, keyed } = output.turn;
          if (keyed) this.#watchdog.callerFinished(endedAtMs, true);
          else this.#watchdog.wordsFinished(endedAtMs);
          this.#stopwatch.turnClosed(nowMs, endedAtMs, this.#onPage && output.cause === "text");
          this.#mayGoOn = output.cause === "words" && this.#start.rejoinsTurns === true;
          this.#goesOnUntilMs = undefined;
          this.#route(conversation.turn(nowMs, this.#mask(output.turn)));
          break;
        }
        case "overheard": {
          const { startedAtMs, endedAtMs } = output.turn;
          if (playout.silentAt(endedAtMs)) this.#watchdog.wordsFinished(endedAtMs);
          // A late final that changes a closed turn's words has no sound of its own.
          this.#route(conversation.overhear(nowMs, this.#mask(output.turn, startedAtMs === endedAtMs)));
          break;
        }
        // From the conversation.
        case "say":
          this.#say(output.clause);
          break;
        case "retract":
          this.#route(playout.retract());
          break;
        case "record":
          this.#record(output.record);
          break;
        // From the playout.
        case "began":
          this.#watchdog.agentBegan();
          if (output.clause.filler) break;
          if (this.#mayGoOn) this.#goesOnUntilMs ??= nowMs + GOES_ON_MS;
          if (!this.#mayGoOn || playout.protected || nowMs >= (this.#goesOnUntilMs ?? 0))
            this.#route(conversation.replyBegan());
          this.#record(this.#stopwatch.replyBegan(nowMs, output.provider));
          break;
        case "heard": {
          const { how, clause } = output.heard;
          // What follows a whole question, a notice or the whole reply is a new turn.
          if (how !== "cut" && !clause.filler && (clause.asks || clause.notice || !playout.replying))
            this.#route(conversation.replyBegan());
          this.#route(conversation.heard(nowMs, output.heard));
          break;
        }
        case "ended":
          if (this.#phase === "quiet") this.#tellEveryone({ type: "replyEnded", asked: output.clause.asks === true });
          break;
        case "voiceFailed":
          this.#voiceFailed(output.clause);
          break;
        default:
          // A line that has closed has nothing to clear.
          if (this.#lifecycle.live || output.type !== "clear") this.#effects.push(output);
      }
    }
  }

  #tellEveryone(input: TurnInput): void {
    for (const person of this.#callers.everyone) this.#tell(person, input);
  }

  #record(record: CallRecord | undefined): void {
    if (record) this.#effects.push({ type: "record", atMs: this.#nowMs, record });
  }

  #mask(heard: CallerTurn, isRevision = false): CallerTurn {
    const { turn, effect } = this.#masker.mask(this.#nowMs, heard, isRevision);
    this.#effects.push(effect);
    this.#draft(turn, true);
    return turn;
  }

  #draft(turn: CallerTurn, closed: boolean): void {
    this.#effects.push({ type: "draft", turn, closed, before: this.conversation.fork() });
  }

  #say(clause: Clause): void {
    const { live, failed } = this.#lifecycle;
    if (!live || (failed && !clause.filler) || this.#start.silent) return;
    if (!clause.filler) this.#stopwatch.decided(this.#nowMs);
    this.#route(this.#playout.enqueue(this.#nowMs, clause));
  }

  #hold(): void {
    if (!this.#playout.holding) this.#route(this.conversation.remark(this.#nowMs, "holding"));
  }

  #bargedIn(cause: BargeInLatency["cause"], speechStartedAtMs: number): void {
    if (!this.#playout.sounding) return;
    this.#stopwatch.bargedIn(this.#nowMs, cause, speechStartedAtMs);
    this.#record(this.#lifecycle.change("interrupted", cause));
  }

  /** With `playOn`, later lines play as usual. Without it they wait for the caller's turn to end. */
  #stopReply(playOn = !this.#callers.open): void {
    const { unplayed, outputs } = this.#playout.stop(this.#nowMs);
    this.#route(outputs);
    if (playOn) this.#playout.restore();
    this.#route(this.conversation.interrupted(this.#nowMs, unplayed));
  }

  /** The apology's audio ships with the package, so it needs no voice. */
  #voiceFailed({ speaker }: Clause): void {
    this.#record({ kind: "fault", where: "voice", reason: "no audio came" });
    const apologised = this.#lifecycle.failed;
    this.#lifecycle.failed = true;
    this.#stopReply(true);
    if (apologised || typeof this.conversation.ending === "object") return;
    const text = DEFAULT_PHRASES.apology;
    this.#route(this.#playout.enqueue(this.#nowMs, { text, fixed: text, speaker, uninterruptible: true }));
  }

  get #justBegun(): boolean {
    return this.conversation.canTakeBack && this.#goesOnUntilMs !== undefined;
  }

  get #phase(): AgentPhase {
    if (!this.#lifecycle.live) return "quiet";
    if (this.conversation.canTakeBack && !this.#justBegun) return "preparing";
    if (this.#playout.protected) return "protected";
    if (this.conversation.committed) return "working";
    return this.#playout.replying || this.conversation.busy ? "speaking" : "quiet";
  }

  get #ending(): boolean {
    return this.#lifecycle.failed || this.conversation.ending !== undefined;
  }

  #runTimers(untilMs: number): void {
    for (; this.#timer; this.#timer = this.#nextTimer()) {
      const [name, dueMs = Infinity, fire] = this.#timer;
      if (dueMs > untilMs) return;
      this.#nowMs = Math.max(this.#nowMs, dueMs);
      fire();
      this.#review(name);
    }
  }

  /** Of two that are due together, the earlier in this list runs first. */
  #nextTimer(): Timer | undefined {
    const { conversation } = this;
    const { live } = this.#lifecycle;
    const { floorFreeSinceMs } = this.#watchdog;
    const timers: Timer[] = [
      ["timeout", conversation.deadline(), () => this.#route(conversation.tick(this.#nowMs))],
      ["last words", this.#lifecycle.deadline(), () => this.#drain()],
    ];
    // A sound that began in time holds the turn open until it has been judged.
    if (this.#justBegun && !this.#playout.givingWay)
      timers.push(["reply stands", this.#goesOnUntilMs, () => this.#route(conversation.replyBegan())]);
    const attended = live && !this.#callers.away;
    if (attended && conversation.wantsFloor && floorFreeSinceMs !== undefined) {
      const dueMs = floorFreeSinceMs + (this.#spoken ? OFFER_FLOOR_AFTER_MS : 0);
      timers.push(["heartbeat", dueMs, () => this.#route(conversation.floorFree(this.#nowMs))]);
    }
    const turn = live && this.#spoken ? this.#callers.nextTimer() : undefined;
    if (turn) timers.push(["turn", turn.dueMs, () => this.#tell(turn.person, { type: "timer" })]);
    if (attended && (this.#spoken || this.#onPage)) {
      const limitMs = conversation.busy || this.#ending ? undefined : this.#timeUpAtMs;
      timers.push(
        ["playout", this.#playout.deadline(), () => this.#route(this.#playout.tick(this.#nowMs))],
        ["pickup", this.#callers.pickupDeadline(), () => this.#pickedUp()],
        ["silence", this.#watchdog.deadline(), () => this.#silence()],
        ["time limit", limitMs, () => this.#leave("timeLimitGoodbye")],
      );
    }
    const next = timers.reduce((soonest, timer) =>
      (timer[1] ?? Infinity) < (soonest[1] ?? Infinity) ? timer : soonest,
    );
    return next[1] === undefined ? undefined : next;
  }

  /** Runs after every event and timer: brings what is derived from the machines up to date. */
  #review(cause: string): void {
    const { conversation } = this;
    const lifecycle = this.#lifecycle;
    const callers = this.#callers;
    // Work that ends with nothing said has no last clause to mark its end.
    if (this.#wasWorking && lifecycle.live && !conversation.busy && !this.#playout.pending)
      this.#tellEveryone({ type: "replyEnded", asked: false });
    this.#wasWorking = conversation.committed && !this.#playout.pending;
    const owing = conversation.busy || this.#playout.pending;
    if (lifecycle.live && this.#ending && !owing) {
      if (typeof conversation.ending === "object") this.#close("transferred", conversation.ending);
      else this.#close(lifecycle.failed ? "error" : "agent-hung-up");
    }
    if (lifecycle.stage === "draining" && !conversation.busy) {
      lifecycle.stage = "finished";
      this.#effects.push({ type: "finished" });
    }
    if (!lifecycle.live) return;
    callers.expect(conversation.question, conversation.readBack);
    const { sounding } = this.#playout;
    const state = sounding ? "agent-speaking" : callers.open ? "caller-speaking" : owing ? "processing" : "listening";
    this.#record(lifecycle.change(state, cause));
    const waiting = callers.away || sounding || callers.haveFloor(owing) ? "nobody" : owing ? "agent" : "caller";
    this.#watchdog.observe(this.#nowMs, waiting);
    if (callers.away || waiting === "caller") this.#stopwatch.floorFreed();
  }

  #open(): void {
    const { conversation } = this;
    const nowMs = this.#nowMs;
    const { cause, call, transferStatus = "failed" } = this.#start;
    this.#lifecycle.stage = "live";
    this.#route(conversation.resumed(nowMs, cause === "reconnected"));
    if (cause === "transfer-failed") this.#route(conversation.backFromTransfer(nowMs, transferStatus));
    if (cause !== "new") return;
    if (call.direction === "outbound" && this.#spoken) this.#callers.awaitPickup(nowMs);
    else this.#route(conversation.greet(nowMs, { answeredBy: "person" }));
  }

  #pickedUp(): void {
    const { answerer, turns = [] } = this.#callers.pickedUp(this.#nowMs) ?? {};
    if (!answerer) return;
    const masked = turns.map((turn) => this.#mask(turn));
    this.#record({ kind: "answered-by", answerer });
    this.#stopReply();
    this.#route(this.conversation.greet(this.#nowMs, { answeredBy: answerer }));
    if (answerer === "machine" || answerer === "screener") return;
    for (const turn of masked) this.#route(this.conversation.overhear(this.#nowMs, turn));
  }

  #setPresent(person: Person, connected: boolean): void {
    const { stillThere, taskWorking } = this.#spec.phrases;
    const wasAway = this.#callers.away;
    if (!this.#callers.setPresent(person, connected)) return;
    if (this.#onPage) this.#record({ kind: "presence", person, connected });
    if (this.#callers.away) this.#route(this.#playout.rewind(this.#nowMs, [stillThere, taskWorking]));
    else if (wasAway) {
      this.#playout.restore();
      this.#watchdog.callerFinished(this.#nowMs, true);
    }
  }

  #silence(): void {
    const nowMs = this.#nowMs;
    const { owesReport } = this.conversation;
    const waits = this.conversation.isPatient(nowMs);
    const verdict = this.#watchdog.onTimeout(nowMs, owesReport || waits);
    if (verdict === "give up") this.#leave("silenceGoodbye");
    else if (verdict === "hold") this.#hold();
    else if (owesReport || !waits) this.#route(this.conversation.silence(nowMs));
  }

  #leave(phrase: "apology" | "silenceGoodbye" | "timeLimitGoodbye"): void {
    if (this.#ending) return;
    this.#route(this.#playout.retract());
    this.#playout.restore();
    this.#route(this.conversation.remark(this.#nowMs, phrase, "hang up"));
    this.#lifecycle.failed = phrase === "apology";
  }

  #close(cause: EndCause, transfer?: Transfer): void {
    for (const change of this.#lifecycle.close(cause)) this.#record(change);
    this.#paused = this.#start.pauses?.includes(cause) ?? false;
    this.#stopReply();
    this.#effects.push({ type: "close", cause, ...transfer });
    const owed = this.#callers.close();
    this.#lifecycle.awaitLastWords(this.#nowMs, owed.length > 0);
    for (const person of owed) this.#effects.push({ type: "finalise", person });
  }

  #drain(): void {
    this.#pickedUp();
    this.#tellEveryone({ type: "hungUp" });
    this.#lifecycle.stage = "draining";
    this.#route(this.#paused ? this.conversation.paused() : this.conversation.ended(this.#nowMs));
  }
}
