//! Taking in what another tab had and the journal lacked, when it found that the thread had gone on.
//!
//! This is all the merging that there is, and it goes one way. The thread gains the messages that
//! it lacks. A reply that it has is extended if the other continues it, and otherwise the other
//! becomes a version. Texts are never spliced, and only the user's word removes anything.

use serde::{Deserialize, Serialize};

use super::parts::Owner;
use super::removing::{discard, empty, tombstone};
use crate::content::{Json, Outcome, UiMessage, is_subsequence};
use crate::machine::env::{Env, id_for};
use crate::machine::journal::{Receipts, Work};
use crate::machine::model::{
    Conversation, Header, Message, Origin, ReadDepth, Save, Visibility, call_progress, copies,
};
use crate::machine::protocol::{ExportedMessage, MessageId, TabId};
use crate::machine::sync::{is_copy_of_row, match_copies};
use crate::machine::thread::TurnRecord;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Leftovers {
    pub messages: Vec<ExportedMessage>,
    /// Those whose content the journal had. A thread that lacks one has let it go since.
    #[serde(default)]
    pub known: Vec<MessageId>,
    /// Its turns, and whatever else of its work was new.
    pub work: Work,
    /// Whether it had read the journal, and so knew of the deletions in it.
    pub is_loaded: bool,
    /// Whether they are from before the journal was emptied, and so older than what it has now.
    pub are_older: bool,
}

/// `receipts` are the thread's own, and `sender` is the tab that posted them.
pub fn take_leftovers(
    env: &mut Env,
    owner: &mut Owner,
    json: &Json,
    sender: TabId,
    receipts: &Receipts,
) {
    let Ok(Leftovers { messages: posted, known, work, is_loaded, are_older }) = json.parse() else {
        return;
    };
    owner.recall_requests(env);
    // A prompt that it took from a third tab's entry has come here in that entry too.
    let is_had = |tab: TabId| {
        let receipt = work.receipts.of(tab).filter(|_| tab != sender);
        receipt.is_some() && receipts.include(receipt)
    };
    let (mut messages, mut has_only_rows) = (Vec::new(), true);
    for ExportedMessage { message, state } in posted {
        let Ok(mut header) = state.parse::<Header>() else { continue };
        header.save.since.rebase(env.now());
        header.position = None;
        has_only_rows &= header.origin == Origin::Store;
        let message = Message::new(message, header);
        let turn = work.turns.iter().find(|turn| turn.answers(message.id()));
        let has_gone = known.contains(message.id())
            && owner.turns.counterpart(&owner.thread.messages, &message).is_none();
        if !has_gone && !turn.and_then(TurnRecord::queued_by).is_some_and(is_had) {
            messages.push(message);
        }
    }
    let access = &mut owner.thread.access;
    let is_stale = match is_loaded {
        true => work.deletions.count() < access.deletions().count(),
        // Rows that a tab was seeded with, or read, before it could know that they are erased.
        false => (access.is_deleted() || access.is_revoked()) && has_only_rows,
    };
    if !are_older && work.deletions.is_later_than(access.deletions(), is_loaded) {
        // That tab has deleted the thread, and could not say so in the journal.
        access.count_deletion(work.deletions.clone());
        empty(env, owner);
    } else if is_stale {
        return;
    }
    owner.title = work.title.clone().or(owner.title.take());
    for pending in &work.pending {
        owner.thread.pending.add(env, pending.task().clone());
    }
    take_messages(env, owner, messages, &work.turns, are_older);
}

fn take_messages(
    env: &mut Env,
    owner: &mut Owner,
    messages: Vec<Message>,
    turns: &[TurnRecord],
    are_older: bool,
) {
    // A copy of a row may be of a message that we have under another id, and have yet to confirm.
    let matched = match_copies(env, &mut owner.thread, &owner.turns, &messages);
    let find = |owner: &Owner, theirs: &Message| {
        let by_row =
            matched.iter().find(|(row, _)| theirs.is_remote_row() && row == theirs.store_id());
        let ours = &owner.thread.messages;
        owner.turns.counterpart(ours, theirs).or_else(|| ours.index_of(&by_row?.1))
    };
    let first_known = messages.iter().find_map(|theirs| find(owner, theirs));
    let mut next = first_known.unwrap_or(if are_older { 0 } else { owner.thread.messages.len() });
    let mut added = Vec::new();
    for mut theirs in messages {
        let parent = theirs.parent().filter(|_| theirs.is_reply());
        if let Some(index) = find(owner, &theirs) {
            next = index + 1;
            update(env, owner, index, &mut theirs, turns);
        } else if !theirs.is_placeholder() || parent.is_some_and(|id| added.contains(id)) {
            let (ours, is_row) = (&owner.thread.messages, is_copy_of_row(&theirs));
            let index = match parent.and_then(|id| ours.index_of(id)) {
                Some(prompt) if !is_row => ours.end_of_turn(prompt),
                // A reply that the store lacks stays with its prompt.
                _ if are_older || is_row => (next..ours.len())
                    .find(|index| !ours[*index].is_reply() || ours[*index].is_confirmed())
                    .unwrap_or(ours.len()),
                _ => ours.len(),
            };
            if is_row {
                // That tab's read may not have met ours.
                owner.thread.coverage.note_hole();
                owner.thread.reads.request(env, ReadDepth::Loaded);
            }
            next = index + 1;
            added.push(theirs.id().clone());
            add(env, owner, index, theirs, turns);
        }
    }
}

