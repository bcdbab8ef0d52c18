//! Which writes of the journal are done, for whatever must not happen before one is.

use crate::machine::env::Env;
use crate::machine::protocol::Millis;

#[derive(Clone, Debug, Default)]
pub struct WriteBarrier {
    issued: u32,
    committed: u32,
    /// The write that has to hold the thread as it was when something was asked for.
    required: u32,
    is_awaited: bool,
    /// The write that has to be made, if only to see that it is not refused.
    checked: u32,
    /// The journal has failed, and nothing waits for it until this time. An older failure says
    /// nothing of now: other tabs may have been at work since.
    lifted_until: Option<Millis>,
}

impl WriteBarrier {
    /// Returns the number of the write that will hold the thread as it is now.
    pub fn require_write(&mut self) -> u32 {
        self.required = self.issued + 1;
        self.is_awaited = true;
        self.required
    }

    /// Returns the number of a write that will show whether anything was written, or evicted,
    /// without our hearing of it.
    pub fn require_check(&mut self) -> u32 {
        self.checked = self.issued + 1;
        self.checked
    }

    /// The owner has written what this tab was waiting to.
    pub fn waive_write(&mut self) {
        self.issued = self.issued.max(self.required);
        self.committed = self.committed.max(self.required);
    }

    /// Whether a write is done, or need not be waited for.
    pub fn is_past(&self, env: &Env, write: u32) -> bool {
        self.committed >= write || self.lifted_until.is_some_and(|until| env.steady() < until)
    }

    /// Whether something has gone ahead of its write, for want of a journal, since this was asked.
    pub fn take_bypassed(&mut self, env: &Env) -> bool {
        self.is_past(env, self.required)
            && std::mem::take(&mut self.is_awaited)
            && self.lifted_until.is_some()
    }

    pub fn needs_write(&self) -> bool {
        self.required > self.committed
    }

    pub fn needs_check(&self) -> bool {
        self.checked > self.committed
    }

    /// The number of the last write that was begun.
    pub fn issued(&self) -> u32 {
        self.issued
    }

    pub fn issue(&mut self) -> u32 {
        self.issued += 1;
        self.issued
    }

    pub fn commit(&mut self) {
        self.committed = self.issued;
    }

    pub fn lift_until(&mut self, until: Option<Millis>) {
        self.lifted_until = until;
    }
}
