//! Events on their way into a reply, from a stream, a poll or a push.

use super::ending::{conclude, refuse, revive};
use super::finishing::{exceed, fail, finish, sum_up};
use super::probing::set_back;
use super::replaying::{follow_replay, hear_data, name_reply, settle_tail};
use super::state::{Feed, Phase, Turn};
use super::streams::{Opened, read_events};
use crate::content::{Outcome, Part};
use crate::machine::env::{Env, Link};
use crate::machine::model::{Message, segments};
use crate::machine::protocol::{Code, Failure, Limit, Operation, RequestId};
use crate::machine::reply::{Replay, check_ending};
use crate::machine::thread::{Delivery, Thread, Touched};
use crate::stream::{Decoder, Ending, ReplyEvent, describe_foreign};

/// The turn is running. A resumed one tells its reply again from the start.
pub(super) fn open(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    opened: Opened,
    is_resumed: bool,
) {
    let Some(reply) = turn.reply_mut(thread) else { return };
    turn.fall_back(env);
    let has_key = reply.header().turn_key.is_some();
    let is_unmarked = !has_key && reply.is_untouched();
    turn.record.is_presumed = is_resumed && (turn.record.is_presumed || is_unmarked);
    // The key of whatever is running does not show that it goes on with this reply.
    let is_guess = is_resumed && !has_key && reply.header().tools.round > 0;
    let is_identified = (has_key || opened.key.is_some()) && !is_guess;
    if opened.key.is_some() {
        reply.set_turn_key(opened.key);
    }
    if let Some(request) = opened.stream {
        turn.live.claims_reply = true;
        if is_resumed {
            turn.stand_by();
        } else {
            turn.drop_feed(env);
        }
        let mut decoder =
            Box::new(Decoder::new(env.policy().format, env.settings().max_event_bytes));
        let parts = &reply.body().parts;
        let kept = parts.get(..reply.header().tools.kept).unwrap_or(parts);
        decoder.go_on_from(kept, env.policy().replies.server_writes());
        turn.live.feed = Some(Feed { request, decoder, is_resumed });
    }
    turn.record.delivery = Delivery::Accepted;
    turn.live.phase = Phase::Listening(env.steady());
    turn.live.heard = env.steady();
    let is_poll = opened.stream.is_none();
    if is_poll {
        turn.live.setbacks = 0;
    }
    if !is_poll || !opened.events.is_empty() {
        turn.live.has_gap = false;
        // Another tab's text may have come while a start was out.
        let is_retold = is_resumed || !reply.is_untouched();
        // A poll has all that there is, and a reply that was pushed may have holes.
        let is_whole = is_poll || env.link() != Link::Unused;
        turn.live.replay = is_retold.then(|| Box::new(Replay::new(reply, is_identified, is_whole)));
        turn.live.repeated_data = 0;
    }
    feed(env, thread, turn, read_events(env, &opened.events));
    if is_poll && !opened.events.is_empty() {
        turn.live.replay = None;
    }
}

pub(super) fn take_bytes(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    bytes: &[u8],
) -> Touched {
    let used = turn.reply_mut(thread).map_or(0, |reply| reply.body_mut().running_bytes());
    let room = env.settings().max_reply_bytes.saturating_sub(used);
    let Some(stream) = &mut turn.live.feed else { return Touched::Nothing };
    let events = stream.decoder.decode(bytes, room);
    if let Some(replay) = &mut turn.live.replay {
        replay.set_is_tail(stream.is_resumed && stream.decoder.began_midway());
    }
    feed(env, thread, turn, events)
}

