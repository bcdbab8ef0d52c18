//! Everything that the machine can ask for, as plain data.

use serde::Serialize;

use super::turn::Posted;
use super::{BackfillProgress, Callback, Notice, Record, Report, Write};
use crate::content::{Json, UiMessage};

pub type CallId = u32;
pub type LockId = u32;

#[derive(Clone, Debug)]
pub enum Effect {
    Call {
        thread_id: String,
        call: CallId,
        request: Request,
    },
    /// Aborts a call and its stream. An answer that comes all the same is still delivered.
    Abort(CallId),
    ListJournal,
    /// Reads the thread's records in key order, and the account's own.
    LoadJournal {
        thread_id: String,
        /// Whether to hand in a long thread's last messages first.
        glimpses: bool,
    },
    WriteJournal {
        thread_id: String,
        number: u32,
        write: Write,
    },
    /// Removes all of the account's records, and leaves this one.
    PurgeJournal(Record),
    /// Tells the account's other tabs.
    Broadcast(String),
    /// Asks for the thread's lock, and queues for it if it is taken, or takes it from its holder.
    Lock {
        thread_id: String,
        lock: LockId,
        steals: bool,
    },
    /// Lets go of a lock, or leaves its queue.
    Unlock(LockId),
    RenewAuth,
    /// Nothing of the account may stay on screen.
    LoggedOut,
    Notify(Notice),
    /// With the id of its thread.
    CallBack(String, Box<Callback>),
    Progress(u32, BackfillProgress),
    Report(u32, Report),
    /// The command with this ticket has run its course.
    Settle(u32),
}

/// A call to the backend's method of this name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "method", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BackendCall", optional_fields))]
pub enum Request {
    StartTurn {
        /// The same on every attempt at this turn.
        turn_id: String,
        trigger: Trigger,
        /// Ends with the prompt, or with the reply whose tool calls have been answered.
        #[cfg_attr(test, ts(as = "Vec<UiMessage>"))]
        messages: Posted,
        /// The prompt that is edited, the reply that goes on, or what `regenerate` named.
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
        /// Set on an edit, unless an earlier attempt at it may have arrived.
        #[serde(skip_serializing_if = "Option::is_none")]
        truncate: Option<bool>,
        options: Json,
    },
    ResumeTurn {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
    },
    StopTurn {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
        /// The prompt's id.
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
    },
    RecoverReply {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_key: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt: Option<UiMessage>,
    },
    LoadMessages {
        limit: u32,
        /// Asks for the rows before this one, instead of the newest.
        #[serde(skip_serializing_if = "Option::is_none")]
        before: Option<String>,
    },
    SaveMessage {
        message: UiMessage,
        /// The row that it follows.
        #[serde(skip_serializing_if = "Option::is_none")]
        after: Option<String>,
    },
    DeleteMessage {
        message_id: String,
    },
    DeleteThread,
    WatchThread,
    Ping,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Trigger {
    SubmitMessage,
    RegenerateMessage,
}
