//! The one value that every step of the machine is handed.

use super::naming::uuid;
use super::network::{Link, Network};
use super::random::Random;
use super::renewal::Renewal;
use crate::machine::protocol::{
    Callback, Config, Effect, Failure, MessageId, Millis, Moment, Notice, NoticeKind, Operation,
    Policy, RequestId, Settings, TabId, ThreadId,
};

/// A server cannot make us wait longer than this.
const MAX_RETRY_AFTER_MS: Millis = 3_600_000;

#[derive(Clone, Debug)]
pub struct Env {
    now: Moment,
    /// The thread that was last turned to, and its policy.
    thread_id: ThreadId,
    policy: Policy,
    settings: Settings,
    backend: String,
    network: Network,
    renewal: Renewal,
    tab: TabId,
    /// False once the browser has said that it has no Web Locks.
    has_locks: bool,
    /// The mark of the account's last logout, once the journal has told. Empty if there was none.
    logout: Option<String>,
    effects: Vec<Effect>,
    /// The earliest time that [`Self::reached`] has had to refuse since this was last taken.
    deadline: Option<Millis>,
    rng: Random,
    last_request: RequestId,
    last_number: u32,
}

impl Env {
    pub fn new(config: Config, seed: u64) -> Self {
        let mut rng = Random::new(seed);
        Self {
            now: Moment::default(),
            thread_id: "".into(),
            policy: Policy::of(&config),
            network: Network::new(config.can.connect),
            renewal: Renewal::new(config.can.renew_auth),
            settings: config.settings,
            backend: config.backend,
            tab: 1 + rng.below(u32::MAX),
            has_locks: true,
            logout: None,
            effects: Vec::new(),
            deadline: None,
            rng,
            last_request: 0,
            last_number: 0,
        }
    }

    pub fn set_time(&mut self, now: Moment) {
        self.now = now;
    }

    /// From here on, effects and notices are this thread's.
    pub fn turn_to(&mut self, thread_id: &ThreadId, policy: &Policy) {
        self.thread_id = thread_id.clone();
        self.policy = *policy;
    }

    pub fn now(&self) -> Moment {
        self.now
    }

    pub fn steady(&self) -> Millis {
        self.now.steady
    }

    pub fn wall(&self) -> Millis {
        self.now.wall
    }

