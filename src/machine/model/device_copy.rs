//! How much of one message the journal holds.

use super::header::Header;
use crate::machine::protocol::MessageId;

#[derive(Clone, Debug, Default)]
pub struct DeviceCopy {
    /// As last committed.
    pub header: Option<Box<Header>>,
    /// How many records of edits follow its content.
    pub edits: u32,
    pub bytes: usize,
    /// The pack that holds it, if one does. From the start of a write until it is known to have
    /// been committed or refused, all that may.
    pub packs: Vec<MessageId>,
    /// It was removed to make room, and is not to be written again while the store has it.
    pub is_trimmed: bool,
    pub writing: Option<Box<Uncommitted>>,
    /// A write that was given up may have changed the header all the same.
    pub is_in_doubt: bool,
}

/// What the write that is under way has of the message.
#[derive(Clone, Debug)]
pub struct Uncommitted {
    pub header: Box<Header>,
    /// Whether any of its content is new.
    pub has_content: bool,
    pub pack: Option<MessageId>,
    /// How many of its packs it had before.
    pub earlier_packs: usize,
}

impl DeviceCopy {
    pub fn exists(&self) -> bool {
        self.header.is_some()
    }

    /// Whether it is in records of its own.
    pub fn is_loose(&self) -> bool {
        self.exists() && self.packs.is_empty()
    }
}
