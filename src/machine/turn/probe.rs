//! Asking the server what became of a turn: resume it, else read the store, else try a second one.

use super::feed::Opening;
use super::replay::Replay;
use super::{Cause, Delivery, Live, Phase};
use crate::machine::calls::Purpose;
use crate::machine::env::{Env, Link};
use crate::machine::message::{Message, Origin};
use crate::machine::reading::Reach;
use crate::machine::rows::Row;
use crate::machine::thread::{Source, Thread, Wake};
use crate::machine::tools::call_progress;
use crate::machine::{Answer, CallId, Code, Failure, NoticeKind, Outcome, Request};

/// What an attempt to resume showed.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    NothingRuns,
    AnotherRuns,
    /// The server cannot say.
    NoWord,
    Failed(Failure),
}

impl Live {
    /// A resumed stream that has sent only heartbeats is no sign that a turn runs.
    fn has_stream(&self) -> bool {
        let is_barren = self.feed.as_ref().is_some_and(|feed| feed.is_resumed)
            && self.replay.as_ref().is_some_and(Replay::has_said_nothing);
        self.standby.is_some() || (self.feed.is_some() && !is_barren)
    }

    fn was_heard_lately(&self, env: &Env) -> bool {
        env.now.steady - self.heard < env.config.settings.longest_turn_ms
    }
}

impl Thread {
    pub(super) fn advance_probe(&mut self, env: &mut Env, t: usize) {
        if !self.can_ask_server(env) {
            return;
        }
        let live = &self.turns[t].live;
        let poll = env.config.facts.poll_every_ms.filter(|_| live.feed.is_none());
        let patience = poll.unwrap_or(env.config.settings.silence_ms);
        let may_be_over =
            env.config.facts.has_store() && live.feed.as_ref().is_some_and(|it| it.is_resumed);
        match live.phase.clone() {
            Phase::Listening(since) if env.reached(since.max(live.heard) + patience) => {
                if poll.is_none() {
                    let silence = Failure::new(Code::Unknown, "The stream has gone silent.");
                    self.notify_of_break(env, t, &silence);
                }
                self.probe(env, t);
                // The room may be silent because joining it failed.
                self.wants_watch |= poll.is_none();
                self.advance_watch(env);
            }
            Phase::Listening(since)
                if may_be_over && env.reached(since.max(live.told) + patience) =>
            {
                self.check_store(env, t, Finding::NoWord);
            }
            Phase::ProbeDue(due) if env.reached(due) => self.probe(env, t),
            Phase::Surveying(read) if self.reading.has_ended(read) => {
                if self.has_later_prompt(t) {
                    self.check_store(env, t, Finding::AnotherRuns);
                } else {
                    self.resume(env, t);
                }
            }
            Phase::Checking(read, finding) if self.reading.has_ended(read) => {
                self.weigh_finding(env, t, finding);
            }
            _ => {}
        }
    }

    fn probe(&mut self, env: &mut Env, t: usize) {
        let Some(reply) = self.reply_index(t).map(|index| &self.tree[index]) else { return };
        let is_anonymous = reply.header.server_id.is_none() && reply.header.turn_key.is_none();
        if !env.config.can.resume_turn {
            self.check_store(env, t, Finding::NoWord);
        } else if is_anonymous && reply.body.is_blank() && env.config.facts.has_store() {
            self.turns[t].live.phase = Phase::Surveying(self.reading.request(env, Reach::Recent));
        } else {
            self.resume(env, t);
        }
    }

    pub(super) fn has_later_prompt(&self, t: usize) -> bool {
        let later = self.reply_index(t).map_or(&[][..], |index| &self.tree[index..]);
        let is_foreign = |it: &Message| it.header.origin == Origin::Store && !it.is_reply();
        self.turns[t].cause != Cause::Found && later.iter().any(is_foreign)
    }

    fn resume(&mut self, env: &mut Env, t: usize) {
        let request = Request::ResumeTurn { turn_key: self.turn_key(t) };
        self.turns[t].live.phase = Phase::Resuming(self.call(env, Purpose::Probe, request));
    }

    pub(super) fn resume_answered(
        &mut self,
        env: &mut Env,
        t: usize,
        call: CallId,
        answer: Result<Answer, Failure>,
    ) {
        let finding = match answer.map(|answer| Opening::read(&answer, call)) {
            Ok(Some(opening)) if self.is_other_turn(t, opening.key.as_ref()) => {
                Finding::AnotherRuns
            }
            Ok(Some(opening)) => return self.open(env, t, opening, true),
            Ok(None) => Finding::NothingRuns,
            Err(failure) if failure.code == Code::Unsupported => Finding::NoWord,
            Err(failure) => Finding::Failed(failure),
        };
        self.hang_up(env, call);
        self.check_store(env, t, finding);
    }

