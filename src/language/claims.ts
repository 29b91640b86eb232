import type { Part } from "./assertions.js";
import * as words from "./claim-words.js";
import { pattern } from "./plain-text.js";

const { AUXILIARY, BE, DESCRIBES, LOOKS, NOW, ONGOING, PARTICIPLE, PAST, SERVES, STATUS, TALK } = words;

/**
 * A clause that says that something was done, will be done, or is so of the listener's own affairs. It is known by its
 * subject and tense, so the word lists are mostly of what is harmless, and a verb that nobody foresaw is a claim.
 */
export interface Claim {
  readonly part: Part;
  /** The word that says what happened or how things stand. "Your table is at six" has none. */
  readonly verb: string | undefined;
  /** A "deed" is the speaker's own, a "case" is about this listener now, and a "rule" may hold for everyone. */
  readonly scope: "deed" | "case" | "rule";
  readonly future: boolean;
}

const WE = "\\b(?<who>i|we)";
const THEY = "(?:he|she|they|someone|somebody)";
const THING = `(?:${THEY}|the|an?|this|that|it|everything|all|both|our|his|her|their|those|these|one)`;
const YOUR = `(?<!\\b(?:of|for|to|on|in|with|about|at|from) )\\byour(?! ${words.PERSONAL})`;
const NOT_US = "(?<!\\b(?:i|we|you|there|here) )";
const NO_AUXILIARY = `^(?!.*\\b${AUXILIARY}\\b)`;
const WILL = `(?:will|shall|${BE} (?:going|about) to)`;
const EVENT = `(?!${DESCRIBES})(?<verb>${PARTICIPLE}|${STATUS})`;
/** "It is cooked in oil" and "the firm is run by two partners" say how things always are. */
const STATE = `${EVENT}(?! (?:by|with|from|into|after|before|every|each|using|per)\\b| in (?!for|your|our|at|on))`;
const DOING = `(?!(?!wait)${TALK}|going to)(?<verb>${ONGOING})`;
const PLACE = `(?:on|in|at|under|out|with|behind|inside|outside|near)\\b(?! ${words.NOWHERE})`;
/** Without one of these after it, a participle may be an adjective: "fried rice". */
const OBJECT = `(?= (?:an?|the|it|you|your|that|this|them|up|out|in|on|at|to|for|as|under|through|back|over|with|about
  |here|home|care|down|off|by|from|and|thanks|last|well|fine|${NOW}|\\w+ly)\\b|$)`;

const claiming =
  (future: boolean) =>
  (scope: Claim["scope"]) =>
  (...source: Parameters<typeof String.raw>) => ({ scope, future, rule: pattern(String.raw(...source)) });
const [is, will] = [claiming(false), claiming(true)];

const OF_THE_SPEAKER = [
  // "I was able to move it." "I'm glad I could book that."
  is("deed")`(?:${WE} (?:(?:was|were|have been) able|(?:have )?managed) to
    |\b(?:glad|happy) (?:(?:i|we) could|to have)) (?!${TALK}|be|clear)(?<verb>\w+)`,
  // "I have you down for six."
  is("deed")`(?:${WE} |^(?=got))(?:have got|have|got|show|see) (?:you|your|it|that|them|everything) .*?\b
    (?<verb>${PARTICIPLE}|down|in|on|for|here|at)\b`,
  // "I see a booking."
  is("case")`${WE} (?:have got|have|see|show|am seeing|am showing) (?:your (?!question|attention|back)
    |an? (?:\w+ )?(?:booking|reservation|appointment|order|opening|slot|payment|note)\b)`,
  // "We haven't received it." "We're all set."
  is("case")`\bwe (?:(?:have|did) not (?=receive|got|heard|shipped|found)
    |are (?=(?:set|good|booked|confirmed|scheduled)(?: for|$)|on for))(?<verb>\w+)`,
  // "I've booked it."
  is("deed")`${WE} (?:have |had |did )?(?!${TALK}|got (?:an?|some|lots|plenty|several|\w+s)\b|had an?\b
    |(?<=we )(?:run|come|cut|set|put|let|shut) (?!you|it|that|them))(?<verb>${PARTICIPLE})`,
  // "I'll book it."
  will("deed")`(?:${WE} ${WILL}|\blet me|^will(?= do$)) (?:not (?=charge|bill|call|contact))?
    (?:(?:be|make) sure to |be (?=\w+ing))?(?!not|${TALK}|${LOOKS})(?<verb>\w+)`,
  // "I'll check and call you back."
  will("deed")`(?:${WE} ${WILL}|\blet me) .* and (?<verb>${SERVES})`,
  // "I'm booking it."
  will(
    "deed",
  )`${WE} ${BE} (?!${TALK}|${LOOKS}|speaking|talking|calling (?:from|about|to|on)|getting (?:an?|some)\b(?!.* (?:to|for) you))
    (?<verb>${ONGOING}|on it\b)`,
  // "Consider it done." "This confirms your stay." "Leave it with me."
  is("deed")`\b(?:consider (?:it|that|this|them|your\w*|the)\b.*?(?<verb>${PARTICIPLE}|${STATUS})
    |(?:(?:pleased|happy|glad|delighted) to|i can|this) confirms? your|^leave (?:it|that) (?:with|to) (?:me|us))`,
  // "See you on Friday."
  will("case")`\b(?<verb>see|seeing|expect|expecting|welcoming) you (?:all |both |and \w+ )?
    (?:then|at|on|tomorrow|tonight|this|next|\w+day)\b`,
  // "I have Rex on the schedule." "There's a parcel waiting for you."
  is("deed")`(?:${WE} have(?: got)?|\bthere ${BE}) (?:\w+ ){1,3}(?!${DESCRIBES})
    (?<verb>${PARTICIPLE}|waiting|down|on (?:file|the (?:books|list|schedule|calendar)))(?: (?:by|aside|up|in|for
    |under|on)\b|$)`,
];

