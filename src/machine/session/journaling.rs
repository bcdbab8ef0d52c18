//! Loading the thread and writing it, as this tab's role allows.

use super::following::{follow, replace_copy};
use super::state::{Session, Writing};
use super::tab_message::OwnershipRequest;
use super::telling::{announce, ask, change, post_leftovers};
use crate::content::{IntoList, Json};
use crate::machine::env::Env;
use crate::machine::journal::{Findings, work_key};
use crate::machine::model::device;
use crate::machine::owner::Owner;
use crate::machine::protocol::{Code, Effect, Failure, Operation, PACK, Record, Write, Written};

/// Brings this tab up to date with the journal: from what it has heard, or else by a load.
pub(super) fn advance_loading(env: &mut Env, session: &mut Session) {
    if session.owner.journal.has_timed_out(env) {
        journal_failed(env, session, Failure::storage_hangs());
    }
    if !session.journal().is_busy() {
        for change in &std::mem::take(&mut session.heard) {
            follow(env, session, change);
        }
    }
    let Owner { journal, seed_so_far, .. } = &mut session.owner;
    if seed_so_far.is_some() {
        // Sets the timer, at whose tick the next part is asked for.
        env.reached(env.steady() + 1);
    } else if !journal.is_current() && journal.may_start(env) {
        journal.start(env, Effect::LoadJournal { thread_id: (&session.id).into() });
    }
}

pub(super) fn journal_loaded(
    env: &mut Env,
    session: &mut Session,
    result: Result<Vec<Record>, Failure>,
) {
    let Owner { thread, journal, seed_so_far, .. } = &mut session.owner;
    if journal.is_current() || journal.is_disabled() || seed_so_far.is_some() {
        // It was asked for before something else brought us up to date, or before a seed began.
        if session.writing.is_none() {
            journal.stop_waiting();
        }
        return;
    }
    let findings = match result {
        Ok(records) => Findings::of(&records, env.now()),
        Err(failure) => return journal_failed(env, session, failure),
    };
    let is_late = !journal.is_loaded() && journal.has_failed();
    if is_late && session.is_open {
        thread.read_recent(env);
    }
    take_findings(env, session, findings);
    if session.is_stand_in() {
        return;
    }
    // What the last page gave up on was not there to be woken when this one began.
    session.has_woken &= !is_late;
    session.owner.journal.note_caught_up(true);
    journal_worked(env, session);
    // Writing could undo work that we cannot read.
    if session.journal().is_of_later_release("") {
        let problem = "A later version of replykeep has used this thread. Reload the page.";
        journal_failed(env, session, Failure::new(Code::Unsupported, problem));
    }
}

fn take_findings(env: &mut Env, session: &mut Session, findings: Findings) {
    let Owner { thread, journal, .. } = &mut session.owner;
    let is_empty = findings.is_empty();
    match &findings.stamp {
        None if is_empty && journal.stamp().is_none() => {}
        // The browser has emptied the journal, which is to be filled again from this copy.
        None if is_empty => {
            thread.messages.all_mut().iter_mut().for_each(device::forget);
            journal.set_stamp(None);
            journal.set_work(Box::default());
            session.election.want();
            // Another tab may be the first to write.
            post_leftovers(env, session, true);
        }
        Some(stamp) if journal.is_loaded() && journal.stamp() == Some(stamp) => {}
        // A write that was given up was committed after all, and all since is still to be written.
        Some(stamp) if journal.doubted().contains(&stamp.json) => {
            journal.set_stamp(findings.stamp);
            journal.set_work(findings.work.unwrap_or_default());
            thread.barrier.require_write();
        }
        _ => return replace_copy(env, session, findings, None),
    }
    session.inbox.receive_stored(env, &findings.inbox);
}

/// Nothing is written before the load, as it could overwrite work that we have not seen.
pub(super) fn advance_writing(env: &mut Env, session: &mut Session) {
    let journal = session.journal();
    journal.await_deadline(env);
    if !journal.is_current() || !journal.may_start(env) {
        return;
    }
    let mut write = journal.conditional_write(env);
    session.writing = match session.election.may_write() {
        true => gather_thread(env, session, &mut write),
        false => gather_entries(env, session, &mut write),
    };
    if session.writing.is_none() {
        return journal_worked(env, session);
    }
    let (thread_id, number) = ((&session.id).into(), session.owner.thread.barrier.issue());
    session.owner.journal.start(env, Effect::WriteJournal { thread_id, number, write });
}

