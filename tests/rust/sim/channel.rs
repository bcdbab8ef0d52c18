//! What joins the tabs of one device besides the journal: a broadcast channel, and a lock each.

use replykeep::machine::*;

use crate::setup::{Fault, THREADS};
use crate::tab::Life;
use crate::world::World;

/// A tab that waits for another's lock.
pub struct Vigil {
    tab: usize,
    thread: usize,
    generation: i64,
}

impl World {
    pub fn broadcast(&mut self, from: usize, news: &str) {
        let (device, account) = (self.tabs[from].device, self.tabs[from].account);
        for tab in 0..self.tabs.len() {
            let other = &self.tabs[tab];
            let hears = other.is_open() && (other.device, other.account) == (device, account);
            if tab == from || !hears {
                continue;
            }
            let arrives = other.last_news_arrives.max(self.now + self.rng.i64(0..4));
            self.tabs[tab].last_news_arrives = arrives;
            let is_unruly = self.strikes(Fault::UnrulyNews);
            if is_unruly {
                let is_about =
                    |thread: &usize| news.contains(&format!(r#""{}""#, THREADS[*thread]));
                (0..THREADS.len()).filter(is_about).for_each(|it| self.oracle.news_missed(tab, it));
            }
            if !is_unruly || self.rng.u8(..3) == 0 {
                self.deliver_news(from, tab, arrives, news.to_owned());
            }
            if is_unruly && self.rng.bool() {
                let arrives = arrives + self.rng.i64(0..300);
                self.deliver_news(from, tab, arrives, news.to_owned());
            }
        }
    }

    fn deliver_news(&mut self, from: usize, tab: usize, arrives: Millis, news: String) {
        self.deliver(tab, arrives, move |world| {
            trace!(world, "tab{tab} hears tab{from}: {}", news.split('"').nth(1).unwrap_or(""));
            world.input(tab, Input::Heard(&news));
        });
    }

    pub fn await_exit(&mut self, tab: usize, thread: usize, holder: TabId, generation: i64) {
        let holder = self.tabs.iter().position(|it| it.machine.tab() == holder);
        let holder = holder.expect("the machine made up a tab");
        self.tabs[holder].vigils.push(Vigil { tab, thread, generation });
        self.offer_lock(holder);
    }

    /// A tab has its lock for as long as it lives and says that it is working.
    pub fn offer_lock(&mut self, holder: usize) {
        let page = &mut self.tabs[holder];
        if page.vigils.is_empty() || (page.life != Life::Dead && page.is_locked()) {
            return;
        }
        for Vigil { tab, thread, generation } in std::mem::take(&mut page.vigils) {
            let arrives = self.now + self.rng.i64(0..6);
            self.deliver(tab, arrives, move |world| {
                trace!(world, "tab{tab} gets the lock of tab{holder}");
                world.tell(tab, thread, ThreadInput::HolderGone(generation));
            });
        }
    }
}
