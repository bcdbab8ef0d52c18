use replykeep::machine::Code;
use replykeep::stream::Format::OpenaiResponses;
use serde_json::{Value, json};

use super::{columns, receive};

fn delta(number: u32, place: u32, kind: &str, text: &str) -> Value {
    json!({
        "type": format!("response.{kind}.delta"), "sequence_number": number, "output_index": place,
        "summary_index": 0, "item_id": format!("changing{number}"), "delta": text,
    })
}

fn item(verb: &str, place: u32, item: &Value) -> Value {
    json!({ "type": format!("response.output_item.{verb}"), "output_index": place, "item": item })
}

fn end(kind: &str, response: Value) -> Value {
    json!({ "type": format!("response.{kind}"), "response": response })
}

fn message(text: &str) -> Value {
    json!({ "type": "message", "id": "msg", "content": [{ "text": text }] })
}

fn function(status: &str, arguments: &str) -> Value {
    json!({ "type": "function_call", "call_id": "c", "name": "x", "status": status, "arguments": arguments })
}

#[test]
fn a_repeated_delta_is_skipped_and_what_is_done_replaces() {
    let (one, two) = (delta(1, 0, "output_text", "ha"), delta(2, 0, "output_text", "ha"));
    assert_eq!(receive(OpenaiResponses, &json!([one, two, one, two])).text(), "haha");
    let unnumbered = delta(0, 0, "output_text", "ha");
    assert_eq!(receive(OpenaiResponses, &json!([unnumbered, unnumbered])).text(), "haha");
    let done = item("done", 0, &message("Aha"));
    assert_eq!(receive(OpenaiResponses, &json!([one, done, done])).text(), "Aha");
}

#[test]
fn the_last_event_supplies_what_was_not_streamed() {
    let output = json!([message("Whole"), function("completed", "{}")]);
    let completed = end("completed", json!({ "output": output }));
    for events in [json!([completed]), json!([delta(1, 0, "output_text", "ole"), completed])] {
        let reception = receive(OpenaiResponses, &events);
        assert_eq!(columns(&reception, "text input"), json!([["Whole", null], [null, {}]]));
        assert_eq!(reception.reply()["summary"]["finishReason"], "tool-calls");
    }
}

#[test]
fn a_final_output_in_other_places_neither_doubles_nor_drops_text() {
    let (one, two) = (message("One"), message("Two"));
    let completed = end("completed", json!({ "output": [one, two] }));
    let events = json!([item("done", 1, &one), item("done", 2, &two), completed]);
    assert_eq!(receive(OpenaiResponses, &events).text(), "OneTwo");
}

#[test]
fn every_item_is_a_part() {
    let thought = json!({ "type": "reasoning", "id": "rs", "encrypted_content": "e", "summary": [{ "text": "A" }, { "text": "B" }] });
    let search = json!({ "type": "web_search_call", "id": "ws", "action": { "query": "q" } });
    let events = json!([
        delta(1, 0, "reasoning_summary_text", "A"),
        item("done", 0, &thought),
        item("added", 1, &json!({ "type": "web_search_call", "id": "ws" })),
        item("done", 1, &search),
        item("done", 2, &json!({ "type": "image_generation_call", "id": "ig", "result": "AA" })),
        item(
            "done",
            3,
            &json!({ "type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT" })
        ),
        item(
            "done",
            4,
            &json!({ "type": "mcp_approval_request", "id": "p", "name": "buy", "arguments": "{\"n\":1}" })
        ),
        end("completed", json!({})),
    ]);
    let reception = receive(OpenaiResponses, &events);
    let expected = json!([
        ["reasoning", "done", null, null],
        ["reasoning", "done", null, null],
        ["tool-web_search", "output-available", { "query": "q" }, true],
        ["tool-image_generation", "output-available", {}, true],
        ["file", null, null, null],
        ["tool-sql", "input-available", "SELECT", null],
        ["tool-buy", "approval-requested", { "n": 1 }, true],
    ]);
    assert_eq!(columns(&reception, "type state input providerExecuted"), expected);
    let parts = reception.parts();
    let sealed = json!({ "openai": { "itemId": "rs", "reasoningEncryptedContent": "e" } });
    assert_eq!([&parts[1]["providerMetadata"], &parts[2]["output"]], [&sealed, &search]);
    assert_eq!(parts[4]["url"], "data:image/png;base64,AA");
}

#[test]
fn a_token_limit_leaves_no_call_to_run_and_is_seen_even_with_no_text() {
    let limit =
        end("incomplete", json!({ "incomplete_details": { "reason": "max_output_tokens" } }));
    for arguments in ["", r#"{"a":"#] {
        let events = json!([item("done", 0, &function("incomplete", arguments)), limit]);
        assert_eq!(columns(&receive(OpenaiResponses, &events), "state"), json!([["output-error"]]));
    }
    let events = json!([item("done", 0, &json!({ "type": "reasoning", "id": "rs" })), limit]);
    assert_eq!(receive(OpenaiResponses, &events).reply()["summary"]["finishReason"], "length");
}

#[test]
fn an_error_is_found_in_any_of_its_places() {
    for error in [
        json!({ "type": "error", "message": "No" }),
        json!({ "type": "error", "error": { "message": "No" } }),
        end("failed", json!({ "error": { "message": "No" } })),
    ] {
        assert_eq!(
            receive(OpenaiResponses, &json!([error])).error(),
            Some((Code::Generation, "No"))
        );
    }
}
