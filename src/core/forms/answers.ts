import { z } from "zod";
import type { Field } from "../../agent/field.js";
import { type AnyForm, readAnswer, type Values } from "../../agent/form.js";
import { type Consent, readConsent } from "../../language/consent.js";
import { corrects } from "../../language/corrections.js";
import { isSecondThought, type Repair, readRepair } from "../../language/repairs.js";
import { findSpellings } from "../../language/spelling.js";
import { consentByKey } from "../controller/confirmation.js";
import type { Context } from "../controller/context.js";
import type { Words } from "../controller/memory.js";
import type { Work } from "../controller/requests.js";
import { assign, type Utterance } from "./assign.js";
import { fieldsNamed } from "./cues.js";
import { type Command, cluesFor, type Filling, same } from "./filling.js";
import { isAnother, jobIn, startWith } from "./jobs.js";
import { goesBeyond, isQuestion, type Parted, parted } from "./side-questions.js";
import { formOf, query } from "./stack.js";

/** A turn in the middle of a form. */
interface Reply extends Parted {
  readonly context: Context;
  readonly words: Words;
  readonly filling: Filling;
  readonly form: AnyForm;
  /** The field that was asked for, and its key. There is none at the read-back. */
  readonly field: Field | undefined;
  readonly key: string;
  readonly consent: Consent;
  readonly atReadBack: boolean;
  readonly rulesAreSure: boolean;
}

/** Far more than one breath. It bounds the cost of a turn. */
export const MAX_CHARS = 1_000;
const OPENING_CHARS = 40;
const MARKS_AN_ASIDE =
  /^\W*(?:(?:oh|um|uh|and|but)\W+)*(?:sorry|wait|actually|first|before (?:that|i do)|by the way|quick question)\b/i;
export const BARE_NO = /^\W*(?:no|nope|nah|not really)(?:\W+thank(?:s| you))?\W*$/i;
export const ADDS =
  /^\W*(?:(?:oh|um|uh|sorry|and|also|please|can you|could you)\W+)*(?:and|also|add(?: that)?|mention(?: that)?|one more thing|i forgot to (?:say|mention|add)(?: that)?)\b\W*/i;
