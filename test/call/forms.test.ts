import fc from "fast-check";
import { expect, test } from "vitest";
import { specOf } from "../../src/agent/agent.js";
import { defineAgent, field } from "../../src/index.js";
import { BareConversation } from "../../src/testing/bare-conversation.js";
import { garage } from "../support/garage.js";

const NOW_MS = Date.parse("2026-03-11T15:00:00Z");
const REQUEST = "This is Dana Kerr, book me in at Harbor on Friday at 9";
const BOOKING = { branch: "Harbor", day: "2026-03-13", time: "09:00", name: "Dana Kerr" };

/** `say` types each line in turn, and resolves to the last reply. "Ann: ..." is a person in a room, and "#1" a key. */
async function talk({ agent, ...kept } = garage(), options = {}) {
  const tasks = [];
  const bare = new BareConversation(specOf(agent), {
    nowMs: NOW_MS,
    tools: { tellStaff: async (task) => void tasks.push(task) },
    ...options,
  });
  if (!options.memory) await bare.greet();
  async function say(...lines) {
    let reply = "";
    for (const line of lines) {
      const [, talker, key, text] = /^(?:(Ann|Bob): )?(#)?(.*)$/s.exec(line);
      reply = await bare.say(text, {
        keyed: Boolean(key),
        ...(talker && { talker, others: [talker === "Ann" ? "Bob" : "Ann"] }),
      });
    }
    return reply;
  }
  return { ...kept, say, tasks, conversation: bare.conversation };
}

test("values are taken in any order and any grouping, and none is asked for twice", async () => {
  const parts = ["at the Harbor branch", "on Friday", "at 9 am", "my name is Dana Kerr"];
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray(parts, { minLength: 4 }),
      fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }),
      async (order, breaks) => {
        const { say, diary } = await talk();
        const lines = order.reduce(
          (text, part, at) => `${text}${breaks[at] ? "\n" : ", "}${part}`,
          "I'd like to book a repair",
        );
        expect(await say(...lines.split("\n"))).toBe(
          "That's Harbor on Friday, March 13 at 9 AM, for Dana Kerr. Shall I book it?",
        );
        await say("yes");
        expect(diary).toEqual([BOOKING]);
      },
    ),
    { seed: 2, numRuns: 30 },
  );
});

test("whatever is said, every turn gets a reply, and only what was just read back is written", async () => {
  const lines = [
    REQUEST,
    "yes",
    "yes",
    "no",
    "make it Monday",
    "the second one",
    "3 pm",
    "never mind",
    "cancel that",
    "take a message",
    "skip",
    "hold on",
    "the time is wrong",
    "start over",
    "what did I say",
    "is there parking on Tuesday?",
    "morning",
    "?",
    "#1",
    "#2",
    "Jon Rivas",
    "move it to Thursday",
    "a person please",
    "614 555 0142",
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...lines), { minLength: 6, maxLength: 16 }), async (said) => {
      const { say, diary, conversation } = await talk();
      let before = "";
      for (const line of said) {
        if (conversation.ending) return;
        const had = JSON.stringify(diary);
        const reply = await say(line);
        expect(reply).toMatch(/\w/);
        expect(reply).not.toMatch(/went wrong|can't help with that on this call|undefined|[{}]/);
        if (JSON.stringify(diary) !== had)
          expect(`${before} ${line}`).toMatch(/Shall I (?:book|change|cancel) it\? (?:yes|#1)$/);
        before = line === "hold on" ? before : reply;
      }
    }),
    { seed: 4, numRuns: 80 },
  );
});

test.each([
  ["No, make it 2 pm", { time: "14:00" }],
  ["yes but on Monday", { day: "2026-03-16" }],
  ["not Harbor, Uptown", { branch: "Uptown" }],
  ["No, it's K A R R", { name: "Dana Karr" }],
  ["can we do Thursday, no sorry, Tuesday at one", { day: "2026-03-17", time: "13:00" }],
  ["can you make it four hours later", { time: "13:00" }],
  ["same time next week", { day: "2026-03-20" }],
  ["no|the day|Monday", { day: "2026-03-16" }],
  ["the time is wrong|#1030", { time: "10:30" }],
])("%j at the read-back changes only that", async (lines, change) => {
  const { say, diary } = await talk();
  await say(REQUEST, ...lines.split("|"));
  expect(diary).toEqual([]);
  await say("yes");
  expect(diary).toEqual([{ ...BOOKING, ...change }]);
});

