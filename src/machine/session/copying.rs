//! Making this tab's messages those of another copy, and keeping on screen what that has trimmed.

use std::ops::Deref;

use crate::content::{Lookup, Outcome};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Header, Message, StoredMessage, device};
use crate::machine::protocol::{MessageId, RowId};

/// Why another copy of the thread may lack a message that this one has.
#[derive(Clone, Copy)]
pub(super) struct Lack {
    /// The thread has been deleted, or the server has denied it.
    pub is_erased: bool,
    pub is_trimmed: bool,
    /// What this tab never wrote is in the inbox, and will be put in again from there.
    pub is_posted: bool,
    /// The inbox has entries, whose messages the other copy has yet to get.
    pub has_entries: bool,
}

/// `unwritten` are those that the journal does not have as they are here.
pub(super) fn replace_messages(
    env: &Env,
    messages: &mut Conversation,
    stored: Vec<(MessageId, StoredMessage)>,
    lack: Lack,
    unwritten: &[MessageId],
) {
    let index_of = Lookup::of(messages, |message| message.id());
    let mut listed = Lookup::default();
    for (id, _) in stored.iter().filter(|(id, _)| index_of.has(id)) {
        listed.add(id);
    }
    let unwritten = Lookup::of(unwritten, |id| id);
    messages.reserve(stored.len().saturating_sub(messages.len()));
    for mut message in stored.into_iter().filter_map(|(_, stored)| stored.into_message(env)) {
        if unwritten.has(message.id()) {
            device::doubt(&mut message);
        }
        match index_of.get(message.id()) {
            Some(index) => device::replace_with(&mut messages[index], message),
            None => messages.push(message),
        }
    }
    drop_unlisted(env, messages, lack, &|message| {
        listed.has(message.id()) || !index_of.has(message.id())
    });
    messages.forget_dropped(usize::MAX);
    messages.put_in_order();
}

/// Removes the messages that the thread no longer has, but for rows that it may have trimmed.
pub(super) fn drop_unlisted(
    env: &Env,
    messages: &mut Conversation,
    lack: Lack,
    is_listed: &dyn Fn(&Message) -> bool,
) {
    let Some(first) = messages.iter().position(|message| !is_listed(message)) else { return };
    let may_stay = |message: &Message| {
        // Only what is confirmed is trimmed, whether or not this tab has heard of that.
        let was_known =
            message.device().exists() || message.device().is_in_doubt || !lack.has_entries;
        let is_new = device::is_unwritten(message) && !device::has_content(message);
        !is_listed(message)
            && (message.is_confirmed() || (lack.is_trimmed && was_known))
            && message.is_visible()
            && !(lack.is_erased || (lack.is_posted && is_new))
    };
    let (mut rows, mut copies) = (Lookup::default(), Vec::new());
    let needs_names = messages[first..].iter().any(may_stay);
    for message in messages.iter().filter(|message| needs_names && is_listed(message)) {
        for name in names(message) {
            rows.add(name);
        }
        // Another tab has read the row again, and made a message of its own of it.
        if message.is_remote_row() {
            copies.push(message.body().text());
        }
    }
    let place = |message: &Message| message.header().position.filter(|_| message.is_on_line());
    let mut previous = messages[..first].iter().rev().find_map(place);
    for mut message in messages.split_off(first) {
        if is_listed(&message) {
            previous = place(&message).or(previous);
            messages.push(message);
            continue;
        }
        let stays = may_stay(&message)
            && names(&message).all(|name| !rows.has(name))
            && (message.header().row_id.is_some() || !is_among(&message, &copies));
        if stays {
            device::note_trimmed_elsewhere(&mut message, env, previous);
            messages.push(message);
        }
    }
}

/// Whether one of these texts is its own, or goes on from where it broke off.
fn is_among(message: &Message, texts: &[String]) -> bool {
    let (ours, is_whole) = (message.body().text(), message.outcome() == Outcome::Complete);
    texts.iter().any(|text| if is_whole { *text == ours } else { text.starts_with(&ours) })
}

/// Whatever tells it from other messages, but for its id on this device.
fn names(message: &Message) -> impl Iterator<Item = &str> {
    let Header { steps, turn_id, .. } = message.header();
    steps.iter().map(RowId::deref).chain(turn_id.as_deref()).chain([message.store_id()])
}
