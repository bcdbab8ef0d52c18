//! A resumed stream should start from the beginning, and may not even be the turn that we hoped for.
//!
//! It is built off screen until it has caught up with the reply that it repeats. Some servers
//! resume from where they are, and such a stream never catches up.

use super::assembler::Assembler;
use crate::content::{Body, IntoList, Object, Part, Role, UiMessage};
use crate::machine::model::{Message, Origin, calls};
use crate::machine::protocol::{Failure, Settings};
use crate::stream::ReplyEvent;

#[derive(Clone, Debug)]
pub struct Replay {
    body: Body,
    /// The data chunks that it has told so far.
    data: Vec<Object>,
    /// How many came before those.
    earlier_data: usize,
    /// Whether it is known to tell the reply from its start, so that it may differ from ours.
    is_whole: bool,
    /// Whether it is known to have begun in the middle of a part.
    is_tail: bool,
    assembler: Assembler,
    /// Whether it has added to, or changed, what an earlier turn left.
    has_begun: bool,
    message_id: Option<String>,
    /// Whether a turn key has already shown which turn this is.
    is_identified: bool,
    /// How much of its prose has been compared already, and settled nothing.
    compared: usize,
}

impl Replay {
    /// A reply that goes on is told again from where it stood before this turn.
    pub fn new(reply: &Message, is_identified: bool, is_whole: bool) -> Self {
        let mut assembler = Assembler::default();
        assembler.floor = reply.header().tools.kept;
        let kept = reply.body().parts.iter().take(assembler.floor).cloned().into_list();
        let mut content = UiMessage::new(String::new(), Role::Assistant, kept);
        content.metadata = reply.body().metadata.clone().filter(|_| assembler.floor > 0);
        Self {
            body: Body::new(content.into()),
            data: Vec::new(),
            earlier_data: 0,
            is_whole,
            is_tail: false,
            assembler,
            has_begun: false,
            message_id: None,
            is_identified,
            compared: 0,
        }
    }

    /// For events that are known to be this reply's, from its first on.
    pub fn whole(reply: &Message) -> Self {
        Self::new(reply, true, true)
    }

