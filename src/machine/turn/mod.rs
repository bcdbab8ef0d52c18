//! A turn: one generation, from the wish for it to the server's word that it is over.
//!
//! Only a terminal event or a probe ends a turn. A body that ends, a line that falls silent and a
//! page that reloads all lead to the same probe.

mod draft;
mod end;
mod feed;
mod handover;
mod history;
mod limits;
mod probe;
mod push;
mod replay;
mod revise;
mod scout;
mod silence;
mod standby;
mod start;
mod tail;

use serde::{Deserialize, Serialize};

use super::env::Env;
use super::inspection::{Inspection, Next, Step};
use super::thread::Thread;
use super::{Answer, CallId, Code, Failure, Millis, Moment, Outcome, SavedBy, Subject, TabId};
use crate::content::Json;
use draft::Draft;
use feed::Feed;
pub use history::Posted;
pub use limits::Limit;
use probe::Finding;
use push::Cursor;
pub use push::Pushes;
use replay::Replay;
use standby::Standby;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Prompt,
    Regenerate,
    /// Carries the answers to a reply's tool calls, and goes on with that reply.
    Continue,
    /// Begun by the server, or on another device.
    Found,
}

/// What is known of the request that starts the turn.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Delivery {
    Queued,
    /// Sent, and it may or may not have arrived.
    Uncertain,
    Accepted,
    /// Waits for the user's retry.
    Parked,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Idle,
    /// Waits for the read with this number, to send a history that is up to date.
    Preparing(u32),
    Starting(CallId),
    /// Silence is counted from this time at the earliest.
    Listening(Millis),
    ProbeDue(Millis),
    /// Reads first, to learn whether the turn that is running can be ours.
    Surveying(u32),
    Resuming(CallId),
    /// Reads last, in case the reply is finished and stored.
    Checking(u32, Finding),
    Recovering(CallId),
    /// Ended, but the server may not save until its body ends. Waits until this time at most.
    Draining(Millis),
    /// Shown as interrupted since this time, though its silent stream is still open.
    Stalled(Millis),
    /// Ended with this outcome, though its body is still open and could revive it.
    Lingering(Outcome),
    Over,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub id: String,
    cause: Cause,
    pub prompt: Option<String>,
    pub reply: String,
    /// The message that `regenerate` named.
    pub target: Option<String>,
    pub options: Json,
    began: Moment,
    /// The tab in which the user asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    asker: Option<TabId>,
    delivery: Delivery,
    /// How far into its pushes the journaled text goes.
    cursor: Option<Cursor>,
    /// Whether its reply is that of whatever was running, with no name or text to show it to be ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_presumed: bool,
    /// Whether neither an answer nor an id has yet shown that it runs. Any stream or row makes
    /// `delivery` `Accepted`, though that may be another turn's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unproven: bool,
    #[serde(skip)]
    live: Live,
}

/// What does not survive a reload.
#[derive(Clone, Debug, Default)]
struct Live {
    phase: Phase,
    feed: Option<Feed>,
    standby: Option<Box<Standby>>,
    draft: Draft,
    replay: Option<Replay>,
    heard: Millis,
    /// When it last heard more than a heartbeat.
    told: Millis,
    /// Failures since the reply last grew.
    setbacks: u32,
    /// Whether it broke off, here or in a page before this one, so that ending whole is a recovery.
    was_broken: bool,
    /// The failure that the turn may be given up for.
    cause: Option<Failure>,
    resend_at: Millis,
    next_seq: u32,
    epoch: Option<String>,
    /// Whether the start that is being made repeats one that may have arrived.
    is_repeat: bool,
    /// Whether that start is the first request to carry its prompt.
    is_first_offer: bool,
    /// Whether the server had refused that prompt, which holds until it takes the turn.
    was_refused: bool,
    /// Whether the stream has said `finish` once already, and then gone on.
    has_finished_before: bool,
    /// Whether the host is still to hear of its end. Usage or an error may follow the end marker.
    is_finish_due: bool,
    /// How many of the data chunks that are still to come the host has had already.
    repeated_data: usize,
    /// Whether events may have been missed, so that the text cannot be called complete.
    has_gap: bool,
}

