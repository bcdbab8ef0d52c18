//! What a tab has and the journal lacks, when it finds that the thread has gone on without it.
//!
//! This is all the merging that there is, and it goes one way. The thread gains the messages that
//! it lacks. A reply that it has is extended if ours continues it, and otherwise ours becomes
//! another version. Texts are never spliced, and only the user's word removes anything.

use serde::{Deserialize, Serialize};

use crate::content::{Json, UiMessage, is_subsequence};
use crate::machine::custody::Stage;
use crate::machine::env::{Env, id_for};
use crate::machine::journal::Work;
use crate::machine::message::{Header, Message, Origin, Place};
use crate::machine::rows::Row;
use crate::machine::thread::Thread;
use crate::machine::tools::call_progress;
use crate::machine::turn::Turn;
use crate::machine::{ExportedMessage, Outcome, TabId};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Leftovers {
    messages: Vec<ExportedMessage>,
    /// Its turns, and whatever else of its work was new.
    work: Work,
    /// Whether it had read the journal, and so knew of the deletions in it.
    is_loaded: bool,
    /// Whether they are from before the journal was emptied, and so older than what it has now.
    are_older: bool,
}

impl Thread {
    /// `are_older` says that the journal has been emptied, and so may lack any of the thread.
    pub(in crate::machine) fn post_leftovers(&mut self, env: &mut Env, are_older: bool) {
        let (known, mut work) = (self.journal.work(), self.work_now());
        work.errands.retain(|errand| known.errands.iter().all(|it| it.task != errand.task));
        work.title.take_if(|_| self.title == known.title && !are_older);
        self.post(env, work, are_older, &|it| are_older || it.is_unwritten());
    }

    /// For a tab that still has a stream open, having lost the thread.
    pub(in crate::machine) fn post_streamed(&mut self, env: &mut Env) {
        if std::mem::take(&mut self.inbox.has_streamed) {
            let mut work = self.work_now();
            (work.title, work.errands) = (None, Vec::new());
            self.post(env, work, false, &Message::is_unwritten);
        }
    }

    fn post(
        &mut self,
        env: &mut Env,
        work: Work,
        are_older: bool,
        is_left: &dyn Fn(&Message) -> bool,
    ) {
        let messages = self.tree.iter().filter(|it| is_left(it)).map(Message::exported).collect();
        let leftovers =
            Leftovers { messages, work, is_loaded: !self.journal.is_unread(), are_older };
        self.post_entry(env, None, Some(Json::of(&leftovers)));
    }

    pub(super) fn take_leftovers(&mut self, env: &mut Env, json: &Json, sender: TabId) {
        let Ok(Leftovers { messages, work, is_loaded, are_older }) = json.parse() else { return };
        self.recall_calls(env);
        let is_stale = match is_loaded {
            true => work.deletions.count() < self.deletions.count(),
            // Rows that a tab was seeded with, or read, before it could know that they are erased.
            false => {
                (self.is_deleted || self.is_revoked)
                    && messages.iter().all(|it| it.state.origin == Origin::Store)
            }
        };
        if !are_older && work.deletions.is_later_than(&self.deletions, is_loaded) {
            self.repeat_deletion(env, &work);
        } else if is_stale {
            return;
        }
        self.title = work.title.or(self.title.take());
        work.errands.into_iter().for_each(|errand| self.add_errand(env, errand.task));
        // A prompt that it took from a third tab's entry has come here in that entry too.
        let is_had = |tab: TabId| {
            let receipt = work.receipts.of(tab).filter(|_| tab != sender);
            receipt.is_some() && self.inbox.receipts.include(receipt)
        };
        let is_its_turn = |turn: &Turn, id: &str| turn.prompt.as_deref() == Some(id);
        let mut theirs = Vec::new();
        for ExportedMessage { message, mut state } in messages {
            state.custody.since.rebase(env.now);
            state.position = None;
            let turn = work.turns.iter().find(|it| is_its_turn(it, &message.id));
            if !turn.and_then(Turn::queued_by).is_some_and(is_had) {
                theirs.push(Message::new(message, state));
            }
        }
        let messages = theirs;
        // A copy of a row may be of a message that we have under another id, and have yet to confirm.
        let is_row = |it: &&Message| it.is_on_line() && (it.is_confirmed() || it.is_borrowed());
        let as_row =
            |it: &Message| Some((Row::parse(&Json::of(&it.to_row())).ok()?, it.is_borrowed()));
        let matched =
            self.match_copies(env, messages.iter().filter(is_row).filter_map(as_row).collect());
        let find = |thread: &Self, it: &Message| {
            let by_row = matched.iter().find(|(row, _)| it.is_borrowed() && row == it.store_id());
            thread.counterpart(it).or_else(|| thread.tree.index_of(&by_row?.1))
        };
        let first_known = messages.iter().find_map(|it| find(self, it));
        let mut next = first_known.unwrap_or(if are_older { 0 } else { self.tree.len() });
        let mut added: Vec<String> = Vec::new();
        for theirs in messages {
            let parent = theirs.header.parent.as_ref().filter(|_| theirs.is_reply());
            if let Some(index) = find(self, &theirs) {
                next = index + 1;
                self.update(env, index, theirs, &work.turns);
            } else if !theirs.is_placeholder() || parent.is_some_and(|id| added.contains(id)) {
                let is_row = is_row(&&theirs);
                let index = match parent.and_then(|id| self.tree.index_of(id)) {
                    Some(prompt) if !is_row => self.end_of_turn(prompt),
                    // A reply that the store lacks stays with its prompt.
                    _ if are_older || is_row => (next..self.tree.len())
                        .find(|it| !self.tree[*it].is_reply() || self.tree[*it].is_confirmed())
                        .unwrap_or(self.tree.len()),
                    _ => self.tree.len(),
                };
                if is_row {
                    self.reading.note_hole(env);
                }
                next = index + 1;
                added.push(theirs.id().to_owned());
                self.add(env, index, theirs, &work.turns);
            }
        }
    }

