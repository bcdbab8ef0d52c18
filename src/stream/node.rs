//! An event's JSON, read as far as it is looked at. What is missing reads as null, and null as empty.
//!
//! Every step gives a plain reference, which takes less code to use than an owned value.

use std::cell::OnceCell;

use crate::content::{Json, Object};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub key: String,
    pub json: Json,
    word: OnceCell<String>,
    /// Ends with a null, which stands for any that is missing.
    members: OnceCell<Vec<Node>>,
}

impl Node {
    pub fn new(json: Json) -> Self {
        Self { key: String::new(), json, word: OnceCell::new(), members: OnceCell::new() }
    }

    /// A string made of these pieces.
    pub fn joining(pieces: &[&str]) -> Self {
        Self::new(pieces.concat().as_str().into())
    }

    pub fn numbered(name: &str, number: usize) -> Self {
        Self::joining(&[name, "_", &format!("{number}")])
    }

    fn members(&self) -> &[Node] {
        self.members.get_or_init(|| {
            let is_object = self.json.text().starts_with('{');
            let mut members = Vec::new();
            let mut key = None;
            for json in self.json.members(if is_object { '{' } else { '[' }).unwrap_or_default() {
                match key.take() {
                    None if is_object => key = json.string(),
                    key => members.push(Node { key: key.unwrap_or_default(), ..Node::new(json) }),
                }
            }
            members.push(Node::default());
            members
        })
    }

    /// An array's items, or an object's values.
    pub fn items(&self) -> &[Node] {
        self.members().split_last().map_or(&[], |(_, items)| items)
    }

    pub fn at(&self, key: &str) -> &Node {
        self.items().iter().rfind(|it| it.key == key).or(self.members().last()).unwrap_or(self)
    }

    /// The string or number at `key`, or failing that, what is at `other`.
    pub fn either(&self, key: &str, other: &str) -> &Node {
        self.at(if self.at(key).is_empty() { other } else { key })
    }

    /// A string, or a whole number's digits. Anything else is empty.
    pub fn word(&self) -> &String {
        self.word.get_or_init(|| self.json.id().unwrap_or_default())
    }

    pub fn is(&self, word: &str) -> bool {
        self.word() == word
    }

    /// Whether it is among these words, which have a space between them.
    pub fn is_among(&self, words: &str) -> bool {
        is_among(self.word(), words)
    }

    pub fn is_empty(&self) -> bool {
        self.word().is_empty()
    }

    pub fn is_null(&self) -> bool {
        self.json.is_null()
    }

    pub fn is_true(&self) -> bool {
        self.json.text() == "true"
    }

    /// Whether it is the empty string itself.
    pub fn is_blank(&self) -> bool {
        self.json.text() == r#""""#
    }

    /// Unlike a null that is written out.
    pub fn is_missing(&self) -> bool {
        self.key.is_empty() && self.is_null()
    }

    /// Its fields but one.
    pub fn without(&self, key: &str) -> Self {
        let mut object = self.json.object().unwrap_or_default();
        object.take(key);
        Self::new(object.into())
    }

    /// Its JSON text, as a string.
    pub fn quoted(&self) -> Self {
        Self::joining(&[self.json.text()])
    }
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|other| other == word.as_bytes())
}

/// An object with one field.
pub fn one(key: &str, value: Json) -> Json {
    Object::default().with(key, value).into()
}
