import fc from "fast-check";
import { expect, test } from "vitest";
import { completeness } from "../../src/core/turns/completeness.js";
import { expectationOf } from "../../src/core/turns/completeness-rules.js";
import { blurFigures } from "../../src/language/privacy.js";

const judge = (question: string | undefined, text: string) => completeness(blurFigures(text), { text: question });

test.each([
  ["Your balance is due. Can you pay today?", { kind: "yes-no" }],
  ["I have your phone number as 555 0100, is that right?", { kind: "yes-no" }],
  ["Could you give me your date of birth?", { kind: "birth-date" }],
  ["Can I have your ZIP code?", { kind: "digits", count: 5 }],
  ["What are the last four digits of the card?", { kind: "digits", count: 4 }],
  ["Please say the 6-digit code.", { kind: "digits", count: 6 }],
  ["What's the best number to reach you on?", { kind: "digits", count: 10 }],
  ["What is your account number?", { kind: "digits" }],
  ["Can you spell that?", { kind: "spelling" }],
  ["How much can you manage?", { kind: "amount" }],
  ["Which day suits you? We open at nine.", { kind: "date" }],
  ["May I have your full name?", { kind: "name" }],
  ["How can I help?", { kind: "open" }],
  [undefined, { kind: "open" }],
])("the answer to %j is expected to be %j", (text, expects) => {
  expect(expectationOf({ text })).toEqual(expects);
});

test.each([
  ["Is that right?", "Yes, that's right.", "whole"],
  ["Is that right?", "Mm-hmm.", "whole"],
  ["Has he been here before?", "No, he hasn't.", "whole"],
  ["Are they insured?", "They are.", "whole"],
  ["What seems to be wrong?", "It is", undefined],
  ["Is that right?", "Yes, but", "partial"],
  ["How can I help?", "No thanks.", "whole"],
  ["How can I help?", "Hang on", "hesitating"],
  ["How can I help?", "My number is 206", "partial"],
  ["How can I help?", "I can send 206", undefined],
  ["Your phone number?", "two oh six", "partial"],
  ["Your phone number?", "(206) 555", "partial"],
  ["Your phone number?", "555-0117", "dictation"],
  ["Your phone number?", "206-555-0117.", "whole"],
  ["Your phone number?", "two oh six triple five oh one seventeen", "whole"],
  ["Your zip code?", "nine eight one twenty", "dictation"],
  ["Your zip code?", "nine eight one twenty two", "whole"],
  ["Date of birth?", "April", "partial"],
  ["Date of birth?", "April twenty third", "partial"],
  ["Date of birth?", "April twenty third nineteen", "partial"],
  ["Date of birth?", "April twenty third nineteen eighty", "dictation"],
  ["Date of birth?", "April twenty third nineteen eighty two", "whole"],
  ["Date of birth?", "The 23rd of April, 1982.", "whole"],
  ["Date of birth?", "4/23/82", "whole"],
  ["Date of birth?", "Why do you need it?", undefined],
  ["Can you spell that?", "N, A", "partial"],
  ["Can you spell that?", "N-A-D-I-A", "dictation"],
])("after %j, %j is %s", (question, text, shape) => {
  expect(judge(question, text).shape).toBe(shape);
});

test("an agent that asks for ten digits is not content with seven", () => {
  expect(completeness("555 5555", { text: "Your phone number?", expects: { kind: "digits", count: 10 } }).shape).toBe(
    "partial",
  );
});

test("the word model tells a finished sentence from a dangling one", () => {
  const finished = ["I'd like to change my appointment", "Can I pay on Friday?", "I already sent it yesterday"];
  const dangling = ["I'd like to", "Can I pay with", "The reason I'm calling is", "I was wondering whether you"];
  expect([...finished, ...dangling].filter((text) => judge(undefined, text).logOdds > 0)).toEqual(finished);
});

test("case, punctuation and a missing question change nothing", () => {
  expect(judge("How can I help?", "I’d like to move it to Monday.")).toEqual(
    judge(undefined, "i'd like to move it to monday"),
  );
});

test("any text gets finite odds", () => {
  const anyText = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("constructor", "__proto__", "9".repeat(5000)),
  );
  fc.assert(
    fc.property(anyText, anyText, (question, text) => Number.isFinite(judge(question, text).logOdds)),
    { seed: 1, numRuns: 200 },
  );
});
