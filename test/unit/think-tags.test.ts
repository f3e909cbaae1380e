import { expect, it } from 'vitest'
import { ReplyReader } from '../../src/models/reply.ts'
import { seeded } from './simulation.ts'

const reasoning = (text) => ({ type: 'reasoning', text })
const said = (text) => ({ type: 'text', text })

it.each([
  ['<think>{"a": 1}</think>{"a": 2}', [reasoning('{"a": 1}'), said('{"a": 2}')]],
  ['\n <think>a < b, </thin ice</think>\n\nYes </think>', [reasoning('a < b, </thin ice'), said('Yes </think>')]],
  ['<think></think> Hi', [said('Hi')]],
  ['<think>never closed </thi', [reasoning('never closed </thi')]],
  ['Write <think>x</think> first', [said('Write <think>x</think> first')]],
  [' <thinker>', [said(' <thinker>')]],
  ['<thi', [said('<thi')]],
])('reads %j alike however it is divided into chunks', (answer, parts) => {
  for (let seed = 0; seed < 100; seed++) {
    const random = seeded(seed)
    const streamed = { text: '', reasoning: '' }
    const reader = new ReplyReader(({ type, text }) => {
      streamed[type] += text
    })
    for (let rest = answer; rest; ) {
      const length = 1 + random.below(random.pick([1, 4, 40]))
      reader.read({ type: 'text-delta', id: '0', delta: rest.slice(0, length) })
      rest = rest.slice(length)
    }
    expect(reader.end(), `seed ${seed}`).toEqual(parts)
    expect(streamed).toEqual({
      text: '',
      reasoning: '',
      ...Object.fromEntries(parts.map(({ type, text }) => [type, text])),
    })
  }
})
