//! Telling a text that a store has lightly rewritten from one that it has cut or mangled.
//!
//! Only letters and digits are compared, as escaping and tidying change the rest. A rewrite has
//! our letters in order, but for a few words here and there, and has our last ones: a text that
//! ends otherwise may have been cut, whatever was put in place of the end.

use super::text::{contains, split_around, split_at_mark};

/// How many letters in a row must agree before the texts count as back in step.
const ANCHOR: usize = 8;

/// How many must agree when fewer than `ANCHOR` are left of our text.
const LAST_ANCHOR: usize = 3;

/// The most letters that one change may drop or add. An address, a link or a key is shorter.
const LONGEST_CHANGE: usize = 96;

/// The most words that one change may drop. A card's number has four.
const MOST_WORDS: usize = 4;

/// From Thai on, many scripts put no spaces between words, so each letter counts as one.
const FIRST_UNSPACED: char = '\u{e00}';

/// Two texts may well share fewer bytes than this at their ends by chance.
const LEAST_UNCUT: usize = 12;

/// The longest name of an HTML entity that stores write, such as `#x1F600`.
const LONGEST_ENTITY: usize = 8;

const REASONING_TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<reasoning>", "</reasoning>")];

#[derive(Clone, Copy)]
struct Letter {
    value: char,
    /// Counts the words before the one that it is in.
    word: usize,
}

impl PartialEq for Letter {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Whether `theirs` is `ours` escaped, normalised, masked here and there, or without its reasoning.
pub fn is_rewrite(ours: &str, theirs: &str) -> bool {
    let ours = without_reasoning(ours);
    let theirs = without_reasoning(theirs);
    let (ours, theirs) = before_masked_end(&ours, &theirs).unwrap_or((&ours, &theirs));
    let ours = letters(ours);
    let theirs = letters(theirs);
    let most_lost = (ours.len() / 5).max((ours.len() * 2 / 3).min(LONGEST_CHANGE / 2));
    !ours.is_empty() && count_lost(&ours, &theirs).is_some_and(|lost| lost <= most_lost)
}

/// Whether the two differ in nothing but escapes, marks and spacing.
pub fn has_same_letters(ours: &str, theirs: &str) -> bool {
    letters(ours) == letters(theirs)
}

/// Whether at least half of `theirs` is the start and the end of `ours`, as it is when a store has
/// cut the text and added a mark such as "[truncated]".
pub fn is_marked_cut(ours: &str, theirs: &str) -> bool {
    fn count_same(pairs: impl Iterator<Item = (u8, u8)>) -> usize {
        pairs.take_while(|(one, other)| one == other).count()
    }
    let start = count_same(ours.bytes().zip(theirs.bytes()));
    let end = count_same(ours.bytes().rev().zip(theirs.bytes().rev()));
    start + end >= LEAST_UNCUT.max(theirs.len() / 2)
}

/// Whether `theirs` has only our first letters, however it was escaped and its cut was marked.
pub fn has_first_letters(ours: &str, theirs: &str) -> bool {
    // A cut in mid-character may damage the letter before it.
    let damaged = usize::from(theirs.ends_with('\u{fffd}'));
    let ours = letters(ours);
    let mut theirs = letters(theirs);
    theirs.truncate(theirs.len().saturating_sub(damaged));
    (ANCHOR..ours.len()).contains(&theirs.len()) && ours.starts_with(&theirs)
}

/// Both texts without their last word, if ours is an address or a number and theirs is a mask.
fn before_masked_end<'a>(ours: &'a str, theirs: &'a str) -> Option<(&'a str, &'a str)> {
    let split = |text: &'a str| text.trim_end().rsplit_once(char::is_whitespace);
    let (ours, secret) = split(ours)?;
    let (theirs, mask) = split(theirs)?;
    let is_secret =
        secret.contains(|character: char| character == '@' || character.is_ascii_digit());
    let is_mask = contains(mask, "*") || mask.starts_with(['[', '<']);
    let is_short = secret.len().max(mask.len()) <= LONGEST_CHANGE;
    (is_secret && is_mask && is_short).then_some((ours, theirs))
}

fn without_reasoning(text: &str) -> String {
    REASONING_TAGS.iter().fold(text.to_owned(), |text, (open, close)| {
        let mut kept = String::new();
        let mut rest = text.as_str();
        // Some models leave the opening tag to their prompt.
        while let Some((before, after)) = split_around(rest, close) {
            kept.push_str(split_around(before, open).map_or("", |(outside, _)| outside));
            rest = after;
        }
        kept + rest
    })
}

fn letters(text: &str) -> Vec<Letter> {
    let mut letters = Vec::new();
    let mut word = 0;
    for value in unescaped(text).chars() {
        match value {
            // An accent may be joined to its letter or follow it, so neither form is compared.
            '\u{300}'..='\u{36f}' => _ = letters.pop(),
            '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => {}
            _ if value.is_whitespace() => word += 1,
            _ if is_letter_or_digit(value) => {
                word += usize::from(value >= FIRST_UNSPACED);
                letters.push(Letter { value: value.to_ascii_lowercase(), word });
            }
            _ => {}
        }
    }
    letters
}

