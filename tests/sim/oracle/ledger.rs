//! The truth about each message: what it is, who has had it, and what was generated to replace it.

use replykeep::machine::{Request, Trigger};

use super::pages::Page;
use super::tools::CallLog;
use super::{Breach, Exception, Oracle, Stamp, Writer};
use crate::setup::Quirk;
use crate::text::{self, Call, Said, Words, covers, first_words};
use crate::world::Chat;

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
    /// Why its turn was generated twice, so that only one of the two can stand.
    pub regenerated_by: Option<Exception>,
    pub receipts: Vec<Receipt>,
    /// Every word of it that the store has ever held.
    pub stored_words: Words,
    /// The turns that were asked to answer it.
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
    /// Whether a device put it back after a failed regeneration, not knowing that another removed it.
    pub is_restored_elsewhere: bool,
    /// Whether its row was stored before its start was answered.
    pub is_early: bool,
    pub is_stopped: bool,
    pub is_retracted: bool,
    pub is_retried: bool,
    /// For each device, whether an edit or a switch there may have taken it off the line.
    pub shelved_on: [bool; 2],
    /// The prompt of which it is an edit, and whose id it has in the store.
    pub edits: Option<usize>,
    pub call: CallLog,
    /// Why the store may hold it twice, once it has.
    pub doubled_by: Option<Exception>,
}

pub enum Kind {
    Prompt,
    Reply { prompt: usize, turn_id: String, is_regeneration: bool, starter: Writer },
}

/// A regeneration that is asked for, and has been neither started nor refused.
pub struct Wish {
    pub tab: usize,
    pub thread: usize,
    pub prompt: usize,
    pub turn_id: String,
    pub ticket: u32,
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
        self.entries.push(Entry {
            born,
            author,
            is_echo,
            is_unnamed: !self.setup.has(Quirk::NamesReplies),
            is_displaced: false,
            regenerated_by: None,
            chat,
            all_words: first_words(length),
            kind,
            receipts: Vec::new(),
            stored_words: 0,
            turn_ids: Vec::new(),
            rivals: Vec::new(),
            dropped_for: None,
            rewriter: None,
            was_withheld: false,
            is_rejected: false,
            is_late: false,
            is_restored_elsewhere: false,
            is_early: false,
            is_stopped: false,
            is_retracted: false,
            is_retried: false,
            shelved_on: [false; 2],
            edits: None,
            call: CallLog::default(),
            doubled_by: None,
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
    }

    /// A retry of a reply takes in its prompt.
    pub fn retried(&mut self, message: usize) {
        for message in self.entries[message].prompt().into_iter().chain([message]) {
            self.entries[message].is_retried = true;
        }
    }

    /// The user means to undo a regeneration, even if another tab has just seen it finish.
    pub fn stop_asked(&mut self, tab: usize, thread: usize) {
        let has_company = self.has_company(tab);
        let (page, pages) = (&self.pages[tab], &self.pages);
        for entry in self.entries.iter_mut().filter(|it| it.chat == page.chat(thread)) {
            let is_near = pages[entry.author].device == page.device;
            let is_seen_whole = entry.receipts.iter().any(|it| it.tab == tab && it.is_complete);
            entry.is_stopped |= is_near && has_company && entry.is_regeneration() && !is_seen_whole;
        }
    }

    pub fn regeneration_asked(&mut self, wish: Wish) {
        self.wishes.push(wish);
    }

    /// The next page cannot tell a start that was about to go out from one that did.
    pub(super) fn doubt_wishes(&mut self, tab: usize) {
        let (page, pages) = (&self.pages[tab], &self.pages);
        let is_near = |other: &&Page| (other.device, other.account) == (page.device, page.account);
        // The tab that wrote last may have been about to start what another asked for.
        let is_its_work = |wish: &mut Wish| {
            let wrote_last = |it: &Page| it.journaled[wish.thread] <= page.journaled[wish.thread];
            let has_written = page.journaled[wish.thread] > page.opened;
            wish.tab == tab
                || (is_near(&&pages[wish.tab])
                    && has_written
                    && pages.iter().filter(is_near).all(wrote_last))
        };
        let wishes: Vec<_> = self.wishes.extract_if(.., is_its_work).collect();
        for Wish { tab, thread, prompt, turn_id, .. } in wishes {
            self.unanswered.push((self.pages[tab].chat(thread), turn_id.clone()));
            self.note_rivals(tab, thread, prompt, &turn_id);
            self.unsent.push(turn_id);
        }
    }

    fn note_rivals(&mut self, tab: usize, thread: usize, prompt: usize, turn_id: &str) {
        let shown = self.pages[tab].shown[thread].iter().map(|it| it.said.message);
        for replaced in shown.skip_while(|it| *it != prompt).skip(1) {
            self.entries[replaced].rivals.push(turn_id.to_owned());
        }
    }

    pub fn retracted(&mut self, message: usize) {
        self.entries[message].is_retracted = true;
    }

    pub fn requested(&mut self, tab: usize, thread: usize, request: &Request) {
        let messages = match request {
            Request::StartTurn { messages, .. } => messages.as_slice(),
            Request::SaveMessage { message, .. } => std::slice::from_ref(message),
            _ => return,
        };
        let mut sent: Vec<usize> = Vec::new();
        for message in messages {
            match text::read(message) {
                Ok(said) => sent.extend(said.map(|said| said.message)),
                Err(problem) => self.breach(Breach::Garbled, format!("a request {problem}")),
            }
        }
        for message in &sent {
            self.check_belongs(*message, self.pages[tab].chat(thread));
        }
        let (Request::StartTurn { turn_id, trigger, .. }, Some(&prompt)) = (request, sent.last())
        else {
            return;
        };
        if messages.iter().any(|it| text::call_of(it).is_some_and(|call| call < Call::Closed)) {
            self.breach(Breach::CallLeftOpen, format!("in the history of {turn_id}"));
        }
        if self.entries[prompt].edits.is_some() && *trigger == Trigger::SubmitMessage {
            self.line_changes(tab, thread, prompt);
        }
        self.wishes.retain(|wish| wish.turn_id != *turn_id);
        if self.unsent.extract_if(.., |id| id == turn_id).count() == 0 {
            self.unanswered.push((self.pages[tab].chat(thread), turn_id.clone()));
        }
        self.entries[prompt].turn_ids.push(turn_id.clone());
        if *trigger == Trigger::RegenerateMessage {
            self.note_rivals(tab, thread, prompt, turn_id);
        }
    }

    pub fn start_answered(&mut self, turn_id: &str) {
        if let Some(index) = self.unanswered.iter().position(|(_, id)| id == turn_id) {
            self.unanswered.remove(index);
        }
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
            let repeat = self.excuse_for_repeat(first, starter);
            let excuse = retry.or(repeat);
            self.charge(prompt, Breach::GeneratedTwice, excuse, format!("m{prompt}, as {turn_id}"));
            for twin in [earlier, message] {
                self.entries[twin].regenerated_by = repeat;
            }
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
