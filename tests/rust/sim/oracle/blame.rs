//! Which known fault a breach is put down to, if one has touched its message. It is a breach all
//! the same.

use super::Breach::*;
use super::ledger::Entry;
use super::{Breach, Oracle};
use crate::habit::Habit;
use crate::known::KnownFault;

impl Oracle {
    pub(super) fn blame(&self, message: usize, breach: Breach) -> Option<KnownFault> {
        let entry = &self.entries[message];
        let is_untidy = matches!(breach, ShownTwice | StoredTwice | NotDeleted | Misordered);
        let suspects = [
            (KnownFault::MergedById, self.setup.does(Habit::MergedById) && entry.is_unnamed),
            (KnownFault::StepsOutOfView, self.may_lack_steps(message)),
            (KnownFault::MatchedByPlace, self.is_hard_to_match(message)),
            (KnownFault::MatchedByPlace, breach == Returned && self.was_read_blind(message)),
            (KnownFault::RowsOutOfOrder, self.is_upset_by_order(message, breach)),
            (KnownFault::TangledVersions, entry.is_near_discarded_version && is_untidy),
            (KnownFault::TangledVersions, self.entries[self.original(message)].was_edited_early),
            (KnownFault::TangledVersions, breach == NotShown && entry.edits.is_some()),
            (KnownFault::TabsActAlone, entry.is_split),
            (KnownFault::TrimmedInOneTab, breach == TabsDisagree && self.may_trim()),
        ];
        suspects.into_iter().find_map(|(fault, is_suspect)| is_suspect.then_some(fault))
    }

    /// For a breach that names no message.
    pub(super) fn blame_any(&self, breach: Breach) -> Option<KnownFault> {
        let may_be_of_a_message = matches!(breach, Garbled | CallLeftOpen);
        let mut messages = (0..self.entries.len()).filter(|_| may_be_of_a_message);
        messages.find_map(|message| self.blame(message, breach))
    }

    /// Whether the store's order is not that of the turns, in a way that can cause this breach.
    fn is_upset_by_order(&self, message: usize, breach: Breach) -> bool {
        let mut fellows = self.entries.iter().filter(|it| it.chat == self.entries[message].chat);
        let is_paged =
            self.config.settings.page_size < 100 || self.setup.does(Habit::NewestRowsOnly);
        // A regeneration replaces all that follows its prompt, which may be another prompt's reply.
        let is_swept = breach == Lost && self.entries[message].is_displaced;
        let may_cause = breach == Misordered
            || is_swept
            || (is_paged && matches!(breach, Vanished | NotShown | StoredTwice));
        may_cause && fellows.any(|it| it.is_displaced || it.doubled_by.is_some())
    }

    /// Whether reads may have given only some of this reply's rows, or none.
    fn may_lack_steps(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let is_windowed =
            self.config.settings.page_size < 100 || self.setup.does(Habit::NewestRowsOnly);
        self.setup.does(Habit::RowPerStep)
            && entry.prompt().is_some()
            && (is_windowed || entry.was_withheld || entry.hidden_from.contains(&true))
    }

    /// Whether a page may have shown its row before the journal said whose that is.
    fn was_read_blind(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let device = self.pages[entry.author].device;
        self.is_anonymous(message) && self.was_troubled(device, entry.born.time, self.now)
    }

    /// Whether its row may be sought by place and text, and those are no sure guide.
    fn is_hard_to_match(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let is_altered = self.setup.does(Habit::RewrittenText) || entry.abridged_to.is_some();
        let is_paged_away =
            self.config.settings.page_size < 100 && entry.hidden_from.contains(&true);
        let is_lookalike = |it: &Entry| {
            (it.is_echo, it.chat, it.prompt().is_some())
                == (true, entry.chat, entry.prompt().is_some())
                && it.born != entry.born
        };
        let has_lookalike = entry.is_echo && self.entries.iter().any(is_lookalike);
        has_lookalike
            || self.is_out_of_place(message)
            || (self.is_anonymous(message) && (is_altered || is_paged_away))
    }
}
