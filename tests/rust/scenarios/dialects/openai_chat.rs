use replykeep::machine::Code;
use replykeep::stream::Format::OpenaiChat;
use serde_json::{Value, json};

use super::{columns, receive};

fn delta(delta: Value) -> Value {
    json!({ "id": "m", "choices": [{ "index": 0, "delta": delta, "finish_reason": "" }] })
}

fn call(index: Value, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    let function = json!({ "name": name, "arguments": arguments.into() });
    delta(json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] }))
}

fn reason(reason: &str) -> Value {
    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}

#[test]
fn parts_come_in_the_order_watched_and_nothing_counts_twice() {
    let events = json!([
        { "id": "", "choices": [] },
        delta(json!({ "reasoning": "A", "reasoning_content": "A", "content": "" })),
        delta(json!({ "reasoning": "B", "reasoning_details": [{ "text": "B" }], "tool_calls": null })),
        delta(json!({ "content": 1 })),
        { "choices": [{ "index": 1, "delta": { "content": "Other" }, "finish_reason": "length" }] },
        { "citations": ["u"], "choices": [{ "delta": { "content": ", two" } }] },
        delta(json!({ "content": [{ "thinking": [{ "text": "C" }] }, { "text": "Three" }] })),
        delta(json!({ "refusal": "!", "images": [{ "image_url": { "url": "data:image/png;base64,AA" } }] })),
        { "citations": ["u"], "choices": [{ "finish_reason": "stop" }] },
        { "choices": [], "usage": { "prompt_tokens": 3, "completion_tokens": 4, "completion_tokens_details": { "reasoning_tokens": 1 } } },
    ]);
    let reception = receive(OpenaiChat, &events);
    let expected = json!([
        ["reasoning", "AB", null],
        ["text", "1, two", null],
        ["source-url", null, null],
        ["reasoning", "C", null],
        ["text", "Three!", null],
        ["file", null, "image/png"],
    ]);
    assert_eq!(columns(&reception, "type text mediaType"), expected);
    let usage = json!({ "inputTokens": 3, "outputTokens": 4, "totalTokens": 7, "outputTokenDetails": { "reasoningTokens": 1 } });
    let summary = json!({ "finishReason": "stop", "rawFinishReason": "stop", "usage": usage });
    assert_eq!([&reception.reply()["id"], &reception.reply()["summary"]], [&json!("m"), &summary]);
}

#[test]
fn calls_are_told_apart_however_the_server_numbers_them() {
    let (none, zero, one) = (|| Value::Null, || json!(0), || json!(1));
    let streams = [
        [call(one(), "a", "x", r#"{"n":"#), call(zero(), "b", "y", ""), call(one(), "", "", "1}")],
        [
            call(zero(), "a", "x", r#"{"n""#),
            call(zero(), "a", "x", ":1}"),
            call(zero(), "b", "y", ""),
        ],
        [
            call(none(), "a", "x", r#"{"n""#),
            call(none(), "", "", ":1}"),
            call(none(), "b", "y", "{}"),
        ],
        [
            call(zero(), "a", "x", json!({ "n": 1 })),
            reason("tool_calls"),
            call(one(), "b", "y", "{}"),
        ],
    ];
    for [first, second, third] in streams {
        let reception = receive(OpenaiChat, &json!([first, second, third, reason("stop")]));
        let expected = json!([["tool-x", "a", "input-available", { "n": 1 }], ["tool-y", "b", "input-available", {}]]);
        assert_eq!(columns(&reception, "type toolCallId state input"), expected);
        assert_eq!(reception.reply()["summary"]["finishReason"], "tool-calls");
    }
    let legacy = delta(json!({ "function_call": { "name": "x", "arguments": "{}" } }));
    let reception = receive(OpenaiChat, &json!([legacy, reason("function_call")]));
    assert_eq!(columns(&reception, "toolCallId state"), json!([["m_0", "input-available"]]));
}

#[test]
fn input_that_is_cut_or_is_not_json_never_looks_executable() {
    let cases = [("", reason("length")), (r#"{"a":"#, reason("tool_calls")), ("", json!("[DONE]"))];
    for (input, ending) in cases {
        let reception = receive(OpenaiChat, &json!([call(json!(0), "a", "x", input), ending]));
        assert_eq!(columns(&reception, "state input"), json!([["output-error", {}]]));
    }
}

#[test]
fn either_ending_is_enough_and_a_later_error_outranks_both() {
    let text = delta(json!({ "content": "Hi" }));
    let outcome = |events: Value| receive(OpenaiChat, &events).reply()["outcome"].take();
    assert_eq!(outcome(json!([text, "[DONE]"])), "complete");
    assert_eq!(outcome(json!([text, reason("content_filter")])), "complete");
    assert_eq!(outcome(json!([text, reason("error"), "[DONE]"])), "failed");
    let late = json!({ "choices": [], "error": { "message": "Lost" } });
    let reception = receive(OpenaiChat, &json!([text, reason("stop"), late, "[DONE]"]));
    assert_eq!(reception.error(), Some((Code::Generation, "Lost")));
    assert_eq!(
        (reception.text().as_str(), &reception.reply()["outcome"]),
        ("Hi", &json!("failed"))
    );
}
