//! What the machine may do with one thread's server, worked out once from what the backend says.

use super::config::{Config, History, Keeping, Regenerate};
use super::time::Millis;
use crate::content::Role;
use crate::stream::Format;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub prompts: Keeping,
    pub replies: Keeping,
    /// Whether there is a store besides the device.
    pub has_store: bool,
    /// Whether nothing is kept, on the device either.
    pub is_temporary: bool,
    pub format: Format,
    /// Whether a turn's request carries every message, and not only the last.
    pub posts_history: bool,
    /// Whether the server may store that history in place of its own, and so erase what it lacks.
    pub overwrites_history: bool,
    pub regenerate: Regenerate,
    pub can_edit: bool,
    /// Whether a turn can go on from a reply that was cut short.
    pub can_continue: bool,
    /// Whether the server runs a turn once, however often its start is sent.
    pub deduplicates_turns: bool,
    pub needs_saved_prompt: bool,
    /// Whether the rows of a version that has been replaced are ours to delete.
    pub deletes_replaced: bool,
    /// Whether a save goes after the row that it names, and not at the end.
    pub saves_in_place: bool,
    pub has_fresh_reads: bool,
    /// Whether the store's text wins, however it differs from ours.
    pub rewrites_text: bool,
    pub poll_every_ms: Option<Millis>,
    /// How long a row must be absent before that can be acted on in a way that cannot be undone.
    pub sure_absence_ms: Millis,
    pub can_watch: bool,
    pub can_ping: bool,
    pub can_resume: bool,
    pub can_stop: bool,
    pub can_recover: bool,
    pub can_save: bool,
    pub can_delete_rows: bool,
    pub can_delete_thread: bool,
}

impl Policy {
    pub fn of(config: &Config) -> Self {
        let Config { facts, can, settings, .. } = config;
        let posts_history = facts.history == History::All;
        let lag_ms = if facts.fresh_reads { 0 } else { settings.stale_read_ms };
        Self {
            prompts: facts.prompts,
            replies: facts.replies,
            has_store: facts.has_store(),
            is_temporary: false,
            format: facts.format,
            posts_history,
            overwrites_history: posts_history && facts.replies.server_writes(),
            regenerate: facts.regenerate,
            can_edit: facts.edits,
            can_continue: facts.continues,
            deduplicates_turns: facts.idempotent_turns,
            needs_saved_prompt: facts.turn_needs_saved_prompt,
            deletes_replaced: facts.delete_replaced,
            saves_in_place: facts.saves_in_place,
            has_fresh_reads: facts.fresh_reads,
            rewrites_text: facts.rewrites_text,
            poll_every_ms: facts.poll_every_ms,
            sure_absence_ms: lag_ms.max(settings.absent_span_ms),
            can_watch: can.watch_thread,
            can_ping: can.ping,
            can_resume: can.resume_turn,
            can_stop: can.stop_turn,
            can_recover: can.recover_reply,
            can_save: can.save_message,
            can_delete_rows: can.delete_message,
            can_delete_thread: can.delete_thread,
        }
    }

    /// The same server, for a thread that is to be neither saved nor read back.
    pub fn temporary(self) -> Self {
        Self {
            prompts: Keeping::default(),
            replies: Keeping::default(),
            has_store: false,
            is_temporary: true,
            overwrites_history: false,
            needs_saved_prompt: false,
            can_save: false,
            can_delete_rows: false,
            can_delete_thread: false,
            ..self
        }
    }

    pub fn keeping(&self, role: Role) -> Keeping {
        if role == Role::Assistant { self.replies } else { self.prompts }
    }
}
