//! A thread's turns, in the order in which they run, and what can be asked of them.

use super::ending::stop;
use super::held_pushes::HeldPushes;
use super::probing::may_end_by_read;
use super::state::{Phase, Turn};
use crate::content::{IntoList, Json, Outcome};
use crate::machine::env::Env;
use crate::machine::model::Message;
use crate::machine::protocol::{MessageId, SavedBy, TabId};
use crate::machine::rows::Row;
use crate::machine::thread::{Cause, Delivery, Thread, TurnRecord, TurnStatus};

#[derive(Clone, Debug, Default)]
pub struct Turns {
    pub(super) list: Vec<Turn>,
    pub(super) pushes: HeldPushes,
}

impl Turns {
    pub fn all(&self) -> &[Turn] {
        &self.list
    }

    pub fn any(&self, which: &dyn Fn(&Turn) -> bool) -> bool {
        self.list.iter().any(which)
    }

    pub(super) fn position(&self, which: &dyn Fn(&Turn) -> bool) -> Option<usize> {
        self.list.iter().position(which)
    }

    pub fn find(&self, which: &dyn Fn(&Turn) -> bool) -> Option<&Turn> {
        self.list.get(self.position(which)?)
    }

    pub(super) fn find_mut(&mut self, which: &dyn Fn(&Turn) -> bool) -> Option<&mut Turn> {
        let index = self.position(which)?;
        self.list.get_mut(index)
    }

    pub fn is_running(&self) -> bool {
        self.any(&Turn::is_running)
    }

    pub fn has_waiting(&self) -> bool {
        self.any(&Turn::waits_to_start)
    }

    pub fn has_started(&self) -> bool {
        self.any(&|turn| turn.is_busy() && !turn.record.is_queued())
    }

    pub fn has_stream(&self) -> bool {
        self.any(&|turn| turn.may_go_on() && turn.has_stream())
    }

    /// Whether a running turn is holding a connection.
    pub fn is_streaming_in(&self) -> bool {
        self.any(&|turn| turn.is_running() && turn.live.feed.is_some())
    }

    pub fn has_held_pushes(&self) -> bool {
        !self.pushes.held.is_empty()
    }

    /// The tab that asked for the turn which is next. It has that turn's headers and callbacks.
    /// The thread cannot pass to it while a later turn has started, which waits for this one.
    pub fn next_asker(&self) -> Option<TabId> {
        self.find(&Turn::may_go_on)?.record.queued_by().filter(|_| !self.has_started())
    }

    /// Whether this prompt waits for a turn ahead of its own, or else for what keeps all from starting.
    pub fn is_queued(&self, prompt: &MessageId, may_start: bool) -> bool {
        let mut waiting = self.list.iter().filter(|turn| turn.may_go_on()).skip(may_start.into());
        waiting.any(|Turn { record, .. }| {
            record.cause == Cause::Prompt && record.is_queued() && record.answers(prompt)
        })
    }

    /// Whether a turn still stands between this prompt and the store. `may_start` is false while
    /// something else than a turn keeps the next one back.
    pub fn holds_prompt(&self, env: &Env, prompt: &Message, may_start: bool) -> bool {
        let is_its_turn = |turn: &Turn| turn.record.answers(prompt.id());
        let is_sent = prompt.save_record().sent_to_server;
        match env.policy().prompts.saved_by {
            _ if prompt.is_unsent() => !is_sent || prompt.is_edit() || prompt.header().is_refused,
            // Until its turn has been taken it may be refused, and an edit's old version has to stay.
            SavedBy::Client if !env.policy().needs_saved_prompt => {
                !is_sent
                    || self.any(&|turn| {
                        turn.is_busy()
                            && is_its_turn(turn)
                            && turn.record.delivery != Delivery::Accepted
                    })
            }
            SavedBy::Device => !is_sent,
            // Not before its turn is next, or it would be stored ahead of the reply before it.
            SavedBy::Client => {
                !(is_sent || (may_start && self.find(&Turn::may_go_on).is_none_or(is_its_turn)))
            }
            SavedBy::Server | SavedBy::Both => {
                !is_sent
                    || self.any(&|turn| {
                        turn.is_busy() && (!turn.record.is_queued() || is_its_turn(turn))
                    })
            }
        }
    }

