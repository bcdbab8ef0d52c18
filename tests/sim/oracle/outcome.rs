//! What must hold once all has settled, and every tab has read the whole of every thread.

use replykeep::machine::SaveState;

use super::ledger::{Kind, Receipt};
use super::{Breach, Exception, Oracle, Stored};
use crate::screen::Glimpse;
use crate::setup::ROOMY;
use crate::text::{Words, covers};

impl Oracle {
    pub fn check_outcome(&mut self, tab: usize, thread: usize, rows: &[Stored]) {
        for message in 0..self.entries.len() {
            if self.entries[message].chat != self.pages[tab].chat(thread) {
                continue;
            }
            let stored = rows.iter().fold(0, |words, row| words | row.words_of(message));
            if self.glimpses_of(tab, message).count() > 1 {
                let detail = format!("m{message} in tab{tab}, for good");
                self.charge(message, Breach::ShownTwice, self.eviction_under(tab), detail);
            }
            self.check_answer_kept(tab, message);
            self.check_gone(tab, message, rows);
            self.check_still_stored(tab, message, stored);
            if !self.is_unwanted(message) && !self.is_succeeded(tab, message) {
                let finished = rows.iter().filter(|row| row.is_finished);
                let finished = finished.fold(0, |words, row| words | row.words_of(message));
                self.check_nothing_lost(tab, message, finished);
            }
        }
        self.check_order(tab, thread, rows);
        self.check_agreement(tab, thread);
    }

    /// What is confirmed stands in the store's order.
    fn check_order(&mut self, tab: usize, thread: usize, rows: &[Stored]) {
        let shown =
            self.pages[tab].shown[thread].iter().filter(|it| it.state == SaveState::Confirmed);
        let once =
            shown.map(|it| it.said.message).filter(|it| self.entries[*it].doubled_by.is_none());
        let place =
            |message| Some((rows.iter().position(|row| row.words_of(message) != 0)?, message));
        let places: Vec<(usize, usize)> = once.filter_map(place).collect();
        if let Some(&[(_, first), (_, second)]) = places.windows(2).find(|pair| pair[0] > pair[1]) {
            let detail = format!("m{first} is before m{second} in tab{tab}");
            let excuse = self.excuse(second, Breach::Misordered);
            self.charge(first, Breach::Misordered, excuse, detail);
        }
    }

    pub(super) fn glimpses_of(&self, tab: usize, message: usize) -> impl Iterator<Item = &Glimpse> {
        let shown = &self.pages[tab].shown[self.entries[message].chat.thread];
        shown.iter().filter(move |it| it.said.message == message)
    }

    fn shown_words(&self, tab: usize, message: usize) -> Words {
        self.glimpses_of(tab, message).fold(0, |words, it| words | it.said.words)
    }

    /// Whether a whole new version stands in its place, or did until that was removed in turn.
    fn is_succeeded(&self, tab: usize, message: usize) -> bool {
        self.descendants(message).into_iter().any(|heir| {
            let entry = &self.entries[heir];
            let was_whole = entry.receipts.iter().any(|receipt| receipt.is_complete)
                || entry.stored_words == entry.all_words;
            let is_gone = self.is_unwanted(heir) || entry.dropped_for.is_some();
            self.shown_words(tab, heir) == entry.all_words || (was_whole && is_gone)
        })
    }

    fn check_still_stored(&mut self, tab: usize, message: usize, stored: Words) {
        let is_false =
            |it: &Glimpse| it.state == SaveState::Confirmed && !covers(stored, it.said.words);
        if self.config.facts.has_store() && self.glimpses_of(tab, message).any(is_false) {
            let detail = format!("m{message} in tab{tab} is no longer stored");
            let chat = self.entries[message].chat;
            let excuse = self.gone.contains(&chat).then_some(Exception::ThreadGone);
            self.charge(message, Breach::FalselyConfirmed, excuse, detail);
        }
    }

