//! Searching texts, and comparing them without their whitespace.

/// Stores trim and re-join text, so whitespace never tells two texts apart.
pub fn without_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

pub fn len_without_whitespace(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// What comes before and after the first `needle` in `text`, found by Knuth, Morris and Pratt.
///
/// The download has no room for a library's search: `memchr` adds 2 kB gzipped, and the standard
/// library more, as the message of its panic brings in Unicode tables.
pub fn split_around<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    if let Some(rest) = text.strip_prefix(needle) {
        return Some(("", rest));
    }
    let needle = needle.as_bytes();
    // For each length of match, how much of it still stands when the next byte differs.
    let mut fallbacks = vec![0; needle.len() + 1];
    let extend = |fallbacks: &[usize], mut matched: usize, byte: u8| {
        while matched > 0 && needle[matched] != byte {
            matched = fallbacks[matched];
        }
        matched + usize::from(needle[matched] == byte)
    };
    for length in 1..needle.len() {
        fallbacks[length + 1] = extend(&fallbacks, fallbacks[length], needle[length]);
    }
    let mut matched = 0;
    let last = text.bytes().position(|byte| {
        matched = extend(&fallbacks, matched, byte);
        matched == needle.len()
    })?;
    text.get(..last + 1 - needle.len()).zip(text.get(last + 1..))
}

/// What comes before and after the first `mark`, which is ASCII.
pub fn split_at_mark(text: &str, mark: u8) -> Option<(&str, &str)> {
    const ONES: u64 = u64::MAX / 255;
    // Subtracting sets the top bit of a byte that is zero, and so eight are looked at in one step.
    let lacks_mark = |word: &&[u8; 8]| {
        let word = u64::from_le_bytes(**word) ^ (ONES * u64::from(mark));
        word.wrapping_sub(ONES) & !word & (ONES << 7) == 0
    };
    let skipped = 8 * text.as_bytes().as_chunks().0.iter().take_while(lacks_mark).count();
    let at = skipped + text.as_bytes().get(skipped..)?.iter().position(|byte| *byte == mark)?;
    let (before, rest) = text.split_at_checked(at)?;
    Some((before, rest.get(1..)?))
}

pub fn first_characters(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}

pub fn contains(text: &str, needle: &str) -> bool {
    split_around(text, needle).is_some()
}

/// Whether `part` is what is left of `whole` with some pieces taken out.
pub fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut rest = whole.bytes();
    part.bytes().all(|byte| rest.any(|other| other == byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_the_standard_one_does() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut word = |most| -> String {
            (0..rng.usize(..most)).map(|_| ['a', 'a', 'é', 'è'][rng.usize(..4)]).collect()
        };
        for _ in 0..20_000 {
            let text = word(40);
            let needle = word(8);
            assert_eq!(
                split_around(&text, &needle),
                text.split_once(&needle),
                "{needle} in {text}"
            );
        }
    }
}
