//! Which row is which message: by id, then by turn key, then by place.
//!
//! Matching changes nothing. It says how each match was made, as only an id or a key is proof.

use crate::content::{Json, Places, UiMessage, has_same_letters};
use crate::machine::list::List;

use super::Window;
use super::place::{self, rank};
use crate::machine::Facts;
use crate::machine::custody::Stage;
use crate::machine::rows::Row;
use crate::machine::tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    Id,
    TurnKey,
    /// A guess. It stays one when later reads find the row by the id that it was seen to have.
    Place,
}

pub struct Matches {
    /// For each message, the index of its row.
    pub row_of: List<Option<usize>>,
    /// For each message that has a row, how that was found.
    pub evidence: List<Evidence>,
    /// For each row, the index of its message.
    pub message_of: List<Option<usize>>,
    /// The rows whose id a message has that they are not.
    pub namesakes: Vec<usize>,
}

impl Matches {
    fn unclaimed(&self) -> impl Iterator<Item = usize> {
        (0..self.message_of.len()).filter(|row| self.message_of[*row].is_none())
    }

    pub fn claim(&mut self, message: usize, row: usize, evidence: Evidence) {
        self.row_of[message] = Some(row);
        self.evidence[message] = evidence;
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
    let (row_of, message_of) = (vec![None; tree.len()].into(), vec![None; rows.len()].into());
    let evidence = vec![Evidence::Id; tree.len()].into();
    let mut matches = Matches { row_of, evidence, message_of, namesakes: Vec::new() };
    match_by_id(tree, rows, &mut matches);
    if matches.unclaimed().next().is_some() {
        match_by_turn_key(tree, rows, &mut matches);
        place::match_by_place(tree, rows, window, facts, &mut matches);
    }
    matches
}

/// For each row's id, the last message that has it. Rows are mostly recent, so the search is short.
fn latest_by_id(tree: &Tree, rows: &[Row]) -> Places {
    let wanted: Places = rows.iter().map(|row| row.content.id.as_str()).collect();
    let (mut found, mut missing) = (Places::default(), rows.len());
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
        let message = &tree[index];
        if message.body.role != row.content.role {
            matches.namesakes.push(row_index);
            continue;
        }
        let is_store_id = message.store_id() == row.content.id;
        let is_guess = message.header.custody.is_matched_by_place;
        let evidence = if is_guess && is_store_id { Evidence::Place } else { Evidence::Id };
        // Only a history or a save of ours gives a reply a second row, under our own id.
        let is_only_row = is_guess && !message.is_reply() && !message.header.custody.written;
        match matches.row_of[index] {
            // It was matched by place, with another's row, before its own was stored.
            Some(other) if !is_store_id && (is_only_row || are_unrelated(row, &rows[other])) => {
                matches.message_of[other] = None;
                matches.claim(index, row_index, evidence);
            }
            Some(_) if is_only_row => {}
            // A message can be in the store under both its ids. It is shown once all the same.
            Some(_) if !is_store_id => matches.message_of[row_index] = Some(index),
            _ => matches.claim(index, row_index, evidence),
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
        (row.content.text_without_whitespace(), namesakes().all(|it| !tree[it].is_streaming()));
    let fit = |index: &usize| {
        let message = &tree[*index];
        let (header, is_prompt) = (&message.header, !message.is_reply());
        let has_text = message.body.text_without_whitespace() == text;
        let has_files = has_text && files(&message.body).eq(files(&row.content));
        // A row that is none of them is the server's edit of the one that it was known to hold.
        let was_stored = is_settled && message.is_confirmed() && !header.custody.guarded;
        let signs = [
            has_text,
            has_same_letters(&message.body.text_without_whitespace(), &text),
            header.custody.offered || !message.is_edit(),
            has_files,
            has_files && is_prompt && message.body.metadata == row.content.metadata,
            message.is_on_line() && (has_text || was_stored),
            is_prompt && message.stage() == Stage::Released,
        ];
        (rank(0, &signs), header.version.as_ref().map_or(usize::MAX, |it| it.number))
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
            matches.unclaimed().find(|row| {
                let Row { marks, content, .. } = &rows[*row];
                marks.turn_key.as_ref() == Some(key) && content.role == message.body.role
            })
        };
        // A reply may go on before the row of its earlier turn has been seen.
        let keys = message.header.tools.ended.iter().chain(&message.header.turn_key);
        if let Some(row) = keys.rev().find_map(row_of_turn) {
            matches.claim(index, row, Evidence::TurnKey);
        }
    }
}
