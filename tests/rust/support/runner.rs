//! Carries out a machine's effects, and makes the inputs with which its device answers them.

use replykeep::machine::*;

use super::disk::{Disk, broken};
use super::journal::Journal;
use super::locks::{self, Locks};

/// An input from the journal, the locks or another tab. It owns its data, so that it can wait.
#[derive(Clone, Debug)]
pub enum DeviceInput {
    Listed(Millis, Result<Vec<(String, Record)>, Failure>),
    Loaded(String, Result<Vec<Record>, Failure>),
    Written(String, u32, Written),
    Purged(Result<(), Failure>),
    Lock(String, LockId, LockEvent),
    News { from: usize, json: String },
}

impl DeviceInput {
    pub fn to_input(&self) -> Input<'_> {
        let (thread, input) = match self {
            Self::Listed(since, result) => {
                return Input::Listed { since: *since, result: result.clone() };
            }
            Self::Purged(result) => return Input::Purged(result.clone()),
            Self::News { json, .. } => return Input::Heard(json),
            Self::Loaded(thread, result) => (thread, ThreadInput::JournalLoaded(result.clone())),
            Self::Written(thread, number, result) => {
                (thread, ThreadInput::JournalWritten(*number, result.clone()))
            }
            Self::Lock(thread, lock, event) => (thread, ThreadInput::Lock(*lock, *event)),
        };
        Input::Thread(thread, input)
    }
}

/// A harness says when things happen. What they do is the same in all of them.
pub trait Harness: Sized {
    fn locks(&mut self, tab: usize) -> &mut Locks;

    fn has_locks(&self) -> bool {
        true
    }

    /// Decides when, and on what disk, to [`transact`], and posts the result.
    fn begin_transaction(&mut self, tab: usize, effect: Effect);

    /// Decides when the input reaches the tab.
    fn post(&mut self, tab: usize, input: DeviceInput);

    /// Takes an effect that has no double here: one for the server, the other tabs or the app.
    fn pass_on(&mut self, tab: usize, effect: Effect);

    fn carry_out(&mut self, tab: usize, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::ListJournal { .. }
                | Effect::LoadJournal { .. }
                | Effect::WriteJournal { .. }
                | Effect::PurgeJournal(_) => self.begin_transaction(tab, effect),
                Effect::Lock { thread_id: thread, lock, steals } => {
                    let request = locks::Request { tab, thread, lock };
                    let told = match self.has_locks() {
                        true => self.locks(tab).request(request, steals),
                        false => vec![(request, LockEvent::Unsupported)],
                    };
                    tell_of_locks(self, told);
                }
                Effect::Unlock(lock) => self.release_locks(tab, Some(lock)),
                _ => self.pass_on(tab, effect),
            }
        }
    }

    /// Ends one of a tab's requests, or else all of them.
    fn release_locks(&mut self, tab: usize, lock: Option<LockId>) {
        let told = self.locks(tab).release(tab, lock);
        tell_of_locks(self, told);
    }
}

fn tell_of_locks(harness: &mut impl Harness, told: Vec<(locks::Request, LockEvent)>) {
    for (locks::Request { tab, thread, lock }, event) in told {
        harness.post(tab, DeviceInput::Lock(thread, lock, event));
    }
}

pub fn transact(journal: &mut Journal, disk: Disk, effect: Effect) -> DeviceInput {
    let opened = if disk == Disk::Fails { Err(broken()) } else { Ok(()) };
    match effect {
        Effect::ListJournal { since } => {
            DeviceInput::Listed(since, opened.map(|()| journal.list(since)))
        }
        Effect::LoadJournal { thread_id } => {
            let records = opened.map(|()| journal.load(&thread_id));
            DeviceInput::Loaded(thread_id, records)
        }
        Effect::WriteJournal { thread_id, number, write } => {
            let result = disk.write(journal, &thread_id, write);
            DeviceInput::Written(thread_id, number, result)
        }
        Effect::PurgeJournal(mark) => DeviceInput::Purged(opened.map(|()| journal.purge(mark))),
        _ => unreachable!("{effect:?} is not for the journal"),
    }
}
