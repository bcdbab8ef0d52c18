//! What must hold of every change to the server's store.

use super::excuses::when;
use super::ledger::{Kind, Receipt};
use super::{Breach, Exception, Oracle, Stamp};
use crate::setup::Quirk;
use crate::text::{Said, covers};
use crate::world::Chat;

#[derive(Clone, Copy)]
pub struct Writer {
    /// Whose request it was, or `None` for the server's own write.
    pub tab: Option<usize>,
    pub sent: Stamp,
    pub is_late: bool,
}

/// A row, as far as the promise cares.
#[derive(Clone, Copy)]
pub struct Stored {
    pub said: Option<Said>,
    /// Whether it passes for a complete message.
    pub is_finished: bool,
    pub is_segment: bool,
    /// Whether the store has kept less than it was given.
    pub is_abridged: bool,
    pub written: Stamp,
    pub writer: Writer,
}

impl Stored {
    pub fn is_of(&self, message: usize) -> bool {
        self.said.is_some_and(|said| said.message == message)
    }

    pub fn words_of(&self, message: usize) -> u8 {
        self.said.filter(|said| said.message == message).map_or(0, |said| said.words)
    }
}

impl Oracle {
    pub fn row_written(&mut self, chat: Chat, row: Stored, others: &[Stored]) {
        let Some(said @ Said { message, words }) = row.said else { return };
        self.check_belongs(message, chat);
        if row.is_abridged {
            self.entries[message].abridged_to = Some(words);
        }
        self.entries[message].is_late |= row.writer.is_late && self.is_unwanted(message);
        let entry = &self.entries[message];
        let is_restored = (!entry.rivals.is_empty() || entry.is_retried)
            && row.writer.tab.is_some_and(|tab| self.is_removed_elsewhere(tab, message));
        self.entries[message].is_restored_elsewhere |= is_restored;
        self.entries[message].stored_words |= words;
        self.entries[message].rewriter = self.entries[message].was_removed.then_some(row.writer);
        // A checkpoint can be read before the tab has heard of its turn, or has less than the tab.
        self.entries[message].is_displaced |=
            !row.is_finished && self.setup.has(Quirk::Checkpoints);
        let is_whole = row.is_finished && !row.is_segment && !row.is_abridged;
        if is_whole && words != self.entries[message].all_words {
            let is_copy = self.entries[message].abridged_to == Some(words);
            self.charge(
                message,
                Breach::HalfLooksWhole,
                when(is_copy, Exception::StoreKeptLess),
                format!("{said:?} in the store"),
            );
        }
        self.check_write_not_removed(message, row.writer);
        // Two versions of a prompt under one id are one row stored twice.
        let mut stored =
            others.iter().filter_map(|other| Some((other.said?.message, other.writer)));
        let is_namesake =
            |other: usize| other != message && self.original(other) == self.original(message);
        if stored
            .any(|(other, writer)| is_namesake(other) && (writer.is_late || row.writer.is_late))
        {
            self.entries[message].doubled_by = Some(Exception::LateCommit);
        }
        let shared = |other: &Stored| if row.is_segment && other.is_segment { words } else { !0 };
        if let Some(twin) = others.iter().find(|it| it.words_of(message) & shared(it) != 0) {
            let excuse = self.excuse_for_double(message, twin.writer, row.writer);
            self.charge(message, Breach::StoredTwice, excuse, format!("m{message}"));
        }
    }

    pub fn row_withheld(&mut self, chat: Chat, message: Option<usize>) {
        message.inspect(|message| self.entries[*message].was_withheld = true);
        self.entries.iter_mut().for_each(|entry| entry.is_displaced |= entry.chat == chat);
    }

    /// `hidden` are the messages whose rows the store has, and this read has not.
    pub fn read_served(&mut self, tab: usize, thread: usize, is_newest: bool, hidden: &[usize]) {
        let now = self.stamp();
        self.pages[tab].reads[thread].extend(is_newest.then_some(now));
        hidden.iter().for_each(|it| self.entries[*it].hidden_from[self.pages[tab].device] = true);
    }

    pub fn rows_read(&mut self, tab: usize, messages: impl Iterator<Item = usize>) {
        let now = self.stamp();
        messages.for_each(|it| self.entries[it].read_by[self.pages[tab].device] = Some(now));
    }

    pub fn rows_changed(&mut self, chat: Chat, rows: &[Stored], beyond_reads: &[Stored]) {
        for (message, entry) in self.entries.iter_mut().enumerate() {
            let is_in = |rows: &[Stored]| rows.iter().any(|row| row.is_of(message));
            entry.was_beyond_reads |= is_in(beyond_reads);
            entry.was_removed |= entry.chat == chat && entry.stored_words != 0 && !is_in(rows);
        }
        let mut previous = None;
        let prompts = rows.iter().filter_map(|row| Some(row.said?.message));
        let prompts: Vec<usize> =
            prompts.filter(|it| self.entries[*it].prompt().is_none()).collect();
        for Said { message, .. } in rows.iter().filter_map(|row| row.said) {
            let entry = &mut self.entries[message];
            let follows = |it: usize| previous == Some(it) || previous == Some(message);
            entry.is_displaced |= entry.prompt().map_or(!prompts.is_sorted(), |it| !follows(it));
            previous = Some(message);
        }
    }

