//! The parts of a thread that every mechanism is handed. Each keeps its own state private.

use super::access::Access;
use super::barrier::WriteBarrier;
use super::contact::Contact;
use super::coverage::Coverage;
use super::errors::ShownError;
use super::host::Host;
use super::past_turns::PastTurns;
use super::pending::PendingRequests;
use super::requests::{Purpose, Requests};
use super::room::Room;
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, ReadDepth, Reads, save};
use crate::machine::protocol::{NoticeKind, Operation, Request, RequestId};

#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Thread {
    pub messages: Conversation,
    pub reads: Reads,
    pub requests: Requests,
    pub pending: PendingRequests,
    pub barrier: WriteBarrier,
    pub error: ShownError,
    pub coverage: Coverage,
    pub access: Access,
    pub host: Host,
    pub room: Room,
    pub contact: Contact,
    pub past_turns: PastTurns,
}

impl Thread {
    pub fn request(&mut self, env: &mut Env, purpose: Purpose, request: Request) -> RequestId {
        self.requests.add(env, &mut self.barrier, purpose, request)
    }

    /// Asks for a read of the newest rows, and returns its number.
    pub fn read_recent(&mut self, env: &Env) -> u32 {
        self.reads.request(env, ReadDepth::Recent)
    }

    /// Its messages are about to go, and their last events may come after it has been begun again.
    pub fn remember_turns(&mut self) {
        for message in self.messages.iter() {
            self.past_turns.remember_ended(message.header().turn_key.as_ref());
        }
    }

    /// Joins the thread's room. Reads wait for that, so nothing can fall between the two.
    pub fn join_room(&mut self, env: &mut Env) {
        if self.room.take_join(env) {
            self.request(env, Purpose::Watch, Request::WatchThread);
        }
    }

    pub fn can_ask_server(&self, env: &Env) -> bool {
        env.is_online() && !self.requests.has(&Purpose::Watch)
    }

    /// Whether no turn may start and nothing may be saved, for now.
    pub fn is_closed_to_writes(&self) -> bool {
        self.access.is_revoked()
            || self.access.refusal().is_some()
            || self.pending.thread_deletion().is_some()
    }

    /// The user has put something into the thread. A deletion that is still to be sent goes first.
    pub fn begin_again(&mut self, env: &Env) {
        if self.access.undelete() {
            self.pending.wake(env);
        }
    }

    /// Notes that the server is being sent the message at `index`.
    pub fn note_sent(&mut self, index: usize) {
        save::note_sent(&mut self.messages[index], self.reads.has_succeeded(1));
    }

    /// The user's retry, for a message and for the prompt that it depends on.
    pub fn retry_saving(&mut self, env: &Env, index: usize) {
        if let Some(prompt) = self.messages.prompt_of(index) {
            save::retry(&mut self.messages[prompt], env, &mut self.reads);
        }
        save::retry(&mut self.messages[index], env, &mut self.reads);
    }

    /// Takes the server's word that it has taken a reply back.
    pub fn withhold(&mut self, env: &mut Env, index: usize) {
        if !self.messages[index].is_confirmed() {
            self.messages.reinstate_replaced(env, index);
        }
        let reply = &mut self.messages[index];
        if reply.outcome() != Outcome::Withheld {
            env.notify(NoticeKind::Withheld, reply.id());
        }
        if reply.save_record().written {
            self.pending.delete_row(env, reply.store_id().into());
        }
        reply.withhold();
    }

    /// A regeneration that was given up has turned out to be complete after all.
    pub fn promote_if_still_wanted(&mut self, index: usize) {
        if self.messages.promote_if_still_wanted(index) {
            self.error.clear(Operation::Turn);
        }
    }
}
