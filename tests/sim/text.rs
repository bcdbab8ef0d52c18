//! Texts that say which message they belong to, word by word.
//!
//! Prompts and generations are numbered together. Word 2 of message 7 is `m7w2`. A message that
//! repeats the wording of others has `echo2` there, and its number in its metadata.

use std::fmt;

use replykeep::content::{Part, UiMessage};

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

impl Wording {
    pub fn text(self, words: std::ops::Range<usize>) -> String {
        let word = |index| match self.is_echo {
            true => format!("echo{index} "),
            false => format!("m{}w{index} ", self.message),
        };
        words.map(word).collect()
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
    for word in texts.flat_map(str::split_ascii_whitespace) {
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
