//! The server's answers to starting a turn, resuming it, and asking a second store for its reply.

use super::ending::{conclude, refuse};
use super::feeding::open;
use super::finishing::exceed;
use super::probing::{check_store, has_more, interrupt, set_back};
use super::state::{Finding, Phase, Turn};
use super::streams::Opened;
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Save, save, verdict};
use crate::machine::protocol::{Answer, Code, Failure, RequestId, TurnKey};
use crate::machine::reply::check_copy;
use crate::machine::rows::Row;
use crate::machine::thread::{Cause, Delivery, Thread};

pub(super) fn take_answer(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    request: RequestId,
    answer: Result<Answer, Failure>,
) {
    let phase = std::mem::take(&mut turn.live.phase);
    // A start that is refused is an error, and a server need not offer a probe.
    let is_setback = |failure: &Failure| match phase {
        Phase::Starting(_) => failure.code == Code::Unknown,
        _ => failure.code != Code::Unsupported,
    };
    if let Err(failure) = &answer
        && is_setback(failure)
    {
        turn.notify_of_break(env, thread, failure);
    }
    match phase {
        Phase::Starting(_) => start_answered(env, thread, turn, request, answer),
        Phase::Resuming(_) => resume_answered(env, thread, turn, request, answer),
        _ => recovery_answered(env, thread, turn, answer),
    }
}

fn start_answered(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    request: RequestId,
    answer: Result<Answer, Failure>,
) {
    let live = &mut turn.live;
    match answer.map(|answer| Opened::read(&answer, request)) {
        Ok(opened) => {
            turn.record.is_unproven = false;
            open(env, thread, turn, opened.unwrap_or_default(), false);
        }
        Err(failure) if failure.code == Code::Unknown => {
            if env.spend_attempt(&mut live.setbacks) && env.policy().deduplicates_turns {
                live.resend_at = env.backoff(live.setbacks, Some(&failure));
            } else {
                live.phase = Phase::ProbeDue(0);
                live.has_gap = true;
                live.cause = Some(failure);
            }
        }
        Err(failure) => {
            note_refusal(thread, turn, &failure);
            refuse(env, thread, turn, failure);
        }
    }
}

/// Remembers what the server has said of the prompt, for the requests that follow.
fn note_refusal(thread: &mut Thread, turn: &Turn, failure: &Failure) {
    let Some(index) = turn.prompt_index(thread).filter(|_| turn.record.cause == Cause::Prompt)
    else {
        return;
    };
    let prompt = &mut thread.messages[index];
    if failure.has_truncated == Some(true) {
        prompt.note_truncation();
    }
    let is_final = failure.code == Code::Permanent || failure.is_denial();
    if is_final || turn.live.was_refused {
        prompt.set_refused(true);
    }
    // It was turned away, so no row can have come of it.
    if turn.live.is_first_sending && (is_final || failure.code == Code::Auth) {
        save::recall_sending(prompt);
    }
    if !is_final {
        return;
    }
    // Unsent prompts went along with it, and any of them may be the one at fault.
    for earlier in (0..index).rev() {
        let message = &mut thread.messages[earlier];
        if message.is_visible() && (message.is_reply() || message.is_delivered()) {
            break;
        }
        if message.is_visible() && message.save() == Save::Waiting {
            message.set_refused(true);
            if !message.is_unsent() {
                message.mark_unsent(&failure.message);
            }
        }
    }
}

/// The answer to the start of a turn that has been stopped since, which may name the turn.
pub(super) fn take_late_answer(
    thread: &mut Thread,
    request: RequestId,
    answer: Result<Answer, Failure>,
) {
    let key = answer.ok().and_then(|answer| Opened::read(&answer, request)?.key);
    if let Some(reply) = thread.pending.start_answered(request, key.as_ref()) {
        thread.past_turns.remember_ended(key.as_ref());
        if let Some(reply) = thread.messages.find_mut(reply) {
            reply.set_turn_key(key);
        }
    }
}

fn resume_answered(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    request: RequestId,
    answer: Result<Answer, Failure>,
) {
    let is_other_turn = |key: &TurnKey| match turn.key(thread) {
        Some(ours) => ours != key,
        None => thread.messages.index_with_key(key).is_some(),
    };
    let finding = match answer.map(|answer| Opened::read(&answer, request)) {
        Ok(Some(opened)) if opened.key.as_ref().is_some_and(is_other_turn) => Finding::AnotherRuns,
        Ok(Some(opened)) => return open(env, thread, turn, opened, true),
        Ok(None) => Finding::NothingRuns,
        Err(failure) if failure.code == Code::Unsupported => Finding::NoWord,
        Err(failure) => Finding::Failed(failure),
    };
    thread.requests.hang_up(env, request);
    check_store(env, thread, turn, finding);
}

/// A copy from a second store supplies text. It confirms nothing.
fn recovery_answered(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    answer: Result<Answer, Failure>,
) {
    let has_attempts_left = turn.live.setbacks + 1 < env.settings().max_attempts;
    let copy = match answer {
        Err(failure) if failure.may_pass() && has_attempts_left => {
            return set_back(env, thread, turn, Some(failure));
        }
        Err(_) => return interrupt(env, thread, turn),
        Ok(answer) => Row::parse(&answer.value),
    };
    let (Ok(copy), Some(reply)) = (&copy, turn.reply_mut(thread)) else {
        return interrupt(env, thread, turn);
    };
    // An open stream would say again what an unfinished copy had added.
    let beats_stream =
        !turn.has_living_stream() || (copy.outcome() == Outcome::Complete && has_more(copy, reply));
    if copy.content.is_blank() || !beats_stream {
        return interrupt(env, thread, turn);
    }
    turn.record.delivery = Delivery::Accepted;
    if let Err(failure) = check_copy(env.settings(), copy) {
        turn.live.replay = None;
        return exceed(env, thread, turn, failure);
    }
    let outcome = verdict::take_copy(reply, copy);
    if outcome == Outcome::Interrupted {
        return interrupt(env, thread, turn);
    }
    turn.drop_feed(env);
    conclude(env, thread, turn, outcome);
}
