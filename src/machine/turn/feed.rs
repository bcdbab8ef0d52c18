//! Events on their way into a reply, from a stream, a poll or a push.

use super::draft::Draft;
use super::replay::Replay;
use super::{Cause, Delivery, Limit, Phase};
use crate::content::{Json, Object};
use crate::machine::env::{Env, Link};
use crate::machine::message::Origin;
use crate::machine::thread::{Source, Thread, Touched};
use crate::machine::{Answer, CallId, Code, Effect, Failure, Outcome};
use crate::stream::{Decoder, Ending, ReplyEvent};

/// An open response stream.
#[derive(Clone, Debug)]
pub struct Feed {
    pub call: CallId,
    decoder: Decoder,
    pub is_resumed: bool,
}

/// A backend's answer to starting or resuming a turn.
#[derive(Default)]
pub struct Opening {
    pub key: Option<String>,
    pub events: Vec<Json>,
    pub stream: Option<CallId>,
}

impl Opening {
    /// `None` if the answer is that no turn is running.
    pub fn read(answer: &Answer, call: CallId) -> Option<Self> {
        let object = answer.value.object()?;
        Some(Self {
            key: object.get("turnKey").and_then(Json::id),
            events: object.get("events").and_then(Json::array).unwrap_or_default(),
            stream: answer.has_stream.then_some(call),
        })
    }
}

/// Reads events that a backend made.
pub fn read_events(env: &Env, events: &[Json]) -> Vec<ReplyEvent> {
    let max_bytes = env.config.settings.max_event_bytes;
    events.iter().map(|event| ReplyEvent::from_json(event, max_bytes)).collect()
}

impl Thread {
    /// The turn is running. A resumed one tells its reply again from the start.
    pub(super) fn open(&mut self, env: &mut Env, t: usize, opening: Opening, is_resumed: bool) {
        let Some(reply) = self.reply_index(t) else { return };
        self.fall_back(env, t);
        let is_unmarked = self.turn_key(t).is_none() && self.tree[reply].is_untouched();
        self.turns[t].is_presumed = is_resumed && (self.turns[t].is_presumed || is_unmarked);
        let header = &mut self.tree[reply].header;
        // The key of whatever is running does not show that it goes on with this reply.
        let is_guess = is_resumed && header.turn_key.is_none() && header.tools.round > 0;
        header.turn_key = opening.key.or(header.turn_key.take());
        let is_identified = header.turn_key.is_some() && !is_guess;
        if let Some(call) = opening.stream {
            self.silence_rivals(env, t);
            if is_resumed {
                self.stand_by(t);
            } else {
                self.drop_feed(env, t);
            }
            let mut decoder =
                Decoder::new(env.config.facts.format, env.config.settings.max_event_bytes);
            let message = &self.tree[reply];
            decoder.go_on_from(message.body.parts.iter().take(message.header.tools.kept));
            self.turns[t].live.feed = Some(Feed { call, decoder, is_resumed });
        }
        let turn = &mut self.turns[t];
        turn.delivery = Delivery::Accepted;
        turn.live.phase = Phase::Listening(env.now.steady);
        turn.live.heard = env.now.steady;
        if opening.stream.is_none() {
            turn.live.setbacks = 0;
        }
        if opening.stream.is_some() || !opening.events.is_empty() {
            turn.live.has_gap = false;
            // Another tab's text may have come while a start was out.
            let is_retold = is_resumed || !self.tree[reply].is_untouched();
            turn.live.replay = is_retold.then(|| Replay::new(&self.tree[reply], is_identified));
            // A poll has all that there is, and a reply that was pushed may have holes.
            if let Some(replay) = &mut turn.live.replay {
                replay.is_whole = opening.stream.is_none() || env.link != Link::Unused;
            }
            turn.live.repeated_data = 0;
        }
        let is_whole_poll = opening.stream.is_none() && !opening.events.is_empty();
        self.feed(env, t, read_events(env, &opening.events));
        if is_whole_poll {
            self.turns[t].live.replay = None;
        }
    }

    /// A stream that was given up may still be open, and two must never feed one reply.
    fn silence_rivals(&mut self, env: &mut Env, t: usize) {
        for other in 0..self.turns.len() {
            if other != t && self.turns[other].reply == self.turns[t].reply {
                self.drop_feed(env, other);
            }
        }
    }

