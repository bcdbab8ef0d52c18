//! Mending a thread that lost its replies before we were there, from a second store's turns.
//!
//! This only finds the places. Each reply then goes the way of any other: written, and read back.

mod align;

use serde::{Deserialize, Serialize};

use super::custody::Stage;
use super::env::Env;
use super::message::{Header, Message, Origin, Place};
use super::reading::Reach;
use super::thread::{Source, Thread};
use super::{Code, Effect, Failure, SaveState};
use crate::content::{Json, Part, Role, UiMessage, contains, without_whitespace};

/// Lining up takes time and memory in proportion to turns times prompts.
const MAX_PAIRS: usize = 4_000_000;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BackfillTurn {
    pub prompt: String,
    pub reply: String,
    pub metadata: Option<Json>,
}

/// Turns are named by their index in the list that was given.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct BackfillProgress {
    /// Written and read back. In a dry run: would be written.
    pub placed: Vec<usize>,
    /// Still being written.
    pub pending: Vec<usize>,
    /// Their prompts already have a reply.
    pub present: Vec<usize>,
    pub unplaced: Vec<Unplaced>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unplaced {
    pub turn: usize,
    pub reason: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Obstacle {
    NoPrompt,
    Ambiguous,
    Empty,
    /// The store can only append, and the prompt is not its last row.
    CannotInsert,
    /// The write failed. The reply is in the thread, as unsaved.
    Unsaved,
}

#[derive(Clone, Debug)]
pub struct Backfill {
    pub ticket: u32,
    is_dry_run: bool,
    /// The turns, and the read to wait for before they can be lined up.
    waiting: Option<(Vec<BackfillTurn>, u32)>,
    /// The message that each pending turn became.
    writing: Vec<(usize, String)>,
    progress: BackfillProgress,
}

/// A stored prompt, and what follows it up to the next one.
struct Slot {
    prompt: String,
    wording: String,
    /// The reply's id and squeezed text.
    reply: Option<(String, String)>,
    is_answered: bool,
}

impl Thread {
    pub(super) fn begin_backfill(
        &mut self,
        env: &Env,
        turns: Vec<BackfillTurn>,
        is_dry_run: bool,
        ticket: u32,
    ) -> Result<(), Failure> {
        if self.backfill.is_some() {
            return Err(Failure::new(
                Code::InvalidArgument,
                "This thread is already being backfilled.",
            ));
        }
        if !is_dry_run && env.config.facts.has_store() && !env.config.can.save_message {
            return Err(Failure::new(Code::Unsupported, "The backend cannot save a message."));
        }
        self.reading.retry_now();
        let waiting = Some((turns, self.reading.request(env, Reach::Whole)));
        let (writing, progress) = Default::default();
        self.backfill = Some(Backfill { ticket, is_dry_run, waiting, writing, progress });
        Ok(())
    }

    pub(super) fn advance_backfill(&mut self, env: &mut Env) {
        let Some(mut backfill) = self.backfill.take() else { return };
        let is_read = |(_, read): &mut (_, u32)| {
            self.reading.has_succeeded(*read) || self.reading.is_idle() || !env.is_online()
        };
        if let Some((turns, read)) = backfill.waiting.take_if(is_read) {
            if let Err(failure) = self.line_up(env, &mut backfill, &turns, read) {
                return self.report(env, Source::Command, failure);
            }
            env.effects.push(Effect::Progress(backfill.ticket, backfill.progress.clone()));
        }
        self.backfill = Some(backfill);
    }

    /// Counts the writes that have ended, and ends the backfill with the last.
    pub(super) fn tally_backfill(&mut self, env: &mut Env) {
        let Some(mut backfill) = self.backfill.take() else { return };
        let Backfill { writing, progress, .. } = &mut backfill;
        let before = writing.len();
        writing.retain(|(turn, id)| {
            let message = self.tree.find(id).filter(|message| message.is_on_line());
            match message.map(|message| self.save_of(message, env).state) {
                Some(SaveState::Pending | SaveState::Retrying) => return true,
                Some(SaveState::Confirmed) => progress.placed.push(*turn),
                _ => progress.unplaced.push(Unplaced { turn: *turn, reason: Obstacle::Unsaved }),
            }
            progress.pending.retain(|pending| pending != turn);
            false
        });
        if writing.len() < before {
            env.effects.push(Effect::Progress(backfill.ticket, backfill.progress.clone()));
        }
        self.backfill = Some(backfill).filter(|it| it.waiting.is_some() || !it.writing.is_empty());
    }

    fn line_up(
        &mut self,
        env: &mut Env,
        backfill: &mut Backfill,
        turns: &[BackfillTurn],
        read: u32,
    ) -> Result<(), Failure> {
        if !self.reading.has_succeeded(read) {
            let offline = Failure::new(Code::Transient, "The thread cannot be read while offline.");
            return Err(self.reading.given_up.clone().unwrap_or(offline));
        }
        let slots = self.slots();
        if turns.len().saturating_mul(slots.len()) > MAX_PAIRS {
            let problem =
                "Turns times prompts must not exceed 4,000,000. Give fewer turns at a time.";
            return Err(Failure::new(Code::InvalidArgument, problem));
        }
        let texts: Vec<_> = turns
            .iter()
            .map(|it| (without_whitespace(&it.prompt), without_whitespace(&it.reply)))
            .collect();
        let fit = |turn: usize, slot: usize| {
            let ((prompt, reply), slot) = (&texts[turn], &slots[slot]);
            (slot.wording == *prompt).then(|| match &slot.reply {
                Some((_, stored)) if !reply.is_empty() && contains(stored, reply) => 2,
                _ => u32::from(!slot.is_answered),
            })
        };
        let can_insert = env.config.facts.saves_in_place || !env.config.facts.has_store();
        let progress = &mut backfill.progress;
        for (turn, found) in align::align(turns.len(), slots.len(), &fit).into_iter().enumerate() {
            let mut refuse = |reason| progress.unplaced.push(Unplaced { turn, reason });
            match found {
                None => refuse(Obstacle::NoPrompt),
                Some(Err(align::Ambiguous)) => refuse(Obstacle::Ambiguous),
                Some(Ok(slot)) if slots[slot].is_answered => progress.present.push(turn),
                Some(Ok(_)) if texts[turn].1.is_empty() => refuse(Obstacle::Empty),
                Some(Ok(slot)) if !can_insert && slot + 1 < slots.len() => {
                    refuse(Obstacle::CannotInsert)
                }
                Some(Ok(_)) if backfill.is_dry_run => progress.placed.push(turn),
                Some(Ok(slot)) => {
                    progress.pending.push(turn);
                    backfill.writing.push((turn, self.fill(env, &slots[slot], &turns[turn])));
                }
            }
        }
        Ok(())
    }

    fn slots(&self) -> Vec<Slot> {
        let mut slots: Vec<Slot> = Vec::new();
        let mut is_in_slot = false;
        for message in self.tree.iter() {
            let is_stored = matches!(message.stage(), Stage::Confirmed | Stage::OnDevice);
            let (id, text) = (message.id().to_owned(), message.body.text_without_whitespace());
            if message.body.role == Role::User && message.is_on_line() {
                is_in_slot = is_stored;
                let slot = Slot { prompt: id, wording: text, reply: None, is_answered: false };
                slots.extend(is_stored.then_some(slot));
            } else if let Some(slot) = slots.last_mut().filter(|_| is_in_slot && message.is_reply())
            {
                let is_side_rows = message.effort.is_partial && text.is_empty();
                // A reply that was discarded or withheld is meant to be missing.
                slot.is_answered |= message.header.place == Place::Deleted
                    || message.is_on_line() && !is_side_rows && is_stored
                    || matches!(message.stage(), Stage::Waiting | Stage::Released);
                if message.is_visible() {
                    slot.reply = Some((id, text));
                }
            }
        }
        slots
    }

    /// A copy that this device holds, unsaved, is what the user saw, and is preferred.
    fn fill(&mut self, env: &mut Env, slot: &Slot, turn: &BackfillTurn) -> String {
        let existing = slot.reply.as_ref().and_then(|(id, _)| self.tree.index_of(id));
        let index = existing.unwrap_or_else(|| {
            let index = self.tree.index_of(&slot.prompt).map_or(0, |prompt| prompt + 1);
            let content = UiMessage::new(env.new_id(), Role::Assistant, Vec::new());
            let header = Header { parent: Some(slot.prompt.clone()), ..Header::default() };
            self.tree.insert(index, Message::new(content, header));
            index
        });
        let reply = &mut self.tree[index];
        if reply.body.text_without_whitespace().is_empty() {
            reply.body.push(Part::plain_text(turn.reply.clone()));
            turn.metadata.as_ref().inspect(|metadata| reply.body.merge_metadata(metadata));
            (reply.header.origin, reply.header.is_requested) = (Origin::Own, true);
            reply.restart_custody();
            if env.config.facts.has_store() {
                reply.header.custody.stage = Stage::Resting;
            }
        }
        reply.effort.was_absent = true;
        self.retry_saving(env, index);
        self.tree[index].id().to_owned()
    }
}
