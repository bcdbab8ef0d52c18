//! Reading a turn back with a short page.
//!
//! Loaders are at their least reliable on small limits, so such a page is used only if it shows by
//! itself that it is the end of the thread. Any other is thrown away, and a usual one asked for.

use super::read::{Older, Read, is_anchor};
use crate::content::Role;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, ReadDepth};
use crate::machine::rows::{Page, is_torn};

/// A turn has few rows, and one that we know comes just before them.
const SHORT_PAGE: usize = 10;

/// The limit for a read's first page.
pub(super) fn first_limit(env: &Env, messages: &Conversation, depth: ReadDepth) -> u32 {
    let page_size = env.settings().page_size;
    // Only in a longer thread can the oldest rows not pass for the newest. A loader may add one.
    let is_long =
        messages.iter().filter(|message| is_anchor(message)).nth(SHORT_PAGE + 1).is_some();
    if depth == ReadDepth::Sought && is_long { page_size.min(SHORT_PAGE as u32) } else { page_size }
}

/// Makes the page all of the read, unless it leaves a doubt.
pub(super) fn take_short_page(
    messages: &Conversation,
    read: &mut Read,
    mut page: Page,
) -> Option<()> {
    let newest = messages.iter().rfind(|message| is_anchor(message))?;
    let has_older = page.is_full(read.limit) && page.says_older != Some(false);
    // Rows ahead of the first prompt may be only the last of a reply's.
    let first = page.rows.iter().position(|row| row.content.role == Role::User)?;
    page.rows.drain(..first);
    let is_end = page.rows.iter().any(|row| newest.is_called(row.message_id()));
    (has_older && is_end && read.is_reached(messages, &page.rows) && !is_torn(&page.rows)).then(
        || {
            read.rows = page.rows;
            read.older = Older::Likely;
        },
    )
}
