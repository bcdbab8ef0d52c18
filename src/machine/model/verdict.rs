//! Whether a row holds a message, and what the message takes from it.

use super::calls;
use super::header::{Header, Origin};
use super::message::Message;
use super::save_state::{ReadBack, SaveEvent, SaveRecord, Shortfall};
use crate::content::{
    IntoList, Outcome, Part, UiMessage, has_first_letters, has_same_letters, is_marked_cut,
    is_subsequence, text_of,
};
use crate::machine::env::Env;
use crate::machine::protocol::{MessageId, Moment, NoticeKind, Policy, RowId};
use crate::machine::rows::Row;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    Id,
    TurnKey,
    /// A guess. It stays one when later reads find the row by the id that it was seen to have.
    Place,
}

/// Why the row does not confirm the message, if it does not.
///
/// What was received is never overwritten by a first read-back that lacks some of it. Once a row
/// has confirmed the message, a change to that row is the server's edit.
pub fn shortfall(message: &Message, row: &Row, policy: &Policy) -> Option<Shortfall> {
    if message.header.save.is_accepted && !row.content.is_blank() {
        return None;
    }
    let (ours, theirs) = message.body.texts_beside(&row.content);
    if row.is_partial() && (message.is_placeholder() || !row.covers(&message.body)) {
        return Some(Shortfall::NoRow);
    }
    // Another device may have edited the same prompt, and only we have what the user wrote here.
    if message.is_edit() && !message.is_confirmed() && !has_same_letters(&ours, &theirs) {
        return Some(Shortfall::ShortRow);
    }
    let is_complete = message.header.outcome == Outcome::Complete;
    let is_cut = theirs.len() < ours.len()
        && ours.starts_with(&theirs)
        && !row.is_last_step_of(&message.body)
        && !policy.rewrites_text;
    let is_empty = row.content.is_blank() && !(message.is_confirmed() && message.body.is_blank());
    // Another device may have saved what it had of the reply, which is no edit of ours.
    let may_have_holes =
        (message.header.turn_key.is_some() || row.stored_segments.is_some()) && !is_complete;
    let has_ours = row.covers(&message.body) || (may_have_holes && is_subsequence(&ours, &theirs));
    // A version that is not shown has no `received` beside it, so its row must have all of it.
    let is_hidden = message.header.is_aside() && awaits_first_read_back(message);
    if is_hidden && !is_subsequence(&ours, &theirs) && !row.is_last_step_of(&message.body) {
        return Some(Shortfall::OtherText);
    }
    let is_outdated =
        row.outcome() != Outcome::Complete && ((is_complete && theirs == ours) || !has_ours);
    // A later step shows that the server has had the answers, whatever the earlier rows say.
    let has_gone_on =
        row.first_step_end.is_some() && !row.content.parts.last().is_some_and(Part::is_tool);
    let is_short = if row.marks.abridged == Some(true) {
        row.is_unfinished()
    } else if message.is_confirmed() {
        is_cut
            || is_empty
            || (row.is_unfinished() && is_complete)
            || (is_outdated && (may_have_holes || (is_complete && is_subsequence(&theirs, &ours))))
    } else {
        is_cut
            || is_empty
            || row.is_unfinished()
            || is_outdated
            || (calls::has_answers_beyond(message, &row.content) && !has_gone_on)
    };
    if row.stored_segments.is_some() {
        return row.stored_segments.clone().filter(|_| is_short).map(Shortfall::Segments);
    }
    let is_recognised = || {
        (has_ours || is_cut || is_empty || policy.rewrites_text)
            || row.marks.abridged == Some(true)
            || row.is_last_step_of(&message.body)
            || (row.is_rewrite_of(&message.body) && !row.begins_at_later_step(&message.body))
    };
    // A row that says it is unfinished is to be replaced, unless it may have text that we lack.
    let may_replace =
        row.outcome() != Outcome::Complete && (is_complete || is_subsequence(&theirs, &ours));
    if awaits_first_read_back(message) && !may_replace && !is_recognised() {
        return Some(Shortfall::OtherText);
    }
    is_short.then_some(Shortfall::ShortRow)
}

