import { readFileSync } from "node:fs";
import { type Agent, specOf } from "../agent/agent.js";
import { readConnection } from "../agent/connection.js";
import type { DialRequest } from "../agent/outreach.js";
import type { OutgoingMessage, Sql } from "../agent/services.js";
import { decodeText } from "../agent/text-file.js";
import { messageOf, ReadbackError } from "../errors.js";
import type { EndedCall } from "../providers/observations.js";
import { readEndedCall } from "../runtime/ended-call.js";
import { ofKind } from "../store/call-history.js";
import type { Database } from "../store/database.js";
import { createTables, migrate, type Schema } from "../store/migrate.js";
import { type OutreachRow, scheduleOutreach } from "../store/outreach.js";
import { stopDatabaseTimer, testDatabase } from "../store/test-database.js";
import { storedEmbedder } from "./meaning.js";
import { scriptOf, type TestModel } from "./model.js";
import { withRealWorkPaced } from "./real-work.js";
import { SIMULATED } from "./simulator/carrier.js";
import { parseFixture } from "./simulator/fixture.js";
import { CallerId, type TransferOutcomes } from "./simulator/network.js";
import { ENDED_BY, missedExpectations, runSteps } from "./simulator/run-fixture.js";
import { scriptedModel } from "./simulator/scripted-model.js";
import { rasp } from "./simulator/scripted-speech.js";
import { VirtualCall } from "./simulator/virtual-call.js";
import { runToEnd } from "./simulator/virtual-engine.js";

/** A fixture's `play` step is a noise of this length, since no recogniser is there to hear its file. */
const NOISE_MS = 400;
/** Long enough for a task's report or a teammate to follow a reply. */
const REACTION_MS = 1_000;

export interface TestOptions {
  /** The caller's number with its country code, or "anonymous". */
  readonly from?: string;
  /** When the call begins. The default is Wednesday 11 March 2026, at 11 in the morning in New York. */
  readonly now?: Date;
  /** The connection's settings, as in a webhook's query. */
  readonly connection?: Readonly<Record<string, string>>;
  /** Makes it a call that the server placed, about this reference. */
  readonly outbound?: string;
  /** Makes it the call that this request asks for, such as one of an earlier call's `dials`. A text is tried as a call. */
  readonly dial?: Partial<DialRequest> | undefined;
  /** How a transfer goes, or a list with one outcome for each number. */
  readonly transfer?: TransferOutcomes;
  readonly model?: TestModel;
  /** The plug-ins whose tables the agent uses. */
  readonly plugins?: readonly Schema[];
  /** Fills the agent's tables before the phone rings. */
  before?(sql: Sql): Promise<unknown>;
  /** Starts from what the last call left in the database, in place of an empty one. */
  readonly keepData?: boolean;
}

/** The caller's end of the line. */
export interface TestCall {
  /** Waits for the agent to finish, then speaks. */
  say(words: string): Promise<void>;
  /** Speaks over the agent, 800 ms into its reply unless told otherwise. */
  interrupt(words: string, when?: { readonly afterMs?: number; readonly afterSentences?: number }): Promise<void>;
  /** Waits for the agent to finish, then presses the keys. */
  press(keys: string): Promise<void>;
  /** Waits for the agent to finish, and returns the words played since the caller last spoke. */
  hear(): Promise<string>;
  wait(ms: number): Promise<void>;
  /** Hangs up at once, whatever the agent is doing. */
  hangUp(): Promise<void>;
}

/** What a finished call left behind. */
export interface CallSummary {
  /** As "caller: ..." or "NAME: ...", with only the words that were played. */
  readonly transcript: readonly string[];
  readonly result: string | undefined;
  readonly endedBy: "agent" | "caller" | "transfer" | undefined;
  /** Each number that a transfer rang, and how that went. */
  readonly transfers: readonly { readonly to: string; readonly status: string }[];
  /** What staff were told in a warm transfer, each time that they were asked. */
  readonly staffHeard: readonly string[];
  /** Each `perform` that committed, with what it returned. */
  readonly writes: readonly { readonly action: string; readonly binding: boolean; readonly written: unknown }[];
  /** What was queued. Nothing is sent. */
  readonly messages: readonly OutgoingMessage[];
  /** The calls and texts that are waiting to go out. None ever does. */
  readonly dials: readonly DialRequest[];
  /** What failed and was survived, such as a `load` that threw. */
  readonly faults: readonly string[];
  /** Why the guard refused each sentence that it did. */
  readonly blocked: readonly string[];
  /** What `call.ended` would hold. The model is asked only if the agent has an `analysis`. */
  readonly ended: EndedCall;
  /** The database, until the next call empties it. */
  readonly sql: Sql;
}

