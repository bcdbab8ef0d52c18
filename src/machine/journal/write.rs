//! Gathering a thread's changes into one conditional write.

use super::records::{CONTENT, GENERATION, Generation, HEADER, WORK, Work};
use super::{Flight, Record, RecordKey, Write};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::tabs::Change;
use crate::machine::thread::Thread;
use crate::machine::turn::Turn;

/// Copies of stored rows beyond this wait for the next write, so that no write outlasts its timeout.
const MAX_RECORDS_PER_WRITE: usize = 400;

impl Thread {
    /// Whether this copy has anything that the journal lacks.
    pub(in crate::machine) fn has_unwritten(&self, env: &Env) -> bool {
        let is_unwritten = |it: &Message| it.is_unwritten() && self.journal.accepts(it);
        !self.tree.dropped.is_empty()
            || self.tree.awake().iter().any(is_unwritten)
            || self.has_new_work(env)
    }

    fn has_new_work(&self, env: &Env) -> bool {
        let mut work = self.work_now();
        if self.tabs.may_write() {
            work.owner = self.owner_to_write(env, false);
        }
        self.journal.is_behind(&work)
    }

    /// The owner's next write, if it has one to make.
    pub(super) fn gather_write(&mut self, env: &mut Env) -> Option<(Write, Flight)> {
        self.tree.number();
        self.pass_over_trimmed(env);
        let with_deltas = self.journal.take_deltas(env);
        let has_news = |message: &Message| {
            (message.is_ahead() || (with_deltas && !message.body.unjournaled.is_empty()))
                && self.journal.accepts(message)
        };
        let has_changes = self.journal.required > self.journal.committed
            || self.journal.is_draft()
            || !(self.tree.dropped.is_empty()
                && self.inbox.spent.is_empty()
                && self.inbox.is_empty())
            || self.tree.awake().iter().any(has_news)
            || self.has_new_work(env);
        let mut write = self.conditional_write(env);
        if !has_changes {
            return (self.journal.checked > self.journal.committed)
                .then_some((write, Flight::Check));
        }
        // All deltas go with any write, so that a turn's cursor always matches its text.
        self.journal.deltas_due = None;
        self.advance_cursors();
        write.clear = self.keys_to_clear();
        for message in self.tree.awake_mut().iter_mut().rev().filter(|it| self.journal.accepts(it))
        {
            if write.put.len() < MAX_RECORDS_PER_WRITE || !message.is_confirmed() {
                message.add_to(&mut write);
            }
        }
        // Only now is it known how many bytes the messages take.
        self.journal.spare = self.spare_bytes(env);
        let mut work = self.work_now();
        (work.owner, work.summary) = (self.owner_to_write(env, true), self.summary(env));
        self.inbox.write_receipts(&mut work.receipts, &mut write.clear);
        // It has the title and the first words, which must go even if the device is full.
        let known = &self.journal.work;
        if (work.deleted && !known.deleted) || (work.revoked && !known.revoked) {
            write.clear.push(RecordKey::new(WORK, ""));
        }
        if self.journal.is_behind(&work) || self.journal.is_draft() {
            write.put.push(Record::new(RecordKey::new(WORK, ""), 0, &Json::of(&work)));
        }
        write.put.push(self.next_generation(env));
        let change = self.change(write.clear.clone(), write.put.clone());
        Some((
            write,
            Flight::Thread {
                change: change.into(),
                work: work.into(),
                dropped: self.tree.dropped.len(),
            },
        ))
    }

    /// An entry is stored only on a generation that has no receipt for it, so none outlives its own.
    pub(super) fn gather_entries(&mut self, env: &Env) -> Option<(Write, Flight)> {
        let is_due = (self.tabs.is_shut_out() || env.is_closing) && self.inbox.has_unstored(env);
        is_due.then(|| {
            let mut write = self.conditional_write(env);
            write.put = self.inbox.records(env);
            (write, Flight::Entries(env.last_number()))
        })
    }

    /// These records as news for the other tabs.
    pub(super) fn change(&self, clear: Vec<RecordKey>, put: Vec<Record>) -> Change {
        let follows = self.journal.generation.as_ref().map(|(_, json)| json.clone());
        Change { follows, clear, put, error: self.turn_error(), ..Change::default() }
    }

    pub(super) fn keys_to_clear(&self) -> Vec<RecordKey> {
        let keys = |id: &String| [RecordKey::new(HEADER, id), RecordKey::new(CONTENT, id)];
        self.tree.dropped.iter().flat_map(keys).chain(self.inbox.spent.iter().cloned()).collect()
    }

    /// The thread's work as it is, with the owner and the summary as last written.
    pub(in crate::machine) fn work_now(&self) -> Work {
        Work {
            turns: self.turns.iter().filter_map(Turn::recorded).collect(),
            errands: self.errands.clone(),
            deleted: self.is_deleted,
            deletions: self.deletions.clone(),
            revoked: self.is_revoked,
            title: self.title.clone(),
            owner: self.journal.work.owner,
            receipts: self.inbox.receipts.clone(),
            summary: self.journal.work.summary.clone(),
        }
    }

    /// An empty write, which is refused unless the journal is as this tab last saw it.
    fn conditional_write(&self, env: &Env) -> Write {
        let last = self.journal.generation.as_ref().map(|(_, json)| json.clone());
        // A logout removes every generation, so only a write that expects none needs the mark.
        let is_first = last.is_none();
        let mut write = Write::default();
        write.expects.push((RecordKey::new(GENERATION, ""), last));
        if is_first {
            write.expects.push((RecordKey::logout(), env.logout.clone()));
        }
        write
    }

    fn next_generation(&self, env: &Env) -> Record {
        let last = self.journal.generation.as_ref();
        let number = last.map_or(0, |(it, _)| it.number.saturating_add(1));
        let number = if number > 1 { number } else { env.now.wall };
        let founded = last.map_or(number, |(it, _)| it.founded);
        let next = Generation { number, by: env.tab, founded, attempt: self.journal.issued };
        Record::new(RecordKey::new(GENERATION, ""), 0, &Json::of(&next))
    }
}
