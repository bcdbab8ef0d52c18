//! Asking the server what became of a turn: resume it, else read the store, else try a second one.

use super::ending::{conclude, leave_running, park};
use super::state::{Finding, Phase, Turn};
use crate::content::Outcome;
use crate::machine::env::{Env, Link};
use crate::machine::model::{Message, call_progress, calls};
use crate::machine::protocol::{Code, Failure, NoticeKind, Operation, Request, Settings};
use crate::machine::rows::Row;
use crate::machine::thread::{Cause, Delivery, Purpose, Thread};

pub(super) fn advance_probe(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    if !thread.can_ask_server(env) {
        return;
    }
    let live = &turn.live;
    let poll = env.policy().poll_every_ms.filter(|_| live.feed.is_none());
    // A resumed stream replays the whole reply, so a turn that pauses often gets longer each time.
    let Settings { silence_ms, longest_turn_ms, .. } = *env.settings();
    let patience =
        poll.unwrap_or((silence_ms << live.silences.min(8)).min(longest_turn_ms).max(silence_ms));
    let may_be_over = env.policy().has_store && turn.is_resumed();
    match live.phase {
        Phase::Listening(since) if env.reached(since.max(live.heard) + patience) => {
            if poll.is_none() {
                let silence = Failure::new(Code::Unknown, "The stream has gone silent.");
                turn.notify_of_break(env, thread, &silence);
                turn.live.silences +=
                    u32::from(turn.live.feed.is_some() && env.policy().can_resume);
            }
            probe(env, thread, turn);
            // The room may be silent because joining it failed.
            if poll.is_none() {
                thread.room.want_join();
            }
            thread.join_room(env);
        }
        Phase::Listening(since) if may_be_over && env.reached(since.max(live.told) + patience) => {
            check_store(env, thread, turn, Finding::NoWord);
        }
        Phase::ProbeDue(due) if env.reached(due) => probe(env, thread, turn),
        Phase::Surveying(read) if thread.reads.has_ended(read) => {
            if turn.has_later_prompt(thread) {
                check_store(env, thread, turn, Finding::AnotherRuns);
            } else {
                resume(env, thread, turn);
            }
        }
        Phase::Checking(read, ref finding) if thread.reads.has_ended(read) => {
            let finding = finding.clone();
            weigh_finding(env, thread, turn, finding);
        }
        _ => {}
    }
}

fn probe(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    let Some(reply) = turn.reply(thread) else { return };
    let is_anonymous = reply.header().row_id.is_none() && reply.header().turn_key.is_none();
    if !env.policy().can_resume {
        check_store(env, thread, turn, Finding::NoWord);
    } else if is_anonymous && reply.body().is_blank() && env.policy().has_store {
        turn.live.phase = Phase::Surveying(thread.read_recent(env));
    } else {
        resume(env, thread, turn);
    }
}

fn resume(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    let request = Request::ResumeTurn { turn_key: turn.key(thread).map(String::from) };
    turn.live.phase = Phase::Resuming(thread.request(env, Purpose::Probe, request));
}

pub(super) fn check_store(env: &mut Env, thread: &mut Thread, turn: &mut Turn, finding: Finding) {
    let read = thread.read_recent(env);
    turn.set_phase(env, thread, Phase::Checking(read, finding));
    // With no store there is no read to wait for.
    advance_probe(env, thread, turn);
}

/// While a stream may be alive, a row that has no more than we do may be only a checkpoint.
pub(super) fn may_end_by_read(turn: &Turn, reply: &Message, number: u32, row: &Row) -> bool {
    match &turn.live.phase {
        // Its calls have been answered elsewhere, and must not be answered again. Or the store has
        // more of a reply that was cut, which the history would overwrite.
        Phase::Idle | Phase::Preparing(_) if turn.record.cause == Cause::Continue => {
            call_progress(&row.content) > call_progress(reply.body())
                || (reply.header().tools.was_cut && has_more(row, reply))
        }
        _ if calls::is_still_to_go_on_in(reply, &row.content) => false,
        Phase::Checking(read, _) if *read > number => false,
        Phase::Surveying(_) => *reply.id() == *row.content.id,
        Phase::Checking(..) => !turn.has_living_stream() || has_more(row, reply),
        _ => false,
    }
}

pub(super) fn has_more(row: &Row, reply: &Message) -> bool {
    row.content.text_without_whitespace().len() > reply.body().text_without_whitespace().len()
}

fn was_heard_lately(env: &Env, turn: &Turn) -> bool {
    env.steady() - turn.live.heard < env.settings().longest_turn_ms
}

/// The store does not hold the finished reply either.
fn weigh_finding(env: &mut Env, thread: &mut Thread, turn: &mut Turn, finding: Finding) {
    if is_phantom(thread, turn) {
        turn.drop_feed(env);
        return conclude(env, thread, turn, Outcome::Interrupted);
    }
    let may_hear_more =
        (turn.live.feed.is_some() || env.link() != Link::Unused) && was_heard_lately(env, turn);
    match finding {
        Finding::Failed(failure) if failure.may_pass() && !may_hear_more => {
            return set_back(env, thread, turn, Some(failure));
        }
        Finding::NoWord | Finding::Failed(_) if may_hear_more => {
            return listen_on(env, thread, turn);
        }
        Finding::Failed(failure) => turn.live.cause = Some(failure),
        Finding::AnotherRuns => thread.room.set_wants_discovery(true),
        Finding::NothingRuns | Finding::NoWord => {}
    }
    recover(env, thread, turn);
}

