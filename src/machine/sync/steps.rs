//! Making one row of a reply that the store keeps as a row for each step.
//!
//! A row goes on from the one before it if that ends in a call that has its result, since the model
//! is then asked again, or if this device streamed the two texts as one reply. Any other row, such
//! as a job's notice, stays apart. A message remembers the ids of its steps, so they are its own
//! from then on, wherever a page begins or ends.

use crate::content::{CallState, Lookup, Outcome, Part, Role, without_whitespace};
use crate::machine::model::{Message, Visibility};
use crate::machine::protocol::MessageId;
use crate::machine::rows::Row;

#[derive(Default)]
pub(super) struct Folded {
    pub rows: Vec<Row>,
    /// The messages that stood for one step, which an earlier row has now taken in.
    pub absorbed: Vec<MessageId>,
    /// Whether the read began among the steps of a reply, whose rows are then left out.
    pub begins_midway: bool,
}

pub(super) fn fold_steps(messages: &[Message], rows: Vec<Row>) -> Folded {
    let mut owners = Lookup::default();
    for (index, message) in messages.iter().enumerate() {
        for id in &message.header().steps {
            owners.set(id, index);
        }
    }
    let owner_of = |id: &str| messages.get(owners.get(id)?);
    let has_neighbours = rows.windows(2).any(|pair| pair.iter().all(is_plain_reply));
    if owners.is_empty() && !has_neighbours {
        return Folded { rows, ..Folded::default() };
    }
    let known = Known::of(messages);
    let mut folded = Folded::default();
    for mut row in rows {
        let owner = owner_of(&row.content.id);
        let id = owner.map_or(row.content.id.as_str(), Message::store_id);
        let has_steps = owner.is_some() || known.message(&row).is_some_and(has_steps);
        let is_its_group =
            |group: &Row| group.content.id == id || group.ids.iter().any(|other| other == id);
        let group = has_steps.then(|| folded.rows.iter().rposition(is_its_group)).flatten();
        if let Some(group) = group {
            add_step(&mut folded.rows[group], row);
        } else if let Some(owner) = owner {
            row.content.id = owner.store_id().to_owned();
            folded.rows.push(row);
        } else if let Some(group) = folded.rows.last_mut().filter(|last| known.goes_on(last, &row))
        {
            match known.message(&row) {
                Some(copy) if copy.is_remote_row() => folded.absorbed.push(copy.id().clone()),
                Some(streamed) => {
                    folded.absorbed.extend(known.message(group).map(|step| step.id().clone()));
                    group.content.id = streamed.store_id().to_owned();
                }
                None => {}
            }
            add_step(group, row);
        } else {
            folded.rows.push(row);
        }
    }
    // Some of its steps must not pass for all of a reply. A tombstone's are still to be deleted.
    let is_stray = |row: &Row| {
        let owner = row.ids.first().and_then(|id| owner_of(id));
        row.ids.iter().all(|id| *id != *row.content.id)
            && owner.is_some_and(|owner| owner.header().visibility != Visibility::Deleted)
    };
    folded.begins_midway = folded.rows.first().is_some_and(is_stray);
    folded.rows.retain(|row| !is_stray(row));
    folded
}

fn is_plain_reply(row: &Row) -> bool {
    row.content.role == Role::Assistant && row.stored_segments.is_none() && !row.is_partial()
}

fn has_steps(message: &Message) -> bool {
    !message.header().steps.is_empty()
}

/// What the device's messages say of which rows belong together.
struct Known<'a> {
    messages: &'a [Message],
    by_id: Lookup,
    /// Each two texts that followed each other in one stream.
    pairs: Lookup,
    /// The calls that a stream went on after. Their rows may have been written before the answer.
    passed_calls: Lookup,
}

impl<'a> Known<'a> {
    fn of(messages: &'a [Message]) -> Self {
        let (mut pairs, mut passed_calls) = (Lookup::default(), Lookup::default());
        for reply in
            messages.iter().filter(|message| message.is_reply() && !message.is_remote_row())
        {
            let earlier = reply
                .body()
                .parts
                .iter()
                .rev()
                .skip_while(|part| part.is_tool() || part.is_blank());
            for id in earlier.filter_map(Part::call_id) {
                passed_calls.add(&id);
            }
            for (first, second) in
                texts(&reply.body().parts).zip(texts(&reply.body().parts).skip(1))
            {
                pairs.add(&pair_of(first, second));
            }
        }
        let by_id = Lookup::of(messages, Message::store_id);
        Self { messages, by_id, pairs, passed_calls }
    }

