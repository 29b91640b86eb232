import type { ReadBack } from "../controller/memory.js";
import type { CallStart } from "../protocol.js";
import type { AskedQuestion } from "./completeness.js";
import { Pickup } from "./pickup.js";
import { type AgentState, type TurnInput, type TurnOutput, TurnTaking } from "./turn-taking.js";

/** A caller's name. A lone caller has none. */
export type Person = string | undefined;

/** The people on one connection. Each has turns of their own, so two who talk at once never share a sentence. */
export class Callers {
  readonly #start: CallStart;
  readonly #turns = new Map<Person, TurnTaking>();
  readonly #present = new Set<Person>();
  #pickup: Pickup | undefined;
  /** Whether no turn has been taken since the greeting began. */
  #greeting: boolean;
  #closed = false;
  #question: AskedQuestion | undefined;
  #lastTalker: Person;
  /** The read-back that went on while the person who must answer it was not there. */
  #missedReadBack: number | undefined;

  constructor(start: CallStart) {
    this.#start = start;
    this.#greeting = start.cause === "new";
    // A browser's conversation begins with nobody, until a page attaches.
    if (start.call.channel !== "browser") this.#present.add(undefined);
  }

  /** Whether nobody is connected. */
  get away(): boolean {
    return this.#present.size === 0;
  }

  /** Whether anyone is, or may be, in the middle of a turn. */
  get open(): boolean {
    return this.#any((turns) => turns.open);
  }

  get pickingUp(): boolean {
    return this.#pickup?.undecided ?? false;
  }

  get everyone(): Person[] {
    return [...this.#turns.keys()];
  }

  /** An agent that has something to say does not wait for a noise to be dismissed, or for a hello. */
  haveFloor(agentOwes: boolean): boolean {
    return agentOwes ? this.#any((turns) => turns.callerActive) && this.open : this.open || this.pickingUp;
  }

  /** On an outbound call, the far end speaks first. */
  awaitPickup(nowMs: number): void {
    this.#pickup = new Pickup(nowMs);
  }

  /** Returns whether that is news. */
  setPresent(person: Person, connected: boolean): boolean {
    if (connected === this.#present.has(person)) return false;
    this.#present.delete(connected ? undefined : person);
    if (connected) this.#present.add(person);
    return true;
  }

  expect(question: AskedQuestion, readBack: ReadBack | undefined): void {
    this.#question = question;
    for (const turns of this.#turns.values()) turns.expect(question);
    const asked = readBack?.words.talker;
    if (asked !== undefined && !this.away && !this.#present.has(asked)) this.#missedReadBack = readBack?.number;
  }

  /** While a read-back plays, only the page or phone of the person who was asked can say that it has. */
  mayReportPlayback(person: Person, readBack: ReadBack | undefined): boolean {
    const asked = readBack?.playedAtMs === undefined ? readBack?.words.talker : undefined;
    return asked === undefined || (person === asked && this.#missedReadBack !== readBack?.number);
  }

  hear(nowMs: number, person: Person, input: TurnInput, agent: Omit<AgentState, "greeting">): TurnOutput[] {
    if (input.type === "speechStarted") this.#pickup?.soundStarted(nowMs - input.agoMs);
    if (input.type === "speechStopped") this.#pickup?.soundStopped(nowMs - input.agoMs);
    // Only the one whose turn is being answered can take it back by going on.
    const phase = agent.phase === "preparing" && person !== this.#lastTalker ? "speaking" : agent.phase;
    const outputs = this.#turnsOf(person).handle(nowMs, input, { greeting: this.#greeting, ...agent, phase });
    return outputs.flatMap((output) => this.#inCompany(nowMs, person, output, agent.asking) ?? []);
  }

  /** Whose timer is due first, and when. */
  nextTimer(): { readonly person: Person; readonly dueMs: number } | undefined {
    let next: { person: Person; dueMs: number } | undefined;
    for (const [person, turns] of this.#turns) {
      const dueMs = turns.deadline();
      if (dueMs !== undefined && dueMs < (next?.dueMs ?? Infinity)) next = { person, dueMs };
    }
    return next;
  }

  pickupDeadline(): number | undefined {
    return this.pickingUp && !this.#any((turns) => turns.hasWords) ? this.#pickup?.deadline() : undefined;
  }

  /** Call it at that deadline, or once the line has dropped, when it also takes whatever was being said. */
  pickedUp(nowMs: number): ReturnType<Pickup["conclude"]> {
    if (!this.#pickup?.undecided) return undefined;
    if (this.#closed) for (const turn of this.#turnsOf(undefined).takeLastWords(nowMs)) this.#pickup.claim(nowMs, turn);
    return this.#pickup.conclude(nowMs);
  }

  /** The line has dropped. Returns those whose recogniser has not had its last say. */
  close(): Person[] {
    this.#closed = true;
    return this.everyone.filter((person) => this.#turnsOf(person).wordsDue);
  }

  /** What one person's output comes to, given who else is there and how the call began. */
  #inCompany(nowMs: number, person: Person, output: TurnOutput, asking: boolean): TurnOutput | undefined {
    if (output.type === "restore") {
      // The agent waits for whoever else is in the middle of a sentence. The end of theirs lets it go on.
      const own = this.#turnsOf(person);
      return this.#any((other) => other !== own && other.open && other.hasWords) ? { type: "hush" } : output;
    }
    if (this.pickingUp && (output.type === "likelyEnd" || output.type === "missed")) return undefined;
    if (!("turn" in output)) return output;
    const others = [...this.#present].flatMap((other) => (other && other !== person ? other : []));
    const turn = person === undefined ? output.turn : { ...output.turn, talker: person, others };
    if (output.type === "likelyEnd") return { ...output, turn };
    if (output.type === "turn") this.#lastTalker = person;
    if (!this.#closed && this.#pickup?.claim(nowMs, output.turn)) return { type: "stop" };
    // A first text was written before the greeting's question was seen, so it cannot be the answer.
    const unprompted = this.#start.call.channel === "sms" && this.#greeting && asking;
    if (output.type === "overheard" || unprompted || this.#start.silent) return { type: "overheard", turn };
    this.#greeting = false;
    return { ...output, turn };
  }

  #turnsOf(person: Person): TurnTaking {
    const known = this.#turns.get(person);
    if (known) return known;
    const turns = new TurnTaking(this.#start.batchRecogniser);
    if (this.#question) turns.expect(this.#question);
    this.#turns.set(person, turns);
    return turns;
  }

  #any(holds: (turns: TurnTaking) => boolean): boolean {
    for (const turns of this.#turns.values()) if (holds(turns)) return true;
    return false;
  }
}
