//! What must hold of every snapshot, and between one snapshot and the next.

use replykeep::machine::{Outcome, SaveState, Status};

use super::excuses::when;
use super::ledger::Receipt;
use super::{Breach, Exception, Oracle};
use crate::habit::Habit;
use crate::screen::{Bubble, Glimpse, Screen};
use crate::server::FIRST_STEP_WORDS;
use crate::setup::TEMPORARY;
use crate::text::{Said, Wording, covers, first_words, has_hole};

impl Glimpse {
    /// The words of which `confirmed` says that the store has them.
    pub(super) fn claim(&self) -> Said {
        let local = if self.has_local_text { first_words(FIRST_STEP_WORDS) } else { 0 };
        Said { words: self.said.words & !local, ..self.said }
    }
}

impl Oracle {
    /// `is_journaled` says whether the device's records of this thread mention a text.
    pub fn painted(
        &mut self,
        tab: usize,
        thread: usize,
        screen: &Screen,
        is_journaled: impl Fn(&str) -> bool,
    ) {
        let after = screen.glimpses();
        let before = std::mem::take(&mut self.pages[tab].shown[thread]);
        self.pages[tab].missing[thread] = screen.missing.iter().map(|(_, said)| *said).collect();
        for new in after.iter().filter(|new| !before.contains(new)) {
            self.note_receipt(tab, new);
        }
        for old in before.iter().filter(|old| !after.contains(old)) {
            self.note_change(tab, old.said.message);
        }
        for (index, new) in after.iter().enumerate().filter(|(_, new)| !before.contains(new)) {
            let message = new.said.message;
            self.check_belongs(message, self.pages[tab].chat(thread));
            let is_twin = |other: &Glimpse| other.said.message == message || other.id == new.id;
            if after[..index].iter().chain(&after[index + 1..]).any(is_twin) {
                let detail = format!("m{message} in tab{tab}");
                // The old row stays on screen only until it counts as absent, so this does not last.
                match self.excuse_for_new_row(tab, message) {
                    Some(excuse) => _ = self.exceptions.insert((excuse, Breach::ShownTwice)),
                    None => self.charge(message, Breach::ShownTwice, None, detail),
                }
            }
            let entry = &self.entries[message];
            if new.outcome == Outcome::Complete && new.said.words != entry.all_words {
                let is_row = entry.abridged_to.is_some_and(|kept| covers(new.said.words, kept));
                let excuse = when(is_row, Exception::StoreKeptLess);
                let detail = format!("{:?} in tab{tab}", new.said);
                self.charge(message, Breach::HalfLooksWhole, excuse, detail);
            }
            if new.state == SaveState::Confirmed {
                self.check_confirmation(tab, new.claim(), &is_journaled);
            }
            self.check_not_removed(tab, message);
        }
        // An edit replaces what has come ahead of it while it waited to be sent.
        let is_waiting_edit = |it: &Glimpse| {
            self.entries[it.said.message].edits.is_some() && it.state == SaveState::Pending
        };
        let edit =
            before.iter().rposition(is_waiting_edit).filter(|_| after.iter().any(is_waiting_edit));
        for old in &before[..edit.unwrap_or(0)] {
            let is_gone = after.iter().all(|new| new.said.message != old.said.message);
            self.entries[old.said.message].shelved_on[self.pages[tab].device] |= is_gone;
        }
        for old in before.iter().filter(|old| !after.contains(old)) {
            self.check_kept(tab, old, &after);
        }
        self.pages[tab].shown[thread] = after;
        self.note_done_removals(tab, thread, &before);
    }

    fn note_receipt(&mut self, tab: usize, shown: &Glimpse) {
        self.note_change(tab, shown.said.message);
        let had_it = |it: &Receipt| self.pages[it.tab].device == self.pages[tab].device;
        if !self.entries[shown.said.message].receipts.iter().any(had_it) {
            self.note_arrival(tab, shown.said.message);
        }
        let (at, entry) = (self.stamp(), &mut self.entries[shown.said.message]);
        let is_at_home = self.pages[entry.author].device == self.pages[tab].device;
        if shown.state != SaveState::Confirmed {
            entry.is_overheard |= !is_at_home;
        } else if is_at_home {
            entry.confirmed.get_or_insert(at);
        }
        entry.is_unnamed |= !shown.id.starts_with('r');
        // Of a reply, `onDevice` says only that there is a copy, which may be an interval behind.
        let is_vouched_for = match entry.prompt() {
            None => shown.on_device,
            Some(_) => shown.state == SaveState::Confirmed && !self.config.facts.has_store(),
        };
        let is_complete = shown.outcome == Outcome::Complete;
        entry.add_receipt(Receipt {
            tab,
            at,
            words: shown.said.words,
            is_complete,
            is_vouched_for,
        });
    }

