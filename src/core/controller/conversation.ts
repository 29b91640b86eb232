import type { AgentSpec } from "../../agent/agent.js";
import type { Expectation } from "../../agent/expectation.js";
import { fill } from "../../agent/facts.js";
import type { Phrases } from "../../agent/phrases.js";
import type { Moments } from "../../agent/step.js";
import { jobIn } from "../forms/jobs.js";
import { Background, type RequestOutput } from "./background.js";
import type { Clause, Playback } from "./clause.js";
import { Context, type ContextOutput, type Ending, NO_WORDS, type Setting } from "./context.js";
import { owesReport, reEngage, takeFreeFloor } from "./heartbeat.js";
import { freshMemory, type Memory } from "./memory.js";
import { backFromTransfer, carryOn, greet, runCommand, runEndStep, specAfter } from "./moments.js";
import { noteHeard } from "./note-heard.js";
import type { ConversationRecord } from "./records.js";
import { type Answer, type Request, timeoutFor, type Work } from "./requests.js";
import { type CallerTurn, hearRights, noteCaller, readByRules, takeTurn } from "./take-turn.js";
import { interruptTask } from "./task-talk.js";
import type { TaskReport } from "./tasks.js";

export type ConversationOutput = ContextOutput | RequestOutput;

export interface OpenQuestion {
  readonly text: string | undefined;
  readonly expects?: Expectation;
  readonly private: boolean;
  readonly isRequest?: (text: string) => boolean;
}

interface Job {
  readonly work: Work;
  /** Whatever the job says is one response. */
  readonly response: number;
  waiting?: { readonly id: number; readonly request: Request; readonly deadlineMs: number };
}

/** A turn whose reply has at most just begun and which has written nothing, so that it can still be taken back. */
interface Tentative {
  readonly memory: Memory;
  readonly records: ConversationRecord[];
  /** What was played meanwhile. It follows the turn in the transcript, and outlasts it. */
  readonly played: ConversationOutput[];
  /** The same for the history, which leaves out holding phrases. */
  readonly heard: Playback[];
}

/** Runs a conversation's work one job at a time, and keeps its history to what was heard. */
export class Conversation {
  readonly #context: Context;
  readonly #background: Background;
  readonly #jobs: Job[] = [];
  #outputs: ConversationOutput[] = [];
  #tentative: Tentative | undefined;
  /** The last words that had to wait for a free floor. */
  #deferred: CallerTurn | undefined;
  /** Whether those words drew no reply, so that what the caller said while they were read is still owed one. */
  #passedOver = false;
  #requests = 0;
  #responses: number;
  /** Whether anything has happened that an agent might take a free floor for. */
  wantsFloor = false;

