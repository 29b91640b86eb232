import fc from "fast-check";
import { expect, test } from "vitest";
import type { Expectation } from "../../src/agent/expectation.js";
import { NEUTRAL_PROSODY } from "../../src/audio/prosody.js";
import { Endpointer, type EndpointerOutput } from "../../src/core/turns/endpointer.js";
import { blurFigures } from "../../src/language/privacy.js";

const VAD_STOP_MS = 180;

/** Drives an endpointer as the router does, on a clock that starts at 0. */
class Line {
  readonly endpointer = new Endpointer();
  readonly outputs: (EndpointerOutput & { atMs: number })[] = [];
  nowMs = 0;
  endedAtMs = 0;

  constructor(expects: Expectation = { kind: "open" }) {
    this.endpointer.expect({ text: undefined, expects });
  }

  wait(ms: number): this {
    const untilMs = this.nowMs + ms;
    for (let due = this.endpointer.deadline(); due !== undefined && due <= untilMs; due = this.endpointer.deadline()) {
      this.nowMs = Math.max(this.nowMs, due);
      this.outputs.push(...this.endpointer.tick(this.nowMs).map((output) => ({ ...output, atMs: this.nowMs })));
      expect(this.endpointer.deadline() ?? Infinity).toBeGreaterThan(this.nowMs);
    }
    this.nowMs = untilMs;
    return this;
  }

  /** Ends when the VAD reports the stop. */
  sound(ms: number, during?: () => void): this {
    this.endpointer.speechStarted(this.nowMs);
    this.endedAtMs = this.wait(ms).nowMs;
    during?.();
    this.wait(VAD_STOP_MS).endpointer.speechStopped(this.endedAtMs, { ...NEUTRAL_PROSODY, speechMs: ms });
    return this;
  }

  hear(text: string, final = true): this {
    this.endpointer.transcript(this.nowMs, { text: blurFigures(text), final });
    return this;
  }

  say(text: string, pauseMs = 3_000): this {
    return this.sound(100 + 220 * text.split(" ").length)
      .hear(text)
      .wait(pauseMs - VAD_STOP_MS);
  }

  get turns(): string[] {
    return this.outputs.flatMap((output) => (output.type === "turnEnded" ? output.text : []));
  }

  /** From the end of the last sound to the last output. */
  get waitedMs(): number {
    return (this.outputs.at(-1)?.atMs ?? Number.NaN) - this.endedAtMs;
  }
}

const YES_NO = { kind: "yes-no" } as const;

test("a pause after 'um' stays inside the turn", () => {
  const line = new Line().say("I need to move my, um", 900).say("Friday appointment");
  expect(line.turns).toEqual(["I need to move my, um Friday appointment"]);
});

test.each<Expectation>([{ kind: "digits", count: 10 }, { kind: "digits" }, { kind: "open" }, YES_NO])(
  "a phone number in three groups is one turn when %j is expected",
  (expects) => {
    const words = new Line(expects).say("two oh six", 800).say("five five five", 800).say("oh one one seven");
    expect(words.turns).toEqual([Array(10).fill("five").join(" ")]);
    expect(new Line(expects).say("206.", 800).say("555.", 800).say("0117.").turns).toEqual(["555. 555. 5555."]);
  },
);

test("a yes and a whole number close at once", () => {
  expect(new Line(YES_NO).say("Yes.").waitedMs).toBe(200);
  expect(new Line({ kind: "digits", count: 4 }).say("four four one nine").waitedMs).toBe(200);
});

test("a brief, fluent answer to an open question does not get a fragment's timeout", () => {
  expect(new Line().say("Hello?").waitedMs).toBeLessThanOrEqual(700);
  expect(new Line().say("Cancel my appointment.").waitedMs).toBeLessThanOrEqual(400);
});

test("a word that the VAD missed opens and closes a turn", () => {
  expect(new Line(YES_NO).wait(1000).hear("no").wait(100).outputs.at(-1)).toEqual({
    type: "turnEnded",
    text: "no",
    startedAtMs: 800,
    speechEndedAtMs: 800,
    atMs: 1000,
  });
});

test("when the final never comes, the interim is used", () => {
  const line = new Line(YES_NO).sound(300).hear("yeah", false).wait(3000);
  expect([line.turns, line.waitedMs]).toEqual([["yeah"], 900]);
});

test("two finals close together, or a resumed turn, make one turn", () => {
  expect(new Line().say("I'd like to book", 300).say("for Monday morning").turns).toHaveLength(1);
  const line = new Line(YES_NO).say("Yes,", 400).sound(300).hear("thanks");
  line.endpointer.resume("Yes,", 0);
  expect(line.wait(3000).outputs.at(-1)).toMatchObject({ text: "Yes, thanks", startedAtMs: 0 });
});

test("a television that never stops is capped at 30 s", () => {
  const line = new Line();
  line.endpointer.speechStarted(0);
  line.wait(31_000).hear("and now the weather", false).wait(90_000);
  expect(line.outputs).toMatchObject([
    { type: "noise", atMs: 30_000 },
    { type: "turnEnded", text: "and now the weather", atMs: 60_800 },
  ]);
});

test("the recogniser's delay and the timeout overlap", () => {
  const text = "I can pay the whole amount on Friday.";
  const line = new Line().sound(1900).wait(400).hear(text).wait(3000);
  expect([line.turns, line.waitedMs]).toEqual([[text], VAD_STOP_MS + 400]);
});

