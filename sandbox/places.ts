const PLACES = [
  { name: 'MG Road', gps: '12.9756,77.6066', area_code: '560001', also: ['m g road', 'mg rd', 'mahatma gandhi road'] },
  { name: 'Kempegowda International Airport', gps: '13.1986,77.7066', area_code: '560300', also: ['airport', 'blr'] },
  { name: 'Koramangala', gps: '12.9352,77.6245', area_code: '560034', also: ['kormangala'] },
  { name: 'Indiranagar', gps: '12.9784,77.6408', area_code: '560038', also: ['indira nagar'] },
  { name: 'Whitefield', gps: '12.9698,77.7500', area_code: '560066', also: ['white field'] },
  { name: 'Electronic City', gps: '12.8452,77.6602', area_code: '560100', also: ['electronics city'] },
  { name: 'Jayanagar', gps: '12.9250,77.5938', area_code: '560041', also: ['jaya nagar'] },
  { name: 'HSR Layout', gps: '12.9116,77.6474', area_code: '560102', also: ['hsr'] },
  { name: 'Cubbon Park', gps: '12.9763,77.5929', area_code: '560001', also: [] },
  {
    name: 'Majestic',
    gps: '12.9781,77.5697',
    area_code: '560023',
    also: ['railway station', 'train station', 'city station'],
  },
]

export const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .replace(/['’]/g, '')
    .match(/[\p{L}\p{N}]+/gu) ?? []

export function findPlaces(asked: string) {
  const text = ` ${wordsOf(asked).join(' ')} `
  const isNamed = (name: string) => text.includes(` ${name.toLowerCase()} `)
  return PLACES.filter(({ name, also }) => [name, ...also].some(isNamed)).map(({ also, ...place }) => place)
}

/** By road, taken as a quarter more than the straight line. NaN if either is not a coordinate. */
export function distanceKm(from = '', to = ''): number {
  const radians = (gps: string) => gps.split(',').map((degrees) => (Number.parseFloat(degrees) * Math.PI) / 180)
  const [[lat1 = Number.NaN, lon1 = Number.NaN], [lat2 = Number.NaN, lon2 = Number.NaN]] = [radians(from), radians(to)]
  const half = Math.sin((lat2 - lat1) / 2) ** 2 + Math.cos(lat1) * Math.cos(lat2) * Math.sin((lon2 - lon1) / 2) ** 2
  return 1.25 * 2 * 6371 * Math.asin(Math.sqrt(half))
}
