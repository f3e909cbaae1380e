import { Failure, type Handler, messageOf, outboundFetch, readBytes } from '../../seam.ts'
import { at, listOf, parseJson, textOf } from '../beckn/lenient.ts'
import { geocoderUrlOf } from '../beckn/settings.ts'

const GPS = /^-?\d{1,2}(\.\d+)?,-?\d{1,3}(\.\d+)?$/
const MAX_PLACES = 10

const geocode: Handler<{ name: string }> = async ({ name }, { env, signal }) => {
  const setting = geocoderUrlOf(env)
  if (!setting) {
    throw new Failure(
      'geocoder_not_configured',
      `"${name}" cannot be looked up. Give coordinates as "latitude,longitude", set BECKN_GEOCODER_URL, or publish a protocol named geocode`,
    )
  }
  const url = new URL(setting)
  url.searchParams.set('name', name)
  // The operator chose this host, so ALLOWED_HOSTS does not apply.
  const response = await outboundFetch(url, { signal }).catch((thrown) => {
    throw new Failure('network_error', `the geocoder could not be reached: ${messageOf(thrown)}`, { retryable: true })
  })
  const { status } = response
  const listed = at(parseJson(await readBytes(response, "the geocoder's answer")), 'places')
  const places = listOf(listed).flatMap((place) => {
    const gps = textOf(at(place, 'gps'))?.replaceAll(' ', '') ?? ''
    const area_code = textOf(at(place, 'area_code'), 20)
    return GPS.test(gps) ? [{ name: textOf(at(place, 'name'), 200) ?? name, gps, ...(area_code && { area_code }) }] : []
  })
  if (!response.ok || !Array.isArray(listed) || (listed.length > 0 && places.length === 0)) {
    throw new Failure('geocoder_error', `the geocoder answered ${status}, and not with { places: [{ name, gps }] }`, {
      retryable: status === 429 || status >= 500,
    })
  }
  return { places: places.slice(0, MAX_PLACES) }
}

export default geocode
