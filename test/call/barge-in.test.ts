import { expect, test } from "vitest";
import { joinSamples } from "../../src/audio/pcm.js";
import { scriptedModel } from "../../src/testing/simulator/scripted-model.js";
import { hum, scriptedVoice, spokenMs } from "../../src/testing/simulator/scripted-speech.js";
import { startCall } from "../support/call.js";
import { clinic, NOTICE, STORY } from "../support/clinic.js";
import { agentTurns, callerTurns, now, recorded, wire } from "../support/observe.js";

const loudness = (call, atMs) => {
  const frame = call.carrier.tracks.agent.at(Math.round((atMs - now(call)) / 20) - 1);
  return Math.max(...frame.map(Math.abs));
};

test("the voice drops within 400 ms of real speech, and is cleared within 450 ms", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 1_000 });
  const beganAtMs = now(call);
  await call.speak("I really wanted something else", { lagMs: 900 });

  const peak = (fromMs) => Math.max(...[0, 40, 80, 120, 160].map((ms) => loudness(call, beganAtMs + fromMs + ms)));
  expect(peak(400)).toBeLessThan(peak(-200) / 3);
  expect(wire(call, "clear")[0].atMs - beganAtMs).toBeLessThanOrEqual(450);
  await call.listen();
  const [stamps] = await recorded(call, "barge-in");
  expect(stamps.speechStartedAtMs).toBeLessThan(stamps.detectedAtMs);
  expect(stamps.detectedAtMs).toBeLessThanOrEqual(stamps.cancelRequestedAtMs);
  expect(stamps.cancelRequestedAtMs).toBeLessThanOrEqual(stamps.stoppedAtMs);
});

test("speech with a soft first sound is timed from that sound, and a soft sound alone changes nothing", async () => {
  const call = await startCall({ agent: clinic() });
  const soft = Int16Array.from({ length: 1_120 }, (_, i) => ((Math.imul(i * i, 0x9e3779b1) >> 24) * 3) / 4);
  const peak = (atMs) => Math.max(...[0, 40, 80, 120, 160].map((ms) => loudness(call, atMs + ms)));
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 500 });
  const breathAtMs = now(call);
  await call.play(soft);
  await call.wait(600);
  expect(peak(breathAtMs + 300)).toBeGreaterThan(peak(breathAtMs - 200) * 0.8);

  const beganAtMs = now(call);
  await call.play(joinSamples([soft, hum(1_000)]));
  expect(peak(beganAtMs + 400)).toBeLessThan(peak(beganAtMs - 200) / 3);
  expect(wire(call, "clear")[0].atMs - beganAtMs).toBeLessThanOrEqual(450);
});

test("brief backchannels during an explanation do not stop it", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.interrupt("mm-hm", { afterMs: 1_000, lengthMs: 240 });
  for (const word of ["yeah", "okay"]) {
    await call.wait(2_500);
    await call.speak(word);
  }
  await call.listen();

  expect(wire(call, "clear")).toEqual([]);
  expect((await call.transcript()).slice(-3)).toEqual(STORY.map((line) => `agent: ${line}`));
});

test.each(["stop", "wait"])("a lone %s does interrupt", async (word) => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.interrupt(word);

  expect(await call.nextReply()).toBe(`I heard ${word}.`);
});

test("a yeah over a question's last word answers it", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("take my number");
  await call.interrupt("okay", { afterMs: spokenMs("What is your ten digit phone number?") - 400 });
  await call.wait(2_500);

  expect(await callerTurns(call)).toEqual(["take my number", "okay"]);
});

test.each([400, 900, 5_000])("a %i ms noise does not lose the reply", async (lengthMs) => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 1_000 });
  await call.noise(lengthMs);
  await call.listen();

  const whole = (await agentTurns(call)).filter(({ interrupted }) => !interrupted).map(({ text }) => text);
  expect(whole.slice(2)).toEqual(STORY);
  expect(wire(call, "clear")).toEqual([]);
});

