//! Starting a turn, once all that it depends on is in place.

use super::ending::{conclude, refuse};
use super::history::history;
use super::kind::Kind;
use super::state::{Phase, Turn};
use crate::content::Outcome;
use crate::machine::env::{Env, Link};
use crate::machine::model::{Message, ReadDepth, Save, ids_of, save};
use crate::machine::protocol::{Code, Failure, MessageId, Millis, Operation, Request, Trigger};
use crate::machine::thread::{Cause, Delivery, Purpose, Thread};

const LINK_WAIT_MS: Millis = 30_000;

/// For a turn that no other is in the way of. Returns the messages that its start has carried.
pub(super) fn advance_start(env: &mut Env, thread: &mut Thread, turn: &mut Turn) -> Vec<MessageId> {
    match is_due(env, thread, turn) {
        Ok(true) => return start(env, thread, turn),
        Ok(false) => {}
        Err(failure) => refuse(env, thread, turn, failure),
    }
    Vec::new()
}

fn is_due(env: &mut Env, thread: &mut Thread, turn: &mut Turn) -> Result<bool, Failure> {
    if env.is_too_old(turn.record.began) {
        return Err(Failure::new(
            Code::Interrupted,
            "This message is too old to be sent without asking.",
        ));
    }
    if !thread.can_ask_server(env) || !thread.contact.is_sure(env) {
        return Ok(false);
    }
    // The old line has to be in the store before the turn is.
    if (undo_refused_edit(env, thread, turn) && env.policy().has_store)
        || !is_ready(env, thread, turn)?
    {
        return Ok(false);
    }
    // It would replace turns that the user had not seen when asking for it.
    if turn.record.cause != Cause::Prompt && turn.is_unsent(thread) && turn.has_later_prompt(thread)
    {
        return Err(Failure::new(
            Code::Permanent,
            "The thread has gone on elsewhere, and this would erase that.",
        ));
    }
    if is_answered_already(thread, turn) {
        conclude(env, thread, turn, Outcome::Complete);
        return Ok(false);
    }
    // With no link the reply would not be seen live, but a probe would still find it.
    let link_wait = LINK_WAIT_MS.min(env.settings().request_timeout_ms);
    Ok(env.reached(match env.link() {
        Link::Down => turn.live.resend_at.max(turn.record.began.steady + link_wait),
        _ => turn.live.resend_at,
    }))
}

/// Whether an earlier page sent it while the journal was failing, as the store shows.
fn is_answered_already(thread: &Thread, turn: &Turn) -> bool {
    let prompt = turn.prompt_index(thread).filter(|_| turn.record.cause == Cause::Prompt);
    matches!(prompt.map(|index| &thread.messages[index..]), Some([prompt, later @ ..])
        if prompt.is_confirmed()
            && !prompt.save_record().sent_to_server
            && later.iter().any(Message::is_confirmed))
}

