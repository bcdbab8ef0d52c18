//! The versions of a message, and which of them is on the line.
//!
//! The store holds one line of the tree. A switch changes only what is shown. The next turn first
//! writes the chosen line to the store, and then deletes what that replaces.

use super::conversation::{Conversation, ids_of};
use super::header::{Origin, Version, Visibility};
use super::message::Message;
use super::reads::{ReadDepth, Reads};
use super::save;
use super::save_state::SaveEvent;
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::protocol::MessageId;

impl Conversation {
    /// The indexes of a message's versions, oldest first. Empty if it has only one.
    pub fn versions_of(&self, index: usize) -> Vec<usize> {
        let Some(ours) = &self[index].header.version else { return Vec::new() };
        let (mut ranks, mut versions) = (Vec::new(), Vec::new());
        for (other, message) in self.iter().enumerate() {
            let is_offered =
                other == index || (message.header.is_aside() && !message.body.is_blank());
            if let Some(version) = &message.header.version
                && is_offered
                && version.of == ours.of
            {
                // Two tabs may each have made the next version.
                let rank = (version.number, &*message.id);
                let place = ranks.iter().filter(|other| **other <= rank).count();
                ranks.insert(place, rank);
                versions.insert(place, other);
            }
        }
        versions
    }

    /// Takes these messages off the line, and has the first remember the rest.
    pub(super) fn set_aside(&mut self, ids: &[MessageId], winner: &MessageId) {
        for (nth, id) in ids.iter().enumerate() {
            let Some(old) = self.find_mut(id).filter(|old| old.is_on_line()) else { continue };
            old.header.visibility = Visibility::Aside(winner.clone());
            old.progress.search = None;
            old.progress.is_swept = false;
            if nth == 0 {
                version_of(old).tail = ids[1..].to_vec();
            }
        }
    }

    /// Makes the message at `index` the newest version of the first one that it replaces.
    pub(super) fn number_version(&mut self, index: usize) {
        let header = &self[index].header;
        let old = header.replaces.first().and_then(|id| self.find(id)?.header.version.as_ref());
        if let Some(Version { of, .. }) = old.filter(|_| header.version.is_none()) {
            let versions = self.iter().flat_map(|message| &message.header.version);
            let number = versions.filter(|version| version.of == *of).count();
            self[index].header.version = Some(Version { of: of.clone(), number, tail: Vec::new() });
        }
    }

    /// Adds a blank version of the reply at `index`, which stays the one that is shown.
    pub fn add_version(&mut self, env: &Env, index: usize, id: String) {
        let shown = &mut self[index];
        version_of(shown);
        let mut message = Message::placeholder(id, shown.header.parent.clone(), Origin::Own);
        message.header.visibility = Visibility::Aside(shown.id.clone());
        message.header.replaces.push(shown.id.clone());
        message.header.save.since = env.now();
        message.header.save.apply(SaveEvent::GivenUp);
        self.push(message);
        self.number_version(self.len() - 1);
    }

    /// Shows the version at `chosen`, and what followed it, in place of these messages.
    pub fn change_line(
        &mut self,
        env: &Env,
        reads: &mut Reads,
        leaving: &[MessageId],
        chosen: usize,
    ) {
        let head = &self[chosen];
        let mut arriving = vec![head.id.clone()];
        arriving
            .extend_from_slice(head.header.version.as_ref().map_or(&[], |version| &version.tail));
        self.set_aside(leaving, &arriving[0]);
        for id in &arriving {
            if let Some(message) = self.find_mut(id).filter(|message| message.header.is_aside()) {
                save::choose(message, env);
                self.move_to_end(id);
            }
        }
        reads.request(env, ReadDepth::Loaded);
    }

    /// The same for messages from `index` on, while those that follow them stay.
    pub fn replace_head(
        &mut self,
        env: &Env,
        reads: &mut Reads,
        index: usize,
        leaving: &[MessageId],
        heir: usize,
    ) {
        // This includes the replies that queued prompts are still to get.
        let stays = |message: &Message| message.is_on_line() && !leaving.contains(&message.id);
        let staying = ids_of(&self[index..], &stays);
        self.change_line(env, reads, leaving, heir);
        for id in &staying {
            self.move_to_end(id);
        }
    }

    /// The version to show in place of this one: the one that the store has, or else the latest.
    pub fn heir_of(&self, index: usize) -> Option<usize> {
        let gave_way = Visibility::Aside(self[index].id.clone());
        let fitness = |other: &usize| {
            let Message { header, progress, .. } = &self[*other];
            (
                !progress.rows.is_empty(),
                header.outcome == Outcome::Complete,
                header.visibility == gave_way,
            )
        };
        self.versions_of(index).into_iter().filter(|other| *other != index).max_by_key(fitness)
    }

    /// Keeps the later turns of a discarded version within reach, as a version in its place.
    pub fn keep_as_branch(&mut self, later: &[MessageId], version: Version) {
        if let Some((first, tail)) = later.split_first()
            && let Some(first) = self.find_mut(first)
        {
            first.header.version = Some(Version { tail: tail.to_vec(), ..version });
        }
    }
}

/// Makes it its own first version, if it has no other.
fn version_of(message: &mut Message) -> &mut Version {
    let first = || Version { of: message.id.clone(), number: 0, tail: Vec::new() };
    message.header.version.get_or_insert_with(first)
}
