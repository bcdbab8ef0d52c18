//! The work that only the owning tab does, and the answers that it gets.

use std::ops::Deref;

use super::parts::Owner;
use super::removing::revoke;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Message, Save, ids_of, save};
use crate::machine::protocol::{
    Answer, Code, Effect, Failure, MessageId, RequestId, RowId, SavedBy,
};
use crate::machine::rows::Page;
use crate::machine::sync::{advance_outbox, store_chosen_line, sweep_rows, write_answered};
use crate::machine::thread::{Purpose, Task, Thread, TurnStatus};
use crate::machine::tools::open_reply;

impl Owner {
    /// Starts all the work that is due. Each step may give work to later ones, never to earlier.
    /// `has_company` says whether another tab is known to have the thread.
    pub fn advance_work(&mut self, env: &mut Env, has_company: bool) {
        self.expire_missing(env);
        let Self { thread, turns, .. } = self;
        turns.release_pushes(env, thread);
        self.is_changing_line =
            store_chosen_line(env, thread, turns, turns.has_waiting(), self.is_changing_line);
        turns.advance(env, thread);
        if !self.is_changing_line && self.turns.has_waiting() {
            let awaits_host = self.awaits_host(env);
            self.turns.start_next(env, &mut self.thread, awaits_host, has_company);
        }
        let Self { thread, turns, tools, .. } = self;
        turns.retire_ended(env, thread);
        turns.discover(env, thread);
        tools.advance(env, thread, turns);
        if let Some(backfill) = self.backfill.take() {
            self.backfill = backfill.advance(env, thread);
        }
        self.begin_saves(env);
        let Self { thread, turns, .. } = self;
        advance_outbox(env, thread);
        sweep_rows(env, thread, turns);
        thread.pending.advance(env, &thread.messages, &mut thread.requests, &mut thread.barrier);
        turns.retire_ended(env, thread);
        for message in thread.messages.awake_mut() {
            save::advance_search(message, env, &mut thread.reads);
        }
    }

    fn expire_missing(&mut self, env: &Env) {
        let mut expired = Vec::new();
        for message in self.thread.messages.awake_mut() {
            if save::has_expired(message, env) {
                expired.push(message.id().clone());
            }
        }
        self.thread.messages.remove_all(expired);
    }

    /// Sets each message that its turn has let go of on its way into the store.
    fn begin_saves(&mut self, env: &Env) {
        for index in self.thread.messages.awake_range() {
            save::review(&mut self.thread.messages[index], self.thread.reads.has_succeeded(1));
            let is_due = self.thread.messages[index].save() == Save::Waiting
                && self.is_free_of_turns(env, index);
            let thread = &mut self.thread;
            let message = &mut thread.messages[index];
            if is_due {
                save::begin(message, env, thread.access.is_revoked());
            }
            // Another tab began this write.
            if message.save() == Save::Writing
                && !thread.requests.any(&|purpose| purpose.saves(message.id()))
            {
                save::pick_up(message, env);
            }
        }
        let is_spent = |reply: &Message| {
            reply.save() == Save::Resting && reply.is_placeholder() && !self.turns.is_feeding(reply)
        };
        let spent = ids_of(self.thread.messages.awake(), &is_spent);
        self.thread.messages.remove_all(spent);
    }

    fn is_free_of_turns(&self, env: &Env, index: usize) -> bool {
        let message = &self.thread.messages[index];
        if !message.is_reply() {
            return !self.turns.holds_prompt(
                env,
                message,
                !self.is_changing_line && !self.awaits_host(env),
            );
        }
        // A row that cannot be replaced is not written while its reply may be about to go on.
        let keeping = env.policy().replies;
        let may_go_on = keeping.saved_by == SavedBy::Client
            && !keeping.idempotent
            && open_reply(&self.thread.messages) == Some(index)
            && self.awaits_host(env);
        !may_go_on && !self.turns.holds_reply(env, message)
    }

    /// The deletion may have failed, so a thread that is still on screen is read once it settles.
    pub fn advance_deletion(&mut self, env: &mut Env) {
        let thread = &mut self.thread;
        // Once the thread is begun again, they would pass for a new turn's.
        if thread.access.is_deleted() {
            self.turns.forget_held_pushes();
        }
        let is_awaited = thread.host.is_attended()
            && env.policy().has_store
            && thread.pending.thread_deletion().is_none();
        // One that is in doubt keeps the fingerprints by which a read settles that.
        if !thread.pending.is_deletion_in_doubt() && thread.access.advance_deletion(env, is_awaited)
        {
            thread.read_recent(env);
        }
    }

