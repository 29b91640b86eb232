import { findRefusals, withoutAsides } from "./mentions.js";
import { FILLER } from "./number-words.js";
import { grammar, matchesOf, plain, type Span, spanOf } from "./plain-text.js";

/** What a speaker says about the conversation itself, in place of an answer. */
export type Repair =
  | "person"
  | "wait"
  | "restart"
  | "cancel"
  | "goodbye"
  | "enough"
  | "skip"
  | "unknown"
  | "any"
  | "options"
  | "recap"
  | "hello"
  | "thanks";

const POLITE = `(?:${FILLER}|oh|well|okay|ok|alright|all right|actually|sorry|no|nope|nah|yes|yeah|great|perfect|then|now|for now|for today|please|just
  |honestly|so|and|but|hey|you know what|i think|i guess|can (?:i|we|you)|could (?:i|we|you)|let's|i(?:'d| would) like to|i want to|thanks?(?: you)?(?: (?:so|very) much| anyway| though)?|you too)`;
const A_WHILE = "(?:one|a|two|a few|a couple(?: of)?|1) (?:more |quick )?(?:sec|second|moment|minute|min|mo|tick)s?";
const HUMAN =
  "(?:(?:real|live|actual) )?(?:person|human(?: being)?|operator|agent|representative|rep|receptionist|reception|front desk|manager|supervisor|somebody|someone|anyone|staff)";

