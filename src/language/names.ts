import { WEEKDAYS } from "./calendar.js";
import { unlikeness } from "./choices.js";
import { EVERYDAY_WORDS, wordSet } from "./common-words.js";
import { CORRECTION, corrects, isRefused } from "./corrections.js";
import { CARDINALS, FILLER } from "./number-words.js";
import { after, before, grammar, mask, matchesOf, plain, type Span, spanOf } from "./plain-text.js";
import type { Clues, Reading } from "./reading.js";
import { findSpellings } from "./spelling.js";

interface Run extends Span {
  readonly words: readonly string[];
}

const MAX_WORDS = 5;
const MAX_CHARS = 60;
/** Everyday words that are names too. */
const FIRST_NAMES_TOO = wordSet("will may an hope long");
const SURNAMES_TOO = wordSet(
  "good an do so day may long he early day cash card new nice fine close hope will noon friend person place real",
);
const HONORIFICS = wordSet("mr mrs ms miss");
const PARTICLES = wordSet("de del della di da dos du la le van von der den bin ibn al el");
const EVIDENCE = { alone: 1, capitalised: 2, likely: 2.5, announced: 3 };
const PAUSE = grammar(`^(?:[\\s,.…]|${FILLER})+$`);
const BEFORE_A_VERB = grammar("\\b(?:(?:want|like|need|have|going|wish|able|how|trying) to|(?:to|will|should) be) $");
const WORD = /\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*/gu;
const MURMUR = grammar(`^(?:${FILLER}|m+\\s?h+m+|uh huh)$`);
const INTRODUCES = grammar(
  "\\b(?:name(?:'s| is| was| will be| would be| should be| to| of|:)?|named|call me|(?:it|that|booking|reservation|appointment|is|be|put|book) under|goes by)[.,]? $",
);
const MAY_INTRODUCE = grammar(
  "(?:^|[.,!?] |\\b(?:hi|hello|hey|yes|no|and|morning|afternoon) )(?:this is|it'?s|it is|i'?m|i am) $",
);
const OPENS_CLAUSE = grammar(
  `(?:^|[.,;:!?~]|${CORRECTION}|\\b(?:${FILLER}|oh|well|so|yes|yeah|sure|ok|okay|hi|hello|just|it'?s|(?<!(?:\\bus|\\bmy [a-z]+(?<!name)) )is|that'?s|i'?m|am|for|under|to|be|with|use|try|put))\\s*$`,
);
const CLOSES_CLAUSE = grammar(
  `^\\s*(?:$|[^\\p{L}\\s]|${CORRECTION}|(?:please|thanks?|not|calling|speaking|here|and|with|spel\\w+|that'?s|instead|on|at|from|for|in|using|via|to|my|i|is|will|should|as|${FILLER})\\b)`,
  "u",
);
const PART = grammar("\\b(?:(?<first>first|given)|last|family|sur)\\s?name(?:'s| is|,|:)?(?: spel\\w+)? $");
const HINT = grammar(
  "\\bwith (?:an? |two |one |double )[a-z](?:'?s)?\\b(?!')|\\b(?:no|without (?:an?|the)) [b-hj-z]\\b(?!')",
);
const NOT_A_PARTY = grammar("\\b(?:my|our|the|an?|via|using|with|in|on|at|of|from|this is|i'm|i am|hi|hello|thanks) $");
const ACTS = grammar("^ (?:owes|should (?:get|have)|needs|gets|will (?:get|receive))\\b");
const PARENT = grammar("(?<=(?:^|\\b(?:to|for|from) )(?:my )?)(?:mom|mum|dad|grandma|grandpa)\\b");
/** "Send Ann ten dollars" has no "to". */
const GIVES = ["send", "sending", "pay", "paying", "give", "wire", "owe", "transfer"];

