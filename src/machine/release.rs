//! Letting go of a thread's memory, once nothing of it would be missed.

use super::env::Env;
use super::message::Message;
use super::thread::Thread;
use super::view::Patch;

impl Thread {
    /// Closes it if the host has released it and all its work is done. The patch says so.
    pub(super) fn close_if_released(&mut self, env: &Env) -> Option<Patch> {
        let is_wanted = !self.is_released || self.is_attended || self.is_temporary;
        if is_wanted || self.is_busy(env) || !self.is_safe_to_leave(env) || self.has_unkept_extras()
        {
            return None;
        }
        self.is_open = false;
        Some(Patch { released: Some(true), ..Patch::empty(&self.id) })
    }

    /// No store has the title, or the versions that are not selected.
    fn has_unkept_extras(&self) -> bool {
        let is_unkept = |it: &Message| it.header.is_aside() && !it.is_at_rest_on_device();
        self.title != self.journal.work().title || self.tree.awake().iter().any(is_unkept)
    }

    fn is_busy(&self, env: &Env) -> bool {
        let is_idle = self.deadline.is_none()
            && self.turns.is_empty()
            && self.calls.is_empty()
            && self.commands.is_empty()
            && self.journal.is_at_rest()
            && (self.tabs.is_idle() || self.journal.is_disabled());
        !is_idle || self.is_unsettled() || self.is_served() || self.awaits_host(env)
    }
}
