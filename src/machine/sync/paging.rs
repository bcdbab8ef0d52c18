//! Going back through the store a page at a time, on loaders that obey only some of what we ask.
//!
//! A full page may have more behind it, whatever it says. We ask for the page before it, and if
//! that brings no new rows, for a larger page.

use super::orientation::reverses_what_was_seen;
use super::read::{Older, Read, begins_as_thread_does, is_anchor};
use crate::content::{Json, Role};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, ReadDepth, Save};
use crate::machine::protocol::Failure;
use crate::machine::rows::{Page, Row, is_newest_first, is_torn};
use crate::machine::thread::Thread;

/// Nobody's page is as short as this, so a thread with fewer rows needs no larger one.
const LEAST_CUT: usize = 10;

/// How many times `pageSize` the pages of a long read may grow to.
const MOST_GROWTH: u32 = 64;

/// What this page has seen of how the loader pages.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Paging {
    before: Before,
    /// Whether the newest page was long enough for its limit to have kept rows off it.
    may_be_cut: bool,
    /// Whether it has failed to give an older page that was larger than `pageSize`.
    refuses_growth: bool,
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
pub(super) enum AfterPage {
    End,
    PageBefore,
    /// The same again, with `pageSize` for its limit.
    UsualPage,
    LargerPage,
    /// The older rows are needed, and cannot be had.
    Fail,
}

impl Paging {
    /// The limit for the page before one with this limit. It doubles, so that a long thread takes
    /// few requests.
    pub fn next_limit(&self, env: &Env, limit: u32) -> u32 {
        let page_size = env.settings().page_size;
        let growth =
            if self.before == Before::Obeyed && !self.refuses_growth { MOST_GROWTH } else { 1 };
        limit.saturating_mul(2).min(page_size.saturating_mul(growth)).max(page_size)
    }

    /// True if the page that has failed may only have been too large, as it will not be again.
    pub fn blame_growth(&mut self, env: &Env, read: &Read) -> bool {
        let has_grown = read.before.is_some() && read.limit > env.settings().page_size;
        self.refuses_growth |= has_grown;
        has_grown
    }

    /// Checks the answer to a request for a page, and puts its oldest row first.
    pub fn read_page(
        &mut self,
        env: &Env,
        thread: &Thread,
        read: &Read,
        answer: Result<Json, Failure>,
    ) -> Result<Page, Failure> {
        let page = match answer {
            // Many routes say so of a thread that has no rows yet.
            Err(failure) if failure.is_not_found() && read.before.is_none() => Page::default(),
            // Nothing had suggested older rows, and this route has no use for a cursor.
            Err(failure) if read.older == Older::Unsaid && read.before.is_some() => {
                // An outage would not let the newest page through, and fail this one, twice.
                if failure.may_pass() && self.before != Before::Failed {
                    if self.before == Before::Untried {
                        self.before = Before::Failed;
                    }
                    return Err(failure);
                }
                Page::default()
            }
            answer => Page::parse(&answer?)?,
        };
        let mut page = page.check_depth(env.settings())?;
        // A newest page with nothing readable is the loader's fault, unless the thread has not begun.
        let has_begun = page.rows.len() > 1
            || thread.messages.iter().any(|message| message.save() != Save::Waiting);
        if read.before.is_none() && has_begun && page.rows.iter().all(|row| row.problem.is_some()) {
            page = page.all_readable()?;
        }
        self.orient(&mut page.rows, &thread.messages)?;
        drop_deleted_rows(env, thread, &mut page);
        Ok(page)
    }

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

