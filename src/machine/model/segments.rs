//! Replies that are stored in pieces. A piece counts only once it has been read back.

use std::ops::Deref;

use super::message::Message;
use super::segment_texts::SEPARATOR;
use crate::content::{Part, UiMessage, is_subsequence, without_whitespace};
use crate::machine::env::stable_hash;
use crate::machine::protocol::{Failure, Limit, Marks, RowId, SegmentMark, Settings};

pub fn announce(reply: &mut Message, total: usize) {
    if total > 0 {
        reply.header.segments.get_or_insert_with(|| vec![None; total].into());
    }
}

/// False if the reply has no segment with this index.
pub fn add(
    reply: &mut Message,
    limits: &Settings,
    index: usize,
    total: usize,
    text: String,
) -> Result<bool, Failure> {
    limits.check(Limit::Segments, total)?;
    announce(reply, total);
    let Message { header, body, .. } = reply;
    let Some(segments) = header.segments.as_mut().filter(|segments| index < segments.texts.len())
    else {
        return Ok(false);
    };
    let (shown_letters, shown_bytes) = (body.letters(), body.text_bytes());
    let is_next = (segments.letters, segments.bytes(SEPARATOR)) == (shown_letters, shown_bytes)
        && segments.texts[index..].iter().all(Option::is_none);
    // Deltas with a hole in them can have the same size as the segments so far.
    let last_shown = body.parts.iter().rfind(|part| part.is_text()).map_or("", Part::text);
    let is_next = is_next
        && segments
            .texts
            .iter()
            .flatten()
            .next_back()
            .is_some_and(|text| last_shown.ends_with(text));
    let addition = [SEPARATOR, &text].concat();
    let earlier = segments.put(index, Some(text));
    // Segments usually repeat what deltas have shown already.
    let is_news = segments.letters > shown_letters;
    let bytes = segments.bytes(if is_news { SEPARATOR } else { "" });
    limits
        .check_trade(body, shown_bytes, bytes)
        .inspect_err(|_| _ = segments.put(index, earlier))?;
    match body.parts.iter().rposition(Part::is_text) {
        _ if !is_news => {}
        Some(last) if is_next && shown_bytes > 0 => body.append(last, &addition),
        // Deltas may have shown some of a segment that has not come.
        _ if !segments.have_all_arrived()
            && !is_subsequence(&body.text_without_whitespace(), &segments.joined()) => {}
        _ => body.set_text(segments.joined()),
    }
    Ok(true)
}

/// Once the text is final: segments that do not add up to it give way to one whole row.
pub fn settle(reply: &mut Message) {
    reply.header.segments.take_if(|segments| {
        let text = reply.body.text();
        segments.fill_from(&text);
        !segments.have_all_arrived()
            || without_whitespace(&segments.joined()) != without_whitespace(&text)
    });
}

/// The first segment that is neither in the store nor on its way there.
pub fn first_missing(reply: &Message) -> Option<usize> {
    let total = reply.header.segments.as_ref()?.texts.len();
    (0..total).find(|index| !reply.progress.placed_segments.contains(index))
}

pub fn row_id(reply: &Message, index: usize) -> String {
    format!("{}:{index}", reply.store_id())
}

/// The first segment also carries whatever the reply has besides text.
pub fn to_row(reply: &Message, index: usize) -> Option<UiMessage> {
    let texts = &reply.header.segments.as_ref()?.texts;
    let mut row = match index {
        0 => reply.to_row(),
        _ => UiMessage::new(String::new(), reply.body.role, Vec::new()),
    };
    row.id = row_id(reply, index);
    row.parts.retain(|part| !part.is_text());
    row.parts.push(Part::plain_text(texts.get(index)?.clone()?));
    let digest = Some(stable_hash(&reply.body.text_without_whitespace()) as u32);
    let segment =
        SegmentMark { of: reply.store_id().to_owned(), index, total: texts.len(), digest };
    Marks {
        segment: Some(segment),
        turn_key: reply.header.turn_key.as_ref().map(String::from),
        ..Marks::default()
    }
    .attach(&mut row);
    Some(row)
}

pub fn first_row(reply: &Message) -> &str {
    reply.progress.rows.first().map_or(reply.store_id(), RowId::deref)
}

pub fn last_row(reply: &Message) -> String {
    match &reply.header.segments {
        Some(segments) => row_id(reply, segments.texts.len().saturating_sub(1)),
        None => reply.progress.rows.last().map_or(reply.store_id(), RowId::deref).to_owned(),
    }
}
