//! Routing pushed events to their turn, by its key and never by what is on screen.

use super::feeding::feed;
use super::held_pushes::HeldPushes;
use super::queue::Turns;
use super::state::{Live, Turn};
use super::streams::read_events;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message};
use crate::machine::protocol::{Push, TurnKey};
use crate::machine::reply::Replay;
use crate::machine::thread::{Cursor, Purpose, Thread, Touched};
use crate::stream::{Ending, ReplyEvent};

impl Turns {
    pub fn hold_push(&mut self, env: &Env, push: Push) {
        self.pushes.hold(push, env.settings().max_held_events);
    }

    /// Only for the tab that owns the thread.
    pub fn pushed(&mut self, env: &mut Env, thread: &mut Thread, push: Push) -> Touched {
        let key = TurnKey::from(push.turn_key.as_str());
        let index = thread.messages.index_with_key(&key);
        let known = index.map(|index| &thread.messages[index]);
        let is_unprompted = push.unprompted == Some(true);
        if known.is_none() && !is_unprompted && thread.requests.has(&Purpose::Start) {
            self.hold_push(env, push);
            return Touched::Nothing;
        }
        let feeding =
            known.and_then(|reply| self.position(&|turn| turn.record.reply == *reply.id()));
        let running = feeding.filter(|turn| self.list[*turn].is_running());
        let is_retold = push.epoch.is_some()
            || running.is_some_and(|turn| self.list[turn].live.replay.is_some());
        let taken = known.filter(|_| !is_retold).map_or(0, |reply| reply.header().pushes);
        if push.seq.is_some_and(|seq| seq > 0 && seq < taken) {
            return Touched::Nothing;
        }
        let is_from_row = known.is_some_and(Message::is_remote_row);
        let events = read_events(env, &push.events);
        let is_unprompted =
            is_unprompted || (known.is_none() && self.names_other_reply(thread, &events));
        let follows_gap = self.pushes.have_gap;
        let turn = match running {
            Some(turn) => Some(&mut self.list[turn]),
            None => self.turn_for_key(env, thread, &key, is_unprompted),
        };
        let Some(turn) = turn else {
            let Some(index) = index else { return Touched::Nothing };
            take_late_events(env, thread, index, events);
            return Touched::Anything;
        };
        turn.pick_up(env, thread);
        let Some(reply) = turn.reply_mut(thread) else { return Touched::Nothing };
        if !count_push(&mut turn.live, reply, &push, &events, is_from_row, follows_gap) {
            return Touched::Nothing;
        }
        let touched = feed(env, thread, turn, events);
        if running.is_some() { touched } else { Touched::Anything }
    }

    /// Whether these events begin a reply that is not the one which a start in doubt goes on with.
    fn names_other_reply(&self, thread: &Thread, events: &[ReplyEvent]) -> bool {
        let Some(ReplyEvent::Start { message_id: Some(id) }) = events.first() else { return false };
        let awaited = self
            .unanswered_start(thread)
            .and_then(|index| thread.messages[index].header().row_id.as_ref());
        awaited.is_some_and(|awaited| *awaited != **id)
    }

    pub fn release_pushes(&mut self, env: &mut Env, thread: &mut Thread) {
        self.pushes.tally = 0;
        for push in std::mem::take(&mut self.pushes.held) {
            self.pushed(env, thread, push);
        }
        self.pushes.have_gap &= self.is_running();
        self.end_conflicting_streams(env);
    }

    pub fn forget_held_pushes(&mut self) {
        self.pushes = HeldPushes::default();
    }

    /// Drops the held pushes that the owner has dealt with, as its write shows.
    pub fn prune_pushes(&mut self, messages: &Conversation) {
        self.pushes.held.retain_mut(|push| {
            let Some(reply) = messages.index_with_key(&push.turn_key.as_str().into()) else {
                return true;
            };
            let turn = self.list.iter().find(|turn| turn.record.reply == *messages[reply].id());
            let Some(Turn { live, .. }) = turn else { return false };
            if let Some(seq) = push.seq {
                return seq >= live.next_seq || push.epoch != live.epoch;
            }
            // With no numbers, there is no telling which deltas it has.
            push.events.retain(|event| ReplyEvent::from_json(event, usize::MAX).can_be_repeated());
            !push.events.is_empty()
        });
    }

    /// Notes how far each turn has come, as its text is about to be journaled.
    pub fn advance_cursors(&mut self) {
        for Turn { record, live } in self.list.iter_mut() {
            let (epoch, next, gap) = (live.epoch.clone(), live.next_seq, live.has_gap);
            let reached = Cursor { epoch, next, gap, carry: live.assembler.carry() };
            record.cursor = (next > 0 && live.replay.is_none()).then_some(reached);
        }
    }
}

/// Notes where a push falls among its turn's. False if it has been taken already.
fn count_push(
    live: &mut Live,
    reply: &mut Message,
    push: &Push,
    events: &[ReplyEvent],
    is_from_row: bool,
    follows_gap: bool,
) -> bool {
    let is_start = |event: &ReplyEvent| matches!(event, ReplyEvent::Start { .. });
    let is_first = push.seq.map_or(events.iter().any(is_start), |seq| seq == 0);
    let is_blank = reply.body().is_blank();
    live.has_gap &= !(is_first && live.next_seq == 0 && is_blank);
    if push.epoch != live.epoch {
        live.epoch = push.epoch.clone();
        live.next_seq = 0;
    }
    // A row does not say which pushes it has had, so those that follow cannot be joined to it.
    if is_from_row && !is_blank {
        live.replay = Some(Box::new(Replay::new(reply, true, false)));
    }
    match push.seq {
        Some(seq) if seq < live.next_seq => return false,
        // The server may tell the turn again after a reload, or a read may have got here first.
        seq if is_first && (seq.is_some() || is_from_row) && !is_blank => {
            live.replay = Some(Box::new(Replay::whole(reply)));
            live.has_gap = false;
            live.next_seq = seq.is_some().into();
        }
        Some(seq) => {
            if seq > live.next_seq {
                reply.note_hole();
                live.has_gap = true;
            }
            live.next_seq = seq.saturating_add(1);
        }
        None => live.has_gap |= follows_gap,
    }
    reply.note_pushes(live.next_seq);
    let is_delta = |event: &ReplyEvent| matches!(event, ReplyEvent::TextDelta { .. });
    if live.has_gap && is_blank && events.iter().any(is_delta) {
        reply.note_late_start(push.seq.unwrap_or(0));
    }
    true
}

/// Events for a reply that has ended, or has been discarded.
fn take_late_events(env: &mut Env, thread: &mut Thread, index: usize, events: Vec<ReplyEvent>) {
    for event in events {
        match event {
            ReplyEvent::Retract {} => return thread.withhold(env, index),
            ReplyEvent::Finish(Ending { text: Some(text), .. }) => {
                thread.messages[index].complete_fingerprint(&text.into_text())
            }
            _ => {}
        }
    }
}
