//! Reading the store: one read at a time, each as many pages as it needs.

use super::paging::{AfterPage, Paging};
use super::read::{Older, Read, is_anchor};
use super::read_back::{first_limit, take_short_page};
use super::reconciling::reconcile;
use super::skipping::skip_ahead;
use super::unreadable::set_unreadable_aside;
use super::window::Window;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, ReadDepth, save, segments};
use crate::machine::protocol::{Code, Failure, Operation, Request};
use crate::machine::rows::fold_segments;
use crate::machine::thread::{Purpose, Thread, TurnStatus};

/// How many times larger the next page is, where `before` is ignored.
const GROWTH: u32 = 4;

#[derive(Clone, Debug, Default)]
pub struct Reader {
    read: Option<Box<Read>>,
    paging: Paging,
    /// Whether a page that skipped ahead has failed, or landed elsewhere.
    cannot_skip: bool,
}

/// A read that has failed, which its owner ends with [`FailedRead::end`].
pub struct FailedRead(Box<Read>, Failure);

impl Reader {
    /// Whether a read is to begin now.
    pub fn is_due(&self, env: &mut Env, thread: &mut Thread) -> bool {
        if self.read.is_some() || !thread.reads.is_wanted() {
            return false;
        }
        let deletion = thread.pending.thread_deletion();
        // A read could show rows that are about to go, or have just gone.
        let is_settling = deletion.is_some_and(|it| it.is_resting() || thread.access.is_deleted())
            || (thread.access.is_deleted() && thread.access.is_deletion_recent(env));
        if is_settling || thread.access.refusal().is_some() || !env.is_online() {
            // Nobody is kept waiting: being online again asks for a read of its own.
            thread.reads.skip();
            return false;
        }
        deletion.is_none() && thread.can_ask_server(env) && env.reached(thread.reads.due())
    }

    pub fn begin(&mut self, env: &mut Env, thread: &mut Thread) {
        let mut read = match thread.reads.begin() {
            Some((number, depth)) => Read::new(env, Some(number), depth, None),
            None => Read::new(env, None, ReadDepth::Recent, oldest_row(&thread.messages)),
        };
        read.limit = first_limit(env, &thread.messages, read.depth);
        self.ask_for_page(env, thread, read);
    }

    /// Ends the read that is under way, whose rows would be out of date.
    pub fn call_off(&mut self, env: &mut Env, thread: &mut Thread) {
        self.hang_up(env, thread);
        thread.reads.call_off();
    }

    /// Leaves the read that is under way to be made again, once this tab owns the thread.
    pub fn postpone(&mut self, env: &mut Env, thread: &mut Thread) {
        if let Some(read) = self.hang_up(env, thread) {
            thread.reads.postpone(read.depth);
        }
    }

    fn hang_up(&mut self, env: &mut Env, thread: &mut Thread) -> Option<Box<Read>> {
        thread.requests.hang_up_on(env, |purpose| *purpose == Purpose::Read);
        self.read.take()
    }

    fn ask_for_page(&mut self, env: &mut Env, thread: &mut Thread, read: Box<Read>) {
        let request = Request::LoadMessages { limit: read.limit, before: read.before.clone() };
        self.read = Some(read);
        thread.request(env, Purpose::Read, request);
    }

    /// `lacks_start` says whether the store may have rows before the first that this page has.
    pub fn page_arrived(
        &mut self,
        env: &mut Env,
        thread: &mut Thread,
        turns: &impl TurnStatus,
        answer: Result<Json, Failure>,
        lacks_start: bool,
    ) -> Result<(), FailedRead> {
        let Some(mut read) = self.read.take() else { return Ok(()) };
        if answer.is_err() && self.paging.blame_growth(env, &read) {
            read.limit = env.settings().page_size;
            self.ask_for_page(env, thread, read);
            return Ok(());
        }
        let answer = match answer.map(|page| read.count_page(env, page)) {
            Ok(Err(excess)) => return Err(FailedRead(read, excess)),
            counted => counted.and_then(|page| page),
        };
        let page = self.paging.read_page(env, thread, &read, answer);
        let rows = page.as_ref().map_or(&[][..], |page| &page.rows);
        let is_astray = |landmark: String| rows.iter().all(|row| row.message_id() != landmark);
        let next = match (read.smaller.take(), read.landmark.take().is_some_and(is_astray), page) {
            (_, true, _) => {
                self.cannot_skip = true;
                AfterPage::PageBefore
            }
            // The larger page was only a check, and shows that the limit had hidden nothing.
            (Some(rows), _, page)
                if page.as_ref().map_or_else(
                    |failure| !failure.may_pass(),
                    |page| page.rows.len() <= rows.len(),
                ) =>
            {
                self.paging.note_uncut();
                read.rows = rows;
                read.older = Older::NoneFound;
                AfterPage::End
            }
            (.., Err(failure)) => return Err(FailedRead(read, failure)),
            (.., Ok(mut page)) => {
                if read.number.is_some() && read.before.is_none() {
                    thread.coverage.set_metadata(page.metadata.take());
                }
                if read.limit >= env.settings().page_size {
                    self.paging.take_page(env, thread, &mut read, page)
                } else if take_short_page(&thread.messages, &mut read, page).is_some() {
                    AfterPage::End
                } else {
                    AfterPage::UsualPage
                }
            }
        };
        match next {
            AfterPage::PageBefore
                if !self.cannot_skip && skip_ahead(env, thread, &mut read).is_some() => {}
            AfterPage::PageBefore => {
                read.before = read.cursor();
                read.limit = self.paging.next_limit(env, read.limit);
            }
            AfterPage::UsualPage => read.limit = env.settings().page_size,
            AfterPage::LargerPage => enlarge(thread, &mut read),
            AfterPage::Fail => {
                let problem =
                    "The history says that it has older rows, but gave none for `before`.";
                return Err(FailedRead(read, Failure::new(Code::InvalidResponse, problem)));
            }
            AfterPage::End => {
                self.paging.leave_torn_reply(&thread.messages, &mut read);
                let cursor = read.cursor();
                let is_older = read.number.is_none() && cursor.is_some() && read.start != cursor;
                let oldest = oldest_row(&thread.messages);
                succeed(env, thread, turns, &mut read, lacks_start);
                // Rows of old versions show nothing, and the next `loadOlder` would get them again.
                if !(is_older
                    && thread.coverage.has_older()
                    && oldest_row(&thread.messages) == oldest)
                {
                    return Ok(());
                }
                thread.reads.set_wants_older(true);
                read = Read::new(env, None, ReadDepth::Recent, cursor);
            }
        }
        self.ask_for_page(env, thread, read);
        Ok(())
    }
}

