//! How far a message has come on its way into the store.
//!
//! ```text
//!   Waiting ──turn ends──▶ Verifying ──its row holds it──▶ Confirmed
//!      │                    │  ▲  │
//!      │ we save it  absent │  │  └──absent, and not ours to write──▶ Resting
//!      ▼                    │  │ acknowledged, or fate unknown
//!   WriteDue ◀──────────────┘  │
//!      └──────sent──▶ Writing ─┘
//! ```
//!
//! Any read can confirm a message, in any state. The state changes only in [`Save::after`].

use serde::{Deserialize, Serialize};

use crate::machine::protocol::{Failure, Millis, Moment, RowId, SaveCode};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Save {
    /// Its turn is not over.
    #[default]
    Waiting,
    /// Reads are looking for its row.
    #[serde(rename = "looking")]
    Verifying,
    WriteDue,
    Writing,
    Confirmed,
    /// Not confirmed, and nothing is being done about it.
    Resting,
    /// The device is the store.
    OnDevice,
    /// Removed on purpose.
    #[serde(rename = "released")]
    Deleted,
}

/// Shows that a row was compared with a message, and taken for it.
#[derive(Clone, Copy, Debug)]
pub struct ReadBack(pub(super) ());

#[derive(Clone, Copy, Debug)]
pub enum SaveEvent {
    /// Its content is about to change, or to be sent anew.
    Reopened,
    /// It is finished, and there is no store.
    KeptOnDevice,
    /// Only a read can tell whether the store has it.
    Doubted,
    WriteOwed,
    WriteSent,
    GivenUp,
    ReadBack(ReadBack),
    /// It was made from a row, or confirmed by one, and reading again has shown nothing new.
    StillStored,
    Deleted,
}

impl Save {
    fn after(self, event: SaveEvent) -> Self {
        match (self, event) {
            (Self::Deleted, _) | (_, SaveEvent::Deleted) => Self::Deleted,
            (_, SaveEvent::Reopened) => Self::Waiting,
            (_, SaveEvent::KeptOnDevice) => Self::OnDevice,
            (_, SaveEvent::Doubted) => Self::Verifying,
            (_, SaveEvent::WriteOwed) => Self::WriteDue,
            (Self::WriteDue, SaveEvent::WriteSent) => Self::Writing,
            (_, SaveEvent::WriteSent) => self,
            (_, SaveEvent::GivenUp) => Self::Resting,
            (_, SaveEvent::ReadBack(_) | SaveEvent::StillStored) => Self::Confirmed,
        }
    }

    /// Whether reads or writes are being made for it.
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Verifying | Self::WriteDue | Self::Writing)
    }

    /// Whether the store is owed nothing.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Confirmed | Self::OnDevice | Self::Deleted)
    }
}

/// Why writing has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hold {
    UntilWake,
    UntilRetry,
}

/// What is known of a save that may insert, which decides whether another may follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Insert {
    /// A row may be there that reads do not show yet.
    #[default]
    InDoubt,
    /// The last one failed for certain, or the user has asked for another.
    Allowed,
    Acknowledged,
}

impl Insert {
    fn is_in_doubt(&self) -> bool {
        *self == Self::InDoubt
    }
}

/// What the journal keeps of a message's way into the store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SaveRecord {
    #[serde(rename = "stage")]
    state: Save,
    pub since: Moment,
    pub failures: u32,
    pub hold: Option<Hold>,
    /// Whether the user is told that it is not saved, and why.
    pub is_unsaved: bool,
    pub reason: Option<String>,
    /// Of the reason, if there is one.
    #[serde(default, skip_serializing_if = "SaveCode::is_default")]
    pub code: SaveCode,
    /// The server has been sent this message, in a write or in a turn's history.
    #[serde(rename = "offered")]
    pub sent_to_server: bool,
    /// And no read has yet shown which rows were already there.
    #[serde(rename = "blind")]
    pub sent_before_first_read: bool,
    /// A save of ours has gone out for it.
    pub written: bool,
    /// The server may still be generating, so a write of ours could get in the way of its own.
    #[serde(rename = "patient")]
    pub wait_for_server: bool,
    /// A turn that failed or was left running may erase its row. If it goes, it was lost, not deleted.
    #[serde(rename = "guarded")]
    pub rewrite_if_missing: bool,
    /// A failed regeneration gave it back, so a refusal of its id is answered with a new id.
    pub may_rename: bool,
    /// The user asked for a write, which overrules `savedBy`.
    pub forced: bool,
    #[serde(default, skip_serializing_if = "Insert::is_in_doubt")]
    pub insert: Insert,
    /// When its row was first missed since its last save, on the wall clock, which all tabs share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_since: Option<Millis>,
    /// A read once held it, and later ones do not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_confirmed: bool,
    /// The user has settled for whatever the store has of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_accepted: bool,
    /// Its row shares no id or turn key with it, and so may be another message's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_matched_by_place: bool,
    /// The answer to its save gave the id of its row.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_receipt: bool,
    /// It is shown ahead of its row's place in the store, to keep a turn together.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_moved: bool,
}

impl SaveRecord {
    pub fn state(&self) -> Save {
        self.state
    }

    pub(super) fn apply(&mut self, event: SaveEvent) {
        self.state = self.state.after(event);
    }

    pub(super) fn explain(&mut self, code: SaveCode, reason: &str) {
        self.code = code;
        self.reason = Some(reason.to_owned());
    }

    /// Forgets all but the state and how its row was matched, and returns what it had.
    pub(super) fn reset(&mut self) -> Self {
        let Self { state, is_matched_by_place, .. } = *self;
        std::mem::replace(self, Self { state, is_matched_by_place, ..Self::default() })
    }
}

/// What is rebuilt by reading, and so is not journaled.
#[derive(Clone, Debug, Default)]
pub struct SaveProgress {
    pub search: Option<Search>,
    /// The ids of its rows, when it was last seen in the store.
    pub rows: Vec<RowId>,
    /// The segments that were seen in the store, or acknowledged since the last search.
    pub placed_segments: Vec<usize>,
    /// Whether the store has only side rows of its turn.
    pub is_partial: bool,
    pub was_absent: bool,
    /// Of a version that is not shown: the last read to reach its place had no row of it.
    pub is_rowless: bool,
    pub is_acknowledged: bool,
    /// Whether the deletion of its rows has been asked for.
    pub is_swept: bool,
    /// Why it was last flagged as unsaved.
    pub failure: Option<Failure>,
    /// Whether this page has sent a save since the message was last confirmed.
    pub has_written: bool,
    /// The next write waits for this time, and for the read with this number.
    pub write_at: Millis,
    pub write_after_read: u32,
}

/// The reads that have looked for a row so far.
#[derive(Clone, Debug)]
pub struct Search {
    /// The first read that can still tell us anything new.
    pub read: u32,
    /// When to read again.
    pub next: Millis,
    pub began: Millis,
    pub misses: u32,
    /// What the last read showed of it, which was not enough.
    pub shortfall: Shortfall,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shortfall {
    #[default]
    NoRow,
    /// It has no row, and nor has anything after it, so the read may just be old.
    NoRowYet,
    ShortRow,
    /// The row is no beginning of it: it was cut and marked, mangled, or is somebody else's.
    OtherText,
    /// Only these segments are stored.
    Segments(Vec<usize>),
}

impl Search {
    pub(super) fn new(read: u32, began: Millis) -> Self {
        Self { read, next: began, began, misses: 0, shortfall: Shortfall::NoRow }
    }
}
