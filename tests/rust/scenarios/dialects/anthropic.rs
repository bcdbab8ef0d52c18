use replykeep::machine::Code;
use replykeep::stream::Format::Anthropic;
use serde_json::{Value, json};

use super::{columns, receive};

fn start(index: u32, block: Value) -> Value {
    json!({ "type": "content_block_start", "index": index, "content_block": block })
}

fn delta(index: u32, kind: &str, key: &str, value: impl Into<Value>) -> Value {
    let delta = json!({ "type": format!("{kind}_delta"), key: value.into() });
    json!({ "type": "content_block_delta", "index": index, "delta": delta })
}

fn stop(index: u32) -> Value {
    json!({ "type": "content_block_stop", "index": index })
}

fn reason(reason: &str) -> Value {
    let usage = json!({ "input_tokens": null, "output_tokens": 7 });
    json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage })
}

#[test]
fn every_block_is_a_part_with_what_must_go_back() {
    let search = json!({ "type": "server_tool_use", "id": "s", "name": "web_search" });
    let answer = json!({ "type": "web_search_tool_result", "tool_use_id": "s" });
    let pages = json!([{ "url": "u", "title": "Page", "encrypted_content": "e" }]);
    let mut result = answer.clone();
    result["content"] = pages.clone();
    let call = json!({ "type": "tool_use", "id": "c", "name": "now" });
    let usage = json!({ "input_tokens": 2, "cache_read_input_tokens": 30, "output_tokens": 1 });
    let events = json!([
        { "type": "message_start", "message": { "id": "m", "usage": usage } },
        start(0, json!({ "type": "thinking", "thinking": "", "signature": "" })),
        delta(0, "thinking", "thinking", "Hm"),
        delta(0, "signature", "signature", "sig"),
        stop(0),
        start(1, json!({ "type": "redacted_thinking", "data": "xx" })),
        start(2, search.clone()),
        delta(2, "input_json", "partial_json", r#"{"q":"#),
        delta(2, "input_json", "partial_json", "1}"),
        stop(2),
        start(3, result),
        delta(4, "citations", "citation", json!({ "url": "u" })),
        delta(4, "text", "text", "Yes"),
        delta(4, "citations", "citation", json!({ "document_title": "Doc" })),
        start(5, call.clone()),
        stop(5),
        reason("tool_use"),
        { "type": "message_stop" },
    ]);
    let expected = json!({
        "id": "m", "role": "assistant", "outcome": "complete",
        "parts": [
            { "type": "step-start" },
            { "type": "reasoning", "text": "Hm", "state": "done", "providerMetadata": { "anthropic": { "signature": "sig" } } },
            { "type": "reasoning", "text": "", "state": "done", "providerMetadata": { "anthropic": { "redactedData": "xx" } } },
            {
                "type": "tool-web_search", "toolCallId": "s", "state": "output-available",
                "providerExecuted": true, "input": { "q": 1 }, "output": pages,
                "callProviderMetadata": { "anthropic": { "block": search } },
            },
            { "type": "custom", "kind": "anthropic.block", "providerMetadata": { "anthropic": { "item": answer } } },
            { "type": "source-url", "sourceId": "u", "url": "u", "title": "Page" },
            {
                "type": "text", "text": "Yes", "state": "done",
                "providerMetadata": { "anthropic": { "citation_7": { "url": "u" }, "citation_9": { "document_title": "Doc" } } },
            },
            { "type": "source-document", "sourceId": "Doc", "title": "Doc", "mediaType": "application/octet-stream" },
            {
                "type": "tool-now", "toolCallId": "c", "state": "input-available", "input": {},
                "callProviderMetadata": { "anthropic": { "block": call } },
            },
        ],
        "summary": {
            "finishReason": "tool-calls", "rawFinishReason": "tool_use",
            "usage": { "inputTokens": 32, "outputTokens": 7, "totalTokens": 39, "inputTokenDetails": { "cacheReadTokens": 30 } },
        },
    });
    assert_eq!(receive(Anthropic, &events).reply(), expected);
}

#[test]
fn input_that_the_token_limit_cut_never_looks_executable() {
    for (input, ending) in
        [("", stop(0)), ("12", stop(0)), (r#"{"a":"b"#, json!({ "type": "ping" }))]
    {
        let events = json!([
            start(0, json!({ "type": "tool_use", "id": "c", "name": "wipe", "input": {} })),
            delta(0, "input_json", "partial_json", input),
            ending,
            reason("max_tokens"),
            { "type": "message_stop" },
        ]);
        let reception = receive(Anthropic, &events);
        assert_eq!(columns(&reception, "state input"), json!([["output-error", {}]]));
        assert_eq!(reception.reply()["summary"]["finishReason"], "length");
    }
}

#[test]
fn input_that_lost_an_event_never_looks_executable() {
    let events = json!([
        start(0, json!({ "type": "tool_use", "id": "c", "name": "wipe" })),
        delta(0, "input_json", "partial_json", r#"{"path":"/"#),
        "{ damaged",
        delta(0, "input_json", "partial_json", r#""}"#),
        stop(0),
        reason("tool_use"),
        { "type": "message_stop" },
    ]);
    assert_eq!(columns(&receive(Anthropic, &events), "state input"), json!([["output-error", {}]]));
}

#[test]
fn several_messages_in_one_body_are_steps_whose_usage_adds_up() {
    let opening = |id| json!({ "type": "message_start", "message": { "id": id } });
    let mut events = json!([
        opening("a"), delta(0, "text", "text", "One"), reason("pause_turn"), { "type": "message_stop" },
        opening("b"), delta(0, "text", "text", "Two"), stop(0), reason("end_turn"), { "type": "message_stop" },
    ]);
    let reception = receive(Anthropic, &events);
    assert_eq!(columns(&reception, "text"), json!([["One"], ["Two"]]));
    assert_eq!(reception.reply()["summary"]["usage"]["outputTokens"], 14);
    events[8] = json!({ "type": "ping" });
    assert_eq!(receive(Anthropic, &events).reply()["outcome"], "interrupted");
    events[8] = json!({ "type": "error", "error": { "message": "Overloaded" } });
    assert_eq!(receive(Anthropic, &events).error(), Some((Code::Generation, "Overloaded")));
}
