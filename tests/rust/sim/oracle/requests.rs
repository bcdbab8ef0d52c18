//! What must hold of requests, and which starts have had no clear answer.

use replykeep::machine::{Code, Request, Trigger};

use super::ledger::Kind;
use super::pages::Page;
use super::{Breach, Oracle, Stamp};
use crate::setup::TEMPORARY;
use crate::text::{self, Call};
use crate::world::Chat;

/// A regeneration that is asked for, and has been neither started nor refused.
pub struct Wish {
    pub tab: usize,
    pub thread: usize,
    pub prompt: usize,
    pub turn_id: String,
    pub ticket: u32,
}

/// A start that a device has sent, or must suppose that it has.
pub struct Unanswered {
    chat: Chat,
    device: usize,
    turn_id: String,
}

impl Oracle {
    pub fn regeneration_asked(&mut self, wish: Wish) {
        self.wishes.push(wish);
    }

    /// The next page cannot tell a start that was about to go out from one that did.
    pub(super) fn doubt_wishes(&mut self, tab: usize) {
        let (page, pages) = (&self.pages[tab], &self.pages);
        let is_near = |other: &&Page| other.shares_journal_with(page);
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
            self.await_answer(tab, thread, &turn_id);
            self.note_rivals(tab, thread, prompt, &turn_id);
            self.unsent.push(turn_id);
        }
    }

    fn await_answer(&mut self, tab: usize, thread: usize, turn_id: &str) {
        let (chat, device) = (self.pages[tab].chat(thread), self.pages[tab].device);
        self.unanswered.push(Unanswered { chat, device, turn_id: turn_id.to_owned() });
    }

    fn note_rivals(&mut self, tab: usize, thread: usize, prompt: usize, turn_id: &str) {
        let shown = self.pages[tab].shown[thread].iter().map(|it| it.said.message);
        for replaced in shown.skip_while(|it| *it != prompt).skip(1) {
            self.entries[replaced].rivals.push(turn_id.to_owned());
        }
    }

    pub fn requested(&mut self, tab: usize, thread: usize, request: &Request) {
        if matches!(request, Request::SaveMessage { .. } | Request::LoadMessages { .. }) {
            self.check_not_temporary(thread, "saved or read");
        }
        let messages = match request {
            Request::StartTurn { messages: posted, .. } => posted.messages.as_slice(),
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
        sent.iter().for_each(|message| self.check_may_be_sent(tab, thread, *message));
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
            self.await_answer(tab, thread, turn_id);
        }
        match trigger {
            Trigger::SubmitMessage => self.entries[prompt].turn_ids.push(turn_id.clone()),
            Trigger::RegenerateMessage => self.note_rivals(tab, thread, prompt, turn_id),
        }
    }

    fn check_may_be_sent(&mut self, tab: usize, thread: usize, message: usize) {
        self.check_belongs(message, self.pages[tab].chat(thread));
        let (now, entry) = (self.stamp(), &mut self.entries[message]);
        if entry.stored_words == 0 {
            entry.sends.retain(|(sender, _)| *sender != tab);
            entry.sends.push((tab, now));
        }
        if entry.refused_in == Some(tab) && entry.stored_words == 0 {
            self.charge(message, Breach::SentRefused, None, format!("m{message} by tab{tab}"));
        } else if self.missing_words(tab, message) != 0
            && self.glimpses_of(tab, message).next().is_none()
        {
            self.charge(
                message,
                Breach::Returned,
                None,
                format!("tab{tab} sends m{message}, which is missing"),
            );
        }
    }

    pub fn check_not_temporary(&mut self, thread: usize, what: &str) {
        if thread == TEMPORARY {
            self.breach(Breach::LeftBehind, format!("a temporary thread is {what}"));
        }
    }

    pub fn start_answered(&mut self, turn_id: &str) {
        if let Some(index) = self.unanswered.iter().position(|it| it.turn_id == turn_id) {
            self.unanswered.remove(index);
        }
    }

    pub fn start_refused(&mut self, tab: usize, turn_id: &str, code: Code) {
        self.start_answered(turn_id);
        let is_its_prompt = |it: &usize| {
            let entry = &self.entries[*it];
            entry.prompt().is_none() && entry.turn_ids.iter().any(|id| id == turn_id)
        };
        let prompt = (0..self.entries.len()).find(is_its_prompt);
        if let Some(prompt) = prompt.filter(|_| code == Code::Permanent)
            && !self.is_unanswered(turn_id)
            && self.entries.iter().all(|it| it.prompt() != Some(prompt))
        {
            self.entries[prompt].refused_in = Some(tab);
        }
    }

    pub(super) fn is_unanswered(&self, turn_id: &str) -> bool {
        self.unanswered.iter().any(|it| it.turn_id == turn_id)
    }

    /// Notes the other starts for whose reply this tab's device could take the message.
    pub(super) fn note_arrival(&mut self, tab: usize, message: usize) {
        let (device, entry) = (self.pages[tab].device, &mut self.entries[message]);
        let Kind::Reply { turn_id, .. } = &entry.kind else { return };
        for start in &self.unanswered {
            if (start.chat, start.device) == (entry.chat, device)
                && start.turn_id != *turn_id
                && !entry.arrived_during.contains(&start.turn_id)
            {
                entry.arrived_during.push(start.turn_id.clone());
            }
        }
    }

    /// A tab has aborted a start that was sent at that moment, and whose reply was still coming.
    pub fn stream_aborted(&mut self, tab: usize, message: usize, sent: Stamp) {
        let (page, entry) = (&self.pages[tab], &self.entries[message]);
        let is_interrupted = self.devices[page.device].interrupted[entry.chat.thread] > sent;
        let is_stored = entry.stored_words == entry.all_words || entry.abridged_to.is_some();
        let is_gone = self.is_unwanted(message) || self.gone.contains(&entry.chat);
        if !(is_interrupted || is_stored || is_gone || page.is_leaving || page.froze_since(sent)) {
            self.charge(message, Breach::StreamAborted, None, format!("m{message} by tab{tab}"));
        }
    }
}
