//! Whether a page has its newest row first, as `ORDER BY created_at DESC` leaves it.

use super::Row;
use crate::content::{Json, Role, split_at_mark};
use crate::machine::message::{Message, Origin};
use crate::machine::{Code, Failure};

const TIME_FIELDS: [&str; 3] = ["createdAt", "created_at", "timestamp"];

/// How many of the messages that this device wrote or watched are looked for in a page.
const WITNESSES: usize = 6;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `None` if the rows' times do not tell.
pub fn is_newest_first(rows: &[Row]) -> Result<Option<bool>, Failure> {
    let times: Vec<String> = rows.iter().filter_map(time_of).collect();
    let falls = times.windows(2).filter(|pair| pair[0] > pair[1]).count();
    let rises = times.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let begins_with_turn = matches!(rows, [first, second, ..]
        if (first.content.role, second.content.role) == (Role::User, Role::Assistant));
    // One step back may be a prompt whose clock ran ahead of its reply's, or a greeting made up now.
    let is_skew = falls == 1 && rows.last().is_some_and(|row| row.content.role != Role::User);
    // A few stamps may be out of step, being from another clock.
    let is_falling = falls > 3 * rises;
    let falls_by_turns = match &times[..] {
        [first, second, .., last] if begins_with_turn && times.len() == rows.len() => {
            first > last && first <= second && (is_falling || falls >= (rises - rises / 4).max(2))
        }
        _ => false,
    };
    if falls_by_turns {
        let problem = "The history has its newest turn first, but each prompt before its reply. \
                       `loadMessages` must give the oldest row first.";
        return Err(Failure::new(Code::InvalidResponse, problem));
    }
    let is_falling = is_falling && !is_skew;
    Ok((is_falling || rises > 0).then_some(is_falling))
}

/// Times of one form sort as they should. That is all that is asked of them.
fn time_of(row: &Row) -> Option<String> {
    let metadata = row.content.metadata.as_ref().and_then(Json::object).unwrap_or_default();
    let mut fields = TIME_FIELDS.iter();
    let time = fields.find_map(|name| row.content.extra.get(name).or(metadata.get(name)))?;
    // Firestore's stamps are objects.
    let stamp = time.object().unwrap_or_default();
    let time = stamp.get("seconds").or(stamp.get("_seconds")).unwrap_or(time);
    let text = time.text().trim_matches('"');
    let (whole, fraction) = split_at_mark(text, b'.').unwrap_or((text, ""));
    if !whole.is_empty() && whole.bytes().all(|it| it.is_ascii_digit()) {
        return Some(format!("{:02}{whole}.{fraction}", whole.len()));
    }
    let begins_with_year = text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4;
    let iso = begins_with_year.then(|| text.trim_end_matches('Z').to_owned());
    iso.or_else(|| from_http_date(text))
}

/// Reads "Thu, 01 Jan 2026 12:00:00 GMT", as Flask writes dates.
fn from_http_date(text: &str) -> Option<String> {
    let (day, month) = (text.get(5..7)?, text.get(8..11)?);
    let (year, time) = (text.get(12..16)?, text.get(17..25)?);
    let month = MONTHS.iter().position(|name| *name == month)? + 1;
    Some(format!("{year}-{month:02}-{day}T{time}"))
}

/// Goes by the order in which we saw messages written. `None` if it has fewer than `least` of them.
pub fn reverses_what_was_seen(rows: &[Row], messages: &[Message], least: usize) -> Option<bool> {
    let mut has_later_row = false;
    let was_seen = |it: &&Message| {
        // What had no row when a later message had one was stored late, if at all.
        let had_row = it.is_confirmed() || !it.effort.rows.is_empty();
        has_later_row |= had_row && it.is_on_line();
        let is_late = (has_later_row && !had_row) || it.header.custody.is_moved;
        it.header.origin != Origin::Store && it.is_visible() && !is_late
    };
    let witnesses = messages.iter().rev().filter(was_seen).take(WITNESSES);
    let places: Vec<usize> = witnesses.filter_map(|it| place_of(it, rows, messages)).collect();
    let is_reversed = places.is_sorted_by(|newer, older| newer < older);
    // A store that appends has a prompt after its reply if its save was late, but at the end.
    let is_late_save = places.first() > Some(&0) && places.last() == Some(&(rows.len() - 1));
    // A page that is the wrong way round begins with a reply's last step.
    let begins_with_step = matches!(rows, [first, second, ..] if first.may_go_on() && second.content.role == Role::Assistant);
    (places.len() >= least).then_some(is_reversed && !is_late_save && !begins_with_step)
}

/// The only row that has this message's id, or else a text that no other message has.
fn place_of(message: &Message, rows: &[Row], messages: &[Message]) -> Option<usize> {
    let only = |fits: &dyn Fn(&Row) -> bool| {
        let has_role = |index: &usize| rows[*index].content.role == message.body.role;
        let mut places = (0..rows.len()).filter(has_role).filter(|index| fits(&rows[*index]));
        places.next().filter(|_| places.next().is_none())
    };
    let text = message.body.text();
    let is_sent = message.header.custody.offered || message.is_reply();
    only(&|row| message.is_called(&row.content.id)).or_else(|| {
        let is_sought = is_sent && !text.is_empty() && !message.is_confirmed();
        let place = is_sought.then(|| only(&|row| row.content.text() == text))??;
        let is_rival = |it: &Message| it.id() != message.id() && it.body.text() == text;
        (!messages.iter().rev().take(rows.len() + WITNESSES).any(is_rival)).then_some(place)
    })
}