fn is_ready(env: &mut Env, thread: &mut Thread, turn: &mut Turn) -> Result<bool, Failure> {
    if let Some(refusal) = thread.access.refusal() {
        return Err(refusal.clone());
    }
    if let Some(deletion) = thread.pending.thread_deletion() {
        let problem = "This thread is still to be deleted on the server, which has to come first.";
        return if deletion.is_resting() {
            Err(Failure::new(Code::Transient, problem))
        } else {
            Ok(false)
        };
    }
    let (policy, is_revoked) = (env.policy(), thread.access.is_revoked());
    let prompt = last_to_send(thread, turn).map(|index| &thread.messages[index]);
    let Some(prompt) = prompt.filter(|prompt| prompt.is_on_line()) else {
        return Err(Failure::new(Code::Gone, "The prompt is no longer in this thread."));
    };
    if policy.needs_saved_prompt && !prompt.is_reply() && !is_revoked && !prompt.is_delivered() {
        let save = prompt.save_record();
        let journaled = || Failure::new(Code::NotStored, save.reason.clone().unwrap_or_default());
        return match save.hold.is_some() || prompt.save() == Save::Resting {
            true => Err(prompt.progress().failure.clone().unwrap_or_else(journaled)),
            false => Ok(false),
        };
    }
    // A row that has gone missing must not be sent back, or restored, if it was deleted on purpose.
    let is_sure = !thread.messages.awake().iter().any(Message::is_in_doubt);
    if turn.record.cause == Cause::Regenerate && !is_sure {
        return Ok(false);
    }
    let is_brief = !policy.posts_history && !is_revoked;
    let needs_read = match turn.record.cause {
        // Another device may have given the answers already.
        Cause::Continue => true,
        // An edit needs to know what to cut, and a regeneration whether its prompt is stored.
        Cause::Regenerate => prompt.is_edit() || !prompt.is_confirmed(),
        _ => prompt.is_edit(),
    };
    if (is_brief && !needs_read) || !policy.has_store {
        return Ok(thread.reads.has_ended_once());
    }
    // Where the history may be saved, it would erase whatever has been stored since that read.
    let may_be_saved = policy.prompts.server_writes() || policy.replies.server_writes();
    let may_be_behind = turn.record.cause == Cause::Prompt && !needs_read && !may_be_saved;
    if may_be_behind && is_just_read(env, thread) {
        return Ok(true);
    }
    has_fresh_history(env, thread, turn, is_brief, is_sure)
}

/// Whether a read has just shown all of the thread, and has left nothing to be found.
fn is_just_read(env: &Env, thread: &Thread) -> bool {
    let is_sought = |message: &Message| {
        let is_sent = message.save_record().sent_to_server || message.header().is_requested;
        (is_sent && message.has_work()) || message.is_missed()
    };
    thread.reads.is_fresh(env)
        && thread.coverage.is_whole()
        && !thread.messages.awake().iter().any(is_sought)
}

/// Many servers save the history that they are sent, so a row that it lacks would be erased.
fn has_fresh_history(
    env: &mut Env,
    thread: &mut Thread,
    turn: &mut Turn,
    is_brief: bool,
    is_sure: bool,
) -> Result<bool, Failure> {
    let (reads, is_whole) = (&mut thread.reads, thread.coverage.is_whole());
    let Phase::Preparing(read) = turn.live.phase else {
        let depth = if is_whole || is_brief { ReadDepth::Recent } else { ReadDepth::Whole };
        turn.live.phase = Phase::Preparing(reads.request(env, depth));
        return Ok(false);
    };
    match reads.given_up() {
        _ if is_brief || (is_whole && !env.policy().replies.server_writes()) => {
            Ok(reads.has_ended(read))
        }
        _ if is_whole && reads.has_succeeded(read) => Ok(is_sure),
        // The device has only the end of the thread, and the store shows none of it for now.
        None if thread.coverage.was_empty() && reads.has_succeeded(read) => {
            let problem = "The history came back empty, and this device has only a part of it.";
            match env.reached(turn.record.began.steady + env.policy().sure_absence_ms) {
                true => Err(Failure::new(Code::NotStored, problem)),
                false => Ok(false),
            }
        }
        None => {
            if reads.is_idle() {
                turn.live.phase = Phase::Preparing(reads.request(env, ReadDepth::Whole));
            }
            Ok(false)
        }
        Some(failure) => Err(failure.causing("The thread could not be read first.")),
    }
}

fn last_to_send(thread: &Thread, turn: &Turn) -> Option<usize> {
    if turn.record.cause == Cause::Continue {
        turn.reply_index(thread)
    } else {
        turn.prompt_index(thread)
    }
}

/// A refused edit replaces nothing, so a later prompt follows the line that it was to replace.
fn undo_refused_edit(env: &Env, thread: &mut Thread, turn: &Turn) -> bool {
    let is_refused_edit = |message: &Message| {
        message.is_on_line() && message.is_edit() && message.header().is_refused
    };
    let end = turn.prompt_index(thread).filter(|_| turn.record.cause == Cause::Prompt);
    let messages = &mut thread.messages;
    let mut earlier = messages.awake_range().start..end.unwrap_or(0);
    let Some(edit) = earlier.rfind(|index| is_refused_edit(&messages[*index])) else {
        return false;
    };
    let Some(heir) = messages.heir_of(edit) else { return false };
    messages.replace_head(env, &mut thread.reads, edit, &[messages[edit].id().clone()], heir);
    true
}

