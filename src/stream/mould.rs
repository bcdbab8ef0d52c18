//! A shortcut for the AI SDK's deltas, of which a long run differs only in its text.
//!
//! Once one has been decoded in full, the next ones are only compared with it.

use super::event::ReplyEvent;
use crate::content::Fragment;

const KEY: &[u8] = br#""delta":"#;
const ENDING: &[u8] = b"\"}\n\n";

#[derive(Clone, Debug)]
pub struct Mould {
    /// The event's bytes, up to its text.
    beginning: Vec<u8>,
    is_reasoning: bool,
    id: Option<String>,
}

impl Mould {
    /// `None` unless this data meant one delta and nothing else, and has that as its last field.
    pub fn of(data: &str, meaning: &[ReplyEvent]) -> Option<Self> {
        let (is_reasoning, id) = match meaning {
            [ReplyEvent::TextDelta { id, .. }] => (false, id),
            [ReplyEvent::ReasoningDelta { id, .. }] => (true, id),
            _ => return None,
        };
        let data = data.as_bytes();
        let (before, key) =
            data.split_at_checked(data.windows(KEY.len()).position(|it| it == KEY)?)?;
        let text = key.strip_prefix(KEY)?.trim_ascii_start().strip_prefix(b"\"")?;
        let is_last_field = split_string(text)?.1 == b"\"}" && !before.ends_with(b"\\");
        let beginning = [b"data: ", data.strip_suffix(text)?].concat();
        (is_last_field && !data.contains(&b'\n')).then(|| Self {
            beginning,
            is_reasoning,
            id: id.clone(),
        })
    }

    /// Takes all the events that fit from the start of `bytes`, as one.
    pub fn take_run(&self, bytes: &mut &[u8], max_event_bytes: usize) -> Option<ReplyEvent> {
        let mut rest = *bytes;
        let mut joined = String::new();
        while let Some((text, after)) = rest.strip_prefix(&*self.beginning).and_then(split_string)
            && let Some(after) = after.strip_prefix(ENDING)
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
