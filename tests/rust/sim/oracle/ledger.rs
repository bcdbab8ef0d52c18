//! The truth about each message: what it is, who has had it, and what was generated to replace it.

use replykeep::machine::Trigger;

use super::tools::CallLog;
use super::{Breach, Exception, Oracle, Stamp, Writer};
use crate::setup::Quirk;
use crate::text::{Said, Words, covers, first_words};
use crate::world::Chat;

#[derive(Default)]
pub struct Entry {
    pub chat: Chat,
    pub all_words: Words,
    pub kind: Kind,
    pub born: Stamp,
    /// The tab that wrote it, or started its turn.
    pub author: usize,
    pub is_echo: bool,
    /// Whether a tab has shown it without knowing the id of its row.
    pub is_unnamed: bool,
    /// Whether its row has ever been elsewhere than right after its prompt's.
    pub is_displaced: bool,
    /// Whether another device has shown it before it was confirmed there.
    pub is_overheard: bool,
    /// When its author's device first showed it as confirmed.
    pub confirmed: Option<Stamp>,
    /// Whether it changed while tabs that share a journal had neither that nor locks.
    pub is_split: bool,
    /// Whether it was a version that the user discarded, or came after the place of one.
    pub is_near_discarded_version: bool,
    /// Whether it, or an edit of it, was edited before that was confirmed.
    pub was_edited_early: bool,
    /// When it last changed on a screen.
    pub changed: Stamp,
    /// The other turns whose start was unanswered when their device got this reply.
    pub arrived_during: Vec<String>,
    /// The tab that has been told that the server will never take this prompt.
    pub refused_in: Option<usize>,
    pub receipts: Vec<Receipt>,
    /// Every word of it that the store has ever held.
    pub stored_words: Words,
    /// The words of its row, if the store keeps less than it is given.
    pub abridged_to: Option<Words>,
    /// Whether a row of it has ever left the store.
    pub was_removed: bool,
    pub was_beyond_reads: bool,
    /// For each device, when a read last gave it the row.
    pub read_by: [Option<Stamp>; 2],
    /// For each device, whether a stale or empty read has hidden the row from it.
    pub hidden_from: [bool; 2],
    /// The last request of each tab that carried it before the store had it.
    pub sends: Vec<(usize, Stamp)>,
    /// The turns that were asked to answer it first.
    pub turn_ids: Vec<String>,
    /// The turns that were asked for in its place.
    pub rivals: Vec<String>,
    /// The generation for whose sake the server deleted it.
    pub dropped_for: Option<usize>,
    /// Who has written it again since.
    pub rewriter: Option<Writer>,
    pub was_withheld: bool,
    /// The device that asked for this regeneration saw it fail, and has deleted its row.
    pub is_rejected: bool,
    /// Whether a write of it that was held up has landed after its removal.
    pub is_late: bool,
    /// Whether a device put it back, by a retry or after a failed regeneration, not knowing
    /// that another removed it.
    pub is_restored_elsewhere: bool,
    pub is_stopped: bool,
    pub is_retracted: bool,
    pub is_retried: bool,
    pub is_accepted: bool,
    /// For each device, whether an edit or a switch there may have taken it off the line.
    pub shelved_on: [bool; 2],
    /// The prompt of which it is an edit, and whose id it has in the store.
    pub edits: Option<usize>,
    pub call: CallLog,
    /// Why the store may hold it twice, once it has.
    pub doubled_by: Option<Exception>,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Prompt,
    Reply {
        prompt: usize,
        turn_id: String,
        is_regeneration: bool,
        starter: Writer,
    },
}

/// A tab has had this much of a message.
#[derive(Clone, Copy)]
pub struct Receipt {
    pub tab: usize,
    pub at: Stamp,
    pub words: Words,
    pub is_complete: bool,
    /// Whether the tab said that all of this would survive a reload.
    pub is_vouched_for: bool,
}

impl Entry {
    pub fn prompt(&self) -> Option<usize> {
        match self.kind {
            Kind::Prompt => None,
            Kind::Reply { prompt, .. } => Some(prompt),
        }
    }

    pub fn starter(&self) -> Option<Writer> {
        match self.kind {
            Kind::Prompt => None,
            Kind::Reply { starter, .. } => Some(starter),
        }
    }

    pub fn is_regeneration(&self) -> bool {
        matches!(self.kind, Kind::Reply { is_regeneration: true, .. })
    }

    pub fn add_receipt(&mut self, new: Receipt) {
        let says_as_much = |old: &Receipt| {
            old.tab == new.tab
                && covers(old.words, new.words)
                && old.is_complete >= new.is_complete
                && old.is_vouched_for >= new.is_vouched_for
        };
        if !self.receipts.iter().any(says_as_much) {
            self.receipts.push(new);
        }
    }
}

