//! The model of IndexedDB: one account's records, and the ways in which keeping them fails.

use std::collections::BTreeMap;

use replykeep::machine::*;

#[derive(Default)]
pub struct Device {
    pub records: BTreeMap<(String, RecordKey, u32), Record>,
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
    logout: Option<Record>,
}

impl Device {
    fn check(&self) -> Result<(), Failure> {
        if self.is_failing { Err(Failure::new(Code::Storage, "The disk is full.")) } else { Ok(()) }
    }

    pub(super) fn list(&self) -> Result<Vec<(String, Record)>, Failure> {
        let listed = self.records.iter().filter(|(_, record)| record.key.is_listed());
        let listed = listed.map(|((thread, ..), record)| (thread.clone(), record.clone()));
        let logout = self.logout.clone().map(|mark| (String::new(), mark));
        self.check().map(|()| listed.chain(logout).collect())
    }

    pub(super) fn load(&self, thread: &str) -> Result<Vec<Record>, Failure> {
        let records = self.records.iter().filter(|(key, _)| key.0 == thread).map(|(_, it)| it);
        self.check().map(|()| records.chain(&self.logout).cloned().collect())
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
        if write.expects.iter().any(|(key, json)| self.json_of(thread, key) != json.as_ref()) {
            self.refusals += 1;
            return Written::Refused;
        }
        let before = self.quota.map(|_| (self.bytes(), self.records.clone()));
        self.records.retain(|(of, key, _), _| of != thread || !write.clear.contains(key));
        self.largest_write = self.largest_write.max(write.put.len());
        for record in write.put {
            self.bytes_written += record.json.len();
            self.records.insert((thread.to_owned(), record.key.clone(), record.sequence), record);
        }
        match before {
            Some((bytes, records)) if Some(self.bytes()) > self.quota.max(Some(bytes)) => {
                self.records = records;
                Written::NoRoom(Failure::new(Code::Storage, "The quota is used up."))
            }
            _ => Written::Committed,
        }
    }

    pub(super) fn purge(&mut self, mark: Record) -> Result<(), Failure> {
        self.check()?;
        self.records.clear();
        self.logout = Some(mark);
        Ok(())
    }

    fn json_of(&self, thread: &str, key: &RecordKey) -> Option<&String> {
        let record = match key.is_of_account() {
            true => self.logout.as_ref(),
            false => self.records.get(&(thread.to_owned(), key.clone(), 0)),
        };
        record.map(|record| &record.json)
    }

    pub fn bytes(&self) -> usize {
        self.records.values().map(|record| record.json.len()).sum()
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.records.values().any(|record| record.json.contains(text))
    }
}
