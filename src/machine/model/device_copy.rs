//! How much of one message the journal holds.

use super::header::Header;

#[derive(Clone, Debug, Default)]
pub struct DeviceCopy {
    /// As last committed.
    pub header: Option<Header>,
    /// How many records of edits follow its content.
    pub edits: u32,
    pub bytes: usize,
    /// It was removed to make room, and is not to be written again while the store has it.
    pub is_trimmed: bool,
    pub writing: Option<Box<Uncommitted>>,
    /// A write that was given up may have changed the header all the same.
    pub is_in_doubt: bool,
}

/// What the write that is under way has of the message.
#[derive(Clone, Debug)]
pub struct Uncommitted {
    pub header: Header,
    pub has_content: bool,
}

impl DeviceCopy {
    pub fn exists(&self) -> bool {
        self.header.is_some()
    }
}
