//! The way of one message from this device into the store.
//!
//! A finished message is either written at once, or first looked for because the server should
//! have stored it. Every write is followed by a search, and only a search confirms. When a search
//! finds the row absent, the message is written again, or shown as unsaved if we may not write.

mod missing;
mod outbox;
mod search;

use serde::{Deserialize, Serialize};

use super::branches::{Choice, ids_of};
use super::calls::Purpose;
use super::commands::invalid;
use super::env::Env;
use super::inspection::{Inspection, Next, Step, Wait};
use super::message::{Message, Origin};
use super::reading::Reach;
use super::thread::Thread;
use super::{Failure, Millis, Moment, NoticeKind, SaveState, SavedBy};
pub use search::{Search, Shortfall};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// Its turn is not over.
    #[default]
    Waiting,
    Looking,
    WriteDue,
    Writing,
    Confirmed,
    /// Not confirmed, and nothing is being done about it. Any read can still confirm it.
    Resting,
    /// The device is the store.
    OnDevice,
    /// Removed on purpose.
    Released,
}

/// Why writing has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hold {
    UntilWake,
    UntilRetry,
}

/// What is known of a save that may insert, which decides whether another may follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Insert {
    /// A row may be there that reads do not show yet.
    #[default]
    InDoubt,
    /// The last one failed for certain, or the user has asked for another.
    Allowed,
    Acknowledged,
}

impl Insert {
    fn is_in_doubt(&self) -> bool {
        *self == Self::InDoubt
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Custody {
    pub stage: Stage,
    pub since: Moment,
    pub failures: u32,
    pub hold: Option<Hold>,
    pub is_unsaved: bool,
    pub reason: Option<String>,
    /// The server has been sent this message, in a write or in a turn's history.
    pub offered: bool,
    /// It has been offered, and no read has yet shown which rows were already there.
    pub blind: bool,
    pub written: bool,
    /// The server may still be generating, so a write of ours could get in the way of its own.
    pub patient: bool,
    /// A turn that failed or was left running may erase its row. If it goes, it was lost, not deleted.
    pub guarded: bool,
    /// A failed regeneration gave it back, so a refusal of its id is answered with a new id.
    pub may_rename: bool,
    /// The user asked for a write, which overrules `savedBy`.
    pub forced: bool,
    #[serde(default, skip_serializing_if = "Insert::is_in_doubt")]
    pub insert: Insert,
    /// When its row was first missed since its last save, on the wall clock, which all tabs share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_since: Option<Millis>,
    /// A read once held it, and later ones do not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_confirmed: bool,
    /// The user has settled for whatever the store has of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_accepted: bool,
    /// Its row shares no id or turn key with it, and so may be another message's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_matched_by_place: bool,
    /// It is shown ahead of its row's place in the store, to keep a turn together.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_moved: bool,
}

/// The part of custody that is rebuilt by reading, and so is not journaled.
#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub search: Option<Search>,
    /// The ids of its rows, when it was last seen in the store.
    pub rows: Vec<String>,
    /// The segments that were seen in the store, or acknowledged since the last search.
    pub placed_segments: Vec<usize>,
    pub is_partial: bool,
    pub was_absent: bool,
    /// Of a version that is not shown: the last read to reach its place had no row of it.
    pub is_rowless: bool,
    pub is_acknowledged: bool,
    pub is_swept: bool,
    /// Why it was last flagged as unsaved.
    pub failure: Option<Failure>,
    has_written: bool,
    write_at: Millis,
    pub write_after_read: u32,
}

impl Custody {
    /// For a message of which only the content is known.
    pub(super) fn in_doubt(env: &Env) -> Self {
        let stage = if env.config.facts.has_store() { Stage::Looking } else { Stage::OnDevice };
        let (hold, since) = (Some(Hold::UntilRetry), env.now);
        let reason = Some("Its record on the device was damaged.".to_owned());
        Self {
            stage,
            since,
            hold,
            reason,
            is_unsaved: true,
            offered: true,
            written: true,
            ..Self::default()
        }
    }
}

impl Message {
    pub(super) fn has_work(&self) -> bool {
        match self.stage() {
            Stage::Waiting => self.header.unsent.is_none(),
            Stage::Looking | Stage::Writing => true,
            Stage::WriteDue => self.is_on_line(),
            Stage::Resting => {
                self.is_on_line() && self.header.custody.hold == Some(Hold::UntilWake)
            }
            _ => false,
        }
    }

    /// It came to rest while nothing was owed, being blank or unsent, and that has changed.
    fn is_overlooked(&self) -> bool {
        let is_flagged = self.header.custody.is_unsaved || self.header.unsent.is_some();
        self.stage() == Stage::Resting && self.is_visible() && !is_flagged
    }

    /// Whether the store has it, or has said so and not yet been shown to be wrong.
    pub(super) fn is_delivered(&self) -> bool {
        matches!(self.stage(), Stage::Confirmed | Stage::OnDevice | Stage::Released)
            || self.effort.is_acknowledged
    }

