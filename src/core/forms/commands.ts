import { readConsent } from "../../language/consent.js";
import {
  asksOneMore,
  findForAnother,
  findQuestions,
  isRequest,
  isSecondThought,
  readRepair,
} from "../../language/repairs.js";
import type { Context } from "../controller/context.js";
import type { Words } from "../controller/memory.js";
import type { Work } from "../controller/requests.js";
import { ADDS, addition, BARE_NO, inForm, MAX_CHARS } from "./answers.js";
import { isUntouched } from "./apply.js";
import { ANYTHING_ELSE, type Command, same } from "./filling.js";
import { guessJob, type Job, jobByValues, jobIn, onOffer, startWith } from "./jobs.js";
import { goesBeyond, isQuestion, type Parted, parted } from "./side-questions.js";
import { formOf, isFormsTurn, ownForms } from "./stack.js";

const MAX_WORDS_OF_A_NO = 6;

function partedOutside(context: Context, words: Words, rulesAreSure: boolean): Parted {
  const forms = onOffer(context, words).map(([, form]) => form);
  return parted(words.text.slice(0, MAX_CHARS), forms, context.today, rulesAreSure);
}

/** "Hi, this is Sam Taylor" is kept for the name fields that `remember`. */
function introduction({ spec, today }: Context, text: string): Command[] {
  const fields = [...spec.forms.values()]
    .flatMap((form) => Object.entries(form.fields))
    .filter(([, { kind, remember }]) => kind === "name" && remember);
  const name = fields[0]?.[1].find(text, { today, asked: false }).find(({ bare }) => !bare)?.value;
  return name ? [{ do: "remember", values: Object.fromEntries(fields.map(([key]) => [key, name])) }] : [];
}

/**
 * What a turn means for the thing that was just made. Values with no request for a new one change it, as in "what about
 * four?", or ask after it, as in "so that's Friday?".
 */
function revision(context: Context, words: Words, text: string, job: Job | undefined): Command[] | undefined {
  const { made } = ownForms(context, words.talker);
  if (!made) return undefined;
  const form = formOf(context, made);
  const added = job || !goesBeyond(form, text, context.today) ? undefined : addition(context, form, made.values, text);
  const commands = startWith(context, { form: made.form, purpose: "change" }, text, words);
  if (added && commands.length === 1 && !asksOneMore(text.replace(ADDS, ""))) return [...commands, added];
  if (!job && asksOneMore(text) && /\b(?:one|another)\b(?! (?:more )?(?:thing|question))/i.test(text))
    return startWith(context, { form: made.form, purpose: "make" }, text, words);
  const isPlain = !job && !asksOneMore(text) && !findForAnother(text) && !goesBeyond(form, text, context.today);
  if (!isSecondThought(text) && !isPlain) return undefined;
  const differs = (command: Command): boolean =>
    command.do === "clear"
      ? /wrong|change/i.test(text)
      : command.do === "set" && !same(command.value, made.values[command.field]);
  if (commands.some(differs)) return form.undo || isSecondThought(text) ? commands : undefined;
  return commands.some((command) => command.do === "set")
    ? [{ do: "start", form: made.form, purpose: "find" }]
    : undefined;
}