fn oldest_row(messages: &Conversation) -> Option<String> {
    messages
        .iter()
        .find(|message| is_anchor(message))
        .map(|oldest| segments::first_row(oldest).to_owned())
}

/// Starts again from the newest row, which makes it a read like any other.
fn enlarge(thread: &mut Thread, read: &mut Read) {
    let mut least = 0;
    if read.number.is_none() {
        read.number = Some(thread.reads.begin_unasked());
        let rows_of =
            |message: &Message| message.progress().rows.len().max(1 + message.header().steps.len());
        let rows: usize = thread.messages.iter().map(rows_of).sum();
        least = u32::try_from(rows).unwrap_or(u32::MAX).saturating_add(read.limit);
    }
    read.limit = read.limit.saturating_mul(GROWTH).max(least);
    read.start = None;
    read.before = None;
    read.rows.clear();
}

fn succeed(
    env: &mut Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    read: &mut Read,
    lacks_start: bool,
) {
    set_unreadable_aside(&mut thread.coverage, read);
    let is_empty = read.rows.is_empty() && read.number.is_some();
    // Another device may have added more than a page to a thread that we saw empty.
    let first = thread.messages.iter().find(|message| is_anchor(message));
    let has_older_of_ours =
        first.is_some_and(|first| !read.rows.iter().any(|row| first.is_called(row.message_id())));
    let first_shown = |thread: &Thread| {
        thread.messages.iter().find(|message| message.is_visible()).map(Message::id).cloned()
    };
    let first_before = first_shown(thread);
    let has_gap = read.rows.iter().any(|row| row.follows_gap);
    let is_whole = match read.older {
        _ if has_gap => thread.coverage.is_whole(),
        // An empty read says nothing of rows that an earlier one had.
        _ if is_empty => !lacks_start,
        Older::Denied | Older::NoneFound => true,
        Older::Unsaid => thread.coverage.is_whole(),
        Older::Likely => thread.coverage.is_whole() && has_older_of_ours,
    };
    let ends_emptiness = thread.coverage.was_empty() && !is_empty;
    thread.coverage.note_read(
        is_whole,
        read.older == Older::Likely,
        !read.rows.is_empty(),
        is_empty,
    );
    if read.is_for_older {
        thread.reads.set_wants_older(false);
    }
    thread.reads.succeed(env, read.number);
    match thread.coverage.unreadable().first() {
        Some(row) => thread.error.report(
            env,
            Operation::Read,
            Failure::new(Code::InvalidResponse, row.problem.clone()),
        ),
        None => thread.error.clear(Operation::Read),
    }
    if !is_empty {
        thread.access.undelete();
    }
    thread.access.set_revoked(false);
    // Reads that had no rows at all are no evidence against any one row.
    if ends_emptiness {
        thread
            .messages
            .awake_mut()
            .iter_mut()
            .filter(|message| message.is_in_doubt())
            .for_each(save::forget_misses);
    }
    let window = Window {
        number: read.number,
        began: read.began,
        has_older: read.older == Older::Likely || has_gap,
        is_from_start: read.older == Older::Denied && !has_gap,
    };
    reconcile(env, thread, turns, fold_segments(std::mem::take(&mut read.rows)), window);
    if read.older == Older::Unsaid && first_shown(thread) != first_before {
        thread.coverage.note_hole();
    }
}

impl FailedRead {
    pub fn failure(&self) -> &Failure {
        &self.1
    }

    /// Has it repeated or given up, and shows why.
    pub fn end(self, env: &mut Env, thread: &mut Thread) {
        let Self(read, failure) = self;
        thread.reads.fail(read.number, &failure);
        // A proxy's error page in place of a history is as likely to pass as a 503.
        let may_pass = failure.may_pass() || failure.code == Code::InvalidResponse;
        if read.is_for_older {
            thread.reads.set_wants_older(false);
        } else if let Some(number) = read.number
            && !thread.reads.repeat(env, read.depth, &failure, may_pass)
        {
            for message in thread.messages.awake_mut() {
                save::search_failed(message, env, number, &failure, may_pass);
            }
        }
        thread.error.report(env, Operation::Read, failure);
    }
}