test("a voice with no words in it pauses the reply, which goes on from near the cut and is stored once", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 1_500 });
  await call.play(hum(600));
  await call.listen();

  const [clear] = wire(call, "clear");
  const afterMs = wire(call, "media").reduce((sum, { atMs, lengthMs }) => sum + (atMs > clear.atMs ? lengthMs : 0), 0);
  const storyMs = STORY.reduce((sum, line) => sum + spokenMs(line), 0);
  expect(storyMs - afterMs).toBeGreaterThan(1_000);
  expect(storyMs - afterMs).toBeLessThan(1_500);
  const turns = (await agentTurns(call)).slice(2);
  expect(turns.map(({ text }) => text).join(" ")).toBe(STORY.join(" "));
});

test("a read-back that is paused starts its sentence again, so that the yes counts", async () => {
  const agent = clinic();
  const call = await startCall({ agent });
  await call.say("I will pay fifty dollars");
  await call.replyReaches({ afterMs: 900 });
  await call.play(hum(600));
  await call.say("yes");
  await call.listen();

  expect((await call.transcript()).filter((line) => line.includes("You will pay"))).toHaveLength(2);
  expect(agent.writes).toHaveLength(1);
});

test("a cough while the reply is being prepared does not cancel it", async () => {
  const call = await startCall({ agent: clinic(), voice: (clock) => scriptedVoice(clock, () => 900) });
  await call.say("Where is the garden?");
  await call.wait(650);
  await call.noise(400);

  expect(await call.nextReply()).toContain("I heard Where is the garden?");
});

test("a hello just before the greeting does not cancel it", async () => {
  const call = await startCall({ agent: clinic(), voice: (clock) => scriptedVoice(clock, () => 500) });
  await call.speak("hello?");
  await call.listen();

  expect(await call.transcript()).toEqual(["agent: Hello, this is the clinic on the hill.", "agent: How can I help?"]);
});

test("a clear follows even when all the audio is sent, and the marks it returns prove nothing", async () => {
  const agent = clinic();
  const call = await startCall({ agent });
  await call.say("I will pay fifty dollars");
  await call.replyReaches({ afterSentences: 1, afterMs: spokenMs("Is that right?") - 100 });
  await call.press("1");

  expect(await call.nextReply()).toContain("Let me read that back once more.");
  expect(wire(call, "markDone").filter(({ played }) => !played)).toHaveLength(1);
  expect(agent.writes).toEqual([]);
});

test("late tokens of a cancelled reply are never heard", async () => {
  const answers = [
    ["The first answer starts here, at some length. ", "It", 2_000, " goes on late."],
    "Here is the second.",
  ];
  const model = (clock) => scriptedModel(clock, ({ schema }) => (schema ? '{"proposals":[]}' : answers.shift()));
  const call = await startCall({ agent: clinic({ prompt: "Chat." }), model, earlyStart: false });
  await call.say("How is the weather?");
  await call.interrupt("No, something else please", { afterMs: 300 });

  expect(await call.nextReply()).toBe("Here is the second.");
  await call.wait(3_000);
  expect((await call.transcript()).join()).not.toContain("late");
});

test("after several quick interruptions, one during a write, the next turn is answered", async () => {
  const world = { writeMs: 3_000, clock: () => call.world.clock };
  const call = await startCall({ agent: clinic(world) });
  await call.say("It is Sam");
  await call.interrupt("Sam Taylor I mean", { afterMs: 0 });
  await call.interrupt("I will pay fifty dollars", { afterMs: 100 });
  await call.say("yes");
  await call.wait(900);
  await call.speak("hold on a second");
  await call.say("tell me a story");

  expect(await call.nextReply()).toContain(STORY.join(" "));
});

