import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { frontDeskAgent } from "../../src/plugins/front-desk/agent.js";
import { testCall } from "../../src/testing/index.js";
import { REMIND, remindingShop, VISIT } from "../support/shop.js";

const dial = { form: "book", values: VISIT, say: REMIND };
const TOLD = "This is Bob's Bikes. You're booked on Tuesday, March 17 at 10 AM. Can you still make it?";

const answer = (agent, words: string[], request: object = dial) =>
  testCall(
    agent,
    async (call) => {
      await call.wait(2_000);
      for (const line of words) await call.say(line);
    },
    { dial: request },
  );

test("a booking sets its reminder, the reminder's call moves both, and a cancellation leaves neither", async () => {
  const { agent, diary } = remindingShop();
  const booked = await testCall(agent, async (call) => {
    await call.say("Book a repair on Tuesday at 10");
    await call.say("yes");
  });
  expect(booked.dials).toMatchObject([
    { say: TOLD, at: new Date("2026-03-16T14:00Z"), before: new Date("2026-03-17T14:00Z") },
  ]);

  const reply = (words: string) => async (call) => {
    await call.say(words);
    await call.say("yes");
  };
  const moved = await testCall(agent, reply("Could you move it to Friday?"), { dial: booked.dials[0], keepData: true });
  expect([diary, moved.dials.map(({ at }) => at)]).toEqual([
    [{ ...VISIT, day: "2026-03-20" }],
    [new Date("2026-03-19T14:00Z")],
  ]);
  const cancelled = await testCall(agent, reply("Please cancel it"), { dial: moved.dials[0], keepData: true });
  expect([diary, cancelled.dials]).toEqual([[], []]);
});

test.each([
  ["Yep", "that's confirmed"],
  ["I'll be there", "that's confirmed"],
  ["Yes, Tuesday at ten is fine", "that's confirmed"],
  ["Yes, and where do I park?", "confirmed. Parking is behind the shop."],
  ["Sorry, I can't make it", "move it, or cancel it?"],
  ["Who is this?", TOLD],
  ["Where do I park?", "behind the shop. Can you still make it?"],
  ["No", "move it, or cancel it?"],
  ["Yes, but could it be at two?", "2 PM. Shall I change it?"],
  ["Thursday would be better", "Thursday, March 19"],
  ["No, can we do Friday?", "Friday, March 20"],
])("%s, to a reminder, gets: %s", async (words, reply) => {
  const { transcript } = await answer(remindingShop().agent, [words]);
  expect(transcript.slice(-3)).toEqual([`Robin: ${TOLD}`, `caller: ${words}`, expect.stringContaining(reply)]);
});

test("a no is left with staff, unless they go on to move it", async () => {
  const { agent, diary } = remindingShop();
  const open = ({ sql }) => sql.query("select kind from rb.staff_tasks where closed_at is null");
  expect(await open(await answer(agent, ["no"]))).toEqual([{ kind: "declined" }]);
  const moved = await answer(agent, ["no", "this Friday, the 13th", "yes"]);
  expect(await open(moved)).toEqual([]);
  expect(diary).toEqual([{ ...VISIT, day: "2026-03-13" }]);
});

test("an agent with no form takes a yes, and passes a change on to staff", async () => {
  const agent = defineAgent({ name: "Robin" });
  const request = { values: VISIT, say: REMIND };
  expect(await answer(agent, ["yes"], request)).toMatchObject({ result: "confirmed", endedBy: "agent" });
  const { sql, result } = await answer(agent, ["move it to Friday"], request);
  expect([result, await sql.query("select note from rb.staff_tasks")]).toEqual([
    "passed-on",
    [{ note: `We said: ${TOLD}\nThey replied: move it to Friday` }],
  ]);
});

test("start is given the values, which are also placeholders", async () => {
  const agent = defineAgent({ name: "Robin" }).on("start", {
    decide: ({ call }) => ({
      say: call.outreach?.values.paid ? "Your {car} is ready." : "Your {car} comes to {total}.",
    }),
  });
  const { transcript } = await answer(agent, [], { values: { car: "Civic", total: "$189" } });
  expect(transcript.at(-1)).toBe("Robin: Your Civic comes to $189.");
});

test.each([
  ["Please stop calling me", 1],
  ["I don't want these reminders", 1],
  ["Don't call me again", 1],
  ["You have the wrong number", 1],
  ["Don't stop the reminders, I like them", 0],
  ["Don't call me Bob", 0],
])("%s makes %i opt-outs", async (words, count) => {
  const { sql } = await answer(remindingShop().agent, [words]);
  expect(await sql.query("select from rb.opt_outs")).toHaveLength(count);
});

test("the front desk reminds the day before, and a reply moves the appointment with no name asked", async () => {
  const desk = frontDeskAgent();
  const { dials } = await testCall(desk, async (call) => {
    for (const line of ["I'd like an appointment on Tuesday at 10", "Ann Lee", "yes"]) await call.say(line);
  });
  const moved = await testCall(
    desk,
    async (call) => {
      for (const line of ["move it to Friday", "yes", "great, see you then"]) await call.say(line);
    },
    { dial: dials[0], keepData: true },
  );
  expect(await moved.sql.query("select day from front_desk_appointments")).toEqual([{ day: "2026-03-20" }]);
  expect(moved).toMatchObject({ result: "booked", dials: [{ channel: "sms", at: new Date("2026-03-19T14:00Z") }] });
});

test.each([
  "and please don't text me",
  "and stop calling this number",
  "remove my number and don't contact me",
  "I don't want to be contacted",
  "could you not text me about it",
  "make sure you guys don't text me",
  "I'd rather you didn't call me, please",
])("a caller who says %j while booking is opted out, and the booking goes on", async (refusal) => {
  const { agent, diary } = remindingShop();
  const { sql } = await testCall(agent, async (call) => {
    for (const line of ["Book a repair on Tuesday", refusal, "ten", "yes"]) await call.say(line);
  });
  expect([diary, await sql.query("select source from rb.opt_outs")]).toEqual([[VISIT], [{ source: "call" }]]);
});

test.each([
  "you guys never call me",
  "they never text me",
  "tell Sam to stop calling my wife",
  "I had to stop calling because nobody answers",
  "sorry, wrong number",
  "I'll stop calling now",
  "I'll stop calling, just call me when it's ready",
  "wrong number, did somebody call me",
  "I want to unsubscribe from the tyre plan, call me back",
  "my insurer said they don't want calls from patients",
  "I don't want to be calling every day",
  "could you not call me before nine",
])("a caller who says %j is not opted out", async (line) => {
  const { sql } = await testCall(remindingShop().agent, (call) => call.say(line));
  expect(await sql.query("select from rb.opt_outs")).toEqual([]);
});
