//! The versions of a message, and moving between them.
//!
//! The store holds one line of the tree. A switch changes only what is shown. The next turn first
//! writes the chosen line to the store, and then deletes what that replaces.

use serde::{Deserialize, Serialize};

use super::Failure;
use super::commands::invalid;
use super::custody::{Custody, Effort, Hold, Stage};
use super::env::Env;
use super::errands::Errand;
use super::message::{Message, Origin, Place};
use super::reading::Reach;
use super::thread::Thread;
use super::tree::Tree;

const ONLY_HERE: &str = "This version is only on this device until the next message is sent.";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    /// The id that its first version had.
    pub of: String,
    pub number: usize,
    /// What followed it when it last gave way.
    pub tail: Vec<String>,
}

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

impl Tree {
    /// The indexes of a message's versions, oldest first. Empty if it has only one.
    pub fn versions_of(&self, index: usize) -> Vec<usize> {
        let Some(ours) = &self[index].header.version else { return Vec::new() };
        let (mut numbers, mut versions) = (Vec::new(), Vec::new());
        for (other, message) in self.iter().enumerate() {
            let is_offered = other == index
                || (matches!(message.header.place, Place::Aside(_)) && !message.body.is_blank());
            if let Some(it) =
                message.header.version.as_ref().filter(|it| is_offered && it.of == ours.of)
            {
                let place = numbers.iter().filter(|number| **number <= it.number).count();
                numbers.insert(place, it.number);
                versions.insert(place, other);
            }
        }
        versions
    }

    /// Takes these messages off the line, and has the first remember the rest.
    pub fn set_aside(&mut self, ids: &[String], winner: &str) {
        for (nth, id) in ids.iter().enumerate() {
            let Some(old) = self.find_mut(id).filter(|old| old.is_on_line()) else { continue };
            old.header.place = Place::Aside(winner.to_owned());
            (old.effort.search, old.effort.is_swept) = (None, false);
            if nth == 0 {
                let first = || Version { of: id.clone(), ..Version::default() };
                old.header.version.get_or_insert_with(first).tail = ids[1..].to_vec();
            }
        }
    }

    /// Makes the message at `index` the newest version of the first one that it replaces.
    pub fn number_version(&mut self, index: usize) {
        let header = &self[index].header;
        let old = header.replaces.first().and_then(|id| self.find(id)?.header.version.as_ref());
        if let Some(Version { of, .. }) = old.filter(|_| header.version.is_none()) {
            let number =
                self.iter().flat_map(|it| &it.header.version).filter(|it| it.of == *of).count();
            self[index].header.version = Some(Version { of: of.clone(), number, tail: Vec::new() });
        }
    }

    /// The ids of the message at `index`, and of all that is shown after it.
    pub fn line_from(&self, index: usize) -> Vec<String> {
        self[index..].iter().filter(|it| it.is_in_history()).map(|it| it.id().to_owned()).collect()
    }
}

impl Message {
    /// Puts it on the line. The store may have it or not, and is not written to for now.
    pub(super) fn choose(&mut self, env: &Env) {
        self.header.place = Place::Line;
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
            ..Custody::default()
        };
    }

    /// Its row is absent, as is only to be expected.
    pub(super) fn await_next_send(&mut self) {
        let custody = &mut self.header.custody;
        (custody.is_unsaved, custody.reason) = (true, Some(ONLY_HERE.to_owned()));
        self.enter(Stage::Resting);
    }
}

