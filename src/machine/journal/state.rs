//! What this tab knows of a thread's journal, and the one load or write that is under way.

use super::findings::UnreadableRecord;
use super::format::{Stamp, Work};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, device};
use crate::machine::protocol::{Code, Failure, Millis, Next, RecordKey, SaveState, Step, Wait};
use crate::machine::thread::WriteBarrier;

#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub(super) is_loaded: bool,
    /// Whether it is known to hold something that this tab has not seen.
    pub(super) is_stale: bool,
    /// When to stop waiting for the load or the write that is under way.
    pub(super) deadline: Option<Millis>,
    /// Whether the deadline has passed once, and been put off.
    pub(super) is_overdue: bool,
    /// The generations of the writes that were given up, and may have been committed all the same.
    /// This copy has gone on from each of them.
    pub(super) doubted: Vec<String>,
    /// Why the tab whose draft this copy is could not write it.
    pub(super) owners_failure: Option<Failure>,
    pub(super) stamp: Option<Stamp>,
    /// As last committed, by any tab.
    pub(super) work: Box<Work>,
    pub(super) unreadable: Vec<UnreadableRecord>,
    /// The keys that unreadable records may have had in the inbox, until a write has removed them.
    pub(super) doomed: Vec<RecordKey>,
    pub(super) deltas_due: Option<Millis>,
    pub(super) failure: Option<Failure>,
    pub(super) failures: u32,
    pub(super) retry_at: Millis,
    /// How many bytes could be trimmed, and how many of them may stay.
    pub(super) evictable_bytes: i64,
    pub(super) allowance: Option<i64>,
    /// Whether the write under way was to take every copy.
    pub(super) is_emptying: bool,
}

impl Journal {
    /// From here on it is never read or written.
    pub fn disable(&mut self, barrier: &mut WriteBarrier, reason: &str) {
        self.failure = Some(Failure::new(Code::Unsupported, reason));
        self.failures = u32::MAX;
        barrier.lift_until(Some(Millis::MAX));
    }

    pub fn is_disabled(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.code == Code::Unsupported)
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// Whether this tab has seen all that it is known to hold.
    pub fn is_current(&self) -> bool {
        self.is_loaded && !self.is_stale
    }

    /// Whether a load or a write is under way.
    pub fn is_busy(&self) -> bool {
        self.deadline.is_some()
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

    /// Another tab has seen this generation.
    pub fn expect(&mut self, generation: i64) {
        self.is_stale |= generation > self.generation() && self.deadline.is_none();
    }

    pub fn retry_now(&mut self) {
        self.retry_at = 0;
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        self.stamp.as_ref()
    }

    pub fn generation(&self) -> i64 {
        self.stamp.as_ref().map_or(0, |stamp| stamp.generation.number)
    }

    pub fn doubted(&self) -> &[String] {
        &self.doubted
    }

    pub fn evictable_bytes(&self) -> i64 {
        self.evictable_bytes
    }

    /// The next write trims the thread to this many evictable bytes.
    pub fn set_allowance(&mut self, bytes: i64) {
        self.allowance = Some(bytes);
    }

    /// The write has been refused, so the next has to take the copies that it was to.
    pub fn empty_again(&mut self) {
        if self.is_emptying {
            self.allowance = Some(0);
        }
    }

    pub fn is_trimming(&self) -> bool {
        self.allowance.is_some()
    }

    /// Whether the device holds the thread for another backend.
    pub fn is_foreign(&self, env: &Env) -> bool {
        self.generation() != 0 && self.work.is_foreign(env.backend())
    }

    /// For the first delta since the last write, returns when the next one is due.
    pub fn note_delta(&mut self, env: &Env) -> Option<Millis> {
        let due = env.steady() + env.settings().journal_interval_ms;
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
        self.deltas_due = self.deltas_due.and(Some(env.steady()));
    }

    pub fn forget_deltas(&mut self) {
        self.deltas_due = None;
    }

    /// Gives it all its attempts again.
    pub fn insist(&mut self) {
        if !self.is_disabled() {
            self.failures = 0;
            self.retry_at = 0;
        }
    }

    /// Whether a copy of the message survives a reload. Deltas that are on their way do not count.
    pub fn protects(&self, message: &Message) -> bool {
        device::has_content(message) || (message.device().exists() && !self.has_failed())
    }

    /// The save state of a message for which the device is the store.
    pub fn save_state(&self, message: &Message, env: &Env) -> (SaveState, Option<&str>) {
        let reason = self.failure.as_ref().or(self.owners_failure.as_ref());
        let reason = reason.map(|failure| failure.message.as_str());
        match reason {
            _ if device::has_it_finished(message) => (SaveState::Confirmed, None),
            None => (SaveState::Pending, None),
            _ if self.has_failed() && self.is_retrying(env) => (SaveState::Retrying, reason),
            _ => (SaveState::Unsaved, reason),
        }
    }

    pub(super) fn is_retrying(&self, env: &Env) -> bool {
        self.failures < env.settings().max_attempts
    }

    /// The thread has been deleted, so the next write removes the records that could not be read.
    pub fn drop_unreadable(&mut self, messages: &mut Conversation) {
        for record in std::mem::take(&mut self.unreadable) {
            self.doomed.push(RecordKey::inbox(&record.id));
            messages.drop_records(&record.id, std::slice::from_ref(&record.id));
        }
    }

    /// How often it has failed and when it is next tried, if it is failing.
    pub fn job(&self, env: &Env) -> Option<(Step, u32, Next)> {
        let next =
            if self.is_retrying(env) { Next::At(self.retry_at) } else { Next::After(Wait::Wake) };
        (self.has_failed() && !self.is_disabled()).then_some((Step::Storage, self.failures, next))
    }

    /// Whether a later release has written the record with this id. The thread's own have none.
    pub fn is_of_later_release(&self, id: &str) -> bool {
        self.unreadable.iter().any(|record| record.is_of_later_release && record.id == *id)
    }

    pub(super) fn accepts(&self, message: &Message) -> bool {
        !message.device().is_trimmed && !self.is_of_later_release(message.id())
    }

    /// Whether it lacks anything of these messages.
    pub fn lacks_any_of(&self, messages: &Conversation) -> bool {
        let is_unwritten =
            |message: &Message| device::is_unwritten(message) && self.accepts(message);
        !messages.dropped().is_empty() || messages.awake().iter().any(is_unwritten)
    }

    pub fn is_behind(&self, work: &Work) -> bool {
        Json::of(work) != Json::of(&*self.work)
    }
}
