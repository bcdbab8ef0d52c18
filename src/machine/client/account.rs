//! The account's threads on the device: finding their work, dropping their copies, and logging out.

use super::sessions::Sessions;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::journal::Work;
use crate::machine::protocol::{
    AccountCommand, Callback, Code, Effect, Failure, Millis, Record, RecordKey, Report, Unsaved,
};
use crate::machine::session::{Session, TabMessage};

/// More loads than this at once could outlast their timeout, and be taken for failed.
const LOADS_AT_ONCE: usize = 8;

/// A write is stamped with the time at which it is made, and may be committed this much later.
const COMMIT_DELAY_MS: Millis = 30_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    is_logged_out: bool,
    /// The commands that wait for the threads with unsaved messages to load, and then for a purge.
    commands: Vec<(AccountCommand, u32)>,
    /// The threads that are still to be loaded, and whether that is to drop their copies.
    unloaded: Vec<(String, bool)>,
    report: Report,
    /// When to stop waiting for the list of threads, or for the purge.
    deadline: Option<Millis>,
    /// The threads that were last written before this time, on the wall clock, have been listed.
    listed_until: Millis,
    /// What that will be once the list that was last asked for has come.
    asked_until: Millis,
    /// The ids that the device was last seen to hold for other backends.
    foreign: Vec<String>,
}

impl Account {
    pub fn is_logged_out(&self) -> bool {
        self.is_logged_out
    }

    pub fn is_taking_stock(&self) -> bool {
        !self.commands.is_empty()
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.deadline
    }

    pub fn is_foreign(&self, id: &str) -> bool {
        self.foreign.iter().any(|foreign| foreign == id)
    }

    pub fn take_command(&mut self, env: &mut Env, command: AccountCommand, ticket: u32) {
        self.commands.push((command, ticket));
        if self.deadline.is_none() && !self.is_logged_out {
            self.wait_for(env, Effect::ListJournal { since: 0 });
        }
    }

    /// Asks for the threads that have work, and those that have changed since the last list.
    pub fn list_news(&mut self, env: &mut Env) {
        self.asked_until = (env.wall() - COMMIT_DELAY_MS).max(0);
        let since = self.listed_until.min(self.asked_until);
        // Copies expire by not changing.
        let needs_all = env.settings().max_copy_age_ms != Millis::MAX;
        env.emit(Effect::ListJournal { since: if needs_all { 0 } else { since } });
    }

    fn wait_for(&mut self, env: &mut Env, effect: Effect) {
        self.deadline = Some(env.steady() + env.settings().journal_timeout_ms);
        env.emit(effect);
    }

    /// If this fails, so will each thread's own load, and that is reported.
    pub fn listed(
        &mut self,
        sessions: &mut Sessions,
        since: Millis,
        result: Result<Vec<(String, Record)>, Failure>,
    ) {
        self.listed_until = if result.is_ok() { self.asked_until } else { since };
        match result {
            Ok(records)
                if self.check_logout(sessions, &mut records.iter().map(|(_, record)| record)) =>
            {
                for (id, record) in &records {
                    self.take_up(sessions, id, record);
                }
            }
            Err(failure) if failure.code != Code::Unsupported && self.is_taking_stock() => {
                self.report.error = Some(failure.with_code(Code::Storage));
            }
            _ => {}
        }
        if since == 0 {
            self.deadline = None;
            sessions.turn_to("").call_back(Callback::AllListed);
        }
    }

    fn take_up(&mut self, sessions: &mut Sessions, id: &String, record: &Record) {
        if record.key.is_listed() && !record.key.is_work() {
            sessions.visit(id, &mut |session, env| session.receive(env, record));
        }
        let Some(work) = record.key.is_work().then(|| record.parse::<Work>()).flatten() else {
            return;
        };
        if sessions.index_of(id).is_none() {
            sessions.list_stored(id, &work);
        }
        self.foreign.retain(|foreign| foreign != id);
        if work.is_foreign(sessions.env.backend()) {
            self.foreign.push(id.clone());
        }
        let summary = &work.summary;
        let is_ours = summary.backend == sessions.env.backend();
        if is_ours {
            sessions.budget.note(&id.as_str().into(), summary.evictable_bytes, summary.used);
            if summary.unsettled && work.owner.is_some() && sessions.index_of(id).is_none() {
                sessions.standby.watch(&mut sessions.env, id);
            } else if summary.unsettled {
                sessions.visit(id, &mut |session, _| session.want());
            }
        }
        let age = sessions.env.wall().saturating_sub(summary.used);
        let has_expired =
            age > sessions.env.settings().max_copy_age_ms && sessions.index_of(id).is_none();
        let drops = is_ours && summary.has_copies() && (has_expired || self.is_asked_to_drop(id));
        if drops || (summary.only_here != Some(false) && self.is_taking_stock()) {
            self.unloaded.push((id.clone(), drops));
        }
    }