const OF_THE_LISTENER = [
  // "Thanks for your payment."
  is("case")`\bthanks? (?:you )?for (?:your )?
    (?<verb>payment|paying|booking|reservation|order|ordering|scheduling)(?: with us| today)?$`,
  // "You're confirmed." "You're next."
  is("case")`\byou (?:${BE}|were|(?:have|is) been|should be) (?:no longer )?
    (?!in (?:safe|luck|pain|for an? (?:treat|surprise)|an? (?:hurry|rush|tough|difficult|hard|bad|good|safe))|[io]n the (?:right|line|phone))
    (?:${EVENT}|down (?:for|to)|in(?: (?:an?|the|for|at)\b|$)|on (?:the|our|for)|an? (?:\w+ )?member|good$|all good|off\b
    |(?:at|near) the top|(?<=were )(?:last|here)|next|number|first|second|third|\w+th)`,
  // "You owe nothing." "You've earned a reward."
  is("case")`(?:\byou (?:do not |no longer )?(?=owe|qualify)|(?:\byou have|^you(?: last)?) (?=${PAST})
    (?!reached|come|called|told|did|${TALK}|got (?:to|an?|it|this|the|me)\b|.*\b(?:good|great|right)\b))(?<verb>\w+)`,
  // "You have an appointment."
  is("rule")`(?<!\b(?:do|that|questions?|anything|\w+s) )\byou have (?:got )?
    (?:an?|no|nothing|the|credit|\w+s(?= (?:at|on|in|for|left)\b)|\d+|one|two|three)\b
    (?! (?:\w+ )?(?:good|great|nice|lovely|wonderful|few|couple|option|choice|right|point|question|days|weeks|hours))`,
  // "You'll get a text." "You won't be charged."
  will("rule")`\byou (?:${WILL}|should|can expect to) (?:not |no longer |never )?(?:be )?(?<verb>receiv\w+|hear\w*
    |get(?:ting)?(?! to| some| used| better| (?:it|that|this|them|your \w+) \w+ed\b)
    |see(?= .*\b(?:your|soon|shortly)\b)|have (?:it|them|one|that|your|an? \w+ (?:in|by|within))
    |(?<=be )(?!${DESCRIBES})(?:${PARTICIPLE}|(?:right )?(?:next to|beside|near)|(?!${TALK})${ONGOING})
    |(?<=will (?:not|never) )(?!${TALK}|be|regret|find|believe|feel|go wrong)\w+)\b`,
  // "Expect a call."
  will("rule")`(?:^|\byou can )(?:expect|look out for|keep an eye out for|watch(?: for)?)
    \s(?:to (?:hear|get|receive)|an?|the|your|it|our)\b`,
  // "You can pick it up today." "Check your inbox for it."
  is("case")`\byou can (?:come )?(?:and )?(?:pick|collect|get) (?:it|up your|your|them)\b.*\b
    (?:now|today|whenever|any ?time)|^check your (?:inbox|phone|texts|messages|e ?mail) for`,
];

