import { hash } from "node:crypto";
import type { Sql, WriteTools } from "../agent/services.js";
import type { CallInfo } from "../agent/step.js";
import { freshMemory, type Memory } from "../core/controller/memory.js";
import { type Answer, reasonOf, type StepContext } from "../core/controller/requests.js";
import type { CallRecord } from "../core/protocol.js";
import type { TraceEntry } from "../core/trace.js";
import { messageOf } from "../errors.js";
import { sleep, together } from "../providers/clock.js";
import { type Batch, storeBatch } from "../store/call-batch.js";
import { closeLeg, type LegEnding } from "../store/calls.js";
import { WatchedSql } from "../store/outage.js";
import { openStaffTask } from "../store/staff-tasks.js";
import type { Node } from "./cluster/node.js";
import { type CommitOptions, commitWrite } from "./commit.js";

/** A right that a caller has used, as plain JSON: enough to carry it out after the call and its process have gone. */
export interface Right {
  readonly action: string;
  readonly context: Omit<StepContext, "extracted">;
  readonly extracted: Readonly<Record<string, unknown>>;
  /** Absent if its `load` and `decide` have yet to run. */
  readonly decided?: { readonly loaded: unknown };
}

export interface PendingWrite {
  readonly action: string;
  /** A binding write's lasting name. One that has been committed under this name is not run again. */
  readonly binding: string | undefined;
  /** A right is stored whatever becomes of the leg, the node or the database. */
  readonly right?: Right | undefined;
  run(tools: WriteTools): Promise<unknown>;
}

export const DRY_RUN =
  "It was not run, since this simulated call may make no real writes. To allow them, add --perform to call or load.";

const FINAL_RETRIES_MS = [1_000, 5_000, 15_000];
/** Entries that are stored without waiting for a record, and the most that may wait on a database in trouble. */
const TRACE = { flushEvery: 500, maxWaiting: 10_000 };

export interface JournalOptions extends CommitOptions {
  /** Absent outside a server, where nothing is kept on disk. */
  readonly node?: Node | undefined;
  readonly traceMs: number;
  /** How long records gather before they are stored. A write stores them at once. */
  readonly flushMs: number;
}

/** A leg that is run again if it is cut short. The conversation's memory and its end are stored only when it finishes. */
export interface WholeLeg {
  /** What each step has read, by this run or an earlier one. A write changes what would be read, and so be decided. */
  readonly loads: Record<string, { readonly value: unknown }>;
  withWrite(sql: Sql): Promise<unknown>;
  withEnd(sql: Sql): Promise<unknown>;
}

/** What a leg's journal is told by, and tells, whoever opened the leg. */
export interface LegOptions {
  /** What the leg's writes are named after, such as the text that it answers, so that running it again repeats none. */
  readonly writeKey?: string | undefined;
  readonly whole?: WholeLeg | undefined;
  readonly firstSeq?: number;
  /** A later leg has taken the lease. */
  readonly superseded?: () => void;
  /** A step failed for want of the database. */
  readonly disturbed?: (() => void) | undefined;
}

const WORDLESS = new Set<CallRecord["kind"]>([
  "state",
  "latency",
  "typed-latency",
  "barge-in",
  "consent",
  "write",
  "drafts",
  "answered-by",
]);

/** A policy's check is kept even for an anonymous call, but the guard's quotes the sentence. */
function holdsWords(record: CallRecord): boolean {
  return record.kind === "check" ? record.rule === "guard" : !WORDLESS.has(record.kind);
}

/**
 * Stores one leg of a conversation in batches, one at a time. Nothing leaves the buffer until its batch has committed.
 * Only `load` rejects.
 */
export class Journal {
  readonly sql: Sql;
  readonly #watched: WatchedSql;
  readonly #options: JournalOptions & LegOptions;
  readonly #call: CallInfo;
  readonly #leg: number;
  readonly #records: Batch["records"][number][] = [];
  readonly #trace: TraceEntry[] = [];
  #seq: number;
  #finishing = false;
  #traced = 0;
  readonly #counts = new Map<string, number>();
  #memory: Memory | undefined;
  #ending: LegEnding | undefined;
  #cancelFlush: (() => void) | undefined;
  #lastStore: Promise<unknown> = Promise.resolve();
  /** A flush that has not begun. It will take everything, so there is never need of a second. */
  #nextStore: Promise<boolean> | undefined;
  #isTracing: boolean;

