//! A thread's messages. Parents make them a tree; one list keeps them in the order shown.
//!
//! Most of a long thread is dormant, and routine work looks only at the rest. Borrowing a message
//! mutably wakes it and all that follow, so no change can go unnoticed.

use std::collections::BinaryHeap;
use std::ops::{Deref, Index, IndexMut, Range};
use std::slice::SliceIndex;

use super::header::Visibility;
use super::message::Message;
use crate::content::IntoList;
use crate::machine::protocol::{CONTENT, HEADER, MessageId, PACK, RecordKey, TurnKey};

#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Conversation {
    messages: Vec<Message>,
    /// How many of the first messages are dormant.
    dormant: usize,
    /// For each of the first dormant messages, how many bytes could be trimmed up to its end.
    evictable_sums: Vec<i64>,
    /// The records of messages that have gone, which are still to be removed from the journal.
    dropped: Vec<RecordKey>,
}

pub fn ids_of(messages: &[Message], which: &dyn Fn(&Message) -> bool) -> Vec<MessageId> {
    messages.iter().filter(|message| which(message)).map(Message::id).cloned().into_list()
}

impl Conversation {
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
        self.evictable_sums.truncate(first);
    }

    /// Wakes them all, so the next step takes time in proportion to the thread.
    pub fn all_mut(&mut self) -> &mut [Message] {
        self.wake_from(0)
    }

    /// Only for when all that is on screen is up to date.
    pub fn let_sleep(&mut self) {
        while let Some(next) = self.awake().first()
            && next.may_sleep()
            && self.last_position() < next.header.position
        {
            self.dormant += 1;
        }
    }

    fn last_position(&self) -> Option<i64> {
        self[..self.dormant].last()?.header.position
    }

    pub fn evictable_sums(&self) -> &[i64] {
        &self.evictable_sums
    }

    /// Counts the evictable bytes of the next dormant message.
    pub fn add_evictable(&mut self, bytes: i64) {
        self.evictable_sums.push(self.evictable_sums.last().unwrap_or(&0) + bytes);
    }

    pub fn dropped(&self) -> &[RecordKey] {
        &self.dropped
    }

    /// Has the journal remove the records of the message with this id, and the packs that hold it.
    pub fn drop_records(&mut self, id: &MessageId, packs: &[MessageId]) {
        self.dropped.push(RecordKey::new(HEADER, id));
        self.dropped.push(RecordKey::new(CONTENT, id));
        for pack in packs {
            self.dropped.push(RecordKey::new(PACK, pack));
        }
    }

    /// The journal no longer has the first so many of those.
    pub fn forget_dropped(&mut self, count: usize) {
        self.dropped.drain(..count.min(self.dropped.len()));
    }

    /// A tab that had only read a message's row knows it by that row's id, and what it has posted
    /// or exported refers to it so. Such a reference holds too.
    pub fn index_of(&self, id: &MessageId) -> Option<usize> {
        self.index_named(id)
    }

    /// For what must not be done to another version, which may have this id as its row's.
    pub fn index_of_own(&self, id: &MessageId) -> Option<usize> {
        self.iter().rposition(|message| message.id == *id)
    }

    pub fn find(&self, id: &MessageId) -> Option<&Message> {
        self.get(self.index_of(id)?)
    }

    pub fn find_mut(&mut self, id: &MessageId) -> Option<&mut Message> {
        let index = self.index_of(id)?;
        Some(&mut self[index])
    }

    /// Finds a message by its id, or else its row's. The search starts at the end, where the action is.
    pub fn index_named(&self, id: &str) -> Option<usize> {
        let by_id = self.iter().rposition(|message| message.id == *id);
        by_id.or_else(|| self.iter().rposition(|message| message.is_called(id)))
    }

    pub fn named(&self, id: &str) -> Option<&Message> {
        self.get(self.index_named(id)?)
    }

    pub fn index_with_key(&self, key: &TurnKey) -> Option<usize> {
        self.iter().rposition(|message| message.header.turn_key.as_ref() == Some(key))
    }

    pub fn last_visible(&self) -> Option<&Message> {
        self.iter().rfind(|message| message.is_visible())
    }

    /// The parent for a message that is added at the end.
    pub fn end_of_line(&self) -> Option<MessageId> {
        self.iter().rfind(|message| message.is_on_line()).map(Message::id).cloned()
    }

    pub fn parent_of(&self, index: usize) -> Option<usize> {
        self.index_of(self[index].parent()?)
    }

    /// The prompt that the message at `index` answers, if it is a reply.
    pub fn prompt_of(&self, index: usize) -> Option<usize> {
        let parent = self[index].is_reply().then(|| self.parent_of(index))??;
        (!self[parent].is_reply()).then_some(parent)
    }

    /// The index after a prompt and the replies that follow it.
    pub fn end_of_turn(&self, prompt: usize) -> usize {
        prompt + 1 + self[prompt + 1..].iter().take_while(|message| message.is_reply()).count()
    }

    /// The ids of the message at `index`, and of all that is shown after it.
    pub fn line_from(&self, index: usize) -> Vec<MessageId> {
        ids_of(&self[index..], &Message::is_in_history)
    }

    /// Ahead of many pushes, each of whose growths would copy all the messages.
    pub fn reserve(&mut self, more: usize) {
        self.messages.reserve(more);
    }

    pub fn push(&mut self, message: Message) {
        self.messages.push(message);
    }

    /// The messages that it refers to may be named by their rows, and get their own ids here.
    pub fn insert(&mut self, index: usize, mut message: Message) {
        let header = &mut message.header;
        for id in &mut header.replaces {
            self.resolve(id);
        }
        if let Some(parent) = &mut header.parent {
            self.resolve(parent);
        }
        if let Some(version) = &mut header.version {
            self.resolve(&mut version.of);
        }
        self.push(message);
        self.move_to(self.len() - 1, index);
    }

    fn resolve(&self, id: &mut MessageId) {
        if let Some(known) = self.find(id) {
            *id = known.id.clone();
        }
    }

    pub fn split_off(&mut self, index: usize) -> Vec<Message> {
        self.wake(index);
        self.messages.drain(index..).into_list()
    }

    /// Takes a message out, and hangs its children under its parent.
    pub fn remove(&mut self, id: &MessageId) {
        if let Some(index) = self.index_of_own(id) {
            self.wake(0);
            let message = self.messages.remove(index);
            self.redirect(id, message.parent());
            self.drop_records(id, &message.device.packs);
        }
    }

    pub fn remove_all(&mut self, ids: Vec<MessageId>) {
        for id in &ids {
            self.remove(id);
        }
    }

    /// Only for a message that has never been shown.
    pub fn rename(&mut self, index: usize, id: &MessageId) {
        let message = &mut self[index];
        message.body.rewrite().id = id.into();
        let packs = std::mem::take(&mut message.device).packs;
        let old = std::mem::replace(&mut message.id, id.clone());
        self.redirect(&old, Some(id));
        self.drop_records(&old, &packs);
    }

    pub fn move_to_end(&mut self, id: &MessageId) {
        if let Some(index) = self.index_of(id) {
            self[index].header.position = None;
            self.move_to(index, self.len() - 1);
        }
    }

    /// Shows a message ahead of its row's place in the store.
    pub fn move_up(&mut self, from: usize, to: usize) {
        self[from].header.save.is_moved = true;
        self.move_to(from, to);
    }

    fn move_to(&mut self, from: usize, to: usize) {
        self.wake(from.min(to));
        for index in (from..to).chain((to..from).rev()) {
            self.messages.swap(index, index + 1);
        }
    }

    fn redirect(&mut self, from: &MessageId, to: Option<&MessageId>) {
        for index in 0..self.len() {
            if self[index].parent() == Some(from) {
                self[index].header.parent = to.cloned();
            }
            if let (Visibility::Aside(winner), Some(to)) = (&self[index].header.visibility, to)
                && winner == from
            {
                // What it gave way to may have turned out to be itself.
                let is_itself = self[index].id == *to;
                self[index].header.visibility =
                    if is_itself { Visibility::OnLine } else { Visibility::Aside(to.clone()) };
            }
        }
    }

    /// Sorts by position. Of those that have none, the trimmed go first and the others last.
    pub fn put_in_order(&mut self) {
        let key = |message: &Message| {
            message.header.position.unwrap_or(if message.device.is_trimmed {
                i64::MIN
            } else {
                i64::MAX
            })
        };
        if self[self.dormant.saturating_sub(1)..].is_sorted_by_key(key) {
            return;
        }
        // The dormant messages are in order, and most stay as they are.
        let least = self.awake().iter().map(key).fold(i64::MAX, i64::min);
        let is_before = |message: &Message| key(message) <= least;
        let first = self[..self.dormant].iter().rposition(is_before).map_or(0, |last| last + 1);
        // A heap, because the standard library's sorts would add kilobytes to the download.
        let mut order = BinaryHeap::new();
        for (index, message) in self[first..].iter().enumerate() {
            order.push((key(message), index));
        }
        let (mut order, unsorted) = (order.into_sorted_vec(), self.wake_from(first));
        for place in 0..order.len() {
            // One that was in an earlier place has been swapped on from there.
            let mut from = order[place].1;
            while from < place {
                from = order[from].1;
            }
            order[place].1 = from;
            unsorted.swap(place, from);
        }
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
                spread(self.all_mut(), None, None);
                return;
            }
            low = high;
            run_start = index + 1;
        }
    }
}

