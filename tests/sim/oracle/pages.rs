//! The lives of pages and their journals, which say what a crash may fairly have cost.

use replykeep::machine::Millis;

use super::{Exception, Oracle, Stamp, Writer};
use crate::device::DISK_MS;
use crate::screen::Glimpse;
use crate::setup::THREADS;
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
    pub exported: [Vec<Said>; THREADS.len()],
    /// When its last write that was committed had been issued.
    pub journaled: [Stamp; THREADS.len()],
    /// When another tab last got a write in ahead of one of its own.
    outrun: Millis,
    pub ended: Option<Stamp>,
    /// Until when it may not have heard what other tabs did.
    behind_until: Option<Millis>,
    freezes: Vec<(Millis, Millis)>,
}

#[derive(Default)]
pub struct DeviceLog {
    /// From when until when the journal failed or hung.
    troubles: Vec<(Millis, Millis)>,
    pub last_eviction: Option<Stamp>,
}

impl Page {
    pub fn chat(&self, thread: usize) -> Chat {
        Chat { account: self.account, thread }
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
        self.pages[tab].behind_until =
            self.pages[tab].behind_until.max(Some(self.now + QUEUEING_MS));
    }

    /// It catches up with its next write.
    pub fn news_missed(&mut self, tab: usize) {
        self.pages[tab].behind_until = Some(Millis::MAX);
    }

    pub(super) fn has_company(&self, tab: usize) -> bool {
        self.pages.iter().filter(|it| it.device == self.pages[tab].device).count() > 1
    }

    pub(super) fn lag_of(&self, tab: usize) -> Option<Exception> {
        let is_behind = self.pages[tab].behind_until >= Some(self.now);
        (is_behind && self.has_company(tab)).then_some(Exception::Behind)
    }

    pub fn journaled(&mut self, tab: usize, thread: usize, issued: Stamp) {
        self.pages[tab].journaled[thread] = issued;
        if self.setup.threads == 1 {
            self.pages[tab].behind_until.take_if(|until| *until == Millis::MAX);
        }
        self.note_durable_removals(tab, thread, issued);
    }

    pub fn journal_refused(&mut self, tab: usize) {
        self.pages[tab].outrun = self.now;
    }

    pub fn journal_troubled(&mut self, device: usize, until: Millis) {
        // The tab finds out at its timeout at the latest, and then waits before it tries again.
        let settings = &self.config.settings;
        let until = until + settings.journal_timeout_ms + settings.backoff_max_ms;
        self.devices[device].troubles.push((self.now, until));
    }

    pub fn evicted(&mut self, device: usize) {
        self.devices[device].last_eviction = Some(self.stamp());
    }

    pub(super) fn was_troubled(&self, device: usize, from: Millis, to: Millis) -> bool {
        self.devices[device].troubles.iter().any(|(began, ended)| *began <= to && *ended >= from)
    }

    /// Whether a device with several pages has had trouble with its journal since this message began.
    pub(super) fn was_split(&self, message: usize) -> bool {
        let entry = &self.entries[message];
        (0..self.devices.len()).any(|device| {
            let pages = self
                .pages
                .iter()
                .filter(|it| (it.device, it.account) == (device, entry.chat.account));
            pages.count() > 1 && self.was_troubled(device, entry.born.time, self.now)
        })
    }

    /// If the device's storage has been emptied since this page opened.
    pub(super) fn eviction_under(&self, tab: usize) -> Option<Exception> {
        let page = &self.pages[tab];
        (self.devices[page.device].last_eviction > Some(page.opened)).then_some(Exception::Evicted)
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

    /// Why one device may have made the same request from two of its pages.
    pub(super) fn excuse_for_repeat(&self, first: Writer, second: Writer) -> Option<Exception> {
        let (one, other) = (first.tab?, second.tab?);
        let device = self.pages[one].device;
        if device != self.pages[other].device {
            return None;
        }
        if one == other {
            // Another tab may have refilled the emptied journal with what it last knew.
            return self.eviction_under(one).filter(|_| self.has_company(one));
        }
        let is_alone =
            |writer: Writer| self.was_troubled(device, writer.sent.time, writer.sent.time);
        let alone = (is_alone(first) || is_alone(second)).then_some(Exception::ActedAlone);
        alone.or(self.eviction_under(one)).or(self.eviction_under(other))
    }
}
