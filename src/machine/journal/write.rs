//! Gathering a thread's changes into one conditional write.

use super::records::{CONTENT, GENERATION, Generation, HEADER, WORK, Work};
use super::{Record, RecordKey, Write};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;
use crate::machine::turn::Turn;

/// Copies of stored rows beyond this wait for the next write, so that no write outlasts its timeout.
const MAX_RECORDS_PER_WRITE: usize = 400;

impl Thread {
    /// `None` if the journal is up to date. Also gives the work record that the write leaves.
    pub(super) fn gather_write(&mut self, env: &mut Env) -> Option<(Write, Work)> {
        self.tree.number();
        self.pass_over_trimmed(env);
        let with_deltas = self.journal.deltas_due.is_none_or(|due| env.reached(due));
        self.journal.deltas_due.take_if(|_| with_deltas);
        let has_news = |message: &Message| {
            (message.is_ahead() || (with_deltas && !message.body.unjournaled.is_empty()))
                && self.journal.accepts(message)
        };
        let has_changes = !self.tree.dropped.is_empty() || self.tree.awake().iter().any(has_news);
        let work = self.work(env, has_changes);
        let is_required = self.journal.required > self.journal.committed;
        if !has_changes && !is_required && !self.journal.is_behind(&work) {
            return None;
        }
        // All deltas go with any write, so that a turn's cursor always matches its text.
        self.journal.deltas_due = None;
        self.advance_cursors();
        let mut write = Write::default();
        for id in &self.tree.dropped {
            write.clear.extend([RecordKey::new(HEADER, id), RecordKey::new(CONTENT, id)]);
        }
        for message in self.tree.awake_mut().iter_mut().rev().filter(|it| self.journal.accepts(it))
        {
            if write.put.len() < MAX_RECORDS_PER_WRITE || !message.is_confirmed() {
                message.add_to(&mut write);
            }
        }
        // Only now is it known how many bytes the messages take.
        self.journal.spare = self.spare_bytes(env);
        let work = Work { summary: self.summary(env), ..self.work(env, true) };
        // It has the title and the first words, which must go even if the device is full.
        let known = &self.journal.work;
        if (work.deleted && !known.deleted) || (work.revoked && !known.revoked) {
            write.clear.push(RecordKey::new(WORK, ""));
        }
        if self.journal.is_behind(&work) {
            write.put.push(Record::new(RecordKey::new(WORK, ""), 0, &Json::of(&work)));
        }
        self.make_conditional(env, &mut write);
        Some((write, work))
    }

    fn work(&self, env: &Env, has_changes: bool) -> Work {
        Work {
            turns: self.turns.iter().filter_map(Turn::recorded).collect(),
            errands: self.errands.clone(),
            deleted: self.is_deleted,
            deletions: self.deletions.clone(),
            revoked: self.is_revoked,
            title: self.title.clone(),
            lease: self.lease_to_write(env, has_changes),
            summary: self.journal.work.summary.clone(),
        }
    }

    fn make_conditional(&self, env: &Env, write: &mut Write) {
        let key = RecordKey::new(GENERATION, "");
        let last = self.journal.generation.as_ref();
        let number = last.map_or(0, |(it, _)| it.number.saturating_add(1));
        let number = if number > 1 { number } else { env.now.wall };
        let founded = last.map_or(number, |(it, _)| it.founded);
        let next = Generation { number, by: env.tab, founded };
        write.put.push(Record::new(key.clone(), 0, &Json::of(&next)));
        write.expects.push((key, last.map(|(_, json)| json.clone())));
        // A logout removes every generation, so only a write that expects none needs the mark.
        if last.is_none() {
            write.expects.push((RecordKey::logout(), env.logout.clone()));
        }
    }
}
