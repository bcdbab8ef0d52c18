//! The server's rows, and the past versions of them that a stale read may show.

use std::rc::Rc;

use replykeep::content::{Json, Role, UiMessage};
use replykeep::machine::Millis;

use crate::oracle::{Stored, Writer};
use crate::setup::{Fault, Quirk};
use crate::text::Said;
use crate::world::{Chat, World};

/// Less than the span over which a row must be missed, which is what that setting is for.
const MAX_STALENESS_MS: Millis = 300;

pub struct Row {
    pub id: String,
    role: Role,
    json: String,
    stored: Stored,
}

#[derive(Default)]
pub struct Store {
    pub rows: Vec<Rc<Row>>,
    pub tombstones: Vec<String>,
    pub is_gone: bool,
    /// The rows as they were until each of these times.
    past: Vec<(Millis, Vec<Rc<Row>>)>,
    /// The rows that a read has left out. None is left out twice.
    withheld: Vec<String>,
}

impl Row {
    pub fn of(message: &UiMessage, said: Option<Said>, writer: Writer) -> Self {
        let marks = message.metadata.as_ref().map_or("", Json::text);
        let stored = Stored {
            said,
            is_finished: !marks.contains(r#""outcome""#),
            is_segment: marks.contains(r#""segment""#),
            writer,
        };
        let json = Json::of(message).text().to_owned();
        Self { id: message.id.clone(), role: message.role, json, stored }
    }

    pub fn message(&self) -> Option<usize> {
        self.stored.said.map(|said| said.message)
    }
}

impl World {
    pub(super) fn store(&mut self, chat: Chat) -> &mut Store {
        &mut self.server.stores[chat.account][chat.thread]
    }

    pub fn stored(&self, chat: Chat) -> Vec<Stored> {
        self.server.stores[chat.account][chat.thread].rows.iter().map(|row| row.stored).collect()
    }

    fn change(&mut self, chat: Chat, edit: impl FnOnce(&mut Vec<Rc<Row>>)) {
        let now = self.now;
        self.server.changes += 1;
        let store = self.store(chat);
        store.past.push((now, store.rows.clone()));
        edit(&mut store.rows);
        let rows = self.stored(chat);
        self.oracle.rows_changed(&rows);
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
        let is_idempotent = self.setup.config.facts.keeping(row.role).idempotent;
        let store = self.store(chat);
        if store.is_gone || store.tombstones.contains(&row.id) {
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

    pub(super) fn delete_thread(&mut self, chat: Chat) {
        self.remove_rows(chat, |_| true);
        self.oracle.gone.extend(self.setup.has(Quirk::Tombstones).then_some(chat));
        self.store(chat).is_gone = self.setup.has(Quirk::Tombstones);
    }

    pub(super) fn page(&mut self, chat: Chat, mut limit: usize, before: Option<String>) -> String {
        let age =
            if self.strikes(Fault::StaleRead) { self.rng.i64(0..MAX_STALENESS_MS) } else { 0 };
        let as_of = self.now - age;
        let store = self.store(chat);
        let past = store.past.iter().find(|(until, _)| *until > as_of);
        let mut rows = past.map_or(&store.rows, |(_, rows)| rows).clone();
        if let Some(before) = before {
            // A cursor outlives its row, as one made of a sequence number does.
            let versions = store.past.iter().map(|(_, rows)| rows).chain([&store.rows]);
            let older = versions
                .rev()
                .find_map(|rows| Some(&rows[..rows.iter().position(|row| row.id == before)?]));
            match (rows.iter().position(|row| row.id == before), older) {
                (Some(end), _) => rows.truncate(end),
                (None, Some(older)) => rows.retain(|row| older.iter().any(|it| it.id == row.id)),
                (None, None) => {}
            }
        }
        if !rows.is_empty() && self.strikes(Fault::PartialRead) {
            let index = self.rng.usize(..rows.len());
            if self.rng.bool() || self.store(chat).withheld.contains(&rows[index].id) {
                limit = limit.min(index + 1);
            } else {
                self.oracle.row_withheld(chat, rows[index].message());
                self.store(chat).withheld.push(rows.remove(index).id.clone());
            }
        }
        let start = rows.len().saturating_sub(limit);
        let page: Vec<&str> = rows[start..].iter().map(|row| row.json.as_str()).collect();
        format!(r#"{{"messages":[{}],"hasOlder":{}}}"#, page.join(","), start > 0)
    }
}
