//! Messages that come from somewhere other than the store: an export, or another tab.

use std::mem::swap;

use super::header::{Header, Origin, Visibility};
use super::message::Message;
use super::save_state::{Save, SaveEvent, SaveRecord};
use super::{calls, save};
use crate::content::{Json, Outcome, Role, UiMessage};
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

/// Learns what another tab has sent for the same message, and which of its calls that tab has run.
pub fn note_work(ours: &mut Message, theirs: &mut Message) {
    ours.header.save.sent_to_server |= theirs.header.save.sent_to_server;
    ours.header.save.written |= theirs.header.save.written;
    ours.header.is_requested |= theirs.header.is_requested;
    ours.header.tools.take_runs(&mut theirs.header.tools);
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
