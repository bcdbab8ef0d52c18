//! The pages that are open on the device, each with a machine, and what their effects do.

use std::collections::HashMap;

use replykeep::machine::*;

use super::{Action, DISK_MS, LATENCY_MS, Line, Screen, THREAD, World};
use crate::support::locks;

pub type PageId = u32;

pub struct Page {
    pub machine: Machine,
    pub screens: HashMap<String, Screen>,
    opened: Millis,
    /// While it is frozen, what it will find on waking.
    backlog: Option<Vec<Action>>,
}

impl Page {
    pub fn timer(&self) -> Option<Millis> {
        self.machine.deadline().filter(|_| self.backlog.is_none()).map(|it| it + self.opened)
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
        let machine = Machine::new(self.config.clone(), self.page.into());
        let (screens, backlog) = Default::default();
        self.pages.insert(self.page, Page { machine, screens, opened: self.now, backlog });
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

    fn input_later(&mut self, ms: Millis, id: PageId, input: Input<'static>) {
        self.in_page(ms, id, Box::new(move |world| world.input_to(id, input)));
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
        let now = Moment {
            steady: self.now - page.opened,
            wall: 1_800_000_000_000 + self.now + self.clock_error,
        };
        let effects = page.machine.handle(now, input);
        assert!(page.machine.deadline().is_none_or(|it| it > now.steady), "a deadline is past");
        let has_patches = page.machine.has_patches();
        let patches = page.machine.take_patches();
        assert!((has_patches || patches.is_empty()) && !page.machine.has_patches());
        for patch in patches {
            if patch.released.is_some() {
                page.screens.remove(&patch.thread_id);
                continue;
            }
            let screen = page.screens.entry(patch.thread_id.clone()).or_default();
            let has_store = self.config.facts.has_store();
            screen.apply(patch, has_store.then_some(&self.server.ever_stored));
            self.trace.push(format!("{:>7}   {id} {screen}", self.now));
        }
        for effect in effects {
            self.run(id, effect);
        }
    }

    /// Lets a purge that was hanging go through.
    pub fn finish_purge(&mut self, id: PageId) {
        let mark = self.device.purging.take().unwrap();
        self.run(id, Effect::PurgeJournal(mark));
    }

    /// The pages that hold a lock, and are awake.
    pub fn lock_holders(&self) -> Vec<PageId> {
        let holders = self.locks.holders().into_iter().map(|it| it.tab as PageId);
        holders.filter(|id| self.pages[id].backlog.is_none()).collect()
    }

    fn release_locks(&mut self, id: PageId, lock: Option<LockId>) {
        let told = self.locks.release(id as usize, lock);
        self.tell_of_locks(told);
    }

    fn tell_of_locks(&mut self, told: Vec<(locks::Request, LockEvent)>) {
        for (locks::Request { tab, thread, lock }, event) in told {
            self.log(format!("  {tab}'s lock: {event:?}"));
            self.send_later(0, tab as PageId, &thread, ThreadInput::Lock(lock, event));
        }
    }

    fn run(&mut self, id: PageId, effect: Effect) {
        match effect {
            Effect::Call { thread_id, call, request } => {
                self.after(LATENCY_MS, move |it| it.serve(Line(id, call), &thread_id, request));
            }
            Effect::Abort(call) => _ = self.aborted.insert(Line(id, call)),
            Effect::Notify(notice) => self.notices.push(notice),
            Effect::CallBack(thread, callback) => self.call_host(id, thread, *callback),
            Effect::Progress(_, progress) => self.progress.push(progress),
            Effect::Report(_, report) => self.reports.push(report),
            Effect::Settle(ticket) => _ = self.settled.insert(ticket),
            Effect::LoggedOut => self.logged_out.push(id),
            Effect::RenewAuth => self.renewals += 1,
            Effect::Broadcast(news) => self.broadcast(id, &news),
            Effect::Lock { thread_id: thread, lock, steals } => {
                let request = locks::Request { tab: id as usize, thread, lock };
                let told = match self.has_locks {
                    true => self.locks.request(request, steals),
                    false => vec![(request, LockEvent::Unsupported)],
                };
                self.tell_of_locks(told);
            }
            Effect::Unlock(lock) => self.release_locks(id, Some(lock)),
            Effect::PurgeJournal(mark) if self.device.is_hanging => {
                self.device.purging = Some(mark)
            }
            _ if self.device.is_hanging => {}
            Effect::ListJournal => self.input_later(DISK_MS, id, Input::Listed(self.device.list())),
            Effect::PurgeJournal(mark) => {
                let result = self.device.purge(mark);
                self.input_later(DISK_MS, id, Input::Purged(result));
            }
            Effect::LoadJournal { thread_id, glimpses } => {
                if let Some(records) = self.device.glimpse(&thread_id).filter(|_| glimpses) {
                    self.send_later(0, id, &thread_id, ThreadInput::JournalGlimpsed(records));
                }
                if !self.device.is_stuck_loading {
                    let loaded = ThreadInput::JournalLoaded(self.device.load(&thread_id));
                    self.send_later(DISK_MS, id, &thread_id, loaded);
                }
            }
            Effect::WriteJournal { thread_id, number, write } => {
                let result = self.device.write(&thread_id, write);
                self.log(format!("  {id} writes: {result:?}"));
                self.send_later(
                    DISK_MS,
                    id,
                    &thread_id,
                    ThreadInput::JournalWritten(number, result),
                );
            }
        }
    }

    fn broadcast(&mut self, from: PageId, news: &str) {
        self.broadcasts.push(news.to_owned());
        for id in self.page_ids() {
            if id != from && self.has_channel {
                let news = news.to_owned();
                self.in_page(1, id, Box::new(move |it| it.input_to(id, Input::Heard(&news))));
            }
        }
    }
}
