//! What joins the tabs of one device besides the journal: a broadcast channel, and locks.

use replykeep::machine::*;

use crate::setup::Fault;
use crate::support::locks;
use crate::tab::thread_named;
use crate::world::World;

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

    fn locks(&mut self, tab: usize) -> &mut locks::Locks {
        &mut self.devices[self.tabs[tab].device].locks[self.tabs[tab].account]
    }

    pub fn request_lock(&mut self, request: locks::Request, steals: bool) {
        let told = match self.setup.has_locks {
            true => self.locks(request.tab).request(request, steals),
            false => vec![(request, LockEvent::Unsupported)],
        };
        self.tell_of_locks(told);
    }

    /// Ends one of a tab's requests, or else all of them.
    pub fn release_locks(&mut self, tab: usize, lock: Option<LockId>) {
        let told = self.locks(tab).release(tab, lock);
        self.tell_of_locks(told);
    }

    fn tell_of_locks(&mut self, told: Vec<(locks::Request, LockEvent)>) {
        for (locks::Request { tab, thread, lock }, event) in told {
            let arrives = self.tabs[tab].last_lock_arrives.max(self.now + self.rng.i64(0..3));
            self.tabs[tab].last_lock_arrives = arrives;
            self.deliver(tab, arrives, move |world| {
                trace!(world, "tab{tab} {thread} lock: {event:?}");
                world.tell(tab, thread_named(&thread), ThreadInput::Lock(lock, event));
            });
        }
    }
}
