//! The course of one run: users and faults take turns, then the faults stop and all must settle.

use replykeep::machine::{Millis, Signal};

use crate::oracle::Breach;
use crate::plan::{Move, Plan};
use crate::setup::{TEMPORARY, pick};
use crate::tab::Tab;
use crate::world::World;

/// The longest fault, and then time for a few of the longest turns.
const SETTLING_MS: Millis = 60_000;
/// For each tab, and for each message that it may have to look for.
const SETTLING_REQUESTS: u64 = 40;

impl World {
    pub fn play(&mut self, plan: &Plan) {
        for device in 0..self.setup.devices {
            (0..self.setup.tabs_per_device).for_each(|_| self.open_page(device, 0));
        }
        for Move { pause, fault, luck } in plan.moves.iter().copied() {
            self.rng.seed(pause);
            self.pause();
            self.rng.seed(luck);
            match fault {
                Some(fault) if self.setup.faults.contains(&fault) => self.make_mischief(fault),
                Some(_) => {}
                None => self.act(),
            }
        }
        self.pause();
        trace!(self, "THE FAULTS STOP");
        self.is_calm = true;
        self.settle();
        self.take_stock();
        if plan.ends_with_reload {
            self.tabs_where(Tab::is_open).into_iter().for_each(|tab| self.crash(tab));
            self.take_stock();
        }
    }

    /// Counting steps as well as time lets the next thing fall between any two events.
    fn pause(&mut self) {
        if self.rng.u8(..3) == 0 {
            for _ in 0..self.rng.u8(..12) {
                self.step(self.now + 100);
            }
        } else {
            let longest = pick(&mut self.rng, &[60, 200, 200, 700, 3_000]);
            let ms = self.rng.i64(0..longest);
            self.wait(ms);
        }
    }

    /// Opens a tab, which as a rule shows a thread at once.
    pub fn open_page(&mut self, device: usize, account: usize) {
        let tab = self.open_tab(device, account);
        if self.rng.u8(..4) > 0 {
            self.attend(tab, 0);
        }
    }

    fn settle(&mut self) {
        let (end, requests_before) = (self.now + SETTLING_MS, self.requests);
        while self.step(end) {}
        let open = self.tabs_where(Tab::is_open);
        let allowed = SETTLING_REQUESTS * (open.len() * (1 + self.oracle.message_count())) as u64;
        let requests = self.requests - requests_before;
        if !self.is_quiet() {
            self.oracle.breach(Breach::NeverSettles, "a timer or a request is left".into());
        } else if requests > allowed {
            self.oracle.breach(Breach::TooManyRequests, format!("settling took {requests}"));
        }
        for tab in open {
            if !self.tabs[tab].open_tickets.is_empty() {
                self.oracle.breach(Breach::NeverSettles, format!("tab{tab} has an open promise"));
            }
            for screen in &self.tabs[tab].screens {
                self.oracle.check_at_rest(tab, screen);
            }
        }
    }

    fn load_all_older(&mut self, tab: usize, thread: usize) {
        let chat = self.tabs[tab].chat(thread);
        for _ in 0..=self.stored(chat).len() {
            if self.tabs[tab].screens[thread].can_load_older() && !self.is_gone(chat) {
                self.command(tab, thread, r#""loadOlder""#);
                self.settle();
            }
        }
        if self.tabs[tab].screens[thread].can_load_older() && !self.is_gone(chat) {
            self.oracle.paging_never_ends(tab);
        }
    }

    /// Everybody comes back and looks at the whole of every thread.
    fn take_stock(&mut self) {
        if self.oracle.verdict.is_some() {
            return;
        }
        trace!(self, "TAKING STOCK");
        self.is_taking_stock = true;
        for tab in self.tabs_where(Tab::is_open) {
            self.signal(tab, Signal::Visible);
        }
        for index in 0..self.tabs.len() {
            let Tab { device, account, .. } = self.tabs[index];
            if !self
                .tabs
                .iter()
                .any(|it| it.is_open() && (it.device, it.account) == (device, account))
            {
                self.open_tab(device, account);
            }
        }
        let tabs = self.tabs_where(Tab::is_open);
        let threads = self.setup.threads;
        let kept = tabs.iter().flat_map(|tab| (0..threads).map(|thread| (*tab, thread)));
        let temporary = self.temporary_tab.filter(|tab| tabs.contains(tab));
        let views: Vec<_> = kept.chain(temporary.map(|tab| (tab, TEMPORARY))).collect();
        let views = || views.iter().copied();
        views().for_each(|(tab, thread)| self.attend(tab, thread));
        self.settle();
        // One device's look may lead it to write or delete, so all look until nothing changes.
        for round in 0.. {
            let changes = self.server.changes;
            views().for_each(|(tab, thread)| self.command(tab, thread, r#""refetch""#));
            self.settle();
            for (tab, thread) in views() {
                self.load_all_older(tab, thread);
            }
            // Where tabs trim, an older page can be out of order until the next read.
            let is_trimmed = round == 0 && self.setup.is_cramped();
            if self.server.changes == changes && !is_trimmed {
                break;
            } else if round == 5 {
                return self.oracle.breach(Breach::NeverSettles, "the store keeps changing".into());
            }
        }
        views().for_each(|(tab, thread)| self.command(tab, thread, r#""export""#));
        self.settle();
        for (tab, thread) in views() {
            let rows = self.stored(self.tabs[tab].chat(thread));
            self.oracle.check_outcome(tab, thread, &rows);
        }
    }
}