    pub(super) fn drop_feed(&mut self, env: &mut Env, t: usize) {
        self.drop_standby(env, t);
        if let Some(feed) = self.turns[t].live.feed.take() {
            env.effects.push(Effect::Abort(feed.call));
        }
    }

    fn fed_by(&mut self, call: CallId) -> Option<(usize, &mut Feed)> {
        let feeds = self.turns.iter_mut().map(|turn| turn.live.feed.as_mut()).enumerate();
        feeds.filter_map(|(t, feed)| Some((t, feed?))).find(|(_, feed)| feed.call == call)
    }

    /// The turn of a stream that has shown itself alive, and so needs no other in its place.
    fn hearing(&mut self, env: &mut Env, call: CallId) -> Option<usize> {
        self.standing_by(call).inspect(|t| _ = self.fall_back(env, *t));
        Some(self.fed_by(call)?.0)
    }

    pub(in crate::machine) fn bytes_arrived(
        &mut self,
        env: &mut Env,
        call: CallId,
        bytes: &[u8],
    ) -> Touched {
        let Some(t) = self.hearing(env, call) else { return Touched::Nothing };
        let used = self.reply_index(t).map_or(0, |reply| self.tree[reply].body.running_bytes());
        let room = env.config.settings.max_reply_bytes.saturating_sub(used);
        let live = &mut self.turns[t].live;
        let Some(feed) = &mut live.feed else { return Touched::Nothing };
        let events = feed.decoder.decode(bytes, room);
        if let Some(replay) = &mut live.replay {
            replay.is_tail = feed.is_resumed && feed.decoder.began_midway();
        }
        self.feed(env, t, events)
    }

    pub(in crate::machine) fn event_arrived(
        &mut self,
        env: &mut Env,
        call: CallId,
        event: &Json,
    ) -> Touched {
        let Some(t) = self.hearing(env, call) else { return Touched::Nothing };
        self.feed(env, t, read_events(env, std::slice::from_ref(event)))
    }

    /// However the stream ended, that says nothing about the turn.
    pub(in crate::machine) fn stream_ended(&mut self, env: &mut Env, call: CallId) {
        self.standing_by(call).inspect(|t| self.drop_standby(env, *t));
        let last_events = self.fed_by(call).map(|(t, feed)| (t, feed.decoder.flush()));
        if let Some((t, events)) = last_events.filter(|(_, events)| !events.is_empty()) {
            self.feed(env, t, events);
        }
        let Some((t, feed)) = self.fed_by(call) else { return };
        let foreign = feed.decoder.foreign_opening().filter(|_| !feed.is_resumed);
        if self.fall_back_and_check(env, t) {
            return;
        }
        if self.turns[t].is_running() {
            self.keep_tail(env, t);
        }
        let is_closed = self.is_between_parts(t);
        let live = &mut self.turns[t].live;
        (live.feed, live.replay) = (None, None);
        match (foreign, &live.phase) {
            (_, Phase::Draining(_) | Phase::Stalled(_) | Phase::Lingering(_)) => {
                live.phase = Phase::Over
            }
            _ if live.has_finished_before && is_closed => self.conclude(env, t, Outcome::Complete),
            (Some(opening), _) => {
                let problem = format!("The response is not an event stream. It begins: {opening}");
                self.refuse(env, t, Failure::new(Code::InvalidResponse, problem));
            }
            (None, Phase::Listening(_)) => {
                let cut = Failure::new(Code::Interrupted, "The stream ended before the reply did.");
                self.notify_of_break(env, t, &cut);
                self.set_back(env, t, None);
            }
            (None, _) => {}
        }
    }

    /// Whether the stream has told something of the reply, and has no part of it open.
    fn is_between_parts(&self, t: usize) -> bool {
        let replayed = self.turns[t].live.replay.as_ref().map(|replay| &replay.body);
        let body = replayed.or_else(|| Some(&self.tree[self.reply_index(t)?].body));
        body.is_some_and(|body| {
            !body.is_blank() && !body.parts.iter().any(|part| part.is_streaming())
        })
    }

