//! Streams in the AI SDK's format, and what holds of every format.

use replykeep::machine::*;
use replykeep::stream::Format;
use serde_json::{Value, json};

use crate::reception::{FORMATS, Reception};
use crate::world::*;

fn receive(body: impl Into<Vec<u8>>) -> World {
    let mut world = World::with(http(SavedBy::Device), |_, server| server.is_stock = true);
    world.server.fail(Route::Start, Fault::Stream(body.into()), 1);
    world.expect_removal();
    world.send_and_settle();
    world
}

fn sse(events: &Value) -> String {
    events.as_array().unwrap().iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn message(world: &World) -> Value {
    value(&*world.screen().last().body)
}

/// A whole reply of two deltas, with an event that nobody knows between them.
fn lemon(format: Format) -> String {
    let delta = |text: &str| match format {
        Format::AiSdk => json!({ "type": "text-delta", "id": "0", "delta": text }),
        Format::AgUi => json!({ "type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": text }),
        Format::OpenaiChat => json!({ "choices": [{ "index": 0, "delta": { "content": text } }] }),
        Format::OpenaiResponses => json!({ "type": "response.output_text.delta", "delta": text }),
        Format::Anthropic => json!({
            "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": text },
        }),
    };
    let end = match format {
        Format::AiSdk => json!({ "type": "finish" }),
        Format::AgUi => json!({ "type": "RUN_FINISHED" }),
        Format::OpenaiChat => json!({ "choices": [{ "finish_reason": "stop" }] }),
        Format::OpenaiResponses => json!({ "type": "response.completed" }),
        Format::Anthropic => json!({ "type": "message_stop" }),
    };
    let unknown = json!({ "type": "from-the-future", "delta": "no" });
    sse(&json!([unknown, delta("Zitrone <"), unknown, delta(">🍋"), end]))
}

#[test]
fn ordinary_variations_of_a_stream_change_nothing() {
    for format in FORMATS {
        let marked = lemon(format);
        let clean = marked.replace(['<', '>'], "");
        let expected = Reception::of(format, &clean);
        assert_eq!(expected.text(), "Zitrone 🍋");
        assert_eq!((&expected.reply()["outcome"], expected.error()), (&json!("complete"), None));
        let variations = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}data: [DONE]\n\n"),
            clean.replace("data: ", ": keep-alive\n\nevent: message\nid: 1\ndata:"),
            clean.replace("data: ", "event: ping\ndata: 12:00\n\nretry: 5\ndata:\n\ndata:  "),
            clean.replace(",\"", ",\ndata: \""),
            clean.replace("}\n", "}   \n\n"),
            marked.replace('<', "\\ud83c").replace(">🍋", "\\udf4b"),
        ];
        for body in variations {
            let mut reception = Reception::start(format);
            body.bytes().for_each(|byte| reception.take(&[byte]));
            assert_eq!(reception.end().reply(), expected.reply(), "{body}");
        }
    }
}

#[test]
fn a_stream_in_another_format_names_the_option_and_its_value() {
    for (sent, configured) in FORMATS.iter().flat_map(|sent| FORMATS.map(|it| (*sent, it))) {
        let reception = Reception::of(configured, lemon(sent).split_once("\n\n").unwrap().1);
        let (ours, theirs) = (configured.name(), sent.name());
        let problem = format!(
            "The stream is not in the format '{ours}'. Set the option `format: '{theirs}'`."
        );
        let expected = (sent != configured).then_some((Code::InvalidResponse, problem.as_str()));
        assert_eq!(reception.error(), expected);
    }
}

#[test]
fn a_damaged_event_or_a_missing_end_leaves_the_text_but_not_complete() {
    for format in FORMATS {
        let whole = lemon(format);
        let cut = &whole[..whole.rfind("data: ").unwrap()];
        for (body, text) in [(cut, "Zitrone <>🍋"), (&whole.replace('>', "\""), "Zitrone <")] {
            let reception = Reception::of(format, body);
            assert_eq!(reception.text(), text);
            assert_eq!(reception.reply()["outcome"], "interrupted", "{body}");
        }
    }
}

