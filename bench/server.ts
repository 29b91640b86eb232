import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../src/package-path.js";
import type { Target } from "../src/testing/simulator/http-network.js";
import { driver, INSTALLERS } from "./install.js";
import { NUMBERS, PEER_SETUP } from "./script.js";

export type System = "readback" | "pipecat" | "livekit" | "bare" | "keyless";

const SECRET = "benchmark";
const START_WITHIN_MS = 600_000;
/** A server inherits nothing but these, so no key or address of the user's can send it anywhere but loopback. */
const INHERITED = ["PATH", "LANG", "MODELS_DIR", "HF_ENDPOINT", "NODE_EXTRA_CA_CERTS"];
const QUIET = {
  ORT_DISABLE_TELEMETRY: "1",
  HF_HUB_DISABLE_TELEMETRY: "1",
  HF_HUB_OFFLINE: "1",
  OTEL_SDK_DISABLED: "true",
  DO_NOT_TRACK: "1",
};

/** Pins this process, which is the callers and the vendors, to one core, and returns another for the servers. */
export function takeCores(): number {
  const status = process.platform === "linux" ? readFileSync("/proc/self/status", "utf8") : "";
  const allowed = /Cpus_allowed_list:\s*(\S+)/.exec(status)?.[1]?.match(/\d+/g) ?? [];
  const [own, servers] = [allowed[0], allowed.at(-1)];
  if (!own || own === servers) throw new Error("The benchmark needs Linux, with taskset and two cores.");
  execFileSync("taskset", ["-a", "-p", "-c", own, String(process.pid)]);
  return Number(servers);
}

export async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return String(port);
}

function launchOf(system: System, port: string, vendors: string, profileDir?: string): [string[], object] {
  if (system === "bare") return [[process.execPath, driver("bare-server.mjs"), port, vendors], {}];
  if (system === "pipecat" || system === "livekit") {
    const hosted = { LIVEKIT_URL: vendors, LIVEKIT_INFERENCE_URL: vendors, OPENAI_BASE_URL: `${vendors}/v1` };
    return [[...INSTALLERS[system](), port, vendors, JSON.stringify(PEER_SETUP)], hosted];
  }
  const node = [process.execPath, ...(profileDir ? ["--cpu-prof", `--cpu-prof-dir=${profileDir}`] : [])];
  const flags = ["--port", port, "--console-port", "0", "--stream-scheme", "ws"];
  const serve = [...node, packagePath("dist/cli/main.js"), "serve", ...flags];
  const own = { HOST: "127.0.0.1", TWILIO_AUTH_TOKEN: SECRET, TWILIO_API_URL: vendors, LOG_LEVEL: "error" };
  const common = { ...own, MAX_CALL_SECONDS: "3600" };
  const agent = ["--agent", packagePath("bench/agents/desk.ts")];
  if (system === "keyless") return [[...serve, ...agent], { ...common, BENCH_KEYLESS: "1" }];
  const keys = { DEEPGRAM_URL: vendors, DEEPGRAM_API_KEY: "none", OPENAI_URL: `${vendors}/v1`, OPENAI_API_KEY: "none" };
  // The simulated voice has no plan's limit, and the peers keep to none.
  const plan = { DEEPGRAM_TTS_CONCURRENCY: process.env.DEEPGRAM_TTS_CONCURRENCY ?? "10000" };
  // As for anyone who has keys and never fetched the local models, whatever an earlier run has left on this machine.
  const noModels = { MODELS_DIR: "models", HF_ENDPOINT: vendors };
  return [
    [...serve, ...agent],
    { ...common, ...keys, ...plan, ...noModels, AGENTS: `${NUMBERS.eager}=${packagePath("bench/agents/eager.ts")}` },
  ];
}

/** A thread or a process may end between the listing and the reading. */
function readOrNothing(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** One system's server, pinned to one core with every thread and child that it starts. */
export class Server {
  readonly target: Target;
  startUpMs = 0;
  readonly #child: ChildProcess;
  readonly #folder = mkdtempSync(join(tmpdir(), "readback-bench-"));
  readonly #kill = (): void => {
    this.#child.kill("SIGKILL");
    rmSync(this.#folder, { recursive: true, force: true });
  };

  private constructor(port: string, core: number, command: string[], settings: object) {
    const url = `http://127.0.0.1:${port}`;
    this.target = { url, publicUrl: url, secret: SECRET, perform: true };
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    const env = { ...inherited, HOME: homedir(), ...QUIET, ...settings };
    const options = { cwd: this.#folder, env };
    this.#child = spawn("taskset", ["-c", String(core), ...command], { ...options, stdio: ["ignore", "ignore", 2] });
    this.#child.on("exit", (code, signal) => {
      if (!this.#child.killed) console.error(`The server stopped by itself: ${signal ?? code}`);
    });
    process.on("exit", this.#kill);
  }

  static async start(
    system: System,
    options: { core: number; vendors: string; profileDir?: string; settings?: object },
  ): Promise<Server> {
    const port = await freePort();
    const [command, settings] = launchOf(system, port, options.vendors, options.profileDir);
    const beganMs = performance.now();
    const server = new Server(port, options.core, command, { ...settings, ...options.settings });
    while (!(await fetch(`${server.target.url}/healthz`).catch(() => undefined))?.ok) {
      if (!server.#running || performance.now() - beganMs > START_WITHIN_MS)
        throw new Error(`${system} did not start. Its own output is above.`);
      await sleep(20);
    }
    server.startUpMs = performance.now() - beganMs;
    return server;
  }

  /** All the CPU time of its threads and processes so far, user and system. */
  cpuMs(): number {
    const MS_PER_TICK = 10;
    return this.#processes().reduce(
      (sum, { fields }) => sum + (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK,
      0,
    );
  }

  residentMb(): number {
    const kilobytes = (pid: string): number =>
      Number(/VmRSS:\s*(\d+)/.exec(readOrNothing(`/proc/${pid}/status`))?.[1] ?? 0);
    return this.#processes().reduce((sum, { pid }) => sum + kilobytes(pid) / 1024, 0);
  }

  async stop(): Promise<void> {
    if (this.#running) {
      this.#child.kill("SIGINT");
      await Promise.race([once(this.#child, "exit"), sleep(10_000, undefined, { ref: false })]);
    }
    this.#kill();
    process.off("exit", this.#kill);
  }

  get #running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  #processes(): { pid: string; fields: string[] }[] {
    const all = readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => ({
        pid,
        fields: readOrNothing(`/proc/${pid}/stat`)
          .replace(/^.*\) /s, "")
          .split(" "),
      }));
    const family = all.filter(({ pid }) => pid === String(this.#child.pid));
    for (const parent of family) family.push(...all.filter(({ fields }) => fields[1] === parent.pid));
    return family;
  }
}
