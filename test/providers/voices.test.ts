import { setMaxListeners } from "node:events";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { joinSamples } from "../../src/audio/pcm.js";
import { AudioDecoder } from "../../src/providers/audio-decoder.js";
import type { SpeechChunk } from "../../src/providers/voice.js";
import { collect, itemsAfterAbort } from "../../src/testing/contracts/check.js";
import { FakeCartesia } from "../fakes/cartesia.js";
import { FakeDeepgram } from "../fakes/deepgram.js";
import { FakeOpenAi } from "../fakes/openai.js";
import { FakeSupertonic } from "../fakes/supertonic.js";
import { taggedWav, toneFor } from "./fake-vendor.js";
import { eventually, type Fake, open, rig, started, unaborted } from "./rig.js";

const text = "We open at nine.";

async function opened<Vendor extends Fake>(entry: string, fake: Vendor, variables?: Record<string, string>) {
  const made = await rig(fake, variables);
  const synthesis = (await made.adapters.voice(entry)).open();
  onTestFinished(() => synthesis.close());
  return { ...made, synthesis };
}

function samplesOf(chunks: SpeechChunk[]): Buffer {
  return Buffer.from(joinSamples(chunks.flatMap((chunk) => ("audio" in chunk ? [chunk.audio.samples] : []))).buffer);
}

function isTone(chunks: SpeechChunk[], rateHz: number): boolean {
  const atRate = chunks.every((chunk) => !("audio" in chunk) || chunk.audio.rateHz === rateHz);
  return atRate && samplesOf(chunks).equals(Buffer.from(toneFor(text, rateHz).buffer));
}

test.each([
  ["deepgram", 8000, () => new FakeDeepgram()],
  ["openai", 24_000, () => new FakeOpenAi()],
  ["cartesia", 8000, () => new FakeCartesia()],
  ["supertonic", 44_100, () => new FakeSupertonic()],
])("%s's audio comes through exactly, in odd chunks and behind a long header", async (entry, rateHz, vendor) => {
  const { synthesis, fake } = await opened<Fake>(entry, vendor());
  for (const trap of [undefined, "wav"] as const) {
    fake.always = trap;
    expect(isTone(await collect(synthesis.speak({ text, speed: 9 }, unaborted())), rateHz)).toBe(true);
  }
});

test("a WAV decodes the same wherever it is cut", () => {
  const tone = toneFor("ab", 24_000);
  const wav = taggedWav(tone, 24_000);
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.nat(80), fc.nat(wav.length))), (cuts) => {
      const decoder = new AudioDecoder(8000);
      const starts = [0, ...cuts].sort((a, b) => a - b);
      const parts = starts.flatMap((start, index) => decoder.push(wav.subarray(start, starts[index + 1])) ?? []);
      expect(samplesOf(parts.map((audio) => ({ audio }))).equals(Buffer.from(tone.buffer))).toBe(true);
    }),
    { seed: 31 },
  );
});

test("Aura speaks more sentences than its socket could flush in a minute, on kept connections", async () => {
  const { synthesis, fake } = await opened("deepgram", new FakeDeepgram());
  for (let sentence = 0; sentence < 25; sentence++)
    await collect(synthesis.speak({ text, voice: "Orion" }, unaborted()));
  expect(fake.spoken).toHaveLength(25);
  expect(fake.connections).toBeLessThanOrEqual(2);
  expect(fake.visits[0]?.url.searchParams.get("model")).toBe("aura-2-orion-en");
});

test.each([
  ["deepgram", () => new FakeDeepgram()],
  ["openai", () => new FakeOpenAi()],
])("an interruption ends %s's request", async (entry, vendor) => {
  const { synthesis, fake } = await opened<Fake>(entry, vendor(), { OPENAI_TTS_MODEL: "tts-1" });
  fake.always = "stall";
  await itemsAfterAbort((signal) => synthesis.speak({ text }, signal));
  await eventually(() => expect(fake.abandoned).toBe(1));
});

test("a voice that is down is named, with the system's reason", async () => {
  const { synthesis, fake } = await opened("deepgram", new FakeDeepgram());
  await fake.close();
  await expect(collect(synthesis.speak({ text }, unaborted()))).rejects.toThrow(
    "deepgram could not be reached (ECONNREFUSED).",
  );
});

test("Sonic's seventh reply is heard after six interruptions, with none of their late audio", async () => {
  const { synthesis, fake } = await opened("cartesia", new FakeCartesia());
  fake.slow = true;
  for (let reply = 0; reply < 6; reply++) {
    await itemsAfterAbort((signal) => synthesis.speak({ text: "As I was saying just now, we are closed." }, signal));
  }
  await fake.settled();
  fake.slow = false;
  const chunks = await collect(synthesis.speak({ text }, unaborted()));
  expect([isTone(chunks, 8000), fake.cancels, fake.visits.length]).toEqual([true, 6, 1]);
  expect(chunks.filter((chunk) => "wordEndsMs" in chunk)).toEqual([{ wordEndsMs: [100, 350, 500, 800] }]);
});

