export const BLOCK_MS = 10;
/** Blocks that are kept: the longest comparison, the longest delay, and what is sent ahead of the caller's ear. */
const KEPT_BLOCKS = 512;
export const MAX_DELAY_BLOCKS = 80;
const LEAST_COMPARED_BLOCKS = 25;
/** Fisher's z times the root of the length: a correlation of 0.92 over 0.4 s, 0.76 over 1 s, or 0.6 over 2 s. */
const LEAST_EVIDENCE = 10;
/** Two voices may keep the same rhythm by chance, but seldom the same vowels and hisses too. */
const LEAST_TONE_CORRELATION = 0.6;
/** An echo is at least 3 dB quieter than its source. */
const MAX_GAIN = 0.84;
/** A block this far short of the echo that is due, 12 dB, shows that none came. */
export const MISSING_SHARE = 0.5;
const MAX_MISSING_SHARE = 0.05;

export interface Block {
  /** The square root of the RMS level, so that soft syllables count too. */
  readonly loudness: number;
  /** The logarithm of how often the wave crosses zero. */
  readonly tone: number;
}

interface Stretch {
  readonly loudnesses: Float64Array;
  readonly tones: Float64Array;
}

export const NOTHING: Block = { loudness: 0, tone: 0 };

/** Loudness is never below 1, so that a pause can be told from no audio at all. */
export function measure(samples: Int16Array, from: number, to: number): Block {
  let energy = 0;
  let crossings = 0;
  for (let i = from, last = samples[from] ?? 0; i < to; i++) {
    const sample = samples[i] ?? 0;
    energy += sample * sample;
    crossings += (sample ^ last) >>> 31;
    last = sample;
  }
  return { loudness: Math.sqrt(Math.sqrt(1 + energy / (to - from))), tone: Math.log(2 + crossings) };
}

/** The latest blocks of one side of the line, numbered by the clock. */
export class Envelope {
  // Numbers, since objects that were kept for five seconds would each wait for a full garbage collection.
  readonly #loudnesses = new Float64Array(KEPT_BLOCKS);
  readonly #tones = new Float64Array(KEPT_BLOCKS);
  #end = 0;

  /** One past the latest block. */
  get end(): number {
    return this.#end;
  }

  loudnessAt(index: number): number {
    return this.#read(this.#loudnesses, index);
  }

  /** Skipped blocks are empty, and later ones are forgotten. */
  set(index: number, block: Block): void {
    for (let skipped = Math.max(this.#end, index - KEPT_BLOCKS); skipped < index; skipped++) {
      this.#write(skipped, NOTHING);
    }
    this.#write(index, block);
    this.#end = index + 1;
  }

  /** The `count` blocks before `end`. */
  before(end: number, count: number): Stretch {
    const stretch = { loudnesses: new Float64Array(count), tones: new Float64Array(count) };
    for (let at = 0; at < count; at++) {
      stretch.loudnesses[at] = this.loudnessAt(end - count + at);
      stretch.tones[at] = this.#read(this.#tones, end - count + at);
    }
    return stretch;
  }

  #read(values: Float64Array, index: number): number {
    return index < this.#end && index >= this.#end - KEPT_BLOCKS ? (values[index & (KEPT_BLOCKS - 1)] ?? 0) : 0;
  }

  #write(index: number, { loudness, tone }: Block): void {
    this.#loudnesses[index & (KEPT_BLOCKS - 1)] = loudness;
    this.#tones[index & (KEPT_BLOCKS - 1)] = tone;
  }
}

/** How the agent's voice comes back. The gain is a ratio of loudnesses. */
export interface EchoPath {
  readonly delayBlocks: number;
  readonly gain: number;
}

/** The delay at which the last `count` blocks that were heard rise and fall with what was sent, if there is one. */
export function findEchoPath(sent: Envelope, heard: Envelope, count: number): EchoPath | undefined {
  const outgoing = sent.before(heard.end, count + MAX_DELAY_BLOCKS);
  const incoming = heard.before(heard.end, count);
  let best = { delayBlocks: 0, gain: Infinity, evidence: LEAST_EVIDENCE };
  for (let delayBlocks = 0; delayBlocks <= MAX_DELAY_BLOCKS; delayBlocks++) {
    const { value, slope, weight } = correlate(
      outgoing.loudnesses,
      MAX_DELAY_BLOCKS - delayBlocks,
      incoming.loudnesses,
    );
    const evidence = Math.atanh(value) * Math.sqrt(weight);
    if (weight >= LEAST_COMPARED_BLOCKS && evidence > best.evidence) best = { delayBlocks, gain: slope, evidence };
  }
  const from = MAX_DELAY_BLOCKS - best.delayBlocks;
  return best.gain <= MAX_GAIN && soundsAlike(outgoing, from, incoming, best.gain) ? best : undefined;
}

/** An echo has its source's tone, and is there whenever its source is. `outgoing` is read at `from`. */
function soundsAlike(outgoing: Stretch, from: number, incoming: Stretch, gain: number): boolean {
  const source = outgoing.loudnesses.subarray(from);
  const weights = source.map((loudness) => loudness ** 2);
  const tone = correlate(outgoing.tones, from, incoming.tones, weights);
  const missing = incoming.loudnesses.reduce(
    (sum, loudness, i) => (loudness < (source[i] ?? 0) * gain * MISSING_SHARE ? sum + (weights[i] ?? 0) : sum),
    0,
  );
  return tone.value >= LEAST_TONE_CORRELATION && missing <= tone.weight * MAX_MISSING_SHARE;
}

/** Pearson's correlation, kept short of 1, and the slope of the best line through the origin. `xs` is read at `from`. */
function correlate(xs: Float64Array, from: number, ys: Float64Array, weights?: Float64Array) {
  let weight = 0;
  let sumX = 0;
  let sumY = 0;
  let sumXX = 0;
  let sumYY = 0;
  let sumXY = 0;
  for (let i = 0; i < ys.length; i++) {
    const x = xs[from + i] ?? 0;
    // Where nothing was sent proves nothing, and would make any two sounds that start together look alike.
    if (x === 0) continue;
    const y = ys[i] ?? 0;
    const w = weights ? (weights[i] ?? 0) : 1;
    weight += w;
    sumX += w * x;
    sumY += w * y;
    sumXX += w * x * x;
    sumYY += w * y * y;
    sumXY += w * x * y;
  }
  const spreads = (weight * sumXX - sumX ** 2 + 1) * (weight * sumYY - sumY ** 2 + 1);
  return { weight, value: Math.min(0.999, (weight * sumXY - sumX * sumY) / Math.sqrt(spreads)), slope: sumXY / sumXX };
}
