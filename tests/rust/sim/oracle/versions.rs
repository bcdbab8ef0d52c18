//! What edits and switches take off the line. That may leave the store, but never the device.

use replykeep::machine::SaveState;

use super::ledger::Entry;
use super::{Breach, Exception, Oracle};
use crate::text::Said;

impl Oracle {
    /// All but what this tab shows ahead of `first` may give way.
    pub fn line_changes(&mut self, tab: usize, thread: usize, first: usize) {
        for message in self.all_but_those_before(tab, thread, first) {
            self.entries[message].shelved_on[self.pages[tab].device] = true;
        }
    }

    /// Another version comes in its place, and what followed it gives way.
    pub(super) fn version_discarded(&mut self, tab: usize, thread: usize, version: usize) {
        self.line_changes(tab, thread, version);
        for message in self.all_but_those_before(tab, thread, version) {
            self.entries[message].is_near_discarded_version = true;
        }
    }

    fn all_but_those_before(&self, tab: usize, thread: usize, first: usize) -> Vec<usize> {
        let page = &self.pages[tab];
        let shown = page.shown[thread].iter().map(|it| it.said.message);
        let before: Vec<usize> = shown.take_while(|message| *message != first).collect();
        let is_wanted =
            |it: &usize| self.entries[*it].chat == page.chat(thread) && !before.contains(it);
        (0..self.entries.len()).filter(is_wanted).collect()
    }

    pub fn edit_written(&mut self, message: usize, edited: usize) {
        self.entries[message].edits = Some(edited);
        let (tab, original) = (self.entries[message].author, self.original(edited));
        let is_early = self.glimpses_of(tab, edited).any(|it| it.state != SaveState::Confirmed);
        self.entries[original].was_edited_early |= is_early;
    }

    /// The prompt whose id it has in the store.
    pub(super) fn original(&self, message: usize) -> usize {
        self.entries[message].edits.map_or(message, |edited| self.original(edited))
    }

    /// The next page reads the row of an edit that it never heard of as the server's edit.
    pub(super) fn excuse_for_forgotten_edit(&self, message: usize) -> Option<Exception> {
        let is_its_edit =
            |edit: &usize| *edit > message && self.original(*edit) == self.original(message);
        (0..self.entries.len()).filter(is_its_edit).find_map(|edit| {
            let Entry { author, chat, born, .. } = self.entries[edit];
            self.excuse_for_forgetting(author, chat.thread, born, false)
        })
    }

    /// Another device's edit of a stored prompt is, to this one, the server's edit of its row.
    pub(super) fn is_edited_elsewhere(&self, tab: usize, message: usize) -> bool {
        let is_foreign_version = |it: usize| {
            let entry = &self.entries[it];
            it != message
                && self.original(it) == self.original(message)
                && entry.stored_words != 0
                && (self.pages[entry.author].device != self.pages[tab].device
                    || entry.shelved_on[1 - self.pages[tab].device])
        };
        self.entries[message].stored_words != 0 && (0..self.entries.len()).any(is_foreign_version)
    }

    /// A switch or a discard has not put another version in this one's place.
    pub fn no_version_shown(&mut self, tab: usize, message: usize) {
        self.charge(
            message,
            Breach::NotShown,
            None,
            format!("a version of m{message} in tab{tab}"),
        );
    }

    pub fn exported(&mut self, tab: usize, thread: usize, said: Vec<Said>) {
        self.pages[tab].exported[thread] = said;
    }

    /// A reply gives way with its prompt, even if it began later.
    pub(super) fn is_shelved_on(&self, device: usize, message: usize) -> bool {
        let entry = &self.entries[message];
        entry.shelved_on[device]
            || entry.prompt().is_some_and(|it| self.entries[it].shelved_on[device])
    }

    pub(super) fn is_shelved(&self, message: usize) -> bool {
        (0..self.devices.len()).any(|device| self.is_shelved_on(device, message))
    }
}