    /// Adds a page to its read, and learns from it what the loader does.
    pub fn take_page(
        &mut self,
        env: &Env,
        thread: &Thread,
        read: &mut Read,
        mut page: Page,
    ) -> AfterPage {
        let messages = &thread.messages;
        if page.is_full(read.limit) && self.is_oldest_page(thread, read, &page.rows) {
            read.smaller = Some(page.rows);
            return AfterPage::LargerPage;
        }
        let is_known_start =
            thread.coverage.is_whole() && begins_as_thread_does(messages, &page.rows);
        let (size, count) = (page.size(), page.rows.len());
        // The loader may have a limit of its own, which a page that has grown is past.
        let usual = env.settings().page_size;
        let may_be_capped = read.before.is_some() && read.limit > usual && size >= usual as usize;
        let is_full = (page.is_full(read.limit) || may_be_capped) && !is_known_start;
        // An error that the loader swallowed looks just like this.
        if read.is_promised && count == 0 && page.says_older.is_none() {
            return AfterPage::Fail;
        }
        read.is_promised = page.says_older == Some(true);
        if read.before.is_some() {
            drop_repeats(messages, read, &mut page);
            self.note_older_page(count, page.rows.len());
        } else {
            // Rows may be filtered after the limit is applied, or the limit may count turns.
            self.may_be_cut = page.says_older != Some(false)
                && size >= LEAST_CUT.max(read.limit as usize / 2)
                && !is_known_start;
        }
        let Paging { before, may_be_cut, .. } = *self;
        let is_repeat = count > 0 && page.rows.is_empty();
        let is_dead_end = page.rows.is_empty() || before == Before::Ignored;
        // A total may count rows that are never given out, so it only tells at a dead end.
        let is_marked = read.is_promised || (before == Before::Ignored && page.total > Some(size));
        read.older = match page.says_older {
            _ if is_full || is_marked => Older::Likely,
            Some(false) if !is_repeat => Older::Denied,
            _ if is_dead_end => Older::NoneFound,
            _ => Older::Unsaid,
        };
        let is_reached = !is_repeat && read.is_reached(messages, &page.rows);
        if !page.rows.is_empty() {
            // The page before a row has the rows with no id that came just ahead of it.
            let named = read.rows.iter().position(|row| row.has_id).unwrap_or(0);
            // A new list for each page would leave the heap full of holes that nothing fits.
            read.rows.reverse();
            read.rows.truncate(read.rows.len() - named);
            page.rows.reverse();
            read.rows.append(&mut page.rows);
            read.rows.reverse();
        }
        if is_dead_end && read.older != Older::Likely && may_be_cut && before != Before::Obeyed {
            read.smaller = read.number.map(|_| std::mem::take(&mut read.rows));
            return AfterPage::LargerPage;
        }
        let has_cursor = read.rows.iter().any(|row| row.has_id);
        let wants_more = match read.older {
            Older::Likely => {
                // Whether `hasOlder` is true of the thread is settled as its start comes into view.
                let is_at_start = read.start.is_some() || !messages.iter().any(is_anchor);
                (page.says_older == Some(false) && is_at_start)
                    || !is_reached
                    || !has_cursor
                    || is_torn(&read.rows)
            }
            Older::Unsaid => read.depth == ReadDepth::Whole || read.is_adrift(messages),
            Older::Denied | Older::NoneFound => false,
        };
        if !wants_more {
            AfterPage::End
        } else if has_cursor && !is_dead_end {
            AfterPage::PageBefore
        } else if is_full {
            AfterPage::LargerPage
        } else if !is_marked {
            read.older = Older::NoneFound;
            AfterPage::End
        } else if read.depth == ReadDepth::Whole || read.is_for_older || read.is_adrift(messages) {
            AfterPage::Fail
        } else {
            // The route gives a window and no more, which serves unless the older rows are needed.
            AfterPage::End
        }
    }

    /// Whether a page that should be the newest has the thread's start, and not its end, as
    /// `ORDER BY created_at LIMIT n` leaves it.
    fn is_oldest_page(&self, thread: &Thread, read: &Read, rows: &[Row]) -> bool {
        let messages = &thread.messages;
        let has_more =
            messages.iter().filter(|message| is_anchor(message)).nth(rows.len()).is_some();
        read.before.is_none()
            && self.before != Before::Obeyed
            && rows.len() >= LEAST_CUT
            && begins_as_thread_does(messages, rows)
            && (has_more || thread.coverage.is_whole())
    }

    /// Rows ahead of the first prompt may be only the last steps of a reply.
    /// They are left to the next older page.
    pub fn leave_torn_reply(&self, messages: &Conversation, read: &mut Read) {
        let is_new_reply = |row: &Row| {
            row.content.role == Role::Assistant && messages.named(row.message_id()).is_none()
        };

        if read.older == Older::Likely
            && self.before != Before::Ignored
            && let Some(first @ 1..) = read.rows.iter().position(|row| !is_new_reply(row))
            && read.rows[first].content.role == Role::User
            && read.rows[first].has_id
        {
            read.rows.drain(..first);
        }
    }

    /// A larger page has shown that the limit had hidden nothing.
    pub fn note_uncut(&mut self) {
        self.may_be_cut = false;
    }
}

fn drop_repeats(messages: &Conversation, read: &Read, page: &mut Page) {
    if page.says_older.is_none() && page.reads_like(&read.rows) {
        return page.rows.clear();
    }
    // Of most pages only the first row and the last are asked about, so no index would pay.
    page.drop_repeats(|row| {
        let is_shown = |it: &Message| is_anchor(it) && it.store_id() == row.message_id();
        read.before.as_ref() == Some(&row.content.id)
            || read.rows.iter().any(|had| had.content.id == row.content.id)
            || (read.start.is_some() && messages.iter().any(is_shown))
    });
}

/// Takes what is left of a deleted thread off a page, once its id is in use again.
fn drop_deleted_rows(env: &Env, thread: &Thread, page: &mut Page) {
    let is_deleted = |Row { content, .. }: &Row| {
        thread.access.was_deleted(content)
            && thread.messages.iter().all(|message| message.body().text() != content.text())
    };
    if thread.access.is_deletion_recent(env)
        && let Some(last) = page.rows.iter().rposition(is_deleted)
    {
        let replies = page.rows[last + 1..].iter().take_while(|row| row.content.role != Role::User);
        page.rows.drain(..last + 1 + replies.count());
        page.says_older = Some(false);
        page.total = None;
    }
}
