//! Whether a page has its newest row first, as `ORDER BY created_at DESC` leaves it.

use std::cmp::Ordering;

use super::Row;
use crate::content::{Json, Role};
use crate::machine::message::{Message, Origin};
use crate::machine::{Code, Failure};

const TIME_FIELDS: [&str; 3] = ["createdAt", "created_at", "timestamp"];

/// How many of the messages that this device wrote or watched are looked for in a page.
const WITNESSES: usize = 6;

/// `None` if neither the rows' times nor the order in which we saw them written tells.
pub fn is_newest_first(rows: &[Row], messages: &[Message]) -> Result<Option<bool>, Failure> {
    let verdict = by_time(rows).or_else(|| by_what_was_seen(rows, messages));
    if let (Some(true), [first, second, ..]) = (verdict, rows)
        && (first.content.role, second.content.role) == (Role::User, Role::Assistant)
        && compare_times(first, second) == Some(Ordering::Equal)
    {
        let problem = "The history has its newest turn first, but each prompt before its reply. \
                       `loadMessages` must give the oldest row first.";
        return Err(Failure::new(Code::InvalidResponse, problem));
    }
    Ok(verdict)
}

fn by_time(rows: &[Row]) -> Option<bool> {
    let steps = rows.windows(2).map(|pair| compare_times(&pair[0], &pair[1]));
    let steps: Vec<Ordering> = steps.collect::<Option<_>>()?;
    let count = |wanted: Ordering| steps.iter().filter(|step| **step == wanted).count();
    // One step back may be a prompt whose clock ran ahead of its reply's.
    let is_skew = rows.first()?.content.role == Role::User && rows.len() < 3;
    match (count(Ordering::Greater), count(Ordering::Less)) {
        (1.., 0) if !is_skew => Some(true),
        (_, 1..) => Some(false),
        _ => None,
    }
}

fn compare_times(one: &Row, other: &Row) -> Option<Ordering> {
    let (one, other) = (time_of(one)?, time_of(other)?);
    // Whole numbers, and ISO dates in one form, sort as their digits do.
    let whole = |time: &Json| time.text().split('.').next().map_or(0, str::len);
    (whole(&one) == whole(&other)).then(|| one.text().cmp(other.text()))
}

fn time_of(row: &Row) -> Option<Json> {
    let metadata = row.content.metadata.as_ref().and_then(Json::object).unwrap_or_default();
    let mut fields = TIME_FIELDS.iter();
    let time = fields.find_map(|name| row.content.extra.get(name).or(metadata.get(name)))?;
    let begins_with_year =
        |text: &str| text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4;
    begins_with_year(time.text().trim_start_matches('"')).then(|| time.clone())
}

fn by_what_was_seen(rows: &[Row], messages: &[Message]) -> Option<bool> {
    let was_seen = |it: &&Message| it.header.origin != Origin::Store && it.is_visible();
    let witnesses = messages.iter().rev().filter(was_seen).take(WITNESSES);
    let places: Vec<usize> = witnesses.filter_map(|it| place_of(it, rows)).collect();
    let is_reversed = places.is_sorted_by(|newer, older| newer < older);
    // A store that appends has a prompt after its reply if its save was late, but at the end.
    let is_late_save = places.first() > Some(&0) && places.last() == Some(&(rows.len() - 1));
    (places.len() > 1).then_some(is_reversed && !is_late_save)
}

/// The only row that has this message's id, or else its text.
fn place_of(message: &Message, rows: &[Row]) -> Option<usize> {
    let only = |fits: &dyn Fn(&Row) -> bool| {
        let has_role = |index: &usize| rows[*index].content.role == message.body.role;
        let mut places = (0..rows.len()).filter(has_role).filter(|index| fits(&rows[*index]));
        places.next().filter(|_| places.next().is_none())
    };
    let text = message.body.text();
    let is_sent = message.header.custody.offered || message.is_reply();
    only(&|row| message.is_called(&row.content.id)).or_else(|| {
        (is_sent && !text.is_empty()).then(|| only(&|row| row.content.text() == text))?
    })
}
