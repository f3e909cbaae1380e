import { Failure, isObject, type Json, quote } from '../../seam.ts'
import { textOf } from './lenient.ts'
import type { Place } from './model.ts'

/** What the geocoding protocol found for a name, the best match first. */
export type Geocoded = { name: string; places: Json[] }

const COORDINATES = /^\s*(-?\d{1,3}(?:\.\d+)?)\s*,\s*(-?\d{1,3}(?:\.\d+)?)\s*$/

function fromCoordinates(value: Json | undefined): Place | undefined {
  const text = isObject(value)
    ? (value.gps ?? `${value.lat ?? value.latitude},${value.lng ?? value.lon ?? value.longitude}`)
    : value
  const [, latitude, longitude] = COORDINATES.exec(String(text)) ?? []
  if (!(Math.abs(Number(latitude)) <= 90 && Math.abs(Number(longitude)) <= 180)) return undefined
  const areaCode = isObject(value) && textOf(value.area_code, 20)
  return {
    gps: `${latitude},${longitude}`,
    ...(isObject(value) && typeof value.name === 'string' && { name: value.name }),
    ...(areaCode && { area_code: areaCode }),
  }
}

const EARTH_RADIUS_METRES = 6_371_000

/** The distance between two pairs of coordinates. Undefined if either cannot be read. */
export function metresBetween(a: string | undefined, b: string | undefined): number | undefined {
  const radians = (gps: string | undefined) =>
    COORDINATES.exec(gps ?? '')
      ?.slice(1)
      .map((part) => (Number(part) * Math.PI) / 180) ?? []
  const [[latA = NaN, lngA = NaN], [latB = NaN, lngB = NaN]] = [radians(a), radians(b)]
  const haversine =
    Math.sin((latB - latA) / 2) ** 2 + Math.cos(latA) * Math.cos(latB) * Math.sin((lngB - lngA) / 2) ** 2
  return Number.isNaN(haversine) ? undefined : 2 * EARTH_RADIUS_METRES * Math.asin(Math.min(1, Math.sqrt(haversine)))
}

/** Takes "lat,lng", `{ gps }`, `{ lat, lng }`, or a name that has been geocoded. */
export function placeOf(key: string, value: Json | undefined, geocoded: Geocoded[]): Place | undefined {
  if (value === undefined || value === null) return undefined
  const lookup = geocoded.find(({ name }) => name === value)
  const place = fromCoordinates(lookup ? lookup.places[0] : value)
  if (place) return place
  if (!lookup)
    throw new Failure('invalid_input', `${key} must be a name, or coordinates on Earth such as "12.97,77.59"`)
  throw new Failure(
    'unknown_place',
    `the ${key} ${quote(lookup.name)} is not a place that is known. Give another name, or coordinates`,
    { details: { parameter: key } },
  )
}
