//! What a read of the store gives, which may be less than the store has, or older.

use std::rc::Rc;

use replykeep::machine::{Code, Failure, Millis};

use super::Caller;
use super::store::{Row, Store};
use crate::habit::Habit;
use crate::oracle::Stored;
use crate::setup::{Fault, pick};
use crate::world::{Chat, World};

/// Less than the span over which a row must be missed, which is what that setting is for.
const MAX_STALENESS_MS: Millis = 300;
/// A minute, on the scale of the settings.
const LONGEST_CACHE_MS: Millis = 6_000;
/// How many rows a server gives if it gives only its newest.
const WINDOW: usize = 4;

#[derive(Default)]
pub struct Reads {
    /// The rows in the cache, and when they expire.
    cache: (Vec<Rc<Row>>, Millis),
    empty_until: Millis,
    /// The rows that a read has left out. None is left out twice.
    withheld: Vec<String>,
}

impl Store {
    fn as_of(&self, time: Millis) -> Vec<Rc<Row>> {
        let past = self.past.iter().find(|(until, _)| *until > time);
        past.map_or(&self.rows, |(_, rows)| rows).clone()
    }

    /// A cursor outlives its row, as one made of a sequence number does.
    fn keep_older(&self, rows: &mut Vec<Rc<Row>>, before: &str) {
        let versions = self.past.iter().map(|(_, rows)| rows).chain([&self.rows]);
        let older = versions
            .rev()
            .find_map(|rows| Some(&rows[..rows.iter().position(|row| row.id == before)?]));
        match (rows.iter().position(|row| row.id == before), older) {
            (Some(end), _) => rows.truncate(end),
            (None, Some(older)) => rows.retain(|row| older.iter().any(|it| it.id == row.id)),
            (None, None) => {}
        }
    }
}

impl World {
    /// The rows that no read can reach.
    pub(super) fn beyond_window(&self, chat: Chat) -> Vec<Stored> {
        let mut rows = self.stored(chat);
        let reach = if self.setup.does(Habit::NewestRowsOnly) { WINDOW } else { usize::MAX };
        rows.truncate(rows.len().saturating_sub(reach));
        rows
    }

    pub(super) fn page(
        &mut self,
        Caller { tab, chat, .. }: Caller,
        mut limit: usize,
        before: Option<String>,
    ) -> Result<String, Failure> {
        let is_empty = self.reads_as_empty(chat);
        let mut rows = if is_empty { Vec::new() } else { self.rows_to_read(chat) };
        let is_hidden = |row: &&Rc<Row>| !rows.iter().any(|it| it.id == row.id);
        let hidden = self.store(chat).rows.iter().filter(is_hidden).filter_map(|it| it.message());
        let hidden: Vec<usize> = hidden.collect();
        self.oracle.read_served(tab, chat.thread, before.is_none(), &hidden);
        // In place of an older page, it says that the thread begins where it does not.
        for message in hidden.iter().filter(|_| is_empty && before.is_some()) {
            self.oracle.row_withheld(chat, Some(*message));
        }
        if is_empty && self.store(chat).reads.empty_until % 2 == 0 {
            return Err(not_found());
        }
        if self.setup.does(Habit::NewestRowsOnly) {
            limit = limit.min(WINDOW);
        } else if let Some(before) = before.filter(|_| !self.setup.does(Habit::IgnoresBefore)) {
            self.store(chat).keep_older(&mut rows, &before);
        }
        if !rows.is_empty() && self.strikes(Fault::PartialRead) {
            let index = self.rng.usize(..rows.len());
            let withheld = &self.server.stores[chat.account][chat.thread].reads.withheld;
            if !self.rng.bool() && !withheld.contains(&rows[index].id) {
                self.oracle.row_withheld(chat, rows[index].message());
                self.store(chat).reads.withheld.push(rows.remove(index).id.clone());
            } else if self.setup.marks_pages() && !self.setup.does(Habit::IgnoresBefore) {
                // Only a server that says so, and can give the rest, may give a short page.
                limit = limit.min(index + 1);
            }
        }
        let start = rows.len().saturating_sub(limit);
        self.oracle.rows_read(tab, rows[start..].iter().filter_map(|row| row.message()));
        let page: Vec<&str> = rows[start..].iter().map(|row| row.json.as_str()).collect();
        let mark = format!(r#","hasOlder":{}"#, start > 0);
        let mark = if self.setup.marks_pages() { &mark } else { "" };
        Ok(format!(r#"{{"messages":[{}]{mark}}}"#, page.join(",")))
    }

    fn reads_as_empty(&mut self, chat: Chat) -> bool {
        let may_lie = self.setup.does(Habit::EmptyReads) && !self.is_taking_stock;
        if may_lie && !self.is_calm && self.rng.u8(..5) == 0 {
            let longest = pick(&mut self.rng, &[100, 1_000, 3_000]);
            self.store(chat).reads.empty_until = self.now + self.rng.i64(1..longest);
        }
        may_lie && self.now < self.store(chat).reads.empty_until
    }

    fn rows_to_read(&mut self, chat: Chat) -> Vec<Rc<Row>> {
        let now = self.now;
        if self.setup.does(Habit::CachedReads) && !self.is_taking_stock {
            let expires = now + pick(&mut self.rng, &[300, 1_500, LONGEST_CACHE_MS]);
            let store = self.store(chat);
            if store.reads.cache.1 <= now {
                store.reads.cache = (store.rows.clone(), expires);
            }
            return store.reads.cache.0.clone();
        }
        let is_stale = self.strikes(Fault::StaleRead);
        let age = if is_stale { self.rng.i64(0..MAX_STALENESS_MS) } else { 0 };
        self.store(chat).as_of(now - age)
    }
}

fn not_found() -> Failure {
    let mut failure = Failure::new(Code::Permanent, "There is no such thread.");
    failure.status = Some(404);
    failure
}
