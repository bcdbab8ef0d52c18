//! Translates OpenAI's Chat Completions, and the dialects of the servers that imitate it.
//!
//! No event starts or ends a text, so all text and reasoning parts are implicit. A `finish_reason`
//! ends the generation, and its usage may come in a later event.

use super::event_builder::PartKind::{self, Reasoning, Text};
use super::lazy_json::LazyJson;
use super::part_tracker::PartTracker;

pub fn translate(tracker: &mut PartTracker, event: &LazyJson) -> Option<()> {
    let null = &LazyJson::default();
    tracker.set_reply_id(event.at("id"));
    let usage = event.at("usage");
    let usage = if usage.is_null() { event.at("x_groq").at("usage") } else { usage };
    tracker.summary.record_usage(usage);
    if tracker.has_ended && !usage.is_null() {
        tracker.emit_summary();
    }
    // Perplexity repeats these in every event. Only the first list has titles.
    tracker.cite_all(event.at("search_results"));
    for url in event.at("citations").items() {
        tracker.cite_at(url, null);
    }
    let mut choices = event.at("choices").items().iter();
    let choice = choices
        .find(|choice| choice.at("index").is_empty() || choice.at("index").is("0"))
        .unwrap_or(null);
    let translated = translate_delta(tracker, choice.at("delta"));
    let failed = if choice.at("error").is_null() { event } else { choice };
    if !failed.at("error").is_null() {
        tracker.fail(failed);
    } else if !choice.at("finish_reason").is_empty() && translated.is_some() {
        tracker.summary.record_reason(choice.at("finish_reason"));
        tracker.finish();
    }
    translated
}

fn translate_delta(tracker: &mut PartTracker, delta: &LazyJson) -> Option<()> {
    let null = &LazyJson::default();
    // A server that sends both fields puts the same text in each, so only one is read.
    let reasoning = delta.at_either("reasoning_content", "reasoning");
    // Venice's encrypted reasoning is not for reading, and is refused with any text after it.
    if !delta.at("reasoning_encrypted").is_true() {
        let builder = tracker.append_implicit(Reasoning, null, reasoning);
        if reasoning.key == "reasoning_content" {
            builder.emit_provider_metadata("field", &LazyJson::from_pieces(&[&reasoning.key]));
        }
    }
    for detail in delta.at("reasoning_details").items() {
        // OpenRouter's details repeat the reasoning, if that came at all.
        if reasoning.is_empty() {
            tracker.append_implicit(Reasoning, null, detail.at_either("text", "summary"));
        }
        keep_detail(tracker, detail);
    }
    // The searches that Groq runs itself.
    for tool in delta.at("executed_tools").items() {
        tracker.cite_all(tool.at("search_results").at("results"));
    }
    append_content(tracker, Text, delta.at("content"));
    tracker.append_implicit(Text, null, delta.at("refusal"));
    tracker.append_implicit(Text, null, delta.at("audio").at("transcript"));
    for annotation in delta.at("annotations").items() {
        tracker.cite(annotation.at("url_citation"));
    }
    for image in delta.at("images").items() {
        tracker.add_image(image.at("image_url").at("url"));
    }
    for call in delta.at("tool_calls").items() {
        translate_call_delta(tracker, call, call.at("function"))?;
    }
    translate_call_delta(tracker, null, delta.at("function_call"))
}

/// Mistral's content may be a list of text and thinking, and its thinking a list of text.
fn append_content(tracker: &mut PartTracker, kind: PartKind, content: &LazyJson) {
    let null = &LazyJson::default();
    tracker.append_implicit(kind, null, content);
    for piece in content.items() {
        if kind == Text {
            append_content(tracker, Reasoning, piece.at("thinking"));
        }
        tracker.append_implicit(kind, null, piece.at("text"));
    }
}

/// A part keeps the detail that opened it, and the signature that closes it.
fn keep_detail(tracker: &mut PartTracker, detail: &LazyJson) {
    if !detail.at("data").is_empty() {
        tracker.close_implicit_part();
    } else if detail.at("signature").is_empty() {
        tracker.builder.emit_provider_metadata("detail", detail);
        return;
    }
    tracker
        .open_and_close(Reasoning, &tracker.implicit_part_id(Reasoning), &LazyJson::default())
        .emit_provider_metadata("detail", detail);
    tracker.close_implicit_part();
}

fn translate_call_delta(
    tracker: &mut PartTracker,
    call: &LazyJson,
    function: &LazyJson,
) -> Option<()> {
    let call_key = call.at("index");
    let id = call.at("id");
    let name = function.at("name");
    // Some servers give every call the same index, or none, and some repeat the name.
    let is_new = tracker.call_id(call_key).is_none_or(|known| !id.is_empty() && !id.is(known));
    if is_new && !name.is_empty() {
        let fallback_id = LazyJson::numbered(&tracker.generation_id, tracker.part_count);
        tracker.begin_call(call_key, if id.is_empty() { &fallback_id } else { id }, name, false);
    }
    let input = function.at("arguments");
    let has_no_input = input.is_null() || input.is_empty_string();
    let Some(builder) = tracker.select_call(call_key) else { return has_no_input.then_some(()) };
    // Gemini puts its thought signature here, and needs it back.
    builder.emit_provider_metadata("extra_content", call.at("extra_content"));
    match has_no_input {
        true => Some(()),
        false if input.is_empty() => tracker.append_input(call_key, &input.stringified()),
        false => tracker.append_input(call_key, input),
    }
}
