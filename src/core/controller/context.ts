import { type AgentSpec, type Persona, SPEED } from "../../agent/agent.js";
import { type Facts, fill } from "../../agent/facts.js";
import type { Extractor } from "../../agent/pipeline.js";
import type { CallInfo, Line, Outcome, Situation } from "../../agent/step.js";
import { wallClock } from "../../language/calendar.js";
import { splitSentences } from "../../language/sentences.js";
import { Floor } from "../polyphon/floor.js";
import { type Clause, fixedPart, fixedTexts } from "./clause.js";
import { guardSentence, type Objection, type Sources } from "./guard.js";
import type { HistoryEntry, Memory, ReadBack, Words } from "./memory.js";
import type { ConversationRecord } from "./records.js";
import { hideSecrets } from "./secrets.js";
import { type TaskOrder, Tasks } from "./tasks.js";

export interface Setting {
  readonly call: CallInfo;
  readonly hasModel: boolean;
  readonly hasEmbedder: boolean;
  readonly hasSpeechModel?: boolean;
  readonly hasHead?: boolean;
  /** There is no phone call to put through. */
  readonly cannotTransfer?: boolean;
  /** The server's zone, for an agent that names none. */
  readonly timeZone: string;
}

export type Ending = NonNullable<Outcome<unknown>["end"]>;

export type ContextOutput =
  | { readonly type: "say"; readonly clause: Clause }
  /** Drops the queued clauses that have not begun, other than those that must be heard. */
  | { readonly type: "retract" }
  | { readonly type: "record"; readonly record: ConversationRecord }
  | { readonly type: "task"; readonly order: TaskOrder };

const KEPT_ENTRIES = { speechModel: 28, otherwise: 10 };
const KEPT_FOR_GUARD = { writes: 6, statements: 12 };
const PATIENCE_MS = 120_000;
const MAX_RECENT_LINE_CHARS = 200;

type Marks = Pick<Clause, "owed" | "asks" | "filler" | "uninterruptible" | "readBack" | "unfinished">;

