import { dateParts, isoDate, MONTHS } from "./calendar.js";
import { CORRECTION } from "./corrections.js";
import { MONTH, monthNumber } from "./date-words.js";
import { findDigitRuns } from "./digit-runs.js";
import { findFixedHolidays } from "./holidays.js";
import { FILLER, ORDINAL, smallNumber, UNDER_100 } from "./number-words.js";
import { grammar, mask, matchesOf, plain, replaceSpans, spanOf } from "./plain-text.js";

/** The parts that were said, and no others. They need not make a real date: check with `isoDate`. */
export interface BirthDate {
  readonly year?: number;
  readonly month?: number;
  readonly day?: number;
}

const EARLIEST_YEAR = 1900;
/** More figures than any way of saying a date has. */
const MAX_GROUPS = 10;
const NUMBER = `(?:${ORDINAL}|\\d+|${UNDER_100})`;
const NOT_A_DATE = grammar(
  `\\b(?:(?:a|one|1) (?:moment|second|sec|minute|more time)|(?:no|the|that|this|which|any|some) one(?! ${NUMBER})
  |first(?= (?:of all|name|tell|i|you)\\b)|(?<=\\b(?:me|you|this|that|are) )first
  |(?:i|you|we|it|that) may|may (?:i|be|have|not)|oh(?=,| (?:no|wait|sorry|and|yeah|okay|well|i)\\b)
  |${NUMBER} (?:years?|times?|dollars|bucks|minutes?|hours?|days|weeks?|months|calls?)
  |(?:pay|paid|send|owe|afford)(?: (?:\\$?${NUMBER}|${MONTH}|hundred|thousand|dollars|you|a|and|on|by|the|of)\\b){1,12}
  |not (?:the |in )?(?:${MONTH}|${NUMBER}(?: ${UNDER_100})?))\\b|\\$[\\d,.]+`,
  "g",
);
/** A date that is said twice over. */
const REPEATED = /\b(\w.{8,50}\w)[\s,.]{1,3}\1\b/g;
const CORRECTIONS = grammar(CORRECTION);
const MONTH_NAME = grammar(`\\b${MONTH}`, "g");
const ORDINAL_DAY = grammar(`\\b${ORDINAL}`, "g");
const ONLY_A_NUMBER = grammar(
  `^(?:[^a-z]|\\b(?:${FILLER}|${UNDER_100}|oh|zero|it'?s|it|is|was|the|day|on|in|year|yes|yeah|okay|well)\\b)*$`,
);

const groupsIn = (text: string): string[] => findDigitRuns(text).flatMap((run) => run.groups);

function yearOf(digits: string, thisYear: number): number | undefined {
  const value = Number(digits);
  if (digits.length === 2) return 2000 + value <= thisYear ? 2000 + value : 1900 + value;
  return digits.length === 4 && value >= EARLIEST_YEAR && value <= thisYear ? value : undefined;
}

function dayOf(digits: string): number | undefined {
  const value = Number(digits);
  return digits.length <= 2 && value >= 1 && value <= 31 ? value : undefined;
}

/** Every way of cutting the groups in two. */
function cuts(groups: readonly string[]): [string[], string[]][] {
  return groups.slice(1).map((_, index) => [groups.slice(0, index + 1), groups.slice(index + 1)]);
}

/** The figures that go with a named month. */
function dayAndYear(groups: readonly string[], dayIsSetOff: boolean, thisYear: number): BirthDate {
  const digits = groups.join("");
  // "March nineteen ninety" could be the 19th, but a missing day is asked for and a wrong one costs an attempt.
  if (digits.length === 4 && !dayIsSetOff && yearOf(digits, thisYear)) return { year: Number(digits) };
  if (dayOf(digits)) return { day: Number(digits) };
  for (const yearDigits of [4, 2]) {
    for (const [head, tail] of cuts(groups).map((cut) => cut.map((part) => part.join("")))) {
      const [day, year] = [dayOf(head ?? ""), tail?.length === yearDigits ? yearOf(tail, thisYear) : undefined];
      if (day && year) return { day, year };
      if (head?.length === 4 && yearOf(head, thisYear) && dayOf(tail ?? ""))
        return { year: Number(head), day: Number(tail) };
    }
  }
  return { year: yearOf(digits, thisYear), day: groups.length > 1 ? dayOf(groups[0] ?? "") : undefined };
}

function monthAndDay(first: string, second: string): BirthDate | undefined {
  const [a, b] = [dayOf(first), dayOf(second)];
  if (!a || !b || Math.min(a, b) > 12) return undefined;
  return a <= 12 ? { month: a, day: b } : { month: b, day: a };
}

/** Every reading of the groups as month, day and year. */
function fullDates(groups: readonly string[], thisYear: number): BirthDate[] {
  const dates: BirthDate[] = [];
  for (const [head, rest] of cuts(groups)) {
    for (const [middle, tail] of cuts(rest)) {
      const [a, b, c] = [head.join(""), middle.join(""), tail.join("")];
      const [year, others] =
        a.length === 4 ? [yearOf(a, thisYear), monthAndDay(b, c)] : [yearOf(c, thisYear), monthAndDay(a, b)];
      if (year && others) dates.push({ ...others, year });
    }
  }
  return dates;
}

