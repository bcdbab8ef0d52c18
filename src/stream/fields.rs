//! Reading and making the objects of a format. What is missing or of another type counts as empty.

use crate::content::{Fragment, Json, Object};

/// An object with one field.
pub fn one(key: &str, value: Json) -> Object {
    let mut object = Object::default();
    object.set(key, value);
    object
}

/// Whether `word` is among those of `words`, which have a space between them.
pub fn is_among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|other| other == word.as_bytes())
}

impl Object {
    pub(super) fn value(&self, key: &str) -> Option<&Json> {
        self.get(key).filter(|value| !value.is_null())
    }

    pub(super) fn child(&self, key: &str) -> Object {
        self.get(key).and_then(Json::object).unwrap_or_default()
    }

    pub(super) fn items(&self, key: &str) -> Vec<Json> {
        self.get(key).and_then(Json::array).unwrap_or_default()
    }

    pub(super) fn children(&self, key: &str) -> Vec<Object> {
        let mut children = Vec::new();
        for item in &self.items(key) {
            children.push(item.object().unwrap_or_default());
        }
        children
    }

    /// A string, or a whole number's digits.
    pub(super) fn word(&self, key: &str) -> String {
        self.get(key).and_then(Json::id).unwrap_or_default()
    }

    /// The word at `key`, or if that is empty, at `other`.
    pub(super) fn either(&self, key: &str, other: &str) -> String {
        let word = self.word(key);
        if word.is_empty() { self.word(other) } else { word }
    }

    pub(super) fn fragment(&self, key: &str) -> Option<Fragment> {
        self.get(key)?.fragment()
    }

    pub(super) fn put(&mut self, key: &str, text: &str) {
        self.set(key, text.into());
    }

    pub(super) fn nest(&mut self, key: &str, child: &Object) {
        self.set(key, Json::of(child));
    }

    /// Sets `key` to what `source` has at `from`, if it has anything there.
    pub(super) fn copy(&mut self, key: &str, source: &Object, from: &str) {
        if let Some(value) = source.get(from) {
            self.set(key, value.clone());
        }
    }
}
