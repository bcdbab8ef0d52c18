//! A resumed stream should start from the beginning, and may not even be the turn that we hoped for.
//!
//! It is built off screen until it has caught up with the reply that it repeats. Some servers
//! resume from where they are, and such a stream never catches up.

use super::draft::Draft;
use super::limits::Checked;
use super::probe::Finding;
use super::{Cause, Phase};
use crate::content::{Body, Object, Part, Role, UiMessage};
use crate::machine::env::Env;
use crate::machine::message::{Message, Origin};
use crate::machine::removal::begins_with;
use crate::machine::thread::{Thread, Touched};
use crate::machine::tools::call_progress;
use crate::machine::{Outcome, Settings};
use crate::stream::ReplyEvent;

#[derive(Clone, Debug)]
pub struct Replay {
    pub body: Body,
    /// The data chunks that it has told so far.
    pub data: Vec<Object>,
    /// How many came before those.
    earlier_data: usize,
    /// Whether it is known to tell the reply from its start, so that it may differ from ours.
    pub is_whole: bool,
    /// Whether it is known to have begun in the middle of a part.
    pub is_tail: bool,
    draft: Draft,
    /// Whether it has added to, or changed, what an earlier turn left.
    has_begun: bool,
    message_id: Option<String>,
    /// Whether a turn key has already shown which turn this is.
    is_identified: bool,
    /// How much of its prose has been compared already, and settled nothing.
    compared: usize,
}

enum Verdict {
    Undecided,
    /// It is this turn's reply, and has all that we had.
    CaughtUp,
    /// It continues the interrupted reply at this index.
    Continues(usize),
    Foreign,
}

impl Replay {
    /// A reply that goes on is told again from where it stood before this turn.
    pub fn new(reply: &Message, is_identified: bool) -> Self {
        let mut draft = Draft::default();
        draft.floor = reply.header.tools.kept;
        let kept = reply.body.parts.iter().take(draft.floor).cloned().collect();
        let mut content = UiMessage::new(String::new(), Role::Assistant, kept);
        content.metadata = reply.body.metadata.clone().filter(|_| draft.floor > 0);
        Self {
            body: Body::new(content),
            data: Vec::new(),
            earlier_data: 0,
            is_whole: false,
            is_tail: false,
            draft,
            has_begun: false,
            message_id: None,
            is_identified,
            compared: 0,
        }
    }

    /// For events that are known to be this reply's, from its first on.
    pub fn whole(reply: &Message) -> Self {
        Self { is_whole: true, ..Self::new(reply, true) }
    }

    /// For the rest of the stream that has brought the reply this far.
    pub fn going_on_from(reply: &Message, draft: Draft) -> Self {
        let (body, earlier_data) = (Body::new((*reply.body).clone()), reply.data_told);
        Self { body, earlier_data, draft, has_begun: true, ..Self::whole(reply) }
    }

    pub fn has_said_nothing(&self) -> bool {
        self.is_blank() && self.message_id.is_none()
    }

    /// Whether it has only a part of what we have.
    pub fn is_stale(&self, known: &UiMessage) -> bool {
        let is_start = || self.lead_over(known).is_lt() && !self.contradicts_from(0, known);
        self.has_said_nothing() || is_start()
    }

    /// Whether its name or its key shows that it tells this reply. A tail has lost its name with
    /// its start, which also shows where the reply's own stream had one.
    pub fn is_ours(&self, reply: &Message) -> bool {
        let header = &reply.header;
        let was_streamed_by_name = header.server_id.is_some()
            && header.origin == Origin::Own
            && header.tools.round == 0
            && !header.custody.written;
        let is_named = self.message_id.as_deref().map(|id| reply.is_called(id));
        self.is_identified || is_named.unwrap_or(self.is_tail || was_streamed_by_name)
    }

    /// Whether to put it in place of `known` would erase something that the server has not taken back.
    pub fn lacks_head_of(&self, known: &UiMessage) -> bool {
        let has_prose = |kind: &str| {
            let mut ours = letters(&self.body, kind);
            letters(known, kind).all(|letter| ours.next() == Some(letter))
        };
        let has_calls = || {
            let mut ours = self.body.parts.iter().filter_map(Part::call_id);
            known.parts.iter().filter_map(Part::call_id).all(|id| ours.any(|it| it == id))
        };
        !(self.is_whole || (has_prose("text") && has_prose("reasoning") && has_calls()))
    }

