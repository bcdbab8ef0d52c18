//! Translates AG-UI.
//!
//! A reply is one run, from `RUN_STARTED` to `RUN_FINISHED` or `RUN_ERROR`, or several if tools are
//! called between them. A run has several messages, whose ids its parts keep for the next request.
//! A snapshot may come at any time, and restates the whole thread.

use super::event::{ReplyEvent, Revision};
use super::event_builder::EventBuilder;
use super::event_builder::PartKind::{self, Call, Reasoning, Text};
use super::lazy_json::{LazyJson, is_among};
use super::part_tracker::PartTracker;
use crate::content::{IntoList, Json, Object, Part, without_whitespace};

/// The events that tell of the agent, and not of its reply.
const AGENT_EVENTS: &str = "STATE_SNAPSHOT STATE_DELTA ACTIVITY_SNAPSHOT ACTIVITY_DELTA \
    SUBAGENT_STARTED SUBAGENT_FINISHED SUBAGENT_ERROR";

#[derive(Clone, Debug, Default)]
pub struct RunState {
    /// The messages of a snapshot that came before any of the reply, and so may be of earlier
    /// turns.
    held_snapshot: Json,
    /// The message that is being streamed in a role other than the assistant's, if any.
    skipped_message_id: String,
    /// The event that began each message which has no part yet, by the message's id.
    starts: Object,
    /// Whether the server makes the reply's row, which never has its `CUSTOM` events.
    pub server_stores: bool,
    /// The parts of this reply that the runs of earlier requests made.
    pub earlier_parts: Vec<Part>,
    /// Whether the run has finished a step with calls, which the server may go on to answer.
    pub is_between_steps: bool,
}

impl RunState {
    /// How many of a snapshot's messages since the prompt were made by earlier runs. The last of
    /// them is the result of a call in `earlier_parts`, or a copy of text there that this run has
    /// not streamed.
    fn count_earlier(&self, tracker: &mut PartTracker, messages: &[LazyJson]) -> usize {
        let mut calls: Vec<String> =
            self.earlier_parts.iter().filter_map(Part::call_id).into_list();
        let mut prose =
            self.earlier_parts.iter().filter(|part| part.is_prose() && !part.is_blank());
        let mut count = 0;
        for (index, message) in messages.iter().enumerate() {
            let id = message.at("id").as_str();
            let is_streamed = tracker.is_opened(Text, id) || tracker.is_opened(Reasoning, id);
            let is_earlier = if message.at("role").is("tool") {
                let call = calls.iter().position(|call_id| message.at("toolCallId").is(call_id));
                call.map(|call| calls.remove(call)).is_some()
            } else {
                let position =
                    prose.clone().position(|part| !is_streamed && is_copy(message, part));
                position.and_then(|position| prose.nth(position)).is_some()
            };
            count = if is_earlier { index + 1 } else { count };
        }
        count
    }

    /// A snapshot's text of a message, less what earlier runs made of it.
    fn own_text<'a>(&self, message: &'a LazyJson) -> &'a str {
        let mut text: &str = message.at("content").as_str();
        for part in &self.earlier_parts {
            if is_part_of(message, part) {
                text = text.strip_prefix(part.text()).unwrap_or(text);
            }
        }
        text
    }

    fn is_denied(&self, call_id: &LazyJson) -> bool {
        let is_it = |part: &&Part| part.call_id().is_some_and(|id| call_id.is(&id));
        self.earlier_parts.iter().rfind(is_it).is_some_and(Part::is_denied)
    }
}

fn is_part_of(message: &LazyJson, part: &Part) -> bool {
    let metadata = LazyJson::new(part.fields.get("providerMetadata").cloned().unwrap_or_default());
    let id = metadata.at("agUi").at("messageId");
    !id.is_empty() && message.at("id").is(id.as_str())
}

fn is_copy(message: &LazyJson, part: &Part) -> bool {
    is_part_of(message, part)
        || without_whitespace(message.at("content").as_str()) == without_whitespace(part.text())
}

