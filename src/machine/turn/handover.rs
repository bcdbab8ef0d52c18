//! Turns as they pass between tabs, or from one page to the next, by way of the journal.

use super::draft::Draft;
use super::push::Cursor;
use super::replay::Replay;
use super::{Cause, Delivery, Live, Phase, Turn};
use crate::machine::calls::Purpose;
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;
use crate::machine::{Moment, Outcome, TabId};

/// A turn that this tab is receiving, with its reply as this tab has it.
pub struct Reception(Turn, Message);

impl Turn {
    /// What the journal keeps of it, unless it has ended.
    pub fn recorded(&self) -> Option<Self> {
        (self.is_running() || self.is_parked()).then(|| Self {
            id: self.id.clone(),
            prompt: self.prompt.clone(),
            reply: self.reply.clone(),
            target: self.target.clone(),
            options: self.options.clone(),
            cursor: self.cursor.clone(),
            live: Live::default(),
            ..*self
        })
    }

    /// A recorded turn, as a tab that has had no part in it finds it.
    pub fn restored(mut self, env: &Env) -> Self {
        self.began.rebase(env.now);
        self.reset(env);
        self
    }

    /// Notes who asked for it, and when.
    pub fn credit(&mut self, tab: TabId, at: Moment) {
        (self.asker, self.began) = (Some(tab), at);
    }

    /// The tab that asked for it, if it has yet to be sent.
    pub fn queued_by(&self) -> Option<TabId> {
        self.asker.filter(|_| self.delivery == Delivery::Queued)
    }

    /// Whether some other tab asked for it no earlier than that one gave a command.
    pub fn is_later_than(&self, tab: TabId, at: Moment) -> bool {
        self.cause != Cause::Found && self.asker != Some(tab) && self.began.wall >= at.wall
    }

    /// Forgets all but what the journal keeps.
    fn reset(&mut self, env: &Env) {
        let Cursor { epoch, next, gap, carry } = self.cursor.clone().unwrap_or_default();
        let (heard, has_gap, draft) = (env.now.steady, gap, Draft::continuing(carry));
        self.live = Live { heard, epoch, next_seq: next, has_gap, draft, ..Live::default() };
    }

    /// Whether it has a stream open, or is asking for one. That may be the only one there will be.
    fn has_stream(&self) -> bool {
        self.live.feed.is_some() || matches!(self.live.phase, Phase::Starting(_))
    }

    fn is_receiving(&self) -> bool {
        self.has_stream() || matches!(self.live.phase, Phase::Listening(_))
    }
}

impl Thread {
    pub(in crate::machine) fn is_running(&self) -> bool {
        self.turns.iter().any(Turn::is_running)
    }

    pub(in crate::machine) fn has_started_turn(&self) -> bool {
        self.turns.iter().any(|turn| turn.is_busy() && turn.delivery != Delivery::Queued)
    }

    pub(in crate::machine) fn has_stream(&self) -> bool {
        self.turns.iter().any(|turn| turn.may_go_on() && turn.has_stream())
    }

    /// Whether a running turn is holding a connection.
    pub(in crate::machine) fn is_streaming_in(&self) -> bool {
        self.turns.iter().any(|turn| turn.is_running() && turn.live.feed.is_some())
    }

    /// The other tab that asked for the turn which is next. It has that turn's headers and callbacks.
    pub(in crate::machine) fn next_asker(&self, env: &Env) -> Option<TabId> {
        let next = self.turns.iter().find(|turn| turn.may_go_on())?;
        next.queued_by().filter(|tab| self.tabs.has_company && *tab != env.tab)
    }

    /// Takes out the prompts that were asked for after that time, and are still queued. A command
    /// that took a while to get here must not stop, replace or delete them.
    pub(in crate::machine) fn lift_prompts_since(
        &mut self,
        tab: TabId,
        at: Moment,
    ) -> Vec<(Turn, Vec<Message>)> {
        let mut lifted = Vec::new();
        while let Some(t) = self.turns.len().checked_sub(1)
            && let Some(prompt) = self.prompt_index(t).filter(|it| it + 2 == self.tree.len())
            && self.turns[t].is_later_than(tab, at)
            && self.turns[t].live.phase == Phase::Idle
            && self.tree[prompt].stage() == Stage::Waiting
            && !(self.tree[prompt].header.custody.offered || self.tree[prompt].is_edit())
        {
            lifted.push((self.turns.remove(t), self.tree.split_off(prompt)));
        }
        lifted
    }

    pub(in crate::machine) fn put_back_prompts(
        &mut self,
        env: &Env,
        lifted: Vec<(Turn, Vec<Message>)>,
    ) {
        for (turn, messages) in lifted.into_iter().rev() {
            self.begin_again(env);
            let parent = self.tree.iter().rfind(|it| it.is_on_line()).map(|it| it.id().to_owned());
            let first = self.tree.len();
            self.tree.extend(messages);
            self.tree[first].header.parent = parent;
            self.turns.push(turn);
        }
    }