/// However the stream ended, that says nothing about the turn.
pub(super) fn take_end_of_stream(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    request: RequestId,
) {
    let last_events = turn.live.feed.as_mut().map(|stream| stream.decoder.flush());
    if let Some(events) = last_events.filter(|events| !events.is_empty()) {
        feed(env, thread, turn, events);
    }
    let Some(stream) = turn.live.feed.as_ref().filter(|stream| stream.request == request) else {
        return;
    };
    let foreign = stream.decoder.foreign_opening().filter(|_| !stream.is_resumed);
    if turn.fall_back_and_check(env, thread) {
        return;
    }
    if turn.is_running() {
        settle_tail(env, thread, turn);
    }
    let is_closed = is_between_parts(thread, turn);
    let live = &mut turn.live;
    live.feed = None;
    live.replay = None;
    match (foreign, &live.phase) {
        (_, Phase::Draining(_) | Phase::Stalled(_) | Phase::Lingering(_)) => {
            live.phase = Phase::Over
        }
        _ if live.has_finished_before && is_closed => {
            conclude(env, thread, turn, Outcome::Complete)
        }
        (Some(opening), _) => {
            let problem = describe_foreign(&opening);
            refuse(env, thread, turn, Failure::new(Code::InvalidResponse, problem));
        }
        (None, Phase::Listening(_)) => {
            let cut = Failure::new(Code::Interrupted, "The stream ended before the reply did.");
            turn.notify_of_break(env, thread, &cut);
            set_back(env, thread, turn, None);
        }
        (None, _) => {}
    }
}

/// Whether the stream has told something of the reply, and has no part of it open.
fn is_between_parts(thread: &Thread, turn: &Turn) -> bool {
    let replayed = turn.live.replay.as_deref().map(Replay::body);
    let body = replayed.or_else(|| turn.reply(thread).map(Message::body));
    body.is_some_and(|body| !body.is_blank() && !body.parts.iter().any(Part::is_streaming))
}

/// Any sign of life counts, even one with no events in it.
pub(super) fn feed(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    events: Vec<ReplyEvent>,
) -> Touched {
    let Some(reply) = turn.reply(thread) else { return Touched::Nothing };
    turn.live.heard = env.steady();
    let is_routine = turn.is_listening() && (turn.live.replay.is_some() || !reply.is_untouched());
    if !events.is_empty() {
        turn.live.told = env.steady();
    }
    // A server may send heartbeats for a turn that is long over, which only the store can show.
    let is_in_doubt =
        events.is_empty() && matches!(turn.live.phase, Phase::Checking(..)) && turn.is_resumed();
    let is_given_up =
        matches!(turn.live.phase, Phase::Stalled(_) | Phase::Lingering(Outcome::Interrupted));
    if is_given_up && !events.is_empty() {
        revive(env, thread, turn);
    } else if turn.live.phase.is_probing() && !is_in_doubt {
        turn.listen(env, thread);
    }
    let mut touched = if is_routine { Touched::Nothing } else { Touched::Anything };
    for event in events {
        touched = touched.and(reopen_for(env, thread, turn, &event));
        touched = touched.and(take_event(env, thread, turn, event).unwrap_or_else(|failure| {
            exceed(env, thread, turn, failure);
            Touched::Anything
        }));
    }
    touched = touched.and(follow_replay(env, thread, turn, false));
    if touched == Touched::Anything {
        reveal(thread, turn);
    }
    touched
}

/// A response that merges several generations says `finish` after each.
fn reopen_for(env: &mut Env, thread: &mut Thread, turn: &mut Turn, event: &ReplyEvent) -> Touched {
    let has_ended = matches!(turn.live.phase, Phase::Draining(_) | Phase::Lingering(_));
    let is_complete = |reply: &Message| reply.outcome() == Outcome::Complete;
    let is_announced = matches!(event, ReplyEvent::Reopen);
    let goes_on = is_announced || event.is_generated();
    if !(has_ended && goes_on && turn.reply(thread).is_some_and(is_complete)) {
        return Touched::Nothing;
    }
    revive(env, thread, turn);
    turn.live.has_finished_before = !is_announced;
    Touched::Anything
}

