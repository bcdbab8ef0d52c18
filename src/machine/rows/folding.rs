//! Making one row of a reply that we stored in segments.

use super::row::Row;
use crate::content::{IntoList, Lookup, Outcome, Part};
use crate::machine::protocol::SegmentMark;

/// Whether this is a segment whose fellows are not all among `rows`.
pub fn lacks_fellows(row: &Row, rows: &mut dyn Iterator<Item = &Row>) -> bool {
    let Some(segment) = &row.marks.segment else { return false };
    rows.filter(|row| row.message_id() == segment.of).count() < segment.total
}

/// Whether older rows may hold segments of a reply in these. Other rows can come between segments.
pub fn is_torn(rows: &[Row]) -> bool {
    let mut beginnings = Lookup::default();
    let lacks_beginning = |segment: &SegmentMark| {
        if segment.index == 0 {
            beginnings.add(&segment.of);
        }
        !beginnings.has(&segment.of)
    };
    let torn = rows.iter().filter(|row| lacks_fellows(row, &mut rows.iter()));
    rows.first().is_some_and(|row| lacks_fellows(row, &mut rows.iter()))
        || torn.filter_map(|row| row.marks.segment.as_ref()).any(lacks_beginning)
}

/// Makes one row of each reply's segments.
pub fn fold_segments(rows: Vec<Row>) -> Vec<Row> {
    let are_distinct = || Lookup::of(&rows, Row::message_id).len() == rows.len();
    if rows.iter().all(|row| row.marks.segment.is_none()) && are_distinct() {
        return rows;
    }
    let mut groups: Vec<Vec<Row>> = Vec::new();
    let mut places = Lookup::default();
    for row in rows {
        let place = match row.has_id {
            true => places.get_or_set(row.message_id(), groups.len()),
            false => groups.len(),
        };
        match groups.get_mut(place) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups.into_iter().filter_map(fold).into_list()
}

fn fold(mut group: Vec<Row>) -> Option<Row> {
    let ids = group.iter().flat_map(|row| row.ids.clone()).into_list();
    // A complete row outranks segments, and of two with one id the later is the newer.
    let is_sound = |row: &Row| row.marks.segment.is_some() || row.outcome() == Outcome::Complete;
    if group.iter().any(is_sound) {
        group.retain(is_sound);
    }
    let wholes = (0..group.len()).filter(|index| group[*index].marks.segment.is_none());
    // Of two partial accounts, the longer has more of the reply.
    let rank =
        |index: &usize| if is_sound(&group[*index]) { 0 } else { group[*index].content.bytes() };
    if let Some(whole) = wholes.max_by_key(rank) {
        return Some(Row { ids, ..group.swap_remove(whole) });
    }
    // Two tabs without a journal may have saved two generations under one id.
    let digest_of = |row: &Row| row.marks.segment.as_ref()?.digest;
    let digest = digest_of(group.last()?);
    group.retain(|row| digest_of(row).zip(digest).is_none_or(|(one, other)| one == other));
    let (mut stored, mut texts, mut first) = (Vec::new(), Vec::<String>::new(), 0);
    for (place, row) in group.iter().enumerate() {
        let index = row.marks.segment.as_ref()?.index;
        if let Err(slot) = stored.binary_search(&index) {
            stored.insert(slot, index);
            texts.insert(slot, row.content.text());
            first = if slot == 0 { place } else { first };
        }
    }
    let mut row = group.swap_remove(first);
    let SegmentMark { of, total, .. } = row.marks.segment.take()?;
    row.content.id = of;
    row.content.parts.retain(|part| !part.is_text());
    let text = texts.into_iter().reduce(|text, next| text + "\n\n" + &next);
    row.content.parts.push(Part::plain_text(text?));
    let is_whole = stored.iter().filter(|index| **index < total).count() == total;
    Some(Row { ids, stored_segments: (!is_whole).then_some(stored), ..row })
}
