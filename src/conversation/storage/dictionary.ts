/** Format 1's dictionary. */
const OF_ANY_RUN = [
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
]

/** What the four commits of a chat's turn share. */
const OF_A_TURN = [
  '{"stimulus":{"type":"result","call":9,"result":{"output":true},"at":17},"changes":{"0":{"status":["completed"],',
  '"seq":[8],"nextId":[12],"output":[{"text":null,"stop_reason":"done"}],"endedAt":[17]},"1":{"view":{"outputs":[{"turn":',
  '{"text":null,"data":null,"stop_reason":"done"}}],"bytes":[]}},"2":{"node":["end"],"phase":["arrived"],',
  '"from":[["turn",1]]},"3":[],"4":[],"9":[]},"events":[{"type":"memory.stored","at":17,"node":"turn","path":"turn",',
  '"attempt":1,"data":{"text":null,"scope":"conversation","duration":}},{"type":"node.completed","at":17,',
  '"data":{"output":"\\u000115","update":{},"duration":,"bytes":,"first_token_ms":}},{"type":"run.completed","at":17',
  '"result":{"output":{"parts":[{"type":"text","text":null}],"finish":"stop","model":"","spend":{"tokens":',
  '{"input_tokens":,"firstTokenMs":}},"at":17},"changes":{"0":{"usage":{"calls":[3],"input_tokens":[],"output_tokens":[',
  '],"total_tokens":[]},"seq":[5],"nextId":[11],"spendByModel":[{"]}]},"3":{"tokens":[{"}],"firstTokenMs":[]},"4":',
  '{"messages":[2,{"1":[{"role":"assistant","parts":"\\u00014","model":""}]}],"result":[{"data":null,"text":null,',
  '"stop_reason":"done"}]},"7":[],"9":[{"kind":"call","parent":4,"input":{"text":null,"scope":"conversation",',
  '"fromChat":true},"key":"store9","retries":2,"protocol":"rondo.store","purpose":"store","timeoutMs":300000,"id":9,',
  '"sent":10,"sentAt":17}]},"events":[{"type":"model.returned","at":17,"purpose":"reply","text":null,"finish":"stop",',
  '"tokens":{"input_tokens":,"cached_input_tokens":0,"reasoning_tokens":0,"cost":null},"estimated":false,',
  '"first_token_ms":,"key":"text","pieces":["User: ",{"chat":,"count":},"\\nAssistant: ",{"chat":',
  '},"\\n[ more characters left out]"]}]}}{"stimulus":{"type":"result","call":5,"result":{"output":[{"text":null,',
  '"created_at":"20Z"}]},"at":17},"changes":{"0":{"usage":{"calls":[2]},"seq":[4],"nextId":[9]},"3":{"spokeIn":[1]},',
  '"4":{"memories":["\\u00013"]},"5":[],"7":[{"kind":"call","parent":4,"input":null,"key":"reply7","retries":2,',
  '"protocol":"rondo.model","timeoutMs":300000,"purpose":"reply","id":7,"sent":8,"sentAt":17,"models":[""]}]},"events":',
  '[{"type":"memory.recalled","at":17,"data":{"query":null,"limit":5,"scopes":["conversation"],"memories":"\\u00013",',
  '"duration":}},{"type":"model.called","at":17,"data":{"model":"","purpose":"reply"}}],"reads":{"models":{"":[""]},',
  '"modelFacts":{"":{"contextTokens":000}}},"quoted":{"quotes":[{"into":"\\u00014","key":"text","pieces":[{"memory":',
  '"workflow":"chat"},"version":"","input":{"text":null,"role":"assistant"},"seq":0,"nextId":2,"requests":0,"strikes":0,',
  '"format":2}],"changes":{"0":{"status":["running"],"usage":{"steps":[1],"calls":[1]},"seq":[2],"nextId":[7],',
  '"startedAt":[17]},"1":[{"kind":"graph","parent":0,"own":{"origin":{"workflow":"rondo.chat"},"input":"\\u00015"},',
  '"view":{"state":{},"outputs":{},"governance":{},"memory":{},"bytes":2},"log":[],"visits":{"turn":1},"id":1,',
  '"entered":true}],"2":[{"kind":"branch","parent":1,"node":"turn","phase":"running","from":["start",0],"log":[],',
  '"id":2}],"3":[{"kind":"visit","parent":2,"step":"turn","name":"turn","path":"turn","phase":"running","attempt":1,',
  '"id":3,"startedAt":17,"input":null}],"4":[{"kind":"agent","parent":3,"timeoutMs":300000,"chat":{"from":,"to":,',
  '"summary":null,"stage":"exploring","since":17},"messages":[{"role":"user","parts":[{"type":"text","text":null}]}],',
  '"compaction":{"cut":0,"summary":null},"spent":0,"misses":0,"id":4}],"5":[{"kind":"call","parent":4,"input":',
  '{"query":null,"limit":5,"scopes":["user","conversation"],"since":17},"key":"recall5","retries":0,',
  '"protocol":"rondo.recall","purpose":"recall","timeoutMs":300000,"id":5,"sent":6,"sentAt":17,"node":"turn",',
  '"path":"turn","attempt":1,"data":{"type":"agent","input":null}}],"reads":{"channels":0,"chatWindow":"\\u000138",',
  '"unfinishedRuns":[],"models":{"":["}}},"quoted":{"quotes":[{"into":"\\u00015","key":"text","pieces":[{"chat":',
  ',"count":}]},{"into":"\\u000135","key":"input","pieces":"\\u000162"},{"into":"\\u000138","key":"summary","pieces":',
  '[{"chat":"key":"query","pieces":"\\u000162"},{"format":2,"run":"run_","user":"","messageId":"","at":17',
]

/**
 * A preset deflate dictionary of the text that most entries share, since one entry is too short to compress well alone.
 * It is part of the stored format: change one byte, and stored entries read back wrongly. Entries count their way back
 * from its end, so a new format may put text in front.
 */
export const DICTIONARY = Buffer.from([...OF_A_TURN, ...OF_ANY_RUN].join(''))

/** What is deflated with this inflates with the whole dictionary too, since deflate counts back from the end. */
export const END_OF_DICTIONARY = Buffer.from(OF_ANY_RUN.join(''))
