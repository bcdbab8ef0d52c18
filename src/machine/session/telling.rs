//! What this tab tells the others: its writes, that it is there, and what only it has.

use super::role::question_ms;
use super::state::Session;
use super::tab_message::{Change, OwnershipRequest, Presence, TabMessage};
use crate::content::{IntoList, Json, Lookup, weight};
use crate::machine::env::{Env, stable_hash};
use crate::machine::journal::Work;
use crate::machine::model::{Message, StoredMessage, copies, device, ids_of};
use crate::machine::owner::Leftovers;
use crate::machine::protocol::{
    CONTENT, Failure, GENERATION, HEADER, MessageId, Millis, PACK, Record, RecordKey, TabId, WORK,
};

/// A draft of this many bytes is followed by the next one journal interval later than usual.
const BYTES_PER_INTERVAL: usize = 100_000;

/// These records, as a change for the other tabs.
pub(super) fn change(session: &Session, clear: Vec<RecordKey>, put: Vec<Record>) -> Box<Change> {
    let error = &session.owner.thread.error;
    Box::new(Change {
        thread: session.id.clone(),
        era: None,
        follows: session.journal().stamp().map(|stamp| stamp.json.clone()),
        clear,
        put,
        unsettled: false,
        error: error.get().filter(|_| error.has_turn_failed()).map(Failure::for_other_tabs),
        unwritten: None,
        is_loaded: false,
        failure: None,
        doubted: Vec::new(),
    })
}

pub(super) fn announce(env: &mut Env, session: &Session, mut change: Box<Change>) {
    change.era = env.era().cloned();
    change.unsettled = session.owner.is_unsettled();
    TabMessage::Wrote(change).broadcast(env);
}

fn presence(
    env: &Env,
    session: &mut Session,
    request: OwnershipRequest,
    heir: Option<TabId>,
) -> Box<Presence> {
    Box::new(Presence {
        thread: session.id.clone(),
        era: env.era().cloned(),
        tab: env.tab(),
        generation: session.journal().generation(),
        draft: session.drafts.receipt.clone(),
        has_failed: session.journal().has_failed(),
        is_busy: session.election.is_busy,
        entries: session.inbox.announce(env),
        request: if session.owner.turns.has_stream() { OwnershipRequest::Soon } else { request },
        heir,
        // The owner waits for twice as long, and then goes back to work.
        expires: env.wall() + question_ms(env) / 2,
    })
}

pub(super) fn ask(env: &mut Env, session: &mut Session, request: OwnershipRequest) {
    TabMessage::Ask(presence(env, session, request, None)).broadcast(env);
}

/// For a tab that does not have the thread in memory.
pub fn ask_for_owner(env: &mut Env, id: &str) {
    ask(env, &mut Session::new(id, env.policy()), OwnershipRequest::None);
}

pub(super) fn say_here(env: &mut Env, session: &mut Session, heir: Option<TabId>) {
    TabMessage::Here(presence(env, session, OwnershipRequest::None, heir)).broadcast(env);
}

/// Broadcasts a draft if the thread has changed since the last.
///
/// While the journal fails, the thread passes between tabs whole, over the channel. A draft has a
/// number, and the thread a receipt for it. A tab that has only had the thread as a draft so knows
/// whether a later copy has gone on from that, or lacks what it had.
pub(super) fn share_draft(env: &mut Env, session: &mut Session, is_urgent: bool) {
    session.owner.journal.forget_deltas();
    if !is_urgent && !env.reached(session.drafts.next_at) {
        return;
    }
    let hash = |draft: &Change| stable_hash(Json::of(draft).text());
    let mut draft = gather_draft(env, session);
    let has_changed = session.drafts.last != Some(hash(&draft));
    if has_changed && session.is_owner() && session.has_unwritten(env) {
        session.drafts.receipt = Some(session.inbox.receipts.add_draft(env));
        draft = gather_draft(env, session);
    }
    if has_changed || is_urgent || std::mem::take(&mut session.drafts.is_wanted) {
        let bytes: usize = draft.put.iter().map(|record| weight(&record.json)).sum();
        let intervals = (1 + bytes / BYTES_PER_INTERVAL) as Millis;
        session.drafts.next_at = env.steady() + intervals * env.settings().journal_interval_ms;
        session.drafts.last = Some(hash(&draft));
        announce(env, session, draft);
    }
}

