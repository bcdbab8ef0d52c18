//! What a backend declares about its server. The machine reads it only to make a policy.

use serde::Deserialize;

use super::settings::Settings;
use super::time::Millis;
use crate::stream::Format;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Config {
    /// Tells apart the work of clients that share an account.
    pub backend: String,
    pub facts: Facts,
    pub can: Abilities,
    #[cfg_attr(test, ts(type = "Partial<Settings>"))]
    pub settings: Settings,
}

/// Who writes messages to the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SavedBy {
    #[default]
    Device,
    Client,
    Server,
    Both,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Keeping {
    pub saved_by: SavedBy,
    /// Whether saving the same id twice leaves one row.
    pub idempotent: bool,
}

/// Which messages the start of a turn carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum History {
    #[default]
    All,
    Last,
}

/// Which replies the server can generate again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Regenerate {
    #[default]
    Any,
    Last,
    Never,
    /// Any, if it is asked with an edit that leaves the prompt as it was.
    AsEdit,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Facts {
    pub prompts: Keeping,
    pub replies: Keeping,
    pub format: Format,
    pub history: History,
    pub regenerate: Regenerate,
    pub edits: bool,
    pub continues: bool,
    pub idempotent_turns: bool,
    pub turn_needs_saved_prompt: bool,
    pub delete_replaced: bool,
    pub saves_in_place: bool,
    pub fresh_reads: bool,
    pub rewrites_text: bool,
    pub poll_every_ms: Option<Millis>,
}

/// Which of its optional methods the backend has.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Abilities {
    pub connect: bool,
    pub watch_thread: bool,
    pub ping: bool,
    pub resume_turn: bool,
    pub stop_turn: bool,
    pub recover_reply: bool,
    pub save_message: bool,
    pub delete_message: bool,
    pub delete_thread: bool,
    /// Of the host, not the backend.
    pub renew_auth: bool,
}

impl Facts {
    /// Whether there is a store besides the device.
    pub fn has_store(&self) -> bool {
        self.replies.saved_by != SavedBy::Device
    }
}

impl Keeping {
    pub fn server_writes(self) -> bool {
        matches!(self.saved_by, SavedBy::Server | SavedBy::Both)
    }
}