    /// The index of the same message here, which another tab may have given another id.
    pub(in crate::machine) fn counterpart(&self, theirs: &Message) -> Option<usize> {
        let Header { turn_id, turn_key, .. } = &theirs.header;
        let turn = self.turns.iter().find(|turn| Some(&turn.id) == turn_id.as_ref());
        let is_of_its_turn = |ours: &Message| {
            (turn_id.is_some() && ours.header.turn_id == *turn_id)
                || (turn_key.is_some() && ours.header.turn_key == *turn_key && ours.is_reply())
                || turn.is_some_and(|turn| turn.reply == ours.id())
        };
        // Versions may share a row.
        let has_its_row = |ours: &Message| {
            theirs.header.replaces.is_empty() && ours.store_id() == theirs.store_id()
        };
        let find = |is_it: &dyn Fn(&Message) -> bool| self.tree.iter().rposition(is_it);
        find(&|ours| ours.id() == theirs.id())
            .or_else(|| find(&is_of_its_turn).filter(|_| theirs.is_reply()))
            .or_else(|| find(&has_its_row))
    }

    /// The index after a prompt and the replies that follow it.
    pub(in crate::machine) fn end_of_turn(&self, prompt: usize) -> usize {
        prompt + 1 + self.tree[prompt + 1..].iter().take_while(|it| it.is_reply()).count()
    }

    fn add(&mut self, env: &mut Env, index: usize, message: Message, turns: &[Turn]) {
        self.is_deleted &= message.is_reply() || !message.is_visible();
        let stands = matches!(message.header.outcome, Outcome::Streaming | Outcome::Complete);
        let replaces = stands && message.is_visible() && !message.header.replaces.is_empty();
        self.tree.insert(index, message);
        if replaces {
            self.supersede(index);
        }
        self.note_answered(index);
        self.take_turn(env, index, turns);
    }

    fn update(&mut self, env: &mut Env, index: usize, mut theirs: Message, turns: &[Turn]) {
        let id = self.tree[index].id().to_owned();
        match (theirs.stage(), &theirs.header.place) {
            _ if self.tree[index].stage() == Stage::Released => return,
            (Stage::Released, Place::Deleted) if self.tree[index].is_visible() => {
                return self.withdraw(env, index).unwrap_or_default();
            }
            (Stage::Released, Place::Deleted) => return self.bury(env, &id),
            (Stage::Released, _) => return self.withhold(env, index),
            _ => {}
        }
        let ours = &mut self.tree[index];
        ours.header.custody.offered |= theirs.header.custody.offered;
        ours.header.custody.written |= theirs.header.custody.written;
        ours.header.is_requested |= theirs.header.is_requested;
        ours.header.tools.take_runs(&mut theirs.header.tools);
        self.note_start(index, turns);
        let ours = &self.tree[index];
        if !ours.is_reply()
            || (theirs.is_borrowed() && !ours.is_streaming())
            || theirs.body.is_blank()
        {
            return;
        }
        let (our_text, their_text) = (prose(&ours.body), prose(&theirs.body));
        let has_stopped = theirs.header.outcome == Outcome::Stopped && ours.is_streaming();
        let progress = |it: &Message, text: &str| {
            let Header { tools, outcome, .. } = &it.header;
            (text.len(), tools.round, *outcome == Outcome::Complete, call_progress(&it.body))
        };
        if is_subsequence(&our_text, &their_text) {
            if progress(&theirs, &their_text) > progress(ours, &our_text) {
                self.extend(env, index, theirs, turns);
            }
        } else if !is_subsequence(&their_text, &our_text) && !ours.accounts_for(&theirs) {
            self.keep_as_version(env, index, theirs);
        }
        if has_stopped {
            self.stop_turns(env, &|turn| turn.reply == id);
        }
    }

