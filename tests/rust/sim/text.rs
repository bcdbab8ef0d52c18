//! Texts that say which message they belong to, word by word.
//!
//! Prompts and generations are numbered together. Word 2 of message 7 is `m7w2`. A message that
//! repeats the wording of others has `echo2` there, and its number in its metadata.

use std::fmt;

use replykeep::content::{Part, UiMessage};

/// What a store that escapes HTML finds to rewrite. It comes before a message's first word.
const MARKUP: &str = "salt & pepper ";
pub const ESCAPED: &str = "&amp;";
pub const MANGLED: &str = "[object Object]";
/// What a store may leave where it has cut a text.
pub const CUT_ENDS: [&str; 3] = ["", "…", "m\u{fffd}"];

/// Which words of a message a text has, one bit each.
pub type Words = u8;

#[derive(Clone, Copy, PartialEq)]
pub struct Said {
    pub message: usize,
    pub words: Words,
}

#[derive(Clone, Copy)]
pub struct Wording {
    pub message: usize,
    pub is_echo: bool,
    pub has_markup: bool,
}

/// How far a reply's one tool call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Open,
    Asking,
    /// It has ended without a result.
    Closed,
    Approved,
    Done,
}

pub fn call_of(content: &UiMessage) -> Option<Call> {
    let state = content.parts.iter().find(|part| part.kind == "tool-t")?.fields.string("state")?;
    Some(match state.as_str() {
        "input-available" => Call::Open,
        "approval-requested" => Call::Asking,
        "approval-responded" => Call::Approved,
        "output-available" => Call::Done,
        _ => Call::Closed,
    })
}

pub fn caller_of(call: &Part) -> usize {
    let id = call.call_id().expect("a call has an id");
    id[1..].parse().expect("a call is named for its message")
}

pub fn first_words(count: usize) -> Words {
    (1 << count) - 1
}

pub fn covers(whole: Words, part: Words) -> bool {
    whole & part == part
}

pub fn has_hole(words: Words) -> bool {
    words & (words + 1) != 0
}

impl Wording {
    pub fn text(self, words: std::ops::Range<usize>) -> String {
        let markup = if self.has_markup && words.contains(&0) { MARKUP } else { "" };
        words.fold(markup.to_owned(), |text, index| text + &self.word(index) + " ")
    }

    pub fn word(self, index: usize) -> String {
        if self.is_echo { format!("echo{index}") } else { format!("m{}w{index}", self.message) }
    }

    pub fn metadata(self) -> String {
        if self.is_echo { format!(r#"{{"number":{}}}"#, self.message) } else { "{}".into() }
    }
}

/// `Ok(None)` if it has no text. An error if its words are mixed, repeated or out of order.
pub fn read(content: &UiMessage) -> Result<Option<Said>, &'static str> {
    let is_repeated = |kind: &&str| content.parts.iter().filter(|it| it.kind == *kind).count() > 1;
    if ["tool-t", "source-url"].iter().any(is_repeated) {
        return Err("repeats a call, or what followed it");
    }
    let mut said: Option<Said> = None;
    let texts = content.parts.iter().filter_map(|part| part.text.as_deref());
    for word in texts.flat_map(str::split_ascii_whitespace).filter(|it| !is_filler(it)) {
        let (message, index) = parse(word, content).ok_or("has a broken word")?;
        let said = said.get_or_insert(Said { message, words: 0 });
        if said.message != message {
            return Err("mixes two messages");
        }
        if said.words >> index != 0 {
            return Err("repeats or reorders words");
        }
        said.words |= 1 << index;
    }
    Ok(said)
}

/// The words of a text that is kept beside this message, as long as they are its own.
pub fn words_in(text: &str, content: &UiMessage) -> Words {
    let beside = UiMessage { parts: vec![Part::plain_text(text.to_owned())], ..content.clone() };
    match (read(&beside), read(content)) {
        (Ok(Some(one)), Ok(Some(other)))
            if one.message == other.message && !is_rewritten(&beside) =>
        {
            one.words
        }
        _ => 0,
    }
}

fn is_filler(word: &str) -> bool {
    let mut known = [MARKUP, ESCAPED, MANGLED].into_iter().flat_map(str::split_ascii_whitespace);
    !word.ends_with(|it: char| it.is_ascii_digit())
        && (CUT_ENDS.contains(&word) || known.any(|it| it == word))
}

pub fn is_rewritten(content: &UiMessage) -> bool {
    content.parts.iter().filter_map(|part| part.text.as_deref()).any(|it| it.contains(ESCAPED))
}

fn parse(word: &str, content: &UiMessage) -> Option<(usize, u8)> {
    let (message, index) = match word.strip_prefix("echo") {
        Some(index) => (content.metadata.as_ref()?.object()?.get("number")?.parse().ok()?, index),
        None => {
            let (message, index) = word.strip_prefix('m')?.split_once('w')?;
            (message.parse().ok()?, index)
        }
    };
    Some((message, index.parse().ok().filter(|index| *index < 8)?))
}

impl fmt::Debug for Said {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "m{}:", self.message)?;
        (0..8).filter(|index| self.words >> index & 1 == 1).try_for_each(|it| write!(f, "{it}"))
    }
}
