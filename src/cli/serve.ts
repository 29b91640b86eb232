import { Command, Option } from "commander";
import type { Log } from "../providers/log.js";
import { collectGarbageSooner, putHelperThreadsLast } from "../server/garbage-collection.js";
import { numberFrom } from "./flags.js";
import { AGENT_HELP, DEFAULT_AGENT, loadAgent } from "./load-agent.js";
import { logger } from "./options.js";
import { loadSettings } from "./settings.js";

const CONSOLE_PORT = 9731;
const portNumber = numberFrom(0, 65_535);

interface ServeFlags {
  readonly port: number;
  readonly consolePort: number;
  readonly streamScheme: "wss" | "ws";
  readonly agent: string;
  readonly capture?: string;
}

/** Resolves on the first request to stop. */
function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      resolve(signal);
      // npm passes on the signal that the terminal has already sent, so an immediate repeat is not a second one.
      setTimeout(() => process.off("SIGINT", stop).off("SIGTERM", stop), 500).unref();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
    // npm signals only the shell that it put in between, which dies and leaves this process behind.
    const { ppid, env } = process;
    if (/readback|\bserve\b/.test(env.npm_lifecycle_script ?? ""))
      setInterval(() => process.ppid !== ppid && resolve("SIGTERM"), 500).unref();
  });
}

/** A promise or a timer that an agent's code left behind must not cut other people's calls. */
function surviveStrayErrors(agents: readonly string[], log: Log): void {
  process.on("uncaughtException", (error: unknown) => {
    const named = agents.filter((agent) => error instanceof Error && error.stack?.includes(agent));
    const agent = (named.length > 0 ? named : agents).join(" or ");
    log.error(
      { agent, err: error },
      `An error was thrown outside any step, most likely by code that ${agent} left running.`,
    );
  });
}

/** Without a `navigator`, as on Node 20, pg finds out where it runs by loading Node's own `fetch`, which takes 12 MB. */
async function loadPgLightly(): Promise<void> {
  if ("navigator" in globalThis) return;
  Reflect.set(globalThis, "navigator", { userAgent: "Node.js" });
  await import("pg");
  Reflect.deleteProperty(globalThis, "navigator");
}

async function serve(flags: ServeFlags, command: Command): Promise<void> {
  const { port, consolePort, streamScheme, agent: name, capture } = flags;
  putHelperThreadsLast();
  collectGarbageSooner();
  let starting = true;
  const stopping = stopSignal();
  // No call is live yet, and a download may have minutes to run.
  void stopping.then(() => starting && process.exit(0));
  await loadPgLightly();
  const settings = loadSettings();
  const agent = await loadAgent(name, settings);
  const { hostFor } = await import("./host.js");
  const log = await logger(settings);
  const host = await hostFor(settings, {
    agent,
    streamScheme,
    captureDir: capture,
    console: { port: consolePort, orAnother: command.getOptionValueSource("consolePort") === "default" },
    log,
  });
  const url = await host.listen({ port, host: settings.HOST });
  const { PUBLIC_URL, TWILIO_AUTH_TOKEN, SIP_PORT } = settings;
  console.log(`Readback is answering as ${agent.name} at ${url}`);
  if (PUBLIC_URL && TWILIO_AUTH_TOKEN) console.log(`Twilio's voice webhook is ${PUBLIC_URL}/webhook`);
  else if (!SIP_PORT)
    console.log("Only simulated calls can reach it until PUBLIC_URL and TWILIO_AUTH_TOKEN are both set.");
  if (SIP_PORT) console.log(`SIP calls are answered on port ${SIP_PORT}`);
  console.log(`The console is at ${host.consoleLink}`);
  starting = false;
  surviveStrayErrors([...new Set((await host.open()).agentNames)], log);

  const signal = await stopping;
  log.info({ signal }, "Shutting down.");
  const drainMs = (settings.DRAIN_SECONDS ?? settings.MAX_CALL_SECONDS) * 1000;
  await host.close(signal === "SIGTERM" ? { drainMs } : {});
}

export function serveCommand(): Command {
  return new Command("serve")
    .description("answer calls and texts")
    .option("--port <port>", "the port to listen on; 0 picks a free one", portNumber, 9730)
    .option(
      "--console-port <port>",
      "the port of the console and its API; 0 picks a free one",
      portNumber,
      CONSOLE_PORT,
    )
    .addOption(
      new Option("--stream-scheme <scheme>", "the scheme of the stream's URL").choices(["wss", "ws"]).default("wss"),
    )
    .option("--agent <name|file>", AGENT_HELP, DEFAULT_AGENT)
    .option(
      "--capture <dir>",
      "save each stream's messages, with the caller's audio and keyed digits, for `readback call`",
    )
    .action(serve);
}
