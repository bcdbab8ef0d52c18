//! Starting a turn, once all that it depends on is in place.

use super::feed::Opening;
use super::{Cause, Delivery, Phase, Turn};
use crate::machine::branches::ids_of;
use crate::machine::calls::Purpose;
use crate::machine::custody::Stage;
use crate::machine::env::{Env, Link};
use crate::machine::errands::Errand;
use crate::machine::message::Message;
use crate::machine::reading::Reach;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Answer, CallId, Code, Failure, History, Millis, Outcome, Request, Trigger};

const LINK_WAIT_MS: Millis = 30_000;

impl Thread {
    pub(super) fn advance_start(&mut self, env: &mut Env, t: usize) {
        let is_in_the_way = |(other, turn): (usize, &Turn)| {
            turn.may_go_on() && (other < t || (other > t && !turn.waits_to_start()))
        };
        // A cancel that arrived late could stop this turn instead of its own.
        if self.turns.iter().enumerate().any(is_in_the_way)
            || self.errands.iter().any(Errand::is_cancel)
            || self.is_changing_line
            || (self.turns[t].cause != Cause::Continue && self.awaits_host(env))
        {
            return;
        }
        if env.is_too_old(self.turns[t].began) {
            let reason = "This message is too old to be sent without asking.";
            return self.refuse(env, t, Failure::new(Code::Interrupted, reason));
        }
        if !self.can_ask_server(env) || !self.is_sure_of_contact(env) {
            return;
        }
        // With no link the reply would not be seen live, but a probe would still find it.
        let turn = &self.turns[t];
        let link_wait = LINK_WAIT_MS.min(env.config.settings.request_timeout_ms);
        let due = match env.link {
            Link::Down => turn.live.resend_at.max(turn.began.steady + link_wait),
            _ => turn.live.resend_at,
        };
        // The old line has to be in the store before the turn is.
        if self.undo_refused_edit(env, t) && env.config.facts.has_store() {
            return;
        }
        match self.is_ready(env, t) {
            Ok(true) if self.is_outrun(t) => {
                let problem = "The thread has gone on elsewhere, and this would erase that.";
                self.refuse(env, t, Failure::new(Code::Permanent, problem));
            }
            Ok(true) if self.is_answered_already(t) => self.conclude(env, t, Outcome::Complete),
            Ok(true) if env.reached(due) => self.start(env, t),
            Ok(_) => {}
            Err(failure) => self.refuse(env, t, failure),
        }
    }

    /// Whether it would replace turns that the user had not seen when asking for it.
    fn is_outrun(&self, t: usize) -> bool {
        self.turns[t].cause != Cause::Prompt && self.is_unsent(t) && self.has_later_prompt(t)
    }

    /// Whether an earlier page sent it while the journal was failing, as the store shows.
    fn is_answered_already(&self, t: usize) -> bool {
        let prompt = self.prompt_index(t).filter(|_| self.turns[t].cause == Cause::Prompt);
        matches!(prompt.map(|index| &self.tree[index..]), Some([prompt, later @ ..])
            if prompt.is_confirmed()
                && !prompt.header.custody.offered
                && later.iter().any(Message::is_confirmed))
    }

