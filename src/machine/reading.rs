//! Reading the store: one read at a time, each as many pages as it needs.
//!
//! Reads are numbered as they begin. Whoever needs news asks for the next number, because a read
//! that is already under way may not show what has just happened.

use super::calls::Purpose;
use super::env::Env;
use super::inspection::{Inspection, Next, Step, Wait};
use super::message::{Message, Origin};
use super::reconcile::Window;
use super::rows::{Page, Row, fold_segments, is_torn, lacks_fellows};
use super::thread::{Source, Thread};
use super::{Code, Failure, Millis, Request, Subject};
use crate::content::Json;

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
    pub metadata: Option<Json>,
}

#[derive(Clone, Debug)]
struct Flight {
    /// `None` for a page of older rows, which says nothing about recent ones.
    number: Option<u32>,
    reach: Reach,
    began: Millis,
    /// The row that its first page was to end before.
    before: Option<String>,
    rows: Vec<Row>,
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
        if self.is_deleted || !env.is_online() {
            // Nobody is kept waiting: being online again asks for a read of its own.
            let reading = &mut self.reading;
            (reading.begun, reading.ended) = (reading.wanted, reading.wanted);
            reading.wants_older = false;
            return;
        }
        if !self.can_ask_server(env) || !env.reached(reading.due) {
            return;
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
        self.reading.flight = Some(Flight {
            number,
            reach,
            began: env.now.steady,
            before: before.clone(),
            rows: Vec::new(),
        });
        self.ask_for_page(env, before);
    }

    fn oldest_row(&self) -> Option<String> {
        self.tree.iter().find(|it| is_anchor(it)).map(|it| it.first_row().to_owned())
    }

    fn ask_for_page(&mut self, env: &mut Env, before: Option<String>) {
        let limit = env.config.settings.page_size;
        self.call(env, Purpose::Read, Request::LoadMessages { limit, before });
    }

    pub(super) fn page_arrived(&mut self, env: &mut Env, answer: Result<Json, Failure>) {
        let Some(mut flight) = self.reading.flight.take() else { return };
        let page = answer.and_then(|json| Page::parse(&json, &flight.rows));
        let mut page = match page.and_then(|page| env.config.settings.check_page(page)) {
            Ok(page) => page,
            Err(failure) => return self.read_failed(env, &flight, failure),
        };
        if flight.number.is_some() && flight.rows.is_empty() {
            self.reading.metadata = page.metadata.take();
        }
        let needs_more = page.has_older && !self.is_reached(&flight, &page.rows);
        page.rows.append(&mut flight.rows);
        flight.rows = page.rows;
        let before = flight.rows.iter().find(|row| row.has_id).map(|row| row.content.id.clone());
        if page.has_older && (needs_more || is_torn(&flight.rows)) {
            self.reading.flight = Some(flight);
            return self.ask_for_page(env, before);
        }
        // A server that ignores `before` would be asked for the same page for ever.
        let is_older = flight.number.is_none() && flight.before != before;
        let oldest = self.oldest_row();
        self.read_succeeded(env, flight, page.has_older);
        // Rows of old versions show nothing, and the next `loadOlder` would get them again.
        if is_older && self.reading.has_older && self.oldest_row() == oldest {
            self.reading.wants_older = true;
            self.begin_read(env, None, Reach::Recent, before);
        }
    }

    /// Whether the oldest page so far goes back far enough.
    fn is_reached(&self, flight: &Flight, page: &[Row]) -> bool {
        let first_anchor = self.tree.iter().position(is_anchor);
        // A store that appends may have other rows between a reply's segments.
        let rows = || page.iter().chain(&flight.rows);
        let torn = rows().filter(|row| lacks_fellows(row, &mut rows()));
        let torn = torn.filter_map(|row| self.tree.index_of(row.message_id()));
        let sought = self.tree.awake_range().find(|it| may_be_found(&self.tree[*it]));
        let sought = torn.chain(sought).min();
        let range = match (flight.number, flight.reach) {
            (None, _) => return true,
            (_, Reach::Whole) => return false,
            _ if first_anchor.is_none() => return sought.is_none(),
            (_, Reach::Loaded) => first_anchor.map(|index| index + 1),
            (_, Reach::Recent) => Some(self.tree.len()),
        };
        let end = range.into_iter().chain(sought).min().unwrap_or(0);
        let mut anchors = self.tree[..end].iter().rev().filter(|message| is_anchor(message));
        // Our order may not be the store's, so a row that is missing is also sought a page further.
        let rows =
            if self.tree.awake().iter().any(Message::is_missed) { &flight.rows } else { page };
        anchors.any(|anchor| rows.iter().any(|row| anchor.is_called(row.message_id())))
    }

    fn read_succeeded(&mut self, env: &mut Env, flight: Flight, has_older: bool) {
        // Another device may have added more than a page to a thread that we saw empty.
        let first = self.tree.iter().find(|message| is_anchor(message));
        let has_older_of_ours = first
            .is_some_and(|first| !flight.rows.iter().any(|row| first.is_called(row.message_id())));
        let reading = &mut self.reading;
        reading.is_whole = !has_older || (reading.is_whole && has_older_of_ours);
        reading.has_older = !reading.is_whole && !self.is_deleted;
        reading.given_up = None;
        reading.retry_now();
        match flight.number {
            Some(number) => (reading.ended, reading.succeeded) = (number, number),
            None => reading.wants_older = false,
        }
        if std::mem::take(&mut reading.has_failed) {
            env.recovered(Subject::Read, &self.id, None);
        }
        self.clear_error(Source::Read);
        if !self.is_deleted {
            let window = Window { number: flight.number, began: flight.began, has_older };
            self.reconcile(env, fold_segments(flight.rows), window);
        }
    }

    fn read_failed(&mut self, env: &mut Env, flight: &Flight, failure: Failure) {
        let reading = &mut self.reading;
        reading.has_failed = true;
        match flight.number {
            None => reading.wants_older = false,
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

/// Whether a read has to reach this message's place, or could take its row for another message.
fn may_be_found(message: &Message) -> bool {
    let header = &message.header;
    let is_sent = header.custody.offered || header.is_requested || header.origin == Origin::Watched;
    message.effort.search.is_some() || header.trace.is_some() || (is_sent && message.has_work())
}

/// Whether finding this message's row tells us where in the thread a page is.
fn is_anchor(message: &Message) -> bool {
    message.is_on_line() && message.is_confirmed()
}
