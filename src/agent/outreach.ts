import { z } from "zod";
import { readConsent } from "../language/consent.js";
import { findDates } from "../language/dates.js";
import { matchesOf, overlaps, pattern, spanOf } from "../language/plain-text.js";
import { readPurpose } from "../language/repairs.js";
import { splitSentences } from "../language/sentences.js";
import type { Facts } from "./facts.js";
import type { AnyForm } from "./form.js";
import type { Phrases } from "./phrases.js";
import type { Sql } from "./services.js";
import type { Action, CallInfo, Situation } from "./step.js";

const When = z.union([z.date(), z.string().trim()]);
const Line = z.string().trim().min(1).max(1000);
const Name = z.string().trim().min(1).max(255);
const Clock = z.string().regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, "Write a time such as 09:00");

export const DialRequest = z.strictObject({
  to: z.string().describe("The number, with its country code."),
  channel: z.enum(["phone", "sms"]).default("phone"),
  say: Line.optional().describe("What to tell them, with {placeholders}. Without it, the agent's `start` speaks."),
  values: z.record(z.string(), z.json().optional()).default({}).describe("The placeholders, also given to `start`."),
  form: Name.optional().describe("The form that made these values, so that a reply can move or cancel them."),
  at: When.optional().describe('When to try first: "2026-03-12 10:00", or with an offset. The default is now.'),
  before: When.optional().describe("The event. Nothing goes out after it. The default is the values' day and time."),
  hoursAhead: z.number().positive().max(8760).optional().describe("In place of `at`: so long before the event."),
  timeZone: Name.optional().describe("The person's IANA zone, if you know it. `at` and `before` are read in it."),
  hours: z.tuple([Clock, Clock]).readonly().default(["09:00", "20:00"]).describe("On the person's own clock."),
  attempts: z.int().min(1).max(5).default(3).describe("How often to ring a phone that is not answered."),
  voicemail: z
    .union([Line, z.literal(false)])
    .optional()
    .describe("Other words for a machine, or false for none."),
  reference: Name.optional().describe("What it is about. The agent gets it as `call.reference`."),
  key: Name.optional().describe("One key goes out once. Until then, the same key replaces it."),
});

/** A call or a text to make, now or later. */
export type DialRequest = Omit<z.input<typeof DialRequest>, "values"> & {
  readonly values?: Readonly<Record<string, unknown>> | undefined;
};

/** Why we got in touch. It is on the call or text that we made, and on the reply or call back that follows. */
export interface Outreach {
  readonly id: string;
  readonly values: Readonly<Record<string, unknown>>;
  /** The values as they are spoken. */
  readonly facts: Facts;
  readonly say?: string | undefined;
  readonly form?: string | undefined;
  readonly voicemail?: string | false | undefined;
  /** How an earlier conversation about it came out, if one has. */
  readonly result?: string | undefined;
}

/** The ids of the question that ends a reminder, and of the one that follows a no. */
export const [REMINDER, REMINDER_DECLINED] = ["@reminder", "@reminder-declined"];