test("the agent's own echo neither interrupts nor becomes a turn, but speech over it does", async () => {
  const call = await startCall({ agent: clinic(), echo: { delayMs: 200, gain: 0.3 } });
  const echoOf = async (line: string) => {
    call.world.recogniser.hear(line, spokenMs(line), { lagMs: 300 });
    await call.wait(spokenMs(line));
  };
  await call.replyReaches({ afterMs: 0 });
  await echoOf("Hello, this is the clinic on the hill.");
  await echoOf("How can I help?");
  await call.wait(2_500);
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 0 });
  const clears = wire(call, "clear").length;
  await echoOf(STORY[0]);
  await echoOf(STORY[1]);
  expect(wire(call, "clear")).toHaveLength(clears);
  await call.speak("Visitors are welcome to wait, stop please");
  await call.listen();

  expect(await callerTurns(call)).toEqual(["tell me a story", "wait, stop please"]);
});

test("a notice plays in full, words over it are answered afterwards, and listening resumes", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("read me the notice");
  await call.interrupt("hello, who is this?", { afterMs: 500 });
  await call.wait(9_000);
  await call.say("tell me a story");
  await call.listen();

  expect(wire(call, "clear")).toEqual([]);
  expect((await agentTurns(call)).slice(2).map(({ text }) => text)).toEqual([
    NOTICE,
    "Shall we go on?",
    "I heard hello, who is this?.",
    ...STORY,
  ]);
  expect((await call.end()).call.memory.notices).toEqual(["monitoring"]);
});

test("an opt-out over a notice is still heard", async () => {
  const agent = clinic();
  const call = await startCall({ agent });
  await call.say("read me the notice");
  await call.interrupt("stop calling me", { afterMs: 500 });
  await call.listen();

  expect(agent.writes).toEqual(["opt_out"]);
  expect((await agentTurns(call)).slice(2).map(({ text }) => text)).toEqual([NOTICE, "We will not call again."]);
});

test("history holds only what was played, and a repeat says the whole reply", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.interrupt("repeat that", { afterMs: 600 });

  expect(await call.nextReply()).toBe(STORY.join(" "));
  expect((await agentTurns(call))[2]).toMatchObject({ interrupted: true, estimated: true });
  const { history } = (await call.end()).call.memory;
  expect(history[2].text).toMatch(/^The clinic( opened)?…$/);
});

test("a cut fragment is stored once, before the words that cut it", async () => {
  const call = await startCall({ agent: clinic() });
  await call.interrupt("who?", { afterMs: 700 });
  await call.listen();

  expect(await call.transcript()).toEqual(["agent: Hello, this is the", "caller: who?", "agent: I heard who?."]);
});

test("a key interrupts", async () => {
  const call = await startCall({ agent: clinic() });
  await call.replyReaches({ afterMs: 500 });
  await call.press("4");

  expect(await call.nextReply()).toBe("I heard 4.");
  expect((await recorded(call, "barge-in")).map(({ cause }) => cause)).toEqual(["key"]);
});

test.each(["I see", "all right", "that makes sense"])(
  "%s, which arrives a word at a time, keeps the reply",
  async (text) => {
    const call = await startCall({ agent: clinic() });
    await call.say("tell me a story");
    await call.interrupt(text, { afterMs: 1_000 });
    await call.listen();

    expect(await callerTurns(call)).toEqual(["tell me a story"]);
    expect((await agentTurns(call)).map(({ text }) => text).join(" ")).toContain(STORY.join(" "));
  },
);

test("speech that opens with one of the agent's own words is cleared as soon as any other", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.replyReaches({ afterMs: 1_000 });
  const beganAtMs = now(call);
  await call.speak("The clinic is wrong for me", { lengthMs: 2_000 });

  expect(wire(call, "clear")[0].atMs - beganAtMs).toBeLessThanOrEqual(700);
});

test("a lone word whose final is lost still takes the turn", async () => {
  const call = await startCall({ agent: clinic() });
  await call.say("tell me a story");
  await call.interrupt("Friday", { loses: "final" });
  await call.wait(2_000);

  expect(await call.nextReply()).toContain("I heard Friday.");
});
