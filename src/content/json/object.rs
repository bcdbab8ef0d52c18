//! One level of a JSON object, with its keys in their original order, and the merging of objects.

use serde::{Deserialize, Serialize, Serializer};

use super::fragment::string_in;
use super::structure;
use super::value::Json;
use crate::content::lookup::Lookup;

/// Up to this many keys, a search is quicker than an index.
const FEW_KEYS: usize = 16;

/// Objects nested deeper than this are replaced instead of merged, to bound the recursion.
const MAX_MERGE_DEPTH: usize = 64;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Json")]
#[repr(C)]
pub struct Object {
    fields: Vec<(String, Json)>,
    /// Where each key after the first few is. Most have none, and objects are often moved.
    later_keys: Option<Box<Lookup>>,
}

impl Object {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, Json)> {
        self.fields.iter()
    }

    fn index_of(&self, key: &str) -> Option<usize> {
        let among_first = self.iter().take(FEW_KEYS).position(|(name, _)| name == key);
        among_first.or_else(|| self.later_keys.as_ref()?.get(key))
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        Some(&self.fields[self.index_of(key)?].1)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.text() == "true")
    }

    pub fn set(&mut self, key: &str, value: Json) {
        self.insert(key.to_owned(), value);
    }

    /// Of a key that is repeated the last value counts, as it does in JavaScript.
    fn insert(&mut self, key: String, value: Json) {
        if let Some(known) = self.get_mut(&key) {
            *known = value;
            return;
        }
        if self.fields.len() >= FEW_KEYS {
            self.later_keys.get_or_insert_default().set(&key, self.fields.len());
        }
        self.fields.push((key, value));
    }

    fn get_mut(&mut self, key: &str) -> Option<&mut Json> {
        let index = self.index_of(key)?;
        Some(&mut self.fields[index].1)
    }

    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value.into());
        self
    }

    pub fn take(&mut self, key: &str) -> Option<Json> {
        let (_, value) = self.fields.remove(self.index_of(key)?);
        if self.fields.len() >= FEW_KEYS {
            *self = std::mem::take(self).into_iter().collect();
        }
        Some(value)
    }
}

impl Json {
    pub fn object(&self) -> Option<Object> {
        let mut object = Object::default();
        for [key, value] in structure::members(self.text(), b'{')?.as_chunks().0 {
            object.insert(string_in(key)?, Json::valid(value));
        }
        Some(object)
    }

    /// Lays `newer` over this value: objects merge key by key, and anything else is replaced.
    pub fn merged(&self, newer: &Json) -> Json {
        self.clone().merged_to_depth(newer.clone(), MAX_MERGE_DEPTH)
    }

    fn merged_to_depth(self, newer: Json, depth: usize) -> Json {
        let (Some(mut merged), Some(fields), 1..) = (self.object(), newer.object(), depth) else {
            return newer;
        };
        // Free both texts before recursing, or each level would hold a copy of all that is below
        // it.
        drop((self, newer));
        for (key, value) in fields {
            let older = merged.get_mut(&key).map(std::mem::take).unwrap_or_default();
            merged.insert(key, older.merged_to_depth(value, depth - 1));
        }
        merged.into()
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::of(&object)
    }
}

/// Ignores the order of keys, as stores are free to change it.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.fields.len() == other.fields.len()
            && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl FromIterator<(String, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Json)>>(fields: I) -> Self {
        let mut object = Self::default();
        for (key, value) in fields {
            object.insert(key, value);
        }
        object
    }
}

impl IntoIterator for Object {
    type Item = (String, Json);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.fields.into_iter()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, value)| (key, value)))
    }
}

impl TryFrom<Json> for Object {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        json.object().ok_or("it is not an object")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json {
        Json::new(text).unwrap()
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
    fn members_are_split_whatever_the_spacing_and_content() {
        let object = json(" {\n\"a\" : -1.5e3 , \"b,:\":[ null,\"]\",{} ],\"c\":true}\r\n")
            .object()
            .unwrap();
        assert_eq!(
            Json::from(object.clone()).text(),
            r#"{"a":-1.5e3,"b,:":[ null,"]",{} ],"c":true}"#
        );
        let items = object.get("b,:").unwrap().array().unwrap();
        assert_eq!(items.iter().map(Json::text).collect::<Vec<_>>(), ["null", r#""]""#, "{}"]);
        assert_eq!(json("[ ]").array(), Some(Vec::new()));
    }
}
