//! Merging what the journal holds into the thread.
//!
//! One merge serves the first load, a load that ends late, another tab's write, and our own write
//! being refused. Whatever this tab has changed and not yet written stays, to go with its next write.

use std::collections::BinaryHeap;

use super::blend::Text;
use super::pieces::join;
use super::read::{Entry, Findings};
use super::records::{Generation, Work};
use crate::content::{Places, UiMessage, contains, is_within};
use crate::machine::custody::{Custody, Stage};
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin, Place};
use crate::machine::reading::Reach;
use crate::machine::thread::{Source, Thread};
use crate::machine::turn::Turn;
use crate::machine::{Code, Failure, Outcome};

impl Thread {
    pub(super) fn merge(&mut self, env: &mut Env, mut findings: Findings) {
        if let Some(work) = &findings.work
            && self.is_open
            && work.is_foreign(&env.config.backend)
        {
            return self.refuse_as_foreign(env, &work.summary.backend);
        }
        let (is_whole, was_served) = (findings.removed.is_none(), self.is_served());
        let had_unsent = self.has_unsent();
        let founded = |it: &Option<(Generation, String)>| it.as_ref().map(|(it, _)| it.founded);
        let is_unbroken = founded(&self.journal.generation) == founded(&findings.generation);
        self.journal.generation = findings.generation.take();
        let work = findings.work.take().or(is_whole.then(Default::default));
        let base = work.map(|work| std::mem::replace(&mut self.journal.work, work));
        self.journal.spare = self.journal.work.summary.spare;
        self.lease_changed(env, was_served);
        // An empty journal has ended nothing.
        let base =
            base.map(|base| self.journal.generation.as_ref().map_or(Work::default(), |_| base));
        if let Some(base) = &base {
            self.merge_deletion(env, base, !self.journal.is_loaded);
        }
        self.forget_missing(&findings, is_unbroken);
        let mended = self.merge_entries(env, findings.entries);
        self.put_in_order(env);
        if let Some(base) = base {
            let theirs = &self.journal.work;
            let errands = theirs.errands.clone();
            let turns = theirs.turns.iter().filter_map(Turn::recorded).collect();
            let revoked = Some(theirs.revoked).filter(|it| *it != base.revoked);
            if theirs.title != base.title {
                self.title.clone_from(&theirs.title);
            }
            self.merge_errands(env, &base.errands, errands);
            self.merge_turns(env, &base.turns, turns);
            // A read of our own may be newer than what a first load says.
            let is_outdated = !self.journal.is_loaded && self.reading.has_succeeded(1);
            self.is_revoked = revoked.filter(|_| !is_outdated).unwrap_or(self.is_revoked);
            if revoked == Some(true) && self.is_revoked {
                let denial =
                    Failure::new(Code::Auth, "The server no longer lets this thread be read.");
                self.revoke(env, &denial);
            }
        }
        self.align_turns(env);
        self.align_versions(env);
        for id in mended {
            self.tree.index_of(&id).inspect(|index| self.promote_if_still_wanted(*index));
        }
        self.untangle_versions();
        if had_unsent && !self.has_unsent() {
            self.clear_error(Source::Turn);
        }
        if is_whole {
            self.note_unreadable(env, findings.unreadable);
        }
        if self.is_deleted
            && !(self.tree.is_empty() && self.turns.is_empty() && self.title.is_none())
        {
            self.empty(env);
        }
    }

    fn has_unsent(&self) -> bool {
        self.tree.iter().any(|message| message.header.unsent.is_some())
    }

    /// `is_unbroken` says that the journal has not been emptied since this tab last saw it.
    fn forget_missing(&mut self, findings: &Findings, is_unbroken: bool) {
        let is_emptied = self.journal.generation.is_none();
        self.tree.retain_mut(|message| {
            if !message.device.exists() || !findings.lacks(message.id()) {
                return true;
            }
            // Another tab saw it confirmed and trimmed it, so our copy is only out of date.
            let has_news = !message.is_journaled() || message.is_ahead();
            let mut is_stale = is_unbroken && !has_news && !message.is_confirmed();
            // A whole reply stays on screen, and the next read confirms it here too.
            let is_whole = message.is_reply() && message.header.outcome == Outcome::Complete;
            if is_stale && is_whole && message.is_on_line() {
                message.header.custody.offered = true;
                message.enter(Stage::Looking);
                is_stale = false;
            }
            message.journal_anew();
            message.device.is_trimmed = !is_emptied && message.is_confirmed();
            is_emptied || !(is_stale || message.is_placeholder())
        });
    }

