import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, type TestContext, test } from "vitest";
import { PHONE_RATE_HZ } from "../../src/audio/pcm.js";
import { localRecogniser, localVoice } from "../../src/cli/local-speech.js";
import { transcribe } from "../../src/cli/probes/transcribe.js";
import { loadSettings } from "../../src/cli/settings.js";
import { defineAgent, field, type SipOptions, sip, z } from "../../src/index.js";
import { Host } from "../../src/server/host.js";
import { findCall } from "../../src/store/calls.js";
import { endsAndReplays } from "../../src/testing/promises/ends-and-replays.js";
import { gatherEvidence } from "../../src/testing/promises/evidence.js";
import { freePort } from "../sip/free-port.js";
import { testDatabase } from "../support/database.js";
import { certificate, folderFor, kamailio, softphone, until } from "./sip-peers.js";

const [CALLER, OURS, STAFF] = ["+12025550143", "+12025550199", "+12025550111"];
const PASSWORD = "correct-horse-battery";
const SAYS = {
  book: "bench/audio/book.wav",
  day: "bench/audio/day.wav",
  name: "fixtures/audio/name.wav",
  yes: "fixtures/audio/yes-thats-right.wav",
};

const settings = loadSettings();
const [recogniser, voice, database] = await Promise.all([
  localRecogniser(settings),
  localVoice(settings, []),
  testDatabase(),
]);
afterAll(() => Promise.all([recogniser.close(), voice.close()]));

const GREETING = "Welcome to the clinic, where we are open from nine in the morning until five on every weekday.";

function clinic(greeting: string, name = "Robin") {
  return defineAgent({ name, greeting })
    .form("book", {
      description: "Book an appointment",
      fields: { day: field.date("Which day?"), name: field.name("What name is it under?") },
      readBack: "That's an appointment on {day} for {name}, so shall I book it?",
      perform: ({ values }) => values,
      done: "You're booked.",
    })
    .action("staff", {
      input: z.object({}),
      match: ({ text }) => (text === "0" || text === "9" ? {} : undefined),
      decide: ({ text }) => ({
        say: "One moment.",
        end: { transferTo: STAFF, warm: text === "9", summary: "It is about a toothache." },
      }),
    });
}

/** A server with the local speech models, and a view of its first call. */
async function serve(context: TestContext, options: Partial<SipOptions>, agents = { "*": clinic("Hello there.") }) {
  const [port, dataDir] = [await freePort(), folderFor(context)];
  const problems: string[] = [];
  const note = (_: object, message: string) => void problems.push(message);
  const notes: string[] = [];
  const host = new Host(
    {
      agents,
      dataDir,
      embeddings: false,
      carriers: [sip({ port, host: "127.0.0.1", allow: ["127.0.0.1"], ...options })],
      recording: { folder: join(dataDir, "recordings") },
      limits: { silencePromptSeconds: 100, maxBusyPercent: 100, maxLagMs: 60_000 },
      logger: { info: (_, message) => void notes.push(message), warn() {}, error: note },
    },
    { database: { ...database, async close() {} }, providers: { recogniser, voice, warm() {}, async close() {} } },
  );
  const seen = [];
  host.observers.add((observation) => seen.push(observation));
  const ended = [];
  host.on("call.ended", (call) => void ended.push(call));
  context.onTestFinished(() => host.close());
  context.onTestFailed(() =>
    console.log(
      problems,
      records()
        .map((record) => JSON.stringify(record))
        .join("\n"),
    ),
  );
  await host.listen({ port: 0, host: "127.0.0.1" });
  const records = () => seen.flatMap(({ type, record }) => (type === "record" ? [record] : []));
  const said = () => records().filter(({ kind, role }) => kind === "turn" && role === "agent");
  const state = () => records().findLast(({ kind }) => kind === "state")?.to;
  return {
    host,
    port,
    dataDir,
    problems,
    notes,
    records,
    said,
    calls: () => seen.flatMap(({ type, call }) => (type === "started" ? [call] : [])),
    ended: (count = 1) => until(() => ended[count - 1]),
    /** Until the agent has been heard to say it to the end, and waits for the caller. */
    asked: (words: RegExp) => until(() => state() === "listening" && words.test(said().at(-1)?.text ?? "")),
    /** Says a line, and says it again, as a person would, if the agent's next words show that it was misheard. */
    async answer(phone, line: string, words: RegExp, untilIt: "ended" | "begun" = "ended"): Promise<void> {
      for (let tries = 0; tries < 3; tries++) {
        const from = records().length;
        const since = () => records().slice(from);
        const isBegun = () =>
          untilIt === "begun" && since().some(({ kind, text }) => kind === "read-back" && words.test(text));
        phone.say(line);
        await until(() => isBegun() || (state() === "listening" && since().some(({ role }) => role === "caller")));
        if (isBegun() || words.test(said().at(-1)?.text)) return;
      }
      throw new Error(`The agent never said ${words}.`);
    },
  };
}

