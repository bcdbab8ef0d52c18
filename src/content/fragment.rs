//! Text that may begin or end in the middle of a character.

use std::fmt;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

/// A JSON string that may hold half of a UTF-16 pair at either end.
///
/// Servers written in JavaScript cut deltas by UTF-16 unit, and a Rust string cannot hold half an
/// emoji.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Fragment {
    leading_half: Option<u16>,
    text: String,
    trailing_half: Option<u16>,
}

impl Fragment {
    /// Completes the half that the last fragment left in `carry`, and leaves its own there.
    pub fn join(self, carry: &mut Option<u16>) -> String {
        let halves = [std::mem::replace(carry, self.trailing_half), self.leading_half];
        if halves == [None, None] {
            return self.text;
        }
        let units: Vec<u16> = halves.into_iter().flatten().collect();
        String::from_utf16_lossy(&units) + &self.text
    }

    /// For text that stands alone, where half a character can never be completed.
    pub fn into_text(self) -> String {
        let mut carry = None;
        let mut text = self.join(&mut carry);
        text.extend(carry.map(|_| char::REPLACEMENT_CHARACTER));
        text
    }

    /// serde_json encodes a lone surrogate as WTF-8: three bytes, the first of them 0xED.
    fn from_wtf8(mut bytes: &[u8]) -> Self {
        let unit = |a: u8, b: u8| 0xD000 | (u16::from(a & 0x3F) << 6) | u16::from(b & 0x3F);
        let mut fragment = Self::default();
        if let [0xED, a @ 0xB0..=0xBF, b, rest @ ..] = bytes {
            fragment.leading_half = Some(unit(*a, *b));
            bytes = rest;
        }
        if let [rest @ .., 0xED, a @ 0xA0..=0xAF, b] = bytes {
            fragment.trailing_half = Some(unit(*a, *b));
            bytes = rest;
        }
        fragment.text = String::from_utf8_lossy(bytes).into_owned();
        fragment
    }
}

impl<'de> Deserialize<'de> for Fragment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(FragmentVisitor)
    }
}

struct FragmentVisitor;

impl Visitor<'_> for FragmentVisitor {
    type Value = Fragment;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Fragment, E> {
        Ok(Fragment::from_wtf8(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fragment(json: &str) -> Fragment {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn an_emoji_cut_between_two_fragments_is_joined() {
        let mut carry = None;
        assert_eq!(fragment(r#""a \ud83c""#).join(&mut carry), "a ");
        assert_eq!(fragment(r#""\udf4b!""#).join(&mut carry), "🍋!");
        assert_eq!(carry, None);
    }

    #[test]
    fn a_half_that_is_never_completed_is_marked() {
        assert_eq!(fragment(r#""\udf4b a \ud83c""#).into_text(), "\u{fffd} a \u{fffd}");
    }
}