    /// That tab has not taken the thread, so its turns are anybody's.
    pub(in crate::machine) fn forget_asker(&mut self, tab: TabId) {
        for turn in self.turns.iter_mut() {
            turn.asker.take_if(|it| *it == tab);
        }
    }

    /// A turn that was begun before this tab had it can only be probed, or resent where that is safe.
    pub(super) fn pick_up(&mut self, env: &Env, t: usize) {
        // An old record of it may have come back, or the newer one never have been written.
        let is_queued = self.turns[t].delivery == Delivery::Queued;
        let is_answered = self.reply_index(t).map(|it| &self.tree[it]).is_some_and(|reply| {
            let has_row = !reply.effort.rows.is_empty() && reply.header.tools.round == 0;
            !reply.is_untouched() || (is_queued && has_row)
        });
        let turn = &mut self.turns[t];
        if is_answered {
            turn.delivery = Delivery::Accepted;
        }
        let may_resend = env.config.facts.idempotent_turns && !env.is_too_old(turn.began);
        let has_begun = turn.delivery == Delivery::Accepted
            || (turn.delivery == Delivery::Uncertain && !may_resend);
        if has_begun && turn.waits_to_start() {
            (turn.live.phase, turn.live.was_broken) = (Phase::ProbeDue(0), true);
            turn.live.heard = env.now.steady;
            turn.live.has_gap |= turn.live.next_seq == 0;
        }
    }

    /// Takes back each start that is still waiting for the journal.
    pub(in crate::machine) fn recall_starts(&mut self, env: &mut Env) {
        for t in 0..self.turns.len() {
            if matches!(self.turns[t].live.phase, Phase::Starting(call) if !self.has_sent(call)) {
                if self.is_unsent(t) {
                    self.turns[t].delivery = Delivery::Queued;
                }
                self.set_phase(env, t, Phase::Idle);
            }
        }
    }

    /// Stops asking after turns. What is coming in goes on coming, unless the page is closing.
    pub(in crate::machine) fn let_go_of_turns(&mut self, env: &mut Env) {
        let is_closing = env.is_closing;
        let goes_on = |turn: &Turn| turn.may_go_on() && turn.is_receiving() && !is_closing;
        self.retire_turns(env, &|turn| !turn.is_running() && !turn.is_parked() && !goes_on(turn));
        self.advance_cursors();
        for t in 0..self.turns.len() {
            if !goes_on(&self.turns[t]) {
                self.set_phase(env, t, Phase::Idle);
                self.drop_feed(env, t);
                self.turns[t].reset(env);
            } else if self.turns[t].live.phase.is_probing() {
                self.set_phase(env, t, Phase::Listening(env.now.steady));
            }
        }
        self.hang_up_on(env, |purpose| matches!(purpose, Purpose::Scout | Purpose::Errand));
        self.errands.iter_mut().for_each(|errand| errand.call = None);
    }

    /// Takes out the turns that this tab is receiving, as its copy is about to be replaced.
    pub(in crate::machine) fn take_receptions(&mut self) -> Vec<Reception> {
        let mut receptions = Vec::new();
        while let Some(turn) = self.turns.pop() {
            if let Some(reply) = self.tree.find(&turn.reply).filter(|_| turn.is_receiving()) {
                let reply = Message::new((*reply.body).clone(), reply.header.clone());
                receptions.push(Reception(turn, reply));
            }
        }
        receptions
    }

    /// Has a stream go on in the new copy, unless that has the end of its reply.
    pub(in crate::machine) fn resume_reception(&mut self, env: &mut Env, reception: Reception) {
        let Reception(mut turn, ours) = reception;
        let prompt = turn.prompt.as_ref().and_then(|id| self.tree.index_of(id));
        // The owner has given it up before its first word, and kept no place for it.
        if let Some(prompt) = prompt.filter(|it| self.tree[*it].is_visible())
            && self.counterpart(&ours).is_none()
        {
            let index = self.end_of_turn(prompt);
            self.tree.insert(index, Message::new((*ours.body).clone(), ours.header.clone()));
        }
        let index = self.counterpart(&ours).filter(|index| {
            let (reply, header) = (&self.tree[*index], &self.tree[*index].header);
            let is_open = matches!(header.outcome, Outcome::Streaming | Outcome::Interrupted);
            (is_open || !turn.is_running())
                && reply.stage() != Stage::Released
                && header.tools.round == ours.header.tools.round
                && (turn.has_stream() || reply.body.parts == ours.body.parts)
        });
        let Some(index) = index else {
            self.turns.push(turn);
            let t = self.turns.len() - 1;
            self.set_phase(env, t, Phase::Over);
            self.drop_feed(env, t);
            self.turns.pop();
            return;
        };
        let reply = &self.tree[index];
        turn.reply = reply.id().to_owned();
        if reply.body.parts != ours.body.parts && turn.live.replay.is_none() {
            turn.live.replay = Some(Replay::going_on_from(&ours, turn.live.draft.clone()));
        }
        let is_given_up = turn.is_running() && !reply.is_streaming();
        self.turns.retain(|it| it.reply != turn.reply && it.id != turn.id);
        self.turns.insert(0, turn);
        if let Some(prompt) = prompt.filter(|_| is_given_up) {
            self.tree[prompt].header.unsent = None;
        }
        if is_given_up {
            let phase = std::mem::take(&mut self.turns[0].live.phase);
            self.revive(env, 0);
            self.turns[0].live.phase = phase;
        }
    }

