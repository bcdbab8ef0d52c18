//! Messages that the store once held, and no longer shows.
//!
//! A row may have been deleted elsewhere or lost, and a read cannot tell which. So its message is
//! kept, and is written back only if the user asks. Only the server's word erases it.

use super::{Custody, Hold, Stage};
use crate::machine::env::Env;
use crate::machine::message::{Message, Place};
use crate::machine::thread::Thread;
use crate::machine::time::DAY_MS;
use crate::machine::{Code, Failure, Millis, NoticeKind};

const KEPT_MS: Millis = 30 * DAY_MS;

impl Message {
    /// Whether it belongs in the snapshot's `missing`.
    pub(in crate::machine) fn is_missing(&self) -> bool {
        self.header.place == Place::Missing && self.is_only_here()
    }

    /// Has it looked for again, and not written.
    fn unconfirm(&mut self, env: &Env) {
        let custody = &mut self.header.custody;
        *custody = Custody {
            since: env.now,
            hold: Some(Hold::UntilRetry),
            was_confirmed: true,
            offered: true,
            written: custody.written,
            // A server may refuse the id of a row that it has deleted.
            may_rename: true,
            ..Custody::default()
        };
        self.enter(Stage::Looking);
    }

    /// Whether the store had all that there is to know of it.
    fn is_mere_copy(&self) -> bool {
        let header = &self.header;
        let was_stored = self.is_confirmed() || self.is_borrowed() || header.custody.was_confirmed;
        let has_more =
            !header.local_only.is_empty() || header.version.is_some() || self.has_unsent_result();
        self.is_on_line() && was_stored && !has_more
    }
}

impl Thread {
    /// The row of a confirmed message is absent.
    pub(super) fn lose_row(&mut self, env: &mut Env, index: usize) {
        let message = &mut self.tree[index];
        message.effort.search = None;
        // An expired session or a swallowed error looks just like a thread with no rows.
        if self.reading.was_empty && message.is_visible() {
            message.unconfirm(env);
            let reason = "The history came back empty, so the server may have lost this message.";
            return self.flag_unsaved(env, index, &Failure::new(Code::NotStored, reason));
        }
        if message.is_visible() {
            env.notify(NoticeKind::Vanished, &self.id, Some(message.id()), None);
        }
        (message.header.place, message.header.missing_since) = (Place::Missing, Some(env.now.wall));
    }

    /// Reads that had no rows at all are no evidence against any one row.
    pub(in crate::machine) fn forget_misses(&mut self) {
        for message in self.tree.awake_mut().iter_mut().filter(|it| it.is_in_doubt()) {
            message.effort.search = None;
        }
    }

    pub(in crate::machine) fn missing_index(&self, id: &str) -> Option<usize> {
        self.tree.iter().rposition(|it| it.is_missing() && it.id() == id)
    }

    /// Puts a missing message back, with the prompt that it answers, and saves both again.
    pub(in crate::machine) fn restore(&mut self, env: &Env, index: usize) {
        for index in self.prompt_of(index).into_iter().chain([index]) {
            let message = &mut self.tree[index];
            if message.header.place == Place::Missing {
                (message.header.place, message.header.missing_since) = (Place::Line, None);
                message.unconfirm(env);
            }
        }
        self.retry_saving(env, index);
    }

    pub(in crate::machine) fn expire_missing(&mut self, env: &Env) {
        let mut expired = Vec::new();
        for message in self.tree.awake_mut() {
            // An earlier release did not note when.
            if message.header.place == Place::Missing
                && let since = *message.header.missing_since.get_or_insert(env.now.wall)
                && env.now.wall.saturating_sub(since) >= KEPT_MS
            {
                expired.push(message.id().to_owned());
            }
        }
        expired.iter().for_each(|id| self.tree.remove(id));
    }

    /// The server says that the thread is gone, or is not this user's to read.
    pub(in crate::machine) fn revoke(&mut self, env: &mut Env, failure: &Failure) {
        // Some servers say so of a thread that does not exist yet, which must still be startable.
        let was_stored = |it: &Message| it.is_confirmed() || it.is_mere_copy();
        self.is_revoked |= failure.code == Code::Gone || self.tree.iter().any(was_stored);
        if !self.is_revoked {
            return;
        }
        self.recall_calls(env);
        for message in self.tree.split_off(0) {
            match message.is_mere_copy() {
                true => self.tree.dropped.push(message.id().to_owned()),
                false => self.tree.push(message),
            }
        }
        self.reading.forget_rows();
        self.reading.metadata = None;
        for index in 0..self.tree.len() {
            let message = &mut self.tree[index];
            if message.is_confirmed() && message.is_on_line() {
                message.unconfirm(env);
            }
            if matches!(message.stage(), Stage::Looking | Stage::WriteDue) {
                let hold =
                    if failure.code == Code::Gone { Hold::UntilRetry } else { Hold::UntilWake };
                message.header.custody.hold.get_or_insert(hold);
                message.rest();
                self.flag_unsaved(env, index, failure);
            }
        }
    }

    /// Whether no turn may start and nothing may be saved, for now.
    pub(in crate::machine) fn is_closed_to_writes(&self) -> bool {
        self.is_revoked || self.refusal.is_some() || self.deletion_errand().is_some()
    }
}
