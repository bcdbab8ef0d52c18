//! How far a tool call has come.
//!
//! A call's input is streamed, then it is ready to run, may wait for approval, and gets its result.
//! The variants are declared in that order, and are compared by it.

use super::json::Object;

pub(super) const UNKNOWN_OUTCOME: &str = "The call was interrupted. Its outcome is unknown.";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum CallState {
    /// Its input is still coming, or the part is no call at all.
    Unready,
    Ready,
    AwaitsApproval,
    /// It has been approved or denied, or has a preliminary result.
    Underway,
    /// We closed it without knowing its result, which may yet come.
    Unknown,
    Answered,
}

impl CallState {
    pub fn of(fields: &Object) -> Self {
        match fields.string("state").as_deref().unwrap_or_default() {
            "input-available" => Self::Ready,
            "approval-requested" => Self::AwaitsApproval,
            "approval-responded" => Self::Underway,
            _ if fields.is_true("preliminary") => Self::Underway,
            _ if fields.string("errorText").as_deref() == Some(UNKNOWN_OUTCOME) => Self::Unknown,
            state if state.starts_with("output") => Self::Answered,
            _ => Self::Unready,
        }
    }
}
