//! Gathering a thread's changes into one conditional write.

use super::format::{Generation, Stamp, Work};
use super::packing::{MOST_MOVED_PER_WRITE, Packer, due_to_move};
use super::state::Journal;
use super::trimming::{evictable_bytes, trim};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, device};
use crate::machine::protocol::{GENERATION, Record, RecordKey, WORK, Write};
use crate::machine::thread::TurnStatus;

/// Copies of stored rows beyond these wait for the next write, lest it outlast its timeout.
/// Those of an outdated pack cannot wait.
const MAX_RECORDS_PER_WRITE: usize = 400;
const MAX_PACKED_BYTES_PER_WRITE: usize = 512 << 10;

pub fn work_key() -> RecordKey {
    RecordKey::new(WORK, "")
}

fn generation_key() -> RecordKey {
    RecordKey::new(GENERATION, "")
}

impl Journal {
    /// The keys of the records of messages that have gone.
    pub fn dropped_keys(&self, messages: &Conversation) -> Vec<RecordKey> {
        let mut keys = self.doomed.clone();
        keys.extend_from_slice(messages.dropped());
        keys
    }

    /// This tab's write of the thread has been committed. Its last record is its generation.
    pub fn note_written(
        &mut self,
        cleared: &[RecordKey],
        generation: Option<&Record>,
        work: Box<Work>,
    ) {
        self.doomed.retain(|key| !cleared.contains(key));
        self.stamp = generation.map(Stamp::of);
        self.work = work;
        self.set_doubts(&[], None);
    }

    /// Numbers and trims the messages. True if any has changed in a way that is due to be written.
    pub fn prepare(
        &mut self,
        env: &mut Env,
        messages: &mut Conversation,
        turns: &impl TurnStatus,
    ) -> bool {
        messages.number();
        let allowance = self.allowance.take();
        self.is_emptying = allowance == Some(0);
        if allowance.is_some() || messages.awake().iter().any(|message| message.device().is_trimmed)
        {
            trim(env, messages, turns, allowance);
            self.evictable_bytes = evictable_bytes(env, messages, turns);
        }
        let with_deltas = self.take_deltas(env);
        let is_due = |message: &Message| {
            (device::is_urgent(message) || (with_deltas && !message.body().unjournaled.is_empty()))
                && self.accepts(message)
        };
        // With no copies left, the summary may still have the first words to lose.
        self.is_emptying
            || !messages.dropped().is_empty()
            || messages.awake().iter().any(is_due)
            // Fewer can wait for a write that is made anyway.
            || self.due_to_move(env, messages).len() == MOST_MOVED_PER_WRITE
    }

    /// Moving is a luxury, and must not touch records that could not be read.
    fn due_to_move(&self, env: &Env, messages: &Conversation) -> Vec<usize> {
        let may_move = !self.has_failed() && self.unreadable.is_empty();
        if may_move { due_to_move(env, messages) } else { Vec::new() }
    }

    /// All deltas go with any write, so that a turn's cursor always matches its text.
    pub fn add_messages(
        &mut self,
        env: &Env,
        messages: &mut Conversation,
        turns: &impl TurnStatus,
        write: &mut Write,
    ) {
        self.deltas_due = None;
        let mut packer = Packer::new(env, messages, self.due_to_move(env, messages), write);
        for index in (packer.first_concerned(messages)..messages.len()).rev() {
            let message = &mut messages[index];
            let has_room = write.put.len() < MAX_RECORDS_PER_WRITE
                && packer.bytes() < MAX_PACKED_BYTES_PER_WRITE;
            let has_changed =
                device::is_unwritten(message) && (has_room || !message.is_confirmed());
            if self.accepts(message) && (has_changed || packer.must_move(index, message)) {
                packer.add(index, message, write, self.unreadable.is_empty());
            }
        }
        packer.close(write);
        // Only now is it known how many bytes the messages take.
        self.evictable_bytes = evictable_bytes(env, messages, turns);
    }

    /// An empty write, which is refused unless the journal is as this tab last saw it.
    pub fn conditional_write(&self, env: &Env) -> Write {
        let mut write = Write::default();
        write.expects.push((generation_key(), self.stamp.as_ref().map(|stamp| stamp.json.clone())));
        // A logout removes every generation, so only a write that expects none needs the mark.
        if self.stamp.is_none() {
            write.expects.push((RecordKey::logout(), env.logout().cloned()));
        }
        write
    }

    pub fn next_generation(&self, env: &Env, attempt: u32) -> Record {
        let last = self.stamp.as_ref().map(|stamp| stamp.generation);
        let number = last.map_or(0, |last| last.number.saturating_add(1));
        let number = if number > 1 { number } else { env.wall() };
        let founded = last.map_or(number, |last| last.founded);
        Record::new(
            generation_key(),
            0,
            &Json::of(&Generation { number, by: env.tab(), founded, attempt }),
        )
    }
}
