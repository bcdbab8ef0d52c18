//! Making sense of records, whether all of a thread's or those of one write.

use super::records::{CONTENT, GENERATION, Generation, HEADER, WORK, Work};
use super::{FORMAT_VERSION, Record, RecordKey};
use crate::content::{Edit, Places, UiMessage};
use crate::machine::Moment;
use crate::machine::message::Header;

/// What the records say of one message.
#[derive(Default)]
pub struct Entry {
    pub header: Option<Header>,
    pub content: Option<UiMessage>,
    pub edits: Vec<Edit>,
    /// The sequence of the last record of its content.
    pub sequence: Option<u32>,
    pub bytes: usize,
    /// Whether there is a header that could not be read.
    pub is_damaged: bool,
}

#[derive(Default)]
pub struct Findings {
    pub entries: Vec<(String, Entry)>,
    index_of: Places,
    pub work: Option<Work>,
    /// With its text, which is what a write expects, even if it cannot be read.
    pub generation: Option<(Generation, String)>,
    /// The messages that a write removed. `None` if these are all of the thread's records.
    pub removed: Option<Vec<String>>,
    /// The ids of the records that are damaged or from a later release, and whether the latter.
    pub unreadable: Vec<(String, bool)>,
}

impl Findings {
    pub fn of(records: &[Record], cleared: Option<&[RecordKey]>, now: Moment) -> Self {
        let headers = |keys: &[RecordKey]| {
            keys.iter().filter(|key| key.kind == HEADER).map(|key| key.id.clone()).collect()
        };
        let mut findings = Self { removed: cleared.map(headers), ..Self::default() };
        for record in records {
            if findings.read(record, now).is_none() {
                findings.unreadable.push((record.key.id.clone(), record.version > FORMAT_VERSION));
            }
        }
        findings
    }

    /// Whether these records say that the journal does not have this message.
    pub fn lacks(&self, id: &str) -> bool {
        let is_removed = self.removed.as_ref().is_none_or(|ids| ids.iter().any(|it| it == id));
        is_removed && self.index_of.get(id).is_none()
    }

    fn entry(&mut self, id: &str) -> &mut Entry {
        let index = self.index_of.get_or_set(id, self.entries.len());
        if index == self.entries.len() {
            self.entries.push((id.to_owned(), Entry::default()));
        }
        &mut self.entries[index].1
    }

    fn read(&mut self, record: &Record, now: Moment) -> Option<()> {
        match record.key.kind.as_str() {
            CONTENT => {
                let entry = self.entry(&record.key.id);
                entry.sequence = Some(record.sequence);
                entry.bytes += record.json.len();
                if record.sequence == 0 {
                    let content: UiMessage = record.parse()?;
                    entry.content = Some(Some(content).filter(|it| it.id == record.key.id)?);
                } else {
                    entry.edits.append(&mut record.parse()?);
                }
            }
            HEADER => {
                let entry = self.entry(&record.key.id);
                entry.header = record.parse();
                entry.is_damaged = entry.header.is_none();
                entry.header.as_mut()?.custody.since.rebase(now);
            }
            WORK => self.work = Some(record.parse()?),
            GENERATION => {
                self.generation = Some((record.parse().unwrap_or_default(), record.json.clone()));
            }
            _ => {}
        }
        Some(())
    }
}
