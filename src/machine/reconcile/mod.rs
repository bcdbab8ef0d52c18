//! Merging a read into the thread. A read adds and corrects; by itself it never removes.

mod matching;
mod order;
mod place;
mod steps;
#[cfg(test)]
mod table;
mod verdict;

use super::branches::Choice;
use super::custody::{Hold, Shortfall, Stage};
use super::env::Env;
use super::message::{Origin, Place};
use super::reading::Reach;
use super::removal::cannot_delete;
use super::rows::Row;
use super::thread::{Source, Thread};
use super::{Millis, NoticeKind, Outcome, Subject};
use crate::content::is_subsequence;
use matching::{Evidence, Matches};
use steps::Folded;

/// Which rows of the store a read covered.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The read's number, if it began at the newest row.
    pub number: Option<u32>,
    pub began: Millis,
    pub has_older: bool,
    /// Whether the store has said that its first row is the first of the thread.
    pub is_from_start: bool,
}

impl Window {
    /// For rows that were read some time ago, and so count as no read of their own.
    pub fn of_old_rows(env: &Env) -> Self {
        Self { number: Some(0), began: env.now.steady, has_older: true, is_from_start: false }
    }
}

impl Thread {
    pub(super) fn reconcile(&mut self, env: &mut Env, rows: Vec<Row>, mut window: Window) {
        let Folded { rows, absorbed, begins_midway } = steps::fold_steps(&self.tree, rows);
        absorbed.iter().for_each(|id| self.tree.remove(id));
        window.has_older |= begins_midway;
        window.is_from_start &= !begins_midway;
        // Its next step is on the newer page, and only one read can join them.
        if window.number.is_none() && rows.last().is_some_and(Row::may_go_on) {
            self.reading.request(env, Reach::Loaded);
        }
        let mut matches = matching::match_rows(&self.tree, &rows, window, &env.config.facts);
        let undeleted = self.disown_undeleted(env, &mut matches);
        let held = self.held_versions();
        // Many routes give only the newest rows, so one that we know is where the window begins.
        let first_known = matches.message_of.first().copied().flatten();
        let start = first_known.filter(|_| !window.is_from_start);
        let mut is_covered = window.is_from_start || !(window.has_older || start.is_some());
        // A read that ends on a row that we know may be from before the rows that follow it.
        let end = matches.message_of.last().copied().flatten();
        for (index, row) in matches.row_of.iter().enumerate() {
            let message = &self.tree[index];
            // A row that was stored late may have older rows after it on screen.
            let is_in_order = message.is_confirmed() && !message.header.custody.is_moved;
            is_covered |= row.is_some() && is_in_order && Some(index) >= start;
            // The window may begin among the segments of a reply.
            let is_torn = Some(index) == start && rows[0].stored_segments.is_some();
            if is_torn && message.is_confirmed() && !window.has_older {
                continue;
            }
            let is_sought = message.effort.search.is_some();
            if is_sought && message.is_confirmed() && !is_covered && window.number.is_some() {
                self.tree[index].effort.search = None;
                continue;
            }
            let is_expected =
                (is_covered || is_sought) && !held.iter().any(|id| id == message.id());
            match row {
                Some(row) => self.weigh(env, index, &rows[*row], matches.evidence[index], window),
                None if is_expected => {
                    let has_namesake = || rows.iter().any(|it| message.needs_row(&it.content.id));
                    match (message.is_confirmed() && has_namesake(), &message.header.version) {
                        // Tabs that acted alone may each have made a message of one row.
                        (true, None) => {}
                        (true, Some(_)) => self.note_overwritten(env, index, window),
                        (false, _) if end.is_some_and(|end| end < index) => {
                            self.note_missing(env, index, window, Shortfall::NoRowYet);
                        }
                        (false, _) => self.note_missing(env, index, window, Shortfall::NoRow),
                    }
                }
                None => {}
            }
        }
        order::merge(&mut self.tree, rows, &matches, window, env);
        undeleted.iter().for_each(|id| self.tree.remove(id));
        if window.number.is_some() {
            self.adopt_orphans();
        }
    }

