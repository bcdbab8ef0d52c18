//! What must hold of every snapshot, and between one snapshot and the next.

use replykeep::machine::{Outcome, SaveState, Status};

use super::ledger::Receipt;
use super::{Breach, Exception, Oracle};
use crate::screen::{Glimpse, Screen};
use crate::text::{Said, Wording, covers};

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
        for new in after.iter().filter(|new| !before.contains(new)) {
            self.note_receipt(tab, new);
        }
        for (index, new) in after.iter().enumerate().filter(|(_, new)| !before.contains(new)) {
            let message = new.said.message;
            self.check_belongs(message, self.pages[tab].chat(thread));
            let is_twin = |other: &Glimpse| other.said.message == message || other.id == new.id;
            if after[..index].iter().chain(&after[index + 1..]).any(is_twin) {
                let detail = format!("m{message} in tab{tab}");
                let excuse = self.eviction_under(tab).or(self.lag_of(tab));
                if excuse.is_none() && self.is_stored_anew(tab, message) {
                    self.exceptions.insert(Exception::ServerDeleted);
                } else {
                    self.charge(message, Breach::ShownTwice, excuse, detail);
                }
            }
            if new.outcome == Outcome::Complete && new.said.words != self.entries[message].all_words
            {
                self.charge(
                    message,
                    Breach::HalfLooksWhole,
                    None,
                    format!("{:?} in tab{tab}", new.said),
                );
            }
            if new.state == SaveState::Confirmed {
                self.check_confirmation(tab, new.said, &is_journaled);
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
        let (at, entry) = (self.stamp(), &mut self.entries[shown.said.message]);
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
        let has_word = |word: usize| {
            let text = |is_echo| Wording { message, is_echo }.text(word..word + 1);
            is_journaled(text(false).trim()) || is_journaled(text(true).trim())
        };
        let (is_true, excuse) = match self.config.facts.has_store() {
            true => (covers(self.entries[message].stored_words, words), None),
            false => {
                let mut shown = (0..8).filter(|word| words >> word & 1 == 1);
                (shown.all(has_word) || self.is_unwanted(message), self.eviction_under(tab))
            }
        };
        if !is_true {
            self.charge(message, Breach::FalselyConfirmed, excuse, format!("{said:?} in tab{tab}"));
        }
    }

    fn check_kept(&mut self, tab: usize, old: &Glimpse, after: &[Glimpse]) {
        let message = old.said.message;
        let namesakes = || after.iter().filter(|new| new.said.message == message);
        let breach = match namesakes().find(|new| new.id == old.id).or(namesakes().next()) {
            Some(new) if !covers(new.said.words, old.said.words) => Breach::Shrunk,
            // A version that gave way can come back as its row, if that is out of place.
            Some(new)
                if new.id != old.id
                    && (self.has_lost(old) || self.is_shelved(message))
                    && self.is_out_of_place(message) =>
            {
                _ = self.exceptions.insert(Exception::OutOfPlace);
                return;
            }
            Some(new) if new.id != old.id && old.state != SaveState::Confirmed => Breach::Renamed,
            Some(_) => return,
            None if self.may_give_way(old) => return,
            None => Breach::Vanished,
        };
        // Two tabs can both begin to follow a turn, until the journal refuses one of them.
        let is_renamed_by_journal = breach == Breach::Renamed && namesakes().all(|it| it.on_device);
        let may_have_lost_race = self.entries[message].author != tab || is_renamed_by_journal;
        let is_unclaimed = !old.on_device && may_have_lost_race && self.has_company(tab);
        let race = (is_unclaimed && old.state != SaveState::Confirmed).then_some(Exception::Behind);
        let excuse = self.eviction_under(tab).or(self.lag_of(tab)).or(race);
        self.charge(message, breach, excuse, format!("{:?} in tab{tab}", old.said));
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
        let is_waiting = screen.bubbles.iter().map(|bubble| &bubble.standing).any(|it| {
            it.outcome == Outcome::Streaming
                || matches!(it.save.state, SaveState::Pending | SaveState::Retrying)
        });
        if is_busy || is_waiting {
            self.breach(Breach::LeftUnsettled, format!("tab{tab} shows {screen}"));
        }
    }
}
