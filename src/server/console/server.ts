import { existsSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import staticFiles from "@fastify/static";
import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import Fastify, {
  type FastifyContextConfig,
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from "fastify";
import { createJsonSchemaTransform, serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Rooms } from "../../channels/rooms/rooms.js";
import { messageOf, ReadbackError } from "../../errors.js";
import { packagePath } from "../../package-path.js";
import type { Log } from "../../providers/log.js";
import { listCampaigns, pauseCampaign } from "../dialling/campaigns.js";
import type { Scheduler } from "../dialling/scheduler.js";
import { FASTIFY_OPTIONS, limitPongs } from "../port-defaults.js";
import { hopsOf, Relays } from "../relay.js";
import { hasToken, isOwnHost, isOwnOrigin, SECURITY_HEADERS, SOCKET_PROTOCOL } from "./access.js";
import { callRoutes } from "./calls.js";
import { dialRoutes } from "./dials.js";
import type { ConsoleExtension, ExtensionContext } from "./extension.js";
import { overviewRoutes } from "./overview.js";
import type { Peers } from "./peers.js";
import { type LiveKit, roomRoutes } from "./rooms.js";
import { taskRoutes } from "./tasks.js";
import { unansweredRoutes } from "./unanswered.js";
import { writeRoutes } from "./writes.js";

const MAX_BODY_BYTES = 64 * 1024;

/** The errors that any route may give, and its own. */
function statusesOf(config: FastifyContextConfig | undefined): Readonly<Record<string, number>> {
  return {
    RB_REQUEST_INVALID: 400,
    RB_TOKEN_WRONG: 401,
    RB_HOST_REFUSED: 403,
    RB_ORIGIN_REFUSED: 403,
    RB_ROUTE_UNKNOWN: 404,
    RB_UNREADY: 503,
    RB_DATABASE_UNREACHABLE: 503,
    ...config?.statuses,
  };
}

const Failure = z.object({ code: z.string(), message: z.string().describe("What went wrong, and what to do.") });

/** The running engine, as the console is given it. */
export interface ConsoleServices extends Omit<ExtensionContext, "campaigns"> {
  readonly rooms: Rooms;
  readonly scheduler: Scheduler;
  /** Absent when the request is from another node. */
  readonly peers?: Peers | undefined;
  /** Where the public port is reached. */
  readonly publicUrl: string;
  readonly liveKit: LiveKit | undefined;
  readonly recordDir: string | undefined;
  metrics(): Promise<string>;
}

/** What the console's own routes work on. */
export interface ConsoleContext extends ConsoleServices, ExtensionContext {
  readonly extensions: readonly ConsoleExtension[];
  readonly relays: Relays;
}

function invalid(problems: readonly string[]): ReadbackError {
  const message = problems.map((problem) => problem.slice(0, 200)).join("; ");
  return new ReadbackError("RB_REQUEST_INVALID", `${message}. See /api/openapi.json.`);
}

function openApiOptions(): swagger.FastifyDynamicSwaggerOptions {
  const manifest: unknown = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const { version } = z.object({ version: z.string() }).parse(manifest);
  const description = "A later release may add fields, and kinds of event. Ignore those that you do not know.";
  const toJson = createJsonSchemaTransform({
    zodToJsonConfig: {
      // Only a request is closed to fields that it does not name.
      override({ zodSchema: { _zod }, jsonSchema }) {
        if (_zod.def.type === "object" && !_zod.def.catchall) delete jsonSchema.additionalProperties;
      },
    },
  });
  return {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Readback", version, description },
      security: [{ token: [] }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
    transform(operation) {
      const { schema, route } = operation;
      const codes = Object.entries(statusesOf(route.config));
      const codesOf = (status: number) => codes.flatMap(([code, other]) => (other === status ? code : [])).join(", ");
      const failures = Object.fromEntries(codes.map(([, status]) => [status, Failure.describe(codesOf(status))]));
      return toJson({ ...operation, schema: { ...schema, response: Object.assign(failures, schema?.response) } });
    },
  };
}

export interface ConsoleOptions {
  readonly token: string;
  /** Where a proxy or a name of the operator's own leads to the console. */
  readonly url?: string | undefined;
  /** The name by which other nodes reach it. */
  readonly nodeHost?: string | undefined;
  readonly extensions?: readonly ConsoleExtension[];
  readonly log: Log;
}

/** The console's own port: its pages and its API. It listens at once, and answers once it is served an engine. */
export class ConsoleServer {
  readonly #options: ConsoleOptions;
  readonly #app: FastifyInstance;
  readonly #pages = new Set<string>();
  readonly #proxy: URL | undefined;
  readonly #names = ["localhost"];
  #services: ConsoleServices | undefined;
  readonly relays: Relays;
  url = "";

  constructor(options: ConsoleOptions) {
    this.#options = options;
    this.relays = new Relays(options.log);
    if (options.nodeHost) this.#names.push(options.nodeHost.toLowerCase());
    this.#proxy = options.url ? new URL(options.url) : undefined;
    this.#app = Fastify({
      bodyLimit: MAX_BODY_BYTES,
      ...FASTIFY_OPTIONS,
      routerOptions: { maxParamLength: 2_000 },
      frameworkErrors: (error, request, reply) => void this.#fail(error, request, reply.headers(SECURITY_HEADERS)),
    });
  }

  /** A browser sends a fragment to no server, so the token reaches no proxy's log and no Referer. */
  get link(): string {
    return `${this.#proxy?.origin ?? this.url}/#token=${encodeURIComponent(this.#options.token)}`;
  }

  /** With `orAnother`, a free port stands in for a busy one. */
  async listen(where: { readonly host: string; readonly port: number; readonly orAnother?: boolean }): Promise<void> {
    const { host, port, orAnother } = where;
    const app = this.#app;
    this.#names.push(host.toLowerCase(), ...(this.#proxy ? [this.#proxy.hostname] : []));
    await this.#route();
    try {
      await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
        if (!orAnother || error.code !== "EADDRINUSE") throw error;
        this.#options.log.warn({}, `Port ${port} is busy, so the console takes a free one.`);
        return app.listen({ host, port: 0 });
      });
    } catch (error) {
      throw new ReadbackError(
        "RB_LISTEN_FAILED",
        `${messageOf(error)}. Choose another --console-port or CONSOLE_HOST.`,
      );
    }
    const name = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
    const address = app.server.address();
    this.url = `http://${name}:${typeof address === "object" && address ? address.port : port}`;
  }

  serve(services: ConsoleServices): void {
    this.#services = services;
  }

  async close(): Promise<void> {
    this.#services = undefined;
    for (const socket of this.#app.websocketServer?.clients ?? []) socket.terminate();
    this.relays.close();
    await this.#app.close();
  }

  async #route(): Promise<void> {
    const app = this.#app;
    const { extensions = [], log } = this.#options;
    await app.register(websocket, {
      options: { maxPayload: MAX_BODY_BYTES, handleProtocols: () => SOCKET_PROTOCOL },
      errorHandler: (error, socket) => {
        log.warn({}, `A console socket was closed: ${error.message}`);
        socket.close(1011);
      },
    });
    limitPongs(app.websocketServer);
    app.addHook("onRequest", async (request, reply) => this.#admit(request, reply));
    app.setErrorHandler((error: FastifyError, request, reply) => this.#fail(error, request, reply));
    app.setNotFoundHandler(() => {
      throw new ReadbackError("RB_ROUTE_UNKNOWN", "There is no such route. See /api/openapi.json.");
    });
    await app.register((pages) => this.#servePages(pages));
    await app.register(async (api) => {
      await api.register(swagger, openApiOptions());
      api.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
      api.setSchemaErrorFormatter((errors, part) => {
        const name = { querystring: "query", params: "path", headers: "header", body: "body" }[part];
        const where = (pointer: string): string => [name, ...pointer.split("/").filter(Boolean)].join(".");
        return invalid(errors.map(({ instancePath, message }) => `${where(instancePath)}: ${message}`));
      });
      api.addHook("preValidation", async (request) => {
        const { querystring, body } = request.routeOptions.schema ?? {};
        request.body ??= {};
        const unknown = Object.keys(Object.assign({}, !querystring && request.query, !body && request.body));
        if (unknown.length > 0) throw invalid([`This route does not take ${unknown.join(", ")}`]);
      });
      api.get("/api/openapi.json", { schema: { hide: true } }, async () => api.swagger());
      const options = { contextOf: (request: FastifyRequest) => this.#contextOf(request) };
      const added = extensions.flatMap(({ routes }) => routes ?? []);
      for (const routes of [
        overviewRoutes,
        callRoutes,
        dialRoutes,
        roomRoutes,
        taskRoutes,
        writeRoutes,
        unansweredRoutes,
        ...added,
      ])
        await api.register(routes, options);
    });
  }

  /** The pages hold no data. Each file has a route of its own, so that no request ever names one. */
  async #servePages(app: FastifyInstance): Promise<void> {
    const root = packagePath("dist/pages");
    app.addHook("onRoute", ({ url }) => void this.#pages.add(url));
    if (!existsSync(root)) app.get("/", async () => "The pages are not built. Run: npm run build");
    await app.register(staticFiles, { root, wildcard: false, cacheControl: false, globIgnore: ["extensions/**"] });
    const files = (this.#options.extensions ?? []).flatMap(({ pages }) => (pages ? fileURLToPath(pages) : []));
    for (const [index, file] of files.entries())
      app.get(`/extensions/${index}.js`, (_request, reply) => reply.sendFile(basename(file), dirname(file)));
    const list = `export default ${JSON.stringify(files.map((_, index) => `/extensions/${index}.js`))};`;
    app.get("/extensions.js", (_request, reply) => reply.type("text/javascript").send(list));
  }

  /** Runs before the body is read. Whatever is not one of the pages' files needs the token, even if it does not exist. */
  #admit({ headers, routeOptions }: FastifyRequest, reply: FastifyReply): void {
    reply.headers(SECURITY_HEADERS);
    if (!isOwnHost(headers, this.#names))
      throw new ReadbackError("RB_HOST_REFUSED", "To reach the console by this name, set CONSOLE_URL to its address.");
    if (this.#pages.has(routeOptions.url ?? "")) return;
    if (!isOwnOrigin(headers, this.#proxy?.origin))
      throw new ReadbackError(
        "RB_ORIGIN_REFUSED",
        "Only the console's pages may ask. Behind a proxy, set CONSOLE_URL.",
      );
    if (!hasToken(headers, this.#options.token)) {
      reply.header("www-authenticate", "Bearer");
      throw new ReadbackError("RB_TOKEN_WRONG", "Send the console's token as: Authorization: Bearer TOKEN");
    }
    this.#ready();
  }

  #ready(): ConsoleServices {
    if (this.#services) return this.#services;
    throw new ReadbackError("RB_UNREADY", "The server is starting or stopping. Try again in a moment.");
  }

  #contextOf(request: FastifyRequest): ConsoleContext {
    const services = this.#ready();
    const { database, peers } = services;
    return {
      ...services,
      peers: hopsOf(request) > 0 ? undefined : peers,
      extensions: this.#options.extensions ?? [],
      relays: this.relays,
      campaigns: {
        list: (limit, before) => listCampaigns(database, limit, before),
        pause: (reason) => pauseCampaign(database, reason),
      },
    };
  }

  /** The log names the route, never the URL, which may hold a person's name or number. */
  #fail(error: unknown, request: FastifyRequest, reply: FastifyReply): FastifyReply {
    const message = messageOf(error);
    const code = error instanceof ReadbackError ? error.code : undefined;
    const status = code && statusesOf(request.routeOptions.config)[code];
    if (status) return reply.code(status).send({ code, message });
    const own = error instanceof Error && "statusCode" in error ? Number(error.statusCode) : 500;
    if (own < 500) return reply.code(own).send({ code: "RB_REQUEST_INVALID", message: message.slice(0, 200) });
    this.#options.log.error({ path: request.routeOptions.url }, `A console request failed: ${message}`);
    const unknown = { code: "RB_REQUEST_FAILED", message: "The request failed. See the server's log." };
    return reply.code(500).send(code ? { code, message } : unknown);
  }
}
