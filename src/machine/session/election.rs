//! Getting the thread's lock, and passing it on.

use super::role::{NEWS_DELAY_MS, NOBODY, PATIENCE, TabRole, Watch, question_ms};
use super::state::Session;
use super::tab_message::{OwnershipRequest, Presence};
use super::telling::{ask, post_leftovers, say_here, share_draft};
use crate::machine::env::Env;
use crate::machine::model::save;
use crate::machine::owner::Owner;
use crate::machine::protocol::{Effect, LockEvent, LockId};
use crate::machine::thread::Thread;

fn has_own_work(session: &Session) -> bool {
    session.election.is_wanted || !session.inbox.is_empty()
}

fn has_cause_to_own(env: &Env, session: &Session) -> bool {
    session.is_ours_to_work(env)
        && (has_own_work(session)
            || session.owner.turns.has_held_pushes()
            || session.is_served()
            || session.owner.turns.is_running()
            || session.owner.has_tool_work(env))
}

/// Has the journal show whether this tab's copy is the thread.
fn claim(session: &mut Session) {
    session.election.role = TabRole::Claiming(session.owner.thread.barrier.require_check());
}

fn use_lock(env: &mut Env, session: &mut Session) {
    if has_cause_to_own(env, session) { claim(session) } else { resign(env, session) }
}

fn is_unowned(session: &Session) -> bool {
    session.journal().work().owner.is_none_or(|owner| owner == NOBODY)
}

fn ask_for_lock(env: &mut Env, session: &mut Session, steals: bool) {
    session.election.unlock(env);
    if env.has_locks() {
        let lock = env.next_number();
        env.emit(Effect::Lock { thread_id: (&session.id).into(), lock, steals });
        session.election.lock = Some(lock);
        session.election.role = TabRole::Asking;
    } else if steals || is_unowned(session) {
        claim(session);
    } else {
        session.election.role = TabRole::Waiting(Watch::default());
    }
}

pub(super) fn lock_changed(env: &mut Env, session: &mut Session, lock: LockId, event: LockEvent) {
    if session.election.lock != Some(lock) {
        return;
    }
    match event {
        LockEvent::Taken => session.election.role = TabRole::Waiting(Watch::default()),
        // A claim that is refused costs a load of the whole thread.
        LockEvent::Granted if session.election.is_shut_out() => {
            session.election.role = TabRole::AwaitingNews(env.steady() + NEWS_DELAY_MS);
        }
        LockEvent::Granted => use_lock(env, session),
        LockEvent::Stolen => resign(env, session),
        LockEvent::Unsupported => {
            env.note_no_locks();
            resign(env, session);
        }
    }
}

/// Takes the steps towards ownership that are due. This comes before the owner's work.
pub(super) fn advance_role(env: &mut Env, session: &mut Session) {
    if session.is_private() && !(session.is_owner() && session.election.lock.is_none()) {
        session.election.unlock(env);
        return take_over(env, session);
    }
    if env.is_closing() {
        return;
    }
    if take_offer(env, session) {
        ask_for_lock(env, session, true);
        session.election.is_heir = true;
    }
    match session.election.role {
        TabRole::Waiting(_) => watch_owner(env, session),
        TabRole::AwaitingNews(until)
            if is_unowned(session) || has_own_work(session) || env.reached(until) =>
        {
            use_lock(env, session)
        }
        TabRole::Offering(tab, until) if env.reached(until) => {
            session.owner.turns.forget_asker(tab);
            claim(session);
        }
        _ => {}
    }
    if matches!(session.election.role, TabRole::Claiming(write) if session.owner.thread.barrier.is_past(env, write))
    {
        // The last owner may have finished, and its last write have been slower than the lock.
        if !has_cause_to_own(env, session) {
            return session.election.unlock(env);
        }
        let is_unsure = session.journal().has_failed()
            && session.election.has_company
            && !session.election.is_heir;
        let wait = if is_unsure { question_ms(env) / 2 } else { 0 };
        session.election.role = TabRole::Consulting(env.steady() + wait);
        if is_unsure {
            ask(env, session, OwnershipRequest::None);
        }
    }
    if matches!(session.election.role, TabRole::Consulting(until) if env.reached(until)) {
        take_over(env, session);
    }
}

/// A tab takes an offer only once its copy is the owner's.
fn take_offer(env: &Env, session: &mut Session) -> bool {
    let is_level = |offer: &mut Box<Presence>| {
        env.wall() < offer.expires
            && session.owner.journal.generation() == offer.generation
            && session.inbox.receipts.include(offer.draft.as_ref())
    };
    session.election.offer.take_if(is_level).is_some() && !session.election.may_write()
}

