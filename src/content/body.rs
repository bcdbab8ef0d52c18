//! Content that records how it has changed, so that a delta costs only its own length.
//!
//! A body has two consumers, the view and the journal, and keeps one [`Changes`] for each. Both
//! begin as wholly changed. Each edit is recorded in both, and a consumer that takes its [`Update`]
//! clears only its own. After a reload, [`Body::redo`] applies the edits that the journal stored.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::json::Json;
use super::lookup::Lookup;
use super::message::UiMessage;
use super::part::Part;
use super::text::len_without_whitespace;

/// A message's content. It can be changed only in ways that are recorded in its `Changes`.
#[derive(Clone, Debug)]
pub struct Body {
    /// Shared, so that a long thread is not copied on its way in or out.
    content: Arc<UiMessage>,
    pub unseen: Changes,
    pub unjournaled: Changes,
    stats: BodyStats,
}

/// Figures that would take a pass over all parts for each event. Each is computed on first use,
/// and is then updated or cleared by every edit.
#[derive(Clone, Debug, Default)]
struct BodyStats {
    bytes: Option<usize>,
    len_without_whitespace: Option<usize>,
    /// The index of each part that has an identity, among the first `indexed` parts.
    by_identity: Lookup,
    indexed: usize,
}

/// What has changed since one consumer last took an update.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub whole: bool,
    metadata: bool,
    /// Each changed part, with the offset of its new text if it has only grown.
    parts: Vec<(usize, Option<usize>)>,
}

