//! Recorded streams against what each format's own client libraries made of them.
//!
//! `REPLYKEEP_RECORDINGS` names a folder of `FORMAT/NAME.sse` and `FORMAT/NAME.expected.json`.

use replykeep::machine::Code;
use replykeep::stream::{Decoder, Format};
use serde_json::{Value, json};

use crate::reception::{FORMATS, Reception};

/// A longer body is split at this many seeded points.
const MAX_SPLITS: usize = 2_500;
const SAMPLED_SPLITS: usize = 60;

struct Recording {
    name: String,
    format: Format,
    body: Vec<u8>,
    expected: Value,
}

fn recordings() -> Vec<Recording> {
    let folder = std::env::var("REPLYKEEP_RECORDINGS").expect("a folder of recorded streams");
    let mut recordings = Vec::new();
    for format in FORMATS {
        let before = recordings.len();
        for entry in std::fs::read_dir(format!("{folder}/{}", format.name())).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|it| it == "sse") {
                let expected = std::fs::read(path.with_extension("expected.json")).unwrap();
                let expected = serde_json::from_slice(&expected).unwrap();
                let (name, body) = (path.display().to_string(), std::fs::read(path).unwrap());
                recordings.push(Recording { name, format, body, expected });
            }
        }
        assert!(recordings.len() > before, "{folder} has no recording in {format:?}");
    }
    recordings
}

/// In the shape of an expected file.
fn results(reception: &Reception) -> Value {
    let is_call = |part: &Value| {
        part["toolCallId"].is_string()
            && part["providerExecuted"] != true
            && part["state"] != "output-error"
    };
    let call = |part: Value| json!({ "name": part["type"].as_str().unwrap()[5..], "input": part["input"] });
    let mut urls = Vec::new();
    for url in reception.strings("source-url", "url") {
        if !urls.contains(&url) {
            urls.push(url);
        }
    }
    let reply = reception.reply();
    let summary = &reply["summary"];
    json!({
        "text": reception.text(),
        "reasoning": reception.strings("reasoning", "text").concat(),
        "toolCalls": reception.parts().into_iter().filter(is_call).map(call).collect::<Value>(),
        "sourceUrls": urls,
        "outcome": match (reply["outcome"].as_str(), reception.error()) {
            (Some("complete"), None) => "complete",
            (Some("interrupted"), None) => "truncated",
            (Some("failed") | None, Some((Code::Generation, _))) => "error",
            other => panic!("{other:?}"),
        },
        "finishReason": summary.get("rawFinishReason").unwrap_or(&summary["finishReason"]),
    })
}

fn check(Recording { name, expected, .. }: &Recording, reception: &Reception) {
    let (actual, reply) = (results(reception), reception.reply());
    for (key, expected) in expected.as_object().unwrap() {
        if key != "uiMessage" {
            assert_eq!(&actual[key], expected, "{key} of {name}");
            continue;
        }
        // The SDK leaves the parts of a broken reply open. We close them.
        let mut parts = expected["parts"].clone();
        let open = parts.as_array_mut().unwrap().iter_mut().filter(|it| it["state"] == "streaming");
        open.for_each(|part| part["state"] = json!("done"));
        let ours = [&reply["id"], &reply["parts"], &reply["metadata"]];
        assert_eq!(ours, [&expected["id"], &parts, &expected["metadata"]], "{name}");
    }
}

#[test]
#[cfg_attr(not(recordings), ignore = "needs REPLYKEEP_RECORDINGS")]
fn each_gives_its_expected_results_whole_byte_by_byte_and_after_a_reload() {
    for recording in recordings() {
        let whole = Reception::of(recording.format, &recording.body);
        check(&recording, &whole);
        assert_eq!(whole.reloaded().reply(), whole.reply(), "{}", recording.name);
        let mut trickled = Reception::start(recording.format);
        recording.body.chunks(1).for_each(|byte| trickled.take(byte));
        assert_eq!(trickled.end().reply(), whole.reply(), "{}", recording.name);
    }
}

