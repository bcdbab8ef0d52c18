//! Keeping track of what the journal has of a message, and taking a message from its records.

use std::sync::Arc;

use super::device_copy::{DeviceCopy, Uncommitted};
use super::header::Header;
use super::message::Message;
use super::save;
use super::save_state::Save;
use crate::content::{Changes, Edit, Json, Outcome, Part, UiMessage, Update};
use crate::machine::env::Env;
use crate::machine::protocol::{CONTENT, HEADER, MessageId, Record, RecordKey, Write};

/// What the journal's records say of one message.
#[derive(Default)]
pub struct StoredMessage {
    pub header: Option<Box<Header>>,
    pub content: Option<Arc<UiMessage>>,
    pub edits: Vec<Edit>,
    /// The sequence of the last record of its content.
    pub sequence: Option<u32>,
    pub bytes: usize,
    pub packs: Vec<MessageId>,
    /// Whether there is a header that could not be read.
    pub is_damaged: bool,
}

/// Assumes that the journal has nothing of it.
pub fn forget(message: &mut Message) {
    message.device = DeviceCopy::default();
    message.body.unjournaled.whole = true;
}

/// Assumes that the journal may have any state of it, or none.
pub fn doubt(message: &mut Message) {
    let packs = std::mem::take(&mut message.device.packs);
    forget(message);
    message.device.packs = packs;
    message.device.is_in_doubt = true;
}

pub fn set_trimmed(message: &mut Message, is_trimmed: bool) {
    message.device.is_trimmed = is_trimmed;
}

/// Whether the journal has committed all that it says.
pub fn has_content(message: &Message) -> bool {
    let is_on_its_way = message.device.writing.as_ref().is_some_and(|write| write.has_content);
    message.device.exists() && !is_on_its_way && message.body.unjournaled.is_empty()
}

pub fn is_at_rest(message: &Message) -> bool {
    let is_moving = message.device.writing.is_some() || message.device.is_trimmed;
    has_content(message) && !is_moving && !has_new_header(message)
}

/// Whether the journal should have it, and does not as it is.
pub fn is_unwritten(message: &Message) -> bool {
    !message.device.is_trimmed && !is_at_rest(message)
}

/// Whether the journal has it whole, and knows that it is finished.
pub fn has_it_finished(message: &Message) -> bool {
    let is_finished = |header: &Header| header.save.state() != Save::Waiting;
    has_content(message) && message.device.header.as_deref().is_some_and(is_finished)
}

/// Whether it has changed in a way that cannot wait, as deltas can.
pub fn is_urgent(message: &Message) -> bool {
    let (changes, is_finished) = (&message.body.unjournaled, message.save() != Save::Waiting);
    has_new_header(message) || changes.whole || (is_finished && !changes.is_empty())
}

fn has_new_header(message: &Message) -> bool {
    message.device.is_in_doubt || message.device.header.as_deref() != Some(&message.header)
}

/// Adds to a write the records that bring the journal up to date with it. `is_all_known` says
/// that the journal has no records but those that were read.
pub fn add_to(message: &mut Message, write: &mut Write, is_all_known: bool) {
    let was_packed = !message.device.packs.is_empty();
    let has_header = was_packed || has_new_header(message);
    if has_header {
        let record =
            Record::new(RecordKey::new(HEADER, &message.id), 0, &Json::of(&message.header));
        write.put.push(Record { position: message.header.position, ..record });
    }
    // A finished message is one record, however many edits it took.
    let is_finished = message.save() != Save::Waiting || !message.is_streaming();
    message.body.unjournaled.whole |=
        is_finished && (message.device.edits > 0 || !message.body.unjournaled.is_empty());
    if has_header || !message.body.unjournaled.is_empty() {
        begin_write(message, None);
    }
    message.body.unjournaled.whole |= was_packed;
    if !message.body.unjournaled.is_empty() {
        let (key, content) = (RecordKey::new(CONTENT, &message.id), take_content(message));
        if message.device.edits == 0 && (has_own_records(message) || !is_all_known) {
            write.clear.push(key.clone());
        }
        write.put.push(Record::new(key, message.device.edits, &content));
    }
}

/// Whether it may have records to remove. That costs more than a write, so it is worth asking.
pub fn has_own_records(message: &Message) -> bool {
    message.device.is_in_doubt || message.device.is_loose()
}

/// Its content, for a write of this pack.
pub fn add_to_pack(message: &mut Message, pack: &MessageId) -> Json {
    begin_write(message, Some(pack.clone()));
    message.body.unjournaled.whole = true;
    take_content(message)
}

