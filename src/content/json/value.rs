//! A JSON value as validated text.

use std::fmt;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{DecodeError, PendingDecodeError};
use super::writer::{self, Writer};
use super::{grammar, structure};
use crate::content::list::IntoList;

/// Any JSON value, as the text that it arrived in. The text is always valid.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Json(Box<str>);

impl Json {
    pub fn new(text: &str) -> Result<Self, DecodeError> {
        validated(text).map(Self::valid)
    }

    pub(super) fn valid(text: &str) -> Self {
        Self(text.into())
    }

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::from_writer(&|writer| value.serialize(writer))
    }

    #[inline(never)]
    fn from_writer(write: &dyn Fn(&mut Writer) -> Result<(), writer::Error>) -> Self {
        let mut writer = Writer::default();
        let Ok(()) = write(&mut writer);
        String::from_utf8(writer.0).map_or_else(|_| Self::default(), |text| Self(text.into()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// For a field that has JSON in a `String`.
    pub fn serialize_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(text.as_bytes())
    }

    pub fn deserialize_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
        Self::deserialize(from).map(|json| json.0.into())
    }

    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub fn array(&self) -> Option<Vec<Json>> {
        self.members(b'[')
    }

    /// An array's items, or an object's keys and values in turn.
    pub(crate) fn members(&self, bracket: u8) -> Option<Vec<Json>> {
        Some(structure::members(self.text(), bracket)?.into_iter().map(Self::valid).into_list())
    }

    /// How many arrays and objects its innermost value is in.
    pub fn depth(&self) -> usize {
        structure::depth(self.text())
    }
}

/// The text without the space around it, if it is JSON.
pub(super) fn validated(text: &str) -> Result<&str, DecodeError> {
    match grammar::is_valid(text) {
        true => Ok(text.trim_ascii()),
        false => Err(PendingDecodeError::new("it is not JSON").into_error()),
    }
}

impl Default for Json {
    fn default() -> Self {
        Self("null".into())
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::of(text)
    }
}

/// Works only within [`Json::of`], which writes bytes as they are.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize_text(&self.0, serializer)
    }
}

/// Works only within [`Json::parse`], which answers `deserialize_any` with the text as it is.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawTextVisitor)
    }
}

struct RawTextVisitor;

impl Visitor<'_> for RawTextVisitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON text")
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::valid(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_json_is_refused() {
        for text in ["", "{", "[1,]", "{} {}", "{a:1}", "nul", r#""\x""#, "\"\n\""] {
            assert!(Json::new(text).is_err(), "{text}");
        }
    }
}
