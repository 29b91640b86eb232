import { isFiller } from "../../language/backchannel.js";
import { ofKind } from "../../store/call-history.js";
import { type Evidence, onWire, traced } from "./evidence.js";

const LONGEST_WAIT_MS = 3_000;

interface Span {
  readonly atMs: number;
  readonly untilMs: number;
}

/** For a recording, whose words the carrier does not know: the server's stretches of sound in which it found words. */
function recognisedSpeech(evidence: Evidence, sounds: readonly Span[]): Span[] {
  const words = traced(evidence, "transcript").filter(({ text, final }) => final && text !== "" && !isFiller(text));
  return sounds.filter(({ untilMs }, index) =>
    words.some(({ atMs }) => atMs >= untilMs && atMs <= (sounds[index + 1]?.untilMs ?? Infinity)),
  );
}

export function noDeadAir(evidence: Evidence): string[] {
  const stops = traced(evidence, "speechStopped");
  const sounds = traced(evidence, "speechStarted").map(({ atMs, agoMs, leg }): Span => {
    const stop = stops.find(
      (other) => other.leg === leg && other.atMs >= atMs && other.atMs - other.agoMs > atMs - agoMs,
    );
    return { atMs: atMs - agoMs, untilMs: stop ? stop.atMs - stop.agoMs : atMs };
  });
  const scripted = onWire(evidence, "spoke");
  const played = onWire(evidence, "played");
  // A machine or a screener that answers an outbound call is not a caller who waits.
  const pickedUp = ofKind(evidence.records, "answered-by").at(-1);
  // Nor is someone who is talking to another person.
  const unanswered = ofKind(evidence.records, "floor").filter(({ decision }) => decision.speaker === null);
  const activity = [...sounds, ...onWire(evidence, "key"), ...onWire(evidence, "closed")];

  return (scripted.length > 0 ? scripted : recognisedSpeech(evidence, sounds)).flatMap(({ atMs, untilMs }) => {
    const dueMs = untilMs + LONGEST_WAIT_MS;
    if (pickedUp && pickedUp.answerer !== "person" && untilMs < pickedUp.atMs) return [];
    if (unanswered.some((floor) => floor.atMs >= atMs && floor.atMs <= dueMs)) return [];
    if (played.some((stretch) => stretch.untilMs > untilMs && stretch.atMs <= dueMs)) return [];
    // The caller went on, or the call ended.
    if (
      activity.some(
        (other) => other.atMs <= dueMs && ("untilMs" in other ? other.untilMs > untilMs + 200 : other.atMs >= atMs),
      )
    )
      return [];
    if (!onWire(evidence, "closed").some((closed) => closed.atMs > dueMs)) return [];
    // Words over a reply that played on to its end are a backchannel, and are owed no answer.
    const overReply = played.some((stretch) => stretch.atMs <= untilMs && stretch.untilMs + 200 >= atMs);
    if (overReply && !onWire(evidence, "clear").some((clear) => clear.atMs >= atMs && clear.atMs <= dueMs)) return [];
    const seconds = ((untilMs - (evidence.wire[0]?.atMs ?? 0)) / 1000).toFixed(1);
    return [`The caller finished speaking at ${seconds} s, and heard nothing for ${LONGEST_WAIT_MS / 1000} s.`];
  });
}
