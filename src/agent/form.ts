import { z } from "zod";
import { ReadbackError } from "../errors.js";
import { conceal, concealedError, type Secrets } from "../language/conceal.js";
import { matchesOf } from "../language/plain-text.js";
import type { Clues, Reading } from "../language/reading.js";
import { readRepair } from "../language/repairs.js";
import { PLACEHOLDER } from "./facts.js";
import { type Field, field } from "./field.js";
import type { Phrases } from "./phrases.js";
import type { Sql, WriteTools } from "./services.js";
import type { Action, Outcome, Situation } from "./step.js";

export type Fields = Readonly<Record<string, Field>>;

export type ValuesOf<Of extends Fields> = {
  readonly [Key in keyof Of]: Of[Key] extends Field<infer Value, infer Lacking> ? Value | Lacking : never;
};

/** Why the values will not do. With no `field`, the form ends there. */
export type Refusal<Values> =
  | {
      [Key in keyof Values]: {
        readonly field: Key;
        readonly say?: string | undefined;
        /** What the caller may have instead. The engine says a few, and takes "the second" or "anything later". */
        readonly offer?: readonly NonNullable<Values[Key]>[];
      };
    }[keyof Values]
  | { readonly field?: undefined; readonly say: string; readonly offer?: undefined };

type Eventually<Result> = Result | Promise<Result>;

/** A method, so that an agent with a state of its own is still an `Agent<unknown>`. */
interface Done<State, Values, Written> {
  done(context: Situation<State> & { readonly values: Values; readonly written: Written }): string | Outcome<State>;
}

/** Templates in place of the engine's own. `offer` also has `{offered}`, and `change` has `{oldDay}` beside `{day}`. */
export type FormLines = Partial<Record<"offer" | "found" | "notFound" | "change" | "changed" | "undo", string>>;

/** A job that collects values, checks them, reads them back and writes once. */
export interface Form<State = unknown, Of extends Fields = Fields, Written = unknown, Values = ValuesOf<Of>> {
  /** What it does, as an order: "Book a repair". */
  readonly description: string;
  /** Other things that a caller might say to ask for it. */
  readonly examples?: readonly string[];
  /** The persona whose job this is. */
  readonly by?: string;
  requires?(situation: Situation<State>): boolean;
  /** In the order to ask for them. */
  readonly fields: Of;
  /**
   * Runs as soon as the values that it reads from its first argument are known, and again just before `perform`. It
   * must change nothing. `known` has the values so far, and reading it waits for nothing.
   */
  check?(
    values: Values,
    context: Situation<State> & { readonly sql: Sql; readonly known: Partial<Values> },
  ): Eventually<Refusal<Values> | undefined>;
  /** A template. Any value that it leaves out is said before it. False is for a job that binds nobody, such as a look-up. */
  readonly readBack?: string | false;
  /** The write. When the caller changes what they had, `undo` has just run, and `previous` has the old values. */
  perform(
    context: Situation<State> & WriteTools & { readonly values: Values; readonly previous?: Values },
  ): Eventually<Written>;
  /** Follows the commit. Its placeholders are the values, and the text and numbers in an object that `perform` returned. */
  readonly done?: string | Done<State, Values, Written>["done"];
  /** Takes a write back, which lets the caller cancel or change it. For a change, `next` has the new values. */
  undo?(context: Situation<State> & WriteTools & { readonly values: Values; readonly next?: Values }): unknown;
  /** Follows the commit of a cancellation. */
  readonly undone?: string | Outcome<State>;
  /**
   * Looks up what the caller made in an earlier conversation. `said` is what they told of it, as in "my Friday booking".
   * `need` gives a field's value, and has the caller asked for it first if need be.
   */
  find?(
    context: Situation<State> & {
      readonly sql: Sql;
      readonly said: Partial<Values>;
      need<Key extends keyof Values>(key: Key): Values[Key];
    },
  ): Eventually<Values | undefined>;
  readonly lines?: FormLines;
}

/** By each field's key. Null is a field that was skipped or does not apply. */
export type Values = Readonly<Record<string, unknown>>;
export type AnyForm = Form<unknown, Fields, unknown, Values>;

/** What a form's step is asked to load. */
export type FormQuery =
  | { readonly query: "check"; readonly values: Values; readonly previous?: Values | undefined }
  | { readonly query: "find"; readonly said: Values; readonly remembered: Values }
  /** Reads an answer that the core may not see. `begun` stands for its earlier part. */
  | {
      readonly query: "hear";
      readonly field: string;
      readonly clues: Clues<unknown>;
      readonly begun?: string | undefined;
    };

/** What a `find` gave, or the field that it has to be told first. */
export const Found = z.object({ values: z.record(z.string(), z.unknown()).optional(), needs: z.string().optional() });
export type Found = z.infer<typeof Found>;

/** What it is asked to write: new values, a change from `previous`, or with no `values` an undoing. */
export interface FormWrite {
  readonly values?: Values | undefined;
  readonly previous?: Values | undefined;
}

export const PERSON_FORM = "@person";

