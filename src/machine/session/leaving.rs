//! Whether the page, or just this thread's memory, can go with nothing lost.

use super::state::Session;
use crate::machine::env::Env;
use crate::machine::model::{Message, device};
use crate::machine::owner::Owner;
use crate::machine::protocol::Patch;

impl Session {
    /// Whether nothing would be missed if it were dropped from memory.
    pub fn is_dispensable(&self) -> bool {
        let is_idle = self.journal().is_at_rest() && self.election.is_idle();
        !self.is_open && is_idle && !self.is_served() && !self.owner.is_unsettled()
    }

    pub fn is_safe_to_leave(&self, env: &Env) -> bool {
        let Owner { thread, turns, tools, journal, .. } = &self.owner;
        let is_receiving = turns.has_stream() || tools.has_claims();
        // All that a mirror has of its own is in its entries, and in any stream that it has open.
        if !self.is_owner() && !self.is_draft() && self.inbox.is_stored(env) {
            return !is_receiving;
        }
        let is_exposed = |message: &Message| {
            let would_return = message.is_deleted() && message.device().exists();
            (message.is_only_here() || would_return) && !device::has_content(message)
        };
        let may_be_stored = journal.generation() != 0 || journal.is_unread();
        let would_forget = thread.pending.all().len() > journal.work().pending.len()
            || (thread.access.is_deleted() && !journal.work().deleted && may_be_stored)
            || self.waiting.iter().any(|(command, ..)| command.is_removal());
        self.is_temporary
            || !(is_receiving
                || (self.is_owner() && turns.has_started())
                || would_forget
                || self.inbox.has_unstored(env)
                || thread.messages.iter().any(is_exposed))
    }

    /// Closes it if the host has released it and all its work is done. The patch says so.
    pub fn close_if_released(&mut self, env: &Env) -> Option<Patch> {
        let is_wanted = !self.owner.thread.host.has_let_go() || self.is_temporary;
        if is_wanted
            || self.is_busy(env)
            || !self.is_safe_to_leave(env)
            || self.owner.has_unkept_extras()
        {
            return None;
        }
        self.is_open = false;
        Some(Patch { released: Some(true), ..Patch::empty(&self.id) })
    }

    fn is_busy(&self, env: &Env) -> bool {
        let owner = &self.owner;
        let is_idle = self.deadline.is_none()
            && owner.turns.all().is_empty()
            && owner.thread.requests.is_empty()
            && self.waiting.is_empty()
            && self.running.is_empty()
            && owner.journal.is_at_rest()
            && (self.election.is_idle() || owner.journal.is_disabled());
        !is_idle || owner.is_unsettled() || self.is_served() || owner.awaits_host(env)
    }

    /// Ends its requests and streams, before it is dropped.
    pub fn shut_down(&mut self, env: &mut Env) {
        env.turn_to(&self.id, &self.policy);
        self.owner.shut_down(env);
        self.election.unlock(env);
    }
}
