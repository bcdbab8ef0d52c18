//! The host's callbacks: which it has, what they are told, and which of them are still running.

use serde::{Deserialize, Serialize};

use super::env::Env;
use super::listing::Listing;
use super::message::Origin;
use super::thread::Thread;
use super::transfer::ThreadExport;
use super::{Effect, Outcome};
use crate::content::{Json, Object, Part, UiMessage};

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

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Callback {
    /// Answered by [`super::Command::Returned`].
    ToolCall(Part),
    /// Should the reply with this id go on? Answered by [`super::Command::Decided`].
    Continue(String),
    Data(#[cfg_attr(test, ts(type = "MessagePart"))] Object),
    Finish {
        message: UiMessage,
        outcome: Outcome,
        /// The finish reason and the usage, for a message that is not on screen.
        summary: Option<Json>,
    },
    /// For the command with this ticket.
    Exported {
        ticket: u32,
        thread: ThreadExport,
    },
    /// `None` for a thread that is empty or deleted.
    Listed(Option<Listing>),
    /// Every thread on the device has been listed. It names no thread.
    AllListed,
}

#[derive(Clone, Debug, Default)]
pub struct Hooks {
    pub wanted: Wanted,
    pub claims: Vec<Claim>,
    /// The reply about which the host is deciding.
    pub asked: Option<String>,
    /// Whether a call has been answered since it was asked.
    pub has_news: bool,
}

/// A call that this tab is running, or is about to.
#[derive(Clone, Debug)]
pub struct Claim {
    pub call: String,
    /// Kept until the journal write with the claim is done.
    pub part: Option<Part>,
    pub write: u32,
}

impl Hooks {
    pub fn is_busy(&self) -> bool {
        !self.claims.is_empty() || self.asked.is_some()
    }
}

impl Env {
    pub fn call_back(&mut self, thread_id: &str, callback: Callback) {
        self.effects.push(Effect::CallBack(thread_id.to_owned(), Box::new(callback)));
    }
}

impl Thread {
    pub(super) fn tell_data(&mut self, env: &mut Env, reply: usize, part: Object) {
        self.tree[reply].data_told += 1;
        env.call_back(&self.id, Callback::Data(part));
    }

    pub(super) fn tell_finish(&self, env: &mut Env, reply: usize) {
        let reply = &self.tree[reply];
        let outcome = reply.header.outcome;
        let is_answer = outcome == Outcome::Complete && reply.header.origin == Origin::Own;
        if self.hooks.wanted.finish && (is_answer || !reply.body.is_blank()) {
            let (message, summary) = ((*reply.body).clone(), reply.header.summary.clone());
            env.call_back(&self.id, Callback::Finish { message, outcome, summary });
        }
    }
}
