//! The messages that a turn's request carries.

use crate::content::{IntoList, Json, Outcome, UiMessage};
use crate::machine::env::Env;
use crate::machine::model::{Message, calls, save};
use crate::machine::protocol::{MessageId, Posted};
use crate::machine::thread::{Thread, UnreadableRow};
use crate::stream::Format;

/// Marks each as sent, and returns their ids too.
pub(super) fn history(env: &Env, thread: &mut Thread, last: usize) -> (Posted, Vec<MessageId>) {
    let (policy, mut messages, mut carried) = (env.policy(), Vec::new(), Vec::new());
    let first =
        if policy.posts_history { 0 } else { thread.messages.awake_range().start.min(last) };
    let last_reply = thread.messages[..last + 1]
        .iter()
        .rposition(|message| message.is_reply() && message.is_visible());
    for index in first..last + 1 {
        let message = &thread.messages[index];
        if !message.is_in_history()
            || message.is_deleted()
            || (index < last && message.header().is_refused)
        {
            continue;
        }
        if index < last && message.has_open_calls() {
            calls::abandon(&mut thread.messages[index]);
            if !policy.posts_history {
                save::store_answers(&mut thread.messages[index], env, &mut thread.reads);
            }
        }
        // A server that keeps the history has the call open still, and no model accepts that.
        let has_answers =
            Some(index) == last_reply && calls::has_unstored_answers(&thread.messages[index]);
        if index == last || policy.posts_history || has_answers {
            carry(thread, index);
            let message = &thread.messages[index];
            let mut row = message.to_row();
            // An AG-UI server merges a history by id, so it has to get the ids that it stored.
            if policy.format == Format::AgUi
                && policy.replies.server_writes()
                && message.is_reply()
                && message.is_confirmed()
                && !message.save_record().written
            {
                row.extra.set("laterRowIds", Json::of(&message.header().steps));
            }
            messages.push(row);
            carried.push(message.id().clone());
        }
    }
    // The other formats translate each message, which takes reading it.
    let may_be_saved = policy.overwrites_history && policy.format == Format::AiSdk;
    let unreadable = if may_be_saved { unreadable_rows_in(thread, &messages) } else { Vec::new() };
    (Posted { messages, unreadable }, carried)
}

fn carry(thread: &mut Thread, index: usize) {
    let message = &mut thread.messages[index];
    message.set_refused(false);
    if message.clear_unsent() && !message.is_delivered() {
        save::restart(message);
    }
    if !message.is_confirmed() || message.outcome() != Outcome::Complete {
        thread.note_sent(index);
    }
}

/// The rows that we cannot read, each with the index of the message that follows it. A server that
/// saves the history wholesale would erase any that were left out.
fn unreadable_rows_in(thread: &Thread, history: &[UiMessage]) -> Vec<(usize, Json)> {
    let place_of = |id: &str| history.iter().position(|message| message.id == id);
    let is_stored =
        |message: &UiMessage| thread.messages.named(&message.id).is_some_and(Message::is_confirmed);
    let place = |row: &UnreadableRow| match &row.next {
        Some(next) => place_of(next).or_else(|| {
            let has_step =
                |reply: &&Message| reply.header().steps.iter().any(|step| *step == **next);
            Some(place_of(thread.messages.iter().find(has_step)?.store_id())? + 1)
        }),
        None => Some(history.iter().rposition(is_stored).map_or(0, |last| last + 1)),
    };
    let others = thread.coverage.unreadable().iter().filter(|row| place_of(&row.id).is_none());
    // What follows the history's last message is being replaced.
    let placed = others.filter_map(|row| Some((place(row)?, row.json.clone())));
    placed.filter(|(place, _)| *place < history.len()).into_list()
}