    fn is_blank(&self) -> bool {
        !self.has_begun || self.body.is_blank()
    }

    pub fn start(&mut self, message_id: Option<String>) {
        self.message_id = self.message_id.take().or(message_id.filter(|id| !id.is_empty()));
    }

    pub fn take(&mut self, settings: &Settings, event: ReplyEvent) -> Checked {
        use ReplyEvent::*;
        self.has_begun = true;
        self.is_whole |= matches!(event, Restart {} | ResetStep {} | KeepTexts(_));
        self.draft.apply(settings, &mut self.body, event)
    }

    fn contradicts(&self, known: &UiMessage) -> bool {
        self.contradicts_from(self.compared, known)
    }

    fn contradicts_from(&self, mut skipped: usize, known: &UiMessage) -> bool {
        prose(&self.body).zip(prose(known)).any(|(new, old)| {
            let end = new.len().min(old.len());
            let start = skipped.min(end);
            skipped = skipped.saturating_sub(new.len());
            new.as_bytes()[start..end] != old.as_bytes()[start..end]
        })
    }

    pub fn lead_over(&self, known: &UiMessage) -> std::cmp::Ordering {
        let count = |content: &UiMessage| content.parts.iter().filter(|it| !it.is_blank()).count();
        length(&self.body).cmp(&length(known)).then(count(&self.body).cmp(&count(known)))
    }
}

fn prose(content: &UiMessage) -> impl Iterator<Item = &str> {
    content.parts.iter().filter(|part| part.is_prose() && !part.is_blank()).map(Part::text)
}

/// Whitespace and the bounds of parts aside, as ours may have come by way of a store.
fn letters<'a>(content: &'a UiMessage, kind: &'a str) -> impl Iterator<Item = char> {
    let parts = content.parts.iter().filter(move |part| part.kind == kind);
    parts.flat_map(|part| part.text().chars()).filter(|letter| !letter.is_whitespace())
}

fn length(content: &UiMessage) -> usize {
    prose(content).map(str::len).sum()
}

impl Thread {
    /// `is_finished` says that the replay has reached a complete end, so it will get no further.
    pub(super) fn follow_replay(&mut self, env: &mut Env, t: usize, is_finished: bool) -> Touched {
        let turn = &self.turns[t];
        let (Some(replay), Some(index), true) =
            (&turn.live.replay, self.reply_index(t), turn.is_running())
        else {
            return Touched::Nothing;
        };
        let reply = &self.tree[index];
        let is_identified = replay.is_identified;
        let is_unknown = reply.header.server_id.is_none() && !is_identified;
        let is_new = turn.cause == Cause::Found && reply.is_placeholder() && is_unknown;
        let verdict = if is_new {
            self.judge_found(replay, is_finished)
        } else {
            self.judge_resumed(replay, reply, is_finished)
        };
        let is_further = replay.lead_over(&reply.body).is_gt()
            || call_progress(&replay.body) > call_progress(&reply.body);
        let verdict = match verdict {
            Verdict::CaughtUp if turn.live.standby.is_some() && !is_further && !is_finished => {
                Verdict::Undecided
            }
            verdict => verdict,
        };
        let (is_partial, compared) = (replay.compared > 0, length(&replay.body));
        if let Some(replay) = &mut self.turns[t].live.replay {
            replay.compared = if matches!(verdict, Verdict::Undecided) { compared } else { 0 };
        }
        match verdict {
            Verdict::Undecided => return Touched::Nothing,
            // Earlier parts may have changed too, so a decision rests on all of the text.
            _ if is_partial => return self.follow_replay(env, t, is_finished),
            Verdict::CaughtUp => self.catch_up(env, t, index),
            Verdict::Continues(earlier) => {
                let id = self.tree[earlier].id().to_owned();
                self.tree.remove(&std::mem::replace(&mut self.turns[t].reply, id));
                self.revive(env, t);
                // It was built without the parts that it goes on from, so it has to be told again.
                if self.reply_index(t).is_some_and(|it| self.tree[it].header.tools.kept > 0) {
                    self.drop_feed(env, t);
                    (self.turns[t].live.replay, self.turns[t].live.phase) =
                        (None, Phase::ProbeDue(0));
                }
                self.follow_replay(env, t, is_finished);
            }
            Verdict::Foreign if self.fall_back_and_check(env, t) => {}
            Verdict::Foreign => {
                self.drop_feed(env, t);
                self.turns[t].live.replay = None;
                if is_new {
                    self.conclude(env, t, Outcome::Complete);
                } else {
                    self.tree[index].header.turn_key.take_if(|_| !is_identified);
                    self.check_store(env, t, Finding::AnotherRuns);
                }
            }
        }
        Touched::Anything
    }

