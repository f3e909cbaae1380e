import { hashPath, onNavigation } from './hash.ts'
import { currentVisit, recall, remember, storeVisits } from './visit.ts'

/** `top` is how far down the window the focused element was, if it was in sight. */
type Place = { scroll: number; focus?: { name: string; index: number; top?: number } }

// How long a screen may take to load what was on it.
const PATIENCE_MS = 15_000
const USER_ACTS = ['pointerdown', 'keydown', 'wheel']

// Buttons and unnamed fields are left out: the one in the same position may by now act on something else.
const FOCUSABLE = 'main :is(a[href], input[aria-label])'
const nameOf = (element: Element) => element.getAttribute('href') ?? element.getAttribute('aria-label') ?? ''
const allNamed = (name: string) =>
  [...document.querySelectorAll<HTMLElement>(FOCUSABLE)].filter((element) => nameOf(element) === name)

function currentPlace(): Place {
  const focused = document.activeElement
  if (!(focused instanceof HTMLElement && focused.matches(FOCUSABLE))) return { scroll: scrollY }
  const name = nameOf(focused)
  const { top } = focused.getBoundingClientRect()
  const isInSight = top >= 0 && top < innerHeight
  return { scroll: scrollY, focus: { name, index: allNamed(name).indexOf(focused), top: isInSight ? top : undefined } }
}

/** Goes as near to the place as the screen allows so far, and says whether that is all the way. */
function approach({ scroll, focus }: Place): boolean {
  const element = focus && allNamed(focus.name)[focus.index]
  element?.focus({ preventScroll: true })
  // Going by the element keeps it in its place even if the list above it has changed.
  const target = element && focus.top !== undefined ? scrollY + element.getBoundingClientRect().top - focus.top : scroll
  scrollTo(0, target)
  return Math.abs(scrollY - target) < 1 && (!focus || element !== undefined)
}

/** Tries until the screen has loaded or the user acts. Aborting the result stops it, and it is aborted when it ends. */
function returnTo(place: Place | undefined): AbortController {
  const trying = new AbortController()
  const deadline = Date.now() + PATIENCE_MS
  for (const type of USER_ACTS) addEventListener(type, () => trying.abort(), { signal: trying.signal, passive: true })
  function attempt() {
    if (!place || trying.signal.aborted || approach(place) || Date.now() > deadline) trying.abort()
    else requestAnimationFrame(attempt)
  }
  if (place) requestAnimationFrame(attempt)
  else trying.abort()
  return trying
}

/**
 * Has Back, Forward and a reload return to the scroll position and focus that any screen was left with. The browser's own
 * attempt comes before the screen has its data. Gives a function that stops this.
 */
export function keepPlaces(): () => void {
  history.scrollRestoration = 'manual'
  let visit = currentVisit()
  let path = hashPath()
  let returning = returnTo(recall(visit, 'place'))

  function leave() {
    if (returning.signal.aborted) remember(visit, 'place', currentPlace())
    returning.abort()
  }
  function onPageHide() {
    leave()
    storeVisits()
  }
  const stopListening = onNavigation(() => {
    if (currentVisit() !== visit) {
      leave()
      visit = currentVisit()
      if (hashPath() !== path) scrollTo(0, 0)
      returning = returnTo(recall(visit, 'place'))
    }
    path = hashPath()
  })
  addEventListener('pagehide', onPageHide)
  return () => {
    stopListening()
    removeEventListener('pagehide', onPageHide)
  }
}
