//! Making room on the device. Only copies of what the store is known to hold ever go.
//!
//! A thread loses its oldest messages first, so that what remains has no hole in it.

use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;

/// Roughly what a message's header and keys take, beside its content.
const OVERHEAD_BYTES: usize = 500;

/// A message that is not confirmed is found in the store by the rows before it.
const LANDMARKS: usize = 2;

impl Message {
    /// An unselected version, a missing message or a tombstone is only on the device.
    fn is_copy(&self) -> bool {
        self.is_confirmed() && self.is_on_line() && !self.is_only_here()
    }

    fn device_bytes(&self) -> i64 {
        if self.is_copy() && !self.device.is_trimmed {
            (self.device.bytes + OVERHEAD_BYTES) as i64
        } else {
            0
        }
    }

    /// Whether it must stay on the device, whatever the rest of the thread does.
    fn is_needed(&self, env: &Env) -> bool {
        let header = &self.header;
        let is_guarded = header.custody.guarded && !env.outlasts_turn(header.custody.since);
        // Its row says nothing of its other versions, nor of answers that are still to be sent.
        let has_more = header.version.is_some() || self.has_unsent_result();
        self.is_only_here() || (self.is_on_line() && (self.is_unsaved() || is_guarded || has_more))
    }
}

impl Thread {
    /// How many messages come before the first that anything still depends on.
    fn spare_count(&self, env: &Env) -> usize {
        if !env.config.facts.has_store() {
            return 0;
        }
        let summed = self.tree.spare_sums.len();
        let needed = (summed..self.tree.len()).find(|it| self.tree[*it].is_needed(env));
        let last = self.tree.last_visible().filter(|it| !it.header.tools.is_unused());
        let prompts = self.turns.iter().filter_map(|turn| turn.prompt.as_deref());
        let in_use = prompts.chain(last.map(Message::id)).filter_map(|id| {
            let index = self.tree.iter().rposition(|it| it.id() == id)?;
            self.tree[index].is_on_line().then_some(index)
        });
        let Some(first) = in_use.chain(needed).min() else { return self.tree.len() };
        let mut copies = (0..first).rev().filter(|index| self.tree[*index].is_copy());
        copies.nth(LANDMARKS - 1).unwrap_or(0)
    }

    /// The messages that have been summed are all copies, so they need no looking at.
    pub(in crate::machine) fn has_any_only_here(&self) -> bool {
        self.tree[self.tree.spare_sums.len()..].iter().any(Message::is_only_here)
    }

    /// Whether the oldest messages in memory are no longer on the device.
    pub(in crate::machine) fn is_trimmed(&self) -> bool {
        self.tree.iter().find(|it| it.is_on_line()).is_some_and(|it| it.device.is_trimmed)
    }

    /// Each write asks for the spare bytes, so those of the dormant messages are summed once.
    pub(in crate::machine) fn sum_dormant(&mut self, env: &Env) {
        let tree = &mut self.tree;
        for index in tree.spare_sums.len()..tree.awake_range().start {
            if tree[index].is_needed(env) {
                break;
            }
            let sum = tree.spare_sums.last().unwrap_or(&0) + tree[index].device_bytes();
            tree.spare_sums.push(sum);
        }
    }

    pub(super) fn spare_bytes(&mut self, env: &Env) -> i64 {
        self.sum_dormant(env);
        let count = self.spare_count(env);
        let summed = count.min(self.tree.spare_sums.len());
        let rest: i64 = self.tree[summed..count].iter().map(Message::device_bytes).sum();
        self.tree.spare_sums[..summed].last().unwrap_or(&0) + rest
    }

    /// Trims down to the allowance, if one has been set, and keeps trimmed messages unwritten.
    pub(super) fn pass_over_trimmed(&mut self, env: &Env) {
        let allowance = self.journal.allowance.take();
        if allowance.is_none() && !self.tree.awake().iter().any(|it| it.device.is_trimmed) {
            return;
        }
        let (count, mut room) = (self.spare_count(env), allowance.unwrap_or(i64::MAX));
        let mut dropped = Vec::new();
        let (spare, needed) = self.tree.split_at_mut(count);
        needed.iter_mut().for_each(|message| message.device.is_trimmed = false);
        for message in spare.iter_mut().rev() {
            room = if message.device.is_trimmed { -1 } else { room - message.device_bytes() };
            if room < 0 {
                // Another tab may have put it back, and must first hear that it is confirmed.
                let is_agreed = allowance.is_some()
                    && message
                        .device
                        .header
                        .as_ref()
                        .is_some_and(|it| it.custody.stage == Stage::Confirmed);
                let may_exist = message.device.exists() || message.device.is_in_doubt;
                let is_copy = message.is_copy() && (is_agreed || !may_exist);
                if is_copy && message.device.exists() {
                    dropped.push(message.id().to_owned());
                    message.journal_anew();
                }
                message.device.is_trimmed = is_copy;
            }
        }
        self.tree.dropped.append(&mut dropped);
        self.journal.spare = self.spare_bytes(env);
    }
}
