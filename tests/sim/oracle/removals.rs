//! What users have removed on purpose, which may then go, and must stay gone.

use replykeep::machine::{Request, SaveState};

use super::pages::QUEUEING_MS;
use super::{Breach, Exception, Oracle, Stamp, Stored, Writer};
use crate::screen::Glimpse;
use crate::world::Chat;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Message(usize),
    Thread,
}

pub struct Removal {
    tab: usize,
    chat: Chat,
    ticket: u32,
    target: Target,
    /// The replies that were already safe when their prompt was discarded, and so stay.
    spared: Vec<usize>,
    done: Option<Stamp>,
    durable: Option<Stamp>,
    is_refused_by_server: bool,
}

impl Oracle {
    pub fn removal_asked(&mut self, tab: usize, thread: usize, ticket: u32, target: Target) {
        let page = &self.pages[tab];
        let confirmed = page.shown[thread].iter().filter(|it| it.state == SaveState::Confirmed);
        let is_alone = self.pages.len() == 1;
        self.removals.push(Removal {
            tab,
            chat: page.chat(thread),
            ticket,
            target,
            spared: confirmed.filter(|_| is_alone).map(|it| it.said.message).collect(),
            done: None,
            durable: None,
            is_refused_by_server: false,
        });
    }

    /// A removal takes effect on screen at once, though its promise waits for the journal.
    pub(super) fn note_done_removals(&mut self, tab: usize, thread: usize, before: &[Glimpse]) {
        let (now, after) = (self.stamp(), &self.pages[tab].shown[thread]);
        for removal in
            self.removals.iter_mut().filter(|it| (it.tab, it.chat.thread) == (tab, thread))
        {
            let is_target = |it: &Glimpse| {
                [Target::Thread, Target::Message(it.said.message)].contains(&removal.target)
            };
            if before.iter().any(is_target) && !after.iter().any(is_target) {
                removal.done.get_or_insert(now);
            }
        }
    }

    /// A discard that leaves its message on screen was refused.
    pub fn command_settled(&mut self, ticket: u32) {
        self.wishes.retain(|wish| wish.ticket != ticket);
        let Some(index) = self.removals.iter().position(|it| it.ticket == ticket) else { return };
        let Removal { tab, chat, target, .. } = self.removals[index];
        if self.pages[tab].ended.is_some() || self.removals[index].done.is_some() {
            return;
        }
        let mut shown = self.pages[tab].shown[chat.thread].iter();
        if shown.any(|it| target == Target::Message(it.said.message)) {
            if self.config.can.delete_message && !self.is_doubled(target) {
                self.breach(Breach::NotDeleted, format!("tab{tab} ignores a discard"));
            } else if !self.is_doubled(target) {
                self.removals.remove(index);
            }
        } else {
            self.removals[index].done = Some(self.stamp());
        }
    }

    fn is_doubled(&self, target: Target) -> bool {
        matches!(target, Target::Message(message) if self.entries[message].doubled_by.is_some())
    }

    pub(super) fn note_durable_removals(&mut self, tab: usize, thread: usize, issued: Stamp) {
        let now = self.stamp();
        for removal in self.removals.iter_mut().filter(|it| it.tab == tab) {
            if removal.chat.thread == thread && removal.done.is_some_and(|done| done < issued) {
                removal.durable.get_or_insert(now);
            }
        }
    }

    pub fn refused_for_good(&mut self, chat: Chat, request: &Request) {
        if matches!(request, Request::DeleteMessage { .. } | Request::DeleteThread) {
            let removals = self.removals.iter_mut().filter(|it| it.chat == chat);
            removals.for_each(|removal| removal.is_refused_by_server = true);
        }
    }

    /// Whether somebody has asked for it to go.
    pub(super) fn is_unwanted(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        // To another device, the versions of a prompt are one message.
        let device = |tab: usize| self.pages[tab].device;
        let takes_it = |removal: &Removal| match removal.target {
            Target::Thread => removal.chat == entry.chat,
            Target::Message(named) => {
                named == message
                    || (self.original(named) == self.original(message)
                        && device(removal.tab) != device(entry.author))
                    || (entry.prompt() == Some(named) && !removal.spared.contains(&message))
            }
        };
        entry.is_retracted || entry.is_rejected || self.removals.iter().any(takes_it)
    }

