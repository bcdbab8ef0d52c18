//! One account's journal, and the ways in which keeping it fails.

use std::ops::{Deref, DerefMut};

use replykeep::machine::*;

use crate::support::disk::Disk;
use crate::support::journal::Journal;
use crate::support::runner::{DeviceInput, transact};

#[derive(Default)]
pub struct Device {
    pub is_failing: bool,
    pub is_hanging: bool,
    /// Gives the first page, but never the load that follows.
    pub is_stuck_loading: bool,
    /// How many bytes it has room for.
    pub quota: Option<usize>,
    pub bytes_written: usize,
    pub largest_write: usize,
    pub refusals: usize,
    pub records_listed: usize,
    pub loads: usize,
    pub(super) purging: Option<Effect>,
    journal: Journal,
}

/// Tests read and damage the records directly, whatever is failing.
impl Deref for Device {
    type Target = Journal;

    fn deref(&self) -> &Journal {
        &self.journal
    }
}

impl DerefMut for Device {
    fn deref_mut(&mut self) -> &mut Journal {
        &mut self.journal
    }
}

impl Device {
    pub(super) fn transact(&mut self, effect: Effect) -> DeviceInput {
        if self.is_failing {
            return transact(&mut self.journal, Disk::Fails, effect);
        }
        if let Effect::WriteJournal { thread_id, write, .. } = &effect {
            if self.journal.accepts(thread_id, write) {
                self.largest_write = self.largest_write.max(write.put.len());
                self.bytes_written += write.put.iter().map(|it| it.json.len()).sum::<usize>();
            } else {
                self.refusals += 1;
            }
        }
        transact(&mut self.journal, self.quota.map_or(Disk::Works, Disk::Quota), effect)
    }

    pub(super) fn first_page(&self, thread: &str) -> Option<Vec<Record>> {
        let records = (!self.is_failing).then(|| self.load(thread))?;
        Some(records[..records.iter().position(|it| it.key.kind == PACK)?].to_vec())
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.records.values().any(|record| record.json.contains(text))
    }
}