/** Each has the phrases that are a whole turn, and those that count anywhere in one. The first that fits wins. */
const REPAIRS: readonly (readonly [Repair, whole: string, anywhere?: string])[] = [
  [
    "person",
    `(?:(?:i (?:want|need)|get me|give me) )?(?:an? |the )?${HUMAN}(?<!some(?:one|body)|anyone)|customer service`,
    `(?:speak|talk|chat) (?:to|with) (?:an? |the |your )?${HUMAN}|(?:put me through|transfer me|connect me|returning (?:a|your) call|missed call)|(?:get|give) me (?:an?|the) ${HUMAN}
    |(?:want|need|like) an? (?:(?:real|live|actual) person|human)|(?:someone|somebody|(?:have|ask|get) (?:him|her|them)) (?:to )?(?:call|ring|phone) me`,
  ],
  [
    "wait",
    `wait|${A_WHILE}|hold|brb|let me see`,
    `(?:hold|hang) on|(?:give me|gimme|wait|just|need|^(?:sorry |oh |um )?)\\s?${A_WHILE}|bear with me|be right back|(?:let me|i (?:need|have) to|i'll) (?:just |go |quickly |go and )*(?:check|think|look|grab|ask|fetch|find (?:my|it|the|out)|get (?:it\\W*$|a pen|(?:my|the) (?:glasses|calendar|diary|card|wallet|purse|phone|papers?|number)\\b))(?! in| out| for|.* (?:call|ring)(?: you)? back|.*bye$)`,
  ],
  [
    "restart",
    "restart|from the (?:top|beginning)",
    "(?:start|begin) (?:all )?(?:over|again|from (?:scratch|the (?:top|beginning)))",
  ],
  [
    "cancel",
    `(?:cancel|scrap|stop|drop|undo|quit|abort)(?: that| it| this| mine| everything| the whole thing| all that)?|leave it|(?:maybe )?(?:another|some other) time|maybe later|not (?:right )?now|never\\s?mind|forget (?:about )?it|don't bother|i(?:'ve)? changed my mind|i don't want (?:to|it|that|this)(?: any\\s?more)?`,
    "never\\s?mind|forget (?:about )?(?:it|that|the whole)|don't bother|(?:cancel|scrap|undo) (?:that|it|this|everything)|(?:don't|do not|no longer) (?:want|need) (?:\\w+ ){0,4}(?:any\\s?more|after all)",
  ],
  [
    "goodbye",
    `(?:(?:good\\s?)?bye\\s?)+|good night|see (?:you|ya)(?: later| then| soon)?|have a (?:good|nice|great) \\w+|wrong number|hang up`,
    "(?:good\\s?)?bye$|have a (?:good|nice|great|lovely) \\w+$|take care$|i(?:'ve| have)? (?:got to|gotta|have to|need to|must) (?:go|run)$|(?:i'll|i will|let me(?: \\w+){0,5}|and) (?:(?:call|ring|try)(?: you)? (?:back|again|later)|get back to you)",
  ],
  [
    "enough",
    "that(?:'s| is| was| will be|'ll be) (?:all|it|everything)(?: i needed)?|nothing (?:else|more)|(?:i'm|we're) (?:done|finished|all set|(?:all )?good)",
  ],
  [
    "skip",
    "(?:skip|pass)(?: on)?(?: that| it| this)?(?: one| question)?|next(?: question)?|none|nothing|n a|not applicable|leave (?:it|that) (?:blank|out|empty)|no need",
    "skip (?:that|it|this)|(?:rather|prefer) not(?: to)?(?: say| give|$)|(?:don't|do not) (?:have (?:one|any|an? \\w+$|it|that)|want to (?:say|give))|haven't got one",
  ],
  [
    "any",
    "any|anything|whatever|whichever|either(?: one)?|you (?:choose|pick|decide)|up to you|surprise me",
    "(?:don't|do not) (?:mind|care)|(?:doesn't|does not) matter|no preference|(?:i'm|i am|we're) (?:\\w+ )?(?:flexible|easy)|(?:any|either|whatever|whichever)(?: \\w+){0,2} (?:is fine|works|will do)",
  ],
  [
    "unknown",
    "idk|dunno|no (?:idea|clue)|not sure|i forget|i forgot|good question",
    "(?:don't|do not|dont|can't|cannot) (?:really )?(?:know|remember|recall|find it)|(?:i'm|i am) not (?:really )?sure|have no idea",
  ],
  [
    "options",
    "help|options|menu|like what|such as|what else|what do you mean",
    `(?:what|which)(?: are| were|'s| is)? (?:my|the|your) (?:options|choices)|what (?:can|do) you (?:do|have|offer)$|what(?: have|'ve) you got|what can i (?:say|choose|pick|do)$
    |(?:what|which)(?: \\w+){0,3}? (?:do you have|have you got|(?:is|are) (?:there$|available|free|left)|can i (?:choose|pick|have))|what's (?:available|free|left|open$)|when (?:are you|is there anything) (?:free|available)
    |when (?:do you have|can you (?:do|see|fit|get))|your availability|the only (?:time|slot)|(?:any|what) other (?:times|days|options)`,
  ],
  [
    "recap",
    "recap|where (?:are|were) we",
    "what(?: \\w+)? (?:did|have) i (?:just )?(?:say|said|tell|told|give|given|pick|choose|book|ask)|what (?:do you have|have you got) (?:so far|down)|read (?:it|that|them|everything) back|did you get (?:my|the)|is that (?:a ?m|p ?m|in the)|(?:what (?:day|date|time)|when) (?:is|was) (?:that|it|\\w+day)(?: again| for)?$",
  ],
  [
    "hello",
    "(?:hello|hi|hey|hiya|good (?:morning|afternoon|evening))(?: there)?|are you (?:still )?there|i'm back|i'm (?:still )?here|(?:i'm )?ready|got it|found it",
    "(?:have|got) (?:a|another|one) (?:quick )?question$|(?:one more|another) (?:thing|question)$|repeat (?:the|those|them|that)|(?:say|go over) (?:that|those|them|it) again|speak up|louder|slower|slow down|more slowly",
  ],
  ["thanks", "thanks?(?: you)?(?: (?:so|very) much| a lot)?|cheers|thx|ty"],
];
const PATTERNS = REPAIRS.map(([repair, whole, anywhere]) => ({
  repair,
  whole: grammar(`^(?:${POLITE} ){0,6}(?:${whole})(?: ${POLITE}){0,6}$`),
  anywhere: anywhere && grammar(`\\b(?:${anywhere})\\b`),
}));
const MAX_CHARS = 300;
const MAX_QUESTION_CHARS = 1_000;

