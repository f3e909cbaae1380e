name: http_request
description: Send one HTTP request to an allowed host. A GET unless it has a body, then a POST.
input:
  type: object
  required: [url]
  additionalProperties: false
  properties:
    url: { type: string }
    method: { enum: [GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS, get, head, post, put, patch, delete, options] }
    headers: { type: object }
    query: { type: object }
    body: { description: "Sent as JSON, unless a content-type header asks for a form or text." }
    idempotent: { type: boolean, description: Whether it is safe to send twice. True for GET and HEAD unless set. }
    read_only:
      { type: boolean, description: Whether it changes nothing. True for GET and HEAD unless either is set to false. }
output:
  type: object
  required: [status, headers, body]
  properties:
    status: { type: integer }
    headers: { type: object }
    body: { description: "Parsed if it is JSON, else text; null if empty." }
code: http_request