    fn is_other_turn(&self, t: usize, key: Option<&String>) -> bool {
        key.is_some_and(|key| match self.turn_key(t) {
            Some(ours) => ours != *key,
            None => self.message_with_key(key).is_some(),
        })
    }

    pub(super) fn check_store(&mut self, env: &mut Env, t: usize, finding: Finding) {
        let read = self.reading.request(env, Reach::Recent);
        self.set_phase(env, t, Phase::Checking(read, finding));
        // With no store there is no read to wait for.
        self.advance_probe(env, t);
    }

    /// While a stream may be alive, a row that has no more than we do may be only a checkpoint.
    pub(in crate::machine) fn may_end_by_read(&self, index: usize, number: u32, row: &Row) -> bool {
        let reply = &self.tree[index];
        let mut turns = self.turns.iter().filter(|turn| turn.reply == reply.id());
        turns.any(|turn| match &turn.live.phase {
            // Its calls have been answered elsewhere, and must not be answered again.
            Phase::Idle | Phase::Preparing(_) if turn.cause == Cause::Continue => {
                call_progress(&row.content) > call_progress(&reply.body)
            }
            _ if reply.is_still_to_go_on_in(&row.content) => false,
            Phase::Checking(read, _) if *read > number => false,
            Phase::Surveying(_) => row.content.id == reply.id(),
            Phase::Checking(..) => !turn.live.has_stream() || has_more(row, reply),
            _ => false,
        })
    }

    /// The store does not hold the finished reply either.
    fn weigh_finding(&mut self, env: &mut Env, t: usize, finding: Finding) {
        if self.is_phantom(t) {
            self.drop_feed(env, t);
            return self.conclude(env, t, Outcome::Interrupted);
        }
        let live = &mut self.turns[t].live;
        let may_hear_more =
            (live.feed.is_some() || env.link != Link::Unused) && live.was_heard_lately(env);
        match finding {
            Finding::Failed(failure) if failure.may_pass() && !may_hear_more => {
                self.set_back(env, t, Some(failure));
            }
            Finding::NoWord | Finding::Failed(_) if may_hear_more => self.listen_on(env, t),
            Finding::Failed(failure) => {
                live.cause = Some(failure);
                self.recover(env, t);
            }
            Finding::AnotherRuns => {
                self.wants_scout = true;
                self.recover(env, t);
            }
            Finding::NothingRuns | Finding::NoWord => self.recover(env, t),
        }
    }

    /// Whether it was found running, has said nothing since, and has no prompt to answer.
    fn is_phantom(&self, t: usize) -> bool {
        let (turn, reply) = (&self.turns[t], self.reply_index(t).unwrap_or_default());
        let previous = self.tree[..reply].iter().rfind(|it| it.is_visible());
        turn.cause == Cause::Found
            && turn.live.feed.is_some()
            && !turn.live.has_stream()
            && self.tree.get(reply).is_some_and(Message::is_placeholder)
            && previous.is_none_or(Message::is_reply)
    }

    fn listen_on(&mut self, env: &mut Env, t: usize) {
        self.turns[t].live.phase = Phase::Listening(env.now.steady);
        self.advance_probe(env, t);
    }

    /// Probes again: at once the first time, then with backoff, and not for ever.
    pub(super) fn set_back(&mut self, env: &mut Env, t: usize, failure: Option<Failure>) {
        let live = &mut self.turns[t].live;
        let may_retry = env.spend_attempt(&mut live.setbacks);
        let due = match (live.setbacks, &failure) {
            (..=1, None) => 0,
            (setbacks, failure) => env.backoff(setbacks, failure.as_ref()),
        };
        match (may_retry, failure) {
            (true, _) => {
                live.phase = Phase::ProbeDue(due);
                env.reached(due);
            }
            (false, None) => self.check_store(env, t, Finding::NoWord),
            (false, failure) => {
                live.cause = failure;
                self.recover(env, t);
            }
        }
    }

    fn recover(&mut self, env: &mut Env, t: usize) {
        if !env.config.can.recover_reply {
            return self.interrupt(env, t);
        }
        let prompt = self.prompt_index(t).map(|index| self.tree[index].to_row());
        let request = Request::RecoverReply { turn_key: self.turn_key(t), prompt };
        self.turns[t].live.phase = Phase::Recovering(self.call(env, Purpose::Probe, request));
    }

