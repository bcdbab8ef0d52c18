//! The end of a long thread, on screen while the rest loads.
//!
//! It is only looked at. Nothing is decided from a part of the journal, so the load works as if
//! there had been no first page.

use crate::content::is_subsequence;
use crate::machine::model::{Conversation, Message};

/// Where a message that may be on screen is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    Loaded(usize),
    FirstPage(usize),
}

/// Puts the page's messages that the thread lacks among its own, each after the one before it.
pub(super) fn interleave(page: &mut [Message], messages: &Conversation, slots: &mut Vec<Slot>) {
    let mut next = 0;
    for (index, message) in page.iter_mut().enumerate() {
        let holder = slots.iter().enumerate().find_map(|(at, slot)| {
            let Slot::Loaded(own) = *slot else { return None };
            is_held_by(message, &messages[own], at == next).then_some((at, &messages[own]))
        });
        match holder {
            Some((at, own)) if stands_in_for(message, own) => slots[at] = Slot::FirstPage(index),
            Some(_) => message.set_shown(None),
            None => slots.insert(next, Slot::FirstPage(index)),
        }
        next = holder.map_or(next, |(at, _)| at) + 1;
    }
}

/// A reply that was not seen in the store may have got there since, under another id.
fn is_held_by(early: &Message, own: &Message, is_in_its_place: bool) -> bool {
    let may_be_its_row = is_in_its_place && early.is_reply() && early.is_unsaved();
    own.is_called(early.id())
        || own.is_called(early.store_id())
        || (may_be_its_row
            && own.is_reply()
            && is_subsequence(&early.body().text(), &own.body().text()))
}

/// A row that says nothing new must not change the id on screen.
fn stands_in_for(early: &Message, own: &Message) -> bool {
    let is_unseen_row = own.shown().is_none() && own.is_confirmed() && own.is_visible();
    is_unseen_row && own.id() != early.id() && own.body().text() == early.body().text()
}
