//! Turns as they pass between tabs, or from one page to the next, by way of the journal.

use super::ending::{revive, unpark};
use super::queue::Turns;
use super::state::{Phase, Turn};
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Header, Message, Save, copies};
use crate::machine::protocol::{MessageId, Moment, TabId};
use crate::machine::thread::{Delivery, Thread, TurnRecord};

/// A turn that this tab is receiving, with its reply as this tab has it.
pub struct Reception(Turn, Message);

/// A queued turn that has been taken out for a moment, with its prompt and its reply.
pub struct Lifted(Turn, Vec<Message>);

impl Turns {
    /// Takes the owner's turns in place of these.
    pub fn replace(&mut self, env: &Env, records: &[TurnRecord]) {
        self.list.clear();
        for record in records {
            self.list.push(Turn::restored(env, record));
        }
    }

    /// Notes that the turns with other replies than these were asked for in that tab, at that time.
    pub fn credit_new(&mut self, earlier: &[MessageId], tab: TabId, at: Moment) {
        for Turn { record, .. } in self.list.iter_mut() {
            if !earlier.contains(&record.reply) {
                record.asker = Some(tab);
                record.began = at;
            }
        }
    }

    /// That tab has not taken the thread, so its turns are anybody's.
    pub fn forget_asker(&mut self, tab: TabId) {
        for turn in self.list.iter_mut() {
            turn.record.asker.take_if(|asker| *asker == tab);
        }
    }

    /// Takes out the prompts that were asked for after that time, and are still queued. A command
    /// that took a while to get here must not stop, replace or delete them.
    pub fn lift_prompts_since(
        &mut self,
        thread: &mut Thread,
        tab: TabId,
        at: Moment,
    ) -> Vec<Lifted> {
        let mut lifted = Vec::new();
        while let Some(turn) = self.list.last()
            && let Some(index) =
                turn.prompt_index(thread).filter(|index| index + 2 == thread.messages.len())
            && turn.record.is_later_than(tab, at)
            && matches!(turn.live.phase, Phase::Idle)
            && let prompt = &thread.messages[index]
            && prompt.save() == Save::Waiting
            && !(prompt.save_record().sent_to_server || prompt.is_edit())
        {
            let last = self.list.len() - 1;
            lifted.push(Lifted(self.list.remove(last), thread.messages.split_off(index)));
        }
        lifted
    }

    pub fn put_back_prompts(&mut self, env: &Env, thread: &mut Thread, mut lifted: Vec<Lifted>) {
        while let Some(Lifted(turn, messages)) = lifted.pop() {
            thread.begin_again(env);
            let (parent, first) = (thread.messages.end_of_line(), thread.messages.len());
            for message in messages {
                thread.messages.push(message);
            }
            thread.messages[first].set_parent(parent);
            self.list.push(turn);
        }
    }

    /// Takes back each start that is still waiting for the journal.
    pub fn recall_starts(&mut self, env: &mut Env, thread: &mut Thread) {
        for turn in self.list.iter_mut() {
            if matches!(turn.live.phase, Phase::Starting(start) if !thread.requests.has_sent(start))
            {
                if turn.is_unsent(thread) {
                    turn.record.delivery = Delivery::Queued;
                }
                turn.set_phase(env, thread, Phase::Idle);
            }
        }
    }

    /// Stops asking after turns. What is coming in goes on coming, unless the page is closing.
    pub fn let_go(&mut self, env: &mut Env, thread: &mut Thread) {
        let is_closing = env.is_closing();
        let goes_on = |turn: &Turn| turn.may_go_on() && turn.is_receiving() && !is_closing;
        self.retire(env, thread, &|turn| !turn.is_running() && !turn.is_parked() && !goes_on(turn));
        self.advance_cursors();
        for turn in self.list.iter_mut() {
            if !goes_on(turn) {
                turn.set_phase(env, thread, Phase::Idle);
                turn.drop_feed(env);
                turn.reset(env);
            } else if turn.live.phase.is_probing() {
                turn.listen(env, thread);
            }
        }
    }

    /// Takes out the turns that this tab is receiving, as its copy is about to be replaced.
    pub fn take_receptions(&mut self, thread: &Thread) -> Vec<Reception> {
        let mut receptions = Vec::new();
        while let Some(turn) = self.list.pop() {
            if let Some(reply) = turn.reply(thread).filter(|_| turn.is_receiving()) {
                receptions.push(Reception(turn, reply.detached()));
            }
        }
        receptions
    }

    /// Has a stream go on in the new copy, unless that has the end of its reply.
    pub fn resume_reception(&mut self, env: &mut Env, thread: &mut Thread, reception: Reception) {
        let Reception(mut turn, ours) = reception;
        let prompt = turn.record.prompt.as_ref().and_then(|id| thread.messages.index_of(id));
        // The owner has given it up before its first word, and kept no place for it.
        if let Some(prompt) = prompt.filter(|prompt| thread.messages[*prompt].is_visible())
            && self.counterpart(&thread.messages, &ours).is_none()
        {
            thread.messages.insert(thread.messages.end_of_turn(prompt), ours.detached());
        }
        let reply = self.counterpart(&thread.messages, &ours).map(|index| &thread.messages[index]);
        let reply = reply.filter(|reply| {
            let is_open = matches!(reply.outcome(), Outcome::Streaming | Outcome::Interrupted);
            (is_open || !turn.is_running())
                && !reply.is_deleted()
                && reply.header().tools.round == ours.header().tools.round
                && (turn.has_stream() || reply.body().parts == ours.body().parts)
        });
        let Some(reply) = reply else {
            turn.close(env, thread);
            return turn.drop_feed(env);
        };
        turn.record.reply = reply.id().clone();
        if reply.body().parts != ours.body().parts {
            turn.go_on_off_screen(&ours);
        }
        self.list.retain(|other| {
            other.record.reply != turn.record.reply && other.record.id != turn.record.id
        });
        if turn.is_running() && !reply.is_streaming() {
            if let Some(prompt) = prompt {
                thread.messages[prompt].clear_unsent();
            }
            let phase = std::mem::take(&mut turn.live.phase);
            revive(env, thread, &mut turn);
            turn.live.phase = phase;
        }
        self.list.insert(0, turn);
    }

