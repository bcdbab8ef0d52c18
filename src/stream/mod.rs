//! Pure decoders from response bytes to one vocabulary, [`ReplyEvent`]. One file per format.

mod ag_ui;
mod ai_sdk;
mod anthropic;
mod event;
mod fields;
mod format;
mod openai_chat;
mod openai_responses;
mod scribe;
mod summary;

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use crate::content::{Json, Object};
pub use event::{Ending, ReplyEvent, Revision};
pub use format::Format;
use scribe::Scribe;

const EXCERPT_BYTES: usize = 120;

/// Decodes one response body, however its chunks are cut.
#[derive(Clone, Debug)]
pub struct Decoder {
    sse: SseDecoder,
    /// How the body begins, until its first event shows that it is a stream.
    opening: Option<Vec<u8>>,
    translator: Box<Translator>,
}

#[derive(Clone, Debug, Default)]
struct Translator {
    format: Format,
    /// Whether an event has shown that the stream is in this format.
    is_confirmed: bool,
    scribe: Scribe,
    run: ag_ui::Run,
    last_delta: u32,
}

impl Decoder {
    pub fn new(format: Format, max_event_bytes: usize) -> Self {
        let limit = NonZeroUsize::new(max_event_bytes).unwrap_or(NonZeroUsize::MIN);
        let mut translator = Box::<Translator>::default();
        (translator.format, translator.scribe.provider) = (format, format.provider());
        Self { sse: SseDecoder::with_limit(limit), opening: Some(Vec::new()), translator }
    }

    pub fn decode(&mut self, mut bytes: &[u8]) -> Vec<ReplyEvent> {
        if let Some(opening) = &mut self.opening {
            opening.extend(bytes.iter().take(EXCERPT_BYTES - opening.len()));
        }
        while let Some(event) = self.sse.next(&mut bytes) {
            match event {
                Ok(SseEvent::Retry(_)) => continue,
                Ok(SseEvent::Message(message)) => {
                    self.translator.take(&message.event, &message.data)
                }
                Err(_) => self.translator.scribe.emit(ReplyEvent::Oversized),
            }
            self.opening = None;
        }
        std::mem::take(&mut self.translator.scribe.events)
    }

    /// At the end of a body: how it began, if it was something other than an event stream.
    pub fn foreign_opening(&self) -> Option<String> {
        let opening = excerpt(self.opening.as_deref()?);
        let is_cut_stream = ["data:", "event:", "id:", "retry:", ":"]
            .iter()
            .any(|field| opening.starts_with(field) || field.starts_with(&opening));
        (!is_cut_stream).then_some(opening)
    }
}

impl Translator {
    /// Takes one server-sent event.
    fn take(&mut self, name: &str, data: &str) {
        let Err(problem) = self.translate(data) else { return };
        let excerpt = excerpt(data.as_bytes());
        if name == "error" {
            self.scribe.fail(&fields::one("message", excerpt.as_str().into()));
        // An event of a name that no format has, such as a proxy's ping, is no part of the reply.
        } else if name == "message" || Format::of_event(name).is_some() {
            self.scribe.has_gap = true;
            self.scribe.emit(ReplyEvent::Unreadable([problem, ": ", &excerpt].concat()));
        }
    }

    fn translate(&mut self, data: &str) -> Result<(), &'static str> {
        let Self { format, scribe, .. } = self;
        match data.trim() {
            // Elsewhere it also follows a generation that broke off, so it says nothing.
            "[DONE]" if *format == Format::OpenaiChat && self.is_confirmed && !scribe.has_ended => {
                scribe.finish(None);
                return Ok(());
            }
            "" | "[DONE]" => return Ok(()),
            _ => {}
        }
        let event = Json::new(data).ok().and_then(|json| json.object());
        let event = event.ok_or("it is not a JSON object")?;
        let kind = event.word("type");
        if !self.is_confirmed && !self.check_format(&kind, &event) {
            return Ok(());
        }
        let Self { format, scribe, run, last_delta, .. } = self;
        let is_error = kind == "error" || (kind.is_empty() && event.value("error").is_some());
        let read = match format {
            Format::OpenaiChat if kind != "error" => openai_chat::translate(scribe, &event),
            _ if is_error && event.get("errorText").is_none() => {
                scribe.fail(&event);
                Some(())
            }
            _ if kind.is_empty() => return Err("it has no `type`"),
            Format::AgUi => ag_ui::translate(scribe, run, &kind, &event),
            Format::Anthropic => anthropic::translate(scribe, &kind, &event),
            Format::OpenaiResponses => {
                openai_responses::translate(scribe, last_delta, &kind, &event)
            }
            _ => ai_sdk::translate(&kind, event, &mut scribe.events),
        };
        read.ok_or("it lacks a field")
    }

    /// The first event that only one format has decides. False if that is another format.
    fn check_format(&mut self, kind: &str, event: &Object) -> bool {
        let found = match kind {
            "" => event.get("choices").map(|_| Format::OpenaiChat),
            "error" => event.get("errorText").map(|_| Format::AiSdk),
            _ => Format::of_event(kind),
        };
        self.is_confirmed = found == Some(self.format);
        let Some(found) = found.filter(|_| !self.is_confirmed) else { return true };
        let (found, expected) = (found.name(), self.format.name());
        self.scribe.emit(ReplyEvent::OtherFormat(format!(
            "The stream is not in the format '{expected}'. Set the option `format: '{found}'`."
        )));
        false
    }
}

fn excerpt(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
    start.trim_start_matches('\u{feff}').trim().to_owned()
}
