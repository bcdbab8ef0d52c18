//! Removing a message on purpose, so that neither a late write nor a read brings it back.

use super::conversation::Conversation;
use super::fingerprint::fingerprint_of;
use super::header::Visibility;
use super::message::Message;
use super::save_state::{Save, SaveRecord};
use crate::machine::env::Env;
use crate::machine::protocol::RowId;

impl Conversation {
    /// Leaves a tombstone in place of the message at `index`. Returns the rows to delete.
    pub fn tombstone(&mut self, env: &Env, index: usize) -> Vec<RowId> {
        if self[index].is_on_line()
            && !matches!(self[index].save(), Save::Confirmed | Save::OnDevice)
        {
            self.reinstate_replaced(env, index);
        }
        let rows = self.rows_of(&self[index]);
        let message = &mut self[index];
        let has_our_id = !message.is_reply() && env.policy().prompts.idempotent;
        // An edit has the old prompt's id, so that does not tell its row.
        let has_id = (has_our_id || message.header.row_id.is_some()) && !message.is_edit();
        let is_known = has_id || message.is_confirmed();
        let text = message.body.text_without_whitespace();
        // Nobody else saves a prompt of ours, so a row with its words would be another's.
        let may_be_stored = message.is_reply()
            || message.header.save.written
            || env.policy().prompts.server_writes();
        if !is_known && !text.is_empty() && may_be_stored {
            message.header.fingerprint = Some(fingerprint_of(&text));
        }
        let SaveRecord { sent_to_server, sent_before_first_read, .. } = message.header.save;
        message.erase();
        let save = &mut message.header.save;
        save.sent_to_server = sent_to_server;
        save.sent_before_first_read = sent_before_first_read;
        save.since = env.now();
        message.header.visibility = Visibility::Deleted;
        rows
    }

    fn rows_of(&self, message: &Message) -> Vec<RowId> {
        let header = &message.header;
        // With little or no text to verify it, the row in its place may be another message's.
        let is_named = header.row_id.is_some() && !header.save.written;
        let is_unverified = message.is_placeholder() || (is_named && !message.is_confirmed());
        let is_its_own = |row: &str| {
            let rest = row.strip_prefix(message.store_id());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
        };
        let mut rows = message.progress.rows.clone();
        rows.retain(|row| !is_unverified || is_its_own(row));
        // Versions may share an id, and a missing message has no row.
        let shares_id = |other: &Message| {
            other.id != message.id && other.store_id() == message.store_id() && !other.is_deleted()
        };
        let may_have_row = header.visibility != Visibility::Missing && !self.iter().any(shares_id);
        if rows.is_empty() && may_have_row && (message.is_confirmed() || header.save.sent_to_server)
        {
            rows.push(message.store_id().into());
            rows.extend_from_slice(&header.steps);
        }
        rows
    }
}
