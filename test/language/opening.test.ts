import fc from "fast-check";
import { expect, test } from "vitest";
import { openingClause, openingPhrase } from "../../src/language/opening.js";

test.each([
  ["The car park is", "The car park"],
  ["Our office stays open until", "Our office stays open"],
  ["Of course, we", "Of course,"],
  ["Yes, the lift goes to", "Yes, the lift goes"],
  ["That is a fair question, and", "That is a fair question,"],
  ["Well then, would you like a seat by", "Well then,"],
  ["Yes, we", undefined],
  ["We are going to", undefined],
  ["I think that we will", undefined],
  ["I'm sure you're in", undefined],
  ["Would you like a seat by", undefined],
  ["The next visit is today.", undefined],
  ["It costs 20 dollars for", undefined],
  ["Hello {name}, your parcel is", undefined],
])("%s opens with %s", (written, opening) => {
  expect(openingPhrase(written)).toBe(opening);
});

test("a clause ends only at a comma", () => {
  expect(openingClause("We will report you to")).toBeUndefined();
  expect(openingClause("As for the account, it")).toBe("As for the account,");
});

test("an opening is the start of the text, ends with a whole word, and holds no digit or placeholder", () => {
  const word = fc.constantFrom(..."the parcel is here, today for 12 {name} and it. we're Would été \n".split(" "));
  fc.assert(
    fc.property(fc.array(word, { maxLength: 12 }), (words) => {
      const written = words.join(" ");
      const opening = openingPhrase(written) ?? "";
      expect(written.startsWith(opening) && !/[\d{]/.test(opening)).toBe(true);
      if (opening) expect(written.slice(opening.length)).toMatch(/^( |$)/);
    }),
    { seed: 1, numRuns: 2_000 },
  );
});