function capitalised(word: string): string {
  const hasOwnCase = word !== word.toLowerCase() && word !== word.toUpperCase();
  return (hasOwnCase ? word : word.toLowerCase()).replace(/(?<=^|-|^\p{L}')\p{L}/gu, (letter) => letter.toUpperCase());
}

const isCapital = (word: string): boolean => /^\p{Lu}/u.test(word);

/** Whether a word could be part of a name. An everyday word can only in certain places, as in "Will Good". */
function mayBeName(said: string, next: string | undefined, follows: boolean): boolean {
  const word = plain(said);
  if (word.length === 1) return follows && /^[B-HJ-Z]$/.test(said);
  if (CARDINALS.has(word) || MURMUR.test(word) || /'(?:t|d|ll|m|re|ve)$/.test(word) || HONORIFICS.has(word))
    return false;
  if (!EVERYDAY_WORDS.has(word)) return true;
  if (follows && SURNAMES_TOO.has(word)) return next === undefined || isCapital(said);
  return (
    FIRST_NAMES_TOO.has(word) &&
    (next === undefined || !EVERYDAY_WORDS.has(plain(next)) || isCapital(next)) &&
    said !== "an"
  );
}

/** Runs of words that could be a name. `lower` is the plain text, with spelled words masked. */
function findRuns(text: string, lower: string): Run[] {
  const tokens = matchesOf(WORD, text).filter(({ index }) => lower[index] !== "~");
  const runs: { start: number; end: number; words: string[] }[] = [];
  for (const [index, token] of tokens.entries()) {
    const said = token[0].replace(/['’]s$/i, "");
    const span = { start: token.index, end: token.index + said.length };
    const run = runs.at(-1);
    const gap = run ? text.slice(run.end, span.start) : "";
    // A recogniser ends a sentence at a pause, even after a first name.
    const isAbbreviated =
      run?.words.at(-1)?.length === 1 ||
      (run?.words.length === 1 && (run.words[0] === "Dr" || index === tokens.length - 1));
    const isAdjacent = /^\s+$/.test(gap) || (/^\.\s+$/.test(gap) && isAbbreviated && !EVERYDAY_WORDS.has(plain(said)));
    // In "to Maria via savings" the case shows where the name ends. A sentence's first word shows nothing.
    const endsByCase =
      run &&
      run.start > 0 &&
      isCapital(text.slice(run.start)) &&
      !isCapital(said) &&
      !PARTICLES.has(said) &&
      (/^\s+\p{L}/u.test(after(text, span)) || /.{5}ly$/.test(said));
    const follows = isAdjacent && !endsByCase;
    // "My name is Rose Friday" has no day in it. Unannounced, as in "Uptown Friday", it more likely has.
    const isSurname =
      WEEKDAYS.includes(capitalised(said)) && /\bname(?:'s| is) \S+ $/.test(before(lower, span)) && follows;
    if (!isSurname && !mayBeName(said, /^\s+(\p{L}+)/u.exec(after(text, span))?.[1], follows)) continue;
    if (run && follows)
      Object.assign(run, { end: span.end, words: [...run.words, PARTICLES.has(said) ? said : capitalised(said)] });
    else runs.push({ ...span, words: [capitalised(said)] });
  }
  return runs.filter(({ start, end, words }) => words.length <= MAX_WORDS && end - start <= MAX_CHARS);
}

function isLike(known: readonly string[], said: readonly string[], most: number): boolean {
  return known.some((word) =>
    said.some((other) => (word.length > 1 && other.startsWith(word)) || unlikeness(word, other) <= most),
  );
}

/** Puts a word in place of the one that it is most like, or of the last, which is what people spell. */
function respelled(words: readonly string[], word: string): string[] {
  const whole = words.join("").replace(/\P{L}/gu, "");
  const each = words.map((own) =>
    Math.min(unlikeness(own.replace(/\P{L}/gu, ""), word), word.startsWith(own) ? 0.5 : 1),
  );
  const best = Math.min(...each);
  if (best === 0) return [...words];
  if (words.length > 1 && unlikeness(whole, word) < best) {
    const cuts = [...word].map(
      (_, at) => unlikeness(words[0] ?? "", word.slice(0, at)) + unlikeness(words.slice(1).join(""), word.slice(at)),
    );
    const cut = cuts.indexOf(Math.min(...cuts));
    return whole.toLowerCase() === word.toLowerCase() ? [...words] : [word.slice(0, cut), capitalised(word.slice(cut))];
  }
  if (best > 0.75 && words.length < 2) return [...words, word];
  return words.with(best > 0.75 ? -1 : each.lastIndexOf(best), word);
}

function withPart(words: readonly string[], part: readonly string[], isFirst: boolean): string[] {
  if (isFirst && words.length === 1 && !isLike(words, part, 0.5)) return [...part, ...words];
  return isFirst ? [...part, ...words.slice(1)] : [...words.slice(0, Math.max(1, words.length - 1)), ...part];
}

/** How strongly the words around a run show it to be the name. */
function evidenceFor(run: Run, text: string, lower: string, { asked, current = "", cues = [] }: Clues<string>): number {
  const lead = before(lower, run).replace(/\b(?:mrs?|ms|miss)\.?\s+$/, "");
  const isCapitalised = isCapital(text.slice(run.start)) && /\p{Ll}/u.test(text) && /[^.!?\s]\s*$/.test(lead);
  const closes = CLOSES_CLAUSE.test(after(lower, run));
  const announcer = ` ${lead.replace(/\b(?:my|our) (?:[a-z]+,? )?$/, "")}`;
  const isCued =
    (cues.includes("to") ? [...cues, ...GIVES] : cues).some((cue) => announcer.endsWith(` ${cue} `)) &&
    !BEFORE_A_VERB.test(lead);
  if (INTRODUCES.test(lead) || (isCued && (isCapitalised || closes)))
    return EVIDENCE.announced + (isCapitalised ? 0.5 : 0);
  const fills =
    OPENS_CLAUSE.test(lead) && closes && !/^\s+[$£€\d]/.test(after(lower, run)) && !BEFORE_A_VERB.test(lead);
  const introduces =
    (cues.length === 0 || asked) &&
    MAY_INTRODUCE.test(lead) &&
    closes &&
    (isCapitalised || (run.words.length > 1 && /this is $/.test(lead)));
  const isFullName =
    isCapitalised && closes && run.words.length === 2 && cues.length === 0 && /\b(?:for|under) $/.test(lead);
  // On a form that has a third party, the one name in "ask Ann for ten dollars" is theirs.
  const isParty =
    cues.length > 0 &&
    !current &&
    (isCapitalised
      ? !NOT_A_PARTY.test(lead) && /\b[a-z]+ $/.test(lead)
      : isCapital(text.slice(run.start)) && ACTS.test(after(lower, run)));
  if (introduces || isFullName || isParty || (fills && isLike(current.split(" "), run.words, 0.5)))
    return EVIDENCE.likely;
  if (isCapitalised && (asked || fills)) return EVIDENCE.capitalised;
  return fills ? EVIDENCE.alone : 0;
}

/** The person's name that the speaker settled on, with its spelling applied. */
export function findName(text: string, clues: Clues<string>): Reading<string>[] {
  const { asked, current, cues = [] } = clues;
  const spellings = findSpellings(text).map((one) => ({ ...one, words: [capitalised(one.characters)] }));
  const lower = mask(plain(text), spellings);
  const known = current?.split(" ") ?? [];
  let name: (Run & { readonly evidence: number }) | undefined;
  for (const run of [...findRuns(text, lower), ...spellings].sort((a, b) => a.start - b.start)) {
    if (isRefused(lower, run) || cues.includes(lower.slice(run.start, run.end))) continue;
    const [first = ""] = run.words;
    const gap = lower.slice(name?.end ?? 0, run.start);
    const part = PART.exec(before(lower, run));
    const evidence = evidenceFor(run, text, lower, clues);
    const base = name?.words ?? known;
    const amend = (words: readonly string[], least: number): void => {
      name = { start: name?.start ?? run.start, end: run.end, words, evidence: Math.max(name?.evidence ?? 0, least) };
    };
    if (part) amend(withPart(base, run.words, part.groups?.first !== undefined), EVIDENCE.announced);
    else if ("characters" in run) {
      const isMeant = isLike(base, run.words, 0.6) || evidence >= EVIDENCE.announced;
      amend(respelled(base, first), isMeant ? EVIDENCE.announced : EVIDENCE.alone);
    } else if (name && evidence > 0 && corrects(gap))
      amend(run.words.length === 1 && base.length > 1 ? respelled(base, first) : run.words, evidence);
    // In "Bond, James Bond" the second has it all.
    else if (name?.words.length === 1 && asked && evidence > 0 && PAUSE.test(gap))
      amend([...base.filter((word) => !run.words.includes(word)), ...run.words], evidence);
    else if (evidence > (name?.evidence ?? 0))
      name = {
        ...run,
        evidence,
        words: run.words.length === 1 && isLike(known, run.words, 0.5) ? respelled(known, first) : run.words,
      };
  }
  const parent = !name && cues.length > 0 && PARENT.exec(lower);
  if (parent) return [{ ...spanOf(parent), value: capitalised(parent[0]), bare: true }];
  const hint = spellings.length === 0 && HINT.exec(lower);
  if (hint && (name ? asked || name.evidence >= EVIDENCE.likely : current))
    return [{ start: name?.start ?? hint.index, end: name?.end ?? hint.index, unfinished: "How is that spelled?" }];
  return name
    ? [{ start: name.start, end: name.end, value: name.words.join(" "), bare: name.evidence < EVIDENCE.likely }]
    : [];
}
