//! The device's copy of a thread: first in line, and never in the way.
//!
//! Calls that change the server wait for the journal. If it fails or hangs they go ahead without
//! it, and the view says that the device has no copy.
//!
//! Only the thread's owner writes it, and each write is refused unless it follows the last one that
//! its tab has seen.

mod copy;
mod draft;
mod follow;
mod glimpse;
mod pieces;
mod read;
mod records;
mod traffic;
mod trim;
mod write;

use super::env::Env;
use super::inspection::{Inspection, Next, Step, Wait};
use super::message::Message;
use super::tabs::{Change, Receipt};
use super::{Code, Effect, Failure, Millis, SaveState};
use crate::content::Json;
pub use copy::DeviceCopy;
pub use glimpse::{GLIMPSE_LENGTH, LONGEST_UNGLIMPSED};
pub use pieces::Piece;
use records::Generation;
pub use records::{FORMAT_VERSION, Record, RecordKey, Summary, Work, Write, Written};

#[derive(Clone, Debug, Default)]
pub struct Journal {
    is_loaded: bool,
    /// Whether it is known to hold something that this tab has not seen.
    is_stale: bool,
    /// When to stop waiting for the load or the write that is under way.
    deadline: Option<Millis>,
    /// Whether the deadline has passed once, and been put off.
    is_overdue: bool,
    flight: Option<Flight>,
    issued: u32,
    committed: u32,
    /// The write that has to hold the thread as it was when a call was asked for.
    required: u32,
    is_awaited: bool,
    /// The write that has to be made, if only to see that it is not refused.
    checked: u32,
    /// The generations of the writes that were given up, and may have been committed all the same.
    /// This copy has gone on from each of them.
    doubted: Vec<String>,
    /// Whether the copy has been replaced since this tab last took over.
    is_fresh: bool,
    /// The receipt of the draft that this copy is, or has gone on from.
    draft: Option<Receipt>,
    /// Why the tab that made that draft could not write it.
    owners_failure: Option<Failure>,
    /// A hash of this tab's last draft, when it may make the next, and whether a tab may lack it.
    last_draft: Option<u64>,
    next_draft: Millis,
    is_draft_wanted: bool,
    generation: Option<(Generation, String)>,
    /// As last committed, by any tab.
    work: Work,
    /// Other tabs' writes, heard of while something of ours was under way.
    heard: Vec<Change>,
    unreadable: Vec<(String, bool)>,
    deltas_due: Option<Millis>,
    failure: Option<Failure>,
    /// An older failure says nothing of now: other tabs may have been at work since.
    failure_expires: Millis,
    failures: u32,
    retry_at: Millis,
    /// How many bytes could be trimmed, and how many of them may stay.
    pub spare: i64,
    pub allowance: Option<i64>,
}

#[derive(Clone, Debug)]
enum Flight {
    Thread {
        change: Box<Change>,
        work: Box<Work>,
        /// How many of the tree's dropped ids it removes.
        dropped: usize,
    },
    /// This tab's entries, up to this number.
    Entries(u32),
    Check,
}

impl Journal {
    /// From here on it is never read or written.
    pub fn disable(&mut self, reason: &str) {
        self.failure = Some(Failure::new(Code::Unsupported, reason));
        (self.failure_expires, self.failures) = (Millis::MAX, u32::MAX);
    }

    pub fn is_out_of_the_way(&self) -> bool {
        self.is_loaded || self.has_failed()
    }

