//! Making this tab's copy of the thread that of another tab.
//!
//! A mirror that has changed nothing applies the owner's writes as it hears of them. Any other tab
//! replaces its copy whole, from the journal or from a draft. Nothing is merged: what only this tab
//! had goes to the inbox first, and the inbox is then run on the new copy.

use super::commands::run_entries;
use super::copying::{Lack, drop_unlisted, replace_messages};
use super::election::resign;
use super::state::Session;
use super::tab_message::Change;
use super::telling::{post_leftovers, post_messages};
use crate::machine::env::Env;
use crate::machine::journal::{Findings, Stamp, Work};
use crate::machine::model::{Message, ReadDepth, StoredMessage};
use crate::machine::owner::Owner;
use crate::machine::protocol::{Code, Failure, HEADER, MessageId, Operation, RecordKey};

pub(super) fn follow(env: &mut Env, session: &mut Session, change: &Change) {
    let findings = Findings::of(&change.put, env.now());
    match &change.unwritten {
        Some(unwritten) => follow_draft(env, session, change, findings, unwritten),
        None => follow_change(env, session, change, findings),
    }
}

/// A turn that fails in one tab fails in all that were showing it.
fn mirror_turn_error(owner: &mut Owner, change: &Change) {
    if let Some(failure) = change.error.as_ref().filter(|_| owner.turns.is_running()) {
        owner.thread.error.show_for_turn(failure.clone());
    }
}

fn follow_change(env: &mut Env, session: &mut Session, change: &Change, findings: Findings) {
    let journal = session.journal();
    // A thread's first write is loaded, not believed: a logout may have purged it since.
    let is_next = journal.stamp().is_some_and(|stamp| change.follows.as_ref() == Some(&stamp.json));
    // After an eviction the numbers start again, by a clock that may have been set back.
    let is_later = findings.generation() > journal.generation() || change.follows.is_none();
    let lacks_base = |(id, stored): &(MessageId, StoredMessage)| {
        stored.content.is_none()
            && session.owner.thread.messages.find(id).is_none_or(|ours| !ours.device().exists())
    };
    let fits = findings.unreadable.is_empty() && !findings.messages.iter().any(lacks_base);
    let is_level = journal.is_loaded() && !session.is_draft() && !session.is_owner();
    if is_later {
        mirror_turn_error(&mut session.owner, change);
    }
    if is_next && fits && is_level && !session.is_ahead(env) {
        session.owner.journal.note_caught_up(true);
        follow_write(env, session, findings, &change.clear);
    } else if is_later {
        session.owner.journal.mark_stale();
    }
}

/// Applies the write that follows this copy.
fn follow_write(env: &mut Env, session: &mut Session, findings: Findings, cleared: &[RecordKey]) {
    let lack = explain_lack(session, findings.work.as_deref().unwrap_or(session.journal().work()));
    if let Some(work) = &findings.work {
        note_deletion(session, work);
    }
    let messages = &mut session.owner.thread.messages;
    let count = messages.len();
    for (id, stored) in findings.messages {
        if let Some(index) = messages.index_of_own(&id) {
            stored.apply_to(&mut messages[index]);
        } else if let Some(message) = stored.into_message(env) {
            messages.push(message);
        }
    }
    let removed = || cleared.iter().filter(|key| key.kind == HEADER);
    let is_trimmed = |message: &Message| message.device().is_trimmed;
    if removed().next().is_some()
        || (messages.len() > count && messages.awake().iter().any(is_trimmed))
    {
        drop_unlisted(env, messages, lack, &|message| {
            !is_trimmed(message) && !removed().any(|key| *message.id() == *key.id)
        });
    }
    messages.put_in_order();
    session.owner.journal.set_stamp(findings.stamp);
    if let Some(work) = findings.work {
        take_work(env, session, work);
    }
    session.owner.turns.prune_pushes(&session.owner.thread.messages);
    owner_wrote(env, session);
}