/** A key, a letter or a phone's reaction, which means something only as the answer to our question. */
const BRIEF = { yes: /^\W*[cy1]\W*$|^\s*(?:👍|\[thumbs up\]|(?:liked|loved) [“"])/iu, no: /^\W*[n2]\W*$/i };
const CONFIRMS =
  /^(?!.*(?:\bnot?\b|n['’]t|\?)).*\b(?:confirm(?:ed|ing)?|be there|see you|keep it|i can(?: make it| come|\W*$))/i;
const DECLINES =
  /\b(?:can['’]?t|cannot|won['’]?t|not|unable)(?: (?:be|going|gonna|able|to|really|actually))* (?:make|com(?:e|ing)|attend|be there)\b/i;
const ASKS_WHO =
  /\bwho(?:['’]?s| is| are) (?:this|that|you|calling|it)\b|\bwhat(?:['’]?s| is) (?:this|it) (?:about|for|regarding)\b/i;
const OPTS_OUT = pattern(
  `(?<!\\b(?:don't|not|never) )\\b(?:stop|quit|no more|(?:don't|do not|never) (?:want|need|send me|send))
  (?: (?:with|these|the|your|any|more|all|sending|me|you|to|be|get))*
  (?: (?:call(?:ing|s|ed)|text(?:ing|s|ed)|messag(?:ing|es)|remind(?:ing|ers)|contact(?:ing|ed)|ringing))\\b
  |\\b(?:don't|do not|never|(?:can|could|would|will|rather) you (?:please )?(?:not|didn't)) (?:ever )?(?:call|text|contact|ring|message|phone)
  (?: me| us| here| this number)?(?: again| any ?more|(?: about (?:it|this|that))?(?:,? please)?\\W*$)
  |\\b(?:take|remove) (?:me|us|my number|this number) (?:off|from) (?:of )?(?:your|the|this) (?:\\w+ )?list
  |\\b(?:remove|delete|lose) (?:my|this) number|\\bunsubscribe\\b|\\bopt(?: me)? ?out\\b|\\bwrong number\\b`,
  "g",
);

/** A caller speaks of calls for many reasons, as in "I'll stop calling", so theirs must be calls to them. */
const CALLS_TO_THEM = pattern(
  `\\b(?:call|contact|ring|phon)(?:e|ing)? (?:me|us|this number|my (?:number|phone|cell|house|home))\\b
  |\\b(?:i|we) (?:don't|do not|never) want (?:\\w+ ){0,3}(?:called|contacted|calls)\\b|\\bcall(?:ing)? list\\b`,
  "g",
);
/** "You never text me" asks for nothing, but "make sure you never text me" does. */
const COMPLAINS =
  /(?<!\b(?:sure|prefer|rather|that) (?:you )?)\b(?:you|guys|they|he|she) (?:never|don't) (?:call|text|contact)(?! (?:\w+ ){0,2}again)(?: me| us)?/;

/** The refusal itself must name the texts or calls. In "unsubscribe me, and call me back" it does not. */
function refusesContact(words: string): boolean {
  const calls = matchesOf(CALLS_TO_THEM, words).map(spanOf);
  return matchesOf(OPTS_OUT, words).some(
    (refusal) => /text|remind/.test(refusal[0]) || calls.some((span) => overlaps(span, spanOf(refusal))),
  );
}

const Reply = z.object({ answer: z.enum(["yes", "no", "other", "who"]) });

/** The operator's own words become facts, a sentence each, so that the guard lets their figures out. */
export function sentenceFacts(name: "say" | "voicemail", text: string | false | undefined): Record<string, string> {
  return Object.fromEntries(splitSentences(text || "").map((sentence, at) => [`${name}Line${at}`, sentence]));
}

/** The message as templates: what it states, and from its first question on, what it asks. */
export function linesOf(name: "say" | "voicemail", text: string | false | undefined): { say: string[]; ask: string } {
  const sentences = Object.entries(sentenceFacts(name, text));
  const lines = sentences.map(([key]) => `{${key}}`);
  const asksAt = sentences.findIndex(([, sentence]) => sentence.endsWith("?"));
  return { ask: asksAt < 0 ? "" : lines.splice(asksAt).join(" "), say: lines };
}

/** What the words answer. It is "other" if they ask for another day or time, or to move or cancel it. */
function answerIn({ text, today, call, asked }: Situation<unknown>, form: AnyForm | undefined) {
  const isAsked = asked === REMINDER;
  if (isAsked && BRIEF.yes.test(text)) return "yes";
  const values = Object.values(call.outreach?.values ?? {});
  const given = form
    ? Object.values(form.fields).flatMap((field) =>
        field.kind === "date" || field.kind === "time" ? field.find(text, { today, asked: false }) : [],
      )
    : findDates(text, today).map(({ date, ...span }) => ({ ...span, value: date }));
  // "I can't make it" is a no, and leaves open whether to move it or cancel.
  const purpose = readPurpose(text.replace(DECLINES, ""));
  if (purpose === "change" || purpose === "undo" || given.some(({ value }) => !values.includes(value)))
    return isAsked ? "other" : undefined;
  if (CONFIRMS.test(text)) return "yes";
  if (!isAsked) return undefined;
  if (DECLINES.test(text) || BRIEF.no.test(text)) return "no";
  const rest = given.reduce(
    (words, { start, end }) => words.slice(0, start) + " ".repeat(end - start) + words.slice(end),
    text,
  );
  const consent = readConsent(rest, "Can you make it?");
  return consent !== "other" ? consent : ASKS_WHO.test(text) ? "who" : undefined;
}

/** A no to a reminder needs a person only until they move it, cancel it or change their mind. */
export function settleDecline(sql: Sql, call: CallInfo, nowMs: number): Promise<unknown> {
  const open = "call_id = $1 and kind = 'declined' and closed_at is null";
  return sql.query(`update rb.staff_tasks set closed_by = 'the caller', closed_at = $2 where ${open}`, [
    call.id,
    new Date(nowMs),
  ]);
}

/** A yes or a no to a reminder. A form takes a change from here, and without one staff are told of it. */
export function reminderReply(
  phrases: Phrases,
  forms: ReadonlyMap<string, AnyForm>,
): Action<unknown, z.infer<typeof Reply>, boolean, string> {
  const formOf = ({ call }: Situation<unknown>) => forms.get(call.outreach?.form ?? "");
  return {
    input: Reply,
    requires: ({ call: { outreach }, asked = REMINDER }) =>
      !!outreach?.say &&
      [undefined, "declined", "confirmed"].includes(outreach.result) &&
      /^@(reminder|more)/.test(asked),
    match(turn) {
      const answer = answerIn(turn, formOf(turn));
      return !answer || (answer === "other" && formOf(turn)?.undo) ? undefined : { answer };
    },
    // "See you then", after they have moved it, confirms nothing of the old one.
    load: async ({ sql, call }) =>
      (await sql.query("select from rb.writes where call_id = $1 and binding", [call.id])).length > 0,
    decide({ input, call, loaded: isChanged }) {
      if (input.answer === "who") return { say: linesOf("say", call.outreach?.say).say, ask: "again" };
      return isChanged ? { say: phrases.okay } : { perform: true };
    },
    async perform({ input, text, call, send, tellStaff, sql, nowMs }) {
      await settleDecline(sql, call, nowMs);
      const { id, say, values } = call.outreach ?? {};
      const { reference } = call;
      const kind = input.answer === "no" ? "declined" : "reply";
      if (input.answer !== "yes") await tellStaff({ kind, note: `We said: ${say}\nThey replied: ${text}`, reference });
      const data = { call_id: call.id, dial_id: id, reference, values, answer: input.answer };
      await send({ kind: "webhook", event: "reminder.answered", data });
      return { yes: "confirmed", no: "declined" }[String(input.answer)] ?? "passed-on";
    },
    done(turn) {
      const { input, call, text, written: result } = turn;
      if (input.answer === "no" && formOf(turn)?.undo)
        return { ask: { id: REMINDER_DECLINED, text: phrases.reminderDeclined, holdsFloor: false }, result };
      const say = input.answer === "yes" ? phrases.reminderConfirmed : phrases.reminderPassedOn;
      const isOver = call.channel === "phone" && forms.size === 0 && !text.includes("?");
      return isOver ? { say: [say, phrases.reminderGoodbye], end: "hang-up", result } : { say, result };
    },
  };
}

/** Someone whom we have contacted can have it stop. With `hearsBeforehand`, so can any caller who refuses calls or texts. */
export function optOutRight(
  phrases: Phrases,
  hearsBeforehand: () => boolean,
): Action<unknown, object, undefined, void> {
  return {
    input: z.object({}),
    right: true,
    requires: ({ call }) => call.outreach !== undefined || (call.caller !== null && hearsBeforehand()),
    match({ text, call }) {
      const words = text.toLowerCase().replaceAll("’", "'");
      const refuses = call.outreach
        ? matchesOf(OPTS_OUT, words).length > 0
        : refusesContact(words.replace(COMPLAINS, ""));
      return refuses ? {} : undefined;
    },
    decide: () => ({ perform: true }),
    async perform({ text, call, optOut, tellStaff }) {
      await optOut();
      const note = `This number gets no more calls or texts. Nothing else was changed. They said: ${text}`;
      await tellStaff({ kind: "opt-out", note, reference: call.reference });
    },
    done: ({ call }) =>
      call.outreach && call.direction === "outbound" && call.channel === "phone"
        ? { say: [phrases.optedOut, phrases.reminderGoodbye], end: "hang-up", result: "opted-out" }
        : { say: phrases.optedOut, ask: call.outreach ? undefined : "again", result: "opted-out" },
  };
}