    fn check_confirmation(&mut self, tab: usize, said: Said, is_journaled: impl Fn(&str) -> bool) {
        let Said { message, words } = said;
        let entry = &self.entries[message];
        let wording = Wording { message, is_echo: entry.is_echo, has_markup: false };
        let (is_true, excuse) = match self.has_store(entry.chat) {
            true => (covers(entry.stored_words, words), None),
            // It is promised no place but memory.
            false if entry.chat.thread == TEMPORARY => return,
            false => {
                let mut shown = (0..8).filter(|word| words >> word & 1 == 1);
                let is_kept = shown.all(|word| is_journaled(&wording.word(word)));
                (is_kept || self.is_unwanted(message), self.wipe_since(tab, entry.born))
            }
        };
        if !is_true {
            self.charge(message, Breach::FalselyConfirmed, excuse, format!("{said:?} in tab{tab}"));
        }
    }

    fn check_kept(&mut self, tab: usize, old: &Glimpse, after: &[Glimpse]) {
        let message = old.said.message;
        let entry = &self.entries[message];
        let namesakes = || after.iter().filter(|new| new.said.message == message);
        let is_missing = self.missing_words(tab, message) != 0;
        let may_lack_steps = has_hole(old.said.words) || self.config.can.recover_reply;
        let breach = match namesakes().find(|new| new.id == old.id).or(namesakes().next()) {
            _ if self.may_take_row(message) => return,
            // Where its steps cannot be told apart, the last one looks like a light rewrite.
            Some(new)
                if self.setup.does(Habit::LastStepOnly)
                    && may_lack_steps
                    && covers(new.received, old.said.words) =>
            {
                return;
            }
            Some(new) if !covers(new.said.words, old.said.words) => Breach::Shrunk,
            Some(new) if new.id != old.id && old.state != SaveState::Confirmed => Breach::Renamed,
            Some(new)
                if old.is_original
                    && !new.is_original
                    && new.said == old.said
                    && new.received != old.said.words =>
            {
                Breach::Lost
            }
            Some(_) => return,
            None if is_missing && entry.was_removed => return,
            None if self.may_give_way(old) => return,
            None => Breach::Vanished,
        };
        self.charge(message, breach, None, format!("{:?} in tab{tab}", old.said));
    }

    /// Whether the user has taken the store's copy in place of what was received.
    pub(super) fn may_take_row(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let has_row = entry.stored_words != 0 || entry.abridged_to.is_some();
        entry.is_accepted && (has_row || entry.edits.is_some())
    }

    fn has_lost(&self, shown: &Glimpse) -> bool {
        self.entries[shown.said.message].is_regeneration() && shown.outcome != Outcome::Complete
    }

    /// Whether it comes back if its successor fails is judged at the end.
    fn may_give_way(&self, shown: &Glimpse) -> bool {
        let message = shown.said.message;
        self.has_lost(shown)
            || self.entries[message].is_stopped
            || self.is_unwanted(message)
            || self.is_shelved(message)
            || self.successors(message).next().is_some()
    }

    /// Nothing is left to happen, so nothing may say that it is under way.
    pub fn check_at_rest(&mut self, tab: usize, screen: &Screen) {
        let is_busy = screen.state.as_ref().is_some_and(|state| {
            state.loading || matches!(state.status, Status::Submitted | Status::Streaming)
        });
        let waiting = screen.bubbles.iter().find(|Bubble { status, .. }| {
            status.outcome == Outcome::Streaming
                || matches!(status.save.state, SaveState::Pending | SaveState::Retrying)
        });
        if is_busy || waiting.is_some() {
            let detail = format!("tab{tab} shows {screen}");
            match waiting.and_then(|bubble| bubble.said) {
                Some(said) => self.charge(said.message, Breach::LeftUnsettled, None, detail),
                None => self.breach(Breach::LeftUnsettled, detail),
            }
        }
    }
}