/// Its row with the parts closed, if that has all of a reply whose end this device saw. Many
/// servers store a part as it stood, and so as `streaming`.
pub fn ended_row(message: &Message, row: &Row) -> Option<Row> {
    let is_open_by_parts =
        row.is_unfinished() && row.marks.outcome.is_none() && row.stored_segments.is_none();
    let has_ours = || {
        row.content.text_without_whitespace().starts_with(&message.body.text_without_whitespace())
    };
    let has_ended = message.header.origin != Origin::Store && !message.is_streaming();
    (is_open_by_parts && has_ended && !message.body.is_blank() && has_ours()).then(|| {
        let mut row = row.clone();
        row.content = closed(row.content, calls::may_wait(message));
        row.marks.outcome = Some(message.header.outcome);
        row
    })
}

fn awaits_first_read_back(message: &Message) -> bool {
    let SaveRecord { was_confirmed, forced, .. } = message.header.save;
    // A row that the user has had written again is as new as any.
    !message.is_confirmed() && !message.is_remote_row() && (!was_confirmed || forced)
}

/// Shows more of an interrupted reply, when an unfinished row has more.
pub fn grow_with(message: &mut Message, row: &Row) {
    let (ours, theirs) = message.body.texts_beside(&row.content);
    let has_more = theirs.len() > ours.len() && theirs.starts_with(&ours);
    if has_more && message.header.outcome == Outcome::Interrupted {
        let content = UiMessage { parts: parts_grown_to(message, row), ..row.content.clone() };
        message.body.replace(closed(content, false));
    }
}

/// The text of a row that goes on from ours, with whatever else only the stream had.
fn parts_grown_to(message: &mut Message, row: &Row) -> Vec<Part> {
    let kinds = missing_kinds(&message.body.parts, &row.content.parts);
    if kinds.is_empty() || message.header.origin == Origin::Store {
        return row.content.parts.clone();
    }
    message.body.set_text(row.content.text());
    richer_parts(&message.body, row.content.parts.clone(), false)
}

/// Takes what a second store has of this reply, unless that is less. Returns its outcome.
pub fn take_copy(message: &mut Message, copy: &Row) -> Outcome {
    let (ours, theirs) = message.body.texts_beside(&copy.content);
    let is_cut = theirs.len() < ours.len() && ours.starts_with(&theirs);
    if is_cut || (copy.outcome() != Outcome::Complete && !copy.covers(&message.body)) {
        return Outcome::Interrupted;
    }
    if !is_subsequence(&ours, &theirs) {
        message.header.received = Some(message.body.text());
    }
    if theirs != ours {
        message.body.set_text(copy.content.text());
    }
    let mut content = (*message.body).clone();
    content.parts = richer_parts(&content, copy.content.parts.clone(), false);
    if let Some(metadata) = &copy.content.metadata {
        content.merge_metadata(metadata);
    }
    message.body.replace(content);
    if copy.has_id {
        message.header.row_id.get_or_insert_with(|| copy.content.id.as_str().into());
    }
    copy.outcome()
}

