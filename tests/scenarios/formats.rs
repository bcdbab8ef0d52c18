//! Streams in the AI SDK's format, delivered one byte at a time.

use replykeep::machine::*;
use serde_json::{Value, json};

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

#[test]
fn ordinary_variations_of_a_stream_change_nothing() {
    let clean = sse(&json!([
        { "type": "text-start", "id": "0" },
        { "type": "text-delta", "id": "0", "delta": "Zitrone 🍋" },
        { "type": "from-the-future" },
        { "type": "finish" },
    ]));
    let variations = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}data: [DONE]\n\n"),
        clean.replace("data: ", ": keep-alive\n\nevent: message\nid: 1\ndata:"),
        clean.replace(",\"", ",\ndata: \""),
        clean.replace(
            "🍋",
            "\\ud83c\",\"id\":\"0\",\"type\":\"text-delta\"}\n\ndata: {\"delta\":\"\\udf4b",
        ),
    ];
    for body in variations {
        let world = receive(body.clone());
        let reply = world.screen().last();
        assert_eq!(
            (reply.text().as_str(), reply.outcome),
            ("Zitrone 🍋", Outcome::Complete),
            "{body}"
        );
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

/// Compares us with what the real `ai` package made of streams that it recorded.
#[test]
fn recorded_streams_give_the_message_that_the_ai_sdk_gives() {
    let Ok(folder) = std::env::var("REPLYKEEP_RECORDINGS") else {
        return eprintln!("Skipped: set REPLYKEEP_RECORDINGS to a folder of recorded streams.");
    };
    let paths = std::fs::read_dir(format!("{folder}/ai-sdk")).unwrap().map(|it| it.unwrap().path());
    let streams: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "sse")).collect();
    assert!(!streams.is_empty());
    for path in streams {
        let oracle = std::fs::read(path.with_extension("expected.json")).unwrap();
        let oracle: Value = serde_json::from_slice(&oracle).unwrap();
        let mut expected = oracle["uiMessage"].clone();
        // The SDK leaves the parts of a broken reply open. We close them.
        let parts = expected["parts"].as_array_mut().unwrap().iter_mut();
        parts
            .filter(|part| part["state"] == "streaming")
            .for_each(|part| part["state"] = json!("done"));
        let world = receive(std::fs::read(&path).unwrap());
        let actual = message(&world);
        assert_eq!(
            (&actual["parts"], &actual["metadata"]),
            (&expected["parts"], &expected["metadata"]),
            "{path:?}"
        );
        let is_complete = world.screen().last().outcome == Outcome::Complete;
        assert_eq!(is_complete, oracle["outcome"] == "complete", "{path:?}");
    }
}
