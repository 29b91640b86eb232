import { partsOf } from "./assertions.js";
import { readBirthDate } from "./birth-date.js";
import { claimsIn } from "./claims.js";
import { readConsent } from "./consent.js";
import { findCounts } from "./counts.js";
import { readDate } from "./dates.js";
import { findDetails } from "./details.js";
import { findName } from "./names.js";
import { PATTERNS } from "./plain-text.js";
import { Redactor } from "./privacy.js";
import { findQuestions, readRepair } from "./repairs.js";
import { speakable } from "./speakable.js";
import { findTimes } from "./times.js";

const LINE = "Yes, I can pay $50 next Friday, and I was born on May 4th, 1980.";
const TODAY = "2000-01-01";

/** Given over 1,000 characters, V8 makes machine code at once, and skips the bytecode that takes several times as long. */
const LONG_TEXT = "~".repeat(1_001);

let uses = 0;

/** Regular expressions compile on their first two uses, which would otherwise delay the first caller's turn. */
export function warmParsers(): void {
  for (const pattern of PATTERNS.splice(0)) LONG_TEXT.search(pattern);
  for (; uses < 2; uses++) {
    readDate(LINE, TODAY);
    readBirthDate(LINE, TODAY);
    readConsent(LINE, LINE);
    for (const find of [findTimes, findName]) find(LINE, { today: TODAY, asked: true });
    findCounts(LINE, { today: TODAY, asked: true }, ["person"]);
    readRepair(LINE);
    findQuestions(LINE);
    speakable(LINE);
    claimsIn(partsOf(LINE));
    findDetails(LINE);
    new Redactor().redact(LINE, { private: false, expectsDigits: false, today: TODAY });
  }
}
