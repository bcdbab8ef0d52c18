//! Pure decoders from response bytes to one vocabulary, [`ReplyEvent`]. One file per format.

mod ag_ui;
mod ai_sdk;
mod anthropic;
mod event;
mod format;
mod mould;
mod node;
mod openai_chat;
mod openai_responses;
mod pen;
mod scribe;
mod summary;

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use crate::content::{Json, Part};
pub use event::{Ending, ReplyEvent, Revision};
pub use format::Format;
use mould::Mould;
use node::Node;
use scribe::Scribe;

const EXCERPT_BYTES: usize = 120;

/// The types of event that go on with a part, which an earlier event must have begun.
const MIDWAY_EVENTS: &str = "text-delta text-end reasoning-delta reasoning-end tool-input-delta \
    TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END TOOL_CALL_ARGS TOOL_CALL_END \
    content_block_delta content_block_stop response.output_text.delta";

/// Decodes one response body, however its chunks are cut.
#[derive(Clone, Debug)]
pub struct Decoder {
    sse: SseDecoder,
    /// How the body begins, until its first event shows that it is a stream.
    opening: Option<Vec<u8>>,
    translator: Box<Translator>,
    mould: Option<Mould>,
    /// How many bytes have been read since the last whole event.
    unfinished: usize,
    max_event_bytes: usize,
}

#[derive(Clone, Debug, Default)]
struct Translator {
    format: Format,
    /// Whether an event has shown that the stream is in this format.
    is_confirmed: bool,
    began_midway: bool,
    scribe: Scribe,
    run: ag_ui::Run,
    progress: openai_responses::Progress,
}

impl Decoder {
    pub fn new(format: Format, max_event_bytes: usize) -> Self {
        let limit = NonZeroUsize::new(max_event_bytes).unwrap_or(NonZeroUsize::MIN);
        let mut translator = Box::<Translator>::default();
        translator.format = format;
        translator.scribe.pen.provider = format.provider();
        let sse = SseDecoder::with_limit(limit);
        let opening = Some(Vec::new());
        Self { sse, opening, translator, mould: None, unfinished: 0, max_event_bytes }
    }

    /// Tells it the parts that earlier turns made of this reply, which a server may mention again.
    pub fn go_on_from<'a>(&mut self, parts: impl Iterator<Item = &'a Part>) {
        if self.translator.format == Format::AgUi {
            self.translator.run = ag_ui::Run::after(parts);
        }
    }

    pub fn began_midway(&self) -> bool {
        self.translator.began_midway
    }

    /// Deltas that follow each other may come as one, if all of them are sure to fit in `room`.
    pub fn decode(&mut self, mut bytes: &[u8], room: usize) -> Vec<ReplyEvent> {
        if let Some(opening) = &mut self.opening {
            opening.extend(bytes.iter().take(EXCERPT_BYTES - opening.len()));
        }
        let may_join = self.translator.format == Format::AiSdk
            && self.unfinished.saturating_add(bytes.len()) <= room;
        while !bytes.is_empty() {
            let mould = self.mould.as_ref().filter(|_| may_join && self.unfinished == 0);
            match mould.and_then(|mould| mould.take_run(&mut bytes, self.max_event_bytes)) {
                Some(run) => _ = self.translator.scribe.pen.emit(run),
                None => self.decode_next(&mut bytes, may_join),
            }
        }
        std::mem::take(&mut self.translator.scribe.pen.events)
    }

    fn decode_next(&mut self, bytes: &mut &[u8], may_join: bool) {
        let length = bytes.len();
        let event = self.sse.next(bytes);
        self.unfinished = self.unfinished.saturating_add(length - bytes.len());
        match event {
            None | Some(Ok(SseEvent::Retry(_))) => return,
            Some(Err(_)) => _ = self.translator.scribe.pen.emit(ReplyEvent::Oversized),
            Some(Ok(SseEvent::Message(message))) => {
                let earlier = self.translator.scribe.pen.events.len();
                self.translator.take(&message.event, &message.data);
                let meaning = self.translator.scribe.pen.events.get(earlier..).filter(|_| may_join);
                self.mould = meaning.and_then(|meaning| Mould::of(&message.data, meaning));
                self.unfinished = 0;
            }
        }
        self.opening = None;
    }

    /// At the end of a body: the end marker that was held back in case the server went on.
    pub fn flush(&mut self) -> Vec<ReplyEvent> {
        let Translator { run, scribe, .. } = &mut *self.translator;
        if std::mem::take(&mut run.is_between_steps) {
            scribe.finish();
        }
        std::mem::take(&mut scribe.pen.events)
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

fn excerpt(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
    start.trim_start_matches('\u{feff}').trim().to_owned()
}
