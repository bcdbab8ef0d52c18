//! AG-UI. A reply is a run of several messages, whose ids its parts keep for the next request.

use super::event::{ReplyEvent, Revision};
use super::node::Node;
use super::pen::Kind::{self, Call, Reasoning, Text};
use super::pen::Pen;
use super::scribe::Scribe;
use crate::content::{Json, Part, without_whitespace};

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The messages of a snapshot that came before any of the reply, and so may be of earlier turns.
    held: Json,
    /// The message that is being streamed in a role other than the assistant's, if any.
    skipped: String,
    /// The parts of this reply that the runs of earlier requests made.
    earlier: Vec<Part>,
    /// Whether the run has finished a step with calls, which the server may go on to answer.
    pub is_between_steps: bool,
}

impl Run {
    pub fn after<'a>(parts: impl Iterator<Item = &'a Part>) -> Self {
        Self { earlier: parts.filter(|it| !it.is_blank()).cloned().collect(), ..Self::default() }
    }

    /// Of a snapshot's messages since the prompt, how many those earlier runs made. They end with
    /// the answer to the last call that we know, or with text that we know and was not just streamed.
    fn count_earlier(&self, scribe: &mut Scribe, messages: &[Node]) -> usize {
        let mut calls: Vec<String> = self.earlier.iter().filter_map(Part::call_id).collect();
        let mut prose = self.earlier.iter().filter(|part| part.is_prose());
        let mut count = 0;
        for (index, message) in messages.iter().enumerate() {
            let id = message.at("id").word();
            let is_streamed = scribe.is_opened(Text, id) || scribe.is_opened(Reasoning, id);
            let is_earlier = if message.at("role").is("tool") {
                let call = calls.iter().position(|it| message.at("toolCallId").is(it));
                call.map(|call| calls.remove(call)).is_some()
            } else {
                let place = prose.clone().position(|part| !is_streamed && is_copy(message, part));
                place.and_then(|place| prose.nth(place)).is_some()
            };
            count = if is_earlier { index + 1 } else { count };
        }
        count
    }
}

fn is_copy(message: &Node, part: &Part) -> bool {
    let notes = Node::new(part.fields.get("providerMetadata").cloned().unwrap_or_default());
    let id = notes.at("agUi").at("messageId");
    (!id.is_empty() && message.at("id").is(id.word()))
        || without_whitespace(message.at("content").word()) == without_whitespace(part.text())
}

pub fn translate(scribe: &mut Scribe, run: &mut Run, kind: &Node, event: &Node) -> Option<()> {
    let word = kind.word();
    run.is_between_steps &= kind.is_among("CUSTOM RAW STATE_SNAPSHOT STATE_DELTA STEP_FINISHED");
    if word.starts_with("TEXT_MESSAGE_") {
        let id = event.at("messageId");
        if event.at("role").is_among("user system developer") {
            run.skipped = id.word().clone();
        } else if !id.is_empty() && !id.is(&run.skipped) {
            run.skipped.clear();
        }
        if run.skipped.is_empty() {
            return take_prose(scribe, Text, word, event);
        }
    } else if word.starts_with("REASONING_MESSAGE_") || word.starts_with("THINKING_TEXT_MESSAGE_") {
        return take_prose(scribe, Reasoning, word, event);
    } else if word.starts_with("TOOL_CALL_") {
        return take_call(scribe, kind, event);
    } else if kind.is("RUN_STARTED") {
        scribe.begin(event.at("runId"));
    } else if kind.is("RUN_FINISHED") {
        let held = Node::new(std::mem::take(&mut run.held));
        if scribe.parts == 0 {
            take_snapshot(scribe, run, held.items());
        }
        finish(scribe, run, event);
    } else if kind.is("RUN_ERROR") {
        note_usage(scribe, event);
        scribe.fail(event);
    } else if kind.is("REASONING_ENCRYPTED_VALUE") {
        seal(scribe, event);
    } else if kind.is("MESSAGES_SNAPSHOT") && scribe.parts == 0 {
        run.held = event.at("messages").json.clone();
    } else if kind.is("MESSAGES_SNAPSHOT") {
        take_snapshot(scribe, run, event.at("messages").items());
    } else if kind.is("CUSTOM") {
        scribe
            .new_part("data-", event.at("name"))
            .set("data", event.at("value").json.clone())
            .add();
    }
    Some(())
}

/// Keeps what goes back to the server with a part.
fn note(pen: &mut Pen, message_id: &Node, source: &Node) {
    pen.note("messageId", message_id).note("encryptedValue", source.at("encryptedValue"));
}

fn take_prose(scribe: &mut Scribe, kind: Kind, verb: &str, event: &Node) -> Option<()> {
    let id = event.at("messageId");
    let delta = event.at("delta");
    // Older servers give their thinking no ids.
    if verb.ends_with("_CHUNK") || (verb.ends_with("_CONTENT") && id.is_empty()) {
        scribe.flow(kind, id, delta).note("messageId", id);
    } else if verb.ends_with("_CONTENT") {
        scribe.write(kind, id, delta)?;
        scribe.pen.note("messageId", id);
    } else if verb.ends_with("_END") && id.is_empty() {
        scribe.end_passing();
    } else if verb.ends_with("_END") {
        scribe.close(kind, id.word(), &Node::default());
    }
    Some(())
}

