//! One conversation, and the order in which its mechanisms get their say.

use super::backfill::Backfill;
use super::calls::{Call, Purpose};
use super::commands::Commands;
use super::contact::Contact;
use super::custody::Stage;
use super::deletion::Deletions;
use super::env::{Env, Link};
use super::errands::Errand;
use super::hooks::Hooks;
use super::journal::Journal;
use super::list::List;
use super::listing::Listing;
use super::message::Message;
use super::reading::{Reach, Reading};
use super::tabs::{Inbox, Tabs};
use super::tree::Tree;
use super::turn::{Pushes, Turn};
use super::view::View;
use super::{Code, Failure, Millis, Moment, NoticeKind, Request, ThreadInput};

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub id: String,
    pub tree: Tree,
    pub turns: List<Turn>,
    pub errands: Vec<Errand>,
    pub calls: List<Call>,
    pub commands: Commands,
    pub contact: Contact,
    pub hooks: Hooks,
    pub pushes: Pushes,
    pub backfill: Option<Backfill>,
    pub reading: Reading,
    pub journal: Journal,
    pub tabs: Tabs,
    pub inbox: Inbox,
    pub view: View,
    pub error: Option<(Source, Failure)>,
    /// Whether to ask the server if a turn is running that we know nothing of.
    pub wants_scout: bool,
    pub wants_watch: bool,
    /// Whether the join of its room went unacknowledged, so that pushes may begin only midway.
    pub may_be_unjoined: bool,
    /// Whether resting work has had its one more try since this page opened or last woke.
    pub has_woken: bool,
    /// When a turn was last left running, whose late save could overwrite the whole thread.
    pub abandoned_at: Option<Moment>,
    /// False while it is only in memory to be trimmed, listed, or taken over from another tab.
    pub is_open: bool,
    pub is_temporary: bool,
    pub is_attended: bool,
    pub is_released: bool,
    /// When this page last had a command for it, on the wall clock.
    pub used: Millis,
    /// When this page last added to it, likewise.
    pub updated: Millis,
    pub title: Option<String>,
    /// What the host was last told of it.
    pub listed: Option<Option<Listing>>,
    /// Whether turns wait for the store to hold the line that the user has switched to.
    pub is_changing_line: bool,
    pub is_deleted: bool,
    pub deletions: Deletions,
    /// Whether the server has denied a read, and none has succeeded since.
    pub is_revoked: bool,
    /// Why this only stands in for the thread, which the device holds for another backend.
    pub refusal: Option<Failure>,
    pub deadline: Option<Millis>,
}

/// Where the error on show came from, which decides what clears it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Turn,
    Read,
    Command,
    Journal,
}

/// How much of the thread an input may have changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touched {
    Nothing,
    /// Only the content of the streaming reply at this index.
    Reply(usize),
    Anything,
}

impl Touched {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, either) | (either, Self::Nothing) => either,
            _ if self == other => self,
            _ => Self::Anything,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wake {
    Online,
    Connected,
    Visible,
    Hidden,
    Closing,
    Cut,
}

impl Thread {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub fn temporary(id: &str) -> Self {
        let mut thread = Self::new(id);
        thread.journal.disable("This thread is temporary, so nothing of it is kept.");
        thread.is_temporary = true;
        thread
    }

    pub fn activate(&mut self, env: &mut Env) {
        if !std::mem::replace(&mut self.is_open, true) {
            self.wants_watch = true;
            self.refresh(env, Reach::Recent);
        }
    }

    /// Whether nothing would be missed if it were dropped from memory.
    pub fn is_dispensable(&self) -> bool {
        let is_idle = self.journal.is_at_rest() && self.tabs.is_idle();
        !self.is_open && is_idle && !self.is_served() && !self.is_unsettled()
    }

