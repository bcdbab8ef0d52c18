//! Time, as the host reports it.

use serde::{Deserialize, Serialize};

pub type Millis = i64;

pub const DAY_MS: Millis = 86_400_000;

/// An instant on two clocks. Deadlines use the steady one; only the wall clock outlives a page.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Moment {
    #[serde(skip)]
    pub steady: Millis,
    pub wall: Millis,
}

/// Two tabs that read one moment from the journal place it differently on their steady clocks.
impl PartialEq for Moment {
    fn eq(&self, other: &Self) -> bool {
        self.wall == other.wall
    }
}

impl Moment {
    /// Places a moment that was read from the journal on this page's steady clock.
    pub fn rebase(&mut self, now: Moment) {
        self.steady = now.steady - now.wall.saturating_sub(self.wall).clamp(0, Millis::MAX / 4);
    }

    /// The steady clock may pause while a laptop sleeps, and the wall clock may be set back.
    pub fn age(self, now: Moment) -> Millis {
        (now.steady - self.steady).max(now.wall.saturating_sub(self.wall))
    }
}
