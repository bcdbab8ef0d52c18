//! Whether text is JSON, as RFC 8259 has it. Each `after_` function gives what follows the thing
//! that it names, or `None` if the bytes do not begin with one.

/// It does not recurse, however deep the text is.
pub fn is_valid(text: &str) -> bool {
    after_value(text.as_bytes()).is_some_and(|rest| after_space(rest).is_empty())
}

fn after_value(mut rest: &[u8]) -> Option<&[u8]> {
    let mut closers = Vec::new();
    loop {
        if closers.last() == Some(&b'}') {
            let [b':', value @ ..] = after_space(after_string(after_space(rest))?) else {
                return None;
            };
            rest = value;
        }
        rest = match after_space(rest) {
            [opener @ (b'[' | b'{'), inside @ ..] => {
                let closer = if *opener == b'[' { b']' } else { b'}' };
                closers.push(closer);
                if after_space(inside).first() != Some(&closer) {
                    rest = inside;
                    continue;
                }
                inside
            }
            [b't', b'r', b'u', b'e', rest @ ..]
            | [b'n', b'u', b'l', b'l', rest @ ..]
            | [b'f', b'a', b'l', b's', b'e', rest @ ..] => rest,
            string @ [b'"', ..] => after_string(string)?,
            [b'-', number @ ..] | number => after_number(number)?,
        };
        loop {
            let Some(&closer) = closers.last() else { return Some(rest) };
            let next;
            (next, rest) = after_space(rest).split_first()?;
            if *next == b',' {
                break;
            }
            closers.pop().filter(|_| *next == closer)?;
        }
    }
}

fn after_space(mut rest: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n' | b'\r', after @ ..] = rest {
        rest = after;
    }
    rest
}

pub fn after_string(bytes: &[u8]) -> Option<&[u8]> {
    let [b'"', inside @ ..] = bytes else { return None };
    let mut rest = inside;
    loop {
        rest = match rest.get(plain_length(rest)..)? {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => rest,
            _ => return None,
        };
    }
}

/// How many bytes come before a quote, a backslash or a control character. It looks at eight at a time.
pub fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Subtracting sets the top bit of a byte that is less than the limit.
    let less = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        let [quotes, backslashes] = [word ^ (ONES * 0x22), word ^ (ONES * 0x5c)];
        if (less(quotes, 1) | less(backslashes, 1) | less(word, 0x20)) & (ONES << 7) != 0 {
            break;
        }
        rest = after;
    }
    let last = rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count();
    bytes.len() - rest.len() + last
}

/// One with no sign.
pub fn after_number(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = if let [b'0', rest @ ..] = bytes { rest } else { after_digits(bytes)? };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            after_digits(exponent)
        }
        _ => Some(rest),
    }
}

fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
    let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    bytes.get(count..).filter(|_| count > 0)
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    #[test]
    fn every_short_text_is_judged_as_serde_json_judges_it() {
        const PIECES: [&str; 17] = [
            "", "[", "]", "{", "}", ",", ":", "\"a\"", "\"", "0", "1", "-", "+", ".", "e", "\r",
            "\x0c",
        ];
        for number in 0..PIECES.len().pow(5) {
            let piece = |place| PIECES[number / PIECES.len().pow(place) % PIECES.len()];
            let text: String = (0..5).map(piece).collect();
            let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            assert_eq!(super::is_valid(&text), is_json, "{text:?}");
        }
    }

    #[test]
    fn a_character_means_the_same_wherever_it_is_in_a_long_string() {
        for character in '\0'..='\u{ff}' {
            for at in 0..20 {
                let text = format!("\"{}{character}{}\"", "a".repeat(at), "z".repeat(20));
                let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
                assert_eq!(super::is_valid(&text), is_json, "{text:?}");
            }
        }
    }
}
