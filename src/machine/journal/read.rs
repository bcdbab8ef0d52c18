//! Making sense of records, whether all of a thread's or those of one write.

use super::records::{CONTENT, GENERATION, Generation, HEADER, INBOX, WORK, Work};
use super::{FORMAT_VERSION, Record, RecordKey};
use crate::content::{Edit, Places, UiMessage};
use crate::machine::custody::Custody;
use crate::machine::env::Env;
use crate::machine::message::{Header, Message};
use crate::machine::{Moment, Outcome, tabs};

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
    pub inbox: Vec<tabs::Entry>,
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

    /// Whether no owner has written any of them.
    pub fn is_empty(&self) -> bool {
        self.generation.is_none()
            && self.entries.is_empty()
            && self.unreadable.is_empty()
            && self.work.is_none()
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
            INBOX => self.inbox.push(record.parse()?),
            GENERATION => {
                self.generation = Some((record.parse().unwrap_or_default(), record.json.clone()));
            }
            _ => {}
        }
        Some(())
    }
}

impl Entry {
    /// Text whose header is damaged is still shown, as unsaved.
    pub(super) fn into_message(self, env: &Env) -> Option<Message> {
        let mut message = Message::new(self.content?, Header::default());
        self.edits.into_iter().for_each(|edit| message.body.redo(edit));
        message.body.unjournaled = Default::default();
        (message.device.edits, message.device.bytes) = (self.sequence?, self.bytes);
        message.device.header = self.header.clone();
        match self.header {
            Some(header) => message.header = header,
            None if message.body.is_blank() || !self.is_damaged => return None,
            None => {
                let is_cut = message.body.parts.iter().any(|part| part.is_streaming());
                let header = &mut message.header;
                header.outcome = if is_cut { Outcome::Interrupted } else { Outcome::Complete };
                header.is_requested = true;
                header.custody = Custody::in_doubt(env);
                message.close_parts();
            }
        }
        Some(message)
    }
}
