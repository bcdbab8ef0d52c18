//! Making sense of records, whether all of a thread's or those of one write.

use super::format::{InboxEntry, Stamp, Work};
use super::short_header::read_header;
use crate::content::{Lookup, UiMessage, weight};
use crate::machine::model::{Header, StoredMessage};
use crate::machine::protocol::{
    CONTENT, FORMAT_VERSION, GENERATION, HEADER, INBOX, MessageId, Moment, PACK, Packed, Record,
    WORK,
};

#[derive(Default)]
pub struct Findings {
    pub messages: Vec<(MessageId, StoredMessage)>,
    index_of: Lookup,
    pub work: Option<Box<Work>>,
    pub inbox: Vec<InboxEntry>,
    pub stamp: Option<Stamp>,
    pub unreadable: Vec<UnreadableRecord>,
}

/// A record that is damaged, or from a later release. It stays until the thread is deleted,
/// or it is a pack and one of its readable messages changes.
#[derive(Clone, Debug)]
pub struct UnreadableRecord {
    pub id: MessageId,
    pub is_of_later_release: bool,
}

impl Findings {
    pub fn of(records: &[Record], now: Moment) -> Self {
        let mut findings = Self::default();
        let count = |record: &Record| record.unpacked.as_ref().map_or(1, |packed| packed.len());
        findings.messages.reserve(records.iter().map(count).sum());
        for record in records {
            if findings.read(record, now).is_none() {
                let (id, is_of_later_release) =
                    (record.key.id.as_str().into(), record.version > FORMAT_VERSION);
                findings.unreadable.push(UnreadableRecord { id, is_of_later_release });
            }
        }
        findings
    }

    /// Whether no owner has written any of them.
    pub fn is_empty(&self) -> bool {
        self.stamp.is_none()
            && self.messages.is_empty()
            && self.unreadable.is_empty()
            && self.work.is_none()
    }

    pub fn generation(&self) -> i64 {
        self.stamp.as_ref().map_or(0, |stamp| stamp.generation.number)
    }

    fn message(&mut self, id: &str) -> &mut StoredMessage {
        let index = self.index_of.get_or_set(id, self.messages.len());
        if index == self.messages.len() {
            self.messages.push((id.into(), StoredMessage::default()));
        }
        &mut self.messages[index].1
    }

    fn read(&mut self, record: &Record, now: Moment) -> Option<()> {
        match record.key.kind.as_str() {
            CONTENT => {
                let message = self.message(&record.key.id);
                message.sequence = Some(record.sequence);
                message.bytes += weight(&record.json);
                if record.sequence == 0 {
                    let content: UiMessage = record.parse()?;
                    message.content = Some((content.id == record.key.id).then(|| content.into())?);
                } else {
                    message.edits.append(&mut record.parse()?);
                }
            }
            HEADER => take_header(self.message(&record.key.id), record.parse(), now)?,
            PACK => self.read_pack(record, now)?,
            WORK => self.work = Some(Box::new(record.parse()?)),
            INBOX => self.inbox.push(record.parse()?),
            GENERATION => self.stamp = Some(Stamp::of(record)),
            _ => {}
        }
        Some(())
    }

    /// Damaged content costs only its message. A damaged header costs the short ones that follow it.
    fn read_pack(&mut self, record: &Record, now: Moment) -> Option<()> {
        let (pack, mut is_whole) = (MessageId::from(record.key.id.as_str()), true);
        let mut last_whole = None;
        for Packed { header, content, bytes } in record.packed()?.iter() {
            let id = content.as_ref().map_or("", |content| &content.id);
            let header = read_header(header, id, &mut last_whole);
            let Some(content) = content else {
                is_whole = false;
                continue;
            };
            let message = self.message(&content.id);
            (message.content, message.sequence, message.bytes) =
                (Some(content.clone()), Some(0), *bytes);
            message.packs.push(pack.clone());
            is_whole &= take_header(message, header, now).is_some();
        }
        is_whole.then_some(())
    }
}

fn take_header(message: &mut StoredMessage, header: Option<Header>, now: Moment) -> Option<()> {
    message.header = header.map(Box::new);
    message.is_damaged = message.header.is_none();
    message.header.as_mut()?.save.since.rebase(now);
    Some(())
}

impl Stamp {
    pub fn of(record: &Record) -> Self {
        Self { generation: record.parse().unwrap_or_default(), json: record.json.clone() }
    }
}