  constructor(spec: AgentSpec, setting: Setting, memory?: Memory) {
    this.#context = new Context(
      specAfter(spec, memory),
      setting,
      memory ?? freshMemory(spec.options.state, spec.options.name),
    );
    this.#background = new Background(this.#context, () => ++this.#requests);
    this.#responses = memory?.responses ?? 0;
  }

  get memory(): Memory {
    const { memory, floor, tasks } = this.#context;
    return { ...memory, floor: floor.memory, tasks: tasks.memory, responses: this.#responses };
  }

  set prompts(prompts: Context["prompts"]) {
    this.#context.prompts = prompts;
  }

  /** Whether the caller's audio must not be kept. */
  get offTheRecord(): boolean {
    const { recordingNotice } = this.#context.spec.options;
    return (
      this.asksInPrivate || (recordingNotice !== undefined && !this.#context.memory.notices.includes(recordingNotice))
    );
  }

  get owesReport(): boolean {
    return owesReport(this.#context);
  }

  /** Whether the caller has asked for time, and still has it. */
  isPatient(nowMs: number): boolean {
    return nowMs < (this.#context.memory.patientUntilMs ?? 0);
  }

  /** Whether more may yet come of the last turn, without another word from the caller. */
  get unsettled(): boolean {
    const { active } = this.#context.tasks;
    return this.busy || this.#background.busy || (active !== undefined && !this.#context.held);
  }

  get ending(): Ending | undefined {
    return this.#context.ending;
  }

  get busy(): boolean {
    return this.#jobs.length > 0;
  }

  /** Whether work is under way that the caller's words may not cancel. */
  get committed(): boolean {
    return this.busy && !this.#tentative && this.#jobs[0]?.waiting?.request.kind !== "reply";
  }

  get asking(): boolean {
    return this.#context.memory.question !== undefined;
  }

  get canTakeBack(): boolean {
    return this.#tentative !== undefined;
  }

  get today(): string {
    return this.#context.today;
  }

  get readBack(): Memory["readBack"] {
    return this.#context.memory.readBack;
  }

  get question(): OpenQuestion {
    const { readBack, question, history } = this.#context.memory;
    if (readBack) return { text: readBack.text, expects: { kind: "yes-no" }, private: false };
    const isRequest = this.#isRequest;
    if (!question)
      return { text: history.findLast((entry) => entry.role === "agent")?.text, private: false, isRequest };
    const { text, expects } = question;
    return { text: fill(text, this.#context.facts), expects, private: this.asksInPrivate, isRequest };
  }

  readonly #isRequest = (text: string): boolean => {
    try {
      return !this.#context.held && jobIn(this.#context, text, { ...NO_WORDS, text }) !== undefined;
    } catch {
      // A form's `requires` that throws is reported when the turn itself is read.
      return false;
    }
  };

  /** Whether the answer to the open question must be hidden. It is cheap enough to ask for each frame. */
  get asksInPrivate(): boolean {
    const { readBack, question } = this.#context.memory;
    return !readBack && (Boolean(question?.private) || question?.expects?.kind === "birth-date");
  }

  /** Whether its words must be hidden too, and not only its figures. */
  get hidesAnswer(): boolean {
    return this.asksInPrivate && this.#context.memory.question?.private !== "figures";
  }

  readByRules(turn: CallerTurn): ReturnType<typeof readByRules> {
    return readByRules(this.#context, turn);
  }

  /** A copy to try a turn on. Nothing that it does reaches this conversation. */
  fork(): Conversation {
    const copy = new Conversation(this.#context.spec, this.#context.setting, this.memory);
    copy.prompts = this.#context.prompts;
    return copy;
  }

  /** A new connection has taken the conversation up, so no task of an earlier one is running. */
  resumed(nowMs: number, wasCutOff: boolean): ConversationOutput[] {
    interruptTask(this.#context);
    if (wasCutOff) {
      this.#context.nowMs = nowMs;
      this.#context.response = ++this.#responses;
      carryOn(this.#context);
    } else this.#context.remember({ ending: undefined, confirming: undefined });
    this.wantsFloor = this.owesReport;
    return this.#drain();
  }

  greet(nowMs: number, input: Moments["start"]): ConversationOutput[] {
    return this.#start(nowMs, greet(this.#context, input));
  }

  backFromTransfer(nowMs: number, reason: string): ConversationOutput[] {
    return this.#start(nowMs, backFromTransfer(this.#context, { reason }));
  }

  command(nowMs: number, text: string): ConversationOutput[] {
    return this.#start(nowMs, runCommand(this.#context, text));
  }

  /** The connection is over, and another may take the conversation up. */
  paused(): ConversationOutput[] {
    this.#settle();
    interruptTask(this.#context);
    return this.#drain();
  }

  /** The conversation is over. The `end` step runs after the work in hand, so that it sees the final result. */
  ended(nowMs: number): ConversationOutput[] {
    interruptTask(this.#context);
    return this.#start(nowMs, runEndStep(this.#context));
  }

  turn(nowMs: number, turn: CallerTurn): ConversationOutput[] {
    this.#deferred = undefined;
    return this.#start(nowMs, takeTurn(this.#context, turn), !this.busy);
  }

  overhear(nowMs: number, turn: CallerTurn): ConversationOutput[] {
    this.#settle();
    noteCaller(this.#context, turn);
    return this.#start(nowMs, this.#overhear(turn, this.hidesAnswer));
  }

  *#overhear(turn: CallerTurn, wasPrivate: boolean): Work {
    const owed = this.#passedOver ? { ...turn, deferred: true, trailing: false } : turn;
    this.#passedOver = false;
    if (yield* hearRights(this.#context, turn)) this.#deferred = undefined;
    else if (owed.deferred && !wasPrivate) this.#deferred = owed;
  }

  *#takeDeferred(turn: CallerTurn): Work {
    const { lastSaid } = this.#context.memory;
    yield* takeTurn(this.#context, turn);
    this.#passedOver = this.#context.memory.lastSaid === lastSaid && this.#jobs.length > 1;
  }

  /** Says one of the engine's own lines, outside any turn. */
  remark(nowMs: number, phrase: keyof Phrases, then?: "ask again" | "hang up"): ConversationOutput[] {
    const context = this.#context;
    if (phrase !== "holding") this.#settle();
    const { lastSaid } = context.memory;
    context.nowMs = nowMs;
    context.response = ++this.#responses;
    context.say(context.spec.phrases[phrase], { filler: phrase === "holding", uninterruptible: then === "hang up" });
    context.remember({ lastSaid });
    if (then === "ask again") context.askAgain();
    if (then === "hang up") context.ending ??= "hang-up";
    return this.#drain();
  }

  silence(nowMs: number): ConversationOutput[] {
    this.#settle();
    this.#context.nowMs = nowMs;
    this.#context.response = ++this.#responses;
    reEngage(this.#context);
    this.wantsFloor = true;
    return this.#drain();
  }

  answered(nowMs: number, id: number, answer: Answer): ConversationOutput[] {
    if (this.#jobs[0]?.waiting?.id === id) this.#run(nowMs, answer);
    else if (this.#background.answered(id, answer)) this.wantsFloor = true;
    return this.#drain();
  }

  deadline(): number | undefined {
    return this.#jobs[0]?.waiting?.deadlineMs;
  }

  tick(nowMs: number): ConversationOutput[] {
    const waiting = this.#jobs[0]?.waiting;
    if (!waiting || waiting.deadlineMs > nowMs) return [];
    return this.answered(nowMs, waiting.id, {
      status: waiting.request.kind === "perform" ? "unknown" : "failed",
      reason: `no answer in ${timeoutFor(waiting.request)} ms`,
    });
  }

  /** The reply is under way, so its turn stands. */
  replyBegan(): ConversationOutput[] {
    this.#settle();
    return this.#drain();
  }

  /** Forgets the last turn, because the caller had not finished it. */
  takeBack(nowMs: number): ConversationOutput[] {
    if (!this.#tentative) return [];
    this.#context.memory = this.#tentative.memory;
    this.#context.ending = undefined;
    for (const heard of this.#tentative.heard) noteHeard(this.#context, nowMs, heard);
    this.#outputs.push(...this.#tentative.played);
    this.#tentative = undefined;
    this.#abandon(this.#jobs.shift());
    return this.#drain();
  }

  /** The rest of the reply will not be played. Reads and writes go on; only a streaming reply stops. */
  interrupted(nowMs: number, unplayed: readonly Clause[]): ConversationOutput[] {
    this.#settle();
    const unsaid = unplayed.filter(({ asks, filler, unguarded }) => !asks && !filler && !unguarded);
    if (unplayed.length > 0) this.#context.remember({ unsaid });
    if (this.#jobs[0]?.waiting?.request.kind === "reply") {
      this.#abandon(this.#jobs.shift());
      this.#run(nowMs);
    }
    return this.#drain();
  }

  heard(nowMs: number, heard: Playback): ConversationOutput[] {
    const outputs = this.#tentative?.played ?? this.#outputs;
    this.#tentative?.heard.push(heard);
    outputs.push({ type: "record", record: noteHeard(this.#context, nowMs, heard) });
    return this.#drain();
  }

  /** The report has been stored. It waits for a free floor. */
  taskReported(report: TaskReport): void {
    this.#context.tasks.reported(report);
    this.wantsFloor = true;
  }

  /** Call it when `wantsFloor` and the floor is free. */
  floorFree(nowMs: number): ConversationOutput[] {
    this.#settle();
    this.#context.nowMs = nowMs;
    const requests = this.#background.advance();
    // Words that came before a private question would be taken for its answer.
    const turn = this.hidesAnswer ? undefined : this.#deferred;
    this.#deferred = undefined;
    const work = turn ? this.#takeDeferred(turn) : takeFreeFloor(this.#context);
    const outputs = [...requests, ...this.#start(nowMs, work)];
    this.wantsFloor = outputs.some(({ type }) => type === "say");
    return outputs;
  }

  #start(nowMs: number, work: Work, tentatively = false): ConversationOutput[] {
    this.#settle();
    if (tentatively) this.#tentative = { memory: this.#context.memory, records: [], played: [], heard: [] };
    if (this.#jobs.push({ work, response: ++this.#responses }) === 1) this.#run(nowMs);
    return this.#drain();
  }

  #run(nowMs: number, firstAnswer?: Answer): void {
    this.#context.nowMs = nowMs;
    for (let answer = firstAnswer, job = this.#jobs[0]; job; answer = undefined, job = this.#jobs[0]) {
      this.#context.response = job.response;
      const next = this.#resume(job, answer);
      if (next === "more" && job.waiting) {
        job.waiting = { ...job.waiting, deadlineMs: nowMs + timeoutFor(job.waiting.request) };
        return;
      }
      this.#abandon(job);
      if (typeof next === "object") {
        if (next.kind === "perform") this.#settle();
        this.#collect();
        job.waiting = { id: ++this.#requests, request: next, deadlineMs: nowMs + timeoutFor(next) };
        this.#outputs.push({ type: "request", id: job.waiting.id, request: next });
        return;
      }
      this.#jobs.shift();
      this.wantsFloor = true;
    }
  }

  /** An agent's own code runs in here. If it throws, the caller is told and the conversation goes on. */
  #resume(job: Job, answer: Answer | undefined): Request | "more" | undefined {
    try {
      return (answer ? job.work.next(answer) : job.work.next()).value ?? undefined;
    } catch (error) {
      const context = this.#context;
      context.record({ kind: "fault", where: "agent", reason: error instanceof Error ? error.message : String(error) });
      context.emit(context.voiced(context.spec.phrases.failed));
      return undefined;
    }
  }

  #abandon(job: Job | undefined): void {
    if (job?.waiting && job.waiting.request.kind !== "perform")
      this.#outputs.push({ type: "abandon", id: job.waiting.id });
  }

  #settle(): void {
    this.#collect();
    const { records = [], played = [] } = this.#tentative ?? {};
    this.#tentative = undefined;
    for (const record of records) this.#commit(record);
    this.#outputs.push(...played);
  }

  #commit(record: ConversationRecord): void {
    if (record.kind === "floor") this.#context.floor.accept(record.decision, this.#context.nowMs);
    this.#outputs.push({ type: "record", record });
  }

  #collect(): void {
    for (const output of this.#context.outputs.splice(0)) {
      if (output.type === "settle") this.#settle();
      else if (output.type !== "record") this.#outputs.push(output);
      else if (this.#tentative) this.#tentative.records.push(output.record);
      else this.#commit(output.record);
    }
  }

  #drain(): ConversationOutput[] {
    this.#collect();
    const outputs = this.#outputs;
    this.#outputs = [];
    return outputs;
  }
}
