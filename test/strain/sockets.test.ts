import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import { Connections } from "../../src/providers/connections.js";
import { openSocket, type SocketEvents } from "../../src/providers/socket.js";
import { FASTIFY_OPTIONS } from "../../src/server/port-defaults.js";
import { eventually, startRig } from "../server/rig.js";

const MB = 1024 * 1024;
/** More than a limit and the kernel's own buffers hold together. */
const PLENTY_BYTES = 64 * MB;

const media = (bytes: number) => ({ payload: Buffer.alloc(bytes, 0xff).toString("base64") });

test.each([
  ["audio", "media", media(40_000), 100, "its media came far faster than a caller's can"],
  ["keys", "dtmf", { digit: "1" }, 3_000, "its dtmf came far faster than a caller's can"],
  ["small messages", "unheard-of", {}, 30_000, "it sent far more than a call does"],
  ["large messages", "unheard-of", media(40_000), 300, "it sent far more than a call does"],
])("a stream that floods %s is closed, and another call goes on", async (_, event, body, count, reason) => {
  const { liveCall } = await startRig();
  const [bystander, call] = [await liveCall(), await liveCall()];
  for (let sent = 0; sent < count; sent++) call.send(event, body);
  expect(await call.closed).toEqual([1008, reason]);
  bystander.frame(1);
  await eventually(() => expect(bystander.heard?.samples).toBeGreaterThan(0));
});

test("the frames that pile up in a stall of 45 s are all heard", async () => {
  const call = await (await startRig()).liveCall();
  for (let chunk = 1; chunk <= 45 * 50; chunk++) call.frame(chunk);
  await eventually(() => expect(call.heard?.samples).toBeGreaterThan(44.9 * 16_000));
});

test("a peer that pings and never reads is dropped once its answers back up", async () => {
  const { openStream, server } = await startRig();
  const { socket } = await openStream();
  socket.on("error", () => {}).pause();
  // Frames written ready-made, since masking each would take longer than the test.
  const ping = Buffer.concat([Buffer.of(0x89, 0x80 + 125, 0, 0, 0, 0), Buffer.alloc(125)]);
  const pings = Buffer.concat(Array.from({ length: 1000 }, () => ping));
  const wire = Reflect.get(socket, "_socket");
  let sent = 0;
  for (; sent < PLENTY_BYTES && wire.writable; sent += pings.length)
    await new Promise((done) => wire.write(pings, done));
  expect(sent).toBeLessThan(PLENTY_BYTES);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
});

test("a slow body has no longer than slow headers do", () => {
  // Node gives the body the longer of the two.
  expect(Fastify(FASTIFY_OPTIONS).server).toMatchObject({ requestTimeout: 15_000, headersTimeout: 15_000 });
});

async function vendor(behave: (socket: WebSocket) => void): Promise<string> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) => behave(socket.on("error", () => {})));
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function watched() {
  const seen = { open: false, messages: 0, failure: "" };
  const events: Required<SocketEvents> = {
    opened: () => Object.assign(seen, { open: true }),
    message: () => seen.messages++,
    failed: (error) => Object.assign(seen, { failure: error.message }),
  };
  return { seen, events };
}

test("a socket fails when the vendor stops reading", async () => {
  const url = await vendor((socket) => socket.pause());
  const { seen, events } = watched();
  const audio = Buffer.alloc(MB / 4);
  const socket = openSocket("vendor", { url }, events);
  await eventually(() => expect(seen.open).toBe(true));
  for (let sent = 0; sent < PLENTY_BYTES && !seen.failure; sent += audio.length) await setImmediate(socket.send(audio));
  expect(seen.failure).toBe("vendor stopped reading what it was sent.");
});

test("a vendor's huge message, or a body without end, is given up", async () => {
  const { seen, events } = watched();
  openSocket("vendor", { url: await vendor((socket) => socket.send(" ".repeat(9 * MB))) }, events);
  await eventually(() => expect(seen).toMatchObject({ messages: 0, failure: expect.stringContaining("unreadable") }));

  const piece = Buffer.alloc(MB);
  const server = createServer(async (_request, response) => {
    for (let sent = 0; sent < PLENTY_BYTES && !response.destroyed; sent += MB) response.write(piece);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const connections = new Connections();
  onTestFinished(() => connections.close().then(() => void server.close()));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const body = await connections.request(url, { signal: new AbortController().signal });
  await expect(buffer(body)).rejects.toThrow();
});
