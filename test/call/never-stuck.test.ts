import { expect, test } from "vitest";
import { defineAgent, z } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/simulator/scripted-model.js";
import { hum, scriptedVoice, sleep, spokenMs } from "../../src/testing/simulator/scripted-speech.js";
import { startCall } from "../support/call.js";
import { clinic, NOTICE, STORY } from "../support/clinic.js";
import { agentTurns, callerTurns, heardAt, now, recorded, wire } from "../support/observe.js";

const limits = { silencePromptMs: 5_000 };
const APOLOGY = "agent: Sorry, we're having technical trouble. Please call back in a few minutes. Goodbye.";
const voiceOf = (speak) => ({ name: "odd", open: () => ({ speak, close() {} }) });

test("bursts shorter than a frame play as whole frames with no gap", async () => {
  const voice = (clock) =>
    voiceOf(async function* (_request, signal) {
      const audio = hum(1_500);
      for (let at = 0, burst = 0; at < audio.length; burst++) {
        const size = [37, 901, 55, 1300][burst % 4];
        yield { audio: { samples: audio.subarray(at, at + size), rateHz: 8000 } };
        at += size;
        await sleep(clock, [90, 5, 70, 5][burst % 4], signal);
      }
    });
  const call = await startCall({ agent: defineAgent({ name: "A", greeting: "Hello." }), voice });
  await call.listen();

  expect(wire(call, "played").map(({ atMs, untilMs }) => untilMs - atMs)).toEqual([1_500]);
  expect(wire(call, "media").filter(({ lengthMs }) => lengthMs % 20 !== 0 || lengthMs > 200)).toEqual([]);
});

test("the hang-up waits for the goodbye's mark", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("goodbye");

  expect(await call.nextReply()).toBe("Thank you for calling, and have a lovely day.");
  expect(wire(call, "closed")[0].atMs).toBeGreaterThanOrEqual(wire(call, "markDone").at(-1).atMs);
});

test("a goodbye whose mark never comes still ends the call, and promptly", async () => {
  const call = await startCall({ agent: clinic(), losesMark: () => true });
  await call.say("goodbye");
  await call.listen();

  expect(wire(call, "ended")[0].atMs - wire(call, "played").at(-1).untilMs).toBeLessThan(1_200);
});

test("ending a call that the caller has just left is no error", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("goodbye");
  await call.replyReaches({ afterMs: 500 });

  expect((await call.end()).call.end_cause).toBe("caller-hung-up");
  expect(call.world.logged).toEqual([]);
});

test("no prompt comes during a long message or a slow write", async () => {
  const call = await startCall({ agent: clinic({ writeMs: 8_000, clock: () => call.world.clock }), limits });
  await call.say("tell me a story");
  await call.say("I will pay fifty dollars");
  await call.say("yes");

  expect(await call.nextReply()).toMatch(/^(One moment, please. )+Your payment/);
  expect(await call.transcript()).not.toContain("agent: Are you still there?");
});

test("a cough restarts the wait, and the third silence ends the call politely", async () => {
  const call = await startCall({ agent: clinic(), limits });
  await call.listen();
  await call.wait(3_000);
  await call.noise(300);
  const coughedAtMs = now(call);
  await call.wait(60_000);

  expect(heardAt(call, coughedAtMs) - coughedAtMs).toBeGreaterThan(5_000);
  expect((await agentTurns(call)).slice(2).map(({ text }) => text)).toEqual([
    "Are you still there?",
    "Are you still there?",
    "I can't hear you, so I'll end the call here.",
    "Goodbye.",
  ]);
});

test("twelve keys begun over the prompt, at one a second, are one input", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("check my code");
  await call.replyReaches({ afterMs: 500 });
  await call.press("007123456789#", { betweenMs: 1_000 });
  await call.listen();

  expect(wire(call, "clear")).toHaveLength(1);
  expect(await callerTurns(call)).toEqual(["check my code", "007123456789"]);
});

test("a transfer follows its announcement, and is left alone once taken", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("get me a person");
  await call.wait(10_000);

  expect(wire(call, "dial")).toMatchObject([{ number: "+12025550111" }]);
  expect((await call.end()).call).toMatchObject({ end_cause: "transferred", transfer_status: "completed", legs: 1 });
});

test("a busy transfer brings the caller back, and the reason is stored", async () => {
  const call = await startCall({ agent: clinic(), dialStatus: "busy" });
  await call.say("get me a person");
  await call.wait(15_000);

  expect(await call.transcript()).toContain("agent: Sorry, nobody could take the call.");
  expect((await call.end()).call).toMatchObject({ transfer_status: "busy", legs: 2 });
});

test("a caller who hangs up while the transfer rings is not reconnected", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("get me a person");
  await call.world.clock.advance(10_000, () => wire(call, "dial").length > 0);

  expect((await call.end()).call).toMatchObject({ transfer_status: "canceled", legs: 1 });
});

