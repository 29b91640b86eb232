import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { messageOf, ReadbackError } from "../../errors.js";
import type { Work } from "../work.js";

/** Long enough to load a model on a busy machine. A process that takes longer is taken to be stuck. */
const STUCK_MS = 60_000;
const MAX_WAITING = 256;
/** A call asks about as much of a model as its warm-up did, this often. */
const WARM_UP_EVERY_SECONDS = 4;
const COLLECT_AFTER_IDLE_MS = 100;

type Reply<Result> = { readonly result: Result; readonly cpuMs: number } | { readonly error: string };

interface Job<Request, Result> {
  readonly request: Request;
  readonly rank: number;
  readonly spare: boolean;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface RunOptions {
  /** Lower ranks run first, and equal ranks in the order that they came. The default is 0. */
  readonly rank?: number;
  /** It is asked only because the model is idle, so it does not count as work. */
  readonly spare?: boolean;
  readonly signal?: AbortSignal;
}

/**
 * Runs a script that calls `serveModel` in a child process, one request at a time. If the process dies, the request
 * in hand fails, and the next one starts a new process. An idle process does not keep this one alive.
 */
export class ModelProcess<Request, Result> {
  readonly #script: string;
  readonly #args: readonly string[];
  #child: ChildProcess | undefined;
  #waiting: Job<Request, Result>[] = [];
  #running: Job<Request, Result> | undefined;
  #watchdog: NodeJS.Timeout | undefined;
  #closed = false;
  #sinceMs = 0;
  #busyMs = 0;
  #lastCpuMs = 0;
  #expectedMs = 0;

  constructor(script: string, args: readonly string[]) {
    this.#script = script;
    this.#args = args;
  }

  get busy(): boolean {
    return this.#running !== undefined;
  }

  /** Time is by the clock, so a model that has to share its core counts as busier. */
  readonly work = (): Work => ({ busyMs: this.#busyMs, expectedMs: this.#expectedMs });

  async run(request: Request, { rank = 0, spare = false, signal }: RunOptions = {}): Promise<Result> {
    signal?.throwIfAborted();
    if (this.#closed) throw failure("has been closed");
    if (this.#waiting.length >= MAX_WAITING) throw failure(`has ${MAX_WAITING} requests waiting. Take fewer calls`);
    let abort = () => {};
    return new Promise<Result>((resolve, reject) => {
      const job = { request, rank, spare, resolve, reject };
      abort = () => {
        this.#waiting = this.#waiting.filter((other) => other !== job);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort);
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.rank <= rank) + 1, 0, job);
      this.#runNext();
    }).finally(() => signal?.removeEventListener("abort", abort));
  }

  /** Loads the model by running the requests, and closes it if one fails. */
  async warm(requests: readonly Request[]): Promise<void> {
    try {
      for (const request of requests) await this.run(request);
      this.#expectedMs = this.#lastCpuMs / WARM_UP_EVERY_SECONDS;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#waiting.splice(0)) job.reject(failure("has been closed"));
    const child = this.#child;
    if (!child) return;
    const gone = once(child, "exit").catch(() => {});
    child.ref();
    this.#lose(child, "has been closed");
    await gone;
  }

  #runNext(): void {
    if (this.#running) return;
    this.#running = this.#waiting.shift();
    if (!this.#running) return;
    this.#child ??= this.#start();
    const child = this.#child;
    this.#sinceMs = performance.now();
    // This timer is also what keeps the event loop alive until the answer comes.
    this.#watchdog = setTimeout(() => this.#lose(child, `gave no answer in ${STUCK_MS / 1000} s`), STUCK_MS);
    child.send?.({ request: this.#running.request });
  }

  #start(): ChildProcess {
    const child = fork(this.#script, this.#args, {
      serialization: "advanced",
      // Tensors are freed only by a collection, which a small young generation brings sooner.
      execArgv: ["--max-semi-space-size=1", "--expose-gc"],
      // The runtime would otherwise report usage to its maker. The child has no use for the server's keys.
      env: { ORT_DISABLE_TELEMETRY: "1" },
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    child.on("message", (reply: Reply<Result>) => {
      if (child === this.#child) this.#settle(reply);
    });
    child.on("error", (error) => this.#lose(child, `failed: ${error.message}`));
    child.on("exit", (code, signal) => this.#lose(child, `stopped (${signal ?? `exit code ${code}`})`));
    child.unref();
    child.channel?.unref();
    return child;
  }

  #lose(child: ChildProcess, problem: string): void {
    if (child !== this.#child) return;
    this.#child = undefined;
    child.kill("SIGKILL");
    this.#settle({ error: problem });
  }

  #settle(reply: Reply<Result>): void {
    clearTimeout(this.#watchdog);
    if (this.#running?.spare === false) this.#busyMs += performance.now() - this.#sinceMs;
    if ("error" in reply) this.#running?.reject(failure(reply.error));
    else {
      this.#lastCpuMs = reply.cpuMs;
      this.#running?.resolve(reply.result);
    }
    this.#running = undefined;
    this.#runNext();
  }
}

function failure(problem: string): ReadbackError {
  return new ReadbackError("RB_MODEL_FAILED", `A local model ${problem}.`);
}

/** The child's side. `load` is given the process's arguments, and returns what answers each request. */
export function serveModel<Request, Result>(
  load: (args: string[]) => Promise<(request: Request) => Promise<Result>>,
): void {
  const loading = load(process.argv.slice(2));
  // A failure to load is reported in answer to each request.
  loading.catch(() => {});
  let collecting: NodeJS.Timeout | undefined;
  process.on("message", async ({ request }: { request: Request }) => {
    clearTimeout(collecting);
    const reply: Reply<Result> = await loading
      .then(async (answer) => {
        const before = process.cpuUsage();
        const result = await answer(request);
        const { user, system } = process.cpuUsage(before);
        return { result, cpuMs: (user + system) / 1000 };
      })
      .catch((error) => ({ error: `failed: ${messageOf(error).trim()}` }));
    process.send?.(reply, undefined, undefined, () => {});
    collecting = setTimeout(() => globalThis.gc?.(), COLLECT_AFTER_IDLE_MS).unref();
  });
  // Ctrl-C and service managers signal the whole group, but the parent still has calls to drain.
  // This process ends when its channel to the parent closes.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
}
