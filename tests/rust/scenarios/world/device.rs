//! One account's journal, and the ways in which keeping it fails.

use std::ops::{Deref, DerefMut};

use replykeep::machine::*;

use crate::support::journal::Journal;

#[derive(Default)]
pub struct Device {
    pub is_failing: bool,
    pub is_hanging: bool,
    /// Answers a glimpse, but never the load that follows.
    pub is_stuck_loading: bool,
    /// How many bytes it has room for.
    pub quota: Option<usize>,
    pub bytes_written: usize,
    pub largest_write: usize,
    pub refusals: usize,
    pub(super) purging: Option<Record>,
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
    fn check(&self) -> Result<(), Failure> {
        if self.is_failing { Err(Failure::new(Code::Storage, "The disk is full.")) } else { Ok(()) }
    }

    pub(super) fn list(&self) -> Result<Vec<(String, Record)>, Failure> {
        self.check().map(|()| self.journal.list())
    }

    pub(super) fn load(&self, thread: &str) -> Result<Vec<Record>, Failure> {
        self.check().map(|()| self.journal.load(thread))
    }

    pub(super) fn glimpse(&self, thread: &str) -> Option<Vec<Record>> {
        let records = self.load(thread).ok()?;
        let mut headers: Vec<&Record> = records.iter().filter(|it| it.position.is_some()).collect();
        headers.sort_by_key(|it| it.position);
        headers.get(LONGEST_UNGLIMPSED as usize)?;
        let last = headers.split_off(headers.len() - GLIMPSE_LENGTH as usize);
        let contents = records.iter().filter(|it| last.iter().any(|of| of.key.content() == it.key));
        Some(last.iter().copied().chain(contents).cloned().collect())
    }

    pub(super) fn write(&mut self, thread: &str, write: Write) -> Written {
        if let Err(failure) = self.check() {
            return Written::Failed(failure);
        }
        if !self.journal.accepts(thread, &write) {
            self.refusals += 1;
            return Written::Refused;
        }
        let before = self.quota.map(|_| (self.bytes(), self.journal.clone()));
        self.largest_write = self.largest_write.max(write.put.len());
        self.bytes_written += write.put.iter().map(|record| record.json.len()).sum::<usize>();
        let result = self.journal.write(thread, write);
        match before {
            Some((bytes, journal)) if Some(self.bytes()) > self.quota.max(Some(bytes)) => {
                self.journal = journal;
                Written::NoRoom(Failure::new(Code::Storage, "The quota is used up."))
            }
            _ => result,
        }
    }

    pub(super) fn purge(&mut self, mark: Record) -> Result<(), Failure> {
        self.check().map(|()| self.journal.purge(mark))
    }

    pub fn bytes(&self) -> usize {
        self.records.values().map(|record| record.json.len()).sum()
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.records.values().any(|record| record.json.contains(text))
    }
}
