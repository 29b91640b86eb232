import type { AgentSpec } from "../../agent/agent.js";
import type { Sql } from "../../agent/services.js";
import type { Clause } from "../../core/controller/clause.js";
import type { CallEvent } from "../../core/protocol.js";
import type { TraceEntry } from "../../core/trace.js";
import { readRecords, readTraces, type StoredRecord } from "../../store/call-history.js";
import { readWritten, type StoredWrite } from "../../store/call-list.js";
import { type CallRow, findCall } from "../../store/calls.js";
import type { WireEvent } from "../simulator/network.js";

/** All that a checker may read: the wire, the database and the trace. The agent is there only to replay the trace. */
export interface Evidence {
  readonly wire: readonly WireEvent[];
  readonly call: CallRow | undefined;
  readonly records: readonly StoredRecord[];
  readonly writes: readonly StoredWrite[];
  readonly traces: ReadonlyMap<number, readonly TraceEntry[]>;
  readonly spec: AgentSpec | undefined;
}

/** A stream that dropped before the server took it up is no leg, so those after it are numbered as the server has them. */
function inServersLegs(wire: readonly WireEvent[], legs: number): readonly WireEvent[] {
  const streams = wire.filter(({ type }) => type === "opened").map(({ leg }) => leg);
  const silent = streams.filter((leg) => !wire.some((event) => event.leg === leg && event.type === "media"));
  const lost = silent.slice(0, Math.max(0, streams.length - legs));
  return wire.map((event) => ({ ...event, leg: event.leg - lost.filter((leg) => leg < event.leg).length }));
}

export async function gatherEvidence(
  sql: Sql,
  callId: string,
  wire: readonly WireEvent[],
  spec: AgentSpec | undefined,
): Promise<Evidence> {
  const call = await findCall(sql, callId);
  return {
    wire: call ? inServersLegs(wire, call.legs) : wire,
    spec,
    call,
    records: await readRecords(sql, callId),
    writes: await readWritten(sql, callId),
    traces: await readTraces(sql, callId),
  };
}

export function onWire<Type extends WireEvent["type"]>(evidence: Evidence, type: Type): (WireEvent & { type: Type })[] {
  return evidence.wire.filter((event): event is WireEvent & { type: Type } => event.type === type);
}

export type Traced<Type extends CallEvent["type"]> = Extract<CallEvent, { type: Type }> & { atMs: number; leg: number };

export function traced<Type extends CallEvent["type"]>({ traces }: Evidence, type: Type): Traced<Type>[] {
  const events = [...traces].flatMap(([leg, entries]) =>
    entries.flatMap((entry) => ("event" in entry ? [{ ...entry.event, atMs: entry.atMs, leg }] : [])),
  );
  return events.filter((event): event is Traced<Type> => event.type === type);
}

export type SaidClause = Clause & { readonly id: number; readonly leg: number };

/** Every clause that the core passed to the voice. A speech model's has the words that came with its audio. */
export function clausesOf(evidence: Evidence): SaidClause[] {
  const worded = traced(evidence, "synthesised").filter(({ text }) => text !== undefined);
  const clauses = [...evidence.traces].flatMap(([leg, entries]) =>
    entries.flatMap((entry) =>
      "decision" in entry && entry.decision.type === "say" ? [{ ...entry.decision, leg }] : [],
    ),
  );
  return clauses.map((clause) => {
    const { text } = worded.findLast(({ leg, id }) => leg === clause.leg && id === clause.id) ?? clause;
    return { ...clause, text: text ?? clause.text };
  });
}

/** A mark is named after its generation and its clause. */
export function readMark(name: string): { generation: number; id: number } {
  const [generation = 0, id = 0] = name.split(".").map(Number);
  return { generation, id };
}

/** Where the mark's clause went on from after a cut, or 0 if it was sent whole. */
export function resumedFromMs({ traces }: Evidence, { leg, name }: { leg: number; name: string }): number {
  const marks = (traces.get(leg) ?? []).flatMap((entry) =>
    "decision" in entry && entry.decision.type === "mark" ? entry.decision : [],
  );
  return marks.find((mark) => mark.name === name)?.fromMs ?? 0;
}

/** The clauses that the carrier really played in one piece, each with the time that it did. */
export function playedClauses(evidence: Evidence): (SaidClause & { playedAtMs: number })[] {
  const clauses = clausesOf(evidence);
  return onWire(evidence, "markDone").flatMap(({ name, played, leg, atMs }) => {
    const clause = clauses.find((other) => other.leg === leg && other.id === readMark(name).id);
    return played && clause && resumedFromMs(evidence, { leg, name }) === 0 ? [{ ...clause, playedAtMs: atMs }] : [];
  });
}
