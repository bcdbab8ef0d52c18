//! Looking for a message's row. It is absent only once several reads, over some time, lack it.

use super::rules::{enter, flag_unsaved, hold_for, may_write};
use crate::content::Part;
use crate::machine::env::Env;
use crate::machine::model::header::{Origin, Visibility};
use crate::machine::model::message::Message;
use crate::machine::model::reads::Reads;
use crate::machine::model::save_state::{Insert, ReadBack, Save, SaveEvent, Search, Shortfall};
use crate::machine::model::verdict::Evidence;
use crate::machine::protocol::{DAY_MS, Failure, Millis, Moment, NoticeKind, Operation, SaveCode};
use crate::machine::rows::Row;

/// One read of the newest rows.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub number: u32,
    pub began: Millis,
}

/// Makes sure that a message which is being verified gets the reads that it needs.
pub fn advance_search(message: &mut Message, env: &mut Env, reads: &mut Reads) {
    if message.save() == Save::Verifying && message.progress.search.is_none() {
        message.progress.search = Some(Search::new(reads.next_number(), env.steady()));
    }
    if let Some(search) = &message.progress.search
        && env.is_online()
        && env.reached(search.next)
    {
        reads.insist(search.read);
    }
}

/// The reads so far are no evidence against it.
pub fn forget_misses(message: &mut Message) {
    message.progress.search = None;
}

/// Whether the read with this number may have begun before the store could have its row.
pub fn is_on_its_way(message: &Message, read: Option<u32>) -> bool {
    let is_early = |search: &Search| read.is_some_and(|read| read < search.read);
    match message.save() {
        Save::Waiting => !message.is_reply() && !message.is_unsent(),
        Save::Writing => true,
        Save::Verifying if !message.is_reply() || message.header.save.written => {
            message.progress.search.as_ref().is_none_or(is_early)
        }
        _ => false,
    }
}

/// A read has this row for it, whatever that holds.
pub fn note_row(message: &mut Message, row: &Row, by: Evidence) {
    let Message { header, progress, .. } = message;
    header.save.is_matched_by_place |= by == Evidence::Place && header.is_aside();
    progress.rows = row.ids.clone();
    progress.is_partial = row.is_partial();
    progress.is_rowless = false;
    // A write that was committed late can bring a deleted row back.
    progress.is_swept &= header.visibility != Visibility::Deleted;
    if row.has_id && header.row_id != row.id() && header.fingerprint.take().is_some() {
        header.row_id = row.id();
    }
}

pub fn note_segments(message: &mut Message, stored: &[usize]) {
    message.progress.placed_segments.extend(stored);
}

/// A read that began at that time has no row for a message that is not shown.
pub fn note_rowless(message: &mut Message, env: &Env, began: Millis) {
    forget_rows(message);
    message.progress.is_rowless = true;
    // By now a row with its words would be somebody else's.
    let age = began - message.header.save.since.steady;
    if age >= env.settings().longest_turn_ms + env.policy().sure_absence_ms {
        message.header.fingerprint = None;
    }
}

pub fn forget_rows(message: &mut Message) {
    message.progress.rows.clear();
}

/// `abandoned_at` is when a turn was last left running, whose late save could overwrite the thread.
pub fn confirm(
    message: &mut Message,
    env: &mut Env,
    proof: ReadBack,
    reads: &Reads,
    abandoned_at: Option<Moment>,
) {
    let server_writes = message.keeping(env).server_writes();
    let may_be_overwritten = abandoned_at.is_some_and(|at| !env.outlasts_turn(at))
        && message.origin() == Origin::Own
        && !message.is_confirmed();
    let earlier = message.header.save.reset();
    let had_failed = earlier.failures > 0 || earlier.is_unsaved;
    let has_written = std::mem::take(&mut message.progress.has_written);
    if has_written && (had_failed || earlier.forced || server_writes || earlier.rewrite_if_missing)
    {
        env.notify(NoticeKind::Repaired, &message.id);
    } else if had_failed && message.is_visible() {
        env.recovered(Operation::Save, Some(&message.id));
    }
    // A turn erases a row once. If it goes again, another device wants it gone.
    let is_restored = earlier.rewrite_if_missing && has_written;
    let since =
        if may_be_overwritten && !earlier.rewrite_if_missing { env.now() } else { earlier.since };
    let is_at_risk = (earlier.rewrite_if_missing || earlier.may_rename || may_be_overwritten)
        && !is_restored
        && !env.outlasts_turn(since);
    let save = &mut message.header.save;
    save.since = since;
    save.sent_to_server = earlier.sent_to_server;
    save.written = earlier.written;
    save.rewrite_if_missing = is_at_risk;
    save.may_rename = earlier.may_rename && is_at_risk;
    save.is_moved = earlier.is_moved;
    enter(message, SaveEvent::ReadBack(proof));
    message.progress.is_acknowledged = false;
    if server_writes {
        message.header.unsent = None;
    }
    // This read may be stale, and show a row that the server has just deleted.
    let safe_from = since.steady + env.settings().absent_span_ms;
    if is_at_risk && env.steady() < safe_from {
        message.progress.search = Some(Search::new(reads.next_number(), safe_from));
    }
}

