//! A thread's inputs. Each only records what was learned, and all that is due is then started.

use super::commands::{run_entries, run_waiting_commands, settle_commands, take_command};
use super::election::{
    advance_role, lock_changed, note_workload, release_lock, seek_lock, stand_down,
};
use super::journaling::{advance_loading, advance_writing, journal_loaded, journal_written};
use super::role::TabRole;
use super::state::{ReadSlot, Session};
use super::tab_message::{OwnershipRequest, Presence, TabMessage};
use super::telling::{advance_inbox, say_here, share_draft};
use crate::machine::env::Env;
use crate::machine::journal::Receipt;
use crate::machine::model::ReadDepth;
use crate::machine::owner::Owner;
use crate::machine::protocol::{Callback, Failure, Millis, Patch, Record, ThreadInput};
use crate::machine::thread::{Purpose, Touched};
use crate::machine::turn::Wake;

/// Flicking between tabs must not become a stream of requests.
const CATCH_UP_GAP_MS: Millis = 5_000;

impl Session {
    pub fn handle(&mut self, env: &mut Env, input: ThreadInput) {
        let is_of_stream = matches!(input, ThreadInput::Bytes(..) | ThreadInput::Event(..));
        self.inbox.has_unposted |=
            is_of_stream && !self.is_owner() && self.owner.turns.has_stream();
        let touched = self.learn(env, input);
        self.view.touch(touched);
        if let Touched::Reply(_) = touched
            && let Some(due) = self.owner.journal.note_delta(env)
        {
            self.deadline = Some(self.deadline.map_or(due, |deadline| deadline.min(due)));
        }
        // Checking the deadline here as well keeps a hidden tab, whose timers crawl, up to date.
        let is_due = self.deadline.is_some_and(|deadline| deadline <= env.steady());
        if touched == Touched::Anything || is_due {
            self.advance(env);
        }
    }

    fn learn(&mut self, env: &mut Env, input: ThreadInput) -> Touched {
        let (is_owner, is_seeding) = (self.is_owner(), self.is_seeding());
        let Owner { thread, turns, journal, .. } = &mut self.owner;
        match input {
            ThreadInput::Bytes(request, bytes) => {
                return turns.bytes_arrived(env, thread, request, bytes);
            }
            ThreadInput::Event(request, event) => {
                return turns.event_arrived(env, thread, request, &event);
            }
            ThreadInput::Progress(request) => {
                thread.requests.note_progress(env, request);
                return Touched::Nothing;
            }
            ThreadInput::Push(push) if is_owner => return turns.pushed(env, thread, push),
            ThreadInput::Push(push) => {
                turns.hold_push(env, push);
                if self.election.is_shut_out() {
                    return Touched::Nothing;
                }
            }
            ThreadInput::Command(json, ticket) => take_command(env, self, json, ticket),
            ThreadInput::Answer(request, answer) => {
                self.owner.answered(env, request, answer, is_owner)
            }
            ThreadInput::StreamEnded(request) => turns.stream_ended(env, thread, request),
            ThreadInput::Changed => self.refresh(env, ReadDepth::Recent),
            ThreadInput::JournalFirstPage(records) if self.is_open && !journal.is_loaded() => {
                self.view.show_first_page(env, &records)
            }
            ThreadInput::JournalLoaded(records) => journal_loaded(env, self, records),
            ThreadInput::JournalWritten(number, result) => {
                journal_written(env, self, number, result)
            }
            ThreadInput::Lock(lock, event) => lock_changed(env, self, lock, event),
            ThreadInput::Tick if is_seeding => env.call_back(Callback::MoreRows),
            ThreadInput::JournalFirstPage(_) | ThreadInput::Tick => {}
        }
        Touched::Anything
    }

    /// Starts all the work that is due. Each step may give work to later ones, never to earlier.
    fn advance(&mut self, env: &mut Env) {
        env.take_deadline();
        self.catch_up(env);
        self.owner.time_out_requests(env);
        advance_loading(env, self);
        self.owner.turns.end_conflicting_streams(env);
        if self.journal().is_out_of_the_way() {
            self.advance_loaded(env);
            if seek_lock(env, self) {
                return self.advance(env);
            }
            advance_inbox(env, self);
        }
        note_workload(env, self);
        advance_writing(env, self);
        let Owner { thread, tools, .. } = &mut self.owner;
        thread.requests.release(env, &thread.barrier);
        tools.release_claims(env, &thread.barrier);
        self.advance_listing(env);
        self.owner.tally_backfill(env);
        settle_commands(env, self);
        // A command that waits for a read keeps the lock here, so those are settled first.
        release_lock(env, self);
        self.view.touch(Touched::Anything);
        self.deadline = env.take_deadline();
    }

    fn is_of_interest(&self) -> bool {
        self.owner.thread.host.is_attended() || self.owner.is_unsettled()
    }

    /// A thread that nobody watches and that has no work is read only once that changes.
    fn catch_up(&mut self, env: &mut Env) {
        if let Some(depth) = self.behind
            && self.is_of_interest()
            && env.reached(self.next_catch_up)
        {
            self.behind = None;
            self.next_catch_up = env.steady() + CATCH_UP_GAP_MS;
            self.refresh(env, depth);
        }
    }

