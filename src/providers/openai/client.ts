import OpenAI from "openai";
import type { Endpoint, Post } from "../connections.js";

export function openAiClient({ url, key, connections }: Endpoint): OpenAI {
  return new OpenAI({
    baseURL: url,
    // The SDK insists on a key, and would otherwise send the one in the environment to whichever server this is.
    apiKey: key ?? "none",
    adminAPIKey: null,
    defaultHeaders: key ? {} : { Authorization: null },
    fetch: connections.fetch,
    // Its retries sleep for as long as the server asks, and its log quotes the stream.
    maxRetries: 0,
    logLevel: "off",
  });
}

export function postTo(
  { url, key, connections }: Endpoint,
  path: string,
  request: Omit<Post, "headers">,
): Promise<AsyncIterable<Uint8Array>> {
  return connections.post(url + path, { ...request, headers: key ? { authorization: `Bearer ${key}` } : {} });
}
