//! Gathering a thread's changes into one conditional write.

use super::format::{Generation, Stamp, Work};
use super::state::Journal;
use super::trimming::{evictable_bytes, trim};
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, device};
use crate::machine::protocol::{CONTENT, GENERATION, HEADER, Record, RecordKey, WORK, Write};
use crate::machine::thread::TurnStatus;

/// Copies of stored rows beyond this wait for the next write, so that no write outlasts its timeout.
const MAX_RECORDS_PER_WRITE: usize = 400;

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
        for id in messages.dropped() {
            keys.push(RecordKey::new(HEADER, id));
            keys.push(RecordKey::new(CONTENT, id));
        }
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
        self.is_emptying || !messages.dropped().is_empty() || messages.awake().iter().any(is_due)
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
        for message in messages.awake_mut().iter_mut().rev() {
            if self.accepts(message)
                && (write.put.len() < MAX_RECORDS_PER_WRITE || !message.is_confirmed())
            {
                device::add_to(message, write, self.unreadable.is_empty());
            }
        }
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