test("a dropped stream reconnects to the same conversation, and its read-back is read again", async () => {
  const agent = clinic();
  const call = await startCall({ agent });
  await call.say("I will pay fifty dollars");
  await call.listen();
  call.carrier.dropStream();
  await call.wait(500);
  await call.say("yes");
  await call.listen();

  expect((await call.transcript()).slice(5, 8)).toEqual([
    "agent: Sorry, we were cut off for a moment.",
    "agent: You will pay $50 today.",
    "agent: Is that right?",
  ]);
  expect(agent.writes).toEqual(["pay 5000"]);
});

test.each([
  ["gives no audio", async function* () {}],
  [
    "never answers",
    (clock) => (_request, signal) => ({ [Symbol.asyncIterator]: () => ({ next: () => sleep(clock, 60_000, signal) }) }),
  ],
])("a voice that %s gets the stored apology, and its text is not stored as heard", async (what, speak) => {
  const voice = (clock) => voiceOf(what === "never answers" ? speak(clock) : speak);
  const call = await startCall({ agent: clinic(), voice });
  await call.wait(40_000);

  expect((await call.transcript()).filter((line) => !line.includes("One moment"))).toEqual([APOLOGY]);
  expect((await call.end()).call.end_cause).toBe("error");
});

test("the seventh reply is heard after six interruptions, each of which cancels its synthesis", async () => {
  let open = 0;
  const voice = (clock) =>
    voiceOf(async function* (request, signal) {
      if (++open > 5) throw new Error("too many contexts");
      try {
        yield* scriptedVoice(clock).open().speak(request, signal);
        if (request.text.startsWith("I heard") && !request.text.includes("last")) await sleep(clock, 600_000, signal);
      } finally {
        open--;
      }
    });
  const call = await startCall({ agent: clinic(), voice, earlyStart: false });
  await call.say("this is a question for you");
  for (let i = 0; i < 5; i++)
    await call.interrupt(["where is it", "how do I park", "who runs it", "when do you shut", "can I bring a dog"][i], {
      afterMs: 800,
    });
  await call.interrupt("now the last one", { afterMs: 800 });

  expect(await call.nextReply()).toBe("I heard now the last one.");
});

test("a caller is told when no recogniser is left", async () => {
  const call = await startCall({ agent: clinic() });
  await call.listen();
  call.world.recogniser.fail();
  await call.wait(20_000);

  expect(await call.transcript()).toContain("agent: Sorry, we're having technical trouble.");
  expect((await call.end()).call.end_cause).toBe("error");
});

test("an agent whose own code throws says so, and the call goes on", async () => {
  const decide = () => {
    throw new Error("a bug");
  };
  const agent = clinic().action("bug", {
    input: z.object({}),
    match: ({ text }) => (text.includes("bug") ? {} : undefined),
    decide,
  });
  const call = await startCall({ agent });
  await call.say("find the bug");
  expect(await call.nextReply()).toBe("Sorry, something went wrong, and I couldn't do that.");
  await call.say("tell me a story");

  expect(await call.nextReply()).toBe(STORY.join(" "));
  expect(await recorded(call, "fault")).toMatchObject([{ where: "agent", reason: "a bug" }]);
});

test("words during a slow write get a holding phrase, even though the last one's mark was lost", async () => {
  let lose = false;
  const world = { writeMs: 9_000, clock: () => call.world.clock };
  const call = await startCall({ agent: clinic(world), losesMark: () => lose });
  await call.say("I will pay fifty dollars");
  await call.say("yes");
  lose = true;
  await call.replyReaches({ afterMs: 0 });
  await call.world.clock.advance(3_000, () => !call.carrier.playing);
  await call.wait(100);
  await call.speak("goodbye");
  await call.wait(3_000);

  expect(call.carrier.wire.filter(({ type }) => type === "played").at(-1).atMs).toBeGreaterThan(
    call.carrier.wire.findLast(({ type }) => type === "spoke").untilMs,
  );
});

test("a late transcript of words during a slow write does not put off the holding phrase", async () => {
  const call = await startCall({ agent: clinic({ writeMs: 9_000, clock: () => call.world.clock }) });
  await call.say("I will pay fifty dollars");
  await call.say("yes");
  await call.wait(1_300);
  await call.speak("find my keys", { loses: "interims", finalLateMs: 1_450 });
  await call.wait(3_500);

  const spoke = call.carrier.wire.findLast(({ type }) => type === "spoke");
  const held = call.carrier.wire.find(({ type, atMs }) => type === "played" && atMs > spoke.untilMs);
  expect(held.atMs - spoke.untilMs).toBeLessThan(3_000);
});

