import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { type Agent, type AgentSpec, specOf } from "../agent/agent.js";
import { messageOf, ReadbackError } from "../errors.js";
import type { EvaluatedPlugin } from "../testing/eval/run.js";
import { logger } from "./options.js";
import { providerList } from "./provider-settings.js";
import { checked, type Settings } from "./settings.js";

export const DEFAULT_AGENT = "front-desk";
export const AGENT_HELP = "front-desk, collections, or a file that exports an agent or a plug-in";

const BUNDLED: Readonly<Record<string, (settings: Settings) => Promise<EvaluatedPlugin>>> = {
  async "front-desk"(settings) {
    const { frontDesk } = await import("../plugins/front-desk/index.js");
    return frontDesk({ voices: providerList("TTS", settings)[0], transferTo: settings.TRANSFER_TO });
  },
  async collections(settings) {
    const { collections, COLLECTIONS_SETTINGS } = await import("../plugins/collections/index.js");
    const warn = (message: string): void => void logger(settings).then((log) => log.error({}, message));
    return collections({ ...checked(COLLECTIONS_SETTINGS, settings), warn });
  },
};

export interface LoadedPlugin {
  /** What its agent's calls are stored under: a bundled name, or a file's whole path. */
  readonly name: string;
  /** A lone agent is a plug-in that brings nothing else. */
  readonly plugin: EvaluatedPlugin;
}

export interface LoadedAgent extends LoadedPlugin {
  readonly spec: AgentSpec;
}

export function isBundled(name: string): boolean {
  return Object.hasOwn(BUNDLED, name.toLowerCase());
}

export function isLoadable(name: string): boolean {
  return isBundled(name) || (isAbsolute(name) && existsSync(name));
}

function storedName(nameOrFile: string): string {
  return isBundled(nameOrFile) ? nameOrFile.toLowerCase() : resolve(nameOrFile);
}

function isPlugin(exported: unknown): exported is EvaluatedPlugin {
  if (typeof exported !== "object" || exported === null || "action" in exported) return false;
  const parts = ["agent", "migrations", "console", "commands", "purge"];
  return "name" in exported && typeof exported.name === "string" && parts.some((part) => part in exported);
}

export async function loadPlugin(nameOrFile: string, settings: Settings): Promise<LoadedPlugin> {
  const name = storedName(nameOrFile);
  const bundled = BUNDLED[name];
  if (bundled) return { name, plugin: await bundled(settings) };
  if (!existsSync(name)) {
    const names = Object.keys(BUNDLED).join(", ");
    throw new ReadbackError("RB_AGENT_MISSING", `"${nameOrFile}" is no agent. Name a file, or one of ${names}.`);
  }
  try {
    const { importFile } = await import("./import-file.js");
    const exported = await importFile<Agent<unknown> | EvaluatedPlugin>(name);
    if (isPlugin(exported)) return { name, plugin: exported };
    // It throws if this is no agent either.
    specOf(exported);
    return { name, plugin: { name, agent: exported } };
  } catch (error) {
    throw new ReadbackError("RB_AGENT_INVALID", `${nameOrFile}: ${messageOf(error)}`);
  }
}

export function agentOf({ name, plugin: { agent } }: LoadedPlugin): Agent<unknown> {
  if (agent) return agent;
  throw new ReadbackError("RB_AGENT_INVALID", `${name} is a plug-in with no agent. Name it in PLUGINS.`);
}

export async function loadAgent(nameOrFile: string, settings: Settings): Promise<LoadedAgent> {
  const loaded = await loadPlugin(nameOrFile, settings);
  return { ...loaded, spec: specOf(agentOf(loaded)) };
}

/** These and the ones that PLUGINS names, each loaded once, leaving out any that are `known`. */
export async function loadPlugins(
  settings: Settings,
  names: readonly string[],
  known: readonly LoadedPlugin[] = [],
): Promise<LoadedPlugin[]> {
  const loaded: LoadedPlugin[] = [];
  for (const named of [...names, ...(settings.PLUGINS ?? [])]) {
    const isLoaded = [...known, ...loaded].some(({ name }) => name === storedName(named));
    if (!isLoaded) loaded.push(await loadPlugin(named, settings));
  }
  return loaded;
}

/** The agents that AGENTS names, each loaded once. */
export async function loadRoutes(settings: Settings, main: LoadedAgent): Promise<Map<string, LoadedAgent>> {
  const routes = new Map<string, LoadedAgent>();
  for (const [key, named] of settings.AGENTS ?? []) {
    const known = [main, ...routes.values()].find(({ name }) => name === storedName(named));
    routes.set(key, known ?? (await loadAgent(named, settings)));
  }
  return routes;
}
