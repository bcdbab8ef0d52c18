//! Translates OpenAI's Responses API.
//!
//! Each output item is added, gets deltas and is done. The last event repeats the whole output,
//! which supplies any item that was missed. Items are known by their `output_index`, as some
//! servers change an item's id from one event to the next. An item that has no part of its own is
//! kept as it came.

use super::event::{ReplyEvent, Revision};
use super::event_builder::PartKind::{self, Reasoning, Text};
use super::lazy_json::LazyJson;
use super::part_tracker::PartTracker;
use crate::content::Json;

#[derive(Clone, Debug, Default)]
pub struct ResponseState {
    /// The sequence number of the latest delta.
    pub last_delta: u32,
    has_done_message: bool,
}

pub fn translate(
    tracker: &mut PartTracker,
    state: &mut ResponseState,
    event_type: &LazyJson,
    event: &LazyJson,
) -> Option<()> {
    let Some(event_type) = event_type.as_str().strip_prefix("response.") else { return Some(()) };
    let event_type = &LazyJson::from_pieces(&[event_type]);
    let output_index = event.at("output_index");
    if event_type.ends_with(".delta") {
        // A repeated delta would double its text, so it is skipped. Other events are idempotent.
        let number = event.at("sequence_number").json.parse().unwrap_or(0);
        if !(1..=state.last_delta).contains(&number) {
            state.last_delta = number;
            return translate_delta(tracker, event_type, output_index, event);
        }
    } else if event_type.is_among("output_item.added output_item.done") {
        let item = event.at("item");
        let is_done = event_type.is("output_item.done");
        state.has_done_message |= is_done && item.at("type").is("message");
        translate_item(tracker, output_index, item, is_done);
    } else {
        let response = event.at("response");
        if event_type.is("created") && tracker.has_ended {
            tracker.begin_generation(response.at("id"));
            *state = ResponseState::default();
        }
        tracker.cite(event.at("annotation"));
        translate_response(tracker, state, event_type, response);
    }
    Some(())
}

fn translate_delta(
    tracker: &mut PartTracker,
    event_type: &LazyJson,
    output_index: &LazyJson,
    event: &LazyJson,
) -> Option<()> {
    let delta = event.at("delta");
    if event_type.is_among("output_text.delta refusal.delta") {
        tracker.append(Text, output_index, delta)
    } else if event_type.is_among("reasoning_text.delta reasoning.delta") {
        tracker.append(Reasoning, output_index, delta)
    } else if event_type.is("reasoning_summary_text.delta") {
        let id = LazyJson::from_pieces(&[
            output_index.as_str(),
            "_",
            event.at("summary_index").as_str(),
        ]);
        tracker.append(Reasoning, &id, delta)
    } else if event_type.is_among("function_call_arguments.delta custom_tool_call_input.delta") {
        tracker.append_input(output_index, delta)
    } else {
        Some(())
    }
}

fn translate_response(
    tracker: &mut PartTracker,
    state: &ResponseState,
    event_type: &LazyJson,
    response: &LazyJson,
) {
    let id = response.at("id");
    // Only a response in the background can be asked for again.
    if tracker.generation_id.is_empty() && response.at("background").is_true() && !id.is_empty() {
        tracker.builder.emit(ReplyEvent::TurnKey(id.as_str().to_owned()));
    }
    tracker.set_reply_id(id);
    tracker.summary.record_usage(response.at("usage"));
    if event_type.is("failed") {
        tracker.fail(response);
    } else if event_type.is_among("completed incomplete cancelled") {
        translate_missed_items(tracker, state, response.at("output"));
        tracker.summary.record_reason(event_type);
        tracker.summary.record_reason(response.at("incomplete_details").at("reason"));
        tracker.finish();
    }
}

/// Adds the items of the final output that were not streamed. Some servers leave items out of
/// it, so an item's position there may differ from its `output_index` in the stream.
fn translate_missed_items(tracker: &mut PartTracker, state: &ResponseState, output: &LazyJson) {
    let has_parts = tracker.is_in_step;
    let has_text = tracker.has_text();
    for (output_index, item) in output.items().iter().enumerate() {
        let output_index = &LazyJson::new(Json::of(&output_index));
        let id = item.at("call_id");
        let is_missed = match item.at("type").is("message") {
            true => {
                !has_text
                    || (!state.has_done_message && tracker.is_opened(Text, output_index.as_str()))
            }
            false => {
                is_client_call(item)
                    && !id.is_empty()
                    && !tracker.has_call(id)
                    && tracker.call_id(output_index).is_none()
            }
        };
        if is_missed || !has_parts {
            translate_item(tracker, output_index, item, true);
        }
    }
}

fn text_of(item: &LazyJson) -> LazyJson {
    let mut text = String::new();
    for content in item.at("content").items() {
        text += content.at_either("text", "refusal").as_str();
    }
    LazyJson::from_pieces(&[&text])
}

/// xAI reports the searches of X that it runs itself as custom calls.
fn is_client_call(item: &LazyJson) -> bool {
    item.at("type").is_among("function_call custom_tool_call")
        && !item.at("call_id").as_str().starts_with("xs_call")
}

