//! What a list of the device's threads says of each.

use serde::{Deserialize, Serialize};

use super::custody::Stage;
use super::env::Env;
use super::hooks::Callback;
use super::journal::{Summary, Work};
use super::message::Message;
use super::thread::Thread;
use super::{Millis, Record};
use crate::content::Role;

const OPENING_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listing {
    /// As set by `setTitle`, or else how its first prompt begins.
    pub title: String,
    /// When a turn was last asked for on this device, or else when it was first opened.
    pub updated_at: Millis,
    /// Whether it has work under way: a reply, a queued prompt, a save or a deletion.
    pub unsettled: bool,
    /// Whether it has a message that is not confirmed.
    pub unsaved: bool,
}

/// How a thread's first prompt begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    id: String,
    text: String,
}

impl Listing {
    fn of(summary: &Summary, title: Option<&String>) -> Option<Self> {
        (!summary.empty).then(|| Self {
            title: title
                .or(summary.opening.as_ref().map(|it| &it.text))
                .cloned()
                .unwrap_or_default(),
            // Early journals have only the time of the last use.
            updated_at: if summary.updated == 0 { summary.used } else { summary.updated },
            unsettled: summary.unsettled,
            unsaved: summary.unsaved,
        })
    }
}

impl Env {
    /// For a thread that is not in memory.
    pub fn list(&mut self, thread_id: &str, work: &Work) {
        if work.summary.backend == self.config.backend {
            let listing = Listing::of(&work.summary, work.title.as_ref()).filter(|_| !work.deleted);
            self.call_back(thread_id, Callback::Listed(listing));
        }
    }

    pub fn list_written(&mut self, thread_id: &str, records: &[Record]) {
        let work = records.iter().find(|record| record.key.is_work()).and_then(Record::parse);
        work.inspect(|work| self.list(thread_id, work));
    }
}

impl Thread {
    pub(super) fn summary(&self, env: &Env) -> Summary {
        let known = &self.journal.work().summary;
        let is_prompt = |it: &&Message| it.body.role == Role::User && it.is_visible();
        let opening = || {
            let first = self.tree.iter().find(is_prompt)?;
            let text = first.body.text().trim().chars().take(OPENING_CHARS).collect();
            Some(Opening { id: first.id().to_owned(), text })
        };
        // The first prompt may have been trimmed, or be on an older page.
        let has_beginning =
            self.reading.is_whole || self.is_revoked || !env.config.facts.has_store();
        let is_out_of_sight =
            |it: &Opening| !has_beginning && !self.tree.iter().any(|other| other.is_called(&it.id));
        let opening = known.opening.clone().filter(is_out_of_sight).or_else(opening);
        let has_content =
            opening.is_some() || self.title.is_some() || self.tree.last_visible().is_some();
        let updated = self.updated.max(known.updated);
        Summary {
            backend: if self.is_foreign(env) { &known.backend } else { &env.config.backend }
                .clone(),
            unsettled: self.is_unsettled(),
            unsaved: self.tree.awake().iter().any(Message::is_unsaved),
            only_here: Some(self.has_any_only_here()),
            lacks_start: self.is_trimmed() || self.lacks_start(),
            spare: self.journal.spare,
            used: self.last_used(),
            updated: if updated == 0 { self.last_used() } else { updated },
            empty: self.is_deleted || !has_content,
            opening: opening.filter(|_| !self.is_deleted),
        }
    }

    pub(super) fn advance_listing(&mut self, env: &mut Env) {
        if self.is_temporary
            || self.refusal.is_some()
            || !self.journal.is_out_of_the_way()
            || !self.is_ours_to_work(env)
        {
            return;
        }
        let mut summary = self.summary(env);
        // Where the device is the store, it cannot record that it has failed.
        summary.unsaved |= self.journal.has_failed()
            && self
                .tree
                .awake()
                .iter()
                .any(|it| it.stage() == Stage::OnDevice && !it.is_journaled());
        let listing = Listing::of(&summary, self.title.as_ref());
        if self.listed.as_ref() != Some(&listing) {
            self.listed = Some(listing.clone());
            env.call_back(&self.id, Callback::Listed(listing));
        }
    }
}