const ANNOUNCES_TRANSFER =
  /\b(connect|transfer|put|pass|hand|patch)\w* (you|your call|this call)\b(?!')|\b(connecting|transferring)\b|^(please )?(hold|stay on the line|one moment)\b/i;

/** A result that speaks of a transfer does not outlast one that never happened. */
export function untransferred(result: string | undefined): string | undefined {
  return result?.toLowerCase().includes("transferred") ? "transfer-failed" : result;
}

export const NO_WORDS: Words = { text: "", keyed: false, asked: undefined };

/** Where conversation logic reads and writes. Every sentence leaves through here, and so through the guard. */
export class Context {
  readonly spec: AgentSpec;
  readonly setting: Setting;
  memory: Memory;
  nowMs = 0;
  ending: Ending | undefined;
  /** "settle" says that the turn can no longer be taken back. */
  readonly outputs: (ContextOutput | { readonly type: "settle" })[] = [];
  readonly floor: Floor;
  readonly tasks: Tasks;
  /** The number of the response that is being made. */
  response = 0;
  /** What each prompt function last returned, by its persona's name. */
  prompts: Readonly<Record<string, string>> = {};

  constructor(spec: AgentSpec, setting: Setting, memory: Memory) {
    this.spec = spec;
    this.setting = setting;
    this.memory = memory;
    this.floor = new Floor(spec.personas, memory.floor);
    this.tasks = new Tasks(memory.tasks);
  }

  get forbidden(): readonly (string | RegExp)[] {
    return this.spec.options.forbid?.(this.memory.state) ?? [];
  }

  get today(): string {
    return this.wallClock.date;
  }

  get wallClock(): ReturnType<typeof wallClock> {
    const { call, timeZone } = this.setting;
    const given = this.spec.options.timeZone;
    const own = typeof given === "function" ? given(this.memory.state) : given;
    return wallClock(this.nowMs, own ?? call.settings.timeZone ?? timeZone);
  }

  get prompt(): string | undefined {
    const { name, prompt } = this.persona;
    return typeof prompt === "function" ? this.prompts[name] : prompt;
  }

  /** Whether the speaker awaits an answer that only they can use. */
  get held(): boolean {
    const { readBack, question } = this.memory;
    return readBack !== undefined || (question?.id !== undefined && question.holdsFloor !== false);
  }

  get facts(): Facts {
    const { form, facts } = this.setting.call.outreach ?? {};
    // A write may have changed what a form's reminder was about.
    const told = form && this.memory.bindingWrites > 0 ? undefined : facts;
    return { ...told, ...this.spec.options.facts?.(this.memory.state), ...this.memory.formFacts };
  }

  get persona(): Persona {
    return this.spec.personas.find(({ name }) => name === this.memory.speaker) ?? this.spec.options;
  }

  /** A question that was cut off before its first word has not been asked. */
  get asked(): string | undefined {
    const { readBack, question, questionHeard } = this.memory;
    return readBack ? "read-back" : questionHeard ? question?.id : undefined;
  }

  situation({ extracted = {}, ...words }: Words): Situation<unknown> {
    const { state, notices } = this.memory;
    return {
      state,
      notices,
      ...words,
      call: this.setting.call,
      nowMs: this.nowMs,
      today: this.today,
      speaker: this.persona.name,
      task: this.tasks.active?.name,
      extracted: <Result>({ name }: Extractor<Result>) =>
        new Map(Object.entries(extracted)).get(name) as Result | undefined,
    };
  }

  /** A line as a model may see it. */
  forModel(entry: HistoryEntry): string {
    const secrets = this.spec.options.secrets?.(this.memory.state);
    return secrets ? hideSecrets(entry, secrets, this.today) : entry.text;
  }

  /** Whether a model folds the oldest of the history into a summary. */
  get summarises(): boolean {
    return this.setting.hasModel && this.spec.personas.some(({ prompt }) => prompt);
  }

  /** The history, less what nothing will read again. It is stored many times a minute, so it must not grow with the call. */
  get usefulHistory(): readonly HistoryEntry[] {
    const { history } = this.memory;
    if (this.summarises) return history;
    return history.slice(-(this.setting.hasSpeechModel ? KEPT_ENTRIES.speechModel : KEPT_ENTRIES.otherwise));
  }

  /** Quoting keeps a caller's words from passing as another speaker's line. */
  recentLines(count: number): string[] {
    return this.memory.history
      .slice(-count)
      .map(
        (entry) =>
          `${entry.role === "agent" ? entry.speaker : "caller"}: ${JSON.stringify(this.forModel(entry).slice(0, MAX_RECENT_LINE_CHARS))}`,
      );
  }

  /** State is shared, so whoever takes the floor knows who is calling and all that has been collected. */
  giveFloor(name: string | undefined): void {
    if (name === undefined) return;
    if (!this.spec.personas.some((persona) => persona.name === name)) throw new Error(`"${name}" is not in the team.`);
    const { introduced = [], lastSaid } = this.memory;
    this.remember({ speaker: name });
    const { greeting } = this.persona;
    if (!greeting || name === this.spec.options.name || introduced.includes(name)) return;
    this.say(greeting);
    this.remember({ introduced: [...introduced, name], lastSaid });
  }

  /** The caller has asked for a moment, so their silence is no cause to prompt them or hang up. */
  giveTime(): void {
    this.remember({ patientUntilMs: this.nowMs + PATIENCE_MS });
  }

  remember(change: Partial<Memory>): void {
    this.memory = { ...this.memory, ...change };
  }

  record(record: ConversationRecord): void {
    this.outputs.push({ type: "record", record });
  }

  /** Takes an outcome's state and stores its checks, without speaking. */
  adopt(step: string, outcome: Outcome<unknown>): void {
    if (outcome.state !== undefined) this.remember({ state: outcome.state });
    if (outcome.result !== undefined) this.remember({ result: outcome.result });
    if (outcome.form !== undefined) this.remember({ opening: outcome.form, question: undefined, readBack: undefined });
    if (outcome.voice !== undefined || outcome.speed !== undefined) this.#restyle(outcome);
    for (const check of outcome.checks ?? []) this.record({ kind: "check", action: step, ...check });
  }

  /** Speaks an outcome, and returns whether it hands the turn back or ends the call. */
  present(outcome: Outcome<unknown>, marks: Marks = {}): boolean {
    if (this.ending !== undefined) return true;
    const closing = outcome.end === undefined ? {} : { uninterruptible: true };
    const lines = [outcome.say ?? []].flat();
    const [number] = typeof outcome.end === "object" ? [outcome.end.transferTo].flat() : [];
    if (typeof outcome.end === "object" && !number) throw new Error("transferTo has no number. Give it at least one.");
    if (number && this.setting.cannotTransfer) this.#refer(lines, number, { ...marks, ...closing });
    else for (const line of lines) this.say(line, { ...marks, ...closing });
    this.ending = outcome.end;
    if (outcome.end) this.remember({ ending: outcome.end });
    if (!outcome.end) this.giveFloor(outcome.handOff);
    if (outcome.ask === "again" && !outcome.end) return this.askAgain();
    const given = outcome.ask === "again" || outcome.end ? undefined : outcome.ask;
    const { anythingElse, howCanIHelp } = this.spec.phrases;
    const isIdle = (given?.text === anythingElse || given?.text === howCanIHelp) && !this.memory.writes?.length;
    const asked = (isIdle && this.memory.reminder) || given;
    const question =
      this.memory.formFollows && (asked?.id === undefined || asked.holdsFloor === false) ? undefined : asked;
    if (!question && !outcome.end && outcome.say === undefined) return false;
    this.remember({ question, questionHeard: false, readBack: undefined });
    if (question) this.say(question.text, { asks: true });
    return question !== undefined || outcome.end !== undefined;
  }

  askAgain(): boolean {
    const { readBack, question } = this.memory;
    if (readBack) this.readBack(readBack);
    else if (question) this.say(question.text, { asks: true });
    return (readBack ?? question) !== undefined;
  }

  /** Each reading has a number of its own, so that only this one's mark can make a yes count. */
  readBack({ step, input, words, template }: Pick<ReadBack, "step" | "input" | "words" | "template">): void {
    const number = this.memory.readBacks + 1;
    const text = fill(template, this.facts);
    this.record({ kind: "read-back", action: step, number, text });
    const allowed = this.say(template, { asks: true, readBack: number });
    const readBack = allowed ? { number, step, input, words, template, text } : undefined;
    this.remember({ readBack, readBacks: number, question: undefined });
  }

  /** Says a template. If the guard refuses any of it, none of it is said, and false is returned. */
  say(line: Line, { readBack, ...marks }: Marks = {}): boolean {
    const { text, notice, uninterruptible } = typeof line === "string" ? { text: line } : line;
    const sentences = splitSentences(text);
    if (!sentences.every((sentence) => this.#allows(sentence))) return false;
    for (const [index, sentence] of sentences.entries()) {
      const fixed = fixedPart(sentence);
      this.emit({
        ...this.#clause(sentence),
        ...(fixed !== undefined && fixedTexts(this.spec).has(fixed) && { fixed }),
        ...(uninterruptible && { uninterruptible }),
        ...(index === sentences.length - 1 && { notice, readBack }),
        ...marks,
      });
    }
    return true;
  }

  /**
   * Says one sentence that a model wrote, or returns why the guard refused it. It is guarded whole, even if its opening
   * has been said.
   */
  sayFromModel(sentence: string, sources: Sources, marks: Marks = {}, saidChars = 0): Objection | undefined {
    const objection = this.check(sentence, sources);
    const clause = { ...this.#clause(sentence.slice(saidChars).trim()), ...marks, fromModel: true };
    if (objection || !/[\p{L}\p{N}]/u.test(clause.text)) return objection;
    this.record({ kind: "check", action: "say", rule: "guard", verdict: "allow", reason: clause.text });
    this.emit(clause);
    return undefined;
  }

  /** What the guard has against a sentence. Only one that a model wrote has `sources`. */
  objection(sentence: string, sources?: Sources): Objection | undefined {
    const { facts, forbidden, today, memory } = this;
    const { history, writes, stated } = memory;
    const findings = memory.findings?.map(({ tool, text }) => `${tool.replace(/[_-]/g, " ")}: ${text}`).join("\n");
    const grounds = sources && { findings, ...sources, history, writes, stated };
    return guardSentence(sentence, { facts, forbidden, today }, grounds);
  }

  /** Guards a sentence, and stores a refusal. */
  check(sentence: string, sources?: Sources): Objection | undefined {
    const objection = this.objection(sentence, sources);
    if (objection)
      this.record({ kind: "check", action: "say", rule: "guard", verdict: "block", reason: objection.reason });
    return objection;
  }

  /** Says something true in place of a refused sentence. */
  apologise({ phrase }: Objection): void {
    const line = this.spec.phrases[phrase];
    if (this.memory.lastSaid.at(-1)?.text !== line) this.emit({ ...this.voiced(line), fixed: line });
  }

  /** Call it once the caller has been told how the write came out. */
  noteWrite(action: string, terms: string): void {
    const { writes = [], stated = [] } = this.memory;
    const write = {
      action,
      terms: `${terms} ${this.spec.actions.get(action)?.description ?? ""}`,
      said: stated.join(" "),
    };
    this.remember({ writes: [...writes, write].slice(-KEPT_FOR_GUARD.writes) });
  }

  /** Sends on a clause that has passed the guard. */
  emit(clause: Clause): void {
    const { lastSaid, stated = [] } = this.memory;
    if (!clause.asks && !clause.filler && !clause.unguarded) {
      this.remember({ lastSaid: [...lastSaid, clause] });
      // Of a model's sentences, only a task's result is owed.
      if (!clause.fromModel || clause.owed)
        this.remember({ stated: [...stated, clause.text].slice(-KEPT_FOR_GUARD.statements) });
    }
    this.outputs.push({ type: "say", clause: { ...clause, response: this.response } });
  }

  /** A clause of this text as it stands, in the speaker's voice. */
  voiced(text: string): Clause {
    const { name, voice, speed } = this.persona;
    return { text, speaker: name, voice, speed, ...this.memory.styles?.[name] };
  }

  /** Gives the number in place of the transfer. Whatever else the agent had to say is still said. */
  #refer(lines: readonly Line[], number: string, marks: Marks): void {
    for (const line of lines) {
      const whole = typeof line === "string" ? { text: line } : line;
      const kept = splitSentences(whole.text).filter((sentence) => !ANNOUNCES_TRANSFER.test(sentence));
      this.say({ ...whole, text: kept.join(" ") }, marks);
    }
    const written = number.replace(/^\+1(\d{3})(\d{3})(\d{4})$/, "$1-$2-$3");
    this.emit({ ...this.voiced(this.spec.phrases.cannotTransfer.replace("{number}", () => written)), ...marks });
    this.remember({ result: untransferred(this.memory.result) });
  }

  #clause(sentence: string): Clause {
    return this.voiced(fill(sentence, this.facts));
  }

  #restyle(change: Outcome<unknown>): void {
    const { speaker, ...before } = this.voiced("");
    const { voice = before.voice, speed: wanted = before.speed ?? 1 } = change;
    // Each speed has its own copy of the shared audio, so there are only so many.
    const speed = Math.round(Math.min(SPEED.most, Math.max(SPEED.least, wanted || 1)) * 20) / 20;
    this.remember({ styles: { ...this.memory.styles, [speaker]: { voice, speed } } });
  }

  #allows(sentence: string): boolean {
    const objection = this.check(sentence);
    if (objection) this.apologise(objection);
    return !objection;
  }
}
