//! A device, and its journal: transactions that run one after another, and can go wrong.

use replykeep::machine::*;

use crate::setup::{Fault, THREADS};
use crate::support::journal::Journal;
use crate::support::locks::Locks;
use crate::tab::Life;
use crate::world::{Chat, World};

/// The longest that a healthy transaction takes, once those before it are done.
pub const DISK_MS: Millis = 3;

#[derive(Default)]
pub struct Device {
    pub is_offline: bool,
    pub has_expired_token: bool,
    pub is_full: bool,
    pub clock_error: Millis,
    /// One for each account.
    journals: [Journal; 2],
    pub locks: [Locks; 2],
    busy_until: Millis,
}

impl Device {
    pub fn evict(&mut self) {
        self.journals = Default::default();
    }

    pub fn mentions(&self, chat: Chat, text: &str) -> bool {
        let mut records = self.journals[chat.account].records_of(THREADS[chat.thread]);
        records.any(|record| record.json.contains(text))
    }

    fn write(&mut self, chat: Chat, write: Write) -> Written {
        let (journal, thread) = (&mut self.journals[chat.account], THREADS[chat.thread]);
        if self.is_full && journal.accepts(thread, &write) {
            return Written::NoRoom(broken());
        }
        journal.write(thread, write)
    }
}

fn broken() -> Failure {
    Failure::new(Code::Storage, "The storage failed.")
}

impl World {
    /// `run` is told whether the transaction works.
    fn transact(&mut self, tab: usize, run: impl FnOnce(&mut World, bool) + 'static) {
        let device = self.tabs[tab].device;
        let mut takes = self.rng.i64(1..=DISK_MS);
        let (hangs, fails) = (self.strikes(Fault::JournalHang), self.strikes(Fault::JournalError));
        if hangs {
            takes += self.rng.i64(100..900);
        }
        let done = self.devices[device].busy_until.max(self.now) + takes;
        if hangs || fails {
            self.oracle.journal_troubled(device, done);
        }
        if hangs && self.rng.bool() {
            return;
        }
        self.devices[device].busy_until = done;
        self.at(done, move |world| {
            if world.tabs[tab].life != Life::Dead || world.rng.bool() {
                run(world, !fails);
            }
        });
    }

    fn journal(&mut self, tab: usize) -> &mut Journal {
        &mut self.devices[self.tabs[tab].device].journals[self.tabs[tab].account]
    }

    /// A new client's journal waits for that of the client which it replaces.
    pub fn wait_for_journal(&mut self, device: usize) {
        while self.devices[device].busy_until >= self.now && self.oracle.verdict.is_none() {
            self.wait(self.devices[device].busy_until + 1 - self.now);
        }
    }

    pub fn list_journal(&mut self, tab: usize) {
        self.transact(tab, move |world, works| {
            let listed = world.journal(tab).list();
            world.oracle.journal_read(tab, works);
            let result = if works { Ok(listed) } else { Err(broken()) };
            world.deliver(tab, world.now, move |world| world.input(tab, Input::Listed(result)));
        });
    }

    pub fn load_journal(&mut self, tab: usize, thread: usize) {
        self.transact(tab, move |world, works| {
            let records = works.then(|| world.journal(tab).load(THREADS[thread]));
            world.oracle.journal_read(tab, works);
            world.deliver(tab, world.now, move |world| {
                trace!(world, "tab{tab} t{thread} loads its journal: {works}");
                world.oracle.thread_loaded(tab, thread, works);
                world.tell(tab, thread, ThreadInput::JournalLoaded(records.ok_or_else(broken)));
            });
        });
    }

    pub fn write_journal(&mut self, tab: usize, thread: usize, number: u32, write: Write) {
        let issued = self.oracle.stamp();
        self.oracle.check_not_temporary(thread, "journaled");
        self.transact(tab, move |world, works| {
            let (device, chat) = (world.tabs[tab].device, world.tabs[tab].chat(thread));
            let records = if world.shows_records { describe(&write) } else { String::new() };
            let mut result = match works {
                true => world.devices[device].write(chat, write),
                false => Written::Failed(broken()),
            };
            trace!(world, "tab{tab} t{thread} journal: {}{records}", name_of(&result));
            if matches!(result, Written::Committed) {
                world.oracle.journaled(tab, thread, issued);
                if world.strikes(Fault::JournalFalseAlarm) {
                    result = Written::Failed(broken());
                }
            }
            if matches!(result, Written::Refused) {
                world.oracle.journal_refused(tab);
            }
            if matches!(result, Written::Failed(_) | Written::NoRoom(_)) {
                world.oracle.journal_troubled(device, world.now);
            }
            world.deliver(tab, world.now, move |world| {
                world.tell(tab, thread, ThreadInput::JournalWritten(number, result));
            });
        });
    }

    pub fn purge_journal(&mut self, tab: usize, mark: Record) {
        self.transact(tab, move |world, works| {
            if works {
                world.journal(tab).purge(mark);
                world.oracle.purged(tab);
            }
            let result = if works { Ok(()) } else { Err(broken()) };
            world.deliver(tab, world.now, move |world| world.input(tab, Input::Purged(result)));
        });
    }
}

fn name_of(result: &Written) -> &'static str {
    match result {
        Written::Committed => "committed",
        Written::Refused => "refused",
        Written::NoRoom(_) => "no room",
        Written::Failed(_) => "failed",
    }
}

fn describe(write: &Write) -> String {
    let cleared = write.clear.iter().map(|key| format!("\n{:12}no {} {}", "", key.kind, key.id));
    let put = write.put.iter().map(|Record { key, json, .. }| {
        format!("\n{:12}{} {} {}", "", key.kind, key.id, json.replace('"', ""))
    });
    cleared.chain(put).collect()
}
