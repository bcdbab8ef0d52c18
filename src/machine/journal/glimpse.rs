//! The end of a long thread, on screen while the rest loads.
//!
//! It is only looked at. Nothing is decided from a part of the journal, so the load works as if
//! there had been no glimpse.

use super::Record;
use super::read::Findings;
use crate::content::is_subsequence;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;
use crate::machine::view::Seat;

/// How many messages a glimpse has, which is more than a screen holds.
pub const GLIMPSE_LENGTH: u32 = 30;

/// A thread with no more messages than this loads too quickly to gain from one.
pub const LONGEST_UNGLIMPSED: u32 = 200;

impl Thread {
    pub(in crate::machine) fn journal_glimpsed(&mut self, env: &Env, records: &[Record]) {
        self.view.glimpse.clear();
        for (_, entry) in Findings::of(records, None, env.now).entries {
            self.view.glimpse.extend(entry.into_message(env).filter(Message::is_visible));
        }
    }

    /// Puts the glimpsed messages that the thread lacks among its own, each after the one before it.
    pub(in crate::machine) fn seat_glimpse(&mut self, seats: &mut Vec<Seat>) {
        if self.journal.is_loaded || self.is_deleted {
            self.view.glimpse.clear();
        }
        let mut next = 0;
        for (index, message) in self.view.glimpse.iter_mut().enumerate() {
            let holder = seats.iter().enumerate().find_map(|(at, seat)| {
                let Seat::Own(own) = *seat else { return None };
                message.is_held_by(&self.tree[own], at == next).then_some((at, &self.tree[own]))
            });
            match holder {
                Some((at, own)) if message.stands_in_for(own) => {
                    (seats[at], next) = (Seat::Glimpsed(index), at);
                }
                Some((at, _)) => (message.shown, next) = (None, at),
                None => seats.insert(next, Seat::Glimpsed(index)),
            }
            next += 1;
        }
    }
}

impl Message {
    /// A reply that was not seen in the store may have got there since, under another id.
    fn is_held_by(&self, own: &Self, is_in_its_place: bool) -> bool {
        let may_be_its_row = is_in_its_place && self.is_reply() && self.is_unsaved();
        own.is_called(self.id())
            || own.is_called(self.store_id())
            || (may_be_its_row
                && own.is_reply()
                && is_subsequence(&self.body.text(), &own.body.text()))
    }

    /// A row that says nothing new must not change the id on screen.
    fn stands_in_for(&self, own: &Self) -> bool {
        let is_unseen_row = own.shown.is_none() && own.is_confirmed() && own.is_visible();
        is_unseen_row && own.id() != self.id() && own.body.text() == self.body.text()
    }
}
