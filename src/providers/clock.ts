/** The runtime's only source of time, so that a test can run a call on a virtual one. */
export interface Clock {
  /** Whole milliseconds since 1970. It never runs backwards. */
  nowMs(): number;
  /** Calls back after the delay, and returns a function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  nowMs: () => Math.round(performance.timeOrigin + performance.now()),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.max(0, delayMs));
    return () => clearTimeout(timer);
  },
};

/** Rejects if the signal aborts first. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(delayMs, () => resolve(signal?.removeEventListener("abort", abort)));
    const abort = (): void => reject(cancel() ?? signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** The work's outcome, or an error once the limit has passed. The work itself is not stopped. */
export function within<Result>(
  clock: Clock,
  limitMs: number,
  work: Promise<Result>,
  tooLate = `it took over ${limitMs} ms`,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(limitMs, () => reject(new Error(tooLate)));
    work.finally(cancel).then(resolve, reject);
  });
}

/** Waits until the work is over, however it ends, or until the limit has passed. */
export async function waitAtMost(clock: Clock, limitMs: number, work: Promise<unknown>): Promise<void> {
  await within(clock, limitMs, work).catch(() => {});
}

/** Calls back after each interval, and returns a function that stops it. */
export function every(clock: Clock, intervalMs: number, callback: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(intervalMs, tick);
    callback();
  };
  let cancel = clock.after(intervalMs, tick);
  return () => cancel();
}

interface Group {
  readonly callbacks: Set<() => void>;
  cancel(): void;
}

const groups = new WeakMap<Clock, Map<number, Group>>();

/** Like `after`, but all who name the same moment are called back together, with nothing run between them. */
export function together(clock: Clock, atMs: number, callback: () => void): () => void {
  const due = groups.get(clock) ?? new Map<number, Group>();
  const fire = (): void => {
    due.delete(atMs);
    for (const one of group.callbacks) one();
  };
  const group: Group = due.get(atMs) ?? { callbacks: new Set(), cancel: clock.after(atMs - clock.nowMs(), fire) };
  groups.set(clock, due.set(atMs, group));
  group.callbacks.add(callback);
  return () => {
    group.callbacks.delete(callback);
    if (group.callbacks.size > 0 || due.get(atMs) !== group) return;
    due.delete(atMs);
    group.cancel();
  };
}

/**
 * Runs work with a controller of its own, which `parent` also aborts. Not AbortSignal.any: while such a signal has a
 * listener and is not aborted, Node keeps it for ever, with all that the listener holds.
 */
export async function withOwnSignal<Result>(
  parent: AbortSignal,
  work: (own: AbortController) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController();
  const abort = (): void => own.abort(parent.reason);
  if (parent.aborted) abort();
  parent.addEventListener("abort", abort);
  try {
    return await work(own);
  } finally {
    parent.removeEventListener("abort", abort);
  }
}
