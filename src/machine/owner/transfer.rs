//! Messages that come from the host, and a thread as JSON.

use super::parts::Owner;
use crate::content::{DecodeError, IntoList, Json, Lookup, UiMessage};
use crate::machine::env::{Env, id_for};
use crate::machine::model::{Header, Message, Visibility, copies, save};
use crate::machine::protocol::{Code, ExportedMessage, Failure, ThreadExport};
use crate::machine::rows::{Page, Row, fold_segments, is_newest_first, parse_rows};
use crate::machine::sync::take_old_rows;
use crate::machine::thread::Thread;

const EXPORT_FORMAT: usize = 1;

fn read_rows(env: &Env, first: Vec<Row>, rest: &Json) -> Result<Vec<Row>, Failure> {
    let invalid = |failure: Failure| failure.with_code(Code::InvalidArgument);
    let page = Page::parse_after(first, rest).and_then(Page::all_readable).map_err(invalid)?;
    let mut rows = page.check_depth(env.settings())?.rows;
    if is_newest_first(&rows).map_err(invalid)? == Some(true) {
        rows.reverse();
    }
    Ok(fold_segments(rows))
}

/// Whether rows that the host has read would be taken. They may be older than any read of our own.
pub fn takes_seed(env: &Env, thread: &Thread) -> bool {
    let has_own =
        env.policy().has_store && (thread.reads.has_succeeded(1) || !thread.messages.is_empty());
    !thread.access.is_deleted() && !has_own
}

/// Parses some rows of a seed that would block the page if it came whole.
pub(super) fn seed_part(owner: &mut Owner, rows: &Json) {
    parse_rows(owner.seed_so_far.get_or_insert_default(), &rows.array().unwrap_or_default());
}

/// Takes rows that the host has read for us, as it does to render on a server.
pub(super) fn seed(env: &mut Env, owner: &mut Owner, rows: &Json) -> Result<(), Failure> {
    let rows = read_rows(env, owner.seed_so_far.take().unwrap_or_default(), rows)?;
    if takes_seed(env, &owner.thread) {
        take_old_rows(env, &mut owner.thread, &owner.turns, rows);
        if !env.policy().has_store {
            for message in owner.thread.messages.all_mut() {
                save::pick_up(message, env);
            }
        }
    }
    Ok(())
}

/// `read` is the number of the read that was to fetch all of the thread.
pub fn export(env: &Env, owner: &Owner, read: u32) -> ThreadExport {
    let thread = &owner.thread;
    let is_kept = |message: &&Message| {
        !message.is_placeholder() && message.header().visibility != Visibility::Deleted
    };
    ThreadExport {
        replykeep: EXPORT_FORMAT,
        thread_id: Some(env.thread_id().into()),
        title: owner.title.clone(),
        whole: !owner.journal.is_unread()
            && thread.coverage.unreadable().is_empty()
            && (!env.policy().has_store || thread.reads.has_succeeded(read)),
        messages: thread.messages.iter().filter(is_kept).map(copies::exported).into_list(),
    }
}

/// Takes an export or a list of messages. Those that the thread has are left as they are.
pub(super) fn import(env: &mut Env, owner: &mut Owner, data: &Json) -> Result<(), Failure> {
    owner.check_idle()?;
    let format = data.object().and_then(|data| data.get("replykeep")?.parse::<usize>().ok());
    let (mut entries, mut is_from_here) = (Vec::new(), false);
    match format {
        None => {
            for row in read_rows(env, Vec::new(), data)? {
                entries.push((Header { outcome: row.outcome(), ..Header::default() }, row.content));
            }
        }
        Some(EXPORT_FORMAT) => {
            let invalid = |cause: DecodeError| {
                Failure::invalid_argument(format!("The export is not valid: {cause}."))
            };
            let export: ThreadExport = data.parse().map_err(invalid)?;
            for ExportedMessage { message, state } in export.messages {
                entries.push((state.parse().map_err(invalid)?, message));
            }
            owner.title = owner.title.take().or(export.title);
            is_from_here = export.thread_id.as_deref() == Some(env.thread_id());
        }
        Some(_) => {
            return Err(Failure::invalid_argument(
                "The export is from a later version of replykeep.",
            ));
        }
    }
    add_imported(env, &mut owner.thread, entries, is_from_here);
    owner.updated = env.wall();
    Ok(())
}

fn add_imported(
    env: &Env,
    thread: &mut Thread,
    entries: Vec<(Header, UiMessage)>,
    is_from_here: bool,
) {
    thread.begin_again(env);
    let mut known = Lookup::of(&thread.messages, |message| message.id());
    let stored = Lookup::of(&thread.messages, Message::store_id);
    let mut previous = String::from(env.thread_id());
    for (mut header, mut content) in entries {
        // The same on a second import, which then adds nothing.
        if content.id.is_empty() {
            content.id = id_for(&[&previous, " precedes ", &content.text()].concat());
        }
        previous = content.id.clone();
        let old_row = header.row_id.as_deref().unwrap_or(&content.id);
        // Many stores are keyed by the message's id alone, so a save under the old one would move
        // the row out of its thread. Every device derives the same new one.
        let keeps_id = is_from_here || !env.policy().has_store;
        let new_row =
            (!keeps_id).then(|| id_for(&[env.thread_id(), " imports ", old_row].concat()));
        let has_row = stored.has(old_row) || new_row.as_deref().is_some_and(|row| stored.has(row));
        if known.has(&content.id) || (has_row && header.visibility == Visibility::OnLine) {
            continue;
        }
        if let Some(row) = new_row {
            header.row_id = Some(row.into());
            header.steps.clear();
        }
        known.add(&content.id);
        let mut message = copies::imported(env, content, header);
        if message.header().choice.is_under_way() && message.is_on_line() {
            save::store_again(&mut message, env, &mut thread.reads);
        }
        thread.messages.push(message);
    }
}
