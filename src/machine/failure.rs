//! What went wrong, as a value. JavaScript turns it into a `ChatError`.

use serde::{Deserialize, Serialize};

use super::Millis;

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
pub struct Failure {
    pub code: Code,
    pub message: String,
    pub retry_after_ms: Option<Millis>,
    /// Names the JavaScript error that this came from, which keeps its `status`, `body` and `cause`.
    pub origin: Option<u32>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), retry_after_ms: None, origin: None }
    }

    pub(super) fn storage_hangs() -> Self {
        Self::new(Code::Storage, "The device's storage does not answer.")
    }

    /// Whether the same request could go better soon, with nobody's help.
    pub fn may_pass(&self) -> bool {
        matches!(self.code, Code::Transient | Code::Unknown)
    }
}
