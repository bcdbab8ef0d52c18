//! What holds of the parsers, whatever they are given.

use replykeep::content::{Fragment, Json};
use replykeep::stream::{Decoder, Format, ReplyEvent};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::dice::Dice;
use super::samples::STREAMS;

/// `Json`, its reader and `Fragment` take text to mean what serde_json does.
pub fn json(data: &[u8]) {
    let mut dice = Dice(data);
    let (made, other) = (dice.json(4), dice.json(4));
    agrees_with_serde(&String::from_utf8_lossy(data));
    agrees_with_serde(&dice.vary(&made));
    reads_like_serde::<Shape>(&dice.vary(r#"{"a":1,"b":[true],"next":{"a":-1,"b":[],"c":2}}"#));
    if let (Ok(mut expected), Ok(newer)) = (made.parse::<Value>(), other.parse()) {
        merge(&mut expected, newer);
        assert_eq!(walk(&Json::new(&made).unwrap().merged(&Json::new(&other).unwrap())), expected);
    }
    survives_cuts(&mut dice, &String::from_utf8_lossy(data));
}

#[derive(Debug, PartialEq, Deserialize)]
struct Shape {
    a: i64,
    b: Vec<bool>,
    c: Option<u32>,
    next: Option<Box<Shape>>,
}

fn agrees_with_serde(text: &str) {
    let json = Json::new(text);
    assert_eq!(json.is_ok(), serde_json::from_str::<IgnoredAny>(text).is_ok(), "{text:?}");
    let Ok(json) = json else { return };
    // A `Value` cannot hold half a character, a huge number or very deep nesting. We can.
    let Ok(expected) = text.parse::<Value>() else { return drop((json.depth(), json.string())) };
    assert_eq!(walk(&json), expected, "{text:?}");
    assert_eq!(Json::of(&expected).depth(), depth(&expected), "{text:?}");
    reads_like_serde::<Vec<Option<String>>>(text);
    reads_like_serde::<i64>(text);
}

/// Ours also reads a number as a string, and a struct from nothing but an object.
fn reads_like_serde<T: DeserializeOwned + PartialEq + std::fmt::Debug>(text: &str) {
    let Ok(value) = text.parse::<Value>() else { return drop(Json::read::<T>(text)) };
    match (Json::read::<T>(text), T::deserialize(&value)) {
        (Ok(ours), Ok(theirs)) => assert_eq!(ours, theirs, "{text:?}"),
        (Err(misfit), Ok(_)) => assert!(misfit.to_string().ends_with("not an object"), "{text:?}"),
        // To serde_json, -0 is not a whole number.
        (Ok(_), Err(_)) => assert!(value.is_array() || text.contains("-0"), "{text:?}"),
        (Err(_), Err(_)) => {}
    }
}

fn walk(json: &Json) -> Value {
    match (json.object(), json.array(), json.string()) {
        (Some(object), ..) => {
            object.iter().map(|(key, _)| (key.clone(), walk(object.get(key).unwrap()))).collect()
        }
        (_, Some(items), _) => items.iter().map(walk).collect(),
        (.., Some(text)) => text.into(),
        _ => json.text().parse().unwrap(),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn merge(older: &mut Value, newer: Value) {
    match (older, newer) {
        (Value::Object(older), Value::Object(newer)) => {
            for (key, value) in newer {
                merge(older.entry(key).or_insert(Value::Null), value);
            }
        }
        (older, newer) => *older = newer,
    }
}

/// Text that JavaScript has cut anywhere, even into nothing, joins up again.
fn survives_cuts(dice: &mut Dice, text: &str) {
    let text = format!("🍋🍋{text}");
    let units: Vec<String> = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
    let (mut rest, mut joined, mut carry) = (&units[..], String::new(), None);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.len().min(dice.pick(&[99, 0, 1, 1, 2, 3])));
        let fragment: Fragment = Json::read(&format!("\"{}\"", piece.concat())).unwrap();
        assert_eq!(fragment.bytes(), fragment.clone().into_text().len());
        joined += &fragment.join(&mut carry);
    }
    assert_eq!(joined, text);
}

/// A body gives the same events however it is cut into chunks.
pub fn stream(data: &[u8]) {
    let mut dice = Dice(data);
    let (max_event_bytes, cuts) = (dice.pick(&[1 << 20, 60, 8]), dice.bytes(8));
    let (format, samples) = dice.pick(&STREAMS);
    let mut body = Vec::new();
    while !dice.is_spent() {
        let line = match dice.roll(8) {
            0 => dice.pick(&["\u{feff}", ": hi", "id: 1", "event: e", "retry: 1", "data"]).into(),
            _ => format!("data:{}{}", dice.pick(&[" ", ""]), dice.sample(samples)),
        };
        body.extend(line.bytes());
        body.extend(dice.pick(&["\n\n", "\n\n", "\r\n\r\n", "\r\r", "\n", "\r", ""]).bytes());
        if dice.one_in(16) {
            dice.damage(&mut body);
        }
    }
    for body in [&body, data] {
        let decode = |cuts: &[u8]| {
            let mut decoder = Decoder::new(format, max_event_bytes);
            let (mut events, mut rest) = (Vec::new(), body);
            for length in cuts.iter().cycle().take(body.len()) {
                let chunk;
                (chunk, rest) = rest.split_at(rest.len().min(usize::from(length % 32)));
                events.extend(decoder.decode(chunk, 0));
            }
            events.extend(decoder.decode(rest, 0));
            (events, decoder.foreign_opening())
        };
        let whole = decode(&[]);
        assert_eq!(decode(&[1]), whole, "{:?}", String::from_utf8_lossy(body));
        assert_eq!(decode(cuts), whole, "{:?}", String::from_utf8_lossy(body));
    }
}

/// Events that are deltas, or look like them. `@` stands for a text, and `%` for a number.
const DELTAS: [(Format, &[&str]); 5] = [
    (
        Format::AiSdk,
        &[
            r#"{"type":"text-delta","id":"0","delta":"@"}"#,
            r#"{"type":"text-delta","id":"1","delta":"@"}"#,
            r#"{"type": "reasoning-delta", "id": "0", "delta": "@"}"#,
            r#"{"type":"text-delta","delta":"0","id":"@"}"#,
            r#"{"type":"text-delta","id":"0","\u0064elta":"a","\"delta":"@"}"#,
            r#"{"type":"text-delta","id":"0","messageMetadata":1,"delta":"@"}"#,
            r#"{"type":"text-delta","id":"0","providerMetadata":{},"delta":"@"}"#,
            r#"{"type":"data-note","delta":"@"}"#,
            "{\"type\":\"text-delta\",\ndata: \"id\":\"0\",\"delta\":\"@\"}",
        ],
    ),
    (
        Format::AgUi,
        &[
            r#"{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":"@","timestamp":%}"#,
            r#"{"type":"TEXT_MESSAGE_CHUNK","messageId":"n","delta":"@"}"#,
            r#"{"type":"REASONING_MESSAGE_CONTENT","messageId":"r","delta":"@"}"#,
            r#"{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":"a","rawEvent":{"text":"@"}}"#,
            r#"{"type":"TEXT_MESSAGE_END","messageId":"m"}"#,
        ],
    ),
    (
        Format::OpenaiChat,
        &[
            r#"{"id":"c","choices":[{"index":0,"delta":{"content":"@"}}],"obfuscation":"@"}"#,
            r#"{"id":"c","choices":[{"delta":{"content":"@"}}],"obfuscation":"%"}"#,
            r#"{"id":"c","choices":[{"delta":{"content":"","reasoning_content":"@"}}]}"#,
            r#"{"id":"c","choices":[{"delta":{"reasoning_content":"a","reasoning":"@"}}]}"#,
            r#"{"id":"c","choices":[{"index":%,"delta":{"content":"@"}}]}"#,
            r#"{"id":"c","choices":[{"delta":{"content":"@"},"finish_reason":"stop"}]}"#,
        ],
    ),
    (
        Format::OpenaiResponses,
        &[
            r#"{"type":"response.output_text.delta","sequence_number":%,"output_index":0,"delta":"@"}"#,
            r#"{"type":"response.output_text.delta","output_index":0,"delta":"@"}"#,
            r#"{"type":"response.reasoning_text.delta","output_index":1,"delta":"@","sequence_number":%}"#,
            r#"{"type":"response.completed","response":{}}"#,
        ],
    ),
    (
        Format::Anthropic,
        &[
            r#"{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"@"} }"#,
            r#"{"type":"content_block_delta","index":%,"delta":{"type":"text_delta","text":"@"}}"#,
            r#"{"type":"content_block_delta","index":1,"delta":{"type":"thinking_delta","thinking":"@"}}"#,
            r#"{"type":"content_block_stop","index":0}"#,
        ],
    ),
];

/// Deltas that are joined say what they would have said one by one.
pub fn runs(data: &[u8]) {
    const TEXTS: [&str; 12] =
        ["a", "", "é ", r"\n", r#"\""#, r"\\", r"\ud83c", r"\udf4b", r"\u00", r"\x", "\t", "\""];
    let mut dice = Dice(data);
    let (max_event_bytes, chunk) = (dice.pick(&[1 << 20, 50]), dice.pick(&[1 << 20, 330, 53]));
    let (format, events) = dice.pick(&DELTAS);
    let (mut body, mut event, mut name, mut number) = (Vec::new(), events[0], "", 0_u32);
    while !dice.is_spent() {
        if dice.one_in(4) {
            (event, name) = (dice.pick(events), dice.pick(&["", "event: a\n", "event: error\n"]));
        }
        number = number.saturating_add_signed(dice.pick(&[1, 1, 1, 0, -2, 9]));
        let text = [dice.pick(&TEXTS[..8]), dice.pick(&TEXTS)].concat();
        let data = event.replace('%', &number.to_string()).replace('@', &text);
        let ending = dice.pick(&["\n\n", "\n\n", "\n\n", "\n\n", "\r\n\r\n", "\n"]);
        body.extend([name, "data: ", &data, ending].concat().bytes());
        if dice.one_in(32) {
            dice.damage(&mut body);
        }
    }
    let [joined, apart] = [usize::MAX, 0].map(|room| {
        let mut decoder = Decoder::new(format, max_event_bytes);
        spell_out(body.chunks(chunk).flat_map(|it| decoder.decode(it, room)))
    });
    assert_eq!(joined, apart, "{:?}", String::from_utf8_lossy(&body));
}

/// Each run of deltas to one part with its text, and every other event as it is.
fn spell_out(events: impl Iterator<Item = ReplyEvent>) -> Vec<(String, String, Option<u16>)> {
    let mut runs: Vec<(String, String, Option<u16>)> = Vec::new();
    for event in events {
        let (name, delta) = match event {
            ReplyEvent::TextDelta { id, delta } => (format!("text {id:?}"), Some(delta)),
            ReplyEvent::ReasoningDelta { id, delta } => (format!("reasoning {id:?}"), Some(delta)),
            other => (format!("{other:?}"), None),
        };
        if delta.is_none() || runs.last().is_none_or(|run| run.0 != name) {
            runs.push((name, String::new(), None));
        }
        let (_, text, carry) = runs.last_mut().unwrap();
        text.extend(delta.map(|delta| delta.join(carry)));
    }
    runs
}
