//! Deleting a whole thread, and using its id again.
//!
//! A deletion ends all work, and for a while reads are not believed, as they may be older than it.
//! Once it has settled the id is free: rows that the store has are shown, and a prompt is sent.

use serde::{Deserialize, Serialize};

use super::calls::Purpose;
use super::env::Env;
use super::errands::{Errand, Task};
use super::journal::Work;
use super::reading::Reach;
use super::removal::trace_of;
use super::rows::{Page, Row};
use super::thread::Thread;
use super::{Code, Failure, Millis, Moment, RecordKey};
use crate::content::{Role, UiMessage};

/// How many of a deleted thread's last prompts are remembered.
const PROMPTS_REMEMBERED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deletions {
    /// Lets a tab see that the thread was deleted, even if it has been begun again since.
    count: u32,
    /// When the user asked for the last, on the wall clock.
    #[serde(default)]
    at: Millis,
    /// Until when reads are not believed, on the wall clock.
    settles_at: Millis,
    /// Traces of the last prompts that were deleted. A read that has one is older than the deletion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    prompts: Vec<i64>,
}

impl Deletions {
    pub fn count(&self) -> u32 {
        self.count
    }

    /// A tab that has not read the journal counts only its own.
    pub fn is_later_than(&self, other: &Self, has_all: bool) -> bool {
        if has_all { self.count > other.count } else { self.count > 0 && self.at != other.at }
    }

    pub fn backdate(&mut self, asked: Moment) {
        self.at = asked.wall;
    }

    /// Whether the user deleted the thread just after asking for something, in a tab that had seen
    /// this many deletions. A longer gap is a clock that was set back.
    pub fn have_overtaken(&self, env: &Env, seen: u32, asked: Moment) -> bool {
        let gap = self.at.saturating_sub(asked.wall);
        seen < self.count && (0..2 * env.config.settings.takeover_ms).contains(&gap)
    }

    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

/// The text counts too, as a store may give an id out again.
fn trace_of_row(id: &str, content: &UiMessage) -> i64 {
    trace_of(&[id, &content.text_without_whitespace()].concat())
}

fn longest_settling_ms(env: &Env) -> Millis {
    env.config.settings.longest_turn_ms.max(env.config.sure_absence_ms())
}

impl Thread {
    pub(super) fn delete(&mut self, env: &mut Env) -> Result<(), Failure> {
        let has_store = env.config.facts.has_store();
        if has_store && !env.config.can.delete_thread {
            return Err(Failure::new(Code::Unsupported, "The backend cannot delete a thread."));
        }
        // The save at the end of a turn may bring the thread back, and nobody wants that shown.
        let wait = match self.has_started_turn() {
            true => longest_settling_ms(env),
            false => env.config.sure_absence_ms(),
        };
        self.recall_calls(env);
        self.stop_turns(env, &|_| true);
        let prompts = self.tree.iter().rev().filter(|it| !it.is_reply()).take(PROMPTS_REMEMBERED);
        let prompts = prompts.map(|it| trace_of_row(it.store_id(), &it.body)).collect();
        self.begin_deletion(env, wait);
        if has_store {
            self.deletions.prompts = prompts;
            self.add_errand(env, Task::DeleteThread);
        }
        Ok(())
    }

    /// The host deletes the thread by its own means, so nothing more is asked of the server.
    pub(super) fn forget(&mut self, env: &mut Env) {
        let settings = &env.config.settings;
        let wait = if self.has_started_turn() {
            settings.longest_turn_ms
        } else {
            settings.absent_span_ms
        };
        self.begin_deletion(env, wait);
        self.errands.retain(|errand| errand.task == Task::DeleteThread);
        self.hang_up_on(env, |purpose| matches!(purpose, Purpose::Save { .. } | Purpose::Start));
    }

    fn begin_deletion(&mut self, env: &mut Env, wait: Millis) {
        let count = self.deletions.count.saturating_add(1);
        let settles_at = env.now.wall.saturating_add(wait);
        self.deletions = Deletions { count, at: env.now.wall, settles_at, prompts: Vec::new() };
        self.empty(env);
    }

