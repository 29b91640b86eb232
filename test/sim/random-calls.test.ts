import { testRandomCalls } from "../support/random-calls.js";

testRandomCalls(1, 40);
// Each once broke a promise: a late final, a yes over a tail that drew no reply, and a stream that dropped at once.
for (const seed of [1_002_269, 1_005_112, 1_005_817]) testRandomCalls(seed, 1);
