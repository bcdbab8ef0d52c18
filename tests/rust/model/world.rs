//! The state that is explored, and the steps between states.
//!
//! The journal and the server act at once, and it is their answers that take any time. Timers fire
//! only when no running tab has anything left to hear.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Deref;

use replykeep::machine::*;

use super::server::{PROMPT, REPLY, Server};
use super::shared::Shared;
use super::tab::{Letter, Source, Tab};
use crate::support::disk::Disk;
use crate::support::journal::Journal;
use crate::support::locks::Locks;
use crate::support::runner::{DeviceInput, Harness, transact};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Deliver(usize, Source),
    Generate,
    Tick(usize),
    Crash(usize),
    Freeze,
    Thaw,
    BreakOnce(Disk),
    BreakForGood,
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
    /// What becomes of the next write that the journal accepts.
    disk: Disk,
    is_broken_for_good: bool,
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
            Some(Mishap::FailingWrite) => vec![
                Action::BreakOnce(Disk::Fails),
                Action::BreakOnce(Disk::RaisesFalseAlarm),
                Action::BreakForGood,
            ],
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
                self.server.generate().into_iter().for_each(|(tab, letter)| self.send(tab, letter));
            }
            Action::Tick(tab) => {
                self.now = self.now.max(self.timer(tab).unwrap());
                self.tell(tab, Shared::new(Letter::Tick));
            }
            Action::Crash(tab) => {
                (self.mishap, self.tabs[tab]) = (None, None);
                self.mail.retain(|(to, _), _| *to != tab);
                self.server.streams.retain(|(to, _)| *to != tab);
                self.release_locks(tab, None);
                // It may be the other tab's only cue, if the first write was never broadcast.
                self.send(1 - tab, Letter::Visible);
            }
            Action::Freeze => (self.mishap, self.thaws_at) = (None, Some(self.now + FREEZE_MS)),
            Action::Thaw => self.thaws_at = None,
            Action::BreakOnce(disk) => (self.mishap, self.disk) = (None, disk),
            Action::BreakForGood => (self.mishap, self.is_broken_for_good) = (None, true),
        }
    }

    fn timer(&self, tab: usize) -> Option<Millis> {
        self.tabs[tab].as_ref()?.client.timer()
    }

    fn send(&mut self, tab: usize, letter: Letter) {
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
        self.carry_out(tab, effects);
    }

    /// Uses up a mishap that was waiting for a write, and notes what the write commits.
    fn disk_for(&mut self, write: &Write) -> Disk {
        let disk = if self.is_broken_for_good { Disk::Fails } else { mem::take(&mut self.disk) };
        let mentions = |word| write.put.iter().any(|record| record.json.contains(word));
        if disk != Disk::Fails {
            self.commits += 1;
            self.is_prompt_journaled |= mentions(PROMPT);
            for (word, text) in [("Red", "Red"), ("green", REPLY)] {
                if mentions(word) {
                    self.journaled = self.journaled.max(text);
                }
            }
        }
        disk
    }
}

impl Harness for World {
    fn locks(&mut self, _: usize) -> &mut Locks {
        &mut self.locks
    }

    fn begin_transaction(&mut self, tab: usize, effect: Effect) {
        let disk = match &effect {
            // A list finds threads to open, and both tabs have the only one open already.
            Effect::ListJournal { .. } => return,
            Effect::WriteJournal { thread_id, write, .. }
                if self.journal.accepts(thread_id, write) =>
            {
                self.disk_for(write)
            }
            _ => Disk::Works,
        };
        let mut journal = Journal::clone(&self.journal);
        self.post(tab, transact(&mut journal, disk, effect));
        self.journal = Shared::new(journal);
    }

    fn post(&mut self, tab: usize, input: DeviceInput) {
        self.send(tab, Letter::Device(input));
    }

    fn pass_on(&mut self, tab: usize, effect: Effect) {
        match effect {
            Effect::Request { id: call, request, .. } => {
                let request = Request::clone(&request);
                let is_save = matches!(request, Request::SaveMessage { .. });
                self.has_other_tab_saved |= is_save && tab != SENDER && self.server.starts > 0;
                self.server.serve(tab, call, request).into_iter().for_each(|it| self.send(tab, it));
            }
            Effect::Abort(call) => self.server.streams.retain(|stream| *stream != (tab, call)),
            Effect::Broadcast(json) => {
                // Of the news that it sleeps through, a tab hears only the last.
                if self.thaws_at.is_some() {
                    self.mail.remove(&(SENDER, Source::Channel));
                }
                self.post(1 - tab, DeviceInput::News { from: tab, json });
            }
            _ => {}
        }
    }
}