/// The room left between positions, so that an insertion rarely renumbers other records.
const SPACING: i64 = 1 << 16;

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

impl Deref for Conversation {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.messages
    }
}

// `Index` compiles a source location into each of the hundreds of places that name a message.
// These share one, except in debug builds.
impl Conversation {
    #[cfg_attr(debug_assertions, track_caller)]
    #[inline(never)]
    fn at<I: SliceIndex<[Message]>>(&self, index: I) -> &I::Output {
        &self.messages[index]
    }

    #[cfg_attr(debug_assertions, track_caller)]
    #[inline(never)]
    fn at_mut(&mut self, index: usize) -> &mut Message {
        self.wake(index);
        &mut self.messages[index]
    }
}

impl<I: SliceIndex<[Message]>> Index<I> for Conversation {
    type Output = I::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &I::Output {
        self.at(index)
    }
}

impl IndexMut<usize> for Conversation {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut Message {
        self.at_mut(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::model::header::Origin;

    fn placed(positions: &[Option<i64>]) -> Conversation {
        let mut messages = Conversation::default();
        for position in positions {
            let mut message = Message::placeholder(String::new(), None, Origin::Own);
            message.header.position = *position;
            messages.push(message);
        }
        messages
    }

    fn numbered(positions: &[Option<i64>]) -> Vec<i64> {
        let mut messages = placed(positions);
        messages.number();
        messages.iter().map(|message| message.header.position.unwrap()).collect()
    }

    #[test]
    fn messages_in_any_order_are_put_in_that_of_their_positions() {
        let sorted: Vec<_> = (0..20).map(Some).collect();
        for seed in 0..100 {
            let mut shuffled = sorted.clone();
            fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
            let mut messages = placed(&shuffled);
            messages.put_in_order();
            assert!(messages.iter().map(|it| it.header.position).eq(sorted.clone()), "{seed}");
        }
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
