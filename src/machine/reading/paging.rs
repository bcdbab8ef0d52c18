//! Going back through the store a page at a time, on loaders that obey only some of what we ask.
//!
//! A full page may have more behind it, whatever it says. We ask for the page before it, and if
//! that brings no new rows, for a larger page.

use super::{Flight, Reach, is_anchor};
use crate::content::{Json, Places, Role};
use crate::machine::calls::Purpose;
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::{Message, Origin};
use crate::machine::rows::{
    Page, Row, is_newest_first, is_torn, lacks_fellows, reverses_what_was_seen,
};
use crate::machine::thread::Thread;
use crate::machine::{Code, Failure, Request};

/// How many times larger the next page is, where `before` is ignored.
const GROWTH: u32 = 4;

/// Nobody's page is as short as this, so a thread with fewer rows needs no larger one.
const LEAST_CUT: usize = 10;

/// What is known of the rows before a page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Older {
    /// The store says that there are none.
    Denied,
    /// We asked for them, and got none.
    NoneFound,
    /// The page is short and has no mark. Its server may have a limit of its own.
    Unsaid,
    /// The store says that there are some, or the page is full.
    Likely,
}

/// What this page has seen of how the loader pages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paging {
    before: Before,
    /// Whether the newest page was long enough for its limit to have kept rows off it.
    may_be_cut: bool,
    is_newest_first: Option<bool>,
}

/// What the loader does with `before`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Before {
    #[default]
    Untried,
    /// It failed, as an outage might once.
    Failed,
    Obeyed,
    Ignored,
}

/// What a read does after a page.
enum Next {
    End,
    PageBefore,
    LargerPage,
    /// The older rows are needed, and cannot be had.
    Fail,
}

impl Paging {
    /// The page had `count` rows, of which `new` were on no newer page.
    fn note_older_page(&mut self, count: usize, new: usize) {
        // A cursor that includes its own row ends in a page of one.
        if new == 0 && count > 1 {
            self.before = Before::Ignored;
        } else if new > 0 && self.before != Before::Ignored {
            self.before = Before::Obeyed;
        }
    }

    /// Puts a page's oldest row first.
    fn orient(&mut self, rows: &mut [Row], messages: &[Message]) -> Result<(), Failure> {
        // One late save reverses two rows, so two cannot overturn what earlier pages showed.
        let least = if self.is_newest_first == Some(false) { 3 } else { 2 };
        self.is_newest_first = is_newest_first(rows)?
            .or_else(|| reverses_what_was_seen(rows, messages, least))
            .or(self.is_newest_first);
        if self.is_newest_first == Some(true) {
            rows.reverse();
        }
        Ok(())
    }
}

impl Flight {
    /// The row that the next older page ends before.
    fn cursor(&self) -> Option<String> {
        self.rows.iter().find(|row| row.has_id).map(|row| row.content.id.clone())
    }
}

fn unreachable_rows() -> Failure {
    let problem = "The history says that it has older rows, but gave none for `before`.";
    Failure::new(Code::InvalidResponse, problem)
}

impl Thread {
    pub(super) fn ask_for_page(&mut self, env: &mut Env, flight: Flight) {
        let request = Request::LoadMessages { limit: flight.limit, before: flight.before.clone() };
        self.reading.flight = Some(flight);
        self.call(env, Purpose::Read, request);
    }

    pub(in crate::machine) fn page_arrived(
        &mut self,
        env: &mut Env,
        answer: Result<Json, Failure>,
    ) {
        let Some(mut flight) = self.reading.flight.take() else { return };
        let page = self.read_page(env, &flight, answer);
        // The larger page was only a check, and shows that the limit had hidden nothing.
        if let Some(rows) = flight.smaller.take()
            && page.as_ref().map_or_else(|it| !it.may_pass(), |it| it.rows.len() <= rows.len())
        {
            self.reading.paging.may_be_cut = false;
            return self.end_read(env, Flight { rows, older: Older::NoneFound, ..flight });
        }
        let mut page = match page {
            Ok(page) => page,
            Err(failure) => return self.read_failed(env, &flight, failure),
        };
        if flight.number.is_some() && flight.before.is_none() {
            self.reading.metadata = page.metadata.take();
        }
        match self.take_page(&mut flight, page) {
            Next::End => self.end_read(env, flight),
            Next::PageBefore => {
                self.ask_for_page(env, Flight { before: flight.cursor(), ..flight })
            }
            Next::LargerPage => self.ask_for_larger_page(env, flight),
            Next::Fail => self.read_failed(env, &flight, unreachable_rows()),
        }
    }