impl Phase {
    fn call(&self) -> Option<CallId> {
        match *self {
            Self::Starting(call) | Self::Resuming(call) | Self::Recovering(call) => Some(call),
            _ => None,
        }
    }

    fn is_probing(&self) -> bool {
        use Phase::*;
        matches!(self, ProbeDue(_) | Surveying(_) | Resuming(_) | Checking(..) | Recovering(_))
    }
}

impl Turn {
    pub fn new(env: &Env, id: String, cause: Cause, reply: String, options: Json) -> Self {
        Self {
            id,
            cause,
            prompt: None,
            reply,
            target: None,
            options,
            began: env.now,
            asker: Some(env.tab),
            delivery: if cause == Cause::Found { Delivery::Accepted } else { Delivery::Queued },
            cursor: None,
            is_presumed: false,
            is_unproven: cause != Cause::Found,
            live: Live { heard: env.now.steady, ..Live::default() },
        }
    }

    pub fn is_parked(&self) -> bool {
        self.delivery == Delivery::Parked
    }

    pub fn is_running(&self) -> bool {
        use Phase::*;
        let has_ended = matches!(self.live.phase, Draining(_) | Stalled(_) | Lingering(_) | Over);
        !self.is_parked() && !has_ended
    }

    pub fn is_reconnecting(&self) -> bool {
        self.is_running()
            && self.live.setbacks > 0
            && !matches!(self.live.phase, Phase::Listening(_))
    }

    fn waits_to_start(&self) -> bool {
        matches!(self.live.phase, Phase::Idle | Phase::Preparing(_)) && !self.is_parked()
    }

    /// Whether later turns, and the search for its messages, have to wait for it.
    fn is_busy(&self) -> bool {
        self.is_running() || matches!(self.live.phase, Phase::Draining(_))
    }

    fn is_stalled(&self) -> bool {
        matches!(self.live.phase, Phase::Stalled(_))
    }

    /// Whether more of its reply is to be expected, which no queued prompt may cut off.
    fn may_go_on(&self) -> bool {
        self.is_busy() || self.is_stalled()
    }
}

impl Thread {
    pub(super) fn advance_turns(&mut self, env: &mut Env) {
        for t in 0..self.turns.len() {
            self.advance_turn(env, t);
            if !self.turns[t].may_go_on() && std::mem::take(&mut self.turns[t].live.is_finish_due) {
                self.reply_index(t).inspect(|reply| self.tell_finish(env, *reply));
            }
        }
        if self.has_waiting_turn() {
            self.give_up_refused_stops(env);
        }
        for t in 0..self.turns.len() {
            if self.turns[t].waits_to_start() && self.next_asker(env).is_none() {
                self.advance_start(env, t);
            }
        }
        self.retire_ended_turns(env);
        self.advance_scout(env);
    }

    pub(super) fn has_waiting_turn(&self) -> bool {
        self.turns.iter().any(Turn::waits_to_start)
    }

    /// Queues a turn ahead of those that have not started, in place of its reply's last one.
    pub(super) fn put_first(&mut self, env: &mut Env, turn: Turn) {
        self.retire_turns(env, &|earlier| earlier.reply == turn.reply);
        let place = self.turns.iter().position(Turn::waits_to_start).unwrap_or(self.turns.len());
        self.turns.insert(place, turn);
    }

    /// The prompts that wait for the network, or for a turn ahead of theirs.
    pub(super) fn queued_prompts(&self, env: &Env) -> Vec<String> {
        let is_free = env.is_online() && !self.hooks.is_busy();
        let waiting = self.turns.iter().filter(|turn| turn.may_go_on()).skip(is_free.into());
        let waiting =
            waiting.filter(|it| it.cause == Cause::Prompt && it.delivery == Delivery::Queued);
        waiting.filter_map(|turn| turn.prompt.clone()).collect()
    }

