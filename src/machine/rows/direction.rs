//! Whether a page has its newest row first, as `ORDER BY created_at DESC` leaves it.

use super::Row;
use crate::content::{Json, Role};
use crate::machine::message::{Message, Origin};
use crate::machine::{Code, Failure};

const TIME_FIELDS: [&str; 3] = ["createdAt", "created_at", "timestamp"];

/// How many of the messages that this device wrote or watched are looked for in a page.
const WITNESSES: usize = 6;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Times of one form sort as they should. That is all that is asked of them.
#[derive(PartialEq, PartialOrd)]
enum Time {
    /// The whole part, and the digits of the fraction.
    Number(u64, String),
    Iso(String),
}

/// `None` if neither the rows' times nor the order in which we saw them written tells.
pub fn is_newest_first(rows: &[Row], messages: &[Message]) -> Result<Option<bool>, Failure> {
    let times: Vec<Time> = rows.iter().filter_map(time_of).collect();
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
    Ok((is_falling || rises > 0).then_some(is_falling).or_else(|| by_what_was_seen(rows, messages)))
}

fn time_of(row: &Row) -> Option<Time> {
    let metadata = row.content.metadata.as_ref().and_then(Json::object).unwrap_or_default();
    let mut fields = TIME_FIELDS.iter();
    let time = fields.find_map(|name| row.content.extra.get(name).or(metadata.get(name)))?;
    // Firestore's stamps are objects.
    let stamp = time.object().unwrap_or_default();
    let time = stamp.get("seconds").or(stamp.get("_seconds")).unwrap_or(time);
    let text = time.text().trim_matches('"');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if let Ok(whole) = whole.parse() {
        return Some(Time::Number(whole, fraction.to_owned()));
    }
    let begins_with_year = text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4;
    let iso = begins_with_year.then(|| text.trim_end_matches('Z').to_owned());
    iso.or_else(|| from_http_date(text)).map(Time::Iso)
}

/// Reads "Thu, 01 Jan 2026 12:00:00 GMT", as Flask writes dates.
fn from_http_date(text: &str) -> Option<String> {
    let [_, day, month, year, time, _] = text.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let month = MONTHS.iter().position(|name| *name == month)? + 1;
    Some(format!("{year}-{month:02}-{day}T{time}"))
}

fn by_what_was_seen(rows: &[Row], messages: &[Message]) -> Option<bool> {
    let was_seen = |it: &&Message| it.header.origin != Origin::Store && it.is_visible();
    let witnesses = messages.iter().rev().filter(was_seen).take(WITNESSES);
    let places: Vec<usize> = witnesses.filter_map(|it| place_of(it, rows)).collect();
    let is_reversed = places.is_sorted_by(|newer, older| newer < older);
    // A store that appends has a prompt after its reply if its save was late, but at the end.
    let is_late_save = places.first() > Some(&0) && places.last() == Some(&(rows.len() - 1));
    // A page that is the wrong way round begins with a reply's last step.
    let begins_with_step = matches!(rows, [first, second, ..] if first.may_go_on() && second.content.role == Role::Assistant);
    (places.len() > 1).then_some(is_reversed && !is_late_save && !begins_with_step)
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