    /// Adds a page to its read, and learns from it what the loader does.
    fn take_page(&mut self, flight: &mut Flight, mut page: Page) -> Next {
        if page.is_full(flight.limit) && self.is_oldest_page(flight, &page.rows) {
            flight.smaller = Some(page.rows);
            return Next::LargerPage;
        }
        let is_known_start = self.reading.is_whole && self.begins_as_thread_does(&page.rows);
        let (is_full, count) = (page.is_full(flight.limit) && !is_known_start, page.rows.len());
        // An error that the loader swallowed looks just like this.
        if flight.is_promised && count == 0 && page.says_older.is_none() {
            return Next::Fail;
        }
        flight.is_promised = page.says_older == Some(true);
        if flight.before.is_some() {
            self.drop_repeats(flight, &mut page);
            self.reading.paging.note_older_page(count, page.rows.len());
        } else {
            // Rows may be filtered after the limit is applied, or the limit may count turns.
            self.reading.paging.may_be_cut = page.says_older != Some(false)
                && count >= LEAST_CUT.max(flight.limit as usize / 2)
                && !is_known_start;
        }
        let Paging { before, may_be_cut, .. } = self.reading.paging;
        let is_repeat = count > 0 && page.rows.is_empty();
        let is_dead_end = page.rows.is_empty() || before == Before::Ignored;
        // A total may count rows that are never given out, so it only tells at a dead end.
        let is_marked =
            flight.is_promised || (before == Before::Ignored && page.total > Some(count as i64));
        flight.older = match page.says_older {
            _ if is_full || is_marked => Older::Likely,
            Some(false) if !is_repeat => Older::Denied,
            _ if is_dead_end => Older::NoneFound,
            _ => Older::Unsaid,
        };
        let is_reached = !is_repeat && self.is_reached(flight, &page.rows);
        if !page.rows.is_empty() {
            // The page before a row has the rows with no id that came just ahead of it.
            let named = flight.rows.iter().position(|row| row.has_id).unwrap_or(0);
            page.rows.extend(flight.rows.drain(named..));
            flight.rows = page.rows;
        }
        if is_dead_end && flight.older != Older::Likely && may_be_cut && before != Before::Obeyed {
            flight.smaller = flight.number.map(|_| std::mem::take(&mut flight.rows));
            return Next::LargerPage;
        }
        let has_cursor = flight.rows.iter().any(|row| row.has_id);
        let wants_more = match flight.older {
            Older::Likely => {
                // Whether `hasOlder` is true of the thread is settled as its start comes into view.
                let is_at_start = flight.start.is_some() || !self.tree.iter().any(is_anchor);
                (page.says_older == Some(false) && is_at_start)
                    || !is_reached
                    || !has_cursor
                    || is_torn(&flight.rows)
            }
            Older::Unsaid => flight.reach == Reach::Whole || self.is_adrift(flight),
            Older::Denied | Older::NoneFound => false,
        };
        if !wants_more {
            Next::End
        } else if has_cursor && !is_dead_end {
            Next::PageBefore
        } else if is_full {
            Next::LargerPage
        } else if !is_marked {
            flight.older = Older::NoneFound;
            Next::End
        } else if flight.reach == Reach::Whole || flight.is_for_older || self.is_adrift(flight) {
            Next::Fail
        } else {
            // The route gives a window and no more, which serves unless the older rows are needed.
            Next::End
        }
    }

    fn read_page(
        &mut self,
        env: &Env,
        flight: &Flight,
        answer: Result<Json, Failure>,
    ) -> Result<Page, Failure> {
        let page = match answer {
            // Many routes say so of a thread that has no rows yet.
            Err(failure) if failure.is_not_found() && flight.before.is_none() => Page::default(),
            // Nothing had suggested older rows, and this route has no use for a cursor.
            Err(failure) if flight.older == Older::Unsaid && flight.before.is_some() => {
                // An outage would not let the newest page through, and fail this one, twice.
                let before = &mut self.reading.paging.before;
                if failure.may_pass() && *before != Before::Failed {
                    if *before == Before::Untried {
                        *before = Before::Failed;
                    }
                    return Err(failure);
                }
                Page::default()
            }
            answer => Page::parse(&answer?)?,
        };
        let mut page = env.config.settings.check_page(page)?;
        // A newest page with nothing readable is the loader's fault, unless the thread has not begun.
        let has_begun =
            page.rows.len() > 1 || self.tree.iter().any(|it| it.stage() != Stage::Waiting);
        if flight.before.is_none() && has_begun && page.rows.iter().all(|it| it.problem.is_some()) {
            page = page.all_readable()?;
        }
        self.reading.paging.orient(&mut page.rows, &self.tree)?;
        self.drop_deleted_rows(env, &mut page);
        Ok(page)
    }

