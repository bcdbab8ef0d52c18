//! A thread's calls to the backend, from when they are wanted until they are answered.

use super::custody::Stage;
use super::env::Env;
use super::message::Message;
use super::thread::Thread;
use super::{Answer, CallId, Code, Effect, Failure, Millis, Request, Settings, Subject};

/// Some servers never acknowledge a join, and reads are waiting.
const WATCH_TIMEOUT_MS: Millis = 2_000;

/// `fetch` tells nothing of an upload's progress, so time is allowed for one at 64 kbit/s.
const UPLOAD_BYTES_PER_MS: usize = 8;

/// A browser has six connections to a host over HTTP/1.1, and the app may hold some itself.
pub const CROWD_OF_STREAMS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Start,
    Probe,
    Scout,
    Read,
    Save { id: String, segment: Option<usize> },
    Errand,
    Watch,
    Contact,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: CallId,
    pub purpose: Purpose,
    pub progress: Progress,
    /// Kept for as long as it may have to be sent, or sent again.
    pub request: Option<Request>,
    /// Why the server turned it down, if it has been sent once and refused for its credentials.
    pub denial: Option<Failure>,
}

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Waits for the journal write with this number, so that a crash cannot forget the call.
    Held(u32),
    Sent {
        /// When it last showed progress.
        moved: Millis,
        /// How long it may show none.
        patience: Millis,
        /// How many renewals of the credentials there had been.
        renewals: u32,
    },
}

impl Purpose {
    pub fn changes_server(&self) -> bool {
        matches!(self, Self::Start | Self::Save { .. } | Self::Errand)
    }

    pub fn saves(&self, message: &str) -> bool {
        matches!(self, Self::Save { id, .. } if id == message)
    }
}

impl Call {
    pub fn is_sent(&self) -> bool {
        matches!(self.progress, Progress::Sent { .. })
    }

    fn send(&mut self, env: &mut Env, thread_id: &str) {
        let may_repeat = env.config.can.renew_auth && self.denial.is_none();
        let request = if may_repeat { self.request.clone() } else { self.request.take() };
        let Some(request) = request else { return };
        let patience = patience_for(&request, &env.config.settings);
        env.effects.push(Effect::Call { thread_id: thread_id.to_owned(), call: self.id, request });
        let (moved, renewals) = (env.now.steady, env.renewal.count);
        self.progress = Progress::Sent { moved, patience, renewals };
    }

    /// Time in which it may have been waiting for a connection does not count.
    fn deadline(&self, env: &Env) -> Option<Millis> {
        let Progress::Sent { moved, patience, .. } = self.progress else { return None };
        let since = if self.purpose == Purpose::Watch { moved } else { moved.max(env.crowded_at) };
        Some(since + patience)
    }
}

/// To abort a start or a save leaves its fate unknown, and a server may hold back its headers
/// until the model speaks. So those are given as long as a turn.
fn patience_for(request: &Request, settings: &Settings) -> Millis {
    let bytes = match request {
        Request::StartTurn { messages: posted, .. } => {
            posted.messages.iter().map(|it| it.bytes()).sum()
        }
        Request::SaveMessage { message, .. } => message.bytes(),
        Request::WatchThread => return WATCH_TIMEOUT_MS.min(settings.request_timeout_ms),
        _ => return settings.request_timeout_ms,
    };
    settings.request_timeout_ms.max(settings.longest_turn_ms)
        + (bytes / UPLOAD_BYTES_PER_MS) as Millis
}

impl Thread {
    /// A call that changes the server is made once the journal holds the thread as it is now.
    pub(super) fn call(&mut self, env: &mut Env, purpose: Purpose, request: Request) -> CallId {
        let (id, progress) = (env.next_call(), Progress::Held(0));
        self.calls.push(Call { id, purpose, progress, request: Some(request), denial: None });
        self.wait_for_journal(self.calls.len() - 1);
        id
    }

    pub(super) fn wait_for_journal(&mut self, index: usize) {
        let call = &mut self.calls[index];
        let write = if call.purpose.changes_server() { self.journal.require_write() } else { 0 };
        call.progress = Progress::Held(write);
    }

