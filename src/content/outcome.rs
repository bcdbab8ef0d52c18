//! Whether a message is still streaming, and if not, how it ended.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Outcome {
    Streaming,
    #[default]
    Complete,
    Interrupted,
    Stopped,
    Failed,
    Withheld,
}
