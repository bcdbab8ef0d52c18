//! Loads and writes, one at a time, and what their results mean for what this tab knows.

use super::findings::UnreadableRecord;
use super::format::{Stamp, Work};
use super::state::Journal;
use crate::machine::env::Env;
use crate::machine::protocol::{Code, Effect, Failure, Millis};
use crate::machine::thread::WriteBarrier;

/// A full disk refuses write after write, and none of those was committed.
const DOUBTS_KEPT: usize = 32;

/// The last part of the journal's timeout, which is counted only once the page is seen to run.
fn grace(env: &Env) -> Millis {
    (env.settings().journal_timeout_ms / 8).max(1)
}

impl Journal {
    /// Out of attempts it sets no more timers, but still tries whenever the thread is busy anyway.
    pub fn may_start(&self, env: &mut Env) -> bool {
        if self.deadline.is_some() || self.is_disabled() {
            return false;
        }
        if self.is_retrying(env) {
            env.reached(self.retry_at)
        } else {
            self.retry_at <= env.steady()
        }
    }

    pub fn start(&mut self, env: &mut Env, effect: Effect) {
        let deadline = env.steady() + env.settings().journal_timeout_ms - grace(env);
        env.reached(deadline);
        self.deadline = Some(deadline);
        self.is_overdue = false;
        env.emit(effect);
    }

    /// Has the thread woken when the load or the write that is under way is due.
    pub fn await_deadline(&self, env: &mut Env) {
        if let Some(deadline) = self.deadline {
            env.reached(deadline);
        }
    }

    /// True if the load or the write that was under way has to be given up.
    pub fn has_timed_out(&mut self, env: &Env) -> bool {
        if self.deadline.is_none_or(|deadline| deadline > env.steady()) {
            return false;
        }
        // The page may have been frozen, with the answer waiting for it.
        let was_overdue = std::mem::replace(&mut self.is_overdue, true);
        self.deadline = (!was_overdue).then(|| env.steady() + grace(env));
        was_overdue
    }

    pub fn stop_waiting(&mut self) {
        self.deadline = None;
    }

    /// The write that was under way has been committed.
    pub fn committed(&self, env: &Env, barrier: &mut WriteBarrier) {
        // News that is this old does not show that the thread is still ours.
        if !self.is_overdue && self.deadline > Some(env.steady()) {
            barrier.commit();
        }
    }

    /// A load or a write has had its answer. True if it had been failing.
    pub fn worked(&mut self, barrier: &mut WriteBarrier) -> bool {
        self.deadline = None;
        self.failures = 0;
        self.retry_at = 0;
        barrier.lift_until(None);
        self.failure.take().is_some()
    }

    /// True if it had been working.
    pub fn failed(&mut self, env: &mut Env, barrier: &mut WriteBarrier, failure: Failure) -> bool {
        // A page that was frozen hears of a failure late.
        let failed_by = self.deadline.take().unwrap_or(Millis::MAX).min(env.steady());
        let is_missing = failure.code == Code::Unsupported;
        let expires =
            if is_missing { Millis::MAX } else { failed_by + env.settings().backoff_max_ms };
        barrier.lift_until(Some(expires));
        self.failures = if is_missing { u32::MAX } else { self.failures.saturating_add(1) };
        self.retry_at = env.backoff(self.failures, None).min(expires);
        self.failure.replace(failure).is_none()
    }

    /// The write that would leave this generation may have been committed, or not.
    pub fn doubt(&mut self, generation: String) {
        self.doubted.truncate(DOUBTS_KEPT);
        self.doubted.insert(0, generation);
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// This tab has caught up. A draft from a tab that never read the journal leaves it unloaded.
    pub fn note_caught_up(&mut self, is_loaded: bool) {
        self.is_loaded = is_loaded;
        self.is_stale = false;
    }

    pub fn set_stamp(&mut self, stamp: Option<Stamp>) {
        self.stamp = stamp;
    }

    pub fn set_work(&mut self, work: Box<Work>) {
        self.work = work;
    }

    /// Takes the count of evictable bytes from another tab's work.
    pub fn follow_work(&mut self, work: Box<Work>) {
        self.evictable_bytes = work.summary.evictable_bytes;
        self.work = work;
    }

    /// Notes the writes that a draft may have gone on from, and why its tab could not write it.
    pub fn set_doubts(&mut self, doubted: &[String], owners_failure: Option<&Failure>) {
        self.doubted = doubted.to_vec();
        self.owners_failure = owners_failure.cloned();
    }

    /// True if there are more than before.
    pub fn set_unreadable(&mut self, unreadable: Vec<UnreadableRecord>) -> bool {
        std::mem::replace(&mut self.unreadable, unreadable).len() < self.unreadable.len()
    }
}
