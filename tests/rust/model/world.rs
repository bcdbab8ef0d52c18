//! The state that is explored, and the steps between states.
//!
//! The journal and the server act at once, and it is their answers that take any time. Timers fire
//! only when no running tab has anything left to hear.

use std::collections::BTreeMap;
use std::ops::Deref;

use replykeep::machine::*;

use super::server::{PROMPT, REPLY, Server};
use super::shared::Shared;
use super::tab::{Letter, Source, THREAD, Tab};
use crate::support::journal::Journal;
use crate::support::locks::{self, Locks};

const SENDER: usize = 0;
const ATTEND: &str = r#"{"attend":true}"#;
const SEND: &str = r#"{"send":{"turnId":"turn","replyId":"local",
    "message":{"id":"prompt","role":"user","parts":[{"type":"text","text":"Hi"}]}}}"#;
/// How long the reply may take to generate: enough for its first words to be journaled.
const GENERATION_MS: Millis = 200;
/// A freeze lasts for a takeover. A shorter one is just a late delivery.
const FREEZE_MS: Millis = 8_000;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Mishap {
    Crash,
    Freeze,
    FailingWrite,
}

/// What becomes of the journal's next write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Disk {
    #[default]
    Works,
    FailsOnce,
    /// It is committed, and reported as failed.
    RaisesFalseAlarm,
    FailsForGood,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Deliver(usize, Source),
    Generate,
    Tick(usize),
    Crash(usize),
    Freeze,
    Thaw,
    Break(Disk),
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct World {
    pub now: Millis,
    pub server: Server,
    pub commits: usize,
    /// What has yet to go wrong.
    pub mishap: Option<Mishap>,
    pub has_other_tab_saved: bool,
    pub is_prompt_journaled: bool,
    /// The most of the reply that the journal has ever had.
    pub journaled: &'static str,
    /// Whether all but news reaches a tab in the order sent, to spare a mishap too many orders.
    has_one_queue: bool,
    /// How far a tab that is awake may fall behind with the news.
    most_unheard: usize,
    tabs: [Option<Shared<Tab>>; 2],
    /// While the sender is frozen: when that may end.
    thaws_at: Option<Millis>,
    mail: BTreeMap<(usize, Source), Vec<Shared<Letter>>>,
    journal: Shared<Journal>,
    disk: Disk,
    locks: Locks,
}

impl World {
    /// Both tabs have opened the thread, and the user has just sent a prompt from the first.
    pub fn new(mishap: Option<Mishap>) -> Self {
        let tabs = [0, 1].map(|seed| Some(Shared::new(Tab::new(Server::config(), seed))));
        let has_one_queue = matches!(mishap, Some(Mishap::Freeze | Mishap::FailingWrite));
        let most_unheard = if mishap.is_none() { 3 } else { 0 };
        let mut world = Self { tabs, mishap, has_one_queue, most_unheard, ..Self::default() };
        (0..2).for_each(|tab| world.tell(tab, Shared::new(Letter::Command(ATTEND))));
        while let Some(action) = world.progress().first() {
            world = world.after(*action);
            assert!(world.commits < 10, "opening the thread never comes to rest");
        }
        world.tell(SENDER, Shared::new(Letter::Command(SEND)));
        world
    }

    pub fn tabs(&self) -> impl Iterator<Item = &Tab> {
        self.tabs.iter().flatten().map(Deref::deref)
    }

    /// The steps that must come sooner or later.
    pub fn progress(&self) -> Vec<Action> {
        let is_awake = |tab: usize| tab != SENDER || self.thaws_at.is_none();
        let mut actions = Vec::new();
        for (&(tab, source), letters) in self.mail.iter().filter(|((tab, _), _)| is_awake(*tab)) {
            if source == Source::Channel && letters.len() > self.most_unheard {
                return vec![Action::Deliver(tab, source)];
            }
            actions.push(Action::Deliver(tab, source));
        }
        let timers =
            || (0..2).filter(|tab| is_awake(*tab)).filter_map(|tab| Some((tab, self.timer(tab)?)));
        let horizon = match self.thaws_at {
            _ if !actions.is_empty() => self.now,
            Some(time) => time,
            None if self.server.is_generating() => GENERATION_MS,
            None => Millis::MAX,
        };
        let next = timers().map(|(_, due)| due).fold(horizon, Millis::min).max(self.now);
        actions.extend(timers().filter(|(_, due)| *due <= next).map(|(tab, _)| Action::Tick(tab)));
        let is_mid_freeze = self.thaws_at.is_some_and(|it| self.now < it) && !actions.is_empty();
        if !is_mid_freeze {
            actions.extend(self.server.is_generating().then_some(Action::Generate));
            actions.extend(self.thaws_at.map(|_| Action::Thaw));
        }
        actions
    }

