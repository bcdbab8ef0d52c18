//! A thread's calls to the backend, from when they are wanted until they are answered.

use super::env::Env;
use super::thread::Thread;
use super::{Answer, CallId, Code, Effect, Failure, Millis, Request};

/// Some servers never acknowledge a join, and reads are waiting.
const WATCH_TIMEOUT_MS: Millis = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Start,
    Probe,
    Scout,
    Read,
    Save { id: String, segment: Option<usize> },
    Errand,
    Watch,
}

#[derive(Clone, Debug)]
pub struct Call {
    id: CallId,
    pub purpose: Purpose,
    progress: Progress,
}

#[derive(Clone, Debug)]
enum Progress {
    /// Waits for the journal write with this number, so that a crash cannot forget the call.
    Held(Box<Request>, u32),
    Sent {
        deadline: Millis,
    },
}

impl Thread {
    /// Makes a call that changes nothing on the server.
    pub(super) fn call(&mut self, env: &mut Env, purpose: Purpose, request: Request) -> CallId {
        let id = env.next_call();
        let progress = send(env, &self.id, id, request);
        self.calls.push(Call { id, purpose, progress });
        id
    }

    /// Makes a call once the journal holds the thread as it is now.
    pub(super) fn call_after_journal(
        &mut self,
        env: &mut Env,
        purpose: Purpose,
        request: Request,
    ) -> CallId {
        let id = env.next_call();
        let progress = Progress::Held(Box::new(request), self.journal.require_write());
        self.calls.push(Call { id, purpose, progress });
        id
    }

    pub(super) fn release_calls(&mut self, env: &mut Env) {
        for call in &mut self.calls {
            if matches!(call.progress, Progress::Held(_, write) if self.journal.is_past(write))
                && let Progress::Held(request, _) =
                    std::mem::replace(&mut call.progress, Progress::Sent { deadline: 0 })
            {
                call.progress = send(env, &self.id, call.id, *request);
            }
            if let Progress::Sent { deadline } = call.progress {
                env.reached(deadline);
            }
        }
    }

    pub(super) fn is_calling(&self, wanted: impl Fn(&Purpose) -> bool) -> bool {
        self.calls.iter().any(|call| wanted(&call.purpose))
    }

    pub(super) fn has_sent(&self, id: CallId) -> bool {
        self.calls.iter().any(|it| it.id == id && matches!(it.progress, Progress::Sent { .. }))
    }

    /// Aborts a call or its stream, and ignores whatever still comes of it.
    pub(super) fn hang_up(&mut self, env: &mut Env, id: CallId) {
        self.calls.retain(|call| call.id != id);
        env.effects.push(Effect::Abort(id));
    }

    pub(super) fn call_off_scout(&mut self, env: &mut Env) {
        if let Some(scout) = self.calls.iter().find(|call| call.purpose == Purpose::Scout) {
            self.hang_up(env, scout.id);
        }
    }

    pub(super) fn time_out_calls(&mut self, env: &mut Env) {
        let is_late = |call: &&Call, now| matches!(call.progress, Progress::Sent { deadline } if deadline <= now);
        while let Some(id) =
            self.calls.iter().find(|it| is_late(it, env.now.steady)).map(|it| it.id)
        {
            env.effects.push(Effect::Abort(id));
            let failure = Failure::new(Code::Unknown, "The server did not answer in time.");
            self.answered(env, id, Err(failure));
        }
    }

    pub(super) fn answered(&mut self, env: &mut Env, id: CallId, answer: Result<Answer, Failure>) {
        let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
        match self.calls.remove(index).purpose {
            Purpose::Start | Purpose::Probe => self.turn_call_answered(env, id, answer),
            Purpose::Scout => self.scout_answered(env, id, answer),
            Purpose::Read => self.page_arrived(env, answer.map(|it| it.value)),
            Purpose::Save { id, segment } => {
                self.write_answered(env, &id, segment, answer.map(|it| it.value));
            }
            Purpose::Errand => self.errand_answered(env, id, answer.err()),
            Purpose::Watch => {}
        }
    }
}

fn send(env: &mut Env, thread_id: &str, call: CallId, request: Request) -> Progress {
    let timeout = match request {
        Request::WatchThread => WATCH_TIMEOUT_MS.min(env.config.settings.request_timeout_ms),
        _ => env.config.settings.request_timeout_ms,
    };
    env.effects.push(Effect::Call { thread_id: thread_id.to_owned(), call, request });
    Progress::Sent { deadline: env.now.steady + timeout }
}
