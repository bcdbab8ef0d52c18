//! Servers that store the history which a turn carries.

use std::rc::Rc;

use replykeep::content::UiMessage;

use super::store::Row;
use crate::oracle::Writer;
use crate::world::{Chat, World};

impl World {
    /// `successor` is the generation that the turn begins.
    pub(super) fn save_wholesale(
        &mut self,
        chat: Chat,
        writer: Writer,
        history: &[UiMessage],
        successor: usize,
    ) {
        let old = self.store(chat).rows.clone();
        let is_posted = |row: &Row| history.iter().any(|message| message.id == row.id);
        let mut rows = Vec::new();
        for message in history {
            let row = self.row_of(message, writer);
            // It goes on from its own copy of a reply, of which the client may have only a part.
            let is_better = |it: &&Rc<Row>| {
                it.id == row.id
                    && it.message() == row.message()
                    && it.stored.is_finished >= row.stored.is_finished
            };
            match old.iter().find(is_better) {
                Some(kept) => rows.push(kept.clone()),
                None if self.store(chat).tombstones.contains(&row.id) => {}
                None => {
                    let others: Vec<_> = rows.iter().map(|it: &Rc<Row>| it.stored).collect();
                    self.oracle.row_written(chat, row.stored, &others);
                    rows.push(Rc::new(row));
                }
            }
        }
        self.change(chat, |all| *all = rows);
        let left = self.stored(chat);
        for row in old.iter().filter(|row| !is_posted(row)) {
            self.oracle.row_left_out(row.stored, &left, successor);
        }
    }

    pub(super) fn merge_by_id(&mut self, chat: Chat, writer: Writer, history: &[UiMessage]) {
        for message in history {
            if self.store(chat).rows.iter().all(|row| row.id != message.id) {
                let row = self.row_of(message, writer);
                self.put(chat, row, None);
            }
        }
    }
}
