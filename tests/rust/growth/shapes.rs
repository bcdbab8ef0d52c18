//! The ways in which a reply can be long.

use replykeep::content::Json;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::support::journal::Journal;
use tab::Tab;

#[path = "../scenarios/properties/tab.rs"]
#[expect(dead_code, reason = "Only the properties reopen a tab.")]
mod tab;

const WORDS: &str = "So and so, and so on, for as long as a line of text usually is in a reply. ";

pub struct Shape {
    pub name: &'static str,
    /// As many as the default limits allow, or as are quick to try.
    pub most: usize,
    events: fn(usize) -> Vec<Value>,
    /// Whether the stream breaks, and is told again from its start.
    is_replayed: bool,
}

pub const SHAPES: [Shape; 6] = [
    Shape { name: "deltas", most: 100_000, events: deltas, is_replayed: false },
    Shape { name: "replayed deltas", most: 100_000, events: deltas, is_replayed: true },
    Shape { name: "text parts", most: 10_000, events: text_parts, is_replayed: false },
    Shape { name: "tool calls", most: 10_000, events: tool_calls, is_replayed: false },
    Shape { name: "segments", most: 1_000, events: segments, is_replayed: false },
    Shape { name: "keys of one event", most: 100_000, events: keys, is_replayed: false },
];

fn deltas(count: usize) -> Vec<Value> {
    vec![json!({ "type": "text-delta", "delta": WORDS }); count]
}

fn text_parts(count: usize) -> Vec<Value> {
    (0..count).map(|n| json!({ "type": "text-delta", "id": n, "delta": WORDS })).collect()
}

fn tool_calls(count: usize) -> Vec<Value> {
    let part =
        |n: usize| json!({ "type": "tool-x", "toolCallId": n.to_string(), "rawInput": WORDS });
    (0..count).map(|n| json!({ "type": "part", "part": part(n) })).collect()
}

fn segments(total: usize) -> Vec<Value> {
    let segment = |n| json!({ "type": "segment", "index": n, "total": total, "text": WORDS });
    (0..total).map(segment).collect()
}

fn keys(count: usize) -> Vec<Value> {
    let metadata: Value = (0..count).map(|n| (n.to_string(), WORDS)).collect();
    let event = json!({ "type": "metadata", "metadata": metadata });
    [deltas(1), vec![event; 2]].concat()
}

impl Shape {
    /// Returns the work of receiving, showing and journaling a reply with this many.
    pub fn prepare(&self, count: usize) -> impl Fn() {
        let events: Vec<Json> = (self.events)(count).iter().map(Json::of).collect();
        move || {
            let mut config = Config::default();
            config.can.resume_turn = self.is_replayed;
            let mut tab = Tab::open(config, Journal::default());
            let tell = |tab: &mut Tab, events: &[Json]| {
                events.iter().for_each(|it| tab.tell(ThreadInput::Event(tab.stream, it.clone())));
            };
            tab.start_turn("{}");
            tell(&mut tab, &events);
            if self.is_replayed {
                resume(&mut tab);
                tell(&mut tab, &events);
            }
            tell(&mut tab, &[Json::of(&json!({ "type": "finish" }))]);
            assert_eq!(tab.error, None);
            assert!((count..2 * count).contains(&(tab.messages[1].bytes() / WORDS.len())));
        }
    }
}

fn resume(tab: &mut Tab) {
    tab.calls.clear();
    tab.tell(ThreadInput::StreamEnded(tab.stream));
    while tab.calls.is_empty() {
        assert!(tab.tick());
    }
    let (call, request) = tab.calls.remove(0);
    assert!(matches!(request, Request::ResumeTurn { .. }), "{request:?}");
    tab.answer(call, "{}", true);
}
