//! Every decision, with no I/O, clock or randomness of its own.
//!
//! [`Machine::handle`] takes one [`Input`] and returns the [`Effect`]s to carry out; their results
//! come back as inputs. An input only records what was learned. The thread that it concerns then
//! looks at its whole state and starts whatever is due, so no work depends on one event arriving,
//! and the same code resumes it after a reload.

mod account;
mod backfill;
mod branches;
mod calls;
mod commands;
mod config;
mod contact;
mod custody;
mod deletion;
mod effect;
mod env;
mod errands;
mod failure;
mod foreign;
mod hooks;
mod input;
mod inspection;
mod journal;
mod list;
mod listing;
mod message;
mod notice;
mod pace;
mod reading;
mod reconcile;
mod release;
mod removal;
mod renewal;
mod rows;
mod segments;
mod shelf;
mod tabs;
mod thread;
mod time;
mod tools;
mod transfer;
mod tree;
mod turn;
mod versions;
mod view;

pub use crate::content::Outcome;
pub use account::{AccountCommand, Report, Unsaved};
pub use backfill::{BackfillProgress, BackfillTurn, Obstacle, Unplaced};
pub use config::{Abilities, Config, Facts, History, Keeping, Regenerate, SavedBy, Settings};
pub use effect::{CallId, Effect, LockId, Request, Trigger};
pub use env::stable_hash;
pub use failure::{Code, Failure};
pub use hooks::{Callback, Wanted};
pub use input::{Answer, Command, Input, LockEvent, Push, Signal, ThreadInput};
pub use inspection::{Job, Step, Wait};
pub use journal::{
    FORMAT_VERSION, GLIMPSE_LENGTH, LONGEST_UNGLIMPSED, Record, RecordKey, Write, Written,
};
pub use listing::Listing;
pub use notice::{Notice, NoticeKind, Subject};
pub use rows::{Marks, SegmentMark};
pub use tabs::TabId;
pub use time::{Millis, Moment};
pub use transfer::{ExportedMessage, ThreadExport};
pub use view::{
    Connection, MessagePatch, MissingMessage, Patch, Save, SaveState, Splice, Standing, Status,
    ThreadState, VersionMark,
};

use crate::content::Json;
use account::Account;
use env::{Env, Link};
use pace::Pace;
use shelf::Shelf;
use tabs::News;
use thread::{Thread, Wake};

#[derive(Clone, Debug)]
pub struct Machine {
    env: Env,
    threads: list::List<Thread>,
    account: Account,
    shelf: Shelf,
    pace: Pace,
    /// The ids that the device was last seen to hold for other backends.
    foreign: Vec<String>,
}

impl Machine {
    /// `seed` drives the jitter and the few ids that the machine makes itself.
    pub fn new(config: Config, seed: u64) -> Self {
        let (threads, account, shelf, pace, foreign) = Default::default();
        Self { env: Env::new(config, seed), threads, account, shelf, pace, foreign }
    }

    pub fn handle(&mut self, now: Moment, input: Input) -> Vec<Effect> {
        self.env.now = now;
        let is_delta = matches!(input, Input::Thread(_, ThreadInput::Bytes(..)));
        if self.threads.iter().filter(|it| it.is_streaming_in()).count() >= calls::CROWD_OF_STREAMS
        {
            self.env.crowded_at = now.steady;
        }
        self.route(input);
        if let Some(signal) = self.env.contact_news.take() {
            self.signal(signal);
        }
        if !is_delta && !self.account.is_logged_out {
            self.keep_budget();
        }
        self.advance_account();
        self.drop_dispensable();
        std::mem::take(&mut self.env.effects)
    }

    /// When, on the steady clock, to send [`Input::Tick`]. Sending it late or early is harmless.
    pub fn deadline(&self) -> Option<Millis> {
        let of_threads = self.threads.iter().filter_map(|thread| thread.deadline);
        of_threads.chain(self.account.deadline).chain(self.patches_held_until()).min()
    }

    pub fn has_patches(&self) -> bool {
        self.threads.iter().any(|thread| thread.is_open && thread.view.is_stale())
    }