    pub(super) fn retire_ended_turns(&mut self, env: &mut Env) {
        self.retire_turns(env, &|turn| turn.live.phase == Phase::Over);
    }

    fn advance_turn(&mut self, env: &mut Env, t: usize) {
        if self.turns[t].is_parked() {
            return self.check_parked(t);
        }
        let Some(reply) = self.reply_index(t) else { return self.set_phase(env, t, Phase::Over) };
        self.pick_up(env, t);
        let outcome = self.tree[reply].header.outcome;
        if outcome != Outcome::Streaming && self.turns[t].is_running() {
            // A read has found the reply finished.
            self.drop_feed(env, t);
            self.conclude(env, t, outcome);
        }
        if matches!(self.turns[t].live.phase, Phase::Draining(until) if env.reached(until)) {
            self.turns[t].live.phase = Phase::Lingering(outcome);
        }
        self.advance_stall(env, t);
        let is_over = match self.turns[t].live.phase {
            Phase::Lingering(ended_as) => {
                let until = self.turns[t].live.heard + env.config.settings.longest_turn_ms;
                let is_overtaken = self.turns.iter().any(Turn::is_running);
                is_overtaken || outcome != ended_as || env.reached(until)
            }
            _ => return self.advance_probe(env, t),
        };
        if is_over {
            self.set_phase(env, t, Phase::Over);
        }
    }

    pub(super) fn turn_call_answered(
        &mut self,
        env: &mut Env,
        call: CallId,
        answer: Result<Answer, Failure>,
    ) {
        let Some(t) = self.turns.iter().position(|turn| turn.live.phase.call() == Some(call))
        else {
            return self.stopped_start_answered(call, answer);
        };
        let phase = std::mem::take(&mut self.turns[t].live.phase);
        // A start that is refused is an error, and a server need not offer a probe.
        let is_setback = |failure: &Failure| match phase {
            Phase::Starting(_) => failure.code == Code::Unknown,
            _ => failure.code != Code::Unsupported,
        };
        if let Err(failure) = &answer
            && is_setback(failure)
        {
            self.notify_of_break(env, t, failure);
        }
        match phase {
            Phase::Starting(_) => self.start_answered(env, t, call, answer),
            Phase::Resuming(_) => self.resume_answered(env, t, call, answer),
            _ => self.recovery_answered(env, t, answer),
        }
    }

    fn notify_of_break(&mut self, env: &mut Env, t: usize, failure: &Failure) {
        self.turns[t].live.was_broken = true;
        env.setback(Subject::Reply, &self.id, self.visible_reply(t), failure);
    }

    /// Until a reply is shown, its id may change.
    fn visible_reply(&self, t: usize) -> Option<&str> {
        self.tree.find(&self.turns[t].reply).filter(|it| it.is_visible()).map(|it| it.id())
    }

    pub(super) fn inspect_turns(&self, inspection: &mut Inspection) {
        for (t, turn) in self.turns.iter().enumerate().filter(|(_, turn)| turn.is_running()) {
            let (step, next) = match &turn.live.phase {
                Phase::ProbeDue(due) => (Step::Probing, Next::At(*due)),
                phase if phase.is_probing() => (Step::Probing, Next::Unscheduled),
                Phase::Starting(_) => (Step::Starting, Next::Unscheduled),
                _ if turn.delivery == Delivery::Accepted => (Step::Streaming, Next::Unscheduled),
                _ => (Step::Queued, Next::At(turn.live.resend_at)),
            };
            inspection.add(step, self.visible_reply(t), turn.live.setbacks, next);
        }
    }

