//! A message as servers and stores know it: the AI SDK's `UIMessage`.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::json::{Json, Object};
use super::part::{Part, text_of};
use super::text::without_whitespace;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Object")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UIMessage"))]
pub struct UiMessage {
    pub id: String,
    pub role: Role,
    pub parts: Vec<Part>,
    #[cfg_attr(test, ts(optional))]
    pub metadata: Option<Json>,
    /// The store's own columns, which a server that saves whole threads expects back.
    #[cfg_attr(test, ts(skip))]
    pub extra: Object,
}

impl UiMessage {
    pub fn part(&self, index: usize) -> &Part {
        &self.parts[index]
    }

    pub fn new(id: String, role: Role, parts: Vec<Part>) -> Self {
        Self { id, role, parts, metadata: None, extra: Object::default() }
    }

    /// Of its first so many parts.
    pub fn text_before(&self, part: usize) -> String {
        text_of(self.parts.get(..part).unwrap_or(&self.parts))
    }

    pub fn is_blank(&self) -> bool {
        self.parts.iter().all(Part::is_blank)
    }

    pub fn text(&self) -> String {
        text_of(&self.parts)
    }

    /// The text as it is compared with a row's.
    pub fn text_without_whitespace(&self) -> String {
        without_whitespace(&self.text())
    }

    /// Both texts, to be compared only with each other: whitespace is removed unless they are
    /// already equal, which saves a pass over each.
    pub fn texts_beside(&self, other: &Self) -> (String, String) {
        let ours = self.text();
        let theirs = other.text();
        if ours == theirs {
            (ours, theirs)
        } else {
            (without_whitespace(&ours), without_whitespace(&theirs))
        }
    }

    pub fn merged_metadata(&self, newer: &Json) -> Json {
        self.metadata.as_ref().map_or_else(|| newer.clone(), |older| older.merged(newer))
    }

    pub fn merge_metadata(&mut self, newer: &Json) {
        self.metadata = Some(self.merged_metadata(newer));
    }
}

const NO_PARTS: &str = "it has no `parts`, and no `content` that is text or a list of parts";

fn parts_of(object: &mut Object) -> Result<Vec<Part>, &'static str> {
    let Some(list) = object.take("parts").filter(|parts| !parts.is_null()) else {
        // Stores from before the AI SDK had parts hold a `content` string.
        return Ok(vec![Part::plain_text(object.string("content").ok_or(NO_PARTS)?)]);
    };
    let list = list.array().ok_or("its `parts` is not an array")?;
    // Most messages have one part, and a list that grew by itself would have room for four.
    let mut parts = Vec::with_capacity(list.len());
    for part in &list {
        parts.push(part.object().ok_or("a part is not an object")?.try_into()?);
    }
    Ok(parts)
}

impl TryFrom<Object> for UiMessage {
    type Error = &'static str;

    fn try_from(mut object: Object) -> Result<Self, Self::Error> {
        let id = object.take("id").and_then(|id| id.id());
        let role = object.take("role").and_then(|role| role.parse().ok());
        Ok(Self {
            id: id.ok_or("it has no `id`")?,
            role: role.ok_or("its `role` is not 'user', 'assistant' or 'system'")?,
            parts: parts_of(&mut object)?,
            metadata: object.take("metadata").filter(|metadata| !metadata.is_null()),
            extra: object,
        })
    }
}

impl Serialize for UiMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("role", &self.role)?;
        map.serialize_entry("parts", &self.parts)?;
        if let Some(metadata) = &self.metadata {
            map.serialize_entry("metadata", metadata)?;
        }
        for (key, value) in self.extra.iter() {
            map.serialize_entry(key, value)?;
        }
        map.end()
    }
}
