import { CARDINALS, FILLER } from "./number-words.js";
import { grammar, matchesOf, type Span, spanOf } from "./plain-text.js";

/** Figures said one after another. "four eleven 2020" has the groups 4, 11 and 2020. */
export interface DigitRun extends Span {
  readonly groups: readonly string[];
  readonly digits: string;
}

interface Group {
  readonly digits: readonly string[];
  readonly words: number;
}

const REPEATS = new Map([
  ["double", 2],
  ["triple", 3],
  ["treble", 3],
  ["quadruple", 4],
]);
/** What a recogniser writes for a digit when it guesses at a sentence. They count only between two digits. */
const HOMOPHONES = new Map(Object.entries({ won: "1", to: "2", too: "2", for: "4", fore: "4", ate: "8" }));
const JOINS = grammar(`^(?:[\\s,.()/_*-]|${FILLER}|dash|hyphen|slash|space|dot)*$`);
const MAX_GAP_CHARS = 24;

function digitOf(word = ""): string | undefined {
  if (word === "oh" || word === "o") return "0";
  if (/^\d$/.test(word)) return word;
  const value = CARDINALS.get(word);
  return value !== undefined && value < 10 ? String(value) : undefined;
}

function underHundred(words: readonly string[], at: number): { value: number; words: number } | undefined {
  const value = CARDINALS.get(words[at] ?? "");
  if (value === undefined) return undefined;
  const unit = CARDINALS.get(words[at + 1] ?? "") ?? 0;
  const joins = value >= 20 && unit >= 1 && unit <= 9 && words[at + 2] !== "thousand";
  return joins ? { value: value + unit, words: 2 } : { value, words: 1 };
}

function cardinal(words: readonly string[], at: number): { value: number; words: number } | undefined {
  const head = underHundred(words, at);
  if (!head) return undefined;
  const scaleAt = at + head.words;
  const scale = words[scaleAt] === "hundred" ? 100 : words[scaleAt] === "thousand" ? 1000 : 0;
  if (!scale) return head;
  const round = { value: head.value * scale, words: head.words + 1 };
  const restAt = scaleAt + (words[scaleAt + 1] === "and" ? 2 : 1);
  const isHundreds = scale === 1000 && words[restAt + 1] === "hundred";
  const rest = isHundreds ? cardinal(words, restAt) : underHundred(words, restAt);
  if (!rest || rest.value === 0 || rest.value >= scale) return round;
  // "eight hundred five five five" is 800 555, but "eight hundred five" is 805.
  const following = words[restAt + rest.words] ?? "";
  const dictating = digitOf(following) !== undefined || CARDINALS.has(following);
  if (dictating && rest.value < 10 && restAt === scaleAt + 1) return round;
  return { value: round.value + rest.value, words: restAt - at + rest.words };
}

function groupAt(words: readonly string[], at: number): Group | undefined {
  const [previous = "", word = "", next = ""] = [words[at - 1], words[at], words[at + 1]];
  if (/^\d/.test(word)) return { digits: [word], words: 1 };
  const repeats = REPEATS.get(word);
  const repeated = digitOf(next);
  if (repeats && repeated) return { digits: Array<string>(repeats).fill(repeated), words: 2 };
  const number = cardinal(words, at);
  if (number) return { digits: [String(number.value)], words: number.words };
  if (digitOf(word)) return { digits: ["0"], words: 1 };
  const homophone = HOMOPHONES.get(word);
  return homophone && digitOf(previous) && digitOf(next) ? { digits: [homophone], words: 1 } : undefined;
}

/** Every run of figures in plain text, as the digits that were dictated. */
export function findDigitRuns(text: string): DigitRun[] {
  // Punctuation is a token, so that "twenty, one" is two groups.
  const tokens = matchesOf(/\d+|[a-z']+|[^\s-]/g, text);
  const words = tokens.map(([word]) => word);
  const runs: { start: number; end: number; groups: string[]; onlyOh: boolean }[] = [];
  for (let at = 0; at < tokens.length; ) {
    const group = groupAt(words, at);
    const [first, last] = [tokens[at], tokens[at + (group?.words ?? 1) - 1]];
    at += group?.words ?? 1;
    if (!group || !first || !last) continue;
    const isOh = first[0] === "oh" || first[0] === "o";
    const run = runs.at(-1);
    const gap = run && first.index - run.end <= MAX_GAP_CHARS ? text.slice(run.end, first.index) : undefined;
    // "Oh, 555" opens with an exclamation.
    if (run && gap !== undefined && JOINS.test(gap) && !(run.onlyOh && run.groups.length === 1 && /[,.]/.test(gap))) {
      run.groups.push(...group.digits);
      run.end = spanOf(last).end;
      run.onlyOh &&= isOh;
    } else {
      runs.push({ start: first.index, end: spanOf(last).end, groups: [...group.digits], onlyOh: isOh });
    }
  }
  return runs
    .filter((run) => !run.onlyOh || run.groups.length > 2)
    .map(({ start, end, groups }) => ({ start, end, groups, digits: groups.join("") }));
}
