//! Regenerating and editing: replace first, remove afterwards.
//!
//! The old reply stays on screen until the new one has content, and in the store until the new one
//! is confirmed. If the new one fails, the old one returns, and is put back into a store that
//! deleted it on the way. An edit is a new message here, under the old prompt's id on the wire.

use super::conversation::{Conversation, ids_of};
use super::header::{Origin, Visibility};
use super::message::Message;
use super::save;
use crate::machine::env::Env;
use crate::machine::protocol::MessageId;

impl Conversation {
    /// Notes what the reply at `index` will replace: all that follows its prompt, bar what is queued.
    pub fn choose_replaced(&mut self, index: usize) {
        let first = self.parent_of(index).map_or(self.len(), |prompt| prompt + 1);
        let (before, after) = self[first..].split_at(index.saturating_sub(first));
        let mut replaced = ids_of(before, &Message::is_in_history);
        replaced.extend_from_slice(&ids_of(after, &|later| {
            later.is_in_history() && later.is_confirmed()
        }));
        self[index].header.replaces = replaced;
    }

    /// Puts the message at `index` on the line, in place of what it replaces.
    pub fn supersede(&mut self, index: usize) {
        let (id, mut replaced) = (self[index].id.clone(), self[index].header.replaces.clone());
        // A read may since have shown that some of them come before its prompt.
        let (prompt, sibling) = (self.parent_of(index), replaced.first().cloned());
        replaced.retain(|id| {
            let is_earlier = |old: usize| Some(old) < prompt && self[old].is_on_line();
            Some(id) == sibling.as_ref() || !self.index_of(id).is_some_and(is_earlier)
        });
        self[index].header.visibility = Visibility::OnLine;
        self.set_aside(&replaced, &id);
        self[index].header.replaces = replaced;
        self.number_version(index);
    }

    /// It replaces nothing after all. No read counted against those messages while they were held,
    /// so each search begins again.
    pub fn release_replaced(&mut self, index: usize) {
        for id in &self[index].header.replaces.clone() {
            if let Some(old) = self.find_mut(id) {
                save::forget_misses(old);
            }
        }
    }

    /// Undoes the regeneration that made the reply at `index`.
    pub fn reinstate_replaced(&mut self, env: &Env, index: usize) {
        let loser = &mut self[index];
        let (gave_way, replaced) =
            (Visibility::Aside(loser.id.clone()), loser.header.replaces.clone());
        // It has stood once already, or the user has picked it as it is.
        let stands = loser.header.tools.round > 0 || !loser.header.choice.is_unchosen();
        let Some(sibling) = replaced.first().filter(|_| !stands) else { return };
        loser.header.visibility = Visibility::Aside(sibling.clone());
        for id in &replaced {
            if let Some(old) = self.find_mut(id)
                && (old.is_on_line() || old.header.visibility == gave_way)
            {
                old.header.visibility = Visibility::OnLine;
                save::verify_again(old, env);
            }
        }
    }

    /// A regeneration that was given up has turned out to be complete. True if it takes its place,
    /// as it does while nothing has been added after what it replaces.
    pub fn promote_if_still_wanted(&mut self, index: usize) -> bool {
        let replaces = &self[index].header.replaces;
        let is_wanted = self.last_visible().is_some_and(|last| replaces.contains(&last.id));
        if is_wanted {
            self.supersede(index);
        }
        is_wanted
    }

    /// The messages that a regeneration under way is about to replace.
    pub fn held_versions(&self) -> Vec<MessageId> {
        let mut held = Vec::new();
        for message in self.awake().iter().filter(|message| message.is_streaming()) {
            held.extend_from_slice(&message.header.replaces);
        }
        held
    }

    /// Makes the last message a new version of the prompt at `old`.
    pub fn begin_edit(&mut self, old: usize) {
        let (edited, new) = (&self[old], self.len() - 1);
        // On the wire an edit keeps its id, which tells the server where to cut the thread.
        let is_known = edited.header.save.sent_to_server || edited.origin() != Origin::Own;
        let row_id = (is_known || edited.is_confirmed()).then(|| edited.store_id().into());
        let (parent, replaces) = (edited.header.parent.clone(), vec![edited.id.clone()]);
        let header = &mut self[new].header;
        header.row_id = row_id;
        header.parent = parent;
        header.replaces = replaces;
        self.extend_edit(new);
    }

    /// An edit replaces all that is shown between the old prompt and itself, however late it came.
    pub fn extend_edit(&mut self, index: usize) {
        let Some(old) = self[index].header.replaces.first().and_then(|id| self.index_of(id)) else {
            return;
        };
        let later = ids_of(&self[index.min(old + 1)..index], &Message::is_in_history);
        if let Some(version) = self[old].header.version.as_mut() {
            version.tail.extend_from_slice(&later);
        }
        self[index].header.replaces.extend_from_slice(&later);
        self.supersede(index);
    }

    /// An edit that is retried after later prompts goes as a new one, or it would replace them.
    pub fn detach_overtaken_edit(&mut self, index: usize) {
        let is_overtaken =
            self[index + 1..].iter().any(|later| later.is_visible() && !later.is_reply());
        if is_overtaken && self[index].is_edit() {
            let header = &mut self[index].header;
            header.replaces.clear();
            header.row_id.take_if(|_| !header.save.sent_to_server);
        }
    }

    /// Whether the server may still have the prompt that this edit replaces.
    pub fn has_rows_to_cut(&self, env: &Env, edit: &Message) -> bool {
        let mut versions = self.iter().filter(|version| version.store_id() == edit.store_id());
        if env.policy().has_store {
            return versions.any(|version| !(version.progress.is_rowless || version.id == edit.id))
                || !edit.progress.rows.is_empty();
        }
        // With no store to read, only the last version that the server took or cut for can tell.
        let is_cut = |version: &Message| version.id == edit.id || version.is_unsent();
        let last = versions.rfind(|version| version.header.has_truncated || !is_cut(version));
        last.is_some_and(|version| !is_cut(version))
    }
}