fn take_call(scribe: &mut Scribe, kind: &Node, event: &Node) -> Option<()> {
    let id = event.at("toolCallId");
    let name = event.at("toolCallName");
    if kind.is_among("TOOL_CALL_START TOOL_CALL_CHUNK") {
        if scribe.call_id(id).is_none() {
            name.json.fragment()?;
            scribe.start_call(id, id, name, false).note("messageId", event.at("parentMessageId"));
        }
        scribe.write_input(id, event.at("delta"));
    } else if kind.is("TOOL_CALL_ARGS") {
        return scribe.write_input(id, event.at("delta"));
    } else if kind.is("TOOL_CALL_END") {
        scribe.end_input(id.word(), &Node::default(), true);
    } else if kind.is("TOOL_CALL_RESULT") {
        scribe.unanswered = scribe.unanswered.saturating_sub(1);
        scribe.is_in_step = false;
        take_result(scribe, Revision::Merge, event, event.at("messageId"));
    }
    Some(())
}

fn take_result(scribe: &mut Scribe, how: Revision, source: &Node, message_id: &Node) {
    let pen = scribe.answer(source.at("toolCallId"));
    let error = source.at("error");
    match error.is_empty() {
        true => pen.output(source.at("content")),
        false => pen.put("state", "output-error").fill("errorText", error),
    };
    note(pen.revise(how), message_id, source);
}

fn seal(scribe: &mut Scribe, event: &Node) {
    let id = event.at("entityId");
    let none = &Node::default();
    if event.at("subtype").is("tool-call") {
        return note(scribe.pen.about(Call, id.word()), none, event);
    }
    let kind = if scribe.is_opened(Text, id.word()) { Text } else { Reasoning };
    note(scribe.settle(kind, id.word(), none), id, event);
}

/// A snapshot is of the whole thread, and its ids need not be those that were streamed.
fn take_snapshot(scribe: &mut Scribe, run: &Run, messages: &[Node]) {
    let start = messages.iter().rposition(|it| it.at("role").is("user")).map_or(0, |it| it + 1);
    let mut texts = 0;
    let mut thoughts = 0;
    let messages = messages.get(start..).unwrap_or_default();
    let earlier = run.count_earlier(scribe, messages);
    for (index, message) in messages.iter().enumerate() {
        let id = message.at("id");
        let role = message.at("role");
        let text = message.at("content");
        if role.is("tool") {
            take_result(scribe, Revision::IfUnanswered, message, id);
        } else if index >= earlier && role.is_among("assistant reasoning") && !text.is_empty() {
            let (kind, count) =
                if role.is("assistant") { (Text, &mut texts) } else { (Reasoning, &mut thoughts) };
            scribe.count_as_opened(kind, id.word());
            let pen = scribe.pen.about(kind, id.word()).fill("text", text).put("state", "done");
            note(pen.revise(Revision::Nth(*count)), id, message);
            *count += 1;
        }
        for made in message.at("toolCalls").items() {
            let call_id = made.at("id");
            let function = made.at("function");
            let pen = scribe.pen.put("type", &["tool-", function.at("name").word()].concat());
            note(pen.begin_call(call_id, false).revise(Revision::IfNew), id, made);
            let is_whole = scribe.call_id(call_id).is_none();
            scribe.end_input(call_id.word(), function.at("arguments"), is_whole);
        }
    }
    // One that ends where the request did says nothing of this run.
    if earlier < messages.len() {
        scribe.pen.emit(ReplyEvent::KeepTexts(texts));
    }
}

fn note_usage(scribe: &mut Scribe, event: &Node) {
    for usage in event.at("usage").items() {
        scribe.summary.note_usage(usage);
        scribe.summary.carry_usage();
    }
}

fn finish(scribe: &mut Scribe, run: &mut Run, event: &Node) {
    let outcome = event.at("outcome");
    let none = &Node::default();
    for interrupt in outcome.at("interrupts").items() {
        let id = interrupt.at("toolCallId");
        if !id.is_empty() {
            let pen = scribe.end_input(id.word(), none, true).fill("id", interrupt.at("id"));
            pen.fill("requestReason", interrupt.at("message")).ask_approval();
        }
        if id.is_empty() || scribe.call_id(id).is_none() {
            scribe.new_part("data-interrupt", none).copy("data", interrupt).add();
        }
    }
    note_usage(scribe, event);
    scribe.summary.raw_reason = "success".to_owned();
    scribe.summary.note_reason(outcome.at("type"));
    // TanStack AI finishes a run after each call to the model, and passes on that call's reason.
    let reasons = [event, event.at("metadata").at("tanstack")].map(|it| it.at("finishReason"));
    run.is_between_steps =
        scribe.summary.raw_reason == "success" && reasons.iter().any(|it| it.is("tool_calls"));
    if !run.is_between_steps {
        scribe.finish();
    }
}
