import fc from "fast-check";
import { expect, test } from "vitest";
import { field } from "../../src/agent/field.js";
import { sayDigits, sayNumber } from "../../src/language/number-words.js";
import { findQuestions, readRepair } from "../../src/language/repairs.js";

const TODAY = "2026-03-11";
const SEEDED = { seed: 11, numRuns: 100 };
const FIELDS = {
  date: field.date("When?"),
  time: field.time("When?"),
  name: field.name("Name?"),
  people: field.count("How many?", { unit: "person" }),
  nights: field.count("How many nights?"),
  amount: field.amount("How much?"),
  service: field.choice("Which?", { "Oil change": [], "Tyre change": ["tires"], Inspection: ["M.O.T."] }),
  yesNo: field.yesNo("A loan car?"),
  phone: field.phone("Number?"),
  email: field.email("E-mail?"),
  address: field.address("Address?"),
  plate: field.code("Plate?", { length: [5, 7] }),
  message: field.text("Message?"),
  born: field.birthDate("Born?"),
};
const read = (kind, text, clues = {}) => FIELDS[kind].find(text, { today: TODAY, asked: true, ...clues }).at(-1);

test.each([
  ["name", "Tom Good", "Tom Good"],
  ["name", "kim an", "Kim An"],
  ["name", "Will Smith", "Will Smith"],
  ["name", "it's under siobhan o'brien thanks", "Siobhan O'Brien"],
  ["name", "Dana Carr, that's K E R R", "Dana Kerr"],
  ["name", "Dana Carr, K E double R", "Dana Kerr"],
  ["name", "Mike Dole, B as in boy, O, L, E", "Mike Bole"],
  ["name", "Jon Reyes, no sorry, Jon Rivas", "Jon Rivas"],
  ["name", "First name Dana, last name Kerr", "Dana Kerr"],
  ["name", "Dana. Kerr.", "Dana Kerr"],
  ["name", "this is Zoë van der Berg speaking", "Zoë van der Berg"],
  ["name", "Bond, James Bond", "James Bond"],
  ["name", "n ik h i l", "Nikhil"],
  ["name", "Oscar Lima Gulls Alpha", "Olga"],
  ["people", "me, my wife and daughter", 3],
  ["name", "idk", undefined],
  ["name", "hold on a second", undefined],
  ["date", "Friday in two weeks", "2026-03-27"],
  ["date", "after the weekend", "2026-03-16"],
  ["date", "the first one", undefined],
  ["date", "a table at the 3rd Cousin", undefined],
  ["date", "this coming weekend", "2026-03-14"],
  ["time", "the noon one", "12:00"],
  ["message", "just tell them that my car won't start", "my car won't start"],
  ["date", "wed", "2026-03-18"],
  ["date", "tmrw", "2026-03-12"],
  ["people", "me and my wife", 2],
  ["people", "two adults and three kids", 5],
  ["people", "me, my wife and our two kids", 4],
  ["people", "one of us is vegan", undefined],
  ["people", "a table for 4 tonight", 4],
  ["people", "just for me, with 1 checked bag", 1],
  ["people", "For.", 4],
  ["nights", "just the one night", 1],
  ["nights", "for eight days from March 19th", 8],
  ["people", "just me", 1],
  ["people", "me plus 3", 4],
  ["people", "a table for six at 7 pm on the 5th for 2 nights", 6],
  ["nights", "two weeks", 14],
  ["nights", "a 3 star place for a week", 7],
  ["nights", "3 people", undefined],
  ["service", "new tires please", "Tyre change"],
  ["service", "an MOT", "Inspection"],
  ["service", "inspecton", "Inspection"],
  ["yesNo", "yes, and I'll come on Friday", true],
  ["yesNo", "I don't think so", false],
  ["yesNo", "no idea", undefined],
  ["phone", "614 555 01:42", "+16145550142"],
  ["phone", "555 0142, area code 614", "+16145550142"],
  ["phone", "3:12 555 0188", "+13125550188"],
  ["phone", "plus four four, 20 7946 0958", "+442079460958"],
  ["email", "it's dana dot kerr at gmail dot com", "dana.kerr@gmail.com"],
  ["email", "b o b at a o l dot com", "bob@aol.com"],
  ["email", "J R I V A S eighty five at outlook.com", "jrivas85@outlook.com"],
  ["email", "Sure, Dana_K@Example.co.uk, thanks", "dana_k@example.co.uk"],
  ["address", "I'm at twelve mill lane, springfield, and it's the blue door", "12 Mill Lane, Springfield"],
  ["address", "40 5th Avenue apartment 2B", "40 5th Avenue Apartment 2B"],
  ["plate", "it's a bravo, double R, four five six", "BRR456"],
  ["address", "at the corner of 5th and Main", "the corner of 5th and Main"],
  ["plate", "abc 1234", "ABC1234"],
  ["plate", "7XK 219, sorry, 218", "7XK218"],
])("a %s field reads %j as %j", (kind, text, value) => {
  expect(read(kind, text)?.value).toEqual(value);
});