const loudMs = (samples: Int16Array): number => samples.filter((sample) => Math.abs(sample) > 500).length / 8;
const wordsIn = (samples: Int16Array) => transcribe(recogniser, { samples, rateHz: PHONE_RATE_HZ });

/** On a busy machine, the words may come later in what a phone has heard. */
const HEARING = { interval: 1_000, timeout: 15_000 };

describe.concurrent("baresip", () => {
  test.for([
    ["PCMU", "udp"],
    ["PCMA", "tcp"],
    ["PCMU", "tls"],
  ])(
    "interrupts, books, holds, presses a key and is transferred, in %s over %s",
    async ([codec, transport], context) => {
      const { expect } = context;
      const encrypted = transport === "tls" ? ";mediaenc=srtp-mand" : "";
      const staff = await softphone(context, `<sip:${STAFF}@127.0.0.1>;regint=0;answermode=auto${encrypted}`);
      const phone = await softphone(context, `<sip:${CALLER}@127.0.0.1>;regint=0;audio_codecs=${codec}${encrypted}`);
      const options = { tls: certificate(folderFor(context)), trunk: { uri: `127.0.0.1:${staff.port}` } };
      const server = await serve(context, options, { "*": clinic("Wrong number.", "Sam"), [OURS]: clinic(GREETING) });

      phone.command(
        "dial",
        `sip:${OURS}@127.0.0.1:${server.port + Number(transport === "tls")};transport=${transport}`,
      );
      await until(() => loudMs(phone.heard()) > 300);
      await server.answer(phone, SAYS.book, /Which day/);
      expect(server.said()[0]).toMatchObject({ estimated: true, unheard: expect.stringContaining("weekday") });
      await server.answer(phone, SAYS.day, /What name/);
      await server.answer(phone, SAYS.name, /shall I book it/, "begun");
      const before = loudMs(phone.heard());
      await until(() => loudMs(phone.heard()) > before + 300);
      phone.command("hold");
      await until(() =>
        server.said().some(({ estimated, text, unheard }) => estimated && /book it/.test(text + unheard)),
      );
      phone.command("resume");
      await server.asked(/shall I book it/);
      await server.answer(phone, SAYS.yes, /booked|anything else/);
      // This baresip stops saving what it hears at a hold.
      expect(await wordsIn(phone.heard())).toMatch(/clinic|which day|name is it/i);

      phone.command("sndcode", "0");
      expect(await phone.event("TRANSFER")).toMatchObject({ param: expect.stringContaining(STAFF) });
      const { id } = await server.ended();
      const call = await findCall(database, id);
      expect(call).toMatchObject({
        caller: CALLER,
        number: OURS,
        end_cause: "transferred",
        transfer_status: "completed",
      });
      await staff.event("CALL_ESTABLISHED");
      expect(phone.running.printed).toContain(`Set audio decoder: ${codec}`);
      expect(/SRTP is Enabled/.test(phone.running.printed)).toBe(transport === "tls");

      const evidence = await gatherEvidence(database, id, [], (await server.host.open()).agentOf(call).spec);
      expect(evidence.writes.filter(({ binding }) => binding)).toHaveLength(1);
      expect(endsAndReplays({ ...evidence, wire: [{ type: "ended", atMs: 0, leg: 1 }] })).toEqual([]);
      expect(readdirSync(join(server.dataDir, "recordings"), { recursive: true }).join()).toContain(id);
      expect(server.problems).toEqual([]);
    },
  );

  test("passes digest, and is joined to staff who hear the summary and accept it", async (context) => {
    const { expect } = context;
    const staff = await softphone(context, `<sip:${STAFF}@127.0.0.1>;regint=0;answermode=auto;audio_codecs=PCMA`);
    const phone = await softphone(context, `<sip:ann@127.0.0.1>;regint=0;auth_pass=${PASSWORD};audio_codecs=PCMU`);
    const account = { user: "ann", password: PASSWORD };
    const server = await serve(context, { allow: [], account, trunk: { uri: `127.0.0.1:${staff.port}` } });

    phone.command("dial", `sip:${OURS}@127.0.0.1:${server.port}`);
    await server.asked(/Hello/);
    phone.command("sndcode", "9");
    await staff.event("CALL_ESTABLISHED");
    await until(() => staff.heard().length > 8 * PHONE_RATE_HZ);
    await expect.poll(() => wordsIn(staff.heard()), HEARING).toMatch(/tooth/i);
    staff.command("sndcode", "1");
    // Keys pass between the two only once they are joined.
    await until(() => phone.command("sndcode", "5") ?? staff.events("CALL_DTMF_START").length > 0);

    const from = phone.heard().length;
    staff.say(SAYS.day);
    await until(() => phone.heard().length > from + 3 * PHONE_RATE_HZ);
    await expect.poll(() => wordsIn(phone.heard().slice(from)), HEARING).toMatch(/Tuesday/i);
    staff.command("hangup");
    await phone.event("CALL_CLOSED");
    expect(await findCall(database, (await server.ended()).id)).toMatchObject({ transfer_status: "completed" });
    expect(server.problems).toEqual([]);
  });

  test("calls and is called through Kamailio, where we register and pass digest", async (context) => {
    const { expect } = context;
    const pbx = `127.0.0.1:${await kamailio(context, PASSWORD)}`;
    const phone = await softphone(context, `<sip:${CALLER}@${pbx}>;regint=600;auth_pass=${PASSWORD};answermode=auto`);
    const trunk = { uri: pbx, account: { user: "desk", password: PASSWORD }, register: true };
    const server = await serve(context, { trunk, number: OURS });
    await until(() => server.notes.includes("Registered with the SIP trunk.") && /200 OK/.test(phone.running.printed));

    phone.command("dial", `sip:2025550199@${pbx}`);
    await server.asked(/Hello/);
    await server.answer(phone, SAYS.book, /Which day/);
    phone.command("hangup");
    expect(await server.ended()).toMatchObject({ direction: "inbound", caller: CALLER, number: OURS });

    await server.host.dial({ to: CALLER, reference: "visit-7", hours: ["00:00", "24:00"] });
    await phone.event("CALL_ESTABLISHED", 2);
    await server.asked(/Hello/);
    await server.answer(phone, SAYS.book, /Which day/);
    expect(server.calls()[1]).toMatchObject({ direction: "outbound", caller: CALLER, reference: "visit-7" });
    await server.host.close();
    await phone.event("CALL_CLOSED", 2);
    expect(await database.query("select status from rb.dials")).toEqual([{ status: "completed" }]);
    expect(server.problems).toEqual([]);
  });
});
