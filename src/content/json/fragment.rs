//! Reading JSON strings, which may begin or end in the middle of a character.

use serde::Deserialize;

use super::value::Json;
use crate::content::text::split_at_mark;

/// A JSON string that may hold half of a UTF-16 pair at either end.
///
/// Servers written in JavaScript cut deltas by UTF-16 unit, and a Rust string cannot hold half an
/// emoji.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Json")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Fragment {
    leading_half: Option<u16>,
    text: String,
    trailing_half: Option<u16>,
}

impl Fragment {
    /// Completes the half that the last fragment left in `carry`, and leaves its own there.
    pub fn join(self, carry: &mut Option<u16>) -> String {
        if self.bytes() == 0 {
            return self.text;
        }
        let halves = [std::mem::replace(carry, self.trailing_half), self.leading_half];
        if halves == [None, None] {
            return self.text;
        }
        decode(halves) + &self.text
    }

    /// For text that stands alone, where half a character can never be completed.
    pub fn into_text(self) -> String {
        let mut carry = None;
        let mut text = self.join(&mut carry);
        text.extend(carry.map(|_| char::REPLACEMENT_CHARACTER));
        text
    }

    /// Its length as text that stands alone.
    pub fn bytes(&self) -> usize {
        let halves = self.leading_half.iter().chain(&self.trailing_half).count();
        self.text.len() + halves * char::REPLACEMENT_CHARACTER.len_utf8()
    }

    /// Decodes what is between a JSON string's quotes.
    pub(crate) fn unescape(mut escaped: &str) -> Option<Self> {
        let mut fragment = Self::default();
        while let Some((plain, rest)) = split_at_mark(escaped, b'\\') {
            fragment.push(plain);
            let (kind, rest) = rest.split_at_checked(1)?;
            let (digits, rest) = rest.split_at_checked(if kind == "u" { 4 } else { 0 })?;
            escaped = rest;
            fragment.push_unit(match kind {
                "u" => u16::from_str_radix(digits, 16).ok()?,
                "b" => 0x08,
                "t" => 0x09,
                "n" => 0x0A,
                "f" => 0x0C,
                "r" => 0x0D,
                itself => itself.bytes().next()?.into(),
            });
        }
        fragment.push(escaped);
        Some(fragment)
    }

    fn push(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.extend(self.trailing_half.take().map(|_| char::REPLACEMENT_CHARACTER));
            self.text.push_str(text);
        }
    }

    fn push_unit(&mut self, unit: u16) {
        if (0xDC00..0xE000).contains(&unit) && *self == Self::default() {
            self.leading_half = Some(unit);
            return;
        }
        let earlier = self.trailing_half.take();
        self.trailing_half = Some(unit).filter(|unit| (0xD800..0xDC00).contains(unit));
        self.text += &decode([earlier, Some(unit).filter(|_| self.trailing_half.is_none())]);
    }
}

fn decode(units: [Option<u16>; 2]) -> String {
    let characters = char::decode_utf16(units.into_iter().flatten());
    characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// What is between the quotes, if this JSON is a string.
pub(super) fn unquoted(json: &str) -> Option<&str> {
    json.strip_prefix("\"")?.strip_suffix("\"")
}

pub(super) fn string_in(json: &str) -> Option<String> {
    Fragment::unescape(unquoted(json)?).map(Fragment::into_text)
}

pub(super) fn id_in(json: &str) -> Option<String> {
    if json.bytes().all(|byte| byte.is_ascii_digit()) { Some(json.into()) } else { string_in(json) }
}

impl Json {
    pub fn fragment(&self) -> Option<Fragment> {
        Fragment::unescape(unquoted(self.text())?)
    }

    pub fn string(&self) -> Option<String> {
        string_in(self.text())
    }

    /// Reads an id, which databases often hand out as a number.
    pub fn id(&self) -> Option<String> {
        id_in(self.text())
    }
}

impl TryFrom<Json> for Fragment {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        json.fragment().ok_or("it is not a string")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json {
        Json::new(text).unwrap()
    }

    fn fragment(json: &str) -> Fragment {
        Json::read(json).unwrap()
    }

    #[test]
    fn an_emoji_cut_between_two_fragments_is_joined() {
        let mut carry = None;
        assert_eq!(fragment(r#""a \ud83c""#).join(&mut carry), "a ");
        assert_eq!(fragment(r#""""#).join(&mut carry), "");
        assert_eq!(fragment(r#""\udf4b!""#).join(&mut carry), "🍋!");
        assert_eq!(carry, None);
    }

    #[test]
    fn escapes_mean_what_they_mean_to_serde_json() {
        let json = r#""\"\\\/\b\f\n\r\t \u00e9\u0000 é \ud83c\uDF4B\\u0041""#;
        assert_eq!(fragment(json).into_text(), serde_json::from_str::<String>(json).unwrap());
    }

    #[test]
    fn a_half_that_is_never_completed_is_marked() {
        assert_eq!(fragment(r#""\udf4b a \ud83c""#).into_text(), "\u{fffd} a \u{fffd}");
    }

    #[test]
    fn an_id_is_a_string_or_a_whole_number() {
        assert_eq!(json("42").id().as_deref(), Some("42"));
        assert_eq!(json(r#""a""#).id().as_deref(), Some("a"));
        assert_eq!(json("[97]").id(), None);
    }
}
