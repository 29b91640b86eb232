import { testRandomCalls } from "../support/random-calls.js";

testRandomCalls(1, 40);
// Each once broke a promise: late finals, a voice that ran out, a yes over a tail that drew no reply, and a stream that dropped at once.
for (const seed of [1_002_269, 1_005_112, 1_005_817, 1_006_749, 1_006_759, 1_011_730]) testRandomCalls(seed, 1);