test("a stale interim does not close the turn while its final is on the way", () => {
  const line = new Line(YES_NO);
  line
    .sound(1500, () => line.hear("Yes", false))
    .wait(400)
    .hear("Yes, but not this week.")
    .wait(3000);
  expect(line.turns).toEqual(["Yes, but not this week."]);
});

test("a slow final for one stretch is not taken for the next one's", () => {
  const line = new Line(YES_NO).sound(300).sound(900).wait(50).hear("Yes.").wait(600).hear("Make it Monday.");
  expect(line.wait(3000).turns).toEqual(["Yes. Make it Monday."]);
});

test("a final that beats the VAD's stop is not waited for again for long", () => {
  const line = new Line(YES_NO);
  expect(line.sound(300, () => line.hear("Yes.")).wait(3000).waitedMs).toBe(450);
});

test("a cough or a lone filler makes no turn", () => {
  const types = (line: Line) => line.wait(3000).outputs.map(({ type }) => type);
  expect(types(new Line().sound(400).hear(""))).toEqual(["noise"]);
  expect(types(new Line().sound(400))).toEqual(["noise"]);
  expect(types(new Line().say("Um..."))).toEqual(["noise"]);
  expect(types(new Line().hear("").hear("..."))).toEqual([]);
});

test("a knock in the pause does not restart the wait", () => {
  const line = new Line().say("I wanted to ask about the", 400);
  const { endedAtMs } = line;
  expect(line.sound(100).hear("").wait(3000).outputs).toMatchObject([{ speechEndedAtMs: endedAtMs }]);
});

test("a slow speller is given their own pace, even after a discard", () => {
  const spell = (line: Line) => [..."kowalski"].reduce((so, letter) => so.say(letter, 900), line).wait(3000);
  const line = spell(new Line({ kind: "spelling" }));
  expect(line.turns).toEqual(["k o w a l s k i"]);
  line.endpointer.discard();
  expect(line.say("a b one two three four").waitedMs).toBe(1400);
});

test("a provider's own turn model shortens or lengthens the wait", () => {
  const waitedMs = (chance: number) => {
    const line = new Line().sound(500).hear("Billing");
    line.endpointer.turnEnding(line.nowMs, chance);
    return line.wait(3000).waitedMs;
  };
  expect([0.95, 0.5, 0.05].map(waitedMs)).toEqual([250, 700, 1330]);
});

test("an end is called likely once for the same words, and never after a dangling phrase", () => {
  const line = new Line({ kind: "date" }).sound(500).hear("friday", false).wait(10).hear("Friday.").wait(3000);
  expect(line.outputs.map(({ type }) => type)).toEqual(["likelyEnd", "turnEnded"]);
  expect(new Line().say("I can pay on the").outputs.map(({ type }) => type)).toEqual(["turnEnded"]);
});

test("an end is likely as soon as the recogniser hears one, though sound holds the turn open", () => {
  const line = new Line();
  line.sound(900, () => line.hear("Is it far from the", false).wait(100).hear("Is it far from the station?").wait(600));
  expect(line.outputs).toEqual([{ type: "likelyEnd", atMs: 1_000 }]);
  expect(
    line
      .hear("")
      .wait(3_000)
      .outputs.map(({ type }) => type),
  ).toEqual(["likelyEnd", "turnEnded"]);
});

test("whatever happens, no final word is lost, an end is likely at most twice, and 2 s of silence closes", () => {
  const words = fc.constantFrom("", "yes", "no thanks", "my", "five five five", "I can pay on Friday");
  const step = fc.oneof(
    fc.record({ soundMs: fc.integer({ min: 50, max: 9000 }) }),
    fc.record({ waitMs: fc.integer({ min: 0, max: 1200 }) }),
    fc.record({ text: words, final: fc.boolean() }),
  );
  const holds = (steps: ({ soundMs: number } | { waitMs: number } | { text: string; final: boolean })[]) => {
    const line = new Line();
    for (const next of steps) {
      if ("soundMs" in next) line.sound(next.soundMs);
      else if ("waitMs" in next) line.wait(next.waitMs);
      else line.hear(next.text, next.final).wait(0);
    }
    expect(line.wait(2000).endpointer.open).toBe(false);
    expect(line.outputs.map(({ type }) => type).join()).not.toContain("likelyEnd,likelyEnd,likelyEnd");
    const finals = steps.flatMap((next) => ("text" in next && next.final ? next.text : []));
    expect(line.turns.join(" ")).toMatch(new RegExp(finals.filter(Boolean).join(".*?")));
  };
  fc.assert(fc.property(fc.array(step, { maxLength: 25, size: "max" }), holds), { seed: 1, numRuns: 300 });
});

test("a final that comes after its sound was given up on is timed from that sound", () => {
  const line = new Line().sound(800).wait(1_500).hear("I need to, um").wait(3_000);
  expect(line.outputs.map(({ type }) => type)).toEqual(["noise", "turnEnded"]);
  expect(line.waitedMs).toBe(1_700);
});

test("a late final for an open turn is no sign of more speech", () => {
  const line = new Line().sound(800).hear("I need to, um").wait(1_200).hear("um").wait(3_000);
  expect(line.waitedMs).toBe(1_700);
});
