/** The names under which the servers offer the models. */
export const CHAT_MODEL = 'smollm2'
export const EMBEDDING_MODEL = 'minilm'

/** Ollama's copy of the chat model with a window of `SMALL_WINDOW`. */
export const SMALL_WINDOW_MODEL = 'smollm2-small-window'

/** In tokens, and llama.cpp's window too. A larger one would take a CPU minutes to fill. */
export const SMALL_WINDOW = 1024

/** The longest answer that either server gives unless the request asks for more. */
export const ANSWER_TOKENS = 48