    /// Until when listeners need not hear of the patches, as those are only part of a flood of deltas.
    pub fn patches_held_until(&self) -> Option<Millis> {
        let until = self.pace.held_until(self.env.now.steady).filter(|_| self.has_patches());
        until.filter(|_| self.threads.iter().all(|it| !it.is_open || it.view.can_wait()))
    }

    /// All that has changed on screen since the last call, however many inputs that took.
    pub fn take_patches(&mut self) -> Vec<Patch> {
        let open = self.threads.iter_mut().filter(|thread| thread.is_open);
        let patches = open.filter_map(|thread| {
            self.env.set_temporary(thread.is_temporary);
            let may_close = !self.account.is_taking_stock();
            let closing = may_close.then(|| thread.close_if_released(&self.env)).flatten();
            closing.or_else(|| thread.take_patch(&self.env))
        });
        let patches = patches.collect();
        self.env.set_temporary(false);
        self.drop_dispensable();
        patches
    }

    /// Whether closing the page now would lose nothing.
    pub fn is_safe_to_leave(&self) -> bool {
        self.threads.iter().all(|thread| thread.is_safe_to_leave(&self.env))
    }

    fn drop_dispensable(&mut self) {
        if !self.account.is_taking_stock() {
            self.threads.retain(|thread| !thread.is_dispensable());
        }
    }

    fn route(&mut self, input: Input) {
        match input {
            Input::Account(command, ticket) => self.account_command(command, ticket),
            Input::Purged(result) => self.purged(result),
            _ if self.account.is_logged_out => {}
            Input::Start => self.env.effects.push(Effect::ListJournal),
            Input::Listed(result) => self.listed(result),
            Input::OpenTemporary(id) => self.open_temporary(id),
            Input::Thread(id, input) => self.deliver(id, input),
            Input::Heard(json) => self.hear(json),
            Input::Renewed(is_renewed) => {
                self.env.renewal.end(is_renewed);
                if is_renewed {
                    self.env.recovered(Subject::Auth, "", None);
                }
                self.visit_all(&|_| true, &|thread, env| thread.renewal_ended(env, is_renewed));
            }
            Input::Signal(signal) => {
                self.env.note_browser_signal(signal);
                self.signal(signal);
            }
            Input::Tick => {
                let now = self.env.now.steady;
                self.visit_all(&|thread| thread.deadline.is_some_and(|it| it <= now), &|_, _| {});
            }
        }
    }

    fn deliver(&mut self, id: &str, input: ThreadInput) {
        self.shelf.is_full |= matches!(input, ThreadInput::JournalWritten(_, Written::NoRoom(_)));
        if let ThreadInput::JournalLoaded(Ok(records)) = &input
            && !self.check_logout(&mut records.iter())
        {
            return;
        }
        let opens = input.opens_thread();
        let index = match input {
            ThreadInput::JournalGlimpsed(_) if self.foreign.iter().any(|it| it == id) => return,
            ThreadInput::JournalGlimpsed(_)
            | ThreadInput::JournalLoaded(_)
            | ThreadInput::JournalWritten(..)
            | ThreadInput::Lock(..) => self.index_of(id),
            _ if opens => Some(self.open_for_host(id)),
            _ => self.stand_in_for(id).or(self.index_of(id)),
        };
        if let (
            ThreadInput::Bytes(..) | ThreadInput::Event(..) | ThreadInput::Push(_),
            Some(index),
        ) = (&input, index)
        {
            self.pace.count(self.env.now.steady, self.threads[index].tree.len());
        }
        if let Some(index) = index {
            self.visit_at(index, input, |thread, env| {
                if opens {
                    thread.activate(env);
                }
            });
        }
    }

    fn open_temporary(&mut self, id: &str) {
        if let Some(index) = self.index_of(id) {
            self.threads.remove(index).shut_down(&mut self.env);
        }
        self.threads.push(Thread::temporary(id));
        self.visit(id, ThreadInput::Tick, Thread::activate);
    }

