//! What the host's callbacks and promises are given.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::time::Millis;
use crate::content::{Json, Object, Outcome, Part, UiMessage};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Callback {
    /// Answered by [`super::Command::Returned`].
    ToolCall(Part),
    /// Should the reply with this id go on? Answered by [`super::Command::Decided`].
    Continue(String),
    Data(#[cfg_attr(test, ts(type = "MessagePart"))] Object),
    Finish {
        message: UiMessage,
        outcome: Outcome,
        /// The finish reason and the usage, for a message that is not on screen.
        summary: Option<Json>,
    },
    /// Answered by [`super::Command::SeedPart`], or else by [`super::Command::Seed`].
    MoreRows,
    /// Something that the user asked for has failed.
    Error(Failure),
    /// For the command with this ticket.
    Exported {
        ticket: u32,
        thread: ThreadExport,
    },
    /// `None` for a thread that is empty or deleted.
    Listed(Option<Listing>),
    /// Every thread on the device has been listed. It names no thread.
    AllListed,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listing {
    /// As set by `setTitle`, or else how its first prompt begins.
    pub title: String,
    /// When a turn was last asked for on this device, or else when it was first opened.
    pub updated_at: Millis,
    /// Whether it has work under way: a reply, a queued prompt, a save or a deletion.
    pub unsettled: bool,
    /// Whether it has a message that is not confirmed.
    pub unsaved: bool,
}

/// Every message that the device or the store has of a thread, with all its versions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ThreadExport {
    /// The version of this format.
    pub replykeep: usize,
    /// The thread that it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// False if the store could not be read, and may have messages that the device lacks.
    pub whole: bool,
    pub messages: Vec<ExportedMessage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ExportedMessage {
    pub message: UiMessage,
    /// Its place among the versions, its outcome and so on. Only `importThread` should read it.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub state: Json,
}

/// A message of which only this device has all.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnsavedMessage"))]
pub struct Unsaved {
    pub thread_id: String,
    pub message: UiMessage,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AccountReport"))]
pub struct Report {
    pub unsaved: Vec<Unsaved>,
    /// Why the device could not be searched or, after a logout, purged.
    pub error: Option<Failure>,
}

/// Turns are named by their index in the list that was given.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BackfillProgress {
    /// Written and read back. In a dry run: would be written.
    pub placed: Vec<usize>,
    /// Still being written.
    pub pending: Vec<usize>,
    /// Their prompts already have a reply.
    pub present: Vec<usize>,
    pub unplaced: Vec<Unplaced>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unplaced {
    pub turn: usize,
    pub reason: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Obstacle {
    NoPrompt,
    Ambiguous,
    Empty,
    /// The store can only append, and the prompt is not its last row.
    CannotInsert,
    /// The write failed. The reply is in the thread, as unsaved.
    Unsaved,
}
