//! Whether the thread is there to be used: it may be deleted, denied or another backend's.
//!
//! A deletion ends all work, and for a while reads are not believed, as they may be older than it.
//! Once it has settled the id is free: rows that the store has are shown, and a prompt is sent.

use serde::{Deserialize, Serialize};

use crate::content::{IntoList, Role, UiMessage};
use crate::machine::env::Env;
use crate::machine::model::{Message, fingerprint_of};
use crate::machine::protocol::{Failure, Millis, Moment};
use crate::machine::rows::{Page, Row};

/// How many of a deleted thread's last prompts are remembered.
const PROMPTS_REMEMBERED: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Access {
    is_deleted: bool,
    deletions: Deletions,
    /// Whether the server has denied a read, and none has succeeded since.
    is_revoked: bool,
    /// Why this only stands in for the thread, which the device holds for another backend.
    refusal: Option<Failure>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deletions {
    /// Lets a tab see that the thread was deleted, even if it has been begun again since.
    count: u32,
    /// When the user asked for the last, on the wall clock.
    #[serde(default)]
    at: Millis,
    /// Until when reads are not believed, on the wall clock.
    settles_at: Millis,
    /// Fingerprints of the last prompts that were deleted. A read that has one is older than the deletion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    prompts: Vec<i64>,
    /// A fingerprint of the words of the last one that a read had held.
    #[serde(skip_serializing_if = "Option::is_none")]
    stored: Option<i64>,
}

impl Deletions {
    pub fn count(&self) -> u32 {
        self.count
    }

    /// A tab that has not read the journal counts only its own.
    pub fn is_later_than(&self, other: &Self, has_all: bool) -> bool {
        if has_all { self.count > other.count } else { self.count > 0 && self.at != other.at }
    }

    /// Whether the user deleted the thread just after asking for something, in a tab that had seen
    /// this many deletions. A longer gap is a clock that was set back.
    pub fn have_overtaken(&self, env: &Env, seen: u32, asked: Moment) -> bool {
        let gap = self.at.saturating_sub(asked.wall);
        seen < self.count && (0..2 * env.settings().takeover_ms).contains(&gap)
    }

    pub fn is_none(&self) -> bool {
        self.count == 0 && self.settles_at == 0
    }
}

/// The text counts too, as a store may give an id out again.
fn fingerprint_of_row(id: &str, content: &UiMessage) -> i64 {
    fingerprint_of(&[id, &content.text_without_whitespace()].concat())
}

pub fn longest_settling_ms(env: &Env) -> Millis {
    env.settings().longest_turn_ms.max(env.policy().sure_absence_ms)
}

impl Access {
    pub fn is_deleted(&self) -> bool {
        self.is_deleted
    }

    pub fn deletions(&self) -> &Deletions {
        &self.deletions
    }

    pub fn is_revoked(&self) -> bool {
        self.is_revoked
    }

    pub fn set_revoked(&mut self, is_revoked: bool) {
        self.is_revoked = is_revoked;
    }

    pub fn refusal(&self) -> Option<&Failure> {
        self.refusal.as_ref()
    }

    pub fn refuse(&mut self, refusal: Failure) {
        self.refusal = Some(refusal);
    }

    /// Takes what another tab has recorded.
    pub fn replace(&mut self, is_deleted: bool, is_revoked: bool, deletions: &Deletions) {
        self.is_deleted = is_deleted;
        self.is_revoked = is_revoked;
        self.deletions = deletions.clone();
    }

    /// Reads are not believed for the next `wait`, nor while they have any of these prompts.
    pub fn delete(&mut self, env: &Env, wait: Millis, messages: &[Message]) {
        let prompts =
            messages.iter().rev().filter(|message| !message.is_reply()).take(PROMPTS_REMEMBERED);
        let stored = messages
            .iter()
            .rfind(|message| !message.is_reply() && message.is_confirmed() && message.is_on_line());
        self.count_deletion(Deletions {
            count: 0,
            at: env.wall(),
            settles_at: env.wall().saturating_add(wait),
            prompts: prompts
                .map(|prompt| fingerprint_of_row(prompt.store_id(), prompt.body()))
                .into_list(),
            stored: stored.map(|prompt| fingerprint_of_row("", prompt.body())),
        });
    }

    /// Counts a deletion, whatever its own tab has counted.
    pub fn count_deletion(&mut self, deletion: Deletions) {
        self.deletions = Deletions { count: self.deletions.count.saturating_add(1), ..deletion };
        self.is_deleted = true;
        self.is_revoked = false;
    }

    /// The last deletion was asked for at that time, in another tab.
    pub fn backdate_deletion(&mut self, asked: Moment) {
        self.deletions.at = asked.wall;
    }

    /// The thread has something in it again. True if it was deleted until now.
    pub fn undelete(&mut self) -> bool {
        std::mem::take(&mut self.is_deleted)
    }

    /// Whether a read could be older than the last deletion.
    pub fn is_deletion_recent(&self, env: &Env) -> bool {
        env.wall() < self.deletions.settles_at
    }

    /// Whether the store has lost a prompt that it held until the deletion, and has only new ones.
    pub fn is_begun_again(&self, env: &Env, page: &Page) -> bool {
        let is_whole = page.says_older != Some(true) && !page.is_full(env.settings().page_size);
        let is_old = |Row { content, .. }: &Row| {
            self.was_deleted(content)
                || self.deletions.stored == Some(fingerprint_of_row("", content))
        };
        self.deletions.stored.is_some()
            && is_whole
            && page.rows.iter().any(|row| row.content.role == Role::User)
            && !page.rows.iter().any(is_old)
    }

    pub fn was_deleted(&self, row: &UiMessage) -> bool {
        self.deletions.prompts.contains(&fingerprint_of_row(&row.id, row))
    }

    /// The server has deleted the thread, and its caches have yet to hear of it.
    pub fn deletion_acknowledged(&mut self, env: &Env) {
        let settles_at = env.wall().saturating_add(env.policy().sure_absence_ms);
        self.deletions.settles_at = self.deletions.settles_at.max(settles_at);
    }

    /// True, once, when a deletion whose end `is_awaited` has settled.
    pub fn advance_deletion(&mut self, env: &mut Env, is_awaited: bool) -> bool {
        // The clock may have been set back since.
        let settles_at =
            self.deletions.settles_at.min(env.wall().saturating_add(longest_settling_ms(env)));
        if settles_at <= env.wall() {
            self.deletions.prompts.clear();
            self.deletions.stored = None;
        }
        let has_settled = self.is_deleted
            && is_awaited
            && settles_at > 0
            && env.reached(env.steady().saturating_add(settles_at.saturating_sub(env.wall())));
        self.deletions.settles_at = if has_settled { 0 } else { settles_at };
        has_settled
    }

    /// The host knows that its own deletion has ended, one way or the other.
    pub fn end_settling(&mut self, env: &Env) {
        let left = self.deletions.settles_at.saturating_sub(env.wall());
        if left <= env.settings().absent_span_ms {
            self.deletions.settles_at = 0;
        }
    }
}
