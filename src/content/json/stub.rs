//! Measuring and comparing JSON whose files are elsewhere.
//!
//! The host keeps most of each data URL to itself, and leaves a stub: a mark, the length of what
//! it kept, a colon and a UUID. `js/core/file-data.ts` does that to all but streams and pushes.

use super::value::Json;
use crate::content::text::split_at_mark;

const MARK: u8 = 0x7f;
const LENGTH_DIGITS: usize = 9;
const UUID_BYTES: usize = 36;

/// The text before the first stub, the length that it stands for, and the text after it.
fn split_at_stub(json: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = split_at_mark(json, MARK)?;
    let (digits, rest) = rest.split_at_checked(LENGTH_DIGITS)?;
    let length = usize::try_from(digits.parse::<i64>().ok()?).ok()?;
    Some((before, length, rest.strip_prefix(":")?.get(UUID_BYTES..)?))
}

/// Its length with its files in it.
pub fn weight(mut json: &str) -> usize {
    let mut weight = 0_usize;
    while let Some((before, length, after)) = split_at_stub(json) {
        (weight, json) = (weight.saturating_add(length).saturating_add(before.len()), after);
    }
    weight.saturating_add(json.len())
}

/// Whether `whole` is `json` with data of the right length in place of each stub.
fn stands_for(mut json: &str, mut whole: &str) -> bool {
    while let Some((before, length, after)) = split_at_stub(json) {
        let Some(rest) = whole.strip_prefix(before).and_then(|data| data.get(length..)) else {
            return false;
        };
        (json, whole) = (after, rest);
    }
    json == whole
}

/// A file that came in a stream equals the stub that its row has.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let (one, other) = (self.text(), other.text());
        match one.len() == other.len() {
            true => one == other,
            false => stands_for(one, other) || stands_for(other, one),
        }
    }
}

impl Json {
    pub fn weight(&self) -> usize {
        weight(self.text())
    }

    /// Its text up to the first stub.
    pub fn known_text(&self) -> &str {
        split_at_stub(self.text()).map_or(self.text(), |(before, ..)| before)
    }
}
