//! What went wrong, as a value. JavaScript turns it into a `ChatError`.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::time::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ErrorCode"))]
pub enum Code {
    Transient,
    Auth,
    Permanent,
    Gone,
    Unknown,
    Unsupported,
    InvalidOption,
    InvalidArgument,
    InvalidResponse,
    Generation,
    Interrupted,
    Limit,
    NotStored,
    Storage,
    Wasm,
}

/// What was being done. A `command` is a call that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Operation {
    Turn,
    Save,
    Read,
    Stop,
    Delete,
    Storage,
    Auth,
    Connection,
    Command,
}

/// Boxed, as most results that could hold one do not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure(Box<FailureDetails>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Failure", optional_fields = nullable))]
pub struct FailureDetails {
    pub code: Code,
    pub message: String,
    pub retry_after_ms: Option<Millis>,
    /// Names the JavaScript error that this came from, which keeps its `status`, `body` and `cause`.
    pub origin: Option<u32>,
    /// The HTTP status, if a server answered.
    pub status: Option<u32>,
    /// True if an edit's `truncate` had worked by the time that its turn failed.
    pub has_truncated: Option<bool>,
    /// Set on its way to the host.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(FailureDetails {
            code,
            message: message.into(),
            retry_after_ms: None,
            origin: None,
            status: None,
            has_truncated: None,
            operation: None,
        }))
    }

    pub fn invalid_argument(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    pub fn storage_hangs() -> Self {
        Self::new(Code::Storage, "The device's storage does not answer.")
    }

    pub fn with_code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    /// The same failure, as the host is told of it. The device's are its own, whatever met them.
    pub fn during(&self, operation: Operation) -> Self {
        let mut failure = self.clone();
        let is_of_device = self.code == Code::Storage;
        failure.operation = Some(if is_of_device { Operation::Storage } else { operation });
        failure
    }

    /// The same failure as the cause of another problem, whose sentence goes first.
    pub fn causing(&self, problem: &str) -> Self {
        let mut failure = self.clone();
        failure.message = [problem, " ", &self.message].concat();
        failure
    }

    /// Without the handle that means something only in its own tab.
    pub fn for_other_tabs(&self) -> Self {
        let mut failure = self.clone();
        failure.origin = None;
        failure
    }

    /// Whether the server has said that this is not, or no longer, ours to have.
    pub fn is_denial(&self) -> bool {
        self.code == Code::Gone || (self.code == Code::Auth && self.status == Some(403))
    }

    /// A plain 404, which is no word that the thread was deleted.
    pub fn is_not_found(&self) -> bool {
        self.status == Some(404) && !self.is_denial()
    }

    /// Whether the same request could go better soon, with nobody's help.
    pub fn may_pass(&self) -> bool {
        matches!(self.code, Code::Transient | Code::Unknown)
    }
}

impl Deref for Failure {
    type Target = FailureDetails;

    fn deref(&self) -> &FailureDetails {
        &self.0
    }
}

impl DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut FailureDetails {
        &mut self.0
    }
}
