//! The loop around the machine: input in, effects out, one timer.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::backend::{self, OpenRequests};
use super::handover::Handover;
use super::host::{Host, to_js};
use super::journal::Journal;
use super::page;
use super::tabs::Tabs;
use crate::content::Json;
use crate::machine::{Config, Effect, Input, Job, Machine, Millis, Patch, Signal, ThreadInput};

thread_local! {
    /// Whose code is running, so that a panic can be reported to its host.
    static CURRENT: RefCell<Weak<Runner>> = const { RefCell::new(Weak::new()) };
}

pub struct Runner {
    pub host: Host,
    requests: Rc<OpenRequests>,
    machine: RefCell<Machine>,
    journal: Journal,
    handover: Handover,
    tabs: Tabs,
    effects: RefCell<VecDeque<Effect>>,
    timer: Cell<Option<(Millis, Timeout)>>,
    listeners: Cell<Vec<EventListener>>,
    /// What the host was last told of patches that it has not taken: whether they are due.
    announced: Cell<Option<bool>>,
    is_disposed: Cell<bool>,
}

impl Runner {
    pub fn start(config: Config, account: &str, host: Host) -> Rc<Self> {
        std::panic::set_hook(Box::new(|panic| {
            if let Some(runner) = CURRENT.take().upgrade() {
                runner.host.trapped(&panic.to_string());
            }
        }));
        let machine = Machine::new(config, page::seed());
        let runner = Rc::new(Self {
            requests: Rc::default(),
            tabs: Tabs::new(account, host.memory().is_none()),
            machine: RefCell::new(machine),
            journal: Journal::new(account, host.clone()),
            host,
            handover: Handover::new(),
            effects: RefCell::default(),
            timer: Cell::default(),
            listeners: Cell::default(),
            announced: Cell::default(),
            is_disposed: Cell::default(),
        });
        let listener = Rc::clone(&runner);
        let mut listeners = page::listen(move |signal| listener.dispatch(Input::Signal(signal)));
        let listener = Rc::clone(&runner);
        listeners.extend(runner.tabs.listen(move |message| {
            listener.dispatch(Input::Heard(&listener.host.detach(&message, &JsValue::UNDEFINED)));
            listener.sweep();
        }));
        let listener = Rc::clone(&runner);
        // WebKit does not free the locks of a page that reloads. If the page comes back without
        // them, the journal refuses what it may no longer write.
        listeners.extend(page::on_leaving(move || listener.tabs.unlock_all()));
        runner.listeners.set(listeners);
        runner.dispatch(Input::Start);
        runner
    }

    /// JavaScript runs only once the machine is no longer borrowed, so it may call straight back.
    pub fn dispatch(self: &Rc<Self>, input: Input) {
        let is_journals = matches!(
            input,
            Input::Thread(_, ThreadInput::JournalWritten(..) | ThreadInput::JournalLoaded(_))
        );
        if self.is_disposed.get() && !is_journals {
            return;
        }
        CURRENT.set(Rc::downgrade(self));
        let now = page::now();
        let effects = self.machine().handle(now, input);
        self.effects().extend(effects);
        self.set_timer(now.steady);
        self.announce_patches();
        while let Some(effect) = self.next_effect() {
            self.run(effect);
        }
    }