/// A history ends with its prompt, and must not leave out a row that was stored meanwhile.
fn put_after_stored_rows(env: &Env, thread: &mut Thread, turn: &Turn) {
    let is_new = |index: &usize| {
        let prompt = &thread.messages[*index];
        turn.record.cause == Cause::Prompt && !prompt.is_edit() && !prompt.is_delivered()
    };
    let Some(prompt) = turn.prompt_index(thread).filter(is_new) else { return };
    let later = &thread.messages[prompt..];
    // A later reply may be its own, if it can have arrived and left no row.
    let may_be_answered = !turn.is_unsent(thread) && !env.policy().prompts.server_writes();
    let is_foreign =
        |message: &Message| message.is_confirmed() && !(may_be_answered && message.is_reply());
    if later.iter().any(|message| message.is_on_line() && is_foreign(message)) {
        for id in &ids_of(later, &|message| message.is_on_line() && message.save() == Save::Waiting)
        {
            thread.messages.move_to_end(id);
        }
    }
}

fn start(env: &mut Env, thread: &mut Thread, turn: &mut Turn) -> Vec<MessageId> {
    put_after_stored_rows(env, thread, turn);
    let (Some(last), Some(reply)) = (last_to_send(thread, turn), turn.reply_index(thread)) else {
        return Vec::new();
    };
    thread.requests.hang_up_on(env, |purpose| *purpose == Purpose::Discover);
    let (cause, is_first) = (turn.record.cause, turn.record.is_queued());
    let is_edit = cause == Cause::Prompt && thread.messages[last].is_edit();
    let kind = Kind::of(env, thread, turn, &thread.messages[last]);
    // Once the store has placed it, what comes before it there is no part of the old line.
    if is_edit && !thread.messages[last].is_confirmed() {
        thread.messages.extend_edit(last);
    }
    turn.live.is_first_sending = !thread.messages[last].save_record().sent_to_server;
    turn.live.was_refused = thread.messages[last].header().is_refused;
    let (posted, carried) = history(env, thread, last);
    let messages = &mut thread.messages;
    if cause == Cause::Regenerate && is_first {
        messages.choose_replaced(reply);
    }
    if is_edit || matches!(kind, Kind::Edit | Kind::RegenerationAsEdit) {
        save::note_edit_sent(&mut messages[last], env);
    }
    // The server is about to store the prompt, so a repair of ours has to wait for that again.
    if cause == Cause::Regenerate && kind == Kind::Prompt {
        save::restart(&mut messages[last]);
    }
    messages[reply].note_request(&turn.record.id);
    let last = &messages[last];
    let (target, has_rows_to_cut) = match kind {
        Kind::Prompt => (None, false),
        Kind::Edit => (last.header().replaces.first(), messages.has_rows_to_cut(env, last)),
        Kind::Regeneration => (turn.record.target.as_ref(), false),
        Kind::RegenerationAsEdit => (Some(last.id()), true),
        Kind::Continuation => (Some(last.id()), false),
    };
    let request = Request::StartTurn {
        turn_id: (&turn.record.id).into(),
        trigger: match kind {
            Kind::Regeneration => Trigger::RegenerateMessage,
            _ => Trigger::SubmitMessage,
        },
        messages: posted,
        message_id: target
            .and_then(|id| messages.named(id))
            .map(|message| message.store_id().to_owned()),
        truncate: (is_first && has_rows_to_cut).then_some(true),
        options: turn.record.options.clone(),
    };
    turn.live.phase = Phase::Starting(thread.request(env, Purpose::Start, request));
    turn.record.delivery = Delivery::Uncertain;
    turn.live.is_repeat = !is_first;
    turn.live.has_gap |= !is_first || thread.room.may_be_unjoined();
    thread.error.clear(Operation::Turn);
    carried
}