    /// A copy from a second store supplies text. It confirms nothing.
    pub(super) fn recovery_answered(
        &mut self,
        env: &mut Env,
        t: usize,
        answer: Result<Answer, Failure>,
    ) {
        let copy = answer.map(|answer| Row::parse(&answer.value).ok());
        let copy = match (copy, self.reply_index(t)) {
            (Err(failure), _) if failure.may_pass() && self.has_attempts_left(env, t) => {
                return self.set_back(env, t, Some(failure));
            }
            (Ok(Some(copy)), Some(reply)) if !copy.content.is_blank() => Some((copy, reply)),
            _ => None,
        };
        // An open stream would say again what an unfinished copy had added.
        let copy = copy.filter(|(copy, reply)| {
            !self.turns[t].live.has_stream()
                || (copy.outcome() == Outcome::Complete && has_more(copy, &self.tree[*reply]))
        });
        let Some((copy, reply)) = copy else { return self.interrupt(env, t) };
        self.turns[t].delivery = Delivery::Accepted;
        if let Err(failure) = env.config.settings.check_copy(&copy) {
            self.turns[t].live.replay = None;
            return self.exceed(env, t, failure);
        }
        let outcome = self.tree[reply].take_copy(&copy);
        if outcome == Outcome::Interrupted {
            return self.interrupt(env, t);
        }
        self.drop_feed(env, t);
        self.conclude(env, t, outcome);
    }

    fn has_attempts_left(&self, env: &Env, t: usize) -> bool {
        self.turns[t].live.setbacks + 1 < env.config.settings.max_attempts
    }

    /// Nothing has been found. That says less than a stream which is open.
    fn interrupt(&mut self, env: &mut Env, t: usize) {
        let Some(reply) = self.reply_index(t) else { return };
        let live = &mut self.turns[t].live;
        let cause = live.cause.take();
        if live.feed.is_some() && live.was_heard_lately(env) {
            return self.listen_on(env, t);
        }
        self.fall_back(env, t);
        self.set_draft_aside(t);
        let is_blank = self.tree[reply].is_untouched();
        let has_arrived = self.turns[t].delivery == Delivery::Accepted
            || (env.config.facts.prompts.server_writes()
                && self.prompt_index(t).is_some_and(|prompt| self.tree[prompt].is_confirmed()));
        self.conclude(env, t, Outcome::Interrupted);
        self.turns[t].live.was_broken = true;
        self.be_patient(env, t);
        if self.turns[t].live.feed.is_some() {
            self.turns[t].live.phase = Phase::Stalled(env.now.steady);
        }
        if !is_blank {
            let id = self.tree[reply].id();
            return env.notify(NoticeKind::Interrupted, &self.id, Some(id), cause.as_ref());
        }
        // An event that could not be read has already been reported, and says more.
        if self.turns[t].cause == Cause::Found || (has_arrived && self.has_failed()) {
            return;
        }
        let (code, problem) = match has_arrived {
            true => (Code::Interrupted, "The reply was cut off before any of it arrived."),
            false => (Code::Unknown, "It is not known whether the server got this message."),
        };
        let mut failure = Failure::new(code, problem);
        if let Some(cause) = cause {
            failure = Failure { message: format!("{problem} {}", cause.message), code, ..cause };
        }
        if !has_arrived {
            self.park(t, &failure.message);
        }
        self.report(env, Source::Turn, failure);
    }

    pub(in crate::machine) fn wake_turns(&mut self, env: &mut Env, wake: Wake) {
        self.pushes.have_gap |= wake == Wake::Connected && self.pushes.are_held();
        let lately = env.now.steady - env.config.settings.absent_span_ms;
        for t in 0..self.turns.len() {
            let is_sent = self.turns[t].delivery != Delivery::Queued;
            let live = &mut self.turns[t].live;
            live.resend_at = 0;
            // Pushes that were sent while the link was down are gone, and only numbers show how many.
            let is_uncounted = live.next_seq == 0 && is_sent;
            live.has_gap |= wake == Wake::Connected && is_uncounted;
            match live.phase {
                Phase::Preparing(_) if wake != Wake::Visible => live.phase = Phase::Idle,
                Phase::Listening(_) if wake == Wake::Visible && live.heard > lately => {}
                Phase::Listening(_) | Phase::ProbeDue(_) => live.phase = Phase::ProbeDue(0),
                _ if live.phase.is_probing() && wake != Wake::Visible => {
                    self.set_phase(env, t, Phase::ProbeDue(0));
                }
                _ => {}
            }
        }
    }
}

fn has_more(row: &Row, reply: &Message) -> bool {
    row.content.text_without_whitespace().len() > reply.body.text_without_whitespace().len()
}