    fn is_ready(&mut self, env: &mut Env, t: usize) -> Result<bool, Failure> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        if let Some(errand) = self.deletion_errand() {
            let problem =
                "This thread is still to be deleted on the server, which has to come first.";
            return errand
                .is_resting()
                .then(|| Failure::new(Code::Transient, problem))
                .map_or(Ok(false), Err);
        }
        let facts = &env.config.facts;
        let prompt = self.last_to_send(t).map(|index| &self.tree[index]);
        let prompt = prompt
            .filter(|prompt| prompt.is_on_line())
            .ok_or_else(|| Failure::new(Code::Gone, "The prompt is no longer in this thread."))?;
        let needs_save = facts.turn_needs_saved_prompt && !prompt.is_reply() && !self.is_revoked;
        if needs_save && !prompt.is_delivered() {
            let custody = &prompt.header.custody;
            let journaled =
                || Failure::new(Code::NotStored, custody.reason.clone().unwrap_or_default());
            return match custody.hold.is_some() || custody.stage == Stage::Resting {
                true => Err(prompt.effort.failure.clone().unwrap_or_else(journaled)),
                false => Ok(false),
            };
        }
        // A row that has gone missing must not be sent back, or restored, if it was deleted on purpose.
        let is_sure = !self.tree.awake().iter().any(Message::is_in_doubt);
        if self.turns[t].cause == Cause::Regenerate && !is_sure {
            return Ok(false);
        }
        // Another device may have given the answers already, and an edit needs to know what to cut.
        let is_brief = facts.history == History::Last && !self.is_revoked;
        let needs_read = self.turns[t].cause == Cause::Continue || prompt.is_edit();
        if (is_brief && !needs_read) || !facts.has_store() {
            return Ok(self.reading.has_ended_once());
        }
        // Many servers save the history that they are sent, so a row missing from it is erased.
        let reading = &mut self.reading;
        let Phase::Preparing(read) = self.turns[t].live.phase else {
            let reach = if reading.is_whole || is_brief { Reach::Recent } else { Reach::Whole };
            self.turns[t].live.phase = Phase::Preparing(reading.request(env, reach));
            return Ok(false);
        };
        match &reading.given_up {
            _ if is_brief => Ok(reading.has_ended(read)),
            _ if reading.is_whole && !facts.replies.server_writes() => Ok(reading.has_ended(read)),
            _ if reading.is_whole && reading.has_succeeded(read) => Ok(is_sure),
            // The device has only the end of the thread, and the store shows none of it for now.
            None if reading.was_empty && reading.has_succeeded(read) => {
                let until = self.turns[t].began.steady + env.config.sure_absence_ms();
                let problem = "The history came back empty, and this device has only a part of it.";
                if env.reached(until) {
                    Err(Failure::new(Code::NotStored, problem))
                } else {
                    Ok(false)
                }
            }
            None => {
                if reading.is_idle() {
                    self.turns[t].live.phase = Phase::Preparing(reading.request(env, Reach::Whole));
                }
                Ok(false)
            }
            Some(failure) => {
                let message = format!("The thread could not be read first. {}", failure.message);
                Err(Failure { message, ..failure.clone() })
            }
        }
    }

    fn last_to_send(&self, t: usize) -> Option<usize> {
        if self.turns[t].cause == Cause::Continue {
            self.reply_index(t)
        } else {
            self.prompt_index(t)
        }
    }

    /// A refused edit replaces nothing, so a later prompt follows the line that it was to replace.
    fn undo_refused_edit(&mut self, env: &Env, t: usize) -> bool {
        let is_refused_edit =
            |it: &Message| it.is_on_line() && it.is_edit() && it.header.is_refused;
        let end = self.prompt_index(t).filter(|_| self.turns[t].cause == Cause::Prompt);
        let mut earlier = self.tree.awake_range().start..end.unwrap_or(0);
        let edit = earlier.rfind(|index| is_refused_edit(&self.tree[*index]));
        edit.is_some_and(|edit| self.give_way(env, edit))
    }

    /// A history ends with its prompt, and must not leave out a row that was stored meanwhile.
    fn put_after_stored_rows(&mut self, env: &Env, t: usize) {
        let is_new = |index: &usize| {
            let prompt = &self.tree[*index];
            self.turns[t].cause == Cause::Prompt && !prompt.is_edit() && !prompt.is_delivered()
        };
        let Some(prompt) = self.prompt_index(t).filter(is_new) else { return };
        let later = &self.tree[prompt..];
        // A later reply may be its own, if it can have arrived and left no row.
        let may_be_answered = !self.is_unsent(t) && !env.config.facts.prompts.server_writes();
        let is_foreign = |it: &Message| it.is_confirmed() && !(may_be_answered && it.is_reply());
        if later.iter().any(|it| it.is_on_line() && is_foreign(it)) {
            let ids = ids_of(later, &|it| it.is_on_line() && it.stage() == Stage::Waiting);
            ids.iter().for_each(|id| self.tree.move_to_end(id));
        }
    }

    fn start(&mut self, env: &mut Env, t: usize) {
        self.put_after_stored_rows(env, t);
        let (Some(last), Some(reply)) = (self.last_to_send(t), self.reply_index(t)) else {
            return;
        };
        self.call_off_scout(env);
        let (cause, is_first) = (self.turns[t].cause, self.turns[t].delivery == Delivery::Queued);
        let is_edit = cause == Cause::Prompt && self.tree[last].is_edit();
        if is_edit {
            self.extend_edit(last);
        }
        self.turns[t].live.is_first_offer = !self.tree[last].header.custody.offered;
        self.turns[t].live.was_refused = self.tree[last].header.is_refused;
        let messages = self.history(env, last);
        if cause == Cause::Regenerate && is_first {
            self.choose_replaced(reply);
        }
        // The server cuts the thread at this id, which may take our own save of it along.
        let is_confirmed = self.tree[last].is_confirmed();
        let custody = &mut self.tree[last].header.custody;
        if is_edit {
            (custody.may_rename, custody.since) = (true, env.now);
            custody.guarded |= is_confirmed;
        }
        let header = &mut self.tree[reply].header;
        (header.is_requested, header.turn_id) = (true, Some(self.turns[t].id.clone()));
        let (turn, last) = (&self.turns[t], &self.tree[last]);
        let is_edit = is_edit && last.header.server_id.is_some();
        let named = turn.target.as_ref().and_then(|id| self.tree.find(id));
        let edited = last.header.replaces.first().and_then(|id| self.tree.find(id));
        let target = match cause {
            Cause::Continue => Some(last),
            _ if is_edit => edited,
            _ => named,
        };
        let request = Request::StartTurn {
            turn_id: turn.id.clone(),
            trigger: match cause {
                Cause::Regenerate => Trigger::RegenerateMessage,
                _ => Trigger::SubmitMessage,
            },
            messages,
            message_id: target.map(|message| message.store_id().to_owned()),
            truncate: (is_edit && is_first && self.has_rows_to_cut(env, last)).then_some(true),
            options: turn.options.clone(),
        };
        self.turns[t].live.phase = Phase::Starting(self.call(env, Purpose::Start, request));
        let before = std::mem::replace(&mut self.turns[t].delivery, Delivery::Uncertain);
        let live = &mut self.turns[t].live;
        live.is_repeat = before != Delivery::Queued;
        live.has_gap |= live.is_repeat || self.may_be_unjoined;
        self.clear_error(Source::Turn);
    }

    /// Includes a message in a turn's history. An unsent prompt has then been sent after all.
    pub(super) fn carry(&mut self, index: usize) {
        let message = &mut self.tree[index];
        let is_parked_for_it =
            |it: &&mut Turn| it.is_parked() && it.prompt.as_deref() == Some(message.id());
        for turn in self.turns.iter_mut().filter(is_parked_for_it) {
            turn.live.phase = Phase::Over;
        }
        message.header.is_refused = false;
        if message.header.unsent.take().is_some() && !message.is_delivered() {
            message.restart_custody();
        }
        if !message.is_confirmed() || message.header.outcome != Outcome::Complete {
            self.offer(index);
        }
    }

    /// Its start never left the page, so no row of its prompt can have come of it.
    pub(super) fn withdraw_prompt(&mut self, t: usize) {
        let prompt = self.prompt_index(t).filter(|_| self.turns[t].live.is_first_offer);
        if let Some(custody) = prompt.map(|it| &mut self.tree[it].header.custody) {
            custody.offered &= custody.written || custody.stage == Stage::Confirmed;
        }
    }

    pub(super) fn start_answered(
        &mut self,
        env: &mut Env,
        t: usize,
        call: CallId,
        answer: Result<Answer, Failure>,
    ) {
        let turn = &mut self.turns[t];
        match answer.map(|answer| Opening::read(&answer, call)) {
            Ok(opening) => {
                turn.is_unproven = false;
                self.open(env, t, opening.unwrap_or_default(), false);
            }
            Err(failure) if failure.code == Code::Unknown => {
                let may_resend = env.spend_attempt(&mut turn.live.setbacks);
                if may_resend && env.config.facts.idempotent_turns {
                    turn.live.resend_at = env.backoff(turn.live.setbacks, Some(&failure));
                } else {
                    turn.live.phase = Phase::ProbeDue(0);
                    turn.live.has_gap = true;
                    turn.live.cause = Some(failure);
                }
            }
            Err(failure) => {
                self.note_refusal(t, &failure);
                self.refuse(env, t, failure);
            }
        }
    }

    /// Remembers what the server has said of the prompt, for the requests that follow.
    fn note_refusal(&mut self, t: usize, failure: &Failure) {
        let Some(index) = self.prompt_index(t).filter(|_| self.turns[t].cause == Cause::Prompt)
        else {
            return;
        };
        self.tree[index].header.has_truncated |= failure.has_truncated == Some(true);
        self.tree[index].header.is_refused |= self.turns[t].live.was_refused;
        if failure.code != Code::Permanent && !failure.is_denial() {
            return;
        }
        self.tree[index].header.is_refused = true;
        // Unsent prompts went along with it, and any of them may be the one at fault.
        for earlier in (0..index).rev() {
            let message = &mut self.tree[earlier];
            if message.is_visible() && (message.is_reply() || message.is_delivered()) {
                break;
            }
            if message.is_visible() && message.stage() == Stage::Waiting {
                message.header.is_refused = true;
                message.header.unsent.get_or_insert_with(|| failure.message.clone());
            }
        }
    }

    /// The turn has not started, and will not unless the user says so.
    pub(super) fn refuse(&mut self, env: &mut Env, t: usize, failure: Failure) {
        self.drop_feed(env, t);
        self.conclude(env, t, Outcome::Failed);
        self.park(t, &failure.message);
        self.report(env, Source::Turn, failure);
    }

    /// Keeps an ended turn for a retry of its prompt.
    pub(super) fn park(&mut self, t: usize, reason: &str) {
        let prompt = self.prompt_index(t).filter(|it| self.tree[*it].stage() != Stage::Released);
        if let (Cause::Prompt, Some(prompt)) = (self.turns[t].cause, prompt) {
            let prompt = &mut self.tree[prompt];
            prompt.header.unsent = Some(reason.to_owned());
            if !prompt.header.custody.offered {
                prompt.restart_custody();
            }
            self.turns[t].delivery = Delivery::Parked;
            self.turns[t].live = Default::default();
        }
    }

    /// A parked turn whose reply has turned up in the store did start after all.
    pub(super) fn check_parked(&mut self, t: usize) {
        if self.reply_index(t).is_some_and(|reply| self.tree[reply].is_confirmed()) {
            self.unpark(t);
            self.turns[t].live.phase = Phase::Over;
        }
    }

    pub(super) fn unpark(&mut self, t: usize) {
        if let Some(prompt) = self.prompt_index(t) {
            self.tree[prompt].header.unsent = None;
        }
        self.turns[t].delivery = Delivery::Accepted;
        self.clear_error(Source::Turn);
    }

    /// Readies an unsent prompt for its retry. Unless the store has placed it, it goes last.
    pub(in crate::machine) fn reoffer_prompt(&mut self, env: &Env, id: &str) {
        let Some(index) = self.tree.index_of(id) else { return };
        let prompt = &mut self.tree[index];
        if prompt.is_confirmed() || prompt.effort.is_acknowledged {
            return;
        }
        if prompt.header.custody.written {
            self.retry_saving(env, index);
        } else {
            prompt.restart_custody();
        }
        self.detach_overtaken_edit(index);
        self.tree.move_to_end(id);
    }
}
