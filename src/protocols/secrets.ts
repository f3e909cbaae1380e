import { Failure } from '../base/failure.ts'
import { isNumber } from '../base/integers.ts'
import { isObject, type Json, own } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { isShortSecret } from '../platform/settings.ts'

const MASK = '[redacted]'
// Shorter secrets are not masked: masking every "1" in an answer would destroy it and protect nothing.
const MIN_LENGTH = 4
// The path of a secret URL is masked too, unless it is too short to be a credential, like /v1/api.
const MIN_PATH_LENGTH = 16

/**
 * How `text` looks within the base64 or base64url of a longer text, such as `user:password`. That depends on its offset
 * in a group of three bytes. A character at either edge that also holds bits of a neighbouring byte is left out.
 */
function base64FormsOf(text: string): string[] {
  const bytes = Buffer.from(text)
  return [0, 1, 2].flatMap((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64')
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)]
    const [inMiddle, atEnd] = [encoded.slice(start, end), encoded.slice(start)]
    return [inMiddle, atEnd, atEnd.replaceAll('=', '')].flatMap((form) => [
      form,
      form.replaceAll('+', '-').replaceAll('/', '_'),
      form.replaceAll('/', '\\/'),
      encodeURIComponent(form),
    ])
  })
}

/** The encodings in which a server may echo a secret. For a secret URL, these include its path alone. */
function formsOf(value: string): string[] {
  const url = /^https?:/i.test(value) ? URL.parse(value) : null
  const paths = url ? [url.pathname + url.search, url.pathname].filter(({ length }) => length >= MIN_PATH_LENGTH) : []
  return [value, value.trim(), ...paths].flatMap((text) => {
    if (text.length < MIN_LENGTH) return []
    const inJson = stringifyJson(text).slice(1, -1)
    const inQuery = new URLSearchParams({ v: text }).toString().slice(2)
    const inUrl = encodeURIComponent(text.toWellFormed())
    return [text, inUrl, inQuery, inJson, inJson.replaceAll('/', '\\/'), ...base64FormsOf(text)]
  })
}

const longestFirst = (forms: string[]) => [...new Set(forms)].sort((a, b) => b.length - a.length)
const maskText = (text: string, forms: string[]) => forms.reduce((rest, form) => rest.replaceAll(form, MASK), text)

/**
 * The secrets that one call has read. The call's output and errors are redacted here, in case the server echoes one.
 */
export class Secrets {
  readonly #available: Record<string, string> | undefined
  #forms: string[] = []
  /** The forms of the secrets that are too long to be a number or a key by chance. */
  #longForms: string[] = []

  constructor(available: Record<string, string> | undefined) {
    this.#available = available
  }

  read(name: string): string {
    const value = own(this.#available, name)
    if (value === undefined) throw new Failure('secret_missing', `this tenant has no secret ${name}. Add it to SECRETS`)
    const forms = formsOf(value)
    this.#forms = longestFirst([...this.#forms, ...forms])
    if (!isShortSecret(value)) this.#longForms = longestFirst([...this.#longForms, ...forms])
    return value
  }

  redact<T extends Json>(value: T): T {
    return this.#forms.length === 0 ? value : (this.#mask(value) as T)
  }

  /** Like `redact`, and also masks the start of a secret that the message has cut short with "…". */
  redactMessage(message: string): string {
    const pieces = this.redact(message).split('…')
    const maskEnd = (text: string, index: number) => {
      const length = index < pieces.length - 1 ? this.#overlap(text) : 0
      return length < MIN_LENGTH ? text : text.slice(0, -length) + MASK
    }
    return pieces.map(maskEnd).join('…')
  }

  /** Looks for secrets in a stream of bytes. A short one is passed over, since any large file may hold it by chance. */
  scanner(): (chunk: Uint8Array) => boolean {
    const forms = this.#longForms.map((form) => Buffer.from(form))
    const overlap = Math.max(0, ...forms.map(({ length }) => length))
    let tail = Buffer.alloc(0)
    return (chunk) => {
      if (forms.length === 0) return false
      const bytes = Buffer.concat([tail, chunk])
      tail = bytes.subarray(-overlap)
      return forms.some((form) => bytes.includes(form))
    }
  }

  /** Redacts a stream of text, holding back any ending that could be the start of a secret until `flush`. */
  filter(send: (text: string) => void): { write(text: string): void; flush(): void } {
    let held = ''
    const release = (keep: number) => {
      if (held.length > keep) send(held.slice(0, held.length - keep))
      held = held.slice(held.length - keep)
    }
    return {
      write: (text) => {
        held = this.redact(held + text)
        release(this.#overlap(held))
      },
      flush: () => release(0),
    }
  }

  /** The length of the longest ending of `text` that a secret starts with. */
  #overlap(text: string): number {
    let length = Math.min(text.length, this.#forms[0]?.length ?? 0)
    while (length > 0 && !this.#forms.some((form) => form.startsWith(text.slice(-length)))) length--
    return length
  }

  #mask(value: Json): Json {
    if (typeof value === 'string') return maskText(value, this.#forms)
    if (isNumber(value)) return this.#longForms.includes(String(value)) ? MASK : value
    if (Array.isArray(value)) return value.map((item) => this.#mask(item))
    if (!isObject(value)) return value
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [maskText(key, this.#longForms), this.#mask(member)]),
    )
  }
}
