//! A version that comes back to the line, and has to get back into the store.

use super::rules::{enter, may_write, may_write_unchecked};
use crate::machine::env::Env;
use crate::machine::model::calls;
use crate::machine::model::header::{Choice, Visibility};
use crate::machine::model::message::Message;
use crate::machine::model::reads::{ReadDepth, Reads};
use crate::machine::model::save_state::{Hold, Insert, Save, SaveEvent, SaveProgress};
use crate::machine::protocol::{RowId, SaveCode};

const ONLY_HERE: &str = "This version is only on this device until the next message is sent.";

const NOT_TAKEN: &str = "The server has not stored this version, so it is only on this device.";

/// Puts it on the line. The store may have it or not, and is not written to for now.
pub fn choose(message: &mut Message, env: &Env) {
    message.header.visibility = Visibility::OnLine;
    calls::lay_to_rest(message);
    let is_nowhere = message.is_unsent() && message.save() == Save::Waiting;
    if is_nowhere || message.is_deleted() {
        return;
    }
    if !env.policy().has_store {
        message.header.choice = Choice::Stored;
        return enter(message, SaveEvent::KeptOnDevice);
    }
    message.progress = SaveProgress::default();
    look_anew(message, env);
    message.header.save.apply(SaveEvent::Doubted);
    defer(message);
}

/// It is written only once a turn, or the user's retry, asks for that.
pub fn defer(message: &mut Message) {
    message.header.choice = Choice::Deferred;
    message.header.save.hold = Some(Hold::UntilRetry);
}

fn look_anew(message: &mut Message, env: &Env) {
    let may_have_row = message.is_confirmed() || message.is_reply();
    let save = &mut message.header.save;
    save.written = save.reset().written || may_have_row;
    if save.state() != Save::Confirmed {
        save.apply(SaveEvent::Doubted);
    }
    save.since = env.now();
    save.sent_to_server = true;
    save.rewrite_if_missing = true;
    save.may_rename = true;
    save.insert = Insert::Allowed;
}

/// Its row is absent, as is only to be expected.
pub fn await_next_send(message: &mut Message) {
    let reason = if message.header.choice == Choice::Deferred { ONLY_HERE } else { NOT_TAKEN };
    message.header.save.is_unsaved = true;
    message.header.save.explain(SaveCode::OtherVersion, reason);
    enter(message, SaveEvent::GivenUp);
}

pub fn store_again(message: &mut Message, env: &Env, reads: &mut Reads) {
    message.header.choice = Choice::Storing;
    if message.is_streaming() {
        return;
    }
    look_anew(message, env);
    if message.is_confirmed() {
        return;
    }
    if !may_write(message, env) {
        // The history of the next turn carries it, which may be enough.
        await_next_send(message);
    } else if may_write_unchecked(message, env) {
        enter(message, SaveEvent::WriteOwed);
        message.progress.write_after_read = reads.request(env, ReadDepth::Loaded);
    } else {
        enter(message, SaveEvent::Doubted);
    }
}

/// A reply that has come back is saved only once it is found absent. The store may still have it
/// in segments or steps, which a save would not overwrite.
pub fn store_deferred(message: &mut Message, env: &Env, reads: &mut Reads) {
    if message.header.choice != Choice::Deferred {
        return;
    }
    let may_have_rows = message.is_reply() && message.save() == Save::Verifying;
    store_again(message, env, reads);
    if may_have_rows && message.save() == Save::WriteDue {
        enter(message, SaveEvent::Doubted);
    }
}

/// The line that it is on has been stored, as far as it can be.
pub fn note_line_stored(message: &mut Message) {
    message.header.choice = Choice::Stored;
}

/// Checks that a version which a failed regeneration has given back is still in the store.
pub fn verify_again(message: &mut Message, env: &Env) {
    if matches!(message.save(), Save::Waiting | Save::OnDevice | Save::Deleted) {
        return;
    }
    message.header.save.rewrite_if_missing |= message.is_confirmed();
    message.header.save.since = env.now();
    message.header.save.may_rename = true;
    message.progress = SaveProgress::default();
    enter(message, SaveEvent::Doubted);
}

/// A read has found a discarded version under its id. True if no save will overwrite that.
pub fn cede_row(message: &mut Message) -> bool {
    message.progress.was_absent = true;
    message.header.save.is_unsaved |= message.is_unsent();
    message.header.save.is_unsaved
}

/// Returns the rows of a version that is no longer wanted, which are asked for only once.
pub fn sweep(message: &mut Message) -> Vec<RowId> {
    message.progress.is_swept = true;
    message.progress.rows.clone()
}
