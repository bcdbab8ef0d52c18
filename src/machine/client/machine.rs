//! The way into the machine, and the way out.

use super::account::Account;
use super::pace::{MANY_MESSAGES, Pace};
use super::sessions::Sessions;
use crate::content::{IntoList, Json};
use crate::machine::env::Outage;
use crate::machine::owner::inspect;
use crate::machine::protocol::{
    Code, Config, Effect, Failure, Input, Job, Millis, Moment, Operation, Patch, Record, Signal,
    ThreadInput, Written,
};
use crate::machine::session::{Session, TabMessage};
use crate::machine::turn::Wake;

/// A browser has six connections to a host over HTTP/1.1, and the app may hold some itself.
const CROWD_OF_STREAMS: usize = 4;

#[derive(Clone, Debug)]
pub struct Machine {
    sessions: Sessions,
    account: Account,
    pace: Pace,
}

impl Machine {
    /// `seed` drives the jitter and the few ids that the machine makes itself.
    pub fn new(config: Config, seed: u64) -> Self {
        Self {
            sessions: Sessions::new(config, seed),
            account: Account::default(),
            pace: Pace::default(),
        }
    }

    pub fn handle(&mut self, now: Moment, input: Input) -> Vec<Effect> {
        let Sessions { env, list, .. } = &mut self.sessions;
        env.set_time(now);
        let is_delta = matches!(input, Input::Thread(_, ThreadInput::Bytes(..)));
        if list.iter().filter(|session| session.owner().turns.is_streaming_in()).count()
            >= CROWD_OF_STREAMS
        {
            env.network_mut().note_crowd(now.steady);
        }
        self.route(input);
        if let Some(signal) = self.sessions.env.network_mut().take_finding() {
            self.signal(signal);
        }
        if !is_delta && !self.account.is_logged_out() {
            self.sessions.keep_budget();
        }
        self.sessions.load_abandoned();
        self.account.advance(&mut self.sessions);
        self.sessions.start_waiting_reads();
        self.drop_dispensable();
        self.sessions.env.take_effects()
    }

    /// When, on the steady clock, to send [`Input::Tick`]. Sending it late or early is harmless.
    pub fn deadline(&self) -> Option<Millis> {
        let of_threads = self.sessions.list.iter().filter_map(Session::deadline);
        let others =
            [self.account.deadline(), self.sessions.standby.deadline(), self.patches_held_until()];
        of_threads.chain(others.into_iter().flatten()).min()
    }

