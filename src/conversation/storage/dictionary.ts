/**
 * A preset deflate dictionary of the text that most entries share, since one entry is too short to compress well alone.
 * It is part of the stored format: change one byte, and stored entries read back wrongly.
 */
export const DICTIONARY = Buffer.from(
  [
    '"error":{"code":"message":"retryable":false,"details":null}"run.failed""run.waiting""waiting""question""prompt":',
    '"kind":"agent","messages":[{"role":"user","text":"assistant","tool_calls":[],"finish":"stop","model":"tokens":',
    '{"initial":[{"id":0,"kind":"run","identity":{"id":"run_","conversation_id":"","transaction_id":null,"user_id":null,',
    '"workflow":""},"version":"","input":{"text":""},"status":"queued","createdAt":17,"agenda":[],"windows":{},',
    '"usage":{"steps":0,"calls":0,"input_tokens":0,"output_tokens":0,"total_tokens":0},"strikes":0,"seq":0,"nextId":2,',
    '"requests":0}],"stimulus":{"type":"start","at":17},"changes":{"0":{"status":["completed"],"status":["running"],',
    '"startedAt":[17],"output":[],"endedAt":[17]},"1":{"kind":["graph"],"parent":[0],"own":[{"origin":{"workflow":""},',
    '"input":"\\u0001"}],"view":{"state":{"outputs":[{"governance":[{}],"memory":[{}],"bytes":[]},"log":[[{"id":',
    ',"slice":"state","key":"","value":"\\u0001","bytes":}]],"visits":[[1]],"id":[1],"entered":[true]},',
    '"2":[{"kind":"branch","parent":1,"node":"end","phase":"arrived","from":[0,1],"log":[],"id":2}]},',
    '"events":[{"type":"run.started","at":17,"data":{"workflow":"","version":"","input":"\\u0001"}},',
    '{"type":"run.completed","at":17,"data":{"output":}}],"carried":',
    '{"stimulus":{"type":"result","call":,"result":{"output":{"}},"at":17},"changes":{"0":{"usage":{"steps":[],"calls":[',
    ']},"seq":[],"nextId":[]},"1":{"view":{"state":[{"}],"outputs":[{"}]},"visits":[[]]},"2":{"from":[2,{"1":[',
    '":[{"kind":"visit","parent":2,"step":"","name":"","path":"","phase":"running","attempt":1,"id":,"startedAt":17',
    '":[{"kind":"call","parent":,"protocol":"","input":"\\u0001","key":"","timeoutMs":60000,"id":,"sent":,"sentAt":17',
    ',"dueAt":17}]},"events":[{"type":"node.completed","at":17,"node":"","path":"","attempt":1,"data":{"output":null,',
    '"update":{"},"duration":0,"bytes":}},{"type":"node.started","at":17,"node":"","path":"","attempt":1,',
    '"data":{"type":"transform"}},"data":{"type":"compute","protocol":"","input":"\\u0001"}}]}',
  ].join(''),
)
