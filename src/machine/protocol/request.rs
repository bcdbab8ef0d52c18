//! What the machine asks of the backend.

use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use crate::content::{Json, UiMessage};

/// A call to the backend's method of this name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "method", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BackendCall", optional_fields))]
pub enum Request {
    StartTurn {
        /// The same on every attempt at this turn.
        turn_id: String,
        trigger: Trigger,
        /// Ends with the prompt, or with the reply that is to go on.
        #[cfg_attr(test, ts(as = "Vec<UiMessage>"))]
        messages: Posted,
        /// The prompt that is edited, the reply that goes on, or what `regenerate` named.
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
        /// Set on an edit, unless an earlier attempt at it may have arrived.
        #[serde(skip_serializing_if = "Option::is_none")]
        truncate: Option<bool>,
        options: Json,
    },
    ResumeTurn {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
    },
    StopTurn {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
        /// The prompt's id.
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
    },
    RecoverReply {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt: Option<UiMessage>,
    },
    LoadMessages {
        limit: u32,
        /// Asks for the rows before this one, instead of the newest.
        #[serde(skip_serializing_if = "Option::is_none")]
        before: Option<String>,
    },
    SaveMessage {
        message: UiMessage,
        /// The row that it follows.
        #[serde(skip_serializing_if = "Option::is_none")]
        after: Option<String>,
    },
    DeleteMessage {
        message_id: String,
    },
    DeleteThread,
    WatchThread,
    Ping,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Trigger {
    SubmitMessage,
    RegenerateMessage,
}

/// The messages that the start of a turn carries.
#[derive(Clone, Debug, PartialEq)]
pub struct Posted {
    pub messages: Vec<UiMessage>,
    /// Rows that we cannot read, each with the index of the message that it goes before.
    pub unreadable: Vec<(usize, Json)>,
}

impl Serialize for Posted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for (index, message) in self.messages.iter().enumerate() {
            for (place, row) in &self.unreadable {
                if *place == index {
                    list.serialize_element(row)?;
                }
            }
            list.serialize_element(message)?;
        }
        list.end()
    }
}
