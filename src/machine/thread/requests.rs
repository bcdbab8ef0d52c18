//! A thread's requests to the backend, from when they are wanted until they are answered.
//!
//! One that changes the server is held until the journal has the thread as it is now, so that a
//! crash cannot forget it. One that is denied for its credentials did nothing, so it is held again
//! while the host renews those, and spends no attempt.

use std::sync::Arc;

use super::barrier::WriteBarrier;
use crate::content::{IntoList, UiMessage};
use crate::machine::env::Env;
use crate::machine::protocol::{
    Code, Effect, Failure, MessageId, Millis, Operation, Request, RequestId, Settings,
};

/// Some servers never acknowledge a join, and reads are waiting.
const WATCH_TIMEOUT_MS: Millis = 2_000;

/// `fetch` tells nothing of an upload's progress, so time is allowed for one at 64 kbit/s.
const UPLOAD_BYTES_PER_MS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Start,
    Probe,
    /// Asks whether a turn is running that we know nothing of.
    Discover,
    Read,
    Save {
        id: MessageId,
        segment: Option<usize>,
    },
    Pending,
    Watch,
    Contact,
}

#[derive(Clone, Debug)]
struct Outgoing {
    id: RequestId,
    purpose: Purpose,
    progress: Progress,
    /// Kept for as long as it may have to be sent, or sent again.
    request: Option<Arc<Request>>,
    /// Why the server turned it down, if it has been sent once and refused for its credentials.
    denial: Option<Failure>,
}

#[derive(Clone, Copy, Debug)]
enum Progress {
    /// Waits for the journal write with this number.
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

#[derive(Clone, Debug, Default)]
pub struct Requests(Vec<Outgoing>);

impl Purpose {
    pub fn changes_server(&self) -> bool {
        matches!(self, Self::Start | Self::Save { .. } | Self::Pending)
    }

    pub fn is_save(&self) -> bool {
        matches!(self, Self::Save { .. })
    }

    pub fn saves(&self, message: &MessageId) -> bool {
        matches!(self, Self::Save { id, .. } if id == message)
    }
}

impl Outgoing {
    fn is_sent(&self) -> bool {
        matches!(self.progress, Progress::Sent { .. })
    }

    fn hold(&mut self, barrier: &mut WriteBarrier) {
        let write = if self.purpose.changes_server() { barrier.require_write() } else { 0 };
        self.progress = Progress::Held(write);
    }

    fn send(&mut self, env: &mut Env) {
        let may_repeat = env.renewal().is_offered() && self.denial.is_none();
        let request = if may_repeat { self.request.clone() } else { self.request.take() };
        let Some(request) = request else { return };
        let patience = patience_for(&request, env.settings());
        env.emit(Effect::Request { thread_id: env.thread_id().into(), id: self.id, request });
        self.progress =
            Progress::Sent { moved: env.steady(), patience, renewals: env.renewal().count() };
    }

    /// Time in which it may have been waiting for a connection does not count.
    fn deadline(&self, env: &Env) -> Option<Millis> {
        let Progress::Sent { moved, patience, .. } = self.progress else { return None };
        let crowded_at = env.network().crowded_at();
        Some(patience + if self.purpose == Purpose::Watch { moved } else { moved.max(crowded_at) })
    }
}

/// To abort a start or a save leaves its fate unknown, and a server may hold back its headers
/// until the model speaks. So those are given as long as a turn.
fn patience_for(request: &Request, settings: &Settings) -> Millis {
    let bytes = match request {
        Request::StartTurn { messages: posted, .. } => {
            posted.messages.iter().map(UiMessage::weight).fold(0, usize::saturating_add)
        }
        Request::SaveMessage { message, .. } => message.weight(),
        Request::WatchThread => return WATCH_TIMEOUT_MS.min(settings.request_timeout_ms),
        _ => return settings.request_timeout_ms,
    };
    settings.request_timeout_ms.max(settings.longest_turn_ms)
        + (bytes / UPLOAD_BYTES_PER_MS) as Millis
}

impl Requests {
    pub fn add(
        &mut self,
        env: &mut Env,
        barrier: &mut WriteBarrier,
        purpose: Purpose,
        request: Request,
    ) -> RequestId {
        let (id, progress) = (env.next_request(), Progress::Held(0));
        let mut outgoing =
            Outgoing { id, purpose, progress, request: Some(Arc::new(request)), denial: None };
        outgoing.hold(barrier);
        self.0.push(outgoing);
        id
    }

