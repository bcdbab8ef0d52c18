//! What is remembered of turns that are over, or were left running.

use crate::machine::protocol::{Moment, TurnKey};

const REMEMBERED_KEYS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct PastTurns {
    /// They may have left no message to recognise late events by.
    ended: Vec<TurnKey>,
    /// When a turn was last left running, whose late save could overwrite the whole thread.
    abandoned_at: Option<Moment>,
}

impl PastTurns {
    pub fn remember_ended(&mut self, key: Option<&TurnKey>) {
        if let Some(key) = key.filter(|key| !self.has_ended(key)) {
            self.ended.insert(0, key.clone());
            self.ended.truncate(REMEMBERED_KEYS);
        }
    }

    pub fn has_ended(&self, key: &TurnKey) -> bool {
        self.ended.contains(key)
    }

    pub fn abandoned_at(&self) -> Option<Moment> {
        self.abandoned_at
    }

    pub fn set_abandoned_at(&mut self, at: Option<Moment>) {
        self.abandoned_at = at;
    }
}
