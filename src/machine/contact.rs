//! Finding out whether the server is in reach, when the browser says that it is offline.
//!
//! The browser only guesses, and is wrong about a server on this machine or behind some VPNs.
//! A request that changes nothing settles it. The work itself must not be used for that: a start
//! that fails may have arrived, and could not be sent again.

use super::calls::Purpose;
use super::env::{Env, Link};
use super::thread::Thread;
use super::{CallId, Code, Failure, Millis, Request, Signal};

/// The browser will not say when such a server goes out of reach, so a start needs recent proof.
const PROOF_LASTS_MS: Millis = 5_000;

#[derive(Clone, Debug, Default)]
pub struct Contact {
    /// Whether to check on a server that was found in reach.
    pub is_wanted: bool,
    proved_at: Option<Millis>,
    failures: u32,
    due: Millis,
}

impl Contact {
    pub fn try_afresh(&mut self) {
        (self.failures, self.due) = (0, 0);
    }
}

impl Env {
    pub fn note_browser_signal(&mut self, signal: Signal) {
        if matches!(signal, Signal::Online | Signal::Offline) {
            self.is_said_offline = signal == Signal::Offline;
        }
    }

    fn is_in_doubt(&self) -> bool {
        self.is_said_offline && self.link != Link::Up && !self.is_closing
    }
}

impl Thread {
    /// If not, it is found out.
    pub(super) fn is_sure_of_contact(&mut self, env: &Env) -> bool {
        let is_recent = |at: Millis| env.now.steady - at < PROOF_LASTS_MS;
        let is_sure = !env.is_in_doubt() || self.contact.proved_at.is_some_and(is_recent);
        self.contact.is_wanted |= !is_sure;
        is_sure
    }

    pub(super) fn advance_contact(&mut self, env: &mut Env) {
        let is_wanted = std::mem::take(&mut self.contact.is_wanted);
        let is_contact = |purpose: &Purpose| *purpose == Purpose::Contact;
        if !env.is_in_doubt() {
            return self.hang_up_on(env, is_contact);
        }
        let is_due = match self.contact.failures {
            _ if self.is_calling(is_contact) || !self.is_ours_to_work(env) => false,
            _ if env.has_network => is_wanted,
            0 => self.is_unsettled() || !self.reading.is_idle(),
            _ => self.is_unsettled() && env.reached(self.contact.due),
        };
        if let Some(request) = harmless_request(env).filter(|_| is_due) {
            self.call(env, Purpose::Contact, request);
        }
    }

    pub(super) fn contact_answered(
        &mut self,
        env: &mut Env,
        call: CallId,
        failure: Option<Failure>,
    ) {
        self.hang_up(env, call);
        let is_in_reach = failure.as_ref().is_none_or(is_servers_own);
        let contact = &mut self.contact;
        (contact.is_wanted, contact.proved_at) = (false, is_in_reach.then_some(env.now.steady));
        if is_in_reach {
            contact.try_afresh();
        } else {
            contact.failures = contact.failures.saturating_add(1);
            contact.due = env.backoff(contact.failures, None);
        }
        if env.is_in_doubt() && is_in_reach != env.has_network {
            env.contact_news = Some(if is_in_reach { Signal::Online } else { Signal::Offline });
        }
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
    if env.config.facts.has_store() {
        return Some(Request::LoadMessages { limit: 1, before: None });
    }
    if env.config.can.resume_turn {
        return Some(Request::ResumeTurn { turn_key: None });
    }
    env.config.can.ping.then_some(Request::Ping)
}
