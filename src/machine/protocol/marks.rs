//! What we write into a row's metadata, and read back from it.

use serde::{Deserialize, Serialize};

use crate::content::{Json, Object, Outcome, UiMessage};

const MARKS_KEY: &str = "replykeep";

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

    pub fn detach(row: &mut UiMessage) -> Result<Self, &'static str> {
        let mut metadata = row.metadata.as_ref().and_then(Json::object).unwrap_or_default();
        let Some(marks) = metadata.take(MARKS_KEY) else { return Ok(Self::default()) };
        row.metadata = (!metadata.is_empty()).then(|| metadata.into());
        marks.parse().map_err(|_| "its `metadata.replykeep` has the wrong shape")
    }
}
