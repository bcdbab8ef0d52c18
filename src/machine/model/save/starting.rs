//! What sets a save going, or going again: the end of a turn, a reload, a wake-up and the user.

use super::rules::{enter, may_write_unchecked, write_or_verify};
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::header::{Choice, Origin};
use crate::machine::model::message::Message;
use crate::machine::model::reads::{ReadDepth, Reads};
use crate::machine::model::save_state::{Hold, Insert, Save, SaveEvent, SaveProgress};
use crate::machine::model::tool_runs::call_progress;
use crate::machine::protocol::{BackfillTurn, Moment, SaveCode, SavedBy};

/// The server is being sent it. `has_read` says whether we know what the store had before.
pub fn note_sent(message: &mut Message, has_read: bool) {
    let save = &mut message.header.save;
    if !std::mem::replace(&mut save.sent_to_server, true) {
        save.sent_before_first_read = !has_read;
    }
}

/// The request that first carried it never left the page, or was turned away.
pub fn recall_sending(message: &mut Message) {
    message.header.save.sent_to_server &= message.header.save.written || message.is_confirmed();
}

/// The server cuts the thread at an edit's id, which may take our own save of it along.
pub fn note_edit_sent(edit: &mut Message, env: &Env) {
    edit.header.save.rewrite_if_missing |= edit.is_confirmed();
    edit.header.save.may_rename = true;
    edit.header.save.since = env.now();
}

/// Its turn, which began at that time, has ended.
pub fn note_turn_end(message: &mut Message, env: &Env, began: Moment) {
    if message.save() == Save::Waiting {
        message.header.save.since = if env.is_too_old(began) { began } else { env.now() };
    }
}

/// The server has not said that its turn is over, and may yet store it.
pub fn wait_for_server(message: &mut Message) {
    message.header.save.wait_for_server |= message.save() == Save::Waiting;
}

/// The server has acknowledged a stop, so it will store nothing later than it has by now.
pub fn stop_waiting_for_server(message: &mut Message) {
    message.header.save.wait_for_server = false;
    message.progress.search = None;
}

/// Brings it up to date with what has changed around it.
pub fn review(message: &mut Message, has_read: bool) {
    message.header.save.sent_before_first_read &= !has_read;
    // It came to rest while nothing was owed, being blank or unsent, and that has changed.
    let is_flagged = message.header.save.is_unsaved || message.is_unsent();
    if message.save() == Save::Resting && message.is_visible() && !is_flagged {
        enter(message, SaveEvent::Reopened);
    }
}

/// No turn stands between it and the store any more.
pub fn begin(message: &mut Message, env: &Env, is_revoked: bool) {
    if message.header.save.since.wall == 0 {
        message.header.save.since = env.now();
    }
    let keeping = message.keeping(env);
    message.header.save.wait_for_server |=
        message.origin() == Origin::Watched && !keeping.idempotent;
    let event = match keeping.saved_by {
        SavedBy::Device if message.is_placeholder() => SaveEvent::GivenUp,
        SavedBy::Device => SaveEvent::KeptOnDevice,
        SavedBy::Client if may_write_unchecked(message, env) && !is_revoked => SaveEvent::WriteOwed,
        _ => SaveEvent::Doubted,
    };
    enter(message, event);
}

/// For a message that no row is known to hold. It is looked for, and never written unasked.
pub fn begin_unknown(message: &mut Message, env: &Env, reason: &str) {
    if message.origin() == Origin::Store {
        message.header.origin = Origin::Watched;
    }
    let save = &mut message.header.save;
    save.apply(if env.policy().has_store { SaveEvent::Doubted } else { SaveEvent::KeptOnDevice });
    save.since = env.now();
    save.hold = Some(Hold::UntilRetry);
    save.explain(SaveCode::NotStored, reason);
    save.is_unsaved = true;
    save.sent_to_server = true;
    save.written = true;
}

/// Forgets how far it had come, because its content is about to change or be sent anew.
pub fn restart(message: &mut Message) {
    let save = &mut message.header.save;
    let earlier = save.reset();
    save.apply(SaveEvent::Reopened);
    save.sent_to_server = earlier.sent_to_server;
    save.sent_before_first_read = earlier.sent_before_first_read;
    save.written = earlier.written;
    save.insert = earlier.insert;
    message.progress = SaveProgress::default();
}

