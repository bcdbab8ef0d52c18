//! What the end of a turn does to its messages, and how that is undone if it runs after all.

use super::state::{Live, Phase, Turn};
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{STOPPED_UNSENT, TurnEnd, calls, save};
use crate::machine::protocol::{Failure, Operation};
use crate::machine::reply::Assembler;
use crate::machine::thread::{Cause, Delivery, Task, Thread};

/// Ends generation for the user. What remains is to get the reply into the store.
pub(super) fn conclude(env: &mut Env, thread: &mut Thread, turn: &mut Turn, outcome: Outcome) {
    turn.drop_standby(env);
    let phase = match turn.live.feed {
        Some(_) => Phase::Draining(env.steady() + env.settings().absent_span_ms),
        None => Phase::Over,
    };
    turn.set_phase(env, thread, phase);
    let Some(index) = turn.reply_index(thread) else { return };
    let began = turn.record.began;
    if let Some(prompt) = turn.prompt_mut(thread) {
        save::note_turn_end(prompt, env, began);
    }
    let reply = &mut thread.messages[index];
    save::note_turn_end(reply, env, began);
    reply.end(outcome);
    let is_unproven = std::mem::take(&mut turn.record.is_unproven);
    if outcome == Outcome::Complete && !reply.body().is_blank() {
        if std::mem::take(&mut turn.live.was_broken) {
            env.recovered(Operation::Turn, Some(reply.id()));
        }
        match is_unproven {
            true => thread.messages.release_replaced(index),
            false => thread.messages.supersede(index),
        }
    } else {
        thread.messages.reinstate_replaced(env, index);
    }
    let reply = &mut thread.messages[index];
    if is_unproven || turn.record.is_presumed {
        reply.renounce_turn(is_unproven);
    }
    let has_arrived = turn.record.delivery == Delivery::Accepted;
    let is_asked = thread.host.callbacks().continuing;
    calls::await_answers(
        reply,
        TurnEnd { options: &turn.record.options, began, has_arrived, is_asked },
    );
    turn.live.is_finish_due = true;
}

/// The server or the user has ended it, so no later push may bring it back.
pub(super) fn end_for_good(env: &mut Env, thread: &mut Thread, turn: &mut Turn, outcome: Outcome) {
    let key = turn.key(thread).cloned();
    thread.past_turns.remember_ended(key.as_ref());
    conclude(env, thread, turn, outcome);
}

/// The server has not said that the turn is over, so it may yet store its messages itself.
pub(super) fn leave_running(env: &Env, thread: &mut Thread, turn: &Turn) {
    thread.past_turns.set_abandoned_at(env.policy().overwrites_history.then_some(env.now()));
    if let Some(prompt) = turn.prompt_mut(thread) {
        save::wait_for_server(prompt);
    }
    if let Some(reply) = turn.reply_mut(thread) {
        save::wait_for_server(reply);
    }
}

/// The turn has not started, and will not unless the user says so.
pub(super) fn refuse(env: &mut Env, thread: &mut Thread, turn: &mut Turn, failure: Failure) {
    turn.drop_feed(env);
    conclude(env, thread, turn, Outcome::Failed);
    park(thread, turn, &failure.message);
    thread.error.report(env, Operation::Turn, failure);
}

/// Keeps an ended turn for a retry of its prompt.
pub(super) fn park(thread: &mut Thread, turn: &mut Turn, reason: &str) {
    if turn.record.cause == Cause::Prompt
        && let Some(prompt) = turn.prompt_mut(thread).filter(|prompt| !prompt.is_deleted())
    {
        prompt.mark_unsent(reason);
        if !prompt.save_record().sent_to_server {
            save::restart(prompt);
        }
        turn.record.delivery = Delivery::Parked;
        turn.live = Live::default();
    }
}

/// A parked turn did start after all.
pub(super) fn unpark(thread: &mut Thread, turn: &mut Turn) {
    if let Some(prompt) = turn.prompt_mut(thread) {
        prompt.clear_unsent();
    }
    turn.record.delivery = Delivery::Accepted;
    thread.error.clear(Operation::Turn);
}

/// A turn that was given up is running after all.
pub(super) fn revive(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    let Some(reply) = turn.reply_mut(thread) else { return };
    reply.resume();
    turn.live.claims_reply = true;
    if turn.is_parked() {
        unpark(thread, turn);
    }
    thread.error.clear(Operation::Turn);
    if turn.live.feed.is_none() {
        turn.live.assembler = Assembler::default();
    }
    turn.listen(env, thread);
}

/// The user stops it.
pub(super) fn stop(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    if turn.is_stalled() {
        cancel(env, thread, turn);
        turn.close(env, thread);
    }
    if !turn.is_running() {
        return;
    }
    let is_unsent = turn.is_unsent(thread);
    if !is_unsent {
        cancel(env, thread, turn);
    }
    turn.drop_feed(env);
    end_for_good(env, thread, turn, Outcome::Stopped);
    if !is_unsent {
        return leave_running(env, thread, turn);
    }
    // Its start never left the page, so no row of its prompt can have come of it.
    if turn.live.is_first_sending
        && let Some(prompt) = turn.prompt_mut(thread)
    {
        save::recall_sending(prompt);
    }
    park(thread, turn, STOPPED_UNSENT);
}

/// Asks the server to stop it, if the backend can.
pub(super) fn cancel(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    if !env.policy().can_stop {
        return;
    }
    let last_prompt =
        || thread.messages.iter().rfind(|message| message.is_confirmed() && !message.is_reply());
    let task = Task::Cancel {
        turn_id: (turn.record.cause != Cause::Found).then(|| turn.record.id.clone()),
        turn_key: turn.key(thread).cloned(),
        prompt: turn.prompt(thread).or_else(last_prompt).map(|prompt| prompt.store_id().into()),
        reply: turn.record.reply.clone(),
    };
    thread.pending.add(env, task);
    // A backend that names its turns ignores this abort, and answers with the name to cancel.
    if let Phase::Starting(start) = turn.live.phase {
        thread.requests.abort(env, start);
        turn.live.phase = Phase::Idle;
        thread.pending.await_start(thread.requests.has_sent(start).then_some(start));
    }
}
