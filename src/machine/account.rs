//! What concerns all of an account's threads: finding their work, and logging out.

use serde::Serialize;

use super::journal::Work;
use super::tabs::News;
use super::thread::Thread;
use super::{Callback, Code, Effect, Failure, Machine, Millis, Record, RecordKey, ThreadInput};
use crate::content::{Json, UiMessage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccountCommand {
    ListUnsaved,
    Logout,
}

/// More loads than this at once could outlast their timeout, and be taken for failed.
const LOADS_AT_ONCE: usize = 8;

/// A message of which only this device has all.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnsavedMessage"))]
pub struct Unsaved {
    pub thread_id: String,
    pub message: UiMessage,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AccountReport"))]
pub struct Report {
    pub unsaved: Vec<Unsaved>,
    /// Why the device could not be searched or, after a logout, purged.
    pub error: Option<Failure>,
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub is_logged_out: bool,
    /// Whether the journal has told us of the last logout, or that there was none.
    knows_logout: bool,
    /// The commands that wait for the threads with unsaved messages to load, and then for a purge.
    commands: Vec<(AccountCommand, u32)>,
    /// The threads that they still have to look into.
    unloaded: Vec<String>,
    report: Report,
    /// When to stop waiting for the list of threads, or for the purge.
    pub deadline: Option<Millis>,
}

impl Account {
    pub fn is_taking_stock(&self) -> bool {
        !self.commands.is_empty()
    }
}

impl Machine {
    pub(super) fn account_command(&mut self, command: AccountCommand, ticket: u32) {
        self.account.commands.push((command, ticket));
        if self.account.deadline.is_none() && !self.account.is_logged_out {
            self.wait_for(Effect::ListJournal);
        }
    }

    fn wait_for(&mut self, effect: Effect) {
        let timeout = self.env.config.settings.journal_timeout_ms;
        self.account.deadline = Some(self.env.now.steady + timeout);
        self.env.effects.push(effect);
    }

    /// If this fails, so will each thread's own load, and that is reported.
    pub(super) fn listed(&mut self, result: Result<Vec<(String, Record)>, Failure>) {
        self.account.deadline = None;
        match result {
            Ok(records) => self.take_up(&records),
            Err(failure) if failure.code != Code::Unsupported && self.account.is_taking_stock() => {
                self.account.report.error = Some(Failure { code: Code::Storage, ..failure });
            }
            Err(_) => {}
        }
        self.env.call_back("", Callback::AllListed);
    }

    fn take_up(&mut self, records: &[(String, Record)]) {
        if !self.check_logout(&mut records.iter().map(|(_, record)| record)) {
            return;
        }
        for (id, record) in records {
            if record.key.is_listed() && !record.key.is_work() {
                self.visit(id, ThreadInput::Tick, |thread, env| {
                    let entry = record.parse().filter(|_| !thread.is_temporary);
                    thread.inbox.receive(env, entry.as_slice());
                });
            }
            let work = Some(record).filter(|it| it.key.is_work()).and_then(Record::parse);
            let Some(work): Option<Work> = work else { continue };
            if self.index_of(id).is_none() {
                self.env.list(id, &work);
            }
            self.foreign.retain(|it| it != id);
            if work.is_foreign(&self.env.config.backend) {
                self.foreign.push(id.clone());
            }
            let summary = work.summary;
            if summary.backend == self.env.config.backend {
                self.shelf.note(id, summary.spare, summary.used);
                if summary.unsettled {
                    self.visit(id, ThreadInput::Tick, |thread, _| thread.tabs.want());
                }
            }
            if summary.only_here != Some(false) && self.account.is_taking_stock() {
                self.account.unloaded.push(id.clone());
            }
        }
    }

    /// False if these records show that the account was logged out after this client began.
    pub(super) fn check_logout(&mut self, records: &mut dyn Iterator<Item = &Record>) -> bool {
        let mark = records.filter(|it| it.key.is_of_account()).last().map(|it| it.json.clone());
        let was_known = std::mem::replace(&mut self.account.knows_logout, true);
        if was_known && mark.is_some() && mark != self.env.logout {
            self.end_session();
        }
        self.env.logout = mark;
        !self.account.is_logged_out
    }

    pub(super) fn advance_account(&mut self) {
        if self.account.deadline.is_some_and(|deadline| deadline <= self.env.now.steady) {
            match self.account.is_logged_out {
                true => self.purged(Err(Failure::storage_hangs())),
                false => {
                    self.account.deadline = None;
                    self.account.report.error = Some(Failure::storage_hangs());
                }
            }
        }
        let is_loading = |thread: &&Thread| !thread.journal.is_out_of_the_way();
        while !self.account.unloaded.is_empty()
            && self.threads.iter().filter(is_loading).count() < LOADS_AT_ONCE
            && let Some(id) = self.account.unloaded.pop()
        {
            self.visit(&id, ThreadInput::Tick, |_, _| {});
        }
        let is_ready = self.account.is_taking_stock()
            && self.account.deadline.is_none()
            && self.threads.iter().all(|thread| thread.journal.is_out_of_the_way());
        if !is_ready {
            return;
        }
        self.account.report.unsaved = self.unsaved();
        if let Some(thread) = self.threads.iter().find(|thread| thread.journal.is_unread()) {
            let problem = format!("The thread '{}' could not be read from the device.", thread.id);
            self.account.report.error.get_or_insert(Failure::new(Code::Storage, problem));
        }
        if self.account.commands.iter().all(|(it, _)| *it == AccountCommand::ListUnsaved) {
            return self.answer_commands();
        }
        let mark = Record::new(RecordKey::logout(), 0, &Json::from(self.env.new_id().as_str()));
        self.env.broadcast(&News::LoggedOut(mark.json.clone()));
        self.end_session();
        self.wait_for(Effect::PurgeJournal(mark));
    }

    fn unsaved(&self) -> Vec<Unsaved> {
        let mut unsaved = Vec::new();
        for thread in self.threads.iter().filter(|thread| !thread.is_temporary) {
            for message in thread.tree.iter().filter(|it| it.is_only_here()) {
                let mut row = message.to_row();
                row.id = message.id().to_owned();
                unsaved.push(Unsaved { thread_id: thread.id.clone(), message: row });
            }
        }
        unsaved
    }

    pub(super) fn purged(&mut self, result: Result<(), Failure>) {
        self.env.broadcast(&News::Purged);
        if self.account.deadline.take().is_some() {
            self.account.report.error = result.err().filter(|it| it.code != Code::Unsupported);
            self.answer_commands();
        }
    }

    fn answer_commands(&mut self) {
        let report = std::mem::take(&mut self.account.report);
        for (_, ticket) in std::mem::take(&mut self.account.commands) {
            self.env.effects.push(Effect::Report(ticket, report.clone()));
        }
    }

    /// Forgets every thread. From here on the machine does nothing but purge.
    pub(super) fn end_session(&mut self) {
        for mut thread in std::mem::take(&mut *self.threads) {
            thread.shut_down(&mut self.env);
        }
        self.account.deadline = None;
        self.account.unloaded.clear();
        if !std::mem::replace(&mut self.account.is_logged_out, true) {
            self.env.effects.push(Effect::LoggedOut);
        }
    }
}