    fn is_asked_to_drop(&self, id: &str) -> bool {
        self.commands.iter().any(|(command, _)| {
            matches!(command, AccountCommand::DropCopies(of) if of.as_ref().is_none_or(|of| of == id))
        })
    }

    /// False if these records show that the account was logged out after this client began.
    pub fn check_logout(
        &mut self,
        sessions: &mut Sessions,
        records: &mut dyn Iterator<Item = &Record>,
    ) -> bool {
        let mark = records
            .filter(|record| record.key.is_of_account())
            .last()
            .map(|mark| mark.json.clone());
        let was_known = sessions.env.era().is_some();
        if was_known && mark.is_some() && mark.as_ref() != sessions.env.logout() {
            self.log_out(sessions);
        }
        sessions.env.set_logout(mark);
        !self.is_logged_out
    }

    pub fn advance(&mut self, sessions: &mut Sessions) {
        if self.deadline.is_some_and(|deadline| deadline <= sessions.env.steady()) {
            if self.is_logged_out {
                self.purged(&mut sessions.env, Err(Failure::storage_hangs()));
            } else {
                self.deadline = None;
                self.report.error = Some(Failure::storage_hangs());
            }
        }
        let is_loading = |session: &&Session| !session.journal().is_out_of_the_way();
        while !self.unloaded.is_empty()
            && sessions.list.iter().filter(is_loading).count() < LOADS_AT_ONCE
            && let Some((id, drops)) = self.unloaded.pop()
        {
            sessions.visit(&id, &mut |session, _| {
                if drops {
                    session.drop_copies();
                }
            });
        }
        if !self.is_taking_stock()
            || self.deadline.is_some()
            || sessions.list.iter().any(|session| is_loading(&session))
        {
            return;
        }
        // A drop waits for its writes, which another tab can hold up. No other command waits for it.
        let is_dropping = sessions.list.iter().any(Session::is_dropping);
        if is_dropping && self.commands.iter().all(|(command, _)| command.is_drop()) {
            return;
        }
        self.report.unsaved = only_here(&sessions.list);
        if let Some(session) = sessions.list.iter().find(|session| session.journal().is_unread()) {
            let problem =
                format!("The thread '{}' could not be read from the device.", &**session.id());
            self.report.error.get_or_insert(Failure::new(Code::Storage, problem));
        }
        if !self.commands.iter().any(|(command, _)| matches!(command, AccountCommand::Logout)) {
            if self.commands.iter().all(|(command, _)| command.is_drop()) {
                let failure = sessions.list.iter().find_map(Session::failure_to_drop);
                self.report.error = self.report.error.take().or(failure.cloned());
            }
            return self.answer_commands(&mut sessions.env, is_dropping);
        }
        let mark = Record::new(RecordKey::logout(), 0, &Json::from(sessions.env.new_id().as_str()));
        TabMessage::LoggedOut(mark.json.clone()).broadcast(&mut sessions.env);
        self.log_out(sessions);
        self.wait_for(&mut sessions.env, Effect::PurgeJournal(mark));
    }

    pub fn purged(&mut self, env: &mut Env, result: Result<(), Failure>) {
        TabMessage::Purged.broadcast(env);
        if self.deadline.take().is_some() {
            self.report.error = result.err().filter(|failure| failure.code != Code::Unsupported);
            self.answer_commands(env, false);
        }
    }

    fn answer_commands(&mut self, env: &mut Env, leaves_drops: bool) {
        let report = std::mem::take(&mut self.report);
        for (command, ticket) in std::mem::take(&mut self.commands) {
            match leaves_drops && command.is_drop() {
                true => self.commands.push((command, ticket)),
                false => env.emit(Effect::Report(ticket, report.clone())),
            }
        }
    }

    /// Forgets every thread. From here on the machine does nothing but purge.
    pub fn log_out(&mut self, sessions: &mut Sessions) {
        for session in sessions.list.iter_mut() {
            session.shut_down(&mut sessions.env);
        }
        sessions.list.clear();
        sessions.standby.end(&mut sessions.env, None);
        self.deadline = None;
        self.unloaded.clear();
        if !std::mem::replace(&mut self.is_logged_out, true) {
            sessions.env.emit(Effect::LoggedOut);
        }
    }
}

fn only_here(sessions: &[Session]) -> Vec<Unsaved> {
    let mut unsaved = Vec::new();
    for session in sessions.iter().filter(|session| !session.is_temporary()) {
        for message in
            session.owner().thread.messages.iter().filter(|message| message.is_only_here())
        {
            let mut row = message.to_row();
            row.id = message.id().into();
            unsaved.push(Unsaved { thread_id: session.id().into(), message: row });
        }
    }
    unsaved
}
