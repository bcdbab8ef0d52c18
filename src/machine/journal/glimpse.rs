//! The end of a long thread, on screen while the rest loads.
//!
//! It is only looked at. Nothing is decided from a part of the journal, so the load works as if
//! there had been no glimpse.

use super::Record;
use super::read::Findings;
use crate::machine::env::Env;
use crate::machine::message::{Message, Origin};
use crate::machine::thread::Thread;

/// How many messages a glimpse has, which is more than a screen holds.
pub const GLIMPSE_LENGTH: u32 = 30;

/// A thread with no more messages than this loads too quickly to gain from one.
pub const LONGEST_UNGLIMPSED: u32 = 200;

impl Thread {
    pub(in crate::machine) fn journal_glimpsed(&mut self, env: &Env, records: &[Record]) {
        self.view.glimpse.clear();
        for (_, entry) in Findings::of(records, None, env.now).entries {
            self.view.glimpse.extend(entry.into_message(env).filter(Message::is_visible));
        }
    }

    /// A new prompt goes after the glimpse. Anything else may be among its messages.
    pub(in crate::machine) fn has_outgrown_glimpse(&self) -> bool {
        let is_glimpsed = |id: &str| self.view.glimpse.iter().any(|it| it.id() == id);
        let is_new = |it: &Message| it.header.origin == Origin::Own && !is_glimpsed(it.id());
        self.journal.is_loaded || self.is_deleted || !self.tree.iter().all(is_new)
    }
}
