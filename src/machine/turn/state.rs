//! One turn, as the page that runs it holds it.

use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Message, Origin};
use crate::machine::protocol::{
    Failure, MessageId, Millis, Next, Operation, RequestId, Step, TurnKey,
};
use crate::machine::reply::{Assembler, Replay};
use crate::machine::thread::{Cause, Cursor, Delivery, Thread, TurnRecord};
use crate::stream::Decoder;

#[derive(Clone, Debug)]
pub struct Turn {
    pub(super) record: TurnRecord,
    pub(super) live: Live,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Phase {
    #[default]
    Idle,
    /// Waits for the read with this number, to send a history that is up to date.
    Preparing(u32),
    Starting(RequestId),
    /// Silence is counted from this time at the earliest.
    Listening(Millis),
    ProbeDue(Millis),
    /// Reads first, to learn whether the turn that is running can be ours.
    Surveying(u32),
    Resuming(RequestId),
    /// Reads last, in case the reply is finished and stored.
    Checking(u32, Finding),
    Recovering(RequestId),
    /// Ended, but the server may not save until its body ends. Waits until this time at most.
    Draining(Millis),
    /// Shown as interrupted since this time, though its silent stream is still open.
    Stalled(Millis),
    /// Ended with this outcome, though its body is still open and could revive it.
    Lingering(Outcome),
    Over,
}

/// What an attempt to resume showed.
#[derive(Clone, Debug)]
pub(super) enum Finding {
    NothingRuns,
    AnotherRuns,
    /// The server cannot say.
    NoWord,
    Failed(Failure),
}

/// What does not survive a reload.
#[derive(Clone, Debug, Default)]
pub(super) struct Live {
    pub phase: Phase,
    pub feed: Option<Feed>,
    pub standby: Option<Box<Standby>>,
    pub assembler: Assembler,
    pub replay: Option<Box<Replay>>,
    /// Whether it has just begun to feed its reply, so that any other stream for that has to end.
    pub claims_reply: bool,
    pub heard: Millis,
    /// When it last heard more than a heartbeat.
    pub told: Millis,
    /// Failures since the reply last grew.
    pub setbacks: u32,
    /// How often it has been resumed because an open stream was silent.
    pub silences: u32,
    /// Whether it broke off, here or in a page before this one, so that ending whole is a recovery.
    pub was_broken: bool,
    /// The failure that the turn may be given up for.
    pub cause: Option<Failure>,
    pub resend_at: Millis,
    pub next_seq: u32,
    pub epoch: Option<String>,
    /// Whether the start that is being made repeats one that may have arrived.
    pub is_repeat: bool,
    /// Whether that start is the first request to carry its prompt.
    pub is_first_sending: bool,
    /// Whether the server had refused that prompt, which holds until it takes the turn.
    pub was_refused: bool,
    /// Whether the stream has said `finish` once already, and then gone on.
    pub has_finished_before: bool,
    /// Whether the host is still to hear of its end. Usage or an error may follow the end marker.
    pub is_finish_due: bool,
    /// How many of the data chunks that are still to come the host has had already.
    pub repeated_data: usize,
    /// Whether events may have been missed, so that the text cannot be called complete.
    pub has_gap: bool,
}

/// An open response stream.
#[derive(Clone, Debug)]
pub(super) struct Feed {
    pub request: RequestId,
    pub decoder: Box<Decoder>,
    pub is_resumed: bool,
}

/// An open stream that waits while a resumed one is tried, with what the turn knew of it.
#[derive(Clone, Debug)]
pub(super) struct Standby {
    pub feed: Feed,
    pub replay: Option<Box<Replay>>,
    pub heard: Millis,
    pub repeated_data: usize,
    pub has_gap: bool,
}

impl Phase {
    pub fn request(&self) -> Option<RequestId> {
        match *self {
            Self::Starting(request) | Self::Resuming(request) | Self::Recovering(request) => {
                Some(request)
            }
            _ => None,
        }
    }

    pub fn is_probing(&self) -> bool {
        use Phase::*;
        matches!(self, ProbeDue(_) | Surveying(_) | Resuming(_) | Checking(..) | Recovering(_))
    }
}

impl Turn {
    pub fn new(env: &Env, record: TurnRecord) -> Self {
        Self { record, live: Live { heard: env.steady(), ..Live::default() } }
    }

    /// A recorded turn, as a tab that has had no part in it finds it.
    pub(super) fn restored(env: &Env, record: &TurnRecord) -> Self {
        let mut turn = Self::new(env, record.clone());
        turn.record.began.rebase(env.now());
        turn.reset(env);
        turn
    }

    /// Forgets all but what the journal keeps.
    pub(super) fn reset(&mut self, env: &Env) {
        let Cursor { epoch, next, gap, carry } = self.record.cursor.clone().unwrap_or_default();
        let (heard, assembler) = (env.steady(), Assembler::continuing(carry));
        self.live =
            Live { heard, epoch, next_seq: next, has_gap: gap, assembler, ..Live::default() };
    }

    pub fn record(&self) -> &TurnRecord {
        &self.record
    }

