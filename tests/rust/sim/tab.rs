//! A tab: one machine, and the life of its page.

use replykeep::machine::*;

use crate::network::Line;
use crate::oracle::Breach;
use crate::screen::Screen;
use crate::setup::THREADS;
use crate::support::client::Client;
use crate::support::runner::Harness;
use crate::world::{Chat, World};

type Delivery = Box<dyn FnOnce(&mut World)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Running,
    Frozen,
    /// Its client was disposed. Only its journal is still at work.
    Disposed,
    /// It has nothing left to do but purge.
    LoggedOut,
    Dead,
}

pub struct Tab {
    pub device: usize,
    pub account: usize,
    pub life: Life,
    pub screens: [Screen; THREADS.len()],
    pub is_attending: [bool; THREADS.len()],
    /// Whether the host has said that the thread may leave memory.
    pub is_released: [bool; THREADS.len()],
    pub lines: Vec<Line>,
    /// The number of its connection for pushed events, while it has one.
    pub link: Option<u32>,
    pub last_push_arrives: Millis,
    pub last_news_arrives: Millis,
    pub last_lock_arrives: Millis,
    pub rooms: [bool; THREADS.len()],
    pub open_tickets: Vec<u32>,
    /// How many of its loads and writes have yet to be answered.
    pub transactions: usize,
    client: Client,
    /// What arrived while it was frozen.
    backlog: Vec<Delivery>,
}

impl Tab {
    pub fn is_open(&self) -> bool {
        matches!(self.life, Life::Running | Life::Frozen)
    }

    pub fn timer(&self) -> Option<Millis> {
        (self.life == Life::Running).then(|| self.client.timer())?
    }

    pub fn chat(&self, thread: usize) -> Chat {
        Chat { account: self.account, thread }
    }
}

pub fn thread_named(id: &str) -> usize {
    THREADS.iter().position(|it| *it == id).expect("the machine made up a thread")
}

impl World {
    pub fn open_tab(&mut self, device: usize, account: usize) -> usize {
        let tab = self.tabs.len();
        trace!(self, "tab{tab} opens on device {device} for account {account}");
        self.tabs.push(Tab {
            device,
            account,
            life: Life::Running,
            client: Client::open(self.setup.config.clone(), self.rng.u64(..), self.now),
            screens: Default::default(),
            is_attending: Default::default(),
            is_released: Default::default(),
            lines: Vec::new(),
            link: None,
            last_push_arrives: 0,
            last_news_arrives: 0,
            last_lock_arrives: 0,
            transactions: 0,
            rooms: Default::default(),
            open_tickets: Vec::new(),
            backlog: Vec::new(),
        });
        self.oracle.page_opened(device, account);
        if self.devices[device].is_offline {
            self.input(tab, Input::Signal(Signal::Offline));
        }
        self.input(tab, Input::Start);
        self.connect(tab);
        tab
    }

    pub fn tabs_where(&self, is_wanted: impl Fn(&Tab) -> bool) -> Vec<usize> {
        (0..self.tabs.len()).filter(|tab| is_wanted(&self.tabs[*tab])).collect()
    }

    pub fn crash(&mut self, tab: usize) {
        trace!(self, "tab{tab} dies");
        self.tabs[tab].life = Life::Dead;
        self.oracle.page_ended(tab);
        self.release_locks(tab, None);
    }

    pub fn dispose(&mut self, tab: usize) {
        self.oracle.page_leaves(tab);
        self.signal(tab, Signal::Closing);
        self.tabs[tab].life = Life::Disposed;
        self.close_if_idle(tab);
        self.oracle.page_disposed(tab);
    }

    pub fn freeze(&mut self, tab: usize) {
        trace!(self, "tab{tab} freezes");
        self.tabs[tab].life = Life::Frozen;
        self.oracle.page_froze(tab);
    }

    pub fn thaw(&mut self, tab: usize) {
        if self.tabs[tab].life != Life::Frozen {
            return;
        }
        trace!(self, "tab{tab} thaws");
        self.tabs[tab].life = Life::Running;
        self.oracle.page_thawed(tab);
        // A browser does not say whether timers or messages come first.
        if self.rng.bool() {
            self.input(tab, Input::Tick);
        }
        for delivery in std::mem::take(&mut self.tabs[tab].backlog) {
            delivery(self);
        }
    }

