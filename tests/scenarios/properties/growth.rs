//! Ten times the reply costs about ten times the patches and journal records.

use replykeep::machine::*;
use serde_json::{Value, json};

use super::tab::{Records, Tab};
use crate::world::json;

#[track_caller]
fn assert_linear(event: impl Fn(usize, usize) -> Value) {
    let cost = |total| {
        let mut tab = Tab::open(Config::default(), Records::new());
        let call = tab.start_turn("{}");
        (0..total).for_each(|n| tab.tell(ThreadInput::Event(call, json(&event(n, total)))));
        tab.tell(ThreadInput::Event(call, json(&json!({ "type": "finish" }))));
        assert_eq!(tab.error, None);
        assert!(tab.messages[1].bytes() >= total * words().len());
        tab.bytes_handed_out
    };
    let (small, large) = (cost(20), cost(200));
    assert!(large < small * 12, "{small} bytes grew to {large}");
}

fn words() -> String {
    "word ".repeat(100)
}

#[test]
fn deltas() {
    assert_linear(|_, _| json!({ "type": "text-delta", "delta": words() }));
}

#[test]
fn tool_calls() {
    assert_linear(|n, _| {
        let part = json!({ "type": "tool-x", "toolCallId": n.to_string(), "rawInput": words() });
        json!({ "type": "part", "part": part })
    });
}

#[test]
fn cumulative_text() {
    assert_linear(|n, _| {
        let part = json!({ "type": "text", "text": words().repeat(n + 1) });
        json!({ "type": "part", "id": "0", "part": part })
    });
}

#[test]
fn segments_in_order() {
    assert_linear(
        |n, total| json!({ "type": "segment", "index": n, "total": total, "text": words() }),
    );
}
