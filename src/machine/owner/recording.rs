//! The thread's work and its summary, as the journal records them and as another tab takes them up.

use super::parts::Owner;
use crate::content::{Role, first_characters};
use crate::machine::env::Env;
use crate::machine::journal::{
    FirstPrompt, Receipts, ThreadSummary, Work, has_any_only_here, is_trimmed,
};
use crate::machine::model::{Conversation, Message, Save, device};
use crate::machine::protocol::{Listing, Millis, Operation};
use crate::machine::thread::Task;

const FIRST_PROMPT_CHARS: usize = 80;

impl Owner {
    /// The work as it is, with the owning tab and the summary as last written.
    pub fn work(&self, receipts: &Receipts) -> Box<Work> {
        let (access, known) = (&self.thread.access, self.journal.work());
        Box::new(Work {
            turns: self.turns.records(),
            pending: self.thread.pending.all().to_vec(),
            deleted: access.is_deleted(),
            deletions: access.deletions().clone(),
            revoked: access.is_revoked(),
            title: self.title.clone(),
            metadata: self
                .thread
                .coverage
                .metadata()
                .filter(|_| has_kept_message(&self.thread.messages))
                .cloned(),
            owner: known.owner,
            receipts: receipts.clone(),
            summary: known.summary.clone(),
        })
    }

    /// Takes another tab's work in place of this.
    pub fn take_work(&mut self, env: &Env, work: &Work) {
        let (thread, was_running) = (&mut self.thread, self.turns.is_running());
        if work.deletions.count() > thread.access.deletions().count()
            || (work.revoked && !thread.access.is_revoked())
        {
            thread.coverage.forget_rows();
            thread.coverage.set_metadata(None);
            thread.error.clear_any();
        }
        if work.summary.lacks_start {
            thread.coverage.note_older_rows();
        }
        self.turns.replace(env, &work.turns);
        thread.pending.replace(env, &work.pending);
        for pending in &work.pending {
            // A turn that was stopped before its first word leaves no other trace.
            if let Task::Cancel { turn_key, .. } = pending.task() {
                thread.past_turns.remember_ended(turn_key.as_ref());
            }
        }
        thread.access.replace(work.deleted, work.revoked, &work.deletions);
        // The device drops it with the last message, which is still on screen here.
        if work.metadata.is_some() || has_kept_message(&thread.messages) {
            thread.coverage.set_metadata(work.metadata.clone());
        }
        self.title = work.title.clone();
        if !was_running && self.turns.is_running() {
            thread.error.clear(Operation::Turn);
        }
    }

    /// `used` is when the thread last had a command, on the wall clock.
    pub fn summary(&self, env: &Env, used: Millis) -> ThreadSummary {
        let (thread, known) = (&self.thread, &self.journal.work().summary);
        let (messages, is_deleted) = (&thread.messages, thread.access.is_deleted());
        let in_memory = || {
            let first = messages
                .iter()
                .find(|message| message.body().role == Role::User && message.is_visible())?;
            let text = first_characters(first.body().text().trim(), FIRST_PROMPT_CHARS).to_owned();
            Some(FirstPrompt { id: first.id().clone(), text })
        };
        // The first prompt may have been trimmed, and a read that lacks it proves nothing.
        let has_beginning = thread.access.is_revoked() || !env.policy().has_store;
        let is_out_of_sight = |first: &FirstPrompt| {
            !has_beginning && !messages.iter().any(|message| message.is_called(&first.id))
        };
        let first_prompt = known.first_prompt.clone().filter(is_out_of_sight).or_else(in_memory);
        let is_bare = is_deleted || (self.is_dropped && !has_kept_message(messages));
        let has_text = !is_bare && (first_prompt.is_some() || messages.last_visible().is_some());
        let updated = self.updated.max(known.updated);
        ThreadSummary {
            backend: if self.journal.is_foreign(env) { &known.backend } else { env.backend() }
                .to_owned(),
            unsettled: self.is_unsettled(),
            unsaved: messages.awake().iter().any(Message::is_unsaved),
            only_here: Some(has_any_only_here(messages)),
            lacks_start: is_trimmed(messages) || self.lacks_start(),
            evictable_bytes: self.journal.evictable_bytes(),
            used,
            updated: if updated == 0 { used } else { updated },
            empty: is_deleted || !(has_text || self.title.is_some()),
            first_prompt: first_prompt.filter(|_| !is_bare),
        }
    }

    /// What a list of the device's threads says of this one.
    pub fn listing(&self, env: &Env, used: Millis) -> Option<Listing> {
        let mut summary = self.summary(env, used);
        // Where the device is the store, it cannot record that it has failed.
        let is_unkept =
            |message: &Message| message.save() == Save::OnDevice && !device::has_content(message);
        summary.unsaved |=
            self.journal.has_failed() && self.thread.messages.awake().iter().any(is_unkept);
        listing_of(&summary, self.title.as_ref())
    }
}

/// Trimming takes the oldest first, so the last message tells.
fn has_kept_message(messages: &Conversation) -> bool {
    messages.last_visible().is_some_and(|last| !last.device().is_trimmed)
}

pub fn listing_of(summary: &ThreadSummary, title: Option<&String>) -> Option<Listing> {
    (!summary.empty).then(|| Listing {
        title: title
            .or(summary.first_prompt.as_ref().map(|first| &first.text))
            .cloned()
            .unwrap_or_default(),
        // Early journals have only the time of the last use.
        updated_at: if summary.updated == 0 { summary.used } else { summary.updated },
        unsettled: summary.unsettled,
        unsaved: summary.unsaved,
    })
}
