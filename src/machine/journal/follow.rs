//! Making this tab's copy of the thread that of another tab.
//!
//! A mirror that has changed nothing applies the owner's writes as it hears of them. Any other tab
//! replaces its copy whole, from the journal or from a draft. Nothing is merged: what only this tab
//! had goes to the inbox first, and the inbox is then run on the new copy.

use super::read::{Entry, Findings};
use super::records::{Generation, Work};
use crate::content::Places;
use crate::machine::custody::{Effort, Stage};
use crate::machine::env::Env;
use crate::machine::errands::Task;
use crate::machine::message::{Header, Message};
use crate::machine::thread::{Source, Thread};
use crate::machine::turn::Turn;
use crate::machine::{Code, Failure};

/// Why another copy of the thread may lack a message that this one has.
#[derive(Clone, Copy)]
struct Lack {
    /// The thread has been deleted, or the server has denied it.
    is_erased: bool,
    is_trimmed: bool,
    /// What this tab never wrote is in the inbox, and will be put in again from there.
    is_posted: bool,
    /// The inbox has entries, whose messages the other copy has yet to get.
    has_entries: bool,
}

impl Thread {
    /// Whether its copy has anything that is not the owner's.
    pub(in crate::machine) fn is_ahead(&self, env: &Env) -> bool {
        let has_news = !self.inbox.is_empty() || self.has_stream() || self.inbox.has_streamed;
        !self.tabs.is_owner() && (has_news || (!self.journal.is_draft() && self.has_unwritten(env)))
    }

    /// Applies the write that follows this copy.
    pub(super) fn follow_write(&mut self, env: &mut Env, mut findings: Findings) {
        let work = findings.work.take();
        let removed = findings.removed.take().unwrap_or_default();
        let count = self.tree.len();
        for (id, entry) in findings.entries {
            match self.tree.iter().rposition(|it| it.id() == id) {
                Some(index) => self.tree[index].take_entry(entry),
                None => self.tree.extend(entry.into_message(env)),
            }
        }
        if !removed.is_empty()
            || (self.tree.len() > count && self.tree.awake().iter().any(|it| it.device.is_trimmed))
        {
            let lack = self.explain_lack(work.as_ref().unwrap_or(&self.journal.work));
            self.drop_unlisted(lack, &|it| {
                !it.device.is_trimmed && !removed.iter().any(|id| id == it.id())
            });
        }
        self.tree.put_in_order();
        self.journal.generation = findings.generation;
        work.into_iter().for_each(|work| self.take_work(env, work));
        self.prune_pushes();
        self.owner_wrote(env);
    }

    /// Takes the whole thread in place of this copy. `unwritten` is given for a draft.
    pub(super) fn replace_copy(
        &mut self,
        env: &mut Env,
        mut findings: Findings,
        unwritten: Option<&[String]>,
    ) {
        let work = findings.work.take().unwrap_or_default();
        if self.is_open && work.is_foreign(&env.config.backend) {
            return self.refuse_as_foreign(env, &work.summary.backend);
        }
        let founded = |it: &Option<(Generation, String)>| it.as_ref().map(|(it, _)| it.founded);
        let was_emptied = self.journal.is_loaded
            && !self.tree.is_empty()
            && founded(&self.journal.generation) != founded(&findings.generation);
        let had_news = self.tabs.is_owner();
        if had_news {
            self.resign(env);
        }
        if was_emptied || !(had_news || work.receipts.include(self.journal.draft().as_ref())) {
            self.post_leftovers(env, was_emptied);
        }
        self.post_streamed(env);
        let receptions = self.take_receptions();
        self.replace_messages(env, findings.entries, self.explain_lack(&work), unwritten);
        self.journal.generation = findings.generation;
        (self.journal.is_fresh, self.journal.doubted, self.journal.owners_failure) =
            (true, Vec::new(), None);
        self.journal.draft = unwritten.and(work.receipts.latest().cloned());
        self.take_work(env, work);
        self.prune_pushes();
        self.inbox.receive_stored(env, &findings.inbox);
        self.note_unreadable(env, findings.unreadable);
        self.run_entries(env);
        receptions.into_iter().for_each(|it| self.resume_reception(env, it));
        self.owner_wrote(env);
    }

    fn explain_lack(&self, work: &Work) -> Lack {
        Lack {
            is_erased: work.revoked || work.deletions.count() > self.deletions.count(),
            is_trimmed: work.summary.lacks_start,
            is_posted: self.inbox.beyond(&work.receipts).any(|it| it.has_leftovers()),
            has_entries: self.inbox.beyond(&work.receipts).next().is_some(),
        }
    }

    fn replace_messages(
        &mut self,
        env: &Env,
        entries: Vec<(String, Entry)>,
        lack: Lack,
        unwritten: Option<&[String]>,
    ) {
        let index_of: Places = self.tree.iter().map(Message::id).collect();
        let listed: Places = entries.iter().map(|(id, _)| id.as_str()).collect();
        let unwritten: Places = unwritten.into_iter().flatten().map(String::as_str).collect();
        let mut messages = Vec::new();
        for mut message in entries.into_iter().filter_map(|(_, entry)| entry.into_message(env)) {
            if unwritten.get(message.id()).is_some() {
                message.journal_anew();
                message.device.is_in_doubt = true;
            }
            match index_of.get(message.id()) {
                Some(index) => self.tree[index].become_like(message),
                None => messages.push(message),
            }
        }
        self.tree.extend(messages);
        self.drop_unlisted(lack, &|it| listed.get(it.id()).is_some());
        self.tree.dropped.clear();
        self.tree.put_in_order();
    }

