//! When a command's promise resolves, and whether the command has then worked.

use super::parts::Owner;
use crate::machine::env::Env;
use crate::machine::protocol::{MessageId, SaveState, TurnId};
use crate::machine::view::save_status;

#[derive(Clone, Debug)]
pub enum Until {
    Now,
    Refused,
    /// A change is not done until a reload would not undo it.
    Journaled(u32),
    TurnEnds(TurnId),
    /// The message is confirmed, or given up again.
    SaveEnds(MessageId),
    ReadEnds(u32),
    /// The read after which the thread is exported.
    ExportIsRead(u32),
    OlderPageEnds,
    BackfillEnds,
}

impl Until {
    /// Whether it waits for a read, whose failure is then the user's to hear of.
    pub fn is_read(&self) -> bool {
        matches!(self, Self::ReadEnds(_) | Self::ExportIsRead(_) | Self::OlderPageEnds)
    }

    /// Whether it waits for something that only the owning tab can ask the store.
    pub fn needs_read(&self) -> bool {
        self.is_read() || matches!(self, Self::BackfillEnds)
    }
}

impl Owner {
    /// Whether the command with this ticket has worked. `None` until it has run its course.
    pub fn result_of(&self, env: &Env, until: &Until, ticket: u32) -> Option<bool> {
        let thread = &self.thread;
        let has_ended = match until {
            Until::Now => true,
            Until::Refused => return Some(false),
            Until::Journaled(write) => thread.barrier.is_past(env, *write),
            Until::TurnEnds(id) => {
                let turn = self.turns.find(&|turn| {
                    turn.record().id == *id && (turn.is_running() || turn.is_parked())
                });
                return match turn {
                    Some(turn) => (!turn.is_running()).then_some(false),
                    None => Some(!thread.error.has_turn_failed()),
                };
            }
            Until::SaveEnds(id) => return self.result_of_save(env, id),
            Until::ReadEnds(read) | Until::ExportIsRead(read) => thread.reads.has_ended(*read),
            Until::OlderPageEnds => !thread.reads.wants_older(),
            Until::BackfillEnds => {
                self.backfill.as_ref().is_none_or(|backfill| backfill.ticket() != ticket)
            }
        };
        has_ended.then_some(true)
    }

    fn result_of_save(&self, env: &Env, id: &MessageId) -> Option<bool> {
        let message = self.thread.messages.find(id).filter(|message| message.is_visible());
        match message.map(|message| save_status(env, &self.journal, message).state) {
            Some(SaveState::Confirmed) => Some(true),
            Some(SaveState::Pending | SaveState::Retrying) => None,
            // Where the device is the store, the write under way is the attempt.
            _ => (!self.journal.is_busy()).then_some(false),
        }
    }
}
