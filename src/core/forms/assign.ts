import type { Field } from "../../agent/field.js";
import type { AnyForm } from "../../agent/form.js";
import { addDays } from "../../language/calendar.js";
import { findPick, type Token, tokensOf } from "../../language/choices.js";
import { corrects, isRefused, settle } from "../../language/corrections.js";
import { daysFrom } from "../../language/days.js";
import { before, grammar, overlaps, plain, type Span } from "../../language/plain-text.js";
import type { Reading } from "../../language/reading.js";
import { type CueFound, findCues, PREPOSITIONS } from "./cues.js";
import { type Command, cluesFor, type Filling, same } from "./filling.js";

/** A reading, and how strongly it belongs to the field. */
interface Claim extends Reading<unknown> {
  readonly key: string;
  readonly field: Field;
  /** The strength of the cue that points to this field, or below zero if one points to another of its kind. */
  readonly cue: number;
  readonly score: number;
}

export interface Utterance {
  readonly text: string;
  readonly keyed: boolean;
  readonly today: string;
  /** The caller is putting something right, so a bare value may be for any field. */
  readonly correcting: boolean;
}

const WORTH = { plain: 1, asked: 1.5, empty: 0.25, settled: 0.1, pointed: 5 };
/** How many words may stand between a cue and its value. */
const REACH = { preposition: 2, bare: 3, after: 4 };
const CHANGES = grammar(
  "\\b(?:chang|switch|mov(?!\\w* (?:\\$|\\d|money|funds))|set\\b|updat|correct|push|shift|reschedul|modif)\\w*\\b[^.?!]*$",
);
const LEADS_TO_VALUE = /^(?:the|my|our|his|her|their|a|an|this|next|city|of|about|around|in|on|later)$/;
const NAMES_AFTER = grammar(
  "^,? (?:(?:is|as|for|will be|would be) (?:my|the|our|when|where)\\b|[a-z]+(?: in| out)?\\s*(?:$|[.,]))",
);
const ENDS_STAY = grammar("\\b(?:until|till?|through|(?:check(?:ing)? out|leav(?:e|ing))(?: on| is)?) $");
const ENDS_SPAN = grammar(`${ENDS_STAY.source}|(?<!\\b(?:chang|mov|switch)\\w*\\b.*)(?:\\bto |-\\s?)$`);
const DAY_MS = 86_400_000;
/** Kinds that a bare number is likelier to mean come first. */
const BARE_ORDER = ["count", "amount", "time"];

/** "Tonight at seven" gives a day and a time from the same word, and a custom field reads the whole turn. */
const compete = (a: Claim, b: Claim, words: string): boolean =>
  overlaps(a, b) &&
  ![a, b].some(({ field }) => field.kind === "custom") &&
  !([a, b].some(({ field }) => field.kind === "time") && [a, b].some((one) => isPartOfDay(one, words)));
const isPartOfDay = ({ field, start, end }: Claim, words: string): boolean =>
  field.kind === "date" && /(?:ing|noon|night)$/.test(words.slice(start, end));

/** A field's name outranks a word that only leads to it, and that outranks a word of its question. */
const rankOf = ({ strength, names }: CueFound): number => (names && strength > 2 ? 4 : strength);

