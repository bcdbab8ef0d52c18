//! How soon listeners hear of changes.
//!
//! A replay or a fast model can send thousands a second, and each notification copies the list of
//! messages and renders it. So a flood is told about once a frame. A snapshot that is asked for is
//! always up to date.

use crate::machine::protocol::Millis;

/// About a frame.
const PERIOD_MS: Millis = 16;

/// More chunks than this in one period are a flood.
const ALLOWANCE: usize = 32;

/// A chunk counts once more for each time that this many messages have to be copied.
const MESSAGES_PER_CHUNK: usize = 1_000;

/// Handing over more messages than this is a long piece of work.
pub const MANY_MESSAGES: usize = 2_000;

#[derive(Clone, Debug, Default)]
pub struct Pace {
    pause_ends: Millis,
    period_ends: Millis,
    load: usize,
    was_flooded: bool,
    is_holding: bool,
}

impl Pace {
    /// Notes a chunk for a thread of this length.
    pub fn count(&mut self, now: Millis, messages: usize) {
        let is_new_period = now >= self.period_ends;
        if is_new_period {
            self.was_flooded = self.load > ALLOWANCE && now < self.period_ends + PERIOD_MS;
            self.period_ends = now + PERIOD_MS;
            self.load = 0;
        }
        self.load = self.load.saturating_add(1 + messages / MESSAGES_PER_CHUNK);
        self.is_holding = !is_new_period && (self.was_flooded || self.load > ALLOWANCE);
    }

    /// After a long piece of work, the next patches get a task of their own.
    pub fn pause(&mut self, now: Millis) {
        self.pause_ends = now + 1;
    }

    pub fn held_until(&self, now: Millis, are_only_deltas: impl Fn() -> bool) -> Option<Millis> {
        let until =
            if self.is_holding && are_only_deltas() { self.period_ends } else { self.pause_ends };
        (now < until).then_some(until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of so many chunks in each millisecond for a second, how many are told at once.
    fn told(pace: &mut Pace, second: Millis, chunks: usize, messages: usize) -> usize {
        let times = (second * 1_000..(second + 1) * 1_000).flat_map(|now| vec![now; chunks]);
        let is_told = |now: &Millis| {
            pace.count(*now, messages);
            pace.held_until(*now, || true).is_none()
        };
        times.filter(is_told).count()
    }

    #[test]
    fn a_flood_is_told_once_a_period_and_what_follows_it_at_once() {
        let mut pace = Pace::default();
        assert_eq!(told(&mut pace, 0, 1, 0), 1_000);
        assert!((60..100).contains(&told(&mut pace, 1, 20, 0)));
        assert!(told(&mut pace, 2, 1, 0) > 960);
    }

    #[test]
    fn a_pause_ends_with_the_next_millisecond() {
        let mut pace = Pace::default();
        assert_eq!(pace.held_until(5, || false), None);
        pace.pause(5);
        assert_eq!((pace.held_until(5, || false), pace.held_until(6, || false)), (Some(6), None));
    }

    #[test]
    fn a_long_thread_is_flooded_sooner() {
        assert!((60..70).contains(&told(&mut Pace::default(), 0, 1, 10_000)));
    }
}
