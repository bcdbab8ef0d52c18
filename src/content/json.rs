//! JSON that is carried rather than understood.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::Fragment;

/// Objects nested deeper than this are replaced instead of merged, to bound the recursion.
const MAX_MERGE_DEPTH: usize = 64;

/// Any JSON value, as the text that it arrived in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        // Serialising fails only for maps whose keys are not strings, and we have none.
        Self(to_raw_value(value).unwrap_or_default())
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.text())
    }

    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub fn object(&self) -> Option<Object> {
        self.parse().ok()
    }

    pub fn array(&self) -> Option<Vec<Json>> {
        self.parse().ok()
    }

    pub fn fragment(&self) -> Option<Fragment> {
        self.text().starts_with('"').then(|| self.parse().ok())?
    }

    pub fn string(&self) -> Option<String> {
        self.fragment().map(Fragment::into_text)
    }

    /// Reads an id, which databases often hand out as a number.
    pub fn id(&self) -> Option<String> {
        let is_number = self.text().bytes().all(|byte| byte.is_ascii_digit());
        self.string().or(is_number.then(|| self.text().to_owned()))
    }

    /// Lays `newer` over this value: objects merge key by key, and anything else is replaced.
    pub fn merged(&self, newer: &Json) -> Json {
        self.merged_within(newer, MAX_MERGE_DEPTH)
    }

    fn merged_within(&self, newer: &Json, depth: usize) -> Json {
        let (Some(mut merged), Some(fields), 1..) = (self.object(), newer.object(), depth) else {
            return newer.clone();
        };
        for (key, value) in fields {
            let value = match merged.get(&key) {
                Some(older) => older.merged_within(&value, depth - 1),
                None => value,
            };
            merged.set(&key, value);
        }
        merged.into()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::of(text)
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::of(&object)
    }
}

/// One level of a JSON object, in its own order.
#[derive(Clone, Debug, Default)]
pub struct Object(Vec<(String, Json)>);

impl Object {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, Json)> {
        self.0.iter()
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        let (_, value) = self.0.iter().find(|(name, _)| name == key)?;
        Some(value)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.text() == "true")
    }

    pub fn set(&mut self, key: &str, value: Json) {
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, slot)) => *slot = value,
            None => self.0.push((key.to_owned(), value)),
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value.into());
        self
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        let index = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(index).1)
    }

    /// Reads `{ "type": "a", ... }` as the variant `a` of `T`.
    ///
    /// Serde's own `tag = "type"` buffers its input, which raw JSON does not survive.
    pub fn into_variant<T: DeserializeOwned>(mut self) -> Result<T, String> {
        let tag = self.take("type").and_then(|tag| tag.string());
        let tagged = Object::default().with(&tag.ok_or("it has no `type`")?, self);
        Json::from(tagged).parse().map_err(|error| error.to_string())
    }
}

/// Stores are free to reorder keys.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.iter().all(|(key, it)| other.get(key) == Some(it))
    }
}

impl IntoIterator for Object {
    type Item = (String, Json);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor)
    }
}

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry::<Fragment, Json>()? {
            fields.push((key.into_text(), value));
        }
        Ok(Object(fields))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn objects_merge_deeply_and_other_values_are_replaced() {
        let older = json(r#"{"usage":{"in":1},"tags":[1],"id":12345678901234567890}"#);
        let merged = older.merged(&json(r#"{"usage":{"out":2},"tags":[2]}"#));
        let expected = r#"{"usage":{"in":1,"out":2},"tags":[2],"id":12345678901234567890}"#;
        assert_eq!(merged.text(), expected);
    }

    #[test]
    fn very_deep_nesting_does_not_overflow_the_stack() {
        let deep = json(&format!("{}1{}", r#"{"a":"#.repeat(20_000), "}".repeat(20_000)));
        assert_eq!(deep.merged(&deep), deep);
    }

    #[test]
    fn an_id_is_a_string_or_a_whole_number() {
        assert_eq!(json("42").id().as_deref(), Some("42"));
        assert_eq!(json(r#""a""#).id().as_deref(), Some("a"));
        assert_eq!(json("[97]").id(), None);
    }
}
