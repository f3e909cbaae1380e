/** What is known of a value before a run: the forms that it may take. `null` is not listed, so it alone has none. */
export type Shape = readonly Form[]

export type Form =
  | MapForm
  | { kind: 'list'; items(): Shape }
  // Text, a number or a boolean.
  | { kind: 'scalar' }
  | { kind: 'unknown' }
  // What a person gives in place of a node's output. It may be anything, but is most likely modelled on that output.
  | { kind: 'improvised' }

/** Members are found on demand, since a schema may be large or refer to itself. */
export interface MapForm {
  kind: 'map'
  /** Undefined if the map has no such field. */
  field(name: string): Shape | undefined
  names(): Iterable<string>
  /** The shape of a member whose key is computed. */
  values(): Shape
}

export const NULL: Shape = []
export const SCALAR: Shape = [{ kind: 'scalar' }]
export const UNKNOWN: Shape = [{ kind: 'unknown' }]
export const IMPROVISED: Shape = [{ kind: 'improvised' }]

const MAX_FORMS = 64

export function anyOf(shapes: Iterable<Shape>): Shape {
  const forms = new Set<Form>()
  for (const shape of shapes) {
    for (const form of shape) forms.add(form)
    if (forms.size > MAX_FORMS) return UNKNOWN
  }
  return [...forms]
}

export function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined
  return () => {
    result ??= { value: compute() }
    return result.value
  }
}

export const listShape = (items: Shape): Shape => [{ kind: 'list', items: () => items }]

/** A map with exactly these fields. */
export function mapShape(fields: Record<string, Shape> | Map<string, Shape>): Shape {
  const all = fields instanceof Map ? fields : new Map(Object.entries(fields))
  return [
    { kind: 'map', field: (name) => all.get(name), names: () => all.keys(), values: once(() => anyOf(all.values())) },
  ]
}

/** A map with exactly these fields, of which nothing more is known. */
export const mapWith = (names: readonly string[]): Shape => mapShape(new Map(names.map((name) => [name, UNKNOWN])))

/** A map whose keys are not checked. */
export const openMap = (field: (name: string) => Shape): Shape => [
  { kind: 'map', field, names: () => [], values: () => UNKNOWN },
]

/** The shape of what is inside a value. What is inside an unknown or improvised value is that too. */
function inside(shape: Shape, ofMap: (map: MapForm) => Shape, hasItems: boolean): Shape {
  return anyOf(
    shape.map((form) => {
      if (form.kind === 'map') return ofMap(form)
      if (form.kind === 'list') return hasItems ? form.items() : NULL
      return form.kind === 'scalar' ? NULL : [form]
    }),
  )
}

export const fieldOf = (shape: Shape, name: string): Shape => inside(shape, (map) => map.field(name) ?? NULL, false)

/** An item of a list, or a member of a map. */
export const memberOf = (shape: Shape): Shape => inside(shape, (map) => map.values(), true)

/** An item of a list, or a key of a map. */
export const itemOf = (shape: Shape): Shape => inside(shape, () => SCALAR, true)

/** Whether the value has no such field, whichever form it takes. */
export const lacks = (shape: Shape, name: string): boolean =>
  shape.some(({ kind }) => kind !== 'improvised') &&
  shape.every((form) => (form.kind === 'map' ? !form.field(name) : form.kind !== 'unknown'))