fn add(env: &Env, owner: &mut Owner, index: usize, message: Message, turns: &[TurnRecord]) {
    let thread = &mut owner.thread;
    if !message.is_reply() && message.is_visible() {
        thread.access.undelete();
    }
    let stands = matches!(message.outcome(), Outcome::Streaming | Outcome::Complete);
    let replaces = stands && message.is_visible() && !message.header().replaces.is_empty();
    thread.messages.insert(index, message);
    if replaces {
        thread.messages.supersede(index);
    }
    owner.turns.take_turn(env, thread, index, turns);
}

fn update(
    env: &mut Env,
    owner: &mut Owner,
    index: usize,
    theirs: &mut Message,
    turns: &[TurnRecord],
) {
    let ours = &mut owner.thread.messages[index];
    let id = ours.id().clone();
    match (theirs.save(), &theirs.header().visibility) {
        _ if ours.is_deleted() => return,
        (Save::Deleted, Visibility::Deleted) if ours.is_on_line() => {
            return discard(env, owner, index).unwrap_or_default();
        }
        (Save::Deleted, Visibility::Deleted) => return tombstone(env, &mut owner.thread, &id),
        (Save::Deleted, _) => return owner.thread.withhold(env, index),
        _ => {}
    }
    copies::note_work(ours, theirs);
    owner.turns.note_start(&id, turns);
    if !ours.is_reply()
        || (theirs.is_remote_row() && !ours.is_streaming())
        || theirs.body().is_blank()
    {
        return;
    }
    let (our_text, their_text) = (prose(ours.body()), prose(theirs.body()));
    let has_stopped = theirs.outcome() == Outcome::Stopped && ours.is_streaming();
    let progress = |reply: &Message, text: &str| {
        (
            text.len(),
            reply.header().tools.round,
            reply.outcome() == Outcome::Complete,
            call_progress(reply.body()),
        )
    };
    if is_subsequence(&our_text, &their_text) {
        if progress(theirs, &their_text) > progress(ours, &our_text) {
            extend(env, owner, index, theirs, turns);
        }
    } else if !is_subsequence(&their_text, &our_text) && !accounts_for(ours, theirs) {
        keep_as_version(env, &mut owner.thread.messages, index, theirs);
    }
    if has_stopped {
        owner.stop_turns(env, &|turn| turn.record().reply == id);
    }
}

fn extend(env: &Env, owner: &mut Owner, index: usize, theirs: &mut Message, turns: &[TurnRecord]) {
    let thread = &mut owner.thread;
    owner.turns.make_way_for_text(env, &mut thread.messages, index, theirs, turns);
    let ours = &mut thread.messages[index];
    copies::extend(ours, theirs);
    match ours.outcome() {
        Outcome::Streaming | Outcome::Complete if ours.is_on_line() => {
            thread.messages.supersede(index)
        }
        Outcome::Complete => thread.promote_if_still_wanted(index),
        _ => {}
    }
    owner.turns.take_turn(env, thread, index, turns);
}

fn keep_as_version(env: &Env, messages: &mut Conversation, index: usize, theirs: &Message) {
    // The same in every tab, and for each longer text of one stream.
    let id = MessageId::from(id_for(&[messages[index].id(), " beside ", theirs.id()].concat()));
    if messages.find(&id).is_none() {
        messages.add_version(env, index, (&id).into());
    }
    if let Some(version) = messages.find_mut(&id).filter(|version| !version.is_deleted()) {
        copies::fill_version(version, theirs);
    }
}

/// Whether the other text is ours as the store has rewritten it, or a piece of that.
fn accounts_for(ours: &Message, other: &Message) -> bool {
    let is_whole = |reply: &Message| reply.outcome() == Outcome::Complete;
    let was_received = |reply: &Message, text: String| reply.header().received == Some(text);
    other.is_remote_row()
        || (ours.is_confirmed() && is_whole(ours) && !is_whole(other))
        || was_received(ours, other.body().text())
        || was_received(other, ours.body().text())
}

fn prose(content: &UiMessage) -> String {
    content.parts.iter().flat_map(|part| part.text().split_whitespace()).collect()
}
