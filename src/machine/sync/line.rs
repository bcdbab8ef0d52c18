//! Bringing the store into line with the versions that are shown. The new line is saved first.

use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::model::{Choice, Conversation, Header, Message, Visibility, save};
use crate::machine::protocol::MessageId;
use crate::machine::thread::{Thread, TurnStatus};

/// Saves the versions that the user has switched to, once a turn or a retry asks for that. Returns
/// whether turns have to wait for it, given whether they had to before.
pub fn store_chosen_line(
    env: &Env,
    thread: &mut Thread,
    turns: &impl TurnStatus,
    has_waiting_turn: bool,
    was_changing: bool,
) -> bool {
    let is_chosen =
        |message: &&mut Message| message.is_on_line() && message.header().choice.is_under_way();
    let is_retried =
        |message: &Message| message.is_on_line() && message.header().choice == Choice::Storing;
    if !has_waiting_turn && !thread.messages.awake().iter().any(is_retried) {
        return was_changing;
    }
    let (mut is_done, mut is_changing) = (true, was_changing);
    for message in thread.messages.awake_mut().iter_mut().filter(is_chosen) {
        save::store_deferred(message, env, &mut thread.reads);
        is_done &= !message.save().is_under_way() || message.save_record().is_unsaved;
        is_changing = true;
    }
    if is_done {
        thread.messages.awake_mut().iter_mut().filter(is_chosen).for_each(save::note_line_stored);
        sweep_rows(env, thread, turns);
        is_changing &= thread.pending.is_deleting_rows();
    }
    is_changing
}

/// Deletes the rows of discarded messages, and of versions whose successor is confirmed.
pub fn sweep_rows(env: &Env, thread: &mut Thread, turns: &impl TurnStatus) {
    let messages = &mut thread.messages;
    for index in messages.awake_range() {
        let message = &messages[index];
        if message.is_on_line() || message.progress().rows.is_empty() || message.progress().is_swept
        {
            continue;
        }
        let is_heir = |other: &Message| {
            message.header().version.is_some() && other.needs_row(message.store_id())
        };
        // Another version has its id, until that is saved under a new one, or given up.
        if let Some(heir) = messages.iter().position(is_heir)
            && !(message.header().visibility == Visibility::Deleted
                && save::cede_row(&mut messages[heir]))
        {
            continue;
        }
        let message = &messages[index];
        let is_unwanted = match &message.header().visibility {
            // It may yet be finished, and take its place after all.
            _ if message.save_record().wait_for_server && message.has_work() => false,
            Visibility::Aside(_) if message.save_record().is_matched_by_place => false,
            Visibility::Aside(winner) => {
                env.policy().deletes_replaced && has_won(messages, turns, winner)
            }
            visibility => *visibility == Visibility::Deleted,
        };
        if is_unwanted {
            thread.pending.delete_rows(env, save::sweep(&mut messages[index]));
        }
    }
}

/// Whether this version, or whichever replaced it in turn, is on the line and in the store.
/// One that is cut short wins only if the user has switched to it.
fn has_won<'a>(messages: &'a Conversation, turns: &impl TurnStatus, mut id: &'a MessageId) -> bool {
    for _ in 0..messages.len() {
        let Some(message) = messages.find(id) else { return false };
        let Header { visibility, choice, outcome, .. } = message.header();
        if let Visibility::Aside(successor) = visibility {
            id = successor;
            continue;
        }
        let is_tried = choice.is_under_way()
            || (message.is_edit() && turns.prompts().any(|prompt| prompt == id));
        let is_cut = *outcome == Outcome::Interrupted && choice.is_unchosen();
        return message.is_on_line() && message.is_confirmed() && !is_tried && !is_cut;
    }
    false
}
