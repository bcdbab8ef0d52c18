//! Loads and writes, one at a time, and what their results mean.

use super::read::{Entry, Findings};
use super::{Flight, Record, Written, grace};
use crate::machine::env::Env;
use crate::machine::reading::Reach;
use crate::machine::tabs::{Change, Wish};
use crate::machine::thread::{Source, Thread};
use crate::machine::time::Millis;
use crate::machine::{Code, Effect, Failure, Subject};

/// A full disk refuses write after write, and none of those was committed.
const DOUBTS_KEPT: usize = 32;

impl Thread {
    /// Brings this tab up to date with the journal: from what it has heard, or else by a load.
    pub(in crate::machine) fn advance_loading(&mut self, env: &mut Env) {
        if self.journal.deadline.is_some_and(|deadline| deadline <= env.now.steady) {
            // The page may have been frozen, with the answer waiting for it.
            match std::mem::replace(&mut self.journal.is_overdue, true) {
                false => self.journal.deadline = Some(env.now.steady + grace(env)),
                true => {
                    self.journal.deadline = None;
                    self.journal_failed(env, Failure::storage_hangs());
                }
            }
        }
        if self.journal.deadline.is_none() {
            for change in std::mem::take(&mut self.journal.heard) {
                match &change.unwritten {
                    Some(unwritten) => self.follow_draft(env, &change, unwritten),
                    None => self.follow_change(env, &change),
                }
            }
        }
        if (!self.journal.is_loaded || self.journal.is_stale) && self.journal.may_start(env) {
            let (thread_id, glimpses) = (self.id.clone(), self.is_open && !self.journal.is_loaded);
            self.journal.start(env, Effect::LoadJournal { thread_id, glimpses });
        }
    }

    fn follow_change(&mut self, env: &mut Env, change: &Change) {
        let journal = &self.journal;
        let findings = Findings::of(&change.put, Some(&change.clear), env.now);
        let number = findings.generation.as_ref().map_or(0, |(it, _)| it.number);
        // A thread's first write is loaded, not believed: a logout may have purged it since.
        let is_next =
            journal.generation.as_ref().is_some_and(|it| change.follows.as_ref() == Some(&it.1));
        // After an eviction the numbers start again, by a clock that may have been set back.
        let is_news = number > journal.generation() || change.follows.is_none();
        let is_misfit = |(id, entry): &(String, Entry)| {
            entry.content.is_none() && self.tree.find(id).is_none_or(|it| !it.device.exists())
        };
        let fits = findings.unreadable.is_empty() && !findings.entries.iter().any(is_misfit);
        let is_level = journal.is_loaded && !journal.is_draft() && !self.tabs.is_owner();
        if is_news {
            self.mirror_turn_error(change.error.as_ref());
        }
        if is_next && fits && is_level && !self.is_ahead(env) {
            self.journal.is_stale = false;
            self.follow_write(env, findings);
        } else {
            self.journal.is_stale |= is_news;
        }
    }

    pub(in crate::machine) fn journal_loaded(
        &mut self,
        env: &mut Env,
        result: Result<Vec<Record>, Failure>,
    ) {
        let journal = &mut self.journal;
        if (journal.is_loaded && !journal.is_stale) || journal.is_disabled() {
            // It was asked for before something else brought us up to date.
            journal.deadline.take_if(|_| journal.flight.is_none());
            return;
        }
        let findings = match result {
            Ok(records) => Findings::of(&records, None, env.now),
            Err(failure) => return self.journal_failed(env, failure),
        };
        let (was_loaded, is_late) = (journal.is_loaded, !journal.is_loaded && journal.has_failed());
        if is_late && self.is_open {
            self.reading.request(env, Reach::Recent);
        }
        let is_doubted =
            findings.generation.as_ref().is_some_and(|(_, it)| journal.doubted.contains(it));
        if findings.is_empty() {
            if journal.generation.is_some() {
                self.refill_journal();
            }
            self.inbox.receive_stored(env, &findings.inbox);
        } else if was_loaded
            && findings.generation.is_some()
            && findings.generation == journal.generation
        {
            self.inbox.receive_stored(env, &findings.inbox);
        } else if is_doubted {
            // A write that was given up was committed after all, and all since is still to be written.
            journal.generation = findings.generation;
            journal.work = findings.work.unwrap_or_default();
            journal.require_write();
            self.inbox.receive_stored(env, &findings.inbox);
        } else {
            self.replace_copy(env, findings, None);
        }
        if self.refusal.is_some() {
            return;
        }
        // What the last page gave up on was not there to be woken when this one began.
        self.has_woken &= !is_late;
        (self.journal.is_loaded, self.journal.is_stale) = (true, false);
        self.journal_worked(env);
        // Writing could undo work that we cannot read.
        if self.journal.is_of_later_release("") {
            let problem = "A later version of replykeep has used this thread. Reload the page.";
            self.journal_failed(env, Failure::new(Code::Unsupported, problem));
        }
    }