    pub fn is_parked(&self) -> bool {
        self.record.is_parked()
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

    pub(super) fn waits_to_start(&self) -> bool {
        matches!(self.live.phase, Phase::Idle | Phase::Preparing(_)) && !self.is_parked()
    }

    /// Whether later turns, and the search for its messages, have to wait for it.
    pub(super) fn is_busy(&self) -> bool {
        self.is_running() || matches!(self.live.phase, Phase::Draining(_))
    }

    pub(super) fn is_stalled(&self) -> bool {
        matches!(self.live.phase, Phase::Stalled(_))
    }

    /// Whether more of its reply is to be expected, which no queued prompt may cut off.
    pub(super) fn may_go_on(&self) -> bool {
        self.is_busy() || self.is_stalled()
    }

    /// Whether it has a stream open, or is asking for one. That may be the only one there will be.
    pub(super) fn has_stream(&self) -> bool {
        self.live.feed.is_some() || matches!(self.live.phase, Phase::Starting(_))
    }

    pub(super) fn is_receiving(&self) -> bool {
        self.has_stream() || matches!(self.live.phase, Phase::Listening(_))
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.live.phase, Phase::Over)
    }

    pub(super) fn is_listening(&self) -> bool {
        matches!(self.live.phase, Phase::Listening(_))
    }

    /// What it is doing, how often that has failed, and when it goes on.
    pub fn job(&self) -> (Step, u32, Next) {
        let (step, next) = match &self.live.phase {
            Phase::ProbeDue(due) => (Step::Probing, Next::At(*due)),
            phase if phase.is_probing() => (Step::Probing, Next::Unscheduled),
            Phase::Starting(_) => (Step::Starting, Next::Unscheduled),
            _ if self.record.delivery == Delivery::Accepted => (Step::Streaming, Next::Unscheduled),
            _ => (Step::Queued, Next::At(self.live.resend_at)),
        };
        (step, self.live.setbacks, next)
    }

    pub(super) fn reply_index(&self, thread: &Thread) -> Option<usize> {
        thread.messages.index_of(&self.record.reply)
    }

    pub(super) fn reply<'a>(&self, thread: &'a Thread) -> Option<&'a Message> {
        thread.messages.find(&self.record.reply)
    }

    pub(super) fn reply_mut<'a>(&self, thread: &'a mut Thread) -> Option<&'a mut Message> {
        thread.messages.find_mut(&self.record.reply)
    }

    /// Until a reply is shown, its id may change.
    pub fn visible_reply<'a>(&self, thread: &'a Thread) -> Option<&'a MessageId> {
        self.reply(thread).filter(|reply| reply.is_visible()).map(Message::id)
    }

    fn prompt_id<'a>(&'a self, thread: &'a Thread) -> Option<&'a MessageId> {
        self.record.prompt.as_ref().or_else(|| self.reply(thread)?.parent())
    }

    pub(super) fn prompt_index(&self, thread: &Thread) -> Option<usize> {
        thread.messages.index_of(self.prompt_id(thread)?)
    }

    pub(super) fn prompt<'a>(&self, thread: &'a Thread) -> Option<&'a Message> {
        thread.messages.find(self.prompt_id(thread)?)
    }

    pub(super) fn prompt_mut<'a>(&self, thread: &'a mut Thread) -> Option<&'a mut Message> {
        let index = self.prompt_index(thread)?;
        Some(&mut thread.messages[index])
    }

    pub(super) fn key<'a>(&self, thread: &'a Thread) -> Option<&'a TurnKey> {
        self.reply(thread)?.header().turn_key.as_ref()
    }

    /// Whether the server certainly knows nothing of this turn.
    pub(super) fn is_unsent(&self, thread: &Thread) -> bool {
        match self.live.phase {
            Phase::Starting(request) => !thread.requests.has_sent(request) && !self.live.is_repeat,
            _ => self.record.is_queued(),
        }
    }

    /// Whether the store has shown a prompt from elsewhere after its reply.
    pub(super) fn has_later_prompt(&self, thread: &Thread) -> bool {
        let later = self.reply_index(thread).map_or(&[][..], |index| &thread.messages[index..]);
        let is_foreign =
            |message: &Message| message.origin() == Origin::Store && !message.is_reply();
        self.record.cause != Cause::Found && later.iter().any(is_foreign)
    }

    /// Moves on, and hangs up the request that the old phase was waiting for.
    pub(super) fn set_phase(&mut self, env: &mut Env, thread: &mut Thread, phase: Phase) {
        if let Some(request) = std::mem::replace(&mut self.live.phase, phase).request() {
            thread.requests.hang_up(env, request);
        }
    }

    pub(super) fn listen(&mut self, env: &mut Env, thread: &mut Thread) {
        self.set_phase(env, thread, Phase::Listening(env.steady()));
    }

    pub(super) fn close(&mut self, env: &mut Env, thread: &mut Thread) {
        self.set_phase(env, thread, Phase::Over);
    }

    pub(super) fn notify_of_break(&mut self, env: &mut Env, thread: &Thread, failure: &Failure) {
        self.live.was_broken = true;
        env.setback(Operation::Turn, self.visible_reply(thread), failure);
    }

    /// A turn that was begun before this tab had it can only be probed, or resent where that is safe.
    pub(super) fn pick_up(&mut self, env: &Env, thread: &Thread) {
        // An old record of it may have come back, or the newer one never have been written.
        let is_answered = self.reply(thread).is_some_and(|reply| {
            let has_row = !reply.progress().rows.is_empty() && reply.header().tools.round == 0;
            !reply.is_untouched() || (self.record.is_queued() && has_row)
        });
        if is_answered {
            self.record.delivery = Delivery::Accepted;
        }
        let may_resend = env.policy().deduplicates_turns && !env.is_too_old(self.record.began);
        let has_begun = self.record.delivery == Delivery::Accepted
            || (self.record.delivery == Delivery::Uncertain && !may_resend);
        if has_begun && self.waits_to_start() {
            self.live.phase = Phase::ProbeDue(0);
            self.live.was_broken = true;
            self.live.heard = env.steady();
            self.live.has_gap |= self.live.next_seq == 0;
        }
    }
}