const GOES_BACK =
  /^\W*(?:(?:oh|wait|sorry|no|can we|can i|let's)\W+)*(?:go back|back up)(?: one| a step| please)*\W*$/i;
const OWN_NUMBER = /\b(?:this|same) (?:number|one|phone)\b|\bcalling (?:from|on)\b/i;

const Answer = z.object({
  value: z.unknown().optional(),
  problem: z.string().optional(),
  unfinished: z.string().optional(),
  begun: z.string().optional(),
  repair: z.custom<Repair>().optional(),
});

function commandsFor(field: string, { value, problem, unfinished, begun, repair }: z.infer<typeof Answer>): Command[] {
  if (value !== undefined) return [{ do: "set", field, value }];
  if (problem) return [{ do: "refuse", field, line: problem }];
  if (unfinished && begun) return [{ do: "continue", field, begun, line: unfinished }];
  return repair ? [{ do: repair }] : [];
}

/** An answer that takes the whole turn: free text, the rest of what was begun, or a key for an offer. */
function wholeAnswer({ context, words, filling, form, field, key, rest, asks, consent }: Reply): Command[] | undefined {
  const { offered = [], begun } = filling;
  if (words.keyed && words.text.length === 1 && offered.length > 0 && field?.kind !== "count") {
    const value = offered[Number(words.text) - 1];
    return [value === undefined ? { do: "decline" } : { do: "set", field: key, value }];
  }
  if (!field || (field.kind !== "text" && !begun) || BARE_NO.test(words.text)) return undefined;
  // A message may well be a question, so it gives way only to one that is marked as an aside, or to a change of mind.
  if (asks.length > 0 && (begun ? !/[\p{L}\d]/u.test(rest) : MARKS_AN_ASIDE.test(words.text))) return asks;
  const job = isSecondThought(words.text.slice(0, OPENING_CHARS)) ? jobIn(context, rest, words) : undefined;
  if (job && isAnother(context, job, filling, rest)) return [{ do: "cancel" }, ...startWith(context, job, rest, words)];
  const others = begun ? [] : assign(form, { ...filling, asking: undefined }, utteranceOf(context, rest));
  // "Nah, we're good" and "actually, make it three people" have nothing to take down.
  if (!begun && !goesBeyond(form, rest, context.today)) {
    if (field.optional && consent === "no" && others.length === 0) return [{ do: "skip" }];
    if (isSecondThought(rest) && others.length > 0) return others;
  }
  const clues = { ...cluesFor(filling, key, field, context.today), keyed: words.keyed };
  // A name that is said once more, in place of its letters, is no continuation.
  const isAnew = field.kind === "name" && findSpellings(rest).length === 0;
  const reading = readAnswer(field, begun ? rest : words.text, clues, isAnew ? undefined : begun);
  // A message often says who it is from.
  const sender = others.filter((command) => {
    const kind = command.do === "set" && form.fields[command.field]?.kind;
    if (kind === "phone") return /\b(?:me (?:back )?(?:on|at)|my (?:\w+ )?(?:number|cell|phone)|this is)\b/i.test(rest);
    return kind === "name" && /\b(?:this is|my name|it's|i'm)\b/i.test(rest);
  });
  return reading && [...commandsFor(key, { ...reading, begun: reading.words }), ...sender];
}

const isSpoken = ({ setting }: Context): boolean => !setting.call.settings.textOnly;

const utteranceOf = ({ today }: Context, text: string): Utterance => ({ text, keyed: false, today, correcting: false });

/** "Oh, and it's urgent" goes on the end of the form's free text. */
export function addition(context: Context, form: AnyForm, values: Values, text: string): Command | undefined {
  const field = Object.keys(form.fields).findLast((key) => form.fields[key]?.kind === "text" && key in values);
  const more = ADDS.test(text) && !isQuestion(text.replace(ADDS, "")) ? text.replace(ADDS, "").trim() : "";
  if (!field || form.fields[field]?.private || !/\S\s+\S/.test(more) || readRepair(more)) return undefined;
  const told = values[field] ? `${String(values[field]).replace(/[.\s]+$/, "")}, and ${more}` : more;
  const value = form.fields[field]?.find(told, { today: context.today, asked: true })[0]?.value;
  return value === undefined ? undefined : { do: "set", field, value };
}

/** What is left for a turn to mean when it gives no new value. `restated` are the fields that it gave as they stood. */
function reaction(reply: Reply, restated: readonly string[], namesJob: boolean): Command[] {
  const { context, words, filling, form, field, key, rest, asks, consent } = reply;
  const { offered = [], mending } = filling;
  const { caller } = context.setting.call;
  if (field?.kind === "phone" && caller && OWN_NUMBER.test(rest)) return [{ do: "set", field: key, value: caller }];
  // A yes to several offers is asked about the first.
  if (field && offered.length > 0 && consent === "yes" && (offered.length === 1 || asks.length === 0))
    return [{ do: "set", field: key, value: offered[0], ...(offered.length > 1 && { others: [] }) }, ...asks];
  if (field?.kind === "text" && consent === "yes") return [{ do: "continue", field: key, begun: "", line: "Go on." }];
  // Asked which account, "what's in my savings?" has chosen one.
  const owned = field?.choices && asks.length > 0 ? field.find(words.text, { today: context.today, asked: false }) : [];
  if (owned.length === 1 && owned[0] && !owned[0].bare && /\b(?:my|our) $/i.test(words.text.slice(0, owned[0].start)))
    return [{ do: "set", field: key, value: owned[0].value, others: owned[0].others }, ...asks];
  const objects = consent === "no" || isSecondThought(rest);
  const named =
    (field ? isSecondThought(rest) : objects || mending || filling.misses > 0) && filling.purpose !== "undo"
      ? fieldsNamed(form, rest)
      : [];
  const wrong = named.filter((name) => name !== key && name in filling.values && !restated.includes(name));
  if (wrong.length > 0) return wrong.map((name) => ({ do: "clear", field: name }));
  // A no with the very same name means that the recogniser has got it wrong again.
  const name = objects && isSpoken(context) ? restated.find((own) => form.fields[own]?.kind === "name") : undefined;
  if (name && restated.length === 1 && findSpellings(rest).length === 0)
    return [{ do: "continue", field: name, begun: String(filling.values[name]), line: context.spec.phrases.formSpell }];
  if (restated.length > 0) return [{ do: "resume" }, ...asks];
  if (field && consent === "no") return [{ do: field.optional && offered.length === 0 ? "skip" : "decline" }, ...asks];
  if (!field && objects && (consent === "no" || !mending)) {
    // A no with words that gave nothing held a change that was not understood.
    const isBare = !filling.previous && !/\d/.test(rest) && !goesBeyond(form, rest, context.today);
    return isBare || words.keyed || filling.previous || filling.misses > 0
      ? [{ do: "decline" }, ...asks]
      : [{ do: "misheard" }, ...asks];
  }
  if (asks.length > 0) return asks;
  if (!reply.atReadBack && (namesJob || consent === "yes")) return [{ do: "resume" }];
  return isQuestion(rest) ? [{ do: "answer", question: words.text }] : [];
}

/** A recogniser that has got a name wrong twice will do so again. */
function spelledIfMisheard({ context, filling, form, rest, atReadBack }: Reply, command: Command): Command {
  const isAgain = atReadBack && filling.refusals > 1 && isSpoken(context);
  if (!isAgain || command.do !== "set" || form.fields[command.field]?.kind !== "name" || findSpellings(rest).length > 0)
    return command;
  return { do: "continue", field: command.field, begun: String(command.value), line: context.spec.phrases.formSpell };
}

function commandsIn(reply: Reply): Command[] {
  const { context, words, filling, form, field, key, rest, asks, consent } = reply;
  const agrees = reply.atReadBack && consent === "yes";
  const listens = !agrees && !words.keyed;
  const only = listens ? readRepair(words.text, true) : undefined;
  const isValue =
    field?.kind === "yes or no"
      ? consent !== "other"
      : only === "any" && !filling.offered?.length && (field?.kind === "date" || field?.kind === "time");
  // To "Shall I cancel it?", "cancel that" could mean either, so the question is put again.
  if (
    listens &&
    filling.purpose === "undo" &&
    consent !== "yes" &&
    /^\W*(?:yes\W+)?(?:please )?cancel\b/i.test(words.text)
  )
    return [{ do: "resume" }];
  if (listens && filling.purpose === "make" && GOES_BACK.test(words.text)) {
    const keys = Object.keys(form.fields);
    const last = keys.slice(0, field ? keys.indexOf(key) : undefined).findLast((name) => name in filling.values);
    return [last ? { do: "clear", field: last } : { do: "resume" }];
  }
  if (only && !isValue && !(only === "thanks" && consent === "no")) return [{ do: only }];
  const whole = wholeAnswer(reply);
  if (whole) return whole;

  const repair = listens && !only ? readRepair(rest) : undefined;
  if (repair === "person" || repair === "restart") return [{ do: repair }];
  if (repair === "recap" && /^\W*(?:\w+\W+){0,2}wh/i.test(rest)) return [{ do: repair }];
  const correcting = listens && !repair && (!field || corrects(rest.toLowerCase()));
  const utterance = { text: rest, keyed: words.keyed, today: context.today, correcting };
  // Any words can look like a name, so they are one only if they are nothing else.
  const job = listens && !reply.rulesAreSure ? jobIn(context, rest, words) : undefined;
  if (job && repair === "cancel" && job.form !== filling.form)
    return [{ do: "cancel" }, ...startWith(context, job, rest, words)];
  const isOther = job !== undefined && isAnother(context, job, filling, rest);
  const heard = (filling.purpose === "undo" && filling.previous ? [] : assign(form, filling, utterance)).filter(
    (command) =>
      !(
        "field" in command &&
        form.fields[command.field]?.kind === "name" &&
        (isOther || (repair && repair !== "wait"))
      ),
  );
  const answers = heard.some((command) => command.do === "set" && command.field === key);
  if (job && isOther && !answers) return [...startWith(context, job, rest, words), ...asks];
  if (job?.purpose === "undo" && heard.length === 0 && filling.purpose !== "undo") return [{ do: "cancel" }];

  const restated = heard.flatMap((command) =>
    command.do === "set" &&
    command.field !== key &&
    !command.range &&
    !command.others &&
    same(command.value, filling.values[command.field])
      ? command.field
      : [],
  );
  const news = heard
    .filter((command) => !(command.do === "set" && restated.includes(command.field)))
    .map((command) => spelledIfMisheard(reply, command));
  // "Ten o'clock then" takes the day that was suggested.
  const [suggested, ...more] = filling.offered ?? [];
  const takes =
    field?.kind === "date" &&
    suggested !== undefined &&
    more.length === 0 &&
    consent !== "no" &&
    news.every((command) => command.do === "set" && form.fields[command.field]?.kind === "time");
  const isOnlyRange = news.every((command) => command.do === "set" && command.field === key && command.range);
  if (
    repair === "any" &&
    suggested !== undefined &&
    isOnlyRange &&
    /\bany\s?(?:time|day)\b(?! (?:in|after|before|but|next|this))/i.test(rest)
  )
    return [{ do: repair }, ...asks];
  if (news.length > 0) {
    const day: Command[] = takes ? [{ do: "set", field: key, value: suggested }] : [];
    return [...day, ...news, ...(repair === "options" ? [{ do: repair }] : []), ...asks];
  }
  const added = listens && !field ? addition(context, form, filling.values, words.text) : undefined;
  if (added) return [added];
  if (agrees) return asks.length > 0 ? asks : parted(rest, [], context.today, true).asks;
  return repair && !(repair === "thanks" && asks.length > 0)
    ? [{ do: repair }, ...asks]
    : reaction(reply, restated, job !== undefined);
}

/** What a turn means for the form that is being filled in. */
export function* inForm(
  context: Context,
  filling: Filling,
  words: Words,
  unmasked: string,
  rulesAreSure: boolean,
): Work<Command[]> {
  const form = formOf(context, filling);
  const { asking: key = "", begun } = filling;
  const field = form.fields[key];
  if (field?.private || field?.kind === "birth date") {
    const clues = { ...cluesFor(filling, key, field, context.today), keyed: words.keyed };
    const answer = yield* query(context, filling.form, { query: "hear", field: key, clues, begun }, words, unmasked);
    return commandsFor(key, Answer.safeParse(answer?.value).data ?? {});
  }
  const text = words.text.slice(0, MAX_CHARS);
  const { readBack, question } = context.memory;
  const atReadBack = readBack !== undefined && readBack.words.talker === words.talker;
  const consent = words.keyed
    ? consentByKey(atReadBack ? text : "")
    : readConsent(text, (atReadBack ? readBack : question)?.text);
  const parts = parted(text, [form], context.today, rulesAreSure);
  return commandsIn({ context, words, filling, form, field, key, consent, atReadBack, rulesAreSure, ...parts });
}
