//! What the host asks of a thread.

use serde::Deserialize;

use super::failure::Failure;
use crate::content::{Json, Object, UiMessage};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub enum Command {
    /// Opens the thread, and says whether anyone is subscribed to it.
    Attend(bool),
    /// Says whether the thread may leave memory once its work is done.
    Release(bool),
    /// Says which callbacks the host has.
    Hooks(Wanted),
    Send {
        message: UiMessage,
        /// The prompt of which this is a new version.
        edits: Option<String>,
        turn_id: String,
        reply_id: String,
        options: Json,
    },
    Regenerate {
        message_id: Option<String>,
        turn_id: String,
        reply_id: String,
        options: Json,
    },
    /// Sends the answers to the last reply's calls, with that reply's options unless given.
    Continue {
        turn_id: String,
        options: Option<Json>,
        /// The options for a reply whose own are not known on this device.
        usual: Option<Json>,
    },
    /// The id of a call or its approval, and the fields that its part is to gain.
    Answer {
        id: String,
        #[cfg_attr(test, ts(type = "object"))]
        fields: Object,
        /// For the turn that carries the answer.
        options: Option<Json>,
    },
    /// The host's callback for this call has ended.
    Returned(String),
    /// Whether the last reply should go on, in a turn with this id.
    Decided {
        turn_id: Option<String>,
        usual: Option<Json>,
    },
    SwitchVersion {
        message_id: String,
        index: usize,
    },
    SetTitle(String),
    /// Some rows of a long seed, which are only parsed. The next `Seed` has the last, and takes all.
    SeedPart(Json),
    Seed(Json),
    Import(Json),
    Export,
    Stop,
    Retry(String),
    Discard(String),
    Accept(String),
    Refetch,
    LoadOlder,
    Backfill {
        turns: Vec<BackfillTurn>,
        dry_run: bool,
    },
    DeleteThread,
    /// As `DeleteThread`, with no request.
    Forget,
    /// A call that JavaScript could not even express.
    Reject(Failure),
}

/// Which callbacks the host has for a thread.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Wanted {
    pub tool_calls: bool,
    pub continuing: bool,
    pub data: bool,
    pub finish: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BackfillTurn {
    pub prompt: String,
    pub reply: String,
    pub metadata: Option<Json>,
}

impl Command {
    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Discard(_) | Self::DeleteThread | Self::Forget)
    }

    /// Whether it comes from the host's wiring, and not from anything that the user did.
    pub fn is_routine(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Attend(_)
                | Release(_)
                | Hooks(_)
                | SeedPart(_)
                | Seed(_)
                | Returned(_)
                | Decided { .. }
        )
    }

    /// Whether it changes the thread, and is no mere question of this tab's.
    pub fn is_for_owner(&self) -> bool {
        use Command::*;
        !self.is_routine() && !matches!(self, Export | Refetch | LoadOlder | Backfill { .. })
    }
}