/// Takes what the row says. If that is a rewrite, our text is kept beside it.
pub fn adopt(message: &mut Message, env: &mut Env, row: &Row, by: Evidence) -> ReadBack {
    let (ours, theirs) = message.body.texts_beside(&row.content);
    let is_streamed = message.header.origin != Origin::Store;
    let is_accepted = message.header.save.is_accepted;
    let is_first = awaits_first_read_back(message) && !is_accepted;
    let lacks_steps = (is_streamed || is_first) && row.is_last_step_of(&message.body);
    let is_abridged =
        (row.marks.abridged == Some(true) && theirs.len() < ours.len()) || lacks_steps;
    let has_holes = message.header.turn_key.is_some()
        && message.header.outcome != Outcome::Complete
        && is_subsequence(&ours, &theirs)
        && !(has_same_letters(&ours, &theirs) || has_first_letters(&theirs, &ours));
    let has_grown = message.is_reply() && (has_holes || row.covers(&message.body));
    message.header.save.is_matched_by_place = by == Evidence::Place;
    message.header.row_id = row.id();
    message.header.steps = row.step_ids();
    // A whole version that is not shown gains nothing from a row that may be another's.
    if by == Evidence::Place && message.header.is_aside() && message.outcome() == Outcome::Complete
    {
        return ReadBack(());
    }
    // An edit to a row that is only taken to be ours may be an edit to another message.
    let is_unproven = by == Evidence::Place && is_streamed && !is_accepted;
    // Steps that no row has held so far are now being read back for the first time.
    let has_unread_steps =
        !is_accepted && message.header.local_only.iter().any(|kind| kind == "text");
    let keeps_ours =
        is_first || ((is_unproven || has_unread_steps) && message.header.received.is_none());
    let is_rewritten =
        keeps_ours && theirs != ours && !ours.is_empty() && !is_abridged && !has_grown;
    if is_rewritten {
        message.header.received = Some(message.body.text());
    } else if is_first && theirs.len() > ours.len() && row.outcome() == Outcome::Complete {
        message.header.received = None;
    }
    if is_accepted {
        calls::forget_answers(message);
    }
    let mut content = row.content.clone();
    if is_abridged || (is_streamed && theirs == ours && !is_accepted) {
        // Segments are joined with spacing of our own, which says nothing of the store's.
        let takes_spacing = !is_abridged && row.ids.len() < 2;
        content.parts = richer_parts(&message.body, content.parts, takes_spacing);
    } else if is_first || (message.header.outcome != Outcome::Complete && theirs.starts_with(&ours))
    {
        content.parts = parts_grown_to(message, row);
    }
    message.header.local_only = missing_kinds(&content.parts, &row.content.parts);
    if is_streamed && !is_accepted {
        keep_cut_parts(message, &mut content.parts, &row.content.parts);
    }
    if lacks_steps {
        message.header.local_only.push("text".to_owned());
    }
    if is_streamed
        && let Some(metadata) = &message.body.metadata
        && let Some(newer) = content.metadata.replace(metadata.clone())
    {
        content.merge_metadata(&newer);
    }
    message.header.outcome = outcome_with(message, row, theirs != ours && !is_abridged);
    message.header.turn_key = message.header.turn_key.take().or(row.turn_key());
    message.header.segments = None;
    message.body.replace(closed(content, calls::may_wait(message)));
    calls::apply_answers(message);
    if is_rewritten {
        env.notify(NoticeKind::Rewritten, &message.id);
    }
    ReadBack(())
}

/// A column may cut a file, a call or reasoning as it does text. Ours is then only here.
fn keep_cut_parts(message: &mut Message, shown: &mut [Part], stored: &[Part]) {
    for (index, ours) in message.body.parts.iter().enumerate().filter(|(_, part)| !part.is_text()) {
        let is_alike = |part: &Part| part.kind == ours.kind;
        let place = message.body.parts[..index].iter().filter(|part| is_alike(part)).count();
        if stored
            .iter()
            .filter(|part| is_alike(part))
            .nth(place)
            .is_some_and(|part| is_cut(ours, part))
            && let Some(part) = shown.iter_mut().filter(|part| is_alike(part)).nth(place)
        {
            *part = ours.clone();
            if !message.header.local_only.contains(&ours.kind) {
                message.header.local_only.push(ours.kind.clone());
            }
        }
    }
}

fn outcome_with(message: &Message, row: &Row, is_different: bool) -> Outcome {
    // A store may drop our mark from a partial that we sent it, which does not make it whole.
    let may_be_our_partial = message.header.save.sent_to_server && !is_different;
    match (message.header.outcome, row.outcome()) {
        (Outcome::Interrupted, Outcome::Complete) if may_be_our_partial => Outcome::Interrupted,
        (Outcome::Stopped, Outcome::Complete) => Outcome::Stopped,
        (Outcome::Stopped, _) if !is_different => Outcome::Stopped,
        (Outcome::Failed, Outcome::Complete) => Outcome::Failed,
        (_, outcome) => outcome,
    }
}