    fn machine(&self) -> RefMut<'_, Machine> {
        self.machine.borrow_mut()
    }

    fn effects(&self) -> RefMut<'_, VecDeque<Effect>> {
        self.effects.borrow_mut()
    }

    fn announce_patches(&self) {
        let machine = self.machine();
        let is_due = machine.has_patches().then(|| machine.patches_held_until().is_none());
        drop(machine);
        if is_due > self.announced.get() {
            self.announced.set(is_due);
            self.host.changed(is_due == Some(true));
        }
    }

    pub fn take_patches(self: &Rc<Self>, are_all_needed: bool) -> Vec<Patch> {
        self.announced.set(None);
        let patches = self.machine().take_patches(are_all_needed);
        if self.machine().has_patches() {
            self.set_timer(page::now().steady);
            self.announce_patches();
        }
        patches
    }

    pub fn inspect(&self) -> Vec<Job> {
        self.machine().inspect()
    }

    /// A write that has yet to be made, or a report that waits for a purge, still needs its files.
    pub fn sweep(&self) {
        if self.handover.is_idle() && self.effects().is_empty() {
            let held = Json::of(&self.machine().threads_in_memory());
            self.host.sweep(held.text());
        }
    }

    pub fn is_safe_to_leave(&self) -> bool {
        self.machine().is_safe_to_leave()
    }

    /// Stops everything but the journal, which is left to finish writing what has been received.
    pub fn dispose(self: &Rc<Self>) {
        self.dispatch(Input::Signal(Signal::Closing));
        self.handover.close();
        self.is_disposed.set(true);
        self.timer.take();
        self.listeners.take();
        self.requests.abort_all();
        self.close_tabs_when_idle();
    }

    /// Other tabs have to hear of a disposed client's last write.
    fn close_tabs_when_idle(&self) {
        if self.is_disposed.get() && self.handover.is_idle() {
            self.tabs.close();
        }
    }

    fn next_effect(&self) -> Option<Effect> {
        self.effects().pop_front()
    }

    fn run(self: &Rc<Self>, effect: Effect) {
        let this = Rc::clone(self);
        match effect {
            Effect::WriteJournal { .. } | Effect::LoadJournal { .. } | Effect::PurgeJournal(_) => {
                this.use_journal(effect);
            }
            Effect::Broadcast(message) => self.tabs.broadcast(&self.host.attach(&message)),
            Effect::Unlock(lock) => self.tabs.unlock(lock),
            _ if self.is_disposed.get() => {}
            Effect::ListJournal { .. } => this.use_journal(effect),
            Effect::Lock { thread_id, lock, steals } => {
                let deliver = this.deliverer(&thread_id);
                let tell = move |event| deliver(ThreadInput::Lock(lock, event));
                self.tabs.lock(&thread_id, lock, steals, Rc::new(tell));
            }
            Effect::RenewAuth => spawn_local(async move {
                let is_renewed = JsFuture::from(this.host.renew_auth()).await == Ok(true.into());
                this.dispatch(Input::Renewed(is_renewed));
            }),
            Effect::LoggedOut => self.host.logged_out(),
            Effect::Report(ticket, report) => self.host.report(ticket, Json::of(&report).text()),
            Effect::Request { thread_id, id, request } => {
                let open = Rc::clone(&self.requests);
                backend::send(
                    &self.host,
                    open,
                    &thread_id,
                    id,
                    &request,
                    this.deliverer(&thread_id),
                );
            }
            Effect::Abort(id) => self.requests.abort(id),
            Effect::Notify(notice) => self.host.notify(to_js(&notice)),
            Effect::CallBack(thread, callback) => {
                self.host.call_back(&thread, Json::of(&*callback).text())
            }
            Effect::Progress(ticket, progress) => self.host.progress(ticket, to_js(&progress)),
            Effect::Settle(ticket, has_worked) => self.host.settle(ticket, has_worked),
        }
    }

    fn deliverer(self: Rc<Self>, thread_id: &str) -> Rc<dyn Fn(ThreadInput)> {
        let thread_id = thread_id.to_owned();
        Rc::new(move |input| self.dispatch(Input::Thread(&thread_id, input)))
    }

    fn use_journal(self: Rc<Self>, effect: Effect) {
        let predecessors = self.handover.begin();
        spawn_local(async move {
            _ = JsFuture::from(predecessors).await;
            let input = match &effect {
                Effect::WriteJournal { thread_id, number, write } => {
                    let result = self.journal.write(thread_id, write).await;
                    Input::Thread(thread_id, ThreadInput::JournalWritten(*number, result))
                }
                Effect::LoadJournal { thread_id } => {
                    let show = |records| {
                        let first_page = ThreadInput::JournalFirstPage(records);
                        self.dispatch(Input::Thread(thread_id, first_page));
                    };
                    let records = self.journal.load(thread_id, &show).await;
                    Input::Thread(thread_id, ThreadInput::JournalLoaded(records))
                }
                Effect::PurgeJournal(mark) => Input::Purged(self.journal.purge(mark).await),
                Effect::ListJournal { since } => {
                    Input::Listed { since: *since, result: self.journal.list(*since).await }
                }
                _ => return,
            };
            self.dispatch(input);
            self.handover.end();
            self.close_tabs_when_idle();
            self.sweep();
        });
    }

    /// A timer that is set too early is left alone: setting one per delta would cost more.
    fn set_timer(self: &Rc<Self>, now: Millis) {
        let armed = self.timer.take();
        let deadline = self.machine().deadline().filter(|_| !self.is_disposed.get());
        self.timer.set(deadline.map(|deadline| {
            armed.filter(|(due, _)| *due <= deadline).unwrap_or_else(|| {
                let this = Rc::clone(self);
                // A longer delay overflows `setTimeout`, which then fires at once.
                let delay = (deadline - now).clamp(0, i32::MAX.into()) as u32;
                let timeout = Timeout::new(delay, move || {
                    this.timer.take();
                    this.dispatch(Input::Tick);
                });
                (deadline, timeout)
            })
        }));
    }
}
