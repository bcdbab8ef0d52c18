//! Requests that carry no content, and are repeated until the server acknowledges them.

use serde::{Deserialize, Serialize};

use super::barrier::WriteBarrier;
use super::requests::{Purpose, Requests};
use crate::machine::env::Env;
use crate::machine::model::Conversation;
use crate::machine::protocol::{
    Code, Failure, MessageId, Millis, Moment, Next, Operation, Request, RequestId, RowId, Step,
    TurnId, TurnKey, Wait,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    Cancel {
        turn_id: Option<TurnId>,
        turn_key: Option<TurnKey>,
        prompt: Option<RowId>,
        reply: MessageId,
    },
    DeleteRow(RowId),
    DeleteThread,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingRequest {
    task: Task,
    since: Moment,
    /// Whether its last attempt has had no clear answer.
    #[serde(default, rename = "inDoubt")]
    is_in_doubt: bool,
    /// The request that it waits for: its own, or the start of the turn that it is to cancel.
    #[serde(skip)]
    awaits: Option<RequestId>,
    #[serde(skip)]
    failures: u32,
    #[serde(skip)]
    due: Millis,
    /// Unlike the count of failures, this outlasts a wake-up.
    #[serde(skip)]
    has_failed: bool,
    /// What the server answered to the last attempt, if it is known that that did nothing.
    #[serde(skip)]
    refusal: Option<Failure>,
    /// Whether the request that it waits for is a read, made before a thread is deleted again.
    #[serde(skip)]
    is_reading: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PendingRequests(Vec<PendingRequest>);

/// The count of failures of one that has been given up until the next wake-up.
const RESTING: u32 = u32::MAX;

impl PendingRequest {
    pub fn task(&self) -> &Task {
        &self.task
    }

    fn is_cancel(&self) -> bool {
        matches!(self.task, Task::Cancel { .. })
    }

    pub fn is_resting(&self) -> bool {
        self.failures == RESTING
    }

    /// What it is doing, how often that has failed, and when it goes on.
    pub fn job(&self) -> (Step, u32, Next) {
        let step = if self.is_cancel() { Step::Stop } else { Step::Delete };
        match self.failures {
            RESTING => (step, 0, Next::After(Wait::Wake)),
            failures => (step, failures, Next::At(self.due)),
        }
    }

    fn request(&self, env: &Env) -> Request {
        match &self.task {
            Task::Cancel { turn_id, turn_key, prompt, .. } => Request::StopTurn {
                turn_id: turn_id.as_ref().map(String::from),
                turn_key: turn_key.as_ref().map(String::from),
                message_id: prompt.as_ref().map(String::from),
            },
            Task::DeleteRow(row) => Request::DeleteMessage { message_id: row.into() },
            Task::DeleteThread if self.is_reading => {
                Request::LoadMessages { limit: env.settings().page_size, before: None }
            }
            Task::DeleteThread => Request::DeleteThread,
        }
    }

    /// False if it is given up for good.
    fn fail(&mut self, env: &mut Env, operation: Operation, failure: &Failure) -> bool {
        if failure.code == Code::Gone || (failure.code == Code::Unsupported && self.is_cancel()) {
            return false;
        }
        self.has_failed = true;
        self.is_in_doubt &= failure.code == Code::Unknown;
        self.refusal = (failure.code != Code::Unknown).then(|| failure.clone());
        if env.spend_attempt(&mut self.failures) && failure.may_pass() {
            self.due = env.backoff(self.failures, Some(failure));
            env.setback(operation, None, failure);
            return true;
        }
        env.fail(operation, failure);
        self.failures = RESTING;
        // The next turn waits for a cancel, so only a deletion can rest until a wake-up.
        !self.is_cancel() && (failure.may_pass() || failure.code == Code::Auth)
    }
}

impl PendingRequests {
    pub fn all(&self) -> &[PendingRequest] {
        &self.0
    }

    pub fn is_stopping(&self) -> bool {
        self.0.iter().any(PendingRequest::is_cancel)
    }

    /// Whether a row is being deleted, and that has not been given up.
    pub fn is_deleting_rows(&self) -> bool {
        self.0
            .iter()
            .any(|pending| matches!(pending.task, Task::DeleteRow(_)) && !pending.is_resting())
    }

    pub fn thread_deletion(&self) -> Option<&PendingRequest> {
        self.0.iter().find(|pending| matches!(pending.task, Task::DeleteThread))
    }

    pub fn is_deletion_in_doubt(&self) -> bool {
        self.thread_deletion().is_some_and(|deletion| deletion.is_in_doubt)
    }

    /// A task that is asked for again is owed, whatever came of the last attempt.
    pub fn add(&mut self, env: &Env, task: Task) {
        if let Some(pending) = self.0.iter_mut().find(|pending| pending.task == task) {
            pending.is_in_doubt = false;
        } else {
            self.0.push(PendingRequest {
                task,
                since: env.now(),
                awaits: None,
                failures: 0,
                due: 0,
                has_failed: false,
                refusal: None,
                is_in_doubt: false,
                is_reading: false,
            });
        }
    }

    pub fn delete_row(&mut self, env: &Env, row: RowId) {
        if env.policy().can_delete_rows && env.policy().has_store {
            self.add(env, Task::DeleteRow(row));
        }
    }

    pub fn delete_rows(&mut self, env: &Env, rows: Vec<RowId>) {
        for row in &rows {
            self.delete_row(env, row.clone());
        }
    }

    fn retain(&mut self, is_kept: &mut dyn FnMut(&PendingRequest) -> bool) {
        self.0.retain(is_kept);
    }

    pub fn keep_only_thread_deletion(&mut self) {
        self.retain(&mut |pending| matches!(pending.task, Task::DeleteThread));
    }

    /// Takes another tab's in place of these.
    pub fn replace(&mut self, env: &Env, recorded: &[PendingRequest]) {
        self.0 = recorded.to_vec();
        for pending in self.0.iter_mut() {
            pending.since.rebase(env.now());
        }
    }

    /// The cancel that was added last waits for the answer to its turn's start, which names the turn.
    pub fn await_start(&mut self, start: Option<RequestId>) {
        if let Some(cancel) = self.0.last_mut() {
            cancel.awaits = start;
        }
    }

    /// Returns the reply of the cancel that waited for this start, if the turn has got a key.
    pub fn start_answered(
        &mut self,
        start: RequestId,
        key: Option<&TurnKey>,
    ) -> Option<&MessageId> {
        let pending = self.0.iter_mut().find(|pending| pending.awaits == Some(start))?;
        pending.awaits = None;
        let Task::Cancel { turn_key, reply, .. } = &mut pending.task else { return None };
        *turn_key = Some(key?.clone());
        Some(reply)
    }

    /// This request, or any, will not be answered.
    pub fn stop_awaiting(&mut self, request: Option<RequestId>) {
        for pending in self.0.iter_mut() {
            pending.awaits.take_if(|awaited| request.is_none_or(|request| request == *awaited));
        }
    }

    pub fn advance(
        &mut self,
        env: &mut Env,
        messages: &Conversation,
        requests: &mut Requests,
        barrier: &mut WriteBarrier,
    ) {
        // A version may have come back, or a server may have given its id to its successor.
        let is_in_use = |row: &str| messages.iter().any(|message| message.needs_row(row));
        self.retain(
            &mut |pending| !matches!(&pending.task, Task::DeleteRow(row) if is_in_use(row)),
        );
        // A deletion that overtook a write, or a turn that is being stopped, would be undone by it.
        let is_writing = requests.any(&Purpose::is_save) || self.is_stopping();
        for pending in self.0.iter_mut() {
            let is_ready = pending.awaits.is_none()
                && pending.failures < env.settings().max_attempts
                && (pending.is_cancel() || !is_writing);
            if is_ready && env.is_online() && env.reached(pending.due) {
                pending.is_reading =
                    pending.is_in_doubt && matches!(pending.task, Task::DeleteThread);
                pending.is_in_doubt = true;
                pending.awaits =
                    Some(requests.add(env, barrier, Purpose::Pending, pending.request(env)));
            }
        }
    }

    /// Returns its task if it is done. `is_begun_again` says whether the answer to a read shows
    /// that a thread's deletion has worked, and that another would take what has been said since.
    pub fn answered(
        &mut self,
        env: &mut Env,
        request: RequestId,
        failure: Option<&Failure>,
        is_begun_again: bool,
    ) -> Option<Task> {
        let index = self.0.iter().position(|pending| pending.awaits == Some(request))?;
        let pending = &mut self.0[index];
        pending.awaits = None;
        if pending.is_reading && !(std::mem::take(&mut pending.is_in_doubt) && is_begun_again) {
            return None;
        }
        let operation = if pending.is_cancel() { Operation::Stop } else { Operation::Delete };
        match failure {
            Some(failure) if pending.fail(env, operation, failure) => return None,
            None if pending.has_failed => env.recovered(operation, None),
            _ => {}
        }
        Some(self.0.remove(index).task).filter(|_| failure.is_none())
    }

    /// The next turn waits for a cancel that may yet arrive, but not for another try at one.
    pub fn give_up_refused_stops(&mut self, env: &mut Env) {
        self.retain(&mut |pending| {
            let is_at_rest = pending.is_cancel() && pending.awaits.is_none();
            let Some(refusal) = pending.refusal.as_ref().filter(|_| is_at_rest) else {
                return true;
            };
            env.fail(Operation::Stop, refusal);
            false
        });
    }

    pub fn wake(&mut self, env: &Env) {
        self.retain(&mut |pending| {
            !(pending.is_cancel() && pending.awaits.is_none() && env.outlasts_turn(pending.since))
        });
        for pending in self.0.iter_mut() {
            pending.failures = 0;
            pending.due = 0;
        }
    }
}