fn gather_draft(env: &Env, session: &mut Session) -> Box<Change> {
    session.owner.thread.messages.number();
    session.owner.turns.advance_cursors();
    let (mut put, mut unwritten) = (Vec::new(), Vec::new());
    let mut add =
        |kind, id: &str, json: Json| put.push(Record::new(RecordKey::new(kind, id), 0, &json));
    for message in session.owner.thread.messages.iter() {
        let (header, content) = (Json::of(message.header()), Json::of(&**message.body()));
        // Whoever writes it next has to know which packs to remove.
        for pack in &message.device().packs {
            add(PACK, pack, Json::of(&vec![header.clone(), content.clone()]));
        }
        if message.device().packs.is_empty() {
            add(HEADER, message.id(), header);
            add(CONTENT, message.id(), content);
        }
        if !device::is_at_rest(message) || message.device().edits > 0 {
            unwritten.push(message.id().clone());
        }
    }
    let (mut work, journal) = (session.work(), session.journal());
    work.summary = session.owner.summary(env, session.last_used());
    add(WORK, "", Json::of(&*work));
    if let Some(stamp) = journal.stamp() {
        add(GENERATION, "", Json::of(&stamp.generation));
    }
    let mut draft = change(session, session.keys_to_clear(), put);
    draft.unwritten = Some(unwritten);
    draft.is_loaded = journal.is_loaded();
    draft.failure = journal.failure().map(Failure::for_other_tabs);
    draft.doubted = journal.doubted().to_vec();
    draft
}

/// Posts what this tab has and the journal lacks. `are_older` says that the journal has been
/// emptied, and so may lack any of the thread.
pub(super) fn post_leftovers(env: &mut Env, session: &mut Session, are_older: bool) {
    let (known, mut work) = (session.journal().work(), session.work());
    work.pending.retain(|pending| known.pending.iter().all(|other| other.task() != pending.task()));
    if work.title == known.title && !are_older {
        work.title = None;
    }
    post(env, session, *work, 0, are_older);
}

/// Posts what a stream or the host has brought to a tab that does not own the thread. `stored` is
/// the copy that will get it, if that is at hand.
pub(super) fn post_messages(
    env: &mut Env,
    session: &mut Session,
    stored: &[(MessageId, StoredMessage)],
) {
    if std::mem::take(&mut session.inbox.has_unposted) {
        let mut work = session.work();
        work.title = None;
        work.pending.clear();
        // On a second visit, that copy has the start of a seed. One of those rows is still posted, to
        // show where the rest goes.
        let rows = Lookup::of(stored, |(_, stored)| stored.settled_row().unwrap_or_default());
        let is_had = |message: &&Message| message.is_remote_row() && rows.has(message.store_id());
        let had = session.owner.thread.messages.iter().take_while(is_had).count();
        post(env, session, *work, had.saturating_sub(1), false);
    }
}

/// Leaves out the messages before the index `first`.
fn post(env: &mut Env, session: &mut Session, work: Work, first: usize, are_older: bool) {
    let thread = &session.owner.thread;
    let left = thread.messages[first..]
        .iter()
        .filter(|message| are_older || device::is_unwritten(message));
    let (messages, is_loaded) =
        (left.map(copies::exported).into_list(), !session.journal().is_unread());
    let is_known = |left: &Message| device::is_unwritten(left) && device::has_content(left);
    let known = ids_of(&thread.messages, &|message| !are_older && is_known(message));
    let leftovers = Json::of(&Leftovers { messages, known, work, is_loaded, are_older });
    session.inbox.post(env, &thread.access, env.now(), None, Some(leftovers));
}

/// Tells the owner of new entries, and of what an open stream has brought.
pub(super) fn advance_inbox(env: &mut Env, session: &mut Session) {
    if !(session.election.is_shut_out() || env.is_closing()) {
        return;
    }
    if session.inbox.has_unposted && session.owner.journal.take_deltas(env) {
        post_messages(env, session, &[]);
    }
    if session.inbox.has_unannounced() {
        ask(env, session, OwnershipRequest::None);
    }
}
