//! How a tab that does not own the thread changes it.
//!
//! It runs a command on its own copy at once, for the screen's sake, and keeps it as an entry. If
//! it then gets the lock, that copy is the thread. If not, it posts the entry: to the journal, and
//! over the channel. The owner runs it, and writes a receipt together with what came of it. A tab
//! runs the entries that have no receipt again whenever it replaces its copy.

use serde::{Deserialize, Serialize};

use super::{TabId, Wish};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Failure, Moment, Record, RecordKey};

/// How many tabs' receipts a thread keeps. Only those that are open, or just closed, need theirs.
const RECEIPTS_KEPT: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    tab: TabId,
    /// Rises with each entry and draft of its tab.
    number: u32,
    at: Moment,
    backend: String,
    /// How many deletions of the thread its tab knew of.
    deletions: u32,
    /// A [`crate::machine::Command`], as the host gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Json>,
    /// Or else what its tab had and the journal lacked, on losing the thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    leftovers: Option<Json>,
}

/// The thread has taken in this tab's entries and drafts, up to this number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub tab: TabId,
    pub number: u32,
    /// Why that entry did nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Failure>,
}

/// The latest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Receipts(Vec<Receipt>);

#[derive(Clone, Debug)]
struct Pending {
    entry: Entry,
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
pub struct Inbox {
    pending: Vec<Pending>,
    pub receipts: Receipts,
    /// The records of entries that have a receipt, which the next write removes.
    pub spent: Vec<RecordKey>,
    /// Whether a stream has brought something since this tab lost the thread, or last posted that.
    pub has_streamed: bool,
}

impl Entry {
    pub fn has_leftovers(&self) -> bool {
        self.leftovers.is_some()
    }

    fn key(&self) -> RecordKey {
        // Ten digits keep a tab's records in the order of their numbers.
        RecordKey::inbox(&format!("{} {}", self.tab, 10_000_000_000 + i64::from(self.number)))
    }
}

impl Receipts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn latest(&self) -> Option<&Receipt> {
        self.0.first()
    }

    pub fn of(&self, tab: TabId) -> Option<&Receipt> {
        self.0.iter().find(|it| it.tab == tab)
    }

    pub fn include(&self, receipt: Option<&Receipt>) -> bool {
        receipt.is_none_or(|it| self.of(it.tab).is_some_and(|ours| ours.number >= it.number))
    }

    fn cover(&self, entry: &Entry) -> bool {
        self.of(entry.tab).is_some_and(|it| it.number >= entry.number)
    }

    /// Numbers a draft of this tab's.
    pub fn add_draft(&mut self, env: &mut Env) -> Receipt {
        let receipt = Receipt { tab: env.tab, number: env.next_number(), refusal: None };
        self.add(receipt.clone());
        receipt
    }

    fn add(&mut self, receipt: Receipt) {
        self.0.retain(|it| it.tab != receipt.tab);
        self.0.insert(0, receipt);
        self.0.truncate(RECEIPTS_KEPT);
    }
}

impl Inbox {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Takes entries that were heard of, or found in the journal.
    pub fn receive(&mut self, env: &Env, entries: &[Entry]) {
        for entry in entries {
            let is_it = |it: &Pending| (it.entry.tab, it.entry.number) == (entry.tab, entry.number);
            let is_known = self.pending.iter().any(is_it) || self.receipts.cover(entry);
            if !is_known && entry.backend == env.config.backend {
                let mut entry = entry.clone();
                entry.at.rebase(env.now);
                let stored = Stored::Perhaps;
                self.pending.push(Pending { entry, result: None, is_announced: true, stored });
            }
        }
    }

    /// Takes the entries that a load found. One that has its receipt is only to be removed.
    pub fn receive_stored(&mut self, env: &Env, entries: &[Entry]) {
        self.spent.extend(entries.iter().filter(|it| self.receipts.cover(it)).map(Entry::key));
        self.receive(env, entries);
    }

    fn own(&mut self, env: &Env) -> impl Iterator<Item = &mut Pending> {
        self.pending.iter_mut().filter(|it| it.entry.tab == env.tab)
    }

    pub(super) fn announce(&mut self, env: &Env) -> Vec<Entry> {
        let announce = |it: &mut Pending| {
            it.is_announced = true;
            it.entry.clone()
        };
        self.own(env).map(announce).collect()
    }

    /// Whether this tab has an entry that would be gone if it closed.
    pub fn has_unstored(&self, env: &Env) -> bool {
        self.pending.iter().any(|it| it.entry.tab == env.tab && it.stored != Stored::Yes)
    }

    /// The entries that a copy with these receipts has not had.
    pub fn beyond<'a>(&'a self, receipts: &'a Receipts) -> impl Iterator<Item = &'a Entry> {
        let entries = self.pending.iter().map(|it| &it.entry);
        entries.filter(|it| !receipts.cover(it))
    }

