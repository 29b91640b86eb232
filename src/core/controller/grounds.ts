import { stemmer } from "stemmer";
import { type Part, partsOf, spelledOut } from "../../language/assertions.js";
import { PAST, STATUS } from "../../language/claim-words.js";
import type { Claim } from "../../language/claims.js";
import { YES } from "../../language/common-words.js";
import { type Detail, findDetails } from "../../language/details.js";
import { matchesOf, pattern, plain } from "../../language/plain-text.js";
import { deedsIn, type Evidence, holds, type Statement, stemsOf } from "./evidence.js";

const LIGHT_VERB =
  /^(?:g[eo]t\w*|ha[vd]\w*|put\w*|ma[dk]\w+|t[ao]\w?k\w*|went|gone?|c[ao]me|do|be|in|on|for|at|it is|works)$/;
/** Names that fit what almost any write made, and then those that fit unless the caller has just asked for one. */
const ANY_RECORD = stemsOf(
  "appointment booking reservation visit request details system confirmation cancellation time number",
);
const POLITE = stemsOf(
  "thanks like want need make sure check know tell repeat say again great anything else confirm done set booked",
);
const USUAL_RECORD = stemsOf(
  "order slot spot place table room seat message team office staff calendar schedule change date",
);
const DATES = /^(?:scheduled|set|booked|due|expected|came|owe|arriv\w+)$/;
const GETS = /^(?:get|receiv|hav|see)/;
const REQUESTS = /\b(?:please|(?:can|could|would|will) (?:you|i|we)|like|want|need|add|make|also)\b/i;
const COMMANDS = pattern(
  `^(?:please |(?!i |we |it |thanks |got |love |is |and |so |but |yes |no |well |um |uh )\\w+ (?:it|me|my|that|them
  |the|an?|us|our)\\b)`,
);
const SECOND = /\b(?:another|second|extra|additional)\b/;
const ANOTHER = /\b(?:another|second|extra|additional|also|too|as well)\b/;
const ASKS = pattern(
  `\\?|^\\W*(?:(?:so|and|um|uh|hi|hey|okay)\\W+)*(?:is|are|am|was|were|has|have|do|does|did|can|could|will|would
  |wh\\w+|how)\\b`,
  "i",
);
const ASKS_IF_DONE =
  pattern(`^(?:(?:so|and|okay) )?(?:(?:is|are|am|was|were|has|have)(?! you (?:open|ready|there|done))|i am|it is
  |that is|my|you)\\b.*?
  \\b(?<verb>${STATUS}|(?:book|confirm|cancell?|schedul|reserv|receiv|shipp|approv|refund|fix|finish|process|updat
  |chang|arriv)ed|sent|paid|done|(?:in|back)$)\\b
  |^(?:(?:so|and|okay) )?did (?!i\\b).*?\\b(?<base>through|come|get my|book|cancel|send|ship|arrive|receive|refund
  |change|update)\\b`);
const ASKS_OWN =
  pattern(`^(?:(?:so|and|okay) )?(?:(?:where|when|how|what) (?:is|are|was|did|will)|is|are|was|has|have|did)\\b
  (?!.*\\b(?:allowed|welcome|okay|ok|safe|normal|serious|best|options?|accepted|required|needed|enough)\\b).*\\b(?:my
  |our)\\b`);
/** A clause about the thing just asked after, unless it only weighs the question. */
const TELLS =
  pattern(`^(?:by|about|around|in|at|on|next|tomorrow|today|tonight|\\w+day)\\b(?!.*\\b(?:that|case|meantime|general
  |all)\\b)
  |^(?:it|they|he|she) (?!(?:is |are |was )?(?:not |very |so |quite |always )?(?:may|might|could|would|can
  |should help|depends|sounds|(?:looks|seems) like|varies|helps|usually|often
  |best|better|hard|difficult|tough|possible|worth|important|normal|natural|common|understandable|okay|something
  |up to|frustrating|an? (?:good|fair|great)|will (?:be able|know|have|need))\\b)\\w+ \\w`);
