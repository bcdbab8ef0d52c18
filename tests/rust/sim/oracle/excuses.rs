//! The limits of the promise. An exception is a cause that no client can avoid. It is granted for
//! one breach at a time, and only of a message that the cause has touched.

use super::ledger::{Entry, Kind};
use super::{Breach, Oracle};
use crate::setup::Quirk;
use crate::text::has_hole;
use crate::world::Chat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exception {
    /// The page ended within one journal interval of learning this.
    LastInterval,
    /// The journal failed, and the page ended before it could write again.
    JournalFailed,
    /// Tabs had neither locks nor a journal that worked, so nothing could elect one of them.
    ActedAlone,
    /// The browser emptied the site's data.
    Evicted,
    /// The user logged out, which purges the device.
    LoggedOut,
    /// The server committed a write after it was given up.
    LateCommit,
    /// The user chose to repeat what may have arrived.
    UserRetried,
    /// Devices do not coordinate: another wrote its own copy, to a store that does not mind.
    OtherDeviceWrote,
    /// The server refused a deletion for good.
    DeletionRefused,
    /// The device trimmed its confirmed copy for room, and the store then dropped the row.
    TrimmedThenDeleted,
    /// A row shares no id with its message, and is not in its place either.
    OutOfPlace,
    /// Another device's row has the same words, and neither shares an id with its message.
    SameWording,
    /// A start got no answer, so nothing says whether the turn that then came is its own.
    TurnMistaken,
    /// Reads left out a row that the store had.
    ReadsLied,
    /// The row is older than any that reads give, and they do not say that there are no more.
    BeyondReads,
    /// The store kept a part of a reply with no mark, and this device never had more.
    StoreKeptLess,
    /// A turn's history replaced a row that was written after its sender had read the store.
    UnseenRow,
}

impl Exception {
    /// Nothing is excused that is not listed here, whatever a check may offer.
    pub(super) fn covers(self, breach: Breach) -> bool {
        use Breach::*;
        use Exception::*;
        let is_double = matches!(breach, ShownTwice | StoredTwice);
        let is_repeat = is_double || matches!(breach, GeneratedTwice | RanTwice);
        let is_return = matches!(breach, Returned | NotDeleted);
        match self {
            LastInterval => breach == Lost || is_return,
            JournalFailed => breach == Lost || is_return || is_repeat,
            Evicted | LoggedOut => {
                matches!(breach, Lost | FalselyConfirmed | LeftBehind) || is_return || is_repeat
            }
            ActedAlone => is_repeat || is_return,
            LateCommit => is_double || is_return || breach == WronglyDeleted,
            UserRetried | OtherDeviceWrote => is_repeat || is_return,
            DeletionRefused => is_return,
            TrimmedThenDeleted => breach == Lost,
            OutOfPlace | TurnMistaken => is_double || is_return,
            SameWording => breach == FalselyConfirmed,
            ReadsLied => is_double || matches!(breach, Vanished | WronglyDeleted),
            BeyondReads => is_double || matches!(breach, NotShown | NotDeleted | FalselyConfirmed),
            StoreKeptLess => breach == HalfLooksWhole,
            UnseenRow => breach == WronglyDeleted,
        }
    }
}

pub(super) fn when(is_so: bool, exception: Exception) -> Option<Exception> {
    is_so.then_some(exception)
}

impl Oracle {
    /// A breach that concerns one message. `excuse` is any that the check itself knows of.
    pub(super) fn charge(
        &mut self,
        message: usize,
        breach: Breach,
        excuse: Option<Exception>,
        detail: String,
    ) {
        let excuse = excuse.filter(|it| it.covers(breach)).or_else(|| self.excuse(message, breach));
        if matches!(breach, Breach::ShownTwice | Breach::StoredTwice) && excuse.is_some() {
            self.entries[message].doubled_by = excuse;
        }
        match excuse {
            Some(exception) => _ = self.exceptions.insert((exception, breach)),
            None => self.convict(breach, detail, self.blame(message, breach)),
        }
    }

