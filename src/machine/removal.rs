//! Removing messages and threads on purpose. Deletion beats every pending write.

use super::calls::Purpose;
use super::custody::{Custody, Stage};
use super::env::{Env, stable_hash};
use super::errands::Task;
use super::message::{Message, Place};
use super::thread::{Source, Thread};
use super::turn::Turn;
use super::{Code, Failure};
use crate::content::squeeze;
use crate::stream::{Ending, ReplyEvent};

/// Lets a tombstone know its row without keeping its text.
pub fn trace_of(text: &str) -> i64 {
    (text.len() as i64) << 32 | i64::from(stable_hash(text) as u32)
}

/// Whether a text begins with the one that left this trace. `None` if it is too short to tell.
pub fn begins_with(text: &str, trace: i64) -> Option<bool> {
    let length = (trace >> 32) as usize;
    (text.len() >= length).then(|| text.get(..length).map(trace_of) == Some(trace))
}

impl Message {
    /// What was discarded may have had holes in it, and the end of its turn may have the whole text.
    pub(super) fn complete_trace(&mut self, events: Vec<ReplyEvent>) {
        for event in events {
            if let ReplyEvent::Finish(Ending { text: Some(text), .. }) = event
                && let text = squeeze(&text.into_text())
                && !text.is_empty()
            {
                self.header.trace = self.header.trace.and(Some(trace_of(&text)));
            }
        }
    }
}

impl Thread {
    pub(super) fn discard(&mut self, env: &mut Env, index: usize) -> Result<(), Failure> {
        let message = &self.tree[index];
        if message.is_confirmed() && !env.config.can.delete_message {
            let refusal = "This message is in the store, and the backend cannot delete one.";
            return Err(Failure::new(Code::Unsupported, refusal));
        }
        let id = message.id().to_owned();
        if message.header.unsent.is_some() {
            self.clear_error(Source::Turn);
        }
        self.recall_calls(env);
        // A reply that has ended stays, even if its stream has yet to close.
        let is_covered = |turn: &Turn| {
            let is_open = turn.is_running() || turn.is_parked();
            turn.reply == id || (is_open && turn.prompt.as_ref() == Some(&id))
        };
        let replies: Vec<String> =
            self.turns.iter().filter(|it| is_covered(it)).map(|it| it.reply.clone()).collect();
        self.stop_turns(env, &is_covered);
        self.retire_turns(env, &is_covered);
        for id in replies.iter().chain([&id]) {
            self.bury(env, id);
        }
        Ok(())
    }

    /// Leaves a tombstone, so that neither a late write nor a read brings the message back.
    fn bury(&mut self, env: &mut Env, id: &str) {
        let Some(index) = self.tree.index_of(id) else { return };
        let message = &self.tree[index];
        if message.is_on_line() && !matches!(message.stage(), Stage::Confirmed | Stage::OnDevice) {
            self.reinstate_replaced(env, index);
        }
        let message = &mut self.tree[index];
        let mut rows = std::mem::take(&mut message.effort.rows);
        // With little or no text to verify it, the row in its place may be another message's.
        let is_named = message.header.server_id.is_some() && !message.header.custody.written;
        let is_unverified = message.is_placeholder() || (is_named && !message.is_confirmed());
        let is_its_own = |row: &str| {
            let rest = row.strip_prefix(message.store_id());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
        };
        rows.retain(|row| !is_unverified || is_its_own(row));
        if rows.is_empty() && (message.is_confirmed() || message.header.custody.offered) {
            rows.push(message.store_id().to_owned());
        }
        let has_our_id = !message.is_reply() && env.config.facts.prompts.idempotent;
        // An edit has the old prompt's id, which a server with ids of its own does not keep.
        let has_row_id = message.header.server_id.is_some() && !message.is_edit();
        let is_known = has_our_id || has_row_id || message.is_confirmed();
        let text = message.body.squeezed();
        if !is_known && !text.is_empty() {
            message.header.trace = Some(trace_of(&text));
        }
        let Custody { offered, blind, .. } = message.header.custody;
        message.erase();
        let custody = &mut message.header.custody;
        (custody.offered, custody.blind, custody.since) = (offered, blind, env.now);
        message.header.place = Place::Deleted;
        self.delete_rows(env, rows);
    }

    pub(super) fn delete(&mut self, env: &mut Env) -> Result<(), Failure> {
        let has_store = env.config.facts.has_store();
        if has_store && !env.config.can.delete_thread {
            return Err(Failure::new(Code::Unsupported, "The backend cannot delete a thread."));
        }
        self.recall_calls(env);
        self.stop_turns(env, &|_| true);
        self.empty(env);
        if has_store {
            self.add_errand(env, Task::DeleteThread);
        }
        Ok(())
    }

    /// The host has deleted the thread by its own means, so nothing more is asked of the server.
    pub(super) fn forget(&mut self, env: &mut Env) {
        self.empty(env);
        self.errands.retain(|errand| errand.task == Task::DeleteThread);
        self.hang_up_on(env, |purpose| matches!(purpose, Purpose::Save { .. } | Purpose::Start));
    }

    pub(super) fn empty(&mut self, env: &mut Env) {
        self.recall_calls(env);
        self.retire_turns(env, &|_| true);
        self.call_off_scout(env);
        let messages = self.tree.split_off(0);
        self.tree.dropped.extend(messages.iter().map(|message| message.id().to_owned()));
        self.tree.dropped.extend(self.journal.take_unreadable());
        (self.error, self.title) = (None, None);
        self.reading.has_older = false;
        self.is_deleted = true;
    }
}
