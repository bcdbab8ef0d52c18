//! Lets serde's derives read from [`Json`], for a fraction of the download size.
//!
//! With serde_json's own deserializer, each derived type gets its own copy of the parser's loops.
//! Here one level is split at a time, in code that all types share, and a struct is handed over as
//! its fields in order, which is the smallest form that a derive can read.

use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::error::{DecodeError, PendingDecodeError};
use super::fragment::{id_in, string_in, unquoted};
use super::structure::members;
use super::value::{Json, validated};

type Result<T> = std::result::Result<T, PendingDecodeError>;
type Names = &'static [&'static str];

impl Json {
    pub fn read<T: DeserializeOwned>(text: &str) -> std::result::Result<T, DecodeError> {
        Reader(&validated(text)?).read()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> std::result::Result<T, DecodeError> {
        Reader(&self.text()).read()
    }
}

fn require<T>(value: Option<T>, problem: &str) -> Result<T> {
    value.ok_or_else(|| PendingDecodeError::new(problem))
}

/// Valid JSON. It is one word, as every field of every derived type has code to pass it.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a &'a str);

impl Reader<'_> {
    fn read<T: DeserializeOwned>(self) -> std::result::Result<T, DecodeError> {
        T::deserialize(self).map_err(PendingDecodeError::into_error)
    }

    fn is_null(self) -> bool {
        *self.0 == "null"
    }
}

/// The value of a field among an object's members. Our names need no escapes, so none is undone.
fn field<'a>(members: &[&'a str], name: &str) -> Option<&'a str> {
    let is_named = |key: &str| key.len() == name.len() + 2 && unquoted(key) == Some(name);
    let [_, value] = members.as_chunks().0.iter().rfind(|[key, _]| is_named(key))?;
    Some(value)
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = PendingDecodeError;

    /// Gives the JSON itself, which is how [`Json`] and the types built on it are read.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.0)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(require(self.0.parse().ok(), "it is not true or false")?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(require(self.0.parse().ok(), "it is not a whole number")?)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_u32(visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i64(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_string(require(id_in(self.0), "it is not a string")?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(&mut *Items::new(self.0)?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_seq(&mut *Fields::new(self.0, names)?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(&*Variant::new(self.0, names)?)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i128 u8 u128 f32 f64 char str bytes byte_buf unit unit_struct tuple
        tuple_struct map identifier ignored_any
    }
}

struct Items<'a>(std::vec::IntoIter<&'a str>);

impl<'a> Items<'a> {
    fn new(json: &'a str) -> Result<Box<Self>> {
        Ok(Box::new(Self(require(members(json, b'['), "it is not an array")?.into_iter())))
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = PendingDecodeError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.0.next().map(|item| seed.deserialize(Reader(&item))).transpose()
    }
}

struct Fields<'a> {
    members: Vec<&'a str>,
    names: std::slice::Iter<'static, &'static str>,
    name: &'static str,
    value: &'a str,
}

impl<'a> Fields<'a> {
    /// Boxed, as each derived type would otherwise have code to move it.
    fn new(json: &'a str, names: Names) -> Result<Box<Self>> {
        let members = require(members(json, b'{'), "it is not an object")?;
        Ok(Box::new(Self { members, names: names.iter(), name: "", value: "" }))
    }

    #[inline(never)]
    fn next(&mut self) -> Reader<'_> {
        self.name = self.names.next().copied().unwrap_or_default();
        self.value = field(&self.members, self.name).unwrap_or("null");
        Reader(&self.value)
    }

    #[inline(never)]
    fn ignore_if_null(&self, error: PendingDecodeError) -> Result<()> {
        if Reader(&self.value).is_null() { Ok(()) } else { Err(error.in_field(self.name)) }
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_> {
    type Error = PendingDecodeError;

    /// A missing field is null if its type allows that, and otherwise left to its default.
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        match seed.deserialize(self.next()) {
            Ok(field) => Ok(Some(field)),
            Err(error) => self.ignore_if_null(error).map(|()| None),
        }
    }
}

/// One of `"name"`, `{ "name": payload }` and `{ "type": "name", ...fields }`.
struct Variant<'a> {
    index: u32,
    payload: &'a str,
}

impl<'a> Variant<'a> {
    fn new(json: &'a str, names: Names) -> Result<Box<Self>> {
        let members = members(json, b'{').unwrap_or_default();
        let (name, payload) = match (field(&members, "type"), &members[..]) {
            (Some(name), _) => (name, json),
            (None, [name, payload, ..]) => (*name, *payload),
            (None, _) => (json, "null"),
        };
        let name = string_in(name).unwrap_or_default();
        let unknown = || format!("'{name}' is not one of {}", names.join(", "));
        let index = names.iter().position(|known| *known == name);
        let index = index.ok_or_else(|| PendingDecodeError::new(&unknown()))? as u32;
        Ok(Box::new(Self { index, payload }))
    }
}

impl<'de, 'a> de::EnumAccess<'de> for &'a Variant<'_> {
    type Error = PendingDecodeError;
    type Variant = Reader<'a>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Reader<'a>)> {
        Ok((seed.deserialize(U32Deserializer::new(self.index))?, Reader(&self.payload)))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = PendingDecodeError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", names, visitor)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    enum Shape {
        Dot,
        Line(u32),
        Box {
            name: String,
            label: Option<String>,
            #[serde(default)]
            filled: bool,
            extra: Json,
        },
    }

    fn read(text: &str) -> std::result::Result<Shape, String> {
        Json::read(text).map_err(|error| error.to_string())
    }

    #[test]
    fn variants_are_read_in_all_three_forms() {
        assert_eq!(read(r#""Dot""#), Ok(Shape::Dot));
        assert_eq!(read(r#"{"Line":3}"#), Ok(Shape::Line(3)));
        let extra = Json::new("[1.50]").unwrap();
        assert_eq!(
            read(r#"{"extra":[1.50],"unknown":1,"type":"Box","name":"b"}"#),
            Ok(Shape::Box { name: "b".into(), label: None, filled: false, extra })
        );
    }

    #[test]
    fn an_error_says_where_it_is() {
        let problem = |text| read(text).unwrap_err();
        assert_eq!(problem(r#"{"Box":{"name":[]}}"#), "in `name`, it is not a string");
        assert_eq!(problem(r#"{"Box":{}}"#), "a field is missing");
        assert_eq!(problem(r#"{"Line":-1}"#), "a number is out of range");
        assert_eq!(problem(r#""Star""#), "'Star' is not one of Dot, Line, Box");
        assert_eq!(problem("{"), "it is not JSON");
    }
}
