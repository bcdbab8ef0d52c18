//! One answer of `loadMessages`, once `js/core/history` has given it this one shape.

use super::row::Row;
use crate::content::{Json, Lookup, Role};
use crate::machine::protocol::{Code, Failure, Limit, Settings};

#[derive(Default)]
pub struct Page {
    pub rows: Vec<Row>,
    /// How many more rows the store gave, such as the results of calls, which are now inside those.
    folded: usize,
    /// Whether there are older rows, if it says.
    pub says_older: Option<bool>,
    /// How many rows the thread has, if it says.
    pub total: Option<usize>,
    pub metadata: Option<Json>,
}

impl Page {
    pub fn parse(json: &Json) -> Result<Self, Failure> {
        Self::parse_after(Vec::new(), json)
    }

    /// Of a page whose first rows have been parsed ahead.
    pub fn parse_after(mut rows: Vec<Row>, json: &Json) -> Result<Self, Failure> {
        let invalid = |problem: String| Failure::new(Code::InvalidResponse, problem);
        let mut page = json.object().unwrap_or_default();
        let list = if json.is_null() {
            Some(Vec::new())
        } else {
            page.get("messages").unwrap_or(json).array()
        };
        let shape = "The history is neither an array of messages nor { messages }.";
        parse_rows(&mut rows, &list.ok_or_else(|| invalid(shape.into()))?);
        disown_shared_ids(&mut rows);
        let count = |name: &str| page.get(name)?.parse().ok();
        let (folded, total) = (count("folded").unwrap_or(0), count("total"));
        let says_older = page.get("hasOlder").map(|_| page.is_true("hasOlder"));
        let metadata = page.take("metadata").filter(|metadata| !metadata.is_null());
        Ok(Self { rows, folded, says_older, total, metadata })
    }

    pub fn check_depth(self, settings: &Settings) -> Result<Self, Failure> {
        let rows = self.rows.iter().map(|row| row.content.depth());
        let depth = rows.fold(self.metadata.as_ref().map_or(0, Json::depth), usize::max);
        settings.check(Limit::JsonDepth, depth).map(|()| self)
    }

    pub fn all_readable(self) -> Result<Self, Failure> {
        match self.rows.iter().find_map(|row| row.problem.clone()) {
            Some(problem) => Err(Failure::new(Code::InvalidResponse, problem)),
            None => Ok(self),
        }
    }

    /// How many rows the store gave.
    pub fn size(&self) -> usize {
        self.rows.len().saturating_add(self.folded)
    }

    /// Whether it has as many rows as were asked for. Some loaders fetch one more, to look ahead.
    pub fn is_full(&self, limit: u32) -> bool {
        matches!(self.size().checked_sub(limit as usize), Some(0 | 1))
    }

    /// Leaves out the rows that a newer page had, which is all of them if `before` was ignored.
    pub fn drop_repeats(&mut self, is_repeat: impl Fn(&Row) -> bool) {
        let mut named = self.rows.iter().filter(|row| row.has_id);
        let ends = named.next().into_iter().chain(named.next_back());
        // Where pages are counted from the end, a new row pushes old ones into the next page.
        // Elsewhere in a page, a repeated id is a row that was stored twice.
        if ends.into_iter().any(&is_repeat) {
            let first = self.rows.iter().position(|row| row.has_id && is_repeat(row));
            let first = first.unwrap_or(self.rows.len());
            let has_news = self.rows[..first].iter().any(|row| row.has_id);
            self.rows.truncate(if has_news { first } else { 0 });
        }
    }

    /// Whether it says just what these rows do, as a loader that makes up ids would have it.
    pub fn reads_like(&self, rows: &[Row]) -> bool {
        let is_alike = |(one, other): (&Row, &Row)| {
            let (one, other) = (&one.content, &other.content);
            (one.role, &one.parts, &one.extra) == (other.role, &other.parts, &other.extra)
        };
        self.rows.len() == rows.len() && self.rows.iter().zip(rows).all(is_alike)
    }
}

/// Adds a row for each item, whether or not it can be read.
pub fn parse_rows(rows: &mut Vec<Row>, items: &[Json]) {
    for json in items {
        rows.push(Row::parse(json).unwrap_or_else(|why| Row::unreadable(rows.len(), json, why)));
    }
}

/// An id that several messages have names none of them, so they are matched as rows with no id.
///
/// A reply may have its prompt's id, which the prompt then keeps. Numbers that JavaScript has
/// rounded may be equal by chance. Other rows with one id are one message, stored twice.
fn disown_shared_ids(rows: &mut [Row]) {
    let lasts = Lookup::of(rows, |row| &row.content.id);
    if lasts.len() == rows.len() {
        return;
    }
    let last_of = |row: &Row| lasts.get(&row.content.id).filter(|_| row.has_id);
    // For each id, under the index of its last row: how many of its rows have each role.
    let mut counts = vec![[0; 3]; rows.len()];
    for row in rows.iter() {
        if let Some(last) = last_of(row) {
            counts[last][row.content.role as usize] += 1;
        }
    }
    for row in rows {
        let Some(roles) = last_of(row).map(|last| counts[last]) else { continue };
        let (all, alike) = (roles.iter().sum::<usize>(), roles[row.content.role as usize]);
        let is_its_prompt = alike == 1 && row.content.role == Role::User;
        if all > 1 && (row.has_rounded_id || !(alike == all || is_its_prompt)) {
            (row.content.id, row.has_id, row.ids) = Default::default();
        }
    }
}
