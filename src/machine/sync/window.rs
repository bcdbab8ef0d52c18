//! What a read covered, and which of its rows are which messages.

use crate::machine::env::Env;
use crate::machine::model::Evidence;
use crate::machine::model::save::Sighting;
use crate::machine::protocol::Millis;

/// Which rows of the store a read covered.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    /// The read's number, if it began at the newest row.
    pub number: Option<u32>,
    pub began: Millis,
    pub has_older: bool,
    /// Whether the store has said that its first row is the first of the thread.
    pub is_from_start: bool,
}

impl Window {
    /// `None` for a page of older rows, which says nothing about recent ones.
    pub fn sighting(&self) -> Option<Sighting> {
        self.number.map(|number| Sighting { number, began: self.began })
    }

    /// For rows that were read some time ago, and so count as no read of their own.
    pub fn of_old_rows(env: &Env) -> Self {
        Self { number: Some(0), began: env.steady(), has_older: true, is_from_start: false }
    }
}

pub(super) struct Matches {
    /// For each message, the index of its row.
    pub(super) row_of: Vec<Option<usize>>,
    /// For each message that has a row, how that was found.
    pub(super) evidence: Vec<Evidence>,
    /// For each row, the index of its message.
    pub(super) message_of: Vec<Option<usize>>,
    /// The rows whose id a message has that they are not.
    pub(super) namesakes: Vec<usize>,
}

impl Matches {
    pub fn row_of(&self, message: usize) -> Option<usize> {
        *self.row_of.get(message)?
    }

    pub fn message_of(&self, row: usize) -> Option<usize> {
        *self.message_of.get(row)?
    }

    pub fn unclaimed(&self) -> impl Iterator<Item = usize> {
        (0..self.message_of.len()).filter(|row| self.message_of(*row).is_none())
    }

    pub fn claim(&mut self, message: usize, row: usize, evidence: Evidence) {
        self.row_of[message] = Some(row);
        self.evidence[message] = evidence;
        self.message_of[row] = Some(message);
    }

    pub fn disown(&mut self, message: usize) {
        if let Some(row) = self.row_of[message].take() {
            self.message_of[row] = None;
            self.namesakes.push(row);
        }
    }
}
