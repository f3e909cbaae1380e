import { POLITE, phrases, type Sentence } from '../../seam.ts'
import { isCounted } from './counts.ts'
import { isFood, isProduct, isWare } from './things.ts'

/** Words that fill a pause, greet or hurry. */
const NOISES = [
  ...POLITE,
  ...phrases('yes, yeah, yep, ok, okay, sure, fine, good, great, perfect, alright, cool, go ahead'),
  ...phrases(`um, umm, uh, er, hmm, ah, well, like, lol, haha, cheers, bye, hi, hello, hey, buddy, mate, bro, dude, sir, madam,
    man, dear, rondo, etc, whatever, and so on, the usual, done, enough, only, all, nothing, else, no more, quick, fast, soon,
    urgent, today, tonight, right, very, too, much, a lot, a bunch, many thanks, hungry, starving, as usual, as always`),
]
/** These begin an instruction or a question, which is no thing even if it names one. */
const INSTRUCTIONS =
  phrases(`hurry, be, pay, tell, let me know, keep it, keep them, keep the, leave it, leave them, leave the,
  call me, call when, text me, ring the, charge it, charge my, bill me, send it, send them, ship it, ship them, bring it, bring them,
  get it, get them, have it, have them, deliver it, deliver them, dont be, check out, as soon, as fast, when, why, where, who`)
/** These begin a remark, unless a known thing follows: "any brand", but "any bread". */
const REMARKS = phrases(
  'any, something, anything, whichever, nothing, very, really, as, because, hope, they, there, he, she',
)
const ADVERB = /^\p{L}{4,}ly$/u

/** Whether a part of a list, from word `start` on, neither names a thing nor describes the one before. */
export function isStray(part: Sentence, start: number): boolean {
  if (part.skip(NOISES, start) === part.length) return true
  if (part.at(INSTRUCTIONS, start)) return !part.has(phrases('to, at'))
  const thing = { name: part.slice(start) }
  if (isCounted(part, start) || isFood(thing) || isProduct(thing) || isWare(thing)) return false
  return part.at(REMARKS, start) !== undefined || ADVERB.test(part.words[start] ?? '') || part.words.at(-1) === 'ones'
}
