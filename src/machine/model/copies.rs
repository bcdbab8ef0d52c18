//! Messages that come from somewhere other than the store: an export, or another tab.

use std::mem::swap;

use super::header::{Header, Origin, Visibility};
use super::message::Message;
use super::save_state::{Save, SaveEvent, SaveRecord};
use super::{calls, save};
use crate::content::{Json, Outcome, Role, UiMessage, has_same_letters};
use crate::machine::env::Env;
use crate::machine::protocol::ExportedMessage;

pub const NOT_SENT: &str = "This message was not sent.";

pub fn exported(message: &Message) -> ExportedMessage {
    ExportedMessage { message: message.content(), state: Json::of(&message.header) }
}

/// Nothing is generated, sent or run for what is imported.
pub fn imported(env: &Env, content: UiMessage, mut header: Header) -> Message {
    let is_queued = content.role != Role::Assistant
        && header.save.state() == Save::Waiting
        && !header.save.sent_to_server
        && header.position.is_some();
    if header.outcome == Outcome::Streaming {
        header.outcome = Outcome::Interrupted;
    } else if is_queued {
        header.unsent.get_or_insert(NOT_SENT.to_owned());
    }
    header.position = None;
    header.is_requested = false;
    header.segments = None;
    let mut message = Message::new(content, header);
    calls::lay_to_rest(&mut message);
    message.close_parts();
    if message.is_unsent() {
        message.header.save = SaveRecord::default();
    } else if !message.is_deleted() {
        message.header.origin = Origin::Store;
        message.header.row_id = Some(message.store_id().into());
        match message.header.visibility {
            Visibility::OnLine => save::choose(&mut message, env),
            Visibility::Missing => message.header.missing_since = Some(env.wall()),
            _ => message.header.save.apply(SaveEvent::GivenUp),
        }
    }
    message
}

/// Learns what another tab has sent, run and received for the same message.
pub fn note_work(ours: &mut Message, theirs: &mut Message) {
    ours.header.save.sent_to_server |= theirs.header.save.sent_to_server;
    ours.header.save.written |= theirs.header.save.written;
    ours.header.is_requested |= theirs.header.is_requested;
    ours.header.tools.take_runs(&mut theirs.header.tools);
    // If one text begins the other, the longer sorts last.
    ours.header.received = original(ours, theirs).max(original(theirs, ours));
}

/// A copy's text as it was received, if that copy or the other has the store's rewrite of it.
fn original(copy: &Message, other: &Message) -> Option<String> {
    let (ours, theirs) = copy.body.texts_beside(&other.body);
    let is_row = other.is_confirmed() || other.is_remote_row();
    let is_original = is_row && ours != theirs && has_same_letters(&ours, &theirs);
    copy.header.received.clone().or_else(|| is_original.then(|| copy.body.text()))
}

/// Takes another tab's copy of a reply, which has all of ours and more.
pub fn extend(ours: &mut Message, theirs: &mut Message) {
    let goes_on = theirs.header.tools.round > ours.header.tools.round;
    let outcome = match (ours.outcome(), theirs.outcome()) {
        (_, Outcome::Complete) => Outcome::Complete,
        (Outcome::Streaming, Outcome::Interrupted | Outcome::Stopped) => Outcome::Streaming,
        (ended @ (Outcome::Streaming | Outcome::Stopped), Outcome::Streaming) => ended,
        (_, Outcome::Streaming) if !goes_on => Outcome::Interrupted,
        (_, outcome) => outcome,
    };
    ours.body.replace(theirs.content());
    let was_streamed = !theirs.is_remote_row();
    let (header, other) = (&mut ours.header, &mut theirs.header);
    if was_streamed {
        // It is no mere copy of a row any more, so only a row with all of it confirms it.
        if header.origin == Origin::Store {
            header.origin = other.origin;
        }
        other.tools.take_runs(&mut header.tools);
        swap(&mut header.tools, &mut other.tools);
        swap(&mut header.turn_key, &mut other.turn_key);
        swap(&mut header.turn_id, &mut other.turn_id);
        swap(&mut header.segments, &mut other.segments);
        swap(&mut header.summary, &mut other.summary);
        header.pushes = other.pushes;
        header.piece = other.piece;
    }
    if header.row_id.is_none() {
        header.row_id = other.row_id.take();
    }
    header.outcome = outcome;
    save::restart(ours);
    if !ours.is_streaming() {
        ours.close_parts();
    }
}

/// Fills a version with another tab's text, which differs from ours.
pub fn fill_version(version: &mut Message, theirs: &Message) {
    version.body.replace(theirs.content());
    let is_whole = theirs.outcome() == Outcome::Complete;
    version.header.outcome = if is_whole { Outcome::Complete } else { Outcome::Interrupted };
    version.close_parts();
    if version.is_on_line() {
        save::restart(version);
    }
}
