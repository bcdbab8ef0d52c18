//! Pure decoders from response bytes to one vocabulary, [`ReplyEvent`]. One file per format.

mod ai_sdk;
mod event;

use std::num::NonZeroUsize;

use serde::Deserialize;
use sse_core::{SseDecoder, SseEvent};

pub use event::{Ending, ReplyEvent};

const EXCERPT_BYTES: usize = 120;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StreamFormat"))]
pub enum Format {
    #[default]
    AiSdk,
}

/// Decodes one response body, however its chunks are cut.
#[derive(Clone, Debug)]
pub struct Decoder {
    format: Format,
    sse: SseDecoder,
    /// How the body begins, until its first event shows that it is a stream.
    opening: Option<Vec<u8>>,
}

impl Decoder {
    pub fn new(format: Format, max_event_bytes: usize) -> Self {
        let limit = NonZeroUsize::new(max_event_bytes).unwrap_or(NonZeroUsize::MIN);
        Self { format, sse: SseDecoder::with_limit(limit), opening: Some(Vec::new()) }
    }

    pub fn decode(&mut self, mut bytes: &[u8]) -> Vec<ReplyEvent> {
        if let Some(opening) = &mut self.opening {
            opening.extend(bytes.iter().take(EXCERPT_BYTES - opening.len()));
        }
        let mut events = Vec::new();
        while let Some(event) = self.sse.next(&mut bytes) {
            let decoded = match (event, self.format) {
                (Ok(SseEvent::Retry(_)), _) => continue,
                (Ok(SseEvent::Message(message)), Format::AiSdk) => {
                    ai_sdk::decode(&message.data, &mut events)
                }
                (Err(_), _) => {
                    events.push(ReplyEvent::Oversized);
                    Ok(())
                }
            };
            self.opening = None;
            events.extend(decoded.err().map(ReplyEvent::Unreadable));
        }
        events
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

fn excerpt(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
    start.trim_start_matches('\u{feff}').trim().to_owned()
}