    fn extend(&mut self, env: &mut Env, index: usize, mut theirs: Message, turns: &[Turn]) {
        self.make_way_for_text(env, index, &theirs, turns);
        let ours = &mut self.tree[index];
        let goes_on = theirs.header.tools.round > ours.header.tools.round;
        let outcome = match (ours.header.outcome, theirs.header.outcome) {
            (_, Outcome::Complete) => Outcome::Complete,
            (Outcome::Streaming, Outcome::Interrupted | Outcome::Stopped) => Outcome::Streaming,
            (ended @ (Outcome::Streaming | Outcome::Stopped), Outcome::Streaming) => ended,
            (_, Outcome::Streaming) if !goes_on => Outcome::Interrupted,
            (_, outcome) => outcome,
        };
        if !theirs.is_borrowed() {
            theirs.header.tools.take_runs(&mut ours.header.tools);
            let Header { turn_key, turn_id, tools, pushes, piece, segments, summary, .. } =
                theirs.header;
            let header = &mut ours.header;
            (header.turn_key, header.turn_id, header.tools) = (turn_key, turn_id, tools);
            (header.pushes, header.piece, header.segments, header.summary) =
                (pushes, piece, segments, summary);
        }
        ours.header.server_id = ours.header.server_id.take().or(theirs.header.server_id);
        ours.header.outcome = outcome;
        ours.body.replace((*theirs.body).clone());
        ours.restart_custody();
        if !ours.is_streaming() {
            ours.close_parts();
        }
        if ours.is_on_line() && matches!(outcome, Outcome::Streaming | Outcome::Complete) {
            self.supersede(index);
        } else if outcome == Outcome::Complete {
            self.promote_if_still_wanted(index);
        }
        self.note_answered(index);
        self.take_turn(env, index, turns);
    }

    fn keep_as_version(&mut self, env: &mut Env, index: usize, theirs: Message) {
        let id = self.tree[index].id().to_owned();
        // The same in every tab, and for each longer text of one stream.
        let new_id = id_for(&[&id, " beside ", theirs.id()].concat());
        if self.tree.find(&new_id).is_none() {
            let parent = self.tree[index].header.parent.clone();
            let mut version = Message::placeholder(new_id.clone(), parent, Origin::Own);
            (version.header.place, version.header.custody.since) = (Place::Aside(id), env.now);
            version.enter(Stage::Resting);
            self.tree.add_version(index, version);
        }
        let version = self.tree.find_mut(&new_id).filter(|it| it.stage() != Stage::Released);
        let Some(version) = version else { return };
        version.body.replace((*theirs.body).clone());
        let is_whole = theirs.header.outcome == Outcome::Complete;
        version.header.outcome = if is_whole { Outcome::Complete } else { Outcome::Interrupted };
        version.close_parts();
        if version.is_on_line() {
            version.restart_custody();
        }
    }
}

impl Message {
    /// Whether the other text is ours as the store has rewritten it, or a piece of that.
    fn accounts_for(&self, other: &Self) -> bool {
        let is_whole = |it: &Self| it.header.outcome == Outcome::Complete;
        let was_received = |it: &Self, text: String| it.header.received == Some(text);
        other.is_borrowed()
            || (self.is_confirmed() && is_whole(self) && !is_whole(other))
            || was_received(self, other.body.text())
            || was_received(other, self.body.text())
    }
}

fn prose(content: &UiMessage) -> String {
    content.parts.iter().flat_map(|part| part.text().split_whitespace()).collect()
}
