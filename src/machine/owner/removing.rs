//! Removing messages and whole threads, at the user's word or the server's. That beats every write.

use super::parts::Owner;
use crate::content::IntoList;
use crate::machine::env::Env;
use crate::machine::model::{Choice, Message, save};
use crate::machine::protocol::{Code, Failure, MessageId, Operation};
use crate::machine::sync::cannot_delete;
use crate::machine::thread::{Purpose, Task, Thread, longest_settling_ms};
use crate::machine::turn::Turn;

/// Discards a message that is on screen. If it has other versions, one of them takes its place.
pub(super) fn discard(env: &mut Env, owner: &mut Owner, index: usize) -> Result<(), Failure> {
    let messages = &owner.thread.messages;
    let message = &messages[index];
    // A regeneration that is under way gives the old line back as any failed one does.
    let is_attempt = message.is_streaming() && message.header().tools.round == 0;
    let Some(heir) = messages.heir_of(index).filter(|_| !is_attempt) else {
        check_discardable(env, message)?;
        let ids = [message.id().clone()];
        stop_turns_of(env, owner, &ids);
        tombstone(env, &mut owner.thread, &ids[0]);
        return Ok(());
    };
    let line = messages.line_from(index);
    let is_its_reply = |id: &&MessageId| {
        !message.is_reply()
            && messages
                .find(id)
                .is_some_and(|later| later.is_reply() && later.parent() == Some(message.id()))
    };
    let (own, later) = line.split_at(1 + line[1..].iter().take_while(is_its_reply).count());
    for message in own.iter().filter_map(|id| messages.find(id)) {
        check_discardable(env, message)?;
    }
    // The store holds one line. A switch that no turn has followed has not changed which.
    let was_stored_line = message.header().choice != Choice::Deferred;
    let version = message.header().version.clone();
    let was_sent =
        message.is_reply() || message.save_record().sent_to_server || message.is_confirmed();
    stop_turns_of(env, owner, own);
    let thread = &mut owner.thread;
    match was_stored_line {
        true => thread.messages.replace_head(env, &mut thread.reads, index, own, heir),
        false => thread.messages.change_line(env, &mut thread.reads, &line, heir),
    }
    for id in own {
        tombstone(env, thread, id);
    }
    if was_stored_line && was_sent {
        // The line that came back is saved at once, as the store is losing the one that it had.
        for message in thread.messages.all_mut().iter_mut().filter(|message| message.is_on_line()) {
            save::store_deferred(message, env, &mut thread.reads);
        }
    } else if let Some(version) = version.filter(|_| !was_stored_line) {
        thread.messages.keep_as_branch(later, version);
    }
    Ok(())
}

fn check_discardable(env: &Env, message: &Message) -> Result<(), Failure> {
    if message.can_discard(env) { Ok(()) } else { Err(cannot_delete()) }
}

/// Ends the turns of messages that are being discarded, and discards what those were making.
fn stop_turns_of(env: &mut Env, owner: &mut Owner, ids: &[MessageId]) {
    if ids.iter().filter_map(|id| owner.thread.messages.find(id)).any(Message::is_unsent) {
        owner.thread.error.clear(Operation::Turn);
    }
    owner.recall_requests(env);
    // A reply that has ended stays, even if its stream has yet to close.
    let is_covered = |turn: &Turn| {
        let is_open = turn.is_running() || turn.is_parked();
        ids.contains(&turn.record().reply)
            || (is_open && turn.record().prompt.as_ref().is_some_and(|id| ids.contains(id)))
    };
    // What has come since a start with no answer may be another turn's reply.
    let is_ours = |turn: &&Turn| {
        is_covered(turn)
            && !(turn.record().is_unproven && turn.visible_reply(&owner.thread).is_some())
    };
    let replies: Vec<MessageId> = owner
        .turns
        .all()
        .iter()
        .filter(is_ours)
        .map(|turn| turn.record().reply.clone())
        .into_list();
    owner.stop_turns(env, &is_covered);
    owner.retire_turns(env, &is_covered);
    for id in replies.iter().filter(|id| !ids.contains(id)) {
        tombstone(env, &mut owner.thread, id);
    }
}

pub(super) fn tombstone(env: &Env, thread: &mut Thread, id: &MessageId) {
    if let Some(index) = thread.messages.index_of(id) {
        thread.pending.delete_rows(env, thread.messages.tombstone(env, index));
    }
}

pub(super) fn delete_thread(env: &mut Env, owner: &mut Owner) -> Result<(), Failure> {
    let has_store = env.policy().has_store;
    if has_store && !env.policy().can_delete_thread {
        return Err(Failure::new(Code::Unsupported, "The backend cannot delete a thread."));
    }
    // The save at the end of a turn may bring the thread back, and nobody wants that shown.
    let wait = if owner.turns.has_started() {
        longest_settling_ms(env)
    } else {
        env.policy().sure_absence_ms
    };
    owner.recall_requests(env);
    owner.stop_turns(env, &|_| true);
    let thread = &mut owner.thread;
    thread.access.delete(env, wait, if has_store { &thread.messages } else { &[] });
    empty(env, owner);
    if has_store {
        owner.thread.pending.add(env, Task::DeleteThread);
    }
    Ok(())
}

/// The host deletes the thread by its own means, so nothing more is asked of the server.
pub(super) fn forget_thread(env: &mut Env, owner: &mut Owner) {
    let settings = env.settings();
    let wait =
        if owner.turns.has_started() { settings.longest_turn_ms } else { settings.absent_span_ms };
    owner.thread.access.delete(env, wait, &[]);
    empty(env, owner);
    owner.thread.pending.keep_only_thread_deletion();
    owner
        .thread
        .requests
        .hang_up_on(env, |purpose| matches!(purpose, Purpose::Save { .. } | Purpose::Start));
}

pub(super) fn empty(env: &mut Env, owner: &mut Owner) {
    owner.recall_requests(env);
    owner.retire_turns(env, &|_| true);
    let thread = &mut owner.thread;
    thread.requests.hang_up_on(env, |purpose| *purpose == Purpose::Discover);
    owner.reader.call_off(env, thread);
    thread.remember_turns();
    for message in &thread.messages.split_off(0) {
        thread.messages.drop_records(message.id(), &message.device().packs);
    }
    owner.journal.drop_unreadable(&mut thread.messages);
    thread.error.clear_any();
    thread.coverage.forget_rows();
    thread.coverage.set_metadata(None);
    owner.title = None;
}

/// The server says that the thread is gone, or is not this user's to read.
pub(super) fn revoke(env: &mut Env, owner: &mut Owner, failure: &Failure) {
    // Some servers say so of a thread that does not exist yet, which must still be startable.
    let was_stored = |message: &Message| message.is_confirmed() || save::is_mere_copy(message);
    if !(owner.thread.access.is_revoked()
        || failure.code == Code::Gone
        || owner.thread.messages.iter().any(was_stored))
    {
        return;
    }
    owner.recall_requests(env);
    let thread = &mut owner.thread;
    thread.access.set_revoked(true);
    thread.coverage.forget_rows();
    thread.coverage.set_metadata(None);
    for mut message in thread.messages.split_off(0) {
        if save::is_mere_copy(&message) {
            thread.messages.drop_records(message.id(), &message.device().packs);
        } else {
            save::revoke(&mut message, env, failure);
            thread.messages.push(message);
        }
    }
}
