//! Writing to the store: one message at a time, in the order shown.

use super::{Effort, Hold, Insert, Stage};
use crate::content::Json;
use crate::machine::calls::Purpose;
use crate::machine::env::Env;
use crate::machine::errands::Errand;
use crate::machine::message::{Header, Message, Place};
use crate::machine::reading::Reach;
use crate::machine::thread::Thread;
use crate::machine::{Code, Failure, NoticeKind, Request, SavedBy, Subject};

impl Message {
    /// Its save never left the page, and so casts no doubt on the next.
    pub(in crate::machine) fn recall_write(&mut self) {
        self.header.custody.insert = Insert::Allowed;
        self.enter(Stage::WriteDue);
    }

    /// Later messages wait for this one, so that a store which appends keeps them in order.
    fn holds_up_the_queue(&self, env: &Env) -> bool {
        let custody = &self.header.custody;
        let is_being_written = match custody.stage {
            Stage::WriteDue | Stage::Writing => true,
            Stage::Looking if self.effort.is_acknowledged => false,
            // It is probably stored still, and the next save has to name it to go after it.
            Stage::Looking if custody.guarded && !self.is_missed() => true,
            Stage::Looking => {
                let may_need_its_place = !env.config.facts.saves_in_place && !custody.patient;
                custody.failures > 0 || (may_need_its_place && self.may_write(env))
            }
            _ => false,
        };
        is_being_written && !custody.is_unsaved
    }
}

impl Thread {
    pub(in crate::machine) fn advance_outbox(&mut self, env: &mut Env) {
        let is_writing = self.is_calling(|purpose| matches!(purpose, Purpose::Save { .. }));
        let is_stopping = self.errands.iter().any(Errand::is_cancel);
        if is_writing
            || self.is_closed_to_writes()
            || !env.is_online()
            || !self.reading.has_ended_once()
        {
            return;
        }
        for index in self.tree.awake_range() {
            let message = &self.tree[index];
            if !message.is_on_line() {
                continue;
            }
            if message.stage() == Stage::WriteDue {
                if self.is_held_back(env, index) {
                    continue;
                }
                // A turn that is being stopped may yet append its reply, which belongs ahead of ours.
                if is_stopping && (!env.config.facts.saves_in_place || self.goes_last(index)) {
                    return;
                }
                let effort = &self.tree[index].effort;
                if self.reading.has_ended(effort.write_after_read) && env.reached(effort.write_at) {
                    return self.write(env, index);
                }
            }
            if self.tree[index].holds_up_the_queue(env) {
                return;
            }
        }
    }

    /// Whether a write that is due has to wait: for the user, or for the prompt that it answers.
    fn is_held_back(&mut self, env: &mut Env, index: usize) -> bool {
        let message = &mut self.tree[index];
        if env.is_too_old(message.header.custody.since) {
            message.header.custody.hold = Some(Hold::UntilRetry);
            message.enter(Stage::Resting);
            let reason = "This message is too old to be saved without asking.";
            self.flag_unsaved(env, index, &Failure::new(Code::NotStored, reason));
            return true;
        }
        let we_write = matches!(env.config.facts.prompts.saved_by, SavedBy::Client | SavedBy::Both);
        let prompt = self.prompt_of(index).map(|prompt| &self.tree[prompt]);
        let Some(prompt) = prompt.filter(|prompt| we_write && !prompt.is_delivered()) else {
            return false;
        };
        let Header { custody, unsent, .. } = &prompt.header;
        if custody.is_unsaved || unsent.is_some() {
            let cause = unsent.as_ref().or(custody.reason.as_ref()).map_or("", String::as_str);
            let reason = format!("Its prompt is not saved. {cause}");
            self.flag_unsaved(env, index, &Failure::new(Code::NotStored, reason));
        }
        true
    }

    /// A new prompt after one with no reply. The store may have that reply, and we no name for it.
    fn goes_last(&self, index: usize) -> bool {
        let previous = self.tree[..index].iter().rfind(|it| it.is_visible());
        let is_new = |it: &Message| !it.header.is_requested && !it.is_delivered();
        !self.tree[index].is_reply()
            && previous.is_some_and(|it| !it.is_reply())
            && self.tree[index..].iter().all(is_new)
    }

