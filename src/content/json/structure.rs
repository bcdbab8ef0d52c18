//! Finding the way around JSON text that is known to be valid, without copying any of it.

use super::grammar::after_string;

/// The brackets, commas and colons that are in no string, each with its offset and the number of
/// brackets that are open around it. A bracket counts itself.
fn punctuation(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let bytes = text.as_bytes();
    let (mut next, mut depth) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let at = next;
            next += 1;
            match bytes.get(at)? {
                b'"' => next = bytes.len() - after_string(bytes.get(at..)?)?.len(),
                b'[' | b'{' => {
                    depth += 1;
                    return Some((at, depth));
                }
                b']' | b'}' => {
                    depth -= 1;
                    return Some((at, depth + 1));
                }
                b',' | b':' => return Some((at, depth)),
                _ => {}
            }
        }
    })
}

/// An array's items, or an object's keys and values in turn. `None` unless it opens with `bracket`.
pub fn members(text: &str, bracket: u8) -> Option<Vec<&str>> {
    if *text.as_bytes().first()? != bracket {
        return None;
    }
    let (mut members, mut start) = (Vec::new(), 0);
    for (at, _) in punctuation(text).filter(|(_, depth)| *depth == 1) {
        let member = text.get(start..at)?.trim_ascii();
        if !member.is_empty() {
            members.push(member);
        }
        start = at + 1;
    }
    Some(members)
}

/// How many arrays and objects the innermost value is in.
pub fn depth(text: &str) -> usize {
    punctuation(text).fold(0, |deepest, (_, depth)| deepest.max(depth))
}
