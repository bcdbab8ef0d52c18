//! Rebuilding a thread from its records.

use std::collections::{BinaryHeap, HashMap};

use serde::de::DeserializeOwned;

use super::records::{CONTENT, HEADER, WORK, Work};
use super::{DeviceCopy, Extent, FORMAT_VERSION, Record};
use crate::content::{Edit, Json, UiMessage};
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::reading::Reach;
use crate::machine::thread::{Source, Thread};
use crate::machine::{Code, Failure};

/// Collects what can be read. The rest, from a later version or damaged, is left where it is.
#[derive(Default)]
struct Reader {
    messages: Vec<Message>,
    index_of: HashMap<String, usize>,
    work: Work,
    unreadable: usize,
}

fn parse<T: DeserializeOwned>(record: &Record) -> Option<T> {
    (record.version == FORMAT_VERSION).then(|| Json::read(&record.json).ok())?
}

impl Reader {
    /// Records come in key order, so a message's content is before its edits and its header.
    fn read(&mut self, env: &Env, record: &Record) -> Option<()> {
        let known = self.index_of.get(&record.key.id).and_then(|it| self.messages.get_mut(*it));
        match (record.key.kind.as_str(), known) {
            (CONTENT, None) if record.sequence == 0 => {
                let content: UiMessage = parse(record)?;
                self.index_of.insert(record.key.id.clone(), self.messages.len());
                self.messages.push(Message::new(content, Header::default()));
            }
            (CONTENT, Some(message)) => {
                parse::<Vec<Edit>>(record)?.into_iter().for_each(|edit| message.body.redo(edit));
                message.device.edits = record.sequence;
            }
            (HEADER, Some(message)) => {
                message.header = parse(record)?;
                message.header.custody.since.rebase(env.now);
                message.device.header = Some(message.header.clone());
            }
            (WORK, _) => self.work = parse(record)?,
            _ => {}
        }
        Some(())
    }

    /// A heap, because the standard library's sorts would add kilobytes to the download.
    fn in_order(messages: Vec<Message>) -> Vec<Message> {
        let mut slots: Vec<Option<Message>> = messages.into_iter().map(Some).collect();
        let mut order = BinaryHeap::new();
        for (index, message) in slots.iter().flatten().enumerate() {
            order.push((message.header.position, index));
        }
        order.into_sorted_vec().into_iter().filter_map(|(_, index)| slots[index].take()).collect()
    }
}

impl Thread {
    /// Also copes with a load that ends after the thread has gone on without it.
    pub(super) fn restore(&mut self, env: &mut Env, records: Vec<Record>) {
        let mut reader = Reader::default();
        for record in &records {
            reader.unreadable += usize::from(reader.read(env, record).is_none());
            if record.key.kind == WORK {
                self.journal.work = Some(record.json.clone());
            }
        }
        reader.messages.retain(|message| message.device.header.is_some());
        let mut restored = Reader::in_order(reader.messages);
        for message in &mut restored {
            let extent =
                if message.stage() == Stage::Waiting { Extent::SoFar } else { Extent::Final };
            message.device = DeviceCopy { committed: Some(extent), ..message.device.clone() };
            message.body.unjournaled = Default::default();
            message.restore_custody(env);
        }
        let is_new = |message: &Message| {
            let is_copy = restored.iter().any(|older| older.is_called(message.id()));
            message.header.origin != Origin::Store || !is_copy
        };
        let newer: Vec<Message> = self.tree.messages.drain(..).filter(is_new).collect();
        restored.retain(|older| newer.iter().all(|message| message.id() != older.id()));
        self.tree.messages = restored;
        self.tree.messages.extend(newer);
        self.restore_work(env, reader.work);
        if reader.unreadable > 0 {
            let problem = "Some of this thread's records on the device are damaged, or from a \
                           later version of replykeep. They are left as they are.";
            self.report(env, Source::Command, Failure::new(Code::Storage, problem));
        }
    }

    fn restore_work(&mut self, env: &mut Env, mut work: Work) {
        self.is_deleted |= work.deleted;
        work.errands.iter_mut().for_each(|errand| errand.since.rebase(env.now));
        work.errands.retain(|errand| !(errand.is_cancel() && env.outlasts_turn(errand.since)));
        self.errands.append(&mut work.errands);
        self.restore_turns(env, work.turns);
        self.wake_custody(env);
        self.wants_scout |= self.ends_interrupted(env);
        self.reading.request(env, Reach::Recent);
    }
}