    fn drop_repeats(&self, flight: &Flight, page: &mut Page) {
        if page.says_older.is_none() && page.reads_like(&flight.rows) {
            return page.rows.clear();
        }
        let shown = self.tree.iter().filter(|it| flight.start.is_some() && is_anchor(it));
        let shown: Places = shown.map(Message::store_id).collect();
        let had = flight.rows.iter().map(|row| row.content.id.as_str());
        let had: Places = had.chain(flight.before.as_deref()).collect();
        page.drop_repeats(|row| had.get(&row.content.id).or(shown.get(row.message_id())).is_some());
    }

    /// Starts again from the newest row, which makes it a read like any other.
    fn ask_for_larger_page(&mut self, env: &mut Env, flight: Flight) {
        let reading = &mut self.reading;
        let (mut least, mut number) = (0, flight.number);
        if number.is_none() {
            reading.begun += 1;
            reading.insist(reading.begun);
            number = Some(reading.begun);
            least = u32::try_from(self.tree.len()).unwrap_or(u32::MAX).saturating_add(flight.limit);
        }
        let limit = flight.limit.saturating_mul(GROWTH).max(least);
        let (start, before, rows) = Default::default();
        self.ask_for_page(env, Flight { number, limit, start, before, rows, ..flight });
    }

    fn end_read(&mut self, env: &mut Env, mut flight: Flight) {
        self.leave_torn_reply(&mut flight);
        let cursor = flight.cursor();
        let is_older = flight.number.is_none() && cursor.is_some() && flight.start != cursor;
        let oldest = self.oldest_row();
        self.read_succeeded(env, flight);
        // Rows of old versions show nothing, and the next `loadOlder` would get them again.
        if is_older && self.reading.has_older && self.oldest_row() == oldest {
            self.reading.wants_older = true;
            self.begin_read(env, None, Reach::Recent, cursor);
        }
    }

    /// Where replies have steps, rows ahead of the first prompt may be only the last of a reply's.
    /// They are left to the next older page.
    fn leave_torn_reply(&self, flight: &mut Flight) {
        let is_new_reply = |row: &Row| {
            row.content.role == Role::Assistant && self.tree.find(row.message_id()).is_none()
        };
        let has_steps = |it: &Message| !it.header.steps.is_empty();
        if flight.older == Older::Likely
            && self.reading.paging.before != Before::Ignored
            && let Some(first @ 1..) = flight.rows.iter().position(|row| !is_new_reply(row))
            && flight.rows[first].content.role == Role::User
            && flight.rows[first].has_id
            && (flight.rows.iter().any(Row::may_go_on) || self.tree.iter().any(has_steps))
        {
            flight.rows.drain(..first);
        }
    }

    fn begins_as_thread_does(&self, rows: &[Row]) -> bool {
        let first = self.tree.iter().find(|it| is_anchor(it)).zip(rows.first());
        first.is_some_and(|(message, row)| message.is_called(row.message_id()))
    }

    /// Whether a page that should be the newest has the thread's start, and not its end, as
    /// `ORDER BY created_at LIMIT n` leaves it.
    fn is_oldest_page(&self, flight: &Flight, rows: &[Row]) -> bool {
        let has_more = self.tree.iter().filter(|it| is_anchor(it)).nth(rows.len()).is_some();
        flight.before.is_none()
            && self.reading.paging.before != Before::Obeyed
            && rows.len() >= LEAST_CUT
            && self.begins_as_thread_does(rows)
            && (has_more || self.reading.is_whole)
    }

    /// Whether the read has met none of the rows that we know, which may lie further back.
    fn is_adrift(&self, flight: &Flight) -> bool {
        let ids: Places = flight.rows.iter().map(Row::message_id).collect();
        let mut anchors = self.tree.iter().rev().filter(|it| is_anchor(it)).peekable();
        flight.number.is_some()
            && anchors.peek().is_some()
            && !anchors.any(|anchor| ids.get(anchor.store_id()).is_some())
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
            _ if flight.is_for_older => return !self.begins_as_thread_does(page),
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
}

/// Whether a read has to reach this message's place, or could take its row for another message.
fn may_be_found(message: &Message) -> bool {
    let header = &message.header;
    let is_sent = header.custody.offered || header.is_requested || header.origin == Origin::Watched;
    message.effort.search.is_some()
        || header.trace.is_some()
        || header.custody.was_confirmed
        || (is_sent && message.has_work())
}
