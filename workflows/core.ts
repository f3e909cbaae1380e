// Not in this folder, where it would clash with the assistant of rondo/builtins in `rondo validate` and `rondo push`.
import assistant from '../src/agent/assistant.yaml'
import { markPrechecked } from '../src/catalog/prechecked.ts'
import fetchPage from './protocols/fetch_page.yaml'
import httpRequest from './protocols/http_request.yaml'
import executor from './roles/executor.yaml'
import planner from './roles/planner.yaml'
import researcher from './roles/researcher.yaml'
import reviewer from './roles/reviewer.yaml'
import writer from './roles/writer.yaml'

/** What every Worker has: enough to chat and to call HTTP. */
export const coreDefinitions = markPrechecked({
  workflows: [],
  manifests: [fetchPage, httpRequest],
  roles: [assistant, executor, planner, researcher, reviewer, writer],
})
