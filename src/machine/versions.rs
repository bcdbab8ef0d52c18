//! Regenerating: replace first, remove afterwards.
//!
//! The old reply stays on screen until the new one has content, and in the store until the new one
//! is confirmed. If the new one fails, the old one returns, and is guarded against a server that
//! deleted it on the way.

use super::Outcome;
use super::branches::ids_of;
use super::env::Env;
use super::message::{Message, Place};
use super::thread::Thread;

impl Message {
    /// A read has found a discarded version under its id. True if no save will overwrite that.
    fn cede_row(&mut self) -> bool {
        self.effort.was_absent = true;
        self.header.custody.is_unsaved |= self.header.unsent.is_some();
        self.header.custody.is_unsaved
    }
}

impl Thread {
    /// Notes what the reply at `index` will replace: all that follows its prompt, bar what is queued.
    pub(super) fn choose_replaced(&mut self, index: usize) {
        let prompt = self.tree[index].header.parent.as_ref().and_then(|id| self.tree.index_of(id));
        let first = prompt.map_or(self.tree.len(), |prompt| prompt + 1);
        let (before, after) = self.tree[first..].split_at(index.saturating_sub(first));
        let mut replaced = ids_of(before, &Message::is_in_history);
        replaced.extend_from_slice(&ids_of(after, &|it| it.is_in_history() && it.is_confirmed()));
        self.tree[index].header.replaces = replaced;
    }

    /// Puts the reply at `index` on the line, in place of what it replaces.
    pub(super) fn supersede(&mut self, index: usize) {
        let winner = &self.tree[index];
        let (id, mut replaced) = (winner.id().to_owned(), winner.header.replaces.clone());
        // A read may since have shown that some of them come before its prompt.
        let prompt = winner.header.parent.as_ref().and_then(|id| self.tree.index_of(id));
        let sibling = replaced.first().cloned();
        replaced.retain(|id| {
            let is_earlier = |it: usize| Some(it) < prompt && self.tree[it].is_on_line();
            Some(id) == sibling.as_ref() || !self.tree.index_of(id).is_some_and(is_earlier)
        });
        let header = &mut self.tree[index].header;
        header.place = Place::Line;
        header.replaces = replaced.clone();
        self.tree.set_aside(&replaced, &id);
        self.tree.number_version(index);
    }

    /// No read counted against these while they were held, so each search begins again.
    pub(super) fn spare_replaced(&mut self, index: usize) {
        for id in self.tree[index].header.replaces.clone() {
            if let Some(old) = self.tree.find_mut(&id) {
                old.effort.search = None;
            }
        }
    }

    /// Undoes the regeneration that made the reply at `index`.
    pub(super) fn reinstate_replaced(&mut self, env: &Env, index: usize) {
        let loser = &mut self.tree[index];
        let (id, replaced) = (loser.id().to_owned(), loser.header.replaces.clone());
        // It has stood once already, or the user has picked it as it is.
        let stands = loser.header.tools.round > 0 || !loser.header.choice.is_unchosen();
        let Some(sibling) = replaced.first().filter(|_| !stands) else { return };
        loser.header.place = Place::Aside(sibling.clone());
        for old in &replaced {
            if let Some(old) = self.tree.find_mut(old)
                && (old.is_on_line() || old.header.place == Place::Aside(id.clone()))
            {
                old.header.place = Place::Line;
                old.guard(env);
            }
        }
    }

    /// A regeneration that was given up as interrupted has turned out to be complete after all.
    pub(super) fn promote_if_still_wanted(&mut self, index: usize) {
        let replaces = &self.tree[index].header.replaces;
        if self.tree.last_visible().is_some_and(|last| replaces.iter().any(|id| id == last.id())) {
            self.supersede(index);
            self.clear_error(super::thread::Source::Turn);
        }
    }

    /// The messages that a regeneration under way is about to replace.
    pub(super) fn held_versions(&self) -> Vec<String> {
        let mut held = Vec::new();
        for message in self.tree.awake().iter().filter(|it| it.is_streaming()) {
            held.extend_from_slice(&message.header.replaces);
        }
        held
    }

    /// Deletes the rows of discarded messages, and of versions whose successor is confirmed.
    pub(super) fn sweep_rows(&mut self, env: &Env) {
        for index in self.tree.awake_range() {
            let message = &self.tree[index];
            if message.is_on_line() || message.effort.rows.is_empty() || message.effort.is_swept {
                continue;
            }
            let is_heir =
                |it: &Message| message.header.version.is_some() && it.needs_row(message.store_id());
            // Another version has its id, until that is saved under a new one, or given up.
            if let Some(heir) = self.tree.iter().position(is_heir)
                && !(message.header.place == Place::Deleted && self.tree[heir].cede_row())
            {
                continue;
            }
            let message = &self.tree[index];
            let is_unwanted = match &message.header.place {
                // It may yet be finished, and take its place after all.
                _ if message.header.custody.patient && message.has_work() => false,
                Place::Aside(winner) => env.config.facts.delete_replaced && self.has_won(winner),
                place => *place == Place::Deleted,
            };
            if is_unwanted {
                self.tree[index].effort.is_swept = true;
                self.delete_rows(env, self.tree[index].effort.rows.clone());
            }
        }
    }

    /// Whether this version, or whichever replaced it in turn, is on the line and in the store.
    /// One that is cut short wins only if the user has switched to it.
    fn has_won<'a>(&'a self, mut id: &'a str) -> bool {
        for _ in 0..self.tree.len() {
            let Some(message) = self.tree.find(id) else { return false };
            match &message.header.place {
                Place::Aside(successor) => id = successor,
                place => {
                    let has_turn = self.turns.iter().any(|it| it.prompt.as_deref() == Some(id));
                    let is_tried =
                        message.header.choice.is_under_way() || (message.is_edit() && has_turn);
                    let is_cut = message.header.outcome == Outcome::Interrupted
                        && message.header.choice.is_unchosen();
                    return *place == Place::Line && message.is_confirmed() && !is_tried && !is_cut;
                }
            }
        }
        false
    }
}