    /// Removes the messages that the thread no longer has, but for rows that it may have trimmed.
    fn drop_unlisted(&mut self, lack: Lack, is_listed: &dyn Fn(&Message) -> bool) {
        let mut rows = Places::default();
        for message in self.tree.iter().filter(|it| is_listed(it)) {
            names(message).for_each(|name| rows.set(name, 0));
        }
        // Another tab has read the row again, and made a message of its own of it.
        let copies = self.tree.iter().filter(|it| is_listed(it) && it.is_borrowed());
        let copies: Vec<String> = copies.map(|it| it.body.text()).collect();
        let mut previous = None;
        self.tree.retain_mut(|message| {
            if is_listed(message) {
                previous = message.header.position.filter(|_| message.is_on_line()).or(previous);
                return true;
            }
            // Only what is confirmed is trimmed, whether or not this tab has heard of that.
            let has_ended = !message.is_streaming();
            let was_known =
                message.device.exists() || message.device.is_in_doubt || !lack.has_entries;
            let was_confirmed_since = lack.is_trimmed && has_ended && was_known;
            let stays = (message.is_confirmed() || was_confirmed_since)
                && message.is_visible()
                && names(message).all(|name| rows.get(name).is_none())
                && (message.header.server_id.is_some() || !copies.contains(&message.body.text()))
                && !(lack.is_erased || (lack.is_posted && message.is_unwritten()));
            message.journal_anew();
            // That is a guess, so no row may take the place of its text unnoticed.
            message.header.custody.is_matched_by_place |= !message.is_confirmed();
            (message.header.custody.stage, message.header.position) = (Stage::Confirmed, previous);
            (message.header.unsent, message.device.is_trimmed) = (None, true);
            stays
        });
    }

    fn take_work(&mut self, env: &mut Env, work: Work) {
        let (was_running, was_served) = (self.is_running(), self.is_served());
        if work.deletions.count() > self.deletions.count() || (work.revoked && !self.is_revoked) {
            self.reading.forget_rows();
            (self.reading.metadata, self.error) = (None, None);
        }
        if work.summary.lacks_start {
            self.reading.note_older_rows();
        }
        self.turns.clear();
        self.turns.extend(work.turns.iter().filter_map(Turn::recorded).map(|it| it.restored(env)));
        self.errands = work.errands.clone();
        for errand in &mut self.errands {
            errand.since.rebase(env.now);
            // A turn that was stopped before its first word leaves no other trace.
            if let Task::Cancel { turn_key: Some(key), .. } = &errand.task {
                self.pushes.remember_ended(key.clone());
            }
        }
        (self.is_deleted, self.is_revoked) = (work.deleted, work.revoked);
        (self.deletions, self.title) = (work.deletions.clone(), work.title.clone());
        self.take_receipts(env, work.receipts.clone());
        self.journal.spare = work.summary.spare;
        self.journal.work = work;
        if !was_running && self.is_running() {
            self.clear_error(Source::Turn);
        }
        // The owner has finished with these, though their turn may have left no message.
        if was_served && !self.is_served() && !self.is_running() {
            self.pushes.forget_held();
        }
    }

    /// The browser has emptied the journal, which is to be filled again from this copy.
    pub(super) fn refill_journal(&mut self) {
        self.tree.iter_mut().for_each(Message::journal_anew);
        (self.journal.generation, self.journal.work) = Default::default();
        self.tabs.want();
    }

    pub(super) fn note_unreadable(&mut self, env: &mut Env, unreadable: Vec<(String, bool)>) {
        if unreadable.len() > self.journal.unreadable.len() {
            let problem = "Some of this thread's records on the device are damaged, or from a \
                           later version of replykeep. They are left as they are.";
            self.report(env, Source::Command, Failure::new(Code::Storage, problem));
        }
        self.journal.unreadable = unreadable;
    }
}

/// Whatever tells it from other messages, but for its id on this device.
fn names(message: &Message) -> impl Iterator<Item = &str> {
    let Header { steps, turn_id, .. } = &message.header;
    steps.iter().chain(turn_id).map(String::as_str).chain([message.store_id()])
}

impl Message {
    fn take_header(&mut self, header: Header) {
        if header.tools.round != self.header.tools.round {
            self.data_told = 0;
        }
        // What this tab had found out was about another state, but for which rows there are.
        if header != self.header {
            let is_same_row =
                header.server_id == self.header.server_id && header.place == self.header.place;
            let rows = std::mem::take(&mut self.effort.rows).into_iter().filter(|_| is_same_row);
            self.effort = Effort::default();
            self.effort.rows = rows.collect();
        }
        self.header = header;
    }

    fn become_like(&mut self, other: Self) {
        self.take_header(other.header);
        self.body.replace((*other.body).clone());
        (self.body.unjournaled, self.device) = (other.body.unjournaled, other.device);
    }

    fn take_entry(&mut self, entry: Entry) {
        if let Some(header) = entry.header {
            (self.device.header, self.device.is_trimmed) = (Some(header.clone()), false);
            self.take_header(header);
        }
        if let Some(content) = entry.content {
            self.body.replace(content);
            self.device.bytes = 0;
        }
        entry.edits.into_iter().for_each(|edit| self.body.redo(edit));
        self.device.edits = entry.sequence.unwrap_or(self.device.edits);
        self.device.bytes += entry.bytes;
        self.body.unjournaled = Default::default();
    }
}