    fn write(&mut self, env: &mut Env, index: usize) {
        let message = &mut self.tree[index];
        // Each segment was acknowledged, and none has been found absent since.
        let is_done = message.header.segments.is_some() && message.missing_segment().is_none();
        // Only the tab that looked knows which of its rows are there already.
        let Effort { was_absent, has_written, .. } = message.effort;
        let is_safe = was_absent || has_written || message.may_write_unchecked(env);
        if is_done || !is_safe || message.header.is_refused {
            message.effort.is_acknowledged = is_done;
            message.enter(Stage::Looking);
            self.advance_search(env, index);
            return self.advance_outbox(env);
        }
        let previous = self.tree[..index].iter().rfind(|it| it.is_visible() && it.is_delivered());
        // The server may have stored the prompt unseen, and the reply must not get ahead of it.
        let skips_prompt = self.prompt_of(index).is_some_and(|it| !self.tree[it].is_delivered());
        let mut after =
            previous.filter(|_| !skips_prompt && !self.goes_last(index)).map(Message::last_row);
        self.offer(index);
        // A store that only appends would hold two versions under one id. Any other would
        // overwrite a discarded version that is shown again because it cannot be deleted.
        let ours = &self.tree[index];
        let appends = !env.config.facts.keeping(ours.body.role).idempotent;
        let is_in_the_way = |it: &Message| {
            let is_shown_too = it.is_on_line() && ours.header.version.is_some();
            it.id() != ours.id() && it.store_id() == ours.store_id() && (appends || is_shown_too)
        };
        if self.tree.iter().any(is_in_the_way) {
            self.tree[index].header.server_id = Some(env.new_id());
        }
        let message = &mut self.tree[index];
        let segment = message.missing_segment();
        let row = segment.and_then(|segment| message.segment_row(segment));
        if let Some(segment @ 1..) = segment {
            after = Some(message.segment_id(segment - 1));
        }
        (message.header.custody.written, message.effort.has_written) = (true, true);
        let custody = &mut message.header.custody;
        (custody.insert, custody.absent_since) = (Insert::InDoubt, None);
        message.enter(Stage::Writing);
        let purpose = Purpose::Save { id: message.id().to_owned(), segment };
        let request =
            Request::SaveMessage { message: row.unwrap_or_else(|| message.to_row()), after };
        self.call(env, purpose, request);
    }

    pub(in crate::machine) fn offer(&mut self, index: usize) {
        let custody = &mut self.tree[index].header.custody;
        if !std::mem::replace(&mut custody.offered, true) {
            custody.blind = !self.reading.has_succeeded(1);
        }
    }

    pub(in crate::machine) fn write_answered(
        &mut self,
        env: &mut Env,
        id: &str,
        segment: Option<usize>,
        answer: Result<Json, Failure>,
    ) {
        let Some(index) = self.tree.index_of(id) else { return };
        let message = &mut self.tree[index];
        let receipt = answer.as_ref().ok().and_then(Json::object);
        let row_id = receipt.and_then(|receipt| receipt.get("id")?.id());
        if message.header.place == Place::Deleted {
            let row = row_id.or(segment.map(|segment| message.segment_id(segment)));
            return self.delete_rows(env, row.into_iter().collect());
        }
        if segment.is_none() && row_id.is_some() {
            message.header.server_id = row_id;
        }
        if message.stage() != Stage::Writing {
            return;
        }
        if !env.config.facts.keeping(message.body.role).idempotent {
            message.header.custody.insert = match &answer {
                Ok(_) => Insert::Acknowledged,
                Err(failure) if failure.code == Code::Unknown => Insert::InDoubt,
                Err(_) => Insert::Allowed,
            };
        }
        if let Err(failure) = answer {
            return self.write_failed(env, index, &failure);
        }
        message.effort.placed_segments.extend(segment);
        message.effort.is_acknowledged = message.missing_segment().is_none();
        message.enter(if message.effort.is_acknowledged {
            Stage::Looking
        } else {
            Stage::WriteDue
        });
    }

    fn write_failed(&mut self, env: &mut Env, index: usize, failure: &Failure) {
        let message = &mut self.tree[index];
        let custody = &mut message.header.custody;
        let is_refusal = matches!(failure.code, Code::Gone | Code::Permanent);
        if is_refusal && std::mem::take(&mut custody.may_rename) {
            // The server deleted this id when it began to regenerate, and will not have it back.
            message.header.server_id = Some(env.new_id());
            env.setback(Subject::Save, &self.id, Some(message.id()), failure);
            return message.enter(Stage::WriteDue);
        }
        self.count_failed_write(env, index, failure);
        let message = &mut self.tree[index];
        message.enter(match failure.code {
            Code::Gone => Stage::Resting,
            _ if message.may_write_unchecked(env) => Stage::WriteDue,
            _ => Stage::Looking,
        });
        // The write may have been committed all the same.
        message.effort.write_after_read = self.reading.request(env, Reach::Recent);
    }

    pub(super) fn count_failed_write(&mut self, env: &mut Env, index: usize, failure: &Failure) {
        let message = &mut self.tree[index];
        let custody = &mut message.header.custody;
        let may_pass = failure.may_pass() || failure.code == Code::NotStored;
        custody.reason = Some(failure.message.clone());
        custody.hold = match failure.code {
            Code::Auth => Some(Hold::UntilWake),
            _ if !may_pass => Some(Hold::UntilRetry),
            _ if env.spend_attempt(&mut custody.failures) => None,
            _ => Some(Hold::UntilWake),
        };
        if custody.hold.is_some() {
            return self.flag_unsaved(env, index, failure);
        }
        message.effort.write_at = env.backoff(custody.failures, Some(failure));
        env.notify(NoticeKind::Retrying, &self.id, Some(message.id()), Some(failure));
    }
}
