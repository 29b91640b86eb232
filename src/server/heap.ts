import { setFlagsFromString } from "node:v8";

/**
 * Left alone, V8 lets garbage pile up to three times the live heap before it collects, and every request to a vendor
 * leaves some. That would be most of the memory that a call adds.
 */
export function collectGarbageSooner(): void {
  setFlagsFromString("--heap-growing-percent=35");
}