    pub fn is_safe_to_leave(&self, env: &Env) -> bool {
        // All that a mirror has of its own is in its entries, and in any stream that it has open.
        if !self.tabs.is_owner() && !self.journal.is_draft() && self.inbox.is_stored(env) {
            return !self.has_stream() && self.hooks.claims.is_empty();
        }
        let is_exposed = |it: &Message| {
            let would_be_lost = it.is_visible() && !it.is_confirmed() && !it.body.is_blank();
            let would_return = it.stage() == Stage::Released && it.device.exists();
            (would_be_lost || would_return) && !it.is_journaled()
        };
        let has_stream = self.has_stream() || (self.tabs.is_owner() && self.has_started_turn());
        let work = self.journal.work();
        let may_be_stored = self.journal.generation() != 0 || self.journal.is_unread();
        let would_forget = self.errands.len() > work.errands.len()
            || (self.is_deleted && !work.deleted && may_be_stored);
        self.is_temporary
            || !(has_stream
                || !self.hooks.claims.is_empty()
                || would_forget
                || self.inbox.has_unstored(env)
                || self.commands.would_forget_removal()
                || self.tree.iter().any(is_exposed))
    }

    pub fn last_used(&self) -> Millis {
        self.used.max(self.journal.work().summary.used)
    }

    /// Ends its calls and streams, before it is dropped.
    pub fn shut_down(&mut self, env: &mut Env) {
        self.retire_turns(env, &|_| true);
        self.hang_up_on(env, |_| true);
        self.tabs.unlock(env);
    }

    pub fn handle(&mut self, env: &mut Env, input: ThreadInput) {
        let is_of_stream = matches!(input, ThreadInput::Bytes(..) | ThreadInput::Event(..));
        self.inbox.has_streamed |= is_of_stream && !self.tabs.is_owner() && self.has_stream();
        let touched = self.learn(env, input);
        self.view.touch(touched);
        if let Touched::Reply(_) = touched
            && let Some(due) = self.journal.note_delta(env)
        {
            self.deadline = Some(self.deadline.map_or(due, |deadline| deadline.min(due)));
        }
        // Checking the deadline here as well keeps a hidden tab, whose timers crawl, up to date.
        let is_due = self.deadline.is_some_and(|deadline| deadline <= env.now.steady);
        if touched == Touched::Anything || is_due {
            self.advance(env);
        }
    }

    fn learn(&mut self, env: &mut Env, input: ThreadInput) -> Touched {
        match input {
            ThreadInput::Bytes(call, bytes) => return self.bytes_arrived(env, call, bytes),
            ThreadInput::Event(call, event) => {
                return self.event_arrived(env, call, &event);
            }
            ThreadInput::Progress(call) => {
                self.call_moved(env, call);
                return Touched::Nothing;
            }
            ThreadInput::Push(push) => return self.pushed(env, push),
            ThreadInput::Command(json, ticket) => self.command(env, json, ticket),
            ThreadInput::Answer(call, answer) => self.answered(env, call, answer),
            ThreadInput::StreamEnded(call) => self.stream_ended(env, call),
            ThreadInput::Changed => _ = self.refresh(env, Reach::Recent),
            ThreadInput::JournalGlimpsed(records) => self.journal_glimpsed(env, &records),
            ThreadInput::JournalLoaded(records) => self.journal_loaded(env, records),
            ThreadInput::JournalWritten(number, result) => {
                self.journal_written(env, number, result);
            }
            ThreadInput::Lock(lock, event) => self.lock_changed(env, lock, event),
            ThreadInput::Tick => {}
        }
        Touched::Anything
    }

