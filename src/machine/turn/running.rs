//! Giving each turn its inputs, and moving each on when its time has come.

use super::answers::{take_answer, take_late_answer};
use super::ending::{conclude, unpark};
use super::feeding::{feed, take_bytes, take_end_of_stream};
use super::probing::{Wake, advance_probe, wake_turn};
use super::queue::Turns;
use super::silence::advance_stall;
use super::starting::advance_start;
use super::state::{Phase, Turn};
use super::streams::read_events;
use crate::content::{Json, Outcome};
use crate::machine::env::Env;
use crate::machine::model::Message;
use crate::machine::protocol::{Answer, Failure, RequestId};
use crate::machine::thread::{Cause, Thread, Touched};

impl Turns {
    /// Moves on the turns that have been sent.
    pub fn advance(&mut self, env: &mut Env, thread: &mut Thread) {
        for index in 0..self.list.len() {
            self.advance_turn(env, thread, index);
            let turn = &mut self.list[index];
            if !turn.may_go_on()
                && std::mem::take(&mut turn.live.is_finish_due)
                && let Some(reply) = turn.reply(thread)
            {
                thread.host.tell_finish(env, reply);
            }
        }
        if self.has_waiting() {
            thread.pending.give_up_refused_stops(env);
        }
    }

    fn advance_turn(&mut self, env: &mut Env, thread: &mut Thread, index: usize) {
        let wishes =
            self.list.iter().filter(|turn| turn.is_running() && turn.record.cause != Cause::Found);
        let newest_wish = wishes.map(|turn| turn.record.began.steady).max();
        let turn = &mut self.list[index];
        if turn.is_parked() {
            // Its reply has turned up in the store, so it did start.
            if turn.reply(thread).is_some_and(Message::is_confirmed) {
                unpark(thread, turn);
                turn.live.phase = Phase::Over;
            }
            return;
        }
        let Some(outcome) = turn.reply(thread).map(Message::outcome) else {
            return turn.close(env, thread);
        };
        turn.pick_up(env, thread);
        if outcome != Outcome::Streaming && turn.is_running() {
            // A read has found the reply finished.
            turn.drop_feed(env);
            conclude(env, thread, turn, outcome);
        }
        if matches!(turn.live.phase, Phase::Draining(until) if env.reached(until)) {
            turn.live.phase = Phase::Lingering(outcome);
        }
        advance_stall(env, thread, turn, newest_wish);
        let Phase::Lingering(ended_as) = turn.live.phase else {
            return advance_probe(env, thread, turn);
        };
        let until = turn.live.heard + env.settings().longest_turn_ms;
        if self.is_running() || outcome != ended_as || env.reached(until) {
            self.list[index].close(env, thread);
        }
    }

    /// Starts the next turn. `awaits_host` says that the last reply may yet go on. A turn that
    /// another tab has asked for is left to that tab, if `has_company` says that there is one.
    pub fn start_next(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        awaits_host: bool,
        has_company: bool,
    ) {
        for index in 0..self.list.len() {
            let turn = &self.list[index];
            let is_in_the_way = |(other, turn): (usize, &Turn)| {
                turn.may_go_on() && (other < index || (other > index && !turn.waits_to_start()))
            };
            // A cancel that arrived late could stop this turn instead of its own.
            if !turn.waits_to_start()
                || self.next_asker().is_some_and(|tab| has_company && tab != env.tab())
                || self.list.iter().enumerate().any(is_in_the_way)
                || thread.pending.is_stopping()
                || (turn.record.cause != Cause::Continue && awaits_host)
            {
                continue;
            }
            // An unsent prompt that went along has been sent after all.
            let carried = advance_start(env, thread, &mut self.list[index]);
            for turn in self.list.iter_mut() {
                if turn.is_parked()
                    && turn.record.prompt.as_ref().is_some_and(|id| carried.contains(id))
                {
                    turn.live.phase = Phase::Over;
                }
            }
        }
    }

    pub fn wake(&mut self, env: &mut Env, thread: &mut Thread, wake: Wake) {
        self.pushes.have_gap |= wake == Wake::Connected && self.has_held_pushes();
        for turn in self.list.iter_mut() {
            wake_turn(env, thread, turn, wake);
        }
    }

    pub fn answered(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        request: RequestId,
        answer: Result<Answer, Failure>,
    ) {
        match self.find_mut(&|turn| turn.live.phase.request() == Some(request)) {
            Some(turn) => take_answer(env, thread, turn, request, answer),
            None => take_late_answer(thread, request, answer),
        }
    }

    /// The turn of a stream that has shown itself alive, and so needs no other in its place.
    fn hearing(&mut self, env: &mut Env, request: RequestId) -> Option<&mut Turn> {
        let turn = self.find_mut(&|turn| turn.is_fed_by(request) || turn.has_standby(request))?;
        if turn.has_standby(request) {
            turn.fall_back(env);
        }
        Some(turn)
    }

    pub fn bytes_arrived(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        request: RequestId,
        bytes: &[u8],
    ) -> Touched {
        let Some(turn) = self.hearing(env, request) else { return Touched::Nothing };
        take_bytes(env, thread, turn, bytes)
    }

    pub fn event_arrived(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        request: RequestId,
        event: &Json,
    ) -> Touched {
        let Some(turn) = self.hearing(env, request) else { return Touched::Nothing };
        feed(env, thread, turn, read_events(env, std::slice::from_ref(event)))
    }

    pub fn stream_ended(&mut self, env: &mut Env, thread: &mut Thread, request: RequestId) {
        if let Some(turn) = self.find_mut(&|turn| turn.has_standby(request)) {
            turn.drop_standby(env);
        } else if let Some(turn) = self.find_mut(&|turn| turn.is_fed_by(request)) {
            take_end_of_stream(env, thread, turn, request);
        }
    }
}