test("nor does a final that comes after a later sound's final", async () => {
  const call = await startCall({ agent: clinic({ writeMs: 9_000, clock: () => call.world.clock }) });
  await call.say("I will pay fifty dollars");
  await call.say("yes");
  await call.wait(2_600);
  await call.speak("find my keys in the back room", { finalLateMs: 1_900 });
  await call.wait(220);
  await call.speak("yes");
  await call.wait(4_000);

  const spoke = call.carrier.wire.findLast(({ type }) => type === "spoke");
  const held = call.carrier.wire.find(({ type, atMs }) => type === "played" && atMs > spoke.untilMs);
  expect(held.atMs - spoke.untilMs).toBeLessThan(3_000);
});

test.each(["yes", "no"])("a %j said while a tail is being read, for nothing, is answered", async (answer) => {
  let asked = 0;
  const model = (clock) => scriptedModel(clock, () => [asked++ === 0 ? 1_400 : 0, '{"proposals":[]}']);
  const agent = defineAgent({ name: "A", greeting: "Hello." }).action("notice", {
    description: "The caller wants to hear the notice.",
    input: z.object({}),
    match: ({ text }) => (text.includes("notice") ? {} : undefined),
    decide: () => ({ say: { text: NOTICE, uninterruptible: true }, ask: { text: "Shall we go on?" } }),
  });
  const call = await startCall({ agent, model });
  await call.say("read me the notice");
  await call.interrupt("my good man", { afterMs: 900 });
  await call.world.clock.advance(10_000, () => asked > 0);
  await call.speak(answer);
  const spokeAtMs = now(call);
  await call.wait(6_000);

  expect(wire(call, "played").find(({ atMs }) => atMs > spokeAtMs)?.atMs).toBeLessThan(spokeAtMs + 3_000);
});

test("a backchannel while the voice has run out between two sentences does not put off the holding phrase", async () => {
  const voice = (clock) =>
    voiceOf(async function* ({ text }, signal) {
      if (text.startsWith("Second")) await sleep(clock, 9_000, signal);
      yield { audio: { samples: hum(1_000), rateHz: 8000 } };
    });
  const agent = defineAgent({ name: "A", greeting: "Hello." }).action("news", {
    input: z.object({}),
    match: () => ({}),
    decide: () => ({ say: "First this. Second that." }),
  });
  const call = await startCall({ agent, voice, losesMark: () => true });
  await call.say("any news");
  await call.interrupt("mm-hm", { afterMs: 1_200, lagMs: 1_000 });
  const spokeAtMs = now(call);
  await call.wait(10_000);

  expect(wire(call, "played").find(({ atMs }) => atMs > spokeAtMs)?.atMs).toBeLessThan(spokeAtMs + 3_000);
});

test("a stream that drops before the server has taken it up is opened again, as the first leg", async () => {
  let delayMs = 300;
  const call = await startCall({ agent: clinic(), networkDelayMs: () => delayMs });
  await call.world.clock.advance(1_000, () => wire(call, "opened").length > 0);
  delayMs = 10;
  call.carrier.dropStream();

  expect(await call.nextReply()).toContain("Hello, this is the clinic");
});

test("an answer that begins over the question's last word, and gives no words, is asked for again", async () => {
  const call = await startCall({ agent: defineAgent({ name: "A", greeting: "Which day?" }) });
  await call.replyReaches({ afterMs: spokenMs("Which day?") - 150 });
  await call.speak("the day after tomorrow", { loses: "everything" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});

test("an um with no final does not hide that the words after it were lost", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("um", { loses: "final" });
  await call.wait(500);
  await call.speak("tell me a story", { loses: "everything" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});

test("an um whose final never comes may have had words behind it", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("um", { loses: "final" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});

test("sounds with no words count together towards asking again", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("", { lengthMs: 500, finalLateMs: 900 });
  await call.wait(250);
  await call.speak("yes", { lengthMs: 400, loses: "everything" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});

test("one empty final does not answer for both a noise and the lost word behind it", async () => {
  const call = await startCall({ agent: clinic() });
  await call.listen();
  await call.noise(300);
  await call.wait(200);
  await call.speak("yes", { loses: "everything" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});

test("two noises that each get their empty final are not asked about", async () => {
  const call = await startCall({ agent: clinic() });
  await call.listen();
  await call.noise(200);
  await call.wait(300);
  await call.noise(200);
  await call.wait(4_000);

  expect((await agentTurns(call)).slice(2)).toEqual([]);
});

test("lost words that run on from a noise over the question are asked for again", async () => {
  const call = await startCall({ agent: defineAgent({ name: "A", greeting: "Which day would you like?" }) });
  await call.replyReaches({ afterMs: 700 });
  await call.noise(1_200);
  await call.speak("the day after tomorrow", { loses: "everything" });

  expect(await call.nextReply()).toContain("Sorry, I didn't catch that.");
});
