//! OpenAI's Responses API. Items are known by their place, as some servers keep changing their ids.

use super::fields::{is_among, one};
use super::scribe::Prose::{self, Reasoning, Text};
use super::scribe::{Scribe, ask_approval, call, new_call, result, run_by_provider};
use super::{ReplyEvent, Revision};
use crate::content::{Json, Object};

/// `last_delta` is the sequence number of the latest delta.
pub fn translate(
    scribe: &mut Scribe,
    last_delta: &mut u32,
    kind: &str,
    event: &Object,
) -> Option<()> {
    let Some(kind) = kind.strip_prefix("response.") else { return Some(()) };
    let (place, none) = (&event.word("output_index"), &Object::default());
    // Any other event can be taken twice.
    if let Some(kind) = kind.strip_suffix(".delta") {
        let number = event.get("sequence_number").and_then(|it| it.parse().ok()).unwrap_or(0);
        if (1..=*last_delta).contains(&number) {
            return Some(());
        }
        *last_delta = number;
        let delta = event.fragment("delta");
        return match kind {
            "output_text" | "refusal" => scribe.write(Text, place, delta, none),
            "reasoning_text" | "reasoning" => scribe.write(Reasoning, place, delta, none),
            "reasoning_summary_text" => {
                let id = [place, " ", &event.word("summary_index")].concat();
                scribe.write(Reasoning, &id, delta, none)
            }
            "function_call_arguments" | "custom_tool_call_input" => {
                scribe.write_input(place, delta)
            }
            _ => Some(()),
        };
    }
    match kind {
        "output_item.added" => take_item(scribe, place, &event.child("item"), false),
        "output_item.done" => take_item(scribe, place, &event.child("item"), true),
        "output_text.annotation.added" => scribe.cite(&event.child("annotation")),
        _ => take_response(scribe, last_delta, kind, &event.child("response")),
    }
    Some(())
}

fn take_response(scribe: &mut Scribe, last_delta: &mut u32, kind: &str, response: &Object) {
    let id = response.word("id");
    let is_first = scribe.generation.is_empty();
    scribe.name(&id);
    // Only a response in the background can be asked for again.
    if is_first && response.is_true("background") && !id.is_empty() {
        scribe.emit(ReplyEvent::TurnKey(id.clone()));
    }
    if kind == "created" && scribe.has_ended {
        scribe.begin(&id);
        *last_delta = 0;
    }
    scribe.summary.note_usage(&response.child("usage"));
    if kind == "failed" {
        scribe.fail(response);
    } else if is_among(kind, "completed incomplete cancelled") {
        // Earlier generations have text that this one's output does not.
        let (is_unstreamed, is_alone) = (!scribe.is_in_step, scribe.summary.reason.is_empty());
        let mut text = String::new();
        for (place, item) in response.children("output").iter().enumerate() {
            let (place, id) = (&format!("{place}"), item.word("call_id"));
            let is_missed =
                !id.is_empty() && !scribe.has_call(&id) && scribe.call_id(place).is_none();
            if is_unstreamed || is_missed {
                take_item(scribe, place, item, true);
            }
            if item.word("type") == "message" {
                text += &text_of(item);
            }
        }
        let reason = response.child("incomplete_details").word("reason");
        scribe.summary.raw_reason = if reason.is_empty() { kind.to_owned() } else { reason };
        scribe.finish(Json::from(text.as_str()).fragment().filter(|_| is_alone));
    }
}

fn text_of(item: &Object) -> String {
    let mut text = String::new();
    for content in &item.children("content") {
        text += &content.either("text", "refusal");
    }
    text
}

