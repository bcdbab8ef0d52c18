//! What edits and switches take off the line. That may leave the store, but never the device.

use super::ledger::Entry;
use super::{Exception, Oracle};
use crate::text::{Said, Words};

impl Oracle {
    /// All but what this tab shows ahead of `first` may give way.
    pub fn line_changes(&mut self, tab: usize, thread: usize, first: usize) {
        let page = &self.pages[tab];
        let shown = page.shown[thread].iter().map(|it| it.said.message);
        let staying: Vec<usize> = shown.take_while(|message| *message != first).collect();
        for (message, entry) in self.entries.iter_mut().enumerate() {
            let may_go = entry.chat == page.chat(thread) && !staying.contains(&message);
            entry.shelved_on[page.device] |= may_go;
        }
    }

    pub fn edit_written(&mut self, message: usize, edited: usize) {
        self.entries[message].edits = Some(edited);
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

    /// Two devices edited one prompt, and the store keeps the edit that came last.
    pub(super) fn has_rival_edit(&self, message: usize) -> bool {
        let device = |it: usize| self.pages[self.entries[it].author].device;
        let is_edit = |it: usize| self.entries[it].edits.is_some();
        let is_rival = |it: usize| {
            is_edit(it)
                && self.original(it) == self.original(message)
                && device(it) != device(message)
        };
        is_edit(message)
            && self.entries[message].stored_words != 0
            && (0..self.entries.len()).any(is_rival)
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

    /// What this tab has of a message that is off the line, or that another device has taken off it.
    pub(super) fn shelved_words(&self, tab: usize, message: usize) -> Words {
        let (page, entry) = (&self.pages[tab], &self.entries[message]);
        let mut devices = (0..self.devices.len()).filter(|it| self.is_shelved_on(*it, message));
        let exported = page.exported[entry.chat.thread].iter().filter(|it| it.message == message);
        let kept = exported.fold(0, |words, it| words | it.words);
        match devices.find(|device| *device != page.device) {
            Some(_) => kept | entry.stored_words,
            None if self.is_shelved(message) => kept,
            None => 0,
        }
    }
}
