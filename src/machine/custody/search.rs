//! Looking for a message in the store, and what follows from finding it or not.

use super::{Custody, Hold, Insert, Stage};
use crate::content::Part;
use crate::machine::branches::Choice;
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::thread::Thread;
use crate::machine::time::DAY_MS;
use crate::machine::{Code, Failure, History, Millis, NoticeKind, Outcome, Subject};

#[derive(Clone, Debug)]
pub struct Search {
    /// The first read that can still tell us anything new.
    read: u32,
    pub(super) next: Millis,
    began: Millis,
    misses: u32,
    /// What the last read showed of it, which was not enough.
    shortfall: Shortfall,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shortfall {
    #[default]
    NoRow,
    /// It has no row, and nor has anything after it, so the read may just be old.
    NoRowYet,
    ShortRow,
    /// The row is no beginning of it: it was cut and marked, mangled, or is somebody else's.
    OtherText,
    /// Only these segments are stored.
    Segments(Vec<usize>),
}

impl Search {
    fn new(read: u32, began: Millis) -> Self {
        Self { read, next: began, began, misses: 0, shortfall: Shortfall::NoRow }
    }
}

impl Message {
    /// An unfinished row that we only read. It is watched for a while, in case it grows.
    pub(in crate::machine) fn is_borrowed(&self) -> bool {
        let Custody { guarded, was_confirmed, .. } = self.header.custody;
        self.header.origin == Origin::Store && !guarded && !was_confirmed
    }

    /// Whether a request has to wait until its row is found, or is known to be absent. A confirmed
    /// one may have been deleted, and a server that merges by id would store an unnamed one again.
    pub(in crate::machine) fn is_in_doubt(&self) -> bool {
        let Header { server_id, outcome, custody, .. } = &self.header;
        let awaits_id = self.is_reply()
            && server_id.is_none()
            && *outcome == Outcome::Complete
            && !(custody.offered || custody.is_unsaved || self.effort.was_absent);
        (self.is_confirmed() || awaits_id) && self.is_missed()
    }

    pub(in crate::machine) fn is_missed(&self) -> bool {
        self.effort.search.as_ref().is_some_and(|search| search.misses > 0)
    }

    /// Whether its absence would be answered with a save that could add a second row.
    fn may_insert_twice(&self, env: &Env) -> bool {
        let keeping = env.config.facts.keeping(self.body.role);
        // If the server has stored a row for each step, a save replaces only the first.
        let mut later_steps = self.body.parts.iter().skip_while(|part| !part.is_tool());
        let may_have_rows = keeping.server_writes()
            && !self.header.custody.written
            && later_steps.any(Part::is_text);
        !self.is_confirmed()
            && self.may_write(env)
            && (!keeping.idempotent || may_have_rows)
            && self.header.custody.insert != Insert::Allowed
    }

    /// Whether its absence would take it out of the history, which the server may save wholesale.
    fn would_be_dropped(&self, env: &Env) -> bool {
        let (facts, header) = (&env.config.facts, &self.header);
        facts.history == History::All
            && facts.replies.server_writes()
            && self.is_confirmed()
            && header.origin != Origin::Store
            && !header.custody.guarded
    }

    pub(super) fn rest(&mut self) {
        self.enter(if self.is_borrowed() { Stage::Confirmed } else { Stage::Resting });
    }
}

impl Thread {
    pub(in crate::machine) fn advance_searches(&mut self, env: &mut Env) {
        for index in self.tree.awake_range() {
            self.advance_search(env, index);
        }
    }

    pub(super) fn advance_search(&mut self, env: &mut Env, index: usize) {
        let message = &mut self.tree[index];
        if message.stage() == Stage::Looking && message.effort.search.is_none() {
            message.effort.search = Some(Search::new(self.reading.next_number(), env.now.steady));
        }
        if let Some(search) = &message.effort.search
            && env.is_online()
            && env.reached(search.next)
        {
            self.reading.insist(search.read);
        }
    }