impl Thread {
    pub(super) fn switch_version(
        &mut self,
        env: &mut Env,
        index: usize,
        wanted: usize,
    ) -> Result<(), Failure> {
        let versions = self.tree.versions_of(index);
        let chosen = versions.get(wanted).copied().or((wanted == 0).then_some(index));
        let chosen = chosen.ok_or_else(|| {
            let last = versions.len().max(1) - 1;
            invalid(format!("This message has no version {wanted}. Its last is {last}."))
        })?;
        if chosen == index {
            return Ok(());
        }
        self.check_idle()?;
        self.recall_calls(env);
        self.retire_turns(env, |turn| !turn.is_parked());
        let (leaving, head) = (self.tree.line_from(index), &self.tree[chosen]);
        let mut arriving = vec![head.id().to_owned()];
        arriving.extend(head.header.version.iter().flat_map(|it| it.tail.clone()));
        self.tree.set_aside(&leaving, &arriving[0]);
        for id in &arriving {
            let is_aside = |it: &&mut Message| matches!(it.header.place, Place::Aside(_));
            if let Some(message) = self.tree.find_mut(id).filter(is_aside) {
                message.choose(env);
                self.tree.move_to_end(id);
            }
        }
        self.reading.request(env, Reach::Loaded);
        Ok(())
    }

    pub(super) fn check_idle(&self) -> Result<(), Failure> {
        match self.is_running() {
            true => Err(invalid("This cannot be done while a reply is being generated.")),
            false => Ok(()),
        }
    }

    /// Makes the prompt at the end of the tree a new version of the one at `old`.
    pub(super) fn begin_edit(&mut self, env: &mut Env, old: usize) {
        let (new, replaced) = (self.tree.len() - 1, self.tree.line_from(old));
        let is_in_tail = |id: &String| replaced.contains(id);
        self.recall_calls(env);
        self.stop_turns(env, |turn| {
            is_in_tail(&turn.reply) || turn.prompt.as_ref().is_none_or(is_in_tail)
        });
        let edited = &self.tree[old];
        // On the wire an edit keeps its id, which tells the server where to cut the thread.
        let is_known = edited.header.custody.offered || edited.header.origin != Origin::Own;
        let server_id = (is_known || edited.is_confirmed()).then(|| edited.store_id().to_owned());
        let parent = edited.header.parent.clone();
        let header = &mut self.tree[new].header;
        (header.server_id, header.parent) = (server_id, parent);
        header.replaces = vec![replaced[0].clone()];
        self.extend_edit(new);
    }

    /// An edit replaces all that is shown between the old prompt and itself, however late it came.
    pub(super) fn extend_edit(&mut self, index: usize) {
        let Some(old) =
            self.tree[index].header.replaces.first().and_then(|id| self.tree.index_of(id))
        else {
            return;
        };
        let later = (old + 1..index).map(|it| &self.tree[it]).filter(|it| it.is_in_history());
        let later: Vec<String> = later.map(|it| it.id().to_owned()).collect();
        if let Some(version) = self.tree[old].header.version.as_mut() {
            version.tail.extend_from_slice(&later);
        }
        self.tree[index].header.replaces.extend(later);
        self.supersede(index);
    }

    /// Brings the store into line once a turn, or the user's retry, asks for that.
    pub(super) fn advance_choices(&mut self, env: &Env) {
        let is_chosen = |it: &&mut Message| it.is_on_line() && it.header.choice.is_under_way();
        let is_asked = self.has_waiting_turn()
            || self.tree.iter().any(|it| it.is_on_line() && it.header.choice == Choice::Storing);
        if !is_asked {
            return;
        }
        let mut is_done = true;
        for message in self.tree.iter_mut().filter(is_chosen) {
            if std::mem::replace(&mut message.header.choice, Choice::Storing) == Choice::Deferred {
                message.store_again(env, &mut self.reading);
            }
            let is_busy =
                matches!(message.stage(), Stage::Looking | Stage::WriteDue | Stage::Writing);
            is_done &= !is_busy || message.header.custody.is_unsaved;
            self.is_changing_line = true;
        }
        if is_done {
            self.tree.iter_mut().filter(is_chosen).for_each(|it| it.header.choice = Choice::Stored);
            self.sweep_rows(env);
            self.is_changing_line &= self.errands.iter().any(Errand::is_deleting);
        }
    }
}

impl Message {
    pub(super) fn store_again(&mut self, env: &Env, reading: &mut super::reading::Reading) {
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
}
