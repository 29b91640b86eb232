import { pathToFileURL } from "node:url";
import {
  isMainThread,
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  workerData,
} from "node:worker_threads";
import { createJiti, type TransformOptions, type TransformResult } from "jiti";
import { packagePath } from "../package-path.js";

const COMPILE_WITHIN_MS = 60_000;
const IDLE_MS = 1_000;

interface Channel {
  readonly port: MessagePort;
  /** Set to 1 when an answer is on the port. */
  readonly answered: Int32Array;
}

let compiler: (Channel & { readonly idle: NodeJS.Timeout }) | undefined;

function startCompiler(): NonNullable<typeof compiler> {
  const { port1, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(packagePath("dist/cli/import-file.js"), {
    workerData: { compilerChannel: { port: port2, answered } satisfies Channel },
    transferList: [port2],
    execArgv: [],
  });
  worker.unref();
  const idle = setTimeout(() => {
    compiler = undefined;
    void worker.terminate();
  }, IDLE_MS).unref();
  return { port: port1, answered, idle };
}

/** Babel takes 30 MB and never gives it back, so it runs in a thread that ends when no more files come. */
function compile(options: TransformOptions): TransformResult {
  compiler ??= startCompiler();
  const { port, answered, idle } = compiler;
  Atomics.store(answered, 0, 0);
  port.postMessage(options);
  Atomics.wait(answered, 0, 0, COMPILE_WITHIN_MS);
  idle.refresh();
  const code: unknown = receiveMessageOnPort(port)?.message;
  if (typeof code !== "string") throw code ?? new Error(`${options.filename} could not be compiled.`);
  return { code };
}

function serveCompiler({ port, answered }: Channel): void {
  const jiti = createJiti(import.meta.url, { fsCache: false });
  port.on("message", (options: TransformOptions) => {
    try {
      port.postMessage(jiti.transform(options));
    } catch (error) {
      port.postMessage(error);
    }
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}

/** A file's default export. Node 20 cannot import TypeScript by itself. */
export function importFile<Exported>(path: string): Promise<Exported> {
  return createJiti(pathToFileURL(path).href, { fsCache: false, transform: compile }).import(path, { default: true });
}

if (!isMainThread && workerData?.compilerChannel) serveCompiler(workerData.compilerChannel);
