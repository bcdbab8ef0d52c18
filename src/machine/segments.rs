//! Replies that are stored in pieces. A piece counts only once it has been read back.

use serde::{Deserialize, Serialize, Serializer};

use super::message::Message;
use super::turn::Limit;
use super::{Failure, Marks, SegmentMark, Settings};
use crate::content::{Part, Size, UiMessage, squeeze};

const SEPARATOR: &str = "\n\n";

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<Option<String>>")]
pub struct Segments {
    /// The text of each announced segment, if it arrived.
    texts: Vec<Option<String>>,
    size: Size,
}

impl From<Vec<Option<String>>> for Segments {
    fn from(texts: Vec<Option<String>>) -> Self {
        let mut size = Size::default();
        texts.iter().flatten().for_each(|text| size.trade(Size::default(), Size::of_text(text)));
        Self { texts, size }
    }
}

impl Serialize for Segments {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.texts.serialize(serializer)
    }
}

impl Segments {
    pub fn have_all_arrived(&self) -> bool {
        self.texts.iter().all(Option::is_some)
    }

    /// Works out the one segment that never arrived from the whole text.
    fn fill_from(&mut self, whole: &str) -> Option<()> {
        let missing = self.texts.iter().position(Option::is_none)?;
        let mut rest = whole;
        for text in &self.texts[..missing] {
            for letter in squeeze(text.as_ref()?).chars() {
                rest = rest.trim_start().strip_prefix(letter)?;
            }
        }
        for text in self.texts[missing + 1..].iter().rev() {
            for letter in squeeze(text.as_ref()?).chars().rev() {
                rest = rest.trim_end().strip_suffix(letter)?;
            }
        }
        self.put(missing, rest.trim().to_owned());
        Some(())
    }

    fn size_with(&self, index: usize, text: &str) -> Size {
        let (mut size, old) = (self.size, self.texts[index].as_deref().unwrap_or_default());
        size.trade(Size::of_text(old), Size::of_text(text));
        size
    }

    fn put(&mut self, index: usize, text: String) {
        self.size = self.size_with(index, &text);
        self.texts[index] = Some(text);
    }

    fn joined(&self) -> String {
        self.texts.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(SEPARATOR)
    }
}

impl Message {
    pub(super) fn announce_segments(&mut self, total: usize) {
        if total > 0 {
            self.header.segments.get_or_insert_with(|| vec![None; total].into());
        }
    }

    /// False if the reply has no segment with this index.
    pub(super) fn add_segment(
        &mut self,
        limits: &Settings,
        index: usize,
        total: usize,
        text: String,
    ) -> Result<bool, Failure> {
        limits.check(Limit::Segments, total)?;
        self.announce_segments(total);
        let Self { header, body, .. } = self;
        let Some(segments) = header.segments.as_mut().filter(|it| index < it.texts.len()) else {
            return Ok(false);
        };
        let (shown, size) = (body.size(), segments.size_with(index, &text));
        // Segments usually repeat what deltas have shown already.
        let is_news = size.letters > shown.letters;
        let others = segments.texts.iter().flatten().count() - segments.texts[index].iter().count();
        let gaps = if is_news { others * SEPARATOR.len() } else { 0 };
        limits.check_trade(body, shown.text_bytes, size.bytes + gaps)?;
        let is_next = segments.size.letters == shown.letters
            && segments.texts[index..].iter().all(Option::is_none)
            && shown.text_bytes + SEPARATOR.len() + text.len() == size.bytes + gaps;
        match body.parts.iter().rposition(Part::is_text).filter(|_| is_news && is_next) {
            Some(last) => {
                body.append(last, &[SEPARATOR, &text].concat());
                segments.put(index, text);
            }
            None => {
                segments.put(index, text);
                if is_news {
                    body.set_text(segments.joined());
                }
            }
        }
        Ok(true)
    }

    /// Once the text is final: segments that do not add up to it give way to one whole row.
    pub(super) fn settle_segments(&mut self) {
        self.header.segments.take_if(|segments| {
            let text = self.body.text();
            segments.fill_from(&text);
            !segments.have_all_arrived() || squeeze(&segments.joined()) != squeeze(&text)
        });
    }

    /// The first segment that is neither in the store nor on its way there.
    pub(super) fn missing_segment(&self) -> Option<usize> {
        let total = self.header.segments.as_ref()?.texts.len();
        (0..total).find(|index| !self.effort.placed_segments.contains(index))
    }

    pub(super) fn segment_id(&self, index: usize) -> String {
        format!("{}:{index}", self.store_id())
    }

    /// The first segment also carries whatever the reply has besides text.
    pub(super) fn segment_row(&self, index: usize) -> Option<UiMessage> {
        let texts = &self.header.segments.as_ref()?.texts;
        let mut row = match index {
            0 => self.to_row(),
            _ => UiMessage::new(String::new(), self.body.role, Vec::new()),
        };
        row.id = self.segment_id(index);
        row.parts.retain(|part| !part.is_text());
        row.parts.push(Part::plain_text(texts.get(index)?.clone()?));
        let segment = SegmentMark { of: self.store_id().to_owned(), index, total: texts.len() };
        Marks { segment: Some(segment), ..Marks::default() }.attach(&mut row);
        Some(row)
    }

    pub(super) fn first_row(&self) -> &str {
        self.effort.rows.first().map_or(self.store_id(), String::as_str)
    }

    pub(super) fn last_row(&self) -> String {
        match &self.header.segments {
            Some(segments) => self.segment_id(segments.texts.len().saturating_sub(1)),
            None => self.effort.rows.last().map_or(self.store_id(), String::as_str).to_owned(),
        }
    }
}