/// Whether it was found running, has said nothing since, and has no prompt to answer.
fn is_phantom(thread: &Thread, turn: &Turn) -> bool {
    let reply = turn.reply_index(thread).unwrap_or_default();
    let previous = thread.messages[..reply].iter().rfind(|message| message.is_visible());
    turn.record.cause == Cause::Found
        && turn.live.feed.is_some()
        && !turn.has_living_stream()
        && thread.messages.get(reply).is_some_and(Message::is_placeholder)
        && previous.is_none_or(Message::is_reply)
}

fn listen_on(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    turn.live.phase = Phase::Listening(env.steady());
    advance_probe(env, thread, turn);
}

/// Probes again: at once the first time, then with backoff, and not for ever.
pub(super) fn set_back(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    failure: Option<Failure>,
) {
    let live = &mut turn.live;
    let may_retry = env.spend_attempt(&mut live.setbacks);
    let due = match (live.setbacks, &failure) {
        (..=1, None) => 0,
        (setbacks, failure) => env.backoff(setbacks, failure.as_ref()),
    };
    match (may_retry, failure) {
        (true, _) => {
            live.phase = Phase::ProbeDue(due);
            env.reached(due);
        }
        (false, None) => check_store(env, thread, turn, Finding::NoWord),
        (false, failure) => {
            live.cause = failure;
            recover(env, thread, turn);
        }
    }
}

fn recover(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    if !env.policy().can_recover {
        return interrupt(env, thread, turn);
    }
    let prompt = turn.prompt(thread).map(Message::to_row);
    let request = Request::RecoverReply { turn_key: turn.key(thread).map(String::from), prompt };
    turn.live.phase = Phase::Recovering(thread.request(env, Purpose::Probe, request));
}

/// Nothing has been found. That says less than a stream which is open.
pub(super) fn interrupt(env: &mut Env, thread: &mut Thread, turn: &mut Turn) {
    let Some(reply) = turn.reply(thread) else { return };
    let cause = turn.live.cause.take();
    if turn.live.feed.is_some() && was_heard_lately(env, turn) {
        return listen_on(env, thread, turn);
    }
    turn.fall_back(env);
    // Ending the reply closes its parts, and a read may add to it.
    if turn.live.feed.is_some() {
        turn.go_on_off_screen(reply);
    }
    let is_blank = reply.is_untouched();
    let has_arrived = turn.record.delivery == Delivery::Accepted
        || (env.policy().prompts.server_writes()
            && turn.prompt(thread).is_some_and(Message::is_confirmed));
    conclude(env, thread, turn, Outcome::Interrupted);
    turn.live.was_broken = true;
    leave_running(env, thread, turn);
    if turn.live.feed.is_some() {
        turn.live.phase = Phase::Stalled(env.steady());
    }
    if !is_blank {
        let reply = Some(&turn.record.reply);
        return env.notify_of(NoticeKind::Interrupted, Operation::Turn, reply, cause.as_ref());
    }
    // An event that could not be read has already been reported, and says more.
    if turn.record.cause == Cause::Found || (has_arrived && thread.error.has_turn_failed()) {
        return;
    }
    let (code, problem) = match has_arrived {
        true => (Code::Interrupted, "The reply was cut off before any of it arrived."),
        false => (Code::Unknown, "It is not known whether the server got this message."),
    };
    let failure = match cause {
        Some(cause) => cause.causing(problem).with_code(code),
        None => Failure::new(code, problem),
    };
    if !has_arrived {
        park(thread, turn, &failure.message);
    }
    thread.error.report(env, Operation::Turn, failure);
}

/// The page is visible again, or has its connection back.
pub(super) fn wake_turn(env: &mut Env, thread: &mut Thread, turn: &mut Turn, wake: Wake) {
    let lately = env.steady() - env.settings().absent_span_ms;
    let live = &mut turn.live;
    live.resend_at = 0;
    // Pushes that were sent while the link was down are gone, and only numbers show how many.
    let is_uncounted = live.next_seq == 0 && !turn.record.is_queued();
    live.has_gap |= wake == Wake::Connected && is_uncounted;
    match live.phase {
        Phase::Preparing(_) if wake != Wake::Visible => live.phase = Phase::Idle,
        Phase::Listening(_) if wake == Wake::Visible && live.heard > lately => {}
        Phase::Listening(_) | Phase::ProbeDue(_) => live.phase = Phase::ProbeDue(0),
        _ if live.phase.is_probing() && wake != Wake::Visible => {
            turn.set_phase(env, thread, Phase::ProbeDue(0))
        }
        _ => {}
    }
}

/// Why work that was waiting is to be tried again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wake {
    Online,
    Connected,
    Visible,
}
