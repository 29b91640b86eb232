import type { Pcm } from "../audio/pcm.js";
import type { Work } from "./work.js";

/** About the pace of speech. */
export const SPOKEN_MS_PER_CHAR = 60;

/** A text-to-speech provider. One serves every call. */
export interface Voice {
  readonly name: string;
  /** It gives a clause only once all of it is made, so it is allowed more time for a longer one. */
  readonly batch?: boolean;
  /** Called when a call rings, to open a connection ahead of need. It must not throw. */
  warm?(): void;
  /** For one that runs on this machine, so that a node takes no more calls than it can serve. */
  work?(): Work;
  /** Starts a call's use of the voice, connecting in the background if it keeps a socket. */
  open(): Synthesis;
}

export interface Synthesis {
  /**
   * Speaks one clause, whose figures are already in words. Requests may overlap. It throws if the provider fails or
   * gives no audio, and stops when the signal aborts.
   */
  speak(request: SpeechRequest, signal: AbortSignal): AsyncIterable<SpeechChunk>;
  close(): void;
}

export interface SpeechRequest {
  readonly text: string;
  /** One of the provider's voices. A name that it does not have gets its default voice. */
  readonly voice?: string;
  /** 1 is normal. */
  readonly speed?: number;
}

/** Audio, all at one rate; or, if the provider knows them, when its next words end, counted from the clause's start. */
export type SpeechChunk = {
  /** Another voice of a list has taken over, and begins the clause again with this chunk. */
  readonly again?: boolean;
} & (
  | {
      readonly audio: Pcm;
      /** Which provider of a list spoke it. */
      readonly provider?: string;
    }
  | { readonly wordEndsMs: readonly number[] }
);

export interface ListedVoice {
  /** What an agent's `voice` takes. */
  readonly name: string;
  readonly description?: string;
  /** Another way to ask `readback voices` for it. */
  readonly shortName?: string;
}
