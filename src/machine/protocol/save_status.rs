//! What the user is told of a message's way into the store, and what they can do about it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SaveState {
    Pending,
    Retrying,
    Confirmed,
    Unsaved,
    Accepted,
}

/// Why a message is not confirmed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SaveCode {
    /// A prompt whose turn did not start.
    NotSent,
    /// The store has no row for it.
    #[default]
    NotStored,
    /// A save of ours failed.
    SaveFailed,
    /// Its row has only a part of its text, or other text.
    Mismatch,
    /// The store could not be read, and may well have it.
    Unverified,
    /// The server says that the thread is gone, or is not this user's.
    Denied,
    /// The store had it once.
    Missing,
    /// A version that the user has switched to, and the store does not have.
    OtherVersion,
    /// The server may still be working on its turn.
    Waiting,
    /// The device is the store, and has failed.
    Storage,
    /// The host has asked that nothing of the thread is kept.
    Temporary,
    /// The runtime has ended, which only its host can tell.
    Halted,
}

/// Each is the name of a thread's method.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SaveAction {
    Retry,
    Accept,
    Discard,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Save", optional_fields))]
pub struct SaveStatus {
    pub state: SaveState,
    /// Whether this device holds a copy that survives a reload.
    pub on_device: bool,
    /// Why it is not confirmed. Stable, unlike `reason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<SaveCode>,
    /// The same in a sentence, for developers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The ways out of `unsaved` that can work now. Empty in any other state.
    pub actions: Vec<SaveAction>,
    /// The types of the parts that were streamed, but which the store has not kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_only: Option<Vec<String>>,
}

impl SaveCode {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