    /// Nothing is written before the load, as it could overwrite work that we have not seen.
    pub(in crate::machine) fn advance_journal(&mut self, env: &mut Env) {
        let journal = &self.journal;
        journal.deadline.inspect(|deadline| _ = env.reached(*deadline));
        if !journal.is_loaded || journal.is_stale || !journal.may_start(env) {
            return;
        }
        let gathered = match self.tabs.may_write() {
            true => self.gather_write(env),
            false => self.gather_entries(env),
        };
        let Some((write, flight)) = gathered else { return self.journal_worked(env) };
        let journal = &mut self.journal;
        (journal.issued, journal.flight) = (journal.issued + 1, Some(flight));
        let (thread_id, number) = (self.id.clone(), journal.issued);
        journal.start(env, Effect::WriteJournal { thread_id, number, write });
    }

    pub(in crate::machine) fn journal_written(
        &mut self,
        env: &mut Env,
        number: u32,
        result: Written,
    ) {
        if number != self.journal.issued || self.journal.flight.is_none() {
            return;
        }
        match result {
            Written::Committed => self.write_committed(env),
            Written::Refused => {
                self.tree.awake_mut().iter_mut().for_each(|message| message.write_lost(false));
                self.journal.is_stale = true;
                self.journal_worked(env);
            }
            Written::NoRoom(failure) | Written::Failed(failure) => {
                self.journal_failed(env, failure)
            }
        }
    }

    fn write_committed(&mut self, env: &mut Env) {
        let journal = &mut self.journal;
        // News that is this old does not show that the thread is still ours.
        if !journal.is_overdue && journal.deadline > Some(env.now.steady) {
            journal.committed = journal.issued;
        }
        match journal.flight.take() {
            Some(Flight::Thread { change, work, dropped }) => {
                let generation =
                    change.put.last().and_then(|it| Some((it.parse()?, it.json.clone())));
                (journal.generation, journal.work) = (generation, *work);
                (journal.draft, journal.owners_failure, journal.doubted) = Default::default();
                self.tree.dropped.drain(..dropped.min(self.tree.dropped.len()));
                self.inbox.spent.retain(|key| !change.clear.contains(key));
                self.tree.awake_mut().iter_mut().for_each(|message| message.write_committed());
                self.inbox.note_settled(&journal.work.receipts);
                self.announce(env, *change);
            }
            Some(Flight::Entries(last)) => self.inbox.note_stored(env, last),
            Some(Flight::Check) | None => {}
        }
        self.journal_worked(env);
    }

    fn journal_worked(&mut self, env: &mut Env) {
        if self.journal.has_failed() && self.is_open {
            env.recovered(Subject::Storage, &self.id, None);
        }
        let journal = &mut self.journal;
        (journal.deadline, journal.flight) = (None, None);
        (journal.failure, journal.failures, journal.retry_at) = (None, 0, 0);
        self.clear_error(Source::Journal);
    }

    fn journal_failed(&mut self, env: &mut Env, failure: Failure) {
        self.tree.awake_mut().iter_mut().for_each(|message| message.write_lost(true));
        let journal = &mut self.journal;
        // Only a write can show whether this one was committed.
        if let Some(Flight::Thread { mut change, .. }) = journal.flight.take() {
            journal.require_write();
            journal.doubted.truncate(DOUBTS_KEPT);
            journal.doubted.splice(..0, change.put.pop().map(|it| it.json));
        }
        // A page that was frozen hears of a failure late.
        let failed_by = journal.deadline.take().unwrap_or(Millis::MAX).min(env.now.steady);
        let is_missing = failure.code == Code::Unsupported;
        journal.failure_expires =
            if is_missing { Millis::MAX } else { failed_by + env.config.settings.backoff_max_ms };
        journal.failures = if is_missing { u32::MAX } else { journal.failures.saturating_add(1) };
        journal.retry_at = env.backoff(journal.failures, None).min(journal.failure_expires);
        let is_news = journal.failure.replace(failure.clone()).is_none();
        if self.is_open || journal.is_of_later_release("") {
            self.report(env, Source::Journal, Failure { code: Code::Storage, ..failure });
        }
        // Other tabs may have what the journal cannot give, and need what it cannot take.
        if is_news {
            self.ask(env, Wish::None);
        }
    }
}
