//! One row, and how its text compares with a message's.

use crate::content::{
    CallState, IntoList, Json, Outcome, Part, Role, UiMessage, first_characters, is_rewrite,
    split_around, without_whitespace,
};
use crate::machine::protocol::{Marks, RowId, TurnKey};

/// How much of a field an error repeats.
const LONGEST_QUOTE: usize = 60;

/// Above this, a JavaScript number no longer holds every whole number.
const MAX_SAFE_INTEGER: &str = "9007199254740991";

#[derive(Clone, Debug)]
pub struct Row {
    pub content: UiMessage,
    pub marks: Marks,
    /// False if the id was empty, as the AI SDK leaves it unless told how to make one.
    pub has_id: bool,
    /// Whether the id came as a number that JavaScript may have rounded.
    pub has_rounded_id: bool,
    /// The store's rows that this stands for: one, or a reply's segments or steps.
    pub ids: Vec<RowId>,
    /// If it has a row for each step: how many of its parts came from the first.
    pub first_step_end: Option<usize>,
    /// Which segments are stored, if some are not.
    pub stored_segments: Option<Vec<usize>>,
    /// Whether the read has skipped the rows just before it.
    pub follows_gap: bool,
    /// Why it is no message. Its content is then blank, with the row as it came for its metadata.
    pub problem: Option<String>,
}

impl Row {
    pub fn parse(json: &Json) -> Result<Self, &'static str> {
        let fields = json.object().ok_or("it is not an object")?;
        let number = fields
            .get("id")
            .map(Json::text)
            .filter(|id| id.bytes().all(|byte| byte.is_ascii_digit()));
        let has_rounded_id =
            number.is_some_and(|id| (id.len(), id) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER));
        let mut content = UiMessage::try_from(fields)?;
        let marks = Marks::detach(&mut content)?;
        Ok(Self { marks, has_rounded_id, ..Self::plain(content) })
    }

    fn plain(content: UiMessage) -> Self {
        let has_id = !content.id.is_empty();
        Self {
            ids: has_id.then(|| content.id.as_str().into()).into_iter().into_list(),
            content,
            marks: Marks::default(),
            has_id,
            has_rounded_id: false,
            first_step_end: None,
            stored_segments: None,
            follows_gap: false,
            problem: None,
        }
    }

    /// Holds the place of a row that `parse` has refused.
    pub fn unreadable(index: usize, json: &Json, why: &str) -> Self {
        let fields = json.object().unwrap_or_default();
        let quote = |name: &str| {
            let value = first_characters(fields.get(name)?.text(), LONGEST_QUOTE);
            Some(format!(" Its `{name}` is {value}."))
        };
        let (id, role) = (quote("id").unwrap_or_default(), quote("role").unwrap_or_default());
        let problem = format!("Row {index} of the history is not a message: {why}.{id}{role}");
        let id = fields.get("id").and_then(Json::id).unwrap_or_default();
        let content = UiMessage {
            metadata: Some(json.clone()),
            ..UiMessage::new(id, Role::System, Vec::new())
        };
        Self { problem: Some(problem), ..Self::plain(content) }
    }

    pub fn id(&self) -> Option<RowId> {
        self.has_id.then(|| self.content.id.as_str().into())
    }

    pub fn turn_key(&self) -> Option<TurnKey> {
        self.marks.turn_key.as_deref().map(TurnKey::from)
    }

    /// The ids of its other rows, if it has one for each step.
    pub fn step_ids(&self) -> Vec<RowId> {
        let is_other = |id: &&RowId| self.first_step_end.is_some() && ***id != self.content.id;
        self.ids.iter().filter(is_other).cloned().into_list()
    }

    /// Whether it ends in a call that has its result.
    pub fn may_go_on(&self) -> bool {
        let last = self.content.parts.iter().rfind(|part| !part.is_blank());
        last.is_some_and(|part| part.call_state() == CallState::Answered)
    }

    /// The id of the message that this row is, or is a segment of.
    pub fn message_id(&self) -> &str {
        self.marks.segment.as_ref().map_or(&self.content.id, |segment| &segment.of)
    }

    pub fn is_partial(&self) -> bool {
        self.marks.partial == Some(true)
    }

    /// Whether each of the message's texts is in this row, in order. There may be more between.
    pub fn covers(&self, message: &UiMessage) -> bool {
        if self.content.text() == message.text() {
            return true;
        }
        let text = self.content.text_without_whitespace();
        let mut texts = message.parts.iter().filter(|part| part.is_text());
        let rest = texts.try_fold(text.as_str(), |rest, part| {
            Some(split_around(rest, &without_whitespace(part.text()))?.1)
        });
        rest.is_some()
    }

    /// Whether this is the last few of a reply's texts, which is all that many servers save.
    pub fn is_last_step_of(&self, reply: &UiMessage) -> bool {
        let (ours, theirs) = reply.texts_beside(&self.content);
        let Some(head) = ours.strip_suffix(&theirs) else { return false };
        let mut ends = reply.parts.iter().filter(|part| part.is_text()).scan(0, |end, part| {
            *end += without_whitespace(part.text()).len();
            Some(*end)
        });
        // A recovered copy marks no steps. What ends in a tag is reasoning, which a store may strip.
        let is_unmarked = || !head.ends_with('>') && self.is_rewrite_of(reply);
        reply.role == Role::Assistant
            && !(head.is_empty() || theirs.is_empty())
            && (ends.any(|end| end == head.len()) || is_unmarked())
    }

    /// Whether it begins with one of a reply's later texts, and so lacks the first.
    pub fn begins_at_later_step(&self, reply: &UiMessage) -> bool {
        let text = self.content.text_without_whitespace();
        let mut texts = reply.parts.iter().filter(|part| part.is_text() && !part.is_blank());
        texts.position(|part| text.starts_with(&without_whitespace(part.text()))) > Some(0)
    }

    /// Whether this is the message with its text lightly rewritten.
    pub fn is_rewrite_of(&self, message: &UiMessage) -> bool {
        is_rewrite(&message.text(), &self.content.text())
    }

    /// Whether more of it may be coming.
    pub fn is_unfinished(&self) -> bool {
        self.marks.outcome == Some(Outcome::Streaming)
            || self.stored_segments.is_some()
            || self.content.parts.iter().any(Part::is_streaming)
    }

    pub fn outcome(&self) -> Outcome {
        match self.marks.outcome {
            Some(outcome) if outcome != Outcome::Streaming => outcome,
            _ if self.is_unfinished() => Outcome::Interrupted,
            _ => Outcome::Complete,
        }
    }
}
