//! Mending a thread that lost its replies before we were there, from a second store's turns.
//!
//! This only finds the places. Each reply then goes the way of any other: written, and read back.

use super::alignment::align;
use crate::content::{IntoList, Outcome, Role, UiMessage, contains, without_whitespace};
use crate::machine::env::Env;
use crate::machine::journal::Journal;
use crate::machine::model::{
    Conversation, Header, Message, ReadDepth, Reads, Save, Visibility, save,
};
use crate::machine::protocol::{
    BackfillProgress, BackfillTurn, Code, Effect, Failure, MessageId, Obstacle, Operation,
    SaveState, Unplaced,
};
use crate::machine::thread::Thread;
use crate::machine::view::save_status;

/// Lining up takes time and memory in proportion to turns times prompts.
const MAX_PAIRS: usize = 4_000_000;

#[derive(Clone, Debug)]
pub(super) struct Backfill {
    ticket: u32,
    is_dry_run: bool,
    /// The turns, and the read to wait for before they can be lined up.
    waiting: Option<(Vec<BackfillTurn>, u32)>,
    /// The message that each pending turn became.
    writing: Vec<(usize, MessageId)>,
    progress: BackfillProgress,
}

/// A stored prompt, and what follows it up to the next one.
struct StoredTurn {
    prompt: MessageId,
    wording: String,
    /// The reply's id, and its text without whitespace.
    reply: Option<(MessageId, String)>,
    is_answered: bool,
    /// The reply is stored as interrupted, in a row that a save would replace and not double.
    is_half: bool,
}

impl StoredTurn {
    fn is_completed_by(&self, whole: &str) -> bool {
        let is_beginning = |half: &str| half.len() < whole.len() && whole.starts_with(half);
        self.is_half && self.reply.as_ref().is_some_and(|(_, half)| is_beginning(half))
    }
}

impl Backfill {
    pub fn begin(
        env: &Env,
        reads: &mut Reads,
        turns: Vec<BackfillTurn>,
        is_dry_run: bool,
        ticket: u32,
    ) -> Result<Box<Self>, Failure> {
        if !is_dry_run && env.policy().has_store && !env.policy().can_save {
            return Err(Failure::new(Code::Unsupported, "The backend cannot save a message."));
        }
        reads.retry_now();
        let waiting = Some((turns, reads.request(env, ReadDepth::Whole)));
        Ok(Box::new(Self {
            ticket,
            is_dry_run,
            waiting,
            writing: Vec::new(),
            progress: BackfillProgress::default(),
        }))
    }

    pub fn ticket(&self) -> u32 {
        self.ticket
    }

    /// Lines the turns up once the thread has been read. `None` if that has failed.
    pub fn advance(mut self: Box<Self>, env: &mut Env, thread: &mut Thread) -> Option<Box<Self>> {
        let is_read = |(_, read): &mut (_, u32)| {
            thread.reads.has_succeeded(*read) || thread.reads.is_idle() || !env.is_online()
        };
        if let Some((turns, read)) = self.waiting.take_if(is_read) {
            if let Err(failure) = self.line_up(env, thread, &turns, read) {
                thread.error.report(env, Operation::Command, failure);
                return None;
            }
            env.emit(Effect::Progress(self.ticket, self.progress.clone()));
        }
        Some(self)
    }

    /// Counts the writes that have ended. `None` after the last.
    pub fn tally(
        mut self: Box<Self>,
        env: &mut Env,
        messages: &Conversation,
        journal: &Journal,
    ) -> Option<Box<Self>> {
        let Self { writing, progress, .. } = &mut *self;
        let before = writing.len();
        writing.retain(|(turn, id)| {
            let message = messages.find(id).filter(|message| message.is_on_line());
            match message.map(|message| save_status(env, journal, message).state) {
                Some(SaveState::Pending | SaveState::Retrying) => return true,
                Some(SaveState::Confirmed) => progress.placed.push(*turn),
                _ => progress.unplaced.push(Unplaced { turn: *turn, reason: Obstacle::Unsaved }),
            }
            progress.pending.retain(|pending| pending != turn);
            false
        });
        if writing.len() < before {
            env.emit(Effect::Progress(self.ticket, self.progress.clone()));
        }
        (self.waiting.is_some() || !self.writing.is_empty()).then_some(self)
    }

