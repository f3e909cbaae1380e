import { createHash } from 'node:crypto'
import { html, raw } from 'hono/html'
import type { LinkedRequest } from '../../conversation/answer-links.ts'
import { asJsonText, type Field, type Form, inputName } from './form.ts'

// The pages behind an `answer_url`. They have no script, and `html` escapes every value that is put into them.

const STYLE = `
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  * { box-sizing: border-box }
  main { max-width: 36rem; margin: 1.5rem auto; padding: 0 0.5rem; overflow-wrap: anywhere }
  h1 { font-size: 1.25rem }
  .text, pre { white-space: pre-wrap; unicode-bidi: plaintext }
  pre, [role=alert] { padding: 0.75rem; border: 1px solid GrayText; border-radius: 0.5rem }
  [role=alert] { border: 2px solid crimson }
  label { display: block; margin: 1rem 0 0.25rem; font-weight: 600 }
  textarea, input, select { width: 100%; padding: 0.5rem; font: inherit }
  .buttons { display: flex; flex-wrap: wrap; gap: 0.75rem; margin-top: 1.5rem }
  button { flex: 1 1 8rem; min-height: 3rem; font: inherit }`

const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64')

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
  'x-robots-tag': 'noindex',
}

function page(status: number, title: string, content: ReturnType<typeof html>): Response {
  const document = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<main><h1>${title}</h1>${content}</main>
</html>`
  return new Response(String(document), { status, headers: HEADERS })
}

export const notice = (status: number, title: string, text: string): Response =>
  page(status, title, html`<p>${text}</p>`)

function control(field: Field, name: string, text: string) {
  const required = field.isRequired ? raw('required') : ''
  if (field.kind === 'number')
    return html`<input id="${name}" name="${name}" type="number" step="any" value="${text}" ${required}>`
  if (field.kind !== 'choice') {
    // Enough to show all of it on a phone, so that nobody approves what is scrolled out of sight.
    const rows = text.split('\n').reduce((sum, line) => sum + Math.ceil((line.length + 1) / 28), 1)
    // A browser drops one line break at the start of a textarea.
    return html`<textarea id="${name}" name="${name}" rows="${rows}" ${required}>\n${text}</textarea>`
  }
  const options = field.choices.map(
    ({ label }, index) =>
      html`<option value="${index}" ${String(index) === text ? raw('selected') : ''}>${label}</option>`,
  )
  return html`<select id="${name}" name="${name}" ${required}><option value=""></option>${options}</select>`
}

/** The request and its form. After a `refusal`, the form holds what was sent. */
export function requestPage(
  request: LinkedRequest,
  form: Form,
  refusal?: { message: string; sent: URLSearchParams },
): Response {
  const { prompt, tool, editable, deadline } = request
  const fields = form.fields.map((field) => {
    const name = inputName(form, field)
    const note = [field.kind === 'json' && ', as JSON', !field.isRequired && ' (optional)'].filter(Boolean)
    return html`<label for="${name}">${field.label}${note}</label>${control(field, name, refusal?.sent.get(name) ?? field.initial ?? '')}`
  })
  const buttons = form.buttons?.choices.map(
    ({ label }, index) => html`<button name="button" value="${index}">${label}</button>`,
  )
  return page(
    refusal ? 422 : 200,
    tool ? `Approve ${tool.name}?` : 'Your answer is needed',
    html`${refusal && html`<p role="alert">Nothing was sent: ${refusal.message}</p>`}
<p class="text">${prompt}</p>
${tool && !editable ? html`<pre>${asJsonText(tool.input)}</pre>` : ''}
${deadline && html`<p>Open until ${new Date(deadline).toUTCString()}.</p>`}
<form method="post">${fields}<div class="buttons">${buttons ?? html`<button>Send</button>`}</div></form>`,
  )
}
