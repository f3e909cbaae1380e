import type { Json } from './json.ts'

/** The type with each optional member marked, since the type checker would otherwise overlook one that is missing. */
type Shape<T> = Json extends T
  ? 'any JSON'
  : T extends unknown[]
    ? { [Index in keyof T]: Shape<T[Index]> }
    : T extends object
      ? { [Key in keyof Required<T>]: Shape<T[Key]> }
      : T

/** `true` if two types have the same members at every depth. For checks such as `true satisfies Same<A, B>`. */
export type Same<A, B> = [Shape<A>, Shape<B>] extends [Shape<B>, Shape<A>] ? true : false
