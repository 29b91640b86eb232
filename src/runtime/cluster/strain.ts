import { performance } from "node:perf_hooks";
import { type Clock, every, sleep } from "../../providers/clock.js";
import type { Work } from "../../providers/work.js";

const SAMPLE_EVERY_MS = { cost: 250, lag: 50 };
const LAG_SAMPLES = 21;
/** A call loads the loop evenly, and speech only once a turn. Fewer calls cannot be the cause, as an import can. */
const LOOP = { windowMs: 5_000, trustedCallSeconds: 12, leastCalls: 10 };
const SPEECH = { windowMs: 60_000, trustedCallSeconds: 120, leastCalls: 2 };
const EXPECTED_LOOP_MS = 10;
/** A model does one long job at a time, so replies queue for it at a share that the loop would not notice. */
const SPEECH_SHARE = 0.5;
/** Setting a call up costs the loop about as much as this much of it. So a burst shows a slow machine at once. */
const SET_UP_CALL_SECONDS = 1.5;
/** A call that is still hearing the greeting looks cheap, so only calls this old show that there is room for more. */
const PROVEN = { afterMs: 8_000, growth: 1.5 };
/** Twilio waits 15 s for an answer. */
const ANSWERS = { leastEveryMs: 30, mostEveryMs: 100, burst: 10, longestWaitMs: 8_000 };
/** From the start of one of a caller's turns to the next. */
const TURN_MS = 7_000;

export interface Load {
  /** The conversations that count towards the limit. */
  liveCalls(): number;
  /** That of the recogniser and the voice together, if they are local or have few places. */
  speechWork?(): Work;
  /** The event loop's own by default. */
  loopWork?(): Work;
}

/** What a second of a call has lately cost one part of the machine. */
class Cost {
  readonly #work: () => Work;
  readonly #rule: typeof LOOP;
  readonly #samples: { readonly busyMs: number; readonly callSeconds: number }[] = [];
  #busyMs: number;

  constructor(work: () => Work, rule: typeof LOOP) {
    this.#work = work;
    this.#rule = rule;
    this.#busyMs = work().busyMs;
  }

  sample(callSeconds: number): void {
    const { busyMs } = this.#work();
    this.#samples.push({ busyMs: callSeconds > 0 ? busyMs - this.#busyMs : 0, callSeconds });
    if (this.#samples.length > this.#rule.windowMs / SAMPLE_EVERY_MS.cost) this.#samples.shift();
    this.#busyMs = busyMs;
  }

  /** How many calls would keep it this busy. The expected cost counts as so many call-seconds of evidence. */
  callsAt(percent: number): number {
    let callSeconds = this.#rule.trustedCallSeconds;
    let busyMs = callSeconds * this.#work().expectedMs;
    for (const sample of this.#samples) {
      busyMs += sample.busyMs;
      callSeconds += sample.callSeconds;
    }
    return Math.max(this.#rule.leastCalls, Math.floor((percent * 10 * callSeconds) / busyMs));
  }
}

/**
 * How many calls this machine can carry. A busy share trails a burst by seconds, so the limit is a count of calls,
 * worked out from what each has cost, and a call counts in full from the moment that it is taken.
 */
export class Strain {
  readonly #clock: Clock;
  readonly #loop: Cost;
  readonly #speech: Cost | undefined;
  readonly #lagsMs: number[] = Array(LAG_SAMPLES).fill(0);
  readonly #recentCalls: number[] = Array(PROVEN.afterMs / SAMPLE_EVERY_MS.cost).fill(0);
  readonly #samplers: (() => void)[];
  #nextAnswerMs = -Infinity;

  constructor(clock: Clock, { liveCalls, speechWork, loopWork }: Load) {
    const ownLoop = (): Work => ({ busyMs: performance.eventLoopUtilization().active, expectedMs: EXPECTED_LOOP_MS });
    this.#clock = clock;
    this.#loop = new Cost(loopWork ?? ownLoop, LOOP);
    this.#speech = speechWork && new Cost(speechWork, SPEECH);
    const sampler = (everyMs: number, sample: (sinceMs: number) => void): (() => void) => {
      let lastMs = clock.nowMs();
      return every(clock, everyMs, () => {
        sample(clock.nowMs() - lastMs);
        lastMs = clock.nowMs();
      });
    };
    this.#samplers = [
      sampler(SAMPLE_EVERY_MS.cost, (sinceMs) => {
        const calls = liveCalls();
        const joined = Math.max(0, calls - (this.#recentCalls.at(-1) ?? 0));
        this.#recentCalls.shift();
        this.#recentCalls.push(calls);
        this.#loop.sample((calls * sinceMs) / 1000 + joined * SET_UP_CALL_SECONDS);
        this.#speech?.sample((calls * sinceMs) / 1000);
      }),
      sampler(SAMPLE_EVERY_MS.lag, (sinceMs) => {
        this.#lagsMs.shift();
        this.#lagsMs.push(Math.max(0, sinceMs - SAMPLE_EVERY_MS.lag));
      }),
    ];
  }

  /** The most calls that keep the event loop within this share, and local speech within half of it. */
  mostCalls(busyPercent: number): number {
    if (busyPercent >= 100) return Infinity;
    const proven = Math.max((busyPercent * 10) / EXPECTED_LOOP_MS, PROVEN.growth * Math.min(...this.#recentCalls));
    return Math.min(Math.floor(proven), this.#loop.callsAt(busyPercent), this.#speechCalls(busyPercent));
  }

  #speechCalls(busyPercent: number): number {
    return this.#speech?.callsAt(busyPercent * SPEECH_SHARE) ?? Infinity;
  }

  /** How late the loop runs a timer. It is a median, so one long pause does not count. */
  get lagMs(): number {
    return this.#lagsMs.toSorted((a, b) => a - b)[LAG_SAMPLES >> 1] ?? 0;
  }

  /**
   * Lets a burst of new calls ring a little longer, so that answering them does not break up the live ones. Those who are
   * answered together also speak together, so where speech is scarce they are spread over a whole turn.
   */
  async turnToAnswer(busyPercent: number): Promise<void> {
    const { leastEveryMs, mostEveryMs, burst, longestWaitMs } = ANSWERS;
    const everyMs = Math.max(leastEveryMs, Math.min(mostEveryMs, TURN_MS / this.#speechCalls(busyPercent)));
    const nowMs = this.#clock.nowMs();
    const atMs = Math.min(nowMs + longestWaitMs, Math.max(nowMs - burst * everyMs, this.#nextAnswerMs));
    this.#nextAnswerMs = atMs + everyMs;
    if (atMs > nowMs) await sleep(this.#clock, atMs - nowMs);
  }

  stop(): void {
    for (const stop of this.#samplers) stop();
  }
}
