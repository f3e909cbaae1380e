name: release
description: Check a version, ask a person, deploy it, and roll it back if it is not healthy.
effects: once
input:
  type: object
  required: [service, version]
  properties:
    service: { type: string, description: "The deployment service's URL, without a closing slash." }
    version: { type: string, minLength: 1 }
    checks: { type: array, items: { type: string }, default: [tests, lint, security] }
    approve_within: { type: string, default: 1d, description: How long the approval may take. }
nodes:
  check:
    type: map
    over: "${ input.checks }"
    each:
      type: compute
      protocol: http_request
      with:
        url: "${ input.service }/checks"
        body: { check: "${ item }", version: "${ input.version }" }
        idempotent: true
      on_failure: retry(2)
  failures:
    type: transform
    value: "${ range(size(input.checks)).filter(i, !outputs.check[i].body.passed).map(i, input.checks[i]) }"
  unfit:
    type: fail
    code: checks_failed
    message: "${ input.version } did not pass ${ outputs.failures }"
  approve:
    type: human
    prompt: "${ input.version } passed its checks. Deploy it?"
    schema: { type: boolean }
    timeout: "${ input.approve_within }"
    on_failure: [{ goto: lapsed, codes: [timeout] }]
  lapsed:
    type: fail
    code: approval_lapsed
    message: "nobody approved ${ input.version } within ${ input.approve_within }"
  # Read apart from the deployment, whose answer may be lost just when the way back is needed.
  live:
    type: compute
    protocol: http_request
    with: { url: "${ input.service }/live" }
    on_failure: retry(2)
  deploy:
    type: compute
    protocol: http_request
    with: { url: "${ input.service }/live", method: PUT, body: { version: "${ input.version }" }, idempotent: true }
    on_failure: retry(2)
    compensate:
      type: compute
      protocol: http_request
      with:
        url: "${ input.service }/live"
        method: PUT
        body: { version: "${ outputs.live.body.version }" }
        idempotent: true
      on_failure: retry(5)
  health:
    type: compute
    protocol: http_request
    with: { url: "${ input.service }/health" }
    timeout: 10s
    on_failure: [{ retry: { times: 2, delay: 500ms } }, { goto: unhealthy }]
  unhealthy:
    type: fail
    code: unhealthy
    message: "${ input.version } failed its health check: ${ error.message }"
edges:
  - { from: start, to: check }
  - { from: check, to: failures }
  - { from: failures, if: "size(output) == 0", to: approve, else: unfit }
  - { from: approve, if: output, to: live }
  - { from: live, to: deploy }
  - { from: deploy, to: health }
output:
  version: "${ input.version }"
  deployed: "${ outputs.approve }"
