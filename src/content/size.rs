//! The bytes and the nesting depth of content, as the limits count them.

use super::json::{Json, Object};
use super::message::UiMessage;
use super::part::Part;

/// The bytes of a part's type, state and id that are not counted, so that a text part's size is
/// that of its text.
const UNCOUNTED_BYTES: usize = 64;

fn deepest_field(object: &Object) -> usize {
    object.iter().map(|(_, value)| value.depth()).fold(0, usize::max)
}

impl Part {
    pub fn depth(&self) -> usize {
        1 + deepest_field(&self.fields)
    }

    pub fn bytes(&self) -> usize {
        let fields = self.fields.iter().map(|(key, value)| key.len() + value.text().len());
        self.text().len()
            + (self.kind.len() + fields.sum::<usize>()).saturating_sub(UNCOUNTED_BYTES)
    }
}

impl UiMessage {
    /// A part's depth leaves out the message around it, so that a part which passed the limit in an
    /// event also passes it in a stored row.
    pub fn depth(&self) -> usize {
        let own = self.metadata.as_ref().map_or(0, Json::depth).max(deepest_field(&self.extra));
        self.parts.iter().map(Part::depth).fold(own, usize::max)
    }

    pub fn bytes(&self) -> usize {
        self.parts.iter().map(Part::bytes).sum::<usize>() + self.metadata_bytes()
    }

    /// Roughly its size with its files.
    pub fn weight(&self) -> usize {
        let urls = self.parts.iter().filter_map(|part| part.fields.get("url"));
        urls.fold(self.bytes(), |sum, url| sum.saturating_add(url.weight()))
    }

    pub fn text_bytes(&self) -> usize {
        self.parts.iter().filter(|part| part.is_text()).map(|part| part.text().len()).sum()
    }

    pub fn metadata_bytes(&self) -> usize {
        self.metadata.as_ref().map_or(0, |metadata| metadata.text().len())
    }
}
