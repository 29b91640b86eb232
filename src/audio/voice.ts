import FFT from "fft.js";
import { PHONE_RATE_HZ, PIPELINE_RATE_HZ } from "./pcm.js";

const DECIMATION = PIPELINE_RATE_HZ / PHONE_RATE_HZ;
/** 40 ms are looked at, every 20 ms. */
const WINDOW = 320;
const HOP = 160;
const BINS = { perCycle: 512, from: 12, to: 128 };
/** Periods in samples. People speak at 73 to 320 Hz. Babies, dogs and birds call higher. */
const PERIOD = { shortest: 6, shortestSpoken: 25, longest: 110 };
const PITCHED = 0.22;
/** A high pitch also repeats at twice its period, so a low one must be this much the stronger. */
const LOW_OVER_HIGH = 1.3;
const UNDER_PEAK = 0.01;
const LEAST_SPOKEN_FRAMES = 3;

const HANN = Float32Array.from({ length: WINDOW }, (_, i) => Math.sin((Math.PI * i) / (WINDOW - 1)) ** 2);

// Shared by every call, since each transform is read before the next.
const fft = new FFT(BINS.perCycle);
const input = new Float64Array(BINS.perCycle);
/** Real and imaginary parts in turn. */
const output = new Float64Array(2 * BINS.perCycle);

/** The power in each bin from 190 Hz to 2 kHz. */
function spectrumOf(wave: Float32Array): Float32Array {
  input.fill(0);
  for (let i = 0; i < WINDOW; i++) input[i] = (wave[i] ?? 0) * (HANN[i] ?? 0);
  fft.realTransform(output, input);
  return new Float32Array(BINS.to - BINS.from).map((_, at) => {
    const bin = BINS.from + at;
    return (output[2 * bin] ?? 0) ** 2 + (output[2 * bin + 1] ?? 0) ** 2;
  });
}

/** How strongly the sound repeats at a speaking pitch, and at a higher one. Each is at most 1. */
function pitchesIn(spectrum: Float32Array): { low: number; high: number } {
  input.fill(0);
  // Flattening the spectrum makes a row of harmonics stand out, and a lone resonance not.
  for (let at = 0; at < spectrum.length; at++) input[BINS.from + at] = Math.cbrt(spectrum[at] ?? 0);
  fft.realTransform(output, input);
  const repeats = (period: number): number => output[2 * period] ?? 0;
  const found = { low: 0, high: 0 };
  for (let period = PERIOD.shortest; period <= PERIOD.longest; period++) {
    const here = repeats(period);
    if (here < repeats(period - 1) || here < repeats(period + 1)) continue;
    const range = period < PERIOD.shortestSpoken ? "high" : "low";
    found[range] = Math.max(found[range], here / (repeats(0) || 1));
  }
  return found;
}

/** Tells whether one sound is a person speaking, by its harmonics. Give it the sound from its start. */
export class VoiceDetector {
  readonly #wave = new Float32Array(WINDOW);
  #filled = WINDOW - HOP;
  #peakPower = 0;
  #spokenFrames = 0;
  #shrillFrames = 0;

  get isVoice(): boolean {
    return this.#spokenFrames >= Math.max(LEAST_SPOKEN_FRAMES, this.#shrillFrames);
  }

  /** Takes 16 kHz audio. */
  push(samples: Int16Array): void {
    for (let i = 0; i + 1 < samples.length; i += DECIMATION) {
      this.#wave[this.#filled++] = (samples[i] ?? 0) + (samples[i + 1] ?? 0);
      if (this.#filled < WINDOW) continue;
      this.#judge(spectrumOf(this.#wave));
      this.#wave.copyWithin(0, HOP);
      this.#filled = WINDOW - HOP;
    }
  }

  #judge(spectrum: Float32Array): void {
    const power = spectrum.reduce((sum, one) => sum + one, 0);
    this.#peakPower = Math.max(this.#peakPower, power);
    if (power < this.#peakPower * UNDER_PEAK) return;
    const { low, high } = pitchesIn(spectrum);
    if (low > PITCHED && low > high * LOW_OVER_HIGH) this.#spokenFrames++;
    else if (high > PITCHED && high > low) this.#shrillFrames++;
  }
}