/// Stores often keep less than was streamed: no sources, no steps, no reasoning.
fn richer_parts(ours: &UiMessage, mut theirs: Vec<Part>, takes_spacing: bool) -> Vec<Part> {
    let measures: [fn(&Part) -> usize; 4] = [
        |_| 1,
        |part| if part.kind == "reasoning" { part.text().len() } else { 0 },
        |part| part.fields.get("output").is_some().into(),
        |part| part.call_state() as usize,
    ];
    let has_as_much = |of: &fn(&Part) -> usize| {
        theirs.iter().map(of).sum::<usize>() >= ours.parts.iter().map(of).sum()
    };
    let has_text = takes_spacing || text_of(&theirs) == ours.text();
    if measures.iter().all(has_as_much) && has_text {
        for (part, ours) in theirs.iter_mut().zip(&ours.parts) {
            part.restore_from(ours);
        }
        return theirs;
    }
    let is_new =
        |part: &Part| !part.is_blank() && ours.parts.iter().all(|kept| kept.kind != part.kind);
    let furthest = ours.parts.iter().map(|part| {
        let is_further = |stored: &&Part| {
            stored.call_state() > part.call_state() && stored.call_id() == part.call_id()
        };
        theirs.iter().find(is_further).unwrap_or(part)
    });
    furthest.chain(theirs.iter().filter(|part| is_new(part))).cloned().into_list()
}

fn is_cut(ours: &Part, theirs: &Part) -> bool {
    let is_cut = |ours: &str, theirs: &str| {
        theirs.len() < ours.len() && is_marked_cut(ours, theirs) && !has_same_letters(ours, theirs)
    };
    let is_field_cut = |name: &&str| {
        let fields = ours.fields.get(name).zip(theirs.fields.get(name));
        fields.is_some_and(|(ours, theirs)| {
            theirs.weight() < ours.weight() && is_cut(ours.text(), theirs.known_text())
        })
    };
    // A store may put a file's link in place of its data, or a signed link in place of a plain one.
    let is_inline = ours.fields.get("url").is_some_and(|url| url.text().starts_with("\"data:"));
    ours.call_state() >= theirs.call_state()
        && (is_cut(ours.text(), theirs.text())
            || ["input", "output"].iter().any(is_field_cut)
            || (is_inline && is_field_cut(&"url")))
}

fn missing_kinds(shown: &[Part], stored: &[Part]) -> Vec<String> {
    let mut kinds = Vec::new();
    for part in shown.iter().filter(|part| !part.is_blank()) {
        if !kinds.contains(&part.kind) && stored.iter().all(|kept| kept.kind != part.kind) {
            kinds.push(part.kind.clone());
        }
    }
    kinds
}

fn closed(mut content: UiMessage, calls_may_wait: bool) -> UiMessage {
    let open = content.parts.iter_mut().filter(|part| part.is_open(calls_may_wait));
    open.for_each(Part::close);
    content
}

/// A message for a row that is none of ours. `watch_from` is given for the newest row, which the
/// server may still be writing.
pub fn from_row(
    row: Row,
    row_id: Option<RowId>,
    parent: Option<MessageId>,
    watch_from: Option<Moment>,
) -> Message {
    let (outcome, is_partial) = (row.outcome(), row.is_partial());
    let mut header = Header {
        row_id,
        steps: row.step_ids(),
        turn_key: row.turn_key(),
        parent,
        origin: Origin::Store,
        outcome,
        ..Header::default()
    };
    match watch_from.filter(|_| row.is_unfinished()) {
        Some(since) => {
            header.save.apply(SaveEvent::Doubted);
            header.save.since = since;
        }
        None => header.save.apply(SaveEvent::ReadBack(ReadBack(()))),
    }
    let mut message = Message::new(closed(row.content, outcome == Outcome::Complete), header);
    message.progress.rows = row.ids;
    message.progress.is_partial = is_partial;
    message
}
