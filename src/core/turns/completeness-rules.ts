import type { Expectation } from "../../agent/expectation.js";
import { isFillerWord, NO, spokenWords, wordSet, YES } from "../../language/common-words.js";
import { UNDER_TWENTY } from "../../language/number-words.js";
import type { AskedQuestion } from "./completeness.js";

/** Guessed from a question's words. Unlike an agent's own count of ten, it allows a local number of seven digits. */
const PHONE_NUMBER: Expectation = { kind: "digits", count: 10 };

const COUNTS = UNDER_TWENTY.slice(1, 13);
const COUNTED_DIGITS = new RegExp(
  `\\b(?:last (?=\\w+ (?:of|numbers))|(?=\\w+ digits?\\b))(\\d{1,2}|${COUNTS.join("|")})\\b`,
);
const YES_NO_START =
  /^(?:(?:and|so|okay|ok|now) )*(?:is|are|am|was|were|do|does|did|have|has|shall|should|will|would|may i|can|could)\b/;
/** A request shaped like a yes-no question, which a bare yes does not answer. */
const REQUEST =
  /\b(?:tell me|give me|spell|read|repeat|say|enter|provide|(?:have|get|take|confirm|verify) (?:your|the))\b/;

/** The first that matches wins. */
const KINDS: readonly (readonly [RegExp, Expectation])[] = [
  [/\bspell/, { kind: "spelling" }],
  [/\b(?:date of birth|birth ?date|birthday|born|dob)\b/, { kind: "birth-date" }],
  [/\b(?:zip|postal code)\b/, { kind: "digits", count: 5 }],
  [
    /\b(?:(?:tele)?phone|mobile|cell|callback|contact|best) number|\bnumber (?:\w+ ){0,3}(?:reach|call)\b/,
    PHONE_NUMBER,
  ],
  [/\b(?:how much|how many|amount|(?:street|house|apartment|unit|room) number)\b/, { kind: "amount" }],
  [/\b(?:(?:post)?code|reference|plate|email)\b/, { kind: "spelling" }],
  [/\b(?:number|digits|pin)\b/, { kind: "digits" }],
  [/\b(?:when|(?:what|which) (?:day|date))\b/, { kind: "date" }],
  [/\b(?:your (?:\w+ ){0,3}name|who am i speaking)\b/, { kind: "name" }],
];

/** The kind of answer that a question asks for: the agent's own word, or else a guess from its last sentence. */
export function expectationOf({ text = "", expects }: AskedQuestion): Expectation {
  if (expects) return expects;
  const sentences = text.slice(-400).split(/(?<=[.!?])\s+/);
  const asked = spokenWords(sentences.findLast((sentence) => sentence.includes("?")) ?? sentences.at(-1) ?? "").join(
    " ",
  );
  if (/\b(?:correct|right|yes or no|anything else)$/.test(asked)) return { kind: "yes-no" };
  if (YES_NO_START.test(asked) && !REQUEST.test(asked)) return { kind: "yes-no" };
  const count = COUNTED_DIGITS.exec(asked)?.[1];
  if (count) return { kind: "digits", count: Number(count) || COUNTS.indexOf(count) + 1 };
  return KINDS.find(([pattern]) => pattern.test(asked))?.[1] ?? { kind: "open" };
}

/**
 * What rules can tell of an answer. `dictation` is letters or figures that may or may not be all there. The figures
 * are blurred (every digit is "five" or 5, every month "june"), so only their shape counts.
 */
export type Shape = "whole" | "dictation" | "partial" | "hesitating";

