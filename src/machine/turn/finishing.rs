//! The events that end a turn: its end marker, an error, or one that is past a limit.

use super::ending::{cancel, end_for_good, leave_running, revive};
use super::replaying::{follow_replay, settle_tail};
use super::state::Turn;
use crate::content::{Fragment, Json, Outcome, has_same_letters, without_whitespace};
use crate::machine::env::Env;
use crate::machine::model::{Message, segments};
use crate::machine::protocol::{Code, Failure, NoticeKind, Operation};
use crate::machine::thread::{Cause, Thread};
use crate::stream::Ending;

pub(super) fn finish(env: &mut Env, thread: &mut Thread, turn: &mut Turn, ending: Ending) {
    let mut outcome = match ending.outcome {
        Some(outcome @ (Outcome::Interrupted | Outcome::Stopped | Outcome::Failed)) => outcome,
        _ => Outcome::Complete,
    };
    let Some(index) = reply_to_end(env, thread, turn, outcome == Outcome::Complete) else { return };
    let (reply, live) = (&mut thread.messages[index], &turn.live);
    if let Some(total) = ending.segment_total {
        segments::announce(reply, total);
    }
    let has_all_text = match &reply.header().segments {
        Some(segments) => {
            segments.have_all_arrived() || (live.assembler.has_text() && !live.has_gap)
        }
        None => !live.has_gap,
    };
    match ending.text.map(Fragment::into_text).filter(|text| !text.trim().is_empty()) {
        Some(text) => {
            take_whole_text(reply, text);
            thread.error.clear(Operation::Turn);
        }
        None if outcome == Outcome::Complete && !has_all_text => outcome = Outcome::Interrupted,
        None => {}
    }
    if outcome == Outcome::Complete && reply.header().tools.has_hole {
        outcome = Outcome::Interrupted;
    }
    match outcome {
        Outcome::Failed => return fail(env, thread, turn, String::new()),
        Outcome::Interrupted if !reply.body().is_blank() => {
            env.notify(NoticeKind::Interrupted, reply.id())
        }
        _ => {}
    }
    end_for_good(env, thread, turn, outcome);
}

/// The text may be that of the whole reply, or only of its last turn.
fn take_whole_text(reply: &mut Message, mut text: String) {
    let body = reply.body();
    let kept = body.text_before(reply.header().tools.kept);
    // The store may have rewritten what the earlier turns said.
    let is_whole = text.starts_with(&kept)
        || reply.header().received.as_ref().is_some_and(|received| text.starts_with(received))
        || has_same_letters(&text, &body.text());
    if !is_whole {
        text.insert_str(0, &kept);
    }
    let is_one_part = body.parts.iter().filter(|part| part.is_text()).count() == 1;
    if without_whitespace(&text) != body.text_without_whitespace()
        || (is_one_part && text != body.text())
    {
        reply.body_mut().set_text(text);
    }
}

pub(super) fn fail(env: &mut Env, thread: &mut Thread, turn: &mut Turn, mut message: String) {
    if message.is_empty() {
        message.push_str("The server could not finish the reply.");
    }
    let failure = Failure::new(Code::Generation, message);
    // The reply is whole, and what failed came after it, as the server's own save does.
    if turn.reply(thread).is_some_and(|reply| reply.outcome() == Outcome::Complete) {
        return thread.error.report(env, Operation::Turn, failure);
    }
    let Some(index) = reply_to_end(env, thread, turn, false) else { return };
    if turn.record.cause != Cause::Found || !thread.messages[index].body().is_blank() {
        thread.error.report(env, Operation::Turn, failure);
    }
    end_for_good(env, thread, turn, Outcome::Failed);
}

/// The reply that a terminal event ends. A replay's may be of another turn, or of none.
fn reply_to_end(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    is_complete: bool,
) -> Option<usize> {
    follow_replay(env, thread, turn, is_complete);
    let index = turn.reply_index(thread).filter(|_| turn.is_listening())?;
    let is_stale = turn
        .live
        .replay
        .as_ref()
        .is_some_and(|replay| replay.is_stale(thread.messages[index].body()));
    if is_stale && turn.fall_back_and_check(env, thread) {
        return None;
    }
    settle_tail(env, thread, turn);
    Some(index)
}

/// A turn that made nothing has no message to show its finish reason, unless that is no news.
pub(super) fn sum_up(env: &mut Env, thread: &mut Thread, turn: &Turn, index: usize, summary: Json) {
    let reason = summary.object().and_then(|summary| summary.string("finishReason"));
    let reason =
        reason.filter(|reason| !["stop", "tool-calls", "unknown"].contains(&reason.as_str()));
    let reply = &mut thread.messages[index];
    reply.set_summary(summary);
    let is_empty = reply.outcome() == Outcome::Complete && reply.is_untouched();
    if let Some(reason) = reason
        && is_empty
        && turn.record.cause != Cause::Found
        && !thread.error.has_turn_failed()
    {
        let problem = format!("The model gave no reply. Its finish reason was '{reason}'.");
        thread.error.report(env, Operation::Turn, Failure::new(Code::Generation, problem));
    }
}

/// Ends a turn that is past a limit, since asking for it again would only bring the same.
pub(super) fn exceed(env: &mut Env, thread: &mut Thread, turn: &mut Turn, failure: Failure) {
    if turn.live.replay.is_some() && turn.is_running() {
        // The replay may have more text than the screen, or be another turn's.
        follow_replay(env, thread, turn, false);
        if !turn.is_listening() {
            return;
        }
    }
    if !turn.is_running() {
        revive(env, thread, turn);
    }
    cancel(env, thread, turn);
    turn.drop_feed(env);
    turn.live.replay = None;
    thread.error.report(env, Operation::Turn, failure);
    end_for_good(env, thread, turn, Outcome::Failed);
    leave_running(env, thread, turn);
}
