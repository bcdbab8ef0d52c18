//! Comparing texts.

/// Stores trim and re-join text, so whitespace never tells two texts apart.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

pub fn squeezed_len(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// Whether `part` is what is left of `whole` with some pieces taken out.
pub fn is_within(part: &str, whole: &str) -> bool {
    let mut rest = whole.bytes();
    part.bytes().all(|byte| rest.any(|other| other == byte))
}
