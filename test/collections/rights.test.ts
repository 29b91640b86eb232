import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { understanding } from "../../src/cli/probes/understand.js";
import { collectionsAgent } from "../../src/plugins/collections/agent.js";
import { hear } from "../../src/plugins/collections/conversation/rules/hear.js";
import { SYNTHETIC_ACCOUNTS } from "../../src/plugins/collections/ledger/accounts.js";
import { COLLECTIONS_SCHEMA } from "../../src/plugins/collections/migrations.js";
import { testCall } from "../../src/testing/index.js";
import { scriptedModel } from "../../src/testing/simulator/scripted-model.js";
import { sendText } from "../../src/testing/simulator/virtual-call.js";
import { startVirtualEngine } from "../../src/testing/simulator/virtual-engine.js";
import { testDatabase } from "../support/database.js";
import { ANN, ANN_PHONE, importRows, policy } from "./ledger-support.js";

const today = "2026-03-11";
const agent = () => collectionsAgent({ policy: { current: () => policy, use: async () => policy } });
const IN_FORCE = "select kind from rb.holds where released_at is null";

test("a right is stated only by a plain statement of the caller's own, with or without punctuation", () => {
  const lines = readFileSync(new URL("stance-lines.txt", import.meta.url), "utf8")
    .trim()
    .split("\n")
    .slice(1);
  const misses = lines.flatMap((line) => {
    const [stage, right, stance, said] = line.split("|");
    const usual = { stage, asked: stage === "name" ? "name" : "offer", name: "Sam Reed", today, offer: {} };
    return [said, `Um, ${said}.`, said.toLowerCase().replace(/[,.]/g, "")].flatMap((text) => {
      const { holds, mentioned } = hear({
        ...usual,
        text,
        keyed: false,
        spoken: true,
        written: false,
        outbound: false,
      });
      const isRight = stance === "stated" ? holds.includes(right) : mentioned.includes(right) && holds.length === 0;
      return isRight ? [] : `${text}: holds ${holds}, mentions ${mentioned}`;
    });
  });
  expect(misses).toEqual([]);
});

test("the probe says where the agent would ask first", async () => {
  const { answer, input } = understanding();
  const probe = (text) => answer(input.parse({ stage: "negotiation", text, today }));
  expect(await probe("my brother went bankrupt")).toEqual({ intent: "bankruptcy", asks_first: true });
  expect(await probe("I went bankrupt")).toEqual({ intent: "bankruptcy" });
});

test.each([
  ["hold", { kinds: ["attorney"] }, "attorney"],
  ["call_times", { workplace: true, standing: false }, "workplace"],
])("a model's %s is asked about, and stands if the caller hangs up", async (action, input, kind) => {
  const model = () => JSON.stringify({ proposals: [{ action, input }] });
  const holdsAfter = async (answer?: string) => {
    const { sql } = await testCall(
      agent(),
      async (call) => {
        await call.say("take it up with the gentleman downtown");
        expect(await call.hear()).toMatch(/Did you .*\?$/);
        if (answer) await call.say(answer);
      },
      { model, plugins: [COLLECTIONS_SCHEMA], from: SYNTHETIC_ACCOUNTS[0].phone },
    );
    return sql.query(IN_FORCE);
  };
  expect([await holdsAfter("no"), await holdsAfter("yes"), await holdsAfter()]).toEqual([[], [{ kind }], [{ kind }]]);
});

test("in a text, a no lifts the hold that stood meanwhile, but never one that was confirmed", async () => {
  const database = await testDatabase();
  const world = await startVirtualEngine({ agent: agent(), database, simulated: true });
  const text = async (body: string) => (await sendText(world, body, { From: SYNTHETIC_ACCOUNTS[0].phone })).join(" ");
  const open = () =>
    Promise.all(
      [IN_FORCE, "select kind from rb.staff_tasks where closed_at is null"].map((query) => database.query(query)),
    );

  expect(await text("my neighbor got laid off")).toContain("going through a hard time?");
  expect(await open()).toEqual([[{ kind: "hardship" }], [{ kind: "hardship" }]]);
  await text("no");
  expect(await open()).toEqual([[], []]);

  for (const body of ["do you have a hardship program", "yes", "my neighbor got laid off", "no"]) await text(body);
  expect(await open()).toEqual([[{ kind: "hardship" }], [{ kind: "hardship" }]]);
});

test.each([
  ["the rules", "if I pay will you stop texting me", undefined],
  ["a model", "radio silence from here on", { action: "hold", input: { kinds: ["cease"] } }],
])(
  "an opt-out that %s only suspected in a real text is held, asked about, and lifted by a no",
  async (_, body, proposal) => {
    const database = await testDatabase();
    await importRows(database, [ANN]);
    const model = (clock) => scriptedModel(clock, () => JSON.stringify({ proposals: [proposal] }));
    const world = await startVirtualEngine({ agent: agent(), database, simulated: false, ...(proposal && { model }) });
    const text = async (body: string) => (await sendText(world, body, { From: ANN_PHONE })).join(" ");

    await text("hello");
    expect(await text(body)).toContain("Did you want us to stop");
    expect(await database.query(IN_FORCE)).toEqual([{ kind: "cease" }]);
    expect(await text("no")).toContain("Please call");
    expect([await database.query(IN_FORCE), await database.query("select 1 from rb.opt_outs")]).toEqual([[], []]);
  },
);
