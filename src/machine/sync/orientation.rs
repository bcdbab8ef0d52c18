//! Whether a page is the wrong way round, going by the order in which we saw messages written.

use crate::content::{IntoList, Role};
use crate::machine::model::{Message, Origin};
use crate::machine::rows::Row;

/// How many of the messages that this device wrote or watched are looked for in a page.
const WITNESSES: usize = 6;

/// `None` if it has fewer than `least` of them.
pub(super) fn reverses_what_was_seen(
    rows: &[Row],
    messages: &[Message],
    least: usize,
) -> Option<bool> {
    let (mut has_later_row, mut are_ours) = (false, None);
    let was_seen = |message: &&Message| {
        // What had no row when a later message had one was stored late, if at all.
        let had_row = message.is_confirmed() || !message.progress().rows.is_empty();
        has_later_row |= had_row && message.is_on_line();
        let is_late = (has_later_row && !had_row) || message.save_record().is_moved;
        // Our saves and the server's may overtake each other.
        let is_ours = message.save_record().written;
        // A reply that was watched without its prompt has no place of its own yet.
        !matches!(
            (message.origin(), message.parent()),
            (Origin::Store, _) | (Origin::Watched, None)
        ) && message.is_visible()
            && !is_late
            && *are_ours.get_or_insert(is_ours) == is_ours
    };
    let witnesses = messages.iter().rev().filter(was_seen).take(WITNESSES);
    let places: Vec<usize> =
        witnesses.filter_map(|message| place_of(message, rows, messages)).into_list();
    let is_reversed = places.is_sorted_by(|newer, older| newer < older);
    // A store that appends has a prompt after its reply if its save was late, but at the end.
    // That does not reverse two whole turns.
    let is_late_save =
        places.len() < 4 && places.first() > Some(&0) && places.last() == Some(&(rows.len() - 1));
    // A page that is the wrong way round begins with a reply's last step.
    let begins_with_step = matches!(rows, [first, second, ..] if first.may_go_on() && second.content.role == Role::Assistant);
    (places.len() >= least).then_some(is_reversed && !is_late_save && !begins_with_step)
}

/// The only row that has this message's id, or else a text that no other message has.
fn place_of(message: &Message, rows: &[Row], messages: &[Message]) -> Option<usize> {
    let only = |fits: &dyn Fn(&Row) -> bool| {
        let has_role = |index: &usize| rows[*index].content.role == message.body().role;
        let mut places = (0..rows.len()).filter(has_role).filter(|index| fits(&rows[*index]));
        places.next().filter(|_| places.next().is_none())
    };
    let text = message.body().text();
    let is_sent = message.save_record().sent_to_server || message.is_reply();
    only(&|row| message.is_called(&row.content.id)).or_else(|| {
        let is_sought = is_sent && !text.is_empty() && !message.is_confirmed();
        let place = is_sought.then(|| only(&|row| row.content.text() == text))??;
        let has_same_text =
            |other: &Message| other.id() != message.id() && other.body().text() == text;
        (!messages.iter().rev().take(rows.len() + WITNESSES).any(has_same_text)).then_some(place)
    })
}