    pub(super) fn may_write(&self, env: &Env) -> bool {
        let header = &self.header;
        let keeping = env.config.facts.keeping(self.body.role);
        // Without an id that all agree on, a second writer would make a second row.
        let has_shared_id = header.server_id.is_some() || !self.is_reply();
        let is_ours_to_write = match keeping.saved_by {
            SavedBy::Device => return false,
            SavedBy::Client => has_shared_id || header.origin == Origin::Own,
            SavedBy::Both => has_shared_id || !keeping.idempotent,
            SavedBy::Server => false,
        };
        (is_ours_to_write || header.custody.forced)
            && env.config.can.save_message
            && header.custody.hold.is_none()
            && !header.is_refused
            && self.is_visible()
    }

    /// Whether a write can go out without a search to show that it would not be a second one.
    pub(super) fn may_write_unchecked(&self, env: &Env) -> bool {
        let is_safe = env.config.facts.keeping(self.body.role).idempotent;
        // Another device may be saving a reply that this one only watched.
        let is_first = !self.header.custody.written && self.header.origin == Origin::Own;
        self.may_write(env) && (is_safe || is_first)
    }

    pub(super) fn enter(&mut self, stage: Stage) {
        self.header.custody.stage = stage;
        self.effort.search = None;
    }

    /// Forgets how far it had come, because its content is about to change or be sent anew.
    pub(super) fn restart_custody(&mut self) {
        let Custody { offered, blind, written, insert, .. } = self.header.custody;
        self.header.custody = Custody { offered, blind, written, insert, ..Custody::default() };
        self.effort = Effort::default();
    }

    /// Checks that a version which has come back is still in the store.
    pub(super) fn guard(&mut self, env: &Env) {
        let custody = &mut self.header.custody;
        match custody.stage {
            Stage::Waiting | Stage::OnDevice | Stage::Released => return,
            stage => custody.guarded |= stage == Stage::Confirmed,
        }
        (custody.since, custody.may_rename) = (env.now, true);
        self.effort = Effort::default();
        self.enter(Stage::Looking);
    }

    /// Picks up from another page, when the fate of a write under way is unknown.
    pub(super) fn restore_custody(&mut self, env: &Env) {
        let has_store = env.config.facts.has_store();
        let stage = match self.stage() {
            stage @ (Stage::Waiting | Stage::Released) => stage,
            _ if !has_store && !self.is_placeholder() => Stage::OnDevice,
            _ if !has_store => Stage::Resting,
            // The host has gained a store since, and this text is not in it.
            Stage::OnDevice => {
                self.header.custody.since = env.now;
                Stage::Looking
            }
            Stage::WriteDue | Stage::Writing if self.may_write_unchecked(env) => Stage::WriteDue,
            Stage::WriteDue | Stage::Writing => Stage::Looking,
            // Its row may have been missed already, which must not be forgotten.
            Stage::Confirmed => return,
            stage => stage,
        };
        self.enter(stage);
    }

    fn begin_custody(&mut self, env: &Env, is_revoked: bool) {
        if self.header.custody.since.wall == 0 {
            self.header.custody.since = env.now;
        }
        let keeping = env.config.facts.keeping(self.body.role);
        self.header.custody.patient |= self.header.origin == Origin::Watched && !keeping.idempotent;
        self.enter(match keeping.saved_by {
            SavedBy::Device if self.is_placeholder() => Stage::Resting,
            SavedBy::Device => Stage::OnDevice,
            SavedBy::Client if self.may_write_unchecked(env) && !is_revoked => Stage::WriteDue,
            _ => Stage::Looking,
        });
    }
}

impl Thread {
    pub(super) fn advance_custody(&mut self, env: &mut Env) {
        for index in self.tree.awake_range() {
            self.tree[index].header.custody.blind &= !self.reading.has_succeeded(1);
            if self.tree[index].is_overlooked() {
                self.tree[index].enter(Stage::Waiting);
            }
            if self.tree[index].stage() == Stage::Waiting
                && self.is_free_of_turns(env, index)
                && !self.is_too_soon_to_append(env, index)
            {
                self.tree[index].begin_custody(env, self.is_revoked);
            }
            let is_its_save = |it: &Purpose| it.saves(self.tree[index].id());
            if self.tree[index].stage() == Stage::Writing && !self.is_calling(is_its_save) {
                // Another tab began this write.
                self.tree[index].restore_custody(env);
            }
        }
        let is_spent = |it: &Message| {
            it.stage() == Stage::Resting && it.is_placeholder() && !self.is_being_fed(it.id())
        };
        ids_of(self.tree.awake(), &is_spent).iter().for_each(|id| self.tree.remove(id));
    }

    /// Gives each message that ran out of attempts one more.
    pub(super) fn wake_custody(&mut self, env: &Env) {
        for message in self.tree.iter_mut() {
            message.effort.write_at = 0;
            let custody = &mut message.header.custody;
            if custody.hold.take_if(|hold| *hold == Hold::UntilWake).is_some() {
                custody.failures = custody.failures.min(env.config.settings.max_attempts - 1);
                let has_failed_write = custody.written && message.may_write_unchecked(env);
                message.enter(if has_failed_write { Stage::WriteDue } else { Stage::Looking });
                message.effort.write_after_read = self.reading.request(env, Default::default());
            }
        }
    }

