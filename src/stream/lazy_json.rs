//! An event's JSON, parsed only as far as it is read.
//!
//! A missing field reads as null, and null as the empty string, so lookups chain without `Option`s.
//! Each is cached and gives a plain reference, which takes less code to use than an owned value.

use std::cell::OnceCell;

use crate::content::{Json, Object};

#[derive(Clone, Debug, Default)]
pub struct LazyJson {
    /// Its key in the object that holds it. Empty for anything else.
    pub key: String,
    pub json: Json,
    string: OnceCell<String>,
    /// Ends with an extra null, which `at` gives for a missing key.
    members: OnceCell<Vec<LazyJson>>,
}

impl LazyJson {
    pub fn new(json: Json) -> Self {
        Self { key: String::new(), json, string: OnceCell::new(), members: OnceCell::new() }
    }

    /// A string made of these pieces.
    pub fn from_pieces(pieces: &[&str]) -> Self {
        Self::new(pieces.concat().as_str().into())
    }

    pub fn numbered(name: &str, number: usize) -> Self {
        Self::from_pieces(&[name, "_", Json::of(&number).text()])
    }

    fn members(&self) -> &[LazyJson] {
        self.members.get_or_init(|| {
            let is_object = self.json.text().starts_with('{');
            let mut members = Vec::new();
            let mut key = None;
            for json in self.json.members(if is_object { b'{' } else { b'[' }).unwrap_or_default() {
                match key.take() {
                    None if is_object => key = json.string(),
                    key => members
                        .push(LazyJson { key: key.unwrap_or_default(), ..LazyJson::new(json) }),
                }
            }
            members.push(LazyJson::default());
            members
        })
    }

    /// An array's items, or an object's values.
    pub fn items(&self) -> &[LazyJson] {
        self.members().split_last().map_or(&[], |(_, items)| items)
    }

    pub fn at(&self, key: &str) -> &LazyJson {
        self.items().iter().rfind(|item| item.key == key).or(self.members().last()).unwrap_or(self)
    }

    /// The string or number at `key`, or failing that, what is at `other`.
    pub fn at_either(&self, key: &str, other: &str) -> &LazyJson {
        self.at(if self.at(key).is_empty() { other } else { key })
    }

    /// A string, or a whole number's digits. Anything else is empty.
    ///
    /// It gives a `&String`, as a thin pointer takes less code than a `&str` at each of many calls.
    pub fn as_str(&self) -> &String {
        self.string.get_or_init(|| self.json.id().unwrap_or_default())
    }

    pub fn is(&self, text: &str) -> bool {
        self.as_str() == text
    }

    pub fn ends_with(&self, suffix: &str) -> bool {
        self.as_str().ends_with(suffix)
    }

    /// Whether it is among these words, which have a space between them.
    pub fn is_among(&self, words: &str) -> bool {
        is_among(self.as_str(), words)
    }

    /// Whether `as_str` is empty, as it also is for null, an array or an object.
    pub fn is_empty(&self) -> bool {
        self.as_str().is_empty()
    }

    pub fn is_null(&self) -> bool {
        self.json.is_null()
    }

    pub fn is_true(&self) -> bool {
        self.json.text() == "true"
    }

    /// Whether it is the empty string itself.
    pub fn is_empty_string(&self) -> bool {
        self.json.text() == r#""""#
    }

    /// Whether the field is absent. False for one that is present and null.
    pub fn is_missing(&self) -> bool {
        self.key.is_empty() && self.is_null()
    }

    /// A copy of the object without this key.
    pub fn without(&self, key: &str) -> Self {
        let mut object = self.json.object().unwrap_or_default();
        object.take(key);
        Self::new(object.into())
    }

    /// Its JSON text, as a string.
    pub fn stringified(&self) -> Self {
        Self::from_pieces(&[self.json.text()])
    }
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|other| other == word.as_bytes())
}

/// An object with one field.
pub fn object_with(key: &str, value: Json) -> Json {
    Object::default().with(key, value).into()
}
