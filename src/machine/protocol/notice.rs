//! What the host is told of failures and repairs.

use serde::Serialize;

use super::failure::{Failure, Operation};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Notice {
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    /// Of a setback or a recovery.
    pub subject: Option<Operation>,
    /// Empty if it concerns all threads.
    pub thread_id: String,
    pub message_id: Option<String>,
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum NoticeKind {
    Error,
    Interrupted,
    Retrying,
    Unsaved,
    Repaired,
    Setback,
    Recovered,
    Vanished,
    Rewritten,
    Withheld,
}
