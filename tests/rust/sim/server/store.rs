//! The server's rows, and what it makes of a message that it is given.

use std::rc::Rc;

use replykeep::content::{Json, Role, UiMessage};
use replykeep::machine::Millis;
use replykeep::machine::Policy;

use super::reads::Reads;
use crate::habit::Habit;
use crate::oracle::{Stored, Writer};
use crate::setup::{Quirk, TEMPORARY};
use crate::text::{self, CUT_ENDS, ESCAPED, MANGLED, Said};
use crate::world::{Chat, World};

/// How many words fit in a column that cuts its text.
const COLUMN_WORDS: usize = 2;

pub struct Row {
    pub id: String,
    role: Role,
    pub json: String,
    pub stored: Stored,
}

#[derive(Default)]
pub struct Store {
    pub rows: Vec<Rc<Row>>,
    pub tombstones: Vec<String>,
    pub is_gone: bool,
    /// The rows as they were until each of these times.
    pub past: Vec<(Millis, Vec<Rc<Row>>)>,
    pub reads: Reads,
}

impl Row {
    pub fn message(&self) -> Option<usize> {
        self.stored.said.map(|said| said.message)
    }
}

impl World {
    /// What the store makes of a message.
    pub(super) fn row_of(&mut self, message: &UiMessage, writer: Writer) -> Row {
        let read = |message: &UiMessage| text::read(message).ok().flatten();
        let (given, mut message) = (read(message), message.clone());
        let is_reply = message.role == Role::Assistant;
        for text in message.parts.iter_mut().filter_map(|part| part.text.as_mut()) {
            if self.setup.does(Habit::RewrittenText) {
                *text = text.replace("& ", &format!("{ESCAPED} "));
            }
            if self.setup.does(Habit::MangledText) && is_reply {
                *text = MANGLED.into();
            }
            if self.setup.does(Habit::CutText) {
                cut(text, CUT_ENDS[given.map_or(0, |it| it.message) % CUT_ENDS.len()]);
            }
        }
        let said = read(&message).or(given.map(|said| Said { words: 0, ..said }));
        let marks = message.metadata.as_ref().map_or("", Json::text);
        let stored = Stored {
            said,
            is_finished: !marks.contains(r#""outcome""#),
            is_segment: marks.contains(r#""segment""#),
            is_abridged: said != given,
            written: self.oracle.stamp(),
            writer,
        };
        let json = Json::of(&message).text().to_owned();
        Row { id: message.id, role: message.role, json, stored }
    }

    pub(super) fn store(&mut self, chat: Chat) -> &mut Store {
        &mut self.server.stores[chat.account][chat.thread]
    }

    pub fn is_gone(&self, chat: Chat) -> bool {
        self.server.stores[chat.account][chat.thread].is_gone
    }

    pub fn stored(&self, chat: Chat) -> Vec<Stored> {
        self.server.stores[chat.account][chat.thread].rows.iter().map(|row| row.stored).collect()
    }

    pub(super) fn change(&mut self, chat: Chat, edit: impl FnOnce(&mut Vec<Rc<Row>>)) {
        let now = self.now;
        self.server.changes += 1;
        let store = self.store(chat);
        store.past.push((now, store.rows.clone()));
        edit(&mut store.rows);
        let rows = self.stored(chat);
        self.oracle.rows_changed(chat, &rows, &self.beyond_window(chat));
        let show = |row: &Rc<Row>| match row.stored.said {
            Some(said) => format!(" [{:.8} {said:?}]", row.id),
            None => format!(" [{:.8}]", row.id),
        };
        let Chat { account, thread } = chat;
        trace!(self, "STORE a{account} t{thread}{}", {
            self.store(chat).rows.iter().map(show).collect::<String>()
        });
        if self.setup.has(Quirk::AnnouncesChanges) {
            self.push(chat, None);
        }
    }

    pub(super) fn put(&mut self, chat: Chat, row: Row, after: Option<&str>) {
        let is_idempotent = Policy::of(&self.setup.config).keeping(row.role).idempotent;
        let store = self.store(chat);
        if chat.thread == TEMPORARY || store.is_gone || store.tombstones.contains(&row.id) {
            return;
        }
        let is_own_update = |old: &Row| {
            old.role == Role::Assistant && old.stored.writer.tab.or(row.stored.writer.tab).is_none()
        };
        let is_replaced = |old: &Rc<Row>| old.id == row.id && (is_idempotent || is_own_update(old));
        let old = store.rows.iter().position(is_replaced);
        if old.is_some_and(|old| store.rows[old].stored.is_finished && !row.stored.is_finished) {
            return;
        }
        let others = store.rows.iter().enumerate().filter(|(index, _)| Some(*index) != old);
        let others: Vec<Stored> = others.map(|(_, row)| row.stored).collect();
        let place = store.rows.iter().rposition(|it| Some(it.id.as_str()) == after);
        let stored = row.stored;
        self.change(chat, |rows| match old {
            Some(old) => rows[old] = Rc::new(row),
            None => rows.insert(place.map_or(rows.len(), |it| it + 1), Rc::new(row)),
        });
        self.oracle.row_written(chat, stored, &others);
    }

    pub(super) fn remove_rows(&mut self, chat: Chat, which: impl Fn(&Row) -> bool) -> Vec<Stored> {
        let doomed: Vec<_> = self.store(chat).rows.iter().filter(|it| which(it)).cloned().collect();
        if self.setup.has(Quirk::Tombstones) {
            self.store(chat).tombstones.extend(doomed.iter().map(|row| row.id.clone()));
        }
        if !doomed.is_empty() {
            self.change(chat, |rows| rows.retain(|row| !which(row)));
        }
        doomed.iter().map(|row| row.stored).collect()
    }

    pub(super) fn delete_row(&mut self, chat: Chat, id: &str) {
        if self.setup.has(Quirk::Tombstones) {
            self.store(chat).tombstones.push(id.to_owned());
        }
        for row in self.remove_rows(chat, |row| row.id == id) {
            let left = self.stored(chat);
            self.oracle.row_deleted(row, &left);
        }
    }

    pub(super) fn delete_rows(&mut self, chat: Chat, writer: Writer) {
        let rows = self.remove_rows(chat, |_| true);
        self.oracle.thread_deleted(chat, writer, &rows);
        self.store(chat).is_gone = self.setup.has(Quirk::Tombstones);
    }
}

fn cut(text: &mut String, end: &str) {
    // Each word ends with its number, and a space.
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    let mut ends = spaces.filter(|at| text[..*at].ends_with(|it: char| it.is_ascii_digit()));
    if let (Some(last), Some(_)) = (ends.nth(COLUMN_WORDS - 1), ends.next()) {
        text.replace_range(last + 1.., end);
    }
}
