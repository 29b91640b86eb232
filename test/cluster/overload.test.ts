import { expect, test } from "vitest";
import { every } from "../../src/providers/clock.js";
import { Strain } from "../../src/runtime/cluster/strain.js";
import { LIMITS } from "../../src/server/options.js";
import { VirtualClock } from "../../src/testing/simulator/virtual-clock.js";

const TURN_MS = 7_000;
const TICK_MS = 250;

interface Machine {
  /** Of the event loop, for a second of a call. Setting one up costs twice that, and refusing one a quarter. */
  readonly loopMs: number;
  /** Of local speech for a turn, and what its warm-up would have led the node to expect. */
  readonly speech?: { readonly turnMs: number; readonly expectedTurnMs: number };
}

/** A node on a virtual clock. A caller first needs speech a whole turn after they were taken, so the load trails. */
function nodeOn({ loopMs, speech }: Machine) {
  const clock = new VirtualClock(0);
  const calls: (() => void)[] = [];
  const busy = { loopMs: 0, speechMs: 0 };
  const strain = new Strain(clock, {
    liveCalls: () => calls.length,
    loopWork: () => ({ busyMs: busy.loopMs, expectedMs: 10 }),
    speechWork: () => ({ busyMs: busy.speechMs, expectedMs: ((speech?.expectedTurnMs ?? 0) * 1000) / TURN_MS }),
  });
  every(clock, TICK_MS, () => {
    busy.loopMs += Math.min(TICK_MS, (calls.length * loopMs * TICK_MS) / 1000);
  });
  const ring = async (): Promise<void> => {
    await strain.turnToAnswer(LIMITS.maxBusyPercent);
    const isTaken = calls.length < strain.mostCalls(LIMITS.maxBusyPercent);
    busy.loopMs += loopMs * (isTaken ? 2 : 0.25);
    if (!isTaken) return;
    const turn = (): void => {
      busy.speechMs += speech?.turnMs ?? 0;
    };
    calls.push(every(clock, TURN_MS, turn));
  };
  return {
    clock,
    strain,
    busy,
    /** Resolves to how many calls are live after each burst. */
    async bursts(offered: number, count = 3): Promise<number[]> {
      const live: number[] = [];
      while (live.length < count) {
        for (let rung = calls.length; rung < offered; rung++) void ring();
        await clock.advance(10_000);
        live.push(calls.length);
      }
      return live;
    },
    hangUp() {
      for (const end of calls.splice(0)) end();
    },
  };
}

test.each([4, 8, 20, 30])(
  "at %d ms a call-second, bursts fill the loop to its share and never past it",
  async (loopMs) => {
    const capacity = (LIMITS.maxBusyPercent * 10) / loopMs;
    const live = await nodeOn({ loopMs }).bursts(3 * capacity);

    expect(Math.max(...live) * loopMs).toBeLessThanOrEqual(900);
    expect(live.at(-1)).toBeGreaterThan(0.85 * capacity);
  },
);

test.each([
  [200, 400],
  [400, 400],
  [500, 400],
  [1_000, 1_000],
])(
  "with %d ms of local speech a turn, where %d was expected, the models stay idle half the time",
  async (turnMs, expectedTurnMs) => {
    const capacity = Math.floor(((LIMITS.maxBusyPercent / 200) * TURN_MS) / turnMs);
    const live = await nodeOn({ loopMs: 8, speech: { turnMs, expectedTurnMs } }).bursts(3 * capacity, 8);

    expect((Math.max(...live) * turnMs) / TURN_MS).toBeLessThanOrEqual(0.51);
    expect(live.at(-1)).toBeGreaterThanOrEqual(0.75 * capacity);
  },
);

test("calls that have only just begun are no proof that there is room for many more", async () => {
  const first = LIMITS.maxBusyPercent;
  expect(await nodeOn({ loopMs: 1 }).bursts(200, 1)).toEqual([first]);
  const [, second] = await nodeOn({ loopMs: 1 }).bursts(200, 2);
  expect(second).toBeGreaterThan(first);
  expect(second).toBeLessThanOrEqual(1.5 * first);
});

test("work that is done with no call live, such as an import or the fixed lines, costs the next callers nothing", async () => {
  const { clock, strain, busy } = nodeOn({ loopMs: 8, speech: { turnMs: 400, expectedTurnMs: 400 } });
  const before = strain.mostCalls(80);
  Object.assign(busy, { loopMs: 5_000, speechMs: 30_000 });
  await clock.advance(1_000);
  expect(strain.mostCalls(80)).toBe(before);
});

test("however slow the machine, it takes a few calls, and forgets the cost of those that have gone", async () => {
  const node = nodeOn({ loopMs: 8, speech: { turnMs: 6_000, expectedTurnMs: 400 } });
  const fresh = node.strain.mostCalls(80);
  await node.bursts(20);
  expect([node.strain.mostCalls(80), node.strain.mostCalls(100)]).toEqual([2, Infinity]);
  node.hangUp();
  await node.clock.advance(61_000);
  expect(node.strain.mostCalls(80)).toBe(fresh);
});

test("a burst is answered a few calls at a time, and nobody rings for longer than the carrier waits", async () => {
  const { clock, strain } = nodeOn({ loopMs: 8 });
  const answeredMs: number[] = [];
  for (let call = 0; call < 1_000; call++)
    void strain.turnToAnswer(LIMITS.maxBusyPercent).then(() => answeredMs.push(clock.nowMs()));
  await clock.advance(10_000);
  expect([answeredMs[9], answeredMs[60], answeredMs.at(-1), answeredMs.length]).toEqual([0, 1_500, 8_000, 1_000]);
});

test("where the voice has few places, a burst is spread over a turn, so that its callers do not all speak at once", async () => {
  const node = nodeOn({ loopMs: 4, speech: { turnMs: 35, expectedTurnMs: 35 } });
  const answeredMs: number[] = [];
  for (let call = 0; call < 70; call++)
    void node.strain.turnToAnswer(LIMITS.maxBusyPercent).then(() => answeredMs.push(node.clock.nowMs()));
  await node.clock.advance(10_000);
  expect([answeredMs[9], answeredMs[69]]).toEqual([0, 5_900]);
});
