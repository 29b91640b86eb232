import { PHONE_RATE_HZ } from "../../audio/pcm.js";
import type { Endpoint } from "../connections.js";
import { type AudioBody, httpVoice, speedWithin } from "../http-voice.js";
import type { ListedVoice, SpeechRequest, Voice } from "../voice.js";

const NAME = "deepgram";
/** How long a call's requests run, for each second of the call. */
const EXPECTED_REQUEST_MS = 110;
/** Requests queue for many places far less than for one model, so their time weighs less in admission. */
const WEIGHT = 0.5;

/** Aura-2's English voices. */
export const AURA_VOICES: readonly ListedVoice[] = `
  amalthea andromeda apollo arcas aries asteria athena atlas aurora callista cora cordelia delia draco electra harmonia
  helena hera hermes hyperion iris janus juno jupiter luna mars minerva neptune odysseus ophelia orion orpheus pandora
  phoebe pluto saturn selene thalia theia vesta zeus`
  .trim()
  .split(/\s+/)
  .map((shortName) => ({ name: `aura-2-${shortName}-en`, shortName }));

/** Takes a full name, such as `aura-2-thalia-en`, or just `thalia`. */
function voiceNamed(wanted: string): string | undefined {
  return AURA_VOICES.find(({ name, shortName }) => [name, shortName].includes(wanted.toLowerCase()))?.name;
}

/**
 * Aura-2 by streamed REST. Its socket allows 20 flushes a minute, has one voice, and does not label its audio, so it
 * cannot take overlapping sentences.
 */
export function auraVoice(options: Endpoint & { readonly model: string; readonly concurrency: number }): Voice {
  /** The first `concurrency` are running. The rest are in the order that their audio is needed. */
  const line: { readonly dueMs: number; start(): void }[] = [];
  let requestMs = 0;

  function startNext(): void {
    for (const { start } of line.slice(0, options.concurrency)) start();
  }

  function request({ text, voice = "", speed }: SpeechRequest, signal: AbortSignal): Promise<AudioBody> {
    const query = new URLSearchParams({
      model: voiceNamed(voice) ?? voiceNamed(options.model) ?? options.model,
      encoding: "linear16",
      sample_rate: String(PHONE_RATE_HZ),
      container: "none",
      mip_opt_out: "true",
    });
    const pace = speedWithin(speed, 0.7, 1.5);
    if (pace !== undefined) query.set("speed", String(pace));
    const headers = { authorization: `Token ${options.key}` };
    return options.connections.request(`${options.url}/v1/speak?${query}`, { headers, json: { text }, signal });
  }

  async function* inTurn(speech: SpeechRequest, signal: AbortSignal, dueMs: number): AudioBody {
    signal.throwIfAborted();
    let start = (): void => {};
    const turn = new Promise<void>((resolve) => {
      start = resolve;
    });
    const place = { dueMs, start };
    let startedAtMs: number | undefined;
    // An aborted reader may never come back for more, so its place is given up from here.
    const leave = (): void => {
      start();
      if (!line.includes(place)) return;
      line.splice(line.indexOf(place), 1);
      if (startedAtMs !== undefined) requestMs += performance.now() - startedAtMs;
      startNext();
    };
    signal.addEventListener("abort", leave);
    line.splice(line.findLastIndex((other, at) => at < options.concurrency || other.dueMs <= dueMs) + 1, 0, place);
    startNext();
    try {
      await turn;
      startedAtMs = performance.now();
      yield* await request(speech, signal);
    } finally {
      signal.removeEventListener("abort", leave);
      leave();
    }
  }

  const voice = httpVoice({ ...options, name: NAME, rawRateHz: PHONE_RATE_HZ }, inTurn);
  const share = WEIGHT / options.concurrency;
  return { ...voice, work: () => ({ busyMs: requestMs * share, expectedMs: EXPECTED_REQUEST_MS * share }) };
}
