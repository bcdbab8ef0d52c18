//! AG-UI. A reply is a run of several messages, whose ids its parts keep for the next request.

use super::fields::{is_among, one};
use super::scribe::Prose::{self, Reasoning, Text};
use super::scribe::{Scribe, ask_approval, call, new_call, result};
use super::{ReplyEvent, Revision};
use crate::content::{Json, Object};

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The messages of a snapshot that came before any of the reply, and so may be of earlier turns.
    held: Vec<Object>,
    /// The message that is being streamed in a role other than the assistant's, if any.
    skipped: String,
}

pub fn translate(scribe: &mut Scribe, run: &mut Run, kind: &str, event: &Object) -> Option<()> {
    if let Some(verb) = kind.strip_prefix("TEXT_MESSAGE_") {
        return take_prose(scribe, run, Text, verb, event);
    }
    let thought = kind.strip_prefix("REASONING_MESSAGE_");
    if let Some(verb) = thought.or(kind.strip_prefix("THINKING_TEXT_MESSAGE_")) {
        return take_prose(scribe, run, Reasoning, verb, event);
    }
    if let Some(verb) = kind.strip_prefix("TOOL_CALL_") {
        return take_call(scribe, verb, event);
    }
    match kind {
        "RUN_STARTED" => scribe.begin(&event.word("runId")),
        "RUN_FINISHED" => finish(scribe, run, event),
        "RUN_ERROR" => {
            note_usage(scribe, event);
            scribe.fail(event);
        }
        "REASONING_ENCRYPTED_VALUE" => seal(scribe, event),
        "MESSAGES_SNAPSHOT" => {
            run.held = event.children("messages");
            if scribe.parts > 0 {
                take_snapshot(scribe, &std::mem::take(&mut run.held));
            }
        }
        "CUSTOM" => scribe.add(data(&event.word("name"), event.get("value"))),
        _ => {}
    }
    Some(())
}

fn data(name: &str, value: Option<&Json>) -> Object {
    let mut part = one("data", value.cloned().unwrap_or_default());
    part.put("type", &["data-", name].concat());
    part
}

/// What goes back to the server with a part.
fn notes(source: &Object, id_key: &str) -> Object {
    let (mut notes, id) = (Object::default(), source.word(id_key));
    if !id.is_empty() {
        notes.put("messageId", &id);
    }
    notes.copy("encryptedValue", source, "encryptedValue");
    notes
}

fn take_prose(
    scribe: &mut Scribe,
    run: &mut Run,
    kind: Prose,
    verb: &str,
    event: &Object,
) -> Option<()> {
    let (id, delta) = (event.word("messageId"), event.fragment("delta"));
    if is_among(&event.word("role"), "user system developer") {
        run.skipped.clone_from(&id);
    } else if !id.is_empty() && id != run.skipped {
        run.skipped.clear();
    }
    if kind == Text && !run.skipped.is_empty() {
        return Some(());
    }
    let notes = &notes(event, "messageId");
    match verb {
        // Older servers give their thinking no ids.
        "CONTENT" if id.is_empty() => scribe.flow(kind, "", Some(delta?), notes),
        "END" if id.is_empty() => scribe.end_passing(),
        "CONTENT" => scribe.write(kind, &id, delta, notes)?,
        "END" => scribe.close(kind, &id, "", notes),
        "CHUNK" => scribe.flow(kind, &id, delta, notes),
        _ => {}
    }
    Some(())
}

fn take_call(scribe: &mut Scribe, verb: &str, event: &Object) -> Option<()> {
    let (id, delta) = (&event.word("toolCallId"), event.fragment("delta"));
    match verb {
        "START" | "CHUNK" => {
            if scribe.call_id(id).is_none() {
                let part = new_call(id, &event.string("toolCallName")?);
                scribe.start_call(id, part, &notes(event, "parentMessageId"));
            }
            scribe.write_input(id, delta);
        }
        "ARGS" => scribe.write_input(id, delta)?,
        "END" => scribe.end_input(id, "", true),
        "RESULT" => {
            scribe.unanswered = scribe.unanswered.saturating_sub(1);
            scribe.is_in_step = false;
            take_result(scribe, Revision::Merge, event, "messageId");
        }
        _ => {}
    }
    Some(())
}

