import { describe, expect, test } from "vitest";
import { defineAgent, field } from "../../src/index.js";
import { listUnanswered, ofKind, readRecords } from "../../src/store/call-history.js";
import { testCall } from "../../src/testing/index.js";
import { startChat } from "../support/chat.js";

const knowledge = new URL("../../fixtures/faq/garage.md", import.meta.url);
const OFFER = "Would you like me to pass your question on, so that someone can get back to you?";

const desk = (options = {}) => defineAgent({ name: "Ray", greeting: "Ridgeway Auto.", knowledge, ...options });
const garage = (options = {}) =>
  desk(options).form("book", {
    description: "Book a repair",
    examples: ["my car needs fixing"],
    fields: {
      job: field.choice("What does it need?", { "oil change": [], brakes: [] }),
      day: field.date("Which day?"),
    },
    readBack: "That's {job} on {day}. Shall I book it?",
    perform: ({ values }) => values,
    done: "You're booked.",
  });

/** With no embedder, so by keywords alone. Each one also checks that its trace replays. */
async function chatWith(agent, options = {}) {
  const chat = await startChat({ agent, ...options });
  return { ...chat, say: async (text: string) => (await chat.say(text)).join(" ").replaceAll("Ray: ", "") };
}

test("a question is answered from its passage, and the record says which", async () => {
  const chat = await chatWith(desk());
  expect(await chat.say("Um, hi, do you know if there's a warranty?")).toBe(
    "Parts and labor have a warranty of 12 months or 12,000 miles. Is there anything else I can help with?",
  );
  await chat.end();
  expect(ofKind(await readRecords(chat.database, "CH1"), "knowledge")).toMatchObject([
    { passage: { heading: "Is the work guaranteed?", source: "garage.md" } },
  ]);
});

test("a row of a table is said alone, and the next turn may lean on it", async () => {
  const { say } = await chatWith(desk());
  expect(await say("How much is an oil change?")).toMatch(/^Oil change: Price \$49, Time 30 minutes\. Is/);
  expect(await say("and for breaks?")).toMatch(/^Brake pads: Price \$189/);
  expect(await say("How long does it take?")).toMatch(/^Brake pads.*2 hours/);
  expect(await say("and for a new clutch?")).toContain("I don't have the answer");
});

test.each(["How much are tires?", "How much is a tire change?", "Do you sell boats?", "Are you open on Christmas?"])(
  "%s is not answered",
  async (text) => {
    expect(await (await chatWith(desk())).say(text)).toBe(`Sorry, I don't have the answer to that. ${OFFER}`);
  },
);

test("two questions in one turn each get their answer", async () => {
  const { say } = await chatWith(desk());
  expect(await say("What's your address, and do you take cards?")).toMatch(/410 Ridgeway Road.*major cards/);
});

test("an agent with no forms passes an unanswered question on, and lists it", async () => {
  const chat = await chatWith(desk());
  await chat.say("Do you sell boats?");
  expect(await chat.say("No thanks")).toBe("How can I help?");
  await chat.say("do you sell boats");
  expect(await chat.say("Yes please")).toContain("call you back on");
  expect(await chat.say("Yes")).toContain("I've asked someone to call you");
  await chat.end();
  expect(await chat.database.query("select note from rb.staff_tasks")).toEqual([
    { note: expect.stringContaining("I could not answer: Do you sell boats?") },
  ]);
  expect(await listUnanswered(chat.database, true)).toMatchObject([{ times: 2, call_id: "CH1" }]);
  expect(await listUnanswered(chat.database, false)).toEqual([]);
});

test("with a number for staff, the offer is a transfer", async () => {
  const { endedBy, transcript } = await testCall(desk({ transferTo: "+14155550100" }), async (call) => {
    await call.say("Is there a warranty?");
    expect(await call.hear()).toContain("12 months");
    await call.say("Do you sell boats?");
    await call.say("Yes");
  });
  expect(transcript.join(" ")).toContain("Would you like to speak to a person?");
  expect(endedBy).toBe("transfer");
});

