import { type Facts, factNamed, fill, PLACEHOLDER, writeFact } from "../../agent/facts.js";
import { type Part, partAt, partsOf } from "../../language/assertions.js";
import { claimsIn } from "../../language/claims.js";
import { type Detail, findDetails } from "../../language/details.js";
import { matchesOf, pattern } from "../../language/plain-text.js";
import { Evidence, type Grounds, holds, normalise, type Statement } from "./evidence.js";
import { type Figure, figureOf, findFigures, wholeWords } from "./figures.js";
import { claimsInAnswer, inventsPolicy, isBorneOut, saysYes } from "./grounds.js";
import { misplacedFigure } from "./passage-figures.js";

export interface GuardRules {
  readonly facts: Facts;
  readonly forbidden: readonly (string | RegExp)[];
  readonly today: string;
}

export type { Sources } from "./evidence.js";

export interface Objection {
  readonly reason: string;
  /** What is said if no true sentence takes its place. */
  readonly phrase: "blocked" | "unconfirmed";
}

/** A clause that lays down the business's own hours, terms or openings, which a caller's word cannot vouch for. */
const LAYS_DOWN = pattern(
  `\\b(?:open\\w*|clos\\w+|shut|available|availability|takes?|lasts?|costs?|price|fee|rate|total|warranty
  |guarantee\\w*|code|valid|our|reach us|call us|we (?:are|have|do)|you have)\\b`,
);
/** A clause that gives a figure as the caller's own. */
const ATTRIBUTES = pattern(
  `\\b(?:you (?:would like|want|wanted|are (?:offering|looking|hoping|asking)|can (?:pay|afford|manage)|asked|offered
  |paid|were)|did you|you (?:mentioned|said)|must have|your (?:budget|offer)|a budget)\\b|^not\\b`,
);
/** A price without its currency, as in "9.50" or "It's 20." */
const BARE_SUM = /\d\.\d\d\W?$|(?<!\b(?:your|so)\b.*)(?:\bis|'s|\bbe) (?:\d{1,3}|[a-z-]+)[.!]$/i;
/** Words that are common in the languages that a model is likeliest to slip into, and are not English. */
const FOREIGN = pattern(
  `(?<![\\p{L}'])(?:su|sus|está|están|los|las|una|para|por|que|usted|cita|dólares|votre|vous|est|nous|ihre?|ist|und
  |wir|sie|sua|foi|você|è|stato)(?![\\p{L}'])|(?:[^\\P{L}\\p{Script=Latin}]\\s?){6}`,
  "u",
);

/** Returns why the sentence may not be spoken, or undefined if it may. Only a model's sentence has `grounds`. */
export function guardSentence(template: string, rules: GuardRules, grounds?: Grounds): Objection | undefined {
  const missing = matchesOf(PLACEHOLDER, template).find(([, name = ""]) => factNamed(rules.facts, name) === undefined);
  if (missing) return { reason: `${missing[0]} is not an approved fact`, phrase: "blocked" };
  const text = normalise(fill(template, rules.facts));
  const banned = rules.forbidden.find((rule) => text.search(typeof rule === "string" ? wholeWords(rule) : rule) >= 0);
  if (banned !== undefined) return { reason: `it holds the forbidden ${banned}`, phrase: "blocked" };
  const evidence = grounds && new Evidence(grounds, rules.facts, rules.today);
  const figure = checkFigures(normalise(withFiguresOnly(template, rules.facts)), rules, evidence);
  if (figure) return { reason: figure, phrase: "blocked" };
  const { passage, question = "" } = grounds?.answering ?? {};
  const misplaced = passage && misplacedFigure(text, passage, question, rules.today);
  if (misplaced) return { reason: misplaced, phrase: "blocked" };
  const reason = evidence && checkMeaning(text, evidence, rules.today);
  return reason ? { reason, phrase: "unconfirmed" } : undefined;
}

/** Whether a clause may repeat a figure that only the caller has given. A sum must be given back as theirs. */
function mayEcho(part: Part | undefined, isSum: boolean): boolean {
  if (!part || part.mood === "reports" || part.mood === "disclaims" || ATTRIBUTES.test(part.words)) return true;
  return !isSum && (part.mood !== "asserts" || part.negated || !LAYS_DOWN.test(part.words));
}

/** "Yes, we are open at three" follows from "open from 9 to 6". */
function isOpenAt(part: Part | undefined, { keys }: Detail, { authored }: Evidence): boolean {
  const minutes = (from: Iterable<string>, role: string): number[] =>
    [...from].flatMap((key) => (key.startsWith(`${role}time `) ? Number(key.split(" ").at(-1)) : []));
  const covers = (statement: Statement): boolean =>
    minutes(keys, "").some(
      (at) =>
        at >= Math.min(...minutes(statement.keys, "start ")) && at <= Math.max(...minutes(statement.keys, "end ")),
    );
  return /\bopen\b/.test(part?.words ?? "") && authored.some(covers);
}

/** A yes to "Is it twenty dollars?" or "Are you open until eight?" says the figure as surely as the words would. */
function ungroundedInQuestion(evidence: Evidence): string | undefined {
  const question = evidence.lastTurn.at(-1);
  const part = question?.parts.find(({ words }) =>
    /^(?:so |and )?(?:is|are|does|do you|it is|that is|my \w+ is)\b/.test(words),
  );
  if (!question || !part) return undefined;
  const { text, figures } = question;
  const sum = figures.find(
    (figure) => figure.plain && figure.kind === "amount" && !holds(evidence.authored, asDetail(figure)),
  );
  const details =
    LAYS_DOWN.test(part.words) || /^is (?:it|that) /.test(part.words)
      ? findDetails(
          text,
          figures.filter(({ plain }) => plain),
        )
      : [];
  const found = sum ?? details.find((detail) => !holds(evidence.authored, detail) && !isOpenAt(part, detail, evidence));
  return found && text.slice(found.start, found.end);
}

function asDetail({ start, end, value }: Figure): Detail {
  return { start, end, kind: "number", keys: [`figure ${value}`] };
}

function checkMeaning(text: string, evidence: Evidence, today: string): string | undefined {
  if (FOREIGN.test(text) && !evidence.authored.some((known) => known.text.includes(FOREIGN.exec(text)?.[0] ?? "")))
    return `"${text}" is not in English`;
  const parts = partsOf(text);
  const figures = findFigures(text, today).filter(({ plain }) => plain);
  const details = findDetails(text, figures);
  for (const detail of details) {
    const part = partAt(parts, detail);
    // A day is a detail only where something is said to happen on it.
    const isIdle =
      detail.kind === "day" &&
      (part?.mood !== "asserts" ||
        part.negated ||
        !(LAYS_DOWN.test(part.words) || /\b(?:is|are) (?:on|every)\b/.test(part.words)));
    if (isIdle || holds(evidence.authored, detail)) continue;
    const isSum =
      detail.kind === "percentage" || (detail.kind === "number" && BARE_SUM.test(text.slice(0, detail.end + 1)));
    if ((mayEcho(part, isSum) || isOpenAt(part, detail, evidence)) && holds(evidence.heard, detail)) continue;
    return `"${text.slice(detail.start, detail.end)}" is not an approved ${detail.kind}`;
  }
  const granted = saysYes(parts) ? ungroundedInQuestion(evidence) : undefined;
  if (granted) return `"${text}" agrees to the caller's "${granted}", which is not approved`;
  const dated = figures.map(asDetail);
  const isConditional = parts.some(({ mood }) => mood === "supposes");
  const claims = claimsIn(parts);
  const answers = claimsInAnswer(parts, evidence.lastTurn).filter(
    ({ part }) => !claims.some((claim) => claim.part === part || !parts.includes(part)),
  );
  for (const claim of [...claims, ...answers]) {
    const own = [...details, ...dated].filter((detail) => partAt(parts, detail) === claim.part);
    if (!isBorneOut(claim, own, evidence, isConditional)) return `no write or fact bears out "${text}"`;
  }
  return parts.some((part) => inventsPolicy(part, evidence))
    ? `the prompt gives no such policy as "${text}"`
    : undefined;
}

/** A text fact, such as the caller's own message, is approved as a whole, so figures inside it are not judged. */
function withFiguresOnly(template: string, facts: Facts): string {
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const fact = factNamed(facts, name);
    return fact !== undefined && figureOf(fact) ? writeFact(fact) : "it";
  });
}