/// The owner's next write, if it has one to make.
fn gather_thread(env: &mut Env, session: &mut Session, write: &mut Write) -> Option<Writing> {
    let Owner { thread, turns, journal, .. } = &mut session.owner;
    let has_changes = journal.prepare(env, &mut thread.messages, turns)
        || thread.barrier.needs_write()
        || session.is_draft()
        || !(session.inbox.spent.is_empty() && session.inbox.is_empty())
        || session.has_new_work(env);
    if !has_changes {
        return session.owner.thread.barrier.needs_check().then_some(Writing::Check);
    }
    write.clear = session.keys_to_clear();
    let Owner { thread, turns, journal, .. } = &mut session.owner;
    turns.advance_cursors();
    journal.add_messages(env, &mut thread.messages, turns, write);
    let (mut work, journal) = (session.work(), session.journal());
    work.owner = session.owner_to_write(env, true);
    work.summary = session.owner.summary(env, session.last_used());
    session.inbox.write_receipts(&mut work.receipts, &mut write.clear);
    // It has the title and the first words, which must go even if the device is full.
    if (work.deleted && !journal.work().deleted) || (work.revoked && !journal.work().revoked) {
        write.clear.push(work_key());
    }
    if journal.is_behind(&work) || session.is_draft() {
        let settled_at = (!work.summary.unsettled).then(|| env.wall());
        write.put.push(Record { settled_at, ..Record::new(work_key(), 0, &Json::of(&*work)) });
    }
    let thread = &session.owner.thread;
    write.put.push(journal.next_generation(env, thread.barrier.issued()));
    // Packs are heavy, so a tab that is not known to have the thread is left to load them.
    let is_told = |record: &&Record| session.election.has_company || record.key.kind != PACK;
    let told = write.put.iter().filter(is_told).cloned().into_list();
    let mut change = change(session, write.clear.clone(), told);
    if change.put.len() < write.put.len() {
        change.follows = None;
    }
    Some(Writing::Thread { change, work, dropped: thread.messages.dropped().len() })
}

/// An entry is stored only on a generation that has no receipt for it, so none outlives its own.
fn gather_entries(env: &Env, session: &mut Session, write: &mut Write) -> Option<Writing> {
    let is_due =
        (session.election.is_shut_out() || env.is_closing()) && session.inbox.has_unstored(env);
    is_due.then(|| {
        write.put = session.inbox.records(env);
        Writing::Entries(env.last_number())
    })
}

pub(super) fn journal_written(env: &mut Env, session: &mut Session, number: u32, result: Written) {
    if number != session.owner.thread.barrier.issued() || session.writing.is_none() {
        return;
    }
    match result {
        Written::Committed => write_committed(env, session),
        Written::Refused => {
            write_lost(session, false);
            session.owner.journal.mark_stale();
            session.owner.journal.empty_again();
        }
        Written::NoRoom(failure) | Written::Failed(failure) => {
            return journal_failed(env, session, failure);
        }
    }
    journal_worked(env, session);
}

fn write_committed(env: &mut Env, session: &mut Session) {
    let Owner { thread, journal, .. } = &mut session.owner;
    journal.committed(env, &mut thread.barrier);
    match session.writing.take() {
        Some(Writing::Thread { change, work, dropped }) => {
            session.inbox.note_settled(&work.receipts);
            session.inbox.spent.retain(|key| !change.clear.contains(key));
            session.drafts.receipt = None;
            journal.note_written(&change.clear, change.put.last(), work);
            thread.messages.forget_dropped(dropped);
            thread.messages.awake_mut().iter_mut().for_each(device::write_committed);
            announce(env, session, change);
        }
        Some(Writing::Entries(last)) => session.inbox.note_stored(env, last),
        Some(Writing::Check) | None => {}
    }
}

fn write_lost(session: &mut Session, may_commit: bool) {
    for message in session.owner.thread.messages.awake_mut() {
        device::write_lost(message, may_commit);
    }
}

fn journal_worked(env: &mut Env, session: &mut Session) {
    let Owner { thread, journal, .. } = &mut session.owner;
    if journal.worked(&mut thread.barrier) && session.is_open {
        env.recovered(Operation::Storage, None);
    }
    session.writing = None;
    thread.error.clear(Operation::Storage);
}

fn journal_failed(env: &mut Env, session: &mut Session, failure: Failure) {
    write_lost(session, true);
    let Owner { thread, journal, .. } = &mut session.owner;
    // Only a write can show whether this one was committed.
    if let Some(Writing::Thread { mut change, .. }) = session.writing.take()
        && let Some(generation) = change.put.pop()
    {
        thread.barrier.require_write();
        journal.doubt(generation.json);
    }
    let was_working = journal.failed(env, &mut thread.barrier, failure.clone());
    if session.is_open || journal.is_of_later_release("") {
        thread.error.report(env, Operation::Storage, failure.with_code(Code::Storage));
    }
    // Other tabs may have what the journal cannot give, and need what it cannot take.
    if was_working {
        ask(env, session, OwnershipRequest::None);
    }
}
