//! One write, and what its answer allows next. A write is repeated only on proof.

use super::rules::{enter, flag_unsaved, may_write_unchecked, write_or_verify};
use crate::machine::env::Env;
use crate::machine::model::message::Message;
use crate::machine::model::reads::{ReadDepth, Reads};
use crate::machine::model::save_state::{Hold, Insert, SaveEvent, SaveProgress};
use crate::machine::model::segments;
use crate::machine::protocol::{Code, Failure, NoticeKind, Operation, RowId, SaveCode};

/// Gives up a write that is no longer surely what the user wants. True if it was.
pub fn give_up_if_too_old(message: &mut Message, env: &mut Env) -> bool {
    let is_too_old = env.is_too_old(message.header.save.since);
    if is_too_old {
        message.header.save.hold = Some(Hold::UntilRetry);
        enter(message, SaveEvent::GivenUp);
        let reason = "This message is too old to be saved without asking.";
        flag_unsaved(message, env, SaveCode::NotStored, &Failure::new(Code::NotStored, reason));
    }
    is_too_old
}

/// Has it looked for in place of a write that is needless or unsafe. True if it is either.
pub fn skip_write(message: &mut Message, env: &Env) -> bool {
    // Each segment was acknowledged, and none has been found absent since.
    let is_done = message.header.segments.is_some() && segments::first_missing(message).is_none();
    // Only the tab that looked knows which of its rows are there already.
    let SaveProgress { was_absent, has_written, .. } = message.progress;
    let is_safe = was_absent || has_written || may_write_unchecked(message, env);
    let skips = is_done || !is_safe || message.header.is_refused;
    if skips {
        message.progress.is_acknowledged = is_done;
        enter(message, SaveEvent::Doubted);
    }
    skips
}

pub fn write_sent(message: &mut Message) {
    message.progress.has_written = true;
    let save = &mut message.header.save;
    save.written = true;
    save.insert = Insert::InDoubt;
    save.absent_since = None;
    enter(message, SaveEvent::WriteSent);
}

/// Its write never left the page, and so casts no doubt on the next.
pub fn recall_write(message: &mut Message) {
    message.header.save.insert = Insert::Allowed;
    enter(message, SaveEvent::WriteOwed);
}

/// The answer to its save has named its row, which is proof of which that is.
pub fn note_receipt(message: &mut Message, row_id: RowId) {
    message.set_row_id(row_id);
    message.header.save.has_receipt = true;
}

pub fn write_answered(
    message: &mut Message,
    env: &mut Env,
    reads: &mut Reads,
    segment: Option<usize>,
    failure: Option<&Failure>,
) {
    message.header.save.insert = match failure {
        None if !message.keeping(env).idempotent => Insert::Acknowledged,
        Some(failure) if failure.code != Code::Unknown => Insert::Allowed,
        _ => Insert::InDoubt,
    };
    if let Some(failure) = failure {
        return write_failed(message, env, reads, failure);
    }
    message.progress.placed_segments.extend(segment);
    let has_more = segments::first_missing(message).is_some();
    message.progress.is_acknowledged = !has_more;
    write_or_verify(message, has_more);
}

fn write_failed(message: &mut Message, env: &mut Env, reads: &mut Reads, failure: &Failure) {
    let is_refusal = matches!(failure.code, Code::Gone | Code::Permanent);
    if is_refusal && std::mem::take(&mut message.header.save.may_rename) {
        // The server deleted this id when it began to regenerate, and will not have it back.
        message.set_row_id(env.new_id().into());
        env.setback(Operation::Save, Some(&message.id), failure);
        return enter(message, SaveEvent::WriteOwed);
    }
    count_failed_write(message, env, failure);
    if failure.code == Code::Gone {
        enter(message, SaveEvent::GivenUp);
    } else {
        write_or_verify(message, may_write_unchecked(message, env));
    }
    // The write may have been committed all the same.
    message.progress.write_after_read = reads.request(env, ReadDepth::Recent);
}

pub fn count_failed_write(message: &mut Message, env: &mut Env, failure: &Failure) {
    let save = &mut message.header.save;
    let may_pass = failure.may_pass() || failure.code == Code::NotStored;
    let code = if failure.code == Code::Gone { SaveCode::Denied } else { SaveCode::SaveFailed };
    save.explain(code, &failure.message);
    save.hold = match failure.code {
        Code::Auth => Some(Hold::UntilWake),
        _ if !may_pass => Some(Hold::UntilRetry),
        _ if env.spend_attempt(&mut save.failures) => None,
        _ => Some(Hold::UntilWake),
    };
    if save.hold.is_some() {
        return flag_unsaved(message, env, code, failure);
    }
    message.progress.write_at = env.backoff(save.failures, Some(failure));
    env.notify_of(NoticeKind::Retrying, Operation::Save, Some(&message.id), Some(failure));
}
