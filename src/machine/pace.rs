//! How often listeners hear of deltas.
//!
//! A replay or a fast model can send thousands a second, and each notification copies the list of
//! messages and renders it. A snapshot that is asked for is always up to date.

use super::Millis;

/// About a frame.
const PERIOD_MS: Millis = 16;

/// How many notifications a period has. Later deltas are told together when it ends.
const ALLOWANCE: u32 = 32;

#[derive(Clone, Debug, Default)]
pub struct Pace {
    period_ends: Millis,
    told: u32,
}

impl Pace {
    pub fn count(&mut self, now: Millis) {
        if now >= self.period_ends {
            (self.period_ends, self.told) = (now + PERIOD_MS, 0);
        }
        self.told = self.told.saturating_add(1);
    }

    pub fn held_until(&self, now: Millis) -> Option<Millis> {
        (self.told >= ALLOWANCE && now < self.period_ends).then_some(self.period_ends)
    }
}
