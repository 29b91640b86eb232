import { MONTH } from "./date-words.js";
import { CARDINALS, ORDINALS } from "./number-words.js";
import { grammar, matchesOf, type Span, spanOf } from "./plain-text.js";

export type FigureKind = "numeral" | "cardinal" | "ordinal" | "zero" | "month";

export interface Word extends Span {
  readonly text: string;
  readonly kind: FigureKind | undefined;
}

const WORD = /\d+(?:(?:st|nd|rd|th)(?![a-z]))?|o'[a-z]+|[a-z]+/g;
const MONTH_NAME = grammar(`^${MONTH}`);
/** Months that are also ordinary words or names. */
const DOUBTFUL_MONTH = /^(?:march|(?!june|july).{3,4})$/;
const LEADS_TO_ZERO = new Set(["double", "triple", "hundred", "thousand"]);

function kindAlone(word: string): FigureKind | undefined {
  if (/^\d/.test(word)) return "numeral";
  if (CARDINALS.has(word)) return "cardinal";
  if (ORDINALS.has(word)) return "ordinal";
  return MONTH_NAME.test(word) && !DOUBTFUL_MONTH.test(word) ? "month" : undefined;
}

/** The words of plain text, with those marked that could be part of a number or a date. */
export function markFigures(text: string): Word[] {
  const words = matchesOf(WORD, text).map((match) => ({
    text: match[0],
    kind: kindAlone(match[0]),
    ...spanOf(match),
  }));
  const isNumber = (index: number): boolean => (words[index]?.kind ?? "month") !== "month";
  const markZero = (index: number, neighbour: number): void => {
    const word = words[index];
    if (word?.text !== "oh" && word?.text !== "o") return;
    if (isNumber(neighbour) || (neighbour < index && LEADS_TO_ZERO.has(words[neighbour]?.text ?? ""))) {
      word.kind = "zero";
    }
  };
  for (let index = 0; index < words.length; index++) markZero(index, index - 1);
  for (let index = words.length - 1; index >= 0; index--) markZero(index, index + 1);
  for (const [index, word] of words.entries()) {
    if (word.kind || !MONTH_NAME.test(word.text)) continue;
    const [previous, next] = [words[index - 1]?.text, words[index + 1]?.text];
    const nextIndex = next === "the" ? index + 2 : index + 1;
    if (previous === "of" || next === "of" || isNumber(index - 1) || isNumber(nextIndex)) word.kind = "month";
  }
  return words;
}
