//! Checks each server-sent event, and hands it to the file for its format.

use super::event::ReplyEvent;
use super::format::Format;
use super::node::Node;
use super::scribe::Scribe;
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
    pub scribe: Scribe,
    pub run: ag_ui::Run,
    progress: openai_responses::Progress,
}

impl Translator {
    /// Takes one server-sent event.
    pub fn take(&mut self, name: &str, data: &str) {
        let Err(problem) = self.translate(data) else { return };
        let excerpt = excerpt(data.as_bytes());
        if name == "error" {
            self.scribe.fail(&Node::joining(&[&excerpt]));
        // An event of a name that no format has, such as a proxy's ping, is no part of the reply.
        } else if name == "message" || Format::of_event(name).is_some() {
            self.scribe.has_gap = true;
            self.scribe.pen.emit(ReplyEvent::Unreadable([problem, ": ", &excerpt].concat()));
        }
    }

    fn translate(&mut self, data: &str) -> Result<(), &'static str> {
        let Self { format, scribe, .. } = self;
        match data.trim() {
            "[DONE]" if *format == Format::OpenaiChat && self.is_confirmed && !scribe.has_ended => {
                scribe.finish();
                return Ok(());
            }
            // Here it also follows a generation that broke off, which leaves something open.
            "[DONE]" if *format == Format::AiSdk && self.is_confirmed && !scribe.is_in_step => {
                scribe.pen.emit(ReplyEvent::Done);
                return Ok(());
            }
            "" | "[DONE]" => return Ok(()),
            _ => {}
        }
        let json = Json::new(data).ok().filter(|json| json.text().starts_with('{'));
        let event = &Node::new(json.ok_or("it is not a JSON object")?);
        let kind = event.at("type");
        if !self.is_confirmed && !self.check_format(kind, event) {
            return Ok(());
        }
        let Self { format, scribe, run, progress, .. } = self;
        let is_error = kind.is("error") || (kind.is_empty() && !event.at("error").is_null());
        let read = match format {
            Format::OpenaiChat if !kind.is("error") => openai_chat::translate(scribe, event),
            _ if is_error && event.at("errorText").is_null() => {
                scribe.fail(event);
                Some(())
            }
            _ if kind.is_empty() => return Err("it has no `type`"),
            Format::AgUi => ag_ui::translate(scribe, run, kind, event),
            Format::Anthropic => anthropic::translate(scribe, kind, event),
            Format::OpenaiResponses => openai_responses::translate(scribe, progress, kind, event),
            _ => {
                if kind.is_among("start-step finish-step") {
                    scribe.is_in_step = kind.is("start-step");
                }
                ai_sdk::translate(&mut scribe.pen, kind, event)
            }
        };
        read.ok_or("it lacks a field")
    }

    /// The first event that only one format has decides. False if that is another format.
    fn check_format(&mut self, kind: &Node, event: &Node) -> bool {
        let found = match kind.word().as_str() {
            "" if !event.at("choices").is_null() => Some(Format::OpenaiChat),
            "error" if !event.at("errorText").is_null() => Some(Format::AiSdk),
            kind => Format::of_event(kind),
        };
        self.is_confirmed = found == Some(self.format);
        self.began_midway = kind.is_among(MIDWAY_EVENTS);
        let Some(found) = found.filter(|_| !self.is_confirmed) else { return true };
        let found = found.name();
        let expected = self.format.name();
        self.scribe.pen.emit(ReplyEvent::OtherFormat(format!(
            "The stream is not in the format '{expected}'. Set the option `format: '{found}'`."
        )));
        false
    }
}

pub fn excerpt(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
    start.trim_start_matches('\u{feff}').trim().to_owned()
}
