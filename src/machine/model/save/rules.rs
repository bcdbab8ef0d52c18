//! Whether a message may be written, and the steps that all the rest are made of.

use crate::machine::env::Env;
use crate::machine::model::header::Origin;
use crate::machine::model::message::Message;
use crate::machine::model::save_state::{Hold, SaveEvent};
use crate::machine::protocol::{Code, Failure, NoticeKind, Operation, SaveCode, SavedBy};

pub fn may_write(message: &Message, env: &Env) -> bool {
    let (header, keeping) = (&message.header, message.keeping(env));
    // Without an id that all agree on, a second writer would make a second row.
    let has_shared_id = header.row_id.is_some() || !message.is_reply();
    let is_ours_to_write = match keeping.saved_by {
        SavedBy::Device => return false,
        SavedBy::Client => has_shared_id || header.origin == Origin::Own,
        SavedBy::Both => has_shared_id || !keeping.idempotent,
        SavedBy::Server => false,
    };
    (is_ours_to_write || header.save.forced)
        && env.policy().can_save
        && header.save.hold.is_none()
        && !header.is_refused
        && message.is_visible()
}

/// Whether a write can go out without a search to show that it would not be a second one.
pub fn may_write_unchecked(message: &Message, env: &Env) -> bool {
    // Another device may be saving a reply that this one only watched.
    let is_first = !message.header.save.written && message.header.origin == Origin::Own;
    may_write(message, env) && (message.keeping(env).idempotent || is_first)
}

/// Moves on, and ends any search.
pub fn enter(message: &mut Message, event: SaveEvent) {
    message.header.save.apply(event);
    message.progress.search = None;
}

pub fn write_or_verify(message: &mut Message, may_write: bool) {
    enter(message, if may_write { SaveEvent::WriteOwed } else { SaveEvent::Doubted });
}

/// Stops looking for its row.
pub fn rest(message: &mut Message) {
    enter(
        message,
        if message.is_remote_row() { SaveEvent::StillStored } else { SaveEvent::GivenUp },
    );
}

/// Tells the user that it is not saved.
pub fn flag_unsaved(message: &mut Message, env: &mut Env, code: SaveCode, failure: &Failure) {
    let was_unsaved = std::mem::replace(&mut message.header.save.is_unsaved, true);
    message.header.save.explain(code, &failure.message);
    message.progress.failure = Some(failure.clone());
    if !was_unsaved && message.is_visible() {
        env.notify_of(NoticeKind::Unsaved, Operation::Save, Some(&message.id), Some(failure));
    }
}

/// Gives up because the store cannot be read.
pub fn hold_for(message: &mut Message, failure: &Failure) {
    let hold = if failure.code == Code::Gone { Hold::UntilRetry } else { Hold::UntilWake };
    message.header.save.hold.get_or_insert(hold);
    rest(message);
}
