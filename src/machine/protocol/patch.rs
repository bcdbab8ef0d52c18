//! What the user sees, as changes to what was last handed out.

use std::sync::Arc;

use serde::Serialize;

use super::failure::Failure;
use super::ids::{MessageId, RowId};
use super::save_status::SaveStatus;
use crate::content::{Edit, Json, Outcome, UiMessage};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    Submitted,
    Streaming,
    Ready,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Connection {
    Online,
    Reconnecting,
    Offline,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ThreadState {
    /// Of generation only: saving never blocks the composer.
    pub status: Status,
    pub connection: Connection,
    /// True until the first read of the thread has ended, well or badly.
    pub loading: bool,
    /// Whether `loadOlder` may find more.
    pub has_older: bool,
    /// As set by `setTitle`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What the history said about the thread itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

/// Which of its versions a message is, counted from 0, and how many it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct VersionMark {
    pub index: usize,
    pub count: usize,
}

/// What a snapshot adds to a message. None of it is ever sent to a server.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MessageStatus {
    /// The store's id, once known.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub server_id: Option<RowId>,
    pub outcome: Outcome,
    pub save: SaveStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<VersionMark>,
    /// True of a prompt that waits for its turn. `discard` cancels it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued: Option<bool>,
    /// The text as this device received it, if the store has rewritten that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// The finish reason and the usage. A snapshot has its fields in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Json>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Patch {
    pub thread_id: String,
    pub state: Option<ThreadState>,
    /// Applied first: the indexes in `messages` are of the list that it leaves.
    pub splice: Option<Splice>,
    pub messages: Vec<MessagePatch>,
    /// All the messages that the store no longer has, if that has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub missing: Option<Vec<MissingMessage>>,
    /// The machine has let go of the thread. Its next patch is against an empty one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub released: Option<bool>,
}

impl Patch {
    pub fn empty(thread_id: &str) -> Self {
        let thread_id = thread_id.to_owned();
        Self {
            thread_id,
            state: None,
            splice: None,
            messages: Vec::new(),
            missing: None,
            released: None,
        }
    }

    /// Its edit and the index of that message, if it changes nothing else.
    pub fn only_edit(&self) -> Option<(usize, &Edit)> {
        let Self {
            thread_id: _,
            state: None,
            splice: None,
            messages,
            missing: None,
            released: None,
        } = self
        else {
            return None;
        };
        match &messages[..] {
            [MessagePatch { index, content: None, edits, status: None }] if edits.len() == 1 => {
                Some((*index, edits.first()?))
            }
            _ => None,
        }
    }
}

/// Replaces `remove` messages at `start` with those of `ids`, which may have been among them.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Splice {
    pub start: usize,
    pub remove: usize,
    #[cfg_attr(test, ts(as = "Vec<String>"))]
    pub ids: Vec<MessageId>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MessagePatch {
    pub index: usize,
    pub content: Option<Arc<UiMessage>>,
    pub edits: Vec<Edit>,
    pub status: Option<MessageStatus>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MissingMessage {
    pub content: Arc<UiMessage>,
    pub status: MessageStatus,
}