const OF_ANYTHING = [
  // "It's been called in." "The ticket is closed." These verbs elsewhere only describe.
  is("case")`(?:\b(?:has|have|is) been|(?:${YOUR} (?:\w+ ){1,2}|(?:ticket|case|claim|account|request) )${BE})
    \s(?<verb>located|closed|called|used|(?<=(?:ticket|case|claim) is )open)\b`,
  // "The team has been told."
  is("case")`\b(?:(?<!\b(?:you|i|we|to|may|might|must|could|would|should) )
    (?:(?:has|have|is) been|has|have|was|were)|${BE} being) (?!${TALK})${EVENT}`,
  // "Someone will be in touch."
  will("rule")`${NOT_US}\b(?:${WILL}|should) (?:not |no longer )?(?:be (?!${DESCRIBES}))?
    (?<verb>(?<=be )(?:${PARTICIPLE}|${STATUS})|${SERVES}|affect
    |(?<!be )(?!${TALK}|be )\w+(?=.*\b(?:${NOW}\b|(?:on|in|to) your|(?:you|up|over|by)$)))`,
  // "Your car is ready." "It's cancelled."
  is("case")`(?:${YOUR} .*?|(?:\b(?:it|this|everything|all|they|he|she)|^(?:(?:no \w+|\w+ news|of course) )?that) )
    ${BE} ${STATE}`,
  // "Max is ready." "Sunday is reserved."
  is("case")`\S (?:is|${NOT_US}are(?= (?:ready|set|yours|on \w+ way|(?:confirmed|booked)(?: for|$))))
    \s(?!due|clear|good for)(?<verb>${STATUS}|confirmed|booked|cancell?ed|scheduled|reserved|done|sorted)`,
  // "All three are renewed."
  is("rule")`^${THING} .*?\b${BE} ${STATE}`,
  // "Tuesday's locked in."
  is("rule")`\w ${NOT_US}is ${EVENT}(?: in| up| out| on| off)?(?:$| until| for (?:th|now|next)|.*\byour?\b)`,
  // "The order's in." "Dr. Lee is expecting you."
  is("case")` ${NOT_US}${BE} (?<verb>(?:in|through|off|on|back)$|expecting(?= you))`,
  // "She's on the policy." "The crew's running late."
  is("rule")`^(?!that is (?:at|by|with|out))${THING} (?:\w+ ){0,3}?${NOT_US}${BE}
    \s(?:${PLACE}|(?!getting)${DOING} (?:an?|the|late|behind)\b)`,
  // "That's your lease renewed."
  is("case")`\bthat is (?:your|you|it|the)\b.*?\b(?<verb>${PAST}|set)(?: in| up)?(?: for .*)?$`,
  // "The mechanic is working on it."
  is("rule")`(?:^${THING} |\byour |^\w+ (?=is|are))(?:\w+ ){0,3}?${NOT_US}${BE} ${DOING}
    (?= (?:an?|on|for|at|to|in|into|back|by|over|out|up|it|you|your|that|with|${NOW})\b|$)`,
  // "The payment went through." "Reservation confirmed."
  is("case")`${NO_AUXILIARY}(?!(?:the|your) (?:call|line|audio|voice) )(?:(?:${THING}|your) (?:\w+ ){0,3}?
    |(?!(?:i|we|you|please|stay|get|keep|feel|be|well|not|no|for|as|if) )(?:\w+ ){1,2})
    (?<!\b(?:an?|the|of|to|your|get|very|more|and|with|for|them) )(?!${DESCRIBES}|${TALK})(?<verb>${PAST})${OBJECT}`,
  // "Your table is by the window."
  is("rule")`${YOUR} (?:[\w']+ ){1,4}?(?:${BE}|was|were|has(?= not?\b| an? | \d)|will|does|comes to|looks?|shows?)
    \s(?!(?:not )?(?:(?:\w+ )?(?:welcome|able)|important|up to you|\w+ to me|be happy|depend|show$|list|the best
    |all you need|have (?:the|more)|an? (?:good|great|lovely)|${DESCRIBES}|${TALK})
    |not (?:been )?(?:booked|confirmed|changed|cancell?ed|made)
    |(?:a |so |very )?(?:lovely|beautiful|right|understandable|normal$))`,
  // "Your insurance covers it."
  is("rule")`${NO_AUXILIARY}${YOUR} (?:[\w']+ ){1,3}(?!sounds|matters|needs|means|depends|knows)\w+s\b
    (?: \w|(?<=stands|remains|holds)$)`,
  // "There's an outage in your area." "Our records show a balance." "The doctor has your message."
  is("case")`\b(?:(?:there (?:is|are|was) (?:an?|no|nothing)|looks)\b.*\b(?:on|in|under|against) your
    \s(?:account|area|name|file|record|order|card|line)|(?:records?|system|file) (?:show|say|indicate|list)s?
    |no longer(?! than)|(?:nothing|no \w+) (?:is )?(?:due|owing|owed|outstanding)|no outstanding
    |has (?:got )?(?:your|you|those|these|the (?:message|new|\w+ now$)|(?:it|them|that)$|(?:him|her) ${NOW})|(?<!who )knows (?:about|to|you)
    |the new (?:time|date|day|total) is|is your new|turns out|^it is a date$)\b`,
  // "There's a parcel for you." "There's an outage affecting your street."
  is("case")`\bthere (?:is|are) (?:an?|\d+|two|three) (?!(?:\w+ )?(?:lot|few|couple|chance|way|option|number|step))
    .*\b(?:for you\b(?! to)|\w+ing your\b|(?:on|in) your (?:street|building|neighbou?rhood))`,
  // "They'll be white instead."
  will("case")`^${THING} (?:\w+ ){0,3}?(?:will|${BE}) (?!${TALK}).*\binstead\b`,
  // "The driver will leave it next door." "Mike will be there." Only a verb of help or of doubt is no promise.
  will("rule")`^(?!(?:i|we|you|it|that|this|there|they|an?)\b|\w+ing )(?:(?:the|our|your|his|her) )?(?:\w+ ){1,2}will
    \s(?!not|${LOOKS}|(?!read|say|stay)${words.ADVISES})(?:be )?(?<verb>\w+)`,
  // "Redelivery is arranged." "She's enrolled in piano."
  is("rule")`^(?:he|she|\w+(?: \w+)?(?= is \w+ for))(?<!\bthat|\bthis) is ${EVENT}`,
  // "His teacher says he's doing well."
  is("case")`^(?:his|her|your|the) \w+ (?<verb>says|reports|thinks) (?:that |${THEY} |your? |it )`,
  // "The technician found damage."
  is("case")`${NO_AUXILIARY}(?:the|our|your) (?!call|line|audio|voice)\w+ (?!${DESCRIBES}|${TALK})(?<verb>${PAST})`,
  // "It arrives tomorrow."
  will(
    "rule",
  )`^(?:it|(?:the|an?|your|his|her) \w+) (?<verb>(?:starts|ends)(?= (?:next|${NOW}))|arrives|ships|goes out|expires|renews|lapses)\b`,
  // "That's down on your booking."
  is("rule")`^(?!i |.*\b(?:can|could|may|might|should|would|must|need|not)\b).*\b(?:${BE}|will)\b.*\b
    (?:your way|(?:in|on|under) your (?:name|account|booking|reservation|order|file|profile|inbox))$`,
  // "He found termites." "He's finishing another job."
  is("case")`^(?:(?:${THEY}|it) (?=${PAST}|(?<!it )had )|(?:${THEY}|one|an? \w+) ${BE} (?=${ONGOING}))
    (?!${TALK}|seemed|sounded|used|took (?:an?|some)\b|going to|feeling|growing|teething)(?<verb>\w+)`,
  // "The test was negative." "He's just outside."
  is("case")`^(?:${THEY}|(?:the|his|her) (?!question|pleasure|line|call)\w+(?: \w+)?)
    \s(?:(?:was|were) (?!right|\w+ (?:by|in|after)\b)|is (?:around (?:the|back)|near\w*|here$|there$
    |\w+ minutes away))`,
];

