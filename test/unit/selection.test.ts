import { expect, it } from 'vitest'
import { selectTools } from '../../src/agent/selection.ts'

const tool = (name: string, description: string, isRead = true) => ({
  offer: { name, description },
  isIdempotent: () => isRead,
})
const fillers = Array.from({ length: 20 }, (_, index) => tool(`filler${index}`, 'Reads the files.'))
const tools = [...fillers, tool('sendInvoice', 'Bills the customer.', false), tool('forecast', 'Predicts the rain.')]
const select = (situation: object) =>
  selectTools(tools, { query: 'the', stage: 'exploring', used: [], ...situation }).map(({ offer }) => offer.name)

it('offers the first twelve lookups when nothing tells tools apart', () => {
  expect(select({})).toEqual(fillers.slice(0, 12).map(({ offer }) => offer.name))
})

it.each([
  ['a stemmed word of its name', { query: 'files and invoices' }, 'sendInvoice'],
  ['meaning', { closeness: tools.map((_, index) => Number(index === 21)) }, 'forecast'],
  ['recent use', { query: 'read files', used: ['forecast'] }, 'forecast'],
  ['the stage', { stage: 'acting' }, 'sendInvoice'],
])("picks a tool by %s, and keeps the role's order", (_, situation, name) => {
  expect(select(situation)).toHaveLength(12)
  expect(select(situation).at(-1)).toBe(name)
})
