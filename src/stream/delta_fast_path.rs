//! A shortcut for the AI SDK's deltas, of which a long series differs only in its text.
//!
//! Once a delta has been decoded in full, its bytes up to the text are kept. Events that begin with
//! the same bytes have their text cut out without being parsed. Any other event is decoded in full,
//! and replaces or clears what was kept.

use super::event::ReplyEvent;
use crate::content::Fragment;

const DELTA_KEY: &[u8] = br#""delta":"#;
const SUFFIX: &[u8] = b"\"}\n\n";

#[derive(Clone, Debug)]
pub struct DeltaFastPath {
    /// The event's bytes, up to its text.
    prefix: Vec<u8>,
    is_reasoning: bool,
    id: Option<String>,
}

impl DeltaFastPath {
    /// `None` unless `data` was decoded to one delta and nothing else, and ends with that field.
    pub fn learn(data: &str, decoded: &[ReplyEvent]) -> Option<Self> {
        let (is_reasoning, id) = match decoded {
            [ReplyEvent::TextDelta { id, .. }] => (false, id),
            [ReplyEvent::ReasoningDelta { id, .. }] => (true, id),
            _ => return None,
        };
        let data = data.as_bytes();
        let (before, from_key) = data.split_at_checked(
            data.windows(DELTA_KEY.len()).position(|window| window == DELTA_KEY)?,
        )?;
        let text = from_key.strip_prefix(DELTA_KEY)?.trim_ascii_start().strip_prefix(b"\"")?;
        let is_last_field = split_string(text)?.1 == b"\"}" && !before.ends_with(b"\\");
        let prefix = [b"data: ", data.strip_suffix(text)?].concat();
        (is_last_field && !data.contains(&b'\n')).then(|| Self {
            prefix,
            is_reasoning,
            id: id.clone(),
        })
    }

    /// Consumes the matching events at the start of `bytes`, and joins them into one delta.
    pub fn take_deltas(&self, bytes: &mut &[u8], max_event_bytes: usize) -> Option<ReplyEvent> {
        let mut rest = *bytes;
        let mut joined = String::new();
        while let Some((text, after)) = rest.strip_prefix(&*self.prefix).and_then(split_string)
            && let Some(after) = after.strip_prefix(SUFFIX)
            && rest.len() - after.len() <= max_event_bytes
        {
            joined.push_str(text);
            rest = after;
        }
        if rest.len() == bytes.len() {
            return None;
        }
        let id = self.id.clone();
        let delta = Fragment::unescape(&joined)?;
        *bytes = rest;
        Some(match self.is_reasoning {
            true => ReplyEvent::ReasoningDelta { id, delta },
            false => ReplyEvent::TextDelta { id, delta },
        })
    }
}

/// Splits at the quote that ends a JSON string. `None` if there is none, or the string is invalid.
fn split_string(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let mut rest = bytes;
    loop {
        rest = match rest {
            [b'"', ..] => break,
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => rest,
            [] | [b'\\' | ..b' ', ..] => return None,
            [_, rest @ ..] => rest,
        };
    }
    let (text, rest) = bytes.split_at_checked(bytes.len() - rest.len())?;
    Some((str::from_utf8(text).ok()?, rest))
}
