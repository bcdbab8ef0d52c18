//! What a snapshot says of a message besides its content, and of the thread.

use super::save_status::{Standing, save_status};
use crate::content::Outcome;
use crate::machine::env::{Env, Link};
use crate::machine::journal::Journal;
use crate::machine::model::{Conversation, Message, STOPPED_UNSENT};
use crate::machine::protocol::{Connection, MessageStatus, Status, ThreadState, VersionMark};
use crate::machine::thread::Thread;
use crate::machine::turn::{Turn, Turns};

/// What the view reads besides the thread.
pub struct Sources<'a> {
    pub turns: &'a Turns,
    pub journal: &'a Journal,
    pub title: Option<&'a String>,
    pub access: Standing,
    /// Whether the host is running a tool, or deciding if a reply goes on.
    pub is_host_busy: bool,
    /// Whether another tab is reading the store for this one.
    pub is_mirrored: bool,
}

impl Sources<'_> {
    pub(super) fn status_at(
        &self,
        env: &Env,
        messages: &Conversation,
        index: usize,
    ) -> MessageStatus {
        let (message, versions) = (&messages[index], messages.versions_of(index));
        let count = versions.len();
        let number = versions.iter().position(|version| *version == index).filter(|_| count > 1);
        let mut status = self.status_alone(env, message);
        status.version = number.map(|index| VersionMark { index, count });
        status.queued = self
            .turns
            .is_queued(message.id(), env.is_online() && !self.is_host_busy)
            .then_some(true);
        status
    }

    /// What can be said of a message without looking at the others.
    pub(super) fn status_alone(&self, env: &Env, message: &Message) -> MessageStatus {
        let header = message.header();
        MessageStatus {
            server_id: header.row_id.clone(),
            outcome: match header.unsent.as_deref() {
                Some(STOPPED_UNSENT) => Outcome::Stopped,
                Some(_) => Outcome::Failed,
                None => header.outcome,
            },
            save: self.access.restrict(save_status(env, self.journal, message)),
            version: None,
            queued: None,
            received: header.received.clone(),
            summary: header.summary.clone().filter(|_| !message.is_streaming()),
        }
    }

    /// `has_loaded` says that it has been shown as loaded, which a change of owner does not undo.
    pub(super) fn state(&self, env: &Env, thread: &Thread, has_loaded: bool) -> ThreadState {
        let is_reconnecting = env.link() == Link::Down
            || env.renewal().is_running()
            || thread.reads.is_retrying()
            || self.turns.any(&Turn::is_reconnecting);
        // A mirror cannot read what the device lacks until the owner's turn has ended.
        let has_all_it_can_get = !thread.coverage.has_older() || self.turns.is_running();
        let has_been_read =
            thread.reads.has_ended_once() || (self.is_mirrored && has_all_it_can_get);
        ThreadState {
            status: self.generation_status(thread),
            connection: match (env.is_online(), is_reconnecting) {
                (false, _) => Connection::Offline,
                (true, true) => Connection::Reconnecting,
                (true, false) => Connection::Online,
            },
            loading: !(has_loaded || (self.journal.is_out_of_the_way() && has_been_read)),
            has_older: thread.coverage.has_older(),
            title: self.title.cloned(),
            metadata: thread.coverage.metadata().cloned(),
            error: thread.error.get().or(thread.access.refusal()).cloned(),
        }
    }

    fn generation_status(&self, thread: &Thread) -> Status {
        let has_content = |reply: &Message| {
            reply.is_visible() && !(reply.header().tools.round > 0 && reply.is_untouched())
        };
        let is_streaming = |turn: &Turn| {
            turn.is_running() && thread.messages.find(&turn.record().reply).is_some_and(has_content)
        };
        match self.turns.is_running() {
            true if self.turns.any(&is_streaming) => Status::Streaming,
            true => Status::Submitted,
            false if thread.error.has_turn_failed() => Status::Error,
            false => Status::Ready,
        }
    }
}
