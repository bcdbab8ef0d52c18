//! What can go wrong with one request.

use replykeep::machine::{Code, Request};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Start,
    Resume,
    Stop,
    Read,
    SavePrompt,
    SaveReply,
    Delete,
    Recover,
    Watch,
    Ping,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// Lets this request through, so that a later one can be hit.
    Spare,
    /// Nothing is done, and this is the error.
    Refuse(Code),
    /// The same, with this HTTP status.
    Status(Code, u32),
    /// Nothing is done, and the server asks us to wait this long.
    Throttle(i64),
    /// It is done, but the answer is lost.
    LoseAnswer,
    Hang,
    /// Nothing is done, and this is the answer.
    Lie(Value),
    /// Nothing is done, and this is the response stream.
    Stream(Vec<u8>),
    /// Nothing is done, and the response stream has a comment every second for ten minutes.
    Heartbeats,
    /// A read shows the rows as they were this long ago.
    Stale(i64),
    /// It is done now, and answered this much later.
    Slow(i64),
}

impl Route {
    pub fn of(request: &Request) -> Self {
        match request {
            Request::StartTurn { .. } => Self::Start,
            Request::ResumeTurn { .. } => Self::Resume,
            Request::StopTurn { .. } => Self::Stop,
            Request::LoadMessages { .. } => Self::Read,
            Request::SaveMessage { message, .. } => match message.role {
                replykeep::content::Role::Assistant => Self::SaveReply,
                _ => Self::SavePrompt,
            },
            Request::DeleteMessage { .. } | Request::DeleteThread => Self::Delete,
            Request::RecoverReply { .. } => Self::Recover,
            Request::WatchThread => Self::Watch,
            Request::Ping => Self::Ping,
        }
    }
}
