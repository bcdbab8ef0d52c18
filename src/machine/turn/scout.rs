//! Turns that began elsewhere: on another device, before a reload, or in the server itself.

use super::feed::Opening;
use super::{Cause, Delivery, Phase, Turn};
use crate::content::Json;
use crate::machine::calls::Purpose;
use crate::machine::env::{Env, id_for};
use crate::machine::errands::Errand;
use crate::machine::message::{Message, Origin};
use crate::machine::reading::Reach;
use crate::machine::thread::Thread;
use crate::machine::{Answer, CallId, Code, Failure, Outcome, Request, Subject};

impl Thread {
    /// Whether the thread ends in a reply that the server might still be generating.
    pub(in crate::machine) fn ends_interrupted(&self, env: &Env) -> bool {
        self.tree.last_visible().is_some_and(|last| {
            last.header.outcome == Outcome::Interrupted
                && !env.outlasts_turn(last.header.custody.since)
        })
    }

    /// Asks whether a turn is running that this page knows nothing of.
    pub(super) fn advance_scout(&mut self, env: &mut Env) {
        let is_needless = self.turns.iter().any(Turn::is_busy)
            || self.errands.iter().any(Errand::is_cancel)
            || self.is_calling(|purpose| *purpose == Purpose::Scout);
        self.wants_scout &= env.config.can.resume_turn && !is_needless && !self.is_deleted;
        if self.wants_scout && self.can_ask_server(env) && self.reading.is_idle() {
            self.wants_scout = false;
            self.call(env, Purpose::Scout, Request::ResumeTurn { turn_key: None });
        }
    }

    pub(in crate::machine) fn scout_answered(
        &mut self,
        env: &mut Env,
        call: CallId,
        answer: Result<Answer, Failure>,
    ) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(failure) if failure.code == Code::Unsupported => return,
            Err(failure) => return env.setback(Subject::Reply, &self.id, None, &failure),
        };
        let Some(opening) = Opening::read(&answer, call) else {
            // The turn may have ended, and been stored, since the thread was read.
            if self.tree.last_visible().is_some_and(|last| !last.is_reply() && last.is_confirmed())
            {
                self.reading.request(env, Reach::Recent);
            }
            return;
        };
        let t = match &opening.key {
            _ if self.turns.iter().any(|it| it.is_busy() && it.delivery != Delivery::Queued) => {
                None
            }
            Some(key) => self.turn_for_key(env, key, false),
            None => Some(self.find_turn(env, None)),
        };
        match t {
            Some(t) => {
                self.turns[t].live.has_gap = true;
                self.open(env, t, opening, true);
            }
            None => self.hang_up(env, call),
        }
    }

    /// Adds a turn that we did not start, with a new reply.
    pub(super) fn find_turn(&mut self, env: &mut Env, key: Option<String>) -> usize {
        // Every tab hears a push, and two may act on it before either hears of the other.
        let shared = key.as_ref().map(|key| id_for(&[&self.id, " ", key].concat()));
        let id = shared.filter(|id| self.tree.find(id).is_none()).unwrap_or_else(|| env.new_id());
        let mut reply = Message::placeholder(id, None, Origin::Watched);
        reply.header.turn_key = key;
        let first_queued = self.turns.iter().find(|turn| turn.delivery == Delivery::Queued);
        let place = first_queued.and_then(|turn| match turn.cause {
            Cause::Prompt => self.tree.index_of(turn.prompt.as_ref()?),
            _ => self.tree.index_of(&turn.reply),
        });
        let index = place.unwrap_or(self.tree.len());
        self.tree.insert(index, reply);
        // Its prompt, if it has one, is only in the store.
        self.reading.request(env, Default::default());
        self.follow(env, index)
    }

    /// Adds a turn for a reply that is, or may be, still being generated.
    pub(super) fn follow(&mut self, env: &mut Env, index: usize) -> usize {
        let (id, reply) = (env.new_id(), self.tree[index].id().to_owned());
        let mut turn = Turn::new(env, id, Cause::Found, reply, Json::default());
        turn.live.phase = Phase::Listening(env.now.steady);
        turn.live.has_gap = true;
        self.turns.push(turn);
        self.turns.len() - 1
    }
}