test.each([
  ["date", "a Tuesday in June", ["2026-06-02", "2026-06-09"]],
  ["date", "next Friday", ["2026-03-13", "2026-03-20"]],
  ["people", "three or four", [3, 4]],
  ["date", "Mondays or Fridays", ["2026-03-16", "2026-03-13"]],
  ["amount", "around 150 to 200", [15_000, 20_000]],
  ["service", "the change", undefined],
  ["service", "in spec shun", ["Inspection"]],
  ["time", "at 2 or 3 pm", ["14:00", "15:00"]],
])("a %s field does not guess at %j", (kind, text, values) => {
  const reading = read(kind, text);
  expect(reading && [reading.value, ...reading.others]).toEqual(values);
});

test.each([
  ["date", "not until after Friday", "2026-03-14"],
  ["date", "I'm out of town until the 20th", "2026-03-21"],
  ["date", "any day but Thursday", "2026-03-13"],
  ["date", "not this week, the week after", "2026-03-16"],
  ["date", "late April", "2026-04-21"],
  ["time", "I work until 4", "16:30"],
  ["time", "she gets out of school at 3", "15:30"],
  ["time", "not before 2", "14:00"],
])("to a %s field, %j leaves a span that starts at %s", (kind, text, first) => {
  expect(read(kind, text).range[0]).toBe(first);
});

test.each([
  ["name", "No, it's K E R R", "Dana Carr", "Dana Kerr"],
  ["name", "no, the first name is Dina", "Dana Carr", "Dina Carr"],
  ["phone", "no, it ends in 0143", "+16145550142", "+16145550143"],
  ["nights", "one more night", 4, 5],
  ["people", "one less", 4, 3],
  ["name", "Edward actually", "Ed Lin", "Edward Lin"],
  ["date", "no, the 10th", "2026-06-09", "2026-06-10"],
])("a %s is put right in part by %j", (kind, text, current, value) => {
  expect(read(kind, text, { current, asked: false }).value).toBe(value);
});

test("any spelled word mends the name that it is like", () => {
  const surname = fc.stringMatching(/^[B-HJ-NP-TV-Z][aeiou][b-df-hj-np-tv-z]{2}[aeiou][kmnz]$/);
  fc.assert(
    fc.property(surname, fc.constantFrom(" ", "-", ", ", ". "), (word, joint) => {
      const misheard = `${word.slice(0, -1)}th`;
      expect(read("name", `Priya ${misheard}, spelled ${[...word.toUpperCase()].join(joint)}`).value).toBe(
        `Priya ${word}`,
      );
    }),
    SEEDED,
  );
});

test("any code, number or count is read as it is dictated", () => {
  const parts = [
    fc.stringMatching(/^[B-HJ-NP-Z]{3}$/),
    fc.stringMatching(/^[0-9]{4}$/),
    fc.integer({ min: 1, max: 999 }),
  ] as const;
  fc.assert(
    fc.property(...parts, (letters, digits, count) => {
      expect(read("plate", `um, ${[...letters].join(" ")} ${sayDigits(digits)}`).value).toBe(letters + digits);
      expect(read("phone", `it's ${sayDigits(`614555${digits}`)}`).value).toBe(`+1614555${digits}`);
      expect(read("people", `${sayNumber(count)} people`).value).toBe(count);
    }),
    SEEDED,
  );
});

test("whatever is said, every reading lies inside the words and can be written", () => {
  const words =
    "at to past 5 12:30 1030 one double a B no @ dot com 😀 Friday the 31st of may street name is , . ? $ é hundred".split(
      " ",
    );
  const line = fc
    .array(fc.oneof(fc.constantFrom(...words), fc.string({ maxLength: 4 })), { maxLength: 12 })
    .map((some) => some.join(" "));
  fc.assert(
    fc.property(line, fc.boolean(), (text, asked) => {
      for (const own of Object.values(FIELDS))
        for (const { start, end, value } of own.find(text, { today: TODAY, asked })) {
          expect(0 <= start && start <= end && end <= text.length, own.kind).toBe(true);
          if (value !== undefined) expect(JSON.stringify(own.write(value)), own.kind).not.toMatch(/undefined|NaN|null/);
        }
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

test.each([
  ["Give me a minute", "wait"],
  ["hold on, let me get my calendar", "wait"],
  ["can I speak to a real person please", "person"],
  ["I don't need to speak to a person", undefined],
  ["oh, nevermind", "cancel"],
  ["don't cancel it", undefined],
  ["I'd rather not say", "skip"],
  ["what have you got", "options"],
  ["what day did I say", "recap"],
  ["okay thanks, goodbye", "goodbye"],
  ["let me check in on Friday", undefined],
])("%j is the repair %s", (text, repair) => {
  expect(readRepair(text)).toBe(repair);
});

test.each([
  ["what time do you close on friday", ["facts"]],
  ["Friday. Is there parking after 4?", ["either"]],
  ["how about Friday?", ["proposal"]],
  ["a house, where three could stay", []],
  ["am I able to bring my kid along", ["either"]],
  ["were you open on monday", ["either"]],
  ["am calling about my bill", []],
  ["can I come at two and also do you take cards", ["proposal", "either"]],
  ["where do I park, and can we do Friday?", ["facts", "proposal"]],
  ["when and where do you meet", ["facts"]],
])("the questions in %j are %j", (text, kinds) => {
  expect(findQuestions(text).map(({ kind }) => kind)).toEqual(kinds);
});
