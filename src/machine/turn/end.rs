//! The ways in which a turn ends.

use super::feed::Opening;
use super::{Cause, Delivery, Phase, Turn};
use crate::content::{Json, has_same_letters, without_whitespace};
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::errands::Task;
use crate::machine::message::{Message, Place};
use crate::machine::thread::{Source, Thread};
use crate::machine::tools::TurnEnd;
use crate::machine::{Answer, CallId, Code, Failure, History, NoticeKind, Outcome, Subject};
use crate::stream::Ending;

impl Message {
    /// It may be another turn's reply, so it runs no tool, however it is completed later. If ours
    /// may not even have run, it follows what it was to replace.
    fn renounce_turn(&mut self, is_unproven: bool) {
        let (is_untouched, header) = (self.is_untouched(), &mut self.header);
        let is_first_turn = header.tools.round == 0;
        // Answers that may have arrived are sent again under the same id.
        header.turn_id.take_if(|_| is_first_turn || !is_untouched);
        if is_unproven
            && is_first_turn
            && let Some(last) = header.replaces.pop()
        {
            header.replaces.clear();
            (header.place, header.parent) = (Place::Line, Some(last));
        }
    }
}

impl Thread {
    pub(super) fn finish(&mut self, env: &mut Env, t: usize, ending: Ending) {
        let mut outcome = match ending.outcome {
            Some(outcome @ (Outcome::Interrupted | Outcome::Stopped | Outcome::Failed)) => outcome,
            _ => Outcome::Complete,
        };
        let Some(index) = self.reply_to_end(env, t, outcome == Outcome::Complete) else { return };
        let (reply, live) = (&mut self.tree[index], &self.turns[t].live);
        if let Some(total) = ending.segment_total {
            reply.announce_segments(total);
        }
        let has_all_text = match &reply.header.segments {
            Some(segments) => {
                segments.have_all_arrived() || (live.draft.has_text() && !live.has_gap)
            }
            None => !live.has_gap,
        };
        match ending.text.map(|text| text.into_text()).filter(|text| !text.trim().is_empty()) {
            Some(mut text) => {
                let kept = reply.body.parts.iter().take(reply.header.tools.kept);
                let kept: String =
                    kept.filter(|part| part.is_text()).map(|part| part.text()).collect();
                // The store may have rewritten what the earlier turns said.
                let received = reply.header.received.as_ref();
                let is_whole = text.starts_with(&kept)
                    || received.is_some_and(|it| text.starts_with(it))
                    || has_same_letters(&text, &reply.body.text());
                if !is_whole {
                    text.insert_str(0, &kept);
                }
                let is_one_part =
                    reply.body.parts.iter().filter(|part| part.is_text()).count() == 1;
                if without_whitespace(&text) != reply.body.text_without_whitespace()
                    || (is_one_part && text != reply.body.text())
                {
                    reply.body.set_text(text);
                }
                self.clear_error(Source::Turn);
            }
            None if outcome == Outcome::Complete && !has_all_text => outcome = Outcome::Interrupted,
            None => {}
        }
        if outcome == Outcome::Complete && self.tree[index].header.tools.has_hole {
            outcome = Outcome::Interrupted;
        }
        match outcome {
            Outcome::Failed => return self.fail(env, t, String::new()),
            Outcome::Interrupted if !self.tree[index].body.is_blank() => {
                env.notify(NoticeKind::Interrupted, &self.id, Some(self.tree[index].id()), None);
            }
            _ => {}
        }
        self.end_by_event(env, t, outcome);
    }

    pub(super) fn fail(&mut self, env: &mut Env, t: usize, mut message: String) {
        if message.is_empty() {
            message.push_str("The server could not finish the reply.");
        }
        let failure = Failure::new(Code::Generation, message);
        let is_complete = |reply: usize| self.tree[reply].header.outcome == Outcome::Complete;
        // The reply is whole, and what failed came after it, as the server's own save does.
        if self.reply_index(t).is_some_and(is_complete) {
            return self.report(env, Source::Turn, failure);
        }
        let Some(index) = self.reply_to_end(env, t, false) else { return };
        if self.turns[t].cause != Cause::Found || !self.tree[index].body.is_blank() {
            self.report(env, Source::Turn, failure);
        }
        self.end_by_event(env, t, Outcome::Failed);
    }