  constructor(call: CallInfo, leg: number, options: JournalOptions & LegOptions) {
    this.#watched = new WatchedSql(options.database);
    this.sql = { query: this.#watched.query };
    this.#options = options;
    this.#call = call;
    this.#leg = leg;
    this.#seq = options.firstSeq ?? 0;
    this.#isTracing = !call.settings.anonymous;
  }

  record(atMs: number, record: CallRecord): void {
    if (record.kind === "fault" && this.#watched.troubled) this.#options.disturbed?.();
    if (this.#call.settings.anonymous && holdsWords(record)) return;
    this.#records.push({ seq: ++this.#seq, atMs, record });
    this.#flushSoon();
  }

  /** Every call's flush falls at the same moment, so that their batches share a statement. */
  #flushSoon(): void {
    const { clock, flushMs } = this.#options;
    const nowMs = clock.nowMs();
    this.#cancelFlush ??= together(clock, nowMs + flushMs - (nowMs % flushMs || 0), () => void this.flush());
  }

  trace(entry: TraceEntry): void {
    if (!this.#isTracing) return;
    // It ends before an event, and never resumes, so what there is of it still replays.
    if ("event" in entry && this.#trace.length >= TRACE.maxWaiting) {
      this.#isTracing = false;
      this.#options.log.warn({ call: this.#call.id }, "The database is far behind, so the call's trace ends here.");
    } else if (this.#trace.push(entry) % TRACE.flushEvery === 0) this.#flushSoon();
  }

  remember(memory: Memory): void {
    this.#memory = this.#call.settings.anonymous ? { ...freshMemory(null, ""), result: memory.result } : memory;
  }

  /** Stores how the leg ended, which the carrier's next request depends on. */
  async closed(how: Omit<LegEnding, "atMs">): Promise<void> {
    this.#ending = { ...how, atMs: this.#options.clock.nowMs() };
    await this.flush();
  }

  async finished(): Promise<void> {
    const { clock, log, node } = this.#options;
    this.#finishing = true;
    for (const delayMs of FINAL_RETRIES_MS) {
      if (await this.flush()) return;
      await sleep(clock, delayMs);
    }
    if (await this.flush()) return;
    if (node) await node.spool.keep({ kind: "record", batch: this.#batch(), ending: this.#ending }).postpone();
    else log.error({ call: this.#call.id }, "The end of the call's record was lost.");
  }

  /** Runs a step's `load`, unless an earlier try at this leg has. */
  async load(step: string, read: () => Promise<unknown>): Promise<unknown> {
    const loads = this.#options.whole?.loads;
    if (!loads) return read();
    const name = this.#counted(`load:${step}`);
    loads[name] ??= { value: await read() };
    return loads[name].value;
  }

  /** Commits the write together with everything recorded so far. */
  async write({ action, binding, right, run }: PendingWrite): Promise<Answer> {
    const call = this.#call;
    if (call.settings.dryRun) return { status: "failed", reason: DRY_RUN };
    const key = binding ? `${call.id}:${hash("sha256", binding).slice(0, 16)}` : this.#nextKey(action);
    const diskCopy = right && this.#options.node?.spool.keep({ ...right, kind: "right", key });
    const { answer, outage } = await commitWrite(this.#options, {
      call,
      key,
      action,
      binding: binding !== undefined,
      epoch: right ? undefined : this.#leg,
      run,
      // The trace is left to the flushes, so that its parts never overlap.
      alongside: async (sql) => {
        await storeBatch(sql, { ...this.#batch(), trace: [] });
        await this.#options.whole?.withWrite(sql);
      },
    });
    if (!diskCopy || !outage) {
      void diskCopy?.discard();
      return answer;
    }
    await diskCopy.postpone();
    return { status: "unknown", reason: `It is kept on disk until the database is back. ${reasonOf(answer)}` };
  }

  /** Keeps a right whose `load` has failed for later, if the database is why. Undefined if it is not kept. */
  postpone(right: Right): Promise<void> | undefined {
    if (!this.#watched.troubled || this.#call.settings.dryRun) return undefined;
    return this.#options.node?.spool.keep({ ...right, kind: "right", key: this.#nextKey(right.action) }).postpone();
  }

  #nextKey(action: string): string {
    const { writeKey } = this.#options;
    return this.#counted(writeKey ? `${writeKey}:${action}` : `${this.#call.id}:${this.#leg}`);
  }

  #counted(stem: string): string {
    const count = (this.#counts.get(stem) ?? 0) + 1;
    this.#counts.set(stem, count);
    return `${stem}.${count}`;
  }

  get #heldBack(): boolean {
    return this.#options.whole !== undefined && !this.#finishing;
  }

  async #close(sql: Sql, ending: LegEnding): Promise<void> {
    const call = this.#call;
    await closeLeg(sql, call.id, this.#leg, ending);
    if (ending.transferTo && (call.channel === "sms" || call.channel === "browser")) {
      const note = `They could not be put through to ${[ending.transferTo].flat()[0]} by ${call.channel}, and were given that number.`;
      await openStaffTask(sql, call, { kind: "callback", note }, ending.atMs);
    }
    await this.#options.whole?.withEnd(sql);
  }

  #batch(): Batch {
    const { clock, traceMs } = this.#options;
    return {
      callId: this.#call.id,
      leg: this.#leg,
      records: [...this.#records],
      traceFrom: this.#traced,
      trace: [...this.#trace],
      traceExpiresAtMs: clock.nowMs() + traceMs,
      memory: this.#heldBack ? undefined : this.#memory,
    };
  }

  /** Resolves to whether everything recorded so far could be stored. What was not stays for the next flush. */
  flush(): Promise<boolean> {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    this.#nextStore ??= this.#lastStore.then(async () => {
      this.#nextStore = undefined;
      const { database, log } = this.#options;
      const batch = this.#batch();
      const ending = this.#heldBack ? undefined : this.#ending;
      try {
        const together = ending && this.#options.whole;
        const { superseded } = together
          ? await database.transaction((sql) => this.#close(sql, ending).then(() => storeBatch(sql, batch)))
          : await storeBatch(database, batch);
        this.#records.splice(0, batch.records.length);
        this.#traced += this.#trace.splice(0, batch.trace.length).length;
        if (ending && !together) await this.#close(database, ending);
        if (ending) this.#ending = undefined;
        if (superseded) this.#options.superseded?.();
        return true;
      } catch (error) {
        log.warn({ call: this.#call.id }, `The call's record could not be stored yet: ${messageOf(error)}`);
        return false;
      }
    });
    this.#lastStore = this.#nextStore;
    return this.#nextStore;
  }
}

type Written = Readonly<Record<string, string | undefined>>;

/** A text as any carrier hands it in. */
export interface InboundText {
  /** The carrier's own. A text is answered once, however often it is delivered. */
  readonly id: string;
  readonly carrier: string;
  readonly from: string;
  readonly to: string | undefined;
  readonly body: string;
  /** Set if the carrier has recognised a keyword, and answered it. */
  readonly keyword?: "STOP" | "START" | "HELP" | undefined;
  readonly simulated: boolean;
  /** Whether a simulated text runs `perform`. Unset, it does only where no real senders are answered. */
  readonly perform?: boolean | undefined;
  /** The connection's settings, as the operator wrote them. */
  readonly connection?: Written;
}

/** What a node keeps on its disk until the database has it. The next release may read it, so only add to it. */
export type Postponed =
  | (Right & { readonly kind: "right"; readonly key: string })
  | { readonly kind: "inbound-text"; readonly text: InboundText; readonly atMs: number }
  /** A text as the first release kept it. */
  | {
      readonly kind: "text";
      readonly webhook: { readonly fields: Written; readonly query: Written; readonly simulated: boolean };
      readonly atMs: number;
    }
  /** Another node has a text from this number on its disk. */
  | { readonly kind: "heard"; readonly node: string; readonly phone: string }
  | { readonly kind: "record"; readonly batch: Batch; readonly ending: LegEnding | undefined };
