//! Calls that carry no content, and are repeated until the server acknowledges them.

use serde::{Deserialize, Serialize};

use super::calls::Purpose;
use super::env::Env;
use super::inspection::{Inspection, Next, Step, Wait};
use super::thread::Thread;
use super::{CallId, Code, Failure, Millis, Moment, NoticeKind, Request, Subject};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    Cancel {
        turn_id: Option<String>,
        turn_key: Option<String>,
        prompt: Option<String>,
        reply: String,
    },
    DeleteRow(String),
    DeleteThread,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errand {
    pub task: Task,
    pub since: Moment,
    /// The call that it waits for: its own, or the start of the turn that it is to cancel.
    #[serde(skip)]
    pub call: Option<CallId>,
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
}

impl Errand {
    pub fn is_cancel(&self) -> bool {
        matches!(self.task, Task::Cancel { .. })
    }

    /// Whether it is deleting a row, and has not been given up.
    pub fn is_deleting(&self) -> bool {
        matches!(self.task, Task::DeleteRow(_)) && !self.is_resting()
    }

    /// Whether it has been given up until the next wake-up.
    pub fn is_resting(&self) -> bool {
        self.failures == u32::MAX
    }

    pub(super) fn inspect(&self, inspection: &mut Inspection) {
        let step = if self.is_cancel() { Step::Stop } else { Step::Delete };
        match self.failures {
            u32::MAX => inspection.add(step, None, 0, Next::After(Wait::Wake)),
            failures => inspection.add(step, None, failures, Next::At(self.due)),
        }
    }

    fn request(&self) -> Request {
        match self.task.clone() {
            Task::Cancel { turn_id, turn_key, prompt, .. } => {
                Request::StopTurn { turn_id, turn_key, message_id: prompt }
            }
            Task::DeleteRow(message_id) => Request::DeleteMessage { message_id },
            Task::DeleteThread => Request::DeleteThread,
        }
    }
}

impl Thread {
    pub(super) fn add_errand(&mut self, env: &Env, task: Task) {
        if !self.errands.iter().any(|errand| errand.task == task) {
            let (failures, due, has_failed) = Default::default();
            self.errands.push(Errand {
                task,
                since: env.now,
                call: None,
                failures,
                due,
                has_failed,
                refusal: None,
            });
        }
    }

    pub(super) fn delete_rows(&mut self, env: &Env, rows: Vec<String>) {
        for row in rows {
            if env.config.can.delete_message && env.config.facts.has_store() {
                self.add_errand(env, Task::DeleteRow(row));
            }
        }
    }

    pub(super) fn advance_errands(&mut self, env: &mut Env) {
        // A version may have come back, or a server may have given its id to its successor.
        let is_in_use = |row: &str| self.tree.iter().any(|it| it.needs_row(row));
        self.errands.retain(|it| !matches!(&it.task, Task::DeleteRow(row) if is_in_use(row)));
        // A deletion that overtook a write, or a turn that is being stopped, would be undone by it.
        let is_writing = self.is_calling(|purpose| matches!(purpose, Purpose::Save { .. }))
            || self.errands.iter().any(Errand::is_cancel);
        for index in 0..self.errands.len() {
            let errand = &self.errands[index];
            let is_ready = errand.call.is_none()
                && errand.failures < env.config.settings.max_attempts
                && (errand.is_cancel() || !is_writing);
            if is_ready && env.is_online() && env.reached(errand.due) {
                let call = self.call(env, Purpose::Errand, errand.request());
                self.errands[index].call = Some(call);
            }
        }
    }

    pub(super) fn errand_answered(
        &mut self,
        env: &mut Env,
        call: CallId,
        failure: Option<Failure>,
    ) {
        let Some(index) = self.errands.iter().position(|it| it.call == Some(call)) else { return };
        let errand = &mut self.errands[index];
        errand.call = None;
        let subject = if errand.is_cancel() { Subject::Stop } else { Subject::Delete };
        match failure {
            None => {
                if errand.has_failed {
                    env.recovered(subject, &self.id, None);
                }
                match errand.task.clone() {
                    Task::Cancel { prompt, reply, .. } => {
                        self.end_patience(prompt.iter().chain([&reply]));
                    }
                    Task::DeleteThread => self.deletion_acknowledged(env),
                    Task::DeleteRow(_) => {}
                }
            }
            Some(failure) if failure.code == Code::Gone => {}
            Some(failure) if failure.code == Code::Unsupported && errand.is_cancel() => {}
            Some(failure) => {
                errand.has_failed = true;
                errand.refusal = (failure.code != Code::Unknown).then(|| failure.clone());
                if env.spend_attempt(&mut errand.failures) && failure.may_pass() {
                    errand.due = env.backoff(errand.failures, Some(&failure));
                    return env.setback(subject, &self.id, None, &failure);
                }
                env.notify(NoticeKind::Error, &self.id, None, Some(&failure));
                // The next turn waits for a cancel, so only a deletion can rest until a wake-up.
                if !errand.is_cancel() && (failure.may_pass() || failure.code == Code::Auth) {
                    errand.failures = u32::MAX;
                    return;
                }
            }
        }
        self.errands.remove(index);
    }

    /// The next turn waits for a cancel that may yet arrive, but not for another try at one.
    pub(super) fn give_up_refused_stops(&mut self, env: &mut Env) {
        self.errands.retain(|errand| {
            let is_at_rest = errand.is_cancel() && errand.call.is_none();
            let refusal = errand.refusal.as_ref().filter(|_| is_at_rest);
            refusal.inspect(|it| env.notify(NoticeKind::Error, &self.id, None, Some(it))).is_none()
        });
    }

    pub(super) fn wake_errands(&mut self, env: &Env) {
        self.errands
            .retain(|it| !(it.is_cancel() && it.call.is_none() && env.outlasts_turn(it.since)));
        for errand in &mut self.errands {
            (errand.failures, errand.due) = (0, 0);
        }
    }
}
