//! From the bytes of one response body to [`ReplyEvent`]s.
//!
//! A [`Decoder`] is made for each body, and told of the reply's earlier parts with `go_on_from`.
//! Each chunk goes to `decode`. When the body ends, `flush` gives any event that was held back, and
//! `foreign_opening` tells whether the body was an event stream at all.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::delta_fast_path::DeltaFastPath;
use super::event::ReplyEvent;
use super::format::Format;
use super::translator::{EXCERPT_BYTES, Translator, excerpt};
use crate::content::Part;

/// Decodes one response body, however its chunks are cut.
#[derive(Clone, Debug)]
pub struct Decoder {
    sse: SseDecoder,
    /// How the body begins, until its first event shows that it is a stream.
    first_bytes: Option<Vec<u8>>,
    translator: Box<Translator>,
    fast_path: Option<DeltaFastPath>,
    /// How many bytes have been read since the last whole event.
    pending_bytes: usize,
    max_event_bytes: usize,
}

impl Decoder {
    pub fn new(format: Format, max_event_bytes: usize) -> Self {
        let limit = NonZeroUsize::new(max_event_bytes).unwrap_or(NonZeroUsize::MIN);
        let mut translator = Box::<Translator>::default();
        translator.format = format;
        translator.tracker.builder.provider_key = format.provider_key();
        let sse = SseDecoder::with_limit(limit);
        let first_bytes = Some(Vec::new());
        Self { sse, first_bytes, translator, fast_path: None, pending_bytes: 0, max_event_bytes }
    }

    /// Tells it the parts that earlier turns made of this reply, which a server may mention again,
    /// and whether the server makes the reply's row.
    pub fn go_on_from(&mut self, parts: &[Part], server_stores: bool) {
        if self.translator.format == Format::AgUi {
            self.translator.run.earlier_parts = parts.to_vec();
            self.translator.run.server_stores = server_stores;
        }
    }

    /// Whether the stream began inside a part, and so lacks the start of the reply.
    pub fn began_midway(&self) -> bool {
        self.translator.began_midway
    }

    /// Decodes a chunk. Consecutive deltas are joined into one only if the whole chunk fits in
    /// `room`, the bytes that the reply may still grow by. Otherwise a joined delta could be
    /// refused although its first pieces fit.
    pub fn decode(&mut self, mut bytes: &[u8], room: usize) -> Vec<ReplyEvent> {
        if let Some(first_bytes) = &mut self.first_bytes {
            first_bytes.extend(bytes.iter().take(EXCERPT_BYTES - first_bytes.len()));
        }
        let may_join = self.pending_bytes.saturating_add(bytes.len()) <= room;
        while !bytes.is_empty() {
            let fast_path = self.fast_path.as_ref().filter(|_| may_join && self.pending_bytes == 0);
            let sequence = &mut self.translator.response_state.last_delta;
            match fast_path
                .and_then(|it| it.take_deltas(&mut bytes, sequence, self.max_event_bytes))
            {
                Some(delta) => _ = self.translator.tracker.builder.emit(delta),
                None => self.decode_next(&mut bytes, may_join),
            }
        }
        std::mem::take(&mut self.translator.tracker.builder.events)
    }

    fn decode_next(&mut self, bytes: &mut &[u8], may_join: bool) {
        let length = bytes.len();
        let event = self.sse.next(bytes);
        self.pending_bytes = self.pending_bytes.saturating_add(length - bytes.len());
        match event {
            None | Some(Ok(SseEvent::Retry(_))) => return,
            Some(Err(_)) => _ = self.translator.tracker.builder.emit(ReplyEvent::Oversized),
            Some(Ok(SseEvent::Message(message))) => {
                let earlier = self.translator.tracker.builder.events.len();
                self.translator.handle_event(&message.event, &message.data);
                let decoded =
                    self.translator.tracker.builder.events.get(earlier..).filter(|_| may_join);
                self.fast_path = decoded.and_then(|decoded| {
                    DeltaFastPath::learn(&message.event, &message.data, decoded)
                });
                self.pending_bytes = 0;
            }
        }
        self.first_bytes = None;
    }

    /// At the end of a body: the end marker that was held back in case the server went on.
    pub fn flush(&mut self) -> Vec<ReplyEvent> {
        let Translator { run, tracker, .. } = &mut *self.translator;
        if std::mem::take(&mut run.is_between_steps) {
            tracker.finish();
        }
        std::mem::take(&mut tracker.builder.events)
    }

    /// At the end of a body: how it began, if it was something other than an event stream.
    pub fn foreign_opening(&self) -> Option<String> {
        let start = excerpt(self.first_bytes.as_deref()?);
        let is_cut_stream = ["data:", "event:", "id:", "retry:", ":"]
            .iter()
            .any(|field| start.starts_with(field) || field.starts_with(&start));
        (!is_cut_stream).then_some(start)
    }
}
