import { findAmounts } from "./amounts.js";
import { monthNumber, weekdayNumber, yearNumber } from "./date-words.js";
import { ANY_DAY, type DateMention, findDateMentions } from "./dates.js";
import { findDigitRuns } from "./digit-runs.js";
import { markFigures } from "./figures.js";
import { smallNumber, UNDER_100 } from "./number-words.js";
import { grammar, mask, matchesOf, spanOf } from "./plain-text.js";

/** The figures and times in a text, each under a key that does not depend on how it was said. */
export interface Terms {
  readonly keys: ReadonlySet<string>;
  readonly hasMoney: boolean;
  /** The text with the terms masked. */
  readonly rest: string;
}

const TIME_WORDS = grammar(
  `\\b(?:next|last|following|week(?:ly|end|s)?|month(?:ly|s)?|years?|each|every|morning|afternoon|evening|night|noon|payday)\\b
  |(?<=(?:\\d|${UNDER_100}|o'clock)\\s?)[ap]\\.?m\\b`,
  "g",
);

function dateKeys(text: string, mention: DateMention): string[] {
  const { weekday, month, day, year } = mention.parts;
  const said = text.slice(mention.start, mention.end);
  // "Book it right away" sets no date.
  if (/^(?:right|straight|immediately)/.test(said)) return [];
  if (mention.form === "relative" || !(weekday || day)) return [said];
  return [
    weekday && `weekday ${weekdayNumber(weekday)}`,
    month && `month ${monthNumber(month)}`,
    day && `day ${smallNumber(day)}`,
    year && `year ${yearNumber(year)}`,
  ].filter((key) => typeof key === "string");
}

export function findTerms(text: string): Terms {
  const dates = findDateMentions(text, ANY_DAY);
  const amounts = findAmounts(text);
  const others = mask(text, [...dates, ...amounts]);
  const runs = findDigitRuns(others);
  const leftOver = markFigures(mask(others, runs)).filter(({ kind }) => kind);
  const times = matchesOf(TIME_WORDS, text);
  return {
    keys: new Set([
      ...dates.flatMap((mention) => dateKeys(text, mention)),
      ...amounts.map(({ cents }) => String(cents / 100)),

      ...runs.map((run) => run.digits),
      ...leftOver.map((word) => word.text),
      ...times.map(([word]) => word.replace(".", "")),
    ]),
    hasMoney: amounts.some(({ unitSpoken }) => unitSpoken),
    rest: mask(others, [...runs, ...leftOver, ...times.map(spanOf)]),
  };
}
