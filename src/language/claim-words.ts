import { anyOf } from "./common-words.js";
import { pattern } from "./plain-text.js";

// The guard's words. They read a clause in lower case, one space apart, with its contractions spelt out.

export const BE = "(?:am|is|are)";
export const AUXILIARY =
  "(?:am|is|are|was|were|has|have|had|do|does|did|will|would|shall|should|can|could|may|might|must)";

const IRREGULAR = anyOf(`sent, made, done, did, paid, got, gotten, gave, given, took, taken, went, gone, came, left,
  held, kept, told, found, ran, wrote, written, brought, bought, sold, frozen?, spoken?, built, beg[au]n, drawn, drew,
  dealt, lost, won, rang, threw, thrown, chosen, stuck, fell, saw, seen, met, dug, ate, slept, sewn, forgiven, hung,
  swept, spent, lent, fed, broke, blew, drove, flew`);
export const PAST = `(?:(?!hundred|shed\\b)\\w+[^e\\s]ed|agreed|freed|(?:re|un|over|with)?${IRREGULAR})\\b`;
/** The others are also imperatives, so they count only after a subject or an auxiliary. */
export const PARTICIPLE = `(?:${PAST}|(?:put|set|reset|cut|let|shut|split|come|run|had)\\b)`;

const NO_VERB =
  anyOf(`(?:some|any|no|every)?th, br, spr, str, morn, even, dur, park, amaz, interest, frustrat, confus, annoy, excit,
  upsett, disappoint, worry, concern, depend, accord, regard, includ, start, outstand, will, charm, relax, challeng,
  reassur, overwhelm, bor, tir, surpris`);
export const ONGOING = `(?!${NO_VERB}ing\\b)\\w{2,}ing\\b`;

/** How a piece of business stands. */
export const STATUS = `${anyOf(`ready, set, complete, successful, active, inactive, live, final, official, pending,
  overdue, due, eligible, yours, clear, good to go, good for, a done deal, in (?:place|order|progress|transit|stock),
  in the (?:system|books?|mail|post|diary|calendar|works|queue|bag), in your (?!interest|best|hands)\\w+,
  on (?:\\w+ way|(?:back ?)?order|hold|file|record|time|track|schedule|board), on the (?:books?|list|schedule|calendar|truck|house),
  en route, under ?way, out for, off the, up to date, up and running, back (?:on|up|in), squared away, on us$,
  a go, (?<!(?:you are|i am|be) )aware`)}\\b`;

/** The starts of verbs of talking, thinking and helping, which change nothing outside the conversation. */
export const TALK = anyOf(`sa(?:y|id), mean, hear, (?:mis)?underst, mis(?:s|hear|spok|read), mention, think, thought,
  ask(?:ed|ing)?(?: you| that| a|$), want, hop(?:e|ing), wonder, apologi, catch, caught, enjoy, help, assist, try,
  tried, explain, repeat, clarif, rephras, answer, wait(?!ing (?:on|for) (?:the|an?|your)\\b), hold(?: on)?$, listen,
  speak(?:ing)? (?:more|slow|up), spell, read, slow, recap, summar, guess, assum, learn, forg[eo]t, confus, lov, lik,
  need, know, describ, suggest, recommend, welcom, refer(?:ring)? to, (?:tell|walk|talk|guide) you\\b, lost you, stay,
  (?:go|went|gone|going|run) (?:over|through) (?:the|it|that|this|your|them|those), look(?:ing)? forward, figur,
  do(?:ing)? (?:my|our|well|fine|great|what|everything), made an? (?:mistake|error), let you (?:go|get),
  ha(?:d|ve|ving) (?:to|trouble|a (?:hard|little|bit)), put (?:it|that) (?:another|this|different|simpl),
  (?:get|sort|work) (?:this|it) .*together, keep (?:it|this|that) (?:brief|short|simple|in mind),
  be (?:happy|glad|sorry|sad|(?:right )?here|able|open|closed|brief|clear|honest|quick|more|around),
  leave (?:you|it there), start (?:by|with|over|again), got (?:it|that|you|cut off)$`);

/** Looking is offered freely. What was found is the claim. */
export const LOOKS = anyOf(`(?:double )?check, look, see(?! you| to| that), find(?! you), pull up, (?:take|have) a look,
  (?<=let me )(?:confirm|verify)(?! (?:your|the|that) (?:booking|appointment|reservation|order|for)),
  (?<=let me )make sure$, get (?:that|this) (?:straight|right), give you (?:the|some|our|more|directions),
  (?:get|grab|take) (?:your|a few|some) (?:name|details|number|information),
  give you an? (?:\\w+ )?(?:moment|minute|second|idea|overview|example|rundown|summary|hand|number)`);

