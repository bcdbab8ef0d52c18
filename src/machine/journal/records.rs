//! The journal's format.
//!
//! Released versions of it must open for good. `docs/journal.md` describes it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::content::Json;
use crate::machine::deletion::Deletions;
use crate::machine::errands::Errand;
use crate::machine::listing::Opening;
use crate::machine::tabs::{Receipts, TabId};
use crate::machine::turn::Turn;
use crate::machine::{Failure, Millis};

pub const FORMAT_VERSION: u32 = 1;

pub(super) const HEADER: &str = "header";
/// Sequence 0 is the message; each later one is a list of edits to it.
pub(super) const CONTENT: &str = "content";
pub(super) const WORK: &str = "work";
pub(super) const GENERATION: &str = "generation";
pub(super) const INBOX: &str = "inbox";
const LOGOUT: &str = "logout";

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
    pub json: String,
    /// Of a header: its message's place in the thread.
    #[serde(skip)]
    pub position: Option<i64>,
}

/// One transaction. `clear` goes first, and removes every sequence of its keys.
#[derive(Clone, Debug, Default)]
pub struct Write {
    /// Nothing is written unless each of these records holds this JSON, or is absent as stated.
    pub expects: Vec<(RecordKey, Option<String>)>,
    pub clear: Vec<RecordKey>,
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

/// Every write to a thread expects one of these, and leaves the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    /// Starts at the time of the first write, so that it goes on rising after an eviction.
    pub number: i64,
    pub by: TabId,
    /// The first number, which changes only if the journal is emptied. Early journals lack it.
    #[serde(default)]
    pub founded: i64,
    /// Tells apart the attempts of one tab at one number.
    #[serde(default)]
    pub attempt: u32,
}

/// What a thread has besides its messages.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    #[serde(default)]
    pub turns: Vec<Turn>,
    #[serde(default)]
    pub errands: Vec<Errand>,
    #[serde(default)]
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "Deletions::is_none")]
    pub deletions: Deletions,
    /// The server has denied a read, and none has succeeded since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revoked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The tab that is at work on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<TabId>,
    #[serde(default, skip_serializing_if = "Receipts::is_empty")]
    pub receipts: Receipts,
    #[serde(default)]
    pub summary: Summary,
}

/// Lets a client choose which threads to load.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The name of the backend that its work is for.
    pub backend: String,
    pub unsettled: bool,
    /// Whether any message is not known to be in a store.
    pub unsaved: bool,
    /// Whether only this device has some of it. `None` if an earlier release wrote this.
    pub only_here: Option<bool>,
    /// Whether the store may have rows before the first that the device has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_start: bool,
    /// How many of its bytes are copies that could be trimmed.
    pub spare: i64,
    pub used: Millis,
    #[serde(default)]
    pub updated: Millis,
    /// Whether it has nothing to be listed for.
    #[serde(default)]
    pub empty: bool,
    pub opening: Option<Opening>,
}

impl Work {
    /// Whether it is another backend's thread, with something in it to show or to do.
    pub fn is_foreign(&self, backend: &str) -> bool {
        let is_unused = self.summary.empty && self.turns.is_empty() && self.errands.is_empty();
        // A record that could not be read is blank, and names no backend at all.
        let is_blank = self.summary.backend.is_empty() && self.summary.used == 0;
        self.summary.backend != backend && !is_unused && !is_blank
    }
}

impl Write {
    /// The part of it that only frees space: what is trimmed, deleted or was never more than a
    /// placeholder. That is safe to do alone, and a full device may refuse anything more.
    pub fn removals(&self) -> Self {
        let is_removed =
            |key: &&RecordKey| key.is_work() || !self.put.iter().any(|it| it.key.id == key.id);
        // An entry's text is nowhere else until the rest of the write is.
        let has_text = self.put.iter().any(|it| it.key.kind == CONTENT);
        let keys = self.clear.iter().filter(|key| !(has_text && key.kind == INBOX));
        let clear = keys.filter(is_removed).cloned().collect();
        Self { expects: self.expects.clone(), clear, put: Vec::new() }
    }
}

impl RecordKey {
    pub(super) fn new(kind: &str, id: &str) -> Self {
        Self { kind: kind.to_owned(), id: id.to_owned() }
    }

    /// Marks the account's last logout, so that a tab which missed it cannot refill the journal.
    pub(in crate::machine) fn logout() -> Self {
        Self::new(LOGOUT, "")
    }

    pub(in crate::machine) fn inbox(id: &str) -> Self {
        Self::new(INBOX, id)
    }

    /// Of the same message.
    pub fn content(&self) -> Self {
        Self::new(CONTENT, &self.id)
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
    pub(in crate::machine) fn new(key: RecordKey, sequence: u32, json: &Json) -> Self {
        Self {
            key,
            sequence,
            version: FORMAT_VERSION,
            json: json.text().to_owned(),
            position: None,
        }
    }

    pub(in crate::machine) fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        (self.version == FORMAT_VERSION).then(|| Json::read(&self.json).ok())?
    }
}