pub fn translate(
    tracker: &mut PartTracker,
    run: &mut RunState,
    event_type: &LazyJson,
    event: &LazyJson,
) -> Option<()> {
    let type_name = event_type.as_str();
    run.is_between_steps &=
        event_type.is_among("CUSTOM RAW STATE_SNAPSHOT STATE_DELTA STEP_FINISHED");
    if type_name.starts_with("TEXT_MESSAGE_") {
        let id = event.at("messageId");
        if event.at("role").is_among("user system developer") {
            run.skipped_message_id = id.as_str().to_owned();
        } else if !id.is_empty() && !id.is(&run.skipped_message_id) {
            run.skipped_message_id.clear();
        }
        if run.skipped_message_id.is_empty() {
            return translate_prose(tracker, run, Text, type_name, event);
        }
    } else if type_name.starts_with("REASONING_MESSAGE_")
        || type_name.starts_with("THINKING_TEXT_MESSAGE_")
    {
        return translate_prose(tracker, run, Reasoning, type_name, event);
    } else if type_name.starts_with("TOOL_CALL_") {
        return translate_call(tracker, run, event_type, event);
    } else if event_type.is("RUN_STARTED") {
        tracker.begin_generation(event.at("runId"));
    } else if event_type.is("RUN_FINISHED") {
        let held_snapshot = LazyJson::new(std::mem::take(&mut run.held_snapshot));
        if tracker.part_count == 0 {
            translate_snapshot(tracker, run, held_snapshot.items());
        }
        finish(tracker, run, event);
    } else if event_type.is("RUN_ERROR") {
        record_usage(tracker, event);
        tracker.fail(event);
    } else if event_type.is("REASONING_ENCRYPTED_VALUE") {
        translate_encrypted_value(tracker, event);
    } else if event_type.is("MESSAGES_SNAPSHOT") && tracker.part_count == 0 {
        run.held_snapshot = event.at("messages").json.clone();
    } else if event_type.is("MESSAGES_SNAPSHOT") {
        translate_snapshot(tracker, run, event.at("messages").items());
    } else if event_type.is("CUSTOM") && run.server_stores {
        emit_transient(&mut tracker.builder, event.at("name").as_str(), event.at("value"));
    } else if event_type.is("CUSTOM") {
        tracker
            .begin_part("data-", event.at("name"))
            .set("data", event.at("value").json.clone())
            .emit_part();
    } else if event_type.is_among(AGENT_EVENTS) {
        emit_transient(&mut tracker.builder, "ag-ui", event);
    }
    Some(())
}

/// Gives the app data that is no part of the reply.
fn emit_transient(builder: &mut EventBuilder, name: &str, data: &LazyJson) {
    builder
        .set_str("type", &["data-", name].concat())
        .set("data", data.json.clone())
        .set("transient", Json::of(&true))
        .emit_part();
}

/// Keeps what goes back to the server with a part.
fn keep_message_metadata(builder: &mut EventBuilder, message_id: &LazyJson, source: &LazyJson) {
    builder.emit_provider_metadata("messageId", message_id);
    for field in source.items() {
        if is_among(&field.key, "encryptedValue name subagentRunId metadata") {
            builder.emit_provider_metadata(&field.key, field);
        }
    }
}

fn translate_prose(
    tracker: &mut PartTracker,
    run: &mut RunState,
    kind: PartKind,
    type_name: &str,
    event: &LazyJson,
) -> Option<()> {
    let id = event.at("messageId");
    let delta = event.at("delta");
    tracker.builder.deselect();
    // Older servers give their thinking no ids.
    if type_name.ends_with("_CHUNK") || (type_name.ends_with("_CONTENT") && id.is_empty()) {
        tracker.append_implicit(kind, id, delta);
    } else if type_name.ends_with("_CONTENT") {
        tracker.append(kind, id, delta)?;
    } else if type_name.ends_with("_END") && id.is_empty() {
        tracker.close_implicit_part();
        return Some(());
    } else if type_name.ends_with("_END") {
        tracker.close(kind, id.as_str(), &LazyJson::default());
    } else {
        run.starts.set(id.as_str(), event.json.clone());
    }
    // A part is selected only as it opens or closes, so the deltas between stay cheap.
    if !delta.is_empty()
        && let Some(start) = run.starts.take(id.as_str())
    {
        keep_message_metadata(&mut tracker.builder, id, &LazyJson::new(start));
    }
    keep_message_metadata(&mut tracker.builder, id, event);
    Some(())
}

fn translate_call(
    tracker: &mut PartTracker,
    run: &RunState,
    event_type: &LazyJson,
    event: &LazyJson,
) -> Option<()> {
    let id = event.at("toolCallId");
    let name = event.at("toolCallName");
    if event_type.is_among("TOOL_CALL_START TOOL_CALL_CHUNK") {
        if tracker.call_id(id).is_none() {
            name.json.fragment()?;
            let builder = tracker.begin_call(id, id, name, false);
            keep_message_metadata(builder, event.at("parentMessageId"), event);
        }
        tracker.append_input(id, event.at("delta"));
    } else if event_type.is("TOOL_CALL_ARGS") {
        return tracker.append_input(id, event.at("delta"));
    } else if event_type.is("TOOL_CALL_END") {
        let null = &LazyJson::default();
        keep_message_metadata(tracker.end_input(id.as_str(), null, true), null, event);
    } else if event_type.is("TOOL_CALL_RESULT") {
        tracker.unanswered_calls = tracker.unanswered_calls.saturating_sub(1);
        tracker.is_in_step = false;
        translate_result(tracker, run, Revision::Merge, event, event.at("messageId"));
    }
    Some(())
}

