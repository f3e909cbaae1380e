import { isConditional, isInquiry, isNegated, type Phrases, POLITE, phrases, Sentence, wordsOf } from '../../seam.ts'

// A sure yes can place an order, so each of its words must be in these tables. A probable yes only gets a question.

const longestFirst = (...lists: Phrases[]) => lists.flat().sort((a, b) => b.length - a.length)

const YES =
  phrases(`yes, y, yeah, yea, yah, ya, yep, yeap, yeh, ye, yup, yess, yessir, aye, haan, ok, okay, okey, sure, sure thing,
  for sure, alright, all right, of course, absolutely, definitely, certainly, indeed, exactly, precisely, affirmative,
  agreed, i agree, i accept, i approve, approved, confirmed, by all means, you bet, go ahead, go for it, proceed, do it,
  do that, do so, please do, i do, place it, you got it, you have got it, youve got it, that works, it works, this works,
  that will work, that would work, thatll work, that will do, thatll do, that suits me, suits me, works for me, thats it,
  that is it, you are right, youre right, you are correct, youre correct, thats what i want, that is what i want`)
/** A verdict is one of these, perhaps after a subject, a link and a degree: "that sounds really good". */
const GOOD = phrases(`good, great, fine, perfect, right, correct, true, ok, okay, alright, all right, excellent,
  wonderful, fantastic, awesome, lovely, ideal, accurate, spot on`)
const SUBJECT = phrases('that, it, this, all, everything, the details, those details, thats, its, thatd')
const LINK = phrases('is, are, sounds, sound, looks, look, seems, would be, will be, be')
const DEGREE = phrases('all, very, really, just, quite, absolutely, exactly, totally, perfectly')
/** These are verdicts too: "that's a definite yes". */
const A_YES = phrases('a yes, a definite yes, a big yes, a firm yes, a clear yes, a resounding yes')
const AROUND = longestFirst(
  POLITE,
  phrases('and, then, oh, to me, with me, by me, from me, sir, maam, very much, so much, a lot, thanks a lot'),
)

/** Thanks and praise may only close a talk. Beside them, a sure yes needs a firm word. */
const PLEASED = phrases('thanks, thank you, great, perfect, excellent, wonderful, fantastic, awesome, lovely, ideal')
const FIRM =
  phrases(`yes, yeah, yea, yep, yup, sure, correct, of course, go ahead, go for it, do it, please do, proceed,
  place it, confirmed`)
/** "Sounds good" and "that's fine" speak of what was shown. A bare "good" or "fine" need not. */
const MILD = [...phrases('good, fine'), ...DEGREE, ...AROUND]

const APPROVING = longestFirst(
  YES,
  GOOD,
  phrases(`agree, concur, approval, permission, granted, amazing, sweet, brilliant, splendid, what i want, what i need, what i said,
  i like, try that, try it, accepted, makes sense, checks out, factual, confirm, work, works, suits, cool, nice, super, terrific, deal, fact, facts, positive, positively, uh huh,
  roger, 10 4, si, totally, obviously, undoubtedly, surely, truth, valid, acceptable, think so, believe so, guess so,
  say so, got it, nailed it, it is, thats the one, id like that, i would like that, i want that, i like it, will do`),
)
/** Agreement that is worded with a negation. */
const NO_OBJECTION =
  /\b(no (problems?|doubt|objections?|issues?|changes)|why not|not (false|wrong|bad|a problem)|without a doubt)\b/gi
const NO = phrases(`nope, nah, naw, nay, negative, negatory, false, wrong, incorrect, untrue, inaccurate, invalid, isnt,
  arent, aint, wasnt, disagree, decline, pass, erroneous, lie, opposite, hardly, doubt`)
const SECOND_THOUGHTS = phrases('change, instead, rather, sorry, cancel, however, though')
const OPENING = phrases('yes, yeah, yep, yup, sure')
const QUESTION_OR_STOP = /[.!?]\s|\b(?=(?:what|how|when|where|who|which)\b(?! (?:i|you|we)\b))/i
const ABOUT_IT = new Set([
  ...[APPROVING, AROUND, SUBJECT, LINK, DEGREE].flat(2),
  ...wordsOf(`a about also could just lets question your actually am answer appears as be believe can choice details did does enough finally for get happens has have
    idea im info information know much my now one option plan pretty response said say seem should so statement tell telling
    think those thatll to too uh want was we well what will would youre youve book booking order reserve reservation`),
])
/** A negation in a longer sentence is a no only if it comes first. */
const SHORT = 12

function afterVerdict(sentence: Sentence, index: number): number | undefined {
  const link = sentence.skip(SUBJECT, index)
  const verdict = sentence.skip(DEGREE, sentence.at(LINK, link) ?? link)
  return sentence.at(GOOD, verdict) ?? sentence.at(A_YES, verdict)
}

/** Whether every word agrees, praises or is a courtesy. */
export function isAgreement(sentence: Sentence): boolean {
  if (/[^\p{L}\s,.!;'’–—-]/u.test(sentence.text) || isInquiry(sentence)) return false
  let index = sentence.skip(AROUND)
  // "Please do" opens with a courtesy.
  if (sentence.at(YES, index - 1) !== undefined) index--
  if (index === sentence.length) return false
  while (index < sentence.length) {
    const end = Math.max(
      sentence.at(YES, index) ?? 0,
      afterVerdict(sentence, index) ?? 0,
      sentence.at(AROUND, index) ?? 0,
    )
    if (end === 0) return false
    index = end
  }
  return true
}

export const isSureYes = (sentence: Sentence): boolean =>
  isAgreement(sentence) &&
  (sentence.has(FIRM) || (!sentence.has(PLEASED) && (sentence.has(YES) || sentence.skip(MILD) < sentence.length)))

const withoutIdioms = ({ text }: Sentence) => new Sentence(text.replace(NO_OBJECTION, 'yes'))

export function isNo(said: Sentence): boolean {
  const sentence = withoutIdioms(said)
  return sentence.length <= SHORT ? isNegated(sentence) || sentence.has(NO) : isNegated(sentence, 1)
}

/** An approving word must speak of what was shown: "that's nice" does, and "nice weather" and "play a nice song" do not. */
function approves(clause: Sentence): boolean {
  const isKnown = (from: number, to: number) => clause.words.slice(from, to).every((word) => ABOUT_IT.has(word))
  return clause.all(APPROVING).some(({ from, to }) => {
    const endsPhrase = to === clause.length || clause.gapBefore(to).trim() !== '' || isKnown(to, to + 1)
    const isBrief = clause.words.slice(to).filter((word) => !ABOUT_IT.has(word)).length <= 1
    return (
      (from === 0 && clause.at(OPENING, 0) !== undefined) ||
      (endsPhrase && isKnown(0, from) && (isBrief || clause.gapBefore(to).includes(',')))
    )
  })
}

export function assentOf(said: Sentence): 'yes' | 'probably' | undefined {
  if (isAgreement(said)) return isSureYes(said) ? 'yes' : 'probably'
  // A question may follow the agreement: "That's right. When will it come?"
  const clauses = withoutIdioms(said)
    .text.split(QUESTION_OR_STOP)
    .map((text) => new Sentence(text))
  const clause = clauses.find((one) => one.skip(AROUND) < one.length) ?? said
  if (!approves(clause)) return undefined
  const isHedged = isNegated(clause) || clause.has(NO) || isConditional(clause) || said.has(SECOND_THOUGHTS)
  return isHedged || (isInquiry(clause) && !clause.has(phrases('yes'))) ? undefined : 'probably'
}
