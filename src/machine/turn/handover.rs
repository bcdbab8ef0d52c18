//! Turns as they pass between tabs, or from one page to the next, by way of the journal.

use super::draft::Draft;
use super::push::Cursor;
use super::{Cause, Delivery, Live, Phase, Turn};
use crate::machine::Outcome;
use crate::machine::calls::Purpose;
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::thread::Thread;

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

    /// Forgets all but what the journal keeps.
    fn reset(&mut self, env: &Env) {
        let Cursor { epoch, next, gap, carry } = self.cursor.clone().unwrap_or_default();
        let (heard, has_gap, draft) = (env.now.steady, gap, Draft::continuing(carry));
        self.live = Live { heard, epoch, next_seq: next, has_gap, draft, ..Live::default() };
    }

    /// Tabs without their journal may each have found one turn, or each gone on with one reply.
    fn outranks(&self, other: &Self) -> bool {
        let is_ahead = match (self.cause, other.cause) {
            (cause, Cause::Found) => cause != Cause::Found || self.id < other.id,
            (Cause::Continue, Cause::Continue) if other.delivery == Delivery::Queued => {
                self.delivery != Delivery::Queued || self.id < other.id
            }
            _ => false,
        };
        is_ahead && self.reply == other.reply
    }

    fn is_receiving(&self) -> bool {
        self.is_running()
            && (self.live.feed.is_some() || matches!(self.live.phase, Phase::Listening(_)))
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
        let is_fed =
            |it: &Turn| it.live.feed.is_some() || matches!(it.live.phase, Phase::Starting(_));
        self.turns.iter().any(|turn| (turn.is_running() || turn.is_stalled()) && is_fed(turn))
    }

    /// Whether a running turn is holding a connection.
    pub(in crate::machine) fn is_streaming_in(&self) -> bool {
        self.turns.iter().any(|turn| turn.is_running() && turn.live.feed.is_some())
    }

    pub(in crate::machine) fn is_receiving(&self, reply: &str) -> bool {
        self.turns.iter().any(|turn| turn.reply == reply && turn.is_receiving())
    }

    /// Whether a reply is streaming in that the journal has never heard of.
    pub(in crate::machine) fn has_unrecorded_stream(&self) -> bool {
        let is_unrecorded = |id: &str| self.tree.find(id).is_some_and(|it| !it.device.exists());
        let is_known = |id: &str| self.journal.work().turns.iter().any(|turn| turn.id == id);
        let mut streaming =
            self.turns.iter().filter(|it| it.live.feed.is_some() && it.is_running());
        streaming
            .any(|turn| turn.prompt.as_deref().is_some_and(is_unrecorded) && !is_known(&turn.id))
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

    pub(in crate::machine) fn let_go_of_turns(&mut self, env: &mut Env) {
        self.retire_turns(env, &|turn| !turn.is_running() && !turn.is_parked());
        self.advance_cursors();
        for t in 0..self.turns.len() {
            self.let_go(env, t);
        }
        self.hang_up_on(env, |purpose| {
            matches!(purpose, Purpose::Scout | Purpose::Start | Purpose::Errand)
        });
        self.errands.iter_mut().for_each(|errand| errand.call = None);
    }

    fn let_go(&mut self, env: &mut Env, t: usize) {
        self.set_phase(env, t, Phase::Idle);
        self.drop_feed(env, t);
        self.turns[t].reset(env);
    }

    /// Another tab's text has replaced this reply's, so our stream no longer continues it.
    pub(in crate::machine) fn resynchronise(&mut self, env: &mut Env, reply: &str) {
        if let Some(t) = self.turns.iter().position(|turn| turn.reply == reply) {
            self.let_go(env, t);
        }
    }

    /// `base` is what the journal held when this tab last saw it.
    pub(in crate::machine) fn merge_turns(
        &mut self,
        env: &mut Env,
        base: &[Turn],
        theirs: Vec<Turn>,
    ) {
        let is_ended_elsewhere = |turn: &Turn| {
            let is_in = |turns: &[Turn]| turns.iter().any(|it| it.id == turn.id);
            is_in(base) && !is_in(&theirs) && turn.live.feed.is_none()
        };
        for t in 0..self.turns.len() {
            // Following its reply again would only have the other tab end it again.
            let turn = &self.turns[t];
            let is_left = self.tree.find(&turn.reply).is_some_and(|it| it.is_streaming())
                && theirs.iter().all(|it| it.reply != turn.reply);
            if turn.cause == Cause::Found && is_left && is_ended_elsewhere(turn) {
                self.conclude(env, t, Outcome::Interrupted);
            }
        }
        self.retire_turns(env, &is_ended_elsewhere);
        let mut place = 0;
        for mut turn in theirs {
            self.share_cursor(&mut turn);
            turn.began.rebase(env.now);
            turn.reset(env);
            let before = base.iter().find(|it| it.id == turn.id);
            match self.turns.iter().position(|it| it.id == turn.id) {
                Some(t) => {
                    self.blend_turn(env, t, before, turn);
                    let ours = self.turns.remove(t);
                    self.turns.insert(place.min(t), ours);
                }
                None if before.is_some_and(|before| before.reply == turn.reply) => continue,
                None => {
                    let t = place.min(self.turns.len());
                    self.turns.insert(t, turn);
                }
            }
            place += 1;
        }
    }

    /// A write that seemed to fail may have handed a turn to another tab. By the time that we load
    /// the journal, that tab may have run the turn and trimmed every trace of it.
    pub(in crate::machine) fn note_starts(&mut self, theirs: &[Turn]) {
        for t in 0..self.turns.len() {
            let is_it = |it: &&Turn| it.id == self.turns[t].id;
            let has_begun =
                |it: &&Turn| matches!(it.delivery, Delivery::Uncertain | Delivery::Accepted);
            let is_unrecorded = !self.journal.work().turns.iter().any(|it| is_it(&it));
            let Some(started) = theirs.iter().find(is_it).filter(has_begun) else { continue };
            if is_unrecorded && self.is_unsent(t) && self.turns[t].waits_to_start() {
                self.turns[t].delivery = started.delivery;
                self.prompt_index(t).inspect(|prompt| self.offer(*prompt));
                self.reply_index(t).inspect(|it| self.tree[*it].header.is_requested = true);
            }
        }
    }

    /// Where two tabs have both fed a reply, no push that either has taken may be taken again.
    fn share_cursor(&mut self, theirs: &mut Turn) {
        let leads = self.tree.find(&theirs.reply).is_some_and(|it| it.body.unjournaled.whole);
        for ours in self.turns.iter_mut().filter(|it| it.reply == theirs.reply) {
            let mut cursor = theirs.cursor.clone().unwrap_or_default();
            let next = if cursor.epoch == ours.live.epoch { ours.live.next_seq } else { 0 };
            if next != cursor.next {
                // The text that was kept may not be that of the tab which got further.
                cursor.gap |= leads != (next > cursor.next) || (leads && ours.live.has_gap);
                cursor.next = cursor.next.max(next);
                (ours.live.next_seq, ours.live.has_gap) = (cursor.next, cursor.gap);
                ours.live.epoch.clone_from(&cursor.epoch);
                theirs.cursor = Some(cursor);
                ours.cursor.clone_from(&theirs.cursor);
            }
        }
    }

    fn blend_turn(&mut self, env: &mut Env, t: usize, before: Option<&Turn>, theirs: Turn) {
        // The tab that has the stream knows whose it is. If both kept a view, they would write for ever.
        if !self.turns[t].is_receiving()
            && before.is_none_or(|it| it.is_presumed != theirs.is_presumed)
        {
            self.turns[t].is_presumed = theirs.is_presumed;
        }
        let ours = &self.turns[t];
        let differ = |a: &Turn, b: &Turn| a.reply != b.reply || a.delivery != b.delivery;
        let [we_changed, they_changed] =
            [ours, &theirs].map(|it| before.is_none_or(|before| differ(it, before)));
        let is_ahead = we_changed && (ours.is_receiving() || ours.delivery > theirs.delivery);
        if they_changed && differ(ours, &theirs) && !is_ahead {
            self.let_go(env, t);
            let old = std::mem::replace(&mut self.turns[t], theirs).reply;
            if old != self.turns[t].reply
                && self.tree.find(&old).is_some_and(|it| it.is_placeholder())
            {
                self.tree.remove(&old);
            }
        } else if ours.live.phase == Phase::Idle && ours.cursor != theirs.cursor {
            self.turns[t].cursor = theirs.cursor;
            self.turns[t].reset(env);
        }
    }

    /// Makes turns agree with their replies, which another tab may have ended or removed.
    pub(in crate::machine) fn align_turns(&mut self, env: &mut Env) {
        for t in 0..self.turns.len() {
            let (turn, reply) = (&self.turns[t], self.tree.find(&self.turns[t].reply));
            let is_released = reply.is_some_and(|reply| reply.stage() == Stage::Released);
            let outranks_it = |other: &Turn| other.is_running() && other.outranks(turn);
            // Another tab has had this turn's reply, under an id that this one never heard.
            let key = reply.and_then(|it| it.header.turn_key.as_ref());
            let is_its_reply = |it: &Message| {
                let Header { turn_key, turn_id, .. } = &it.header;
                let has_key = key.is_some() && turn_key.as_ref() == key && it.is_on_line();
                (has_key || turn_id.as_ref() == Some(&turn.id)) && !it.is_placeholder()
            };
            let is_elsewhere =
                reply.is_some_and(Message::is_placeholder) && self.tree.iter().any(is_its_reply);
            let is_over = match reply.map(|reply| reply.header.outcome) {
                _ if self.turns.iter().any(outranks_it) => true,
                _ if turn.is_parked() => {
                    self.prompt_index(t).is_none_or(|it| self.tree[it].header.unsent.is_none())
                }
                _ if is_released => true,
                _ if is_elsewhere => {
                    self.tree.remove(&turn.reply.clone());
                    true
                }
                Some(Outcome::Streaming) => !turn.is_running(),
                // The other tab gave it up while this one was frozen, but its stream has held.
                Some(Outcome::Interrupted) if turn.is_running() && turn.live.feed.is_some() => {
                    self.revive(env, t);
                    false
                }
                _ => turn.is_running(),
            };
            if is_over {
                self.let_go(env, t);
                (self.turns[t].delivery, self.turns[t].live.phase) =
                    (Delivery::Accepted, Phase::Over);
            }
        }
        self.retire_ended_turns(env);
        self.prune_pushes();
        self.vouch_for_prompts();
        if self.tabs.is_working {
            self.adopt_strays(env);
        }
    }

    /// A tab that took over from a frozen one may have given up a prompt that was answered.
    fn vouch_for_prompts(&mut self) {
        for index in 0..self.tree.len() {
            let id = Some(self.tree[index].id());
            let accepts =
                |it: &Turn| it.prompt.as_deref() == id && it.delivery == Delivery::Accepted;
            let answers = |it: &Message| {
                let is_own_reply = it.is_reply() && it.header.origin == Origin::Own;
                is_own_reply && it.header.parent.as_deref() == id && !it.body.is_blank()
            };
            if self.tree[index].header.unsent.is_some()
                && (self.turns.iter().any(accepts) || self.tree.iter().any(answers))
            {
                let header = &mut self.tree[index].header;
                (header.unsent, header.custody.offered) = (None, true);
            }
            // Or the user has retried it in a tab that could not say so.
            let id = Some(self.tree[index].id());
            if self.turns.iter().any(|it| it.prompt.as_deref() == id && it.waits_to_start()) {
                self.tree[index].header.unsent = None;
            }
        }
    }

    /// The record of these messages' turns is damaged, or was lost to another tab's.
    pub(in crate::machine) fn adopt_strays(&mut self, env: &mut Env) {
        for index in 0..self.tree.len() {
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
