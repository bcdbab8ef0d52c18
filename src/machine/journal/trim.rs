//! Making room on the device. Only copies of what the store is known to hold ever go.
//!
//! A thread loses its oldest messages first, so that what remains has no hole in it.

use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::{Message, Place};
use crate::machine::thread::Thread;

/// Roughly what a message's header and keys take, beside its content.
const OVERHEAD_BYTES: usize = 500;

/// A message that is not confirmed is found in the store by the rows before it.
const LANDMARKS: usize = 2;

impl Message {
    /// An unselected version or a tombstone is only on the device.
    fn is_copy(&self) -> bool {
        self.is_confirmed() && matches!(self.header.place, Place::Line | Place::Hidden)
    }

    fn device_bytes(&self) -> i64 {
        if self.is_copy() && !self.device.is_trimmed {
            (self.device.bytes + OVERHEAD_BYTES) as i64
        } else {
            0
        }
    }
}

impl Thread {
    /// How many messages come before the first that anything still depends on.
    fn spare_count(&self, env: &Env) -> usize {
        if !env.config.facts.has_store() {
            return 0;
        }
        let last = self.tree.last_visible().map(Message::id);
        let is_needed = |message: &Message| {
            let header = &message.header;
            let is_guarded = header.custody.guarded && !env.outlasts_turn(header.custody.since);
            // Its row says nothing of its other versions, nor of answers that are still to be sent.
            let has_more = header.version.is_some()
                || message.has_unsent_result()
                || (!header.tools.is_unused() && last == Some(message.id()));
            let has_turn = self.turns.iter().any(|it| it.prompt.as_deref() == Some(message.id()));
            message.is_on_line() && (message.is_unsaved() || is_guarded || has_turn || has_more)
        };
        let Some(first) = self.tree.iter().position(is_needed) else { return self.tree.len() };
        let mut copies = (0..first).rev().filter(|index| self.tree[*index].is_copy());
        copies.nth(LANDMARKS - 1).unwrap_or(0)
    }

    pub(super) fn spare_bytes(&self, env: &Env) -> i64 {
        self.tree[..self.spare_count(env)].iter().map(Message::device_bytes).sum()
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
