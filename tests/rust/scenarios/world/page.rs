//! The pages that are open on the device, each with a machine.

use std::collections::HashMap;

use replykeep::machine::*;

use super::{Action, Screen, THREAD, World};
use crate::support::client::Client;
use crate::support::runner::Harness;

pub type PageId = usize;

pub struct Page {
    pub client: Client,
    pub screens: HashMap<String, Screen>,
    /// While it is frozen, what it will find on waking.
    backlog: Option<Vec<Action>>,
}

impl Page {
    pub fn timer(&self) -> Option<Millis> {
        self.client.timer().filter(|_| self.backlog.is_none())
    }
}

impl World {
    /// The page dies with no warning, and a new one opens the thread.
    pub fn reload(&mut self) {
        self.restart();
        self.open(THREAD);
    }

    /// The same, but the new page opens no thread.
    pub fn restart(&mut self) {
        self.kill(self.page);
        self.start_page();
    }

    /// Opens the thread in one more tab, which the user is then in.
    pub fn open_tab(&mut self) -> PageId {
        self.start_page();
        self.open(THREAD);
        self.page
    }

    pub fn start_page(&mut self) -> PageId {
        self.pages_started += 1;
        self.page = self.pages_started;
        self.log(format!("page {} starts", self.page));
        let client = Client::open(self.config.clone(), self.page as u64, self.now);
        let (screens, backlog) = Default::default();
        self.pages.insert(self.page, Page { client, screens, backlog });
        if !self.is_online {
            self.input(Input::Signal(Signal::Offline));
        }
        self.input(Input::Start);
        if self.config.can.connect && self.is_linked && self.is_online {
            self.input(Input::Signal(Signal::Connected));
        }
        self.page
    }

    pub fn kill(&mut self, id: PageId) {
        self.log(format!("page {id} dies"));
        self.pages.remove(&id);
        self.release_locks(id, None);
    }

    pub fn freeze(&mut self, id: PageId) {
        self.log(format!("page {id} freezes"));
        self.pages.get_mut(&id).unwrap().backlog = Some(Vec::new());
    }

    pub fn thaw(&mut self, id: PageId) {
        self.log(format!("page {id} thaws"));
        for action in self.pages.get_mut(&id).unwrap().backlog.take().unwrap() {
            action(self);
        }
    }

    /// Runs `action` later, once that page is awake, and unless it has gone by then.
    pub(super) fn in_page(&mut self, ms: Millis, id: PageId, action: Action) {
        self.after(ms, move |world| match world.pages.get_mut(&id) {
            Some(Page { backlog: Some(backlog), .. }) => backlog.push(action),
            Some(_) => action(world),
            None => {}
        });
    }

    pub(super) fn send_later(
        &mut self,
        ms: Millis,
        id: PageId,
        thread: &str,
        input: ThreadInput<'static>,
    ) {
        let thread = thread.to_owned();
        let action = move |world: &mut Self| world.input_to(id, Input::Thread(&thread, input));
        self.in_page(ms, id, Box::new(action));
    }

    pub fn has_in_memory(&self, thread: &str) -> bool {
        self.pages[&self.page].screens.contains_key(thread)
    }

    pub fn page_ids(&self) -> Vec<PageId> {
        self.pages.keys().copied().collect()
    }

    pub fn input(&mut self, input: Input) {
        self.input_to(self.page, input);
    }

    pub(super) fn input_to(&mut self, id: PageId, input: Input) {
        let page = self.pages.get_mut(&id).unwrap();
        let effects = page.client.handle(self.now, self.clock_error, input);
        assert!(page.client.timer().is_none_or(|it| it > self.now), "a deadline is past");
        for patch in page.client.take_patches() {
            if patch.released.is_some() {
                page.screens.remove(&patch.thread_id);
                continue;
            }
            let screen = page.screens.entry(patch.thread_id.clone()).or_default();
            let has_store = self.config.facts.has_store();
            screen.apply(patch, has_store.then_some(&self.server.ever_stored));
            self.trace.push(format!("{:>7}   {id} {screen}", self.now));
        }
        self.carry_out(id, effects);
    }

    /// The pages that hold a lock, and are awake.
    pub fn lock_holders(&self) -> Vec<PageId> {
        let holders = self.locks.holders().into_iter().map(|it| it.tab);
        holders.filter(|id| self.pages[id].backlog.is_none()).collect()
    }
}
