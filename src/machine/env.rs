//! What all threads share: the configuration, the time, the network and the way out.

use super::renewal::Renewal;
use super::tabs::News;
use super::{CallId, Config, Effect, Failure, Millis, Moment, Signal, TabId};
use crate::content::Json;

/// A server cannot make us wait longer than this.
const MAX_RETRY_AFTER_MS: Millis = 3_600_000;

/// The backend's channel for pushed events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Unused,
    Down,
    Up,
}

#[derive(Clone, Debug)]
pub struct Env {
    pub config: Config,
    pub now: Moment,
    pub has_network: bool,
    /// Whether the browser says that there is none, whatever has been found since.
    pub is_said_offline: bool,
    /// What a thread has just found out about the network, for the others to hear.
    pub contact_news: Option<Signal>,
    /// When there were last enough streams open to keep a request waiting for a connection.
    pub crowded_at: Millis,
    pub link: Link,
    /// Whether the host was last told that the network or the link is lost.
    pub is_cut: bool,
    pub is_closing: bool,
    pub tab: TabId,
    /// False once the browser has said that it has no Web Locks.
    pub has_locks: bool,
    pub renewal: Renewal,
    /// The mark of the account's last logout.
    pub logout: Option<String>,
    pub effects: Vec<Effect>,
    /// The earliest time that [`Self::reached`] has had to refuse since this was last taken.
    pub next_deadline: Option<Millis>,
    /// The other configuration: for temporary threads, unless one of them is being handled.
    other_config: Config,
    is_temporary: bool,
    rng: fastrand::Rng,
    last_call: CallId,
    last_number: u32,
}

impl Env {
    pub fn new(config: Config, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self {
            link: if config.can.connect { Link::Down } else { Link::Unused },
            is_cut: false,
            is_closing: false,
            tab: rng.u32(1..),
            has_locks: true,
            renewal: Renewal::default(),
            logout: None,
            other_config: config.without_store(),
            is_temporary: false,
            config,
            now: Moment::default(),
            has_network: true,
            is_said_offline: false,
            contact_news: None,
            crowded_at: 0,
            effects: Vec::new(),
            next_deadline: None,
            rng,
            last_call: 0,
            last_number: 0,
        }
    }

    pub fn set_temporary(&mut self, is_temporary: bool) {
        if std::mem::replace(&mut self.is_temporary, is_temporary) != is_temporary {
            std::mem::swap(&mut self.config, &mut self.other_config);
        }
    }

    /// A live link outranks the browser's guess, which is wrong about a server on this machine.
    pub fn is_online(&self) -> bool {
        self.has_network || self.link == Link::Up
    }

    /// Whether `time` has come. If not, the thread that asked is woken then.
    pub fn reached(&mut self, time: Millis) -> bool {
        if time > self.now.steady {
            self.next_deadline = Some(self.next_deadline.map_or(time, |other| other.min(time)));
        }
        time <= self.now.steady
    }

    /// Counts a failed attempt, unless being offline explains it. Says whether any are left.
    pub fn spend_attempt(&self, failures: &mut u32) -> bool {
        *failures = failures.saturating_add(self.is_online().into());
        *failures < self.config.settings.max_attempts
    }

    /// When to try again after this many failures.
    pub fn backoff(&mut self, failures: u32, last: Option<&Failure>) -> Millis {
        let settings = &self.config.settings;
        let doubled = settings.backoff_min_ms << failures.saturating_sub(1).min(20);
        let wait = doubled.min(settings.backoff_max_ms);
        let jittered = (wait + self.rng.i64(0..=wait / 4)).min(settings.backoff_max_ms);
        let asked = last.and_then(|failure| failure.retry_after_ms).unwrap_or(0);
        self.now.steady + jittered.max(asked.min(MAX_RETRY_AFTER_MS))
    }

    pub fn outlasts_turn(&self, since: Moment) -> bool {
        since.age(self.now) >= self.config.settings.longest_turn_ms
    }

    /// Whether work from that time may no longer be what the user wants.
    pub fn is_too_old(&self, since: Moment) -> bool {
        since.age(self.now) > self.config.settings.max_work_age_ms
    }

    pub fn next_call(&mut self) -> CallId {
        self.last_call = self.last_call.wrapping_add(1);
        self.last_call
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

    pub fn broadcast(&mut self, news: &News) {
        self.effects.push(Effect::Broadcast(Json::of(news).text().to_owned()));
    }
}

/// An id on which all tabs agree.
pub fn id_for(name: &str) -> String {
    uuid(&mut fastrand::Rng::with_seed(stable_hash(name)))
}

/// FNV-1a. It is stored, and the standard library's hash may change between releases.
pub fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Version 4, since some servers take no other kind of id.
fn uuid(rng: &mut fastrand::Rng) -> String {
    let digit = |slot| match slot {
        'x' => char::from_digit(rng.u32(0..16), 16),
        'y' => char::from_digit(rng.u32(8..12), 16),
        fixed => Some(fixed),
    };
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".chars().filter_map(digit).collect()
}