function allFigures(groups: readonly string[], thisYear: number): BirthDate {
  const digits = groups.join("");
  if (digits.length === 4 && groups.length !== 3 && yearOf(digits, thisYear)) return { year: Number(digits) };
  if (digits.length <= 2 && groups.length === 1)
    return dayOf(digits) ? { day: Number(digits) } : { year: yearOf(digits, thisYear) };
  if (groups.length === 2 && digits.length < 8) {
    const [first = "", second = ""] = groups;
    const year = yearOf(second, thisYear);
    const isMonth = Number(first) >= 1 && Number(first) <= 12;
    return monthAndDay(first, second) ?? (isMonth && year ? { month: Number(first), year } : {});
  }
  const isKeyed = groups.length === 1 || groups.length === digits.length;
  if (isKeyed && (digits.length === 6 || digits.length === 8)) {
    const [keyed] = fullDates([digits.slice(0, 2), digits.slice(2, 4), digits.slice(4)], thisYear);
    if (keyed) return keyed;
  }
  if (groups.length === 1 && digits.length === 4) return monthAndDay(digits.slice(0, 2), digits.slice(2)) ?? {};
  const readings = digits.length > MAX_GROUPS ? [] : fullDates(groups.length <= 2 ? [...digits] : groups, thisYear);
  const [date] = readings;
  if (!date) return groups.length === 3 && yearOf(digits.slice(-4), thisYear) ? { year: Number(digits.slice(-4)) } : {};
  // 1111990 is January 11 or November 1: keep what the readings share.
  const real = readings.filter(({ year = 0, month = 0, day = 0 }) => isoDate(year, month, day));
  const agreed = real.every((other) => other.month === date.month && other.day === date.day);
  return agreed || !isKeyed || digits.length === 8 ? date : { year: date.year };
}

function readClause(clause: string, thisYear: number): BirthDate {
  const monthName = matchesOf(MONTH_NAME, clause).at(-1);
  const ordinals = matchesOf(ORDINAL_DAY, clause);
  const figures = mask(clause, ordinals.map(spanOf));
  const groups = groupsIn(figures);
  if (groups.length > MAX_GROUPS) return {};
  const month = monthName && monthNumber(monthName[0]);
  const [first, second] = ordinals.map(([ordinal]) => smallNumber(ordinal));
  if (first !== undefined) {
    // "Nineteen, nineteen eighty six" is a stutter.
    const year = yearOf(groups.join("").replace(/^19(?=19\d\d$)/, ""), thisYear);
    if (month) return { month, day: second ?? first, year };
    // "The fifth of the third", or "the fifth of 3, 1990".
    const [numbered = "", ...rest] = groups;
    if (second !== undefined) return second <= 12 ? { day: first, month: second, year } : { day: second, year };
    const restYear = year ? undefined : yearOf(rest.join(""), thisYear);
    return restYear && Number(numbered) <= 12
      ? { day: first, month: Number(numbered), year: restYear }
      : { day: first, year };
  }
  if (monthName) {
    const dayIsSetOff = groupsIn(figures.slice(0, monthName.index)).length === 1 && groups.length > 1;
    return { month, ...dayAndYear(groups, dayIsSetOff || /\b\d\d?\s*[,/'-]/.test(figures), thisYear) };
  }
  if (groups.length === 0 || (groups.join("").length === 1 && !ONLY_A_NUMBER.test(clause))) return {};
  return allFigures(groups, thisYear);
}

function tidy(text: string): string {
  const spaced = plain(text).replace(/(\d)(?!(?:st|nd|rd|th)\b)(?=[a-z])|([a-z])(?=\d)/g, "$1$2 ");
  const dated = replaceSpans(spaced, findFixedHolidays(spaced), ({ monthDay }) => {
    const [month, day] = monthDay.split("-");
    return `${MONTHS[Number(month) - 1]?.toLowerCase()} ${day}th`;
  });
  const once = dated.replace(REPEATED, (twice, phrase: string) => (phrase.search(MONTH_NAME) >= 0 ? phrase : twice));
  return mask(once, matchesOf(NOT_A_DATE, once).map(spanOf));
}

/** A birth date or part of one. Figures are month first, unless that is impossible. */
export function readBirthDate(text: string, today: string): BirthDate | undefined {
  const thisYear = dateParts(today).year;
  const date: { year?: number; month?: number; day?: number } = {};
  let lastSaid = "";
  for (const clause of tidy(text).split(CORRECTIONS)) {
    const parts = readClause(clause, thisYear);
    const digits = groupsIn(clause).join("");
    // "Eighty five, I mean six" mends the year, since that came last.
    if (
      date.year &&
      lastSaid.endsWith(String(date.year).slice(2)) &&
      /^0?\d$/.test(digits) &&
      ONLY_A_NUMBER.test(clause)
    ) {
      date.year = Number(String(date.year).slice(0, -digits.length) + digits);
      continue;
    }
    for (const part of ["year", "month", "day"] as const) if (parts[part]) date[part] = parts[part];
    lastSaid = digits || lastSaid;
  }
  return Object.keys(date).length > 0 ? date : undefined;
}
