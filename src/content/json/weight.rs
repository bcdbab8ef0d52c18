//! The size of JSON with its files in it.
//!
//! The host keeps most of each data URL to itself, and leaves a stand-in that begins with a mark and
//! the length of what it kept. `js/core/file-data.ts` has the other half.

use super::value::Json;
use crate::content::text::split_at_mark;

const MARK: u8 = 0x7f;

/// More than a file's length has, and too few to overflow.
const MOST_DIGITS: usize = 9;

/// Its length, and that of what its stand-ins stand for.
pub fn weight(mut json: &str) -> usize {
    let mut weight = json.len();
    while let Some((_, stand_in)) = split_at_mark(json, MARK) {
        let digits = stand_in.bytes().take(MOST_DIGITS).take_while(u8::is_ascii_digit);
        let length = digits.fold(0, |length, digit| length * 10 + usize::from(digit - b'0'));
        (weight, json) = (weight.saturating_add(length), stand_in);
    }
    weight
}

impl Json {
    pub fn weight(&self) -> usize {
        weight(self.text())
    }

    /// Its text up to the first stand-in.
    pub fn known_text(&self) -> &str {
        split_at_mark(self.text(), MARK).map_or(self.text(), |(known, _)| known)
    }
}
