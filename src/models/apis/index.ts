// A project builds this folder apart from its Worker, with a copy of all that it imports (scripts/project/model-apis.ts).
// So nothing here may share state or a class, such as `Failure`, with the rest.

/** Each API is imported on first use, to keep start-up short. */
export const loadApi = {
  chat: () => import('./chat.ts'),
  responses: () => import('./responses.ts'),
  anthropic: () => import('./anthropic.ts'),
  google: () => import('./google.ts'),
  workersAi: () => import('./workers-ai.ts'),
  custom: () => import('./custom.ts'),
}
