//! Merging a read into the thread. A read is a window: rows before its first are not absent.

use super::matching::match_rows;
use super::order::{adopt_orphans, merge};
use super::steps::{Folded, fold_steps};
use super::weighing::{note_missing, note_overwritten, weigh};
use super::window::{Matches, Window};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Message, ReadDepth, Shortfall, Visibility, save};
use crate::machine::protocol::{Code, Failure, MessageId, Operation, RowId};
use crate::machine::rows::Row;
use crate::machine::thread::{Thread, TurnStatus};

pub fn cannot_delete() -> Failure {
    let refusal = "This message is in the store, and the backend cannot delete one.";
    Failure::new(Code::Unsupported, refusal)
}

pub(super) fn reconcile(
    env: &mut Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    rows: Vec<Row>,
    mut window: Window,
) {
    let Folded { rows, absorbed, begins_midway } = match env.policy().replies.server_writes() {
        true => fold_steps(&thread.messages, rows),
        // A client saves a reply whole, so the next row is another reply.
        false => Folded { rows, ..Folded::default() },
    };
    thread.messages.remove_all(absorbed);
    window.has_older |= begins_midway;
    window.is_from_start &= !begins_midway;
    // Its next step is on the newer page, and only one read can join them.
    if window.number.is_none() && rows.last().is_some_and(Row::may_go_on) {
        thread.reads.request(env, ReadDepth::Loaded);
    }
    let mut matches = match_rows(&thread.messages, &rows, window, env.policy());
    let undeleted = disown_undeleted(env, thread, &mut matches);
    weigh_all(env, thread, turns, &rows, &matches, window);
    merge(&mut thread.messages, rows, &matches, window, env);
    thread.messages.remove_all(undeleted);
    if window.number.is_some() {
        adopt_orphans(&mut thread.messages);
    }
}

fn weigh_all(
    env: &mut Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    rows: &[Row],
    matches: &Matches,
    window: Window,
) {
    let held = thread.messages.held_versions();
    // Many routes give only the newest rows, so one that we know is where the window begins.
    let first_known = match rows.iter().rposition(|row| row.follows_gap) {
        Some(row) => matches.message_of(row).or(Some(usize::MAX)),
        None => matches.message_of(0),
    };
    let start = first_known.filter(|_| !window.is_from_start);
    let mut is_covered = window.is_from_start || !(window.has_older || start.is_some());
    // A read that ends on a row that we know may be from before the rows that follow it.
    let end = matches.message_of.last().copied().flatten();
    for (index, row) in matches.row_of.iter().enumerate() {
        let message = &thread.messages[index];
        // A row that was stored late may have older rows after it on screen.
        let was_placed =
            message.is_confirmed() || (message.is_on_line() && !message.progress().rows.is_empty());
        let is_in_order = was_placed && !message.save_record().is_moved;
        is_covered |= row.is_some() && is_in_order && Some(index) >= start;
        // The window may begin among the segments of a reply.
        let is_torn = Some(index) == start && rows[0].stored_segments.is_some();
        if is_torn && message.is_confirmed() && !window.has_older {
            continue;
        }
        let is_sought = message.progress().search.is_some();
        if is_sought && message.is_confirmed() && !is_covered && window.number.is_some() {
            save::forget_misses(&mut thread.messages[index]);
        } else if let Some(row) = row {
            weigh(env, thread, turns, index, &rows[*row], matches.evidence[index], window);
        } else if (is_covered || is_sought) && !held.contains(message.id()) {
            let has_namesake =
                message.is_confirmed() && rows.iter().any(|row| message.needs_row(&row.content.id));
            let is_its_copy =
                |row: &Row| message.needs_row(&row.content.id) && row.covers(message.body());
            let may_be_old = end.is_some_and(|end| end < index);
            match (has_namesake, &message.header().version) {
                // Tabs that acted alone may each have made a message of one row.
                (true, None) if rows.iter().any(is_its_copy) => {}
                (true, Some(_)) => note_overwritten(env, thread, index, window),
                _ => {
                    let lack = if may_be_old { Shortfall::NoRowYet } else { Shortfall::NoRow };
                    note_missing(env, thread, index, window, lack);
                }
            }
        }
    }
}

/// Takes rows that the host has read for us, some time ago.
pub fn take_old_rows(env: &mut Env, thread: &mut Thread, turns: &impl TurnStatus, rows: Vec<Row>) {
    reconcile(env, thread, turns, rows, Window::of_old_rows(env));
}

/// Takes another tab's copies of rows. Returns the id of each that is of a message here, with that
/// message's id.
pub fn match_copies(
    env: &mut Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    copies: &[Message],
) -> Vec<(RowId, MessageId)> {
    let (mut rows, mut are_verbatim) = (Vec::new(), Vec::new());
    for copy in copies.iter().filter(|copy| is_copy_of_row(copy)) {
        if let Ok(row) = Row::parse(&Json::of(&copy.to_row())) {
            rows.push(row);
            are_verbatim.push(copy.is_remote_row());
        }
    }
    let window = Window::of_old_rows(env);
    let matches = match_rows(&thread.messages, &rows, window, env.policy());
    let mut matched = Vec::new();
    for (at, (row, is_verbatim)) in rows.iter().zip(are_verbatim).enumerate() {
        let Some(index) = matches.message_of(at) else { continue };
        if is_verbatim && !thread.messages[index].is_confirmed() {
            weigh(env, thread, turns, index, row, matches.evidence[index], window);
        }
        matched.push((row.content.id.as_str().into(), thread.messages[index].id().clone()));
    }
    matched
}

pub fn is_copy_of_row(message: &Message) -> bool {
    message.is_on_line() && (message.is_confirmed() || message.is_remote_row())
}

/// A discarded message whose row we cannot delete is still in the conversation that the model
/// gets, so the row is shown. Returns the tombstones that are to go.
fn disown_undeleted(env: &mut Env, thread: &mut Thread, matches: &mut Matches) -> Vec<MessageId> {
    let mut undeleted = Vec::new();
    for (index, message) in thread.messages.iter().enumerate() {
        let stays =
            message.header().visibility == Visibility::Deleted && !env.policy().can_delete_rows;
        if stays && env.policy().has_store && matches.row_of(index).is_some() {
            undeleted.push(message.id().clone());
            matches.disown(index);
            thread.error.report(env, Operation::Command, cannot_delete());
        }
    }
    undeleted
}
