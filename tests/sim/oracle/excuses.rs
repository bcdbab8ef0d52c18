//! The limits of the promise. Each excuses only some breaches, and only of a message that its cause
//! has touched.

use super::ledger::{Entry, Kind};
use super::{Breach, Oracle};
use crate::setup::{Quirk, Transport};
use crate::text::Words;
use crate::world::Chat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exception {
    /// The page ended within one journal interval of receiving this.
    LastInterval,
    /// The journal failed, and the page ended before it could write again.
    JournalFailed,
    /// The browser emptied the site's data.
    Evicted,
    /// A tab whose journal fails acts alone, so at-most-once holds only for that tab.
    ActedAlone,
    /// A server that does not deduplicate committed a write after it was given up.
    LateCommit,
    /// The user chose to repeat what may have arrived.
    UserRetried,
    /// Devices do not coordinate: another wrote its own copy, to a store that does not mind.
    OtherDeviceWrote,
    /// The server refused a deletion for good.
    DeletionRefused,
    /// The server deleted it for a regeneration that was late, or begun where it was not shown.
    ServerDeleted,
    /// Another device deleted the thread, so it can be read no more, and this copy stays as it was.
    ThreadGone,
    /// A row shares no id with its message, and is not in its place either.
    OutOfPlace,
    /// A row with another id has the same words in the same place, and passes for ours.
    SameWording,
    /// A start got no answer, and another turn's events were taken for its reply.
    TurnMistaken,
    /// A tab that was frozen, or missed news, paints what it has before it hears from the others.
    Behind,
    /// Stale and partial reads lacked a row for as long as it takes to count as absent.
    ReadsLied,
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
        // Being behind passes, so it must not hide a cause that does not.
        let lasting = excuse.filter(|it| *it != Exception::Behind);
        let excuse = lasting.or_else(|| self.excuse(message, breach)).or(excuse);
        let lasts = excuse.is_some_and(|it| it != Exception::Behind);
        if matches!(breach, Breach::ShownTwice | Breach::StoredTwice) && lasts {
            self.entries[message].doubled_by = excuse;
        }
        self.breach_unless(excuse, breach, detail);
    }

    pub(super) fn excuse(&self, message: usize, breach: Breach) -> Option<Exception> {
        use Breach::*;
        use Exception::*;
        let entry = &self.entries[message];
        let is_double = matches!(breach, ShownTwice | StoredTwice | Returned | NotDeleted);
        let is_flicker = matches!(breach, Vanished | Shrunk | Renamed);
        let is_loss = is_flicker || matches!(breach, Lost | NotShown | WronglyDeleted);
        let is_wrongly_replaced = entry.rivals.iter().any(|turn_id| self.is_unanswered(turn_id))
            && (0..self.entries.len()).any(|other| other != message && self.may_be_mistaken(other));
        let (is_split, is_mistaken) = (self.was_split(message), self.may_be_mistaken(message));
        let is_uncounted =
            self.setup.transport == Transport::Pushes && !self.setup.has(Quirk::NumbersPushes);
        let is_upset = is_double || is_flicker || breach == TabsDisagree;
        let when = |is_so: bool, exception| is_so.then_some(exception);
        let excuses = [
            (breach == Returned, when(entry.is_late, LateCommit)),
            (breach == Returned, when(entry.is_restored_elsewhere, OtherDeviceWrote)),
            (is_upset, entry.doubled_by),
            (is_loss || breach == Misordered, entry.regenerated_by),
            (
                is_loss,
                when(is_wrongly_replaced || self.is_discarded_by_mistake(message), TurnMistaken),
            ),
            (is_upset || (breach == HalfLooksWhole && is_uncounted), when(is_split, ActedAlone)),
            (is_double, when(self.is_out_of_place(message), OutOfPlace)),
            (is_double || is_flicker || breach == WronglyDeleted, when(is_mistaken, TurnMistaken)),
            (
                matches!(breach, Vanished | NotShown | Lost | StoredTwice | Misordered),
                self.confused_paging(message),
            ),
            (
                matches!(breach, Vanished | StoredTwice),
                when(self.is_paged_out_of_order(message), OutOfPlace),
            ),
            (matches!(breach, Vanished | StoredTwice), when(entry.was_withheld, ReadsLied)),
            (true, when(self.has_lookalike(message), SameWording)),
        ];
        excuses.into_iter().find_map(|(applies, excuse)| excuse.filter(|_| applies))
    }

    /// Whether the server deleted its row, and a write that this tab could not know of made another.
    /// The old one stays on screen until it counts as absent, but no longer.
    pub(super) fn is_stored_anew(&self, tab: usize, message: usize) -> bool {
        let is_foreign = |other: usize| self.pages[other].device != self.pages[tab].device;
        self.entries[message]
            .rewriter
            .is_some_and(|it| it.is_late || it.tab.is_some_and(is_foreign))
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

    /// A row that is there twice makes a read think that it has gone back far enough.
    fn confused_paging(&self, message: usize) -> Option<Exception> {
        let fellows = self.entries.iter().filter(|it| it.chat == self.entries[message].chat);
        let is_paged = self.config.settings.page_size < 100;
        fellows.filter(|_| is_paged).find_map(|it| it.doubled_by)
    }

    /// Taken for a regeneration that then fails, it gives way to the version before.
    pub(super) fn may_pass_for_regeneration(&self, message: usize) -> bool {
        let fellows = self.entries.iter().filter(|it| it.chat == self.entries[message].chat);
        let mut regenerations = fellows.flat_map(|it| &it.rivals);
        self.may_be_mistaken(message) && regenerations.any(|turn_id| self.is_unanswered(turn_id))
    }

    fn may_be_mistaken(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let Kind::Reply { turn_id, .. } = &entry.kind else { return false };
        self.unanswered.iter().any(|(chat, id)| *chat == entry.chat && id != turn_id)
    }

    /// The user discarded a prompt whose start got no answer, and with it what passed for its reply.
    fn is_discarded_by_mistake(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let took_it = |prompt: usize| {
            let Entry { chat, author, turn_ids, .. } = &self.entries[prompt];
            *chat == entry.chat
                && self.is_unwanted(prompt)
                && turn_ids.iter().any(|id| self.is_unanswered(id))
                && entry
                    .receipts
                    .iter()
                    .any(|it| self.pages[it.tab].device == self.pages[*author].device)
        };
        entry.prompt().is_some() && (0..self.entries.len()).any(took_it)
    }

    fn is_paged_out_of_order(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let mut fellows = self.entries.iter().filter(|it| it.chat == entry.chat);
        self.config.settings.page_size < 100
            && entry.stored_words != 0
            && fellows.any(|it| it.is_displaced)
    }

    pub(super) fn is_unanswered(&self, turn_id: &str) -> bool {
        self.unanswered.iter().any(|(_, id)| id == turn_id)
    }

    fn is_anonymous(&self, message: usize) -> bool {
        match self.entries[message].prompt() {
            None => self.setup.has(Quirk::OwnPromptIds),
            Some(_) => self.entries[message].is_unnamed,
        }
    }

    pub(super) fn is_out_of_place(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let device = |entry: &Entry| self.pages[entry.author].device;
        let mut fellows = self.entries.iter().filter(|it| it.chat == entry.chat);
        let is_crowded = fellows.any(|other| device(other) != device(entry));
        let is_overheard = entry
            .receipts
            .iter()
            .any(|it| self.pages[it.tab].device != device(entry))
            || matches!(&entry.kind, Kind::Reply { turn_id, .. } if self.is_unanswered(turn_id));
        // Text with a hole in it verifies no row, once a discard has left only a hash of it.
        let has_hole = |words: Words| words & (words + 1) != 0;
        let is_unverifiable =
            self.is_unwanted(message) && entry.receipts.iter().any(|it| has_hole(it.words));
        self.is_anonymous(message)
            && (entry.is_displaced || is_crowded || is_overheard || is_unverifiable)
    }

    /// Whether another page wrote a prompt with its words, or another device had such a reply.
    fn has_lookalike(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let source = |entry: &Entry| match entry.prompt() {
            None => (None, Some(entry.author)),
            Some(_) => (Some(self.pages[entry.author].device), None),
        };
        let mut echoes = self.entries.iter().filter(|it| it.is_echo && it.chat == entry.chat);
        let is_lookalike = |it: &Entry| {
            source(it) != source(entry)
                || (it.born != entry.born && entry.prompt().is_none() && self.was_split(message))
                || ((it.is_early || it.is_displaced) && it.born != entry.born)
        };
        entry.is_echo
            && echoes
                .any(|it| it.prompt().is_some() == entry.prompt().is_some() && is_lookalike(it))
    }
}
