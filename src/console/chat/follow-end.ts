import { useEffect, useRef, useState } from 'react'

const NEAR_PX = 60
const CARD = '.request-card'
const OPEN_CARD = `${CARD}:not([data-outcome])`

/** The first request's card that is in view, and where it is. */
function cardInView(scroller: Element) {
  const view = scroller.getBoundingClientRect()
  return [...scroller.querySelectorAll(CARD)]
    .map((card) => ({ card, place: card.getBoundingClientRect() }))
    .find(({ place }) => place.bottom > view.top && place.top < view.bottom)
}

/**
 * Keeps a scrolling element at its end as its only child grows, unless the reader has scrolled up. Following would put
 * each new request's Approve where the last one was. So after the first request since `resume`, the cards stay where
 * they are for as long as any is open.
 */
export function useFollowEnd() {
  const scroller = useRef<HTMLDivElement>(null)
  const isFollowing = useRef(true)
  const hasShownCard = useRef(false)
  const [isAtEnd, setAtEnd] = useState(true)

  useEffect(() => {
    const element = scroller.current
    if (!element?.firstElementChild) return
    let top = element.scrollTop
    let seen = cardInView(element)
    const measure = () => {
      const isNear = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_PX
      if (isNear) isFollowing.current = true
      else if (element.scrollTop < top) isFollowing.current = false
      top = element.scrollTop
      seen = cardInView(element)
      setAtEnd(isNear)
    }
    const observer = new ResizeObserver(() => {
      const isHeld = hasShownCard.current && element.querySelector(OPEN_CARD) !== null
      if (isHeld && seen?.card.isConnected) element.scrollTop += seen.card.getBoundingClientRect().top - seen.place.top
      if (!isHeld && isFollowing.current) element.scrollTop = element.scrollHeight
      hasShownCard.current ||= element.querySelector(CARD) !== null
      measure()
    })
    observer.observe(element.firstElementChild)
    element.addEventListener('scroll', measure)
    return () => {
      observer.disconnect()
      element.removeEventListener('scroll', measure)
    }
  }, [])

  function resume() {
    isFollowing.current = true
    hasShownCard.current = Boolean(scroller.current?.querySelector(CARD))
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight })
  }
  return { scroller, isAtEnd, resume }
}
