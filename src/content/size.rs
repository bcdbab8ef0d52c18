//! How much content there is, as limits count it.

use super::{Json, Object, Part, UiMessage, squeezed_len};

/// What a part may spend on its type, state and id for free, so that text counts as just itself.
const LABEL_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub bytes: usize,
    /// Of text parts only.
    pub text_bytes: usize,
    /// The same, without whitespace.
    pub letters: usize,
}

impl Size {
    pub fn of_text(text: &str) -> Self {
        Self { bytes: text.len(), text_bytes: text.len(), letters: squeezed_len(text) }
    }

    /// Of `text`, were it in this part.
    pub(super) fn within(part: &Part, text: &str) -> Self {
        if part.is_text() {
            Self::of_text(text)
        } else {
            Self { bytes: text.len(), ..Self::default() }
        }
    }

    pub fn trade(&mut self, old: Self, new: Self) {
        self.bytes = self.bytes - old.bytes + new.bytes;
        self.text_bytes = self.text_bytes - old.text_bytes + new.text_bytes;
        self.letters = self.letters - old.letters + new.letters;
    }
}

impl Json {
    /// How many arrays and objects its innermost value is in.
    pub fn depth(&self) -> usize {
        let (mut depth, mut deepest, mut is_quoted) = (0, 0, false);
        let mut bytes = self.text().bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => _ = bytes.next(),
                b'"' => is_quoted = !is_quoted,
                b'[' | b'{' if !is_quoted => depth += 1,
                b']' | b'}' if !is_quoted => depth -= 1,
                _ => {}
            }
            deepest = deepest.max(depth);
        }
        deepest
    }
}

fn deepest_field(object: &Object) -> usize {
    object.iter().map(|(_, value)| value.depth()).fold(0, usize::max)
}

impl Part {
    pub fn depth(&self) -> usize {
        1 + deepest_field(&self.fields)
    }

    pub fn size(&self) -> Size {
        let fields = self.fields.iter().map(|(key, value)| key.len() + value.text().len());
        let mut size = Size::within(self, self.text());
        size.bytes += (self.kind.len() + fields.sum::<usize>()).saturating_sub(LABEL_BYTES);
        size
    }
}

impl UiMessage {
    /// Each part counts by itself, so that what was let in as an event is let in again as a row.
    pub fn depth(&self) -> usize {
        let own = self.metadata.as_ref().map_or(0, Json::depth).max(deepest_field(&self.extra));
        self.parts.iter().map(Part::depth).fold(own, usize::max)
    }

    pub fn metadata_bytes(&self) -> usize {
        self.metadata.as_ref().map_or(0, |metadata| metadata.text().len())
    }
}
