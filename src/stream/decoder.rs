//! From the bytes of one response body to [`ReplyEvent`]s.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::ag_ui;
use super::event::ReplyEvent;
use super::format::Format;
use super::mould::Mould;
use super::translator::{EXCERPT_BYTES, Translator, excerpt};
use crate::content::Part;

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
