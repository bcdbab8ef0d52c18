//! Translates Anthropic's Messages API.
//!
//! Between `message_start` and `message_stop`, each content block is started, gets deltas and is
//! stopped. Events refer to a block by its index, which serves as the id of its part. A block
//! that has no part of its own is kept as it came.

use super::event::Revision;
use super::event_builder::PartKind::{Reasoning, Text};
use super::lazy_json::LazyJson;
use super::part_tracker::PartTracker;

const BLOCK: &str = "anthropic.block";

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
            if event.at("incomplete").is_true() {
                tracker.withdraw_calls();
            }
        }
    } else if event_type.is("message_start") {
        let message = event.at("message");
        tracker.set_reply_id(message.at("id"));
        tracker.begin_generation(message.at("id"));
        // A call that the server's code makes comes whole, in here.
        if !tracker.is_in_step {
            for block in message.at("content").items() {
                translate_block_start(tracker, &LazyJson::numbered("", tracker.part_count), block);
            }
        }
        record_ending(tracker, message, message.at("usage"));
    } else if event_type.is("message_delta") {
        record_ending(tracker, delta, event.at("usage"));
    } else if event_type.is("message_stop") {
        tracker.finish();
    }
    Some(())
}

fn record_ending(tracker: &mut PartTracker, message: &LazyJson, usage: &LazyJson) {
    tracker.summary.record_reason(message.at("stop_reason"));
    tracker.summary.record_usage(usage);
    tracker.summary.omits_cached = true;
    let container = message.at("container");
    if !container.is_null() {
        tracker.keep(container, "anthropic.container", container);
    }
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
        if delta_type.is("compaction_delta") {
            tracker.keep(index, BLOCK, &delta.without("type"));
        } else if delta_type.is("citations_delta") {
            keep_citation(tracker, index, delta.at("citation"));
        }
        keep_signature(tracker, index, "signature", delta.at("signature"));
        (!delta_type.is_empty()).then_some(())
    }
}

/// Each has a key of its own in its text's metadata, as a merge would replace a list.
fn keep_citation(tracker: &mut PartTracker, index: &LazyJson, citation: &LazyJson) {
    tracker.cite(citation);
    tracker.open(Text, index.as_str());
    tracker.part_count += 1;
    let key = LazyJson::numbered("citation", tracker.part_count);
    tracker.builder.select(Text, index.as_str()).emit_provider_metadata(key.as_str(), citation);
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
    } else if block_type.ends_with("tool_use") {
        let builder =
            tracker.begin_call(index, block.at("id"), block.at("name"), !block_type.is("tool_use"));
        builder.emit_provider_metadata("block", &block.without("input"));
        if !block.at("input").items().is_empty() {
            tracker.append_input(index, &block.at("input").stringified());
        }
    } else if block_type.ends_with("_tool_result") {
        translate_result(tracker, index, block);
    } else {
        // The model that made the calls so far has declined to go on.
        if block_type.is("fallback") {
            tracker.withdraw_calls();
        }
        tracker.keep(index, BLOCK, block);
    }
}

/// The call's part holds the content. The rest is kept in its place, which may be in a later step.
fn translate_result(tracker: &mut PartTracker, index: &LazyJson, block: &LazyJson) {
    let content = block.at("content");
    let has_failed = block.at("is_error").is_true() || !content.at("error_code").is_empty();
    tracker
        .begin_result(block.at("tool_use_id"))
        .set_result(content, has_failed)
        .emit_revision(Revision::Merge);
    tracker.keep(index, BLOCK, &block.without("content"));
    tracker.cite_all(content);
}
