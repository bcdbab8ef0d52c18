//! How much of the store's thread this page has seen.

use crate::content::Json;

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    has_older: bool,
    /// Whether this page has seen the thread back to its first row.
    is_whole: bool,
    /// Whether the last read had no rows at all.
    was_empty: bool,
    /// Whether any read of this page has had rows.
    has_had_rows: bool,
    unreadable: Vec<UnreadableRow>,
    /// What the history said about the thread itself.
    metadata: Option<Json>,
}

/// A row that is no message to us, for its role or its shape.
#[derive(Clone, Debug)]
pub struct UnreadableRow {
    pub json: Json,
    /// Its own id, if it has one.
    pub id: String,
    pub problem: String,
    /// The id of the readable row that follows it. `None` if it was the newest.
    pub next: Option<String>,
}

impl Coverage {
    pub fn has_older(&self) -> bool {
        self.has_older
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn was_empty(&self) -> bool {
        self.was_empty
    }

    /// Whether the store has rows before ours. `None` until a read has had any.
    pub fn lacks_start(&self) -> Option<bool> {
        self.has_had_rows.then_some(self.has_older)
    }

    pub fn unreadable(&self) -> &[UnreadableRow] {
        &self.unreadable
    }

    pub fn replace_unreadable(
        &mut self,
        is_outdated: impl Fn(&UnreadableRow) -> bool,
        found: Vec<UnreadableRow>,
    ) {
        self.unreadable
            .retain(|old| !is_outdated(old) && found.iter().all(|new| new.json != old.json));
        self.unreadable.extend(found.into_iter().rev());
    }

    pub fn metadata(&self) -> Option<&Json> {
        self.metadata.as_ref()
    }

    pub fn set_metadata(&mut self, metadata: Option<Json>) {
        self.metadata = metadata;
    }

    /// `is_empty` says that it was a read of the newest rows, and had none.
    pub fn note_read(
        &mut self,
        is_whole: bool,
        suggests_older: bool,
        has_rows: bool,
        is_empty: bool,
    ) {
        self.is_whole = is_whole;
        self.has_older = !is_whole && (suggests_older || is_empty);
        self.has_had_rows |= has_rows;
        self.was_empty = is_empty;
    }

    /// There may be rows that we lack, before or among ours.
    pub fn note_hole(&mut self) {
        self.is_whole = false;
    }

    /// Another tab has found, or trimmed, rows before the first that the device has.
    pub fn note_older_rows(&mut self) {
        self.has_older |= !self.is_whole;
        self.is_whole = false;
    }

    /// For when the device no longer has the rows that it has read.
    pub fn forget_rows(&mut self) {
        self.is_whole = false;
        self.has_older = false;
        self.unreadable.clear();
    }
}