/// Picks up from another page, when the fate of a write under way is unknown.
pub fn pick_up(message: &mut Message, env: &Env) {
    match message.save() {
        Save::Waiting | Save::Deleted => message.progress.search = None,
        _ if !env.policy().has_store && message.is_placeholder() => {
            enter(message, SaveEvent::GivenUp)
        }
        _ if !env.policy().has_store => enter(message, SaveEvent::KeptOnDevice),
        // The host has gained a store since, and this text is not in it.
        Save::OnDevice => {
            message.header.save.since = env.now();
            enter(message, SaveEvent::Doubted);
        }
        Save::WriteDue | Save::Writing => {
            write_or_verify(message, may_write_unchecked(message, env))
        }
        // Its row may have been missed already, which must not be forgotten.
        Save::Confirmed => {}
        Save::Verifying | Save::Resting => message.progress.search = None,
    }
}

/// Gives it one more attempt, if it ran out of them.
pub fn wake(message: &mut Message, env: &Env, reads: &mut Reads) {
    message.progress.write_at = 0;
    let save = &mut message.header.save;
    if save.hold.take_if(|hold| *hold == Hold::UntilWake).is_some() {
        save.failures = save.failures.min(env.settings().max_attempts - 1);
        let has_failed_write = save.written && may_write_unchecked(message, env);
        write_or_verify(message, has_failed_write);
        message.progress.write_after_read = reads.request(env, ReadDepth::Recent);
    }
}

/// The user asks for a write.
pub fn retry(message: &mut Message, env: &Env, reads: &mut Reads) {
    if !(message.save().is_under_way() || message.save() == Save::Resting) {
        return;
    }
    if message.header.choice == Choice::Deferred {
        message.header.choice = Choice::Storing;
    }
    let save = &mut message.header.save;
    save.since = env.now();
    save.forced = true;
    save.insert = Insert::Allowed;
    save.failures = 0;
    save.hold = None;
    save.reason = None;
    save.is_unsaved = false;
    save.is_accepted = false;
    save.wait_for_server = false;
    message.progress.is_acknowledged = false;
    message.progress.write_at = 0;
    message.progress.write_after_read = reads.request(env, ReadDepth::Recent);
    // The write that is out counts as the first of its new attempts.
    if message.save() == Save::Writing {
        return;
    }
    // The server may have stored it under an id of its own, where no read has yet looked.
    let may_be_there = message.keeping(env).server_writes()
        && message.header.row_id.is_none()
        && !message.progress.was_absent;
    write_or_verify(message, may_write_unchecked(message, env) && !may_be_there);
}

/// The user settles for what the store has of it.
pub fn accept(message: &mut Message) {
    if message.save().is_under_way() {
        enter(message, SaveEvent::GivenUp);
    }
    let save = &mut message.header.save;
    save.is_accepted = true;
    save.is_unsaved = true;
    save.hold = Some(Hold::UntilRetry);
}

/// A reply whose calls have been answered is unconfirmed until its row has the answers. It is
/// saved again only once a read has shown that no other device has gone on with it.
pub fn store_answers(reply: &mut Message, env: &Env, reads: &mut Reads) {
    let keeping = env.policy().replies;
    if !reply.is_on_line() || reply.save() == Save::Waiting || keeping.saved_by == SavedBy::Device {
        return;
    }
    reply.header.tools.owed = call_progress(&reply.body);
    reply.header.origin = Origin::Own;
    if keeping.saved_by == SavedBy::Client && keeping.idempotent {
        restart(reply);
        reply.progress.write_after_read = reads.request(env, ReadDepth::Recent);
    } else if reply.is_confirmed() {
        reply.header.save.since = env.now();
        enter(reply, SaveEvent::Doubted);
    }
}

/// Readies for a retry a reply that the store lacks, or has half of. A half or a blank one gets
/// this text.
pub fn backfill(reply: &mut Message, env: &Env, turn: &BackfillTurn, is_half: bool) {
    if is_half {
        reply.header.outcome = Outcome::Complete;
    }
    if is_half || reply.body.text_without_whitespace().is_empty() {
        reply.body.set_text(turn.reply.clone());
        if let Some(metadata) = &turn.metadata {
            reply.body.merge_metadata(metadata);
        }
        reply.header.origin = Origin::Own;
        reply.header.is_requested = true;
        restart(reply);
        if env.policy().has_store {
            enter(reply, SaveEvent::GivenUp);
        }
    }
    reply.progress.was_absent = true;
}