    fn catch_up(&mut self, env: &mut Env, t: usize, index: usize) {
        let Some(replay) = self.turns[t].live.replay.take() else { return };
        self.drop_standby(env, t);
        self.turns[t].live.has_gap |= replay.is_tail && self.tree[index].is_untouched();
        if replay.lead_over(&self.tree[index].body).is_gt() {
            self.turns[t].live.setbacks = 0;
        }
        let is_named = replay.message_id.as_ref().is_some_and(|id| self.tree[index].is_called(id));
        let turn = &mut self.turns[t];
        turn.is_presumed &= !is_named;
        turn.is_unproven &= !is_named;
        self.name_reply(env, t, replay.message_id);
        if matches!(self.turns[t].live.phase, Phase::Listening(_)) {
            self.tree[index].body.replace((*replay.body).clone());
            self.tree[index].apply_answers();
            let live = &mut self.turns[t].live;
            live.repeated_data = self.tree[index].data_told.saturating_sub(replay.earlier_data);
            live.draft = replay.draft;
            replay.data.iter().for_each(|part| self.hear_data(env, t, index, part));
        }
    }

    fn judge_resumed(&self, replay: &Replay, reply: &Message, is_finished: bool) -> Verdict {
        let id = replay.message_id.as_deref();
        let is_replaced = |other: &Message| reply.header.replaces.iter().any(|id| id == other.id());
        let has_other_name = id.is_some_and(|id| {
            reply.header.server_id.is_some()
                || self.tree.find(id).is_some_and(|it| !is_replaced(it))
        });
        let is_behind = replay.lead_over(&reply.body).is_lt();
        let lacks_head = || replay.lacks_head_of(&reply.body);
        let falls_short = is_finished && (is_behind || lacks_head());
        if !replay.is_ours(reply)
            && (has_other_name || replay.contradicts(&reply.body) || falls_short)
        {
            Verdict::Foreign
        } else if replay.has_said_nothing()
            || (is_behind && (replay.is_blank() || !is_finished))
            || lacks_head()
        {
            Verdict::Undecided
        } else {
            Verdict::CaughtUp
        }
    }

    /// A turn that we found running may be making a reply that we already have.
    fn judge_found(&self, replay: &Replay, is_finished: bool) -> Verdict {
        // A server that cannot be stopped goes on with a reply that the user has discarded.
        if let Some(trace) = self.tree.iter().rev().skip(1).take(1).find_map(|it| it.header.trace) {
            match begins_with(&replay.body.text_without_whitespace(), trace) {
                Some(true) => return Verdict::Foreign,
                None if !is_finished => return Verdict::Undecided,
                _ => {}
            }
        }
        let is_sent = |it: &Message| it.is_visible() && it.header.unsent.is_none();
        let index = match &replay.message_id {
            Some(id) => self.tree.index_of(id),
            None if replay.body.is_blank() => return Verdict::Undecided,
            None => self.tree.iter().rposition(is_sent).filter(|last| {
                let last = &self.tree[*last];
                last.is_reply() && (replay.is_tail || !replay.contradicts(&last.body))
            }),
        };
        let Some(index) = index else { return Verdict::CaughtUp };
        let known = &self.tree[index];
        let lead = replay.lead_over(&known.body);
        let is_interrupted = known.header.outcome == Outcome::Interrupted && known.is_on_line();
        match (replay.message_id.is_some() || replay.is_tail, is_interrupted) {
            (true, true) => Verdict::Continues(index),
            (true, false) => Verdict::Foreign,
            (false, true) if lead.is_ge() => Verdict::Continues(index),
            (false, false) if known.header.outcome == Outcome::Stopped && lead.is_ge() => {
                Verdict::Foreign
            }
            (false, _) if lead.is_gt() || (is_finished && lead.is_lt()) => Verdict::CaughtUp,
            (false, _) if is_finished => Verdict::Foreign,
            (false, _) => Verdict::Undecided,
        }
    }
}