/// The machine sees only events, and the test above gives it those both together and apart.
#[test]
#[cfg_attr(not(recordings), ignore = "needs REPLYKEEP_RECORDINGS")]
fn each_gives_the_same_events_wherever_it_is_split() {
    for Recording { name, format, body, .. } in recordings() {
        let events = |at: usize| {
            let mut decoder = Decoder::new(format, 1 << 24);
            [decoder.decode(&body[..at], 0), decoder.decode(&body[at..], 0)].concat()
        };
        let mut rng = fastrand::Rng::with_seed(0);
        let points: Vec<usize> = match body.len() {
            ..=MAX_SPLITS => (0..body.len()).collect(),
            length => (0..SAMPLED_SPLITS).map(|_| rng.usize(..length)).collect(),
        };
        let whole = events(0);
        points.into_iter().for_each(|at| assert!(events(at) == whole, "{name} at {at}"));
    }
}

/// Each whole event's end and data, found without our decoder.
fn frames(body: &[u8]) -> Vec<(usize, Value)> {
    let mut end = 0;
    let frames = std::str::from_utf8(body).unwrap().split_inclusive("\n\n").map(|frame| {
        end += frame.len();
        let data = frame.lines().find_map(|line| line.strip_prefix("data:")).unwrap_or("").trim();
        (end, data.parse().unwrap_or(json!(data)))
    });
    frames.collect()
}

fn is_end_marker(event: &Value) -> bool {
    let kinds = "finish RUN_FINISHED response.completed response.incomplete message_stop";
    kinds.split(' ').any(|kind| event["type"] == kind)
        || event["choices"][0]["finish_reason"].is_string()
        || event == "[DONE]"
}

fn text_delta(event: &Value) -> &str {
    let content = &event["choices"][0]["delta"]["content"];
    let delta = match event["type"].as_str().unwrap_or_default() {
        "text-delta" | "response.output_text.delta" => &event["delta"],
        "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK" => &event["delta"],
        "content_block_delta" => &event["delta"]["text"],
        _ => content.get(0).map_or(content, |piece| &piece["text"]),
    };
    delta.as_str().unwrap_or_default()
}

/// The bytes of an unfinished event give no events, so each is cut just short of its end.
#[test]
#[cfg_attr(not(recordings), ignore = "needs REPLYKEEP_RECORDINGS")]
fn cut_before_its_end_marker_none_is_complete_and_the_text_so_far_is_kept() {
    for Recording { name, format, body, .. } in recordings() {
        let (mut reception, mut start, mut text) = (Reception::start(format), 0, String::new());
        let check = |reception: &Reception, text: &str, at: usize| {
            let cut = reception.clone().end();
            assert_ne!(cut.reply()["outcome"], "complete", "{name} at {at}");
            assert_eq!(cut.text(), text, "{name} at {at}");
            let is_executable = |part: &Value| part["state"] == "input-available";
            assert!(!cut.parts().iter().any(is_executable), "{name} at {at}");
        };
        for (end, event) in frames(&body) {
            reception.take(&body[start..end - 1]);
            check(&reception, &text, end - 1);
            if is_end_marker(&event) {
                break;
            }
            text += text_delta(&event);
            if let Some(messages) = event["messages"].as_array() {
                text = messages.iter().map(|it| it["content"].as_str().unwrap()).collect();
            }
            start = end - 1;
        }
        if start + 1 == body.len() {
            reception.take(&body[start..]);
            check(&reception, &text, body.len());
        }
    }
}

#[test]
#[cfg_attr(not(recordings), ignore = "needs REPLYKEEP_RECORDINGS")]
fn read_in_any_other_format_each_names_its_own() {
    for Recording { name, format, body, .. } in recordings() {
        for other in FORMATS.into_iter().filter(|other| *other != format) {
            let reception = Reception::of(other, &body);
            let (code, message) = reception.error().expect(&name);
            let advice = format!("`format: '{}'`", format.name());
            assert!(
                code == Code::InvalidResponse && message.contains(&advice),
                "{name}: {message}"
            );
        }
    }
}
