//! Writing to the store: one message at a time, in the order shown.

use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Header, Message, Save, Visibility, save, segments};
use crate::machine::protocol::{Code, Failure, MessageId, Request, RowId, SaveCode, SavedBy};
use crate::machine::thread::{Purpose, Thread};

/// Later messages wait for this one, so that a store which appends keeps them in order.
fn holds_up_the_queue(env: &Env, message: &Message) -> bool {
    let record = message.save_record();
    let is_being_written = match message.save() {
        Save::WriteDue | Save::Writing => true,
        Save::Verifying if message.progress().is_acknowledged => false,
        // It is probably stored still, and the next save has to name it to go after it.
        Save::Verifying if record.rewrite_if_missing && !message.is_missed() => true,
        Save::Verifying => {
            let may_need_its_place = !env.policy().saves_in_place && !record.wait_for_server;
            record.failures > 0 || (may_need_its_place && save::may_write(message, env))
        }
        _ => false,
    };
    is_being_written && !record.is_unsaved
}

pub fn advance_outbox(env: &mut Env, thread: &mut Thread) {
    if thread.requests.any(&Purpose::is_save)
        || thread.is_closed_to_writes()
        || !env.is_online()
        || !thread.reads.has_ended_once()
    {
        return;
    }
    for index in thread.messages.awake_range() {
        let message = &thread.messages[index];
        if !message.is_on_line() {
            continue;
        }
        if message.save() == Save::WriteDue {
            if is_held_back(env, &mut thread.messages, index) {
                continue;
            }
            // A turn that is being stopped may yet append its reply, which belongs ahead of ours.
            if thread.pending.is_stopping()
                && (!env.policy().saves_in_place || goes_last(&thread.messages, index))
            {
                return;
            }
            let message = &mut thread.messages[index];
            if thread.reads.has_ended(message.progress().write_after_read)
                && env.reached(message.progress().write_at)
            {
                if !save::skip_write(message, env) {
                    return write(env, thread, index);
                }
                save::advance_search(message, env, &mut thread.reads);
            }
        }
        if holds_up_the_queue(env, &thread.messages[index]) {
            return;
        }
    }
}

/// Whether a write that is due has to wait: for the user, or for the prompt that it answers.
fn is_held_back(env: &mut Env, messages: &mut Conversation, index: usize) -> bool {
    if save::give_up_if_too_old(&mut messages[index], env) {
        return true;
    }
    let we_write = matches!(env.policy().prompts.saved_by, SavedBy::Client | SavedBy::Both);
    let prompt = messages.prompt_of(index).map(|prompt| &messages[prompt]);
    let Some(prompt) = prompt.filter(|prompt| we_write && !prompt.is_delivered()) else {
        return false;
    };
    let Header { save: record, unsent, .. } = prompt.header();
    if record.is_unsaved || unsent.is_some() {
        let cause = unsent.as_ref().or(record.reason.as_ref()).map_or("", String::as_str);
        let failure = Failure::new(Code::NotStored, cause).causing("Its prompt is not saved.");
        save::flag_unsaved(&mut messages[index], env, SaveCode::NotStored, &failure);
    }
    true
}

/// A new prompt after one with no reply. The store may have that reply, and we no name for it.
fn goes_last(messages: &Conversation, index: usize) -> bool {
    let previous = messages[..index].iter().rfind(|message| message.is_visible());
    let is_new = |message: &Message| !message.header().is_requested && !message.is_delivered();
    !messages[index].is_reply()
        && previous.is_some_and(|previous| !previous.is_reply())
        && messages[index..].iter().all(is_new)
}

fn write(env: &mut Env, thread: &mut Thread, index: usize) {
    let messages = &thread.messages;
    let previous =
        messages[..index].iter().rfind(|message| message.is_visible() && message.is_delivered());
    // The server may have stored the prompt unseen, and the reply must not get ahead of it.
    let skips_prompt =
        messages.prompt_of(index).is_some_and(|prompt| !messages[prompt].is_delivered());
    let mut after =
        previous.filter(|_| !skips_prompt && !goes_last(messages, index)).map(segments::last_row);
    // A store that only appends would hold two versions under one id. Any other would
    // overwrite a discarded version that is shown again because it cannot be deleted.
    let ours = &messages[index];
    let appends = !ours.keeping(env).idempotent;
    let is_in_the_way = |other: &Message| {
        let is_shown_too = other.is_on_line() && ours.header().version.is_some();
        other.id() != ours.id() && other.store_id() == ours.store_id() && (appends || is_shown_too)
    };
    let needs_new_id = messages.iter().any(is_in_the_way);
    thread.note_sent(index);
    let message = &mut thread.messages[index];
    if needs_new_id {
        message.set_row_id(env.new_id().into());
    }
    let segment = segments::first_missing(message);
    let row = segment.and_then(|segment| segments::to_row(message, segment));
    if let Some(segment @ 1..) = segment {
        after = Some(segments::row_id(message, segment - 1));
    }
    save::write_sent(message);
    let purpose = Purpose::Save { id: message.id().clone(), segment };
    let request = Request::SaveMessage { message: row.unwrap_or_else(|| message.to_row()), after };
    thread.request(env, purpose, request);
}

pub fn write_answered(
    env: &mut Env,
    thread: &mut Thread,
    id: &MessageId,
    segment: Option<usize>,
    answer: Result<Json, Failure>,
) {
    let Some(message) = thread.messages.find_mut(id) else { return };
    let receipt = answer.as_ref().ok().and_then(Json::object);
    let row_id = receipt.and_then(|receipt| receipt.get("id")?.id()).map(RowId::from);
    if message.header().visibility == Visibility::Deleted {
        if let Some(row) = row_id.or_else(|| Some(segments::row_id(message, segment?).into())) {
            thread.pending.delete_row(env, row);
        }
        return;
    }
    if let Some(row_id) = row_id.filter(|_| segment.is_none()) {
        save::note_receipt(message, row_id);
    }
    if message.save() == Save::Writing {
        save::write_answered(message, env, &mut thread.reads, segment, answer.as_ref().err());
    }
}