/// Excludes Unicode's blocks of punctuation and symbols, as its tables of letters are a large
/// download.
fn is_letter_or_digit(value: char) -> bool {
    let is_sign = matches!(value,
        '\0'..='\u{bf}' | '\u{2000}'..='\u{2bff}' | '\u{3000}'..='\u{303f}' | '\u{fe00}'..='\u{ff20}'
        | '\u{fff0}'..='\u{ffff}' | '\u{1f000}'..='\u{1faff}');
    value.is_ascii_alphanumeric() || !is_sign
}

/// Decodes numeric HTML entities and the four named ones that escaping writes, and drops others.
pub fn unescaped(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = split_at_mark(text, b'&') {
        plain.push_str(before);
        text = rest;
        let end =
            rest.bytes().take(LONGEST_ENTITY + 1).find(|byte| matches!(byte, b';' | b' ' | b'&'));
        if end == Some(b';')
            && let Some((name, rest)) = split_at_mark(rest, b';')
        {
            if let Some(letter) = character_of(name) {
                plain.push(letter);
            }
            text = rest;
        }
    }
    plain + text
}

/// The character of an entity such as `amp`, `#233` or `#xe9`.
fn character_of(entity: &str) -> Option<char> {
    let number = match entity {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        _ => entity.strip_prefix('#')?,
    };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

/// How many of our letters the other text lacks. `None` if the texts never agree again after a
/// difference, or one change drops too many words.
fn count_lost(mut ours: &[Letter], mut theirs: &[Letter]) -> Option<usize> {
    let mut lost = 0;
    loop {
        let same = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
        ours = &ours[same..];
        theirs = &theirs[same..];
        if ours.is_empty() {
            return Some(lost);
        }
        let (dropped, added) = next_anchor(ours, theirs)?;
        if dropped > 0 && ours[dropped - 1].word - ours[0].word >= MOST_WORDS {
            return None;
        }
        ours = &ours[dropped..];
        theirs = &theirs[added..];
        lost += dropped;
    }
}

/// The fewest letters to skip in each text to have them agree again.
fn next_anchor(ours: &[Letter], theirs: &[Letter]) -> Option<(usize, usize)> {
    let agrees = |&(dropped, added): &(usize, usize)| {
        let rest = ours.get(dropped..).unwrap_or_default();
        let anchor = &rest[..rest.len().min(ANCHOR)];
        anchor.len() >= LAST_ANCHOR
            && theirs.get(added..).is_some_and(|tail| tail.starts_with(anchor))
    };
    let splits = |total: usize| (0..=total).map(move |dropped| (dropped, total - dropped));
    (1..=LONGEST_CHANGE).flat_map(splits).find(agrees)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LETTER: &str = "Write to ann@example.com today, and say that 1 < 2 & that it's fine.";

    #[test]
    fn escaping_masking_and_stripped_reasoning_are_rewrites() {
        for (ours, theirs) in [
            (
                LETTER,
                "Write to ann@example.com today, and say that 1 &lt; 2 &amp; that it&#39;s fine.",
            ),
            (LETTER, "Write to [EMAIL] today, and say that 1 < 2 & that it’s fine."),
            ("Use <b>", "Use &lt;b&gt;"),
            ("Un café, merci", "Un caf&#233;, merci"),
            ("Un café bien chaud", "Un cafe\u{301} bien chaud"),
            ("<think>Tea, or not tea? Let me see.</think>Tea.", "Tea."),
            ("Tea, or not tea?</think>Tea.", "Tea."),
            ("Un café, à côté.", "Un cafe\u{301}, a\u{300} co\u{302}te\u{301}."),
            ("My address is ann@example.com", "My address is [EMAIL]"),
            ("Done 🎉 at last", "Done ? at last"),
        ] {
            assert!(is_rewrite(ours, theirs), "{theirs}");
        }
    }

    #[test]
    fn a_cut_is_no_rewrite_however_it_ends() {
        let long = "The kettle sings and the pot waits. ".repeat(300) + "Then pour.";
        for ending in ["", "…", "\u{fffd}", "?", " [truncated]"] {
            for kept in [20, 5_000, long.len() - 2] {
                assert!(!is_rewrite(&long, &(long[..kept].to_owned() + ending)), "{kept}{ending}");
            }
        }
    }

    #[test]
    fn a_text_without_its_start_or_middle_is_no_rewrite() {
        let long: String = (0..400).map(|number| format!("word{number} ")).collect();
        assert!(!is_rewrite(&long, &long[1_000..]));
        assert!(!is_rewrite(LETTER, &LETTER[36..]));
        assert!(!is_rewrite(&long, &[&long[..1_000], "…", &long[2_000..]].concat()));
    }

    #[test]
    fn other_words_are_no_rewrite() {
        for theirs in ["[object Object]", "undefined", "", "??? ???", "That is fine."] {
            assert!(!is_rewrite(LETTER, theirs), "{theirs}");
        }
        assert!(!is_rewrite("👍", "?"));
    }
}