    fn message(&self, row: &Row) -> Option<&'a Message> {
        self.messages.get(self.by_id.get(&row.content.id)?)
    }

    fn goes_on(&self, group: &Row, next: &Row) -> bool {
        let keys = group.marks.turn_key.as_ref().zip(next.marks.turn_key.as_ref());
        if !is_plain_reply(group) || !is_plain_reply(next) || keys.is_some_and(|(a, b)| a != b) {
            return false;
        }
        // This read has left out a step that is known to come next.
        let lacks_step =
            |reply: &Message| reply.header().steps.iter().any(|id| !group.ids.contains(id));
        if self.message(group).is_some_and(lacks_step) {
            return false;
        }
        // A turn that broke off in this step has no next one. Some stores mark all its rows.
        let has_ended = ![Outcome::Complete, next.outcome()].contains(&group.outcome());
        let call = last_part(&group.content.parts).filter(|call| {
            let is_passed = call.call_id().is_some_and(|id| self.passed_calls.has(&id));
            !has_ended && (is_passed || call.call_state() == CallState::Answered)
        });
        if call.is_none() && !self.were_streamed_together(group, next) {
            return false;
        }
        match self.message(next).filter(|known| !self.is_mere_step(known)) {
            // A stream may be named after its last row, but two messages of ours are never one.
            Some(ours) => {
                !ours.is_remote_row()
                    && self.message(group).is_none_or(|known| self.is_mere_step(known))
                    && call.is_none_or(|call| has(&ours.body().parts, call))
            }
            None => !self.message(group).is_some_and(|reply| has_ended_with(reply, group)),
        }
    }

    /// Whether it is only a copy of a row, and was never seen to answer a prompt of its own.
    fn is_mere_step(&self, message: &Message) -> bool {
        let is_its_prompt =
            |other: &Message| !other.is_reply() && message.parent() == Some(other.id());
        message.is_remote_row()
            && message.is_on_line()
            && message.header().version.is_none()
            && !self.messages.iter().any(is_its_prompt)
    }

    fn were_streamed_together(&self, group: &Row, next: &Row) -> bool {
        let pair = texts(&group.content.parts).next_back().zip(texts(&next.content.parts).next());
        // A confirmed reply's rows have all that it streamed, so the pair is another reply's.
        !self.message(group).is_some_and(|reply| reply.is_confirmed() && !reply.is_remote_row())
            && pair.is_some_and(|(first, second)| self.pairs.has(&pair_of(first, second)))
    }
}

/// Whether this device saw the reply end just where these rows do.
fn has_ended_with(reply: &Message, group: &Row) -> bool {
    // The server may have gone on with a reply that was stopped or cut, and another device may
    // answer a call that is open here.
    !reply.is_remote_row()
        && !reply.body().parts.iter().any(Part::is_unanswered)
        && reply.outcome() == Outcome::Complete
        && group.covers(reply.body())
        && last_part(&reply.body().parts).is_none_or(|last| has(&group.content.parts, last))
}

fn last_part(parts: &[Part]) -> Option<&Part> {
    parts.iter().rfind(|part| !part.is_blank())
}

fn texts(parts: &[Part]) -> impl DoubleEndedIterator<Item = &Part> {
    parts.iter().filter(|part| part.is_text() && !part.is_blank())
}

fn pair_of(first: &Part, second: &Part) -> String {
    without_whitespace(first.text()) + " " + &without_whitespace(second.text())
}

/// Whether one of `parts` says the same, or is the same call.
fn has(parts: &[Part], part: &Part) -> bool {
    let gist = |other: &Part| {
        (other.call_id(), other.fields.get("input").cloned(), without_whitespace(other.text()))
    };
    parts.iter().any(|other| other.kind == part.kind && gist(other) == gist(part))
}

fn add_step(group: &mut Row, step: Row) {
    group.ids.extend(step.ids.iter().cloned());
    let end = *group.first_step_end.get_or_insert(group.content.parts.len());
    let first_row = group.content.parts.get(..end).unwrap_or_default();
    let is_among = |inner: &[Part], outer: &[Part]| {
        inner.iter().all(|part| part.is_blank() || has(outer, part))
    };
    // A save of the whole reply replaces its first row, and leaves the later ones.
    let saved = first_row.split(|part| part.kind == "step-start").filter(|step| !step.is_empty());
    if saved.skip(1).any(|saved| is_among(&step.content.parts, saved)) {
        return;
    }
    // A store that only adds rows has a reply again in full, each time that it goes on.
    if last_part(&group.content.parts).is_some_and(Part::is_tool)
        && is_among(&group.content.parts, &step.content.parts)
    {
        group.content.parts.clear();
    }
    let is_marked = |part: Option<&Part>| part.is_some_and(|part| part.kind == "step-start");
    if !is_marked(group.content.parts.last()) && !is_marked(step.content.parts.first()) {
        group.content.parts.push(Part::new("step-start", None));
    }
    group.content.parts.extend(step.content.parts);
    if let Some(metadata) = &step.content.metadata {
        group.content.merge_metadata(metadata);
    }
    group.marks.outcome = step.marks.outcome;
    group.marks.turn_key = group.marks.turn_key.take().or(step.marks.turn_key);
}