    pub(super) fn release_calls(&mut self, env: &mut Env) {
        for call in self.calls.iter_mut() {
            if matches!(call.progress, Progress::Held(write) if self.journal.is_past(env, write))
                && !env.renewal.is_running()
            {
                call.send(env, &self.id);
            }
            if let Some(deadline) = call.deadline(env) {
                env.reached(deadline);
            }
        }
    }

    /// Takes back the changes that have not gone out, as what they were decided on is changing.
    pub(super) fn recall_calls(&mut self, env: &mut Env) {
        self.recall_starts(env);
        self.recall_claims();
        let is_held = |call: &Call| call.purpose.changes_server() && !call.is_sent();
        while let Some(index) = self.calls.iter().position(is_held) {
            let Call { id, purpose, .. } = self.calls.remove(index);
            let is_its_message =
                |it: &&mut Message| purpose.saves(it.id()) && it.stage() == Stage::Writing;
            self.tree.iter_mut().filter(is_its_message).for_each(Message::recall_write);
            self.errands.iter_mut().for_each(|errand| _ = errand.call.take_if(|call| *call == id));
        }
    }

    pub(super) fn is_calling(&self, wanted: impl Fn(&Purpose) -> bool) -> bool {
        self.calls.iter().any(|call| wanted(&call.purpose))
    }

    pub(super) fn has_sent(&self, id: CallId) -> bool {
        self.calls.iter().any(|call| call.id == id && call.is_sent())
    }

    /// Aborts a call, and never repeats it. An answer that comes all the same is still taken.
    pub(super) fn abort(&mut self, env: &mut Env, id: CallId) {
        self.calls.retain_mut(|call| {
            call.request.take_if(|_| call.id == id);
            call.id != id || call.is_sent()
        });
        env.effects.push(Effect::Abort(id));
    }

    /// Aborts a call or its stream, and ignores whatever still comes of it.
    pub(super) fn hang_up(&mut self, env: &mut Env, id: CallId) {
        self.calls.retain(|call| call.id != id);
        env.effects.push(Effect::Abort(id));
    }

    pub(super) fn hang_up_on(&mut self, env: &mut Env, which: fn(&Purpose) -> bool) {
        while let Some(call) = self.calls.iter().find(|call| which(&call.purpose)) {
            self.hang_up(env, call.id);
        }
    }

    pub(super) fn call_off_scout(&mut self, env: &mut Env) {
        self.hang_up_on(env, |purpose| *purpose == Purpose::Scout);
    }

    /// Some of its answer has arrived.
    pub(super) fn call_moved(&mut self, env: &Env, id: CallId) {
        let call = self.calls.iter_mut().find(|call| call.id == id);
        if let Some(Call { progress: Progress::Sent { moved, .. }, .. }) = call {
            *moved = env.now.steady;
        }
    }

    pub(super) fn time_out_calls(&mut self, env: &mut Env) {
        let is_late =
            |call: &Call, env: &Env| call.deadline(env).is_some_and(|it| it <= env.now.steady);
        while let Some(id) = self.calls.iter().find(|it| is_late(it, env)).map(|call| call.id) {
            env.effects.push(Effect::Abort(id));
            let failure = Failure::new(Code::Unknown, "The server did not answer in time.");
            self.answered(env, id, Err(failure));
        }
    }

    pub(super) fn answered(&mut self, env: &mut Env, id: CallId, answer: Result<Answer, Failure>) {
        let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
        if answer.as_ref().is_err_and(|failure| self.pause_for_renewal(env, index, failure)) {
            return;
        }
        self.contact.is_wanted |= answer.as_ref().is_err_and(|it| it.code == Code::Unknown);
        match self.calls.remove(index).purpose {
            Purpose::Contact => self.contact_answered(env, id, answer.err()),
            Purpose::Start | Purpose::Probe => self.turn_call_answered(env, id, answer),
            Purpose::Scout => self.scout_answered(env, id, answer),
            Purpose::Read => self.page_arrived(env, answer.map(|it| it.value)),
            Purpose::Save { id, segment } => {
                self.write_answered(env, &id, segment, answer.map(|it| it.value));
            }
            Purpose::Errand => self.errand_answered(env, id, answer.err()),
            Purpose::Watch => {
                self.may_be_unjoined = answer.is_err();
                if let Err(failure) = answer
                    && failure.code != Code::Unknown
                {
                    env.setback(Subject::Connection, &self.id, None, &failure);
                }
            }
        }
    }
}
