//! How a tab that does not own the thread changes it.
//!
//! It runs a command on its own copy at once, for the screen's sake, and keeps it as an entry. If
//! it then gets the lock, that copy is the thread. If not, it posts the entry: to the journal, and
//! over the channel. The owner runs it, and writes a receipt together with what came of it. A tab
//! runs the entries that have no receipt again whenever it replaces its copy.

use crate::content::{IntoList, Json};
use crate::machine::env::Env;
use crate::machine::journal::{InboxEntry, Receipt, Receipts};
use crate::machine::protocol::{Failure, Moment, Operation, Record, RecordKey};
use crate::machine::thread::{Access, Thread};

#[derive(Clone, Debug)]
struct Pending {
    entry: InboxEntry,
    /// Whether it has been run on the present copy, and why it did nothing there.
    result: Option<Result<(), Failure>>,
    is_announced: bool,
    stored: Stored,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stored {
    No,
    /// Its record has been asked for, or is another tab's to write.
    Perhaps,
    Yes,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Inbox {
    pending: Vec<Pending>,
    pub receipts: Receipts,
    /// The records of entries that have a receipt, which the next write removes.
    pub spent: Vec<RecordKey>,
    /// Whether a stream or the host has brought messages to a tab that does not own the thread. They
    /// are posted only if it cannot write them itself.
    pub has_unposted: bool,
}

impl Inbox {
    /// Takes entries that were heard of, or found in the journal.
    pub fn receive(&mut self, env: &Env, entries: &[InboxEntry]) {
        for entry in entries {
            let is_it = |pending: &Pending| {
                (pending.entry.tab, pending.entry.number) == (entry.tab, entry.number)
            };
            let is_known = self.pending.iter().any(is_it) || self.receipts.cover(entry);
            if !is_known && entry.backend == env.backend() {
                let mut entry = entry.clone();
                entry.at.rebase(env.now());
                let stored = Stored::Perhaps;
                self.pending.push(Pending { entry, result: None, is_announced: true, stored });
            }
        }
    }

    /// Takes the entries that a load found. One that has its receipt is only to be removed.
    pub fn receive_stored(&mut self, env: &Env, entries: &[InboxEntry]) {
        self.spent
            .extend(entries.iter().filter(|entry| self.receipts.cover(entry)).map(InboxEntry::key));
        self.receive(env, entries);
    }

    fn own(&mut self, env: &Env) -> impl Iterator<Item = &mut Pending> {
        self.pending.iter_mut().filter(|pending| pending.entry.tab == env.tab())
    }

    pub fn announce(&mut self, env: &Env) -> Vec<InboxEntry> {
        let announce = |pending: &mut Pending| {
            pending.is_announced = true;
            pending.entry.clone()
        };
        self.own(env).map(announce).into_list()
    }

    /// Whether this tab has an entry that would be gone if it closed.
    pub fn has_unstored(&self, env: &Env) -> bool {
        self.pending
            .iter()
            .any(|pending| pending.entry.tab == env.tab() && pending.stored != Stored::Yes)
    }

    /// The entries that a copy with these receipts has not had.
    pub fn beyond<'a>(&'a self, receipts: &'a Receipts) -> impl Iterator<Item = &'a InboxEntry> {
        let entries = self.pending.iter().map(|pending| &pending.entry);
        entries.filter(|entry| !receipts.cover(entry))
    }

    /// Whether it has entries, and the journal has all that is this tab's.
    pub fn is_stored(&self, env: &Env) -> bool {
        !(self.pending.is_empty() || self.has_unposted || self.has_unstored(env))
    }

    /// The records of this tab's entries that the journal is not known to have.
    pub fn records(&mut self, env: &Env) -> Vec<Record> {
        let record = |pending: &mut Pending| {
            pending.stored = Stored::Perhaps;
            Record::new(pending.entry.key(), 0, &Json::of(&pending.entry))
        };
        self.own(env).filter(|pending| pending.stored != Stored::Yes).map(record).into_list()
    }

    /// Adds to a write the receipts of all entries, and the removal of their records.
    pub fn write_receipts(&self, receipts: &mut Receipts, clear: &mut Vec<RecordKey>) {
        for Pending { entry, result, stored, .. } in self.pending.iter() {
            let refusal = result.as_ref().and_then(|result| result.as_ref().err());
            let refusal = refusal.map(Failure::for_other_tabs);
            receipts.add(Receipt { tab: entry.tab, number: entry.number, refusal });
            clear.extend((*stored != Stored::No).then(|| entry.key()));
        }
    }

    /// This tab has written these receipts.
    pub fn note_settled(&mut self, written: &Receipts) {
        let count = self.pending.len();
        self.pending.retain(|pending| !written.cover(&pending.entry));
        if self.pending.len() < count {
            self.receipts = written.clone();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty() && !self.has_unposted
    }

    pub fn has_unannounced(&self) -> bool {
        self.pending.iter().any(|pending| !pending.is_announced)
    }

    /// Keeps a command, or else leftovers, that this copy has already.
    pub fn post(
        &mut self,
        env: &mut Env,
        access: &Access,
        at: Moment,
        command: Option<Json>,
        leftovers: Option<Json>,
    ) {
        let (tab, number, backend) = (env.tab(), env.next_number(), env.backend().to_owned());
        let deletions = access.deletions().count();
        let entry = InboxEntry { tab, number, at, backend, deletions, command, leftovers };
        self.pending.push(Pending {
            entry,
            result: Some(Ok(())),
            is_announced: false,
            stored: Stored::No,
        });
    }

    /// The journal has this tab's entries, up to this number.
    pub fn note_stored(&mut self, env: &Env, last: u32) {
        for pending in self.own(env).filter(|pending| pending.entry.number <= last) {
            pending.stored = Stored::Yes;
        }
    }

    /// The first entry that this copy has not had, and its index.
    pub fn next_to_run(&self) -> Option<(usize, InboxEntry)> {
        let index = self.pending.iter().position(|pending| pending.result.is_none())?;
        Some((index, self.pending[index].entry.clone()))
    }

    pub fn note_result(&mut self, index: usize, result: Result<(), Failure>) {
        self.pending[index].result = Some(result);
    }

    /// This copy has become the thread, with all that the entries did to it.
    pub fn settle_all(&mut self) {
        let (mut receipts, mut spent) = (self.receipts.clone(), std::mem::take(&mut self.spent));
        self.write_receipts(&mut receipts, &mut spent);
        self.receipts = receipts;
        self.spent = spent;
        self.pending.clear();
        self.has_unposted = false;
    }

    /// The copy has been replaced by one with these receipts.
    pub fn take_receipts(&mut self, env: &mut Env, thread: &mut Thread, receipts: &Receipts) {
        let had_unstored = self.has_unstored(env);
        if let Some(Receipt { number, refusal: Some(refusal), .. }) = receipts.of(env.tab())
            && self.own(env).any(|pending| pending.entry.number == *number)
        {
            thread.error.report(env, Operation::Command, refusal.clone());
        }
        self.pending.retain_mut(|pending| {
            // The owner has gone on without it, so it may never have heard of it.
            pending.result = None;
            pending.is_announced = pending.entry.tab != env.tab();
            !receipts.cover(&pending.entry)
        });
        self.receipts = receipts.clone();
        if had_unstored && !self.has_unstored(env) {
            thread.barrier.waive_write();
        }
    }
}
