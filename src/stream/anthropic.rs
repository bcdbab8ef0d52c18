//! Translates Anthropic's Messages API.
//!
//! Between `message_start` and `message_stop`, each content block is started, gets deltas and is
//! stopped. Events refer to a block by its index, which serves as the id of its part.

use super::event::Revision;
use super::event_builder::PartKind::{Reasoning, Text};
use super::lazy_json::LazyJson;
use super::part_tracker::PartTracker;

pub fn translate(tracker: &mut PartTracker, event_type: &LazyJson, event: &LazyJson) -> Option<()> {
    let index = event.at("index");
    let delta = event.at("delta");
    let null = &LazyJson::default();
    if event_type.is("content_block_delta") {
        return translate_delta(tracker, index, delta);
    } else if event_type.is("content_block_start") {
        translate_block_start(tracker, index, event.at("content_block"));
    } else if event_type.is("content_block_stop") {
        tracker.close(Text, index.as_str(), null);
        tracker.close(Reasoning, index.as_str(), null);
        // Only the stop reason tells an empty input from one that was cut off at its start.
        if let Some(id) = tracker.call_id(index).cloned() {
            tracker.end_input(&id, null, false);
        }
    } else if event_type.is("message_start") {
        let message = event.at("message");
        tracker.set_reply_id(message.at("id"));
        tracker.begin_generation(message.at("id"));
        tracker.summary.record_usage(message.at("usage"));
    } else if event_type.is("message_delta") {
        tracker.summary.record_reason(delta.at("stop_reason"));
        tracker.summary.record_usage(event.at("usage"));
    } else if event_type.is("message_stop") {
        tracker.finish();
    }
    Some(())
}

fn translate_delta(tracker: &mut PartTracker, index: &LazyJson, delta: &LazyJson) -> Option<()> {
    let delta_type = delta.at("type");
    if delta_type.is("text_delta") {
        tracker.append(Text, index, delta.at("text"))
    } else if delta_type.is("thinking_delta") {
        tracker.append(Reasoning, index, delta.at("thinking"))
    } else if delta_type.is("input_json_delta") {
        tracker.append_input(index, delta.at("partial_json"))
    } else {
        keep_signature(tracker, index, "signature", delta.at("signature"));
        tracker.cite(delta.at("citation"));
        (!delta_type.is_empty()).then_some(())
    }
}

fn keep_signature(tracker: &mut PartTracker, index: &LazyJson, key: &str, value: &LazyJson) {
    if !value.is_empty() {
        tracker
            .open_and_close(Reasoning, index.as_str(), &LazyJson::default())
            .emit_provider_metadata(key, value);
    }
}

fn translate_block_start(tracker: &mut PartTracker, index: &LazyJson, block: &LazyJson) {
    let block_type = block.at("type");
    if block_type.is("text") {
        tracker.append(Text, index, block.at("text"));
    } else if block_type.is("thinking") {
        tracker.append(Reasoning, index, block.at("thinking"));
        keep_signature(tracker, index, "signature", block.at("signature"));
    } else if block_type.is("redacted_thinking") {
        keep_signature(tracker, index, "redactedData", block.at("data"));
    } else if block_type.as_str().ends_with("tool_use") {
        let builder =
            tracker.begin_call(index, block.at("id"), block.at("name"), !block_type.is("tool_use"));
        builder.emit_provider_metadata("block", &block.without("input"));
        if !block.at("input").items().is_empty() {
            tracker.append_input(index, &block.at("input").stringified());
        }
    } else if block_type.as_str().ends_with("_tool_result") {
        let builder = tracker.begin_result(block.at("tool_use_id")).set_output(block.at("content"));
        builder
            .emit_revision(Revision::Merge)
            .emit_provider_metadata("block", &block.without("content"));
        tracker.cite_all(block.at("content"));
    }
}