    pub(super) fn retire_turns(&mut self, env: &mut Env, which: &dyn Fn(&Turn) -> bool) {
        while let Some(t) = self.turns.iter().position(which) {
            self.set_phase(env, t, Phase::Over);
            self.drop_feed(env, t);
            if self.turns[t].live.is_finish_due {
                self.reply_index(t).inspect(|reply| self.tell_finish(env, *reply));
            }
            let reply = self.turns.remove(t).reply;
            // An error ends a reply, but not always its stream.
            if let Some(reply) = self.tree.find_mut(&reply).filter(|reply| !reply.is_streaming()) {
                reply.close_parts();
            }
        }
    }

    /// Whether no turn stands between this message and the store any more.
    pub(super) fn is_free_of_turns(&self, env: &Env, index: usize) -> bool {
        let message = &self.tree[index];
        let mut busy = self.turns.iter().filter(|turn| turn.is_busy());
        if message.is_reply() {
            // A row that cannot be replaced would keep half of the reply for good.
            let replies = env.config.facts.replies;
            let is_final = replies.saved_by == SavedBy::Client && !replies.idempotent;
            let is_in_the_way = |it: &Turn| it.is_busy() || (is_final && it.is_stalled());
            let mut its_turns = self.turns.iter().filter(|turn| turn.reply == message.id());
            return !message.is_streaming() && !its_turns.any(is_in_the_way);
        }
        let is_its_turn = |turn: &Turn| turn.prompt.as_deref() == Some(message.id());
        let offered = message.header.custody.offered;
        match env.config.facts.prompts.saved_by {
            _ if message.header.unsent.is_some() => {
                offered && !message.is_edit() && !message.header.is_refused
            }
            // Until its turn has been taken it may be refused, and an edit's old version has to stay.
            SavedBy::Client if !env.config.facts.turn_needs_saved_prompt => {
                offered
                    && busy.all(|turn| !is_its_turn(turn) || turn.delivery == Delivery::Accepted)
            }
            SavedBy::Device => offered,
            // Not before its turn is next, or it would be stored ahead of the reply before it.
            SavedBy::Client => {
                let is_next = self.turns.iter().find(|it| it.may_go_on()).is_none_or(is_its_turn);
                offered || (is_next && !self.is_changing_line && !self.awaits_host(env))
            }
            SavedBy::Server | SavedBy::Both => {
                offered && busy.all(|turn| turn.delivery == Delivery::Queued && !is_its_turn(turn))
            }
        }
    }

    pub(super) fn is_being_fed(&self, reply: &str) -> bool {
        // A parked turn that was sent may have arrived after all.
        let is_sent =
            self.tree.find(reply).is_some_and(|it| it.header.outcome == Outcome::Interrupted);
        self.turns.iter().any(|turn| turn.reply == reply && (is_sent || !turn.is_parked()))
    }

    /// Whether the server certainly knows nothing of this turn.
    fn is_unsent(&self, t: usize) -> bool {
        let turn = &self.turns[t];
        match turn.live.phase {
            Phase::Starting(call) => !self.has_sent(call) && !turn.live.is_repeat,
            _ => turn.delivery == Delivery::Queued,
        }
    }

    fn reply_index(&self, t: usize) -> Option<usize> {
        self.tree.index_of(&self.turns[t].reply)
    }

    fn prompt_index(&self, t: usize) -> Option<usize> {
        let parent = || self.tree[self.reply_index(t)?].header.parent.as_ref();
        self.tree.index_of(self.turns[t].prompt.as_ref().or_else(parent)?)
    }

    fn turn_key(&self, t: usize) -> Option<String> {
        self.tree[self.reply_index(t)?].header.turn_key.clone()
    }

    /// Moves on, and hangs up the call that the old phase was waiting for.
    fn set_phase(&mut self, env: &mut Env, t: usize, phase: Phase) {
        if let Some(call) = std::mem::replace(&mut self.turns[t].live.phase, phase).call() {
            self.hang_up(env, call);
        }
    }
}
