//! The ways in which keeping a journal fails. When it does so is for each harness to say.

use replykeep::machine::*;

use super::journal::Journal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Disk {
    #[default]
    Works,
    Fails,
    /// A write is committed, and reported as failed.
    RaisesFalseAlarm,
    /// It has no room for any write.
    Full,
    /// No write may grow the journal past this many bytes.
    Quota(usize),
}

impl Disk {
    pub fn write(self, journal: &mut Journal, thread: &str, write: Write) -> Written {
        match self {
            Self::Fails => return Written::Failed(broken()),
            _ if !journal.accepts(thread, &write) => return Written::Refused,
            Self::Full => return Written::NoRoom(broken()),
            Self::Quota(quota) => {
                // The browser layer tries these alone when the whole is refused.
                journal.write(thread, write.removals());
                let before = journal.clone();
                journal.write(thread, write);
                if journal.bytes() > quota.max(before.bytes()) {
                    *journal = before;
                    return Written::NoRoom(broken());
                }
            }
            Self::Works | Self::RaisesFalseAlarm => journal.write(thread, write),
        }
        if self == Self::RaisesFalseAlarm { Written::Failed(broken()) } else { Written::Committed }
    }
}

pub fn broken() -> Failure {
    Failure::new(Code::Storage, "The storage failed.")
}