    fn line_up(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        turns: &[BackfillTurn],
        read: u32,
    ) -> Result<(), Failure> {
        if !thread.reads.has_succeeded(read) {
            let offline = Failure::new(Code::Transient, "The thread cannot be read while offline.");
            return Err(thread.reads.given_up().cloned().unwrap_or(offline));
        }
        let slots = stored_turns(&thread.messages, env.policy().replies.idempotent);
        if turns.len().saturating_mul(slots.len()) > MAX_PAIRS {
            let problem =
                "Turns times prompts must not exceed 4,000,000. Give fewer turns at a time.";
            return Err(Failure::new(Code::InvalidArgument, problem));
        }
        let texts: Vec<_> = turns
            .iter()
            .map(|turn| (without_whitespace(&turn.prompt), without_whitespace(&turn.reply)))
            .into_list();
        let fit = |turn: usize, slot: usize| {
            let ((prompt, reply), slot) = (&texts[turn], &slots[slot]);
            (slot.wording == *prompt).then(|| match &slot.reply {
                Some((_, stored)) if !reply.is_empty() && contains(stored, reply) => 2,
                _ => u32::from(!slot.is_answered),
            })
        };
        let can_insert = env.policy().saves_in_place || !env.policy().has_store;
        let progress = &mut self.progress;
        for (turn, found) in align(turns.len(), slots.len(), &fit).into_iter().enumerate() {
            let mut refuse = |reason| progress.unplaced.push(Unplaced { turn, reason });
            let Some(Ok(index)) = found else {
                refuse(if found.is_none() { Obstacle::NoPrompt } else { Obstacle::Ambiguous });
                continue;
            };
            let (slot, (_, reply)) = (&slots[index], &texts[turn]);
            if slot.is_answered && !slot.is_completed_by(reply) {
                progress.present.push(turn);
            } else if reply.is_empty() {
                refuse(Obstacle::Empty);
            } else if !slot.is_answered && !can_insert && index + 1 < slots.len() {
                refuse(Obstacle::CannotInsert);
            } else if self.is_dry_run {
                progress.placed.push(turn);
            } else {
                progress.pending.push(turn);
                self.writing.push((turn, fill(env, thread, slot, &turns[turn])));
            }
        }
        Ok(())
    }
}

fn stored_turns(messages: &Conversation, saves_replace: bool) -> Vec<StoredTurn> {
    let mut slots: Vec<StoredTurn> = Vec::new();
    let mut is_in_slot = false;
    for message in messages.iter() {
        let is_stored = matches!(message.save(), Save::Confirmed | Save::OnDevice);
        let (id, text) = (message.id().clone(), message.body().text_without_whitespace());
        if message.body().role == Role::User && message.is_on_line() {
            is_in_slot = is_stored;
            let slot = StoredTurn {
                prompt: id,
                wording: text,
                reply: None,
                is_answered: false,
                is_half: false,
            };
            slots.extend(is_stored.then_some(slot));
        } else if let Some(slot) = slots.last_mut().filter(|_| is_in_slot && message.is_reply()) {
            let is_side_rows = message.progress().is_partial && text.is_empty();
            // A reply that was discarded or withheld is meant to be missing.
            slot.is_answered |= message.header().visibility == Visibility::Deleted
                || message.is_on_line() && !is_side_rows && is_stored
                || matches!(message.save(), Save::Waiting | Save::Deleted);
            if message.is_visible() {
                slot.reply = Some((id, text));
                slot.is_half = message.outcome() == Outcome::Interrupted
                    && is_stored
                    && message.progress().rows.len() == 1
                    && (saves_replace || message.progress().is_partial);
            }
        }
    }
    slots
}

/// A copy that this device holds is what the user saw, and is preferred unless `turn` completes it.
fn fill(env: &mut Env, thread: &mut Thread, slot: &StoredTurn, turn: &BackfillTurn) -> MessageId {
    let messages = &mut thread.messages;
    let existing = slot.reply.as_ref().and_then(|(id, _)| messages.index_of(id));
    let index = existing.unwrap_or_else(|| {
        let index = messages.index_of(&slot.prompt).map_or(0, |prompt| prompt + 1);
        let content = UiMessage::new(env.new_id(), Role::Assistant, Vec::new());
        let header = Header { parent: Some(slot.prompt.clone()), ..Header::default() };
        messages.insert(index, Message::new(content, header));
        index
    });
    save::backfill(&mut messages[index], env, turn, slot.is_answered);
    thread.retry_saving(env, index);
    thread.messages[index].id().clone()
}