/** The cue that governs a reading: a preposition just before it, or else the strongest and nearest since `from`. */
function cueFor(
  words: string,
  tokens: readonly Token[],
  cues: readonly CueFound[],
  reading: Span,
  from: number,
): CueFound | undefined {
  const sentence = Math.max(from, words.slice(0, reading.start).search(/[.?!;][^.?!;]*$/));
  const between = (cue: CueFound): Token[] => tokens.slice(cue.next).filter(({ end }) => end <= reading.start);
  const earlier = cues
    .filter(({ start, end }) => start >= sentence && end <= reading.start)
    .sort((a, b) => b.end - a.end || a.start - b.start);
  // A verb reaches a day across a whole clause, but "leaving to see family in Fresno" is not leaving Fresno.
  const [strong] = earlier
    .filter(
      (cue) =>
        !PREPOSITIONS.has(cue.letters) && (cue.names || cue.kind !== "choice" || between(cue).length <= REACH.bare),
    )
    .sort((a, b) => rankOf(b) - rankOf(a));
  const adjacent = earlier.find(
    (cue) =>
      PREPOSITIONS.has(cue.letters) &&
      between(cue).length <= REACH.preposition &&
      between(cue).every(({ word }) => LEADS_TO_VALUE.test(word)),
  );
  // In "change the origin to Fresno", "to" points nowhere.
  const isChange = adjacent?.letters === "to" && CHANGES.test(words.slice(sentence, adjacent.start));
  if (adjacent && !isChange && !(strong && strong.end >= adjacent.end)) return adjacent;
  const later = NAMES_AFTER.test(words.slice(reading.end))
    ? cues.find(
        (cue) =>
          cue.start >= reading.end &&
          !PREPOSITIONS.has(cue.letters) &&
          tokensOf(words.slice(reading.end, cue.start)).length <= REACH.after &&
          !/[.?!]/.test(words.slice(reading.end, cue.start)),
      )
    : undefined;
  // In "Atlanta is where I'm going", the cue that follows is plainly this value's.
  if (later && /^ is (?:where|when)\b/.test(words.slice(reading.end))) return later;
  return strong ?? later ?? (adjacent?.kind === "date" ? undefined : adjacent && { ...adjacent, strength: 0.5 });
}

/** On a form with one day and a count of nights, "until the 9th" gives the count. */
function nightsIn(form: AnyForm, { values }: Filling, words: string, found: readonly Claim[]) {
  const fields = Object.entries(form.fields);
  const [key, field] =
    fields.find(([, { nouns, kind }]) => kind === "count" && /^(?:day|night)/.test(nouns?.[0] ?? "")) ?? [];
  const days = found.filter((claim) => claim.field.kind === "date");
  const lastDay = days.findLast((day) => (days.length > 1 ? ENDS_SPAN : ENDS_STAY).test(before(words, day)));
  if (!key || !field || !lastDay || fields.filter(([, { kind }]) => kind === "date").length > 1) return undefined;
  const first = days.find((day) => day !== lastDay)?.value ?? values[lastDay.key];
  const value = (Date.parse(String(lastDay.value)) - Date.parse(String(first))) / DAY_MS;
  return value > 0 ? { lastDay, nights: { ...lastDay, key, field, value, others: undefined } } : undefined;
}

