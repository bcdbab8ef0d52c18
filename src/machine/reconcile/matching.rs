//! Which row is which message: by id, then by turn key, then by place.

use crate::content::{Json, Places, UiMessage, has_same_letters};

use super::{Window, place};
use crate::machine::Facts;
use crate::machine::custody::Stage;
use crate::machine::rows::Row;
use crate::machine::tree::Tree;

pub struct Matches {
    /// For each message, the index of its row.
    pub row_of: Vec<Option<usize>>,
    /// For each row, the index of its message.
    pub message_of: Vec<Option<usize>>,
    /// The rows whose id a message has that they are not.
    pub namesakes: Vec<usize>,
}

impl Matches {
    pub fn unclaimed(&self, start: usize) -> impl Iterator<Item = usize> {
        (start..self.message_of.len()).filter(|row| self.message_of[*row].is_none())
    }

    pub fn claim(&mut self, message: usize, row: usize) {
        self.row_of[message] = Some(row);
        self.message_of[row] = Some(message);
    }

    pub fn disown(&mut self, message: usize) {
        if let Some(row) = self.row_of[message].take() {
            self.message_of[row] = None;
            self.namesakes.push(row);
        }
    }
}

pub fn match_rows(tree: &Tree, rows: &[Row], window: Window, facts: &Facts) -> Matches {
    let (row_of, message_of) = (vec![None; tree.len()], vec![None; rows.len()]);
    let mut matches = Matches { row_of, message_of, namesakes: Vec::new() };
    match_by_id(tree, rows, &mut matches);
    if matches.unclaimed(0).next().is_some() {
        match_by_turn_key(tree, rows, &mut matches);
        place::match_by_place(tree, rows, window, facts, &mut matches);
    }
    matches
}

/// For each row's id, the last message that has it. Rows are mostly recent, so the search is short.
fn latest_by_id(tree: &Tree, rows: &[Row]) -> Places {
    let wanted: Places = rows.iter().map(|row| row.content.id.as_str()).collect();
    let (mut found, mut missing) = (Places::default(), wanted.names().count());
    for (index, message) in tree.iter().enumerate().rev() {
        if missing == 0 {
            break;
        }
        for id in [message.id(), message.store_id()] {
            if wanted.get(id).is_some() && found.get(id).is_none() {
                found.set(id, index);
                missing -= 1;
            }
        }
    }
    found
}

fn match_by_id(tree: &Tree, rows: &[Row], matches: &mut Matches) {
    let by_id = latest_by_id(tree, rows);
    for (row_index, row) in rows.iter().enumerate() {
        let Some(latest) = by_id.get(&row.content.id) else { continue };
        let index = version_in(tree, latest, row);
        if tree[index].body.role != row.content.role {
            matches.namesakes.push(row_index);
            continue;
        }
        let is_store_id = tree[index].store_id() == row.content.id;
        match matches.row_of[index] {
            // It was matched by place, with another's row, before its own was stored.
            Some(other) if are_unrelated(row, &rows[other]) && !is_store_id => {
                matches.message_of[other] = None;
                matches.claim(index, row_index);
            }
            // A message can be in the store under both its ids. It is shown once all the same.
            Some(_) if !is_store_id => matches.message_of[row_index] = Some(index),
            _ => matches.claim(index, row_index),
        }
    }
}

fn are_unrelated(one: &Row, other: &Row) -> bool {
    !one.covers(&other.content) && !other.covers(&one.content)
}

/// An edit keeps its prompt's id, as a regeneration may. The content says which version a row holds.
fn version_in(tree: &Tree, latest: usize, row: &Row) -> usize {
    let header = &tree[latest].header;
    if header.replaces.is_empty() && header.version.is_none() {
        return latest;
    }
    let namesakes = || (0..tree.len()).filter(|it| tree[*it].is_called(&row.content.id));
    let (text, is_settled) =
        (row.content.squeezed(), namesakes().all(|it| !tree[it].is_streaming()));
    let fit = |index: &usize| {
        let message = &tree[*index];
        let (header, is_prompt) = (&message.header, !message.is_reply());
        let has_text = message.body.squeezed() == text;
        let has_files = has_text && files(&message.body).eq(files(&row.content));
        // A row that is none of them is the server's edit of the one that it was known to hold.
        let was_stored = is_settled && message.is_confirmed() && !header.custody.guarded;
        let signs = [
            has_text,
            has_same_letters(&message.body.squeezed(), &text),
            header.custody.offered || !message.is_edit(),
            has_files,
            has_files && is_prompt && message.body.metadata == row.content.metadata,
            message.is_on_line() && (has_text || was_stored),
            is_prompt && message.stage() == Stage::Released,
        ];
        (signs, header.version.as_ref().map_or(usize::MAX, |it| it.number))
    };
    namesakes().max_by_key(fit).unwrap_or(latest)
}

fn files(content: &UiMessage) -> impl Iterator<Item = Option<&Json>> {
    content.parts.iter().filter(|part| part.kind == "file").map(|part| part.fields.get("url"))
}

fn match_by_turn_key(tree: &Tree, rows: &[Row], matches: &mut Matches) {
    for (index, message) in tree.iter().enumerate() {
        if matches.row_of[index].is_some() || message.is_confirmed() {
            continue;
        }
        let row_of_turn = |key: &String| {
            matches.unclaimed(0).find(|row| {
                let Row { marks, content, .. } = &rows[*row];
                marks.turn_key.as_ref() == Some(key) && content.role == message.body.role
            })
        };
        // A reply may go on before the row of its earlier turn has been seen.
        let keys = message.header.tools.ended.iter().chain(&message.header.turn_key);
        if let Some(row) = keys.rev().find_map(row_of_turn) {
            matches.claim(index, row);
        }
    }
}
