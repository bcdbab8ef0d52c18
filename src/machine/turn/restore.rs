//! Picking turns up after a reload.

use super::{Delivery, Phase, Turn};
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;

impl Thread {
    /// A start that is still waiting for the journal will never go out from this page.
    pub(in crate::machine) fn requeue_unsent_turns(&mut self, env: &mut Env) {
        for t in 0..self.turns.len() {
            if self.is_unsent(t) {
                self.set_phase(env, t, Phase::Idle);
                self.turns[t].delivery = Delivery::Queued;
            }
        }
    }

    pub(in crate::machine) fn restore_turns(&mut self, env: &mut Env, mut turns: Vec<Turn>) {
        let is_unfinished = |id: &str| self.tree.find(id).is_some_and(Message::is_streaming);
        turns.retain(|turn| turn.is_parked() || is_unfinished(&turn.reply));
        for turn in &mut turns {
            turn.began.rebase(env.now);
            turn.live.heard = env.now.steady;
            let may_resend = env.config.facts.idempotent_turns && !env.is_too_old(turn.began);
            if turn.delivery == Delivery::Accepted
                || (turn.delivery == Delivery::Uncertain && !may_resend)
            {
                turn.live.phase = Phase::ProbeDue(0);
                turn.live.has_gap = true;
            }
        }
        turns.append(&mut self.turns);
        self.turns = turns;
        self.restore_strays(env);
    }

    /// Another tab may have overwritten the record of these messages' turns.
    fn restore_strays(&mut self, env: &mut Env) {
        for index in 0..self.tree.len() {
            let message = &mut self.tree[index];
            let id = message.id();
            if self.turns.iter().any(|it| it.reply == id || it.prompt.as_deref() == Some(id)) {
                continue;
            }
            if message.is_streaming() {
                let t = self.follow(env, index);
                self.turns[t].live.phase = Phase::ProbeDue(0);
            } else if message.stage() == Stage::Waiting
                && !message.is_reply()
                && !message.header.custody.offered
            {
                message.header.unsent.get_or_insert("This message was not sent.".to_owned());
            }
        }
    }
}
