//! A shortcut for a series of deltas, whose events differ in little but their text.
//!
//! Once a delta has been decoded in full, its bytes are kept as a pattern, with a hole for each
//! value that changes. Events that fit the pattern have their text cut out without being parsed.
//! Any other event is decoded in full, and replaces or clears the pattern.

use super::event::ReplyEvent;
use super::lazy_json::is_among;
use crate::content::{Fragment, after_number, after_string, split_at_mark};

/// The keys under which the formats have a delta's text.
const TEXT_KEYS: &str = "delta text thinking content reasoning reasoning_content";

#[derive(Clone, Debug)]
pub struct DeltaFastPath {
    /// Each hole, with the bytes that come before it.
    pattern: Vec<(Vec<u8>, Hole)>,
    is_reasoning: bool,
    id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hole {
    Text,
    /// OpenAI's random letters, which hide the length of the text.
    Padding,
    Timestamp,
    Sequence,
    /// Nothing: the event ends here.
    End,
}

impl DeltaFastPath {
    /// `None` unless the event was decoded to one delta and nothing else, and only one of its
    /// values can have been that.
    pub fn learn(name: &str, data: &str, decoded: &[ReplyEvent]) -> Option<Self> {
        let (is_reasoning, id, delta) = match decoded {
            [ReplyEvent::TextDelta { id, delta }] => (false, id, delta),
            [ReplyEvent::ReasoningDelta { id, delta }] => (true, id, delta),
            _ => return None,
        };
        let opening = if name == "message" { ["", "", ""] } else { ["event: ", name, "\n"] };
        let event = [&opening.concat(), "data: ", data, "\n\n"].concat();
        let (mut pattern, mut texts) = (Vec::new(), 0);
        let (mut literal, mut rest) = (event.as_bytes(), event.as_bytes());
        while let Some(quote) = rest.iter().position(|byte| *byte == b'"') {
            let key;
            (key, rest) = Hole::Text.split(rest.get(quote..)?)?;
            let [b':', value @ ..] = rest else { continue };
            let hole = match key {
                "obfuscation" => Hole::Padding,
                "timestamp" => Hole::Timestamp,
                "sequence_number" => Hole::Sequence,
                _ if is_among(key, TEXT_KEYS) => Hole::Text,
                _ => continue,
            };
            let value = value.trim_ascii_start();
            if let Some((filling, after)) = hole.split(value)
                && (hole != Hole::Text || Fragment::unescape(filling).as_ref() == Some(delta))
            {
                texts += usize::from(hole == Hole::Text);
                pattern.push((literal.get(..literal.len() - value.len())?.to_vec(), hole));
                (literal, rest) = (after, after);
            }
        }
        pattern.push((literal.to_vec(), Hole::End));
        let is_one_line = split_at_mark(data, b'\n').is_none();
        (texts == 1 && is_one_line).then(|| Self { pattern, is_reasoning, id: id.clone() })
    }

    /// Consumes the events at the start of `bytes` that fit, and joins them into one delta.
    /// `sequence` is the number of the latest delta, where the format has numbers.
    pub fn take_deltas(
        &self,
        bytes: &mut &[u8],
        sequence: &mut u32,
        max_event_bytes: usize,
    ) -> Option<ReplyEvent> {
        let (mut joined, length) = (String::new(), bytes.len());
        while let Some((text, number, rest)) = self.fit(bytes, *sequence)
            && bytes.len() - rest.len() <= max_event_bytes
        {
            joined.push_str(text);
            (*bytes, *sequence) = (rest, number);
        }
        let delta = Fragment::unescape(&joined).filter(|_| bytes.len() < length)?;
        let id = self.id.clone();
        Some(match self.is_reasoning {
            true => ReplyEvent::ReasoningDelta { id, delta },
            false => ReplyEvent::TextDelta { id, delta },
        })
    }

    /// The next event's text and number, and what follows it. A repeated number does not fit.
    fn fit<'a>(&self, mut rest: &'a [u8], mut sequence: u32) -> Option<(&'a str, u32, &'a [u8])> {
        let mut text = "";
        for (literal, hole) in &self.pattern {
            let filling;
            (filling, rest) = hole.split(rest.strip_prefix(&**literal)?)?;
            match hole {
                Hole::Text => text = filling,
                Hole::Sequence => {
                    let number = u32::try_from(filling.parse::<i64>().ok()?).ok();
                    sequence = number.filter(|number| *number > sequence)?;
                }
                _ => {}
            }
        }
        Some((text, sequence, rest))
    }
}

impl Hole {
    /// What fills it at the start of `json`, without any quotes, and what follows that.
    fn split(self, json: &[u8]) -> Option<(&str, &[u8])> {
        let (rest, quote) = match self {
            Self::End => (json, 0),
            Self::Text | Self::Padding => (after_string(json)?, 1),
            Self::Timestamp | Self::Sequence => (after_number(json)?, 0),
        };
        Some((str::from_utf8(json.get(quote..json.len() - rest.len() - quote)?).ok()?, rest))
    }
}
