import { testRandomCalls } from "../support/random-calls.js";

testRandomCalls(1, 40);