    fn check_nothing_lost(&mut self, tab: usize, message: usize, stored: Words) {
        let entry = &self.entries[message];
        let shown = self.shown_words(tab, message) | self.shelved_words(tab, message);
        // A regeneration that does not end well leaves the thread as it was.
        let may_have_lost = entry.is_regeneration() && shown == 0;
        // Of two different parts of a reply, either may be shown.
        if covers(stored, shown) && shown != stored && !may_have_lost {
            let excuse = self.may_pass_for_regeneration(message).then_some(Exception::TurnMistaken);
            return self.charge(
                message,
                Breach::NotShown,
                excuse,
                format!("m{message} in tab{tab}"),
            );
        }
        let is_lost = |receipt: &Receipt| {
            self.pages[receipt.tab].device == self.pages[tab].device
                && !covers(shown, receipt.words)
                && ((receipt.is_complete && !entry.is_stopped) || !may_have_lost)
        };
        for receipt in entry.receipts.iter().copied().filter(is_lost).collect::<Vec<_>>() {
            let detail = format!("m{message}, which tab{} had, is not in tab{tab}", receipt.tab);
            self.charge(message, Breach::Lost, self.excuse_for_loss(message, receipt), detail);
        }
    }

    fn excuse_for_loss(&self, message: usize, receipt: Receipt) -> Option<Exception> {
        let (entry, tab) = (&self.entries[message], receipt.tab);
        let may_gather = entry.prompt().is_some();
        let forgotten = self.excuse_for_forgetting(tab, entry.chat.thread, receipt.at, may_gather);
        let starter = entry.dropped_for.and_then(|successor| self.entries[successor].starter());
        let was_on_screen = entry.dropped_for.is_some_and(|successor| {
            matches!(&self.entries[successor].kind, Kind::Reply { turn_id, .. } if entry.rivals.contains(turn_id))
        });
        let is_unforeseen = starter.is_some_and(|it| {
            let forgot = |by| self.excuse_for_forgetting(by, entry.chat.thread, it.sent, false);
            it.is_late
                || it.tab.filter(|by| *by != tab).and_then(forgot).is_some()
                || !was_on_screen
                || it.tab.is_some_and(|it| self.pages[it].device != self.pages[tab].device)
        });
        // Two accounts of a reply that did not end well cannot both stand.
        let is_disputed =
            entry.prompt().is_some() && (!receipt.is_complete || entry.is_regeneration());
        // What is shown of a regeneration that gave way is then its row, which may have less.
        let is_only_row =
            entry.is_regeneration() && !receipt.is_complete && self.is_out_of_place(message);
        (forgotten.filter(|_| !receipt.is_vouched_for))
            .or(self.eviction_under(tab))
            .or(self.excuse_for_forgotten_edit(message))
            .or(self.has_rival_edit(message).then_some(Exception::OtherDeviceWrote))
            .or(is_unforeseen.then_some(Exception::ServerDeleted))
            .or((is_disputed && self.was_split(message)).then_some(Exception::ActedAlone))
            .or(self.may_pass_for_regeneration(message).then_some(Exception::TurnMistaken))
            .or(is_only_row.then_some(Exception::OutOfPlace))
    }

    fn check_agreement(&mut self, tab: usize, thread: usize) {
        let page = &self.pages[tab];
        // That the user stopped a reply is known only to the device, and goes when it is trimmed.
        let is_roomy = self.config.settings.device_budget_bytes == ROOMY;
        let gist = |shown: &[Glimpse]| -> Vec<_> {
            shown.iter().map(|it| (it.said, is_roomy.then_some(it.outcome), it.state)).collect()
        };
        let differs = self.pages[..tab].iter().position(|other| {
            (other.device, other.account, other.ended) == (page.device, page.account, None)
                && gist(&other.shown[thread]) != gist(&page.shown[thread])
        });
        if let Some(other) = differs {
            let [ours, theirs] = [tab, other].map(|it| gist(&self.pages[it].shown[thread]));
            let first =
                (0..).find(|index| ours.get(*index) != theirs.get(*index)).expect("they differ");
            let message = ours.get(first).or(theirs.get(first)).expect("one has it").0.message;
            let detail = format!("tab{other} has {theirs:?} and tab{tab} has {ours:?}");
            let gone = self.gone.contains(&page.chat(thread)).then_some(Exception::ThreadGone);
            self.charge(message, Breach::TabsDisagree, self.eviction_under(other).or(gone), detail);
        }
    }
}
