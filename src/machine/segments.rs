//! Replies that are stored in pieces. A piece counts only once it has been read back.

use serde::{Deserialize, Serialize, Serializer};

use super::env::stable_hash;
use super::message::Message;
use super::turn::Limit;
use super::{Failure, Marks, SegmentMark, Settings};
use crate::content::{Part, UiMessage, is_subsequence, len_without_whitespace, without_whitespace};

const SEPARATOR: &str = "\n\n";

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<Option<String>>")]
pub struct Segments {
    /// The text of each announced segment, if it arrived.
    texts: Vec<Option<String>>,
    /// Their length without whitespace.
    letters: usize,
}

impl From<Vec<Option<String>>> for Segments {
    fn from(texts: Vec<Option<String>>) -> Self {
        Self {
            letters: texts.iter().flatten().map(|text| len_without_whitespace(text)).sum(),
            texts,
        }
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
            for letter in without_whitespace(text.as_ref()?).chars() {
                rest = rest.trim_start().strip_prefix(letter)?;
            }
        }
        for text in self.texts[missing + 1..].iter().rev() {
            for letter in without_whitespace(text.as_ref()?).chars().rev() {
                rest = rest.trim_end().strip_suffix(letter)?;
            }
        }
        self.put(missing, Some(rest.trim().to_owned()));
        Some(())
    }

    /// Returns what was there.
    fn put(&mut self, index: usize, text: Option<String>) -> Option<String> {
        let letters = |text: &Option<String>| text.as_deref().map_or(0, len_without_whitespace);
        self.letters = self.letters - letters(&self.texts[index]) + letters(&text);
        std::mem::replace(&mut self.texts[index], text)
    }

    fn bytes(&self, between: &str) -> usize {
        let each = self.texts.iter().flatten().map(|text| text.len() + between.len());
        each.sum::<usize>().saturating_sub(between.len())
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
        let (shown_letters, shown_bytes) = (body.letters(), body.text_bytes());
        let is_next = (segments.letters, segments.bytes(SEPARATOR)) == (shown_letters, shown_bytes)
            && segments.texts[index..].iter().all(Option::is_none);
        // Deltas with a hole in them can have the same size as the segments so far.
        let last_shown = body.parts.iter().rfind(|part| part.is_text()).map_or("", Part::text);
        let is_next = is_next
            && segments
                .texts
                .iter()
                .flatten()
                .next_back()
                .is_some_and(|it| last_shown.ends_with(it));
        let addition = [SEPARATOR, &text].concat();
        let earlier = segments.put(index, Some(text));
        // Segments usually repeat what deltas have shown already.
        let is_news = segments.letters > shown_letters;
        let bytes = segments.bytes(if is_news { SEPARATOR } else { "" });
        limits
            .check_trade(body, shown_bytes, bytes)
            .inspect_err(|_| _ = segments.put(index, earlier))?;
        match body.parts.iter().rposition(Part::is_text) {
            _ if !is_news => {}
            Some(last) if is_next && shown_bytes > 0 => body.append(last, &addition),
            // Deltas may have shown some of a segment that has not come.
            _ if !segments.have_all_arrived()
                && !is_subsequence(&body.text_without_whitespace(), &segments.joined()) => {}
            _ => body.set_text(segments.joined()),
        }
        Ok(true)
    }

    /// Once the text is final: segments that do not add up to it give way to one whole row.
    pub(super) fn settle_segments(&mut self) {
        self.header.segments.take_if(|segments| {
            let text = self.body.text();
            segments.fill_from(&text);
            !segments.have_all_arrived()
                || without_whitespace(&segments.joined()) != without_whitespace(&text)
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
        let digest = Some(stable_hash(&self.body.text_without_whitespace()) as u32);
        let segment =
            SegmentMark { of: self.store_id().to_owned(), index, total: texts.len(), digest };
        Marks {
            segment: Some(segment),
            turn_key: self.header.turn_key.clone(),
            ..Marks::default()
        }
        .attach(&mut row);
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
