//! Going straight to the place of an old unsaved message, past rows that we have already seen.
//!
//! Both ends of the gap are prompts that we know, so it cuts no turn in two. A read with a gap says
//! nothing of the confirmed messages ahead of that.

use super::read::{Read, is_anchor, may_be_found};
use crate::content::Role;
use crate::machine::env::Env;
use crate::machine::model::{Message, ReadDepth};
use crate::machine::thread::Thread;

/// How many messages on either side of a sought one are read, as its row may be a little astray.
const MARGIN: usize = 10;

/// Points the read's next page at the next message that is sought. `None` if that is not far back.
pub(super) fn skip_ahead(env: &Env, thread: &Thread, read: &mut Read) -> Option<()> {
    let (messages, page_size) = (&thread.messages, env.settings().page_size);
    let is_prompt = |message: &Message| is_anchor(message) && !message.is_reply();
    // One page by a cursor of the store's own has shown that it takes cursors at all.
    let is_search = read.before.is_some() && read.depth < ReadDepth::Loaded && !read.is_for_older;
    (is_search && thread.coverage.unreadable().is_empty()).then_some(())?;
    let row = read.rows.iter().position(|row| row.content.role == Role::User)?;
    let reached = messages.index_named(&read.rows[row].content.id);
    let reached = reached.filter(|index| is_prompt(&messages[*index]))?;
    let mut sought = None;
    for index in messages.awake_range().take_while(|index| *index < reached + MARGIN) {
        let message = &messages[index];
        if may_be_found(message) {
            // That a row is gone shows only in a read with no gap.
            (message.is_on_line() && !message.is_confirmed()).then_some(())?;
            sought = Some(index);
        }
    }
    let far = reached.saturating_sub(page_size as usize);
    let cursor = (sought? + MARGIN..far).find(|index| is_prompt(&messages[*index]))?;
    let previous = messages[..cursor].iter().rfind(|message| is_anchor(message))?;
    read.rows.drain(..row);
    read.rows[0].follows_gap = true;
    read.before = Some(messages[cursor].store_id().to_owned());
    read.landmark = Some(previous.store_id().to_owned());
    read.limit = page_size;
    Some(())
}
