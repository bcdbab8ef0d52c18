//! Anthropic's Messages API.

use super::event::Revision;
use super::node::Node;
use super::pen::Kind::{Reasoning, Text};
use super::scribe::Scribe;

pub fn translate(scribe: &mut Scribe, kind: &Node, event: &Node) -> Option<()> {
    let index = event.at("index");
    let delta = event.at("delta");
    let none = &Node::default();
    if kind.is("content_block_delta") {
        return extend(scribe, index, delta);
    } else if kind.is("content_block_start") {
        start_block(scribe, index, event.at("content_block"));
    } else if kind.is("content_block_stop") {
        scribe.close(Text, index.word(), none);
        scribe.close(Reasoning, index.word(), none);
        // Only the stop reason tells an empty input from one that was cut off at its start.
        if let Some(id) = scribe.call_id(index).cloned() {
            scribe.end_input(&id, none, false);
        }
    } else if kind.is("message_start") {
        let message = event.at("message");
        scribe.name(message.at("id"));
        scribe.begin(message.at("id"));
        scribe.summary.note_usage(message.at("usage"));
    } else if kind.is("message_delta") {
        scribe.summary.note_reason(delta.at("stop_reason"));
        scribe.summary.note_usage(event.at("usage"));
    } else if kind.is("message_stop") {
        scribe.finish();
    }
    Some(())
}

fn extend(scribe: &mut Scribe, index: &Node, delta: &Node) -> Option<()> {
    let kind = delta.at("type");
    if kind.is("text_delta") {
        scribe.write(Text, index, delta.at("text"))
    } else if kind.is("thinking_delta") {
        scribe.write(Reasoning, index, delta.at("thinking"))
    } else if kind.is("input_json_delta") {
        scribe.write_input(index, delta.at("partial_json"))
    } else {
        seal(scribe, index, "signature", delta.at("signature"));
        scribe.cite(delta.at("citation"));
        (!kind.is_empty()).then_some(())
    }
}

fn seal(scribe: &mut Scribe, index: &Node, key: &str, value: &Node) {
    if !value.is_empty() {
        scribe.settle(Reasoning, index.word(), &Node::default()).note(key, value);
    }
}

fn start_block(scribe: &mut Scribe, index: &Node, block: &Node) {
    let kind = block.at("type");
    if kind.is("text") {
        scribe.write(Text, index, block.at("text"));
    } else if kind.is("thinking") {
        scribe.write(Reasoning, index, block.at("thinking"));
        seal(scribe, index, "signature", block.at("signature"));
    } else if kind.is("redacted_thinking") {
        seal(scribe, index, "redactedData", block.at("data"));
    } else if kind.word().ends_with("tool_use") {
        let pen = scribe.start_call(index, block.at("id"), block.at("name"), !kind.is("tool_use"));
        pen.note("block", &block.without("input"));
        if !block.at("input").items().is_empty() {
            scribe.write_input(index, &block.at("input").quoted());
        }
    } else if kind.word().ends_with("_tool_result") {
        let pen = scribe.answer(block.at("tool_use_id")).output(block.at("content"));
        pen.revise(Revision::Merge).note("block", &block.without("content"));
        scribe.cite_all(block.at("content"));
    }
}
