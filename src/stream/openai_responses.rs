//! OpenAI's Responses API. Items are known by their place, as some servers keep changing their ids.

use super::event::{ReplyEvent, Revision};
use super::node::Node;
use super::pen::Kind::{self, Reasoning, Text};
use super::scribe::Scribe;

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The sequence number of the latest delta.
    last_delta: u32,
    has_done_message: bool,
}

pub fn translate(
    scribe: &mut Scribe,
    progress: &mut Progress,
    kind: &Node,
    event: &Node,
) -> Option<()> {
    let Some(kind) = kind.word().strip_prefix("response.") else { return Some(()) };
    let kind = &Node::joining(&[kind]);
    let place = event.at("output_index");
    if kind.word().ends_with(".delta") {
        // Any other event can be taken twice.
        let number = event.at("sequence_number").json.parse().unwrap_or(0);
        if !(1..=progress.last_delta).contains(&number) {
            progress.last_delta = number;
            return extend(scribe, kind, place, event);
        }
    } else if kind.is_among("output_item.added output_item.done") {
        let item = event.at("item");
        let is_done = kind.is("output_item.done");
        progress.has_done_message |= is_done && item.at("type").is("message");
        take_item(scribe, place, item, is_done);
    } else {
        let response = event.at("response");
        if kind.is("created") && scribe.has_ended {
            scribe.begin(response.at("id"));
            *progress = Progress::default();
        }
        scribe.cite(event.at("annotation"));
        take_response(scribe, progress, kind, response);
    }
    Some(())
}

fn extend(scribe: &mut Scribe, kind: &Node, place: &Node, event: &Node) -> Option<()> {
    let delta = event.at("delta");
    if kind.is_among("output_text.delta refusal.delta") {
        scribe.write(Text, place, delta)
    } else if kind.is_among("reasoning_text.delta reasoning.delta") {
        scribe.write(Reasoning, place, delta)
    } else if kind.is("reasoning_summary_text.delta") {
        let id = Node::joining(&[place.word(), "_", event.at("summary_index").word()]);
        scribe.write(Reasoning, &id, delta)
    } else if kind.is_among("function_call_arguments.delta custom_tool_call_input.delta") {
        scribe.write_input(place, delta)
    } else {
        Some(())
    }
}

fn take_response(scribe: &mut Scribe, progress: &Progress, kind: &Node, response: &Node) {
    let id = response.at("id");
    // Only a response in the background can be asked for again.
    if scribe.generation.is_empty() && response.at("background").is_true() && !id.is_empty() {
        scribe.pen.emit(ReplyEvent::TurnKey(id.word().clone()));
    }
    scribe.name(id);
    scribe.summary.note_usage(response.at("usage"));
    if kind.is("failed") {
        scribe.fail(response);
    } else if kind.is_among("completed incomplete cancelled") {
        take_missed(scribe, progress, response.at("output"));
        scribe.summary.note_reason(kind);
        scribe.summary.note_reason(response.at("incomplete_details").at("reason"));
        scribe.finish();
    }
}

/// Some servers leave items out of the final output, so a place in it may not be that in the stream.
fn take_missed(scribe: &mut Scribe, progress: &Progress, output: &Node) {
    let has_parts = scribe.is_in_step;
    let has_text = scribe.has_text();
    for (place, item) in output.items().iter().enumerate() {
        let place = &Node::joining(&[&format!("{place}")]);
        let id = item.at("call_id");
        let is_missed = match item.at("type").is("message") {
            true => {
                !has_text || (!progress.has_done_message && scribe.is_opened(Text, place.word()))
            }
            false => !id.is_empty() && !scribe.has_call(id) && scribe.call_id(place).is_none(),
        };
        if is_missed || !has_parts {
            take_item(scribe, place, item, true);
        }
    }
}

fn text_of(item: &Node) -> Node {
    let mut text = String::new();
    for content in item.at("content").items() {
        text += content.either("text", "refusal").word();
    }
    Node::joining(&[&text])
}