function outsideForms(context: Context, words: Words, rulesAreSure: boolean): Command[] {
  const { made, sought } = ownForms(context, words.talker);
  const { rest, asks } = partedOutside(context, words, rulesAreSure);
  const retry = sought && words.asked === ANYTHING_ELSE && /\b(?:under|name|try|spel)/i.test(rest);
  const [again] = retry ? startWith(context, { ...sought, purpose: "find" }, rest, words) : [];
  if (sought && again?.do === "start" && Object.keys(again.said ?? {}).length > 0) return [{ ...again, ...sought }];
  // An action's rule has the turn, unless it only answers a question that came with the request.
  if (rulesAreSure && asks.length === 0) return [];
  if (!/[\p{L}\d]/u.test(words.text)) return [{ do: "options" }];
  const repair = readRepair(rest);
  if (repair === "person") return [{ do: repair }];
  // A guess comes only if nothing takes the turn, and the side question's answer would.
  const proposes = asks.length > 0 && findQuestions(rest).some(({ kind }) => kind === "proposal");
  const job = jobIn(context, rest, words) ?? (proposes ? jobByValues(context, rest, words) : undefined);
  const revised =
    made && (!job || (job.form === made.form && job.purpose === "make")) && revision(context, words, rest, job);
  if (revised) return [...revised, ...asks];
  if (job) return [...startWith(context, job, rest, words), ...asks];
  if (made && repair === "recap") return [{ do: "start", form: made.form, purpose: "find" }];
  if (made && repair === "cancel" && !readRepair(rest, true))
    return [{ do: "start", form: made.form, purpose: "undo" }];
  const only = readRepair(words.text, true);
  const isBriefNo =
    words.text.split(" ").length <= MAX_WORDS_OF_A_NO &&
    readConsent(words.text) === "no" &&
    !/\b(?:wait|oops|wrong)\b/i.test(words.text);
  const isOver =
    words.asked === ANYTHING_ELSE && asks.length === 0 && (isBriefNo || only === "thanks" || only === "skip");
  return isOver || only === "goodbye" || only === "enough" ? [{ do: "goodbye" }] : [];
}

/** What the field readers are sure that a turn means. No model is asked about a turn that gives any but `answer`. */
export function* readCommands(
  context: Context,
  words: Words,
  unmasked: string,
  rulesAreSure: boolean,
): Work<Command[]> {
  if (context.spec.forms.size === 0 || !isFormsTurn(context)) return [];
  const filling = ownForms(context, words.talker).stack.at(-1);
  if (!filling && words.keyed) return [];
  const commands = filling
    ? yield* inForm(context, filling, words, unmasked, rulesAreSure)
    : outsideForms(context, words, rulesAreSure);
  const introduced = filling ? [] : introduction(context, words.text.slice(0, MAX_CHARS));
  // An author's own rule for "goodbye" or "cancel" comes before the engine's.
  const kept = commands.filter(
    (command) => !rulesAreSure || "field" in command || "form" in command || "question" in command,
  );
  return [...introduced, ...kept];
}

/** What a turn may mean that nothing else has taken: a job, or small talk. */
export function* guessCommands(context: Context, words: Words): Work<Command[]> {
  if (words.keyed || !isFormsTurn(context)) return [];
  const { made, stack } = ownForms(context, words.talker);
  const filling = stack.at(-1);
  if (filling) {
    // A form whose first question gets another form's answers was the wrong one.
    const job = isUntouched(context, filling) ? jobByValues(context, words.text, words) : undefined;
    return job && job.form !== filling.form ? [{ do: "cancel" }, ...startWith(context, job, words.text, words)] : [];
  }
  const hasMore = words.asked === ANYTHING_ELSE && readConsent(words.text) === "yes";
  // "Okay, great" is about what went before.
  if (hasMore && !/\b(?:y[eau]|please|sure|there is)/i.test(words.text)) return [{ do: "resume" }];
  if (BARE_NO.test(words.text) && (made || /thank/i.test(words.text))) return [{ do: "goodbye" }];
  const loose = readRepair(words.text);
  const only = loose === "goodbye" ? loose : readRepair(words.text, true);
  if (only) return [{ do: only }];
  const { rest } = partedOutside(context, words, false);
  const job = yield* guessJob(context, rest, words);
  const greets = hasMore || (introduction(context, rest).length > 0 && !isQuestion(words.text));
  const repair = loose ?? (greets ? "hello" : undefined);
  const regrets = made && formOf(context, made).undo && /^\W*(?:oh\W+)?(?:oops|(?:wait|no|actually)\b.{9})/i.test(rest);
  if (regrets && !repair && !isRequest(rest)) return [{ do: "start", form: made.form, purpose: "change" }];
  return job ? startWith(context, job, rest, words) : repair ? [{ do: repair }] : [];
}