const NEVER_LAST = wordSet(
  "a an the my your our their and but or because if unless i'm i'll i'd i've it's that's double triple dash",
);
const ANNOUNCES_NUMBER = wordSet("is it's that's number at on code sure yes yeah okay um uh");
const THINKING = /\b(?:let me (?:see|think|check|look)|let's see|(?:hold|hang) on|i mean)$/;
/** "She has" and "it isn't" stand for the whole of the question. */
const ECHOED_VERB =
  "(?:i|we|you|he|she|it|they|there) (?:am|is|are|was|were|do|does|did|have|has|can|could|will|would)(?:n?'t| not)?";
const SHORT_ANSWER = new RegExp(
  `^(?:(?:${YES}|${NO}|correct|right|okay|ok|sure|speaking|please|thanks|thank you|uh huh|mm hmm?|mhm|uh uh|(?:that's|that is) (?:right|correct|fine|me|all|it)|${ECHOED_VERB}) )+$`,
);
/** These close a turn whatever was asked. */
const STOCK_ENDING =
  /(?:\b(?:good ?bye|bye|no thanks|no thank you)|^(?:no )?(?:that's|that is) (?:all|it)(?: thanks| thank you)?|^(?:pardon|operator|agent|representative))$/;
const MAX_SHORT_ANSWER_WORDS = 5;
const LOCAL_PHONE_DIGITS = 7;
const SHORTEST_SPELLING = 3;

interface Figure {
  readonly kind: "digit" | "teen" | "tens" | "scale" | "group";
  readonly digits: number;
}

const FIGURES = new Map<string, Figure>([
  ["five", { kind: "digit", digits: 1 }],
  ["fifth", { kind: "digit", digits: 1 }],
  ["double", { kind: "group", digits: 1 }],
  ["triple", { kind: "group", digits: 2 }],
  ["fifteen", { kind: "teen", digits: 2 }],
  ["fifty", { kind: "tens", digits: 2 }],
  ["hundred", { kind: "scale", digits: 2 }],
  ["thousand", { kind: "scale", digits: 3 }],
]);

export function figureOf(word: string): Figure | undefined {
  const digits = /^\d+/.exec(word)?.[0].length;
  return digits ? { kind: digits === 1 ? "digit" : "group", digits } : FIGURES.get(word);
}

/** The numbers among the words, with "fifty five" as one. */
function figuresIn(words: readonly string[]): Figure[] {
  const figures: Figure[] = [];
  for (const [at, word] of words.entries()) {
    const figure = figureOf(word);
    if (!figure) continue;
    if (figure.kind === "digit" && words[at - 1] === "fifty")
      figures[figures.length - 1] = { kind: "group", digits: 2 };
    else figures.push(figure);
  }
  return figures;
}

function digitsIn(figures: readonly Figure[]): number {
  return figures.reduce((sum, figure) => sum + figure.digits, 0);
}

/** "Fifty" may yet become "fifty five". */
function mayGrow(figures: readonly Figure[]): boolean {
  return figures.at(-1)?.kind === "tens" || figures.at(-1)?.kind === "scale";
}

/** Three or six digits are how a phone number starts. A lone "555" is more often a sum, unless it is announced. */
function startsPhoneNumber(words: readonly string[]): boolean {
  const before = words.findLastIndex((word) => !/^(?:five|\d|\d{3}|\d{6})$/.test(word));
  const figures = figuresIn(words.slice(before + 1));
  const announced = before < 0 || ANNOUNCES_NUMBER.has(words[before] ?? "");
  return [3, 6].includes(digitsIn(figures)) && (figures.length > 1 || announced);
}

function digitsShape(words: readonly string[], expects: Expectation & { kind: "digits" }): Shape {
  const { count } = expects;
  const figures = figuresIn(words);
  const digits = digitsIn(figures);
  if (count === undefined) return digits < 3 || startsPhoneNumber(words) ? "partial" : "dictation";
  if (digits < count) return expects === PHONE_NUMBER && digits === LOCAL_PHONE_DIGITS ? "dictation" : "partial";
  // More digits than were asked for means a correction or a longer number, of unknown length.
  return digits === count && !mayGrow(figures) ? "whole" : "dictation";
}

function birthDateShape(words: readonly string[]): Shape {
  const figures = figuresIn(words);
  const fields = figures.length + (words.includes("june") ? 1 : 0);
  const last = figures.at(-1);
  if (!last || last.digits < 4) {
    if (!last || fields < 3 || words.at(-1) === "june" || words.at(-1) === "fifth") return "partial";
    // A "nineteen" or "twenty" in third place opens the year.
    if (fields === 3 && (last.kind === "teen" || last.kind === "digit")) return "partial";
    return last.kind === "group" ? "whole" : "dictation";
  }
  return fields >= 3 || last.digits >= 6 ? "whole" : "dictation";
}

function figureShape(words: readonly string[], expects: Expectation): Shape | undefined {
  switch (expects.kind) {
    case "digits":
      return digitsShape(words, expects);
    case "birth-date":
      return birthDateShape(words);
    case "spelling":
    case "amount":
      return "dictation";
    default:
      return startsPhoneNumber(words) ? "partial" : undefined;
  }
}

/** Returns undefined where the rules have nothing to say, and the word model must judge. */
export function shapeOf(words: readonly string[], expects: Expectation): Shape | undefined {
  const last = words.at(-1);
  const said = words.filter((word, at) => at >= words.length - 2 || !isFillerWord(word));
  if (said.length <= MAX_SHORT_ANSWER_WORDS && expects.kind === "yes-no" && SHORT_ANSWER.test(`${said.join(" ")} `)) {
    return "whole";
  }
  if (STOCK_ENDING.test(words.join(" "))) return "whole";
  if (last === undefined || isFillerWord(last) || THINKING.test(words.slice(-3).join(" "))) return "hesitating";
  const letters = words.length - 1 - words.findLastIndex((word) => !/^\p{L}$/u.test(word));
  if (letters >= SHORTEST_SPELLING) return "dictation";
  if (letters > 0 && expects.kind === "spelling") return words.length < SHORTEST_SPELLING ? "partial" : "dictation";
  if (NEVER_LAST.has(last)) return "partial";
  if (figureOf(last)) return figureShape(words, expects);
  if (expects.kind === "birth-date" && (last === "june" || last === "of")) return birthDateShape(words);
  return undefined;
}