fn take_item(scribe: &mut Scribe, place: &str, item: &Object, is_done: bool) {
    let kind = item.word("type");
    let mut notes = Object::default();
    notes.copy("itemId", item, "id");
    match kind.as_str() {
        "message" if is_done => {
            notes.copy("phase", item, "phase");
            let text = text_of(item);
            settle(scribe, Text, place, &text, &notes, !text.is_empty());
            for content in &item.children("content") {
                content.children("annotations").iter().for_each(|it| scribe.cite(it));
            }
        }
        "reasoning" if is_done => take_reasoning(scribe, place, item, notes),
        "function_call" | "custom_tool_call" => {
            if scribe.call_id(place).is_none() {
                let part = new_call(&item.either("call_id", "id"), &item.word("name"));
                scribe.start_call(place, part, &one("type", kind.as_str().into()));
            }
            if is_done {
                end_call(scribe, place, item, notes);
            }
        }
        // The other calls with a `call_id` are for the client to run, each in a way of its own.
        _ if item.value("call_id").is_some() => {}
        _ if kind.ends_with("_call") || (is_done && kind == "mcp_approval_request") => {
            take_hosted_call(scribe, &kind, item.clone(), is_done);
        }
        _ => {}
    }
}

fn settle(scribe: &mut Scribe, kind: Prose, id: &str, text: &str, notes: &Object, may_add: bool) {
    if may_add {
        scribe.open(kind, id, notes);
    }
    scribe.close(kind, id, text, notes);
}

fn take_reasoning(scribe: &mut Scribe, place: &str, item: &Object, mut notes: Object) {
    notes.copy("reasoningEncryptedContent", item, "encrypted_content");
    // Some servers stream as content what they then report as a summary.
    let has_content = scribe.is_opened(Reasoning, place);
    let summaries = item.children("summary");
    for (index, summary) in summaries.iter().enumerate() {
        let id = format!("{place} {index}");
        settle(scribe, Reasoning, &id, &summary.word("text"), &notes, !has_content);
    }
    notes.put("field", "content");
    settle(scribe, Reasoning, place, &text_of(item), &notes, summaries.is_empty());
}

fn end_call(scribe: &mut Scribe, place: &str, item: &Object, mut notes: Object) {
    let id = scribe.call_id(place).cloned().unwrap_or_default();
    let status = item.word("status");
    match item.value("input") {
        // A custom tool takes any text, so its input is that text as a JSON string.
        Some(input) => scribe.end_input(&id, input.text(), status != "incomplete"),
        None => scribe.end_input(&id, &item.word("arguments"), status == "completed"),
    }
    notes.copy("namespace", item, "namespace");
    let mut part = call(&id);
    scribe.stamp(&mut part, "callProviderMetadata", &notes);
    scribe.revise(Revision::Merge, "", part);
}

/// A tool that the provider runs. Its output is the item itself, which is also what goes back.
fn take_hosted_call(scribe: &mut Scribe, kind: &str, mut item: Object, is_done: bool) {
    let id = &item.either("approval_request_id", "id");
    let name = item.string("name");
    let name = name.as_deref().or(kind.strip_suffix("_call")).unwrap_or_default();
    let mut part = new_call(id, name);
    run_by_provider(&mut part);
    scribe.make_room();
    scribe.revise(Revision::IfNew, "", part);
    if !is_done {
        return;
    }
    let input = item
        .string("arguments")
        .unwrap_or_else(|| Json::from(item.child("action")).text().to_owned());
    scribe.end_input(id, &input, true);
    if kind == "image_generation_call" && item.value("result").is_some() {
        let format = item.string("output_format");
        let format = format.as_deref().unwrap_or("png");
        scribe.add_image(&["data:image/", format, ";base64,", &item.word("result")].concat());
        item.set("result", Json::default());
    }
    let mut part = call(id);
    if kind == "mcp_approval_request" {
        ask_approval(&mut part, &one("id", id.as_str().into()));
        scribe.stamp(&mut part, "callProviderMetadata", &one("request", item.into()));
        scribe.unanswered += 1;
    } else {
        part = result(id, Some(&item.into()));
        scribe.stamp(&mut part, "resultProviderMetadata", &one("type", kind.into()));
    }
    scribe.revise(Revision::IfUnanswered, "", part);
}
