//! Comparing a message with its row, or with the lack of one.

use super::window::Window;
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{
    Conversation, Evidence, Message, Origin, ReadDepth, Save, Shortfall, save, verdict,
};
use crate::machine::protocol::Operation;
use crate::machine::rows::Row;
use crate::machine::thread::{Thread, TurnStatus};

/// Counts the read against the message. True if that makes its row absent.
fn is_absent(env: &mut Env, message: &mut Message, window: Window, lack: Shortfall) -> bool {
    window.sighting().is_some_and(|read| save::count_miss(message, env, read, lack))
}

/// Its row holds another of its versions, so it has not been deleted on purpose.
pub(super) fn note_overwritten(env: &mut Env, thread: &mut Thread, index: usize, window: Window) {
    let message = &mut thread.messages[index];
    if is_absent(env, message, window, Shortfall::NoRow) {
        if !message.save_record().rewrite_if_missing {
            save::defer(message);
        }
        save::found_absent(message, env, thread.coverage.was_empty());
    }
}

pub(super) fn note_missing(
    env: &mut Env,
    thread: &mut Thread,
    index: usize,
    window: Window,
    lack: Shortfall,
) {
    let message = &mut thread.messages[index];
    if window.number.is_some() && !message.is_on_line() {
        save::note_rowless(message, env, window.began);
    }
    if is_absent(env, message, window, lack) {
        save::forget_rows(message);
        save::found_absent(message, env, thread.coverage.was_empty());
    }
}

/// Whether a server that cannot regenerate has put the new text after the old, in one row.
fn is_added_to_old_version(messages: &Conversation, reply: &Message, row: &Row) -> bool {
    let is_settled = reply.is_confirmed() || reply.save_record().is_accepted;
    let old = reply.header().replaces.first().filter(|_| reply.is_reply() && !is_settled);
    old.and_then(|id| messages.find(id)).is_some_and(|old| {
        let (old, ours) =
            (old.body().text_without_whitespace(), reply.body().text_without_whitespace());
        let rest =
            row.content.text_without_whitespace().strip_prefix(&old).map(|rest| rest == ours);
        !old.is_empty() && !ours.is_empty() && rest == Some(true)
    })
}

/// Whether the row of a version that is not shown has been given another version's text.
fn is_given_to_other_version(messages: &Conversation, message: &Message, row: &Row) -> bool {
    let has_text = |version: &Message| version.body().text() == row.content.text();
    let is_version = |other: &&Message| other.first_version() == message.first_version();
    message.header().is_aside()
        && message.first_version().is_some()
        && !has_text(message)
        && messages.iter().filter(is_version).any(has_text)
}

/// Confirms the message at `index` if the row holds it, and otherwise counts the read against it.
pub(super) fn weigh(
    env: &mut Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    index: usize,
    row: &Row,
    by: Evidence,
    window: Window,
) {
    let message = &thread.messages[index];
    let has_other_version = is_added_to_old_version(&thread.messages, message, row)
        || is_given_to_other_version(&thread.messages, message, row);
    let may_end = window.number.is_some_and(|number| turns.may_end_by_read(message, number, row));
    let message = &mut thread.messages[index];
    save::note_row(message, row, by);
    if message.is_deleted() || (message.is_streaming() && !may_end) {
        return;
    }
    // Until its own row is due, one with the same words is as likely to be another's.
    if by == Evidence::Place && save::is_on_its_way(message, window.number) {
        return;
    }
    let ended_row = verdict::ended_row(message, row);
    // The server may be writing it still, and only reading on will show the rest.
    let may_grow = message.outcome() == Outcome::Interrupted
        && message.save() == Save::Verifying
        && env.policy().replies.server_writes()
        && !env.outlasts_turn(message.save_record().since);
    if ended_row.is_some() && may_grow {
        verdict::grow_with(message, row);
        is_absent(env, message, window, Shortfall::ShortRow);
        return;
    }
    let row = ended_row.as_ref().unwrap_or(row);
    let lack = if has_other_version {
        Some(Shortfall::OtherText)
    } else {
        verdict::shortfall(message, row, env.policy())
    };
    if lack.is_none_or(|lack| is_servers_edit(env, thread, index, row, window, lack)) {
        take_row(env, thread, index, row, by);
    }
}

/// Deals with a row that falls short. True if it is to be taken all the same, as a confirmed row
/// that stays short was edited that way.
fn is_servers_edit(
    env: &mut Env,
    thread: &mut Thread,
    index: usize,
    row: &Row,
    window: Window,
    lack: Shortfall,
) -> bool {
    let message = &mut thread.messages[index];
    if let Shortfall::Segments(stored) = &lack {
        save::note_segments(message, stored);
        // Its other segments are on a newer page, and only one read can join them.
        if window.number.is_none() {
            thread.reads.request(env, ReadDepth::Whole);
        }
    }
    verdict::grow_with(message, row);
    if !is_absent(env, message, window, lack) {
        return false;
    }
    let has_its_steps = message.header().steps.iter().all(|id| row.ids.contains(id));
    let is_edit = message.is_confirmed() && row.stored_segments.is_none() && has_its_steps;
    if !is_edit || message.save_record().rewrite_if_missing {
        save::found_absent(message, env, thread.coverage.was_empty());
        return false;
    }
    let is_other_devices = message.origin() != Origin::Store && row.marks.outcome.is_some();
    if is_other_devices {
        save::overwritten_by(message, env, row);
    }
    !is_other_devices
}

fn take_row(env: &mut Env, thread: &mut Thread, index: usize, row: &Row, by: Evidence) {
    let message = &mut thread.messages[index];
    let was_interrupted = message.outcome() == Outcome::Interrupted;
    let proof = verdict::adopt(message, env, row, by);
    save::bring_back(message);
    let is_mended = was_interrupted && message.outcome() == Outcome::Complete;
    // A row that we only watched being written had never failed.
    if is_mended && message.origin() != Origin::Store {
        env.recovered(Operation::Turn, Some(message.id()));
    }
    if is_mended && !message.is_on_line() && !message.progress().is_swept {
        thread.promote_if_still_wanted(index);
    }
    save::confirm(
        &mut thread.messages[index],
        env,
        proof,
        &thread.reads,
        thread.past_turns.abandoned_at(),
    );
    if is_mended && thread.messages[index + 1..].iter().all(|later| !later.is_visible()) {
        thread.error.clear(Operation::Turn);
    }
}
