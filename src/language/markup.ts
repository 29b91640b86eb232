import { MARKUP_RULES, type Piece } from "./markup-rules.js";

/** No marker is longer than this, so the filter never holds back more. */
const WINDOW_CHARS = 500;
const LONGEST_CLOSER_CHARS = 80;

/** Counts brackets through JSON, ignoring those in strings. */
class Brackets {
  #depth = 0;
  #quote: string | undefined;
  #isEscaped = false;
  #previous = "";

  /** The offset after the last closing bracket, if it is in this text. */
  close(text: string): number | undefined {
    for (let at = 0; at < text.length; at++) {
      const character = text.charAt(at);
      if (this.#isEscaped) this.#isEscaped = false;
      else if (this.#quote) {
        this.#isEscaped = character === "\\";
        if (character === this.#quote) this.#quote = undefined;
      } else if (character === '"' || (character === "'" && !/\w/.test(this.#previous))) this.#quote = character;
      else if ("{[(".includes(character)) this.#depth++;
      else if ("}])".includes(character) && --this.#depth === 0) return at + 1;
      this.#previous = character;
    }
    return undefined;
  }
}

/** Joins the words that survive, with single spaces and a full stop after each list item or heading. */
class Prose {
  #text = "";
  #last = "";
  #gap: "none" | "space" | "cell" | "line" | "stop" = "none";
  #inItem = false;
  atLineStart = true;

  add(piece: Piece): void {
    if (piece.kind === "text") this.#write(piece.text);
    else if (piece.kind === "item") {
      this.#gap = "stop";
      this.#inItem = true;
    } else if (piece.kind === "newline") {
      this.#gap = this.#inItem || this.#gap === "line" || this.#gap === "stop" ? "stop" : "line";
      this.#inItem = false;
      this.atLineStart = true;
    } else if (piece.kind === "cell" && (this.#gap === "none" || this.#gap === "space")) this.#gap = "cell";
    else if (piece.kind !== "drop" && this.#gap === "none") this.#gap = "space";
    // The space after a sentence goes out at once, because the splitter waits for it.
    if (this.#gap !== "none" && /[.!?]/.test(this.#last)) this.#emit(" ");
  }

  finish(): void {
    if ((this.#inItem || this.#gap === "stop") && this.#isUnpunctuated()) this.#emit(".");
  }

  take(): string {
    const text = this.#text;
    this.#text = "";
    return text;
  }

  #write(text: string): void {
    const gap = this.#gap;
    if (gap !== "none" && this.#last !== "" && this.#last !== " " && !/^[.,!?;:]$/.test(text)) {
      // A line that goes on in lower case was only wrapped.
      const endsSentence = gap === "stop" || (gap === "line" && !/^\p{Ll}/u.test(text));
      if (this.#isUnpunctuated() && (endsSentence || gap === "cell")) this.#emit(endsSentence ? "." : ",");
      this.#emit(" ");
    }
    this.#emit(text);
    this.#gap = "none";
    this.atLineStart = false;
  }

  #isUnpunctuated(): boolean {
    return /[^\s.!?:;,…]/.test(this.#last);
  }

  #emit(text: string): void {
    this.#text += text;
    this.#last = text.slice(-1);
  }
}

/**
 * Strips a model's streamed reply to the words meant for the caller. The joined output is the same however the input
 * is chunked. Reasoning, code or JSON that never closes is dropped to the end.
 */
export class MarkupFilter {
  #pending = "";
  #skipping: RegExp | Brackets | undefined;
  #prose = new Prose();

  push(chunk: string): string {
    this.#pending += chunk;
    this.#read(false);
    return this.#prose.take();
  }

  /** The letters that are held back, in case they turn out to begin a link. */
  get nextWord(): string {
    return !this.#skipping && /^\p{L}+$/u.test(this.#pending) ? this.#pending : "";
  }

  /** Releases what is left, and makes the filter ready for another stream. */
  end(): string {
    this.#read(true);
    this.#prose.finish();
    const text = this.#prose.take();
    this.#pending = "";
    this.#skipping = undefined;
    this.#prose = new Prose();
    return text;
  }

  #read(isLast: boolean): void {
    while (this.#pending && (this.#skipping ? this.#skip(this.#skipping) : this.#readPiece(isLast)));
  }

  /** False if the end of the skipped part has not arrived. */
  #skip(until: RegExp | Brackets): boolean {
    const closer = until instanceof RegExp ? until.exec(this.#pending) : undefined;
    const end = until instanceof Brackets ? until.close(this.#pending) : closer && closer.index + closer[0].length;
    if (typeof end !== "number") {
      this.#pending = until instanceof RegExp ? this.#pending.slice(-LONGEST_CLOSER_CHARS) : "";
      return false;
    }
    this.#pending = this.#pending.slice(end);
    this.#skipping = undefined;
    return true;
  }

  /** False if it takes more text to tell what comes next. */
  #readPiece(isLast: boolean): boolean {
    const window = this.#pending.slice(0, WINDOW_CHARS);
    const isOpen = !isLast && window.length < WINDOW_CHARS;
    for (const rule of MARKUP_RULES) {
      if (rule.atLineStart && !this.#prose.atLineStart) continue;
      if (isOpen && rule.unfinished?.test(window)) return false;
      const match = rule.pattern.exec(window);
      if (!match) continue;
      const piece = rule.piece(match);
      this.#pending = this.#pending.slice(match[0].length);
      if (piece.kind === "unwrap") this.#unwrap(piece.text);
      else this.#prose.add(piece);
      if (piece.kind === "hidden") this.#skipping = piece.until;
      if (piece.kind === "data") this.#skipping = new Brackets();
      break;
    }
    return true;
  }

  #unwrap(inner: string): void {
    const filter = new MarkupFilter();
    const text = (filter.push(inner) + filter.end()).trim();
    if (text) this.#prose.add({ kind: "text", text });
  }
}