test("a side question is answered, and its day and time stay out of the form", async () => {
  const { say, diary } = await talk();
  await say("book a repair at Harbor on Friday");
  expect(await say("what time do you close on monday?")).toBe("We're open from 8 to 5. What time?");
  expect(await say("is there parking after 4?")).toBe("Sorry, I can't help with that here. What time?");
  expect(await say("is 9 free?", "do u take delta dental")).toMatch(/What name is it under\?$/);
  expect(await say("Dana Kerr", "are you open on Sunday")).toMatch(/^We're open from 8 to 5\. That's Harbor on Friday/);
  expect(await say("Yes, and when do you close?")).toBe(
    "You're booked. We're open from 8 to 5. Is there anything else I can help with?",
  );
  expect(diary).toEqual([BOOKING]);
});

test.each([
  ["the second one", "1 PM"],
  ["the later one", "2 PM"],
  ["#1", "10:30 AM"],
  ["anything later?|the first", "3 PM"],
  ["none of those|the first one", "9 AM"],
])("a refused time is followed by offers, and %j takes %s", async (lines, time) => {
  const { say } = await talk();
  expect(await say("book Harbor on Friday at noon")).toBe(
    "That time is taken. I can offer 10:30 AM, 1 PM or 2 PM. Which would you like?",
  );
  expect(await say(...lines.split("|"), "Dana Kerr")).toContain(`Friday, March 13 at ${time},`);
});

test("today, a time that has passed is neither taken nor offered", async () => {
  const { say } = await talk(garage(), { nowMs: Date.parse("2026-03-11T13:30:00Z") });
  expect(await say("book Harbor today at 9")).toMatch(/^That time has passed\. I can offer 2 PM/);
  expect(await say("what times do you have")).toBe("I can offer 2 PM, 3 PM or 4 PM. Which would you like?");
});

