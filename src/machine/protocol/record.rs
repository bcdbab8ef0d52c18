//! The journal's records, as the browser stores them. `docs/journal.md` describes the format.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::ids::MessageId;
use super::time::Millis;
use crate::content::{IntoList, Json, UiMessage};

/// Format 2 adds packs, and reads the records of format 1 as they are.
pub const FORMAT_VERSION: u32 = 2;

pub const HEADER: &str = "header";

/// Sequence 0 is the message; each later one is a list of edits to it.
pub const CONTENT: &str = "content";

/// Many messages, each as its header and then its content.
pub const PACK: &str = "pack";

pub const WORK: &str = "work";

pub const GENERATION: &str = "generation";

pub const INBOX: &str = "inbox";

const LOGOUT: &str = "logout";

/// How many messages are shown while the rest of a long thread loads, which is more than a screen holds.
pub const FIRST_PAGE_LENGTH: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordKey {
    pub kind: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub key: RecordKey,
    pub sequence: u32,
    pub version: u32,
    /// A damaged record's may be any text. Those that go to other tabs are new, and so are JSON.
    #[serde(serialize_with = "Json::serialize_text", deserialize_with = "Json::deserialize_text")]
    pub json: String,
    /// Of a header: its message's place, by which a rescue can order it even if it is damaged.
    #[serde(skip)]
    pub position: Option<i64>,
    /// Of settled work: when it was written.
    #[serde(skip)]
    pub settled_at: Option<Millis>,
    /// Of a pack: its messages, if [`Record::unpack`] has read them ahead.
    #[serde(skip)]
    pub unpacked: Option<Arc<Vec<Packed>>>,
}

/// One message of a pack.
#[derive(Debug, PartialEq)]
pub struct Packed {
    pub header: PackedHeader,
    /// `None` if it is damaged.
    pub content: Option<Arc<UiMessage>>,
    pub bytes: usize,
}

#[derive(Debug, PartialEq)]
pub enum PackedHeader {
    Whole(Json),
    /// Its parent and its position, unless they are damaged.
    Short(Option<(Option<MessageId>, Option<i64>)>),
}

impl PackedHeader {
    fn of(json: &Json) -> Self {
        match json.array().as_deref() {
            Some([parent, position]) => Self::Short(parent.parse().ok().zip(position.parse().ok())),
            _ => Self::Whole(json.clone()),
        }
    }
}

/// One transaction. `clear` goes first, and removes every sequence of its keys.
#[derive(Clone, Debug, Default)]
pub struct Write {
    /// Nothing is written unless each of these records holds this JSON, or is absent as stated.
    pub expects: Vec<(RecordKey, Option<String>)>,
    pub clear: Vec<RecordKey>,
    /// These go too, as what they hold is put again under other keys.
    pub moved: Vec<RecordKey>,
    pub put: Vec<Record>,
}

#[derive(Clone, Debug)]
pub enum Written {
    Committed,
    /// The journal was not as the write expected.
    Refused,
    NoRoom(Failure),
    Failed(Failure),
}

impl Write {
    /// The part of it that only frees space: what is trimmed, deleted or was never more than a
    /// placeholder. That is safe to do alone, and a full device may refuse anything more.
    pub fn removals(&self) -> Self {
        let is_removed = |key: &&RecordKey| {
            let is_kept = |other: &RecordKey| other.id == key.id;
            key.is_work()
                || !(self.put.iter().any(|record| is_kept(&record.key))
                    || self.moved.iter().any(is_kept))
        };
        // An entry's text is nowhere else until the rest of the write is.
        let has_text = self.put.iter().any(|record| [CONTENT, PACK].contains(&&*record.key.kind));
        let keys = self.clear.iter().filter(|key| !(has_text && key.kind == INBOX));
        let clear = keys.filter(is_removed).cloned().into_list();
        Self { expects: self.expects.clone(), clear, ..Self::default() }
    }
}

impl RecordKey {
    pub fn new(kind: &str, id: &str) -> Self {
        Self { kind: kind.to_owned(), id: id.to_owned() }
    }

    /// Marks the account's last logout, so that a tab which missed it cannot refill the journal.
    pub fn logout() -> Self {
        Self::new(LOGOUT, "")
    }

    pub fn inbox(id: &str) -> Self {
        Self::new(INBOX, id)
    }

    /// Whether it belongs to the account, and not to one thread.
    pub fn is_of_account(&self) -> bool {
        self.kind == LOGOUT
    }

    /// Whether it says, with no load of its thread, what there is to do.
    pub fn is_listed(&self) -> bool {
        self.is_work() || self.kind == INBOX
    }

    pub fn is_work(&self) -> bool {
        self.kind == WORK
    }
}

impl Record {
    pub fn new(key: RecordKey, sequence: u32, json: &Json) -> Self {
        Self {
            key,
            sequence,
            version: FORMAT_VERSION,
            json: json.text().to_owned(),
            position: None,
            settled_at: None,
            unpacked: None,
        }
    }

    /// Reads a pack's messages in place of its text. That is most of a load's work and needs nothing
    /// of the thread, so it can be done as each pack arrives.
    pub fn unpack(&mut self) {
        self.unpacked = self.packed();
        if self.unpacked.is_some() {
            self.json = String::new();
        }
    }

    /// `None` unless it is a pack that can be read.
    pub fn packed(&self) -> Option<Arc<Vec<Packed>>> {
        if self.unpacked.is_some() || self.key.kind != PACK {
            return self.unpacked.clone();
        }
        let read = |[header, json]: &[Json; 2]| Packed {
            header: PackedHeader::of(header),
            content: json.parse().ok().map(Arc::new),
            bytes: json.weight(),
        };
        Some(Arc::new(self.parse::<Vec<Json>>()?.as_chunks().0.iter().map(read).into_list()))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        (1..=FORMAT_VERSION).contains(&self.version).then(|| Json::read(&self.json).ok())?
    }
}