const wordsOf = (text: string): string =>
  plain(text.slice(0, MAX_CHARS))
    .match(/[\p{L}\d']+/gu)
    ?.join(" ") ?? "";

/** With `wholly`, the turn must say nothing else, as where any words at all could be the answer. */
export function readRepair(text: string, wholly = false): Repair | undefined {
  const [said, meant] = [wordsOf(text), wordsOf(withoutAsides(text, findRefusals(text)))];
  const isRefusable = (repair: Repair, found: string): boolean =>
    repair === "person" || /^(?:cancel|start)/.test(found);
  const found =
    PATTERNS.find(({ whole }) => whole.test(said)) ??
    PATTERNS.find(({ repair, anywhere }) => {
      const match = !wholly && anywhere ? anywhere.exec(said) : null;
      return match && (!isRefusable(repair, match[0]) || meant.includes(match[0]));
    });
  return found?.repair;
}

const OPENING = `(?:(?:${FILLER}|oh|well|okay|ok|so|and|also|but|sorry|wait|actually|first|please|yes|yeah|no|hi|hey|hang on|hold on|by the way|btw|before that|quick question),? ){0,4}`;
const SUBJECT = "(?:i|you|u|we|they|it|that|this|there|the|he|she|my|your|their|any\\w*|dr|doctor|mrs?|ms)\\b";
const ASKS = `(?:what|where|when|which|who|why|how)(?:'?s)?\\b|(?!(?:do|have) (?:it|that|this|the|my)\\b)(?:am(?= i\\b)|is|are|was|were|does|do|did|will|would|can|could|shall|should|may|have|has) ${SUBJECT}`;
const QUESTION = grammar(
  `(?:(?<=^|[.!?;,]|\\b(?:and|but|also) )\\s{0,3}${OPENING}(?:${ASKS}|(?:tell me|i(?:'d| would) like to know|i (?:want|need) to know|i(?: was|'m)? wonder\\w*)\\b)
  |(?<=^|[.!?])(?=[^.!?]{1,200}\\?)(?![^.!?]*(?:,|\\b(?:and|but))\\s(?:${ASKS})))(?:[^.!?;]|(?<=\\d|\\b[ap]|\\b[ap]\\.m|\\b(?:dr|mr|st))\\.){0,200}\\??`,
  "g",
);
/** A question that puts a value forward. */
const PROPOSES = grammar(
  `\\b(?:(?:how|what) about|what if|why not|instead|availab\\w+|free(?! [a-z]{4})|openings?|slots?|spots?|would (?:i|we) get|if (?:i|we) (?:could|can|might)(?! bring| park| pay| use)|any\\s?thing|something|possible|ok|okay|alright|all right|fine|(?<!you )works?|possibility|chance|be able to|(?:where|how) (?:can|do) (?:i|we) (?:get|find|book|buy|make|reserve) an?|suit|too (?:late|early|soon)
  |(?:can|could|would|will) (?:you|u)(?! (?:please |also )?(?:tell (?:me|us)|let me know|explain|give me (?:the|their|your|its)|text|email))|(?:can|could|may|shall) (?:i|we|it)(?! (?:please |also )?(?:ask|know|bring|park|pay (?:by|with|in)|use|call|smoke|(?:get|have) (?:the|their|your|its)))
  |what(?:'ve| have) you got|what do you have|(?:do|have) you (?:have|got) (?:room|space|time|any(?: time| room| space)?(?= (?:on|at|for|in)\\b)|(?:an? )?\\d))\\b`,
);
const WANTS_FACTS = grammar(
  `^\\W*${OPENING}(?:(?:what|where|when|which|who|why|how)(?!'ve you got| about| if| not| (?:can|do) (?:i|we) (?:get|find|book|buy|make|reserve) an?\\b|(?: \\w+){0,3} (?:do you have|have you got|available|free)\\b)|tell me(?! if| whether)|i\\b)`,
);
/** "What's the soonest you have?" asks for an offer, and not for a fact. */
const SEEKS_OFFER = grammar(
  "\\b(?:(?:soonest|earliest|latest)(?! (?:you|they) (?:open|close))(?=\\W*$| (?:you|i|we|time|day|appointment|slot|opening|available)\\b)|(?:next|first) (?:opening|availab\\w+|free|slot|spot)|openings|availability|what's (?:open|available|free|left)\\b|when can (?:i|we) (?:come|get in|be seen)|when can you (?:see|fit|get))",
);

export function seeksOffer(text: string): boolean {
  return SEEKS_OFFER.test(plain(text));
}

const OPENS_AS_QUESTION = grammar(`^\\W*${OPENING}(?:${ASKS}|tell me|i\\b[^.]*(?:know|wonder))`);

/** "A house, where three could stay" asks nothing. */
const RELATIVE = grammar(
  "^,\\s*(?:where|when|which|who) (?!(?:is|are|do|does|did|can|will|would|should) (?:i|you|we|it|they|the|there)\\b)[^?]*$",
);

export interface CallerQuestion extends Span {
  /**
   * "facts" asks to be told something, "proposal" puts a value forward, and "either" could be doing both, as in "Is there
   * a bus on Friday?". "tone" has only a question mark, as in "Friday?".
   */
  readonly kind: "facts" | "proposal" | "either" | "tone";
}

/** "Can I come at two and do you take cards" is two questions, which may be of two kinds. */
const BETWEEN_QUESTIONS = grammar(
  `(?<!\\b(?:and|but) )\\b(?=(?:and|but|also) (?:also )?(?:${ASKS}) \\S)(?<=\\S \\S+ \\S+ )`,
);

function kindOf(question: string): CallerQuestion["kind"] {
  if (!OPENS_AS_QUESTION.test(question)) return "tone";
  const wantsFacts = WANTS_FACTS.test(question);
  const proposes = PROPOSES.test(question) && !(wantsFacts && !/\bwonder/.test(question));
  return proposes || SEEKS_OFFER.test(question) ? "proposal" : wantsFacts ? "facts" : "either";
}

/** The questions in a turn, with or without their question marks. */
export function findQuestions(text: string): CallerQuestion[] {
  const words = plain(text.slice(0, MAX_QUESTION_CHARS));
  return matchesOf(QUESTION, words)
    .filter((match) => match.index === 0 || !RELATIVE.test(words.slice(match.index - 1, spanOf(match).end)))
    .flatMap(({ 0: said, index }) => {
      let end = index;
      return said.split(BETWEEN_QUESTIONS).map((question) => {
        end += question.length;
        return { start: end - question.length, end, kind: kindOf(question) };
      });
    });
}

/** What a caller wants of a job: to make a new one, or to change, undo or hear about one that has been made. */
export type Purpose = "make" | "change" | "undo" | "find";

const MADE = "(?:my|our|the|that|this|an? (?:existing|earlier))\\b";
const PURPOSES: readonly (readonly [Purpose, RegExp])[] = [
  [
    "undo",
    grammar(
      `\\b(?:cancel(?:l?ing)?|undo|call off|delete|scrap)\\b(?! (?:fee|charge|policy))|\\b(?:can(?:'t|not)|(?:won't|will not|not going to) be able to|unable to) (?:make|keep) (?:it\\W*$|${MADE})|\\b(?:i|we) (?:won't|will not) be (?:there|coming)\\b|\\b(?:don't|do not|no longer) need (?:it|${MADE})`,
    ),
  ],
  [
    "change",
    grammar(
      `\\b(?:reschedul\\w+|rebook|postpone|(?:move|change|switch|push|bump|amend|modify|update) (?:it\\b|${MADE}|an? (?:appointment|booking|reservation|order)))`,
    ),
  ],
  [
    "find",
    grammar(
      "\\b(?:(?:when|what time|what day)(?:'s| is| are| was)|confirm|check(?: on)?|look up|remind me(?: of| about| when)?) (?:my|our)\\b|\\bdo (?:i|we) have an?\\b|\\b(?:when|what (?:day|time)) (?:am i|are we) (?:coming|booked|due|in)\\b",
    ),
  ],
];
/** To cancel one and book another is to change it. */
const SWAPS = grammar("\\bcancel\\b[^.?!]{1,60}\\band (?:re)?(?:book|schedule|come|do|make it)\\b");
const SECOND_THOUGHT = grammar(
  "\\b(?:instead|actually|rather|sorry|wait|oops|wrong|i meant?|make (?:it|that)|change|switch|move|add|should (?:be|have)|a different|(?:use|try|pick) (?:another|my other))\\b|^\\W*no\\b",
);
const RELATION =
  "(?:my|our) (?:\\w+ )?(?:wife|husband|partner|son|daughter|kid|child|mom|mum|mother|dad|father|friend|sister|brother|grand\\w+)\\b";
const FOR_ANOTHER = grammar(`\\b(?:for|book|bring|get|can|could) ${RELATION}(?! and (?:me|i|myself)\\b)`);
const ONE_MORE = grammar(
  `\\b(?:another(?! day| time)|also|as well|too(?! early| late| soon)|second one|one more(?! person| guest| night)|a second|additional|one for ${RELATION})\\b`,
);
const REQUEST = grammar(
  `\\b(?:want|wanna|need|like|looking|hoping|calling to|please|(?:can|could|may) (?:i|we|you)|(?:i|we) could|let's)\\b|^\\W*${OPENING}(?:just )?[a-z]+(?: (?:an?|me|my|us)\\b|\\W*$)`,
);

export function readPurpose(text: string): Purpose {
  const words = plain(text);
  if (SWAPS.test(words)) return "change";
  return PURPOSES.find(([, pattern]) => pattern.test(words))?.[0] ?? "make";
}

/** Whether the words go back on something, and do not ask for one more of it. */
export function isSecondThought(text: string): boolean {
  return SECOND_THOUGHT.test(plain(text)) && !asksOneMore(text);
}

export function asksOneMore(text: string): boolean {
  return ONE_MORE.test(plain(text));
}

/** Where the words say that the job is for someone else, as in "for my daughter". */
export function findForAnother(text: string): Span | undefined {
  const match = FOR_ANOTHER.exec(plain(text));
  return match ? spanOf(match) : undefined;
}

export function isRequest(text: string): boolean {
  return REQUEST.test(plain(text));
}