impl Oracle {
    pub fn message_count(&self) -> usize {
        self.entries.len()
    }

    fn enter(
        &mut self,
        author: usize,
        chat: Chat,
        length: usize,
        is_echo: bool,
        kind: Kind,
    ) -> usize {
        let born = self.stamp();
        let is_near_discarded_version = matches!(kind, Kind::Reply { prompt, .. } if self.entries[prompt].is_near_discarded_version);
        self.entries.push(Entry {
            is_near_discarded_version,
            born,
            author,
            is_echo,
            is_unnamed: !self.setup.has(Quirk::NamesReplies),
            chat,
            all_words: first_words(length),
            kind,
            ..Entry::default()
        });
        self.entries.len() - 1
    }

    pub fn prompt_written(&mut self, tab: usize, thread: usize, is_echo: bool) -> usize {
        let message = self.enter(tab, self.pages[tab].chat(thread), 1, is_echo, Kind::Prompt);
        self.handed(tab, Said { message, words: 1 });
        message
    }

    /// The machine was given this text, whether or not it goes on to show it.
    pub fn handed(&mut self, tab: usize, Said { message, words }: Said) {
        let at = self.stamp();
        let receipt = Receipt { tab, at, words, is_complete: false, is_vouched_for: false };
        self.entries[message].add_receipt(receipt);
        self.note_change(tab, message);
    }

    /// A retry of a reply takes in its prompt.
    pub fn retried(&mut self, message: usize) {
        for message in self.entries[message].prompt().into_iter().chain([message]) {
            self.entries[message].is_retried = true;
            self.entries[message].refused_in = None;
        }
    }

    pub fn accepted(&mut self, message: usize) {
        self.entries[message].is_accepted = true;
        self.entries[message].refused_in = None;
    }

    /// The user means to undo a regeneration, even if another tab has just seen it finish.
    pub fn stop_asked(&mut self, tab: usize, thread: usize) {
        self.note_interruption(tab, thread);
        let has_company = self.has_company(tab);
        let (page, pages) = (&self.pages[tab], &self.pages);
        for entry in self.entries.iter_mut().filter(|it| it.chat == page.chat(thread)) {
            let is_near = pages[entry.author].device == page.device;
            let is_seen_whole = entry.receipts.iter().any(|it| it.tab == tab && it.is_complete);
            entry.is_stopped |= is_near && has_company && entry.is_regeneration() && !is_seen_whole;
        }
    }

    pub fn retracted(&mut self, message: usize) {
        self.entries[message].is_retracted = true;
    }

    pub(super) fn check_belongs(&mut self, message: usize, chat: Chat) {
        if self.entries[message].chat != chat {
            self.breach(Breach::Crossed, format!("m{message} has got into {chat:?}"));
        }
    }

    pub fn generation_began(
        &mut self,
        prompt: usize,
        turn_id: &str,
        trigger: Trigger,
        length: usize,
        is_echo: bool,
        starter: Writer,
    ) -> usize {
        let is_regeneration = trigger == Trigger::RegenerateMessage;
        let earlier = self.entries.iter().position(|entry| match &entry.kind {
            Kind::Reply { turn_id: id, .. } if id == turn_id => true,
            Kind::Reply { prompt: answered, is_regeneration: false, .. } => {
                *answered == prompt && !is_regeneration
            }
            _ => false,
        });
        let kind = Kind::Reply { prompt, turn_id: turn_id.to_owned(), is_regeneration, starter };
        let author = starter.tab.expect("tabs start turns");
        let message = self.enter(author, self.entries[prompt].chat, length, is_echo, kind);
        if let Some(earlier) = earlier {
            let retry = self.entries[prompt].is_retried.then_some(Exception::UserRetried);
            let first = self.entries[earlier].starter().expect("it is a reply");
            let repeat = self.excuse_for_repeat(prompt, first, starter);
            let excuse = retry.or(repeat);
            self.charge(prompt, Breach::GeneratedTwice, excuse, format!("m{prompt}, as {turn_id}"));
        }
        message
    }

    /// The generations that were begun to replace this message.
    pub(super) fn successors(&self, message: usize) -> impl Iterator<Item = usize> {
        let entry = &self.entries[message];
        (0..self.entries.len()).filter(move |other| {
            let Kind::Reply { turn_id, .. } = &self.entries[*other].kind else { return false };
            entry.rivals.contains(turn_id) || entry.dropped_for == Some(*other)
        })
    }
}