    /// Finds out whether the server is in reach, if that is in doubt and `may_ask`.
    pub fn advance_contact(&mut self, env: &mut Env, may_ask: bool) {
        let is_in_doubt = env.network().is_in_doubt();
        let has_work = is_in_doubt && self.is_unsettled();
        let thread = &mut self.thread;
        if !is_in_doubt {
            thread.requests.hang_up_on(env, |purpose| *purpose == Purpose::Contact);
        }
        let may_ask = may_ask && is_in_doubt && !thread.requests.has(&Purpose::Contact);
        if let Some(request) =
            thread.contact.next_request(env, may_ask, has_work, !thread.reads.is_idle())
        {
            thread.request(env, Purpose::Contact, request);
        }
    }

    pub fn tally_backfill(&mut self, env: &mut Env) {
        if let Some(backfill) = self.backfill.take() {
            self.backfill = backfill.tally(env, &self.thread.messages, &self.journal);
        }
    }

    pub fn time_out_requests(&mut self, env: &mut Env) {
        while let Some(request) = self.thread.requests.first_late(env) {
            env.emit(Effect::Abort(request));
            self.take_answer(
                env,
                request,
                Err(Failure::new(Code::Unknown, "The server did not answer in time.")),
            );
        }
    }

    pub fn renewal_ended(&mut self, env: &mut Env, is_renewed: bool) {
        for request in self.thread.requests.held() {
            if let Some(denial) =
                self.thread.requests.end_pause(&mut self.thread.barrier, request, is_renewed)
            {
                self.take_answer(env, request, Err(denial));
            }
        }
    }

    /// `is_elected` says whether this tab still owns the thread.
    pub fn answered(
        &mut self,
        env: &mut Env,
        request: RequestId,
        answer: Result<Answer, Failure>,
        is_elected: bool,
    ) {
        let thread = &mut self.thread;
        // While it was out, its message may have been removed.
        let is_wanted = match thread.requests.purpose_of(request) {
            Some(Purpose::Save { id, .. }) => {
                is_elected
                    && thread
                        .messages
                        .find(id)
                        .is_some_and(|message| message.save() == Save::Writing)
            }
            _ => true,
        };
        let is_paused =
            |failure| thread.requests.pause_for_renewal(env, &mut thread.barrier, request, failure);
        if !(is_wanted && answer.as_ref().is_err_and(is_paused)) {
            self.take_answer(env, request, answer);
        }
    }

    fn take_answer(&mut self, env: &mut Env, request: RequestId, answer: Result<Answer, Failure>) {
        let Self { thread, turns, .. } = self;
        let Some(purpose) = thread.requests.purpose_of(request).cloned() else { return };
        thread.requests.forget(request);
        let failure = answer.as_ref().err();
        if failure.is_some_and(|failure| failure.code == Code::Unknown) {
            thread.contact.doubt();
        }
        match purpose {
            Purpose::Contact => {
                thread.requests.hang_up(env, request);
                thread.contact.answered(env, failure);
            }
            Purpose::Start | Purpose::Probe => turns.answered(env, thread, request, answer),
            Purpose::Discover => turns.discovery_answered(env, thread, request, answer),
            Purpose::Read => self.page_arrived(env, answer.map(|answer| answer.value)),
            Purpose::Save { id, segment } => {
                write_answered(env, thread, &id, segment, answer.map(|answer| answer.value))
            }
            Purpose::Pending => task_answered(env, thread, request, &answer),
            Purpose::Watch => thread.room.join_answered(env, failure),
        }
    }

    fn page_arrived(&mut self, env: &mut Env, answer: Result<Json, Failure>) {
        let lacks_start = self.lacks_start();
        let Err(failed) =
            self.reader.page_arrived(env, &mut self.thread, &self.turns, answer, lacks_start)
        else {
            return;
        };
        if self.thread.access.is_deleted() {
            return self.reader.call_off(env, &mut self.thread);
        }
        if failed.failure().is_denial() {
            revoke(env, self, failed.failure());
        }
        failed.end(env, &mut self.thread);
    }
}

fn task_answered(
    env: &mut Env,
    thread: &mut Thread,
    request: RequestId,
    answer: &Result<Answer, Failure>,
) {
    let page = answer.as_ref().ok().and_then(|answer| Page::parse(&answer.value).ok());
    let is_begun_again = page.is_some_and(|page| thread.access.is_begun_again(env, &page));
    match thread.pending.answered(env, request, answer.as_ref().err(), is_begun_again) {
        Some(Task::Cancel { prompt, reply, .. }) => {
            stop_acknowledged(thread, prompt.as_ref(), &reply)
        }
        Some(Task::DeleteThread) => thread.access.deletion_acknowledged(env),
        Some(Task::DeleteRow(_)) | None => {}
    }
}

/// The server will store nothing of that turn later than it has by now.
fn stop_acknowledged(thread: &mut Thread, prompt: Option<&RowId>, reply: &MessageId) {
    thread.past_turns.set_abandoned_at(None);
    for id in prompt.map(RowId::deref).into_iter().chain([&**reply]) {
        if let Some(index) = thread.messages.index_named(id) {
            save::stop_waiting_for_server(&mut thread.messages[index]);
        }
    }
}
