//! The lives of pages and their journals, which say what a crash may fairly have cost.

use replykeep::machine::{Millis, SaveState};

use super::excuses::when;
use super::{Exception, Oracle, Stamp, Writer};
use crate::device::DISK_MS;
use crate::screen::Glimpse;
use crate::setup::{TEMPORARY, THREADS};
use crate::text::Said;
use crate::world::Chat;

/// A write may have to queue behind those of other threads and tabs, and be made again.
pub const QUEUEING_MS: Millis = 12 * DISK_MS;

#[derive(Default)]
pub struct Page {
    pub device: usize,
    pub account: usize,
    pub opened: Stamp,
    pub shown: [Vec<Glimpse>; THREADS.len()],
    pub missing: [Vec<Said>; THREADS.len()],
    pub exported: [Vec<Said>; THREADS.len()],
    /// When the store served each of its reads of the newest rows.
    pub reads: [Vec<Stamp>; THREADS.len()],
    /// When it first read the journal.
    pub first_read: Option<Stamp>,
    pub has_loaded: [bool; THREADS.len()],
    /// When its last write that was committed had been issued.
    pub journaled: [Stamp; THREADS.len()],
    /// When another tab last got a write in ahead of one of its own.
    outrun: Millis,
    pub ended: Option<Stamp>,
    /// Whether its client is being disposed, or logged out.
    pub is_leaving: bool,
    pub is_logged_out: bool,
    freezes: Vec<(Millis, Millis)>,
}

#[derive(Default)]
pub struct DeviceLog {
    /// From when until when the journal failed or hung.
    troubles: Vec<(Millis, Millis)>,
    pub evictions: Vec<Stamp>,
    /// Which account was purged, and when.
    pub purges: Vec<(usize, Stamp)>,
    /// When a user last did something that ends a thread's turn.
    pub interrupted: [Stamp; THREADS.len()],
}

impl Page {
    pub fn chat(&self, thread: usize) -> Chat {
        Chat { account: self.account, thread }
    }

    pub fn shares_journal_with(&self, other: &Self) -> bool {
        (self.device, self.account) == (other.device, other.account)
    }

    pub fn froze_since(&self, since: Stamp) -> bool {
        self.freezes.last().is_some_and(|(_, thawed)| *thawed >= since.time)
    }

    /// A page that has ended may still have a write under way, or news.
    fn is_active(&self, now: Millis) -> bool {
        self.ended.is_none_or(|ended| ended.time + QUEUEING_MS >= now)
    }

    /// For how long it could run after that time.
    fn time_left_after(&self, time: Millis) -> Millis {
        let Some(ended) = self.ended else { return Millis::MAX };
        let frozen = self.freezes.iter().map(|(from, to)| ended.time.min(*to) - time.max(*from));
        ended.time - time - frozen.map(|ms| ms.max(0)).sum::<Millis>()
    }
}

impl Oracle {
    pub fn page_opened(&mut self, device: usize, account: usize) {
        let opened = self.stamp();
        self.pages.push(Page { device, account, opened, ..Page::default() });
    }

    pub fn page_ended(&mut self, tab: usize) {
        self.pages[tab].ended = Some(self.stamp());
        self.doubt_wishes(tab);
    }

    pub fn page_leaves(&mut self, tab: usize) {
        self.pages[tab].is_leaving = true;
    }

    pub fn page_logged_out(&mut self, tab: usize) {
        self.pages[tab].is_logged_out = true;
        self.page_ended(tab);
    }

    pub fn thread_released(&mut self, tab: usize, thread: usize) {
        self.pages[tab].shown[thread].clear();
        self.pages[tab].missing[thread].clear();
        self.pages[tab].has_loaded[thread] = false;
    }

    pub(super) fn note_interruption(&mut self, tab: usize, thread: usize) {
        self.devices[self.pages[tab].device].interrupted[thread] = self.stamp();
    }

    /// Its journal gets to finish, so it has all the time that it needs.
    pub fn page_disposed(&mut self, tab: usize) {
        let time = self.now + self.config.settings.journal_interval_ms + QUEUEING_MS + 1;
        self.pages[tab].ended = Some(Stamp { time, ..self.stamp() });
    }

    pub fn page_froze(&mut self, tab: usize) {
        self.pages[tab].freezes.push((self.now, Millis::MAX));
    }

    pub fn page_thawed(&mut self, tab: usize) {
        self.pages[tab].freezes.last_mut().expect("it was frozen").1 = self.now;
    }

    /// The other pages that have had this one's journal open at the same time as it.
    fn companions(&self, tab: usize) -> impl Iterator<Item = &Page> {
        let page = &self.pages[tab];
        let is_open_at = |page: &Page, at: Stamp| page.ended.is_none_or(|ended| at < ended);
        self.pages.iter().filter(move |it| {
            it.opened != page.opened
                && it.shares_journal_with(page)
                && is_open_at(it, page.opened)
                && is_open_at(page, it.opened)
        })
    }

    pub(super) fn has_company(&self, tab: usize) -> bool {
        self.companions(tab).next().is_some()
    }

    /// A message has changed in this tab.
    pub(super) fn note_change(&mut self, tab: usize, message: usize) {
        self.entries[message].changed = self.stamp();
        self.touch(tab, message);
    }

    /// Marks a message if nothing now keeps this tab and another from both working on it.
    fn touch(&mut self, tab: usize, message: usize) {
        let is_split = !self.setup.has_locks
            && self.entries[message].chat.thread != TEMPORARY
            && self.companions(tab).any(|it| it.is_active(self.now))
            && self.was_troubled(self.pages[tab].device, self.now, self.now);
        self.entries[message].is_split |= is_split;
    }

