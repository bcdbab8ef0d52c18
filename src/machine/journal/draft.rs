//! While the journal fails, the thread passes between tabs as a draft: all of it, over the channel.
//!
//! A draft has a number, and the thread a receipt for it. A tab that has only had the thread as a
//! draft so knows whether a later copy has gone on from that, or lacks what it had.

use super::read::Findings;
use super::records::{CONTENT, GENERATION, HEADER, WORK};
use super::{Record, RecordKey};
use crate::content::Json;
use crate::machine::env::{Env, stable_hash};
use crate::machine::tabs::Change;
use crate::machine::thread::Thread;
use crate::machine::{Failure, Millis};

/// A draft of this many bytes is followed by the next one journal interval later than usual.
const BYTES_PER_INTERVAL: usize = 100_000;

impl Thread {
    /// Broadcasts a draft if the thread has changed since the last.
    pub(in crate::machine) fn share_draft(&mut self, env: &mut Env, is_urgent: bool) {
        self.journal.deltas_due = None;
        if !is_urgent && !env.reached(self.journal.next_draft) {
            return;
        }
        let fingerprint = |draft: &Change| stable_hash(Json::of(draft).text());
        let mut draft = self.gather_draft(env);
        let is_news = self.journal.last_draft != Some(fingerprint(&draft));
        if is_news && self.tabs.is_owner() && self.has_unwritten(env) {
            self.journal.draft = Some(self.inbox.receipts.add_draft(env));
            draft = self.gather_draft(env);
        }
        if is_news || is_urgent || std::mem::take(&mut self.journal.is_draft_wanted) {
            let bytes: usize = draft.put.iter().map(|record| record.json.len()).sum();
            let intervals = (1 + bytes / BYTES_PER_INTERVAL) as Millis;
            self.journal.next_draft =
                env.now.steady + intervals * env.config.settings.journal_interval_ms;
            self.journal.last_draft = Some(fingerprint(&draft));
            self.announce(env, draft);
        }
    }

    fn gather_draft(&mut self, env: &Env) -> Change {
        self.tree.number();
        self.advance_cursors();
        let record = |kind, id: &str, json: Json| Record::new(RecordKey::new(kind, id), 0, &json);
        let (mut put, mut unwritten) = (Vec::new(), Vec::new());
        for message in self.tree.iter() {
            put.push(record(HEADER, message.id(), Json::of(&message.header)));
            put.push(record(CONTENT, message.id(), Json::of(&*message.body)));
            if !message.is_at_rest_on_device() || message.device.edits > 0 {
                unwritten.push(message.id().to_owned());
            }
        }
        let mut work = self.work_now();
        work.summary = self.summary(env);
        put.push(record(WORK, "", Json::of(&work)));
        if let Some((generation, _)) = &self.journal.generation {
            put.push(record(GENERATION, "", Json::of(generation)));
        }
        let mut draft = self.change(self.keys_to_clear(), put);
        (draft.unwritten, draft.is_loaded) = (Some(unwritten), self.journal.is_loaded);
        draft.failure = self.journal.failure.as_ref().map(Failure::for_other_tabs);
        draft.doubted = self.journal.doubted.clone();
        draft
    }

    pub(super) fn follow_draft(&mut self, env: &mut Env, draft: &Change, unwritten: &[String]) {
        let findings = Findings::of(&draft.put, None, env.now);
        let number = findings.generation.as_ref().map_or(0, |(it, _)| it.number);
        let receipt = findings.work.as_ref().and_then(|work| work.receipts.latest());
        let is_later = !self.tabs.is_owner() && !self.inbox.receipts.include(receipt);
        let ours = self.journal.known_generation();
        let is_on_ours =
            self.journal.generation.as_ref().is_some_and(|(_, it)| draft.doubted.contains(it));
        let generation = if is_on_ours {
            ours
        } else if draft.is_loaded {
            number
        } else {
            -1
        };
        if generation < ours || (generation == ours && !is_later) {
            return;
        }
        let is_unwritten = draft.failure.is_some() || !unwritten.is_empty();
        self.mirror_turn_error(draft.error.as_ref());
        self.replace_copy(env, findings, Some(unwritten).filter(|_| is_unwritten));
        if self.refusal.is_none() {
            (self.journal.is_loaded, self.journal.is_stale) = (draft.is_loaded, false);
            self.journal.owners_failure = draft.failure.clone();
            self.journal.doubted = draft.doubted.clone();
            self.inbox.spent = draft.clear.clone();
        }
    }
}
