/**
 * Makes a double click count as one click. Its second half would repeat an action, or hit whatever the first half put
 * under the pointer, even a checkbox. A control that is meant to be clicked many times in a row says so with `data-repeats`.
 */
export function ignoreSecondClicks(): void {
  let first: Element | null = null
  function onClick(event: MouseEvent) {
    const control = event.target instanceof Element ? event.target.closest('button, a') : null
    if (event.detail <= 1) first = control
    else if ((control || first) && !(control === first && control?.hasAttribute('data-repeats'))) {
      event.preventDefault()
      event.stopPropagation()
    }
  }
  addEventListener('click', onClick, { capture: true })
}
