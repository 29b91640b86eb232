import { doubleMetaphone } from "double-metaphone";
import { distance } from "fastest-levenshtein";
import { stemmer } from "stemmer";
import { EVERYDAY_WORDS, FUNCTION_WORDS } from "./common-words.js";
import { readConsent } from "./consent.js";
import { CARDINALS, FILLER, sayNumber, smallNumber } from "./number-words.js";
import { after, before, grammar, matchesOf, plain, type Span, spanOf, withoutOverlaps } from "./plain-text.js";
import type { Clues, Reading } from "./reading.js";

export interface Token extends Span {
  readonly word: string;
  readonly stem: string;
}

/** The words of a text, without case, accents or stops, and with small numbers as figures. */
export function tokensOf(text: string): Token[] {
  return matchesOf(/(?:\p{L}\.){2,}|[\p{L}\p{M}\d]+(?:'\p{L}+)?|&/gu, plain(text)).map((match) => {
    const said = match[0]
      .toLowerCase()
      .normalize("NFKD")
      .replace(/'s$|[\p{M}.]/gu, "")
      .replace("&", "and");
    const word = String(CARDINALS.get(said) ?? said);
    return { word, stem: stemmer(word), ...spanOf(match) };
  });
}

interface Name<Key> {
  readonly key: Key;
  readonly words: readonly string[];
  readonly letters: string;
  readonly stems: string;
  readonly sound: string;
}

const SOMEONE_ELSES = grammar("\\b(?:in)?to (?:his|her|their|[a-z]+\\s?'s) $");
const FEW_OPTIONS = 6;
const MAX_WORDS_COMPARED = 5;
/** The share of letters and sounds that may differ. */
const MAX_GAP = 0.45;
const MIN_FUZZY_LETTERS = 5;

const soundOf = (words: readonly string[]): string =>
  doubleMetaphone(words.map((word) => word.replace(/^\d{1,2}$/, (figure) => sayNumber(Number(figure)))).join(""))[0];

/** The share of characters that differ. */
export const unlikeness = (a: string, b: string): number =>
  distance(a.toLowerCase(), b.toLowerCase()) / Math.max(a.length, b.length, 1);

/** A reader for a list of options, each with its other names. It allows for plurals, spacing and a slip of a letter. */
export function optionReader<Key extends string>(
  options: readonly (readonly [Key, readonly string[]])[],
): (text: string, clues: Clues<Key>) => Reading<Key>[] {
  const names = options.flatMap(([key, others]) =>
    [key, ...others].map((name): Name<Key> => {
      const tokens = tokensOf(name);
      const words = tokens.map(({ word }) => word);
      return {
        key,
        words,
        letters: words.join(""),
        stems: tokens.map(({ stem }) => stem).join(" "),
        sound: soundOf(words),
      };
    }),
  );
  const longest = Math.max(...names.map(({ words }) => words.length)) + 1;
  const reading = (span: Span, found: readonly Name<Key>[], bare: boolean): Reading<Key>[] => {
    const [value, ...others] = new Set(found.map(({ key }) => key));
    return value === undefined
      ? []
      : [{ start: span.start, end: span.end, value, bare, ...(others.length > 0 && { others }) }];
  };

  return (text, { asked, keyed, offered }) => {
    if (keyed)
      return reading(
        { start: 0, end: text.length },
        names.filter(({ key }) => key === options[Number(text) - 1]?.[0]),
        true,
      );
    const words = plain(text);
    // In "to her savings", the savings are someone else's.
    const tokens = tokensOf(text).filter((token) => asked || !SOMEONE_ELSES.test(before(words, token)));
    const phrases = tokens.flatMap((first, at) =>
      tokens.slice(at, at + longest).map((last, size) => {
        const own = tokens.slice(at, at + size + 1);
        const isEveryday = own.every(({ word }) => EVERYDAY_WORDS.has(word) || /^\d+$/.test(word));
        return {
          start: first.start,
          end: last.end,
          own,
          isEveryday,
          letters: own.map(({ word }) => word).join(""),
          stems: own.map(({ stem }) => stem).join(" "),
        };
      }),
    );
    const exact = withoutOverlaps(
      phrases.flatMap((phrase) => {
        const same = names.filter(({ letters }) => letters === phrase.letters);
        const found = same.length > 0 ? same : names.filter(({ stems }) => stems === phrase.stems);
        // An option called "other" or "2" is also an ordinary word, and "check" is not "checking".
        const isOrdinary = phrase.own.every(({ word }) => FUNCTION_WORDS.has(word) || /^\d+$/.test(word));
        return reading(
          phrase,
          found,
          isOrdinary || (same.length === 0 && phrase.isEveryday && !/s$/.test(phrase.letters + found[0]?.letters)),
        );
      }),
    );
    const rest = phrases.filter(
      ({ start, end, isEveryday }) => !isEveryday && exact.every((taken) => end <= taken.start || start >= taken.end),
    );
    const near = rest.flatMap((phrase) => {
      const { letters, own } = phrase;
      if (
        letters.length < MIN_FUZZY_LETTERS ||
        [own[0], own.at(-1)].some((edge) => FUNCTION_WORDS.has(edge?.word ?? ""))
      )
        return [];
      const slips = letters.length >= 9 ? 2 : 1;
      const found = names.filter((name) => name.letters[0] === letters[0] && distance(name.letters, letters) <= slips);
      return reading(phrase, found, letters.length < 7);
    });
    if (exact.length + near.length > 0 || !asked)
      return [...exact, ...withoutOverlaps(near)].sort((a, b) => a.start - b.start);
    // "The oil one" is part of a name, which may be part of several.
    const among = names.filter(({ key }) => !offered?.length || offered.includes(key));
    const parts = tokens.filter(({ word }) => word.length > 2 && !FUNCTION_WORDS.has(word));
    const hits = (name: Name<Key>): Token[] => parts.filter(({ stem }) => name.stems.split(" ").includes(stem));
    const most = Math.max(1, ...among.map((name) => hits(name).length));
    const found = among.filter((name) => hits(name).length === most);
    const [first] = found[0] ? hits(found[0]) : [];
    // A word of a longer name may belong to something else altogether, so among many options it is only a guess.
    const isTelling = new Set(found.map(({ key }) => key)).size === 1;
    const isSure =
      Boolean(offered?.length) || (options.length <= FEW_OPTIONS && tokens.length <= 2 * MAX_WORDS_COMPARED);
    if (first && isTelling) return reading(first, found, true).map((one) => (isSure ? one : { ...one, others: [] }));
    // So is the name that looks and sounds most like what a recogniser wrote.
    const [nearest] = (tokens.length > MAX_WORDS_COMPARED ? [] : phrases)
      .filter(({ letters, own }) => letters.length >= MIN_FUZZY_LETTERS && own[0]?.word !== "the")
      .filter(({ own, isEveryday }) => (own.length > 1 || !isEveryday) && !own.some((token) => token === first))
      .flatMap((phrase) => {
        const sound = soundOf(phrase.own.map(({ word }) => word));
        return names.map((name) => ({
          phrase,
          name,
          gap: (unlikeness(name.letters, phrase.letters) + unlikeness(name.sound, sound)) / 2,
        }));
      })
      // A suggestion that got no yes is not made again.
      .filter(({ gap, name }) => gap <= MAX_GAP && !(offered?.length === 1 && offered[0] === name.key))
      .sort((a, b) => a.gap - b.gap);
    if (nearest) return reading(nearest.phrase, [nearest.name], true).map((one) => ({ ...one, others: [] }));
    return first && !EVERYDAY_WORDS.has(first.word) ? reading(first, found, true) : [];
  };
}

const PLACE = grammar(
  `\\b(?:(?<nth>first|second|third|fourth|fifth|1st|2nd|3rd|4th|5th)(?= (?:one|option|choice|time|slot)\\b|\\s*(?:$|[.,!?])| (?:please|is|works|sounds|would|will|then|thanks?)\\b)(?<!\\ba second|one second|twenty \\w+|thirty \\w+)
  |(?:option|number|choice) (?<number>[1-5]|one|two|three|four|five)\\b
  |(?<first>former|earliest|soonest|closest|nearest|asap|as (?:early|soon) as|(?:the )(?:earlier|sooner|early)|(?:earlier|sooner) one|either|whichever|any of|any one)\\b
  |(?<last>latter|latest|as late as|the (?:later|late|last)|(?:later|last) one)\\b|(?<middle>middle)\\b(?! of))`,
);
const NAMES_A_MONTH = grammar(
  `\\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:${FILLER},? )?(?:the )?$`,
);

/** Which of the things just offered the words take by its place: "the second", "the later one". */
export function findPick<Value>(text: string, offered: readonly Value[]): Reading<Value> | undefined {
  const words = plain(text);
  const match = PLACE.exec(words);
  if (!match?.groups || NAMES_A_MONTH.test(words.slice(0, match.index))) return undefined;
  const { nth, number, first, last } = match.groups;
  const place = first
    ? 0
    : last
      ? offered.length - 1
      : (nth ?? number)
        ? smallNumber(nth ?? number ?? "") - 1
        : (offered.length - 1) / 2;
  const value = offered[place];
  return value === undefined ? undefined : { ...spanOf(match), value };
}

const DENIES = grammar("(?:\\b(?:no|not|nobody|none|nothing|neither|without|never|skip)|n't)(?: [a-z]+){0,3} $");

/** The answer to a yes-or-no question, which may go on to other things. Unasked, a cue gives it: "I don't need a loan car". */
export function findYesOrNo(text: string, { asked, keyed, cues = [] }: Clues<boolean>): Reading<boolean>[] {
  if (keyed) return text === "1" || text === "2" ? [{ start: 0, end: 1, value: text === "1", bare: true }] : [];
  const words = plain(text);
  const opening = /^\W*(?:yes|yeah|yep|no|nope)\b(?! (?:idea|clue|problem))(?!.*\b(?:wait|actually|i mean)\b)/.exec(
    words,
  );
  const label = asked ? [readConsent(text), readConsent(opening?.[0] ?? "")].find((one) => one !== "other") : undefined;
  if (label) return [{ start: 0, end: opening?.[0].length ?? 1, value: label === "yes" }];
  const tokens = tokensOf(text);
  return cues.flatMap((cue) => {
    const stems = tokensOf(cue).map(({ stem }) => stem);
    const at = tokens.findIndex((_, from) => stems.every((stem, offset) => tokens[from + offset]?.stem === stem));
    const span = { start: tokens[at]?.start ?? 0, end: tokens[at + stems.length - 1]?.end ?? 0 };
    const denial = DENIES.exec(before(words, span));
    const isDenied = denial !== null || /^\s+(?:is\s+)?(?:no|not|isn't)\b/.test(after(words, span));
    return at < 0 ? [] : { start: span.start - (denial?.[0].length ?? 0), end: span.end, value: !isDenied };
  });
}