const HOLD_SECRETS_MS = 3_600_000;
/** Private values, by the tokens that stand for them. Each text is a connection of its own, so they outlast one. */
const secrets = new Map<string, { readonly value: unknown; readonly untilMs: number }>();

function hold(value: unknown, nowMs: number): string {
  const token = crypto.randomUUID();
  secrets.set(token, { value, untilMs: nowMs + HOLD_SECRETS_MS });
  return token;
}

function forgetOldSecrets(nowMs: number): void {
  for (const [token, { untilMs }] of secrets) if (untilMs <= nowMs) secrets.delete(token);
}

/** The values as the author sees them. */
export function revealed({ fields }: AnyForm, values: Values): Values {
  const own = (key: string, value: unknown): unknown =>
    fields[key]?.private ? secrets.get(String(value))?.value : value;
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, own(key, value) ?? undefined]));
}

/** The author's code sees private values, and what it returns or throws is stored. */
export function secretsIn({ fields }: AnyForm, ...revealedValues: (Values | undefined)[]): Secrets {
  const keys = Object.keys(fields).filter((key) => fields[key]?.private);
  return { keys, values: keys.flatMap((key) => revealedValues.map((values) => values?.[key])) };
}

/** One lock for every form, since any two may share a table. */
const CHECK_LOCK = 0x666f726d;

/** Makes other callers' last checks wait from its first query until the commit, so that they see this write. */
function inTurn(sql: Sql): Sql {
  let locked: Promise<unknown> | undefined;
  return {
    async query(text, params) {
      locked ??= sql.query("select pg_advisory_xact_lock($1)", [CHECK_LOCK]);
      await locked;
      return sql.query(text, params);
    },
  };
}

/** An answer alone, or else as the rest of what was begun. `words` are the ones that were read. */
export function readAnswer(
  own: Field,
  text: string,
  clues: Clues<unknown>,
  begun?: string,
): (Reading<unknown> & { words: string }) | undefined {
  const [alone, joined] = [text, begun && `${begun} ${text}`].map((words) => {
    const reading = words ? own.find(words, clues).at(-1) : undefined;
    return reading && { ...reading, words: words ?? "" };
  });
  // A short word, such as the "Sam" of a name, looks like letters of a code.
  const addsNothing = joined && (joined.end <= (begun?.length ?? 0) || (own.kind === "code" && /\S\s+\S/.test(text)));
  if (!joined || (joined.value === undefined && !alone && (addsNothing || readRepair(text)))) return alone;
  return alone?.value !== undefined && (joined.value === undefined || own.kind === "phone") ? alone : joined;
}

const NOT_YET = Symbol("The code read a value that is not known yet.");

async function check(
  form: AnyForm,
  { values, previous }: FormWrite,
  context: Situation<unknown> & { sql: Sql },
): Promise<Refusal<Values> | undefined> {
  const known = revealed(form, values ?? {});
  const lost = Object.keys(known).find(
    (key) => form.fields[key]?.private && known[key] === undefined && values?.[key] !== null,
  );
  if (lost) return { field: lost, say: "Sorry, I need that once more." };
  const read = new Set<string>();
  const watched = (waits: boolean): Values => {
    const getter = (key: string) => (): unknown => {
      read.add(key);
      if (waits && !(key in known)) throw NOT_YET;
      return known[key];
    };
    return Object.defineProperties(
      {},
      Object.fromEntries(Object.keys(form.fields).map((key) => [key, { enumerable: true, get: getter(key) }])),
    );
  };
  try {
    const refusal = (await form.check?.(watched(true), { ...context, known: watched(false) })) ?? undefined;
    // What the caller already has is not taken by someone else.
    const isTheirs =
      previous && [...read].every((key) => JSON.stringify(values?.[key]) === JSON.stringify(previous[key] ?? null));
    if (isTheirs || !refusal) return undefined;
    return { ...(conceal(refusal, secretsIn(form, known)) as object), field: refusal.field } as Refusal<Values>;
  } catch (error) {
    if (error === NOT_YET) return undefined;
    throw concealedError(error, secretsIn(form, known));
  }
}

/** A value remembered from earlier that finds nothing is asked for, since they may be ringing for someone else. */
async function find(
  form: AnyForm,
  query: FormQuery & { query: "find" },
  context: Situation<unknown> & { sql: Sql },
): Promise<Found> {
  const said = revealed(form, query.said);
  let needs: string | undefined;
  const need = (key: string): unknown => {
    if (said[key] === undefined) needs = key;
    if ((said[key] ?? query.remembered[key]) === undefined) throw NOT_YET;
    return said[key] ?? query.remembered[key];
  };
  try {
    const found = await form.find?.({ ...context, said, need });
    const kept = Object.entries(found ?? {}).map(([key, value]) => [
      key,
      form.fields[key]?.private ? hold(value, context.nowMs) : conceal(value, secretsIn(form, said, found)),
    ]);
    return found ? { values: Object.fromEntries(kept) } : { needs };
  } catch (error) {
    if (error === NOT_YET) return { needs };
    throw concealedError(error, secretsIn(form, said));
  }
}

