// SmolLM2-135M was not trained to call tools, and its own chat template leaves them out. These templates add tools in
// the <tool_call> form that both servers parse. Where the tool `weather` is offered, they also put worked examples
// before the conversation, which the model imitates. It still writes the call itself, and the server parses it.

const turn = (role: string, text: string) => `<|im_start|>${role}\n${text}<|im_end|>\n`
const toolCall = (name: string, args: string) => `<tool_call>\n{"name":"${name}","arguments":${args}}\n</tool_call>`
const toolResult = (json: string) => turn('user', `Result: ${json}`)

const EXAMPLES = Object.entries({ Oslo: 'snowy', Lima: 'cloudy', Rome: 'sunny' })
  .flatMap(([city, sky]) => [
    turn('user', `What is the weather in ${city}?`),
    turn('assistant', toolCall('weather', `{"city":"${city}"}`)),
    toolResult(`{"sky":"${sky}"}`),
    turn('assistant', `It is ${sky} in ${city}.`),
  ])
  .join('')

/** In Go's template language. */
export const OLLAMA_TEMPLATE = [
  '{{ if or .System .Tools }}',
  turn('system', '{{ .System }}{{ range .Tools }}\n{{ json .Function }}{{ end }}'),
  '{{ end }}',
  `{{ range .Tools }}{{ if eq .Function.Name "weather" }}${EXAMPLES}{{ end }}{{ end }}`,
  '{{ range .Messages }}',
  `{{ if eq .Role "user" }}${turn('user', '{{ .Content }}')}{{ end }}`,
  `{{ if eq .Role "tool" }}${toolResult('{{ .Content }}')}{{ end }}`,
  '{{ if eq .Role "assistant" }}<|im_start|>assistant\n{{ .Content }}',
  `{{ if .ToolCalls }}{{ range .ToolCalls }}${toolCall('{{ .Function.Name }}', '{{ .Function.Arguments }}')}`,
  '{{ end }}{{ end }}<|im_end|>\n{{ end }}',
  '{{ end }}<|im_start|>assistant\n',
].join('')

/** In Jinja, where a line break straight after a block tag is dropped. */
export const LLAMA_TEMPLATE = [
  '{% for m in messages if m.role == "system" %}',
  turn('system', '{{ m.content }}{% for t in tools or [] %}{{ "\\n" }}{{ t.function | tojson }}{% endfor %}'),
  '{% endfor %}',
  `{% for t in tools or [] %}{% if t.function.name == "weather" %}${EXAMPLES}{% endif %}{% endfor %}`,
  '{% for m in messages %}',
  `{% if m.role == "user" %}${turn('user', '{{ m.content }}')}{% endif %}`,
  `{% if m.role == "tool" %}${toolResult('{{ m.content }}')}{% endif %}`,
  '{% if m.role == "assistant" %}<|im_start|>assistant\n{{ m.content or "" }}',
  `{% for c in m.tool_calls or [] %}${toolCall('{{ c.function.name }}', '{{ c.function.arguments | tojson }}')}`,
  '{% endfor %}<|im_end|>\n{% endif %}',
  '{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}',
].join('')