test("Sonic reconnects after its idle socket is closed", async () => {
  const { synthesis, fake, visited } = await opened("cartesia", new FakeCartesia());
  await visited();
  fake.closeSockets(1000);
  await eventually(() => expect(fake.openSockets).toBe(0));
  await fake.settled();
  expect(isTone(await collect(synthesis.speak({ text }, unaborted())), 8000)).toBe(true);
});

test("Sonic replaces a socket that takes writes and never answers", async () => {
  const dead = new FakeCartesia();
  dead.traps.push("mute");
  const { synthesis, visited, wait } = await opened("cartesia", dead);
  await visited();
  const deadline = new AbortController();
  const first = collect(synthesis.speak({ text }, deadline.signal));
  await wait(2500);
  deadline.abort();
  expect(await first).toEqual([]);
  expect(isTone(await collect(synthesis.speak({ text }, unaborted())), 8000)).toBe(true);
});

test("Supertonic is never sent the rest of an interrupted reply, and may use a style of its own", async () => {
  const { synthesis, fake } = await opened("supertonic", new FakeSupertonic());
  const reply = new AbortController();
  const clauses = ["One.", "Two.", "Three."].map((clause) => collect(synthesis.speak({ text: clause }, reply.signal)));
  reply.abort();
  await Promise.all(clauses);
  await collect(synthesis.speak({ text, voice: "narrator" }, unaborted()));
  expect(fake.visits.map(({ body }) => JSON.parse(String(body)))).toEqual([
    { text, voice: "narrator", lang: "en", response_format: "wav" },
  ]);
});

test("Aura is asked for 15 sentences at a time, and one given up in the queue is never sent", async () => {
  const { synthesis, fake } = await opened("deepgram", new FakeDeepgram());
  fake.traps.push(...Array(15).fill("stall"));
  const [running, dropped] = [new AbortController(), new AbortController()];
  setMaxListeners(0, running.signal);
  const say = (signal: AbortSignal) => collect(synthesis.speak({ text }, signal));
  const given = [...Array.from({ length: 15 }, () => say(running.signal)), say(dropped.signal)];
  const queued = say(unaborted());
  await eventually(() => expect(fake.speaking).toBe(15));
  dropped.abort();
  await fake.settled();
  expect(fake.visits).toHaveLength(15);
  // The fake would refuse a request that arrived ahead of the closing of the others.
  fake.speaking = 0;
  running.abort();
  await Promise.all(given);
  expect([isTone(await queued, 8000), fake.visits.length]).toEqual([true, 16]);
});

test("when Aura's places are full, one call's first sentence goes ahead of another's later ones", async () => {
  const { adapters, fake } = await rig(new FakeDeepgram(), { DEEPGRAM_TTS_CONCURRENCY: "1" });
  const voice = await adapters.voice("deepgram");
  const [talkative, waiting] = [voice.open(), voice.open()];
  const say = (synthesis, text: string) => collect(synthesis.speak({ text }, unaborted()));
  await Promise.all([say(talkative, "It is a long story."), say(talkative, "It goes on."), say(waiting, "Hello.")]);
  expect(fake.visits.map(({ body }) => JSON.parse(String(body)).text)).toEqual([
    "It is a long story.",
    "Hello.",
    "It goes on.",
  ]);
});

test("Aura's requests count towards admission, and for less on a larger plan", async () => {
  const voiceOf = async (places: string) =>
    (await rig(new FakeDeepgram(), { DEEPGRAM_TTS_CONCURRENCY: places })).adapters.voice("deepgram");
  const [small, large] = [await voiceOf("15"), await voiceOf("150")];
  expect(small.work()).toEqual({ busyMs: 0, expectedMs: expect.closeTo(10 * large.work().expectedMs) });
  await collect(small.open().speak({ text }, unaborted()));
  expect(small.work().busyMs).toBeGreaterThan(0);
});

test.each([
  [1, 1000],
  [undefined, 200],
  [60, 2000],
])("a lone voice that answers 429 with Retry-After %s is left for %i ms", async (retryAfter, waitMs) => {
  const fake = await started(Object.assign(new FakeDeepgram(), { retryAfter }));
  fake.traps.push(429);
  const { voice, clock, log } = await open(fake.settings);
  const say = () => collect(voice.open().speak({ text }, unaborted()));
  const first = say();
  await eventually(() => expect(log.lines).toHaveLength(1));
  const anotherCall = say();
  await clock.advance(waitMs - 1);
  await fake.settled();
  expect(fake.visits).toHaveLength(1);
  await clock.advance(1);
  expect([isTone(await first, 8000), isTone(await anotherCall, 8000)]).toEqual([true, true]);
});

test("while a voice's wait lasts, the next one speaks for every call", async () => {
  const [aura, sonic] = [await started(new FakeDeepgram()), await started(new FakeCartesia())];
  Object.assign(aura, { retryAfter: 5 }).traps.push(429);
  const { voice, clock } = await open({ ...aura.settings, ...sonic.settings, TTS: "deepgram,cartesia" });
  const providers: string[] = [];
  for (const pauseMs of [0, 4_999, 1]) {
    await clock.advance(pauseMs);
    providers.push((await collect(voice.open().speak({ text }, unaborted()))).at(-1).provider);
  }
  expect([providers, aura.visits.length]).toEqual([["cartesia", "cartesia", "deepgram"], 2]);
});