const AGREES = pattern(
  `^(?:${YES}|correct|absolutely|indeed|definitely|certainly|of course
  |(?:it|that|you|they|i|we) (?:sure |certainly )?(?:is|are|was|has|have|did)(?: right| correct| indeed)?$)`,
);
const ABOUT_THE_CALLER = pattern(
  `\\b(?:(?:the|this) (?:caller|customer|patient|guest|client|member)(?:'s| is| has| was| owes| \\w+ed)|(?:caller
  |customer)'s|^their|^his|^her|(?:order|ticket|booking) #?\\w*\\d)`,
  "i",
);
const IS_STATUS = pattern(`^${STATUS}`);
const IS_PAST = pattern(`\\b${PAST}`);
const PEOPLE = /\b(?:we|you|(?:caller|customer|patient|guest|client|member)s?)\b/i;
const INSTRUCTS = /^\W*(?:you|never|do not|don't|always|tell|say|ask|offer|confirm|let|help|take|book)\b/i;

/** "I've put the refund through" names its deed after the verb. */
function deedOf({ verb, part }: Claim): string | undefined {
  if (verb === undefined) return undefined;
  if (verb === "confirmed" && part.words.includes("cancellation")) return "cancel";
  return LIGHT_VERB.test(verb) ? (deedsIn(part.words)[0] ?? "book") : deedsIn(verb)[0];
}

/** What of the listener's a clause is about, as the "hotel" of "your hotel is confirmed". */
function subjectOf(words: string): string[] {
  return [...stemsOf(/\byour (.*?) (?:is|are|was|has|will)\b/.exec(words)?.[1] ?? "")];
}

const mention = (statements: readonly Statement[], stem: string): boolean =>
  statements.some(({ stems }) => stems.has(stem));

function followsFromWrite(
  claim: Claim,
  details: readonly Detail[],
  { writes, records, prompt, heard, lastTurn }: Evidence,
): boolean {
  const { verb, part } = claim;
  const deed = deedOf(claim);
  const requests = lastTurn.filter(
    ({ parts }) => !parts.some(({ words }) => /^(?:so |and )?(?:is|am|are|was|has|have|did|wh\w+)\b/.test(words)),
  );
  const things = stemsOf(
    matchesOf(/\b(?:your|an?|the|will have) (\w+(?: \w+)?)/g, part.words)
      .map(([, noun]) => noun)
      .join(" "),
  );
  const own = stemsOf(verb ?? "");
  return writes.some(({ deeds, statements }) => {
    const known = [...statements, ...records];
    const isNamed = deed ? deeds.includes(deed) : [...own].every((stem) => mention(statements, stem));
    if (deeds.length === 0 || !isNamed || !details.every((detail) => holds(known, detail))) return false;
    if (ANOTHER.test(part.words) && writes.length < 2 && (deeds[0] === deed || SECOND.test(part.words))) return false;
    // "Done!" answers what was last asked for, which may be something else.
    const isNew = ({ text, stems }: Statement): boolean =>
      deedsIn(text).some((other) => !deeds.includes(other) && other !== "book" && other !== "call") ||
      !findDetails(text).every((detail) => holds(known, detail)) ||
      ((REQUESTS.test(text) || COMMANDS.test(plain(text))) &&
        [...stems].some((stem) => !mention(known, stem) && !POLITE.has(stem) && !ANY_RECORD.has(stem)));
    const isVague =
      details.length === 0 && ![...stemsOf(part.words)].some((stem) => !own.has(stem) && mention(known, stem));
    if ((deed === "done" || deed === "confirm" || isVague) && requests.some(isNew)) return false;
    return [...stemsOf(part.words)].every((stem) => {
      if (own.has(stem) || ANY_RECORD.has(stem) || mention(known, stem)) return true;
      if (mention(requests, stem)) return false;
      return (
        (verb !== undefined && !things.has(stem)) ||
        USUAL_RECORD.has(stem) ||
        (mention([...prompt.slice(0, 1), ...heard], stem) && things.has(stem))
      );
    });
  });
}

/** Whether the statements say the same: the claim's verb, its details, and half of its other words. */
function restates(
  claim: Claim,
  details: readonly Detail[],
  statements: readonly Statement[],
  isParticular: boolean,
  asked: readonly Statement[] = [],
): boolean {
  const { verb, part } = claim;
  const exactly = isParticular && !claim.future;
  const alike = statements.filter(({ parts }) =>
    parts.some((other) => other.negated === part.negated && other.mood === "asserts"),
  );
  const deed = deedOf(claim);
  const isUnheardOf =
    subjectOf(part.words).some((stem) => !ANY_RECORD.has(stem)) &&
    !subjectOf(part.words).some((stem) => mention(statements, stem));
  const saysVerb = ({ parts }: Statement): boolean =>
    parts.some(({ words, mood, negated }) => {
      if (mood !== "asserts" || negated !== part.negated || verb === undefined) return false;
      if (isUnheardOf && subjectOf(words).length > 0) return false;
      if (` ${words} `.includes(` ${verb} `)) return true;
      const forms = words.split(" ").filter((word) => !exactly || /ed$|^sent$|^paid$/.test(word));
      return forms.some(
        (word) =>
          stemmer(word) === stemmer(verb) ||
          (deed !== undefined && !LIGHT_VERB.test(verb) && deedsIn(word)[0] === deed),
      );
    });
  const own = stemsOf(verb ?? "");
  const others = [...stemsOf(part.words)].filter((stem) => !own.has(stem));
  const shared = others.filter((stem) => mention(alike, stem)).length;
  const hasDetail = details.some(({ keys }) => keys.length > 0);
  // A record that gives a thing's date says when it is due, in whatever words.
  const isImplied =
    (isParticular && hasDetail && (shared > 0 || others.length === 0 || claim.future) && DATES.test(verb ?? "")) ||
    (claim.future && GETS.test(verb ?? ""));
  if (verb !== undefined && !isImplied && !alike.some(saysVerb)) return false;
  if (!details.every((detail) => holds(alike, detail))) return false;
  if (hasDetail && isParticular) return true;
  // An order that has "shipped" is "on its way", but a label that the record never names is not.
  const isOther = (deed === "send" && !others.some((stem) => mention(asked, stem))) || ANOTHER.test(part.words);
  if (isOther && exactly && shared === 0 && others.length > 0) return false;
  if (verb !== undefined && exactly) return shared * 2 + 1 >= others.length - 1;
  if (verb === undefined) {
    const predicate = [...stemsOf(/ (?:is|are) (.*)/.exec(part.words)?.[1] ?? "")];
    const known = predicate.filter((stem) => mention(alike, stem)).length;
    if (/ (?:is|are) /.test(part.words) && predicate.length === 0 && !hasDetail) return false;
    return (
      shared * 2 + Number(isParticular && shared > 1) > others.length ||
      (known > 0 && known * 2 + Number(hasDetail) > predicate.length)
    );
  }
  const isAboutPeople = alike.some(saysVerb) && alike.some(({ text }) => isParticular || PEOPLE.test(text));
  return shared * 2 >= others.length && (shared > 0 || isAboutPeople);
}

export function isBorneOut(
  claim: Claim,
  details: readonly Detail[],
  evidence: Evidence,
  isConditional: boolean,
): boolean {
  if (evidence.writes.length > 0 && followsFromWrite(claim, details, evidence)) return true;
  const { scope, future } = claim;
  const hasLooked = evidence.findings.length > 0 && /^(?:found|checked|looked|searched|pulled)$/.test(claim.verb ?? "");
  if (scope === "deed") return hasLooked || restates(claim, details, evidence.findings, true);
  const deed = deedOf(claim);
  const told = evidence.prompt.filter(
    ({ text }) => !INSTRUCTS.test(text) || /^you(?:'re| are) (?:speaking|talking)/i.test(text),
  );
  const particular = [
    ...evidence.records,
    ...told.filter(({ text, parts }) => ABOUT_THE_CALLER.test(text) && parts.every(({ mood }) => mood === "asserts")),
  ];
  // A tool need not name the thing that it was asked about.
  const asked = evidence.findings.length > 0 ? evidence.lastTurn.filter(({ text }) => ASKS_OWN.test(plain(text))) : [];
  if (restates(claim, details, particular, true, asked)) return true;
  const changes = ["book", "order", "cancel", "move"].includes(deed ?? "");
  // What follows a write for everyone, such as a text to confirm it, follows this one.
  const isGeneral =
    isConditional || (scope === "rule" && !changes) || (future && !changes && evidence.writes.length > 0);
  const general = claim.verb === undefined ? evidence.prompt : told;
  const subject = subjectOf(claim.part.words);
  const isAbout = ({ stems }: Statement): boolean =>
    claim.verb !== undefined || subject.every((stem) => stems.has(stem));
  if (isGeneral && general.filter(isAbout).some((statement) => restates(claim, details, [statement], false)))
    return true;
  // "You will be charged $25 if you cancel late" gives a rule by its figure, whatever the verb.
  const terms = details.filter(({ kind, keys }) => keys.length > 0 && kind !== "day" && kind !== "time");
  const stems = [...stemsOf(claim.part.words.replace(claim.verb ?? "", ""))];
  const givesTerm = (statement: Statement): boolean =>
    terms.every((term) => holds([statement], term)) &&
    (isConditional || stems.some((stem) => statement.stems.has(stem)));
  const isImpersonal =
    !/^(?:your?|i)\b/.test(claim.part.words) && !/\b(?:has|have|was|were|is been)\b/.test(claim.part.words);
  if (terms.length > 0 && (isImpersonal || (scope === "rule" && isConditional)) && told.some(givesTerm)) return true;
  // Callers know what has befallen them, but not how the business's records stand.
  const volunteered = evidence.heard.filter(
    ({ text, parts }) => !ASKS.test(text) && !REQUESTS.test(text) && !COMMANDS.test(parts[0]?.words ?? ""),
  );
  const isOwnDoing = claim.part.words.replace(/ (?:have|already|just)\b/g, "").startsWith(`you ${claim.verb}`);
  const namesDeed = deed !== undefined && deedsIn(claim.part.words).length > 0;
  const isRecord = future || (!isOwnDoing && (namesDeed || IS_STATUS.test(claim.verb ?? "")));
  const named = subject.every(
    (stem) => mention(volunteered, stem) || !(ANY_RECORD.has(stem) || USUAL_RECORD.has(stem)),
  );
  if (isRecord || !named) return false;
  // Their own news may come back with another verb: "I rebooted it", "You've restarted it".
  const teller = isOwnDoing ? "i" : /^(?:he|she|they)\b/.exec(claim.part.words)?.[0];
  const retells = (news: Statement): boolean =>
    evidence.lastTurn.includes(news) &&
    news.parts.some(({ words }) => words.startsWith(`${teller} `) && IS_PAST.test(words)) &&
    details.every((detail) => holds([news], detail)) &&
    (stems.length === 0 || stems.some((stem) => news.stems.has(stem)));
  return volunteered.some(retells) || restates(claim, details, volunteered, true);
}

export function saysYes(parts: readonly Part[]): boolean {
  return AGREES.test(parts[0]?.words ?? "");
}

/** What is a claim only as an answer: a yes to "Is my car ready?", or what is told of "it" after "Where is it?". */
export function claimsInAnswer(parts: readonly Part[], lastTurn: readonly Statement[]): Claim[] {
  const asksOwn = lastTurn.some(({ text }) => ASKS_OWN.test(spelledOut(plain(text))));
  const told = parts.filter(({ mood, words }) => asksOwn && mood === "asserts" && TELLS.test(words));
  return [
    ...told.map((part): Claim => ({ part, verb: undefined, scope: "rule", future: false })),
    ...(saysYes(parts) ? agreedTo(lastTurn) : []),
  ];
}

function agreedTo(lastTurn: readonly Statement[]): Claim[] {
  return (lastTurn.at(-1)?.parts ?? []).flatMap(({ words }): Claim[] => {
    const { base, verb = base } = ASKS_IF_DONE.exec(words)?.groups ?? {};
    if (
      !verb ||
      !ASKS.test(lastTurn.at(-1)?.text ?? "") ||
      /^(?:is|are) .*\b(?:in stock|good for|clear|due)\b/.test(words)
    )
      return [];
    const said = /^(?:through|come|get my|in|back)$/.test(verb) ? "received" : verb;
    return partsOf(`it is ${said}`).map((part) => ({ part, verb: said, scope: "case", future: false }));
  });
}

/** Terms of trade, each with the other ways to say it. A model that brings one up needs it from a source. */
const TERMS = [
  "refund\\w*|money back|return(?:s|ed|able)?(?! (?:your|the|a) call| to\\b| trip| flight)|exchanges?(?! details| info| names| numbers)",
  "price match\\w*|(?:match|beat) (?:\\w+ ){0,3}(?:competitor|price)\\w*",
  "financing|payment plans?|instal+ments?",
  "contracts?|commitment|obligation",
  "cancel (?:\\w+ ){0,2}any ?time",
  "insured|licensed|certified|bonded|accredited",
  "lifetime|for life",
  "unlimited",
  "(?:open|clos\\w+) .*(?:holidays?|christmas|thanksgiving|easter|new year)",
].map((words) => pattern(`\\b(?:${words})\\b`));
/** These hold only for what they are given on: a warranty on frames is none on lenses. */
const NARROW_TERMS = [
  "warrant(?:y|ies|ied)|guarantee[ds]?|covered for",
  "discount\\w*|on sale|promotion\\w*|coupons?|vouchers?|half (?:price|off)|two for one|special offers?|(?:percent|\\d+) off",
].map((words) => pattern(`\\b(?:${words})\\b`));
const FILLS_TERMS = stemsOf(
  `offer provide come cover include carry available full fully policy work item purchase option accept receive
  percent day week month year`,
);
const FREE = pattern(`\\b(?:(?<!(?:feel|(?:you|we) are|i am|gluten|sugar|toll|hands|smoke|nut|dairy|stress|pain
  |hassle) )free(?! to\\b)|avoid (?:an?|the|any) (?:fee|charge)|complimentary|on the house|waive[ds]?|included
  |(?:no|without|not (?:\\w+ ){0,2}(?:an?|any)) (?:\\w+ ){0,2}(?:fees?|fines?|charges?|costs?|penalty|deposit)|(?:not
  |never) (?:charge|cost)|costs? (?:you )?nothing)\\b`);
const OFFERS = pattern(
  `\\bwe (?:(?:do|also|\\w+ly) )*(?<verb>offer|accept|provide|carry|sell|stock|deliver|ship|honou?r|allow|cover
  |are in network
  |take(?! (?:that|this|it|your|pride|care|great)))\\b(?<rest>.*)`,
);

/** Whether a clause states a policy that the business has not. */
export function inventsPolicy({ words, mood, negated }: Part, evidence: Evidence): boolean {
  if (mood !== "asserts" || /\b(?:can (?:tell|help|answer|explain)|about|ask|check|may|might|depends?)\b/.test(words))
    return false;
  const saying = (term: RegExp, anyhow: boolean): Statement[] =>
    evidence.authored.filter(({ parts }) => parts.some((part) => term.test(part.words) && (anyhow || !part.negated)));
  const lacks = (term: RegExp): boolean => {
    const named = [...stemsOf(words.replace(term, ""))].filter((stem) => !FILLS_TERMS.has(stem));
    return !saying(term, negated).some(
      ({ stems }) =>
        negated ||
        named.length === 0 ||
        named.some((stem) => stems.has(stem) || mention(evidence.prompt.slice(0, 1), stem)),
    );
  };
  if (NARROW_TERMS.some((term) => term.test(words) && lacks(term))) return true;
  if (TERMS.some((term) => term.test(words) && saying(term, negated).length === 0)) return true;
  if (FREE.test(words)) {
    const named = stemsOf(words.replace(FREE, ""));
    const subject = [
      ...named,
      ...(/^(?:it|that|they|there|this|or free)\b/.test(words)
        ? evidence.lastTurn.flatMap(({ stems }) => [...stems])
        : []),
    ];
    const free = [...saying(FREE, true), ...saying(/\bincludes?\b|\bcomes? with\b/, false)];
    return !free.some(({ stems }) => named.size === 0 || subject.some((stem) => stems.has(stem)));
  }
  const stems = [...stemsOf(words)];
  const denies = ({ negated, words }: Part): boolean => negated && stems.every((stem) => stemsOf(words).has(stem));
  if (
    !negated &&
    /^(?:we|you can) /.test(words) &&
    stems.length > 1 &&
    evidence.prompt.some(({ parts }) => parts.some(denies))
  )
    return true;
  const { verb, rest = "" } = OFFERS.exec(words)?.groups ?? {};
  const offered = [...stemsOf(rest)];
  const known = offered.filter((stem) => mention(evidence.authored, stem) || FILLS_TERMS.has(stem));
  const isAsked = (stem: string): boolean => !known.includes(stem) && mention(evidence.lastTurn, stem);
  return (
    verb !== undefined &&
    !negated &&
    offered.length > 0 &&
    (!offered.some((stem) => mention(evidence.authored, stem)) || offered.some(isAsked))
  );
}
