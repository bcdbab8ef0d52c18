//! What a backend declares about its server, and the limits that a host may tune.

use serde::Deserialize;

use super::Millis;
use crate::content::Role;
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
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Regenerate {
    #[default]
    Any,
    Last,
    Never,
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

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Settings {
    /// The first wait before a retry. It doubles each time. Default 500.
    pub backoff_min_ms: Millis,
    /// The longest wait before a retry. Default 30,000.
    pub backoff_max_ms: Millis,
    /// How many failed attempts make a message `unsaved`. Default 5.
    pub max_attempts: u32,
    /// How many reads must lack a row before it counts as absent. Default 3.
    pub absent_reads: u32,
    /// How long those reads must span. Default 5,000.
    pub absent_span_ms: Millis,
    /// How far a read may lag behind a write, as a cache or a replica does. Default 90,000.
    pub stale_read_ms: Millis,
    /// How long the server may still be generating or saving a reply. Default 300,000.
    pub longest_turn_ms: Millis,
    /// How long a request may show no progress. A start or a save gets `longestTurnMs` if that is
    /// more, and time for its upload. Default 120,000.
    pub request_timeout_ms: Millis,
    /// How long a turn may be silent before it is probed. Default 45,000.
    pub silence_ms: Millis,
    /// How long deltas gather before they are written to the device. Default 200.
    pub journal_interval_ms: Millis,
    /// How long the device's storage may hang before work goes on without it. Default 3,000.
    pub journal_timeout_ms: Millis,
    /// How long a tab with work may be silent before another takes over. Default 8,000.
    pub takeover_ms: Millis,
    /// How many bytes of confirmed messages to keep on the device. Default 50,000,000.
    pub device_budget_bytes: i64,
    /// How old work may be and still be done without asking the user. Default 86,400,000.
    pub max_work_age_ms: Millis,
    /// How many rows to ask for at a time. Default 100.
    pub page_size: u32,
    /// The size of one event. Default 16 MiB, as files travel inside events as data URLs.
    pub max_event_bytes: usize,
    /// The size of one reply. Default 64 MiB.
    pub max_reply_bytes: usize,
    /// How deeply a part or metadata may nest. Default 128.
    pub max_json_depth: usize,
    /// How many parts a reply may have. Default 10,000.
    pub max_parts: usize,
    /// How many segments a reply may have. Default 1,000.
    pub max_segments: usize,
    /// How many pushed events are held for turns that are not yet known. Default 10,000.
    pub max_held_events: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            backoff_min_ms: 500,
            backoff_max_ms: 30_000,
            max_attempts: 5,
            absent_reads: 3,
            absent_span_ms: 5_000,
            stale_read_ms: 90_000,
            longest_turn_ms: 300_000,
            request_timeout_ms: 120_000,
            silence_ms: 45_000,
            journal_interval_ms: 200,
            journal_timeout_ms: 3_000,
            takeover_ms: 8_000,
            device_budget_bytes: 50_000_000,
            max_work_age_ms: 86_400_000,
            page_size: 100,
            max_event_bytes: 16 << 20,
            max_reply_bytes: 64 << 20,
            max_json_depth: 128,
            max_parts: 10_000,
            max_segments: 1_000,
            max_held_events: 10_000,
        }
    }
}

impl Config {
    /// How long a row must be absent before that can be acted on in a way that cannot be undone.
    pub(super) fn sure_absence_ms(&self) -> Millis {
        let Settings { absent_span_ms, stale_read_ms, .. } = self.settings;
        if self.facts.fresh_reads { absent_span_ms } else { stale_read_ms.max(absent_span_ms) }
    }

    /// The same server, for a thread that is to be neither saved nor read back.
    pub(super) fn without_store(&self) -> Self {
        let mut config = self.clone();
        (config.facts.prompts, config.facts.replies) = Default::default();
        config.facts.turn_needs_saved_prompt = false;
        let can = &mut config.can;
        (can.save_message, can.delete_message, can.delete_thread) = (false, false, false);
        config
    }
}

impl Facts {
    pub fn keeping(&self, role: Role) -> Keeping {
        if role == Role::Assistant { self.replies } else { self.prompts }
    }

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