    /// The removals of this message that were carried out on this tab's device.
    fn removals_near(&self, tab: usize, message: usize) -> impl Iterator<Item = &Removal> {
        self.removals.iter().filter(move |removal| {
            let names_it = match removal.target {
                Target::Thread => {
                    let entry = &self.entries[message];
                    // What is typed into a deleted thread is shown until the journal has loaded.
                    let is_later = entry.author == tab && removal.done < Some(entry.born);
                    removal.chat == entry.chat && !is_later
                }
                Target::Message(named) => named == message,
            };
            let is_near = self.pages[removal.tab].device == self.pages[tab].device;
            names_it && is_near && removal.done.is_some()
        })
    }

    pub(super) fn is_removed_elsewhere(&self, tab: usize, message: usize) -> bool {
        self.is_unwanted(message) && self.removals_near(tab, message).next().is_none()
    }

    fn excuse_for_return(&self, removal: &Removal, tab: usize) -> Option<Exception> {
        let double = match removal.target {
            Target::Message(message) => self.entries[message].doubled_by,
            Target::Thread => None,
        };
        let forgotten = match (removal.done, removal.durable) {
            (Some(done), None) => {
                self.excuse_for_forgetting(removal.tab, removal.chat.thread, done, false)
            }
            _ => None,
        };
        let is_alone = removal.tab != tab && self.is_alone(tab);
        let alone = is_alone.then_some(Exception::ActedAlone);
        double.or(forgotten).or(alone).or(self.eviction_under(removal.tab))
    }

    fn is_alone(&self, tab: usize) -> bool {
        self.was_troubled(self.pages[tab].device, self.now, self.now)
    }

    /// The tab that removed it knows at once, and so does any that opens after the journal has it.
    pub(super) fn check_not_removed(&mut self, tab: usize, message: usize) {
        let opened = self.pages[tab].opened;
        let is_known = |it: &&Removal| it.tab == tab || it.durable.is_some_and(|at| at < opened);
        let removal = self.removals_near(tab, message).find(is_known);
        if let Some(excuse) = removal.map(|removal| self.excuse_for_return(removal, tab)) {
            self.charge(message, Breach::Returned, excuse, format!("m{message} in tab{tab}"));
        }
    }

    pub(super) fn check_write_not_removed(&mut self, message: usize, writer: Writer) {
        let Some(tab) = writer.tab else { return };
        let is_known = |it: &&Removal| it.tab == tab && it.done < Some(writer.sent);
        let removal = self.removals_near(tab, message).find(is_known);
        if let Some(excuse) = removal.map(|removal| self.excuse_for_return(removal, tab)) {
            self.charge(message, Breach::Returned, excuse, format!("tab{tab} writes m{message}"));
        }
    }

    /// At the end, neither the device that removed it nor the store may have it.
    pub(super) fn check_gone(&mut self, tab: usize, message: usize, rows: &[Stored]) {
        let Some(removal) = self.removals_near(tab, message).last() else { return };
        let (page, excuse) = (&self.pages[tab], self.excuse_for_return(removal, tab));
        if page.shown[removal.chat.thread].iter().any(|it| it.said.message == message) {
            return self.charge(
                message,
                Breach::Returned,
                excuse,
                format!("m{message} in tab{tab}"),
            );
        }
        let Some(row) = rows.iter().find(|row| row.words_of(message) != 0) else { return };
        if removal.target != Target::Thread && !self.config.can.delete_message {
            return;
        }
        let author = row.writer.tab.or(self.entries[message].starter().and_then(|it| it.tab));
        let is_foreign = author.is_some_and(|author| self.pages[author].device != page.device);
        // What was under way, in the server or in another tab, can land after the deletion.
        let heard_by = removal.done.map_or(0, |done| done.time + QUEUEING_MS);
        let is_late = row.writer.is_late
            || row
                .writer
                .tab
                .map_or(Some(row.writer.sent) > removal.done, |_| row.writer.sent.time < heard_by)
            || self.entries[message].starter().is_some_and(|it| it.is_late);
        // A deleted thread is not read again, so nobody sees what is written to it afterwards.
        let is_unseen = removal.target == Target::Thread;
        let excuse = excuse
            .or(removal.is_refused_by_server.then_some(Exception::DeletionRefused))
            .or((is_unseen && is_foreign).then_some(Exception::OtherDeviceWrote))
            .or((is_unseen && is_late).then_some(Exception::LateCommit));
        self.charge(message, Breach::NotDeleted, excuse, format!("m{message} is still stored"));
    }
}
