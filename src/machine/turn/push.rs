//! Routing pushed events to their turn, by its key and never by what is on screen.

use serde::{Deserialize, Serialize};

use super::replay::Replay;
use super::{Delivery, Turn};
use crate::machine::calls::Purpose;
use crate::machine::env::Env;
use crate::machine::thread::{Thread, Touched};
use crate::machine::{Outcome, Push};
use crate::stream::ReplyEvent;

const REMEMBERED_KEYS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Pushes {
    /// Cannot be routed until this tab owns the thread, or a starting turn has learned its key.
    held: Vec<Push>,
    /// No fewer than the events in `held`.
    tally: usize,
    /// Whether any were dropped, or the link broke among them, which only numbers could show.
    pub(super) have_gap: bool,
    /// Turns that have ended, which may have left no message to recognise late events by.
    ended: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub epoch: Option<String>,
    pub next: u32,
    pub gap: bool,
    pub carry: Option<u16>,
}

impl Pushes {
    pub fn are_held(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn forget_held(&mut self) {
        (self.held, self.tally, self.have_gap) = Default::default();
    }

    /// Past `most` events the older half goes, since the last may have the whole text.
    fn hold(&mut self, push: Push, most: usize) {
        let weight = |push: &Push| push.events.len().max(1);
        self.tally += weight(&push);
        self.held.push(push);
        if self.tally > most {
            self.tally = self.held.iter().map(weight).sum();
        }
        if self.tally > most {
            self.have_gap = true;
            self.held.retain_mut(|push| {
                let is_kept = self.tally <= most.div_ceil(2);
                self.tally -= if is_kept { 0 } else { weight(push) };
                is_kept
            });
        }
    }

    pub fn remember_ended(&mut self, key: String) {
        if !self.ended.contains(&key) {
            self.ended.insert(0, key);
            self.ended.truncate(REMEMBERED_KEYS);
        }
    }
}

impl Thread {
    pub(in crate::machine) fn pushed(&mut self, env: &mut Env, push: Push) -> Touched {
        let known = self.message_with_key(&push.turn_key);
        let is_unprompted = push.unprompted == Some(true);
        let may_be_starting = known.is_none()
            && !is_unprompted
            && self.is_calling(|purpose| *purpose == Purpose::Start);
        if may_be_starting || !self.tabs.is_owner() {
            self.pushes.hold(push, env.config.settings.max_held_events);
            let must_wait = self.tabs.is_owner() || self.tabs.is_shut_out();
            return if must_wait { Touched::Nothing } else { Touched::Anything };
        }
        let running = known
            .and_then(|index| self.turn_feeding(index))
            .filter(|t| self.turns[*t].is_running());
        let is_retold =
            push.epoch.is_some() || running.is_some_and(|t| self.turns[t].live.replay.is_some());
        let taken = known.filter(|_| !is_retold).map_or(0, |it| self.tree[it].header.pushes);
        if push.seq.is_some_and(|seq| seq > 0 && seq < taken) {
            return Touched::Nothing;
        }
        let is_from_row = known.is_some_and(|it| self.tree[it].is_borrowed());
        let events = super::feed::read_events(env, &push.events);
        let is_unprompted = is_unprompted || (known.is_none() && self.names_other_reply(&events));
        let Some(t) = running.or_else(|| self.turn_for_key(env, &push.turn_key, is_unprompted))
        else {
            return match known {
                Some(index) if events.contains(&ReplyEvent::Retract {}) => {
                    self.withhold(env, index);
                    Touched::Anything
                }
                Some(index) => {
                    self.tree[index].complete_trace(events);
                    Touched::Anything
                }
                None => Touched::Nothing,
            };
        };
        self.pick_up(env, t);
        let Some(reply) = self.reply_index(t) else { return Touched::Nothing };
        let (reply, live) = (&mut self.tree[reply], &mut self.turns[t].live);
        let is_start = |event: &ReplyEvent| matches!(event, ReplyEvent::Start { .. });
        let is_first = push.seq.map_or(events.iter().any(is_start), |seq| seq == 0);
        live.has_gap &= !(is_first && live.next_seq == 0 && reply.body.is_blank());
        if push.epoch != live.epoch {
            (live.epoch, live.next_seq) = (push.epoch, 0);
        }
        match push.seq {
            Some(seq) if seq < live.next_seq => return Touched::Nothing,
            // The server may tell the turn again after a reload, or a read may have got here first.
            seq if is_first && (seq.is_some() || is_from_row) && !reply.body.is_blank() => {
                (live.replay, live.has_gap) = (Some(Replay::whole(reply)), false);
                live.next_seq = seq.is_some().into();
            }
            Some(seq) => {
                let piece = &mut reply.header.piece;
                if seq > live.next_seq && piece.hole == 0 && !reply.body.is_blank() {
                    piece.hole = reply.header.pushes;
                }
                live.has_gap |= seq > live.next_seq;
                live.next_seq = seq.saturating_add(1);
            }
            None => live.has_gap |= self.pushes.have_gap,
        }
        reply.header.pushes = reply.header.pushes.max(live.next_seq);
        let is_delta = |event: &ReplyEvent| matches!(event, ReplyEvent::TextDelta { .. });
        if live.has_gap && reply.body.is_blank() && events.iter().any(is_delta) {
            reply.header.piece.first = push.seq.unwrap_or(0);
        }
        let touched = self.feed(env, t, events);
        if running.is_some() { touched } else { Touched::Anything }
    }

