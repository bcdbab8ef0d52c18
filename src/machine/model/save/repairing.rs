//! What follows once a message's row is absent, or falls short: a write, or a flag for the user.

use super::choosing::await_next_send;
use super::missing::lose_row;
use super::rules::{enter, flag_unsaved, may_write, rest};
use super::searching::may_insert_twice;
use super::starting::accept;
use super::writing::count_failed_write;
use crate::content::is_subsequence;
use crate::machine::env::Env;
use crate::machine::model::header::Choice;
use crate::machine::model::message::Message;
use crate::machine::model::save_state::{Hold, Insert, SaveEvent, Shortfall};
use crate::machine::protocol::{Code, Failure, Operation, SaveCode};
use crate::machine::rows::Row;

/// `was_empty` says that the read had no rows at all.
pub fn found_absent(message: &mut Message, env: &mut Env, was_empty: bool) {
    let keeping = message.keeping(env);
    if message.header.choice == Choice::Deferred {
        return await_next_send(message);
    }
    if message.is_confirmed() {
        if !message.header.save.rewrite_if_missing || (was_empty && !keeping.idempotent) {
            return lose_row(message, env, was_empty);
        }
        message.header.save.apply(SaveEvent::Doubted);
        if may_insert_twice(message, env) && !env.policy().has_fresh_reads {
            return;
        }
    }
    message.progress.was_absent = true;
    let save = &message.header.save;
    if save.was_confirmed && save.hold.is_some() {
        if env.outlasts_turn(save.since) {
            rest(message);
        }
        return;
    }
    // An unfinished row is put back like any other, once a failed regeneration has erased it.
    let is_gone = shortfall_of(message) == Some(&Shortfall::NoRow);
    message.header.save.rewrite_if_missing |= message.is_remote_row() && save.may_rename && is_gone;
    let save = &message.header.save;
    let may_yet_come = keeping.server_writes() && !env.outlasts_turn(save.since);
    let is_owed = message.is_visible() && !message.is_unsent();
    if !is_owed || message.is_remote_row() {
        if !(may_yet_come && (save.wait_for_server || message.is_remote_row())) {
            rest(message);
        }
        return;
    }
    let may_lag = doubt_acknowledgement(message, env);
    repair(message, env, may_yet_come || may_lag);
}

fn shortfall_of(message: &Message) -> Option<&Shortfall> {
    message.progress.search.as_ref().map(|search| &search.shortfall)
}

fn has_wrong_row(message: &Message) -> bool {
    matches!(shortfall_of(message), Some(Shortfall::ShortRow | Shortfall::OtherText))
}

fn code_for(has_wrong_row: bool) -> SaveCode {
    if has_wrong_row { SaveCode::Mismatch } else { SaveCode::NotStored }
}

/// Deals with a save that the server acknowledged, and no read shows. True if saves have been
/// given up for that, though the reads that missed them may all have been old.
fn doubt_acknowledgement(message: &mut Message, env: &mut Env) -> bool {
    let was_acknowledged = std::mem::take(&mut message.progress.is_acknowledged);
    let lie = "The server acknowledged the save, but the store does not hold the message.";
    let lie = Failure::new(Code::NotStored, lie);
    // Another save would be a second row, or be cut just as this one was. But a read that has a
    // later segment is no older than the save of an earlier one.
    let is_final = match shortfall_of(message) {
        Some(Shortfall::Segments(stored)) if stored.iter().any(|index| *index >= stored.len()) => {
            false
        }
        Some(Shortfall::ShortRow | Shortfall::OtherText) => was_acknowledged,
        _ => message.header.save.insert == Insert::Acknowledged,
    };
    if is_final && message.header.save.hold.is_none() {
        message.header.save.hold = Some(Hold::UntilRetry);
        flag_unsaved(message, env, code_for(has_wrong_row(message)), &lie);
    } else if was_acknowledged {
        count_failed_write(message, env, &lie);
    }
    let save = &message.header.save;
    save.hold == Some(Hold::UntilWake)
        && message.progress.failure.as_ref() == Some(&lie)
        && env.steady() < save.since.steady + env.policy().sure_absence_ms
}

/// Another device has saved over its row with as much of the reply as it had.
pub fn overwritten_by(message: &mut Message, env: &mut Env, row: &Row) {
    // If each has what the other lacks, they would write over each other for ever.
    if is_subsequence(
        &row.content.text_without_whitespace(),
        &message.body.text_without_whitespace(),
    ) {
        message.header.save.apply(SaveEvent::Doubted);
    }
    repair(message, env, false);
}

fn repair(message: &mut Message, env: &mut Env, may_yet_come: bool) {
    let (shortfall, keeping) = (shortfall_of(message).cloned(), message.keeping(env));
    // A row that differs from an edit may be another device's edit.
    let can_replace = keeping.idempotent
        && !message.is_confirmed()
        && !message.is_edit()
        && (shortfall != Some(Shortfall::OtherText) || message.header.save.forced);
    let is_short = has_wrong_row(message);
    let reason = match shortfall {
        Some(Shortfall::NoRow) => "The server has not stored this message.",
        Some(Shortfall::OtherText) => "The server has stored other text for this message.",
        _ => "The server has stored only a part of this message.",
    };
    let failure = Failure::new(Code::NotStored, reason);
    if may_write(message, env) && (can_replace || !is_short) {
        let save = &mut message.header.save;
        if save.wait_for_server && may_yet_come {
            return save
                .explain(SaveCode::Waiting, "The server may still be working on this turn.");
        }
        // A write of ours that failed has been reported, and under 'client' no other was due.
        if save.failures == 0 && (keeping.server_writes() || save.rewrite_if_missing) {
            env.setback(Operation::Save, Some(&message.id), &failure);
        }
        message.progress.placed_segments = match shortfall {
            Some(Shortfall::Segments(stored)) => stored,
            _ => Vec::new(),
        };
        return enter(message, SaveEvent::WriteOwed);
    }
    if message.was_stopped_before_speaking() {
        return accept(message);
    }
    if !may_yet_come {
        rest(message);
    }
    if message.header.save.hold.is_none() {
        flag_unsaved(message, env, code_for(is_short), &failure);
    }
}
