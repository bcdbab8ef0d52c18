//! Lets serde's derives write JSON, for a fraction of the download size.
//!
//! serde_json's serializer keeps a state for each level, and each derived type gets code to track
//! it. Here the last byte written says whether a comma is due, and all types share that code.
//! Tuple structs and tuple variants are not supported, and a map's keys must be strings.

use std::fmt;

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::grammar::plain_length;

type WriteResult = Result<(), Error>;

/// Nothing that we write can fail, and an empty error type lets derived code omit its checks.
#[derive(Debug)]
pub(super) enum Error {}

impl fmt::Display for Error {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Error {}

impl ser::Error for Error {
    fn custom<T: fmt::Display>(_: T) -> Self {
        unreachable!("we have no such type")
    }
}

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    #[inline(never)]
    fn put(&mut self, bytes: &[u8]) {
        // A copy is a call out of the WebAssembly, however short it is.
        match bytes {
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        }
    }

    /// Starts a key or a value.
    #[inline(never)]
    fn begin(&mut self, bytes: &[u8]) -> &mut Self {
        if !matches!(self.0.last(), None | Some(b'[' | b'{' | b':')) {
            self.put(b",");
        }
        self.put(bytes);
        self
    }

    /// The name of a field or a variant, which needs no escapes.
    #[inline(never)]
    fn key(&mut self, key: &str) -> &mut Self {
        self.begin(b"\"").put(key.as_bytes());
        self.put(b"\"");
        self.put(b":");
        self
    }

    fn close(&mut self, bytes: &[u8]) -> WriteResult {
        self.put(bytes);
        Ok(())
    }

    fn string(&mut self, text: &str) {
        self.begin(b"\"");
        let mut rest = text.as_bytes();
        while let Some((plain, after)) = rest.split_at_checked(plain_length(rest)) {
            self.put(plain);
            let [special, after @ ..] = after else { break };
            self.escape(*special);
            rest = after;
        }
        self.put(b"\"");
    }

    fn escape(&mut self, byte: u8) {
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit % 16)];
        match b"\"\\\n\r\t\x08\x0c".iter().zip(b"\"\\nrtbf").find(|(raw, _)| **raw == byte) {
            Some((_, letter)) => self.put(&[b'\\', *letter]),
            None => self.put(&[b'\\', b'u', b'0', b'0', hex(byte / 16), hex(byte)]),
        }
    }

    fn digits(&mut self, number: u64) {
        if number >= 10 {
            self.digits(number / 10);
        }
        self.put(&[b'0' + (number % 10) as u8]);
    }
}

/// Serializes each of these types as the wider one that `$to` takes.
macro_rules! widen {
    ($to:ident: $($method:ident($kind:ty))*) => {$(
        fn $method(self, value: $kind) -> WriteResult {
            self.$to(value.into())
        }
    )*};
}

impl Serializer for &mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;

    widen!(serialize_i64: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32));
    widen!(serialize_i64: serialize_u8(u8) serialize_u16(u16) serialize_u32(u32));
    widen!(serialize_f64: serialize_f32(f32));

    /// Bytes are JSON already, which is how a `Json` is written.
    fn serialize_bytes(self, json: &[u8]) -> WriteResult {
        self.begin(json);
        Ok(())
    }

    fn serialize_bool(self, value: bool) -> WriteResult {
        self.serialize_bytes(if value { b"true" } else { b"false" })
    }

    fn serialize_i64(self, value: i64) -> WriteResult {
        self.begin(if value < 0 { b"-" } else { b"" }).digits(value.unsigned_abs());
        Ok(())
    }

    fn serialize_u64(self, value: u64) -> WriteResult {
        self.begin(b"").digits(value);
        Ok(())
    }

    fn serialize_f64(self, value: f64) -> WriteResult {
        self.serialize_bytes(serde_json::Value::from(value).to_string().as_bytes())
    }

    fn serialize_str(self, text: &str) -> WriteResult {
        self.string(text);
        Ok(())
    }

    fn serialize_char(self, letter: char) -> WriteResult {
        self.collect_str(&letter)
    }

    fn serialize_unit(self) -> WriteResult {
        self.serialize_bytes(b"null")
    }

    fn serialize_none(self) -> WriteResult {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> WriteResult {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> WriteResult {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> WriteResult {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> WriteResult {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, name: &str, value: &T) -> WriteResult
    where
        T: Serialize + ?Sized,
    {
        value.serialize(self.begin(b"{").key(name))?;
        self.close(b"}")
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self.begin(b"["))
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self.begin(b"["))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self.begin(b"{"))
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self.begin(b"{"))
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self, Error> {
        Ok(self.begin(b"{").key(name).begin(b"{"))
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Impossible<(), Error>, Error> {
        unreachable!("we have no such type")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Impossible<(), Error>, Error> {
        unreachable!("we have no such type")
    }
}

impl ser::SerializeSeq for &mut Writer {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> WriteResult {
        item.serialize(&mut **self)
    }

    fn end(self) -> WriteResult {
        self.close(b"]")
    }
}

impl ser::SerializeTuple for &mut Writer {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> WriteResult {
        item.serialize(&mut **self)
    }

    fn end(self) -> WriteResult {
        self.close(b"]")
    }
}

impl ser::SerializeMap for &mut Writer {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> WriteResult {
        key.serialize(&mut **self)?;
        self.close(b":")
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> WriteResult {
        value.serialize(&mut **self)
    }

    fn end(self) -> WriteResult {
        self.close(b"}")
    }
}

impl ser::SerializeStruct for &mut Writer {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> WriteResult {
        value.serialize(self.key(key))
    }

    fn end(self) -> WriteResult {
        self.close(b"}")
    }
}

impl ser::SerializeStructVariant for &mut Writer {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> WriteResult {
        value.serialize(self.key(key))
    }

    fn end(self) -> WriteResult {
        self.close(b"}}")
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use super::Writer;

    #[derive(Serialize)]
    enum Shape {
        Dot,
        Line(Option<u32>),
        Box { name: String, corners: (i64, u64), inside: Vec<Shape> },
    }

    #[test]
    fn it_writes_what_serde_json_does() {
        let name: String = ('\0'..'é').chain(['🍋', ':']).collect();
        let empty = Shape::Box { name: String::new(), corners: (0, 10), inside: Vec::new() };
        let inside = vec![Shape::Dot, Shape::Line(None), empty, Shape::Line(Some(9))];
        let shape = Shape::Box { name, corners: (i64::MIN, u64::MAX), inside };
        let value = (shape, serde_json::json!({ "a": [1.5, true, {}], "[": false }));
        let mut writer = Writer::default();
        value.serialize(&mut writer).unwrap();
        assert_eq!(String::from_utf8(writer.0).unwrap(), serde_json::to_string(&value).unwrap());
    }
}
