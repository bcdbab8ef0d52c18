//! The versions of a message, and moving between them.
//!
//! The store holds one line of the tree. A switch changes only what is shown. The next turn first
//! writes the chosen line to the store, and then deletes what that replaces.

mod discarding;
mod editing;
mod storing;

use serde::{Deserialize, Serialize};

use super::Failure;
use super::commands::invalid;
use super::env::Env;
use super::message::{Message, Place};
use super::reading::Reach;
use super::thread::{Source, Thread};
use super::tree::Tree;
pub use storing::Choice;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The id that its first version had.
    pub of: String,
    pub number: usize,
    /// What followed it when it last gave way.
    pub tail: Vec<String>,
}

pub fn ids_of(messages: &[Message], which: &dyn Fn(&Message) -> bool) -> Vec<String> {
    messages.iter().filter(|it| which(it)).map(|it| it.id().to_owned()).collect()
}

impl Tree {
    /// The indexes of a message's versions, oldest first. Empty if it has only one.
    pub fn versions_of(&self, index: usize) -> Vec<usize> {
        let Some(ours) = &self[index].header.version else { return Vec::new() };
        let (mut ranks, mut versions) = (Vec::new(), Vec::new());
        for (other, message) in self.iter().enumerate() {
            let is_offered =
                other == index || (message.header.is_aside() && !message.body.is_blank());
            if let Some(it) =
                message.header.version.as_ref().filter(|it| is_offered && it.of == ours.of)
            {
                // Two tabs may each have made the next version.
                let rank = (it.number, message.id());
                let place = ranks.iter().filter(|other| **other <= rank).count();
                ranks.insert(place, rank);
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

    /// Adds a version of the message at `index`, which stays the one that is shown.
    pub fn add_version(&mut self, index: usize, mut message: Message) {
        let id = self[index].id().to_owned();
        self[index].header.version.get_or_insert(Version {
            of: id.clone(),
            number: 0,
            tail: Vec::new(),
        });
        message.header.replaces.push(id);
        self.push(message);
        self.number_version(self.len() - 1);
    }

    /// The ids of the message at `index`, and of all that is shown after it.
    pub fn line_from(&self, index: usize) -> Vec<String> {
        ids_of(&self[index..], &Message::is_in_history)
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
        self.retire_turns(env, &|turn| !turn.is_parked());
        self.change_line(env, &self.tree.line_from(index), chosen);
        self.clear_error(Source::Turn);
        Ok(())
    }

    /// Shows the version at `chosen`, and what followed it, in place of these messages.
    fn change_line(&mut self, env: &Env, leaving: &[String], chosen: usize) {
        let head = &self.tree[chosen];
        let mut arriving = vec![head.id().to_owned()];
        arriving.extend_from_slice(head.header.version.as_ref().map_or(&[], |it| &it.tail));
        self.tree.set_aside(leaving, &arriving[0]);
        for id in &arriving {
            if let Some(message) = self.tree.find_mut(id).filter(|it| it.header.is_aside()) {
                message.choose(env);
                self.tree.move_to_end(id);
            }
        }
        self.reading.request(env, Reach::Loaded);
    }

    pub(super) fn check_idle(&self) -> Result<(), Failure> {
        match self.is_running() {
            true => Err(invalid("This cannot be done while a reply is being generated.")),
            false => Ok(()),
        }
    }
}