/** A form as an action: proposing it opens the form, and the core sends its queries and its write through the same step. */
export function formAction(name: string, form: AnyForm): Action<unknown, FormQuery | FormWrite, unknown, unknown> {
  return {
    description: form.description,
    by: form.by,
    requires: form.requires,
    input: z.object({}),
    decide: () => ({ form: name }),
    async load({ input, unmasked, scratch: _, ...context }) {
      forgetOldSecrets(context.nowMs);
      if (!("query" in input)) return undefined;
      if (input.query === "check") return check(form, input, context);
      if (input.query === "find") return find(form, input, context);
      const own = form.fields[input.field];
      const begun = secrets.get(input.begun ?? "")?.value;
      const repair = readRepair(unmasked, true);
      const reading =
        own && !repair ? readAnswer(own, unmasked, input.clues, begun ? String(begun) : undefined) : undefined;
      if (!reading) return { repair: readRepair(unmasked) };
      const { value, unfinished, words } = reading;
      const problem = reading.problem ?? (value === undefined ? undefined : own?.refuse?.(value, input.clues));
      if (problem || value === undefined)
        return { problem, unfinished, begun: unfinished && hold(words, context.nowMs) };
      return { value: own?.private ? hold(value, context.nowMs) : value };
    },
    async perform({ input, loaded: _, ...context }) {
      if ("query" in input) return undefined;
      // The yes came seconds after the last check. A write that has committed is not run again, so it never meets its own row.
      const refusal = input.values && (await check(form, input, { ...context, sql: inTurn(context.sql) }));
      if (refusal) throw new Error(`The check refused ${refusal.field ?? "it"} at the last moment.`);
      const [values, previous] = [input.values, input.previous].map((given) => given && revealed(form, given));
      const hidden = secretsIn(form, values, previous);
      try {
        if (previous)
          await form.undo?.({
            ...context,
            idempotencyKey: `${context.idempotencyKey}:undo`,
            values: previous,
            next: values,
          });
        return values && conceal(await form.perform({ ...context, values, previous }), hidden);
      } catch (error) {
        throw concealedError(error, hidden);
      }
    },
  };
}

export interface Staff {
  /** Where a phone caller who needs a person is put through to: a number, or several to try in turn. Without it, staff call back. */
  readonly transferTo?: string | readonly string[] | undefined;
  /** False joins the caller to whatever picks up, such as a queue or a menu, which cannot press a key. */
  readonly warmTransfer?: boolean;
}

/** The engine's own form, which leaves staff a task with `values.note`. With `values.takesMessage`, it asks for one. */
export function personForm(phrases: Phrases, { transferTo, warmTransfer = true }: Staff): AnyForm {
  const phone = field.phone(phrases.formAskNumber, {
    label: "the number",
    default: ({ call }) => call.caller,
    remember: true,
  });
  const message = field.text(phrases.formAskMessage, {
    label: "your message",
    optional: true,
    when: (values) => values.takesMessage === true,
  });
  return {
    description: "Fetch a person, when the caller asks for one",
    fields: { message, phone: { ...phone, when: (values) => !values.transfers } },
    readBack: phrases.formCallBack,
    perform: ({ values, tellStaff }) =>
      tellStaff({
        kind: values.transfers ? "transfer" : "callback",
        note: values.message ? `${values.note}\nTheir message: ${values.message}` : String(values.note),
        phone: values.phone ? String(values.phone) : undefined,
      }),
    done: ({ values }) =>
      values.transfers && transferTo
        ? { say: phrases.formTransfer, end: { transferTo, warm: warmTransfer }, result: "transferred" }
        : { say: phrases.formCalledBack, result: "callback" },
  };
}

/** Throws for a mistake that would otherwise show only in a call. */
export function checkForm(name: string, form: AnyForm, hasFacts: boolean): void {
  const refuse = (problem: string): never => {
    throw new ReadbackError("RB_AGENT_INVALID", `The form "${name}" ${problem}`);
  };
  if (!form.description?.trim()) refuse('has no description. Say what it does, as in "Book a repair".');
  if (typeof form.perform !== "function") refuse("has no perform function. Add one.");
  if (typeof form.fields !== "object") refuse("has no fields. Use {} if it needs none.");
  const keys = Object.keys(form.fields);
  for (const [key, own] of Object.entries(form.fields)) {
    if (!/^[A-Za-z]\w*$/.test(key))
      refuse(`has a field "${key}". Start its key with a letter, and use letters, digits and _.`);
    if (typeof own?.find !== "function")
      refuse(`has "${key}", which is no field. Make it with field.date(...) or the like.`);
    if (own.after !== undefined && (own.after === key || form.fields[own.after]?.kind !== own.kind))
      refuse(`puts "${key}" after "${own.after}", which is not another of its ${own.kind} fields.`);
  }
  const unknown = matchesOf(PLACEHOLDER, form.readBack || "").find(([, key = ""]) => !keys.includes(key));
  if (unknown && !hasFacts) refuse(`reads back ${unknown[0]}, which is not one of its fields: ${keys.join(", ")}.`);
}
