//! Whether a page has its newest row first, as `ORDER BY created_at DESC` leaves it.

use super::row::Row;
use crate::content::{IntoList, Json, Role, split_at_mark};
use crate::machine::protocol::{Code, Failure};

const TIME_FIELDS: [&str; 3] = ["createdAt", "created_at", "timestamp"];

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `None` if the rows' times do not tell.
pub fn is_newest_first(rows: &[Row]) -> Result<Option<bool>, Failure> {
    let times: Vec<String> = rows.iter().filter_map(time_of).into_list();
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
            first > last && first <= second && (is_falling || falls >= (rises * 3 / 4).max(2))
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
    let string = time.string();
    let text = string.as_deref().unwrap_or(time.text());
    let (whole, fraction) = split_at_mark(text, b'.').unwrap_or((text, ""));
    if !whole.is_empty() && whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(format!("{:02}{whole}.{fraction}", whole.len()));
    }
    let begins_with_year = text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4;
    let iso = begins_with_year.then(|| text.strip_suffix("Z").unwrap_or(text).to_owned());
    iso.or_else(|| from_http_date(text))
}

/// Reads "Thu, 01 Jan 2026 12:00:00 GMT", as Flask writes dates.
fn from_http_date(text: &str) -> Option<String> {
    let (day, month) = (text.get(5..7)?, text.get(8..11)?);
    let (year, time) = (text.get(12..16)?, text.get(17..25)?);
    let month = MONTHS.iter().position(|name| *name == month)? + 1;
    Some(format!("{year}-{month:02}-{day}T{time}"))
}
