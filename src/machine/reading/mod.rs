//! Reading the store: one read at a time, each as many pages as it needs.
//!
//! Reads are numbered as they begin. Whoever needs news asks for the next number, because a read
//! that is already under way may not show what has just happened.

mod paging;
mod unreadable;

use super::calls::Purpose;
use super::env::Env;
use super::inspection::{Inspection, Next, Step, Wait};
use super::message::Message;
use super::reconcile::Window;
use super::rows::{Row, fold_segments};
use super::thread::{Source, Thread};
use super::{Code, Failure, Millis, Subject};
use crate::content::Json;
use paging::{Older, Paging};
use unreadable::Unreadable;

/// How far back a read goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// To a row that we know, and past every message that is being looked for.
    #[default]
    Recent,
    /// Over everything on screen, which finds edits and deletions.
    Loaded,
    Whole,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    wanted: u32,
    begun: u32,
    ended: u32,
    succeeded: u32,
    reach: Reach,
    flight: Option<Flight>,
    failures: u32,
    pub due: Millis,
    /// Whether the last read failed, however often one has been asked for since.
    has_failed: bool,
    /// Why reading was given up, until somebody asks again.
    pub given_up: Option<Failure>,
    pub wants_older: bool,
    pub has_older: bool,
    /// Whether this page has seen the thread back to its first row.
    pub is_whole: bool,
    /// Whether the last read had no rows at all.
    pub was_empty: bool,
    /// Whether any read of this page has had rows.
    has_had_rows: bool,
    paging: Paging,
    unreadable: Vec<Unreadable>,
    pub metadata: Option<Json>,
}

#[derive(Clone, Debug)]
struct Flight {
    /// `None` for a page of older rows, which says nothing about recent ones.
    number: Option<u32>,
    reach: Reach,
    began: Millis,
    /// Whether `loadOlder` waits for it.
    is_for_older: bool,
    /// The row that its first page was to end before.
    start: Option<String>,
    /// What its latest page was asked for with.
    before: Option<String>,
    limit: u32,
    /// What its last page showed of the rows before it.
    older: Older,
    /// Whether that page said outright that there are some.
    is_promised: bool,
    rows: Vec<Row>,
    /// The rows that stand, unless the larger page that is asked for has more.
    smaller: Option<Vec<Row>>,
}

impl Reading {
    pub fn next_number(&self) -> u32 {
        self.begun + 1
    }

    /// Asks for a new read, and returns its number. With no store, that read is already over.
    pub fn request(&mut self, env: &Env, reach: Reach) -> u32 {
        if env.config.facts.has_store() {
            self.reach = self.reach.max(reach);
            self.wanted = self.next_number();
            self.given_up = None;
        }
        self.wanted
    }

    /// Makes sure that the read with this number happens.
    pub fn insist(&mut self, number: u32) {
        self.wanted = self.wanted.max(number);
    }

    pub fn request_older(&mut self) {
        self.wants_older = self.has_older;
        self.retry_now();
    }

    /// For when the device no longer has the rows that it has read.
    pub fn forget_rows(&mut self) {
        (self.is_whole, self.has_older) = (false, false);
        self.unreadable.clear();
    }

    /// Another tab has found, or trimmed, rows before the first that the device has.
    pub fn note_older_rows(&mut self) {
        (self.has_older, self.is_whole) = (self.has_older || !self.is_whole, false);
    }

    /// Rows have come from another tab's read, which may not have met ours.
    pub fn note_hole(&mut self, env: &Env) {
        self.is_whole = false;
        self.request(env, Reach::Loaded);
    }

    pub fn retry_now(&mut self) {
        (self.failures, self.due) = (0, 0);
    }

    pub fn has_ended(&self, number: u32) -> bool {
        self.ended >= number
    }

    pub fn has_succeeded(&self, number: u32) -> bool {
        self.succeeded >= number
    }

    pub fn has_ended_once(&self) -> bool {
        self.has_ended(self.wanted.min(1))
    }

    pub fn is_idle(&self) -> bool {
        self.has_ended(self.wanted)
    }

    pub fn is_retrying(&self) -> bool {
        self.failures > 0 && self.given_up.is_none()
    }

    pub(super) fn inspect(&self, inspection: &mut Inspection) {
        if self.given_up.is_some() {
            inspection.add(Step::Read, None, self.failures, Next::After(Wait::Wake));
        } else if self.failures > 0 {
            inspection.add(Step::Read, None, self.failures, Next::At(self.due));
        }
    }
}

impl Thread {
    pub(super) fn advance_reading(&mut self, env: &mut Env) {
        let reading = &self.reading;
        let wants_recent = reading.wanted > reading.begun;
        if reading.flight.is_some() || !(wants_recent || reading.wants_older) {
            return;
        }
        if self.is_settling(env) || self.refusal.is_some() || !env.is_online() {
            // Nobody is kept waiting: being online again asks for a read of its own.
            let reading = &mut self.reading;
            (reading.begun, reading.ended) = (reading.wanted, reading.wanted);
            reading.wants_older = false;
            return;
        }
        if self.deletion_errand().is_some()
            || !self.can_ask_server(env)
            || !env.reached(reading.due)
        {
            return;
        }
        if !self.is_working(env) {
            return self.tabs.want();
        }
        let reading = &mut self.reading;
        let (number, reach, before) = if wants_recent {
            reading.begun = reading.wanted;
            (Some(reading.begun), std::mem::take(&mut reading.reach), None)
        } else {
            (None, Reach::Recent, self.oldest_row())
        };
        self.begin_read(env, number, reach, before);
    }

