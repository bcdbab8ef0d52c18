//! Which row is which message: by id, then by turn key, then by place.
//!
//! Matching changes nothing. It says how each match was made, as only an id or a key is proof.

use super::by_place::{match_by_place, rank};
use super::window::{Matches, Window};
use crate::content::{Json, Lookup, UiMessage, has_same_letters};
use crate::machine::model::{Conversation, Evidence, Save, fingerprint_of};
use crate::machine::protocol::{Policy, TurnKey};
use crate::machine::rows::Row;

pub(super) fn match_rows(
    messages: &Conversation,
    rows: &[Row],
    window: Window,
    policy: &Policy,
) -> Matches {
    let (row_of, message_of) = (vec![None; messages.len()], vec![None; rows.len()]);
    let evidence = vec![Evidence::Id; messages.len()];
    let mut matches = Matches { row_of, evidence, message_of, namesakes: Vec::new() };
    if messages.is_empty() {
        return matches;
    }
    match_by_id(messages, rows, &mut matches);
    if matches.unclaimed().next().is_some() {
        match_by_turn_key(messages, rows, &mut matches);
        match_by_place(messages, rows, window, policy, &mut matches);
    }
    matches
}

/// For each row's id, the last message that has it. Rows are mostly recent, so the search is short.
fn latest_by_id(messages: &Conversation, rows: &[Row]) -> Lookup {
    let wanted = Lookup::of(rows, |row| &row.content.id);
    let (mut found, mut missing) = (Lookup::default(), rows.len());
    for (index, message) in messages.iter().enumerate().rev() {
        if missing == 0 {
            break;
        }
        for id in [&**message.id(), message.store_id()] {
            if wanted.has(id) && !found.has(id) {
                found.set(id, index);
                missing -= 1;
            }
        }
    }
    found
}

fn match_by_id(messages: &Conversation, rows: &[Row], matches: &mut Matches) {
    let by_id = latest_by_id(messages, rows);
    for (row_index, row) in rows.iter().enumerate() {
        let Some(latest) = by_id.get(&row.content.id) else { continue };
        let index = version_in(messages, latest, row);
        let message = &messages[index];
        if message.body().role != row.content.role {
            matches.namesakes.push(row_index);
            continue;
        }
        let is_store_id = message.store_id() == row.content.id;
        let is_guess = message.save_record().is_matched_by_place;
        let evidence = if is_guess && is_store_id { Evidence::Place } else { Evidence::Id };
        // Only a history or a save of ours gives a reply a second row, under our own id.
        let is_only_row = is_guess && !message.is_reply() && !message.save_record().written;
        match matches.row_of(index) {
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
fn version_in(messages: &Conversation, latest: usize, row: &Row) -> usize {
    let header = messages[latest].header();
    if header.replaces.is_empty() && header.version.is_none() {
        return latest;
    }
    let namesakes =
        || (0..messages.len()).filter(|index| messages[*index].is_called(&row.content.id));
    let (text, is_settled) = (
        row.content.text_without_whitespace(),
        namesakes().all(|index| !messages[index].is_streaming()),
    );
    let fit = |index: &usize| {
        let message = &messages[*index];
        let (header, is_prompt) = (message.header(), !message.is_reply());
        let has_text = message.body().text_without_whitespace() == text
            || header.fingerprint == Some(fingerprint_of(&text));
        let has_files = has_text && files(message.body()).eq(files(&row.content));
        // A row that is none of them is the server's edit of the one that it was known to hold.
        let is_its_row = message.is_confirmed() && message.store_id() == row.content.id;
        let was_stored = is_settled && is_its_row && !header.save.rewrite_if_missing;
        let signs = [
            has_text,
            has_same_letters(&message.body().text_without_whitespace(), &text),
            header.save.sent_to_server || !message.is_edit(),
            has_files,
            has_files && is_prompt && message.body().metadata == row.content.metadata,
            message.is_on_line() && (has_text || was_stored),
            is_prompt && message.save() == Save::Deleted,
        ];
        (rank(0, &signs), header.version.as_ref().map_or(usize::MAX, |version| version.number))
    };
    namesakes().max_by_key(fit).unwrap_or(latest)
}

fn files(content: &UiMessage) -> impl Iterator<Item = Option<&Json>> {
    content.parts.iter().filter(|part| part.kind == "file").map(|part| part.fields.get("url"))
}

fn match_by_turn_key(messages: &Conversation, rows: &[Row], matches: &mut Matches) {
    for (index, message) in messages.iter().enumerate() {
        if matches.row_of(index).is_some() || message.is_confirmed() {
            continue;
        }
        let row_of_turn = |key: &TurnKey| {
            matches.unclaimed().find(|row| {
                let Row { marks, content, .. } = &rows[*row];
                marks.turn_key.as_deref() == Some(key) && content.role == message.body().role
            })
        };
        // A reply may go on before the row of its earlier turn has been seen.
        let keys = message.header().tools.ended.iter().chain(&message.header().turn_key);
        if let Some(row) = keys.rev().find_map(row_of_turn) {
            matches.claim(index, row, Evidence::TurnKey);
        }
    }
}
