//! A thread's messages. Parents make them a tree; one list keeps them in the order shown.
//!
//! Most of a long thread is dormant, and routine work looks only at the rest. Borrowing a message
//! mutably wakes it and all that follow, so no change can go unnoticed.

use std::collections::BinaryHeap;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::SliceIndex;

use super::list::List;
use super::message::{Message, Place};

/// The room left between positions, so that an insertion rarely renumbers other records.
const SPACING: i64 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    messages: List<Message>,
    /// How many of the first messages are dormant.
    dormant: usize,
    /// For each of the first dormant messages, how many bytes could be trimmed up to its end.
    pub spare_sums: Vec<i64>,
    /// Ids whose records are still to be removed from the journal.
    pub dropped: Vec<String>,
}

impl Tree {
    /// The indexes of the messages that may need work.
    pub fn awake_range(&self) -> Range<usize> {
        self.dormant..self.len()
    }

    pub fn awake(&self) -> &[Message] {
        &self[self.dormant..]
    }

    pub fn awake_mut(&mut self) -> &mut [Message] {
        self.wake_from(self.dormant)
    }

    pub fn wake_from(&mut self, index: usize) -> &mut [Message] {
        self.wake(index);
        &mut self.messages[index..]
    }

    fn wake(&mut self, first: usize) {
        self.dormant = self.dormant.min(first);
        self.spare_sums.truncate(first);
    }

    /// Only for when the screen is up to date.
    pub fn let_sleep(&mut self) {
        let is_in_order = |tree: &Self, it: &Message| tree.last_position() < it.header.position;
        while self.awake().first().is_some_and(|it| it.may_sleep() && is_in_order(self, it)) {
            self.dormant += 1;
        }
    }

    fn last_position(&self) -> Option<i64> {
        self[..self.dormant].last()?.header.position
    }

    pub fn push(&mut self, message: Message) {
        self.messages.push(message);
    }

    pub fn split_off(&mut self, index: usize) -> Vec<Message> {
        self.wake_from(index);
        self.messages.drain(index..).collect()
    }

    /// Finds a message by either of its ids. The search starts at the end, where the action is.
    pub fn index_of(&self, id: &str) -> Option<usize> {
        let by_id = self.iter().rposition(|message| message.id() == id);
        by_id.or_else(|| self.iter().rposition(|message| message.is_called(id)))
    }

    pub fn find(&self, id: &str) -> Option<&Message> {
        self.get(self.index_of(id)?)
    }

    pub fn find_mut(&mut self, id: &str) -> Option<&mut Message> {
        let index = self.index_of(id)?;
        Some(&mut self[index])
    }

    pub fn last_visible(&self) -> Option<&Message> {
        self.iter().rfind(|message| message.is_visible())
    }

    pub fn remove(&mut self, id: &str) {
        if let Some(index) = self.index_of(id) {
            let message = Vec::remove(self, index);
            self.dropped.push(message.id().to_owned());
            self.redirect(message.id(), message.header.parent.as_deref());
        }
    }

    /// Only for a message that has never been shown.
    pub fn rename(&mut self, index: usize, id: &str) {
        let message = &mut self[index];
        let old = std::mem::replace(&mut message.body.rewrite().id, id.to_owned());
        message.device = Default::default();
        self.redirect(&old, Some(id));
        self.dropped.push(old);
    }

    pub fn move_to_end(&mut self, id: &str) {
        if let Some(index) = self.index_of(id) {
            self[index].header.position = None;
            self.move_to(index, self.len() - 1);
        }
    }

    pub fn move_to(&mut self, from: usize, to: usize) {
        self.wake(from.min(to));
        (from..to).chain((to..from).rev()).for_each(|it| self.messages.swap(it, it + 1));
    }

