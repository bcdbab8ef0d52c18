//! What a thread's records hold besides its messages. Released versions of it must open for good.

use serde::{Deserialize, Serialize};

use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::protocol::{Failure, MessageId, Millis, Moment, RecordKey, TabId};
use crate::machine::thread::{Deletions, PendingRequest, TurnRecord};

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

/// A generation with its text, which is what a write expects, even if that cannot be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub generation: Generation,
    pub json: String,
}

/// What a thread has besides its messages.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    #[serde(default)]
    pub turns: Vec<TurnRecord>,
    #[serde(default, rename = "errands")]
    pub pending: Vec<PendingRequest>,
    #[serde(default)]
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "Deletions::is_none")]
    pub deletions: Deletions,
    /// The server has denied a read, and none has succeeded since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revoked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What the history said about the thread itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Json>,
    /// The tab that is at work on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<TabId>,
    #[serde(default, skip_serializing_if = "Receipts::is_empty")]
    pub receipts: Receipts,
    #[serde(default)]
    pub summary: ThreadSummary,
}

/// Lets a client choose which threads to load.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadSummary {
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
    #[serde(rename = "spare")]
    pub evictable_bytes: i64,
    pub used: Millis,
    #[serde(default)]
    pub updated: Millis,
    /// Whether it has nothing to be listed for.
    #[serde(default)]
    pub empty: bool,
    #[serde(rename = "opening")]
    pub first_prompt: Option<FirstPrompt>,
}

impl Work {
    /// Whether it is another backend's thread, with something in it to show or to do.
    pub fn is_foreign(&self, backend: &str) -> bool {
        let is_unused = self.summary.empty && self.turns.is_empty() && self.pending.is_empty();
        // A record that could not be read is blank, and names no backend at all.
        let is_blank = self.summary.backend.is_empty() && self.summary.used == 0;
        self.summary.backend != backend && !is_unused && !is_blank
    }
}

impl ThreadSummary {
    /// Whether the device has something of it that the store has too, if only its first words.
    pub fn has_copies(&self) -> bool {
        self.evictable_bytes > 0 || (self.first_prompt.is_some() && self.only_here != Some(true))
    }
}

/// How a thread's first prompt begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstPrompt {
    pub id: MessageId,
    pub text: String,
}

/// How many tabs' receipts a thread keeps. Only those that are open, or just closed, need theirs.
const RECEIPTS_KEPT: usize = 16;

/// What a tab that does not own the thread has done to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InboxEntry {
    pub tab: TabId,
    /// Rises with each entry and draft of its tab.
    pub number: u32,
    pub at: Moment,
    pub backend: String,
    /// How many deletions of the thread its tab knew of.
    pub deletions: u32,
    /// A command, as the host gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Json>,
    /// Or else what its tab had and the journal lacked, on losing the thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leftovers: Option<Json>,
}

/// The thread has taken in this tab's entries and drafts, up to this number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub tab: TabId,
    pub number: u32,
    /// Why that entry did nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Failure>,
}

/// The latest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Receipts(Vec<Receipt>);

impl InboxEntry {
    pub fn key(&self) -> RecordKey {
        // Ten digits keep a tab's records in the order of their numbers.
        RecordKey::inbox(&format!("{} {}", self.tab, 10_000_000_000 + i64::from(self.number)))
    }
}

impl Receipts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn latest(&self) -> Option<&Receipt> {
        self.0.first()
    }

    pub fn of(&self, tab: TabId) -> Option<&Receipt> {
        self.0.iter().find(|receipt| receipt.tab == tab)
    }

    pub fn include(&self, receipt: Option<&Receipt>) -> bool {
        receipt.is_none_or(|receipt| {
            self.of(receipt.tab).is_some_and(|ours| ours.number >= receipt.number)
        })
    }

    pub fn cover(&self, entry: &InboxEntry) -> bool {
        self.of(entry.tab).is_some_and(|receipt| receipt.number >= entry.number)
    }

    /// Numbers a draft of this tab's.
    pub fn add_draft(&mut self, env: &mut Env) -> Receipt {
        let receipt = Receipt { tab: env.tab(), number: env.next_number(), refusal: None };
        self.add(receipt.clone());
        receipt
    }

    pub fn add(&mut self, receipt: Receipt) {
        self.0.retain(|other| other.tab != receipt.tab);
        self.0.insert(0, receipt);
        self.0.truncate(RECEIPTS_KEPT);
    }
}