    /// Whether it has entries, and the journal has all of those that are this tab's.
    pub fn is_stored(&self, env: &Env) -> bool {
        !self.is_empty() && !self.has_unstored(env)
    }

    /// The records of this tab's entries that the journal is not known to have.
    pub fn records(&mut self, env: &Env) -> Vec<Record> {
        let record = |it: &mut Pending| {
            it.stored = Stored::Perhaps;
            Record::new(it.entry.key(), 0, &Json::of(&it.entry))
        };
        self.own(env).filter(|it| it.stored != Stored::Yes).map(record).collect()
    }

    /// The journal has this tab's entries, up to this number.
    pub fn note_stored(&mut self, env: &Env, last: u32) {
        self.own(env).filter(|it| it.entry.number <= last).for_each(|it| it.stored = Stored::Yes);
    }

    /// Adds to a write the receipts of all entries, and the removal of their records.
    pub fn write_receipts(&self, receipts: &mut Receipts, clear: &mut Vec<RecordKey>) {
        for Pending { entry, result, stored, .. } in &self.pending {
            let refusal = result.as_ref().and_then(|it| it.as_ref().err());
            let refusal = refusal.map(Failure::for_other_tabs);
            receipts.add(Receipt { tab: entry.tab, number: entry.number, refusal });
            clear.extend((*stored != Stored::No).then(|| entry.key()));
        }
    }

    /// This tab has written these receipts.
    pub fn note_settled(&mut self, written: &Receipts) {
        let count = self.pending.len();
        self.pending.retain(|it| !written.cover(&it.entry));
        if self.pending.len() < count {
            self.receipts = written.clone();
        }
    }

    /// This copy has become the thread, with all that the entries did to it.
    pub fn settle_all(&mut self) {
        let (mut receipts, mut spent) = (self.receipts.clone(), std::mem::take(&mut self.spent));
        self.write_receipts(&mut receipts, &mut spent);
        (self.receipts, self.spent, self.pending) = (receipts, spent, Vec::new());
    }
}

impl Thread {
    /// Keeps a command, or else leftovers, that this copy has already.
    pub(in crate::machine) fn post_entry(
        &mut self,
        env: &mut Env,
        command: Option<Json>,
        leftovers: Option<Json>,
    ) {
        let (tab, number, backend) = (env.tab, env.next_number(), env.config.backend.clone());
        let deletions = self.deletions.count();
        let entry = Entry { tab, number, at: env.now, backend, deletions, command, leftovers };
        let result = Some(Ok(()));
        self.inbox.pending.push(Pending { entry, result, is_announced: false, stored: Stored::No });
    }

    /// The copy has been replaced by one with these receipts.
    pub(in crate::machine) fn take_receipts(&mut self, env: &mut Env, receipts: Receipts) {
        let had_unstored = self.inbox.has_unstored(env);
        let refused = receipts
            .of(env.tab)
            .filter(|receipt| self.inbox.own(env).any(|it| it.entry.number == receipt.number));
        if let Some(refusal) = refused.and_then(|it| it.refusal.clone()) {
            self.report(env, Source::Command, refusal);
        }
        self.inbox.pending.retain_mut(|it| {
            // The owner has gone on without it, so it may never have heard of it.
            (it.result, it.is_announced) = (None, it.entry.tab != env.tab);
            !receipts.cover(&it.entry)
        });
        self.inbox.receipts = receipts;
        if had_unstored && !self.inbox.has_unstored(env) {
            self.journal.waive_write();
        }
    }

    /// Runs the entries that this copy has not had.
    pub(in crate::machine) fn run_entries(&mut self, env: &mut Env) {
        while let Some(index) = self.inbox.pending.iter().position(|it| it.result.is_none()) {
            let Entry { tab, at, deletions, command, leftovers, .. } =
                self.inbox.pending[index].entry.clone();
            let result = match (command, leftovers) {
                (Some(_), _) if self.deletions.have_overtaken(env, deletions, at) => Ok(()),
                (Some(command), _) => self.run_for(env, &command, tab, at),
                (_, leftovers) => {
                    self.take_leftovers(env, &leftovers.unwrap_or_default(), tab);
                    Ok(())
                }
            };
            self.inbox.pending[index].result = Some(result);
        }
        if self.tabs.is_owner() && !self.inbox.is_empty() {
            self.inbox.settle_all();
        }
    }

    /// Tells the owner of new entries, and of what an open stream has brought.
    pub(in crate::machine) fn advance_inbox(&mut self, env: &mut Env) {
        if self.inbox.has_streamed && self.journal.take_deltas(env) {
            self.post_streamed(env);
        }
        let is_shut_out = self.tabs.is_shut_out() || env.is_closing;
        if is_shut_out && self.inbox.pending.iter().any(|it| !it.is_announced) {
            self.ask(env, Wish::None);
        }
    }
}