pub enum Update {
    Whole,
    Edits(Vec<Edit>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Edit {
    /// `at` is the length in UTF-8 bytes that the field had before.
    Append {
        index: usize,
        field: String,
        at: usize,
        text: String,
    },
    Put {
        index: usize,
        part: Part,
    },
    Metadata(Json),
}

impl Body {
    pub fn new(content: Arc<UiMessage>) -> Self {
        let whole = Changes { whole: true, ..Changes::default() };
        Self { content, unseen: whole.clone(), unjournaled: whole, stats: BodyStats::default() }
    }

    pub fn shared(&self) -> Arc<UiMessage> {
        Arc::clone(&self.content)
    }

    /// As [`UiMessage::bytes`], without counting them again.
    pub fn running_bytes(&mut self) -> usize {
        let count = || self.content.parts.iter().map(Part::bytes).sum();
        *self.stats.bytes.get_or_insert_with(count) + self.metadata_bytes()
    }

    /// The length of its text, without whitespace.
    pub fn letters(&mut self) -> usize {
        let count = || len_without_whitespace(&self.content.text());
        *self.stats.len_without_whitespace.get_or_insert_with(count)
    }

    /// The last part with this [`Part::identity`].
    pub fn find(&mut self, identity: &str) -> Option<usize> {
        let BodyStats { by_identity, indexed, .. } = &mut self.stats;
        while let Some(part) = self.content.parts.get(*indexed) {
            if let Some(identity) = Part::identity(&part.kind, &part.fields) {
                by_identity.set(&identity, *indexed);
            }
            *indexed += 1;
        }
        by_identity.get(identity)
    }

    pub fn append(&mut self, index: usize, text: &str) {
        let Some(part) = Arc::make_mut(&mut self.content).parts.get_mut(index) else { return };
        if part.text.is_none() && part.fields.get(part.text_field()).is_some() {
            return self.edit_part(index, |part| part.set(part.text_field(), text.into()));
        }
        let at = part.text().len();
        part.text.get_or_insert_default().push_str(text);
        let BodyStats { bytes, len_without_whitespace: length, .. } = &mut self.stats;
        *bytes = bytes.map(|bytes| bytes + text.len());
        if part.is_text() {
            *length = length.map(|length| length + len_without_whitespace(text));
        }
        self.mark_changed(index, Some(at));
    }

    pub fn push(&mut self, part: Part) -> usize {
        let index = self.content.parts.len();
        self.stats.replace_part(0, &part);
        Arc::make_mut(&mut self.content).parts.push(part);
        self.mark_changed(index, None);
        index
    }

    pub fn edit_part(&mut self, index: usize, edit: impl FnOnce(&mut Part)) {
        let Some(part) = Arc::make_mut(&mut self.content).parts.get_mut(index) else { return };
        let before = part.bytes();
        edit(part);
        self.stats.replace_part(before, part);
        self.mark_changed(index, None);
    }

    pub fn merge_metadata(&mut self, newer: &Json) {
        self.set_metadata(self.merged_metadata(newer));
    }

    pub fn set_metadata(&mut self, metadata: Json) {
        Arc::make_mut(&mut self.content).metadata = Some(metadata);
        self.unseen.metadata = true;
        self.unjournaled.metadata = true;
    }

    /// Gives mutable access to the content, and marks all of it as changed.
    pub fn rewrite(&mut self) -> &mut UiMessage {
        self.unseen.whole = true;
        self.unjournaled.whole = true;
        self.stats = BodyStats::default();
        Arc::make_mut(&mut self.content)
    }

    /// Takes everything but the id from `content`. Equal content counts as no change.
    pub fn replace(&mut self, mut content: UiMessage) {
        content.id = self.content.id.clone();
        if content != *self.content {
            *self.rewrite() = content;
        }
    }

    /// Makes `text` the whole of the text, where the last text part was.
    pub fn set_text(&mut self, text: String) {
        let parts = &mut self.rewrite().parts;
        let after = parts.iter().rev().position(Part::is_text).unwrap_or(0);
        parts.retain(|part| !part.is_text());
        parts.insert(parts.len() - after, Part::plain_text(text));
    }

    /// Applies an edit from the journal. An append adds only the text that the part lacks, and
    /// nothing if it begins past the end of the part.
    pub fn redo(&mut self, edit: Edit) {
        match edit {
            Edit::Put { index, part } if index < self.parts.len() => {
                self.edit_part(index, |old| *old = part);
            }
            Edit::Metadata(metadata) => Arc::make_mut(&mut self.content).metadata = Some(metadata),
            Edit::Put { part, .. } => _ = self.push(part),
            Edit::Append { index, at, text, .. } => {
                let known =
                    self.parts.get(index).and_then(|part| part.text().len().checked_sub(at));
                if let Some(new) = known.and_then(|known| text.get(known..)) {
                    self.append(index, new);
                }
            }
        }
    }

    pub fn take_unseen(&mut self) -> Update {
        self.unseen.take(&self.content)
    }

    pub fn take_unjournaled(&mut self) -> Update {
        self.unjournaled.take(&self.content)
    }

    fn mark_changed(&mut self, index: usize, grown_from: Option<usize>) {
        self.unseen.mark_changed(index, grown_from);
        self.unjournaled.mark_changed(index, grown_from);
    }
}

impl Deref for Body {
    type Target = UiMessage;

    fn deref(&self) -> &UiMessage {
        &self.content
    }
}

impl BodyStats {
    fn replace_part(&mut self, old_bytes: usize, new: &Part) {
        self.bytes = self.bytes.map(|bytes| bytes - old_bytes + new.bytes());
        if new.is_text() {
            self.len_without_whitespace = None;
        }
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        !self.whole && !self.metadata && self.parts.is_empty()
    }

    fn mark_changed(&mut self, index: usize, grown_from: Option<usize>) {
        match self.parts.iter_mut().rfind(|(changed, _)| *changed == index) {
            Some((_, earlier)) => *earlier = grown_from.and(*earlier),
            None if self.whole => {}
            None => self.parts.push((index, grown_from)),
        }
    }

    fn take(&mut self, content: &UiMessage) -> Update {
        let Changes { whole, metadata, parts } = std::mem::take(self);
        if whole {
            return Update::Whole;
        }
        let mut edits = Vec::new();
        for &(index, grown_from) in &parts {
            let Some(part) = content.parts.get(index) else { continue };
            edits.push(match grown_from {
                None => Edit::Put { index, part: part.clone() },
                Some(at) => {
                    let Some(text) = part.text().get(at..) else { continue };
                    let field = part.text_field().to_owned();
                    Edit::Append { index, field, at, text: text.to_owned() }
                }
            });
        }
        if metadata && let Some(metadata) = &content.metadata {
            edits.push(Edit::Metadata(metadata.clone()));
        }
        Update::Edits(edits)
    }
}