    pub fn is_feeding(&self, reply: &Message) -> bool {
        // A parked turn that was sent may have arrived after all.
        let is_sent = reply.outcome() == Outcome::Interrupted;
        self.any(&|turn| turn.record.reply == *reply.id() && (is_sent || !turn.is_parked()))
    }

    /// What the journal keeps of them.
    pub fn records(&self) -> Vec<TurnRecord> {
        let kept = self.list.iter().filter(|turn| turn.is_running() || turn.is_parked());
        kept.map(|turn| turn.record.clone()).into_list()
    }

    pub fn push(&mut self, env: &Env, record: TurnRecord) {
        self.list.push(Turn::new(env, record));
    }

    /// Queues a turn ahead of those that have not started, in place of its reply's last one.
    pub fn put_first(&mut self, env: &mut Env, thread: &mut Thread, record: TurnRecord) {
        self.retire(env, thread, &|earlier| earlier.record.reply == record.reply);
        let place = self.position(&Turn::waits_to_start).unwrap_or(self.list.len());
        self.list.insert(place, Turn::new(env, record));
    }

    /// Takes out the turn that waits for a retry of this prompt.
    pub fn take_parked(&mut self, prompt: &MessageId) -> Option<TurnRecord> {
        let index = self.position(&|turn| turn.is_parked() && turn.record.answers(prompt))?;
        Some(self.list.remove(index).record)
    }

    pub fn stop(&mut self, env: &mut Env, thread: &mut Thread, which: &dyn Fn(&Turn) -> bool) {
        for turn in self.list.iter_mut() {
            if which(turn) {
                stop(env, thread, turn);
            }
        }
    }

    /// Ends these turns' requests and streams, and forgets them.
    pub fn retire(&mut self, env: &mut Env, thread: &mut Thread, which: &dyn Fn(&Turn) -> bool) {
        while let Some(index) = self.position(which) {
            let mut turn = self.list.remove(index);
            turn.close(env, thread);
            turn.drop_feed(env);
            let Some(reply) = thread.messages.find_mut(&turn.record.reply) else { continue };
            if turn.live.is_finish_due {
                thread.host.tell_finish(env, reply);
            }
            // An error ends a reply, but not always its stream.
            if !reply.is_streaming() {
                reply.close_parts();
            }
        }
    }

    pub fn retire_ended(&mut self, env: &mut Env, thread: &mut Thread) {
        self.retire(env, thread, &Turn::is_over);
    }

    /// A stream that was given up may still be open, and two must never feed one reply.
    pub fn end_conflicting_streams(&mut self, env: &mut Env) {
        while let Some(index) = self.position(&|turn| turn.live.claims_reply) {
            let Turn { live, record, .. } = &mut self.list[index];
            live.claims_reply = false;
            let reply = record.reply.clone();
            for (other, turn) in self.list.iter_mut().enumerate() {
                if other != index && turn.record.reply == reply {
                    turn.drop_feed(env);
                }
            }
        }
    }

    /// Adds a turn for a reply that is, or may be, still being generated.
    pub(super) fn follow(&mut self, env: &mut Env, reply: &MessageId) -> &mut Turn {
        let id = env.new_id().into();
        self.push(env, TurnRecord::new(env, id, Cause::Found, reply.clone(), Json::default()));
        let last = self.list.len() - 1;
        let turn = &mut self.list[last];
        turn.live.phase = Phase::Listening(env.steady());
        turn.live.has_gap = true;
        turn
    }
}

impl TurnStatus for Turns {
    fn holds_reply(&self, env: &Env, reply: &Message) -> bool {
        // A row that cannot be replaced would keep half of the reply for good.
        let replies = env.policy().replies;
        let is_final = replies.saved_by == SavedBy::Client && !replies.idempotent;
        let is_in_the_way = |turn: &Turn| turn.is_busy() || (is_final && turn.is_stalled());
        reply.is_streaming()
            || self.any(&|turn| turn.record.reply == *reply.id() && is_in_the_way(turn))
    }

    fn prompts(&self) -> impl Iterator<Item = &MessageId> {
        self.list.iter().filter_map(|turn| turn.record.prompt.as_ref())
    }

    fn may_end_by_read(&self, reply: &Message, read: u32, row: &Row) -> bool {
        self.any(&|turn| {
            turn.record.reply == *reply.id() && may_end_by_read(turn, reply, read, row)
        })
    }
}