    fn open_sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.list.iter().filter(|session| session.is_open())
    }

    pub fn has_patches(&self) -> bool {
        self.open_sessions().any(|session| session.view().is_stale())
    }

    /// Until when listeners need not hear of the patches, so that the page has time for other work.
    pub fn patches_held_until(&self) -> Option<Millis> {
        let are_only_deltas = || self.open_sessions().all(|session| session.view().can_wait());
        self.pace
            .held_until(self.sessions.env.steady(), are_only_deltas)
            .filter(|_| self.has_patches())
    }

    /// What has changed on screen since the last call, however many inputs that took.
    ///
    /// Unless `are_all_needed`, thousands of new messages come in several calls. The screen is
    /// incomplete in between, so a host that is asked for it then takes all the rest first.
    pub fn take_patches(&mut self, are_all_needed: bool) -> Vec<Patch> {
        let most = if are_all_needed { usize::MAX } else { MANY_MESSAGES };
        let Sessions { env, list, .. } = &mut self.sessions;
        let may_close = !self.account.is_taking_stock();
        let patches = list.iter_mut().filter(|session| session.is_open()).filter_map(|session| {
            env.turn_to(session.id(), session.policy());
            let closing = may_close.then(|| session.close_if_released(env)).flatten();
            closing.or_else(|| session.take_patch(env, most))
        });
        let patches = patches.into_list();
        self.drop_dispensable();
        if self.has_patches() {
            self.pace.pause(self.sessions.env.steady());
        }
        patches
    }

    pub fn threads_in_memory(&self) -> Vec<String> {
        self.sessions.list.iter().map(|session| session.id().into()).into_list()
    }

    /// Whether closing the page now would lose nothing.
    pub fn is_safe_to_leave(&self) -> bool {
        self.sessions.list.iter().all(|session| session.is_safe_to_leave(&self.sessions.env))
    }

    pub fn inspect(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for session in self.open_sessions() {
            inspect(
                &self.sessions.env,
                session.owner(),
                session.id(),
                session.is_served(),
                &mut jobs,
            );
        }
        jobs
    }

    fn drop_dispensable(&mut self) {
        if !self.account.is_taking_stock() {
            self.sessions.list.retain(|session| !session.is_dispensable());
        }
    }

    fn route(&mut self, input: Input) {
        let Self { sessions, account, .. } = self;
        match input {
            Input::Account(command, ticket) => {
                account.take_command(&mut sessions.env, command, ticket)
            }
            Input::Purged(result) => account.purged(&mut sessions.env, result),
            _ if account.is_logged_out() => {}
            Input::Start => account.list_news(&mut sessions.env),
            Input::Listed { since, result } => account.listed(sessions, since, result),
            Input::OpenTemporary(id) => sessions.open_temporary(id),
            Input::Thread(id, input) => self.deliver(id, input),
            Input::Heard(json) => self.hear(json),
            Input::Renewed(is_renewed) => {
                sessions.env.renewal_mut().end(is_renewed);
                if is_renewed {
                    sessions.env.recovered(Operation::Auth, None);
                }
                sessions.visit_all(&|_| true, &mut |session, env| {
                    session.renewal_ended(env, is_renewed)
                });
            }
            Input::Signal(signal) => {
                sessions.env.network_mut().note_browser_signal(signal);
                self.signal(signal);
            }
            Input::Tick => {
                let now = sessions.env.steady();
                sessions.visit_all(
                    &|session| session.deadline().is_some_and(|due| due <= now),
                    &mut |_, _| {},
                );
            }
        }
    }

    fn deliver(&mut self, id: &str, input: ThreadInput) {
        let Self { sessions, account, pace } = self;
        let opens = input.opens_thread();
        let index = match &input {
            ThreadInput::JournalLoaded(Ok(records))
                if !account.check_logout(sessions, &mut records.iter()) =>
            {
                None
            }
            ThreadInput::JournalFirstPage(_) if account.is_foreign(id) => None,
            ThreadInput::JournalWritten(_, Written::NoRoom(_)) => {
                sessions.budget.note_full();
                sessions.index_of(id)
            }
            ThreadInput::Lock(lock, event) => {
                sessions.standby.lock_changed(&mut sessions.env, *lock, *event);
                sessions.index_of(id)
            }
            ThreadInput::JournalFirstPage(_)
            | ThreadInput::JournalLoaded(_)
            | ThreadInput::JournalWritten(..) => sessions.index_of(id),
            _ if opens => Some(sessions.open_for_host(id)),
            _ => sessions.stand_in_for(id).or(sessions.index_of(id)),
        };
        let Some(index) = index else { return };
        let is_chunk =
            matches!(input, ThreadInput::Bytes(..) | ThreadInput::Event(..) | ThreadInput::Push(_));
        sessions.visit_at(index, input, &mut |session, env| {
            if opens {
                session.open(env);
            }
        });
        let messages = &sessions.list[index].owner().thread.messages;
        if is_chunk {
            pace.count(sessions.env.steady(), messages.len());
        } else if messages.awake().len() > MANY_MESSAGES {
            pace.pause(sessions.env.steady());
        }
    }

    /// A message that cannot be read is from another release. The journal will tell what it meant.
    fn hear(&mut self, json: &str) {
        let Ok(message) = Json::read(json) else { return };
        let sessions = &mut self.sessions;
        let (id, era, is_only_copy) = match &message {
            TabMessage::LoggedOut(mark) if sessions.env.logout() == Some(mark) => return,
            TabMessage::LoggedOut(_) => return self.account.log_out(sessions),
            TabMessage::Purged => return self.account.list_news(&mut sessions.env),
            TabMessage::Wrote(change) => {
                (change.thread.clone(), &change.era, change.unsettled && change.unwritten.is_some())
            }
            TabMessage::Ask(tab) | TabMessage::Here(tab) => {
                (tab.thread.clone(), &tab.era, !tab.entries.is_empty())
            }
        };
        // One of the two tabs has missed a logout, and the journal knows which.
        if let (Some(theirs), Some(ours)) = (era, sessions.env.era())
            && theirs != ours
        {
            return self.account.list_news(&mut sessions.env);
        }
        let index = sessions.index_of(&id);
        let Sessions { env, standby, .. } = sessions;
        match &message {
            TabMessage::Wrote(change) if !change.unsettled => standby.end(env, Some(&id)),
            TabMessage::Wrote(_) if index.is_none() && !is_only_copy => standby.watch(env, &id),
            TabMessage::Ask(_) => {}
            _ => standby.owner_lives(env, &id),
        }
        if index.map_or(is_only_copy, |index| !sessions.list[index].is_temporary()) {
            let mut message = Some(message);
            sessions.visit(&id, &mut |session, env| {
                if let Some(message) = message.take() {
                    session.hear(env, message);
                }
            });
        } else if let TabMessage::Wrote(change) = &message
            && let Some(work) =
                change.put.iter().find(|record| record.key.is_work()).and_then(Record::parse)
        {
            sessions.list_stored(&id, &work);
        }
    }

    fn signal(&mut self, signal: Signal) {
        let env = self.sessions.turn_to("");
        let was_online = env.is_online();
        match env.network_mut().apply(signal) {
            Some(Outage::Began(problem)) => {
                env.setback(Operation::Connection, None, &Failure::new(Code::Transient, problem))
            }
            Some(Outage::Ended) => env.recovered(Operation::Connection, None),
            None => {}
        }
        let wake = match signal {
            Signal::Connected => Some(Wake::Connected),
            Signal::Online if !was_online => Some(Wake::Online),
            Signal::Visible | Signal::Online => Some(Wake::Visible),
            Signal::Hidden | Signal::Closing | Signal::Offline | Signal::Disconnected => None,
        };
        if wake.is_some() {
            env.renewal_mut().allow();
            // A tab that has closed since may have left work.
            self.account.list_news(env);
        }
        self.sessions.visit_all(&|_| true, &mut |session, env| match (wake, signal) {
            (Some(wake), _) => session.wake(env, wake),
            (None, Signal::Hidden | Signal::Closing) => session.hurry(env),
            (None, _) => {}
        });
    }
}
