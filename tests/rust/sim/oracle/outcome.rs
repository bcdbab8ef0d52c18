//! What must hold once all has settled, and every tab has read the whole of every thread.

use replykeep::machine::SaveState;

use super::excuses::when;
use super::ledger::Receipt;
use super::{Breach, Exception, Oracle, Stored};
use crate::habit::Habit;
use crate::known::KnownFault;
use crate::screen::Glimpse;
use crate::setup::{Fault, ROOMY, TEMPORARY};
use crate::text::{Said, Words, covers};

impl Oracle {
    pub fn check_outcome(&mut self, tab: usize, thread: usize, rows: &[Stored]) {
        for message in 0..self.entries.len() {
            if self.entries[message].chat != self.pages[tab].chat(thread) {
                continue;
            }
            let stored = rows.iter().fold(0, |words, row| words | row.words_of(message));
            if self.glimpses_of(tab, message).count() > 1 {
                let detail = format!("m{message} in tab{tab}, for good");
                self.charge(message, Breach::ShownTwice, None, detail);
            }
            self.check_follows_prompt(tab, message);
            self.check_gone(tab, message, rows);
            self.check_still_stored(tab, message, stored, rows);
            if self.must_show_row(message) {
                self.check_row_shown(tab, message, rows);
            }
            if !self.is_unwanted(message) && !self.may_take_row(message) {
                self.check_answer_kept(tab, message);
                self.check_nothing_lost(tab, message, stored);
            }
        }
        self.check_order(tab, thread, rows);
        if thread != TEMPORARY {
            self.check_agreement(tab, thread);
        }
    }

    pub fn paging_never_ends(&mut self, tab: usize) {
        let is_known =
            self.setup.does(Habit::IgnoresBefore) || self.setup.does(Habit::NewestRowsOnly);
        let detail = format!("tab{tab} always has older messages to load");
        self.convict(Breach::NeverSettles, detail, is_known.then_some(KnownFault::RowsOutOfOrder));
    }

    /// Confirmed turns stand in the store's order.
    fn check_order(&mut self, tab: usize, thread: usize, rows: &[Stored]) {
        let shown =
            self.pages[tab].shown[thread].iter().filter(|it| it.state == SaveState::Confirmed);
        let once =
            shown.map(|it| it.said.message).filter(|it| self.entries[*it].doubled_by.is_none());
        let place =
            |message| Some((rows.iter().position(|row| row.words_of(message) != 0)?, message));
        let is_early = |reply: usize| {
            let prompt = self.entries[reply].prompt();
            place(reply).is_some() && place(reply) < prompt.and_then(place)
        };
        let is_in_place = |message: &usize| match self.entries[*message].prompt() {
            Some(prompt) => place(*message).map(|it| it.0) == place(prompt).map(|it| it.0 + 1),
            None => !(0..self.entries.len())
                .any(|it| self.entries[it].prompt() == Some(*message) && is_early(it)),
        };
        let places: Vec<(usize, usize)> = once.filter(is_in_place).filter_map(place).collect();
        if let Some(&[(_, first), (_, second)]) = places.windows(2).find(|pair| pair[0] > pair[1]) {
            let detail = format!("m{first} is before m{second} in tab{tab}");
            let suspect =
                if self.blame(second, Breach::Misordered).is_some() { second } else { first };
            self.charge(suspect, Breach::Misordered, None, detail);
        }
    }

    /// A tab that has streamed a reply knows its prompt, wherever the store has put their rows.
    fn check_follows_prompt(&mut self, tab: usize, reply: usize) {
        let entry = &self.entries[reply];
        let shown = &self.pages[tab].shown[entry.chat.thread];
        let place = |message| shown.iter().position(|it| it.said.message == message);
        let is_own = entry.author == tab && entry.doubled_by.is_none() && !self.may_trim();
        let is_streamed = entry.receipts.first().is_some_and(|it| it.tab == tab && !it.is_complete);
        if is_own
            && is_streamed
            && place(reply).is_some()
            && place(reply) < entry.prompt().and_then(place)
        {
            let detail = format!("m{reply} is before its prompt in tab{tab}");
            self.charge(reply, Breach::Misordered, None, detail);
        }
    }

    pub(super) fn may_trim(&self) -> bool {
        self.config.settings.device_budget_bytes < ROOMY
            || self.setup.faults.contains(&Fault::JournalFull)
    }

    pub(super) fn glimpses_of(&self, tab: usize, message: usize) -> impl Iterator<Item = &Glimpse> {
        let shown = &self.pages[tab].shown[self.entries[message].chat.thread];
        shown.iter().filter(move |it| it.said.message == message)
    }

    fn shown_words(&self, tab: usize, message: usize) -> Words {
        self.glimpses_of(tab, message).fold(0, |words, it| words | it.said.words)
    }