fn translate_result(
    tracker: &mut PartTracker,
    run: &RunState,
    how: Revision,
    source: &LazyJson,
    message_id: &LazyJson,
) {
    let builder = tracker.begin_result(source.at("toolCallId"));
    let error = source.at("error");
    match error.is_empty() {
        // A result has no status, and a denied call gets one too: the words that the model is told.
        _ if run.is_denied(source.at("toolCallId")) => builder.set_str("state", "output-denied"),
        true => builder.set_output(source.at("content")),
        false => builder.set_str("state", "output-error").set_if_nonempty("errorText", error),
    };
    keep_message_metadata(builder.emit_revision(how), message_id, source);
}

fn translate_encrypted_value(tracker: &mut PartTracker, event: &LazyJson) {
    let id = event.at("entityId");
    let null = &LazyJson::default();
    if event.at("subtype").is("tool-call") {
        return keep_message_metadata(tracker.builder.select(Call, id.as_str()), null, event);
    }
    let kind = if tracker.is_opened(Text, id.as_str()) { Text } else { Reasoning };
    keep_message_metadata(tracker.open_and_close(kind, id.as_str(), null), id, event);
}

/// A snapshot is of the whole thread, and its ids need not be those that were streamed.
fn translate_snapshot(tracker: &mut PartTracker, run: &RunState, messages: &[LazyJson]) {
    let start = messages
        .iter()
        .rposition(|message| message.at("role").is("user"))
        .map_or(0, |prompt| prompt + 1);
    let mut texts = 0;
    let mut reasonings = 0;
    let messages = messages.get(start..).unwrap_or_default();
    let earlier = run.count_earlier(tracker, messages);
    for (index, message) in messages.iter().enumerate() {
        let id = message.at("id");
        let role = message.at("role");
        let text = run.own_text(message);
        if role.is("tool") {
            translate_result(tracker, run, Revision::IfUnanswered, message, id);
        } else if index >= earlier && role.is_among("assistant reasoning") && !text.is_empty() {
            let (kind, count) = if role.is("assistant") {
                (Text, &mut texts)
            } else {
                (Reasoning, &mut reasonings)
            };
            tracker.mark_opened(kind, id.as_str());
            let builder = tracker
                .builder
                .select(kind, id.as_str())
                .set_str("text", text)
                .set_str("state", "done");
            keep_message_metadata(builder.emit_revision(Revision::Nth(*count)), id, message);
            *count += 1;
        }
        for call in message.at("toolCalls").items() {
            let call_id = call.at("id");
            let function = call.at("function");
            let builder =
                tracker.builder.set_str("type", &["tool-", function.at("name").as_str()].concat());
            keep_message_metadata(
                builder.select_new_call(call_id, false).emit_revision(Revision::IfNew),
                id,
                call,
            );
            let is_whole = tracker.call_id(call_id).is_none();
            tracker.end_input(call_id.as_str(), function.at("arguments"), is_whole);
        }
    }
    // A snapshot with no message of this run must not remove the text that this run streamed.
    if earlier < messages.len() {
        tracker.builder.emit(ReplyEvent::KeepTexts(texts));
    }
}

fn record_usage(tracker: &mut PartTracker, event: &LazyJson) {
    for usage in event.at("usage").items() {
        tracker.summary.record_usage(usage);
        tracker.summary.carry_usage();
    }
}

fn finish(tracker: &mut PartTracker, run: &mut RunState, event: &LazyJson) {
    let outcome = event.at("outcome");
    let null = &LazyJson::default();
    for interrupt in outcome.at("interrupts").items() {
        let id = interrupt.at("toolCallId");
        if !id.is_empty() {
            let builder = tracker
                .end_input(id.as_str(), null, true)
                .set_if_nonempty("id", interrupt.at("id"));
            builder
                .set_if_nonempty("requestReason", interrupt.at("message"))
                .emit_approval_request();
        }
        if id.is_empty() || tracker.call_id(id).is_none() {
            tracker
                .begin_part("data-interrupt", null)
                .set_if_present("data", interrupt)
                .emit_part();
        }
    }
    tracker.leave_to_server_all_but(outcome.at("pendingToolCallIds").items());
    record_usage(tracker, event);
    tracker.summary.raw_reason = "success".to_owned();
    tracker.summary.record_reason(outcome.at("type"));
    // TanStack AI finishes a run after each call to the model, and passes on that call's reason.
    let reasons =
        [event, event.at("metadata").at("tanstack")].map(|source| source.at("finishReason"));
    run.is_between_steps = tracker.summary.raw_reason == "success"
        && reasons.iter().any(|reason| reason.is("tool_calls"));
    if !run.is_between_steps {
        tracker.finish();
    }
}