    /// The user's retry, for a message and for the prompt that it depends on.
    pub(super) fn retry_saving(&mut self, env: &Env, index: usize) {
        for index in self.prompt_of(index).into_iter().chain([index]) {
            let message = &mut self.tree[index];
            if !matches!(message.stage(), Stage::Looking | Stage::WriteDue | Stage::Resting) {
                continue;
            }
            if message.header.choice == Choice::Deferred {
                message.header.choice = Choice::Storing;
            }
            message.header.custody = Custody {
                since: env.now,
                forced: true,
                insert: Insert::Allowed,
                failures: 0,
                hold: None,
                reason: None,
                is_unsaved: false,
                is_accepted: false,
                patient: false,
                ..message.header.custody
            };
            message.effort.is_acknowledged = false;
            message.effort.write_at = 0;
            message.effort.write_after_read = self.reading.request(env, Default::default());
            // The server may have stored it under an id of its own, where no read has yet looked.
            let may_be_there = env.config.facts.keeping(message.body.role).server_writes()
                && message.header.server_id.is_none()
                && !message.effort.was_absent;
            let can_write = message.may_write_unchecked(env) && !may_be_there;
            message.enter(if can_write { Stage::WriteDue } else { Stage::Looking });
        }
    }

    /// The user settles for what the store has of a message. Returns the read that fetches that.
    pub(super) fn accept(&mut self, env: &Env, index: usize) -> Result<u32, Failure> {
        let message = &mut self.tree[index];
        if message.stage() == Stage::Waiting && message.header.unsent.is_none() {
            return Err(invalid("This message cannot be accepted until its turn has ended."));
        }
        if message.is_confirmed() && message.header.unsent.is_none() {
            return Ok(0);
        }
        if matches!(message.stage(), Stage::Looking | Stage::WriteDue | Stage::Writing) {
            message.enter(Stage::Resting);
        }
        let custody = &mut message.header.custody;
        (custody.is_accepted, custody.is_unsaved) = (true, true);
        custody.hold = Some(Hold::UntilRetry);
        self.reading.retry_now();
        Ok(self.reading.request(env, Reach::Loaded))
    }

    /// The server has acknowledged a stop, so it will store nothing later than it has by now.
    pub(super) fn end_patience<'a>(&mut self, ids: impl Iterator<Item = &'a String>) {
        self.abandoned_at = None;
        for id in ids {
            if let Some(message) = self.tree.find_mut(id) {
                message.header.custody.patient = false;
                message.effort.search = None;
            }
        }
    }

    pub(super) fn inspect_custody(&self, inspection: &mut Inspection, message: &Message) {
        let (custody, effort) = (&message.header.custody, &message.effort);
        let after_read = |time: Millis| Next::At(time.max(self.reading.due));
        let (step, next) = match custody.stage {
            _ if custody.is_accepted => return,
            _ if message.header.unsent.is_some() => (Step::Unsaved, Next::After(Wait::User)),
            Stage::OnDevice => match self.journal.save_state(message, inspection.env).0 {
                SaveState::Confirmed => (Step::Confirmed, Next::Unscheduled),
                _ => (Step::Preview, Next::Unscheduled),
            },
            Stage::Waiting => (Step::Preview, Next::Unscheduled),
            Stage::Confirmed | Stage::Released => (Step::Confirmed, Next::Unscheduled),
            Stage::Writing => (Step::Writing, Next::Unscheduled),
            Stage::WriteDue if self.reading.has_ended(effort.write_after_read) => {
                (Step::Due, Next::At(effort.write_at))
            }
            Stage::WriteDue => (Step::Due, after_read(effort.write_at)),
            Stage::Looking => {
                (Step::Looking, after_read(effort.search.as_ref().map_or(0, |it| it.next)))
            }
            Stage::Resting if custody.hold == Some(Hold::UntilWake) => {
                (Step::Unsaved, Next::After(Wait::Wake))
            }
            Stage::Resting => (Step::Unsaved, Next::After(Wait::User)),
        };
        inspection.add(step, Some(message.id()), custody.failures, next);
    }

    fn prompt_of(&self, index: usize) -> Option<usize> {
        let reply = Some(&self.tree[index]).filter(|message| message.is_reply())?;
        let parent = self.tree.index_of(reply.header.parent.as_ref()?)?;
        (!self.tree[parent].is_reply()).then_some(parent)
    }

    fn flag_unsaved(&mut self, env: &mut Env, index: usize, failure: &Failure) {
        let message = &mut self.tree[index];
        let was_unsaved = std::mem::replace(&mut message.header.custody.is_unsaved, true);
        message.header.custody.reason = Some(failure.message.clone());
        message.effort.failure = Some(failure.clone());
        if !was_unsaved && message.is_visible() {
            env.notify(NoticeKind::Unsaved, &self.id, Some(message.id()), Some(failure));
        }
    }
}
