//! A device, and its journal: transactions that run one after another, and can go wrong.

use replykeep::machine::*;

use crate::oracle::Stamp;
use crate::setup::{Fault, THREADS};
use crate::support::disk::{Disk, broken};
use crate::support::journal::Journal;
use crate::support::locks::Locks;
use crate::support::runner::{DeviceInput, Harness, transact};
use crate::tab::{Life, thread_named};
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
}

impl World {
    pub fn queue_transaction(&mut self, tab: usize, effect: Effect) {
        let issued = self.oracle.stamp();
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
                world.end_transaction(tab, effect, issued, !fails);
            }
        });
    }

    fn end_transaction(&mut self, tab: usize, effect: Effect, issued: Stamp, works: bool) {
        let records = match &effect {
            Effect::WriteJournal { write, .. } if self.shows_records => describe(write),
            _ => String::new(),
        };
        let device = &mut self.devices[self.tabs[tab].device];
        let disk = match works {
            true if device.is_full => Disk::Full,
            true => Disk::Works,
            false => Disk::Fails,
        };
        let mut result = transact(&mut device.journals[self.tabs[tab].account], disk, effect);
        match &mut result {
            DeviceInput::Listed(..) | DeviceInput::Loaded(..) => {
                self.oracle.journal_read(tab, works)
            }
            DeviceInput::Purged(Ok(())) => self.oracle.purged(tab),
            DeviceInput::Written(thread, _, written) => {
                let thread = thread_named(thread);
                trace!(self, "tab{tab} t{thread} journal: {}{records}", name_of(written));
                self.after_write(tab, thread, issued, written);
            }
            _ => {}
        }
        self.post(tab, result);
    }

    /// A false alarm is drawn only now, so that none is spent on a write that came to nothing.
    fn after_write(&mut self, tab: usize, thread: usize, issued: Stamp, written: &mut Written) {
        if matches!(written, Written::Committed) {
            self.oracle.journaled(tab, thread, issued);
            if self.strikes(Fault::JournalFalseAlarm) {
                *written = Written::Failed(broken());
            }
        }
        match written {
            Written::Committed => {}
            Written::Refused => self.oracle.journal_refused(tab),
            Written::Failed(_) | Written::NoRoom(_) => {
                self.oracle.journal_troubled(self.tabs[tab].device, self.now);
            }
        }
    }

    /// A new client's journal waits for that of the client which it replaces.
    pub fn wait_for_journal(&mut self, device: usize) {
        while self.devices[device].busy_until >= self.now && self.oracle.verdict.is_none() {
            self.wait(self.devices[device].busy_until + 1 - self.now);
        }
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
    let cleared = write
        .clear
        .iter()
        .chain(&write.moved)
        .map(|key| format!("\n{:12}no {} {}", "", key.kind, key.id));
    let put = write.put.iter().map(|Record { key, json, .. }| {
        format!("\n{:12}{} {} {}", "", key.kind, key.id, json.replace('"', ""))
    });
    cleared.chain(put).collect()
}