fn translate_item(
    tracker: &mut PartTracker,
    output_index: &LazyJson,
    item: &LazyJson,
    is_done: bool,
) {
    let item_type = item.at("type");
    // Any other call with a `call_id` is answered by an item of its own, so it is kept like one.
    let is_hosted = item_type.is_among("mcp_approval_request custom_tool_call")
        || (item_type.ends_with("_call") && item.at("call_id").is_empty());
    if is_client_call(item) {
        translate_call(tracker, output_index, item, is_done);
    } else if is_hosted {
        translate_provider_call(tracker, item, is_done);
    } else if is_done && item_type.is("message") {
        let text = &text_of(item);
        close_item_part(tracker, Text, output_index, text, item, !text.is_empty());
        for content in item.at("content").items() {
            let annotations = content.at("annotations");
            if !annotations.items().is_empty() {
                tracker.builder.emit_provider_metadata("annotations", annotations);
            }
            tracker.cite_all(annotations);
        }
    } else if is_done && item_type.is("reasoning") {
        // Some servers stream as content what they then report as a summary.
        let has_content = tracker.is_opened(Reasoning, output_index.as_str());
        let summaries = item.at("summary").items();
        for (index, summary) in summaries.iter().enumerate() {
            let id = &LazyJson::numbered(output_index.as_str(), index);
            close_item_part(tracker, Reasoning, id, summary.at("text"), item, !has_content);
        }
        close_item_part(
            tracker,
            Reasoning,
            output_index,
            &text_of(item),
            item,
            summaries.is_empty(),
        );
        tracker.builder.emit_provider_metadata("field", &LazyJson::from_pieces(&["content"]));
    } else if is_done && !item_type.is_empty() {
        tracker.keep(output_index, "openai.item", item);
    }
}

fn close_item_part(
    tracker: &mut PartTracker,
    kind: PartKind,
    id: &LazyJson,
    text: &LazyJson,
    item: &LazyJson,
    may_add: bool,
) {
    if may_add {
        tracker.open(kind, id.as_str());
    }
    let builder =
        tracker.close(kind, id.as_str(), text).emit_provider_metadata("itemId", item.at("id"));
    builder
        .emit_provider_metadata("phase", item.at("phase"))
        .emit_provider_metadata("reasoningEncryptedContent", item.at("encrypted_content"));
}

fn translate_call(
    tracker: &mut PartTracker,
    output_index: &LazyJson,
    item: &LazyJson,
    is_done: bool,
) {
    if tracker.call_id(output_index).is_none() {
        let builder = tracker.begin_call(
            output_index,
            item.at_either("call_id", "id"),
            item.at("name"),
            false,
        );
        builder.emit_provider_metadata("type", item.at("type"));
    }
    let Some(id) = tracker.call_id(output_index).filter(|_| is_done).cloned() else { return };
    let status = item.at("status");
    let input = item.at("input");
    let builder = match input.is_null() {
        true => tracker.end_input(&id, item.at("arguments"), status.is("completed")),
        // A custom tool takes any text, so its input is that text as a JSON string.
        false => tracker.end_input(&id, &input.stringified(), !status.is("incomplete")),
    };
    builder
        .emit_provider_metadata("itemId", item.at("id"))
        .emit_provider_metadata("namespace", item.at("namespace"))
        .emit_provider_metadata("caller", item.at("caller"));
}

/// A tool that the provider runs. Its output is the item itself, which is also what goes back.
fn translate_provider_call(tracker: &mut PartTracker, item: &LazyJson, is_done: bool) {
    let item_type = item.at("type");
    let id = item.at_either("approval_request_id", "id");
    let builder = match item.at("name") {
        name if name.is_empty() => {
            let name = item_type.as_str().strip_suffix("_call").unwrap_or_default();
            tracker.begin_part("tool-", &LazyJson::from_pieces(&[name]))
        }
        name => tracker.begin_part("tool-", name),
    };
    builder.select_new_call(id, true).emit_revision(Revision::IfNew);
    if !is_done {
        return;
    }
    let action = item.at("action");
    let input = if action.items().is_empty() {
        item.at_either("arguments", "input")
    } else {
        &action.stringified()
    };
    let builder = tracker.end_input(id.as_str(), input, true);
    if item_type.is("mcp_approval_request") {
        builder
            .set_if_nonempty("id", id)
            .emit_approval_request()
            .emit_provider_metadata("request", item);
        tracker.unanswered_calls += 1;
        return;
    }
    let has_failed = item.at("status").is("failed") || !item.at("error").is_null();
    let image = item.at("result");
    let has_image = item_type.is("image_generation_call") && !image.is_empty();
    tracker
        .begin_result(id)
        .set_result(&item.without(if has_image { "result" } else { "" }), has_failed)
        .emit_revision(Revision::IfUnanswered)
        .emit_provider_metadata("type", item_type);
    if has_image {
        let format = item.at("output_format").as_str();
        let format = if format.is_empty() { "png" } else { format };
        let url = ["data:image/", format, ";base64,", image.as_str()];
        tracker.add_image(&LazyJson::from_pieces(&url));
    }
}