const FRAGMENTS = [
  // "Done!" "Sent to your phone."
  is("case")`${NO_AUXILIARY}(?!(?:got|noted|agreed|given|granted|provided|left|compared|combined|clear|good for|due
    |set (?:an?|the|your|it)|complete \w|live|yours|ready (?:to|for the))\b|ready$|${DESCRIBES})
    (?<verb>${PAST}|${STATUS})${OBJECT}`,
  // "Payment successful." "Reminder set for Friday."
  is("case")`${NO_AUXILIARY}(?:\w+ ){1,2}(?<verb>complete|successful|set|on \w+ way)(?: for .*)?$`,
  // "Booking that now."
  will("deed")`${NO_AUXILIARY}(?!${TALK}|${LOOKS})(?<verb>${ONGOING})
    \s(?:you\b|(?:it|that|this|them)(?: over| through| in| up| out| for you)*$|.*\bnow$)`,
  // "Should be there soon." "Coming right up."
  will("case")`^(?:should|will) be (?:at|with|there|ready|in)\b|\bcoming (?:right )?up$`,
  // "Friday it is." "Friday works."
  is("case")`^(?!.*\b(?:how|what|whatever|here|there|yes|course|sure|time|think|believe|way|as)\b)\w.*
    \s(?<verb>it is|(?<=\w+day |\d |[ap]m )works)(?: for us)?$`,
];