    pub fn thread_id(&self) -> &ThreadId {
        &self.thread_id
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn backend(&self) -> &str {
        &self.backend
    }

    pub fn tab(&self) -> TabId {
        self.tab
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn network_mut(&mut self) -> &mut Network {
        &mut self.network
    }

    pub fn is_online(&self) -> bool {
        self.network.is_online()
    }

    pub fn link(&self) -> Link {
        self.network.link()
    }

    pub fn is_closing(&self) -> bool {
        self.network.is_closing()
    }

    pub fn renewal(&self) -> &Renewal {
        &self.renewal
    }

    pub fn renewal_mut(&mut self) -> &mut Renewal {
        &mut self.renewal
    }

    pub fn has_locks(&self) -> bool {
        self.has_locks
    }

    pub fn note_no_locks(&mut self) {
        self.has_locks = false;
    }

    pub fn logout(&self) -> Option<&String> {
        self.logout.as_ref().filter(|mark| !mark.is_empty())
    }

    /// What tells the clients made before a logout from those made after it, if that is known.
    pub fn era(&self) -> Option<&String> {
        self.logout.as_ref()
    }

    pub fn set_logout(&mut self, mark: Option<String>) {
        self.logout = Some(mark.unwrap_or_default());
    }

    /// Whether `time` has come. If not, the thread that asked is woken then.
    pub fn reached(&mut self, time: Millis) -> bool {
        if time > self.now.steady {
            self.deadline = Some(self.deadline.map_or(time, |other| other.min(time)));
        }
        time <= self.now.steady
    }

    pub fn has_deadline(&self) -> bool {
        self.deadline.is_some()
    }

    pub fn take_deadline(&mut self) -> Option<Millis> {
        self.deadline.take()
    }

    /// Counts a failed attempt, unless being offline explains it. Says whether any are left.
    pub fn spend_attempt(&self, failures: &mut u32) -> bool {
        *failures = failures.saturating_add(self.is_online().into());
        *failures < self.settings.max_attempts
    }

    /// When to try again after this many failures.
    pub fn backoff(&mut self, failures: u32, last: Option<&Failure>) -> Millis {
        let settings = &self.settings;
        let doubled = settings.backoff_min_ms << failures.saturating_sub(1).min(20);
        let wait = doubled.min(settings.backoff_max_ms);
        let jittered = (wait + self.rng.up_to(wait / 4)).min(settings.backoff_max_ms);
        let asked = last.and_then(|failure| failure.retry_after_ms).unwrap_or(0);
        self.now.steady + jittered.max(asked.min(MAX_RETRY_AFTER_MS))
    }

    pub fn outlasts_turn(&self, since: Moment) -> bool {
        since.age(self.now) >= self.settings.longest_turn_ms
    }

    /// Whether work from that time may no longer be what the user wants.
    pub fn is_too_old(&self, since: Moment) -> bool {
        since.age(self.now) > self.settings.max_work_age_ms
    }

    pub fn next_request(&mut self) -> RequestId {
        self.last_request = self.last_request.wrapping_add(1);
        self.last_request
    }

    /// For this tab's locks, entries and drafts.
    pub fn next_number(&mut self) -> u32 {
        self.last_number = self.last_number.wrapping_add(1);
        self.last_number
    }

    pub fn last_number(&self) -> u32 {
        self.last_number
    }

    pub fn new_id(&mut self) -> String {
        uuid(&mut self.rng)
    }

    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn call_back(&mut self, callback: Callback) {
        self.emit(Effect::CallBack((&self.thread_id).into(), Box::new(callback)));
    }

    pub fn notify(&mut self, kind: NoticeKind, message: &MessageId) {
        self.tell(kind, None, Some(message), None);
    }

    /// A failure that the machine goes on from by itself.
    pub fn setback(&mut self, operation: Operation, message: Option<&MessageId>, error: &Failure) {
        self.notify_of(NoticeKind::Setback, operation, message, Some(error));
    }

    pub fn recovered(&mut self, operation: Operation, message: Option<&MessageId>) {
        self.notify_of(NoticeKind::Recovered, operation, message, None);
    }

    /// A failure that the machine has given up on. `onError` hears it unless it was background work.
    pub fn fail(&mut self, operation: Operation, error: &Failure) {
        use Operation::{Command, Delete, Stop, Turn};
        self.notify_of(NoticeKind::Error, operation, None, Some(error));
        let error = error.during(operation);
        if matches!(error.operation, Some(Turn | Stop | Delete | Command)) {
            self.call_back(Callback::Error(error));
        }
    }

    pub fn notify_of(
        &mut self,
        kind: NoticeKind,
        operation: Operation,
        message: Option<&MessageId>,
        error: Option<&Failure>,
    ) {
        let has_subject = matches!(kind, NoticeKind::Setback | NoticeKind::Recovered);
        let error = error.map(|error| error.during(operation));
        self.tell(kind, has_subject.then_some(operation), message, error);
    }

    fn tell(
        &mut self,
        kind: NoticeKind,
        subject: Option<Operation>,
        message: Option<&MessageId>,
        error: Option<Failure>,
    ) {
        // The credentials are every thread's.
        let thread_id = if subject == Some(Operation::Auth) { "" } else { &self.thread_id };
        let (thread_id, message_id) = (thread_id.to_owned(), message.map(String::from));
        self.emit(Effect::Notify(Notice { kind, subject, thread_id, message_id, error }));
    }
}