let current: Promise<Database> | undefined;
let liveCalls = 0;

/** Calls that overlap share the database, as real ones would. */
function databaseFor({ keepData }: TestOptions): Promise<Database> {
  if (!current || (liveCalls === 0 && !keepData)) current = testDatabase();
  return current;
}

async function dial(agent: Agent<unknown>, options: TestOptions, database: Database): Promise<VirtualCall> {
  const {
    now = options.dial?.at instanceof Date ? options.dial.at : undefined,
    connection,
    outbound,
    transfer,
    model,
  } = options;
  const from = CallerId.optional().safeParse(options.from ?? options.dial?.to);
  if (!from.success) throw new ReadbackError("RB_USAGE", `from is "${options.from}". ${from.error.issues[0]?.message}`);
  if (Number.isNaN(now?.getTime())) throw new ReadbackError("RB_USAGE", "now is not a valid date.");
  readConnection(connection ?? {});
  if (options.plugins) await migrate(database, options.plugins);
  await createTables(database, [specOf(agent)]);
  await options.before?.(database);
  const request = options.dial && { ...options.dial, to: from.data ?? SIMULATED.from, key: undefined };
  const origin = {
    agent: specOf(agent).options.name,
    spec: specOf(agent),
    timeZone: "America/New_York",
    nowMs: 0,
    call: { id: "", simulated: true },
  };
  const dialId = request && (await scheduleOutreach(database, request, origin));
  if (dialId) await database.query("update rb.outreach set status = 'calling' where id = $1", [dialId]);
  let started: VirtualCall | undefined;
  const call: VirtualCall = await VirtualCall.start({
    agent: withRealWorkPaced(agent, () => call.world.clock),
    database,
    embedder: await storedEmbedder(specOf(agent), (work) => started?.world.clock.hold(work) ?? work),
    from: from.data,
    connection: { ...connection, ...(dialId && { dial: dialId }) },
    reactionMs: REACTION_MS,
    startMs: now?.getTime(),
    reference: request ? (request.reference ?? "") : outbound,
    dialStatus: transfer,
    model: model && ((clock) => scriptedModel(clock, scriptOf(model))),
  });
  started = call;
  return call;
}

function handsetOf(call: VirtualCall): TestCall {
  const whenLive = async (what: string, ready: Promise<void>, act: () => Promise<void>): Promise<void> => {
    await ready;
    if (call.carrier.over) throw new ReadbackError("RB_TEST_FAILED", `The call ended before the caller could ${what}.`);
    await act();
  };
  return {
    say: (words) => whenLive(`say "${words}"`, call.listen(), () => call.speak(words)),
    interrupt: (words, when = {}) => whenLive(`say "${words}"`, call.replyReaches(when), () => call.speak(words)),
    press: (keys) => whenLive(`press ${keys}`, call.listen(), () => call.press(keys)),
    hear: () => call.nextReply(),
    wait: (ms) => call.wait(ms),
    hangUp: () => call.hangUp(),
  };
}

