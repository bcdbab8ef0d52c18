//! Anthropic's Messages API.

use super::Revision;
use super::fields::one;
use super::scribe::Prose::{Reasoning, Text};
use super::scribe::{Scribe, new_call, result, run_by_provider};
use crate::content::{Json, Object};

pub fn translate(scribe: &mut Scribe, kind: &str, event: &Object) -> Option<()> {
    let index = &event.word("index");
    match kind {
        "content_block_delta" => return extend(scribe, index, &event.child("delta")),
        "content_block_start" => start_block(scribe, index, event.child("content_block")),
        "content_block_stop" => {
            for prose in [Text, Reasoning] {
                scribe.close(prose, index, "", &Object::default());
            }
            // Only the stop reason tells an empty input from one that was cut off at its start.
            if let Some(id) = scribe.call_id(index).cloned() {
                scribe.end_input(&id, "", false);
            }
        }
        "message_start" => {
            let message = event.child("message");
            let id = message.word("id");
            scribe.name(&id);
            scribe.begin(&id);
            scribe.summary.note_usage(&message.child("usage"));
        }
        "message_delta" => {
            scribe.summary.raw_reason = event.child("delta").word("stop_reason");
            scribe.summary.note_usage(&event.child("usage"));
        }
        "message_stop" => scribe.finish(None),
        _ => {}
    }
    Some(())
}

fn extend(scribe: &mut Scribe, index: &str, delta: &Object) -> Option<()> {
    let none = &Object::default();
    match delta.string("type")?.as_str() {
        "text_delta" => scribe.write(Text, index, delta.fragment("text"), none)?,
        "thinking_delta" => scribe.write(Reasoning, index, delta.fragment("thinking"), none)?,
        "input_json_delta" => scribe.write_input(index, delta.fragment("partial_json"))?,
        "signature_delta" => seal(scribe, index, "signature", delta.word("signature")),
        "citations_delta" => scribe.cite(&delta.child("citation")),
        _ => {}
    }
    Some(())
}

/// Thinking that is not shown has a part all the same, since it has to go back.
fn seal(scribe: &mut Scribe, index: &str, key: &str, value: String) {
    if !value.is_empty() {
        let notes = one(key, value.as_str().into());
        scribe.open(Reasoning, index, &notes);
        scribe.close(Reasoning, index, "", &notes);
    }
}

fn start_block(scribe: &mut Scribe, index: &str, mut block: Object) {
    let (kind, none) = (block.word("type"), &Object::default());
    if kind == "text" {
        scribe.write(Text, index, block.fragment("text"), none);
    } else if kind == "thinking" {
        scribe.write(Reasoning, index, block.fragment("thinking"), none);
        seal(scribe, index, "signature", block.word("signature"));
    } else if kind == "redacted_thinking" {
        seal(scribe, index, "redactedData", block.word("data"));
    } else if kind.ends_with("tool_use") {
        let mut part = new_call(&block.word("id"), &block.word("name"));
        if kind != "tool_use" {
            run_by_provider(&mut part);
        }
        let input = block.child("input");
        block.take("input");
        scribe.start_call(index, part, &one("block", block.into()));
        if !input.is_empty() {
            scribe.write_input(index, Json::from(Json::from(input).text()).fragment());
        }
    } else if kind.ends_with("_tool_result") {
        let (id, pages) = (block.word("tool_use_id"), block.children("content"));
        let mut part = result(&id, block.take("content").as_ref());
        scribe.stamp(&mut part, "resultProviderMetadata", &one("block", block.into()));
        scribe.end_input(&id, "", true);
        scribe.revise(Revision::Merge, "", part);
        pages.iter().for_each(|page| scribe.cite(page));
    }
}
