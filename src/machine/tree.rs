//! A thread's messages. Parents make them a tree; one list keeps them in the order shown.

use std::ops::{Deref, DerefMut};

use super::list::List;
use super::message::{Message, Place};

/// The room left between positions, so that an insertion rarely renumbers other records.
const SPACING: i64 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub messages: List<Message>,
    /// Ids whose records are still to be removed from the journal.
    pub dropped: Vec<String>,
}

impl Tree {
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
        self.get_mut(index)
    }

    pub fn last_visible(&self) -> Option<&Message> {
        self.iter().rfind(|message| message.is_visible())
    }

    pub fn remove(&mut self, id: &str) {
        if let Some(index) = self.index_of(id) {
            let message = self.messages.remove(index);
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
            self[index..].rotate_left(1);
        }
    }

    pub fn redirect(&mut self, from: &str, to: Option<&str>) {
        for Message { header, body, .. } in self.iter_mut() {
            if header.parent.as_deref() == Some(from) {
                header.parent = to.map(str::to_owned);
            }
            if let (Place::Aside(winner), Some(to)) = (&mut header.place, to)
                && winner == from
            {
                to.clone_into(winner);
                // What it gave way to has turned out to be itself.
                if body.id == to {
                    header.place = Place::Line;
                }
            }
        }
    }

    /// Makes positions ascend, changing as few as it conveniently can.
    pub fn number(&mut self) {
        let (mut low, mut run_start) = (None, 0);
        for index in 0..=self.len() {
            let high = self.get(index).and_then(|message| message.header.position);
            if index < self.len() && (high.is_none() || high <= low) {
                continue;
            }
            if !spread(&mut self[run_start..index], low, high) {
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
        &mut self.messages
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
            tree.messages.push(message);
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
