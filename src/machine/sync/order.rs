//! Where messages go after a read: in the store's order, with ours kept after what they followed.
//!
//! The store orders turns. Within one that began here, the reply follows its prompt.

use super::window::{Matches, Window};
use crate::content::{IntoList, Role};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, Origin, Save, verdict};
use crate::machine::rows::Row;

pub(super) fn merge(
    messages: &mut Conversation,
    rows: Vec<Row>,
    matches: &Matches,
    window: Window,
    env: &mut Env,
) {
    let is_matched = |index: usize| matches.row_of(index).is_some();
    let count = messages.len();
    let first_matched = (0..count).find(|index| is_matched(*index)).unwrap_or(count);
    let after_matched = (0..count).rfind(|index| is_matched(*index)).map_or(0, |index| index + 1);
    // Confirmed messages before the first match are older than anything in a window of new rows.
    let older = messages[..first_matched].iter().rposition(Message::is_confirmed);
    let older = older.filter(|_| window.number.is_some()).map_or(0, |index| index + 1);
    let floating = (after_matched.max(older)..count).find(|index| floats(&messages[*index]));
    let floating = floating.unwrap_or(count);

    let mut old: Vec<Option<Message>> = messages.split_off(older).into_iter().map(Some).into_list();
    let is_window = window.number.is_some() && !window.is_from_start;
    // So are those between it and the first row, if the store has appended an old message late.
    let first_row = matches.message_of(0);
    for index in first_matched..first_row.filter(|_| is_window).unwrap_or(0) {
        if !is_matched(index)
            && let Some(message) = old[index - older].take_if(|message| message.is_confirmed())
        {
            messages.push(message);
        }
    }
    let mut carry_over = |messages: &mut Conversation, range: std::ops::Range<usize>| {
        for message in range.filter_map(|index| old[index - older].take()) {
            messages.push(message);
        }
    };
    messages.reserve(count - older + matches.unclaimed().count());
    let last_row = rows.len().saturating_sub(1);
    for (index, mut row) in rows.into_iter().enumerate() {
        match matches.message_of(index) {
            // What follows it here need not be older than the next row of this page.
            Some(message) if window.number.is_none() => carry_over(messages, message..message + 1),
            Some(message) => {
                let start = if message == first_matched { older } else { message };
                let next = (message + 1..floating).find(|later| is_matched(*later));
                carry_over(messages, start..next.unwrap_or(floating));
            }
            None => {
                let row_id = row.id();
                let may_grow = index == last_row && window.number.is_some();
                let parent = messages.last_visible().map(|parent| parent.id().clone());
                if !row.has_id || matches.namesakes.contains(&index) {
                    row.content.id = env.new_id();
                }
                messages.push(verdict::from_row(
                    row,
                    row_id,
                    parent,
                    may_grow.then_some(env.now()),
                ));
            }
        }
    }
    carry_over(messages, older..count);
    for index in older..messages.len() {
        join_turn(messages, index);
    }
}

/// Brings a reply of ours and its prompt together, by moving up whichever was stored late.
fn join_turn(messages: &mut Conversation, index: usize) {
    let is_prompt = |message: &Message| message.body().role == Role::User && message.is_on_line();
    let reply = &messages[index];
    // A reply that was only presumed to be ours may answer the prompt that the store has before it.
    let may_be_anothers = || {
        let previous = messages[..index].iter().rfind(|message| message.is_visible());
        reply.header().turn_id.is_none() && previous.is_some_and(is_prompt)
    };
    if reply.header().origin == Origin::Own
        && reply.is_reply()
        && reply.is_visible()
        && let Some(id) = &reply.header().parent
        && messages[..index]
            .iter()
            .rfind(|message| is_prompt(message))
            .is_none_or(|message| message.id() != id)
        && let Some(prompt) = messages.index_of(id).filter(|at| is_prompt(&messages[*at]))
        && !may_be_anothers()
    {
        let next = (prompt + 1..index).find(|at| is_prompt(&messages[*at]));
        let (to, from) = next.map_or((index, prompt), |next| (next, index));
        messages.move_up(from, to);
    }
}

/// Whether a message has no place in the store's order yet, and so belongs after all its rows.
fn floats(message: &Message) -> bool {
    let header = message.header();
    match header.origin {
        Origin::Own => {
            !message.is_reply() && !header.save.sent_to_server && !message.is_confirmed()
        }
        Origin::Watched => header.parent.is_none(),
        Origin::Store => false,
    }
}

/// Hangs a reply whose turn began elsewhere under its prompt, once a read has brought that.
pub(super) fn adopt_orphans(messages: &mut Conversation) {
    for index in 0..messages.len() {
        let message = &messages[index];
        if message.origin() == Origin::Watched && message.parent().is_none() {
            let previous = messages[..index].iter().rfind(|earlier| earlier.is_visible());
            let parent =
                previous.filter(|previous| !previous.is_reply() || message.save() != Save::Waiting);
            let parent = parent.map(Message::id).cloned();
            messages[index].set_parent(parent);
        }
    }
}
