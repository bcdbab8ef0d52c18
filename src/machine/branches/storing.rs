//! Bringing the store into line with the versions that the user has chosen.

use serde::{Deserialize, Serialize};

use crate::machine::custody::{Custody, Effort, Hold, Insert, Stage};
use crate::machine::env::Env;
use crate::machine::errands::Errand;
use crate::machine::message::{Message, Place};
use crate::machine::reading::{Reach, Reading};
use crate::machine::thread::Thread;

const ONLY_HERE: &str = "This version is only on this device until the next message is sent.";
const NOT_TAKEN: &str = "The server has not stored this version, so it is only on this device.";

/// How far a message that came back to the line has come on its way back into the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Choice {
    #[default]
    Unchosen,
    Deferred,
    Storing,
    Stored,
}

impl Choice {
    pub fn is_unchosen(&self) -> bool {
        *self == Self::Unchosen
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Deferred | Self::Storing)
    }
}

impl Message {
    /// Puts it on the line. The store may have it or not, and is not written to for now.
    pub(in crate::machine) fn choose(&mut self, env: &Env) {
        self.header.place = Place::Line;
        self.lay_to_rest();
        let is_nowhere = self.header.unsent.is_some() && self.stage() == Stage::Waiting;
        if is_nowhere || self.stage() == Stage::Released {
            return;
        }
        if !env.config.facts.has_store() {
            self.header.choice = Choice::Stored;
            return self.enter(Stage::OnDevice);
        }
        self.header.choice = Choice::Deferred;
        self.effort = Effort::default();
        self.look_anew(env);
        self.header.custody.hold = Some(Hold::UntilRetry);
    }

    fn look_anew(&mut self, env: &Env) {
        let stage = if self.is_confirmed() { Stage::Confirmed } else { Stage::Looking };
        self.header.custody = Custody {
            stage: if self.header.choice == Choice::Deferred { Stage::Looking } else { stage },
            since: env.now,
            offered: true,
            written: true,
            guarded: true,
            may_rename: true,
            insert: Insert::Allowed,
            ..Custody::default()
        };
    }

    /// Its row is absent, as is only to be expected.
    pub(in crate::machine) fn await_next_send(&mut self) {
        let reason = if self.header.choice == Choice::Deferred { ONLY_HERE } else { NOT_TAKEN };
        let custody = &mut self.header.custody;
        (custody.is_unsaved, custody.reason) = (true, Some(reason.to_owned()));
        self.enter(Stage::Resting);
    }

    pub(in crate::machine) fn store_again(&mut self, env: &Env, reading: &mut Reading) {
        self.header.choice = Choice::Storing;
        if self.is_streaming() {
            return;
        }
        self.look_anew(env);
        match self.stage() {
            Stage::Confirmed => {}
            // The history of the next turn carries it, which may be enough.
            _ if !self.may_write(env) => self.await_next_send(),
            _ if self.may_write_unchecked(env) => {
                self.enter(Stage::WriteDue);
                self.effort.write_after_read = reading.request(env, Reach::Loaded);
            }
            _ => self.enter(Stage::Looking),
        }
    }

    /// A reply that has come back is saved only once it is found absent. The store may still have
    /// it in segments or steps, which a save would not overwrite.
    pub(super) fn store_chosen(&mut self, env: &Env, reading: &mut Reading) {
        let may_have_rows = self.is_reply() && self.stage() == Stage::Looking;
        self.store_again(env, reading);
        if may_have_rows && self.stage() == Stage::WriteDue {
            self.enter(Stage::Looking);
        }
    }
}

impl Thread {
    /// Brings the store into line once a turn, or the user's retry, asks for that.
    pub(in crate::machine) fn advance_choices(&mut self, env: &Env) {
        let is_chosen = |it: &&mut Message| it.is_on_line() && it.header.choice.is_under_way();
        let is_asked = self.has_waiting_turn()
            || self
                .tree
                .awake()
                .iter()
                .any(|it| it.is_on_line() && it.header.choice == Choice::Storing);
        if !is_asked {
            return;
        }
        let mut is_done = true;
        for message in self.tree.awake_mut().iter_mut().filter(is_chosen) {
            if std::mem::replace(&mut message.header.choice, Choice::Storing) == Choice::Deferred {
                message.store_chosen(env, &mut self.reading);
            }
            let is_busy =
                matches!(message.stage(), Stage::Looking | Stage::WriteDue | Stage::Writing);
            is_done &= !is_busy || message.header.custody.is_unsaved;
            self.is_changing_line = true;
        }
        if is_done {
            self.tree
                .awake_mut()
                .iter_mut()
                .filter(is_chosen)
                .for_each(|it| it.header.choice = Choice::Stored);
            self.sweep_rows(env);
            self.is_changing_line &= self.errands.iter().any(Errand::is_deleting);
        }
    }
}
