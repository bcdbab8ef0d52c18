//! Replies that are stored in pieces. A piece counts only once it has been read back.

use serde::{Deserialize, Serialize};

use super::message::Message;
use super::{Marks, SegmentMark};
use crate::content::{Part, UiMessage, squeeze};

const MAX_SEGMENTS: usize = 1_000;

/// The text of each announced segment, if it arrived.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segments(Vec<Option<String>>);

impl Segments {
    pub fn have_all_arrived(&self) -> bool {
        self.0.iter().all(Option::is_some)
    }

    /// Works out the one segment that never arrived from the whole text.
    fn fill_from(&mut self, whole: &str) -> Option<()> {
        let missing = self.0.iter().position(Option::is_none)?;
        let mut rest = whole;
        for text in &self.0[..missing] {
            for letter in squeeze(text.as_ref()?).chars() {
                rest = rest.trim_start().strip_prefix(letter)?;
            }
        }
        for text in self.0[missing + 1..].iter().rev() {
            for letter in squeeze(text.as_ref()?).chars().rev() {
                rest = rest.trim_end().strip_suffix(letter)?;
            }
        }
        self.0[missing] = Some(rest.trim().to_owned());
        Some(())
    }

    fn joined(&self) -> String {
        self.0.iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }
}

impl Message {
    pub(super) fn announce_segments(&mut self, total: usize) -> Result<&mut Segments, String> {
        if !(1..=MAX_SEGMENTS).contains(&total) {
            return Err(format!("a reply has 1 to {MAX_SEGMENTS} segments, not {total}"));
        }
        Ok(self.header.segments.get_or_insert_with(|| Segments(vec![None; total])))
    }

    pub(super) fn add_segment(
        &mut self,
        index: usize,
        total: usize,
        text: String,
    ) -> Result<(), String> {
        let segments = self.announce_segments(total)?;
        let slot = segments.0.get_mut(index).ok_or("a segment's index is past its total")?;
        *slot = Some(text);
        // Segments usually repeat what deltas have shown already.
        let joined = segments.joined();
        if squeeze(&joined).len() > self.body.squeezed().len() {
            self.body.set_text(joined);
        }
        Ok(())
    }

    /// Once the text is final: segments that do not add up to it give way to one whole row.
    pub(super) fn settle_segments(&mut self) {
        let text = self.body.text();
        self.header.segments.take_if(|segments| {
            segments.fill_from(&text);
            !segments.have_all_arrived() || squeeze(&segments.joined()) != squeeze(&text)
        });
    }

    /// The first segment that is neither in the store nor on its way there.
    pub(super) fn missing_segment(&self) -> Option<usize> {
        let total = self.header.segments.as_ref()?.0.len();
        (0..total).find(|index| !self.effort.placed_segments.contains(index))
    }

    pub(super) fn segment_id(&self, index: usize) -> String {
        format!("{}:{index}", self.store_id())
    }

    /// The first segment also carries whatever the reply has besides text.
    pub(super) fn segment_row(&self, index: usize) -> Option<UiMessage> {
        let texts = &self.header.segments.as_ref()?.0;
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
            Some(segments) => self.segment_id(segments.0.len().saturating_sub(1)),
            None => self.effort.rows.last().map_or(self.store_id(), String::as_str).to_owned(),
        }
    }
}