    pub(super) fn empty(&mut self, env: &mut Env) {
        self.recall_calls(env);
        self.retire_turns(env, &|_| true);
        self.call_off_scout(env);
        self.call_off_read(env);
        let messages = self.tree.split_off(0);
        // Their last events may come after the thread has been begun again.
        let keys = messages.iter().filter_map(|message| message.header.turn_key.clone());
        keys.for_each(|key| self.pushes.remember_ended(key));
        self.tree.dropped.extend(messages.iter().map(|message| message.id().to_owned()));
        for id in self.journal.take_unreadable() {
            self.inbox.spent.push(RecordKey::inbox(&id));
            self.tree.dropped.push(id);
        }
        (self.error, self.title) = (None, None);
        self.reading.forget_rows();
        (self.is_deleted, self.is_revoked) = (true, false);
    }

    pub(super) fn deletion_errand(&self) -> Option<&Errand> {
        self.errands.iter().find(|errand| errand.task == Task::DeleteThread)
    }

    /// Whether a read could show rows that are about to go, or have just gone.
    pub(super) fn is_settling(&self, env: &Env) -> bool {
        let is_recent = env.now.wall < self.deletions.settles_at;
        self.is_deleted && (is_recent || self.deletion_errand().is_some())
    }

    /// The server has deleted the thread, and its caches have yet to hear of it.
    pub(super) fn deletion_acknowledged(&mut self, env: &Env) {
        let settles_at = env.now.wall.saturating_add(env.config.sure_absence_ms());
        self.deletions.settles_at = self.deletions.settles_at.max(settles_at);
    }

    /// Takes what is left of the deleted thread off a page, once its id is in use again.
    pub(super) fn drop_deleted_rows(&self, env: &Env, page: &mut Page) {
        let is_deleted = |Row { content, .. }: &Row| {
            self.deletions.prompts.contains(&trace_of_row(&content.id, content))
                && self.tree.iter().all(|it| it.body.text() != content.text())
        };
        if env.now.wall < self.deletions.settles_at
            && let Some(last) = page.rows.iter().rposition(is_deleted)
        {
            let replies =
                page.rows[last + 1..].iter().take_while(|it| it.content.role != Role::User);
            page.rows.drain(..=last + replies.count());
            (page.says_older, page.total) = (Some(false), None);
        }
    }

    /// The deletion may have failed, so a thread that is still on screen is read once it settles.
    pub(super) fn advance_deletion(&mut self, env: &mut Env) {
        // The clock may have been set back since.
        let latest = env.now.wall.saturating_add(longest_settling_ms(env));
        self.deletions.settles_at = self.deletions.settles_at.min(latest);
        let settles_at = self.deletions.settles_at;
        if settles_at <= env.now.wall {
            self.deletions.prompts.clear();
        }
        let is_awaited = self.is_deleted && self.is_attended && env.config.facts.has_store();
        if is_awaited
            && settles_at > 0
            && self.deletion_errand().is_none()
            && env.reached(env.now.steady.saturating_add(settles_at.saturating_sub(env.now.wall)))
        {
            self.deletions.settles_at = 0;
            self.reading.request(env, Reach::Recent);
        }
    }

    /// The host knows that its own deletion has ended, one way or the other.
    pub(super) fn end_settling(&mut self, env: &Env) {
        let left = self.deletions.settles_at.saturating_sub(env.now.wall);
        if left <= env.config.settings.absent_span_ms {
            self.deletions.settles_at = 0;
        }
    }

    /// The user has put something into the thread. A deletion that is still to be sent goes first.
    pub(super) fn begin_again(&mut self, env: &Env) {
        if std::mem::take(&mut self.is_deleted) {
            self.wake_errands(env);
        }
    }

    /// Another tab has deleted the thread, and could not say so in the journal.
    pub(super) fn repeat_deletion(&mut self, env: &mut Env, theirs: &Work) {
        self.empty(env);
        let count = self.deletions.count.saturating_add(1);
        self.deletions = Deletions { count, ..theirs.deletions.clone() };
    }
}