    pub fn mishaps(&self) -> Vec<Action> {
        match self.mishap {
            Some(Mishap::Crash) => vec![Action::Crash(0), Action::Crash(1)],
            Some(Mishap::Freeze) => vec![Action::Freeze],
            Some(Mishap::FailingWrite) => {
                [Disk::FailsOnce, Disk::RaisesFalseAlarm, Disk::FailsForGood]
                    .map(Action::Break)
                    .into()
            }
            None => Vec::new(),
        }
    }

    pub fn after(&self, action: Action) -> Self {
        let mut world = self.clone();
        world.take(action);
        world
    }

    fn take(&mut self, action: Action) {
        match action {
            Action::Deliver(tab, source) => {
                let letter = self.mail.get_mut(&(tab, source)).unwrap().remove(0);
                self.mail.retain(|_, letters| !letters.is_empty());
                self.tell(tab, letter);
            }
            Action::Generate => {
                self.server.generate().into_iter().for_each(|(tab, letter)| self.post(tab, letter));
            }
            Action::Tick(tab) => {
                self.now = self.now.max(self.timer(tab).unwrap());
                self.tell(tab, Shared::new(Letter::Tick));
            }
            Action::Crash(tab) => {
                (self.mishap, self.tabs[tab]) = (None, None);
                self.mail.retain(|(to, _), _| *to != tab);
                self.server.streams.retain(|(to, _)| *to != tab);
                let told = self.locks.release(tab, None);
                self.tell_of_locks(told);
                // It may be the other tab's only cue, if the first write was never broadcast.
                self.post(1 - tab, Letter::Visible);
            }
            Action::Freeze => (self.mishap, self.thaws_at) = (None, Some(self.now + FREEZE_MS)),
            Action::Thaw => self.thaws_at = None,
            Action::Break(disk) => (self.mishap, self.disk) = (None, disk),
        }
    }

    fn timer(&self, tab: usize) -> Option<Millis> {
        self.tabs[tab].as_ref()?.machine.deadline()
    }

    fn post(&mut self, tab: usize, letter: Letter) {
        if self.tabs[tab].is_some() {
            let source = match letter.source() {
                Source::Journal | Source::Server | Source::Lock if self.has_one_queue => {
                    Source::Page
                }
                source => source,
            };
            self.mail.entry((tab, source)).or_default().push(Shared::new(letter));
        }
    }

    fn tell(&mut self, tab: usize, letter: Shared<Letter>) {
        let (changed, effects) = Tab::after(self.tabs[tab].take().unwrap(), self.now, letter);
        self.tabs[tab] = Some(changed);
        effects.into_iter().for_each(|effect| self.carry_out(tab, effect));
    }

    fn carry_out(&mut self, tab: usize, effect: Effect) {
        match effect {
            Effect::Call { call, request, .. } => {
                let is_save = matches!(request, Request::SaveMessage { .. });
                self.has_other_tab_saved |= is_save && tab != SENDER && self.server.starts > 0;
                self.server.serve(tab, call, request).into_iter().for_each(|it| self.post(tab, it));
            }
            Effect::Abort(call) => self.server.streams.retain(|stream| *stream != (tab, call)),
            Effect::LoadJournal { .. } => self.post(tab, Letter::Loaded(self.journal.load(THREAD))),
            Effect::WriteJournal { number, write, .. } => {
                let result = self.write(write);
                self.post(tab, Letter::Written(number, result));
            }
            Effect::Broadcast(news) => {
                // Of the news that it sleeps through, a tab hears only the last.
                if self.thaws_at.is_some() {
                    self.mail.remove(&(SENDER, Source::Channel));
                }
                self.post(1 - tab, Letter::News(news));
            }
            Effect::Lock { thread_id: thread, lock, steals } => {
                let told = self.locks.request(locks::Request { tab, thread, lock }, steals);
                self.tell_of_locks(told);
            }
            Effect::Unlock(lock) => {
                let told = self.locks.release(tab, Some(lock));
                self.tell_of_locks(told);
            }
            _ => {}
        }
    }

    fn write(&mut self, write: Write) -> Written {
        if !self.journal.accepts(THREAD, &write) {
            return Written::Refused;
        }
        let failed = Written::Failed(Failure::new(Code::Storage, "The storage failed."));
        let disk = self.disk;
        if disk != Disk::FailsForGood {
            self.disk = Disk::Works;
        }
        if matches!(disk, Disk::FailsOnce | Disk::FailsForGood) {
            return failed;
        }
        self.is_prompt_journaled |= write.put.iter().any(|record| record.json.contains(PROMPT));
        for (word, text) in [("Red", "Red"), ("green", REPLY)] {
            if write.put.iter().any(|record| record.json.contains(word)) {
                self.journaled = self.journaled.max(text);
            }
        }
        let mut journal = Journal::clone(&self.journal);
        let result = journal.write(THREAD, write);
        self.journal = Shared::new(journal);
        self.commits += 1;
        if disk == Disk::RaisesFalseAlarm { failed } else { result }
    }

    fn tell_of_locks(&mut self, told: Vec<(locks::Request, LockEvent)>) {
        told.into_iter().for_each(|(it, event)| self.post(it.tab, Letter::Lock(it.lock, event)));
    }
}