type Approved = NonNullable<ReturnType<typeof figureOf>>;

function checkFigures(text: string, { facts, today }: GuardRules, evidence?: Evidence): string | undefined {
  const approved = Object.values(facts).flatMap((fact) => figureOf(fact) ?? []);
  const hasRoles = approved.some((fact) => fact.cues.length > 0);
  if (!evidence && !hasRoles) return undefined;
  const figures = findFigures(text, today);
  for (const [index, figure] of figures.entries()) {
    const strict = evidence !== undefined && hasRoles && figure.value !== today;
    if (!figure.plain && !strict) continue;
    const sameKind = approved.filter((fact) => fact.kind === figure.kind);
    const known =
      sameKind.some(({ value }) => agrees(figure, value)) ||
      (evidence && (agrees(figure, today) || hasSource(figure, partAt(partsOf(text), figure), evidence, hasRoles)));
    if (!known) return `"${text.slice(figure.start, figure.end)}" is not an approved ${figure.kind}`;
    const before = text.slice(figures[index - 1]?.end ?? 0, figure.start);
    const after = text.slice(figure.end, figures[index + 1]?.start);
    const role =
      nearestCue(before, sameKind) ?? (/^\s*(is|as)\b/.test(after) ? nearestCue(after, sameKind) : undefined);
    if (role !== undefined && !sameKind.some((fact) => fact.cues.includes(role) && agrees(figure, fact.value))) {
      return `"${text.slice(figure.start, figure.end)}" is not the figure for "${role}"`;
    }
  }
  return undefined;
}

function hasSource(figure: Figure, part: Part | undefined, evidence: Evidence, hasRoles: boolean): boolean {
  const givenBy = (statements: readonly Statement[]): boolean =>
    statements.some(({ figures }) => figures.some(({ value }) => agrees(figure, value)));
  if (givenBy([...evidence.prompt, ...evidence.findings])) return true;
  // Where figures have roles, as on an account, nothing else will do.
  if (hasRoles) return false;
  if (givenBy(evidence.writes.flatMap(({ statements }) => statements))) return true;
  const isSum = figure.kind === "amount";
  const isCallers = givenBy(evidence.heard);
  // A text fact or a template may only be quoting the caller.
  if (givenBy(evidence.records) && !(isSum && isCallers)) return true;
  return isCallers && mayEcho(part, isSum);
}

/** A date is written without its year, so a past one reads back as next year's. The year is judged only when said. */
function agrees(figure: Figure, value: number | string): boolean {
  if (typeof value === "number" || typeof figure.value === "number") return value === figure.value;
  return figure.yearSaid ? value === figure.value : value.slice(5) === figure.value.slice(5);
}

function nearestCue(text: string, facts: readonly Approved[]): string | undefined {
  const found = facts
    .flatMap((fact) => fact.cues)
    .flatMap((cue) => matchesOf(wholeWords(cue), text).map((match) => ({ cue, end: match.index + match[0].length })));
  return found.sort((a, b) => b.end - a.end || b.cue.length - a.cue.length)[0]?.cue;
}
