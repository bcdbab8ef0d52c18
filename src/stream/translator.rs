//! Checks each server-sent event, and hands it to the file for its format.
//!
//! Until an event confirms the configured format, each is checked against the others, so that a
//! wrong `format` option is reported as such. An event that cannot be read is reported as a gap.

use super::event::ReplyEvent;
use super::format::Format;
use super::lazy_json::LazyJson;
use super::part_tracker::PartTracker;
use super::{ag_ui, ai_sdk, anthropic, openai_chat, openai_responses};
use crate::content::Json;

pub const EXCERPT_BYTES: usize = 120;

/// The types of event that go on with a part, which an earlier event must have begun.
const MIDWAY_EVENTS: &str = "text-delta text-end reasoning-delta reasoning-end tool-input-delta \
    TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END TOOL_CALL_ARGS TOOL_CALL_END \
    content_block_delta content_block_stop response.output_text.delta";

#[derive(Clone, Debug, Default)]
pub struct Translator {
    pub format: Format,
    /// Whether an event has shown that the stream is in this format.
    is_confirmed: bool,
    pub began_midway: bool,
    pub tracker: PartTracker,
    pub run: ag_ui::RunState,
    pub response_state: openai_responses::ResponseState,
}

impl Translator {
    /// Translates one server-sent event, or reports why it cannot be read.
    pub fn handle_event(&mut self, name: &str, data: &str) {
        let Err(problem) = self.translate(data) else { return };
        let excerpt = excerpt(data.as_bytes());
        if name == "error" {
            self.tracker.fail(&LazyJson::from_pieces(&[&excerpt]));
        // An event of a name that no format has, such as a proxy's ping, is no part of the reply.
        } else if name == "message" || Format::of_event(name).is_some() {
            self.tracker.has_gap = true;
            self.tracker.builder.emit(ReplyEvent::Unreadable([problem, ": ", &excerpt].concat()));
        }
    }

    fn translate(&mut self, data: &str) -> Result<(), &'static str> {
        let Self { format, tracker, .. } = self;
        match data.trim() {
            "[DONE]"
                if *format == Format::OpenaiChat && self.is_confirmed && !tracker.has_ended =>
            {
                tracker.finish();
                return Ok(());
            }
            // The AI SDK also sends this after a generation that broke off, so it counts only
            // outside a step.
            "[DONE]" if *format == Format::AiSdk && self.is_confirmed && !tracker.is_in_step => {
                tracker.builder.emit(ReplyEvent::Done);
                return Ok(());
            }
            "" | "[DONE]" => return Ok(()),
            _ => {}
        }
        let json = Json::new(data).ok().filter(|json| json.text().starts_with('{'));
        let event = &LazyJson::new(json.ok_or("it is not a JSON object")?);
        let event_type = event.at("type");
        if !self.is_confirmed && !self.check_format(event_type, event) {
            return Ok(());
        }
        let Self { format, tracker, run, response_state, .. } = self;
        let is_error =
            event_type.is("error") || (event_type.is_empty() && !event.at("error").is_null());
        let translated = match format {
            Format::OpenaiChat if !event_type.is("error") => openai_chat::translate(tracker, event),
            _ if is_error && event.at("errorText").is_null() => {
                tracker.fail(event);
                Some(())
            }
            _ if event_type.is_empty() => return Err("it has no `type`"),
            Format::AgUi => ag_ui::translate(tracker, run, event_type, event),
            Format::Anthropic => anthropic::translate(tracker, event_type, event),
            Format::OpenaiResponses => {
                openai_responses::translate(tracker, response_state, event_type, event)
            }
            _ => {
                // Mastra leaves a step open while it waits for an approval.
                if event_type.is_among("start-step finish-step tool-approval-request") {
                    tracker.is_in_step = event_type.is("start-step");
                }
                ai_sdk::translate(&mut tracker.builder, event_type, event)
            }
        };
        translated.ok_or("it lacks a field")
    }

    /// Confirms the format if only it has this event. False if the event belongs to another format.
    fn check_format(&mut self, event_type: &LazyJson, event: &LazyJson) -> bool {
        let type_name: &str = event_type.as_str();
        let found = match type_name {
            "" if !event.at("choices").is_null() => Some(Format::OpenaiChat),
            "error" if !event.at("errorText").is_null() => Some(Format::AiSdk),
            other => Format::of_event(other),
        };
        self.is_confirmed = found == Some(self.format);
        self.began_midway = event_type.is_among(MIDWAY_EVENTS);
        let Some(found) = found.filter(|_| !self.is_confirmed) else { return true };
        let (expected, found) = (self.format.name(), found.name());
        let words = [
            "The stream is not in the format '",
            expected,
            "'. Set the option `format: '",
            found,
            "'`.",
        ];
        self.tracker.builder.emit(ReplyEvent::OtherFormat(words.concat()));
        false
    }
}

pub fn excerpt(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
    start.strip_prefix("\u{feff}").unwrap_or(&start).trim().to_owned()
}