    /// The reply that a terminal event ends. A replay's may be of another turn, or of none.
    fn reply_to_end(&mut self, env: &mut Env, t: usize, is_complete: bool) -> Option<usize> {
        self.follow_replay(env, t, is_complete);
        let live = &self.turns[t].live;
        let index = self.reply_index(t).filter(|_| matches!(live.phase, Phase::Listening(_)))?;
        let is_stale = live.replay.as_ref().is_some_and(|it| it.is_stale(&self.tree[index].body));
        if is_stale && self.fall_back_and_check(env, t) {
            return None;
        }
        self.keep_tail(env, t);
        Some(index)
    }

    /// A turn that made nothing has no message to show its finish reason, unless that is no news.
    pub(super) fn sum_up(&mut self, env: &mut Env, t: usize, index: usize, summary: Json) {
        let reason = summary.object().and_then(|it| it.string("finishReason"));
        let reason = reason.filter(|it| !["stop", "tool-calls", "unknown"].contains(&it.as_str()));
        let reply = &mut self.tree[index];
        reply.header.summary = Some(summary);
        let is_empty = reply.header.outcome == Outcome::Complete && reply.is_untouched();
        if let Some(reason) = reason
            && is_empty
            && self.turns[t].cause != Cause::Found
            && !self.has_failed()
        {
            let problem = format!("The model gave no reply. Its finish reason was '{reason}'.");
            self.report(env, Source::Turn, Failure::new(Code::Generation, problem));
        }
    }

    pub(super) fn end_by_event(&mut self, env: &mut Env, t: usize, outcome: Outcome) {
        if let Some(key) = self.turn_key(t) {
            self.pushes.remember_ended(key);
        }
        self.conclude(env, t, outcome);
    }

    /// Ends generation for the user. What remains is to get the reply into the store.
    pub(super) fn conclude(&mut self, env: &mut Env, t: usize, outcome: Outcome) {
        self.drop_standby(env, t);
        let phase = match self.turns[t].live.feed {
            Some(_) => Phase::Draining(env.now.steady + env.config.settings.absent_span_ms),
            None => Phase::Over,
        };
        self.set_phase(env, t, phase);
        let Some(index) = self.reply_index(t) else { return };
        let began = self.turns[t].began;
        for index in self.prompt_index(t).into_iter().chain([index]) {
            let custody = &mut self.tree[index].header.custody;
            if custody.stage == Stage::Waiting {
                custody.since = if env.is_too_old(began) { began } else { env.now };
            }
        }
        let reply = &mut self.tree[index];
        let is_complete = outcome == Outcome::Complete;
        reply.header.outcome = outcome;
        reply.close_parts();
        reply.header.segments.take_if(|_| !is_complete);
        reply.settle_segments();
        let is_blank = reply.body.is_blank();
        if is_blank {
            reply.shown = None;
            if outcome != Outcome::Interrupted {
                reply.header.custody.stage = Stage::Resting;
            }
        }
        let is_unproven = std::mem::take(&mut self.turns[t].is_unproven);
        if is_complete && !is_blank {
            if std::mem::take(&mut self.turns[t].live.was_broken) {
                env.recovered(Subject::Reply, &self.id, Some(reply.id()));
            }
            match is_unproven {
                true => self.spare_replaced(index),
                false => self.supersede(index),
            }
        } else {
            self.reinstate_replaced(env, index);
        }
        if is_unproven || self.turns[t].is_presumed {
            self.tree[index].renounce_turn(is_unproven);
        }
        let (turn, is_asked) = (&self.turns[t], self.hooks.wanted.continuing);
        let has_arrived = turn.delivery == Delivery::Accepted;
        let end = TurnEnd { options: &turn.options, began, has_arrived, is_asked };
        self.tree[index].await_answers(end);
        self.turns[t].live.is_finish_due = true;
    }

