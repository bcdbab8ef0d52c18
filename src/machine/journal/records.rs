//! The journal's format, and the writing of a thread's changes into it.
//!
//! Released versions of this format must open for good. `docs/journal.md` describes it.

use serde::{Deserialize, Serialize};

use super::Extent;
use crate::content::{Json, Update};
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::errands::Errand;
use crate::machine::message::Message;
use crate::machine::thread::Thread;
use crate::machine::turn::Turn;

pub const FORMAT_VERSION: u32 = 1;

/// Copies of stored rows beyond this wait for the next write, so that no write outlasts its timeout.
const MAX_RECORDS_PER_WRITE: usize = 400;

pub(super) const HEADER: &str = "header";
/// Sequence 0 is the message; each later one is a list of edits to it.
pub(super) const CONTENT: &str = "content";
pub(super) const WORK: &str = "work";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordKey {
    pub kind: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub key: RecordKey,
    pub sequence: u32,
    pub version: u32,
    pub json: String,
    /// Of a header: its message's place in the thread.
    pub position: Option<i64>,
    /// Whether the thread should be opened at start-up, to finish its work.
    pub is_unsettled: bool,
}

/// One transaction. `clear` goes first, and removes every sequence of its keys.
#[derive(Clone, Debug, Default)]
pub struct Write {
    pub clear: Vec<RecordKey>,
    pub put: Vec<Record>,
}

#[derive(Serialize)]
struct WorkRef<'a> {
    turns: &'a [Turn],
    errands: &'a [Errand],
    deleted: bool,
    unsettled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    pub turns: Vec<Turn>,
    pub errands: Vec<Errand>,
    pub deleted: bool,
}

fn key(kind: &str, id: &str) -> RecordKey {
    RecordKey { kind: kind.to_owned(), id: id.to_owned() }
}

impl Record {
    fn new(key: RecordKey, sequence: u32, json: &Json) -> Self {
        let json = json.text().to_owned();
        Self { key, sequence, version: FORMAT_VERSION, json, position: None, is_unsettled: false }
    }
}

impl Write {
    pub fn is_empty(&self) -> bool {
        self.clear.is_empty() && self.put.is_empty()
    }

    fn add_message(&mut self, message: &mut Message, with_deltas: bool) {
        let before = self.put.len();
        let Message { header, body, device, .. } = message;
        if device.header.as_ref() != Some(header) {
            let record = Record::new(key(HEADER, &body.id), 0, &Json::of(header));
            self.put.push(Record { position: header.position, ..record });
            device.header = Some(header.clone());
        }
        let is_final = header.custody.stage != Stage::Waiting;
        // A finished message is one record, however many edits it took.
        body.unjournaled.whole |= is_final && (device.edits > 0 || !body.unjournaled.is_empty());
        if body.unjournaled.whole || (with_deltas && !body.unjournaled.is_empty()) {
            let key = key(CONTENT, &body.id);
            match body.take_unjournaled() {
                Update::Whole => {
                    device.edits = 0;
                    self.clear.push(key.clone());
                    self.put.push(Record::new(key, 0, &Json::of(&**body)));
                }
                Update::Edits(edits) => {
                    device.edits += 1;
                    self.put.push(Record::new(key, device.edits, &Json::of(&edits)));
                }
            }
        }
        if self.put.len() > before {
            device.in_flight = Some(if is_final { Extent::Final } else { Extent::SoFar });
        }
    }
}

impl Thread {
    pub(super) fn gather_write(&mut self, env: &mut Env) -> Write {
        let mut write =
            Write { clear: std::mem::take(&mut self.journal.clearing), put: Vec::new() };
        for id in std::mem::take(&mut self.tree.dropped) {
            write.clear.extend([key(HEADER, &id), key(CONTENT, &id)]);
        }
        self.tree.number();
        let with_deltas = self.journal.deltas_due.is_none_or(|due| env.reached(due));
        self.journal.deltas_due.take_if(|_| with_deltas);
        for message in self.tree.iter_mut().rev() {
            if write.put.len() < MAX_RECORDS_PER_WRITE || !message.is_confirmed() {
                write.add_message(message, with_deltas);
            }
        }
        self.add_work(&mut write);
        write
    }

    fn add_work(&mut self, write: &mut Write) {
        let Self { turns, errands, is_deleted, .. } = &*self;
        let unsettled = self.is_unsettled();
        let work = (unsettled || *is_deleted || !turns.is_empty())
            .then(|| Json::of(&WorkRef { turns, errands, deleted: *is_deleted, unsettled }));
        let text = work.as_ref().map(|work| work.text().to_owned());
        if text != self.journal.work {
            match &work {
                Some(work) => write.put.push(Record {
                    is_unsettled: unsettled,
                    ..Record::new(key(WORK, ""), 0, work)
                }),
                None => write.clear.push(key(WORK, "")),
            }
            self.journal.work = text;
        }
    }
}