    /// For the rest of the stream that has brought the reply this far.
    pub fn going_on_from(reply: &Message, assembler: &Assembler) -> Self {
        let mut replay = Self::whole(reply);
        replay.body = Body::new(reply.body().shared());
        replay.earlier_data = reply.data_told();
        replay.assembler = assembler.clone();
        replay.has_begun = true;
        replay
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    pub fn body_mut(&mut self) -> &mut Body {
        &mut self.body
    }

    pub fn data(&self) -> &[Object] {
        &self.data
    }

    pub fn hold_data(&mut self, chunk: &Object, most: usize) {
        if self.data.len() < most {
            self.data.push(chunk.clone());
        }
    }

    pub fn message_id(&self) -> Option<&str> {
        self.message_id.as_deref()
    }

    pub fn is_identified(&self) -> bool {
        self.is_identified
    }

    pub fn is_tail(&self) -> bool {
        self.is_tail
    }

    pub fn set_is_tail(&mut self, is_tail: bool) {
        self.is_tail = is_tail;
    }

    /// Has the next comparison skip the prose so far. Returns whether the last one skipped any.
    pub fn set_compared(&mut self, is_skipped: bool) -> bool {
        let compared = if is_skipped { length(&self.body) } else { 0 };
        std::mem::replace(&mut self.compared, compared) > 0
    }

    /// Becomes the reply. Returns how many of its data chunks the host has had already.
    pub fn hand_over(&mut self, reply: &mut Message, assembler: &mut Assembler) -> usize {
        reply.body_mut().replace((*self.body).clone());
        calls::apply_answers(reply);
        std::mem::swap(assembler, &mut self.assembler);
        reply.data_told().saturating_sub(self.earlier_data)
    }

    pub fn has_said_nothing(&self) -> bool {
        self.is_blank() && self.message_id.is_none()
    }

    /// Whether it has only a part of what we have.
    pub fn is_stale(&self, known: &UiMessage) -> bool {
        let is_known = |new: &Part| {
            let mut same = known.parts.iter().filter(|old| old.call_id() == new.call_id());
            same.any(|old| old.call_state() >= new.call_state())
        };
        let is_start = || self.lead_over(known).is_lt() && !self.contradicts_from(0, known);
        self.has_said_nothing() || (is_start() && self.body.parts.iter().all(is_known))
    }

    /// Whether this event is for a call of the reply's that was made before the replay began.
    pub fn lacks_call_of(&mut self, event: &ReplyEvent, reply: &Message) -> bool {
        let ReplyEvent::Tool { part, .. } = event else { return false };
        let is_lacking = Part::identity("", part).is_some_and(|id| self.body.find(&id).is_none());
        is_lacking && part.get("type").is_none() && self.is_ours(reply)
    }

    /// Whether all that it has added may still be a part that an earlier turn made, told again.
    pub fn may_repeat_earlier_turn(&self) -> bool {
        let (parts, floor) = (&self.body.parts, self.assembler.floor);
        let mut added = parts.iter().skip(floor);
        let Some(new) = added.find(|part| !part.is_blank()) else { return true };
        parts.iter().take(floor).any(|old| {
            let (old_text, new_text) = (old.text(), new.text());
            old.kind == new.kind
                && !old.is_blank()
                && (old_text.starts_with(new_text) || new_text.starts_with(old_text))
        })
    }

    /// Whether its name or its key shows that it tells this reply. A tail has lost its name with
    /// its start, which also shows where the reply's own stream had one.
    pub fn is_ours(&self, reply: &Message) -> bool {
        let header = reply.header();
        let was_streamed_by_name = header.row_id.is_some()
            && header.origin == Origin::Own
            && header.tools.round == 0
            && !reply.save_record().written;
        let is_named = self.message_id.as_deref().map(|id| reply.is_called(id));
        self.is_identified || is_named.unwrap_or(self.is_tail || was_streamed_by_name)
    }

    /// Whether to put it in place of `known` would erase something that the server has not taken back.
    pub fn lacks_head_of(&self, known: &UiMessage) -> bool {
        let has_prose = |kind: &str| {
            let mut ours = letters(&self.body, kind);
            letters(known, kind).all(|letter| ours.next() == Some(letter))
        };
        let has_calls = || {
            let mut ours = self.body.parts.iter().filter_map(Part::call_id);
            known.parts.iter().filter_map(Part::call_id).all(|id| ours.any(|ours_id| ours_id == id))
        };
        !(self.is_whole || (has_prose("text") && has_prose("reasoning") && has_calls()))
    }

    pub(super) fn is_blank(&self) -> bool {
        !self.has_begun || self.body.is_blank()
    }

    pub fn start(&mut self, message_id: Option<String>) {
        self.message_id = self.message_id.take().or(message_id.filter(|id| !id.is_empty()));
    }

    pub fn take(&mut self, settings: &Settings, event: ReplyEvent) -> Result<(), Failure> {
        use ReplyEvent::*;
        self.has_begun = true;
        self.is_whole |= matches!(event, Restart {} | ResetStep {} | KeepTexts(_));
        self.assembler.apply(settings, &mut self.body, event)
    }

    pub(super) fn contradicts(&self, known: &UiMessage) -> bool {
        self.contradicts_from(self.compared, known)
    }

    fn contradicts_from(&self, mut skipped: usize, known: &UiMessage) -> bool {
        prose(&self.body).zip(prose(known)).any(|(new, old)| {
            let end = new.len().min(old.len());
            let start = skipped.min(end);
            skipped = skipped.saturating_sub(new.len());
            new.as_bytes()[start..end] != old.as_bytes()[start..end]
        })
    }

    pub fn lead_over(&self, known: &UiMessage) -> std::cmp::Ordering {
        let count =
            |content: &UiMessage| content.parts.iter().filter(|part| !part.is_blank()).count();
        length(&self.body).cmp(&length(known)).then(count(&self.body).cmp(&count(known)))
    }
}

fn prose(content: &UiMessage) -> impl Iterator<Item = &str> {
    content.parts.iter().filter(|part| part.is_prose() && !part.is_blank()).map(Part::text)
}

/// Whitespace and the bounds of parts aside, as ours may have come by way of a store.
fn letters<'a>(content: &'a UiMessage, kind: &'a str) -> impl Iterator<Item = char> {
    let parts = content.parts.iter().filter(move |part| part.kind == kind);
    parts.flat_map(|part| part.text().chars()).filter(|letter| !letter.is_whitespace())
}

fn length(content: &UiMessage) -> usize {
    prose(content).map(str::len).sum()
}
