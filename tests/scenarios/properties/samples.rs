//! Good input of each kind, one to a line, for the dice to vary.

pub const CHUNKS: &str = r#"
{"type":"start","messageId":"a","messageMetadata":{"a":{"b":1}}}
{"type":"start-step"}
{"type":"reset-step"}
{"type":"text-start","id":"0"}
{"type":"text-delta","id":"0","delta":"Red 🍋 \ud83c"}
{"type":"text-delta","id":"0","delta":"\udf4b green","providerMetadata":{"a":1}}
{"type":"text-end","id":"0"}
{"type":"reasoning-start","id":"a"}
{"type":"reasoning-delta","id":"a","delta":"Hm"}
{"type":"tool-input-start","toolCallId":"a","toolName":"x","dynamic":true}
{"type":"tool-input-delta","toolCallId":"a","inputTextDelta":"[1"}
{"type":"tool-input-available","toolCallId":"a","toolName":"x","input":[1]}
{"type":"tool-approval-request","toolCallId":"a","approvalId":"b","approvalDescriptor":{}}
{"type":"tool-approval-response","approvalId":"b","approved":true}
{"type":"tool-output-available","toolCallId":"a","output":{"a":[1]}}
{"type":"data-x","id":"a","data":[1],"transient":false}
{"type":"file","url":"data:,a","mediaType":"text/plain"}
{"type":"error","errorText":"No"}
{"type":"finish","finishReason":"stop"}
{"type":"abort"}
"#;

pub const EVENTS: &str = r#"
{"type":"start","messageId":"a"}
{"type":"text-delta","id":"0","delta":"Red "}
{"type":"text-delta","delta":"green, and so on for quite a few more words than that"}
{"type":"reasoning-delta","delta":"Hm"}
{"type":"part","id":"0","part":{"type":"text","text":"Red green","state":"done"}}
{"type":"part","part":{"type":"tool-x","toolCallId":"a","state":"input-streaming","rawInput":"["}}
{"type":"part","part":{"type":"data-x","id":"a","data":{"a":1}}}
{"type":"metadata","metadata":{"a":{"b":1}}}
{"type":"reset-step"}
{"type":"restart"}
{"type":"segment","index":0,"total":2,"text":"Red"}
{"type":"segment","index":1,"total":2,"text":"green"}
{"type":"finish","text":"Red green","segmentTotal":2,"outcome":"complete"}
{"type":"finish"}
{"type":"error","message":"No"}
{"type":"retract"}
"#;

pub const ROWS: &str = r#"
{"id":"p","role":"user","parts":[{"type":"text","text":"Hi"}]}
{"id":1,"role":"user","content":"Hi","createdAt":1}
{"id":"r","role":"assistant","parts":[{"type":"text","text":"Red green","state":"done"}]}
{"id":"a","role":"assistant","content":"Red","metadata":{"replykeep":{"outcome":"streaming","turnKey":"k"}}}
{"id":"","role":"assistant","parts":[{"type":"tool-x","toolCallId":"a","state":"input-available"}]}
{"id":"b","role":"assistant","parts":[],"metadata":{"a":1,"replykeep":{"abridged":true,"partial":true}}}
{"id":"a:0","role":"assistant","content":"Red","metadata":{"replykeep":{"segment":{"of":"a","index":0,"total":2}}}}
{"id":"a:1","role":"assistant","content":"green","metadata":{"replykeep":{"segment":{"of":"a","index":1,"total":2}}}}
"#;

pub const COMMANDS: &str = r#"
{"send":{"message":{"id":"b","role":"user","parts":[{"type":"text","text":"More"}]},"turnId":"0","replyId":"0","options":{"body":{}}}}
{"regenerate":{"messageId":"p","turnId":"a","replyId":"t","options":{}}}
{"retry":"p"}
{"discard":"r"}
{"backfill":{"turns":[{"prompt":"Hi","reply":"Red","metadata":{}}],"dryRun":false}}
{"reject":{"code":"invalid-argument","message":"No"}}
{"attend":false}
"stop"
"refetch"
"loadOlder"
"deleteThread"
"#;
