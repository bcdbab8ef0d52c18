//! A resumed stream starts from the beginning, and may not even be the turn that we hoped for.
//!
//! It is built off screen until it has caught up with the reply that it repeats.

use super::draft::Draft;
use super::limits::Checked;
use super::probe::Finding;
use super::{Cause, Phase};
use crate::content::{Body, Object, Part, Role, UiMessage};
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::removal::begins_with;
use crate::machine::thread::{Thread, Touched};
use crate::machine::{Outcome, Settings};
use crate::stream::ReplyEvent;

#[derive(Clone, Debug)]
pub struct Replay {
    pub body: Body,
    /// The data chunks that it has told so far.
    pub data: Vec<Object>,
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
        let (body, data) = (Body::new(content), Vec::new());
        Self { body, data, draft, has_begun: false, message_id: None, is_identified, compared: 0 }
    }

    fn is_blank(&self) -> bool {
        !self.has_begun || self.body.is_blank()
    }

    pub fn start(&mut self, message_id: Option<String>) {
        self.message_id = self.message_id.take().or(message_id.filter(|id| !id.is_empty()));
    }

    pub fn take(&mut self, settings: &Settings, event: ReplyEvent) -> Checked {
        self.has_begun = true;
        self.draft.apply(settings, &mut self.body, event)
    }

    fn contradicts(&self, known: &UiMessage) -> bool {
        let mut skipped = self.compared;
        prose(&self.body).zip(prose(known)).any(|(new, old)| {
            let end = new.len().min(old.len());
            let start = skipped.min(end);
            skipped = skipped.saturating_sub(new.len());
            new.as_bytes()[start..end] != old.as_bytes()[start..end]
        })
    }

    fn lead_over(&self, known: &UiMessage) -> std::cmp::Ordering {
        let count = |content: &UiMessage| content.parts.iter().filter(|it| !it.is_blank()).count();
        length(&self.body).cmp(&length(known)).then(count(&self.body).cmp(&count(known)))
    }
}

fn prose(content: &UiMessage) -> impl Iterator<Item = &str> {
    content.parts.iter().filter(|part| part.is_prose() && !part.is_blank()).map(Part::text)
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
        if replay.lead_over(&self.tree[index].body).is_gt() {
            self.turns[t].live.setbacks = 0;
        }
        self.name_reply(env, t, replay.message_id);
        if matches!(self.turns[t].live.phase, Phase::Listening(_)) {
            self.tree[index].body.replace((*replay.body).clone());
            self.tree[index].apply_answers();
            let live = &mut self.turns[t].live;
            (live.draft, live.repeated_data) = (replay.draft, self.tree[index].data_told);
            replay.data.iter().for_each(|part| self.hear_data(env, t, index, part));
        }
    }

    fn judge_resumed(&self, replay: &Replay, reply: &Message, is_finished: bool) -> Verdict {
        let id = replay.message_id.as_deref();
        let is_identified = replay.is_identified || id.is_some_and(|id| reply.is_called(id));
        let is_replaced = |other: &Message| reply.header.replaces.iter().any(|id| id == other.id());
        let has_other_name = id.is_some_and(|id| {
            reply.header.server_id.is_some()
                || self.tree.find(id).is_some_and(|it| !is_replaced(it))
        });
        let is_behind = replay.lead_over(&reply.body).is_lt();
        if !is_identified
            && (has_other_name || replay.contradicts(&reply.body) || (is_finished && is_behind))
        {
            Verdict::Foreign
        } else if replay.is_blank() && (id.is_none() || is_behind) || is_behind && !is_finished {
            Verdict::Undecided
        } else {
            Verdict::CaughtUp
        }
    }

    /// A turn that we found running may be making a reply that we already have.
    fn judge_found(&self, replay: &Replay, is_finished: bool) -> Verdict {
        // A server that cannot be stopped goes on with a reply that the user has discarded.
        if let Some(trace) = self.tree.iter().rev().skip(1).take(1).find_map(|it| it.header.trace) {
            match begins_with(&replay.body.squeezed(), trace) {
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
                self.tree[*last].is_reply() && !replay.contradicts(&self.tree[*last].body)
            }),
        };
        let Some(index) = index else { return Verdict::CaughtUp };
        let known = &self.tree[index];
        let lead = replay.lead_over(&known.body);
        let is_interrupted = known.header.outcome == Outcome::Interrupted && known.is_on_line();
        match (replay.message_id.is_some(), is_interrupted) {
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
