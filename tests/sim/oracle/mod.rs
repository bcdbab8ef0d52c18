//! The judge. It is told what users, tabs and the server did, and knows nothing of how the machine
//! works: only the promise, and the limits that are admitted with it.

mod excuses;
mod ledger;
mod outcome;
mod pages;
mod removals;
mod screens;
mod store;
mod tools;
mod versions;

use std::collections::BTreeSet;

use replykeep::machine::{Config, Millis};

use crate::setup::Setup;
use crate::world::Chat;
pub use excuses::Exception;
use ledger::Entry;
pub use ledger::Wish;
use pages::{DeviceLog, Page};
use removals::Removal;
pub use removals::Target;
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
    TabsDisagree,
    LeftUnsettled,
    NeverSettles,
    TooManyRequests,
}

/// When something happened, in a total order.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Stamp {
    time: Millis,
    order: u32,
}

pub struct Oracle {
    pub now: Millis,
    /// The first breach.
    pub verdict: Option<(Breach, String)>,
    pub exceptions: BTreeSet<Exception>,
    config: Config,
    setup: Setup,
    order: u32,
    /// Every prompt and generation, by the number in its text.
    entries: Vec<Entry>,
    pages: Vec<Page>,
    devices: [DeviceLog; 2],
    removals: Vec<Removal>,
    /// The turns whose start a tab has sent, and has had no clear answer to.
    unanswered: Vec<(Chat, String)>,
    wishes: Vec<Wish>,
    /// The turns that count as unanswered because their page ended, though they never went out.
    unsent: Vec<String>,
    /// The threads for which the server answers `gone`.
    pub gone: Vec<Chat>,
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
        self.verdict.get_or_insert((breach, detail));
    }

    fn breach_unless(&mut self, excuse: Option<Exception>, breach: Breach, detail: String) {
        match excuse {
            Some(exception) => _ = self.exceptions.insert(exception),
            None => self.breach(breach, detail),
        }
    }
}
