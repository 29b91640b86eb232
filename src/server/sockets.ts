import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { type WebSocket, WebSocketServer } from "ws";
import { messageOf } from "../errors.js";
import type { Log } from "../providers/log.js";
import { limitPongs } from "./port-defaults.js";

const MAX_MESSAGE_BYTES = 64 * 1024;

/** The listeners of every Readback in the process, to tell them from a host's. */
const listeners = new WeakSet<object>();

export function isUpgrade({ raw }: FastifyRequest): boolean {
  return "upgrade" in raw && raw.upgrade === true;
}

/**
 * WebSocket routes that work in any Fastify app. @fastify/websocket can be registered only once in an app, and a
 * host's own would put its limits in place of ours.
 */
export class Sockets {
  readonly #log: Log;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  readonly #paths: string[] = [];

  constructor(log: Log) {
    this.#log = log;
    limitPongs(this.#server);
  }

  /** Sends upgrades through the app's router, unless a listener of the host's has done so, or the socket may be its own. */
  attach(app: FastifyInstance): void {
    const upgrade = (request: IncomingMessage, socket: Socket): void => {
      const isOurs = this.#paths.some((path) => request.url?.includes(path));
      if (!isOurs && app.server.listeners("upgrade").some((other) => !listeners.has(other))) return;
      const response = new ServerResponse(request);
      try {
        response.assignSocket(socket);
      } catch {
        return;
      }
      socket.on("error", () => socket.destroy());
      response.on("finish", () => socket.destroySoon());
      app.routing(request, response);
    };
    listeners.add(upgrade);
    app.addHook("onReady", async () => void app.server.on("upgrade", upgrade));
  }

  /** The work is done in a hook, since a host's @fastify/websocket takes every upgrade that reaches a handler. */
  route<Request extends FastifyRequest>(
    app: FastifyInstance,
    path: string,
    take: (request: Request, reply: FastifyReply) => Promise<void>,
  ): void {
    this.#paths.push((app.prefix + path).replace("//", "/").replace(/:.*/, ""));
    const preHandler = (request: FastifyRequest, reply: FastifyReply) => take(request as Request, reply);
    app.get(path, { preHandler }, (_request, reply) => reply.code(404).send());
  }

  /** Does nothing with a request that is no upgrade. */
  accept(request: FastifyRequest, reply: FastifyReply, open: (socket: WebSocket) => void): void {
    if (!isUpgrade(request)) return;
    reply.hijack();
    this.#server.handleUpgrade(request.raw, request.raw.socket, Buffer.alloc(0), (socket) => {
      this.#server.emit("connection", socket, request.raw);
      socket.on("error", (error) => this.#log.warn({}, `A stream was closed: ${error.message}.`));
      try {
        open(socket);
      } catch (error) {
        this.#log.error({}, `A stream could not start: ${messageOf(error)}`);
        socket.close(1011);
      }
    });
  }

  close(): void {
    for (const socket of this.#server.clients) socket.terminate();
  }
}
