import type { FastifyServerOptions } from "fastify";
import { serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import type { WebSocketServer } from "ws";
import { MAX_UNSENT_BYTES } from "../channels/carrier.js";

const REQUEST_MS = 15_000;

type Compilers = NonNullable<NonNullable<FastifyServerOptions["schemaController"]>["compilersFactory"]>;

/** For both ports. */
export const FASTIFY_OPTIONS = {
  requestTimeout: REQUEST_MS,
  // Given only a request's timeout, Node would let a slow body run for over a minute.
  http: { requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS, connectionsCheckingInterval: 1_000 },
  forceCloseConnections: true,
  // Schemas are Zod's. Unless it is told so at the start, Fastify loads Ajv too, which costs time and memory.
  schemaController: {
    compilersFactory: {
      buildValidator: () => validatorCompiler,
      buildSerializer: () => serializerCompiler,
    } as unknown as Compilers,
  },
};

/** ws answers every ping by itself, so a peer that pings and never reads would have the answers pile up here. */
export function limitPongs(server: WebSocketServer): void {
  server.on("connection", (socket) => {
    socket.on("ping", () => socket.bufferedAmount > MAX_UNSENT_BYTES && socket.terminate());
  });
}