function claimsIn(
  form: AnyForm,
  filling: Filling,
  { text, keyed, today, correcting }: Utterance,
): { claims: Claim[]; refused: Claim[] } {
  const words = plain(text);
  const tokens = tokensOf(text);
  // With "respectively", the values come in the order of their fields.
  const cues = words.includes("respectively") ? [] : findCues(form, tokens);
  const fields = Object.entries(form.fields).filter(
    ([key, field]) => !field.private && field.kind !== "birth date" && (!keyed || key === filling.asking),
  );
  const found = fields.flatMap(([key, field]) =>
    field
      .find(text, { ...cluesFor(filling, key, field, today), keyed })
      .map((reading) => ({ ...reading, key, field, cue: 0, score: 0 })),
  );
  const stay = nightsIn(form, filling, words, found);
  if (stay) found.splice(found.indexOf(stay.lastDay), 1, stay.nights);
  const isOld = (claim: Claim): boolean =>
    (claim.field.kind !== "yes or no" && isRefused(words, claim)) ||
    (same(claim.value, filling.values[claim.key]) &&
      CHANGES.test(before(words, claim)) &&
      /^\s+to\b/.test(words.slice(claim.end)));
  const refused = found.filter(isOld);
  // In "at six, no, for four" the second number is plainly another field's.
  const isOthers = (claim: Claim): boolean =>
    found.some((other) => !other.bare && other.field.kind !== claim.field.kind && overlaps(other, claim)) &&
    (claim.key !== filling.asking || found.some(({ key, bare }) => key === claim.key && !bare));
  const live = found.filter(
    (claim) =>
      !(claim.bare && isOthers(claim)) &&
      !refused.some((old) => old.start === claim.start && old.field.kind === claim.field.kind),
  );

  const claims: Claim[] = [];
  for (const claim of live.sort((a, b) => a.start - b.start)) {
    const { key, field, bare } = claim;
    const previous = claims.findLast((other) => other.key === key && other.end <= claim.start);
    const gap = words.slice(previous?.end ?? 0, claim.start);
    const cue = cueFor(
      words,
      tokens,
      cues.filter(({ kind, names }) => kind === field.kind && (names || !claim.bare || kind !== "name")),
      claim,
      previous?.end ?? 0,
    );
    const isNear =
      cue !== undefined && tokensOf(words.slice(cue.end, claim.start)).length <= REACH.bare && cue.end <= claim.start;
    const pointed = refused.some((old) => old.key === key && same(old.value, filling.values[key]));
    // "From Fresno, sorry, Anaheim": the second takes the first one's place.
    const replaces =
      previous &&
      (corrects(gap) || (filling.asking === key && /\bso\b/.test(gap))) &&
      (!cue || (cue.key === key) === previous.cue > 0) &&
      !(bare && !previous.bare && gap.length > 20);
    const strength =
      replaces && !cue ? previous.cue : !cue || (bare && !isNear) ? 0 : cue.key === key ? cue.strength : -cue.strength;
    const asked = filling.asking === key;
    // Any word can look like a name, so a bare one only corrects a name, and only from near the start of its clause.
    const lead = tokensOf(/[^.,;!?]*$/.exec(words.slice(0, claim.start))?.[0] ?? "");
    const mayCorrect =
      correcting &&
      (field.kind !== "name" ||
        (key in filling.values && lead.length <= REACH.after && !/^(?:i'?m|am)$/.test(lead.at(-1)?.word ?? "")));
    if (bare && !asked && strength <= 0 && !mayCorrect && !pointed && !replaces) continue;
    // A choice takes one option, so of "ham and mushroom" the caller is asked which.
    const isOnly = !live.some((other) => other.key !== key && other.start === claim.start);
    if (previous && field.choices && isOnly && /^,? (?:and|or) (?:the |an? )?$/.test(gap)) {
      if (!same(previous.value, claim.value))
        claims.splice(claims.indexOf(previous), 1, { ...previous, end: claim.end, others: [claim.value] });
      continue;
    }
    // "Seattle, Washington" is one place.
    if (previous && field.kind === "choice" && /^,?\s*$/.test(gap)) continue;
    if (replaces) claims.splice(claims.indexOf(previous), 1);
    const score =
      strength +
      (bare && !replaces ? 0 : WORTH.plain) +
      (asked ? WORTH.asked : 0) +
      (key in filling.values ? 0 : WORTH.empty) +
      (pointed ? WORTH.pointed : 0);
    claims.push({ ...claim, cue: strength, score });
  }
  // A word inside a longer value, as "four" is in "four Mill Lane", is part of it.
  const isInside = (claim: Claim): boolean =>
    claims.some(
      (other) =>
        other.field.kind !== claim.field.kind &&
        compete(claim, other, words) &&
        other.end - other.start > claim.end - claim.start &&
        (!other.bare || other.key === filling.asking),
    );
  return { claims: claims.filter((claim) => !isInside(claim)), refused };
}

/** Gives each field its strongest claim, and each stretch of words to one field. */
function strongest(form: AnyForm, filling: Filling, { text }: Utterance, claims: readonly Claim[]): Claim[] {
  const words = plain(text);
  const keys = Object.keys(form.fields);
  const rank = (claim: Claim): number => {
    const hasSibling = claims.some(
      (other) => other.key !== claim.key && other.field.kind === claim.field.kind && overlaps(other, claim),
    );
    const settled =
      !hasSibling &&
      settle(
        words,
        claims.filter(({ key }) => key === claim.key),
      ) === claim;
    const order = claim.bare ? (BARE_ORDER.indexOf(claim.field.kind) + 4) % 4 : 0;
    const restates = hasSibling && same(claim.value, filling.values[claim.key]);
    return (
      claim.score +
      (settled ? WORTH.settled : 0) +
      (restates ? WORTH.empty * 2 : 0) -
      order / 100 -
      keys.indexOf(claim.key) / 1e3 -
      claim.start / 1e7
    );
  };
  const taken: Claim[] = [];
  for (const claim of claims
    .map((one) => ({ one, rank: rank(one) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ one }) => one)) {
    const clashes = taken.some(
      (other) =>
        other.key === claim.key ||
        compete(other, claim, words) ||
        (other.field.kind === "choice" && same(other.value, claim.value)),
    );
    const isGuess = claim.bare && claim.score < WORTH.plain;
    const isOthers = claim.cue < -1 && claims.some((other) => other.cue > 0 && overlaps(other, claim));
    if (!clashes && !isOthers && !(isGuess && taken.length > 0)) taken.push(claim);
  }
  return taken.sort((a, b) => keys.indexOf(a.key) - keys.indexOf(b.key));
}

/** A value that will no longer do. Of two choices that leaves the other, and for a day the next is suggested. */
function givenUp(key: string, { kind, past, choices }: Field, value: unknown): Command {
  if (choices?.length === 2) return { do: "set", field: key, value: choices.find((other) => other !== value) };
  if (kind !== "date" || past) return { do: "clear", field: key };
  return { do: "set", field: key, ...daysFrom(addDays(String(value), 1)) };
}

/** The commands for every value that the words give to the form, in whatever order and with whatever corrections. */
export function assign(form: AnyForm, filling: Filling, utterance: Utterance): Command[] {
  const { asking, offered = [] } = filling;
  const pick = asking && !utterance.keyed ? findPick(utterance.text, offered) : undefined;
  // "On the 2nd" is a day, wherever that stood among those offered.
  const isDay = pick && form.fields[asking ?? ""]?.kind === "date" && /\bon the $/i.test(before(utterance.text, pick));
  if (asking && pick && !isDay && !isRefused(plain(utterance.text), pick)) {
    const text = utterance.text.slice(0, pick.start) + utterance.text.slice(pick.end);
    const rest = assign(form, { ...filling, asking: undefined }, { ...utterance, text, correcting: false });
    const named = rest.some((command) => command.do === "set" && command.field === asking && !command.range);
    return named
      ? rest
      : [
          { do: "set", field: asking, value: pick.value },
          ...rest.filter((command) => !("field" in command && command.field === asking)),
        ];
  }

  const first = claimsIn(form, filling, utterance);
  let taken = strongest(form, filling, utterance, first.claims);
  // "From the 28th for three nights" can be read only once its start is known.
  const anchors = taken.filter(
    ({ key, value }) => value !== undefined && Object.values(form.fields).some(({ after }) => after === key),
  );
  if (anchors.length > 0) {
    const values = { ...filling.values, ...Object.fromEntries(anchors.map(({ key, value }) => [key, value])) };
    const again = claimsIn(form, { ...filling, values }, utterance).claims.filter(({ field }) => field.after);
    taken = strongest(form, filling, utterance, [...first.claims.filter(({ field }) => !field.after), ...again]);
  }
  const commands = taken.map(({ key: field, value, others, range, unfinished, problem, start, end }): Command => {
    if (unfinished) return { do: "continue", field, begun: utterance.text.slice(start, end), line: unfinished };
    return problem ? { do: "refuse", field, line: problem } : { do: "set", field, value, others, range };
  });
  const ruledOut = first.refused.filter(
    ({ key, bare }) => (!bare || key === asking) && !taken.some((claim) => claim.key === key),
  );
  return [
    ...commands,
    ...ruledOut.flatMap(({ key, field, value, others = [] }): Command[] =>
      [value, ...others].some((one) => one !== undefined && same(one, filling.values[key]))
        ? [givenUp(key, field, filling.values[key])]
        : key === asking
          ? [field.choices?.length === 2 ? givenUp(key, field, value) : { do: "decline" }]
          : [],
    ),
  ];
}