    /// Starts all the work that is due. Each step may give work to later ones, never to earlier.
    fn advance(&mut self, env: &mut Env) {
        env.next_deadline = None;
        self.time_out_calls(env);
        self.advance_loading(env);
        if self.journal.is_out_of_the_way() {
            self.run_entries(env);
            self.run_waiting_commands(env);
            self.advance_answers();
            self.advance_role(env);
            self.advance_watch(env);
            if self.is_working(env) {
                self.advance_work(env);
            }
            self.retire_ended_turns(env);
            self.advance_deletion(env);
            self.advance_contact(env);
            self.advance_reading(env);
            if self.seek_lock(env) {
                return self.advance(env);
            }
            self.advance_inbox(env);
        }
        self.note_workload(env);
        self.advance_journal(env);
        self.release_calls(env);
        self.release_claims(env);
        self.release_lock(env);
        self.advance_listing(env);
        self.tally_backfill(env);
        self.settle_commands(env);
        self.view.touch(Touched::Anything);
        self.deadline = env.next_deadline.take();
    }

    /// What only the owner does.
    fn advance_work(&mut self, env: &mut Env) {
        self.expire_missing(env);
        self.release_pushes(env);
        self.advance_choices(env);
        self.advance_turns(env);
        self.advance_tools(env);
        self.advance_backfill(env);
        self.advance_custody(env);
        self.advance_outbox(env);
        self.sweep_rows(env);
        self.advance_errands(env);
        self.retire_ended_turns(env);
        self.advance_searches(env);
    }

    /// Joins the thread's room. Reads wait for that, so nothing can fall between the two.
    pub(super) fn advance_watch(&mut self, env: &mut Env) {
        let can_watch = env.link == Link::Up && env.config.can.watch_thread;
        if can_watch && std::mem::take(&mut self.wants_watch) {
            self.call(env, Purpose::Watch, Request::WatchThread);
        }
    }

    pub(super) fn can_ask_server(&self, env: &Env) -> bool {
        env.is_online() && !self.is_calling(|purpose| *purpose == Purpose::Watch)
    }

    pub fn wake(&mut self, env: &mut Env, wake: Wake) {
        if matches!(wake, Wake::Visible | Wake::Online) {
            self.contact.try_afresh();
        }
        match wake {
            Wake::Hidden => return self.journal.hurry(env),
            Wake::Closing => {
                self.stand_down(env);
                return self.journal.hurry(env);
            }
            Wake::Cut => return,
            _ if !self.is_open => return self.tabs.want(),
            Wake::Visible if self.is_attended || self.is_unsettled() => {
                self.journal.require_check();
                self.refresh(env, Reach::Recent);
            }
            Wake::Visible => {}
            Wake::Online | Wake::Connected => _ = self.refresh(env, Reach::Loaded),
        }
        self.wants_watch |= wake == Wake::Connected;
        self.journal.retry_now();
        self.has_woken = self.tabs.is_owner();
        if self.has_woken {
            self.wake_turns(env, wake);
            self.wake_custody(env);
            self.wake_errands(env);
        }
    }

    /// Catches up with the server: its rows, and any turn that it is running.
    pub(super) fn refresh(&mut self, env: &Env, reach: Reach) -> u32 {
        self.wants_scout |= env.config.facts.has_store() || self.ends_interrupted(env);
        self.tabs.want();
        self.reading.retry_now();
        self.reading.request(env, reach)
    }

    /// Whether there is work that needs nobody's say-so.
    pub(super) fn is_unsettled(&self) -> bool {
        self.is_running()
            || !self.errands.is_empty()
            || self.tree.awake().iter().any(Message::has_work)
    }

    pub(super) fn report(&mut self, env: &mut Env, source: Source, failure: Failure) {
        let is_news = self.error.as_ref().is_none_or(|(_, shown)| shown.message != failure.message);
        if is_news || matches!(source, Source::Turn | Source::Command) {
            env.notify(NoticeKind::Error, &self.id, None, Some(&failure));
        }
        if source == Source::Turn || !self.has_failed() {
            self.error = Some((source, failure));
        } else if source == Source::Command && failure.code == Code::Unsupported {
            // The turn has still failed, but the user has to see why this was refused.
            self.error = Some((Source::Turn, failure));
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.error, Some((Source::Turn, _)))
    }

    pub(super) fn clear_error(&mut self, source: Source) {
        self.error.take_if(|(from, _)| *from == source);
    }
}
