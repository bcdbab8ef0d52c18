//! The texts of a reply that is stored in pieces.

use serde::{Deserialize, Serialize, Serializer};

use crate::content::{IntoList, len_without_whitespace, without_whitespace};

pub const SEPARATOR: &str = "\n\n";

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<Option<String>>")]
pub struct Segments {
    /// The text of each announced segment, if it arrived.
    pub(super) texts: Vec<Option<String>>,
    /// Their length without whitespace.
    pub(super) letters: usize,
}

impl From<Vec<Option<String>>> for Segments {
    fn from(texts: Vec<Option<String>>) -> Self {
        Self {
            letters: texts.iter().flatten().map(|text| len_without_whitespace(text)).sum(),
            texts,
        }
    }
}

impl Serialize for Segments {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.texts.serialize(serializer)
    }
}

impl Segments {
    pub fn have_all_arrived(&self) -> bool {
        self.texts.iter().all(Option::is_some)
    }

    /// Works out the one segment that never arrived from the whole text.
    pub(super) fn fill_from(&mut self, whole: &str) -> Option<()> {
        let missing = self.texts.iter().position(Option::is_none)?;
        let mut rest = whole;
        for text in &self.texts[..missing] {
            for letter in without_whitespace(text.as_ref()?).chars() {
                rest = rest.trim_start().strip_prefix(letter)?;
            }
        }
        for text in self.texts[missing + 1..].iter().rev() {
            for letter in without_whitespace(text.as_ref()?).chars().rev() {
                rest = rest.trim_end().strip_suffix(letter)?;
            }
        }
        self.put(missing, Some(rest.trim().to_owned()));
        Some(())
    }

    /// Returns what was there.
    pub(super) fn put(&mut self, index: usize, text: Option<String>) -> Option<String> {
        let letters = |text: &Option<String>| text.as_deref().map_or(0, len_without_whitespace);
        self.letters = self.letters - letters(&self.texts[index]) + letters(&text);
        std::mem::replace(&mut self.texts[index], text)
    }

    pub(super) fn bytes(&self, between: &str) -> usize {
        let each = self.texts.iter().flatten().map(|text| text.len() + between.len());
        each.sum::<usize>().saturating_sub(between.len())
    }

    pub(super) fn joined(&self) -> String {
        self.texts.iter().flatten().map(String::as_str).into_list().join(SEPARATOR)
    }
}
