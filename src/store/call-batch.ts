import type { Sql } from "../agent/services.js";
import type { Memory } from "../core/controller/memory.js";
import type { CallRecord } from "../core/protocol.js";
import type { TraceEntry } from "../core/trace.js";
import { systemClock, waitAtMost } from "../providers/clock.js";

export interface Batch {
  readonly callId: string;
  readonly leg: number;
  readonly records: readonly { readonly seq: number; readonly atMs: number; readonly record: CallRecord }[];
  /** The position in the leg's trace of the first of `trace`. */
  readonly traceFrom: number;
  readonly trace: readonly TraceEntry[];
  readonly traceExpiresAtMs: number;
  readonly memory: Memory | undefined;
}

/** PostgreSQL's JSON refuses a NUL or half a surrogate pair, and a model may write either. */
export function json(value: unknown): string {
  return JSON.stringify(value).replace(/\\\\|\\u(0000|d[89a-f][0-9a-f]{2})/g, (found, code) =>
    code ? "\\ufffd" : found,
  );
}

/** Keeps one statement short enough not to hold up a caller's write. */
const MAX_GROUP = 64;
/** A statement that is stuck, on a lock or a dead connection, keeps later batches waiting for no longer than this. */
const MAX_WAIT_MS = 50;

// The trace and the memory are passed as text, so that they are parsed once and keep their order.
const STORE = `
with batch as materialized (
  select * from jsonb_to_recordset($1::jsonb) as b (
    call_id text, leg int, records jsonb, part int, expires_at timestamptz, trace text, memory text, result text
  )
), entry as (
  select call_id, leg, (e->>'seq')::int as seq, to_timestamp((e->>'atMs')::float8 / 1000) as at, e->'record' as r
  from batch, jsonb_array_elements(records) e
), turn as (
  insert into rb.turns (call_id, leg, seq, at, role, speaker, response, text, unheard, interrupted, estimated)
  select call_id, leg, seq, to_timestamp((r->>'startedAtMs')::float8 / 1000), r->>'role', r->>'speaker',
    (r->>'response')::int, r->>'text',
    coalesce(r->>'unheard', ''), coalesce((r->>'interrupted')::boolean, false), coalesce((r->>'estimated')::boolean, false)
  from entry where r->>'kind' = 'turn' on conflict do nothing
), decision as (
  insert into rb.policy_decisions (call_id, leg, seq, at, action, rule, verdict, reason, policy_version)
  select call_id, leg, seq, at, r->>'action', r->>'rule', r->>'verdict', r->>'reason', r->>'policyVersion'
  from entry where r->>'kind' = 'check' on conflict do nothing
), event as (
  insert into rb.call_events (call_id, leg, seq, at, kind, detail)
  select call_id, leg, seq, at, r->>'kind', r - 'kind' from entry where r->>'kind' not in ('turn', 'check')
  on conflict do nothing
), trace as (
  insert into rb.traces (call_id, leg, part, expires_at, entries)
  select call_id, leg, part, expires_at, trace::json from batch where trace is not null
  on conflict (call_id, leg, part) do update set entries = excluded.entries
), remembered as (
  update rb.calls set memory = batch.memory::json, result = batch.result from batch
  where id = any($2::text[]) and id = call_id and legs = leg and batch.memory is not null
)
select id, legs from rb.calls where id = any($2::text[])`;

function rowOf({ callId, leg, records, traceFrom, trace, traceExpiresAtMs, memory }: Batch): string {
  return json({
    call_id: callId,
    leg,
    records,
    part: traceFrom,
    expires_at: new Date(traceExpiresAtMs),
    trace: trace.length > 0 ? json(trace) : null,
    memory: memory && json(memory),
    result: memory?.result,
  });
}

interface Waiting {
  readonly batch: Batch;
  resolve(stored: { superseded: boolean }): void;
  reject(error: unknown): void;
}

/** For each connection that is storing batches, those that came meanwhile. */
const queues = new WeakMap<Sql, Waiting[]>();

async function storeGroup(sql: Sql, group: readonly Waiting[]): Promise<void> {
  try {
    const calls = await sql.query<{ id: string; legs: number }>(STORE, [
      `[${group.map(({ batch }) => rowOf(batch))}]`,
      group.map(({ batch }) => batch.callId),
    ]);
    for (const { batch, resolve } of group)
      resolve({ superseded: calls.some(({ id, legs }) => id === batch.callId && legs > batch.leg) });
  } catch (error) {
    // One call's bad batch must not cost the others theirs.
    if (group.length > 1) await Promise.all(group.map((one) => storeGroup(sql, [one])));
    else group[0]?.reject(error);
  }
}

/**
 * Safe to repeat with the same or a longer batch. A leg may always add to its own record, but a later leg's memory is
 * left alone. Planning and syncing a statement cost more than its rows, so batches that come together share one.
 */
export function storeBatch(sql: Sql, batch: Batch): Promise<{ superseded: boolean }> {
  return new Promise((resolve, reject) => {
    const queue = queues.get(sql) ?? [];
    queue.push({ batch, resolve, reject });
    if (queues.has(sql)) return;
    queues.set(sql, queue);
    // Not at once, so that the other calls of this flush join the first statement.
    void Promise.resolve().then(async () => {
      while (queue.length > 0) await waitAtMost(systemClock, MAX_WAIT_MS, storeGroup(sql, queue.splice(0, MAX_GROUP)));
      queues.delete(sql);
    });
  });
}
