import type { ExtensionRoute } from '../extension-route.ts'

/** The page behind each `answer_url`. The link itself is the credential. */
export const answerLinkRoutes = (['GET', 'POST'] as const).map(
  (method): ExtensionRoute => ({
    method,
    path: '/answer/{tenant}/{run}/{request}/{signature}',
    access: 'public',
    handle: async ({ request, env, params }) => (await import('./serve.ts')).serveAnswerLink(request, env, params),
  }),
)
