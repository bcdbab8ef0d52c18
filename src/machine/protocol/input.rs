//! Everything that can happen to the machine.

use serde::Deserialize;

use super::failure::Failure;
use super::ids::{LockId, RequestId};
use super::record::{Record, Written};
use super::time::Millis;
use crate::content::Json;

#[derive(Debug)]
pub enum Input<'a> {
    Start,
    /// The account's own records, and each thread's id with the record that it is listed by.
    Listed {
        since: Millis,
        result: Result<Vec<(String, Record)>, Failure>,
    },
    Thread(&'a str, ThreadInput<'a>),
    /// Opens a thread of which nothing is kept, on the device or in the store.
    OpenTemporary(&'a str),
    /// With the ticket that [`super::Effect::Report`] will quote.
    Account(AccountCommand, u32),
    Purged(Result<(), Failure>),
    /// What another tab has broadcast.
    Heard(&'a str),
    /// Whether the host has renewed its credentials.
    Renewed(bool),
    Signal(Signal),
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    Online,
    Offline,
    Visible,
    Hidden,
    /// The client is being disposed. Only the journal is still at work after this.
    Closing,
    /// The backend's channel for pushed events has come up.
    Connected,
    Disconnected,
}

#[derive(Debug)]
pub enum ThreadInput<'a> {
    /// A `Command` as JSON, and the ticket that [`super::Effect::Settle`] will quote.
    Command(&'a str, u32),
    Answer(RequestId, Result<Answer, Failure>),
    /// Some of a request's answer has arrived, and the rest is on its way.
    Progress(RequestId),
    Bytes(RequestId, &'a [u8]),
    /// An event from a stream that the backend decodes itself.
    Event(RequestId, Json),
    StreamEnded(RequestId),
    Push(Push),
    /// The backend has heard that the store's rows changed.
    Changed,
    /// The records of the thread's last messages, whose headers come first and in order.
    JournalFirstPage(Vec<Record>),
    JournalLoaded(Result<Vec<Record>, Failure>),
    JournalWritten(u32, Written),
    Lock(LockId, LockEvent),
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LockEvent {
    /// Another tab has it, and this one is in the queue.
    Taken,
    Granted,
    Stolen,
    /// There are no locks, as on an insecure page.
    Unsupported,
}

impl ThreadInput<'_> {
    pub fn opens_thread(&self) -> bool {
        matches!(self, Self::Command(..) | Self::Push(_) | Self::Changed)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub value: Json,
    /// Whether a stream came with it, whose contents will follow under the same id.
    pub has_stream: bool,
}

/// Events that the server sent outside any response.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Push {
    /// The server's name for the turn.
    pub turn_key: String,
    /// Counts a turn's pushes from 0, if the server does. It exposes repeats and gaps.
    pub seq: Option<u32>,
    /// Changes whenever the server starts `seq` again, as after a restart.
    pub epoch: Option<String>,
    /// True if the server began this turn by itself, so that it answers no prompt of ours.
    pub unprompted: Option<bool>,
    /// An empty list is a heartbeat.
    #[cfg_attr(test, ts(type = "ReplyEvent[]"))]
    pub events: Vec<Json>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AccountCommand {
    ListUnsaved,
    /// Of this thread, or of all.
    DropCopies(Option<String>),
    Logout,
}

impl AccountCommand {
    pub fn is_drop(&self) -> bool {
        matches!(self, Self::DropCopies(_))
    }
}