    pub(in crate::machine) fn confirm(&mut self, env: &mut Env, index: usize) {
        let message = &mut self.tree[index];
        let custody = &message.header.custody;
        let server_writes = env.config.facts.keeping(message.body.role).server_writes();
        let had_failed = custody.failures > 0 || custody.is_unsaved;
        let was_at_risk = had_failed || custody.forced || server_writes;
        let has_written = std::mem::take(&mut message.effort.has_written);
        if has_written && (was_at_risk || custody.guarded) {
            env.notify(NoticeKind::Repaired, &self.id, Some(message.id()), None);
        } else if had_failed && message.is_visible() {
            env.recovered(Subject::Save, &self.id, Some(message.id()));
        }
        let Custody { since, offered, written, guarded, may_rename, .. } = *custody;
        let may_be_overwritten = self.abandoned_at.is_some_and(|at| {
            !env.outlasts_turn(at)
                && message.header.origin == Origin::Own
                && !message.is_confirmed()
        });
        // A turn erases a row once. If it goes again, another device wants it gone.
        let is_restored = guarded && has_written;
        let since = if may_be_overwritten && !guarded { env.now } else { since };
        let guarded = (guarded || may_rename || may_be_overwritten)
            && !is_restored
            && !env.outlasts_turn(since);
        let may_rename = may_rename && guarded;
        let Custody { is_matched_by_place, is_moved, .. } = message.header.custody;
        message.header.custody = Custody {
            since,
            offered,
            written,
            guarded,
            may_rename,
            is_matched_by_place,
            is_moved,
            ..Custody::default()
        };
        message.enter(Stage::Confirmed);
        message.effort.is_acknowledged = false;
        if server_writes {
            message.header.unsent = None;
        }
        // This read may be stale, and show a row that the server has just deleted.
        let safe_from = since.steady + env.config.settings.absent_span_ms;
        if guarded && env.now.steady < safe_from {
            message.effort.search = Some(Search::new(self.reading.next_number(), safe_from));
        }
    }

    /// Counts a read that reached this message's place and did not hold it. True if it is absent.
    pub(in crate::machine) fn count_miss(
        &mut self,
        env: &mut Env,
        index: usize,
        (number, began): (u32, Millis),
        shortfall: Shortfall,
    ) -> bool {
        let message = &mut self.tree[index];
        if message.is_confirmed() && message.is_on_line() {
            message.effort.search.get_or_insert_with(|| Search::new(number, began));
        }
        let has_row = matches!(shortfall, Shortfall::ShortRow | Shortfall::OtherText);
        let must_be_sure = !has_row && message.may_insert_twice(env);
        let may_lag = shortfall == Shortfall::NoRowYet && message.would_be_dropped(env);
        let Some(search) = message.effort.search.as_mut().filter(|it| it.read <= number) else {
            return false;
        };
        search.read = number + 1;
        search.misses += 1;
        search.shortfall = match shortfall {
            Shortfall::NoRowYet => Shortfall::NoRow,
            shortfall => shortfall,
        };
        let needed = env.config.settings.absent_reads;
        let soon = search.began + env.config.settings.absent_span_ms;
        let mut span_ends = soon;
        if must_be_sure {
            let since = *message.header.custody.absent_since.get_or_insert(env.now.wall);
            let since = env.now.steady - env.now.wall.saturating_sub(since).clamp(0, DAY_MS);
            span_ends = soon.max(since.min(search.began) + env.config.sure_absence_ms());
        }
        if may_lag {
            let written = message.header.custody.since.steady.min(search.began);
            span_ends = span_ends.max(written + env.config.sure_absence_ms());
        }
        let is_absent = search.misses >= needed && began >= span_ends;
        search.next = match search.misses + 1 {
            _ if is_absent => env.backoff(search.misses, None),
            next if next >= needed && began < soon => soon,
            _ => env.backoff(search.misses, None).min(span_ends),
        };
        is_absent
    }