fn watch_owner(env: &mut Env, session: &mut Session) {
    // Only a tab that froze while it queued for the lock holds it with no work on record.
    let is_at_work = session.is_served() || session.journal().has_failed();
    let has_work = has_own_work(session);
    let TabRole::Waiting(watch) = &mut session.election.role else { return };
    if (watch.is_quiet && !has_work) || !env.reached(watch.due) {
        return;
    }
    if watch.unanswered >= PATIENCE {
        return ask_for_lock(env, session, true);
    }
    // Most owners are done in a moment, so the first question does not hurry them.
    let is_first = watch.due == 0;
    watch.unanswered += 1;
    watch.due = env.steady() + question_ms(env) / if is_at_work { 1 } else { 4 } + 1;
    env.reached(watch.due);
    let request = match session.election.is_wanted {
        _ if is_first => OwnershipRequest::None,
        _ if session.awaits_read() || session.owner.has_tool_work(env) => OwnershipRequest::Soon,
        true => OwnershipRequest::WhenDone,
        false => OwnershipRequest::None,
    };
    ask(env, session, request);
}

/// Taking over is the same as picking up after a reload.
fn take_over(env: &mut Env, session: &mut Session) {
    session.election.role = TabRole::Owner;
    session.election.is_wanted = false;
    session.election.offer = None;
    session.inbox.settle_all();
    if session.owner.is_unsettled() {
        session.open(env);
    }
    let Thread { messages, requests, .. } = &mut session.owner.thread;
    let first =
        if std::mem::take(&mut session.is_fresh) { 0 } else { messages.awake_range().start };
    for message in messages.wake_from(first) {
        if !requests.any(&|purpose| purpose.saves(message.id())) {
            save::pick_up(message, env);
        }
    }
    // The thread changes hands all the time, which is no reason to try again what was given up.
    if !std::mem::replace(&mut session.has_woken, true) {
        session.owner.wake(env);
    }
    session.owner.turns.adopt_strays(env, &mut session.owner.thread.messages);
}

/// Ends all work but the streams that are open, and leaves what only this tab has in the inbox.
pub(super) fn resign(env: &mut Env, session: &mut Session) {
    if session.is_owner() {
        stand_down(env, session);
        session.election.role = TabRole::Mirror;
        session.election.is_wanted = session.owner.turns.has_stream();
        if session.has_unwritten(env) {
            post_leftovers(env, session, false);
        }
    }
    session.election.unlock(env);
}

pub(super) fn stand_down(env: &mut Env, session: &mut Session) {
    session.owner.stand_down(env);
    session.election.wanted_by = None;
}

/// This comes after the owner's work, and before its write.
pub(super) fn note_workload(env: &Env, session: &mut Session) {
    let owner = &session.owner;
    let has_work = owner.is_engaged()
        || owner.turns.is_running()
        || !owner.thread.requests.is_empty()
        || session.waits_to_read()
        || env.has_deadline();
    session.election.is_busy = !env.is_closing() && (has_work || !session.is_owner());
}

/// True if the role has changed with no answer to wait for, as it does where there are no locks.
pub(super) fn seek_lock(env: &mut Env, session: &mut Session) -> bool {
    let is_due = matches!(session.election.role, TabRole::Mirror) && has_cause_to_own(env, session);
    if is_due {
        ask_for_lock(env, session, false);
    }
    is_due && !env.has_locks()
}

/// Passes the lock on, or lets go of it. This comes after the write.
pub(super) fn release_lock(env: &mut Env, session: &mut Session) {
    match session.election.role {
        _ if session.is_private() => {}
        TabRole::Owner => leave_if_done(env, session),
        TabRole::Claiming(write) if !session.owner.thread.barrier.is_past(env, write) => {}
        _ if env.is_closing() => session.election.unlock(env),
        _ => {}
    }
}

fn leave_if_done(env: &mut Env, session: &mut Session) {
    let Owner { thread, turns, journal, .. } = &session.owner;
    // An owner that gave up a read would ask for the thread back.
    let is_at_leisure =
        thread.requests.is_empty() && thread.reads.is_idle() && !thread.reads.wants_older();
    let asker = turns
        .next_asker()
        .filter(|tab| session.election.has_company && *tab != env.tab() && !session.awaits_read());
    let heir = asker.or(session.election.wanted_by.filter(|_| is_at_leisure));
    let heir = heir.filter(|_| !session.owner.is_engaged() && journal.is_at_rest());
    let is_written = || journal.is_idle() && !session.has_unwritten(env);
    if !session.election.is_busy && is_written() {
        session.election.wanted_by = None;
        return session.election.unlock(env);
    }
    let has_failed = journal.has_failed();
    let heir = heir.filter(|_| has_failed || is_written());
    if heir.is_some() {
        stand_down(env, session);
    }
    // What leaves the page without the journal must at least be known to the other tabs.
    let is_urgent =
        session.owner.thread.barrier.take_bypassed(env) || heir.is_some() || env.is_closing();
    if has_failed && (is_urgent || session.election.has_company) {
        share_draft(env, session, is_urgent);
    }
    if let Some(tab) = heir.filter(|_| !env.is_closing()) {
        let until = env.steady() + question_ms(env);
        session.election.role = TabRole::Offering(tab, until);
        env.reached(until);
        say_here(env, session, Some(tab));
    }
}