#[test]
fn a_finish_in_mid_text_for_no_known_reason_is_a_provider_that_broke_off() {
    let start = r#"{"type":"text-start","id":"0"}"#;
    let delta = r#"{"type":"text-delta","id":"0","delta":"Half"}"#;
    let (end, nothing) = (r#"{"type":"text-end","id":"0"}"#, r#"{"type":"novelty"}"#);
    for (last, reason, outcome) in [
        (nothing, "other", "interrupted"),
        (nothing, "unknown", "interrupted"),
        (nothing, "stop", "complete"),
        (end, "other", "complete"),
    ] {
        let finish = format!(r#"{{"type":"finish","finishReason":"{reason}"}}"#);
        let body = [start, delta, last, &finish].map(|it| format!("data: {it}\n\n")).concat();
        let reception = Reception::of(Format::AiSdk, &body);
        assert_eq!(reception.text(), "Half");
        assert_eq!(reception.reply()["outcome"], outcome, "{body}");
    }
}

#[test]
fn a_proxys_error_is_reported_in_any_format() {
    for format in FORMATS {
        for body in ["data: {\"error\":{\"message\":\"Busy\"}}\n\n", "event: error\ndata: Busy\n\n"]
        {
            assert_eq!(Reception::of(format, body).error(), Some((Code::Generation, "Busy")));
        }
    }
}

/// A signed thought, a source and a text, which the server then stores with these parts.
fn stored_with(parts: &Value) -> (Value, World) {
    let mut world = World::with(http(SavedBy::Server), |config, server| {
        (config.facts.format, server.is_stock) = (Format::OpenaiChat, true);
    });
    let delta = |delta: Value| json!({ "id": "m", "choices": [{ "delta": delta }] });
    let body = sse(&json!([
        delta(json!({ "reasoning": "Hm", "reasoning_details": [{ "signature": "s" }] })),
        delta(json!({ "content": "Yes", "annotations": [{ "url_citation": { "url": "u" } }] })),
        { "choices": [{ "finish_reason": "stop" }], "usage": { "completion_tokens": 2 } },
    ]));
    world.server.fail(Route::Start, Fault::Stream(body.into()), 1);
    world.send("Hi");
    world.until(|screen| screen.shows("Yes") && screen.last().outcome == Outcome::Complete);
    let (streamed, prompt) = (message(&world), value(&*world.screen().bubbles[0].body));
    let reply = json!({ "id": "m", "role": "assistant", "parts": parts });
    world.edit_store(THREAD, |rows| rows.extend([prompt, reply]));
    world.settle();
    world.assert_stored(&["Hi", "Yes"]);
    world.assert_survives_reload();
    world.refetch();
    world.settle();
    (streamed, world)
}

#[test]
fn a_poorer_row_does_not_displace_what_was_streamed() {
    let text = json!({ "type": "text", "text": "Yes", "state": "done" });
    let unsigned = json!([
        { "type": "step-start" },
        { "type": "reasoning", "text": "Hm", "state": "done" },
        text,
        { "type": "source-url", "sourceId": "u", "url": "u" },
    ]);
    let lacking = Some(vec!["reasoning".to_owned(), "source-url".to_owned()]);
    for (parts, local_only) in [(json!([text]), lacking), (unsigned, None)] {
        let (streamed, world) = stored_with(&parts);
        assert!(streamed["parts"][1]["providerMetadata"].is_object());
        assert_eq!(message(&world), streamed);
        assert_eq!(world.screen().last().save.local_only, local_only);
    }
}

#[test]
fn every_kind_of_part_is_kept_in_order_and_survives_a_reload() {
    let mut world = receive(sse(&json!([
        { "type": "start", "messageId": "m", "messageMetadata": { "usage": { "in": 1 } } },
        { "type": "start-step" },
        { "type": "text-start", "id": "0" },
        { "type": "text-delta", "id": "0", "delta": "Taken back" },
        { "type": "reset-step" },
        { "type": "reasoning-start", "id": "r" },
        { "type": "reasoning-delta", "id": "r", "delta": "Hm", "providerMetadata": { "sig": "s" } },
        { "type": "reasoning-end", "id": "r" },
        { "type": "tool-input-start", "toolCallId": "c", "toolName": "add" },
        { "type": "tool-input-delta", "toolCallId": "c", "inputTextDelta": "[1" },
        { "type": "tool-input-available", "toolCallId": "c", "toolName": "add", "input": [1] },
        { "type": "tool-approval-request", "toolCallId": "c", "approvalId": "p" },
        { "type": "tool-approval-response", "approvalId": "p", "approved": true },
        { "type": "tool-output-available", "toolCallId": "c", "output": null },
        { "type": "data-step", "id": "d", "data": 1 },
        { "type": "data-toast", "data": 1, "transient": true },
        { "type": "source-url", "sourceId": "s", "url": "u" },
        { "type": "data-step", "id": "d", "data": 2 },
        { "type": "finish", "messageMetadata": { "usage": { "out": 2 } } },
    ])));
    let expected = json!({
        "id": "m",
        "role": "assistant",
        "metadata": { "usage": { "in": 1, "out": 2 } },
        "parts": [
            { "type": "step-start" },
            { "type": "reasoning", "id": "r", "text": "Hm", "state": "done", "providerMetadata": { "sig": "s" } },
            {
                "type": "tool-add", "toolCallId": "c", "state": "output-available", "input": [1],
                "output": null, "approval": { "id": "p", "approved": true },
            },
            { "type": "data-step", "id": "d", "data": 2 },
            { "type": "source-url", "sourceId": "s", "url": "u" },
        ],
    });
    assert_eq!(message(&world), expected);
    world.assert_survives_reload();
    assert_eq!(message(&world), expected);
}

#[test]
fn a_cut_reply_leaves_no_tool_call_open() {
    let world = receive(sse(&json!([
        { "type": "tool-input-available", "toolCallId": "a", "toolName": "x", "input": 1 },
        { "type": "tool-input-start", "toolCallId": "b", "toolName": "y", "dynamic": true },
    ])));
    let parts = message(&world)["parts"].take();
    assert_eq!([&parts[0]["state"], &parts[1]["state"]], ["output-error", "output-error"]);
    assert_eq!((&parts[1]["type"], &parts[1]["input"]), (&json!("dynamic-tool"), &json!({})));
}
