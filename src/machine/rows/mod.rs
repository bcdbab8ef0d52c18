//! The store's rows, checked and made comparable with our messages.

mod direction;
mod page;
mod shapes;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::content::{
    Json, Object, Part, Places, Role, UiMessage, is_rewrite, split_around, without_whitespace,
};
pub use direction::{is_newest_first, reverses_what_was_seen};
pub use page::Page;

const MARKS_KEY: &str = "replykeep";

/// How much of a field an error repeats.
const LONGEST_QUOTE: usize = 60;

/// Above this, a JavaScript number no longer holds every whole number.
const MAX_SAFE_INTEGER: &str = "9007199254740991";

/// What a row says about itself, under `metadata.replykeep`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RowMarks", optional_fields))]
pub struct Marks {
    /// Absent means complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The server's name for the turn that made this reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<SegmentMark>,
    /// True if the row is shortened here, but whole in the store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abridged: Option<bool>,
    /// True if the store has only side rows of this turn, to which a save would add the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SegmentMark {
    /// The id of the whole reply.
    pub of: String,
    pub index: usize,
    pub total: usize,
    /// The same in all segments of one text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub digest: Option<u32>,
}

impl Marks {
    pub fn attach(&self, row: &mut UiMessage) {
        let has_room = row.metadata.as_ref().is_none_or(|metadata| metadata.object().is_some());
        if *self != Self::default() && has_room {
            row.merge_metadata(&Object::default().with(MARKS_KEY, Json::of(self)).into());
        }
    }

    fn detach(row: &mut UiMessage) -> Result<Self, &'static str> {
        let mut metadata = row.metadata.as_ref().and_then(Json::object).unwrap_or_default();
        let Some(marks) = metadata.take(MARKS_KEY) else { return Ok(Self::default()) };
        row.metadata = (!metadata.is_empty()).then(|| metadata.into());
        marks.parse().map_err(|_| "its `metadata.replykeep` has the wrong shape")
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub content: UiMessage,
    pub marks: Marks,
    /// False if the id was empty, as the AI SDK leaves it unless told how to make one.
    pub has_id: bool,
    /// Whether the id came as a number that JavaScript may have rounded.
    has_rounded_id: bool,
    /// The store's rows that this stands for: one, or a reply's segments or steps.
    pub ids: Vec<String>,
    /// If it has a row for each step: how many of its parts came from the first.
    pub first_step_end: Option<usize>,
    /// Which segments are stored, if some are not.
    pub stored_segments: Option<Vec<usize>>,
    /// Why it is no message. Its content is then blank, with the row as it came for its metadata.
    pub problem: Option<String>,
}

impl Row {
    pub fn parse(json: &Json) -> Result<Self, &'static str> {
        let mut fields = json.object().ok_or("it is not an object")?;
        shapes::fill_parts(&mut fields)?;
        let number =
            fields.get("id").map(Json::text).filter(|id| id.bytes().all(|it| it.is_ascii_digit()));
        let has_rounded_id =
            number.is_some_and(|id| (id.len(), id) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER));
        let mut content = UiMessage::try_from(fields)?;
        let marks = Marks::detach(&mut content)?;
        Ok(Self { marks, has_rounded_id, ..Self::plain(content) })
    }

    fn plain(content: UiMessage) -> Self {
        let has_id = !content.id.is_empty();
        Self {
            ids: has_id.then(|| content.id.clone()).into_iter().collect(),
            content,
            marks: Marks::default(),
            has_id,
            has_rounded_id: false,
            first_step_end: None,
            stored_segments: None,
            problem: None,
        }
    }

    /// Holds the place of a row that `parse` has refused.
    fn unreadable(index: usize, json: &Json, why: &str) -> Self {
        let fields = json.object().unwrap_or_default();
        let quote = |name: &str| {
            let value: String = fields.get(name)?.text().chars().take(LONGEST_QUOTE).collect();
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
        let mut texts = reply.parts.iter().filter(|part| part.is_text() && !part.is_blank());
        if texts.next().is_none() || texts.clone().next().is_none() {
            return false;
        }
        let text = self.content.text_without_whitespace();
        let mut rests = texts.rev().scan(text.as_str(), |rest, part| {
            *rest = rest.strip_suffix(&without_whitespace(part.text()))?;
            Some(*rest)
        });
        !text.is_empty() && rests.any(str::is_empty)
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

/// Whether this is a segment whose fellows are not all among `rows`.
pub fn lacks_fellows(row: &Row, rows: &mut dyn Iterator<Item = &Row>) -> bool {
    let Some(segment) = &row.marks.segment else { return false };
    rows.filter(|row| row.message_id() == segment.of).count() < segment.total
}

/// Whether older rows may hold segments of a reply in these. Other rows can come between segments.
pub fn is_torn(rows: &[Row]) -> bool {
    let mut beginnings = Places::default();
    let lacks_beginning = |segment: &SegmentMark| {
        if segment.index == 0 {
            beginnings.set(&segment.of, 0);
        }
        beginnings.get(&segment.of).is_none()
    };
    let torn = rows.iter().filter(|row| lacks_fellows(row, &mut rows.iter()));
    rows.first().is_some_and(|row| lacks_fellows(row, &mut rows.iter()))
        || torn.filter_map(|row| row.marks.segment.as_ref()).any(lacks_beginning)
}

/// Makes one row of each reply's segments.
pub fn fold_segments(rows: Vec<Row>) -> Vec<Row> {
    let mut groups: Vec<Vec<Row>> = Vec::new();
    let mut places = Places::default();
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
    groups.into_iter().filter_map(fold).collect()
}

fn fold(mut group: Vec<Row>) -> Option<Row> {
    let ids = group.iter().flat_map(|row| row.ids.clone()).collect();
    // A complete row outranks segments, and of two with one id the later is the newer.
    let is_sound = |row: &Row| row.marks.segment.is_some() || row.outcome() == Outcome::Complete;
    if group.iter().any(is_sound) {
        group.retain(is_sound);
    }
    let wholes = (0..group.len()).filter(|it| group[*it].marks.segment.is_none());
    // Of two partial accounts, the longer has more of the reply.
    let rank = |it: &usize| if is_sound(&group[*it]) { 0 } else { group[*it].content.bytes() };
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
