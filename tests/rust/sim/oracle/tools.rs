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
            let excuse = self.excuse_for_repeat(message, *first, run);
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
                .or(self.excuse_for_repeat(message, *first, starter));
            self.charge(
                message,
                Breach::GeneratedTwice,
                excuse,
                format!("m{message} goes on again"),
            );
        }
        self.entries[message].call.continuations.push(starter);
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
            let excuse = forgotten.or(self.wipe_since(giver, at));
            self.charge(
                message,
                Breach::Lost,
                excuse,
                format!("the answer to m{message} in tab{tab}"),
            );
        }
    }
}
