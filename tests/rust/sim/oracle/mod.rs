//! The judge. It is told what users, tabs and the server did, and knows nothing of how the machine
//! works: only the promise, and the limits that are admitted with it.

mod blame;
mod excuses;
mod ledger;
mod logout;
mod outcome;
mod pages;
mod removals;
mod requests;
mod screens;
mod store;
mod tools;
mod versions;

use std::collections::BTreeSet;

use replykeep::machine::{Config, Millis};

use crate::known::KnownFault;
use crate::setup::{Setup, TEMPORARY};
use crate::world::Chat;
pub use excuses::Exception;
use ledger::Entry;
use pages::{DeviceLog, Page};
use removals::Removal;
pub use removals::Target;
use requests::Unanswered;
pub use requests::Wish;
pub use store::{Stored, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Panic,
    Garbled,
    Crossed,
    ShownTwice,
    StoredTwice,
    GeneratedTwice,
    RanTwice,
    CallLeftOpen,
    SentRefused,
    StreamAborted,
    FalselyConfirmed,
    HalfLooksWhole,
    Shrunk,
    Vanished,
    Renamed,
    Misordered,
    Lost,
    NotShown,
    WronglyDeleted,
    Returned,
    NotDeleted,
    LeftBehind,
    TabsDisagree,
    LeftUnsettled,
    NeverSettles,
    TooManyRequests,
}

pub struct Verdict {
    pub breach: Breach,
    pub detail: String,
    pub fault: Option<KnownFault>,
}

/// When something happened, in a total order.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Stamp {
    pub time: Millis,
    order: u32,
}

pub struct Oracle {
    pub now: Millis,
    /// The first breach.
    pub verdict: Option<Verdict>,
    pub exceptions: BTreeSet<(Exception, Breach)>,
    config: Config,
    setup: Setup,
    order: u32,
    /// Every prompt and generation, by the number in its text.
    entries: Vec<Entry>,
    pages: Vec<Page>,
    devices: [DeviceLog; 2],
    removals: Vec<Removal>,
    unanswered: Vec<Unanswered>,
    wishes: Vec<Wish>,
    /// The turns that count as unanswered because their page ended, though they never went out.
    unsent: Vec<String>,
    /// The threads for which the server answers `gone`.
    gone: Vec<Chat>,
}

impl Oracle {
    pub fn new(setup: &Setup) -> Self {
        Self {
            now: 0,
            verdict: None,
            exceptions: BTreeSet::new(),
            config: setup.config.clone(),
            setup: setup.clone(),
            order: 0,
            entries: Vec::new(),
            pages: Vec::new(),
            devices: Default::default(),
            removals: Vec::new(),
            gone: Vec::new(),
            unanswered: Vec::new(),
            wishes: Vec::new(),
            unsent: Vec::new(),
        }
    }

    pub fn stamp(&mut self) -> Stamp {
        self.order += 1;
        Stamp { time: self.now, order: self.order }
    }

    pub fn breach(&mut self, breach: Breach, detail: String) {
        self.convict(breach, detail, self.blame_any(breach));
    }

    fn convict(&mut self, breach: Breach, detail: String, fault: Option<KnownFault>) {
        self.verdict.get_or_insert(Verdict { breach, detail, fault });
    }

    fn has_store(&self, chat: Chat) -> bool {
        self.config.facts.has_store() && chat.thread != TEMPORARY
    }
}
