//! An open stream that has been silent for longer than a turn takes.
//!
//! Silence proves nothing. The reply is shown as interrupted, but the stream stays open, and goes
//! on if it has more to say. It ends with its body, by its finished row, or at the user's word.

use super::replay::Replay;
use super::{Cause, Phase, Turn};
use crate::machine::Outcome;
use crate::machine::env::Env;
use crate::machine::thread::Thread;

impl Thread {
    /// Keeps the reply as the stream left it, since ending it closes its parts, and a read may add to it.
    pub(super) fn set_draft_aside(&mut self, t: usize) {
        let Some(reply) = self.reply_index(t) else { return };
        let live = &mut self.turns[t].live;
        if live.feed.is_some() && live.replay.is_none() {
            live.replay = Some(Replay::going_on_from(&self.tree[reply], live.draft.clone()));
        }
    }

    pub(super) fn advance_stall(&mut self, env: &Env, t: usize) {
        let live = &self.turns[t].live;
        let (Phase::Stalled(since), Some(reply)) = (&live.phase, self.reply_index(t)) else {
            return;
        };
        let reply = &self.tree[reply];
        let is_new_wish =
            |it: &Turn| it.is_running() && it.cause != Cause::Found && it.began.steady >= *since;
        let is_outdone = live.replay.as_ref().is_none_or(|it| it.lead_over(&reply.body).is_lt());
        let phase = match reply.header.outcome {
            _ if live.feed.is_none() || self.turns.iter().any(is_new_wish) => Phase::Over,
            Outcome::Interrupted => return,
            // A row with just what the stream had may be only a checkpoint.
            Outcome::Complete if !is_outdone => Phase::Lingering(Outcome::Complete),
            _ => Phase::Over,
        };
        let live = &mut self.turns[t].live;
        (live.phase, live.heard) = (phase, env.now.steady);
    }
}
