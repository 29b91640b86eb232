import { Agent, fetch } from "undici";
import { z } from "zod";

/** Node's own fetch drops a connection after 4 idle seconds, which would put a TLS handshake in most replies. */
const KEEP_ALIVE_MS = 60_000;
const WARM_TIMEOUT_MS = 5_000;
/** Well over the two minutes of audio that one sentence may have. */
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;

const Failure = z.object({ error: z.object({ code: z.unknown().optional(), type: z.unknown().optional() }) });

/** An answer that was not a success. It keeps no text, which may quote the key or the request. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: unknown;
  readonly type: unknown;

  constructor(status: number, body: unknown) {
    super(`HTTP ${status}`);
    const { code, type } = Failure.safeParse(body).data?.error ?? {};
    this.status = status;
    this.code = code;
    this.type = type;
  }
}

export interface Post {
  readonly headers?: Readonly<Record<string, string>>;
  readonly json: object;
  readonly signal: AbortSignal;
}

/** The HTTP connections that every provider shares. */
export class Connections {
  readonly #agent = new Agent({ keepAliveTimeout: KEEP_ALIVE_MS, maxResponseSize: MAX_RESPONSE_BYTES });
  readonly #warming = new Set<string>();

  readonly fetch: typeof globalThis.fetch = (input, init) => fetch(input, { ...init, dispatcher: this.#agent });

  /**
   * For the requests of every turn. Web streams, and so `fetch` and the SDKs, leave objects that only a full garbage
   * collection frees, and those collections stall every call. The body must be read to its end, or the signal aborted.
   */
  async post(url: string, { headers, json, signal }: Post): Promise<AsyncIterable<Uint8Array>> {
    signal.throwIfAborted();
    const { origin, pathname, search } = new URL(url);
    const { statusCode, body } = await this.#agent.request({
      origin,
      path: pathname + search,
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "readback", ...headers },
      body: JSON.stringify(json),
      signal,
    });
    if (statusCode >= 300) throw new HttpError(statusCode, await body.json().catch(() => undefined));
    return body;
  }

  /** Opens a connection ahead of need, with a request that carries no key and costs nothing. */
  warm(url: string): void {
    const { origin, pathname } = new URL(url);
    if (this.#warming.has(origin)) return;
    this.#warming.add(origin);
    const done = (): boolean => this.#warming.delete(origin);
    this.#agent
      .request({ origin, path: pathname, method: "OPTIONS", headersTimeout: WARM_TIMEOUT_MS })
      .then((response) => response.body.dump())
      .then(done, done);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}

/** Where a provider is, and how to reach it. */
export interface Endpoint {
  readonly url: string;
  readonly key?: string;
  readonly connections: Connections;
}