    /// Runs `delivery` in the tab at that time, or once it thaws, or never if it is gone.
    pub fn deliver(
        &mut self,
        tab: usize,
        time: Millis,
        delivery: impl FnOnce(&mut World) + 'static,
    ) {
        self.at(time, move |world| match world.tabs[tab].life {
            Life::Running | Life::Disposed | Life::LoggedOut => delivery(world),
            Life::Frozen => world.tabs[tab].backlog.push(Box::new(delivery)),
            Life::Dead => {}
        });
    }

    pub fn signal(&mut self, tab: usize, signal: Signal) {
        if self.tabs[tab].life == Life::Frozen {
            return self.tabs[tab].backlog.push(Box::new(move |world| world.signal(tab, signal)));
        }
        trace!(self, "tab{tab} hears {signal:?}");
        self.input(tab, Input::Signal(signal));
    }

    pub fn tell(&mut self, tab: usize, thread: usize, input: ThreadInput) {
        self.input(tab, Input::Thread(THREADS[thread], input));
    }

    pub fn input(&mut self, index: usize, input: Input) {
        let tab = &mut self.tabs[index];
        let is_journals = matches!(
            input,
            Input::Thread(_, ThreadInput::JournalWritten(..) | ThreadInput::JournalLoaded(_))
        );
        let is_heard = match tab.life {
            Life::Running => true,
            Life::Disposed => is_journals,
            Life::LoggedOut => matches!(input, Input::Purged(_)),
            Life::Frozen | Life::Dead => false,
        };
        if !is_heard {
            return;
        }
        tab.transactions -= usize::from(is_journals);
        let was_tick = matches!(input, Input::Tick);
        let mut effects = tab.client.handle(self.now, self.devices[tab.device].clock_error, input);
        if was_tick && tab.client.timer().is_some_and(|due| due <= self.now) {
            self.oracle.breach(Breach::NeverSettles, format!("tab{index}'s timer spins"));
        }
        if tab.life == Life::Running {
            for patch in tab.client.take_patches() {
                self.paint(index, patch);
            }
        }
        for effect in &effects {
            match effect {
                Effect::Settle(ticket, _) => self.oracle.command_settled(*ticket),
                Effect::LoggedOut => self.oracle.page_leaves(index),
                _ => {}
            }
        }
        if self.tabs[index].life == Life::Disposed {
            effects.retain(outlives_disposal);
        }
        self.carry_out(index, effects);
        self.close_if_idle(index);
    }

    /// A client that is disposed keeps its locks until its journal is done.
    fn close_if_idle(&mut self, tab: usize) {
        if self.tabs[tab].life == Life::Disposed && self.tabs[tab].transactions == 0 {
            self.release_locks(tab, None);
        }
    }

    fn paint(&mut self, tab: usize, patch: Patch) {
        let thread = thread_named(&patch.thread_id);
        let screen = &mut self.tabs[tab].screens[thread];
        if patch.released == Some(true) {
            *screen = Screen::default();
            trace!(self, "    tab{tab} t{thread} is released");
            return self.oracle.thread_released(tab, thread);
        }
        let before = self.trace.is_some().then(|| screen.to_string());
        let result = screen.apply(patch);
        if before.is_some_and(|before| before != screen.to_string()) {
            trace!(self, "    tab{tab} t{thread} shows {}", self.tabs[tab].screens[thread]);
        }
        if let Err(problem) = result {
            return self.oracle.breach(Breach::Garbled, format!("a message {problem}"));
        }
        let Tab { device, screens, .. } = &self.tabs[tab];
        let (device, chat) = (&self.devices[*device], self.tabs[tab].chat(thread));
        self.oracle.painted(tab, thread, &screens[thread], |word| device.mentions(chat, word));
    }
}

/// A client that is disposed finishes its writes, tells the other tabs, and starts nothing new.
fn outlives_disposal(effect: &Effect) -> bool {
    use Effect::*;
    matches!(
        effect,
        LoadJournal { .. } | WriteJournal { .. } | PurgeJournal(_) | Broadcast(_) | Unlock(_)
    )
}
