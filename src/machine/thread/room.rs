//! Hearing of turns that this page did not start: through the thread's room, or by asking.

use crate::machine::env::{Env, Link};
use crate::machine::protocol::{Code, Failure, Operation};

#[derive(Clone, Debug, Default)]
pub struct Room {
    wants_join: bool,
    /// Whether the join went unacknowledged, so that pushes may begin only midway.
    may_be_unjoined: bool,
    /// Whether to ask the server if a turn is running that we know nothing of.
    wants_discovery: bool,
}

impl Room {
    pub fn want_join(&mut self) {
        self.wants_join = true;
    }

    pub fn take_join(&mut self, env: &Env) -> bool {
        env.link() == Link::Up && env.policy().can_watch && std::mem::take(&mut self.wants_join)
    }

    pub fn join_answered(&mut self, env: &mut Env, failure: Option<&Failure>) {
        self.may_be_unjoined = failure.is_some();
        if let Some(failure) = failure.filter(|failure| failure.code != Code::Unknown) {
            env.setback(Operation::Connection, None, failure);
        }
    }

    pub fn may_be_unjoined(&self) -> bool {
        self.may_be_unjoined
    }

    pub fn wants_discovery(&self) -> bool {
        self.wants_discovery
    }

    pub fn set_wants_discovery(&mut self, is_wanted: bool) {
        self.wants_discovery = is_wanted;
    }
}