fn take_item(scribe: &mut Scribe, place: &Node, item: &Node, is_done: bool) {
    let kind = item.at("type");
    if kind.is_among("function_call custom_tool_call") {
        take_call(scribe, place, item, is_done);
    } else if kind.is("mcp_approval_request") || kind.word().ends_with("_call") {
        // The other calls with a `call_id` are for the client to run, each in a way of its own.
        if item.at("call_id").is_null() {
            take_hosted_call(scribe, item, is_done);
        }
    } else if is_done && kind.is("message") {
        let text = &text_of(item);
        settle(scribe, Text, place, text, item, !text.is_empty());
        for content in item.at("content").items() {
            scribe.cite_all(content.at("annotations"));
        }
    } else if is_done && kind.is("reasoning") {
        // Some servers stream as content what they then report as a summary.
        let has_content = scribe.is_opened(Reasoning, place.word());
        let summaries = item.at("summary").items();
        for (index, summary) in summaries.iter().enumerate() {
            let id = &Node::numbered(place.word(), index);
            settle(scribe, Reasoning, id, summary.at("text"), item, !has_content);
        }
        settle(scribe, Reasoning, place, &text_of(item), item, summaries.is_empty());
        scribe.pen.note("field", &Node::joining(&["content"]));
    }
}

fn settle(scribe: &mut Scribe, kind: Kind, id: &Node, text: &Node, item: &Node, may_add: bool) {
    if may_add {
        scribe.open(kind, id.word());
    }
    let pen = scribe.close(kind, id.word(), text).note("itemId", item.at("id"));
    pen.note("phase", item.at("phase"))
        .note("reasoningEncryptedContent", item.at("encrypted_content"));
}

fn take_call(scribe: &mut Scribe, place: &Node, item: &Node, is_done: bool) {
    if scribe.call_id(place).is_none() {
        let pen = scribe.start_call(place, item.either("call_id", "id"), item.at("name"), false);
        pen.note("type", item.at("type"));
    }
    let Some(id) = scribe.call_id(place).filter(|_| is_done).cloned() else { return };
    let status = item.at("status");
    let input = item.at("input");
    let pen = match input.is_null() {
        true => scribe.end_input(&id, item.at("arguments"), status.is("completed")),
        // A custom tool takes any text, so its input is that text as a JSON string.
        false => scribe.end_input(&id, &input.quoted(), !status.is("incomplete")),
    };
    pen.note("itemId", item.at("id")).note("namespace", item.at("namespace"));
}

/// A tool that the provider runs. Its output is the item itself, which is also what goes back.
fn take_hosted_call(scribe: &mut Scribe, item: &Node, is_done: bool) {
    let kind = item.at("type");
    let id = item.either("approval_request_id", "id");
    let own_name = kind.word().strip_suffix("_call").filter(|_| item.at("name").is_empty());
    let pen = scribe.new_part(&["tool-", own_name.unwrap_or_default()].concat(), item.at("name"));
    pen.begin_call(id, true).revise(Revision::IfNew);
    if !is_done {
        return;
    }
    let action = item.at("action");
    let input = if action.items().is_empty() { item.at("arguments") } else { &action.quoted() };
    let pen = scribe.end_input(id.word(), input, true);
    if kind.is("mcp_approval_request") {
        pen.fill("id", id).ask_approval().note("request", item);
        scribe.unanswered += 1;
        return;
    }
    let image =
        Some(item.at("result")).filter(|it| kind.is("image_generation_call") && !it.is_empty());
    let pen = scribe.answer(id).output(&item.without(image.map_or("", |_| "result")));
    pen.revise(Revision::IfUnanswered).note("type", kind);
    if let Some(image) = image {
        let format = item.at("output_format").word();
        let format = if format.is_empty() { "png" } else { format };
        scribe.add_image(&Node::joining(&["data:image/", format, ";base64,", image.word()]));
    }
}
