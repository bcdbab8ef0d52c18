//! What must hold of a logout: it warns of all that it destroys, and nothing comes back.

use replykeep::machine::SaveState;

use super::{Breach, Exception, Oracle, Stamp};
use crate::setup::TEMPORARY;
use crate::text::{Said, covers};

impl Oracle {
    pub fn purged(&mut self, tab: usize) {
        let (now, page) = (self.stamp(), &self.pages[tab]);
        self.devices[page.device].purges.push((page.account, now));
    }

    /// The report has every message on screen whose words no store has ever held.
    pub fn check_logout_report(&mut self, tab: usize, unsaved: &[Said]) {
        let shown = self.pages[tab].shown[..TEMPORARY].iter().flatten();
        let only_here = shown.filter(|it| {
            !covers(self.entries[it.said.message].stored_words, it.said.words)
                && (it.state != SaveState::Confirmed || !self.config.facts.has_store())
        });
        let is_listed = |message: &usize| unsaved.iter().any(|it| it.message == *message);
        if let Some(message) = only_here.map(|it| it.said.message).find(|it| !is_listed(it)) {
            let detail = format!("m{message}, which the logout of tab{tab} does not report");
            self.charge(message, Breach::Lost, None, detail);
        }
    }

    /// A page that had read the journal before a purge has written to it since.
    pub(super) fn check_not_purged(&mut self, tab: usize) {
        let page = &self.pages[tab];
        let log = &self.devices[page.device];
        let is_since = |(account, at): &&(usize, Stamp)| {
            *account == page.account && page.first_read.is_some_and(|read| read < *at)
        };
        let Some((_, purge)) = log.purges.iter().find(is_since) else { return };
        // Only a record in the journal tells a page that missed the news.
        if log.evictions.iter().any(|eviction| eviction > purge) {
            self.exceptions.insert((Exception::Evicted, Breach::LeftBehind));
        } else {
            self.breach(Breach::LeftBehind, format!("tab{tab} writes after a logout"));
        }
    }
}