    /// Sends those that need wait no longer.
    pub fn release(&mut self, env: &mut Env, barrier: &WriteBarrier) {
        for outgoing in self.0.iter_mut() {
            if matches!(outgoing.progress, Progress::Held(write) if barrier.is_past(env, write))
                && !env.renewal().is_running()
            {
                outgoing.send(env);
            }
            if let Some(deadline) = outgoing.deadline(env) {
                env.reached(deadline);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any(&self, wanted: &dyn Fn(&Purpose) -> bool) -> bool {
        self.0.iter().any(|outgoing| wanted(&outgoing.purpose))
    }

    pub fn has(&self, purpose: &Purpose) -> bool {
        self.any(&|other| other == purpose)
    }

    pub fn has_sent(&self, id: RequestId) -> bool {
        self.0.iter().any(|outgoing| outgoing.id == id && outgoing.is_sent())
    }

    pub fn purpose_of(&self, id: RequestId) -> Option<&Purpose> {
        self.0.iter().find(|outgoing| outgoing.id == id).map(|outgoing| &outgoing.purpose)
    }

    fn find_mut(&mut self, id: RequestId) -> Option<&mut Outgoing> {
        self.0.iter_mut().find(|outgoing| outgoing.id == id)
    }

    pub fn forget(&mut self, id: RequestId) {
        self.0.retain(|outgoing| outgoing.id != id);
    }

    /// The first that would change the server, and has not gone out.
    pub fn first_held_change(&self) -> Option<(RequestId, Purpose)> {
        let held =
            self.0.iter().find(|outgoing| outgoing.purpose.changes_server() && !outgoing.is_sent());
        held.map(|held| (held.id, held.purpose.clone()))
    }

    /// Aborts a request, and never repeats it. An answer that comes all the same is still taken.
    pub fn abort(&mut self, env: &mut Env, id: RequestId) {
        match self.find_mut(id) {
            Some(outgoing) if outgoing.is_sent() => outgoing.request = None,
            _ => self.forget(id),
        }
        env.emit(Effect::Abort(id));
    }

    /// Aborts a request or its stream, and ignores whatever still comes of it.
    pub fn hang_up(&mut self, env: &mut Env, id: RequestId) {
        self.forget(id);
        env.emit(Effect::Abort(id));
    }

    pub fn hang_up_on(&mut self, env: &mut Env, which: fn(&Purpose) -> bool) {
        while let Some(outgoing) = self.0.iter().find(|outgoing| which(&outgoing.purpose)) {
            self.hang_up(env, outgoing.id);
        }
    }

    /// Some of its answer has arrived.
    pub fn note_progress(&mut self, env: &Env, id: RequestId) {
        if let Some(Outgoing { progress: Progress::Sent { moved, .. }, .. }) = self.find_mut(id) {
            *moved = env.steady();
        }
    }

    /// The first that has shown no progress for too long.
    pub fn first_late(&self, env: &Env) -> Option<RequestId> {
        let is_late =
            |outgoing: &&Outgoing| outgoing.deadline(env).is_some_and(|time| time <= env.steady());
        self.0.iter().find(is_late).map(|late| late.id)
    }

    /// Holds a denied request until the credentials are renewed. False if the failure stands.
    pub fn pause_for_renewal(
        &mut self,
        env: &mut Env,
        barrier: &mut WriteBarrier,
        id: RequestId,
        failure: &Failure,
    ) -> bool {
        let Some(outgoing) = self.find_mut(id) else { return false };
        let Progress::Sent { renewals, .. } = outgoing.progress else { return false };
        if failure.code != Code::Auth || outgoing.request.is_none() || env.renewal().has_failed() {
            return false;
        }
        // If it went out before the last renewal, the present credentials have not been tried.
        if renewals == env.renewal().count() && !env.renewal().is_running() {
            env.renewal_mut().begin();
            env.setback(Operation::Auth, None, failure);
            env.emit(Effect::RenewAuth);
        }
        outgoing.hold(barrier);
        outgoing.denial = Some(failure.clone());
        true
    }

    pub fn held(&self) -> Vec<RequestId> {
        self.0.iter().filter(|outgoing| !outgoing.is_sent()).map(|held| held.id).into_list()
    }

    /// Ends the pause of a held request. Returns its denial, if that stands.
    pub fn end_pause(
        &mut self,
        barrier: &mut WriteBarrier,
        id: RequestId,
        is_renewed: bool,
    ) -> Option<Failure> {
        let outgoing = self.find_mut(id)?;
        let denial = outgoing.denial.clone().filter(|_| !is_renewed);
        if denial.is_none() {
            // Another tab may have taken over during the pause.
            outgoing.hold(barrier);
        }
        denial
    }
}
