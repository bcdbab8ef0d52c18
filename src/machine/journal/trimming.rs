//! Making room on the device. Only copies of what the store is known to hold ever go.
//!
//! A thread loses its oldest messages first, so that what remains has no hole in it.

use crate::machine::env::Env;
use crate::machine::model::{Conversation, DeviceCopy, Message, Save, calls, device};
use crate::machine::thread::TurnStatus;

/// Roughly what a message's header and keys take, beside its content.
const OVERHEAD_BYTES: i64 = 500;

/// A message that is not confirmed is found in the store by the rows before it.
const LANDMARKS: usize = 2;

/// An unselected version, a missing message or a tombstone is only on the device.
fn is_copy(message: &Message) -> bool {
    (message.is_confirmed() && message.is_on_line() && !message.is_only_here())
        || is_presumed_copy(message)
}

/// Another tab seems to have trimmed it, and may have more of it than this one. It is put back on
/// the device only once reads have lacked it.
fn is_presumed_copy(message: &Message) -> bool {
    let record = message.save_record();
    message.device().is_trimmed
        && message.is_unsaved()
        && record.hold.is_some()
        && !(record.was_confirmed || message.progress().was_absent)
}

fn evictable_bytes_of(message: &Message) -> i64 {
    let DeviceCopy { is_trimmed, bytes, .. } = *message.device();
    if is_copy(message) && !is_trimmed { (bytes as i64) + OVERHEAD_BYTES } else { 0 }
}

/// Whether it must stay on the device, whatever the rest of the thread does.
fn is_needed(env: &Env, message: &Message) -> bool {
    if is_presumed_copy(message) {
        return false;
    }
    let record = message.save_record();
    let is_at_risk = record.rewrite_if_missing && !env.outlasts_turn(record.since);
    // Its row says nothing of its other versions, nor of answers that are still to be sent.
    let has_more = message.header().version.is_some() || calls::has_unsent_result(message);
    message.is_only_here()
        || (message.is_on_line() && (message.is_unsaved() || is_at_risk || has_more))
}

/// How many messages come before the first that anything still depends on.
fn evictable_count(env: &Env, messages: &Conversation, turns: &impl TurnStatus) -> usize {
    if !env.policy().has_store {
        return 0;
    }
    let needed = (messages.evictable_sums().len()..messages.len())
        .find(|index| is_needed(env, &messages[*index]));
    let last = messages.last_visible().filter(|last| !last.header().tools.is_unused());
    let in_use =
        turns.prompts().chain(last.map(Message::id)).filter_map(|id| messages.index_of_own(id));
    let in_use = in_use.filter(|index| messages[*index].is_on_line());
    let Some(first) = in_use.chain(needed).min() else { return messages.len() };
    (0..first).rev().filter(|index| is_copy(&messages[*index])).nth(LANDMARKS - 1).unwrap_or(0)
}

/// The messages that have been summed are all copies, so they need no looking at.
pub fn has_any_only_here(messages: &Conversation) -> bool {
    messages[messages.evictable_sums().len()..].iter().any(Message::is_only_here)
}

/// Whether the oldest messages in memory are no longer on the device.
pub fn is_trimmed(messages: &Conversation) -> bool {
    messages
        .iter()
        .find(|message| message.is_on_line())
        .is_some_and(|first| first.device().is_trimmed)
}

/// Each write asks for the evictable bytes, so those of the dormant messages are summed once.
pub fn sum_dormant(env: &Env, messages: &mut Conversation) {
    for index in messages.evictable_sums().len()..messages.awake_range().start {
        if is_needed(env, &messages[index]) {
            break;
        }
        messages.add_evictable(evictable_bytes_of(&messages[index]));
    }
}

pub(super) fn evictable_bytes(
    env: &Env,
    messages: &mut Conversation,
    turns: &impl TurnStatus,
) -> i64 {
    sum_dormant(env, messages);
    let count = evictable_count(env, messages, turns);
    let sums = messages.evictable_sums();
    let summed = count.min(sums.len());
    let rest: i64 = messages[summed..count].iter().map(evictable_bytes_of).sum();
    sums[..summed].last().unwrap_or(&0) + rest
}

/// Trims down to the allowance, if there is one, and keeps trimmed messages unwritten.
pub(super) fn trim(
    env: &Env,
    messages: &mut Conversation,
    turns: &impl TurnStatus,
    allowance: Option<i64>,
) {
    let (count, mut room) = (evictable_count(env, messages, turns), allowance.unwrap_or(i64::MAX));
    for index in (0..messages.len()).rev() {
        let message = &mut messages[index];
        if index >= count {
            device::set_trimmed(message, false);
            continue;
        }
        let copy = message.device();
        room = if copy.is_trimmed { -1 } else { room - evictable_bytes_of(message) };
        if room < 0 {
            // Another tab may have put it back, and must first hear that it is confirmed.
            let is_agreed = allowance.is_some()
                && copy
                    .header
                    .as_ref()
                    .is_some_and(|header| header.save.state() == Save::Confirmed);
            let goes = is_copy(message) && (is_agreed || !(copy.exists() || copy.is_in_doubt));
            if goes && copy.exists() {
                let (id, packs) = (message.id().clone(), copy.packs.clone());
                device::forget(message);
                messages.drop_records(&id, &packs);
            }
            device::set_trimmed(&mut messages[index], goes);
        }
    }
}
