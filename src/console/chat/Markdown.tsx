import { Component, memo, type ReactNode, useDeferredValue } from 'react'
import ReactMarkdown, { type Components } from 'react-markdown'
import remarkGfm from 'remark-gfm'

/** Longer text is shown plain, since parsing some texts takes time in the square of their length. */
const MAX_LENGTH = 50_000
const PLUGINS = [remarkGfm]

const safeUrl = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined)

function OutwardLink({ href, children }: { href?: string; children?: ReactNode }) {
  if (!href) return children
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  )
}

const COMPONENTS: Components = {
  a: OutwardLink,
  // Loading an image would tell its host whatever the model put in its address.
  img: ({ src, alt }) => <OutwardLink href={src}>Image{alt && `: ${alt}`}</OutwardLink>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="markdown-table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
}

/** Falls back to plain text, as when quotes are nested too deeply to be rendered. */
class Rendered extends Component<{ text: string }> {
  override state = { hasFailed: false }
  static getDerivedStateFromError = () => ({ hasFailed: true })

  override render() {
    const { text } = this.props
    if (this.state.hasFailed || text.length > MAX_LENGTH) return <p className="text">{text}</p>
    return (
      <ReactMarkdown remarkPlugins={PLUGINS} urlTransform={safeUrl} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    )
  }
}

const Unchanged = memo(Rendered)

/** A model's text. HTML in it stays text. While it streams, pieces that come faster than they render are drawn together. */
export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Unchanged text={useDeferredValue(text)} />
    </div>
  )
}