    fn excuse_for_double(
        &self,
        message: usize,
        first: Writer,
        second: Writer,
    ) -> Option<Exception> {
        let late = (first.is_late || second.is_late).then_some(Exception::LateCommit);
        let retried = self.entries[message].is_retried.then_some(Exception::UserRetried);
        let device = |writer: Writer| Some(self.pages[writer.tab?].device);
        let is_foreign = device(first).zip(device(second)).is_some_and(|(one, other)| one != other);
        // Unless saves can be repeated, a device must look before it writes what another began.
        let span = self.config.settings.absent_span_ms;
        let has_looked =
            first.sent.time.max(second.sent.time) >= self.entries[message].born.time + span;
        let foreign = (is_foreign && (has_looked || self.config.facts.replies.idempotent))
            .then_some(Exception::OtherDeviceWrote);
        let entry = &self.entries[message];
        let is_mistaken = |device: usize| {
            device != self.pages[entry.author].device && self.has_orphaned_start(device, entry.chat)
        };
        let mistaken = [first, second].into_iter().filter_map(device).any(is_mistaken);
        let mistaken = (mistaken && entry.prompt().is_some()).then_some(Exception::TurnMistaken);
        late.or(retried).or(foreign).or(mistaken).or(self.excuse_for_repeat(message, first, second))
    }

    /// A client has deleted this row.
    pub fn row_deleted(&mut self, row: Stored, left: &[Stored]) {
        if let Some(Said { message, .. }) = row.said.filter(|said| !self.may_delete(*said, left)) {
            self.charge(message, Breach::WronglyDeleted, None, format!("m{message}"));
        }
    }

    fn may_delete(&mut self, Said { message, words }: Said, left: &[Stored]) -> bool {
        let is_spare =
            left.iter().any(|it| it.is_of(message) && covers(it.words_of(message), words));
        let is_stored = |other: usize| {
            let entry = &self.entries[other];
            entry.stored_words == entry.all_words || entry.abridged_to.is_some()
        };
        // A regeneration that a tab saw fail gives way to the version before it.
        let entry = &self.entries[message];
        let is_seen_whole = |it: &Receipt| it.is_complete && it.tab == entry.author;
        let has_lost = entry.is_regeneration()
            && (entry.is_stopped || !entry.receipts.iter().any(is_seen_whole));
        let is_replaced = self.descendants(message).into_iter().any(is_stored);
        self.entries[message].is_rejected |= has_lost && !is_replaced;
        is_spare || has_lost || is_replaced || self.is_unwanted(message) || self.is_shelved(message)
    }

    /// The server has dropped this row, as the history that began `successor` did not have it.
    pub fn row_left_out(&mut self, row: Stored, left: &[Stored], successor: usize) {
        let Some(said @ Said { message, .. }) = row.said else { return };
        let Kind::Reply { turn_id, starter, .. } = &self.entries[successor].kind else { return };
        let (starter, tab) = (*starter, self.entries[successor].author);
        if self.entries[message].rivals.contains(turn_id) {
            return self.row_replaced(row, successor);
        }
        if self.may_delete(said, left) {
            return;
        }
        let (entry, page) = (&self.entries[message], &self.pages[tab]);
        // Its last read may still have been on its way when it sent the history.
        let reads = page.reads[entry.chat.thread].iter().filter(|at| **at < starter.sent);
        let last_read = reads.rev().take(2).last();
        let was_shown =
            entry.receipts.iter().any(|it| it.tab == tab && it.at < starter.sent && it.is_complete);
        let was_hidden = entry.hidden_from[page.device] || entry.was_withheld;
        let excuse = when(last_read.is_some_and(|at| *at < row.written), Exception::UnseenRow)
            .or(when(was_hidden, Exception::ReadsLied))
            .filter(|_| !was_shown)
            .or(when(starter.is_late && starter.sent < row.written, Exception::LateCommit));
        self.charge(message, Breach::WronglyDeleted, excuse, format!("m{message}, by a history"));
    }

    /// The server has deleted this row, as it regenerates.
    pub fn row_replaced(&mut self, row: Stored, successor: usize) {
        if let Some(said) = row.said {
            self.entries[said.message].dropped_for = Some(successor);
        }
    }

    /// Its successors, their successors, and so on.
    pub(super) fn descendants(&self, message: usize) -> Vec<usize> {
        let (mut found, mut next): (Vec<usize>, _) = (self.successors(message).collect(), 0);
        while let Some(&heir) = found.get(next) {
            let new: Vec<usize> = self.successors(heir).filter(|it| !found.contains(it)).collect();
            found.extend(new);
            next += 1;
        }
        found
    }
}
