/** Character offsets: `start` is the first character, and `end` is one past the last. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const CONTEXT_CHARS = 60;

/** Lower case with ASCII digits, apostrophes, dashes and spaces. Every offset stays as it is in `text`. */
export function plain(text: string): string {
  if (!/[^ -,.-_a-z]/.test(text)) return text.toLowerCase();
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[A-Z]+/g, (letters) => letters.toLowerCase())
    .replace(/[‘’`´]/g, "'")
    .replace(/[‐-―−]/g, "-")
    .replace(/[\s\u200b-\u200d]|(?<=[a-z])-(?=[a-z])/g, " ");
}

/** The language's long patterns, which are all made as their modules load. */
export const PATTERNS: RegExp[] = [];

/** Compiles a rule, in which a line break with its indent stands for nothing. */
export function pattern(source: string, flags = ""): RegExp {
  const made = new RegExp(source.replace(/\n */g, ""), flags);
  PATTERNS.push(made);
  return made;
}

/**
 * Compiles a rule for plain text. A space stands for a short run of spaces, and a line break with its indent for nothing,
 * so that a long list can be wrapped.
 */
export function grammar(source: string, flags = ""): RegExp {
  return pattern(source.replace(/\n */g, "").replaceAll(" ", "\\s{1,20}"), flags);
}

/** Many readers look at the same words in turn, so each pattern keeps what it found last. */
const lastFound = new WeakMap<RegExp, { readonly text: string; readonly matches: readonly RegExpExecArray[] }>();

/** Every match of a global pattern. `matchAll` copies its pattern, and a long one takes milliseconds to compile again. */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  if (!pattern.global) throw new TypeError(`/${pattern.source}/ needs the g flag.`);
  const last = lastFound.get(pattern);
  if (last?.text === text) return [...last.matches];
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    matches.push(match);
    // By a whole code point, or a Unicode pattern would step back into it.
    if (match[0] === "") pattern.lastIndex += pattern.unicode && (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
  }
  lastFound.set(pattern, { text, matches });
  return [...matches];
}

/** Spread it last where speed matters: Node 20 is thirty times slower to add keys after a spread that comes first. */
export function spanOf(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** The few words before a span. Rules look no further, which keeps them linear. */
export function before(text: string, span: Span): string {
  return text.slice(Math.max(0, span.start - CONTEXT_CHARS), span.start);
}

export function after(text: string, span: Span): string {
  return text.slice(span.end, span.end + CONTEXT_CHARS);
}

/** Of spans that overlap, keeps the earliest, and of those the longest. The result is in order. */
export function withoutOverlaps<S extends Span>(spans: readonly S[]): S[] {
  const kept: S[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (span.start >= (kept.at(-1)?.end ?? 0)) kept.push(span);
  }
  return kept;
}

/** Replaces spans that are in order and do not overlap. */
export function replaceSpans<S extends Span>(text: string, spans: readonly S[], by: (span: S) => string): string {
  let result = "";
  let at = 0;
  for (const span of spans) {
    result += text.slice(at, span.start) + by(span);
    at = span.end;
  }
  return result + text.slice(at);
}

/** Hides spans from later rules, keeping every offset. */
export function mask(text: string, spans: readonly Span[]): string {
  let result = "";
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    result = (result + text.slice(result.length, start)).padEnd(end, "~");
  }
  return result + text.slice(result.length);
}

/** The text, or as many of its whole words as fit, and an ellipsis. */
export function shortened(text: string, mostChars: number): string {
  return text.length > mostChars ? `${text.slice(0, mostChars).replace(/\s+\S{0,40}$/, "")}…` : text;
}

export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
