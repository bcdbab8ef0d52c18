//! Where messages go after a read: in the store's order, with ours kept after what they followed.
//!
//! The store orders turns. Within one that began here, the reply follows its prompt.

use super::Window;
use super::matching::Matches;
use super::verdict::closed;
use crate::content::Role;
use crate::machine::Moment;
use crate::machine::custody::{Custody, Stage};
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::rows::Row;
use crate::machine::tree::Tree;

pub fn merge(tree: &mut Tree, rows: Vec<Row>, matches: &Matches, window: Window, env: &mut Env) {
    let is_matched = |index: usize| matches.row_of[index].is_some();
    let count = tree.len();
    let first_matched = (0..count).find(|index| is_matched(*index)).unwrap_or(count);
    let after_matched = (0..count).rfind(|index| is_matched(*index)).map_or(0, |index| index + 1);
    // Confirmed messages before the first match are older than anything in a window of new rows.
    let older = tree[..first_matched].iter().rposition(Message::is_confirmed);
    let older = older.filter(|_| window.number.is_some()).map_or(0, |index| index + 1);
    let floating = (after_matched.max(older)..count).find(|index| floats(&tree[*index]));
    let floating = floating.unwrap_or(count);

    let mut old: Vec<Option<Message>> = tree.split_off(older).into_iter().map(Some).collect();
    let is_window = window.number.is_some() && !window.is_from_start;
    // So are those between it and the first row, if the store has appended an old message late.
    let first_row = matches.message_of.first().copied().flatten();
    for index in first_matched..first_row.filter(|_| is_window).unwrap_or(0) {
        if !is_matched(index)
            && let Some(message) = old[index - older].take_if(|it| it.is_confirmed())
        {
            tree.push(message);
        }
    }
    let mut carry_over = |tree: &mut Tree, range: std::ops::Range<usize>| {
        range.filter_map(|index| old[index - older].take()).for_each(|it| tree.push(it));
    };
    let last_row = rows.len().saturating_sub(1);
    for (index, mut row) in rows.into_iter().enumerate() {
        match matches.message_of[index] {
            // What follows it here need not be older than the next row of this page.
            Some(message) if window.number.is_none() => carry_over(tree, message..message + 1),
            Some(message) => {
                let start = if message == first_matched { older } else { message };
                let next = (message + 1..floating).find(|later| is_matched(*later));
                carry_over(tree, start..next.unwrap_or(floating));
            }
            None => {
                let row_id = row.has_id.then(|| row.content.id.clone());
                let may_grow = index == last_row && window.number.is_some();
                let parent = tree.last_visible().map(|parent| parent.id().to_owned());
                if !row.has_id || matches.namesakes.contains(&index) {
                    row.content.id = env.new_id();
                }
                tree.push(from_row(row, row_id, parent, may_grow.then_some(env.now)));
            }
        }
    }
    carry_over(tree, older..count);
    (older..tree.len()).for_each(|index| join_turn(tree, index));
}

/// Brings a reply of ours and its prompt together, by moving up whichever was stored late.
fn join_turn(tree: &mut Tree, index: usize) {
    let is_prompt = |it: &Message| it.body.role == Role::User && it.is_on_line();
    let reply = &tree[index];
    if reply.header.origin == Origin::Own
        && reply.is_reply()
        && reply.is_visible()
        && let Some(id) = &reply.header.parent
        && tree[..index].iter().rfind(|it| is_prompt(it)).is_none_or(|it| it.id() != id)
        && let Some(prompt) = tree.index_of(id).filter(|it| is_prompt(&tree[*it]))
    {
        let next = (prompt + 1..index).find(|it| is_prompt(&tree[*it]));
        let (to, from) = next.map_or((index, prompt), |next| (next, index));
        tree[from].header.custody.is_moved = true;
        tree.move_to(from, to);
    }
}

/// Whether a message has no place in the store's order yet, and so belongs after all its rows.
fn floats(message: &Message) -> bool {
    let header = &message.header;
    match header.origin {
        Origin::Own => !message.is_reply() && !header.custody.offered && !message.is_confirmed(),
        Origin::Watched => header.parent.is_none(),
        Origin::Store => false,
    }
}

/// `watch_from` is given for the newest row, which the server may still be writing.
fn from_row(
    row: Row,
    server_id: Option<String>,
    parent: Option<String>,
    watch_from: Option<Moment>,
) -> Message {
    let custody = match watch_from.filter(|_| row.is_unfinished()) {
        Some(since) => Custody { stage: Stage::Looking, since, ..Custody::default() },
        None => Custody { stage: Stage::Confirmed, ..Custody::default() },
    };
    let (outcome, is_partial) = (row.outcome(), row.is_partial());
    let header = Header {
        server_id,
        steps: row.step_ids(),
        turn_key: row.marks.turn_key,
        parent,
        origin: Origin::Store,
        outcome,
        custody,
        ..Header::default()
    };
    let mut message = Message::new(closed(row.content, outcome), header);
    (message.effort.rows, message.effort.is_partial) = (row.ids, is_partial);
    message
}