    /// Returns the regenerations that one tab gave up, and the other heard to their end.
    fn merge_entries(&mut self, env: &mut Env, entries: Vec<(String, Entry)>) -> Vec<String> {
        let mut mended = Vec::new();
        let index_of: Places = self.tree.iter().map(Message::id).collect();
        for (id, entry) in entries {
            match index_of.get(&id) {
                Some(index) => {
                    let is_fed = self.is_receiving(&id);
                    let ours = self.tree[index].only_copy();
                    let header = &self.tree[index].header;
                    let is_mended = entry
                        .header
                        .as_ref()
                        .is_some_and(|it| mends(header, it) || mends(it, header));
                    if self.tree[index].blend(env, entry, is_fed) == Text::Theirs && is_fed {
                        self.resynchronise(env, &id);
                    }
                    let rival = ours.and_then(|ours| self.tree[index].rival(env, ours));
                    self.tree.extend(rival);
                    let merged = &self.tree[index].header;
                    if is_mended && merged.is_aside() && merged.outcome == Outcome::Complete {
                        mended.push(id);
                    }
                }
                // A message that we are about to remove must not come back meanwhile.
                None if self.tree.dropped.contains(&id) && entry.is_blank() => {}
                None => {
                    self.tree.dropped.retain(|dropped| *dropped != id);
                    let Some(mut message) = entry.into_message(env) else { continue };
                    // Otherwise this is done on taking over.
                    if self.tabs.is_working {
                        message.restore_custody(env);
                    }
                    self.tree.push(message);
                }
            }
        }
        self.drop_twins(env);
        mended
    }

    /// Drops what we have read or heard and the journal lacks, where the journal may hold the same
    /// message under another id.
    fn drop_twins(&mut self, env: &mut Env) {
        let is_spare = |it: &Message| {
            !it.device.exists()
                && (it.header.origin != Origin::Own || it.is_confirmed() || it.is_reply())
        };
        if !self.tree.iter().any(is_spare) {
            return;
        }
        let held = || {
            (0..self.tree.len()).filter(|it| {
                self.tree[*it].device.exists() && self.tree[*it].header.place != Place::Missing
            })
        };
        let mut row_ids = Places::default();
        held().for_each(|it| row_ids.set(self.tree[it].store_id(), it));
        let held: Vec<usize> = held().collect();
        let mut twins = Vec::new();
        for index in 0..self.tree.len() {
            let spare = &self.tree[index];
            // Some servers give a regenerated reply the id of the one before.
            let is_replaced =
                |it: usize| spare.header.replaces.iter().any(|id| id == self.tree[it].id());
            let by_id =
                row_ids.get(spare.store_id()).filter(|it| spare.is_on_line() && !is_replaced(*it));
            let by_text = || held.iter().copied().find(|it| spare.may_be_copy_of(&self.tree[*it]));
            let twin = is_spare(spare).then(|| by_id.or_else(by_text)).flatten();
            // A prompt has one id in every tab, so the other has only the same words as this one's row.
            let is_own_prompt = |it: &Message| !it.is_reply() && it.header.origin == Origin::Own;
            let is_lookalike = |it: &usize| {
                let other = &self.tree[*it];
                is_own_prompt(spare) && is_own_prompt(other) && !other.is_edit() && !spare.is_edit()
            };
            if let Some(other) = twin.filter(is_lookalike) {
                self.tree[other].header.server_id = None;
                self.tree[other].restart_custody();
                twins.push(false);
                continue;
            }
            twins.push(twin.is_some());
            if let Some(twin) = twin {
                let (content, header) = ((*spare.body).clone(), spare.header.clone());
                let (old, new) = (content.id.clone(), self.tree[twin].id().to_owned());
                self.tree.redirect(&old, Some(&new));
                if self.tree[twin].inherit(content, header) {
                    self.resynchronise(env, &new);
                    let heir = &self.tree[twin];
                    let stands =
                        matches!(heir.header.outcome, Outcome::Streaming | Outcome::Complete);
                    if stands && heir.is_on_line() {
                        self.supersede(twin);
                    }
                }
            }
        }
        if twins.contains(&true) {
            let mut twins = twins.into_iter();
            self.tree.retain(|_| twins.next() != Some(true));
            self.reading.request(env, Reach::Recent);
        }
    }