    pub fn redirect(&mut self, from: &str, to: Option<&str>) {
        for index in 0..self.len() {
            if self[index].header.parent.as_deref() == Some(from) {
                self[index].header.parent = to.map(str::to_owned);
            }
            if let (Place::Aside(winner), Some(to)) = (&self[index].header.place, to)
                && winner == from
            {
                // What it gave way to may have turned out to be itself.
                let is_itself = self[index].id() == to;
                self[index].header.place =
                    if is_itself { Place::Line } else { Place::Aside(to.to_owned()) };
            }
        }
    }

    /// Sorts by position. Of those that have none, the trimmed go first and the others last.
    pub fn put_in_order(&mut self) {
        let place = |it: &Message| match it.device.is_trimmed() {
            true => it.header.position.unwrap_or(i64::MIN),
            false => it.header.position.unwrap_or(i64::MAX),
        };
        if self[self.dormant.saturating_sub(1)..].is_sorted_by_key(place) {
            return;
        }
        // A heap, because the standard library's sorts would add kilobytes to the download.
        let mut order = BinaryHeap::new();
        self.iter().enumerate().for_each(|(index, it)| order.push((place(it), index)));
        let mut slots: Vec<Option<Message>> = self.split_off(0).into_iter().map(Some).collect();
        let order = order.into_sorted_vec().into_iter();
        self.extend(order.filter_map(|(_, index)| slots[index].take()));
    }

    /// Makes positions ascend, changing as few as it conveniently can.
    pub fn number(&mut self) {
        let (mut low, mut run_start) = (self.last_position(), self.dormant);
        for index in self.dormant..=self.len() {
            let high = self.get(index).and_then(|message| message.header.position);
            if index < self.len() && (high.is_none() || high <= low) {
                continue;
            }
            if !spread(&mut self.messages[run_start..index], low, high) {
                spread(self, None, None);
                return;
            }
            (low, run_start) = (high, index + 1);
        }
    }
}

/// Numbers `run` between two positions. False if there is no room.
fn spread(run: &mut [Message], low: Option<i64>, high: Option<i64>) -> bool {
    let slots = run.len() as i64 + 1;
    let (mut position, step) = match (low, high) {
        (Some(low), Some(high)) => (low, high.saturating_sub(low) / slots),
        (None, Some(high)) => (high.saturating_sub(SPACING * slots), SPACING),
        (low, None) => (low.unwrap_or(0), SPACING),
    };
    for message in run {
        position = position.saturating_add(step);
        message.header.position = Some(position);
    }
    step > 0
}

impl Deref for Tree {
    type Target = List<Message>;

    fn deref(&self) -> &List<Message> {
        &self.messages
    }
}

impl DerefMut for Tree {
    fn deref_mut(&mut self) -> &mut List<Message> {
        self.wake(0);
        &mut self.messages
    }
}

impl<I: SliceIndex<[Message]>> Index<I> for Tree {
    type Output = I::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &I::Output {
        &self.messages[index]
    }
}

impl IndexMut<usize> for Tree {
    #[cfg_attr(debug_assertions, track_caller)]
    #[inline(never)]
    fn index_mut(&mut self, index: usize) -> &mut Message {
        self.wake(index);
        &mut self.messages[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::message::Origin;

    fn numbered(positions: &[Option<i64>]) -> Vec<i64> {
        let mut tree = Tree::default();
        for position in positions {
            let mut message = Message::placeholder(String::new(), None, Origin::Own);
            message.header.position = *position;
            tree.push(message);
        }
        tree.number();
        tree.iter().map(|message| message.header.position.unwrap()).collect()
    }

    #[test]
    fn new_messages_fit_around_the_old_ones() {
        let positions = numbered(&[None, Some(0), None, Some(10), None]);
        assert_eq!(positions, [-SPACING, 0, 5, 10, 10 + SPACING]);
    }

    #[test]
    fn all_are_renumbered_when_there_is_no_room() {
        assert_eq!(numbered(&[Some(1), None, Some(2)]), [SPACING, 2 * SPACING, 3 * SPACING]);
    }

    #[test]
    fn a_message_out_of_order_is_moved() {
        assert_eq!(numbered(&[Some(10), Some(4), Some(20)]), [10, 15, 20]);
    }
}
