//! Loads and writes, one at a time, and what their results mean.

use super::read::{Entry, Findings};
use super::{Flight, Record, Written, grace};
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::reading::Reach;
use crate::machine::tabs::Change;
use crate::machine::thread::{Source, Thread};
use crate::machine::time::Millis;
use crate::machine::{Code, Effect, Failure, Subject};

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
                self.follow_change(env, &change);
            }
        }
        if (!self.journal.is_loaded || self.journal.is_stale) && self.journal.may_start(env) {
            let (thread_id, glimpses) = (self.id.clone(), self.is_open && !self.journal.is_loaded);
            self.journal.start(env, Effect::LoadJournal { thread_id, glimpses });
        }
    }

    pub(in crate::machine) fn hear_change(&mut self, change: Change) {
        self.journal.heard.push(change);
    }

    fn follow_change(&mut self, env: &mut Env, change: &Change) {
        let journal = &mut self.journal;
        let findings = Findings::of(&change.put, Some(&change.clear), env.now);
        let number = findings.generation.as_ref().map_or(0, |(it, _)| it.number);
        // A thread's first write is loaded, not believed: a logout may have purged it since.
        let is_next =
            journal.generation.as_ref().is_some_and(|it| change.follows.as_ref() == Some(&it.1));
        // Edits and headers fit only the text that they were written for. If ours differs, we load.
        let is_misfit = |(id, entry): &(String, Entry)| {
            let is_edited = |ours: &Message| !ours.body.unjournaled.is_empty();
            entry.content.is_none() && self.tree.find(id).is_none_or(is_edited)
        };
        let is_clear = findings.unreadable.is_empty() && !findings.entries.iter().any(is_misfit);
        if journal.is_loaded && is_next && is_clear {
            journal.is_stale = false;
            let was_running = self.is_running();
            self.merge(env, findings);
            self.mirror_turn_error(was_running, change.error.clone());
        } else {
            // After an eviction the numbers start again, by a clock that may have been set back.
            let is_news = number > journal.generation();
            journal.is_stale |= is_news || change.follows.is_none();
            if let Some(work) = findings.work.filter(|_| is_news) {
                self.note_starts(&work.turns);
            }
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
        let is_late = !journal.is_loaded && journal.has_failed();
        if is_late && self.is_open {
            self.reading.request(env, Reach::Recent);
        }
        // A write that we gave up on was committed after all, and all since is still to be written.
        let is_ours = findings.generation.as_ref().is_some_and(|(it, _)| it.by == env.tab);
        if journal.is_loaded && is_ours {
            journal.generation = findings.generation;
            journal.work = findings.work.unwrap_or_default();
            journal.require_write();
        } else {
            self.merge(env, findings);
        }
        if self.refusal.is_some() {
            return;
        }
        // What the last page gave up on was not there to be woken when this one began.
        if is_late {
            self.has_woken = self.tabs.is_working;
            if self.has_woken {
                self.wake_custody(env);
            }
        }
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
        let Some((write, work)) = self.gather_write(env) else { return self.journal_worked(env) };
        let change = Change::of(&write, self.turn_error());
        let journal = &mut self.journal;
        journal.issued += 1;
        journal.flight = Some(Flight { change, work, dropped: self.tree.dropped.len() });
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
        let Some(Flight { change, work, dropped }) = self.journal.flight.take() else { return };
        let generation = change.put.last().and_then(|it| Some((it.parse()?, it.json.clone())));
        (self.journal.generation, self.journal.work) = (generation, work);
        // News that is this old does not show that the lease is still ours.
        if !self.journal.is_overdue && self.journal.deadline > Some(env.now.steady) {
            self.journal.committed = self.journal.issued;
        }
        self.tree.dropped.drain(..dropped.min(self.tree.dropped.len()));
        self.tree.awake_mut().iter_mut().for_each(|message| message.write_committed());
        self.journal_worked(env);
        self.announce(env, change);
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
        if journal.flight.take().is_some() {
            journal.require_write();
        }
        // A page that was frozen hears of a failure late.
        let failed_by = journal.deadline.take().unwrap_or(Millis::MAX).min(env.now.steady);
        let is_missing = failure.code == Code::Unsupported;
        journal.failure_expires =
            if is_missing { Millis::MAX } else { failed_by + env.config.settings.backoff_max_ms };
        journal.failures = if is_missing { u32::MAX } else { journal.failures.saturating_add(1) };
        journal.retry_at = env.backoff(journal.failures, None).min(journal.failure_expires);
        journal.failure = Some(failure.clone());
        if self.is_open || journal.is_of_later_release("") {
            self.report(env, Source::Journal, Failure { code: Code::Storage, ..failure });
        }
    }
}