fn begin_write(message: &mut Message, pack: Option<MessageId>) {
    let (header, has_content) =
        (Box::new(message.header.clone()), !message.body.unjournaled.is_empty());
    let DeviceCopy { packs, writing, is_trimmed, .. } = &mut message.device;
    let earlier_packs = packs.len();
    if let Some(pack) = pack.as_ref().filter(|pack| !packs.contains(pack)) {
        packs.push(pack.clone());
    }
    *writing = Some(Box::new(Uncommitted { header, has_content, pack, earlier_packs }));
    *is_trimmed = false;
}

fn take_content(message: &mut Message) -> Json {
    let Message { body, device, .. } = message;
    let json = match body.take_unjournaled() {
        Update::Whole => {
            device.edits = 0;
            device.bytes = 0;
            Json::of(&**body)
        }
        Update::Edits(edits) => {
            device.edits += 1;
            Json::of(&edits)
        }
    };
    device.bytes += json.weight();
    json
}

pub fn write_committed(message: &mut Message) {
    if let Some(write) = message.device.writing.take() {
        message.device.header = Some(write.header);
        message.device.is_in_doubt = false;
        message.device.packs.retain(|pack| Some(pack) == write.pack.as_ref());
    }
}

pub fn write_lost(message: &mut Message, may_commit: bool) {
    if let Some(write) = message.device.writing.take() {
        message.body.unjournaled.whole |= write.has_content;
        message.device.is_in_doubt |= may_commit;
        if !may_commit {
            message.device.packs.truncate(write.earlier_packs);
        }
    }
}

impl StoredMessage {
    /// The id of its row, if another copy of that row would tell nothing new.
    pub fn settled_row(&self) -> Option<&str> {
        let Header { save, row_id, .. } = self.header.as_deref()?;
        row_id.as_deref().filter(|_| matches!(save.state(), Save::Confirmed | Save::OnDevice))
    }

    /// Text whose header is damaged is still shown, as unsaved.
    pub fn into_message(mut self, env: &Env) -> Option<Message> {
        let mut message = Message::sharing(self.content.take()?, Header::default());
        let (has_header, is_damaged) = (self.header.is_some(), self.is_damaged);
        self.apply_to(&mut message);
        if has_header {
            return Some(message);
        }
        if message.body.is_blank() || !is_damaged {
            return None;
        }
        let is_cut = message.body.parts.iter().any(Part::is_streaming);
        message.header.outcome = if is_cut { Outcome::Interrupted } else { Outcome::Complete };
        message.header.is_requested = true;
        save::begin_unknown(&mut message, env, "Its record on the device was damaged.");
        message.close_parts();
        Some(message)
    }

    /// Brings a message up to date with another tab's write.
    pub fn apply_to(self, message: &mut Message) {
        if self.header.is_some() || self.is_damaged {
            message.device.packs = self.packs;
        }
        if let Some(header) = self.header {
            take_header(message, (*header).clone());
            message.device.header = Some(header);
            message.device.is_trimmed = false;
        }
        if let Some(content) = self.content {
            message.body.replace((*content).clone());
            message.device.bytes = 0;
        }
        for edit in self.edits {
            message.body.redo(edit);
        }
        message.device.edits = self.sequence.unwrap_or(message.device.edits);
        message.device.bytes += self.bytes;
        message.body.unjournaled = Changes::default();
    }
}

fn take_header(message: &mut Message, header: Header) {
    if header.tools.round != message.header.tools.round {
        message.data_told = 0;
    }
    // What this tab had found out was about another state, but for which rows there are.
    if header != message.header {
        let earlier = std::mem::take(&mut message.progress);
        if header.row_id == message.header.row_id && header.visibility == message.header.visibility
        {
            message.progress.rows = earlier.rows;
        }
    }
    message.header = header;
}

/// Makes it another copy of itself, and keeps what this page knows that still holds.
pub fn replace_with(message: &mut Message, other: Message) {
    message.body.replace(other.content());
    message.body.unjournaled = other.body.unjournaled;
    message.device = other.device;
    take_header(message, other.header);
}

/// The journal no longer has it, and another tab may have trimmed it. That is a guess, which
/// confirms nothing. It goes on showing at `position`.
pub fn note_trimmed_elsewhere(message: &mut Message, env: &Env, position: Option<i64>) {
    if !message.is_confirmed() {
        save::begin_unknown(message, env, "This message has yet to be found in the store.");
    }
    if message.is_streaming() {
        message.header.outcome = Outcome::Interrupted;
        message.close_parts();
    }
    forget(message);
    message.device.is_trimmed = true;
    message.header.position = position;
    message.header.unsent = None;
}