    /// The journal's order, with our new messages after what they followed, or else last.
    ///
    /// A heap, because the standard library's sorts would add kilobytes to the download.
    fn put_in_order(&mut self, env: &Env) {
        let place_of =
            |message: &Message| message.header.position.filter(|_| message.device.exists());
        let is_old = |message: &Message| message.shown.is_some() && place_of(message).is_some();
        let last_old = self.tree.iter().rposition(is_old);
        // Each tab has rows that the other lacks, and none in common to say which come first.
        let has_rows = |is_held: bool| {
            let is_row =
                |it: &&Message| it.is_confirmed() && it.is_on_line() && !it.device.is_trimmed;
            self.tree.iter().filter(is_row).any(|it| it.device.exists() == is_held)
        };
        if last_old.is_none() && has_rows(true) && has_rows(false) {
            self.reading.request(env, Reach::Whole);
        }
        let (mut ceilings, mut ceiling) = (Vec::new(), Some(i64::MAX));
        for message in self.tree.iter().rev() {
            if message.is_confirmed() && is_old(message) {
                ceiling = place_of(message);
            }
            ceilings.push(ceiling);
        }
        let (mut order, mut previous, mut floor) = (BinaryHeap::new(), None, None);
        for index in 0..self.tree.len() {
            let (before, [message, ..]) = self.tree.split_at_mut(index) else { break };
            message.header.position = place_of(message);
            // A reply that has just been given the server's id is new only to the journal.
            let follows_prompt = message.is_reply()
                && before.last().map(Message::id) == message.header.parent.as_deref();
            let trailing = (Some(index) > last_old && !follows_prompt).then_some(i64::MAX);
            let ceiling = ceilings.pop().flatten();
            let place = match message.header.position {
                // A trimmed copy stays between the rows that the store has put it between.
                None if message.device.is_trimmed => previous.min(ceiling).max(floor),
                position => position.or(trailing).or(previous),
            };
            // A tab that has only the newest rows cannot tell where an old tombstone belongs.
            previous = if message.is_on_line() { place } else { previous };
            let is_row = matches!(message.header.place, Place::Line | Place::Missing);
            floor = if message.is_confirmed() && is_row { place } else { floor };
            order.push((place, index));
        }
        let mut slots: Vec<Option<Message>> =
            self.tree.split_off(0).into_iter().map(Some).collect();
        let order = order.into_sorted_vec().into_iter();
        self.tree.extend(order.filter_map(|(_, index)| slots[index].take()));
    }

    fn note_unreadable(&mut self, env: &mut Env, unreadable: Vec<(String, bool)>) {
        if unreadable.len() > self.journal.unreadable.len() {
            let problem = "Some of this thread's records on the device are damaged, or from a \
                           later version of replykeep. They are left as they are.";
            self.report(env, Source::Command, Failure::new(Code::Storage, problem));
        }
        self.journal.unreadable = unreadable;
    }
}

/// Whether one account has whole, and on the line, what the other has given up.
fn mends(whole: &Header, other: &Header) -> bool {
    (whole.outcome, &whole.place, other.outcome)
        == (Outcome::Complete, &Place::Line, Outcome::Interrupted)
}

impl Message {
    /// Its content, if it is a whole reply that only this tab has.
    fn only_copy(&self) -> Option<UiMessage> {
        let is_whole = self.is_reply() && self.header.outcome == Outcome::Complete;
        (is_whole && self.is_visible() && !self.is_confirmed() && !self.is_journaled())
            .then(|| (*self.body).clone())
    }

    /// A new message for `ours`, if another tab has put a different reply under this one's id.
    fn rival(&self, env: &mut Env, mut ours: UiMessage) -> Option<Message> {
        // A row that shares no id with it may have been taken for it by a tab that had no text.
        let is_edit = self.is_confirmed() && self.store_id() == self.id();
        let is_settled = is_edit || self.stage() == Stage::Released;
        if is_settled || contains(&self.body.squeezed(), &ours.squeezed()) {
            return None;
        }
        ours.id = env.new_id();
        let parent = self.header.parent.clone();
        Some(Message::new(ours, Header { parent, is_requested: true, ..Header::default() }))
    }

