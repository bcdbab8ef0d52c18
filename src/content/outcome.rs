//! How far a message got.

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
