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
    /// The HTTP status, if a server answered.
    pub status: Option<u32>,
    /// True if an edit's `truncate` had worked by the time that its turn failed.
    pub has_truncated: Option<bool>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (retry_after_ms, origin, status, has_truncated) = Default::default();
        Self { code, message: message.into(), retry_after_ms, origin, status, has_truncated }
    }

    /// Without the handle that means something only in its own tab.
    pub(super) fn for_other_tabs(&self) -> Self {
        Self { origin: None, ..self.clone() }
    }

    pub(super) fn storage_hangs() -> Self {
        Self::new(Code::Storage, "The device's storage does not answer.")
    }

    /// Whether the server has said that this is not, or no longer, ours to have.
    pub(super) fn is_denial(&self) -> bool {
        self.code == Code::Gone || (self.code == Code::Auth && self.status == Some(403))
    }

    /// A plain 404, which is no word that the thread was deleted.
    pub(super) fn is_not_found(&self) -> bool {
        self.status == Some(404) && !self.is_denial()
    }

    /// Whether the same request could go better soon, with nobody's help.
    pub fn may_pass(&self) -> bool {
        matches!(self.code, Code::Transient | Code::Unknown)
    }
}