/// Fails, and leaves the event out, if that is past a limit.
fn take_event(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    event: ReplyEvent,
) -> Result<Touched, Failure> {
    let Some(index) = turn.reply_index(thread) else { return Ok(Touched::Nothing) };
    // After a replay turns out to be another turn's, the rest of its events mean nothing here.
    if !matches!(turn.live.phase, Phase::Listening(_) | Phase::Draining(_) | Phase::Lingering(_)) {
        return Ok(Touched::Nothing);
    }
    let (reply, is_running) = (&mut thread.messages[index], turn.is_running());
    match event {
        ReplyEvent::Start { message_id } => match &mut turn.live.replay {
            Some(replay) => replay.start(message_id),
            None => name_reply(env, thread, turn, message_id.as_deref().unwrap_or_default()),
        },
        ReplyEvent::Segment { index: segment, total, text } if is_running => {
            if !segments::add(reply, env.settings(), segment, total, text.into_text())? {
                lose_event(env, thread, turn, "a segment's index is past its total");
            } else if reply.shown().is_some() {
                return Ok(Touched::Reply(index));
            }
        }
        ReplyEvent::Finish(ending) if is_running => {
            let replayed = turn.live.replay.as_deref_mut().map(Replay::body_mut);
            check_ending(env.settings(), replayed.unwrap_or(reply.body_mut()), &ending)?;
            finish(env, thread, turn, ending);
        }
        ReplyEvent::Done => {
            if is_running && is_between_parts(thread, turn) {
                finish(env, thread, turn, Ending::default());
            }
        }
        ReplyEvent::Error { message } => fail(env, thread, turn, message),
        ReplyEvent::Retract {} => {
            turn.drop_feed(env);
            turn.close(env, thread);
            thread.withhold(env, index);
        }
        ReplyEvent::Summary(summary) => sum_up(env, thread, turn, index, summary),
        // A replay may be another turn's.
        ReplyEvent::TurnKey(key) if turn.live.replay.is_none() => {
            if reply.header().turn_key.is_none() {
                reply.set_turn_key(Some(key.into()));
            }
        }
        ReplyEvent::OtherFormat(problem) => {
            return Err(Failure::new(Code::InvalidResponse, problem));
        }
        ReplyEvent::Unreadable(problem) => lose_event(env, thread, turn, &problem),
        ReplyEvent::Oversized => env.settings().check(Limit::EventBytes, usize::MAX)?,
        content => return take_content(env, thread, turn, index, content),
    }
    Ok(Touched::Anything)
}

fn take_content(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    index: usize,
    event: ReplyEvent,
) -> Result<Touched, Failure> {
    if let ReplyEvent::Part { part, .. } = &event
        && part.string("type").is_some_and(|kind| kind.starts_with("data-"))
    {
        hear_data(env, thread, turn, index, part);
        if part.is_true("transient") {
            return Ok(Touched::Nothing);
        }
    }
    let (live, reply) = (&mut turn.live, &mut thread.messages[index]);
    if let Some(replay) = &mut live.replay
        && !replay.lacks_call_of(&event, reply)
    {
        return replay.take(env.settings(), event).map(|()| Touched::Nothing);
    }
    live.setbacks = 0;
    live.assembler.set_floor(reply.header().tools.kept);
    live.assembler.apply(env.settings(), reply.body_mut(), event)?;
    Ok(Touched::Reply(index))
}

fn lose_event(env: &mut Env, thread: &mut Thread, turn: &mut Turn, problem: &str) {
    if !std::mem::replace(&mut turn.live.has_gap, true) || !thread.error.has_turn_failed() {
        let message = format!("An event of the reply could not be read, as {problem}");
        thread.error.report(env, Operation::Turn, Failure::new(Code::InvalidResponse, message));
    }
}

/// A regenerated reply takes its place only once there is something to show.
fn reveal(thread: &mut Thread, turn: &Turn) {
    if let Some(index) = turn.reply_index(thread)
        && !thread.messages[index].body().is_blank()
        && turn.is_running()
        && !turn.record.is_unproven
    {
        thread.messages.supersede(index);
    }
}
