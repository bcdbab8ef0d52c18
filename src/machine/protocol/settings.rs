//! The limits and delays that a host may tune.

use serde::Deserialize;

use super::failure::{Code, Failure};
use super::record::FIRST_PAGE_LENGTH;
use super::time::Millis;
use crate::content::Body;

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
    /// How long confirmed messages stay on the device once their thread is left alone. Default: no limit.
    pub max_copy_age_ms: Millis,
    /// How old work may be and still be done without asking the user. Default 86,400,000.
    pub max_work_age_ms: Millis,
    /// How many rows to ask for at a time. Default 100.
    pub page_size: u32,
    /// The size of one event. Default 16 MiB, as files travel inside events as data URLs.
    pub max_event_bytes: usize,
    /// The size of one reply. Default 64 MiB.
    pub max_reply_bytes: usize,
    /// How many pages one read of a history may take. Default 1,000.
    pub max_history_pages: usize,
    /// The size of those pages in all. Default 256 MiB.
    pub max_history_bytes: usize,
    /// How deeply a part or metadata may nest. Default 128.
    pub max_json_depth: usize,
    /// How many parts a reply may have. Default 10,000.
    pub max_parts: usize,
    /// How many segments a reply may have. Default 1,000.
    pub max_segments: usize,
    /// How many pushed events are held for turns that are not yet known. Default 10,000.
    pub max_held_events: usize,
    /// Hosts cannot set this. Tests do, so that short threads have packs.
    #[serde(skip)]
    pub packing: Packing,
}

/// Which of a thread's messages the journal keeps many to a record.
#[derive(Clone, Debug)]
pub struct Packing {
    /// A thread with no more messages than this loads quickly as it is.
    pub longest_unpacked: usize,
    /// How many of the last messages keep records of their own, as those change most.
    pub kept_loose: usize,
    /// How many older ones gather before they are moved into a pack.
    pub fewest_moved: usize,
    /// A pack takes no more messages once it has this many bytes.
    pub pack_bytes: usize,
}

impl Default for Packing {
    fn default() -> Self {
        Self {
            longest_unpacked: 200,
            kept_loose: FIRST_PAGE_LENGTH,
            fewest_moved: 100,
            pack_bytes: 128 << 10,
        }
    }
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
            max_copy_age_ms: Millis::MAX,
            max_work_age_ms: 86_400_000,
            page_size: 100,
            max_event_bytes: 16 << 20,
            max_reply_bytes: 64 << 20,
            max_history_pages: 1_000,
            max_history_bytes: 256 << 20,
            max_json_depth: 128,
            max_parts: 10_000,
            max_segments: 1_000,
            max_held_events: 10_000,
            packing: Packing::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Limit {
    EventBytes,
    ReplyBytes,
    HistoryPages,
    HistoryBytes,
    JsonDepth,
    Parts,
    Segments,
}

impl Settings {
    pub fn check(&self, limit: Limit, amount: usize) -> Result<(), Failure> {
        let (most, subject, unit, setting) = match limit {
            Limit::EventBytes => (self.max_event_bytes, "An event", "bytes", "maxEventBytes"),
            Limit::ReplyBytes => (self.max_reply_bytes, "The reply", "bytes", "maxReplyBytes"),
            Limit::HistoryPages => {
                (self.max_history_pages, "The history", "pages", "maxHistoryPages")
            }
            Limit::HistoryBytes => {
                (self.max_history_bytes, "The history", "bytes", "maxHistoryBytes")
            }
            Limit::JsonDepth => (self.max_json_depth, "Nested JSON", "levels", "maxJsonDepth"),
            Limit::Parts => (self.max_parts, "The reply", "parts", "maxParts"),
            Limit::Segments => (self.max_segments, "The reply", "segments", "maxSegments"),
        };
        if amount <= most {
            return Ok(());
        }
        let message = format!("{subject} is past the limit of {most} {unit}, set by `{setting}`.");
        Err(Failure::new(Code::Limit, message))
    }

    /// Whether the reply may trade `old` of its bytes for `new` ones.
    pub fn check_trade(&self, body: &mut Body, old: usize, new: usize) -> Result<(), Failure> {
        self.check(Limit::ReplyBytes, body.running_bytes() - old + new)
    }
}
