//! Finding out whether the server is in reach, when the browser says that it is offline.
//!
//! The browser only guesses, and is wrong about a server on this machine or behind some VPNs.
//! A request that changes nothing settles it. The work itself must not be used for that: a start
//! that fails may have arrived, and could not be sent again.

use crate::machine::env::Env;
use crate::machine::protocol::{Code, Failure, Millis, Request};

/// The browser will not say when such a server goes out of reach, so a start needs recent proof.
const PROOF_LASTS_MS: Millis = 5_000;

#[derive(Clone, Debug, Default)]
pub struct Contact {
    /// Whether to check on a server that was found in reach.
    is_wanted: bool,
    proved_at: Option<Millis>,
    failures: u32,
    due: Millis,
}

impl Contact {
    pub fn try_afresh(&mut self) {
        self.failures = 0;
        self.due = 0;
    }

    /// A request has had no answer.
    pub fn doubt(&mut self) {
        self.is_wanted = true;
    }

    /// If not, it is found out.
    pub fn is_sure(&mut self, env: &Env) -> bool {
        let is_recent = |at: Millis| env.steady() - at < PROOF_LASTS_MS;
        let is_sure = !env.network().is_in_doubt() || self.proved_at.is_some_and(is_recent);
        self.is_wanted |= !is_sure;
        is_sure
    }

    /// The request to make now, if one is due and `may_ask`.
    pub fn next_request(
        &mut self,
        env: &mut Env,
        may_ask: bool,
        has_work: bool,
        has_read: bool,
    ) -> Option<Request> {
        let is_wanted = std::mem::take(&mut self.is_wanted);
        let is_due = match self.failures {
            _ if !may_ask => false,
            _ if env.network().is_up() => is_wanted,
            0 => has_work || has_read,
            _ => has_work && env.reached(self.due),
        };
        harmless_request(env).filter(|_| is_due)
    }

    pub fn answered(&mut self, env: &mut Env, failure: Option<&Failure>) {
        let is_in_reach = failure.is_none_or(is_servers_own);
        self.is_wanted = false;
        self.proved_at = is_in_reach.then_some(env.steady());
        if is_in_reach {
            self.try_afresh();
        } else {
            self.failures = self.failures.saturating_add(1);
            self.due = env.backoff(self.failures, None);
        }
        env.network_mut().note_contact(is_in_reach);
    }
}

/// A gateway or a service worker answers 503, or worse, for a server that it cannot reach.
fn is_servers_own(failure: &Failure) -> bool {
    match failure.code {
        Code::Unknown => false,
        Code::Transient => failure.status.is_some_and(|status| status != 503),
        _ => true,
    }
}

fn harmless_request(env: &Env) -> Option<Request> {
    if env.policy().has_store {
        return Some(Request::LoadMessages { limit: 1, before: None });
    }
    if env.policy().can_resume {
        return Some(Request::ResumeTurn { turn_key: None });
    }
    env.policy().can_ping.then_some(Request::Ping)
}