    pub(super) fn missing_words(&self, tab: usize, message: usize) -> Words {
        words_in(&self.pages[tab].missing[self.entries[message].chat.thread], message)
    }

    /// What the export has of a message that an edit, a switch or a regeneration took off the line.
    fn words_aside(&self, tab: usize, message: usize) -> Words {
        let exported = &self.pages[tab].exported[self.entries[message].chat.thread];
        let is_aside = self.is_shelved(message) || self.is_succeeded(tab, message);
        if is_aside { words_in(exported, message) } else { 0 }
    }

    /// Whether a whole new version stands in its place, or did until that was removed in turn.
    fn is_succeeded(&self, tab: usize, message: usize) -> bool {
        self.descendants(message).into_iter().any(|heir| {
            let entry = &self.entries[heir];
            let was_whole = entry.receipts.iter().any(|receipt| receipt.is_complete)
                || entry.stored_words == entry.all_words
                || entry.abridged_to.is_some();
            let is_gone = self.is_unwanted(heir) || entry.dropped_for.is_some();
            let shown = self.shown_words(tab, heir);
            shown == entry.all_words || Some(shown) == entry.abridged_to || (was_whole && is_gone)
        })
    }

    fn check_still_stored(&mut self, tab: usize, message: usize, stored: Words, rows: &[Stored]) {
        let is_false =
            |it: &Glimpse| it.state == SaveState::Confirmed && !covers(stored, it.claim().words);
        let chat = self.entries[message].chat;
        if self.has_store(chat) && self.glimpses_of(tab, message).any(is_false) {
            // With no mark on the page, a row that is gone from the start looks like one left off it.
            let is_read = |it: usize| {
                rows.iter().any(|row| row.is_of(it)) && !self.entries[it].was_beyond_reads
            };
            let shown = self.pages[tab].shown[chat.thread].iter().map(|it| it.said.message);
            let is_first = !shown.take_while(|it| *it != message).any(is_read);
            let is_unmarked = !self.setup.marks_pages() && !rows.is_empty();
            let excuse = when(is_unmarked && is_first, Exception::BeyondReads);
            let detail = format!("m{message} in tab{tab} is no longer stored");
            self.charge(message, Breach::FalselyConfirmed, excuse, detail);
        }
    }

    fn check_row_shown(&mut self, tab: usize, message: usize, rows: &[Stored]) {
        let entry = &self.entries[message];
        // Of two rows with one id, the later stands.
        let is_namesake = |row: &Stored| {
            row.said.is_some_and(|it| {
                it.message != message && self.original(it.message) == self.original(message)
            })
        };
        let status = &rows[rows.iter().rposition(is_namesake).unwrap_or(0)..];
        let finished = status.iter().filter(|row| row.is_finished);
        let stored = finished.fold(0, |words, row| words | row.words_of(message));
        let shown = self.shown_words(tab, message) | self.words_aside(tab, message);
        // A regeneration that does not end well leaves the thread as it was.
        let may_have_lost = entry.is_regeneration() && shown == 0;
        // Of two different parts of a reply, either may be shown.
        if covers(stored, shown)
            && shown != stored
            && !may_have_lost
            && !self.is_succeeded(tab, message)
        {
            let excuse = when(entry.was_beyond_reads, Exception::BeyondReads);
            self.charge(message, Breach::NotShown, excuse, format!("m{message} in tab{tab}"));
        }
    }

    fn check_nothing_lost(&mut self, tab: usize, message: usize, stored: Words) {
        let entry = &self.entries[message];
        let shown = self.shown_words(tab, message) | self.words_aside(tab, message);
        let unreadable = if entry.was_beyond_reads { stored } else { 0 };
        let received = self.glimpses_of(tab, message).fold(0, |words, it| words | it.received);
        let kept = shown | received | self.missing_words(tab, message) | unreadable;
        if self.is_edited_elsewhere(tab, message) {
            return;
        }
        let may_have_lost = entry.is_regeneration() && shown == 0;
        let is_lost = |receipt: &Receipt| {
            self.pages[receipt.tab].device == self.pages[tab].device
                && !covers(kept, receipt.words)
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
        let was_stored = covers(entry.stored_words, receipt.words) && entry.was_removed;
        (forgotten.filter(|_| !receipt.is_vouched_for))
            .or(self.wipe_since(tab, receipt.at))
            .or(self.excuse_for_forgotten_edit(message))
            .or(when(self.may_trim() && was_stored, Exception::TrimmedThenDeleted))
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
            let other = theirs.get(first).map_or(message, |it| it.0.message);
            let suspect =
                if self.blame(other, Breach::TabsDisagree).is_some() { other } else { message };
            self.charge(suspect, Breach::TabsDisagree, None, detail);
        }
    }
}

fn words_in(texts: &[Said], message: usize) -> Words {
    texts.iter().filter(|it| it.message == message).fold(0, |words, it| words | it.words)
}