    /// Any sign of life counts, even one with no events in it.
    pub(super) fn feed(&mut self, env: &mut Env, t: usize, events: Vec<ReplyEvent>) -> Touched {
        let Some(reply) = self.reply_index(t) else { return Touched::Nothing };
        let live = &mut self.turns[t].live;
        live.heard = env.now.steady;
        let was_blank = self.tree[reply].is_untouched();
        let is_routine =
            matches!(live.phase, Phase::Listening(_)) && (live.replay.is_some() || !was_blank);
        if !events.is_empty() {
            live.told = env.now.steady;
        }
        // A server may send heartbeats for a turn that is long over, which only the store can show.
        let is_in_doubt = events.is_empty()
            && matches!(live.phase, Phase::Checking(..))
            && live.feed.as_ref().is_some_and(|feed| feed.is_resumed);
        let is_given_up =
            matches!(live.phase, Phase::Stalled(_) | Phase::Lingering(Outcome::Interrupted));
        if is_given_up && !events.is_empty() {
            self.revive(env, t);
        } else if live.phase.is_probing() && !is_in_doubt {
            self.set_phase(env, t, Phase::Listening(env.now.steady));
        }
        let mut touched = if is_routine { Touched::Nothing } else { Touched::Anything };
        for event in events {
            touched = touched.and(self.reopen_for(env, t, &event));
            touched = touched.and(self.take_event(env, t, event).unwrap_or_else(|failure| {
                self.exceed(env, t, failure);
                Touched::Anything
            }));
        }
        touched = touched.and(self.follow_replay(env, t, false));
        if touched == Touched::Anything {
            self.reveal(t);
        }
        touched
    }

    /// A response that merges several generations says `finish` after each.
    fn reopen_for(&mut self, env: &mut Env, t: usize, event: &ReplyEvent) -> Touched {
        let live = &self.turns[t].live;
        let has_ended = matches!(live.phase, Phase::Draining(_) | Phase::Lingering(_));
        let is_complete = |reply: usize| self.tree[reply].header.outcome == Outcome::Complete;
        let is_announced = matches!(event, ReplyEvent::Reopen);
        let goes_on = is_announced || event.is_generated();
        if !(has_ended && goes_on && self.reply_index(t).is_some_and(is_complete)) {
            return Touched::Nothing;
        }
        self.revive(env, t);
        self.turns[t].live.has_finished_before = !is_announced;
        Touched::Anything
    }

    /// Fails, and leaves the event out, if that is past a limit.
    fn take_event(
        &mut self,
        env: &mut Env,
        t: usize,
        event: ReplyEvent,
    ) -> Result<Touched, Failure> {
        let Some(reply) = self.reply_index(t) else { return Ok(Touched::Nothing) };
        let (turn, settings) = (&mut self.turns[t], &env.config.settings);
        let is_running = turn.is_running();
        // After a replay turns out to be another turn's, the rest of its events mean nothing here.
        if !matches!(
            turn.live.phase,
            Phase::Listening(_) | Phase::Draining(_) | Phase::Lingering(_)
        ) {
            return Ok(Touched::Nothing);
        }
        match event {
            ReplyEvent::Start { message_id } => match &mut turn.live.replay {
                Some(replay) => replay.start(message_id),
                None => self.name_reply(env, t, message_id),
            },
            ReplyEvent::Segment { index, total, text } if is_running => {
                let message = &mut self.tree[reply];
                let is_on_screen = message.shown.is_some();
                if !message.add_segment(settings, index, total, text.into_text())? {
                    self.lose_event(env, t, "a segment's index is past its total");
                } else if is_on_screen {
                    return Ok(Touched::Reply(reply));
                }
            }
            ReplyEvent::Finish(ending) if is_running => {
                let replayed = turn.live.replay.as_mut().map(|replay| &mut replay.body);
                settings.check_ending(replayed.unwrap_or(&mut self.tree[reply].body), &ending)?;
                self.finish(env, t, ending);
            }
            ReplyEvent::Done => {
                if is_running && self.is_between_parts(t) {
                    self.finish(env, t, Ending::default());
                }
            }
            ReplyEvent::Error { message } => self.fail(env, t, message),
            ReplyEvent::Retract {} => {
                self.drop_feed(env, t);
                self.set_phase(env, t, Phase::Over);
                self.withhold(env, reply);
            }
            ReplyEvent::Summary(summary) => self.sum_up(env, t, reply, summary),
            // A replay may be another turn's.
            ReplyEvent::TurnKey(key) if turn.live.replay.is_none() => {
                self.tree[reply].header.turn_key.get_or_insert(key);
            }
            ReplyEvent::OtherFormat(problem) => Err(Failure::new(Code::InvalidResponse, problem))?,
            ReplyEvent::Unreadable(problem) => self.lose_event(env, t, &problem),
            ReplyEvent::Oversized => settings.check(Limit::EventBytes, usize::MAX)?,
            content => return self.take_content(env, t, reply, content),
        }
        Ok(Touched::Anything)
    }

