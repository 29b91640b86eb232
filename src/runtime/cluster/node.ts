import { randomBytes, scryptSync } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Sql } from "../../agent/services.js";
import { messageOf } from "../../errors.js";
import { type Clock, within } from "../../providers/clock.js";
import type { Log } from "../../providers/log.js";
import {
  deleteNodes,
  endOrphans,
  LEASE_MS,
  listNodes,
  type NodeReport,
  type NodeRow,
  reportNode,
  witnessLoss,
} from "../../store/nodes.js";
import type { Postponed } from "../journal.js";
import { Spool } from "./spool.js";
import { type Load, Strain } from "./strain.js";

const REPORT_EVERY_MS = 1_500;
/** Each dial waits for a fresh report from every node. */
const REPORT_WHILE_DIALLING_MS = 200;
/** A node that has stopped waits no longer than this for the database. */
const LEAVE_WITHIN_MS = 3_000;

export interface NodeOptions {
  readonly dataDir: string;
  readonly maxCalls: number | undefined;
  readonly maxBusyPercent: number;
  readonly maxLagMs: number;
  readonly clock: Clock;
  readonly log: Log;
}

export interface Membership extends Load {
  readonly database: Sql;
  /** Where other nodes reach this one. Without a host, it is the address that the database sees. */
  readonly address: { readonly host: string | undefined; readonly port: number; readonly consolePort?: number };
  /** The agents that can take a real call here, and so may be dialled for. */
  readonly agents?: readonly string[];
  /** What must be the same on every node. */
  readonly secrets: readonly string[];
  store(item: Postponed): Promise<void>;
  /** Has another node keep an item on its own disk. */
  tell?(peer: NodeRow, item: Postponed & { kind: "heard" }): Promise<void>;
}

/** This server among the others on its database: whether it has room, who else is there, and what it has yet to store. */
export class Node {
  readonly id = randomBytes(6).toString("hex");
  readonly spool: Spool<Postponed>;
  /** The other living nodes, as of the last heartbeat. */
  peers: readonly NodeRow[] = [];
  draining = false;
  /** Those that this node's row may name as its peers. */
  #witnesses: readonly NodeRow[] = [];
  readonly #options: NodeOptions;
  #strain: Strain | undefined;
  #member: (Membership & { readonly disk: string; readonly fingerprint: string }) | undefined;
  #databaseAheadMs = Number.NaN;
  #inTouchSinceMs: number | undefined;
  #reportedAtMs = 0;
  #dialling = false;
  #sweptAtMs = 0;
  /** Whether an earlier process may have left something in the spool. */
  #inherited = true;
  #catchingUp: Promise<void> | undefined;
  #heartbeats: Promise<unknown> = Promise.resolve();
  #cancelHeartbeat = (): void => {};
  #stopped = false;
  readonly #complaints = new Map<string, string>();

  constructor(options: NodeOptions) {
    this.#options = options;
    this.spool = new Spool(join(options.dataDir, "unstored"), this.id, options);
  }

