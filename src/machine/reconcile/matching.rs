//! Which row is which message: by id, then by turn key, then by place.
//!
//! Text only verifies a match by place. Two replies may well say the same thing.

use std::collections::HashMap;

use crate::content::Role;
use crate::machine::custody::Stage;
use crate::machine::message::{Message, Origin};
use crate::machine::rows::Row;
use crate::machine::tree::Tree;

pub struct Matches {
    /// For each message, the index of its row.
    pub row_of: Vec<Option<usize>>,
    /// For each row, the index of its message.
    pub message_of: Vec<Option<usize>>,
}

impl Matches {
    fn claim(&mut self, message: usize, row: usize) {
        self.row_of[message] = Some(row);
        self.message_of[row] = Some(message);
    }
}

pub fn match_rows(tree: &Tree, rows: &[Row]) -> Matches {
    let mut matches =
        Matches { row_of: vec![None; tree.len()], message_of: vec![None; rows.len()] };
    match_by_id(tree, rows, &mut matches);
    match_by_turn_key(tree, rows, &mut matches);
    for pass in [Pass::Verified, Pass::Late, Pass::Unverified] {
        let mut start = 0;
        for index in 0..tree.len() {
            if matches.row_of[index].is_none()
                && let Some(row) = find_by_place(tree, index, rows, (start, pass), &matches)
            {
                matches.claim(index, row);
            }
            // A reply that was saved late is no guide to where the next prompt is.
            let is_landmark = !tree[index].is_reply() || tree[index].is_confirmed();
            start = matches.row_of[index].filter(|_| is_landmark).map_or(start, |row| row + 1);
        }
    }
    matches
}

/// Matches by place, from the strongest evidence to the weakest.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// The row is where it should be, and its text agrees.
    Verified,
    /// The server saved the reply so late that our next prompts got in ahead of it.
    Late,
    /// No text has arrived, so there is only the place to go by.
    Unverified,
}

fn match_by_id(tree: &Tree, rows: &[Row], matches: &mut Matches) {
    let mut by_id = HashMap::new();
    for (index, message) in tree.iter().enumerate() {
        for id in [message.id(), message.store_id()] {
            by_id.insert(id.to_owned(), index);
        }
    }
    for (row_index, row) in rows.iter().enumerate() {
        let Some(&latest) = by_id.get(&row.content.id) else { continue };
        let index = version_in(tree, latest, row);
        // A message can be in the store under both its ids. It is shown once all the same.
        if matches.row_of[index].is_some() && tree[index].store_id() != row.content.id {
            matches.message_of[row_index] = Some(index);
        } else {
            matches.claim(index, row_index);
        }
    }
}

/// Where a server reuses a reply's id for its regeneration, the text says which one a row holds.
fn version_in(tree: &Tree, index: usize, row: &Row) -> usize {
    let message = &tree[index];
    let older = message.header.replaces.first().and_then(|id| tree.index_of(id));
    let Some(older) = older.filter(|it| *it < index && tree[*it].is_called(&row.content.id)) else {
        return index;
    };
    let text = row.content.squeezed();
    let is_ours = message.is_on_line() && message.body.squeezed() == text;
    let older = version_in(tree, older, row);
    if !is_ours && tree[older].body.squeezed() == text { older } else { index }
}

fn match_by_turn_key(tree: &Tree, rows: &[Row], matches: &mut Matches) {
    for (index, message) in tree.iter().enumerate() {
        if matches.row_of[index].is_some() || message.is_confirmed() {
            continue;
        }
        let is_its_row = |row: &usize| {
            let is_same_turn = rows[*row].marks.turn_key == message.header.turn_key;
            is_same_turn && rows[*row].content.role == message.body.role
        };
        let row =
            message.header.turn_key.as_ref().and_then(|_| unclaimed(matches, 0).find(is_its_row));
        if let Some(row) = row {
            matches.claim(index, row);
        }
    }
}

fn unclaimed(matches: &Matches, start: usize) -> impl DoubleEndedIterator<Item = usize> {
    (start..matches.message_of.len()).filter(|row| matches.message_of[*row].is_none())
}

/// `start` is the row after the last one that an earlier message has claimed.
fn find_by_place(
    tree: &Tree,
    index: usize,
    rows: &[Row],
    (start, pass): (usize, Pass),
    matches: &Matches,
) -> Option<usize> {
    let message = &tree[index];
    if message.header.origin == Origin::Store
        || matches!(message.stage(), Stage::Confirmed | Stage::Released)
    {
        return None;
    }
    if message.is_reply() {
        return find_reply(tree, message, rows, (start, pass), matches);
    }
    let custody = Some(&message.header.custody).filter(|custody| custody.offered)?;
    let text = message.body.squeezed();
    let is_prompt_row = |row: &usize| rows[*row].content.role == message.body.role;
    // With no earlier read to go by, an old prompt with the same words must not pass for ours.
    // Ours are the last ones, as many as we have sent since.
    let sent = tree[index..].iter().filter(|it| !it.is_reply() && it.header.custody.offered);
    let newest = (0..rows.len()).rev().filter(is_prompt_row).take(sent.count());
    let start = if custody.blind { start.max(newest.last()?) } else { start };
    unclaimed(matches, start)
        .filter(is_prompt_row)
        .find(|row| rows[*row].content.squeezed() == text)
}

fn find_reply(
    tree: &Tree,
    reply: &Message,
    rows: &[Row],
    (start, pass): (usize, Pass),
    matches: &Matches,
) -> Option<usize> {
    let header = &reply.header;
    let prompt = header.parent.as_ref().and_then(|id| tree.index_of(id));
    let prompt_row = prompt.and_then(|prompt| matches.row_of[prompt]);
    let is_unanchored = prompt.is_some_and(|prompt| tree[prompt].header.custody.blind);
    let text = reply.body.squeezed();
    let is_its_pass = match pass {
        Pass::Verified | Pass::Late => !text.is_empty(),
        Pass::Unverified => text.is_empty(),
    };
    // A turn that has not begun has no row, and with no text only the prompt's row is evidence.
    if !is_its_pass
        || header.origin == Origin::Own && !header.is_requested
        || prompt_row.is_none() && (text.is_empty() || is_unanchored)
    {
        return None;
    }
    let start = prompt_row.map_or(start, |row| row + 1);
    let is_ours = |row: usize| {
        matches.message_of[row].is_some_and(|it| tree[it].header.origin == Origin::Own)
    };
    let ends_turn = |row: &usize| {
        rows[*row].content.role == Role::User && !(pass == Pass::Late && is_ours(*row))
    };
    let next_prompt = (start..rows.len()).find(ends_turn);
    let end = next_prompt.filter(|_| prompt.is_some()).unwrap_or(rows.len());
    let candidates = || {
        unclaimed(matches, start).take_while(|row| *row < end).filter(|row| {
            let row = &rows[*row];
            let is_other_turn = row.marks.turn_key.is_some() && header.turn_key.is_some();
            row.content.role == Role::Assistant && !is_other_turn
        })
    };
    let covers = |row: &usize| rows[*row].covers(&reply.body);
    let begins =
        |row: &usize| rows[*row].is_partial() || text.starts_with(&rows[*row].content.squeezed());
    candidates().find(covers).or_else(|| candidates().find(begins).filter(|_| pass != Pass::Late))
}
