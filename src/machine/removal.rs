//! Removing messages on purpose. Deletion beats every pending write.

use super::custody::{Custody, Stage};
use super::env::{Env, stable_hash};
use super::message::{Message, Place};
use super::thread::{Source, Thread};
use super::turn::Turn;
use super::{Code, Failure};
use crate::content::without_whitespace;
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
                && let text = without_whitespace(&text.into_text())
                && !text.is_empty()
            {
                self.header.trace = self.header.trace.and(Some(trace_of(&text)));
            }
        }
    }
}

pub fn cannot_delete() -> Failure {
    let refusal = "This message is in the store, and the backend cannot delete one.";
    Failure::new(Code::Unsupported, refusal)
}

impl Thread {
    pub(super) fn discard(&mut self, env: &mut Env, index: usize) -> Result<(), Failure> {
        self.check_discardable(env, &self.tree[index])?;
        let ids = [self.tree[index].id().to_owned()];
        self.stop_turns_of(env, &ids);
        self.bury(env, &ids[0]);
        Ok(())
    }

    /// Hiding a row that stays in the store would leave the model with more than the user sees.
    pub(super) fn check_discardable(&self, env: &Env, message: &Message) -> Result<(), Failure> {
        let is_stored = message.is_confirmed() || !message.effort.rows.is_empty();
        match is_stored && env.config.facts.has_store() && !env.config.can.delete_message {
            true => Err(cannot_delete()),
            false => Ok(()),
        }
    }

    /// Ends the turns of messages that are being discarded, and discards what those were making.
    pub(super) fn stop_turns_of(&mut self, env: &mut Env, ids: &[String]) {
        if ids.iter().filter_map(|id| self.tree.find(id)).any(|it| it.header.unsent.is_some()) {
            self.clear_error(Source::Turn);
        }
        self.recall_calls(env);
        // A reply that has ended stays, even if its stream has yet to close.
        let is_covered = |turn: &Turn| {
            let is_open = turn.is_running() || turn.is_parked();
            ids.contains(&turn.reply)
                || (is_open && turn.prompt.as_ref().is_some_and(|id| ids.contains(id)))
        };
        // What has come since a start with no answer may be another turn's reply.
        let has_text = |id: &str| self.tree.find(id).is_some_and(Message::is_visible);
        let is_ours = |it: &&Turn| is_covered(it) && !(it.is_unproven && has_text(&it.reply));
        let replies: Vec<String> =
            self.turns.iter().filter(is_ours).map(|it| it.reply.clone()).collect();
        self.stop_turns(env, &is_covered);
        self.retire_turns(env, &is_covered);
        for id in replies.iter().filter(|id| !ids.contains(id)) {
            self.bury(env, id);
        }
    }

    /// Leaves a tombstone, so that neither a late write nor a read brings the message back.
    pub(super) fn bury(&mut self, env: &mut Env, id: &str) {
        let Some(index) = self.tree.index_of(id) else { return };
        let message = &self.tree[index];
        if message.is_on_line() && !matches!(message.stage(), Stage::Confirmed | Stage::OnDevice) {
            self.reinstate_replaced(env, index);
        }
        let message = &self.tree[index];
        // Versions may share an id, and a missing message has no row.
        let shares_id = |it: &Message| {
            it.id() != id && it.store_id() == message.store_id() && it.stage() != Stage::Released
        };
        let may_have_row =
            message.header.place != Place::Missing && !self.tree.iter().any(shares_id);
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
        if rows.is_empty()
            && may_have_row
            && (message.is_confirmed() || message.header.custody.offered)
        {
            rows.push(message.store_id().to_owned());
            rows.extend_from_slice(&message.header.steps);
        }
        let has_our_id = !message.is_reply() && env.config.facts.prompts.idempotent;
        // An edit has the old prompt's id, which a server with ids of its own does not keep.
        let has_row_id = message.header.server_id.is_some() && !message.is_edit();
        let is_known = has_our_id || has_row_id || message.is_confirmed();
        let text = message.body.text_without_whitespace();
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
}