test.each([
  ["book Harbor on Friday|not in the morning", /^I can offer 1 PM, 2 PM or 4 PM/],
  ["book Harbor on Thursday|Thursday doesn't work", /How about Friday, March 13\?$/],
  ["book Harbor on Thursday|Thursday doesn't work|nine o'clock then|Kim An", /Friday, March 13 at 9 AM/],
  ["book Harbor on the 24th|what about Monday|9|Kim An", /Monday, March 23/],
  ["book Harbor on Friday at 6 pm", /^It can be from 8 AM to 5 PM\. I can offer 2 PM, 3 PM or 4 PM/],
  [`${REQUEST}|yes|and another at Uptown at two the same day`, /Uptown on Friday, March 13 at 2 PM/],
  [`${REQUEST}|yes|I won't be able to make my appointment`, /Shall I cancel it\?$/],
  [`${REQUEST}|yes|it's my appointment`, /^Here's what I have\. The branch is Harbor/],
  ["book Harbor|actually forget it, just take a message", /^No problem\. What's your message\?$/],
  ["take a message: tell Bob that I'm stuck in traffic|Kim An|614 555 0142", /stuck in traffic\. Shall I pass/],
  ["take a message|Do you sell wipers?|Kim An|614 555 0142", /wipers\? Shall I pass/],
  ["book a repair|up down|yes", /^Which day\?$/],
  ["book Harbor|what's the soonest you have", /^How about Thursday, March 12\?$/],
  ["book Harbor|I don't know", /^How about Thursday, March 12\?$/],
  ["book Harbor on Friday in the morning|okay", /^How about 8 AM\?$/],
  ["book Harbor on Friday in the morning|any time is fine|Kim An", /Friday, March 13 at 8 AM/],
  ["book Harbor this afternoon at 4|Kim An", /Wednesday, March 11 at 4 PM/],
  ["book a repair|not Harbor|Friday at 9|Kim An", /^That's Uptown/],
  ["book a repair|Harbor or Uptown", /^Do you mean Harbor or Uptown\?$/],
  ["This is Dana Kerr, book Harbor for my son on Friday at 9", /What name is it under\?$/],
  [`${REQUEST}|what else do you have that day`, /^I can offer 8 AM/],
  [`${REQUEST}|no, next Friday|yes`, /Friday, March 20 at 9 AM/],
  [`${REQUEST}|let me ask my wife and call you back`, /haven't saved that.*Goodbye/],
  [`${REQUEST}|yes|so that's Friday at 9?`, /^Here's what I have\. The branch is Harbor.*anything else/],
  [`${REQUEST}|yes|what about 4`, /4 PM.*Shall I change it\?$/],
  [`${REQUEST}|yes|oh wait, I have a meeting then`, /^What would you like to change\?$/],
  [`${REQUEST}|yes|cancel my booking|no, can I move it instead`, /^What would you like to change\?$/],
  [`${REQUEST}|yes|and one for my wife right after|Harbor|10:30`, /^What name is it under\?$/],
  [`${REQUEST}|yes|okay great`, /^Is there anything else/],
  ["take a message|This is Kim An, call me on 614 555 0142|add that it's urgent", /^From Kim An.*and it's urgent\./],
  ["deliver two new winter tyres to 9 Mill Lane|nothing needs to be fitted", /receipt\?$/],
  ["do you have any openings on Friday|Harbor", /^What time\?$/],
  ["book Harbor on Friday|to 30 pm", /^That time is taken\. I can offer 2 PM, 3 PM/],
  [`${REQUEST}|no, 1 pm|push it back an hour`, /Friday, March 13 at 2 PM/],
  [`${REQUEST}|that's too early`, /^I can offer 10:30 AM/],
  [`${REQUEST}|it's Carr, not Kerr`, /for Dana Carr\./],
  [`${REQUEST}|yes|I'm sick, need to reschedule`, /^What would you like to change\?$/],
  [`${REQUEST}|yes|cancel it and book Monday at 8 instead`, /Monday, March 16.*8 AM.*Shall I change it\?$/],
  ["book Harbor on Friday at 9|one sec, my dog is barking", /^Take your time\.$/],
  ["book Harbor|in April|in April|in April|in April", /having trouble/],
  [`${REQUEST}|yes|wait no`, /^Take your time\.$/],
  [`${REQUEST}|yes|can my husband come on Friday at 10:30|Harbor`, /^What name is it under\?$/],
  ["book Harbor on Thursday at 9|my name's rose friday", /Thursday.*for Rose Friday\./],
  ["book Harbor on Thursday at 9, my name is Tom Sunday", /Thursday.*for Tom Sunday\./],
  ["book Harbor on Thursday at 9|Dana, Friday", /Friday.*for Dana\./],
  ["can I book Harbor on Friday and when do you close", /^We're open from 8 to 5\..*What time\?$/],
  ["when do you close and can I get in at Harbor on Friday", /^We're open from 8 to 5\..*What time\?$/],
  ["is my car ready", /can't help with that/],
  ["deliver tyres|Friday at 9 am at Harbor", /What name is it under\?$/],
  ["deliver 2 tyres to 9 Mill Lane|yes|A B|Sam O'Neil", /didn't catch that/],
  ["book Harbor on the 18th at 9|Kim An|make it Thursday instead", /Thursday, March 19/],
  ["book Harbor|let me think about it, bye", /Goodbye\.$/],
  ["book Harbor on Friday at 9|sorry, go back", /^What time\?$/],
  [`${REQUEST}|go back`, /What name is it under\?$/],
  [`${REQUEST}|put it under a different name`, /What name is it under\?$/],
  ["take a message|I'm late|Kim An|614 555 0142|use my other number|614|555|0188", /614-555-0188/],
  ["book a repair|a barber", /^How about Harbor\?$/],
  ["I have a question", /^How can I help\?$/],
  ["blah|blah|blah|blah|blah|blah", /Goodbye\.$/],
])("%s gets %s", async (lines, reply) => {
  expect(await (await talk()).say(...lines.split("|"))).toMatch(reply);
});

test("a name that is put right twice by voice is asked for by its letters", async () => {
  const { say } = await talk(garage(), { call: { channel: "phone", settings: { textOnly: false } } });
  expect(await say("book Harbor on Friday at 9", "Abinov", "no, it's Abhinov", "no, it's Apinev")).toMatch(
    /spell that for me\?$/,
  );
  expect(await say("Appenov")).toContain("for Appenov.");
  expect(await say("no, the name is Appenov")).toMatch(/spell that for me\?$/);
  expect(await say("A B H I N A V")).toContain("for Abhinav.");
});

test("a span is offered what is free inside it, and an unsure day is asked about", async () => {
  const { say } = await talk();
  expect(await say("book Harbor next Friday between 2 and 4 pm")).toBe(
    "Do you mean Friday, March 13 or Friday, March 20?",
  );
  expect(await say("the 20th")).toBe("I can offer 2 PM, 3 PM or 4 PM. Which would you like?");
});

test("a time that another caller takes before the yes is not written, and others are offered", async () => {
  const { say, diary } = await talk();
  await say(REQUEST);
  diary.push({ ...BOOKING, name: "Kim An" });
  expect(await say("yes")).toMatch(/^That time is taken\. I can offer/);
  expect(diary).toHaveLength(1);
});

test("what was just written is moved or cancelled, each after its own read-back", async () => {
  const { say, diary } = await talk();
  expect(await say(REQUEST, "yes", "can I book 1pm instead?")).toMatch(/1 PM.*Shall I change it\?$/);
  await say("yes");
  expect(diary).toEqual([{ ...BOOKING, time: "13:00" }]);
  expect(await say("actually cancel that", "no")).toMatch(/left it as it is/);
  expect(await say("cancel my booking", "Yes, cancel it")).toMatch(/^That is cancelled/);
  expect(diary).toEqual([]);
});

test("a booking from an earlier call is found by its day and moved", async () => {
  const { say, diary } = await talk();
  diary.push({ ...BOOKING, day: "2026-03-12" }, BOOKING);
  await say("I need to move my Friday appointment to Monday", "yes");
  expect(diary.map(({ day }) => day)).toEqual(["2026-03-12", "2026-03-16"]);
});

test("a form that cannot be undone says so and offers a person, and books nothing more", async () => {
  const written = [];
  const agent = defineAgent({ name: "Robin" }).form("book", {
    description: "Book a repair",
    fields: { time: field.time("When?") },
    perform: ({ values }) => written.push(values),
  });
  const { say, tasks } = await talk({ agent }, { call: { caller: "+12025550123" } });
  expect(await say("book me in at 2 pm", "yes", "can I book 11am instead?")).toMatch(
    /can't look that up or change it myself.*call you back/,
  );
  await say("yes");
  expect(written).toEqual([{ time: "14:00" }]);
  expect(tasks[0].note).toContain("The time is 2 PM");
});

test("a message is taken inside a booking, with a number in three breaths, and the booking goes on", async () => {
  const { say, written } = await talk();
  await say("book a repair at Harbor", "actually can I leave a message first", "Do you sell wipers?", "Kim An");
  expect([await say("614"), await say("555")]).toEqual(["Go on.", "Go on."]);
  expect(await say("0142", "yes")).toBe("That is done. Which day?");
  expect(written).toEqual([{ message: "Do you sell wipers?", name: "Kim An", phone: "+16145550142" }]);
});

test("a field is asked for only when it applies, and only an optional one is skipped", async () => {
  const { say, written } = await talk();
  expect(await say("deliver twenty tyres")).toBe("It can be at most 8. How many tyres?");
  expect(await say("two", "skip")).toMatch(/^I do need that one\..*What's the address\?$/);
  expect(await say("12 Mill Lane", "yes")).toBe("What's the plate?");
  expect(await say("B R R 4 5 6", "I don't have one", "no, I don't need them fitted", "yes")).toMatch(
    /^Your reference is K7\./,
  );
  expect(written).toEqual([{ tyres: 2, address: "12 Mill Lane", fitted: false }]);
});

test("the caller can ask for the options and for what they said, start again, and give up", async () => {
  const { say, diary } = await talk();
  expect(await say("need an appt tmrw", "what are my options")).toBe("It can be Harbor or Uptown. Which branch?");
  expect(await say("the second", "what did I say")).toContain(
    "The branch is Uptown and the day is Thursday, March 12. What time?",
  );
  expect(await say("what times do you have")).toMatch(/^I can offer 8 AM/);
  expect(await say("start over")).toMatch(/Which branch\?$/);
  expect(await say("never mind")).toMatch(/^No problem\. Is there anything else/);
  expect(await say("no thanks")).toMatch(/Goodbye\.$/);
  expect(diary).toEqual([]);
});

test.each(["I don't want to book a repair", "how much is a repair", "?", "😀"])(
  "%j opens no form, and gets a reply",
  async (line) => {
    const { say } = await talk();
    expect(await say(line)).toMatch(/I can book a repair, deliver tyres.*How can I help\?$/);
  },
);

test("after three misses, each with more help, a person is offered and gets what was collected", async () => {
  const { say, tasks } = await talk(garage(), { call: { caller: "+12025550123", channel: "phone" } });
  expect(await say("book Harbor on Friday", "blah")).toContain("It can be from 8 AM to 5 PM.");
  expect(await say("blah")).toContain("key in");
  expect(await say("blah")).toMatch(/call you back on 202-555-0123\. Shall I do that\?$/);
  await say("yes");
  expect(tasks).toEqual([
    {
      kind: "callback",
      phone: "+12025550123",
      note: expect.stringContaining("The branch is Harbor and the day is Friday, March 13"),
    },
  ]);
});

test("with a number to transfer to, a caller who asks for a person is put through", async () => {
  const { say, tasks, conversation } = await talk(garage({ transferTo: "+12025550100" }), {
    call: { channel: "phone" },
  });
  await say("book Harbor", "let me talk to a human");
  expect([conversation.ending, tasks[0].note]).toEqual([
    { transferTo: "+12025550100", warm: true },
    expect.stringContaining("Harbor"),
  ]);
});

test("in a room, each person has their own form and their own booking", async () => {
  const { say, diary } = await talk();
  await say("Ann: book Harbor on Friday at 9", "Bob: book Uptown on Monday at 2", "Ann: Ann Lee", "Ann: yes");
  expect(await say("Bob: Bob Stone", "Ann: yes")).toMatch(/^I need that answer from the person who asked/);
  await say("Bob: yes");
  expect(diary.map(({ name, branch }) => `${name} ${branch}`)).toEqual(["Ann Lee Harbor", "Bob Stone Uptown"]);
  await say("Ann: cancel that", "Ann: yes");
  expect(diary.map(({ name }) => name)).toEqual(["Bob Stone"]);
});

test("a form goes on from its stored memory, and a private value is not in it", async () => {
  const shop = garage();
  const first = await talk(shop);
  expect(await first.say("I'd like to register", "March fourth")).toBe("And the year?");
  await first.say("eighty five");
  const stored = JSON.stringify(first.conversation.memory);
  expect(stored).not.toMatch(/1985|eighty|fourth|03-04/);
  const second = await talk(shop, { memory: JSON.parse(stored) });
  await second.say("fifty dollars", "yes");
  expect(shop.written).toEqual([{ born: "1985-03-04", deposit: 5_000 }]);
});

test("a private value that the server no longer holds is asked for again", async () => {
  const shop = garage();
  const first = await talk(shop);
  await first.say("I'd like to register", "March fourth 1985");
  const later = await talk(shop, { memory: first.conversation.memory, nowMs: NOW_MS + 7_200_000 });
  expect(await later.say("fifty dollars")).toBe("Sorry, I need that once more. What's your date of birth?");
});

const trip = (written) =>
  defineAgent({ name: "Robin" }).form("trip", {
    description: "Book a trip",
    fields: {
      origin: field.choice("Where from?", ["Leeds", "York", "Hull"]),
      destination: field.choice("Where to?", ["Leeds", "York", "Hull"]),
      out: field.date("When do you leave?"),
      back: field.date("When do you come back?", { after: "out" }),
      seats: field.count("How many seats?"),
      bike: field.custom(
        "What size is your bike?",
        { read: (text) => ["small", "large"].find((size) => text.includes(size)) },
        { optional: true },
      ),
    },
    readBack: "That's {origin} to {destination}. Shall I book it?",
    perform: ({ values }) => written.push(values),
  });

test.each([
  "book a trip to York from Leeds, leaving on the 28th for three nights, for two",
  "book a trip|Leeds, no sorry, Hull to York|I mean from Leeds|back on March 31|the 28th|2",
  "book a trip from Leeds to York, March 28 to 31, for me and my wife",
  "book 2 seats from Leeds to Hull on March 28|Tuesday|change Hull to York",
])("two fields of one kind are told apart in %j", async (lines) => {
  const written = [];
  const { say } = await talk({ agent: trip(written) });
  // What the author's read-back leaves out is said too.
  expect(await say(...lines.split("|"), "a large one")).toMatch(
    /March 28.*March 31.*seats is 2 and the bike is large\. That's Leeds to York\./,
  );
  await say("yes");
  expect(written).toEqual([
    { origin: "Leeds", destination: "York", out: "2026-03-28", back: "2026-03-31", seats: 2, bike: "large" },
  ]);
});

test.each([
  [{ readBack: "On {dya}?" }, "reads back {dya}, which is not one of its fields: day"],
  [{ description: "" }, "has no description"],
  [{ fields: { day: "Which day?" } }, 'has "day", which is no field'],
  [{ fields: { day: field.date("Day?", { after: "start" }) } }, 'puts "day" after "start"'],
])("a form with the mistake %j is refused when it is defined", (mistake, message) => {
  const form = { description: "Book", fields: { day: field.date("Day?") }, perform() {}, ...mistake };
  expect(() => defineAgent({ name: "Robin" }).form("book", form)).toThrow(message);
});