    fn take_content(
        &mut self,
        env: &mut Env,
        t: usize,
        reply: usize,
        event: ReplyEvent,
    ) -> Result<Touched, Failure> {
        if let ReplyEvent::Part { part, .. } = &event
            && part.string("type").is_some_and(|kind| kind.starts_with("data-"))
        {
            self.hear_data(env, t, reply, part);
            if part.is_true("transient") {
                return Ok(Touched::Nothing);
            }
        }
        let (live, settings) = (&mut self.turns[t].live, &env.config.settings);
        if let Some(replay) = &mut live.replay {
            return replay.take(settings, event).map(|()| Touched::Nothing);
        }
        let message = &mut self.tree[reply];
        (live.setbacks, live.draft.floor) = (0, message.header.tools.kept);
        live.draft.apply(settings, &mut message.body, event)?;
        Ok(Touched::Reply(reply))
    }

    /// A replay tells the same chunks again, and may turn out to be another turn's.
    pub(super) fn hear_data(&mut self, env: &mut Env, t: usize, reply: usize, part: &Object) {
        let live = &mut self.turns[t].live;
        match &mut live.replay {
            _ if !self.hooks.wanted.data => {}
            Some(replay) if replay.data.len() < env.config.settings.max_held_events => {
                replay.data.push(part.clone());
            }
            Some(_) => {}
            None if live.repeated_data > 0 => live.repeated_data -= 1,
            None => self.tell_data(env, reply, part.clone()),
        }
    }

    fn lose_event(&mut self, env: &mut Env, t: usize, problem: &str) {
        if !std::mem::replace(&mut self.turns[t].live.has_gap, true) || !self.has_failed() {
            let message = format!("An event of the reply could not be read, as {problem}");
            self.report(env, Source::Turn, Failure::new(Code::InvalidResponse, message));
        }
    }

    /// Gives the reply the server's id: as its own if it is not yet on screen, else as an alias.
    pub(super) fn name_reply(&mut self, env: &mut Env, t: usize, id: Option<String>) {
        let (Some(index), Some(id)) = (self.reply_index(t), id.filter(|id| !id.is_empty())) else {
            return;
        };
        let reply = &self.tree[index];
        let namesake = self.tree.find(&id).filter(|other| other.id() != reply.id());
        let is_reused =
            namesake.is_some_and(|it| reply.header.replaces.iter().any(|old| old == it.id()));
        if reply.header.server_id.is_some() {
            return;
        }
        if namesake.is_some() && !is_reused {
            if self.turns[t].cause == Cause::Found && reply.is_placeholder() {
                self.drop_feed(env, t);
                self.end_by_event(env, t, Outcome::Complete);
            }
            return;
        }
        self.turns[t].is_unproven &= !is_reused;
        if reply.is_placeholder() && !is_reused {
            self.tree.rename(index, &id);
            self.turns[t].reply = id.clone();
        }
        self.tree[index].header.server_id = Some(id);
    }

    /// A regenerated reply takes its place only once there is something to show.
    fn reveal(&mut self, t: usize) {
        let has_content = |index: &usize| !self.tree[*index].body.is_blank();
        if let Some(reply) = self.reply_index(t).filter(has_content)
            && self.turns[t].is_running()
            && !self.turns[t].is_unproven
        {
            self.supersede(reply);
        }
    }

    /// A turn that was given up is running after all.
    pub(super) fn revive(&mut self, env: &mut Env, t: usize) {
        let Some(reply) = self.reply_index(t) else { return };
        self.silence_rivals(env, t);
        if self.turns[t].is_parked() {
            self.unpark(t);
        }
        self.clear_error(Source::Turn);
        let header = &mut self.tree[reply].header;
        header.outcome = Outcome::Streaming;
        // From here on it is more than a copy of its row.
        if header.origin == Origin::Store {
            header.origin = Origin::Watched;
        }
        self.tree[reply].restart_custody();
        if self.turns[t].live.feed.is_none() {
            self.turns[t].live.draft = Draft::default();
        }
        self.set_phase(env, t, Phase::Listening(env.now.steady));
    }
}
