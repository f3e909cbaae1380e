name: code_review
description: Review a diff, one reviewer for each file, merge the findings, and ask a person to approve them.
intents: [{ domain: code, operation: review }]
input:
  type: object
  anyOf: [{ required: [diff] }, { required: [diff_url] }]
  properties:
    diff: { type: string, minLength: 1, description: "A unified diff, as git diff prints it." }
    diff_url: { type: string, description: "Where to fetch the diff, if it is not given." }
    title: { type: string, default: this change, description: What the change is for. }
nodes:
  download: { type: compute, protocol: fetch_page, with: { url: "${ input.diff_url }" }, on_failure: retry(2) }
  split: { type: compute, protocol: split_diff, with: { diff: "${ has(input.diff) ? input.diff : outputs.download }" } }
  review:
    type: map
    over: "${ outputs.split.files }"
    concurrency: 4
    each:
      type: agent
      role: reviewer
      goal: |
        Review the changes to ${ item.path } in "${ input.title }". Report bugs, security risks and missing cases that
        these changes bring in. Give line numbers of the new file. No findings is a fine answer.

        ${ item.patch }
      output_schema:
        type: object
        required: [findings]
        properties:
          findings:
            type: array
            items:
              type: object
              required: [severity, message]
              properties:
                severity: { enum: [high, medium, low] }
                line: { type: [integer, "null"] }
                message: { type: string, description: What is wrong and how to mend it. }
  findings:
    type: transform
    value: >-
      ${ range(size(outputs.review)).map(i, outputs.review[i].data.findings.map(finding, {
        'file': outputs.split.files[i].path, 'line': finding.?line.orValue(null),
        'severity': finding.severity, 'message': finding.message
      })).flatten().sortBy(finding, {'high': 0, 'medium': 1, 'low': 2}[finding.severity]) }
  approve:
    type: human
    by: user
    prompt: |-
      The review of "${ input.title }" has ${ size(outputs.findings) } finding(s).
      ${ outputs.findings.map(f, '- ' + f.severity + ', ' + f.file + (f.line == null ? '' : ':' + string(f.line)) + ': ' + f.message + '\n').join('') }Do you approve?
    schema: { type: boolean }
    timeout: 7d
edges:
  - { from: start, if: has(input.diff), to: split, else: download }
  - { from: download, to: split }
  - { from: split, to: review }
  - { from: review, to: findings }
  - { from: findings, to: approve }
output:
  findings: "${ outputs.findings }"
  approved: "${ outputs.approve }"