    /// Another tab has sent the start of this reply's turn, which is then not to be sent again.
    pub(in crate::machine) fn note_start(&mut self, index: usize, theirs: &[Turn]) {
        let reply = &self.tree[index];
        for turn in self.turns.iter_mut().filter(|it| it.reply == reply.id()) {
            let is_sent =
                |it: &&Turn| matches!(it.delivery, Delivery::Uncertain | Delivery::Accepted);
            if turn.delivery == Delivery::Queued
                && let Some(sent) = theirs.iter().find(|it| it.id == turn.id).filter(is_sent)
            {
                turn.delivery = sent.delivery;
            }
        }
    }

    /// Another tab's longer text is about to take the place of this reply's.
    pub(in crate::machine) fn make_way_for_text(
        &mut self,
        env: &Env,
        index: usize,
        longer: &Message,
        theirs: &[Turn],
    ) {
        let id = self.tree[index].id().to_owned();
        let is_unshown = self.tree[index].body.is_blank() && self.tree.find(longer.id()).is_none();
        for turn in self.turns.iter_mut().filter(|it| it.reply == id) {
            if !turn.is_receiving() {
                let same = theirs.iter().find(|it| it.reply == longer.id());
                turn.cursor = same.and_then(|it| it.cursor.clone());
                turn.live.next_seq = turn.cursor.as_ref().map_or(0, |it| it.next);
                turn.live.has_gap |= turn.cursor.as_ref().is_none_or(|it| it.gap);
                turn.live.heard = env.now.steady;
            } else if turn.live.replay.is_none() {
                // Our own stream goes on off screen, until it has caught up.
                let draft = turn.live.draft.clone();
                turn.live.replay = Some(Replay::going_on_from(&self.tree[index], draft));
            }
            if is_unshown {
                turn.reply = longer.id().to_owned();
            }
        }
        if is_unshown {
            self.tree.rename(index, longer.id());
        }
    }

    /// A prompt that was given up as unsent has a reply after all.
    pub(in crate::machine) fn note_answered(&mut self, index: usize) {
        let reply = Some(&self.tree[index]).filter(|it| it.is_reply() && !it.body.is_blank());
        let Some(id) = reply.and_then(|it| it.header.parent.clone()) else { return };
        let is_its_turn = |turn: &Turn| turn.is_parked() && turn.prompt.as_ref() == Some(&id);
        if let Some(t) = self.turns.iter().position(is_its_turn) {
            self.unpark(t);
            self.turns[t].live.phase = Phase::Over;
        }
    }

    /// Takes another tab's turn for this reply, unless it has one.
    pub(in crate::machine) fn take_turn(&mut self, env: &Env, index: usize, theirs: &[Turn]) {
        let reply = &self.tree[index];
        let turn = theirs.iter().find(|it| it.reply == reply.id()).and_then(Turn::recorded);
        let is_new = |turn: &Turn| {
            (turn.is_parked() || reply.is_streaming())
                && self.turns.iter().all(|it| it.reply != turn.reply || !it.is_running())
        };
        let turn = turn.filter(is_new).map(|it| it.restored(env));
        self.turns.extend(turn);
    }

    /// The record of these messages' turns is damaged, or was never written.
    pub(in crate::machine) fn adopt_strays(&mut self, env: &mut Env) {
        for index in self.tree.awake_range() {
            let message = &mut self.tree[index];
            let id = message.id();
            let is_its_turn =
                |it: &Turn| (it.reply == id && !it.is_parked()) || it.prompt.as_deref() == Some(id);
            if self.turns.iter().any(is_its_turn) {
                continue;
            }
            if message.is_streaming() && message.stage() != Stage::Released {
                let t = self.follow(env, index);
                self.turns[t].live.phase = Phase::ProbeDue(0);
            } else if matches!(message.stage(), Stage::Waiting | Stage::WriteDue)
                && !message.is_reply()
                && !message.header.custody.offered
            {
                message.header.unsent.get_or_insert("This message was not sent.".to_owned());
            }
        }
    }
}
