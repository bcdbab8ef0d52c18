//! Turns that began elsewhere: on another device, before a reload, or in the server itself.

use super::ending::revive;
use super::feeding::open;
use super::queue::Turns;
use super::state::Turn;
use super::streams::Opened;
use crate::content::Outcome;
use crate::machine::env::{Env, id_for};
use crate::machine::model::{Message, Origin};
use crate::machine::protocol::{Answer, Code, Failure, Operation, Request, RequestId, TurnKey};
use crate::machine::thread::{Cause, Delivery, Purpose, Thread};

impl Turns {
    /// Asks whether a turn is running that this page knows nothing of.
    pub fn discover(&self, env: &mut Env, thread: &mut Thread) {
        let is_needless = self.any(&Turn::is_busy)
            || thread.pending.is_stopping()
            || thread.requests.has(&Purpose::Discover)
            || thread.access.is_deleted();
        let is_wanted = thread.room.wants_discovery() && env.policy().can_resume && !is_needless;
        let is_due = is_wanted && thread.can_ask_server(env) && thread.reads.is_idle();
        thread.room.set_wants_discovery(is_wanted && !is_due);
        if is_due {
            thread.request(env, Purpose::Discover, Request::ResumeTurn { turn_key: None });
        }
    }

    pub fn discovery_answered(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        request: RequestId,
        answer: Result<Answer, Failure>,
    ) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(failure) if failure.code == Code::Unsupported => return,
            Err(failure) => return env.setback(Operation::Turn, None, &failure),
        };
        let Some(opened) = Opened::read(&answer, request) else {
            // The turn may have ended, and been stored, since the thread was read.
            if thread
                .messages
                .last_visible()
                .is_some_and(|last| !last.is_reply() && last.is_confirmed())
            {
                thread.read_recent(env);
            }
            return;
        };
        let turn = match &opened.key {
            _ if self.has_started() => None,
            Some(key) => self.turn_for_key(env, thread, key, false),
            None => Some(self.add_found(env, thread, None)),
        };
        match turn {
            Some(turn) => {
                turn.live.has_gap = true;
                open(env, thread, turn, opened, true);
            }
            None => thread.requests.hang_up(env, request),
        }
    }

    /// Adds a turn that we did not start, with a new reply.
    fn add_found(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        key: Option<&TurnKey>,
    ) -> &mut Turn {
        // Every tab hears a push, and two may act on it before either hears of the other.
        let shared = key.map(|key| id_for(&[env.thread_id(), " ", key].concat()));
        let id =
            shared.filter(|id| thread.messages.named(id).is_none()).unwrap_or_else(|| env.new_id());
        let mut reply = Message::placeholder(id, None, Origin::Watched);
        reply.set_turn_key(key.cloned());
        let place =
            self.find(&|turn| turn.record.is_queued()).and_then(|turn| match turn.record.cause {
                Cause::Prompt => thread.messages.index_of(turn.record.prompt.as_ref()?),
                _ => turn.reply_index(thread),
            });
        let index = place.unwrap_or(thread.messages.len());
        thread.messages.insert(index, reply);
        // Its prompt, if it has one, is only in the store.
        thread.read_recent(env);
        self.follow(env, thread.messages[index].id())
    }

    /// The turn with this key is alive, and is not one that we knew to be running.
    pub(super) fn turn_for_key(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        key: &TurnKey,
        is_unprompted: bool,
    ) -> Option<&mut Turn> {
        let is_continued = |reply: &Message| reply.header().tools.ended.contains(key);
        if thread.past_turns.has_ended(key) || thread.messages.iter().any(is_continued) {
            return None;
        }
        let index = match thread.messages.index_with_key(key) {
            Some(index) => index,
            None if thread.access.is_deleted() => return None,
            None => match self.unanswered_start(thread).filter(|_| !is_unprompted) {
                Some(index) => index,
                None => return Some(self.add_found(env, thread, Some(key))),
            },
        };
        let reply = &mut thread.messages[index];
        if reply.is_deleted()
            || !matches!(reply.outcome(), Outcome::Streaming | Outcome::Interrupted)
        {
            return None;
        }
        let is_guess = reply.header().turn_key.is_none();
        reply.set_turn_key(Some(key.clone()));
        let turn = match self.position(&|turn| turn.record.reply == *reply.id()) {
            Some(index) => &mut self.list[index],
            None => self.follow(env, reply.id()),
        };
        turn.record.is_presumed |= is_guess;
        turn.record.is_unproven |= is_guess;
        revive(env, thread, turn);
        turn.record.delivery = Delivery::Accepted;
        turn.live.has_gap = true;
        Some(turn)
    }

    /// The reply of a turn whose start got no answer, and so has no key.
    pub(super) fn unanswered_start(&self, thread: &Thread) -> Option<usize> {
        let may_have_started = |turn: &&Turn| {
            matches!(turn.record.delivery, Delivery::Uncertain | Delivery::Parked)
                && !turn.has_later_prompt(thread)
                && turn.prompt(thread).is_none_or(Message::is_on_line)
                && turn.key(thread).is_none()
        };
        self.list.iter().rev().filter(may_have_started).find_map(|turn| turn.reply_index(thread))
    }
}