    /// The server has not said that the turn is over, so it may yet store these itself.
    pub(super) fn be_patient(&mut self, env: &Env, t: usize) {
        let facts = &env.config.facts;
        self.abandoned_at =
            (facts.history == History::All && facts.replies.server_writes()).then_some(env.now);
        for index in self.prompt_index(t).into_iter().chain(self.reply_index(t)) {
            let custody = &mut self.tree[index].header.custody;
            custody.patient |= custody.stage == Stage::Waiting;
        }
    }

    pub(in crate::machine) fn withhold(&mut self, env: &mut Env, index: usize) {
        if !self.tree[index].is_confirmed() {
            self.reinstate_replaced(env, index);
        }
        let reply = &mut self.tree[index];
        let our_row = reply.header.custody.written.then(|| reply.store_id().to_owned());
        if reply.header.outcome != Outcome::Withheld {
            env.notify(NoticeKind::Withheld, &self.id, Some(reply.id()), None);
        }
        reply.erase();
        reply.header.outcome = Outcome::Withheld;
        self.delete_rows(env, our_row.into_iter().collect());
    }

    pub(in crate::machine) fn stop_turns(&mut self, env: &mut Env, which: &dyn Fn(&Turn) -> bool) {
        for t in 0..self.turns.len() {
            let turn = &self.turns[t];
            if turn.is_stalled() && which(turn) {
                if env.config.can.stop_turn {
                    self.cancel(env, t);
                }
                self.set_phase(env, t, Phase::Over);
            }
            if !self.turns[t].is_running() || !which(&self.turns[t]) {
                continue;
            }
            let is_unsent = self.is_unsent(t);
            if !is_unsent && env.config.can.stop_turn {
                self.cancel(env, t);
            }
            self.drop_feed(env, t);
            self.end_by_event(env, t, Outcome::Stopped);
            if is_unsent {
                self.withdraw_prompt(t);
                self.park(t, "This message was stopped before it was sent.");
            } else {
                self.be_patient(env, t);
            }
        }
    }

    pub(super) fn cancel(&mut self, env: &mut Env, t: usize) {
        let turn = &self.turns[t];
        let last_prompt = || self.tree.iter().rfind(|it| it.is_confirmed() && !it.is_reply());
        let prompt = self.prompt_index(t).map(|index| &self.tree[index]).or_else(last_prompt);
        let task = Task::Cancel {
            turn_id: (turn.cause != Cause::Found).then(|| turn.id.clone()),
            turn_key: self.turn_key(t),
            prompt: prompt.map(|prompt| prompt.store_id().to_owned()),
            reply: turn.reply.clone(),
        };
        self.add_errand(env, task);
        // A backend that names its turns ignores this abort, and answers with the name to cancel.
        if let Phase::Starting(call) = self.turns[t].live.phase {
            self.abort(env, call);
            self.turns[t].live.phase = Phase::Idle;
            let awaited = self.has_sent(call).then_some(call);
            if let Some(errand) = self.errands.last_mut() {
                errand.call = awaited;
            }
        }
    }

    pub(super) fn stopped_start_answered(&mut self, call: CallId, answer: Result<Answer, Failure>) {
        let Some(errand) = self.errands.iter_mut().find(|it| it.call == Some(call)) else { return };
        errand.call = None;
        let key = answer.ok().and_then(|answer| Opening::read(&answer, call)?.key);
        if let (Task::Cancel { turn_key, reply, .. }, Some(key)) = (&mut errand.task, key) {
            if let Some(reply) = self.tree.find_mut(reply) {
                reply.header.turn_key = Some(key.clone());
            }
            self.pushes.remember_ended(key.clone());
            *turn_key = Some(key);
        }
    }
}
