//! How much of one message the journal holds, and the records that would bring it up to date.

use super::records::{CONTENT, HEADER};
use super::{Record, RecordKey, Write};
use crate::content::{Json, Update};
use crate::machine::custody::Stage;
use crate::machine::message::{Header, Message};

#[derive(Clone, Debug, Default)]
pub struct DeviceCopy {
    /// As last committed.
    pub(super) header: Option<Header>,
    /// How many records of edits follow its content.
    pub(super) edits: u32,
    pub(super) bytes: usize,
    /// It was removed to make room, and is not to be written again while the store has it.
    pub(super) is_trimmed: bool,
    flight: Option<Box<Flight>>,
    /// A write that was given up may have changed the header all the same.
    pub(super) is_in_doubt: bool,
}

#[derive(Clone, Debug)]
struct Flight {
    header: Header,
    has_content: bool,
}

impl DeviceCopy {
    pub fn exists(&self) -> bool {
        self.header.is_some()
    }

    pub fn is_trimmed(&self) -> bool {
        self.is_trimmed
    }
}

impl Message {
    /// Assumes that the journal has nothing of it.
    pub(in crate::machine) fn journal_anew(&mut self) {
        self.device = DeviceCopy::default();
        self.body.unjournaled.whole = true;
    }

    /// Whether the journal has committed all that it says.
    pub(in crate::machine) fn is_journaled(&self) -> bool {
        let is_on_its_way = self.device.flight.as_ref().is_some_and(|it| it.has_content);
        self.device.exists() && !is_on_its_way && self.body.unjournaled.is_empty()
    }

    pub(in crate::machine) fn is_at_rest_on_device(&self) -> bool {
        let is_moving = self.device.flight.is_some() || self.device.is_trimmed;
        self.is_journaled() && !is_moving && !self.has_new_header()
    }

    /// Whether the journal should have it, and does not as it is.
    pub(in crate::machine) fn is_unwritten(&self) -> bool {
        !self.device.is_trimmed && !self.is_at_rest_on_device()
    }

    /// Whether the journal has it whole, and knows that it is finished.
    pub(super) fn is_kept(&self) -> bool {
        let is_finished = |header: &Header| header.custody.stage != Stage::Waiting;
        self.is_journaled() && self.device.header.as_ref().is_some_and(is_finished)
    }

    /// Whether it has changed in a way that cannot wait, as deltas can.
    pub(super) fn is_ahead(&self) -> bool {
        let changes = &self.body.unjournaled;
        self.has_new_header() || changes.whole || (self.is_final() && !changes.is_empty())
    }

    fn has_new_header(&self) -> bool {
        self.device.is_in_doubt || self.device.header.as_ref() != Some(&self.header)
    }

    fn is_final(&self) -> bool {
        self.stage() != Stage::Waiting
    }

    pub(super) fn add_to(&mut self, write: &mut Write) {
        let has_new_header = self.has_new_header();
        if has_new_header {
            let record = Record::new(RecordKey::new(HEADER, self.id()), 0, &Json::of(&self.header));
            write.put.push(Record { position: self.header.position, ..record });
        }
        // A finished message is one record, however many edits it took.
        let is_finished = self.is_final() || !self.is_streaming();
        self.body.unjournaled.whole |=
            is_finished && (self.device.edits > 0 || !self.body.unjournaled.is_empty());
        let has_content = !self.body.unjournaled.is_empty();
        if has_content {
            let record = self.content_record();
            write.clear.extend((record.sequence == 0).then(|| record.key.clone()));
            write.put.push(record);
        }
        if has_new_header || has_content {
            let flight = Flight { header: self.header.clone(), has_content };
            (self.device.flight, self.device.is_trimmed) = (Some(flight.into()), false);
        }
    }

    fn content_record(&mut self) -> Record {
        let Self { body, device, .. } = self;
        let json = match body.take_unjournaled() {
            Update::Whole => {
                (device.edits, device.bytes) = (0, 0);
                Json::of(&**body)
            }
            Update::Edits(edits) => {
                device.edits += 1;
                Json::of(&edits)
            }
        };
        device.bytes += json.text().len();
        Record::new(RecordKey::new(CONTENT, &body.id), device.edits, &json)
    }

    pub(super) fn write_committed(&mut self) {
        if let Some(flight) = self.device.flight.take() {
            (self.device.header, self.device.is_in_doubt) = (Some(flight.header), false);
        }
    }

    pub(super) fn write_lost(&mut self, may_commit: bool) {
        if let Some(flight) = self.device.flight.take() {
            self.body.unjournaled.whole |= flight.has_content;
            self.device.is_in_doubt |= may_commit;
        }
    }
}
