//! Which reads of the store are wanted, and which have been made.
//!
//! Reads are numbered as they begin. Whoever needs news asks for the next number, because a read
//! that is already under way may not show what has just happened.

use crate::machine::env::Env;
use crate::machine::protocol::{Failure, Millis, Operation};

/// How long a read stands for the store before a send. What another device stores meanwhile is
/// missed, as is what it stores during the turn.
const FRESH_MS: Millis = 10_000;

/// How far back a read goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadDepth {
    /// To a row that we know, and past every message that is being looked for.
    #[default]
    Sought,
    /// The same, and over a whole page, which finds recent edits and deletions.
    Recent,
    /// Over everything on screen, which finds edits and deletions.
    Loaded,
    Whole,
}

#[derive(Clone, Debug, Default)]
pub struct Reads {
    wanted: u32,
    begun: u32,
    ended: u32,
    succeeded: u32,
    /// Until when the last that succeeded is as good as a new one.
    fresh_until: Millis,
    depth: ReadDepth,
    failures: u32,
    due: Millis,
    /// Why the last read failed, however often one has been asked for since.
    failure: Option<Failure>,
    /// Until somebody asks again.
    is_given_up: bool,
    wants_older: bool,
}

impl Reads {
    pub fn next_number(&self) -> u32 {
        self.begun + 1
    }

    /// Asks for a new read, and returns its number. With no store, that read is already over.
    pub fn request(&mut self, env: &Env, depth: ReadDepth) -> u32 {
        if env.policy().has_store {
            self.depth = self.depth.max(depth);
            self.wanted = self.next_number();
            self.is_given_up = false;
        }
        self.wanted
    }

    /// Makes sure that the read with this number happens.
    pub fn insist(&mut self, number: u32) {
        self.wanted = self.wanted.max(number);
    }

    pub fn retry_now(&mut self) {
        self.failures = 0;
        self.due = 0;
    }

    pub fn has_ended(&self, number: u32) -> bool {
        self.ended >= number
    }

    pub fn has_succeeded(&self, number: u32) -> bool {
        self.succeeded >= number
    }

    pub fn has_ended_once(&self) -> bool {
        self.has_ended(self.wanted.min(1))
    }

    pub fn is_idle(&self) -> bool {
        self.has_ended(self.wanted)
    }

    /// Whether one has just succeeded, and nothing has called for another since.
    pub fn is_fresh(&self, env: &Env) -> bool {
        self.has_succeeded(self.wanted) && env.steady() < self.fresh_until
    }

    /// The user may have been at another device since the last.
    pub fn outdate(&mut self) {
        self.fresh_until = 0;
    }

    pub fn is_retrying(&self) -> bool {
        self.failures > 0 && !self.is_given_up
    }

    pub fn due(&self) -> Millis {
        self.due
    }

    pub fn failures(&self) -> u32 {
        self.failures
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    pub fn given_up(&self) -> Option<&Failure> {
        self.failure().filter(|_| self.is_given_up)
    }

    /// Whether the page before the oldest known row is wanted.
    pub fn wants_older(&self) -> bool {
        self.wants_older
    }

    pub fn set_wants_older(&mut self, wants_older: bool) {
        self.wants_older = wants_older;
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted > self.begun || self.wants_older
    }

    /// Begins the read of the newest rows that is wanted, if one is.
    pub fn begin(&mut self) -> Option<(u32, ReadDepth)> {
        (self.wanted > self.begun).then(|| {
            self.begun = self.wanted;
            (self.begun, std::mem::take(&mut self.depth))
        })
    }

    /// Numbers a read that nobody has asked for.
    pub fn begin_unasked(&mut self) -> u32 {
        self.begun += 1;
        self.insist(self.begun);
        self.begun
    }

    /// Ends the read that is under way, with no result.
    pub fn call_off(&mut self) {
        self.ended = self.begun;
        self.wants_older = false;
    }

    /// Ends all that are wanted, with no result.
    pub fn skip(&mut self) {
        self.begun = self.wanted;
        self.call_off();
    }

    /// Leaves the read that is under way to be made again.
    pub fn postpone(&mut self, depth: ReadDepth) {
        self.begun = self.ended;
        self.depth = self.depth.max(depth);
    }

    pub fn succeed(&mut self, env: &mut Env, number: Option<u32>) {
        self.is_given_up = false;
        self.retry_now();
        if let Some(number) = number {
            self.ended = number;
            self.succeeded = number;
            self.fresh_until = env.steady() + FRESH_MS;
        }
        if self.failure.take().is_some() {
            env.recovered(Operation::Read, None);
        }
    }

    pub fn fail(&mut self, number: Option<u32>, failure: &Failure) {
        self.failure = Some(failure.clone());
        self.ended = number.unwrap_or(self.ended);
    }

    /// Asks for a failed read again, after a wait. False if it is given up instead.
    pub fn repeat(
        &mut self,
        env: &mut Env,
        depth: ReadDepth,
        failure: &Failure,
        may_pass: bool,
    ) -> bool {
        if env.spend_attempt(&mut self.failures) && may_pass {
            self.request(env, depth);
        } else {
            self.is_given_up = true;
        }
        self.due = env.backoff(self.failures, Some(failure));
        !self.is_given_up
    }
}