    /// News that cannot be read is from another release. The journal will tell what it meant.
    fn hear(&mut self, json: &str) {
        let Ok(news) = Json::read(json) else { return };
        let (id, leaves_work) = match &news {
            News::LoggedOut(mark) if self.env.logout.as_ref() == Some(mark) => return,
            News::LoggedOut(_) => return self.end_session(),
            News::Purged => return self.env.effects.push(Effect::ListJournal),
            News::Wrote(change) => (change.thread.clone(), change.unsettled),
            News::Ask(it) | News::Here(it) => (it.thread.clone(), !it.entries.is_empty()),
        };
        if self.index_of(&id).map_or(leaves_work, |index| !self.threads[index].is_temporary) {
            self.visit(&id, ThreadInput::Tick, |thread, env| thread.hear(env, news));
        } else if let News::Wrote(change) = news {
            self.env.list_written(&id, &change.put);
        }
    }

    fn index_of(&self, id: &str) -> Option<usize> {
        self.threads.iter().position(|thread| thread.id == id && thread.refusal.is_none())
    }

    fn stand_in_for(&self, id: &str) -> Option<usize> {
        self.threads.iter().position(|thread| thread.id == id && thread.refusal.is_some())
    }

    /// The thread that the host gets for this id.
    fn open_for_host(&mut self, id: &str) -> usize {
        let index = self.stand_in_for(id).unwrap_or_else(|| self.load(id));
        if !self.threads[index].is_foreign(&self.env) {
            return index;
        }
        let mut stand_in = Thread::new(id);
        stand_in
            .refuse_as_foreign(&mut self.env, &self.threads[index].journal.work().summary.backend);
        self.threads.push(stand_in);
        self.threads.len() - 1
    }

    fn load(&mut self, id: &str) -> usize {
        self.index_of(id).unwrap_or_else(|| {
            self.threads.push(Thread::new(id));
            self.threads.len() - 1
        })
    }

    /// Gives a thread an input, after preparing it. One that is not in memory is loaded.
    fn visit(&mut self, id: &str, input: ThreadInput, prepare: impl FnOnce(&mut Thread, &mut Env)) {
        let index = self.load(id);
        self.visit_at(index, input, prepare);
    }

    fn visit_at(
        &mut self,
        index: usize,
        input: ThreadInput,
        prepare: impl FnOnce(&mut Thread, &mut Env),
    ) {
        let thread = &mut self.threads[index];
        let spare = thread.journal.spare;
        self.env.set_temporary(thread.is_temporary);
        prepare(thread, &mut self.env);
        thread.handle(&mut self.env, input);
        self.env.set_temporary(false);
        if thread.journal.spare != spare && thread.is_ours_to_work(&self.env) {
            self.shelf.note(&thread.id, thread.journal.spare, thread.last_used());
        }
    }

    fn visit_all(
        &mut self,
        which: &dyn Fn(&Thread) -> bool,
        prepare: &dyn Fn(&mut Thread, &mut Env),
    ) {
        for index in 0..self.threads.len() {
            if which(&self.threads[index]) {
                self.visit_at(index, ThreadInput::Tick, prepare);
            }
        }
    }

    fn signal(&mut self, signal: Signal) {
        let env = &mut self.env;
        let was_online = env.is_online();
        match signal {
            Signal::Online | Signal::Offline => env.has_network = signal == Signal::Online,
            Signal::Connected => env.link = Link::Up,
            Signal::Disconnected => env.link = Link::Down,
            Signal::Closing => {
                (env.is_closing, env.has_network, env.link) = (true, false, Link::Down)
            }
            Signal::Visible | Signal::Hidden => {}
        }
        env.notify_of_connection(signal);
        let wake = match signal {
            Signal::Connected => Wake::Connected,
            Signal::Online if !was_online => Wake::Online,
            Signal::Visible | Signal::Online => Wake::Visible,
            Signal::Hidden => Wake::Hidden,
            Signal::Closing => Wake::Closing,
            Signal::Offline | Signal::Disconnected => Wake::Cut,
        };
        if matches!(wake, Wake::Online | Wake::Visible | Wake::Connected) {
            env.renewal.allow();
            // A tab that has closed since may have left work.
            env.effects.push(Effect::ListJournal);
        }
        self.visit_all(&|_| true, &|thread, env| thread.wake(env, wake));
    }
}
