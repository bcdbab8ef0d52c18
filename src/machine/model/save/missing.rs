//! A message that the store once held, and no longer shows.
//!
//! A row may have been deleted elsewhere or lost, and a read cannot tell which. So its message is
//! kept, and is written back only if the user asks. Only the server's word erases it.

use super::rules::{enter, flag_unsaved, hold_for};
use crate::machine::env::Env;
use crate::machine::model::calls;
use crate::machine::model::header::Visibility;
use crate::machine::model::message::Message;
use crate::machine::model::save_state::{Hold, Save, SaveEvent};
use crate::machine::protocol::{Code, DAY_MS, Failure, Millis, NoticeKind, SaveCode};

const KEPT_MS: Millis = 30 * DAY_MS;

/// Has it looked for again, and not written.
fn unconfirm(message: &mut Message, env: &Env) {
    let save = &mut message.header.save;
    save.written = save.reset().written;
    save.since = env.now();
    save.hold = Some(Hold::UntilRetry);
    save.was_confirmed = true;
    save.sent_to_server = true;
    // A server may refuse the id of a row that it has deleted.
    save.may_rename = true;
    enter(message, SaveEvent::Doubted);
}

/// The row of a confirmed message is absent. `was_empty` says that the read had no rows at all.
pub fn lose_row(message: &mut Message, env: &mut Env, was_empty: bool) {
    message.progress.search = None;
    // An expired session or a swallowed error looks just like a thread with no rows.
    if was_empty && message.is_visible() {
        unconfirm(message, env);
        let reason = "The history came back empty, so the server may have lost this message.";
        let failure = Failure::new(Code::NotStored, reason);
        return flag_unsaved(message, env, SaveCode::NotStored, &failure);
    }
    if message.is_visible() {
        env.notify(NoticeKind::Vanished, &message.id);
    }
    message.header.visibility = Visibility::Missing;
    message.header.missing_since = Some(env.wall());
}

/// Puts it back on the line if it was missing. False if it was not.
pub fn bring_back(message: &mut Message) -> bool {
    let was_missing = message.header.visibility == Visibility::Missing;
    if was_missing {
        message.header.visibility = Visibility::OnLine;
        message.header.missing_since = None;
    }
    was_missing
}

/// The user wants it back.
pub fn restore(message: &mut Message, env: &Env) {
    if bring_back(message) {
        unconfirm(message, env);
    }
}

pub fn has_expired(message: &mut Message, env: &Env) -> bool {
    let header = &mut message.header;
    // An earlier release did not note when.
    header.visibility == Visibility::Missing
        && env.wall().saturating_sub(*header.missing_since.get_or_insert(env.wall())) >= KEPT_MS
}

/// Whether the store had all that there is to know of it.
pub fn is_mere_copy(message: &Message) -> bool {
    let header = &message.header;
    let was_stored = message.is_confirmed() || message.is_remote_row() || header.save.was_confirmed;
    let has_more = !header.local_only.is_empty()
        || header.version.is_some()
        || calls::has_unsent_result(message);
    message.is_on_line() && was_stored && !has_more
}

/// The server has denied the thread, and this is more than a copy of a row.
pub fn revoke(message: &mut Message, env: &mut Env, failure: &Failure) {
    if message.is_confirmed() && message.is_on_line() {
        unconfirm(message, env);
    }
    if matches!(message.save(), Save::Verifying | Save::WriteDue) {
        hold_for(message, failure);
        flag_unsaved(message, env, SaveCode::Denied, failure);
    }
}
