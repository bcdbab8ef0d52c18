//! JSON that is carried rather than understood, and the reading and writing of serde's types.
//!
//! The reader and the writer are ours because serde_json's add 50 kB to the gzipped download: 45 kB
//! to read and 5 kB to write. Both are private, behind [`Json::parse`] and [`Json::of`]. serde_json
//! still decides what is valid JSON and where a value ends.

mod misfit;
mod reader;
mod writer;

use std::fmt;

use serde::de::{DeserializeOwned, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Fragment, Object};
pub use misfit::DecodeError;
use misfit::Halt;
use reader::Reader;
use writer::Writer;

/// Objects nested deeper than this are replaced instead of merged, to bound the recursion.
const MAX_MERGE_DEPTH: usize = 64;

/// Any JSON value, as the text that it arrived in. The text is always valid.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Json(Box<str>);

impl Json {
    pub fn new(text: &str) -> Result<Self, DecodeError> {
        match split_value(text) {
            Some((value, rest)) if rest.trim_ascii().is_empty() => Ok(Self(value.into())),
            _ => Err(Halt::new("it is not JSON").explain()),
        }
    }

    pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, DecodeError> {
        Self::new(text)?.parse()
    }

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self::written(&|writer| value.serialize(writer))
    }

    #[inline(never)]
    fn written(write: &dyn Fn(&mut Writer) -> Result<(), writer::Error>) -> Self {
        let mut writer = Writer::default();
        let Ok(()) = write(&mut writer);
        String::from_utf8(writer.0).map_or_else(|_| Self::default(), |text| Self(text.into()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, DecodeError> {
        T::deserialize(Reader(self)).map_err(Halt::explain)
    }

    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub fn object(&self) -> Option<Object> {
        let mut members = self.members('{')?.into_iter();
        std::iter::from_fn(|| Some((members.next()?.string()?, members.next()?)))
            .collect::<Object>()
            .into()
    }

    pub fn array(&self) -> Option<Vec<Json>> {
        self.members('[')
    }

    /// An array's items, or an object's keys and values in turn.
    pub(crate) fn members(&self, opening: char) -> Option<Vec<Json>> {
        let mut rest = self.text().strip_prefix(opening)?;
        let mut members = Vec::new();
        while let Some((member, after)) = split_value(rest) {
            members.push(Self(member.into()));
            let Some(next) = after.trim_ascii_start().strip_prefix([',', ':']) else { break };
            rest = next;
        }
        Some(members)
    }

    pub fn fragment(&self) -> Option<Fragment> {
        Fragment::unescape(self.text().strip_prefix('"')?.strip_suffix('"')?)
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
        self.clone().merged_within(newer.clone(), MAX_MERGE_DEPTH)
    }

    fn merged_within(self, newer: Json, depth: usize) -> Json {
        let (Some(mut merged), Some(fields), 1..) = (self.object(), newer.object(), depth) else {
            return newer;
        };
        // Or every level would hold a copy of all that is below it.
        drop((self, newer));
        for (key, value) in fields {
            let slot = merged.slot(&key);
            *slot = std::mem::take(slot).merged_within(value, depth - 1);
        }
        merged.into()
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

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::of(&object)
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
        deserializer.deserialize_any(Verbatim)
    }
}

struct Verbatim;

impl Visitor<'_> for Verbatim {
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

    #[test]
    fn what_is_not_json_is_refused() {
        for text in ["", "{", "[1,]", "{} {}", "{a:1}", "nul", r#""\x""#, "\"\n\""] {
            assert!(Json::new(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_id_is_a_string_or_a_whole_number() {
        assert_eq!(json("42").id().as_deref(), Some("42"));
        assert_eq!(json(r#""a""#).id().as_deref(), Some("a"));
        assert_eq!(json("[97]").id(), None);
    }
}