    pub(in crate::machine) fn found_absent(&mut self, env: &mut Env, index: usize) {
        let message = &mut self.tree[index];
        let keeping = env.config.facts.keeping(message.body.role);
        if message.header.choice == Choice::Deferred {
            return message.await_next_send();
        }
        if message.is_confirmed() {
            if !message.header.custody.guarded || (self.reading.was_empty && !keeping.idempotent) {
                return self.lose_row(env, index);
            }
            message.header.custody.stage = Stage::Looking;
            if message.may_insert_twice(env) && !env.config.facts.fresh_reads {
                return;
            }
        }
        message.effort.was_absent = true;
        let custody = &message.header.custody;
        if custody.was_confirmed && custody.hold.is_some() {
            if env.outlasts_turn(custody.since) {
                message.rest();
            }
            return;
        }
        // An unfinished row is guarded like any other, once a failed regeneration has erased it.
        let is_gone =
            message.effort.search.as_ref().is_some_and(|it| it.shortfall == Shortfall::NoRow);
        message.header.custody.guarded |=
            message.is_borrowed() && message.header.custody.may_rename && is_gone;
        let custody = &message.header.custody;
        let may_yet_come = keeping.server_writes() && !env.outlasts_turn(custody.since);
        let is_owed = message.is_visible() && message.header.unsent.is_none();
        if !is_owed || message.is_borrowed() {
            if !(may_yet_come && (custody.patient || message.is_borrowed())) {
                message.rest();
            }
            return;
        }
        let was_acknowledged = std::mem::take(&mut message.effort.is_acknowledged);
        let custody = &mut message.header.custody;
        let lie = "The server acknowledged the save, but the store does not hold the message.";
        let lie = Failure::new(Code::NotStored, lie);
        // Another save would be a second row, or be cut just as this one was. But a read that has
        // a later segment is no older than the save of an earlier one.
        let is_final = match message.effort.search.as_ref().map(|it| &it.shortfall) {
            Some(Shortfall::Segments(stored)) if stored.iter().any(|it| *it >= stored.len()) => {
                false
            }
            Some(Shortfall::ShortRow | Shortfall::OtherText) => was_acknowledged,
            _ => custody.insert == Insert::Acknowledged,
        };
        if is_final && custody.hold.is_none() {
            custody.hold = Some(Hold::UntilRetry);
            self.flag_unsaved(env, index, &lie);
        } else if was_acknowledged {
            self.count_failed_write(env, index, &lie);
        }
        // Saves have been given up, but the reads that missed them may all have been old.
        let Message { header: Header { custody, .. }, effort, .. } = &self.tree[index];
        let may_lag = custody.hold == Some(Hold::UntilWake)
            && effort.failure.as_ref() == Some(&lie)
            && env.now.steady < custody.since.steady + env.config.sure_absence_ms();
        self.repair(env, index, may_yet_come || may_lag);
    }

    pub(in crate::machine) fn repair(&mut self, env: &mut Env, index: usize, may_yet_come: bool) {
        let message = &mut self.tree[index];
        let shortfall = message.effort.search.as_ref().map(|search| search.shortfall.clone());
        // A row that differs from an edit may be another device's edit.
        let can_replace = env.config.facts.keeping(message.body.role).idempotent
            && !message.is_confirmed()
            && !message.is_edit()
            && (shortfall != Some(Shortfall::OtherText) || message.header.custody.forced);
        let is_short = matches!(shortfall, Some(Shortfall::ShortRow | Shortfall::OtherText));
        let reason = match shortfall {
            Some(Shortfall::NoRow) => "The server has not stored this message.",
            Some(Shortfall::OtherText) => "The server has stored other text for this message.",
            _ => "The server has stored only a part of this message.",
        };
        let failure = Failure::new(Code::NotStored, reason);
        if message.may_write(env) && (can_replace || !is_short) {
            if message.header.custody.patient && may_yet_come {
                let reason = "The server may still be working on this turn.";
                message.header.custody.reason = Some(reason.to_owned());
                return;
            }
            // A write of ours that failed has been reported, and under 'client' no other was due.
            let custody = &message.header.custody;
            let server_writes = env.config.facts.keeping(message.body.role).server_writes();
            if custody.failures == 0 && (server_writes || custody.guarded) {
                env.setback(Subject::Save, &self.id, Some(message.id()), &failure);
            }
            message.effort.placed_segments = match shortfall {
                Some(Shortfall::Segments(stored)) => stored,
                _ => Vec::new(),
            };
            return message.enter(Stage::WriteDue);
        }
        if !may_yet_come {
            message.rest();
        }
        if message.header.custody.hold.is_none() {
            self.flag_unsaved(env, index, &failure);
        }
    }

    /// The store cannot be read, so nothing can be confirmed, and nothing is known to be absent.
    pub(in crate::machine) fn searches_failed(
        &mut self,
        env: &mut Env,
        number: u32,
        failure: &Failure,
        may_pass: bool,
    ) {
        for index in self.tree.awake_range() {
            let message = &mut self.tree[index];
            // A search that began after this read, as on a retry, gets a read of its own.
            let Some(search) = message.effort.search.as_mut().filter(|it| it.read <= number) else {
                continue;
            };
            search.read = self.reading.next_number();
            if message.is_confirmed() || message.is_borrowed() {
                message.enter(Stage::Confirmed);
                continue;
            }
            if !may_pass || env.outlasts_turn(message.header.custody.since) {
                let is_gone = failure.code == Code::Gone;
                let hold = if is_gone { Hold::UntilRetry } else { Hold::UntilWake };
                message.header.custody.hold.get_or_insert(hold);
                message.rest();
            }
            let reason = format!("The store could not be read back. {}", failure.message);
            self.flag_unsaved(env, index, &Failure { message: reason, ..failure.clone() });
        }
    }
}
