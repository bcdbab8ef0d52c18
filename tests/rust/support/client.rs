//! A machine, and the clocks that its page would show it.

use replykeep::machine::*;

const EPOCH: Millis = 1_800_000_000_000;

/// All times given to it are the harness's, which count from the start of the test.
#[derive(Clone, Debug)]
pub struct Client {
    pub machine: Machine,
    /// A page's steady clock starts when it opens.
    opened: Millis,
}

impl Client {
    pub fn open(config: Config, seed: u64, now: Millis) -> Self {
        Self { machine: Machine::new(config, seed), opened: now }
    }

    pub fn timer(&self) -> Option<Millis> {
        Some(self.machine.deadline()? + self.opened)
    }

    /// `clock_error` is how far the wall clock is ahead.
    pub fn handle(&mut self, now: Millis, clock_error: Millis, input: Input) -> Vec<Effect> {
        let now = Moment { steady: now - self.opened, wall: EPOCH + now + clock_error };
        self.machine.handle(now, input)
    }

    /// The browser takes patches only when it is told of some, so the two must agree.
    pub fn take_patches(&mut self) -> Vec<Patch> {
        let has_patches = self.machine.has_patches();
        let patches = self.machine.take_patches(true);
        assert!((has_patches || patches.is_empty()) && !self.machine.has_patches());
        patches
    }
}
