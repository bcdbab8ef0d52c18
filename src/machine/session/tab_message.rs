//! What tabs tell each other. Any of it may be lost, late or repeated.

use serde::{Deserialize, Serialize};

use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::journal::{InboxEntry, Receipt};
use crate::machine::protocol::{
    Effect, Failure, MessageId, Millis, Record, RecordKey, TabId, ThreadId,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TabMessage {
    Wrote(Box<Change>),
    /// Is the owner still there?
    Ask(Box<Presence>),
    /// It is.
    Here(Box<Presence>),
    /// The account has been logged out, leaving this mark.
    LoggedOut(String),
    /// The logout is over. A client that began during it may have read what is now gone.
    Purged,
}

/// A write that was committed, or a draft: the whole thread, for when the journal cannot give it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub thread: ThreadId,
    /// The last logout that its tab knows of, as [`Env::era`] has it.
    pub era: Option<String>,
    /// The generation that it was made on, unless it is to be loaded from the journal.
    pub follows: Option<String>,
    pub clear: Vec<RecordKey>,
    pub put: Vec<Record>,
    /// Whether it leaves work, which another tab may have to finish.
    pub unsettled: bool,
    /// Why the last turn failed.
    pub error: Option<Failure>,
    /// Of a draft: the ids of the messages that the journal does not have as they are here.
    pub unwritten: Option<Vec<MessageId>>,
    /// Of a draft: whether its tab has read the journal, and why it cannot write there.
    pub is_loaded: bool,
    pub failure: Option<Failure>,
    /// Of a draft: the generations of the writes that may have been committed before it.
    pub doubted: Vec<String>,
}

/// What a tab says of itself, and of its copy of a thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Presence {
    pub thread: ThreadId,
    pub era: Option<String>,
    pub(super) tab: TabId,
    /// Zero if it knows of no write.
    pub(super) generation: i64,
    /// The draft that its copy is, if it is one.
    pub(super) draft: Option<Receipt>,
    pub(super) has_failed: bool,
    pub(super) is_busy: bool,
    /// All that it has posted and not yet seen applied, so that none can overtake another.
    pub entries: Vec<InboxEntry>,
    pub(super) request: OwnershipRequest,
    /// The tab to which it offers the thread, and until when on the wall clock.
    pub(super) heir: Option<TabId>,
    pub(super) expires: Millis,
}

/// When a tab would like to own the thread. An owner that gives it up starts its searches anew.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OwnershipRequest {
    None,
    WhenDone,
    /// Its host is waiting, or its stream is coming in.
    Soon,
}

impl TabMessage {
    pub fn broadcast(&self, env: &mut Env) {
        env.emit(Effect::Broadcast(Json::of(self).text().to_owned()));
    }
}