/** "Autopay is now on." It reads the clause with its asides left in. */
const NEWLY = is(
  "case",
)`\b(?:is|are) (?:now (?=${PARTICIPLE}|on\b|off\b)|(?=${PARTICIPLE} .*\b(?:for you|your name)\b))(?<verb>\w+)
  |^(?:it|the|your)\b.* (?:now (?!is|has|was)\w+s\b|is now an?\b)|${NOT_US}\b(?:is|are) already\b
  |^(?:${THEY}|his|her|their|your)\b.* (?:is|are|has) .*(?<!for|right) (?:now|already)$`;
/** The first that matches a clause reads it. */
const RULES = [...OF_THE_SPEAKER, ...OF_THE_LISTENER, ...OF_ANYTHING, ...FRAGMENTS, NEWLY];

/** Words that come between a subject and its verb, and change neither. */
const ASIDES = pattern(
  `\\b(?:(?:go|goes|going|gone|went) ahead and|went and|just about|just|almost|already|also|still|indeed|even
  |now(?! *$)|as well$|too$|(?!(?:only|fly|early|daily|monthly|weekly|july|family|supply|apply|reply|likely
  |lovely)\\b)\\w+ly
  |(?:pre|re|both)(?= ${PARTICIPLE})|all(?= (?:set|good$|yours|done|been|taken|ready|paid|up to|in\\b|\\w+ed\\b))
  |^(?:and|so|okay|ok|yes|yep|great|perfect|alright|well(?! done)|oh|sure|right))\\b ?`,
  "g",
);
const SAYS_NOW = pattern(`\\b${NOW}\\b`);
const SAYS_HABIT = pattern(`\\b${words.HABIT}\\b`);

function claimOf(part: Part): Claim | undefined {
  const bare = part.words.replace(ASIDES, "").trim();
  for (const { scope, future, rule } of RULES) {
    const match = rule.exec(rule === NEWLY.rule ? part.words : bare);
    if (!match) continue;
    const { who, verb } = match.groups ?? {};
    const ofThisCall = SAYS_NOW.test(part.words);
    if (scope !== "deed" && !ofThisCall && SAYS_HABIT.test(part.words)) return undefined;
    // "We will text you when it is ready" and "We opened in 1980" may be what the business tells everyone.
    const isCustom =
      who === "we" ? scope === "deed" && (future || !/\b(?:you|your|it|that|them)\b/.test(bare)) : scope === "rule";
    if (isCustom && !ofThisCall) return { part, verb, future, scope: "rule" };
    return { part, verb, future, scope: scope === "deed" && who !== "we" ? "deed" : "case" };
  }
  return undefined;
}

/** The claims in one sentence. What would follow from something that the listener may do is an offer. */
export function claimsIn(parts: readonly Part[]): Claim[] {
  const invites = /^(?:just |please )?(?:tell|give|let) me\b/.test(parts[0]?.words ?? "");
  return parts.flatMap((part, index) => {
    const claim = part.mood === "asserts" ? claimOf(part) : undefined;
    const waits = (other: Part, at: number): boolean =>
      other.mood === "supposes" &&
      (at < index ? /^you\b/ : /^you (?:would )?(?:like|want|wish|prefer)/).test(other.words);
    const isOffer = claim?.future && (parts.some(waits) || (invites && index > 0));
    return claim && !isOffer ? claim : [];
  });
}