    /// Takes from a twin any removal, end or text that this lacks. True if there was any.
    fn inherit(&mut self, content: UiMessage, mut twin: Header) -> bool {
        let joined = join((&self.body, &self.header), (&content, &twin));
        let (content, piece) = joined.unwrap_or((content, twin.piece));
        let (our_text, their_text) = (self.body.squeezed(), content.squeezed());
        let has_more = their_text.len() > our_text.len() && is_within(&our_text, &their_text);
        let ours = &mut self.header;
        if ours.replaces.is_empty() {
            ours.replaces.clone_from(&twin.replaces);
        }
        ours.replaces.retain(|id| *id != self.body.id);
        if ours.custody.stage != Stage::Released {
            ours.tools.take_runs(&mut twin.tools);
        }
        let is_cut = match ours.outcome {
            Outcome::Streaming | Outcome::Interrupted => true,
            // To stop a regeneration is to ask for the version before it.
            Outcome::Stopped | Outcome::Failed => has_more && ours.replaces.is_empty(),
            Outcome::Complete | Outcome::Withheld => false,
        };
        let may_gain =
            is_cut && twin.origin != Origin::Store && ours.custody.stage != Stage::Released;
        let inherits = twin.custody.stage == Stage::Released
            || (may_gain && twin.outcome == Outcome::Complete);
        if twin.origin < ours.origin && (inherits || ours.origin == Origin::Watched) {
            ours.origin = twin.origin;
        }
        if inherits {
            self.body.replace(content);
            let written = ours.custody.written || twin.custody.written;
            (ours.outcome, ours.custody) = (twin.outcome, Custody { written, ..twin.custody });
            (ours.place, ours.trace, ours.segments) = (twin.place, twin.trace, twin.segments);
            ours.server_id = ours.server_id.take().or(twin.server_id);
        } else if may_gain && has_more {
            ours.pushes = ours.pushes.max(twin.pushes);
            ours.piece = piece;
            ours.origin = if ours.origin == Origin::Store { twin.origin } else { ours.origin };
            self.body.replace(content);
            if !self.is_streaming() {
                self.restart_custody();
                self.close_parts();
            }
        }
        inherits || (may_gain && has_more)
    }

    fn may_be_copy_of(&self, other: &Message) -> bool {
        let (ours, theirs) = (&self.header, &other.header);
        let is_part_of = |part: &Message, whole: &Message| {
            let text = part.body.squeezed();
            !text.is_empty() && whole.body.squeezed().starts_with(&text)
        };
        let is_nameless = ours.origin == Origin::Own && ours.server_id.is_none();
        // The store has both, so the next read would only bring this one back.
        let are_two_rows = self.device.is_trimmed && other.is_confirmed();
        if self.body.role != other.body.role || are_two_rows {
            false
        } else if ours.turn_key.is_some() && theirs.turn_key.is_some() {
            // Until the other has caught up, our own turn knows more.
            ours.turn_key == theirs.turn_key
                && (!is_nameless || self.stage() == Stage::Released || is_part_of(self, other))
        } else if ours.origin == Origin::Store {
            // A server may stream one id and store another.
            let is_in_place = other.is_reply() && theirs.parent == ours.parent;
            let is_unplaced = (theirs.server_id.is_none() || is_in_place) && !other.is_confirmed();
            is_unplaced && !self.device.is_trimmed && is_part_of(other, self)
        } else {
            // Another tab gave its turn up, and then read its row.
            let is_in_place = theirs.parent == ours.parent && ours.replaces.is_empty();
            is_nameless && theirs.origin == Origin::Store && is_in_place && is_part_of(self, other)
        }
    }
}

impl Entry {
    fn is_blank(&self) -> bool {
        let is_tombstone =
            self.header.as_ref().is_some_and(|it| it.custody.stage == Stage::Released);
        !is_tombstone
            && self.edits.is_empty()
            && self.content.as_ref().is_none_or(|it| it.is_blank())
    }

    /// Text whose header is damaged is still shown, as unsaved.
    pub(super) fn into_message(self, env: &Env) -> Option<Message> {
        let mut message = Message::new(self.content?, Header::default());
        self.edits.into_iter().for_each(|edit| message.body.redo(edit));
        message.body.unjournaled = Default::default();
        (message.device.edits, message.device.bytes) = (self.sequence?, self.bytes);
        message.device.header.clone_from(&self.header);
        match self.header {
            Some(header) => message.header = header,
            None if message.body.is_blank() || !self.is_damaged => return None,
            None => {
                let is_cut = message.body.parts.iter().any(|part| part.is_streaming());
                let header = &mut message.header;
                header.outcome = if is_cut { Outcome::Interrupted } else { Outcome::Complete };
                header.is_requested = true;
                header.custody = Custody::in_doubt(env);
                message.close_parts();
            }
        }
        Some(message)
    }
}