    /// Takes rows that another tab has read, each with whether it is as the store gave it. Returns
    /// the id of each that is of a message here, with that message's id.
    pub(super) fn match_copies(
        &mut self,
        env: &mut Env,
        rows: Vec<(Row, bool)>,
    ) -> Vec<(String, String)> {
        let (rows, are_verbatim): (Vec<Row>, Vec<bool>) = rows.into_iter().unzip();
        let window = Window::of_old_rows(env);
        let matches = matching::match_rows(&self.tree, &rows, window, &env.config.facts);
        let mut matched = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            let Some(index) = matches.message_of[at] else { continue };
            if are_verbatim[at] && !self.tree[index].is_confirmed() {
                self.weigh(env, index, row, matches.evidence[index], window);
            }
            matched.push((row.content.id.clone(), self.tree[index].id().to_owned()));
        }
        matched
    }

    /// A discarded message whose row we cannot delete is still in the conversation that the model
    /// gets, so the row is shown. Returns the tombstones that are to go.
    fn disown_undeleted(&mut self, env: &mut Env, matches: &mut Matches) -> Vec<String> {
        let mut undeleted = Vec::new();
        for index in 0..self.tree.len() {
            let header = &self.tree[index].header;
            let stays = header.place == Place::Deleted && !env.config.can.delete_message;
            if stays && env.config.facts.has_store() && matches.row_of[index].is_some() {
                undeleted.push(self.tree[index].id().to_owned());
                matches.disown(index);
                self.report(env, Source::Command, cannot_delete());
            }
        }
        undeleted
    }

    /// Its row holds another of its versions, so it has not been deleted on purpose.
    fn note_overwritten(&mut self, env: &mut Env, index: usize, window: Window) {
        if self.is_absent(env, index, window, Shortfall::NoRow) {
            let header = &mut self.tree[index].header;
            if !header.custody.guarded {
                (header.choice, header.custody.hold) = (Choice::Deferred, Some(Hold::UntilRetry));
            }
            self.found_absent(env, index);
        }
    }

    fn note_missing(&mut self, env: &mut Env, index: usize, window: Window, lack: Shortfall) {
        if window.number.is_some() && !self.tree[index].is_on_line() {
            let message = &mut self.tree[index];
            message.effort.rows.clear();
            message.effort.is_rowless = true;
            // By now a row with its words would be somebody else's.
            let age = window.began - message.header.custody.since.steady;
            let limit = env.config.settings.longest_turn_ms + env.config.sure_absence_ms();
            message.header.trace.take_if(|_| age >= limit);
        }
        if self.is_absent(env, index, window, lack) {
            self.tree[index].effort.rows.clear();
            self.found_absent(env, index);
        }
    }

    fn is_absent(&mut self, env: &mut Env, index: usize, window: Window, lack: Shortfall) -> bool {
        window
            .number
            .is_some_and(|number| self.count_miss(env, index, (number, window.began), lack))
    }

    /// Whether a server that cannot regenerate has put the new text after the old, in one row.
    fn is_added_to_old_version(&self, index: usize, row: &Row) -> bool {
        let reply = &self.tree[index];
        let is_settled = reply.is_confirmed() || reply.header.custody.is_accepted;
        let old = reply.header.replaces.first().filter(|_| reply.is_reply() && !is_settled);
        old.and_then(|id| self.tree.find(id)).is_some_and(|old| {
            let (old, ours) =
                (old.body.text_without_whitespace(), reply.body.text_without_whitespace());
            let rest =
                row.content.text_without_whitespace().strip_prefix(&old).map(|rest| rest == ours);
            !old.is_empty() && !ours.is_empty() && rest == Some(true)
        })
    }

    /// Compares a message with its row.
    fn weigh(&mut self, env: &mut Env, index: usize, row: &Row, by: Evidence, window: Window) {
        let is_joined = self.is_added_to_old_version(index, row);
        let may_end = window.number.is_some_and(|number| self.may_end_by_read(index, number, row));
        let message = &mut self.tree[index];
        message.effort.rows = row.ids.clone();
        (message.effort.is_partial, message.effort.is_rowless) = (row.is_partial(), false);
        // A write that was committed late can bring a deleted row back.
        message.effort.is_swept &= message.header.place != Place::Deleted;
        if row.has_id && message.header.trace.take().is_some() {
            message.header.server_id = Some(row.content.id.clone());
        }
        if message.stage() == Stage::Released || (message.is_streaming() && !may_end) {
            return;
        }
        let ended_row = message.ended_row(row);
        // The server may be writing it still, and only reading on will show the rest.
        let may_grow = message.header.outcome == Outcome::Interrupted
            && message.stage() == Stage::Looking
            && env.config.facts.replies.server_writes()
            && !env.outlasts_turn(message.header.custody.since);
        if ended_row.is_some() && may_grow {
            message.grow_with(row);
            self.is_absent(env, index, window, Shortfall::ShortRow);
            return;
        }
        let row = ended_row.as_ref().unwrap_or(row);
        let lack = is_joined.then_some(Shortfall::OtherText);
        if let Some(lack) = lack.or_else(|| verdict::shortfall(message, row, &env.config.facts)) {
            if let Shortfall::Segments(stored) = &lack {
                message.effort.placed_segments.extend(stored);
                // Its other segments are on a newer page, and only one read can join them.
                if window.number.is_none() {
                    self.reading.request(env, Reach::Whole);
                }
            }
            message.grow_with(row);
            if !self.is_absent(env, index, window, lack) {
                return;
            }
            // A confirmed row that stays short was edited that way.
            let has_its_steps = self.tree[index].header.steps.iter().all(|id| row.ids.contains(id));
            let is_edit =
                self.tree[index].is_confirmed() && row.stored_segments.is_none() && has_its_steps;
            if !is_edit || self.tree[index].header.custody.guarded {
                return self.found_absent(env, index);
            }
            // Unless it is as much of the reply as another device had.
            let message = &mut self.tree[index];
            if message.header.origin != Origin::Store && row.marks.outcome.is_some() {
                // If each has what the other lacks, they would write over each other for ever.
                if is_subsequence(
                    &row.content.text_without_whitespace(),
                    &message.body.text_without_whitespace(),
                ) {
                    message.header.custody.stage = Stage::Looking;
                }
                return self.repair(env, index, false);
            }
        }
        let message = &mut self.tree[index];
        let was_interrupted = message.header.outcome == Outcome::Interrupted;
        if message.adopt(row, by) {
            env.notify(NoticeKind::Rewritten, &self.id, Some(message.id()), None);
        }
        if message.header.place == Place::Missing {
            (message.header.place, message.header.missing_since) = (Place::Line, None);
        }
        let is_mended = was_interrupted && message.header.outcome == Outcome::Complete;
        // A row that we only watched being written had never failed.
        if is_mended && message.header.origin != Origin::Store {
            env.recovered(Subject::Reply, &self.id, Some(message.id()));
        }
        if is_mended && !message.is_on_line() && !message.effort.is_swept {
            self.promote_if_still_wanted(index);
        }
        self.confirm(env, index);
        if is_mended && self.tree[index + 1..].iter().all(|later| !later.is_visible()) {
            self.clear_error(Source::Turn);
        }
    }

    /// Hangs a reply whose turn began elsewhere under its prompt, once a read has brought that.
    fn adopt_orphans(&mut self) {
        for index in 0..self.tree.len() {
            let message = &self.tree[index];
            if message.header.origin == Origin::Watched && message.header.parent.is_none() {
                let previous = self.tree[..index].iter().rfind(|earlier| earlier.is_visible());
                let parent =
                    previous.filter(|it| !it.is_reply() || message.stage() != Stage::Waiting);
                self.tree[index].header.parent = parent.map(|parent| parent.id().to_owned());
            }
        }
    }
}