    /// Whether it may hold messages that this tab has never seen.
    pub fn is_unread(&self) -> bool {
        !self.is_loaded && !self.is_disabled()
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn is_at_rest(&self) -> bool {
        self.deadline.is_none() && (self.has_failed() || !self.is_stale)
    }

    pub fn work(&self) -> &Work {
        &self.work
    }

    pub fn is_idle(&self) -> bool {
        self.deadline.is_none() && !self.is_stale
    }

    pub fn is_draft(&self) -> bool {
        self.draft.is_some()
    }

    pub fn draft(&self) -> Option<Receipt> {
        self.draft.clone()
    }

    pub fn repeat_draft_unless(&mut self, received: Option<&Receipt>) {
        let name = |it: &Receipt| (it.tab, it.number);
        self.is_draft_wanted |= received.map(name) != self.draft.as_ref().map(name);
    }

    pub fn take_is_fresh(&mut self) -> bool {
        std::mem::take(&mut self.is_fresh)
    }

    pub fn hear(&mut self, change: Change) {
        self.heard.push(change);
    }

    /// Less than any generation if the journal has never been read.
    pub fn known_generation(&self) -> i64 {
        if self.is_loaded { self.generation() } else { -1 }
    }

    pub fn generation(&self) -> i64 {
        self.generation.as_ref().map_or(0, |(generation, _)| generation.number)
    }

    /// Returns the number of the write that will hold the thread as it is now.
    pub fn require_write(&mut self) -> u32 {
        (self.required, self.is_awaited) = (self.issued + 1, true);
        self.required
    }

    /// Whether a write is done, or need not be waited for.
    pub fn is_past(&self, env: &Env, write: u32) -> bool {
        self.committed >= write || (self.has_failed() && env.now.steady < self.failure_expires)
    }

    /// Whether something has gone ahead of its write, for want of a journal, since this was asked.
    pub fn take_bypassed(&mut self, env: &Env) -> bool {
        self.is_past(env, self.required)
            && std::mem::take(&mut self.is_awaited)
            && self.has_failed()
    }

    /// Returns the number of a write that will show whether anything was written, or evicted,
    /// without our hearing of it.
    pub fn require_check(&mut self) -> u32 {
        self.checked = self.issued + 1;
        self.checked
    }

    /// The owner has written what this tab was waiting to.
    pub fn waive_write(&mut self) {
        self.issued = self.issued.max(self.required);
        self.committed = self.committed.max(self.required);
    }

    /// Another tab has seen this generation.
    pub fn expect(&mut self, generation: i64) {
        self.is_stale |= generation > self.generation() && self.deadline.is_none();
    }

    /// For the first delta since the last write, returns when the next one is due.
    pub fn note_delta(&mut self, env: &Env) -> Option<Millis> {
        let due = env.now.steady + env.config.settings.journal_interval_ms;
        let is_first = self.deltas_due.is_none();
        Some(*self.deltas_due.get_or_insert(due)).filter(|_| is_first)
    }

    /// Whether deltas have gathered for long enough.
    pub fn take_deltas(&mut self, env: &mut Env) -> bool {
        self.deltas_due.take_if(|due| env.reached(*due));
        self.deltas_due.is_none()
    }

    /// The page may be about to be frozen or closed.
    pub fn hurry(&mut self, env: &Env) {
        self.deltas_due = self.deltas_due.and(Some(env.now.steady));
    }

    pub fn retry_now(&mut self) {
        self.retry_at = 0;
    }

    /// Gives it all its attempts again.
    pub fn insist(&mut self) {
        if !self.is_disabled() {
            (self.failures, self.retry_at) = (0, 0);
        }
    }

    /// Whether a copy of the message survives a reload. Deltas that are on their way do not count.
    pub fn protects(&self, message: &Message) -> bool {
        message.is_journaled() || (message.device.exists() && !self.has_failed())
    }

    /// The save state of a message for which the device is the store.
    pub fn save_state(&self, message: &Message, env: &Env) -> (SaveState, Option<String>) {
        let reason = self.failure.as_ref().or(self.owners_failure.as_ref());
        let reason = reason.map(|it| it.message.clone());
        match reason {
            _ if message.is_kept() => (SaveState::Confirmed, None),
            None => (SaveState::Pending, None),
            _ if self.has_failed() && self.is_retrying(env) => (SaveState::Retrying, reason),
            _ => (SaveState::Unsaved, reason),
        }
    }

    /// The ids of records that could not be read, which only deleting the thread removes.
    pub fn take_unreadable(&mut self) -> impl Iterator<Item = String> {
        self.unreadable.drain(..).map(|(id, _)| id)
    }

    pub(super) fn inspect(&self, inspection: &mut Inspection) {
        if self.has_failed() && !self.is_disabled() {
            let is_retrying = self.is_retrying(inspection.env);
            let next = if is_retrying { Next::At(self.retry_at) } else { Next::After(Wait::Wake) };
            inspection.add(Step::Storage, None, self.failures, next);
        }
    }

    pub fn is_of_later_release(&self, id: &str) -> bool {
        self.unreadable.iter().any(|(it, is_later)| *is_later && it == id)
    }

    fn accepts(&self, message: &Message) -> bool {
        !message.device.is_trimmed && !self.is_of_later_release(message.id())
    }

    fn is_behind(&self, work: &Work) -> bool {
        Json::of(work) != Json::of(&self.work)
    }

    fn is_retrying(&self, env: &Env) -> bool {
        self.failures < env.config.settings.max_attempts
    }

    pub fn is_disabled(&self) -> bool {
        self.failure.as_ref().is_some_and(|it| it.code == Code::Unsupported)
    }

    /// Out of attempts it sets no more timers, but still tries whenever the thread is busy anyway.
    fn may_start(&self, env: &mut Env) -> bool {
        if self.deadline.is_some() || self.is_disabled() {
            return false;
        }
        if self.is_retrying(env) {
            env.reached(self.retry_at)
        } else {
            self.retry_at <= env.now.steady
        }
    }

    fn start(&mut self, env: &mut Env, effect: Effect) {
        let deadline = env.now.steady + env.config.settings.journal_timeout_ms - grace(env);
        env.reached(deadline);
        (self.deadline, self.is_overdue) = (Some(deadline), false);
        env.effects.push(effect);
    }
}

/// The last part of the journal's timeout, which is counted only once the page is seen to run.
fn grace(env: &Env) -> Millis {
    (env.config.settings.journal_timeout_ms / 8).max(1)
}
