//! The double of IndexedDB: one account's records.

use std::collections::{BTreeMap, BTreeSet};

use replykeep::machine::*;

#[derive(Clone, Debug, Default)]
pub struct Journal {
    /// By thread, key and sequence, which is the order of the database.
    pub records: BTreeMap<(String, RecordKey, u32), Record>,
    /// What the last purge left. It is the account's, and of no thread.
    logout: Option<Record>,
}

impl Journal {
    pub fn records_of<'a>(&'a self, thread: &'a str) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(move |((of, ..), _)| of == thread).map(|(_, record)| record)
    }

    pub fn bytes(&self) -> usize {
        self.records.values().map(|record| record.json.len()).sum()
    }

    pub fn list(&self, since: Millis) -> Vec<(String, Record)> {
        let logout = self.logout.iter().map(|mark| (String::new(), mark.clone()));
        let listed = self.records.iter().filter(|(_, record)| {
            record.key.is_listed() && record.settled_at.is_none_or(|time| time >= since)
        });
        logout
            .chain(listed.map(|((thread, ..), record)| (thread.clone(), record.clone())))
            .collect()
    }

    pub fn load(&self, thread: &str) -> Vec<Record> {
        self.records_of(thread).chain(&self.logout).cloned().collect()
    }

    /// Whether each record that the write depends on is as its writer last saw it.
    pub fn accepts(&self, thread: &str, write: &Write) -> bool {
        write.expects.iter().all(|(key, expected)| {
            let found = match key.is_of_account() {
                true => self.logout.as_ref(),
                false => self.records.get(&(thread.to_owned(), key.clone(), 0)),
            };
            found.map(|record| &record.json) == expected.as_ref()
        })
    }

    pub fn write(&mut self, thread: &str, write: Write) {
        // Most writes clear nothing, and a long reply makes very many of them.
        let gone: BTreeSet<&RecordKey> = write.clear.iter().chain(&write.moved).collect();
        if !gone.is_empty() {
            self.records.retain(|(of, key, _), _| of != thread || !gone.contains(key));
        }
        for record in write.put {
            self.records.insert((thread.to_owned(), record.key.clone(), record.sequence), record);
        }
    }

    pub fn purge(&mut self, mark: Record) {
        *self = Self { records: BTreeMap::new(), logout: Some(mark) };
    }
}
