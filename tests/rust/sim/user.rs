//! What users do.

use replykeep::machine::*;

use crate::oracle::{Target, Wish, Writer};
use crate::screen::Bubble;
use crate::setup::{TEMPORARY, THREADS, pick};
use crate::tab::Life;
use crate::world::World;

impl World {
    pub fn act(&mut self) {
        let (action, mut thread) = (self.rng.u8(..120), self.rng.usize(..self.setup.threads));
        let Some(tab) = self.some_running_tab() else { return };
        if self.temporary_tab == Some(tab) && self.rng.bool() {
            thread = TEMPORARY;
        }
        self.attend(tab, thread);
        if !self.tabs[tab].screens[thread].missing.is_empty() && self.rng.bool() {
            return self.resolve_missing(tab, thread);
        }
        match action {
            0..42 => self.send(tab, thread, None),
            42..49 => {
                self.oracle.stop_asked(tab, thread);
                self.command(tab, thread, r#""stop""#);
            }
            49..61 => self.regenerate(tab, thread),
            61..66 => self.retry(tab, thread),
            66..69 => self.accept(tab, thread),
            69..75 => self.discard(tab, thread, |_| true),
            75..81 => self.discard(tab, thread, Bubble::has_versions),
            81..88 => self.edit(tab, thread),
            88..95 => self.switch_version(tab, thread),
            95..100 => self.approve(tab, thread),
            100..104 => self.command(tab, thread, r#""refetch""#),
            104..106 => self.command(tab, thread, r#""loadOlder""#),
            106..108 => self.signal(tab, Signal::Hidden),
            108..110 => self.signal(tab, Signal::Visible),
            110..113 => self.release(tab, thread),
            113 => self.remove_thread(tab, thread),
            114 => self.forget(tab, thread),
            115 => self.log_out(tab),
            116 => self.open_temporary(tab),
            _ if self.setup.accounts > 1 => self.switch_account(tab),
            _ => {}
        }
    }

    pub fn some_running_tab(&mut self) -> Option<usize> {
        let tabs = self.tabs_where(|tab| tab.life == Life::Running);
        (!tabs.is_empty()).then(|| pick(&mut self.rng, &tabs))
    }

    pub fn attend(&mut self, tab: usize, thread: usize) {
        if !std::mem::replace(&mut self.tabs[tab].is_attending[thread], true) {
            if std::mem::take(&mut self.tabs[tab].is_released[thread]) {
                self.command(tab, thread, r#"{"release":false}"#);
            }
            self.command(tab, thread, r#"{"attend":true}"#);
            self.wire_up(tab, thread);
        }
    }

    fn release(&mut self, tab: usize, thread: usize) {
        let page = &mut self.tabs[tab];
        (page.is_attending[thread], page.is_released[thread]) = (thread == TEMPORARY, true);
        self.command(tab, thread, r#"{"attend":false}"#);
        self.command(tab, thread, r#"{"release":true}"#);
    }

    fn open_temporary(&mut self, tab: usize) {
        if self.temporary_tab.is_none() {
            trace!(self, "USER tab{tab} opens a temporary thread");
            self.temporary_tab = Some(tab);
            self.input(tab, Input::OpenTemporary(THREADS[TEMPORARY]));
            self.attend(tab, TEMPORARY);
            self.send(tab, TEMPORARY, None);
        }
    }

    pub fn command(&mut self, tab: usize, thread: usize, command: &str) {
        let ticket = self.count();
        self.command_as(ticket, tab, thread, command);
    }

    fn command_as(&mut self, ticket: u32, tab: usize, thread: usize, command: &str) {
        trace!(self, "USER tab{tab} t{thread} {command}");
        self.tabs[tab].open_tickets.push(ticket);
        self.tell(tab, thread, ThreadInput::Command(command, ticket));
    }

    /// A turn's id, and its fields in a command.
    pub fn new_turn(&mut self) -> (String, String) {
        let n = self.count();
        (format!("turn{n}"), format!(r#""turnId":"turn{n}","replyId":"l{n}","options":{{}}"#))
    }

    /// The id of a bubble, and the message that it shows.
    pub fn some_bubble(
        &mut self,
        tab: usize,
        thread: usize,
        is_wanted: impl Fn(&Bubble) -> bool,
    ) -> Option<(String, usize)> {
        let wanted = self.tabs[tab].screens[thread].bubbles.iter().filter(|it| is_wanted(it));
        let named = wanted.filter_map(|it| Some((it.content.id.clone(), it.said?.message)));
        self.rng.choice(named.collect::<Vec<_>>())
    }

    fn send(&mut self, tab: usize, thread: usize, edits: Option<(String, usize)>) {
        let is_echo = self.repeats_wording() && edits.is_none();
        let message = self.oracle.prompt_written(tab, thread, is_echo);
        edits.as_ref().inspect(|(_, edited)| self.oracle.edit_written(message, *edited));
        let edits = edits.map_or("null".into(), |(id, _)| format!(r#""{id}""#));
        let wording = self.wording(message, is_echo);
        let parts = format!(r#"[{{"type":"text","text":"{}"}}]"#, wording.text(0..1));
        let metadata = if is_echo { wording.metadata() } else { "null".into() };
        let prompt =
            format!(r#"{{"id":"p{message}","role":"user","parts":{parts},"metadata":{metadata}}}"#);
        let (_, turn) = self.new_turn();
        self.command(
            tab,
            thread,
            &format!(r#"{{"send":{{"message":{prompt},"edits":{edits},{turn}}}}}"#),
        );
    }

    fn edit(&mut self, tab: usize, thread: usize) {
        let Some((id, message)) = self.some_bubble(tab, thread, Bubble::is_prompt) else { return };
        self.oracle.line_changes(tab, thread, message);
        self.oracle.stop_asked(tab, thread);
        self.send(tab, thread, Some((id, message)));
    }

    fn switch_version(&mut self, tab: usize, thread: usize) {
        let Some((id, message)) = self.some_bubble(tab, thread, Bubble::has_versions) else {
            return;
        };
        let version_at = |world: &Self, place: usize| {
            world.tabs[tab].screens[thread].bubbles.get(place)?.status.version
        };
        let screen = &self.tabs[tab].screens[thread];
        let place = screen.bubbles.iter().position(|it| it.content.id == id).expect("it is shown");
        let is_idle = !screen.is_generating();
        let count = version_at(self, place).expect("it has versions").count;
        let index = self.rng.usize(..count);
        self.oracle.line_changes(tab, thread, message);
        self.command(
            tab,
            thread,
            &format!(r#"{{"switchVersion":{{"messageId":"{id}","index":{index}}}}}"#),
        );
        if is_idle && version_at(self, place) != Some(VersionMark { index, count }) {
            self.oracle.no_version_shown(tab, message);
        }
    }

    fn regenerate(&mut self, tab: usize, thread: usize) {
        let named = self.some_bubble(tab, thread, |_| true).filter(|_| self.rng.bool());
        let bubbles = &self.tabs[tab].screens[thread].bubbles;
        let end =
            named.as_ref().and_then(|(id, _)| bubbles.iter().position(|it| it.content.id == *id));
        let earlier = &bubbles[..end.map_or(bubbles.len(), |index| index + 1)];
        let Some(prompt) = earlier.iter().rfind(|it| it.is_prompt()) else { return };
        // For a prompt that is unsent, this is a retry.
        if let (Outcome::Failed, Some(said)) = (prompt.status.outcome, prompt.said) {
            self.oracle.retried(said.message);
        }
        let prompt = prompt.said.map(|said| said.message);
        let id = named.map_or("null".into(), |(id, _)| format!(r#""{id}""#));
        let (turn_id, turn) = self.new_turn();
        let ticket = self.count();
        if let Some(prompt) = prompt {
            self.oracle.regeneration_asked(Wish { tab, thread, prompt, turn_id, ticket });
        }
        self.command_as(
            ticket,
            tab,
            thread,
            &format!(r#"{{"regenerate":{{"messageId":{id},{turn}}}}}"#),
        );
    }

    fn retry(&mut self, tab: usize, thread: usize) {
        let Some((id, message)) = self.some_bubble(tab, thread, Bubble::is_unsaved) else { return };
        self.oracle.retried(message);
        self.command(tab, thread, &format!(r#"{{"retry":"{id}"}}"#));
    }

    fn accept(&mut self, tab: usize, thread: usize) {
        let Some((id, message)) = self.some_bubble(tab, thread, Bubble::is_unsaved) else { return };
        self.oracle.accepted(message);
        self.command(tab, thread, &format!(r#"{{"accept":"{id}"}}"#));
    }

    fn resolve_missing(&mut self, tab: usize, thread: usize) {
        let missing = &self.tabs[tab].screens[thread].missing;
        let (id, said) = missing[self.rng.usize(..missing.len())].clone();
        if self.rng.bool() {
            self.oracle.retried(said.message);
            return self.command(tab, thread, &format!(r#"{{"retry":"{id}"}}"#));
        }
        let ticket = self.count();
        self.oracle.removal_asked(tab, thread, ticket, Target::Message(said.message));
        self.command_as(ticket, tab, thread, &format!(r#"{{"discard":"{id}"}}"#));
    }

    fn discard(&mut self, tab: usize, thread: usize, is_wanted: fn(&Bubble) -> bool) {
        let Some((id, message)) = self.some_bubble(tab, thread, is_wanted) else { return };
        let bubbles = &self.tabs[tab].screens[thread].bubbles;
        let place = bubbles.iter().position(|it| it.content.id == id).expect("it is shown");
        let (has_versions, ticket) = (bubbles[place].has_versions(), self.count());
        self.oracle.removal_asked(tab, thread, ticket, Target::Message(message));
        self.command_as(ticket, tab, thread, &format!(r#"{{"discard":"{id}"}}"#));
        if has_versions && self.tabs[tab].screens[thread].bubbles.len() <= place {
            self.oracle.no_version_shown(tab, message);
        }
    }

    fn remove_thread(&mut self, tab: usize, thread: usize) {
        let Config { facts, can, .. } = &self.setup.config;
        if can.delete_thread || !facts.has_store() {
            let ticket = self.count();
            self.oracle.removal_asked(tab, thread, ticket, Target::Thread);
            self.command_as(ticket, tab, thread, r#""deleteThread""#);
        }
    }

    /// The app deletes the thread by a request of its own, which may fail.
    fn forget(&mut self, tab: usize, thread: usize) {
        let (ticket, is_deleted) = (self.count(), self.rng.bool());
        let target = if is_deleted { Target::Thread } else { Target::DeviceCopy };
        self.oracle.removal_asked(tab, thread, ticket, target);
        if is_deleted {
            let writer = Writer { tab: Some(tab), sent: self.oracle.stamp(), is_late: false };
            self.delete_thread(self.tabs[tab].chat(thread), writer);
        }
        self.command_as(ticket, tab, thread, r#""forget""#);
    }

    fn log_out(&mut self, tab: usize) {
        trace!(self, "USER tab{tab} logs out");
        let ticket = self.count();
        self.input(tab, Input::Account(AccountCommand::Logout, ticket));
    }

    fn switch_account(&mut self, tab: usize) {
        let (device, account) = (self.tabs[tab].device, self.tabs[tab].account);
        self.dispose(tab);
        self.wait_for_journal(device);
        self.open_page(device, 1 - account);
    }
}
