//! A JSON value as validated text: making one, writing one, and splitting it into its members.

use std::fmt;

use serde::de::{IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{DecodeError, PendingDecodeError};
use super::writer::{self, Writer};

/// Any JSON value, as the text that it arrived in. The text is always valid.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Json(Box<str>);

impl Json {
    pub fn new(text: &str) -> Result<Self, DecodeError> {
        match split_value(text) {
            Some((value, rest)) if rest.trim_ascii().is_empty() => Ok(Self(value.into())),
            _ => Err(PendingDecodeError::new("it is not JSON").into_error()),
        }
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

    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub fn array(&self) -> Option<Vec<Json>> {
        self.members('[')
    }

    /// An array's items, or an object's keys and values in turn.
    pub(crate) fn members(&self, bracket: char) -> Option<Vec<Json>> {
        let mut rest = self.text().strip_prefix(bracket)?;
        let mut members = Vec::new();
        while let Some((member, after)) = split_value(rest) {
            members.push(Self(member.into()));
            let Some(next) = after.trim_ascii_start().strip_prefix([',', ':']) else { break };
            rest = next;
        }
        Some(members)
    }

    /// How many arrays and objects its innermost value is in.
    pub fn depth(&self) -> usize {
        let mut depth = 0;
        let mut deepest = 0;
        let mut is_quoted = false;
        let mut bytes = self.text().bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => _ = bytes.next(),
                b'"' => is_quoted = !is_quoted,
                b'[' | b'{' if !is_quoted => depth += 1,
                b']' | b'}' if !is_quoted => depth -= 1,
                _ => {}
            }
            deepest = deepest.max(depth);
        }
        deepest
    }
}

/// Splits off the value that `text` begins with. It does not recurse, however deep that is.
fn split_value(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    text.split_at_checked(values.byte_offset())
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
        serializer.serialize_bytes(self.0.as_bytes())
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
        Ok(Json(text.into()))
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