fn follow_draft(
    env: &mut Env,
    session: &mut Session,
    draft: &Change,
    findings: Findings,
    unwritten: &[MessageId],
) {
    let receipt = findings.work.as_ref().and_then(|work| work.receipts.latest());
    let is_later = !session.is_owner() && !session.inbox.receipts.include(receipt);
    let ours = session.journal().generation();
    // A write that one tab has given up, and the other has loaded, puts neither of them ahead.
    let doubts = |doubted: &[String], stamp: Option<&Stamp>| {
        stamp.is_some_and(|stamp| doubted.contains(&stamp.json))
    };
    let is_level = doubts(&draft.doubted, session.journal().stamp())
        || doubts(session.journal().doubted(), findings.stamp.as_ref());
    let generation = if is_level { ours } else { findings.generation() };
    if generation < ours || (generation == ours && !is_later) {
        return;
    }
    let is_unwritten = draft.failure.is_some() || !unwritten.is_empty();
    mirror_turn_error(&mut session.owner, draft);
    replace_copy(env, session, findings, is_unwritten.then_some(unwritten));
    if !session.is_stand_in() {
        session.owner.journal.note_caught_up(draft.is_loaded);
        session.owner.journal.set_doubts(&draft.doubted, draft.failure.as_ref());
        session.inbox.spent = draft.clear.clone();
    }
}

/// Takes the whole thread in place of this copy. `unwritten` is given for a draft.
pub(super) fn replace_copy(
    env: &mut Env,
    session: &mut Session,
    findings: Findings,
    unwritten: Option<&[MessageId]>,
) {
    let work = findings.work.unwrap_or_default();
    if session.is_open && work.is_foreign(env.backend()) {
        return session.refuse_as_foreign(env, &work.summary.backend);
    }
    let founded = |stamp: Option<&Stamp>| stamp.map(|stamp| stamp.generation.founded);
    let was_emptied = session.journal().stamp().is_some()
        && !session.owner.thread.messages.is_empty()
        && founded(session.journal().stamp()) != founded(findings.stamp.as_ref());
    let was_owner = session.is_owner();
    if was_owner {
        resign(env, session);
    }
    if was_emptied || !(was_owner || work.receipts.include(session.drafts.receipt.as_ref())) {
        post_leftovers(env, session, was_emptied);
    }
    post_messages(env, session, &findings.messages);
    let lack = explain_lack(session, &work);
    note_deletion(session, &work);
    let Owner { thread, turns, journal, .. } = &mut session.owner;
    let receptions = turns.take_receptions(thread);
    replace_messages(
        env,
        &mut thread.messages,
        findings.messages,
        lack,
        unwritten.unwrap_or_default(),
    );
    journal.set_stamp(findings.stamp);
    journal.set_doubts(&[], None);
    session.is_fresh = true;
    session.drafts.receipt = unwritten.and(work.receipts.latest().cloned());
    take_work(env, session, work);
    let Owner { thread, turns, journal, .. } = &mut session.owner;
    turns.prune_pushes(&thread.messages);
    // What the last copy had dropped may be part of this one.
    session.inbox.spent.clear();
    session.inbox.receive_stored(env, &findings.inbox);
    if journal.set_unreadable(findings.unreadable) {
        let problem = "Some of this thread's records on the device are damaged, or from a later \
                       version of replykeep. They are left as they are.";
        thread.error.report(env, Operation::Command, Failure::new(Code::Storage, problem));
    }
    run_entries(env, session);
    for reception in receptions {
        session.owner.turns.resume_reception(env, &mut session.owner.thread, reception);
    }
    owner_wrote(env, session);
}

/// Another tab has written. With no locks, that is all that tells who the owner is.
fn owner_wrote(env: &mut Env, session: &mut Session) {
    if !env.has_locks() {
        session.election.unlock(env);
    }
    // No other tab will look for the row of a message that only this one still has.
    for message in session.owner.thread.messages.awake() {
        if message.device().is_trimmed && message.has_work() {
            return session.refresh(env, ReadDepth::Loaded);
        }
    }
}

fn note_deletion(session: &mut Session, work: &Work) {
    let thread = &mut session.owner.thread;
    if work.deletions.count() > thread.access.deletions().count() {
        thread.remember_turns();
    }
}

fn explain_lack(session: &Session, work: &Work) -> Lack {
    Lack {
        is_erased: work.revoked
            || work.deletions.count() > session.owner.thread.access.deletions().count(),
        is_trimmed: work.summary.lacks_start,
        is_posted: session.inbox.beyond(&work.receipts).any(|entry| entry.leftovers.is_some()),
        has_entries: session.inbox.beyond(&work.receipts).next().is_some(),
    }
}

fn take_work(env: &mut Env, session: &mut Session, work: Box<Work>) {
    let was_served = session.is_served();
    session.owner.take_work(env, &work);
    session.inbox.take_receipts(env, &mut session.owner.thread, &work.receipts);
    session.owner.journal.follow_work(work);
    // The owner has finished with these, though their turn may have left no message.
    if was_served && !session.is_served() && !session.owner.turns.is_running() {
        session.owner.turns.forget_held_pushes();
    }
}