    fn excuse(&self, message: usize, breach: Breach) -> Option<Exception> {
        use Breach::*;
        use Exception::*;
        let entry = &self.entries[message];
        // Removing one of two copies leaves the other.
        let is_of_a_copy = matches!(breach, ShownTwice | StoredTwice | Returned | NotDeleted);
        let excuses = [
            when(breach == Returned && entry.is_late, LateCommit),
            when(breach == Returned && entry.is_restored_elsewhere, OtherDeviceWrote),
            entry.doubled_by.filter(|_| is_of_a_copy),
            when(entry.is_split, ActedAlone),
            when(self.is_out_of_place(message), OutOfPlace),
            self.excuse_for_unrecorded_send(message)
                .filter(|_| matches!(breach, ShownTwice | StoredTwice)),
            when(self.is_presumed(message), TurnMistaken),
            when(entry.was_withheld && matches!(breach, Vanished | StoredTwice), ReadsLied),
            when(entry.was_beyond_reads && matches!(breach, StoredTwice | NotDeleted), BeyondReads),
            when(self.has_foreign_lookalike(message), SameWording),
        ];
        excuses.into_iter().flatten().find(|it| it.covers(breach))
    }

    /// Whether the server deleted its row, and a write that this tab could not know of made another.
    /// The old one stays on screen until it counts as absent, but no longer.
    pub(super) fn excuse_for_new_row(&self, tab: usize, message: usize) -> Option<Exception> {
        let writer = self.entries[message].rewriter?;
        let is_foreign = |other: usize| self.pages[other].device != self.pages[tab].device;
        when(writer.is_late, Exception::LateCommit)
            .or(when(writer.tab.is_some_and(is_foreign), Exception::OtherDeviceWrote))
    }

    /// Whether this device had a page end on a prompt that the server never answered. The next page
    /// cannot know that its start was not sent.
    pub(super) fn has_orphaned_start(&self, device: usize, chat: Chat) -> bool {
        self.entries.iter().enumerate().any(|(prompt, entry)| {
            let page = &self.pages[entry.author];
            (entry.chat, entry.prompt(), page.device) == (chat, None, device)
                && page.ended.is_some()
                && self.entries.iter().all(|it| it.prompt() != Some(prompt))
        })
    }

    /// Whether a device got this reply while it waited for that of a start which was never answered.
    pub(super) fn is_presumed(&self, message: usize) -> bool {
        self.entries[message].arrived_during.iter().any(|turn_id| self.is_unanswered(turn_id))
    }

    pub(super) fn is_anonymous(&self, message: usize) -> bool {
        match self.entries[message].prompt() {
            None => self.setup.has(Quirk::OwnPromptIds),
            Some(_) => self.entries[message].is_unnamed,
        }
    }

    pub(super) fn is_out_of_place(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let device = |entry: &Entry| self.pages[entry.author].device;
        let mut fellows = self.entries.iter().filter(|it| it.chat == entry.chat);
        // Another device's message came while this one was still to be found in the store.
        let is_crowded = fellows.any(|other| {
            let is_during = |one: &Entry, other: &Entry| {
                one.confirmed.is_none_or(|confirmed| other.born < confirmed)
            };
            device(other) != device(entry) && is_during(entry, other) && is_during(other, entry)
        });
        let is_overheard = entry.is_overheard
            || matches!(&entry.kind, Kind::Reply { turn_id, .. } if self.is_unanswered(turn_id));
        // Text with a hole in it verifies no row, once a discard has left only a hash of it.
        let is_unverifiable =
            self.is_unwanted(message) && entry.receipts.iter().any(|it| has_hole(it.words));
        // With nothing left of its text, only the place says whose row it is.
        let is_unrecognisable = entry.abridged_to == Some(0);
        self.is_anonymous(message)
            && (entry.is_displaced
                || entry.was_beyond_reads
                || is_crowded
                || is_overheard
                || is_unverifiable
                || is_unrecognisable)
    }

    fn has_foreign_lookalike(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let is_lookalike = |it: &Entry| {
            (it.is_echo, it.chat, it.prompt().is_some())
                == (true, entry.chat, entry.prompt().is_some())
                && self.pages[it.author].device != self.pages[entry.author].device
                && it.stored_words != 0
        };
        entry.is_echo && self.is_anonymous(message) && self.entries.iter().any(is_lookalike)
    }
}
