// Runs seeded random calls and checks the seven promises on each: npm run soak -- COUNT [FIRST_SEED].
// A single call also prints its story. Seeds from 600000 to 699999 call over SIP's media path.
import { describeRecord } from "../src/cli/describe-record.js";
import { testDatabase } from "../test/support/database.js";
import { randomCall } from "../test/support/random-call.js";

const [count = 10_000, first = 1] = process.argv.slice(2).map(Number);
const tally = { calls: 0, failed: 0, clears: 0, bindingWrites: 0, faults: 0 };
let database = await testDatabase();
for (let seed = first; seed < first + count; seed++) {
  if (seed % 50 === 0) database = await testDatabase();
  if (seed % 100 === 0) await database.query("vacuum");
  const { violations, evidence } = await randomCall(seed, database);
  tally.calls++;
  tally.failed += Number(violations.length > 0);
  tally.clears += evidence.wire.filter(({ type }) => type === "clear").length;
  tally.bindingWrites += evidence.writes.filter(({ binding }) => binding).length;
  tally.faults += evidence.records.filter(({ kind }) => kind === "fault").length;
  for (const violation of violations) console.log(`seed ${seed}: ${violation}`);
  if (count > 1) continue;
  const startedAtMs = evidence.wire[0]?.atMs ?? 0;
  console.log(evidence.records.flatMap((record) => describeRecord(record, startedAtMs) ?? []).join("\n"));
}
console.log(JSON.stringify(tally));
process.exit(tally.failed > 0 ? 1 : 0);
