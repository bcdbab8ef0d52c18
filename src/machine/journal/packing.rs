//! Keeping the old part of a long thread in packs, as IndexedDB's cost is mostly for each record.
//!
//! A message is in one pack, or else *loose*, in records of its own. A pack is never changed: when
//! one of its messages changes or goes, it is removed, and the same write puts the others again.

use super::short_header::write_header;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Header, Message, device, save};
use crate::machine::protocol::{CONTENT, HEADER, MessageId, PACK, Record, RecordKey, Write};

/// Each message that moves into a pack has two records to remove.
pub(super) const MOST_MOVED_PER_WRITE: usize = 200;

/// A heavier message gains little from a pack, and would be written again with its neighbours.
const HEAVIEST_PACKED_BYTES: usize = 16 << 10;

/// How many of the first messages are old enough to be packed.
fn old_count(env: &Env, messages: &Conversation) -> usize {
    let packing = &env.settings().packing;
    if messages.len() > packing.longest_unpacked { messages.len() - packing.kept_loose } else { 0 }
}

fn may_pack(message: &Message) -> bool {
    let is_light = || message.device().bytes.max(message.body().weight()) <= HEAVIEST_PACKED_BYTES;
    message.save().is_settled() && !message.is_streaming() && is_light()
}

/// The indexes of the old messages after the last pack, if there are enough for another. The
/// earliest go first, so that the rest are still after the last pack.
pub(super) fn due_to_move(env: &Env, messages: &Conversation) -> Vec<usize> {
    let old = &messages[..old_count(env, messages)];
    let is_passed =
        |message: &Message| !message.device().packs.is_empty() || message.device().is_trimmed;
    let mut due = Vec::new();
    for index in old.iter().rposition(is_passed).map_or(0, |last| last + 1)..old.len() {
        let message = &messages[index];
        if may_pack(message) && message.device().exists() && due.len() < MOST_MOVED_PER_WRITE {
            due.push(index);
        }
    }
    if due.len() < env.settings().packing.fewest_moved {
        due.clear();
    }
    due
}

/// Puts each message of one write into a pack, or into records of its own.
pub(super) struct Packer {
    old_count: usize,
    pack_bytes: usize,
    due: Vec<usize>,
    /// The packs that have lost a message, or have one that has changed.
    outdated: Vec<RecordKey>,
    /// Copies of rows are kept apart from the rest, so that a full device can give them up whole.
    open: [OpenPack; 2],
    bytes: usize,
}

/// A pack that is being filled. It has the id of its first message.
#[derive(Default)]
struct OpenPack {
    id: Option<MessageId>,
    members: Vec<Json>,
    last_whole_header: Option<Header>,
    bytes: usize,
}

impl OpenPack {
    /// Returns how many bytes it has added.
    fn add(&mut self, message: &mut Message) -> usize {
        let id = self.id.get_or_insert_with(|| message.id().clone());
        let content = device::add_to_pack(message, id);
        let header = write_header(message.header(), message.id(), &mut self.last_whole_header);
        let bytes = header.text().len() + message.device().bytes;
        self.members.push(header);
        self.members.push(content);
        self.bytes += bytes;
        bytes
    }

    fn close(&mut self, write: &mut Write) {
        let Self { id, members, .. } = &std::mem::take(self);
        if let Some(id) = id {
            write.put.push(Record::new(RecordKey::new(PACK, id), 0, &Json::of(members)));
        }
    }
}

fn add_once(keys: &mut Vec<RecordKey>, pack: &str) {
    let key = RecordKey::new(PACK, pack);
    // One that is there is nearly always among the last.
    if !keys.iter().rev().any(|other| *other == key) {
        keys.push(key);
    }
}

impl Packer {
    /// `write` already clears the records of the messages that have gone.
    pub fn new(env: &Env, messages: &Conversation, due: Vec<usize>, write: &Write) -> Self {
        let mut outdated = Vec::new();
        for key in write.clear.iter().filter(|key| key.kind == PACK) {
            add_once(&mut outdated, &key.id);
        }
        for message in messages.awake().iter().filter(|message| device::is_unwritten(message)) {
            for pack in &message.device().packs {
                add_once(&mut outdated, pack);
            }
        }
        Self {
            old_count: old_count(env, messages),
            pack_bytes: env.settings().packing.pack_bytes,
            due,
            outdated,
            open: Default::default(),
            bytes: 0,
        }
    }

    /// No message before this one has changed, or has to move.
    pub fn first_concerned(&self, messages: &Conversation) -> usize {
        let awake = messages.awake_range().start;
        let may_be_dormant = !(self.due.is_empty() && self.outdated.is_empty());
        let mut dormant = 0..if may_be_dormant { awake } else { 0 };
        dormant.find(|index| self.must_move(*index, &messages[*index])).unwrap_or(awake)
    }

    pub fn must_move(&self, index: usize, message: &Message) -> bool {
        let is_outdated = |pack: &MessageId| self.outdated.iter().any(|key| *pack == *key.id);
        self.due.contains(&index) || message.device().packs.iter().any(is_outdated)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `is_all_known` says that the journal has no records but those that were read.
    pub fn add(
        &mut self,
        index: usize,
        message: &mut Message,
        write: &mut Write,
        is_all_known: bool,
    ) {
        for pack in &message.device().packs {
            add_once(&mut write.moved, pack);
        }
        let stays_loose = message.device().is_loose() && !self.due.contains(&index);
        if index >= self.old_count || !may_pack(message) || stays_loose {
            return device::add_to(message, write, is_all_known);
        }
        if device::has_own_records(message) || !is_all_known {
            write.moved.push(RecordKey::new(HEADER, message.id()));
            write.moved.push(RecordKey::new(CONTENT, message.id()));
        }
        let pack = &mut self.open[usize::from(save::is_mere_copy(message))];
        self.bytes += pack.add(message);
        if pack.bytes >= self.pack_bytes {
            pack.close(write);
        }
    }

    pub fn close(&mut self, write: &mut Write) {
        self.open.iter_mut().for_each(|pack| pack.close(write));
    }
}
