//! The device's copy of a thread: first in line, and never in the way.
//!
//! Calls that change the server wait for the journal. If it fails or hangs they go ahead without
//! it, and the view says that the device has no copy.

mod records;
mod restore;

use super::env::Env;
use super::message::{Header, Message};
use super::thread::{Source, Thread};
use super::{Code, Effect, Failure, Millis, SaveState};
pub use records::{FORMAT_VERSION, Record, RecordKey, Write};

#[derive(Clone, Debug, Default)]
pub struct Journal {
    is_loaded: bool,
    /// When to stop waiting for the load or the write that is under way.
    deadline: Option<Millis>,
    issued: u32,
    ended: u32,
    required: u32,
    /// What the write under way removes, should it have to be repeated.
    clearing: Vec<RecordKey>,
    /// The thread's turns and errands, as last written.
    work: Option<String>,
    deltas_due: Option<Millis>,
    failure: Option<Failure>,
    failures: u32,
    retry_at: Millis,
}

/// How much of one message the journal holds.
#[derive(Clone, Debug, Default)]
pub struct DeviceCopy {
    header: Option<Header>,
    /// How many records of edits follow its content.
    edits: u32,
    committed: Option<Extent>,
    in_flight: Option<Extent>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Extent {
    SoFar,
    Final,
}

impl DeviceCopy {
    pub fn exists(&self) -> bool {
        self.committed.is_some()
    }

    pub fn outdate(&mut self) {
        self.committed = self.committed.and(Some(Extent::SoFar));
        self.in_flight = self.in_flight.and(Some(Extent::SoFar));
    }
}

impl Message {
    /// Assumes that the journal has nothing of it.
    pub(super) fn journal_anew(&mut self) {
        self.device = DeviceCopy::default();
        self.body.unjournaled.whole = true;
    }
}

impl Journal {
    pub fn is_out_of_the_way(&self) -> bool {
        self.is_loaded || self.failure.is_some()
    }

    /// Returns the number of the write that will hold the thread as it is now.
    pub fn require_write(&mut self) -> u32 {
        self.required = self.issued + 1;
        self.required
    }

    pub fn is_past(&self, write: u32) -> bool {
        self.ended >= write || self.failure.is_some()
    }

    /// For the first delta since the last write, returns when the next one is due.
    pub fn note_delta(&mut self, env: &Env) -> Option<Millis> {
        let due = env.now.steady + env.config.settings.journal_interval_ms;
        let is_first = self.deltas_due.is_none();
        Some(*self.deltas_due.get_or_insert(due)).filter(|_| is_first)
    }

    /// The page may be about to be frozen or closed.
    pub fn hurry(&mut self, env: &Env) {
        self.deltas_due = self.deltas_due.and(Some(env.now.steady));
    }

    pub fn retry_now(&mut self) {
        self.retry_at = 0;
    }

    /// The save state of a message for which the device is the store.
    pub fn save_state(&self, copy: &DeviceCopy, env: &Env) -> (SaveState, Option<String>) {
        match &self.failure {
            _ if copy.committed == Some(Extent::Final) => (SaveState::Confirmed, None),
            None => (SaveState::Pending, None),
            Some(it) if self.is_retrying(env) => (SaveState::Retrying, Some(it.message.clone())),
            Some(it) => (SaveState::Unsaved, Some(it.message.clone())),
        }
    }

    fn is_retrying(&self, env: &Env) -> bool {
        self.failures < env.config.settings.max_attempts
    }

    /// Out of attempts it sets no more timers, but still tries whenever the thread is busy anyway.
    fn may_start(&self, env: &mut Env) -> bool {
        let is_missing = self.failure.as_ref().is_some_and(|it| it.code == Code::Unsupported);
        if self.deadline.is_some() || is_missing {
            return false;
        }
        if self.is_retrying(env) {
            env.reached(self.retry_at)
        } else {
            self.retry_at <= env.now.steady
        }
    }

    fn start(&mut self, env: &mut Env, effect: Effect) {
        let deadline = env.now.steady + env.config.settings.journal_timeout_ms;
        env.reached(deadline);
        self.deadline = Some(deadline);
        env.effects.push(effect);
    }
}

impl Thread {
    pub(super) fn advance_loading(&mut self, env: &mut Env) {
        if self.journal.deadline.is_some_and(|deadline| deadline <= env.now.steady) {
            let failure = Failure::new(Code::Storage, "The device's storage does not answer.");
            self.journal_failed(env, failure);
        }
        if !self.journal.is_loaded && self.journal.may_start(env) {
            self.journal.start(env, Effect::LoadJournal { thread_id: self.id.clone() });
        }
    }

    pub(super) fn journal_loaded(&mut self, env: &mut Env, result: Result<Vec<Record>, Failure>) {
        match result {
            _ if self.journal.is_loaded => {}
            Ok(records) => {
                self.journal.is_loaded = true;
                self.journal_worked();
                self.restore(env, records);
            }
            Err(failure) => self.journal_failed(env, failure),
        }
    }

    /// Nothing is written before the load, as it could overwrite work that we have not seen.
    pub(super) fn advance_journal(&mut self, env: &mut Env) {
        self.journal.deadline.inspect(|deadline| _ = env.reached(*deadline));
        if !self.journal.is_loaded || !self.journal.may_start(env) {
            return;
        }
        let write = self.gather_write(env);
        let journal = &mut self.journal;
        if write.is_empty() {
            journal.issued = journal.issued.max(journal.required);
            journal.ended = journal.issued;
            return;
        }
        journal.issued += 1;
        journal.clearing.clone_from(&write.clear);
        let (thread_id, number) = (self.id.clone(), journal.issued);
        journal.start(env, Effect::WriteJournal { thread_id, number, write });
    }

    pub(super) fn journal_written(
        &mut self,
        env: &mut Env,
        number: u32,
        result: Result<(), Failure>,
    ) {
        if number != self.journal.issued || number == self.journal.ended {
            return;
        }
        if let Err(failure) = result {
            return self.journal_failed(env, failure);
        }
        self.journal.clearing.clear();
        self.journal_worked();
        for copy in self.tree.iter_mut().map(|message| &mut message.device) {
            copy.committed = copy.in_flight.take().or(copy.committed);
        }
    }

    fn journal_worked(&mut self) {
        let journal = &mut self.journal;
        (journal.deadline, journal.ended) = (None, journal.issued);
        (journal.failure, journal.failures, journal.retry_at) = (None, 0, 0);
        self.clear_error(Source::Journal);
    }

    fn journal_failed(&mut self, env: &mut Env, failure: Failure) {
        for message in self.tree.iter_mut().filter(|message| message.device.in_flight.is_some()) {
            message.journal_anew();
        }
        let journal = &mut self.journal;
        (journal.deadline, journal.ended) = (None, journal.issued);
        journal.work = Some(String::new());
        let is_missing = failure.code == Code::Unsupported;
        journal.failures = if is_missing { u32::MAX } else { journal.failures.saturating_add(1) };
        journal.retry_at = env.backoff(journal.failures, None);
        journal.failure = Some(failure.clone());
        // Where there never was any storage, as in Node, `onDevice` says all that there is to say.
        if !is_missing {
            self.report(env, Source::Journal, failure);
        }
    }
}