async function summaryOf(call: VirtualCall, sql: Sql): Promise<CallSummary> {
  const { call: row, records } = await call.end();
  if (!row) throw new ReadbackError("RB_TEST_FAILED", "The call was not answered.");
  const { engine, clock } = call.world;
  const { spec, model } = engine.options;
  const ended = await runToEnd(clock, readEndedCall(engine, row, spec.options.analysis && model));
  const lines: { who: string; words: string[] }[] = [];
  for (const { role, speaker = role, text } of ofKind(records, "turn").filter(({ text }) => text !== "")) {
    const last = lines.at(-1);
    if (role === "agent" && last?.who === speaker) last.words.push(text);
    else lines.push({ who: speaker, words: [text] });
  }
  const queued = await sql.query<{ message: OutgoingMessage }>(
    "select message from rb.outbox where call_id = $1 order by seq",
    [call.id],
  );
  const waiting = await sql.query<OutreachRow>(
    "select * from rb.outreach where status = 'scheduled' order by due_at, seq",
  );
  return {
    dials: waiting.map(
      ({ phone: to, channel, due_at: at, expires_at: before, key, reference, context: { facts: _, ...told } }) => {
        return { to, channel, at, before, key: key ?? undefined, reference: reference ?? undefined, ...told };
      },
    ),
    transcript: lines.map(({ who, words }) => `${who}: ${words.join(" ")}`),
    result: row.result ?? undefined,
    endedBy: ENDED_BY[row.end_cause ?? ""],
    transfers: row?.transfer_attempts ?? [],
    staffHeard: call.carrier.wire.flatMap((event) => (event.type === "whisper" ? event.text : [])),
    writes: ended.writes.map(({ action, binding, written }) => ({ action, binding, written })),
    messages: queued.map(({ message }) => message),
    faults: ofKind(records, "fault").map(({ where, reason }) => `${where}: ${reason}`),
    blocked: ofKind(records, "check").flatMap(({ rule, verdict, reason }) =>
      rule === "guard" && verdict === "block" ? reason : [],
    ),
    ended,
    sql: { query: (text, params) => sql.query(text, params) },
  };
}

/** Runners print an error's message or its stack, so both get the story. The error stays theirs, with its diff. */
function withStory(error: unknown, { transcript, faults, blocked }: CallSummary): unknown {
  if (!(error instanceof Error)) return error;
  const notes = [...faults.map((fault) => `(fault) ${fault}`), ...blocked.map((reason) => `(blocked) ${reason}`)];
  const story = ["\n\nThe call:", ...transcript, ...notes].join("\n  ");
  const { message, stack } = error;
  return Object.assign(error, { message: message + story, stack: stack?.replace(message, () => message + story) });
}

async function run(
  agent: Agent<unknown>,
  options: TestOptions,
  play: (call: VirtualCall) => Promise<readonly string[]>,
): Promise<CallSummary> {
  const opening = databaseFor(options);
  liveCalls++;
  try {
    const database = await opening;
    const call = await dial(agent, options, database);
    const missed = await play(call).catch(async (error: unknown) => {
      throw withStory(error, await summaryOf(call, database));
    });
    const summary = await summaryOf(call, database);
    const threw = summary.faults.some((fault) => fault.startsWith("agent: ")) ? ["The agent's own code threw."] : [];
    const failures = [...threw, ...missed, ...(await call.violations())];
    if (failures.length > 0) throw withStory(new ReadbackError("RB_TEST_FAILED", failures.join("\n")), summary);
    return summary;
  } finally {
    if (--liveCalls === 0) await stopDatabaseTimer();
  }
}

/**
 * Phones the agent on a virtual clock. After `caller`, the agent is heard out and the call ends. It rejects if one of
 * the seven promises was broken, or if the agent's pure code threw.
 */
export function testCall(
  agent: Agent<unknown>,
  caller: (call: TestCall) => Promise<unknown>,
  options: TestOptions = {},
): Promise<CallSummary> {
  return run(agent, options, async (call) => {
    await caller(handsetOf(call));
    await call.listen();
    return [];
  });
}

/** Plays a fixture's steps to this agent in the same way, and also rejects if an expectation is missed. */
export async function testFixture(
  agent: Agent<unknown>,
  file: string | URL,
  options: TestOptions = {},
): Promise<CallSummary> {
  const fixture = parseFixture(readFixture(file), String(file));
  const { from, outbound, transfer } = fixture;
  const noise = rasp(NOISE_MS);
  return run(agent, { from, outbound, transfer, ...options }, async (call) => [
    ...(await runSteps(call, fixture.steps, (step) => ("play" in step ? noise : undefined))),
    ...missedExpectations(fixture, await call.end()),
  ]);
}

function readFixture(file: string | URL): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    throw new ReadbackError("RB_FIXTURE_INVALID", `${file} cannot be read: ${messageOf(error)}`);
  }
}
