//! A second turn that goes on with the same reply, once its calls are answered.

use super::call_progress;
use crate::content::{CallState, Json, Part, UiMessage, without_whitespace};
use crate::machine::commands::invalid;
use crate::machine::env::Env;
use crate::machine::hooks::Callback;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::thread::{Source, Thread};
use crate::machine::turn::{Cause, Turn};
use crate::machine::{Failure, Moment, Outcome};

pub struct TurnEnd<'a> {
    pub options: &'a Json,
    pub began: Moment,
    pub has_arrived: bool,
    /// Whether the host decides if a reply goes on.
    pub is_asked: bool,
}

impl Header {
    /// Forgets what belonged to the turn before.
    pub(in crate::machine) fn leave_turn(&mut self) {
        (self.turn_key, self.turn_id, self.pushes) = (None, None, 0);
        (self.segments, self.summary) = (None, None);
    }
}

impl Message {
    /// Its turn has ended, and may have left calls to answer.
    pub(in crate::machine) fn await_answers(&mut self, end: TurnEnd) {
        let (calls, progress) = (self.count_calls(), call_progress(&self.body));
        // Calls that an earlier turn made have been sent, and asking again could go on for ever.
        let has_new = self.body.parts.iter().skip(self.header.tools.kept).any(Part::is_tool);
        // A reply that has gone on past its calls, on the server or in another tab, needs nothing.
        let mut parts = self.body.parts.iter().rev().filter(|part| !part.is_blank());
        let is_open = parts.next().is_some_and(Part::is_tool) || parts.any(Part::is_unanswered);
        let Header { tools, custody, outcome, origin, turn_id, .. } = &mut self.header;
        if calls == 0 || *origin != Origin::Own {
            return;
        }
        // A read may have confirmed it before its turn was seen to end.
        if custody.since.wall == 0 {
            custody.since = end.began;
        }
        tools.options.clone_from(end.options);
        // With no id the turn may be another device's, whose calls that device runs.
        let is_ours = *outcome == Outcome::Complete && turn_id.is_some();
        tools.made = (*outcome == Outcome::Complete).then_some(if is_ours { calls } else { 0 });
        tools.is_due = is_ours && has_new && is_open && (tools.is_due || end.is_asked);
        if tools.round > 0 {
            tools.owed = progress;
            // A server that deduplicates turns would only replay the failure.
            turn_id.take_if(|_| *outcome == Outcome::Failed && end.has_arrived);
        }
    }

    /// Whether this row has only what was there before the present turn, answers and all.
    pub(in crate::machine) fn is_still_to_go_on_in(&self, row: &UiMessage) -> bool {
        let tools = &self.header.tools;
        let kept = self.body.parts.iter().take(tools.kept).filter(|part| part.is_text());
        tools.round > 0
            && call_progress(row) <= tools.owed
            && row.text_without_whitespace()
                == without_whitespace(&kept.map(Part::text).collect::<String>())
    }

    /// Whether a turn that carried its answers came to nothing.
    pub(in crate::machine) fn has_unsent_answers(&self) -> bool {
        let has_failed = matches!(self.header.outcome, Outcome::Failed | Outcome::Interrupted);
        has_failed && self.header.tools.round > 0 && self.is_untouched()
    }
}

impl Thread {
    pub(super) fn reply_to_ask_about(&self, env: &Env) -> Option<usize> {
        let index = self.hooks.wanted.continuing.then(|| self.open_reply())??;
        let header = &self.tree[index].header;
        let is_due = header.tools.is_due && header.outcome != Outcome::Stopped;
        (is_due && !self.hooks.is_busy() && self.is_free_of_turns(env, index)).then_some(index)
    }

    pub(super) fn ask_to_continue(&mut self, env: &mut Env) {
        if let Some(index) = self.reply_to_ask_about(env) {
            let id = self.tree[index].id().to_owned();
            (self.hooks.asked, self.hooks.has_news) = (Some(id.clone()), false);
            env.call_back(&self.id, Callback::Continue(id));
        }
    }

    /// The host's answer, with the id of the new turn if there is to be one.
    pub(in crate::machine) fn decided(
        &mut self,
        env: &mut Env,
        turn_id: Option<String>,
        usual: Option<Json>,
    ) {
        let asked = self.hooks.asked.take().and_then(|id| self.tree.index_of(&id));
        let Some(index) = asked.filter(|index| self.tree[*index].header.tools.is_due) else {
            return;
        };
        match turn_id.filter(|_| self.open_reply() == Some(index)) {
            Some(turn_id) => self.go_on(env, index, turn_id, usual),
            None => self.tree[index].header.tools.is_due = self.hooks.has_news,
        }
    }

    /// Returns the id of the turn that goes on with the last reply, which may already be running.
    pub(in crate::machine) fn continue_reply(
        &mut self,
        env: &mut Env,
        turn_id: String,
        options: Option<Json>,
        usual: Option<Json>,
    ) -> Result<String, Failure> {
        let has_answers = |index: &usize| {
            self.tree[*index].body.parts.iter().any(|it| it.call_state() >= CallState::Underway)
        };
        let index = self.open_reply().filter(has_answers).ok_or_else(|| {
            invalid("There is nothing to send: the last message has no answered tool call.")
        })?;
        let reply = &self.tree[index];
        if let Some(turn) = self.turns.iter().find(|it| it.is_running() && it.reply == reply.id()) {
            return Ok(turn.id.clone());
        }
        // The same turn id, so that a server which did get the answers can tell.
        let earlier = reply.header.turn_id.clone().filter(|_| reply.has_unsent_answers());
        let turn_id = earlier.unwrap_or(turn_id);
        options.into_iter().for_each(|options| self.tree[index].header.tools.options = options);
        self.go_on(env, index, turn_id.clone(), usual);
        Ok(turn_id)
    }

    /// `usual` serves as the options if this device does not know those of the reply's last turn.
    fn go_on(&mut self, env: &mut Env, index: usize, turn_id: String, usual: Option<Json>) {
        let (id, known) = (self.tree[index].id(), &self.tree[index].header.tools.options);
        let options = usual.filter(|_| known.is_null()).unwrap_or_else(|| known.clone());
        let turn = Turn::new(env, turn_id, Cause::Continue, id.to_owned(), options);
        self.put_first(env, turn);
        let reply = &mut self.tree[index];
        reply.restart_custody();
        reply.data_told = 0;
        let (header, parts) = (&mut reply.header, reply.body.parts.len());
        header.tools.ended.extend(header.turn_key.take());
        header.leave_turn();
        let has_hole = header.tools.has_hole || !header.piece.is_unbroken();
        header.tools.has_hole = has_hole && header.outcome != Outcome::Complete;
        (header.outcome, header.origin) = (Outcome::Streaming, Origin::Own);
        let tools = &mut header.tools;
        (tools.round, tools.kept) = (tools.round.saturating_add(1), parts);
        (tools.is_due, tools.made, tools.owed) = (false, None, call_progress(&reply.body));
        self.clear_error(Source::Turn);
    }
}
