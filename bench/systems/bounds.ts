// Workflows whose cost could grow faster than their work. Each takes its size as `input.count`.

const over = '${ range(input.count) }'
const fetchPage = { type: 'compute', protocol: 'http_request', with: { url: '${ input.url }/page' } }
const stop = { type: 'fail', code: 'stopped', message: 'on purpose' }

function sequence(name: string, nodes: Record<string, object>, keys: object = {}) {
  const names = ['start', ...Object.keys(nodes)]
  return { name, nodes, edges: names.slice(1).map((to, index) => ({ from: names[index], to })), ...keys }
}

/** Books `count` times and then fails. Each compensation sends back `read` of its booking's answer. */
const bookings = (name: string, read: string) => ({
  name,
  limits: { visits: 10_000 },
  state: { n: { reducer: 'sum' } },
  nodes: {
    book: {
      type: 'compute',
      protocol: 'http_request',
      with: { url: '${ input.url }/book' },
      set: { n: 1 },
      compensate: { type: 'compute', protocol: 'http_request', with: { url: '${ input.url }/undo', body: read } },
    },
    stop,
  },
  edges: [
    { from: 'start', to: 'book' },
    { from: 'book', if: 'state.n < input.count', to: 'book', else: 'stop' },
  ],
})

const pages = (name: string, keys: object) =>
  sequence(name, { pages: { type: 'map', over, each: fetchPage, ...keys } }, { output: '${ size(outputs.pages) }' })

/** Splits `count` calls among child runs, `size` to each. */
const job = (name: string, size: number, concurrency?: number) =>
  sequence(
    name,
    {
      parts: {
        type: 'map',
        over: `\${ range(int((input.count + ${size - 1}) / ${size})) }`,
        concurrency,
        each: {
          type: 'run',
          workflow: 'part',
          with: { first: `\${ item * ${size} }`, size: `\${ [${size}, input.count - item * ${size}].min() }` },
        },
      },
    },
    { output: '${ outputs.parts.sum() }' },
  )

const part = sequence(
  'part',
  {
    items: {
      type: 'map',
      over: '${ range(input.size) }',
      each: { type: 'compute', protocol: 'item', with: { id: '${ input.first + item }' } },
      keep: '${ output.ok }',
    },
  },
  { output: '${ size(outputs.items) }' },
)

export const boundsProtocols = (url: string) => [
  { name: 'tagged', tags: ['scarce'], http: { url: `${url}/tagged` } },
  { name: 'item', idempotent: true, http: { url: `${url}/item` } },
  { name: 'sink', http: { url: `${url}/sink` } },
]

export const boundsWorkflows = [
  bookings('bookings', '${ output.body.id }'),
  bookings('bookings_read_whole', '${ output.body }'),
  pages('pages', { keep: '${ output.body }' }),
  pages('error_pages', { join: 'settled' }),
  part,
  job('job', 1_000, 4),
  job('small_children', 1),
  sequence('awaited', { wait: { type: 'wait', signal: 'go' } }),
  sequence(
    'waits',
    { all: { type: 'map', over, each: { type: 'wait', signal: 'done', if: 'signal.data.id == item', timeout: '1h' } } },
    { output: '${ size(outputs.all) }' },
  ),
  sequence('tagged_call', { call: { type: 'compute', protocol: 'tagged' } }),
  sequence(
    'tagged',
    { all: { type: 'map', over, each: { type: 'subgraph', workflow: 'tagged_call' } } },
    { limits: { tags: { scarce: 4 } }, output: '${ size(outputs.all) }' },
  ),
  sequence(
    'history',
    {
      add: { type: 'transform', set: { messages: { role: 'user', content: '${ input.text }' } } },
      ask: { type: 'compute', protocol: 'sink', with: { messages: '${ state.messages }' } },
    },
    { state: { messages: { reducer: 'append', scope: 'conversation' } }, output: '${ size(state.messages) }' },
  ),
  sequence(
    'folded',
    { all: { type: 'map', over, each: { type: 'transform', set: { most: '${ item }' } } } },
    { state: { most: { reducer: 'update > current ? update : current', default: 0 } }, output: '${ state.most + 1 }' },
  ),
  {
    name: 'polling',
    limits: { visits: 100_000 },
    state: { n: { reducer: 'sum' } },
    nodes: { poll: { type: 'transform', set: { n: 1 } }, pause: { type: 'wait', for: '0ms' } },
    edges: [
      { from: 'start', to: 'poll' },
      { from: 'poll', to: 'pause' },
      { from: 'pause', if: 'state.n < input.count', to: 'poll' },
    ],
    output: '${ state.n }',
  },
]