fn take_result(scribe: &mut Scribe, how: Revision, source: &Object, id_key: &str) {
    let id = &source.word("toolCallId");
    let mut part = result(id, source.get("content"));
    if !source.word("error").is_empty() {
        part = call(id);
        part.put("state", "output-error");
        part.copy("errorText", source, "error");
    }
    scribe.stamp(&mut part, "resultProviderMetadata", &notes(source, id_key));
    scribe.end_input(id, "", true);
    scribe.revise(how, "", part);
}

fn seal(scribe: &mut Scribe, event: &Object) {
    let id = &event.word("entityId");
    if event.word("subtype") == "tool-call" {
        let mut part = call(id);
        scribe.stamp(&mut part, "callProviderMetadata", &notes(event, ""));
        return scribe.revise(Revision::Merge, "", part);
    }
    let kind = if scribe.is_opened(Text, id) { Text } else { Reasoning };
    let notes = &notes(event, "entityId");
    scribe.open(kind, id, notes);
    scribe.close(kind, id, "", notes);
}

/// A snapshot is of the whole thread, and its ids need not be those that were streamed.
fn take_snapshot(scribe: &mut Scribe, messages: &[Object]) {
    let start = messages.iter().rposition(|it| it.word("role") == "user").map_or(0, |it| it + 1);
    let mut counts = [0, 0];
    for message in messages.iter().skip(start) {
        let (id, text) = (&message.word("id"), message.word("content"));
        let kind = match message.word("role").as_str() {
            "assistant" => Text,
            "reasoning" => Reasoning,
            "tool" => {
                take_result(scribe, Revision::IfUnanswered, message, "id");
                continue;
            }
            _ => continue,
        };
        if !text.is_empty() {
            let mut part = kind.part();
            part.put("text", &text);
            part.put("state", "done");
            scribe.stamp(&mut part, "providerMetadata", &notes(message, "id"));
            scribe.count_as_opened(kind, id);
            scribe.revise(Revision::Nth(counts[kind as usize]), id, part);
            counts[kind as usize] += 1;
        }
        for made in &message.children("toolCalls") {
            let (call_id, function) = (&made.word("id"), made.child("function"));
            let (mut part, mut notes) =
                (new_call(call_id, &function.word("name")), notes(made, ""));
            notes.put("messageId", id);
            scribe.stamp(&mut part, "callProviderMetadata", &notes);
            scribe.revise(Revision::IfNew, "", part);
            let is_whole = scribe.call_id(call_id).is_none();
            scribe.end_input(call_id, &function.word("arguments"), is_whole);
        }
    }
    // One that ends with the prompt says nothing of this reply.
    if start < messages.len() {
        scribe.emit(ReplyEvent::KeepTexts(counts[Text as usize]));
    }
}

fn note_usage(scribe: &mut Scribe, event: &Object) {
    for usage in &event.children("usage") {
        scribe.summary.note_usage(usage);
        scribe.summary.carry_usage();
    }
}

fn finish(scribe: &mut Scribe, run: &mut Run, event: &Object) {
    let held = std::mem::take(&mut run.held);
    if scribe.parts == 0 {
        take_snapshot(scribe, &held);
    }
    let outcome = event.child("outcome");
    for interrupt in &outcome.children("interrupts") {
        let id = &interrupt.word("toolCallId");
        if !id.is_empty() {
            let (mut part, mut approval) = (call(id), Object::default());
            approval.copy("id", interrupt, "id");
            approval.copy("requestReason", interrupt, "message");
            ask_approval(&mut part, &approval);
            scribe.end_input(id, "", true);
            scribe.revise(Revision::IfUnanswered, "", part);
        }
        if id.is_empty() || scribe.call_id(id).is_none() {
            scribe.add(data("interrupt", Some(&Json::of(interrupt))));
        }
    }
    note_usage(scribe, event);
    scribe.summary.raw_reason = outcome.string("type").unwrap_or_else(|| "success".to_owned());
    scribe.finish(None);
}
