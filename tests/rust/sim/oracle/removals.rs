//! What users have removed on purpose, which may then go, and must stay gone.

use replykeep::machine::{Request, SaveState};

use super::excuses::when;
use super::pages::QUEUEING_MS;
use super::{Breach, Exception, Oracle, Stamp, Stored, Writer};
use crate::screen::Glimpse;
use crate::setup::Quirk;
use crate::text::Said;
use crate::world::Chat;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Message(usize),
    Thread,
    /// The device forgets a thread that the store still has.
    DeviceCopy,
}

pub struct Removal {
    tab: usize,
    chat: Chat,
    ticket: u32,
    target: Target,
    /// The replies that were already safe when their prompt was discarded, and so stay.
    spared: Vec<usize>,
    /// The replies that were shown as those of a discarded version of a prompt.
    replies: Vec<usize>,
    asked: Stamp,
    done: Option<Stamp>,
    durable: Option<Stamp>,
    /// When the server first deleted the thread, and when it last did.
    served: Option<(Stamp, Stamp)>,
    is_refused_by_server: bool,
}

impl Oracle {
    pub fn removal_asked(&mut self, tab: usize, thread: usize, ticket: u32, target: Target) {
        self.note_interruption(tab, thread);
        let is_named = |it: &&Glimpse| target == Target::Message(it.said.message);
        let version =
            self.pages[tab].shown[thread].iter().find(is_named).filter(|it| it.has_versions);
        let version = version.map(|it| it.said.message);
        version.inspect(|it| self.version_discarded(tab, thread, *it));
        let (asked, page) = (self.stamp(), &self.pages[tab]);
        let confirmed = page.shown[thread].iter().filter(|it| it.state == SaveState::Confirmed);
        let is_alone = self.setup.devices == 1 && !self.has_company(tab) && version.is_none();
        let from_version = page.shown[thread].iter().map(|it| it.said.message);
        let is_reply = |it: &usize| self.entries[*it].prompt().is_some();
        let replies =
            from_version.skip_while(|it| Some(*it) != version).skip(1).take_while(is_reply);
        let replies = replies.filter(|_| !version.as_ref().is_some_and(is_reply)).collect();
        self.removals.push(Removal {
            tab,
            chat: page.chat(thread),
            ticket,
            target,
            spared: confirmed.filter(|_| is_alone).map(|it| it.said.message).collect(),
            replies,
            asked,
            served: None,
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
                [Target::Thread, Target::DeviceCopy, Target::Message(it.said.message)]
                    .contains(&removal.target)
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
            let Target::Message(message) = target else { return };
            if self.config.can.delete_message || !self.may_have_row(message) {
                self.charge(
                    message,
                    Breach::NotDeleted,
                    None,
                    format!("tab{tab} ignores a discard"),
                );
            } else if self.entries[message].doubled_by.is_none() {
                self.removals.remove(index);
            }
        } else {
            self.removals[index].done = Some(self.stamp());
        }
    }

    /// Whether a read has shown a row that is the message's, or could pass for it.
    fn may_have_row(&self, message: usize) -> bool {
        let is_alike = |other: usize| {
            self.original(other) == self.original(message) || self.is_anonymous(message)
        };
        (0..self.entries.len())
            .any(|it| is_alike(it) && self.entries[it].read_by.iter().any(Option::is_some))
    }

    /// `rows` are those that the thread had.
    pub fn thread_deleted(&mut self, chat: Chat, writer: Writer, rows: &[Stored]) {
        let now = self.stamp();
        self.gone.extend(self.setup.has(Quirk::Tombstones).then_some(chat));
        let device = writer.tab.map(|tab| self.pages[tab].device);
        for removal in self.removals.iter_mut().filter(|it| it.target == Target::Thread) {
            if removal.chat == chat && Some(self.pages[removal.tab].device) == device {
                removal.served.get_or_insert((now, now)).1 = now;
            }
        }
        for Said { message, .. } in rows.iter().filter_map(|row| row.said) {
            if !self.is_unwanted(message) {
                let excuse = when(writer.is_late, Exception::LateCommit);
                self.charge(
                    message,
                    Breach::WronglyDeleted,
                    excuse,
                    format!("m{message}, with its thread"),
                );
            }
        }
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

    /// Whether a removal takes this message along.
    fn takes(&self, removal: &Removal, message: usize) -> bool {
        let entry = &self.entries[message];
        let device = |tab: usize| self.pages[tab].device;
        let Target::Message(named) = removal.target else {
            let prompt = &self.entries[entry.prompt().unwrap_or(message)];
            // What is sent after the thread is removed revives it, if its sender could know.
            let is_earlier = if prompt.author == removal.tab {
                prompt.born < removal.asked
            } else if device(prompt.author) == device(removal.tab) {
                removal.durable.is_none_or(|at| prompt.born.time <= at.time + QUEUEING_MS)
            } else {
                removal.served.map_or(removal.asked, |(_, last)| last) > prompt.born
            };
            return removal.chat == entry.chat && is_earlier;
        };
        // To another device, the versions of a prompt are one message.
        named == message
            || removal.replies.contains(&message)
            || (self.original(named) == self.original(message)
                && device(removal.tab) != device(entry.author))
            || (entry.prompt() == Some(named) && !removal.spared.contains(&message))
    }

    /// Whether somebody has asked for it to go.
    pub(super) fn is_unwanted(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        entry.is_retracted
            || entry.is_rejected
            || self.removals.iter().any(|it| self.takes(it, message))
    }

    /// Whether nothing can delete its row, which is then not to be hidden.
    fn is_powerless(&self, removal: &Removal) -> bool {
        match removal.target {
            Target::Message(_) => !self.config.can.delete_message,
            Target::Thread => false,
            Target::DeviceCopy => true,
        }
    }

    pub(super) fn must_show_row(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        let mut removals = self.removals.iter().filter(|it| self.takes(it, message));
        !entry.is_retracted && !entry.is_rejected && removals.all(|it| self.is_powerless(it))
    }

    /// The removals of this message that were carried out on this tab's device, and still hold.
    fn removals_near(&self, tab: usize, message: usize) -> impl Iterator<Item = &Removal> {
        let (entry, device) = (&self.entries[message], self.pages[tab].device);
        self.removals.iter().filter(move |removal| {
            let names_it = match removal.target {
                Target::Message(named) => named == message,
                Target::Thread => removal.chat == entry.chat && entry.born < removal.asked,
                // Its turn may go on, and its row is still there.
                Target::DeviceCopy => false,
            };
            let is_back = self.is_powerless(removal) && entry.read_by[device].is_some();
            let is_near = self.pages[removal.tab].device == device;
            // Removing the thread takes the tombstones of its messages along.
            let is_superseded = self.removals.iter().any(|later| {
                !matches!(later.target, Target::Message(_))
                    && (later.chat, self.pages[later.tab].device) == (removal.chat, device)
                    && later.asked > removal.asked
            });
            names_it && is_near && removal.done.is_some() && !is_back && !is_superseded
        })
    }

    pub(super) fn is_removed_elsewhere(&self, tab: usize, message: usize) -> bool {
        self.is_unwanted(message) && self.removals_near(tab, message).next().is_none()
    }

    fn excuse_for_return(&self, removal: &Removal) -> Option<Exception> {
        let Removal { tab, chat, asked, .. } = *removal;
        let unwritten = removal.done.filter(|_| removal.durable.is_none());
        (unwritten.and_then(|done| self.excuse_for_forgetting(tab, chat.thread, done, false)))
            .or(self.wipe_since(tab, asked))
            .or(when(removal.is_refused_by_server, Exception::DeletionRefused))
    }

    /// Once a thread's deletion has settled, it shows whatever a read gives.
    fn is_read_anew(&self, removal: &Removal, message: usize) -> bool {
        let read = self.entries[message].read_by[self.pages[removal.tab].device];
        removal.served.is_some_and(|(first, _)| read > Some(first))
    }

    /// The tab that removed it knows at once, and so does any that opens after the journal has it.
    pub(super) fn check_not_removed(&mut self, tab: usize, message: usize) {
        let opened = self.pages[tab].opened;
        let is_known = |it: &&Removal| it.tab == tab || it.durable.is_some_and(|at| at < opened);
        let removal = self
            .removals_near(tab, message)
            .filter(is_known)
            .find(|it| !self.is_read_anew(it, message));
        if let Some(excuse) = removal.map(|removal| self.excuse_for_return(removal)) {
            let excuse =
                excuse.or(self.excuse_for_ignorance(tab, self.entries[message].chat.thread));
            self.charge(message, Breach::Returned, excuse, format!("m{message} in tab{tab}"));
        }
    }

    pub(super) fn check_write_not_removed(&mut self, message: usize, writer: Writer) {
        let Some(tab) = writer.tab else { return };
        let is_known = |it: &&Removal| it.tab == tab && it.done < Some(writer.sent);
        let removal = self
            .removals_near(tab, message)
            .filter(is_known)
            .find(|it| !self.is_read_anew(it, message));
        if let Some(excuse) = removal.map(|removal| self.excuse_for_return(removal)) {
            self.charge(message, Breach::Returned, excuse, format!("tab{tab} writes m{message}"));
        }
    }

    /// At the end, neither the device that removed it nor the store may have it.
    pub(super) fn check_gone(&mut self, tab: usize, message: usize, rows: &[Stored]) {
        let Some(removal) = self.removals_near(tab, message).last() else { return };
        let (page, excuse) = (&self.pages[tab], self.excuse_for_return(removal));
        if self.glimpses_of(tab, message).next().is_some() && !self.is_read_anew(removal, message) {
            return self.charge(
                message,
                Breach::Returned,
                excuse,
                format!("m{message} in tab{tab}"),
            );
        }
        let Some(row) = rows.iter().find(|row| row.words_of(message) != 0) else { return };
        if self.is_powerless(removal) {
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
        // A thread's id is free once it is deleted, so nothing removes what is written afterwards.
        let is_unseen = removal.target == Target::Thread;
        let excuse = excuse
            .or((is_unseen && is_foreign).then_some(Exception::OtherDeviceWrote))
            .or((is_unseen && is_late).then_some(Exception::LateCommit));
        self.charge(message, Breach::NotDeleted, excuse, format!("m{message} is still stored"));
    }
}