/// Whether its absence would be answered with a save that could add a second row.
pub fn may_insert_twice(message: &Message, env: &Env) -> bool {
    let keeping = message.keeping(env);
    // If the server has stored a row for each step, a save replaces only the first.
    let mut later_steps = message.body.parts.iter().skip_while(|part| !part.is_tool());
    let may_have_rows =
        keeping.server_writes() && !message.header.save.written && later_steps.any(Part::is_text);
    !message.is_confirmed()
        && may_write(message, env)
        && (!keeping.idempotent || may_have_rows)
        && message.header.save.insert != Insert::Allowed
}

/// Whether its absence would take it out of a history that the server may save wholesale.
fn would_be_dropped(message: &Message, env: &Env) -> bool {
    env.policy().overwrites_history
        && message.is_confirmed()
        && message.origin() != Origin::Store
        && !message.header.save.rewrite_if_missing
}

/// Counts a read that reached this message's place and did not hold it. True if it is absent.
pub fn count_miss(
    message: &mut Message,
    env: &mut Env,
    read: Sighting,
    shortfall: Shortfall,
) -> bool {
    if message.is_confirmed() && message.is_on_line() {
        message.progress.search.get_or_insert_with(|| Search::new(read.number, read.began));
    }
    let has_row = matches!(shortfall, Shortfall::ShortRow | Shortfall::OtherText);
    let must_be_sure = !has_row && may_insert_twice(message, env);
    let may_lag = shortfall == Shortfall::NoRowYet && would_be_dropped(message, env);
    let search = message.progress.search.as_mut();
    let Some(search) = search.filter(|search| search.read <= read.number) else { return false };
    search.read = read.number + 1;
    search.misses += 1;
    search.shortfall = match shortfall {
        Shortfall::NoRowYet => Shortfall::NoRow,
        shortfall => shortfall,
    };
    let needed = env.settings().absent_reads;
    let soon = search.began + env.settings().absent_span_ms;
    let mut span_ends = soon;
    if must_be_sure {
        let since = *message.header.save.absent_since.get_or_insert(env.wall());
        let since = env.steady() - env.wall().saturating_sub(since).clamp(0, DAY_MS);
        span_ends = soon.max(since.min(search.began) + env.policy().sure_absence_ms);
    }
    if may_lag {
        let written = message.header.save.since.steady.min(search.began);
        span_ends = span_ends.max(written + env.policy().sure_absence_ms);
    }
    let is_absent = search.misses >= needed && read.began >= span_ends;
    search.next = match search.misses + 1 {
        _ if is_absent => env.backoff(search.misses, None),
        next if next >= needed && read.began < soon => soon,
        _ => env.backoff(search.misses, None).min(span_ends),
    };
    is_absent
}

/// The read with this number has been given up, so nothing is confirmed or known to be absent.
pub fn search_failed(
    message: &mut Message,
    env: &mut Env,
    number: u32,
    failure: &Failure,
    may_pass: bool,
) {
    // A search that began after this read, as on a retry, gets a read of its own.
    let Some(search) = message.progress.search.as_mut().filter(|search| search.read <= number)
    else {
        return;
    };
    search.read = number + 1;
    if message.is_confirmed() || message.is_remote_row() {
        return enter(message, SaveEvent::StillStored);
    }
    if !may_pass || env.outlasts_turn(message.header.save.since) {
        hold_for(message, failure);
    }
    let code = if failure.is_denial() { SaveCode::Denied } else { SaveCode::Unverified };
    flag_unsaved(message, env, code, &failure.causing("The store could not be read back."));
}