    /// The steps that wait for the journal to load, or to fail.
    fn advance_loaded(&mut self, env: &mut Env) {
        run_entries(env, self);
        run_waiting_commands(env, self);
        self.owner.tools.review(&mut self.owner.thread.messages);
        advance_role(env, self);
        let is_working = self.is_owner() && !env.is_closing();
        self.owner.thread.join_room(env);
        if is_working {
            self.owner.advance_work(env, self.election.has_company);
        }
        self.owner.turns.retire_ended(env, &mut self.owner.thread);
        self.owner.advance_deletion(env);
        self.owner.advance_contact(env, self.is_ours_to_work(env));
        let Owner { thread, reader, .. } = &mut self.owner;
        let is_due = reader.is_due(env, thread);
        // A read that the host is waiting for is never queued.
        let is_awaited = !self.running.is_empty() || !thread.reads.has_ended_once();
        let may_read = std::mem::take(&mut self.read_slot) == ReadSlot::Granted || is_awaited;
        match is_due {
            true if !is_working => self.want(),
            true if may_read => reader.begin(env, thread),
            true => self.read_slot = ReadSlot::Wanted,
            false => {}
        }
    }

    fn advance_listing(&mut self, env: &mut Env) {
        if self.is_temporary
            || self.is_stand_in()
            || !self.journal().is_out_of_the_way()
            || !self.is_ours_to_work(env)
        {
            return;
        }
        let listing = self.owner.listing(env, self.last_used());
        if self.listed.as_ref() != Some(&listing) {
            self.listed = Some(listing.clone());
            env.call_back(Callback::Listed(listing));
        }
    }

    pub fn take_patch(&mut self, env: &Env, most: usize) -> Option<Patch> {
        let is_mirrored = self.is_served() && self.election.is_shut_out();
        self.owner.take_patch(env, &mut self.view, is_mirrored, most)
    }

    /// The page may be about to be frozen or closed.
    pub fn hurry(&mut self, env: &mut Env) {
        if env.is_closing() {
            stand_down(env, self);
        }
        self.owner.journal.hurry(env);
    }

    pub fn wake(&mut self, env: &mut Env, wake: Wake) {
        self.owner.thread.reads.outdate();
        if wake != Wake::Connected {
            self.owner.thread.contact.try_afresh();
        }
        match wake {
            _ if !self.is_open => return self.want(),
            Wake::Visible => {
                if self.is_of_interest() {
                    self.owner.thread.barrier.require_check();
                }
                self.behind.get_or_insert(ReadDepth::Recent);
            }
            Wake::Online | Wake::Connected => {
                self.behind = Some(ReadDepth::Loaded);
                self.next_catch_up = 0;
            }
        }
        if wake == Wake::Connected {
            self.owner.thread.room.want_join();
        }
        self.owner.journal.retry_now();
        self.has_woken = self.is_owner();
        if self.has_woken {
            self.owner.turns.wake(env, &mut self.owner.thread, wake);
            self.owner.wake(env);
        }
    }

    pub fn is_reading(&self) -> bool {
        self.owner.thread.requests.has(&Purpose::Read)
    }

    pub fn waits_to_read(&self) -> bool {
        self.read_slot == ReadSlot::Wanted
    }

    pub fn let_read(&mut self) {
        self.read_slot = ReadSlot::Granted;
    }

    pub fn renewal_ended(&mut self, env: &mut Env, is_renewed: bool) {
        self.owner.renewal_ended(env, is_renewed);
    }

    /// Has the next write trim the thread to this many evictable bytes.
    pub fn trim_to(&mut self, bytes: i64) {
        self.owner.journal.set_allowance(bytes);
        self.want();
    }

    /// Takes from the device all that the store is known to have.
    pub fn drop_copies(&mut self) {
        self.owner.is_dropped = true;
        self.trim_to(0);
    }

    pub fn is_dropping(&self) -> bool {
        let journal = self.journal();
        self.owner.is_dropped
            && (journal.is_busy() || (journal.is_trimming() && !journal.has_failed()))
    }

    pub fn failure_to_drop(&self) -> Option<&Failure> {
        self.journal().failure().filter(|_| self.owner.is_dropped)
    }

    /// Takes an entry that the list of threads has shown.
    pub fn receive(&mut self, env: &Env, record: &Record) {
        self.inbox.receive(env, record.parse().filter(|_| !self.is_temporary).as_slice());
    }

    pub fn hear(&mut self, env: &mut Env, message: TabMessage) {
        self.election.has_company = true;
        match message {
            TabMessage::Wrote(change) => {
                self.election.owner_lives(env, false);
                self.heard.push(*change);
            }
            TabMessage::Ask(asker) => self.answer(env, &asker),
            TabMessage::Here(owner) if owner.generation >= self.journal().generation() => {
                self.election.owner_lives(env, owner.has_failed && !owner.is_busy);
                self.owner.journal.expect(owner.generation);
                self.election.offer = Some(owner).filter(|owner| owner.heir == Some(env.tab()));
            }
            _ => {}
        }
    }

    fn answer(&mut self, env: &mut Env, asker: &Presence) {
        self.inbox.receive(env, &asker.entries);
        if self.is_owner() {
            if asker.request == OwnershipRequest::Soon
                || (asker.request == OwnershipRequest::WhenDone && !self.election.is_busy)
            {
                self.election.wanted_by = Some(asker.tab);
            }
            let name = |receipt: &Receipt| (receipt.tab, receipt.number);
            self.drafts.is_wanted |=
                asker.draft.as_ref().map(name) != self.drafts.receipt.as_ref().map(name);
        } else if asker.has_failed && matches!(self.election.role, TabRole::Mirror) && self.is_open
        {
            // It may be an owner that cannot say so in the journal.
            self.want();
        }
        if self.election.may_write() {
            say_here(env, self, None);
        }
        let is_newer = asker.generation < self.journal().generation();
        if asker.has_failed && is_newer && !self.is_ahead(env) {
            share_draft(env, self, true);
        }
    }
}
