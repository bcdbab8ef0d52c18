//! Good input of each kind, one to a line, for the dice to vary.

use replykeep::stream::Format;

/// Each format, and its events.
pub const STREAMS: [(Format, &str); 5] = [
    (Format::AiSdk, CHUNKS),
    (Format::AgUi, AG_UI),
    (Format::OpenaiChat, OPENAI_CHAT),
    (Format::OpenaiResponses, OPENAI_RESPONSES),
    (Format::Anthropic, ANTHROPIC),
];

const CHUNKS: &str = r#"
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

const AG_UI: &str = r#"
{"type":"RUN_STARTED","runId":"a"}
{"type":"TEXT_MESSAGE_START","messageId":"b","role":"user"}
{"type":"TEXT_MESSAGE_CONTENT","messageId":"a","delta":"Red 🍋 \ud83c"}
{"type":"TEXT_MESSAGE_CHUNK","delta":"\udf4b green"}
{"type":"TEXT_MESSAGE_END","messageId":"a"}
{"type":"THINKING_TEXT_MESSAGE_CONTENT","delta":"Hm"}
{"type":"REASONING_ENCRYPTED_VALUE","subtype":"message","entityId":"a","encryptedValue":"k"}
{"type":"TOOL_CALL_CHUNK","toolCallId":"a","toolCallName":"x","delta":"{\"a\":"}
{"type":"TOOL_CALL_ARGS","toolCallId":"a","delta":"[[[1]]]}"}
{"type":"TOOL_CALL_END","toolCallId":"a"}
{"type":"TOOL_CALL_RESULT","toolCallId":"a","content":"1"}
{"type":"MESSAGES_SNAPSHOT","messages":[{"id":"a","role":"assistant","content":"Red","toolCalls":[{"id":"a","function":{"name":"x","arguments":"{}"}}]}]}
{"type":"MESSAGES_SNAPSHOT","messages":[{"id":"p","role":"user"},{"id":"b","role":"tool","toolCallId":"a","error":"No"}]}
{"type":"CUSTOM","name":"x","value":[1]}
{"type":"RUN_FINISHED","outcome":{"type":"interrupt","interrupts":[{"id":"b","toolCallId":"a"}]},"usage":[{"inputTokens":1}]}
{"type":"RUN_ERROR","message":"No"}
"#;

const OPENAI_CHAT: &str = r#"
{"id":"a","choices":[{"index":0,"delta":{"content":"Red 🍋 \ud83c"}}]}
{"choices":[{"delta":{"content":[{"thinking":[{"text":"Hm"}]},{"text":"\udf4b green"}]}}]}
{"choices":[{"delta":{"reasoning_content":"Hm","reasoning_details":[{"signature":"k"}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":"{\"a\":"}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"[[[1]]]}"},"extra_content":1}]}}]}
{"choices":[{"delta":{"images":[{"image_url":{"url":"data:a;b"}}]}}],"citations":["a"]}
{"choices":[{"delta":{},"finish_reason":"stop"}]}
{"choices":[],"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":1}}}
{"error":{"message":"No"}}
[DONE]
"#;

const OPENAI_RESPONSES: &str = r#"
{"type":"response.created","response":{"id":"a","background":true}}
{"type":"response.output_text.delta","output_index":0,"delta":"Red 🍋 \ud83c","sequence_number":1}
{"type":"response.reasoning_summary_text.delta","output_index":1,"summary_index":0,"delta":"Hm"}
{"type":"response.output_item.done","output_index":0,"item":{"type":"message","content":[{"text":"Red","annotations":[{"url":"a"}]}]}}
{"type":"response.output_item.done","output_index":1,"item":{"type":"reasoning","id":"b","summary":[{"text":"Hm"}]}}
{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"a","name":"x"}}
{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{}"}
{"type":"response.output_item.done","output_index":2,"item":{"type":"custom_tool_call","input":"a"}}
{"type":"response.output_item.done","output_index":3,"item":{"type":"image_generation_call","id":"b","result":"a"}}
{"type":"response.output_item.done","output_index":3,"item":{"type":"mcp_approval_request","id":"a","arguments":"{}"}}
{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"Red green"}]}],"usage":{"input_tokens":1}}}
{"type":"response.failed","response":{"error":{"message":"No"}}}
"#;

const ANTHROPIC: &str = r#"
{"type":"message_start","message":{"id":"a","usage":{"input_tokens":1,"cache_read_input_tokens":1}}}
{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Red "}}
{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"🍋 \ud83c"}}
{"type":"content_block_delta","index":1,"delta":{"type":"thinking_delta","thinking":"Hm"}}
{"type":"content_block_delta","index":1,"delta":{"type":"signature_delta","signature":"k"}}
{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"x","input":{}}}
{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}
{"type":"content_block_start","index":2,"content_block":{"type":"x_tool_result","tool_use_id":"a","content":[{"url":"a"}]}}
{"type":"content_block_stop","index":0}
{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}
{"type":"message_stop"}
{"type":"error","error":{"message":"No"}}
"#;

pub const EVENTS: &str = r#"
{"type":"start","messageId":"a"}
{"type":"text-delta","id":"0","delta":"Red "}
{"type":"text-delta","delta":"green, and so on for quite a few more words than that"}
{"type":"reasoning-delta","delta":"Hm"}
{"type":"part","id":"0","part":{"type":"text","text":"Red green","state":"done"}}
{"type":"part","part":{"type":"tool-x","toolCallId":"a","state":"input-streaming","rawInput":"["}}
{"type":"part","part":{"type":"tool-x","toolCallId":"a","state":"input-available"}}
{"type":"part","part":{"type":"tool-x","toolCallId":"a","state":"approval-requested","approval":{"id":"b"}}}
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
{"hooks":{"toolCalls":true,"continuing":true,"data":true,"finish":true}}
{"send":{"message":{"id":"e","role":"user","parts":[{"type":"text","text":"Ho"}]},"edits":"p","turnId":"1","replyId":"1","options":{}}}
{"answer":{"id":"a","fields":{"state":"output-available","output":1},"options":{}}}
{"answer":{"id":"b","fields":{"state":"approval-responded","approval":{"id":"b","approved":true}}}}
{"returned":"a"}
{"decided":{"turnId":"2"}}
{"continue":{"turnId":"3"}}
{"switchVersion":{"messageId":"p","index":0}}
{"switchVersion":{"messageId":"t","index":0}}
{"switchVersion":{"messageId":"r","index":1}}
{"discard":"e"}
{"retry":"r"}
{"setTitle":"Red"}
{"seed":[{"id":"s","role":"user","parts":[{"type":"text","text":"Hi"}]}]}
{"import":[{"id":"i","role":"assistant","parts":[{"type":"tool-x","toolCallId":"a","state":"input-available"}]}]}
{"import":{"replykeep":1,"whole":true,"messages":[{"message":{"id":"j","role":"user","content":"Hi"},"state":{"replaces":["p","j"],"place":{"aside":"j"},"version":{"of":"p","number":1,"tail":["j","r"]},"tools":{"round":1,"kept":9,"runs":[{"id":"a","isRunning":true}]}}}]}}
"export"
"stop"
"refetch"
"loadOlder"
"deleteThread"
"#;
