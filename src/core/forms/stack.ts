import type { Facts } from "../../agent/facts.js";
import type { AnyForm, FormQuery } from "../../agent/form.js";
import type { Purpose } from "../../language/repairs.js";
import type { Context } from "../controller/context.js";
import type { Words } from "../controller/memory.js";
import { reasonOf, type Work } from "../controller/requests.js";
import { type Filling, FORM_QUESTION, type OwnForms } from "./filling.js";

export function blank(form: string, purpose: Purpose): Filling {
  return { form, purpose, values: {}, doubts: {}, misses: 0, refusals: 0 };
}

export function formOf({ spec }: Context, { form }: { readonly form: string }): AnyForm {
  const found = spec.forms.get(form);
  if (!found) throw new Error(`There is no form called "${form}".`);
  return found;
}

/** A conversation may outlast a release, so a form that the agent no longer has is left out. */
export function ownForms({ memory, spec }: Context, person: string | undefined): OwnForms {
  const { stack = [], made, ...own } = memory.forms?.find((forms) => forms.person === person) ?? {};
  return {
    person,
    ...own,
    stack: stack.filter(({ form }) => spec.forms.has(form)),
    made: made && spec.forms.has(made.form) ? made : undefined,
  };
}

export function keepForms(context: Context, person: string | undefined, change: Partial<OwnForms>): void {
  const others = context.memory.forms?.filter((forms) => forms.person !== person) ?? [];
  context.remember({ forms: [...others, { ...ownForms(context, person), ...change }] });
}

/** Changes the form in hand, or with undefined closes it. */
export function keepFilling(context: Context, person: string | undefined, filling: Filling | undefined): void {
  keepForms(context, person, {
    stack: [...ownForms(context, person).stack.slice(0, -1), ...(filling ? [filling] : [])],
  });
}

/** Whether no action is waiting for an answer of its own. */
export function isFormsTurn(context: Context): boolean {
  const { readBack, question } = context.memory;
  return readBack
    ? context.spec.forms.has(readBack.step)
    : !context.held || question?.id?.startsWith(FORM_QUESTION) === true;
}

/** Lets the lines that follow use these as placeholders. */
export function addFacts(context: Context, facts: Facts): void {
  context.remember({ formFacts: { ...context.memory.formFacts, ...facts } });
}

/** Runs a form's own code in the runtime. Returns undefined if it threw or was late. */
export function* query(
  context: Context,
  form: string,
  input: FormQuery,
  words: Words,
  unmasked = words.text,
): Work<{ value?: unknown } | undefined> {
  const answer = yield { kind: "load", step: form, context: { ...context.situation(words), input }, unmasked };
  if (answer.status === "ok") return answer;
  context.record({ kind: "fault", where: `${form}.${input.query}`, reason: reasonOf(answer) });
  return undefined;
}
