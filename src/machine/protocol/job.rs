//! What is being done for a thread, as `replykeep/devtools` shows it.

use serde::Serialize;

use super::time::Millis;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Job {
    pub thread_id: String,
    pub message_id: Option<String>,
    pub step: Step,
    pub failures: u32,
    /// The next attempt, on the clock of `performance.now()`, if it is waiting for that.
    #[cfg_attr(test, ts(type = "number | null"))]
    pub due: Option<Millis>,
    pub waits_for: Option<Wait>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Step {
    // Of a turn.
    Queued,
    Starting,
    Streaming,
    Probing,
    // Of a message.
    Preview,
    Due,
    Writing,
    Looking,
    Unsaved,
    Confirmed,
    // Of a thread.
    Read,
    Stop,
    Delete,
    Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Wait {
    Network,
    Auth,
    Tab,
    Wake,
    User,
}

/// When a job goes on, as far as its own mechanism knows.
#[derive(Clone, Copy, Debug)]
pub enum Next {
    /// It is under way, done, or waiting only for other jobs.
    Unscheduled,
    At(Millis),
    After(Wait),
}