  /** Whether one more call would be past a limit. With no call to protect, lag turns nobody away. */
  get full(): boolean {
    const { maxCalls = Infinity, maxBusyPercent, maxLagMs } = this.#options;
    const calls = this.#member?.liveCalls() ?? 0;
    const mostCalls = Math.min(maxCalls, this.#strain?.mostCalls(maxBusyPercent) ?? Infinity);
    return calls >= mostCalls || (calls > 0 && (this.#strain?.lagMs ?? 0) > maxLagMs);
  }

  /** Whether it could carry one more after the calls that it has answered, but not yet connected. */
  hasRoomAfter(expected: number): boolean {
    const calls = (this.#member?.liveCalls() ?? 0) + expected;
    return this.open && calls < (this.#strain?.mostCalls(this.#options.maxBusyPercent) ?? Infinity);
  }

  async turnToAnswer(): Promise<void> {
    await this.#strain?.turnToAnswer(this.#options.maxBusyPercent);
  }

  get open(): boolean {
    return !this.draining && !this.full;
  }

  get cutOff(): boolean {
    return this.#options.clock.nowMs() - this.#reportedAtMs > 2 * REPORT_EVERY_MS;
  }

  /** Resolves to whether every peer now knows that this disk has a text from the number, and so would not dial it. */
  async tellPeers(phone: string): Promise<boolean> {
    const item = { kind: "heard", node: this.id, phone } as const;
    const told = await Promise.allSettled(this.#witnesses.map((peer) => this.#member?.tell?.(peer, item)));
    return told.every(({ status }) => status === "fulfilled");
  }

  /** The least busy other node that takes new calls. */
  get overflowNode(): NodeRow | undefined {
    return this.peers.filter(({ state }) => state === "open").sort((a, b) => a.calls - b.calls)[0];
  }

  /** Resolves once the other nodes can see this one, and it has tried to store what its disk held. */
  async join(membership: Membership): Promise<void> {
    const fingerprint = scryptSync(membership.secrets.join("\n"), "readback", 4, { N: 4096 }).toString("hex");
    this.#member = { ...membership, disk: await this.spool.disk(), fingerprint };
    this.#strain = new Strain(this.#options.clock, membership);
    await this.#heartbeat();
    await this.#catchingUp;
    await this.#heartbeat();
  }

  drain(): Promise<void> {
    this.draining = true;
    return this.#heartbeat();
  }

  /** The row stays if anything is unstored, so that dialling waits for the next server on this disk. */
  async leave(): Promise<void> {
    const member = this.#member;
    this.#stopped = true;
    this.#cancelHeartbeat();
    this.#strain?.stop();
    if (!member) return;
    const left = async (): Promise<boolean> => {
      await Promise.all([this.#heartbeats, this.#catchingUp]);
      if (this.spool.hasPostponed) await this.#catchUp(member, []);
      if (this.#inherited || this.spool.storedUntilMs < Infinity) return false;
      await deleteNodes(member.database, [this.id]);
      return true;
    };
    if (await within(this.#options.clock, LEAVE_WITHIN_MS, left()).catch(() => false)) return;
    this.#options.log.warn({}, "Dialling may wait until a server is started on this DATA_DIR again.");
  }

  /** One at a time, so that an older report cannot replace a newer. */
  #heartbeat(): Promise<void> {
    const heartbeat = this.#heartbeats.then(async () => {
      if (this.#stopped || !this.#member) return;
      try {
        await within(this.#options.clock, LEASE_MS, this.#report(this.#member));
        if (this.#complaints.delete("database")) this.#options.log.info({}, "The database is back.");
      } catch (error) {
        this.#inTouchSinceMs = undefined;
        this.#complain("database", `The database is away, so opt-outs are kept on disk: ${messageOf(error)}`, "once");
      }
      this.#cancelHeartbeat();
      const delayMs = this.#dialling ? REPORT_WHILE_DIALLING_MS : REPORT_EVERY_MS;
      if (!this.#stopped) this.#cancelHeartbeat = this.#options.clock.after(delayMs, () => void this.#heartbeat());
    });
    this.#heartbeats = heartbeat;
    return heartbeat;
  }

  async #report(member: Membership & Pick<NodeRow, "disk" | "fingerprint">): Promise<void> {
    const { clock, log } = this.#options;
    const { database, address, disk, fingerprint } = member;
    // The report vouches for the moment that it was made, since an outage can hold it up on its way.
    const settledAtMs = Math.min(clock.nowMs(), this.spool.storedUntilMs) + this.#databaseAheadMs;
    const peers = member.tell ? this.peers : [];
    this.#witnesses = [...new Map([...this.#witnesses, ...peers].map((peer) => [peer.id, peer])).values()];
    const report: NodeReport = {
      ...address,
      id: this.id,
      name: hostname(),
      disk,
      fingerprint,
      console_port: address.consolePort ?? null,
      state: this.draining ? "draining" : this.full ? "full" : "open",
      calls: member.liveCalls(),
      agents: member.agents ?? [],
      peers: peers.map(({ id }) => id),
      settledAtMs: Number.isFinite(settledAtMs) && !this.#inherited ? settledAtMs : undefined,
    };
    const { databaseMs, dialling } = await reportNode(database, report, clock.nowMs());
    this.#dialling = dialling;
    this.#witnesses = peers;
    const nowMs = clock.nowMs();
    this.#databaseAheadMs = databaseMs - nowMs;
    if (this.#inTouchSinceMs === undefined || nowMs - this.#reportedAtMs > LEASE_MS) this.#inTouchSinceMs = nowMs;
    this.#reportedAtMs = nowMs;
    // Just after an outage, every other node looks dead.
    const canJudge = nowMs - this.#inTouchSinceMs > LEASE_MS;

    const others = (await listNodes(database)).filter(({ id }) => id !== this.id);
    this.peers = others.filter(({ alive }) => alive);
    if (this.peers.some((peer) => peer.fingerprint !== fingerprint))
      this.#complain("secrets", "Another node has other secrets. Set one TWILIO_AUTH_TOKEN and CONSOLE_TOKEN on all.");
    const lost = others.filter(({ alive, witnessed, peers }) => !alive && !witnessed && peers.includes(this.id));
    for (const { id } of lost) await witnessLoss(database, id);
    const predecessors = others.filter((other) => !other.alive && other.disk === disk).map(({ id }) => id);
    if (!this.#stopped && (this.#inherited || this.spool.hasPostponed || predecessors.length > 0)) {
      this.#catchingUp ??= this.#catchUp(member, predecessors).finally(() => {
        this.#catchingUp = undefined;
      });
    }
    if (!canJudge || nowMs - this.#sweptAtMs < LEASE_MS) return;
    this.#sweptAtMs = nowMs;
    for (const call of await endOrphans(database)) log.warn({ call }, "The call's node has gone, so it was ended.");
  }

  async #catchUp({ database, store }: Membership, predecessors: readonly string[]): Promise<void> {
    try {
      const living = this.peers.map(({ id }) => id);
      const { stored, failures } = await this.spool.empty(living, store);
      if (stored > 0) this.#options.log.info({ stored }, "What was kept on disk is now stored.");
      if (failures.length > 0) throw new Error(failures[0]);
      if (predecessors.length > 0) await deleteNodes(database, predecessors);
      this.#inherited = false;
      this.#complaints.delete("spool");
    } catch (error) {
      this.#complain("spool", `Nobody will be dialled until this is stored: ${messageOf(error)}`);
    }
  }

  /** Logs a standing fault when it begins and, unless `once`, when its reason changes. */
  #complain(topic: string, message: string, once?: "once"): void {
    const earlier = this.#complaints.get(topic);
    if (earlier === undefined || (!once && earlier !== message)) this.#options.log.error({}, message);
    this.#complaints.set(topic, message);
  }
}