test("side questions leave a form and its read-back as they were, and the offer waits for its end", async () => {
  const { say } = await chatWith(garage());
  expect(await say("I need an oil change")).toBe("Which day?");
  expect(await say("Are you open on Saturday?")).toMatch(/^We're open Monday.*Which day\?$/);
  expect(await say("And on Sundays?")).toMatch(/closed on Sundays\. Which day\?$/);
  expect(await say("Do you sell boats?")).toMatch(/once we're done\. Which day\?$/);
  await say("Friday");
  expect(await say("Wait, do you take cards?")).toMatch(/major cards\. That's oil change on Friday.*book it\?$/);
  expect(await say("Yes")).toBe(`You're booked. ${OFFER}`);
});

test.each([
  ["Can I get an oil change?", "Which day?"],
  ["Can I book an appointment?", "What does it need?"],
  ["My brakes are squeaking", "Which day?"],
  ["Do I need an appointment?", "Walk-ins are welcome"],
  ["How much is a brake repair?", "$189"],
])("%s gets %s", async (text, reply) => {
  expect(await (await chatWith(garage())).say(text)).toContain(reply);
});

test("an offer that is passed over is not made again, and asking for a message takes it", async () => {
  const { say } = await chatWith(desk());
  await say("Do you sell boats?");
  expect(await say("Do you take cards?")).toMatch(/major cards\. Is there anything else/);
  await say("Do you sell boats?");
  expect(await say("blorp")).not.toContain(OFFER);
  await say("Do you sell boats?");
  expect(await say("I'll leave a message")).toContain("call you back on");
});

test("a question with no subject takes the conversation's, or gets no answer", async () => {
  const { say } = await chatWith(garage());
  await say("what do brakes cost");
  expect(await say("and an oil change")).toMatch(/^Oil change: Price \$49/);
  await say("okay book an oil change");
  await say("Friday");
  expect(await say("how much will that be")).toMatch(/^Oil change: Price \$49.*book it\?$/);
  const vet = desk({ knowledge: new URL("vet.md", knowledge) });
  const { transcript } = await testCall(vet, (call) => call.say("how much will that be"), { keepData: true });
  expect(transcript.at(-1)).toContain(OFFER);
});

describe("an author's search", () => {
  test("is not asked about a turn that the readers are sure of, and is told the question before", async () => {
    const asked: unknown[] = [];
    const search = ({ question, before }) => {
      asked.push([question, before]);
      return [{ text: "It is {free}, or $5." }];
    };
    const { say } = await chatWith(garage({ knowledge: search }));
    await say("Can I book an appointment?");
    await say("brakes");
    expect(await say("Is there parking?")).toBe("It is {free}, or $5. Which day?");
    await say("And on Sundays?");
    expect(asked).toEqual([
      ["Is there parking?", undefined],
      ["And on Sundays?", "Is there parking?"],
    ]);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("down"))],
    ["never answers", () => new Promise(() => {})],
    ["gives no list", () => "Yes."],
  ])("that %s leaves the caller an offer", async (_, search) => {
    expect(await (await chatWith(desk({ knowledge: search }))).say("Is there parking?")).toContain(OFFER);
  });

  test("has its long answer cut to the part that was asked about", async () => {
    const text = `${"We have been here for many years and love our town. ".repeat(9)}Dogs may come in. So may cats.`;
    const { say } = await chatWith(desk({ knowledge: () => [{ text }] }));
    expect(await say("Can my dog come in?")).toMatch(/^Dogs may come in\. So may cats\. Is/);
    expect((await say("Who runs the garage?")).length).toBeLessThan(340);
  });
});

describe("with a model", () => {
  async function worded(source, question: string, reply: string) {
    const model = ({ purpose }) => (purpose === "reply" ? reply : undefined);
    const agent = desk({ knowledge: source, prompt: "You work at a garage. Towing is $75." });
    const { transcript, blocked } = await testCall(agent, (call) => call.say(question), { model });
    return { said: transcript.at(-1), blocked };
  }
  const prose = () => [{ heading: "Brakes and oil changes", text: "Brakes are $189, and an oil change is $49." }];
  const list = () => [{ heading: "Prices", text: "Oil change: $49\nBrakes: $189" }];
  const other = () => [{ heading: "How much are brakes?", text: "They are $189." }];

  test.each([knowledge, prose, list].map((one) => [one]))("it words the passage: %#", async (source) => {
    const reply = "Sure, an oil change costs $49.";
    expect(await worded(source, "How much is an oil change?", reply)).toEqual({ said: `Ray: ${reply}`, blocked: [] });
  });

  test.each([
    [knowledge, "An oil change is $189."],
    [prose, "An oil change is $189."],
    [list, "An oil change is one hundred eighty-nine dollars."],
    [list, "That'll be $189."],
    [list, "An oil change is $49. Tires are $189."],
    [list, "An oil change is $75."],
    [other, "An oil change is $189."],
    [other, "It's $189."],
  ])("another thing's price is blocked, and the passage is said instead: %#", async (source, reply) => {
    const { said, blocked } = await worded(source, "How much is an oil change?", reply);
    expect(blocked).toHaveLength(1);
    expect(said).not.toContain(reply);
    expect(said).toMatch(/\$(49|189)/);
  });

  test("a true sentence is said as soon as it is written, and the passage follows a refused one", async () => {
    const reply = "An oil change is $49. Tires are $189.";
    const model = ({ purpose }) => (purpose === "reply" ? reply : undefined);
    const { transcript } = await testCall(desk({ knowledge: list }), (call) => call.say("How much is an oil change?"), {
      model,
    });
    expect(transcript.at(-1)).toMatch(/^Ray: An oil change is \$49\. Oil change: \$49\./);
  });

  test("one day's hours are not given for another", async () => {
    const hours = () => [{ text: "We open at 8 am on weekdays, and at 10 am on Saturdays." }];
    expect((await worded(hours, "When do you open on Saturday?", "On Saturday we open at 8 am.")).blocked).toHaveLength(
      1,
    );
    expect((await worded(hours, "When do you open on Saturday?", "On Saturday we open at 10 am.")).blocked).toEqual([]);
  });

  test("it answers what the prompt covers, and is not asked what nothing covers", async () => {
    expect((await worded(() => [], "How much is towing?", "Towing is $75.")).said).toBe("Ray: Towing is $75.");
    expect((await worded(() => [], "Is there a playground?", "Yes, there is.")).said).toContain(OFFER);
  });
});
