import { quote } from '../../base/issue.ts'
import { callLibrary } from './library.ts'
import { bothForms, type Functions } from './signatures.ts'
import { asString, type CelFunction, Fault } from './values.ts'

const encodeBase64: CelFunction = (meter, value) =>
  callLibrary('bytes(a).base64()', [value instanceof Uint8Array ? value : asString(value)], meter)

/** Takes the standard alphabet or that for URLs, with or without padding. */
const decodeBase64: CelFunction = (meter, value) => {
  const text = asString(value)
  meter.charge(10 + text.length / 2)
  let binary: string
  try {
    binary = atob(text.replaceAll('-', '+').replaceAll('_', '/'))
  } catch {
    meter.charge(ERROR_COST)
    throw new Fault(`${quote(text)} is not base64`)
  }
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

// A native error records its stack.
const ERROR_COST = 500

const encodeUrl: CelFunction = (meter, value) => {
  meter.charge(asString(value).length)
  const encoded = encodeURIComponent(asString(value).toWellFormed())
  meter.chargeText(encoded.length)
  return encoded
}

const decodeUrl: CelFunction = (meter, value) => {
  const text = asString(value)
  meter.charge(text.length / 2)
  try {
    return decodeURIComponent(text)
  } catch {
    meter.charge(ERROR_COST)
    throw new Fault(`${quote(text)} is not URL-encoded text`)
  }
}

export const encodingFunctions: Functions = {
  'base64.encode/1': encodeBase64,
  'base64.decode/1': decodeBase64,
  ...bothForms('base64', [1], encodeBase64),
  ...bothForms('base64Encode', [1], encodeBase64),
  ...bothForms('base64Decode', [1], (meter, text) => callLibrary('string(a)', [decodeBase64(meter, text)], meter)),
  'url.encode/1': encodeUrl,
  'url.decode/1': decodeUrl,
  ...bothForms('urlEncode', [1], encodeUrl),
  ...bothForms('urlDecode', [1], decodeUrl),
}
