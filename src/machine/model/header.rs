//! What the journal keeps about a message besides its content.

use serde::{Deserialize, Serialize};

use super::save_state::SaveRecord;
use super::segment_texts::Segments;
use super::tool_runs::ToolRuns;
use crate::content::{Json, Outcome};
use crate::machine::protocol::{MessageId, Millis, RowId, TurnId, TurnKey};

/// How this device came by a message, from the way that tells it most to the one that tells least.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The user wrote it here, or started its turn here.
    #[default]
    Own,
    /// It streamed in from a turn that began elsewhere.
    Watched,
    Store,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Visibility {
    /// On the selected line of the tree, which is what the user sees.
    #[default]
    #[serde(rename = "line")]
    OnLine,
    /// A version that gave way to this message.
    Aside(MessageId),
    /// Once confirmed, now absent from the store. It returns if its row does.
    #[serde(rename = "hidden")]
    Missing,
    /// A tombstone, with no content left.
    Deleted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The id that its first version had.
    pub of: MessageId,
    pub number: usize,
    /// What followed it when it last gave way.
    pub tail: Vec<MessageId>,
}

/// How far a message that came back to the line has come on its way back into the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    #[default]
    Unchosen,
    Deferred,
    Storing,
    Stored,
}

impl Choice {
    pub fn is_unchosen(&self) -> bool {
        *self == Self::Unchosen
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Deferred | Self::Storing)
    }
}

/// Where a reply's text begins and first breaks off, if numbered pushes were missed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The number of the push with which it begins.
    pub first: u32,
    /// The number of the first push that it lacks after that, or 0.
    pub hole: u32,
}

impl Piece {
    pub fn is_unbroken(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[repr(C)]
pub struct Header {
    /// The id of its row, as announced or as read.
    #[serde(rename = "serverId")]
    pub row_id: Option<RowId>,
    /// Of the turn that made this reply.
    pub turn_key: Option<TurnKey>,
    /// Of that turn, once this device has sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    pub parent: Option<MessageId>,
    #[serde(default)]
    pub origin: Origin,
    #[serde(default)]
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Choice::is_unchosen")]
    pub choice: Choice,
    /// The server has refused this prompt for good, so no later request or save may carry it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_refused: bool,
    /// Of an edit: the server has already cut the thread at the old prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_truncated: bool,
    /// Whether the server has been asked for this reply, so that a row of it could exist.
    #[serde(default)]
    pub is_requested: bool,
    #[serde(default, rename = "place")]
    pub visibility: Visibility,
    #[serde(default, rename = "custody")]
    pub save: SaveRecord,
    /// The ids of its other rows, if the store has one for each step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<RowId>,
    /// The messages that this version was made to replace: its sibling, and what follows that.
    #[serde(default)]
    pub replaces: Vec<MessageId>,
    /// Orders the journal's records. `None` until the conversation has numbered it.
    pub position: Option<i64>,
    /// Why this prompt's turn is not known to have started.
    pub unsent: Option<String>,
    /// When it was found missing, on the wall clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_since: Option<Millis>,
    /// The text as this device received it, if the store has rewritten that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// How many numbered pushes its text accounts for, whichever tab or turn took them.
    #[serde(default)]
    pub pushes: u32,
    #[serde(default, skip_serializing_if = "Piece::is_unbroken")]
    pub piece: Piece,
    /// Of a tombstone whose row has no known id: the length and a hash of the text that it had.
    #[serde(rename = "trace")]
    pub fingerprint: Option<i64>,
    pub segments: Option<Segments>,
    /// The types of the parts that its row lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub local_only: Vec<String>,
    /// The finish reason and the usage that its stream gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    #[serde(default, skip_serializing_if = "ToolRuns::is_unused")]
    pub tools: ToolRuns,
}

impl Header {
    pub fn is_aside(&self) -> bool {
        matches!(self.visibility, Visibility::Aside(_))
    }
}