    pub(in crate::machine) fn release_pushes(&mut self, env: &mut Env) {
        self.pushes.tally = 0;
        for push in std::mem::take(&mut self.pushes.held) {
            self.pushed(env, push);
        }
        self.pushes.have_gap &= self.is_running();
    }

    /// Drops the held pushes that the owner has dealt with, as its write shows.
    pub(in crate::machine) fn prune_pushes(&mut self) {
        let mut held = std::mem::take(&mut self.pushes.held);
        held.retain_mut(|push| {
            let known = self.message_with_key(&push.turn_key);
            let Some(reply) = known else { return true };
            let Some(live) = self.turn_feeding(reply).map(|t| &self.turns[t].live) else {
                return false;
            };
            if let Some(seq) = push.seq {
                return seq >= live.next_seq || push.epoch != live.epoch;
            }
            // With no numbers, there is no telling which deltas it has.
            push.events.retain(|event| ReplyEvent::from_json(event, usize::MAX).can_be_repeated());
            !push.events.is_empty()
        });
        self.pushes.held = held;
    }

    /// Notes how far each turn has come, as its text is about to be journaled.
    pub(in crate::machine) fn advance_cursors(&mut self) {
        for Turn { cursor, live, .. } in self.turns.iter_mut() {
            let (epoch, next, gap) = (live.epoch.clone(), live.next_seq, live.has_gap);
            let reached = Cursor { epoch, next, gap, carry: live.draft.carry() };
            *cursor = (next > 0 && live.replay.is_none()).then_some(reached);
        }
    }

    pub(super) fn message_with_key(&self, key: &str) -> Option<usize> {
        self.tree.iter().rposition(|message| message.header.turn_key.as_deref() == Some(key))
    }

    fn turn_feeding(&self, index: usize) -> Option<usize> {
        self.turns.iter().position(|turn| turn.reply == self.tree[index].id())
    }

    /// The turn with this key is alive, and is not one that we knew to be running.
    pub(super) fn turn_for_key(
        &mut self,
        env: &mut Env,
        key: &str,
        is_unprompted: bool,
    ) -> Option<usize> {
        let index = match self.message_with_key(key) {
            Some(index) => index,
            None if self.is_deleted || self.has_ended(key) => {
                return None;
            }
            None => match self.unanswered_start().filter(|_| !is_unprompted) {
                Some(index) => index,
                None => return Some(self.find_turn(env, Some(key.to_owned()))),
            },
        };
        let has_ended = self.has_ended(key);
        let message = &mut self.tree[index];
        if has_ended || !matches!(message.header.outcome, Outcome::Streaming | Outcome::Interrupted)
        {
            return None;
        }
        let is_guess = message.header.turn_key.replace(key.to_owned()).is_none();
        let t = self.turn_feeding(index).unwrap_or_else(|| self.follow(env, index));
        self.turns[t].is_presumed |= is_guess;
        self.turns[t].is_unproven |= is_guess;
        self.revive(env, t);
        self.turns[t].delivery = Delivery::Accepted;
        self.turns[t].live.has_gap = true;
        Some(t)
    }

    fn has_ended(&self, key: &str) -> bool {
        let continued = self.tree.iter().flat_map(|message| &message.header.tools.ended);
        self.pushes.ended.iter().chain(continued).any(|ended| ended == key)
    }

    /// Whether these events begin a reply that is not the one which a start in doubt goes on with.
    fn names_other_reply(&self, events: &[ReplyEvent]) -> bool {
        let Some(ReplyEvent::Start { message_id: Some(id) }) = events.first() else { return false };
        let awaited = self.unanswered_start().map(|index| &self.tree[index].header.server_id);
        awaited.and_then(Option::as_ref).is_some_and(|awaited| awaited != id)
    }

    /// The reply of a turn whose start got no answer, and so has no key.
    fn unanswered_start(&self) -> Option<usize> {
        let may_have_started = |t: &usize| {
            matches!(self.turns[*t].delivery, Delivery::Uncertain | Delivery::Parked)
                && !self.has_later_prompt(*t)
                && self.prompt_index(*t).is_none_or(|it| self.tree[it].is_on_line())
        };
        let mut replies =
            (0..self.turns.len()).filter(may_have_started).filter_map(|t| self.reply_index(t));
        replies.rfind(|index| self.tree[*index].header.turn_key.is_none())
    }
}
