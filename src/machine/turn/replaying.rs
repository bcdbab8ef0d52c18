//! Putting a replay on screen once it has caught up, or dropping it if it is another turn's.

use super::ending::{conclude, end_for_good, leave_running, revive};
use super::probing::check_store;
use super::state::{Finding, Phase, Turn};
use crate::content::{Object, Outcome};
use crate::machine::env::Env;
use crate::machine::model::call_progress;
use crate::machine::protocol::Callback;
use crate::machine::reply::{Judgement, judge_found, judge_resumed, keep_tail};
use crate::machine::thread::{Cause, Thread, Touched};
use crate::stream::Format;

/// `is_finished` says that the replay has reached a complete end, so it will get no further.
pub(super) fn follow_replay(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    is_finished: bool,
) -> Touched {
    let is_running = turn.is_running();
    let Some(replay) = turn.live.replay.as_mut().filter(|_| is_running) else {
        return Touched::Nothing;
    };
    let Some(reply) = thread.messages.find(&turn.record.reply) else { return Touched::Nothing };
    let is_identified = replay.is_identified();
    let is_unknown = reply.header().row_id.is_none() && !is_identified;
    let is_new = turn.record.cause == Cause::Found && reply.is_placeholder() && is_unknown;
    let judgement = if is_new {
        judge_found(&thread.messages, replay, is_finished)
    } else {
        judge_resumed(&thread.messages, replay, reply, is_finished)
    };
    let is_further = replay.lead_over(reply.body()).is_gt()
        || call_progress(replay.body()) > call_progress(reply.body());
    let judgement = match judgement {
        Judgement::CaughtUp if turn.live.standby.is_some() && !is_further && !is_finished => {
            Judgement::Undecided
        }
        judgement => judgement,
    };
    let is_partial = replay.set_compared(matches!(judgement, Judgement::Undecided));
    match judgement {
        Judgement::Undecided => return Touched::Nothing,
        // Earlier parts may have changed too, so a decision rests on all of the text.
        _ if is_partial => return follow_replay(env, thread, turn, is_finished),
        Judgement::CaughtUp => catch_up(env, thread, turn),
        Judgement::Continues(earlier) => {
            let id = thread.messages[earlier].id().clone();
            thread.messages.remove(&std::mem::replace(&mut turn.record.reply, id));
            revive(env, thread, turn);
            // It was built without the parts that it goes on from, so it has to be told again.
            if turn.reply(thread).is_some_and(|reply| reply.header().tools.kept > 0) {
                turn.drop_feed(env);
                turn.live.replay = None;
                turn.live.phase = Phase::ProbeDue(0);
            }
            follow_replay(env, thread, turn, is_finished);
        }
        Judgement::Foreign if turn.fall_back_and_check(env, thread) => {}
        Judgement::Foreign => {
            turn.drop_feed(env);
            turn.live.replay = None;
            if is_new {
                conclude(env, thread, turn, Outcome::Complete);
            } else {
                if let Some(reply) = turn.reply_mut(thread).filter(|_| !is_identified) {
                    reply.set_turn_key(None);
                }
                check_store(env, thread, turn, Finding::AnotherRuns);
            }
        }
    }
    Touched::Anything
}

fn catch_up(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    let (Some(mut replay), Some(index)) = (turn.live.replay.take(), turn.reply_index(thread))
    else {
        return;
    };
    turn.drop_standby(env);
    let reply = &thread.messages[index];
    turn.live.has_gap |= replay.is_tail() && reply.is_untouched();
    if replay.lead_over(reply.body()).is_gt() {
        turn.live.setbacks = 0;
    }
    if let Some(id) = replay.message_id() {
        let is_named = reply.is_called(id);
        turn.record.is_presumed &= !is_named;
        turn.record.is_unproven &= !is_named;
        name_reply(env, thread, turn, id);
    }
    if turn.is_listening() {
        turn.live.repeated_data =
            replay.hand_over(&mut thread.messages[index], &mut turn.live.assembler);
        for chunk in replay.data() {
            hear_data(env, thread, turn, index, chunk);
        }
    }
}

/// Settles a replay that has ended without catching up.
pub(super) fn settle_tail(env: &Env, thread: &mut Thread, turn: &mut Turn) {
    let Some(reply) = turn.reply_mut(thread) else { return };
    let Some(replay) = turn.live.replay.take_if(|replay| replay.lacks_head_of(reply.body())) else {
        return;
    };
    turn.live.has_gap = true;
    let server_writes = env.policy().replies.server_writes();
    keep_tail(reply, &replay, server_writes);
    if server_writes {
        leave_running(env, thread, turn);
    }
}

/// Hands a data chunk to the host. A replay tells the same ones again, and may be another turn's.
pub(super) fn hear_data(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    reply: usize,
    chunk: &Object,
) {
    let live = &mut turn.live;
    match &mut live.replay {
        // An agent's state goes back with the next run, whether or not the app listens.
        _ if !thread.host.callbacks().data && env.policy().format != Format::AgUi => {}
        Some(replay) => replay.hold_data(chunk, env.settings().max_held_events),
        None if live.repeated_data > 0 => live.repeated_data -= 1,
        None => {
            thread.messages[reply].count_data_told();
            env.call_back(Callback::Data(chunk.clone()));
        }
    }
}

/// Gives the reply the server's id: as its own if it is not yet on screen, else as its row's.
pub(super) fn name_reply(env: &mut Env, thread: &mut Thread, turn: &mut Turn, id: &str) {
    let Some(index) = turn.reply_index(thread) else { return };
    let reply = &thread.messages[index];
    if id.is_empty() || reply.header().row_id.is_some() {
        return;
    }
    let namesake = thread.messages.named(id).filter(|other| other.id() != reply.id());
    let is_reused = namesake.is_some_and(|old| reply.header().replaces.contains(old.id()));
    if namesake.is_some() && !is_reused {
        if turn.record.cause == Cause::Found && reply.is_placeholder() {
            turn.drop_feed(env);
            end_for_good(env, thread, turn, Outcome::Complete);
        }
        return;
    }
    turn.record.is_unproven &= !is_reused;
    if reply.is_placeholder() && !is_reused {
        turn.record.reply = id.into();
        thread.messages.rename(index, &turn.record.reply);
    }
    thread.messages[index].set_row_id(id.into());
}