    /// The index of the same message here, which another tab may have given another id.
    pub fn counterpart(&self, messages: &Conversation, theirs: &Message) -> Option<usize> {
        let Header { turn_id, turn_key, replaces, .. } = theirs.header();
        let turn = self.find(&|turn| Some(&turn.record.id) == turn_id.as_ref());
        let is_of_its_turn = |ours: &Message| {
            (turn_id.is_some() && ours.header().turn_id == *turn_id)
                || (turn_key.is_some() && ours.header().turn_key == *turn_key && ours.is_reply())
                || turn.is_some_and(|turn| turn.record.reply == *ours.id())
        };
        // Versions may share a row.
        let has_its_row =
            |ours: &Message| replaces.is_empty() && ours.store_id() == theirs.store_id();
        messages
            .index_of_own(theirs.id())
            .or_else(|| messages.iter().rposition(is_of_its_turn).filter(|_| theirs.is_reply()))
            .or_else(|| messages.iter().rposition(has_its_row))
    }

    /// Another tab has sent the start of this reply's turn, which is then not to be sent again.
    pub fn note_start(&mut self, reply: &MessageId, theirs: &[TurnRecord]) {
        for Turn { record, .. } in self.list.iter_mut() {
            if record.reply == *reply
                && record.is_queued()
                && let Some(sent) = theirs.iter().find(|other| other.id == record.id)
                && matches!(sent.delivery, Delivery::Uncertain | Delivery::Accepted)
            {
                record.delivery = sent.delivery;
            }
        }
    }

    /// Another tab's longer text is about to take the place of this reply's.
    pub fn make_way_for_text(
        &mut self,
        env: &Env,
        messages: &mut Conversation,
        index: usize,
        longer: &Message,
        theirs: &[TurnRecord],
    ) {
        let reply = &messages[index];
        let is_unshown = reply.body().is_blank() && messages.named(longer.id()).is_none();
        for turn in self.list.iter_mut().filter(|turn| turn.record.reply == *reply.id()) {
            if turn.is_receiving() {
                // Our own stream goes on until it has caught up.
                turn.go_on_off_screen(reply);
            } else {
                let same = theirs.iter().find(|other| other.reply == *longer.id());
                let cursor = same.and_then(|same| same.cursor.as_ref());
                turn.record.cursor = cursor.cloned();
                turn.live.next_seq = cursor.map_or(0, |cursor| cursor.next);
                turn.live.has_gap |= cursor.is_none_or(|cursor| cursor.gap);
                turn.live.heard = env.steady();
            }
            if is_unshown {
                turn.record.reply = longer.id().clone();
            }
        }
        if is_unshown {
            messages.rename(index, longer.id());
        }
    }

    /// Another tab has supplied the message at `index`. If that is a reply, its prompt was sent
    /// after all, and that tab's turn is taken for it unless it has one.
    pub fn take_turn(
        &mut self,
        env: &Env,
        thread: &mut Thread,
        index: usize,
        theirs: &[TurnRecord],
    ) {
        let reply = &thread.messages[index];
        if let Some(prompt) =
            reply.parent().filter(|_| reply.is_reply() && !reply.body().is_blank())
            && let Some(turn) =
                self.find_mut(&|turn| turn.is_parked() && turn.record.answers(prompt))
        {
            unpark(thread, turn);
            turn.live.phase = Phase::Over;
        }
        let reply = &thread.messages[index];
        // A parked turn may have no reply left, and so goes with its prompt.
        let is_its_turn = |record: &&TurnRecord| match record.is_parked() {
            true => record.answers(reply.id()),
            false => record.reply == *reply.id() && reply.is_streaming(),
        };
        if let Some(record) = theirs.iter().find(is_its_turn)
            && !self.any(&|turn| turn.record.reply == record.reply && turn.is_running())
        {
            self.list.push(Turn::restored(env, record));
        }
    }

    /// The record of these messages' turns is damaged, or was never written.
    pub fn adopt_strays(&mut self, env: &mut Env, messages: &mut Conversation) {
        for message in messages.awake_mut() {
            let id = message.id();
            if self.any(&|turn| {
                (turn.record.reply == *id && !turn.is_parked()) || turn.record.answers(id)
            }) {
                continue;
            }
            if message.is_streaming() && !message.is_deleted() {
                self.follow(env, id).live.phase = Phase::ProbeDue(0);
            } else if matches!(message.save(), Save::Waiting | Save::WriteDue)
                && !(message.is_reply()
                    || message.save_record().sent_to_server
                    || message.is_unsent())
            {
                message.mark_unsent(copies::NOT_SENT);
            }
        }
    }
}