    fn begin_read(
        &mut self,
        env: &mut Env,
        number: Option<u32>,
        reach: Reach,
        before: Option<String>,
    ) {
        let flight = Flight {
            number,
            reach,
            began: env.now.steady,
            is_for_older: number.is_none(),
            start: before.clone(),
            before,
            limit: env.config.settings.page_size,
            older: Older::Likely,
            is_promised: false,
            rows: Vec::new(),
            smaller: None,
        };
        self.ask_for_page(env, flight);
    }

    /// Ends the read that is under way, whose rows would be out of date.
    pub(super) fn call_off_read(&mut self, env: &mut Env) {
        self.hang_up_on(env, |purpose| *purpose == Purpose::Read);
        let reading = &mut self.reading;
        (reading.flight, reading.ended, reading.wants_older) = (None, reading.begun, false);
    }

    /// Leaves the read that is under way to be made again, once this tab owns the thread.
    pub(super) fn postpone_read(&mut self, env: &mut Env) {
        self.hang_up_on(env, |purpose| *purpose == Purpose::Read);
        let reading = &mut self.reading;
        if let Some(flight) = reading.flight.take() {
            (reading.begun, reading.reach) = (reading.ended, reading.reach.max(flight.reach));
        }
    }

    fn oldest_row(&self) -> Option<String> {
        self.tree.iter().find(|it| is_anchor(it)).map(|it| it.first_row().to_owned())
    }

    /// Whether the store may have rows before the first that this page has.
    pub(super) fn lacks_start(&self) -> bool {
        match self.reading.has_had_rows {
            true => self.reading.has_older,
            false => self.journal.work().summary.lacks_start && !self.tree.is_empty(),
        }
    }

    fn read_succeeded(&mut self, env: &mut Env, mut flight: Flight) {
        self.set_unreadable_aside(&mut flight);
        let is_empty = flight.rows.is_empty() && flight.number.is_some();
        // Another device may have added more than a page to a thread that we saw empty.
        let first = self.tree.iter().find(|message| is_anchor(message));
        let has_older_of_ours = first
            .is_some_and(|first| !flight.rows.iter().any(|row| first.is_called(row.message_id())));
        let first_shown = |thread: &Self| {
            thread.tree.iter().find(|it| it.is_visible()).map(|it| it.id().to_owned())
        };
        let (first_before, lacks_start) = (first_shown(self), self.lacks_start());
        let reading = &mut self.reading;
        reading.is_whole = match flight.older {
            // An empty read says nothing of rows that an earlier one had.
            _ if is_empty => !lacks_start,
            Older::Denied | Older::NoneFound => true,
            Older::Unsaid => reading.is_whole,
            Older::Likely => reading.is_whole && has_older_of_ours,
        };
        reading.has_older = !reading.is_whole && (flight.older == Older::Likely || is_empty);
        reading.has_had_rows |= !flight.rows.is_empty();
        let ends_emptiness = std::mem::replace(&mut reading.was_empty, is_empty) && !is_empty;
        reading.given_up = None;
        reading.retry_now();
        reading.wants_older &= !flight.is_for_older;
        if let Some(number) = flight.number {
            (reading.ended, reading.succeeded) = (number, number);
        }
        if std::mem::take(&mut reading.has_failed) {
            env.recovered(Subject::Read, &self.id, None);
        }
        match self.unreadable_row_error() {
            Some(failure) => self.report(env, Source::Read, failure),
            None => self.clear_error(Source::Read),
        }
        self.is_deleted &= is_empty;
        self.is_revoked = false;
        if ends_emptiness {
            self.forget_misses();
        }
        let window = Window {
            number: flight.number,
            began: flight.began,
            has_older: flight.older == Older::Likely,
            is_from_start: flight.older == Older::Denied,
        };
        self.reconcile(env, fold_segments(flight.rows), window);
        if flight.older == Older::Unsaid && first_shown(self) != first_before {
            self.reading.is_whole = false;
        }
    }

    fn read_failed(&mut self, env: &mut Env, flight: &Flight, failure: Failure) {
        if self.is_deleted {
            return self.call_off_read(env);
        }
        if failure.is_denial() {
            self.revoke(env, &failure);
        }
        let reading = &mut self.reading;
        reading.has_failed = true;
        reading.wants_older &= !flight.is_for_older;
        match flight.number {
            None => {}
            Some(number) if flight.is_for_older => reading.ended = number,
            Some(number) => {
                reading.ended = number;
                // A proxy's error page in place of a history is as likely to pass as a 503.
                let may_pass = failure.may_pass() || failure.code == Code::InvalidResponse;
                if env.spend_attempt(&mut reading.failures) && may_pass {
                    reading.request(env, flight.reach);
                } else {
                    reading.given_up = Some(failure.clone());
                }
                reading.due = env.backoff(reading.failures, Some(&failure));
                if reading.given_up.is_some() {
                    self.searches_failed(env, number, &failure, may_pass);
                }
            }
        }
        self.report(env, Source::Read, failure);
    }
}

/// Whether finding this message's row tells us where in the thread a page is.
fn is_anchor(message: &Message) -> bool {
    message.is_on_line() && message.is_confirmed() && !message.header.custody.is_moved
}
