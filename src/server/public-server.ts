import Fastify, { type HTTPMethods } from "fastify";
import { messageOf, ReadbackError } from "../errors.js";
import { FASTIFY_OPTIONS } from "./port-defaults.js";
import type { PublicRoutes } from "./public-routes.js";

export interface PublicServer {
  readonly url: string;
  /** Closes the routes too. */
  close(): Promise<void>;
}

/** The public port, for a host with no Fastify app of its own. */
export async function listen(routes: PublicRoutes, where: { host: string; port: number }): Promise<PublicServer> {
  const path = routes.publicUrl ? new URL(routes.publicUrl).pathname.replace(/\/$/, "") : "";
  const app = Fastify({
    ...FASTIFY_OPTIONS,
    // Some proxies take the public URL's path off a request, and some leave it on.
    rewriteUrl({ method, url = "/" }) {
      const rest = url.slice(path.length);
      const isLeftOn = path && url.startsWith(`${path}/`);
      return isLeftOn && this.findRoute({ method: method as HTTPMethods, url: rest }) ? rest : url;
    },
  });
  await app.register(routes.plugin);
  await app.listen(where).catch((error: unknown) => {
    throw new ReadbackError("RB_LISTEN_FAILED", `${messageOf(error)}. Choose another --port or HOST.`);
  });
  return { url: routes.localUrl, close: () => routes.close().then(() => app.close()) };
}
