import { clampSample, joinSamples, type Pcm } from "./pcm.js";

/** Zero crossings of the sinc on each side, counted at the lower of the two rates. */
const HALF_WIDTH = 16;
/** The share of the lower rate's Nyquist frequency at which the filter is 6 dB down. */
const CUTOFF = 0.94;
const MAX_PHASES = 512;

interface Filter {
  readonly taps: number;
  readonly phases: number;
  readonly weights: Float32Array;
}

const filters = new Map<string, Filter>();

function designFilter(fromHz: number, toHz: number): Filter {
  const scale = Math.min(1, toHz / fromHz);
  const cutoff = toHz === 2 * fromHz ? 1 : CUTOFF;
  const half = Math.ceil(HALF_WIDTH / scale);
  const taps = 2 * half;
  const phases = Math.min(MAX_PHASES, toHz / gcd(fromHz, toHz));
  const weights = new Float32Array(phases * taps);
  for (let phase = 0; phase < phases; phase++) {
    const row = Array.from({ length: taps }, (_, tap) => {
      const distance = tap - half + 1 - phase / phases;
      const x = Math.PI * distance * scale * cutoff;
      const angle = (Math.PI * distance) / half;
      const blackman = 0.42 + 0.5 * Math.cos(angle) + 0.08 * Math.cos(2 * angle);
      return (x === 0 ? 1 : Math.sin(x) / x) * blackman;
    });
    const gain = row.reduce((sum, weight) => sum + weight, 0);
    weights.set(
      row.map((weight) => weight / gain),
      phase * taps,
    );
  }
  return { taps, phases, weights };
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

/** A muted line sends digital silence, which needs no filtering. */
function isSilent(samples: Int16Array): boolean {
  for (let i = 0; i < samples.length; i++) if (samples[i] !== 0) return false;
  return true;
}

/** Shared by every call, since it is used only inside `double`. It holds a frame with room to spare. */
const scratch = new Float64Array(512);

/**
 * Doubling runs on every frame of every call. With the cutoff at the input's own limit, each input is also an output,
 * and the filter for the one between is symmetrical. Two are filtered at a time, so that each weight is read once.
 */
function double(weights: Float32Array, count: number, output: Int16Array, at: number): void {
  const taps = 2 * HALF_WIDTH;
  for (let i = 0; i < count; i += 2) {
    let between = 0;
    let nextBetween = 0;
    let left = scratch[i] ?? 0;
    let nextRight = scratch[i + taps] ?? 0;
    for (let tap = 0; tap < HALF_WIDTH; tap++) {
      const nextLeft = scratch[i + tap + 1] ?? 0;
      const right = scratch[i + taps - 1 - tap] ?? 0;
      const weight = weights[taps + tap] ?? 0;
      between += (left + right) * weight;
      nextBetween += (nextLeft + nextRight) * weight;
      left = nextLeft;
      nextRight = right;
    }
    output[at + 2 * i] = scratch[i + HALF_WIDTH - 1] ?? 0;
    output[at + 2 * i + 1] = clampSample(between);
    if (i + 1 === count) return;
    output[at + 2 * i + 2] = scratch[i + HALF_WIDTH] ?? 0;
    output[at + 2 * i + 3] = clampSample(nextBetween);
  }
}

/** A streaming windowed-sinc resampler. Its output does not depend on how the input is cut into chunks. */
export class Resampler {
  readonly #fromHz: number;
  readonly #toHz: number;
  readonly #filter: Filter;
  #history: Int16Array;
  /** Where the next output sample falls in the history, in units of 1/toHz of an input sample. */
  #position = 0;

  constructor(fromHz: number, toHz: number) {
    this.#fromHz = fromHz;
    this.#toHz = toHz;
    const key = `${fromHz}:${toHz}`;
    this.#filter = filters.get(key) ?? designFilter(fromHz, toHz);
    filters.set(key, this.#filter);
    this.#history = new Int16Array(this.#filter.taps / 2 - 1);
  }

  push(samples: Int16Array): Int16Array {
    if (this.#fromHz === this.#toHz) return samples;
    const { taps, phases, weights } = this.#filter;
    if (this.#toHz === 2 * this.#fromHz && this.#history.length === taps - 1) return this.#pushDoubled(samples);
    const input = joinSamples([this.#history, samples]);
    const room = (input.length - taps + 1) * this.#toHz - this.#position;
    const output = new Int16Array(Math.max(0, Math.ceil(room / this.#fromHz)));
    const count = isSilent(input) ? 0 : output.length;
    for (let i = 0, position = this.#position; i < count; i++, position += this.#fromHz) {
      const start = Math.floor(position / this.#toHz);
      const row = Math.floor(((position - start * this.#toHz) * phases) / this.#toHz) * taps;
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += (input[start + tap] ?? 0) * (weights[row + tap] ?? 0);
      output[i] = clampSample(sum);
    }
    const end = this.#position + output.length * this.#fromHz;
    const used = Math.floor(end / this.#toHz);
    this.#history = input.slice(used);
    this.#position = end - used * this.#toHz;
    return output;
  }

  /** Once the history is full, every input makes two outputs. */
  #pushDoubled(samples: Int16Array): Int16Array {
    const history = this.#history;
    const output = new Int16Array(2 * samples.length);
    if (isSilent(samples) && isSilent(history)) return output;
    for (let from = 0; from < samples.length; ) {
      const count = Math.min(samples.length - from, scratch.length - history.length - 1);
      for (let i = 0; i < history.length; i++) scratch[i] = history[i] ?? 0;
      for (let i = 0; i < count; i++) scratch[history.length + i] = samples[from + i] ?? 0;
      double(this.#filter.weights, count, output, 2 * from);
      for (let i = 0; i < history.length; i++) history[i] = scratch[count + i] ?? 0;
      from += count;
    }
    return output;
  }

  /** Releases the samples that the filter still holds. Call it once, after the last push. */
  flush(): Int16Array {
    return this.push(new Int16Array(this.#fromHz === this.#toHz ? 0 : this.#filter.taps / 2));
  }
}

export function resample(audio: Pcm, rateHz: number): Pcm {
  const resampler = new Resampler(audio.rateHz, rateHz);
  return { samples: joinSamples([resampler.push(audio.samples), resampler.flush()]), rateHz };
}
