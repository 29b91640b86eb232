import { ReadbackError } from "../../errors.js";
import { type Clock, sleep } from "../clock.js";
import { detailsOf } from "../faults.js";
import { type Limits, type Named, type ProviderPool, tooSlow, worthRetrying } from "./provider-pool.js";

export interface Attempts<Provider, Item> {
  readonly signal: AbortSignal;
  /** Providers that have failed this call. It is added to. */
  readonly avoided?: Set<Provider>;
  start(provider: Provider, signal: AbortSignal): AsyncIterable<Item>;
  /** How long the item takes to say. It is 0 for one that is no part of the answer proper. */
  lengthMs(item: Item): number;
  /** How much is held until the answer is passed on. Up to then, another provider can take over unnoticed. */
  readonly headStartMs: number;
  /** The same, for a provider whose last answer kept pace. */
  readonly steadyHeadStartMs?: number;
  /** Whether the next provider may begin again when part of the answer is out. */
  readonly restarts?: boolean;
  /** More time for a provider's first item. */
  extraMs?(provider: Provider): number;
}

/** Playing needs the shorter in hand anyway, so only a voice that is in doubt delays a reply. */
export const AUDIO_HEAD_START = { headStartMs: 240, steadyHeadStartMs: 120 };
/** An answer that nobody can take over is given up only when it is this far behind speech that is this much slower. */
const CRAWL = { behindMs: 3_000, slower: 4 };
const TRIES_AFTER_429 = 3;

function slowerThanSpeech(provider: string): ReadbackError {
  return new ReadbackError("RB_PROVIDER_SLOW", `${provider} answered more slowly than speech.`);
}

/** Made once, since a stack trace for the end of every request is a cost. */
const OVER = new DOMException("The attempt is over.", "AbortError");

/** One provider's answer. It throws if that is late, stalls, crawls or is empty, and tells `lagged` if it only fell behind. */
export async function* timed<Provider extends Named, Item>(
  provider: Provider,
  attempts: Attempts<Provider, Item>,
  clock: Clock,
  { deadlineMs, paceMs, lastResort, steady }: Limits,
  lagged?: (error: Error) => void,
): AsyncIterable<Item> {
  const headStartMs = (steady && attempts.steadyHeadStartMs) || attempts.headStartMs;
  const attempt = new AbortController();
  let giveUp: ((reason: unknown) => void) | undefined;
  // A provider is not trusted to notice its signal.
  const stop = (reason: Error): void => {
    attempt.abort(reason);
    giveUp?.(reason);
  };
  const nextOf = (from: AsyncIterator<Item>): Promise<IteratorResult<Item>> =>
    new Promise((resolve, reject) => {
      attempt.signal.throwIfAborted();
      giveUp = reject;
      from.next().then(resolve, reject);
    });
  const abort = (): void => stop(OVER);
  const arm = (ms: number, dueMs = ms): (() => void) =>
    clock.after(Math.min(ms, dueMs), () =>
      stop(ms <= dueMs ? tooSlow(provider.name, ms) : slowerThanSpeech(provider.name)),
    );
  attempts.signal.addEventListener("abort", abort);
  let disarm = arm(deadlineMs + (attempts.extraMs?.(provider) ?? 0));
  let items: AsyncIterator<Item> | undefined;
  try {
    items = attempts.start(provider, attempt.signal)[Symbol.asyncIterator]();
    const held: Item[] = [];
    // Both count from the first useful item. Time that the reader takes is not the provider's.
    let givenMs = 0;
    let waitedMs = 0;
    let sinceMs: number | undefined;
    for (let next = await nextOf(items); !next.done; next = await nextOf(items)) {
      held.push(next.value);
      givenMs += attempts.lengthMs(next.value);
      if (givenMs === 0) continue;
      waitedMs += clock.nowMs() - (sinceMs ?? clock.nowMs());
      disarm();
      const holding = givenMs < headStartMs;
      if (!holding) yield* held.splice(0);
      const replaceable = !lastResort && (holding || attempts.restarts);
      const allowedMs = replaceable ? paceMs / 2 + givenMs : Math.max(paceMs, CRAWL.behindMs) + CRAWL.slower * givenMs;
      disarm = arm(deadlineMs, allowedMs - waitedMs);
      sinceMs = clock.nowMs();
    }
    if (givenMs === 0) throw new ReadbackError("RB_PROVIDER_FAILED", `${provider.name} gave an empty answer.`);
    disarm();
    yield* held;
    if (waitedMs > paceMs + givenMs) lagged?.(slowerThanSpeech(provider.name));
  } finally {
    disarm();
    attempts.signal.removeEventListener("abort", abort);
    abort();
    items?.return?.().catch(() => {});
  }
}

/**
 * Streams the answer of the first provider that gives one. The last gets a second try if it failed quickly, and a few
 * if it asks for a wait. Once part of an answer is out, a failure is thrown, unless it `restarts` with another.
 */
export async function* firstToAnswer<Provider extends Named, Item>(
  pool: ProviderPool<Provider>,
  attempts: Attempts<Provider, Item>,
): AsyncIterable<[Item, Provider]> {
  const queue = pool.order(attempts.avoided);
  const reasons: string[] = [];
  let retries = 0;
  for (let provider = queue.shift(); provider && !attempts.signal.aborted; provider = queue.shift()) {
    const waitMs = pool.waitMs(provider);
    if (waitMs > 0) await sleep(pool.clock, waitMs, attempts.signal).catch(() => {});
    if (attempts.signal.aborted) return;
    let answering = false;
    let lag: Error | undefined;
    const lagged = (error: Error): void => {
      lag = error;
    };
    const limits = pool.limits(provider, pool.isLastResort(provider, queue.length));
    try {
      for await (const item of timed(provider, attempts, pool.clock, limits, lagged)) {
        if (attempts.signal.aborted) return;
        answering = true;
        yield [item, provider];
      }
      if (lag) pool.failed(provider, lag);
      else pool.succeeded(provider);
      attempts.avoided?.[lag ? "add" : "delete"](provider);
      return;
    } catch (error) {
      if (attempts.signal.aborted) return;
      const reason = pool.failed(provider, error);
      attempts.avoided?.add(provider);
      if (answering && !(attempts.restarts && queue.length > 0)) throw new ReadbackError("RB_PROVIDER_FAILED", reason);
      reasons.push(reason);
      const mostRetries = detailsOf(error).waitMs === undefined ? 1 : TRIES_AFTER_429;
      if (queue.length === 0 && worthRetrying(error) && retries++ < mostRetries) queue.push(provider);
    }
  }
  if (!attempts.signal.aborted) throw pool.allOut(reasons);
}