const DESCRIPTIVE = anyOf(`locat, situat, bas, call, nam, design, us, caus, suppos, recommend, requir, need, allow,
  permitt, advis, appreciat, limit, clos, serv, includ, offer, pric, welcom, encourag, preferr?, consider, intend,
  relat, complicat, ask, invit, equipp, experienc, train, own, interest, worri, concern, frustrat, disappoint, confus,
  tir, excit, pleas, delight, stress, scar, annoy, surpris, satisfi, overwhelm, automat, spell, valu, unlimit`);
/** Participles that describe a thing or a feeling, and tell of no event. */
export const DESCRIBES = `(?:${DESCRIPTIVE}ed\\b|printed on|made (?:of|from|with|to|fresh)|understood|put$)`;

/** What a business may promise to do for the listener. */
export const SERVES = `${anyOf(`call, ring, phone, contact, text, (?:e ?)?mail, refund, reverse, credit, cancel, book,
  process, update, waive, remove, confirm, hold, message, notify, reach, get back, follow up, send, arrive, appear,
  be (?:in touch|in contact|there|with you|by$|by this|in the|out|over|right|here|waiting), come (?:out|by|through|to), show up, post,
  ship, land, go (?:out|through|back), meet, drop, pick, deliver, take care, handle, let you know, give you a`)}\\b`;

/** What anyone may be said to do for the listener, with nothing promised. */
export const ADVISES = `(?:${TALK}|${anyOf(`be (?:fine|okay|best|the|an?|\\w+er)\\b, depend, vary, have\\b, tell, advise,
  give, go (?:at|over), work, do\\b, feel, make, keep, show, discuss, decide`)})`;

/** What is the listener's, and is in none of the business's records. */
export const PERSONAL = `${anyOf(`best, safest, other, only, options?, choice, call, questions?, concerns?, feedback,
  privacy, patience, safety, satisfaction, understanding, frustration, feelings?, guess, health, comfort,
  (?:doctor|\\w+ist|\\w+ian|nurse|vet|teacher|server|agent|insurer) will`)}\\b`;

/** After "in", "at" or "on", these name no place. */
export const NOWHERE = anyOf(`your (?:best|hands|control|interest), good, (?:of )?(?:my|our) (?:hands|control),
  of the ordinary, hand\\b, general, fact, no way, least, most, all, me\\b, the (?:past|mood|safe side)`);

/** These tie a clause to this call. */
export const NOW = anyOf(`now, just, already, shortly, soon, momentarily, today, tonight, tomorrow, yesterday, earlier,
  (?:right|straight) away, this (?:morning|afternoon|evening|week), any (?:minute|moment),
  in a (?:moment|minute|few|bit), within the hour`);
export const HABIT = "(?:usually|often|typically|generally|normally|sometimes|commonly|always|probably|likely)";

/** The starts of the words for each kind of deed. Any write at all is "done". */
export const DEEDS = Object.entries({
  cancel:
    "cancel, void, ^off$, called off, off the, t(?:aken|ook) (?:you )?o(?:ut|ff) of, remov, delet, unsubscrib, opt",
  move: "resched, rebook, mov, chang, switch, updat, amend, modif, correct, shift",
  book: `book, schedul, reserv, appointment, down$, hold, held, lock, pencil, slot, sign, enrol, regist, plac, secur,
    arrang, see, expect, welcom, in the (?:book|diary|calendar), on the (?:book|list|schedule|calendar)`,
  order: "order, purchas",
  text: "text, sms",
  email: "e?mail",
  send: "sen[dt], text, sms, e?mail, on \\w+ way, ship, dispatch, in transit",
  refund: "refund, reimburs, credit",
  pay: "pay, paid, charg, bill",
  call: "call, ring, phon, contact, reach, be in touch, get back, follow",
  pass: "pass, messag, forward, relay, told, left, shar",
  confirm: "confirm",
  done: `done, set$, sort, complet, success, process, sav, record, note, log, receiv, submit, enter, through, care,
    handl, finali, finish, good, squared, in place, in the system, on file, yours, official`,
}).map(([deed, words]) => ({ deed, words: pattern(`\\b${anyOf(words)}`) }));
