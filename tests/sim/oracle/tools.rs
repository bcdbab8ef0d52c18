//! What must hold of tool calls: each runs once, its answer is kept, and it is sent once.

use super::{Breach, Exception, Oracle, Stamp, Writer};
use crate::text::Call;

#[derive(Default)]
pub struct CallLog {
    runs: Vec<Writer>,
    /// Who has shown an answer of its own, when, and what it was.
    answers: Vec<(usize, Stamp, Call)>,
    continuations: Vec<Writer>,
}

impl Oracle {
    pub fn tool_ran(&mut self, tab: usize, message: usize) {
        let run = Writer { tab: Some(tab), sent: self.stamp(), is_late: false };
        if let Some(first) = self.entries[message].call.runs.last() {
            let excuse =
                self.excuse_for_repeat(*first, run).or(self.excuse_for_amnesia(message, *first));
            self.charge(message, Breach::RanTwice, excuse, format!("the call of m{message}"));
        }
        self.entries[message].call.runs.push(run);
    }

    pub fn answer_given(&mut self, tab: usize, message: usize) {
        let shown = self.glimpses_of(tab, message).filter_map(|it| it.call).max();
        if let Some(call @ (Call::Approved | Call::Done)) = shown {
            let at = self.stamp();
            self.entries[message].call.answers.push((tab, at, call));
        }
    }

    pub fn continuation_began(&mut self, message: usize, starter: Writer) {
        let entry = &self.entries[message];
        if let Some(first) = entry.call.continuations.last() {
            let device = |writer: &Writer| writer.tab.map(|tab| self.pages[tab].device);
            let excuse = (entry.is_retried.then_some(Exception::UserRetried))
                .or((device(first) != device(&starter)).then_some(Exception::OtherDeviceWrote))
                .or(self.excuse_for_repeat(*first, starter));
            self.charge(
                message,
                Breach::GeneratedTwice,
                excuse,
                format!("m{message} goes on again"),
            );
        }
        self.entries[message].call.continuations.push(starter);
    }

    /// A page that could not journal its claim has left nothing for the next to go by.
    fn excuse_for_amnesia(&self, message: usize, first: Writer) -> Option<Exception> {
        let device = self.pages[first.tab?].device;
        let time = first.sent.time;
        let is_split = self.was_split(message) && self.was_troubled(device, time, self.now);
        is_split.then_some(Exception::ActedAlone)
    }

    pub(super) fn check_answer_kept(&mut self, tab: usize, message: usize) {
        let entry = &self.entries[message];
        let Some(shown) = self.glimpses_of(tab, message).map(|it| it.call).max() else { return };
        // An approval may have been overtaken by another tab's prompt, which closes the call.
        let is_lost = |(giver, _, call): &&(usize, Stamp, Call)| {
            let least = if *call == Call::Done { Call::Done } else { Call::Closed };
            self.pages[*giver].device == self.pages[tab].device && shown < Some(least)
        };
        if let Some(&(giver, at, _)) = entry.call.answers.iter().find(is_lost) {
            let forgotten = self.excuse_for_forgetting(giver, entry.chat.thread, at, false);
            let excuse = forgotten.or(self.eviction_under(tab)).or(self.eviction_under(giver));
            self.charge(
                message,
                Breach::Lost,
                excuse,
                format!("the answer to m{message} in tab{tab}"),
            );
        }
    }
}