    /// What is still under way, or has only just changed, is caught up in a new trouble.
    fn touch_unsettled(&mut self, device: usize) {
        for (tab, message) in self.unsettled(device) {
            self.touch(tab, message);
        }
    }

    fn unsettled(&self, device: usize) -> Vec<(usize, usize)> {
        let recently = self.now - self.config.settings.journal_interval_ms - QUEUEING_MS;
        let mut found = Vec::new();
        for (tab, page) in self.pages.iter().enumerate() {
            for (message, entry) in self.entries.iter().enumerate() {
                if (page.device, page.account) == (device, entry.chat.account)
                    && page.is_active(self.now)
                    && (entry.changed.time >= recently
                        || self
                            .glimpses_of(tab, message)
                            .any(|it| it.state != SaveState::Confirmed))
                {
                    found.push((tab, message));
                }
            }
        }
        found
    }

    pub fn journal_read(&mut self, tab: usize, works: bool) {
        let now = self.stamp();
        if works {
            self.pages[tab].first_read.get_or_insert(now);
        }
    }

    pub fn thread_loaded(&mut self, tab: usize, thread: usize, works: bool) {
        self.pages[tab].has_loaded[thread] |= works;
    }

    pub fn journaled(&mut self, tab: usize, thread: usize, issued: Stamp) {
        self.pages[tab].journaled[thread] = issued;
        self.check_not_purged(tab);
        self.note_durable_removals(tab, thread, issued);
    }

    /// The tab has to load the thread before it can write what it has.
    pub fn journal_refused(&mut self, tab: usize) {
        self.pages[tab].outrun = self.now;
    }

    pub fn journal_troubled(&mut self, device: usize, until: Millis) {
        // The tab finds out at its timeout at the latest, and then waits before it tries again.
        let settings = &self.config.settings;
        let until = until + settings.journal_timeout_ms + settings.backoff_max_ms;
        self.devices[device].troubles.push((self.now, until));
        self.touch_unsettled(device);
    }

    pub fn evicted(&mut self, device: usize) {
        let now = self.stamp();
        self.devices[device].evictions.push(now);
    }

    pub(super) fn was_troubled(&self, device: usize, from: Millis, to: Millis) -> bool {
        self.devices[device].troubles.iter().any(|(began, ended)| *began <= to && *ended >= from)
    }

    /// Why the journal may have lost what this page had written by that moment, or wrote later.
    pub(super) fn wipe_since(&self, tab: usize, learned: Stamp) -> Option<Exception> {
        let page = &self.pages[tab];
        let log = &self.devices[page.device];
        // A page that has yet to hear of a logout can write nothing more.
        let is_purged =
            log.purges.iter().any(|(account, at)| *account == page.account && *at > page.opened);
        let is_ended_by_logout = page.is_logged_out;
        when(is_purged || is_ended_by_logout, Exception::LoggedOut)
            .or(when(log.evictions.iter().any(|at| *at > learned), Exception::Evicted))
    }

    /// Why what this page learned at that moment may not have reached the journal.
    pub(super) fn excuse_for_forgetting(
        &self,
        tab: usize,
        thread: usize,
        learned: Stamp,
        may_gather: bool,
    ) -> Option<Exception> {
        let page = &self.pages[tab];
        let interval = if may_gather { self.config.settings.journal_interval_ms } else { 0 };
        let due = Stamp { time: learned.time + interval, ..learned };
        let ended = page.ended.filter(|_| page.journaled[thread] < due)?;
        let is_outrun =
            page.outrun > learned.time && page.time_left_after(page.outrun) <= QUEUEING_MS;
        if is_outrun || page.time_left_after(learned.time) <= interval + QUEUEING_MS {
            return Some(Exception::LastInterval);
        }
        self.was_troubled(page.device, learned.time, ended.time).then_some(Exception::JournalFailed)
    }

    /// Why a device may have forgotten the first of two requests for this message.
    pub(super) fn excuse_for_repeat(
        &self,
        message: usize,
        first: Writer,
        second: Writer,
    ) -> Option<Exception> {
        // One that was held up may have arrived after one that was sent later.
        let (first, second) =
            if first.sent < second.sent { (first, second) } else { (second, first) };
        let (one, other) = (first.tab?, second.tab?);
        let page = &self.pages[one];
        if page.device != self.pages[other].device || one == other {
            return None;
        }
        let thread = self.entries[message].chat.thread;
        let is_unrecorded =
            self.is_unrecorded(one, thread, first.sent) && page.ended < Some(second.sent);
        when(is_unrecorded, Exception::JournalFailed).or(self.wipe_since(one, first.sent))
    }

    /// The next page cannot know that a row with another id is of a message which it has as unsent.
    pub(super) fn excuse_for_unrecorded_send(&self, message: usize) -> Option<Exception> {
        let entry = &self.entries[message];
        let is_unrecorded =
            |(tab, sent): &(usize, Stamp)| self.is_unrecorded(*tab, entry.chat.thread, *sent);
        when(
            self.is_anonymous(message) && entry.sends.iter().any(is_unrecorded),
            Exception::JournalFailed,
        )
    }

    /// A request waits for a journal that works, so only one that fails until the page ends misses it.
    fn is_unrecorded(&self, tab: usize, thread: usize, sent: Stamp) -> bool {
        let page = &self.pages[tab];
        page.ended.is_some()
            && page.journaled[thread] < sent
            && self.was_troubled(page.device, sent.time, sent.time)
    }

    /// A page that could not load a thread knows nothing of what earlier ones did to it.
    pub(super) fn excuse_for_ignorance(&self, tab: usize, thread: usize) -> Option<Exception> {
        let page = &self.pages[tab];
        let is_troubled = self.was_troubled(page.device, page.opened.time, self.now);
        when(!page.has_loaded[thread] && is_troubled, Exception::JournalFailed)
    }
}
