//! Messages that come from the host, and a thread as JSON.

use serde::{Deserialize, Serialize};

use super::commands::invalid;
use super::custody::{Custody, Stage};
use super::env::{Env, id_for};
use super::message::{Header, Message, Origin, Place};
use super::reconcile::Window;
use super::rows::{Page, Row, fold_segments, is_newest_first};
use super::thread::Thread;
use super::{Failure, Outcome};
use crate::content::{Json, Places, Role, UiMessage};

const EXPORT_FORMAT: usize = 1;

/// Every message that the device or the store has of a thread, with all its versions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ThreadExport {
    /// The version of this format.
    pub replykeep: usize,
    /// The thread that it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// False if the store could not be read, and may have messages that the device lacks.
    pub whole: bool,
    pub messages: Vec<ExportedMessage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ExportedMessage {
    pub message: UiMessage,
    /// Its place among the versions, its outcome and so on. Only `importThread` should read it.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub(super) state: Header,
}

impl Message {
    pub(super) fn exported(&self) -> ExportedMessage {
        ExportedMessage { message: (*self.body).clone(), state: self.header.clone() }
    }
}

impl From<Row> for ExportedMessage {
    fn from(row: Row) -> Self {
        Self { state: Header { outcome: row.outcome(), ..Header::default() }, message: row.content }
    }
}

fn read_rows(env: &Env, rows: &Json) -> Result<Vec<Row>, Failure> {
    let page = Page::parse(rows)
        .and_then(Page::all_readable)
        .map_err(|failure| invalid(failure.message))?;
    let mut rows = env.config.settings.check_page(page)?.rows;
    if is_newest_first(&rows).map_err(|failure| invalid(failure.message))? == Some(true) {
        rows.reverse();
    }
    Ok(fold_segments(rows))
}

impl Thread {
    /// Takes rows that the host has read for us, as it does to render on a server.
    pub(super) fn seed(&mut self, env: &mut Env, rows: &Json) -> Result<(), Failure> {
        let (rows, has_store) = (read_rows(env, rows)?, env.config.facts.has_store());
        // They may be older than anything that a read of our own has shown.
        if self.is_deleted
            || (has_store && (self.reading.has_succeeded(1) || !self.tree.is_empty()))
        {
            return Ok(());
        }
        self.reconcile(env, rows, Window::of_old_rows(env));
        if !has_store {
            self.tree.iter_mut().for_each(|message| message.restore_custody(env));
        }
        if !self.tabs.is_owner() {
            self.post_leftovers(env, false);
        }
        Ok(())
    }

    pub(super) fn export(&self, env: &Env, read: u32) -> ThreadExport {
        let is_kept = |it: &&Message| !it.is_placeholder() && it.header.place != Place::Deleted;
        ThreadExport {
            replykeep: EXPORT_FORMAT,
            thread_id: Some(self.id.clone()),
            title: self.title.clone(),
            whole: !self.journal.is_unread()
                && !self.has_unreadable_rows()
                && (!env.config.facts.has_store() || self.reading.has_succeeded(read)),
            messages: self.tree.iter().filter(is_kept).map(Message::exported).collect(),
        }
    }

    /// Takes an export or a list of messages. Those that the thread has are left as they are.
    pub(super) fn import(&mut self, env: &mut Env, data: &Json) -> Result<(), Failure> {
        self.check_idle()?;
        let format = data.object().and_then(|it| it.get("replykeep")?.parse::<usize>().ok());
        let mut is_from_here = false;
        let entries: Vec<ExportedMessage> = match format {
            None => read_rows(env, data)?.into_iter().map(ExportedMessage::from).collect(),
            Some(EXPORT_FORMAT) => {
                let export: ThreadExport = data
                    .parse()
                    .map_err(|cause| invalid(format!("The export is not valid: {cause}.")))?;
                self.title = self.title.take().or(export.title);
                is_from_here = export.thread_id.as_ref() == Some(&self.id);
                export.messages
            }
            Some(_) => return Err(invalid("The export is from a later version of replykeep.")),
        };
        self.begin_again(env);
        let mut known: Places = self.tree.iter().map(Message::id).collect();
        let stored: Places = self.tree.iter().map(Message::store_id).collect();
        let mut previous = self.id.clone();
        for ExportedMessage { mut message, mut state } in entries {
            // The same on a second import, which then adds nothing.
            if message.id.is_empty() {
                message.id = id_for(&[&previous, " precedes ", &message.text()].concat());
            }
            previous = message.id.clone();
            let old_row = state.server_id.clone().unwrap_or_else(|| message.id.clone());
            // Many stores are keyed by the message's id alone, so a save under the old one would
            // move the row out of its thread. Every device derives the same new one.
            let row = match is_from_here || !env.config.facts.has_store() {
                true => old_row.clone(),
                false => id_for(&[&self.id, " imports ", &old_row].concat()),
            };
            let has_row = [&row, &old_row].iter().any(|id| stored.get(id).is_some());
            let is_known =
                known.get(&message.id).is_some() || (has_row && state.place == Place::Line);
            if !is_known {
                if row != old_row {
                    (state.server_id, state.steps) = (Some(row), Vec::new());
                }
                known.set(&message.id, 0);
                let mut message = imported(env, message, state);
                if message.header.choice.is_under_way() && message.is_on_line() {
                    message.store_again(env, &mut self.reading);
                }
                self.tree.push(message);
            }
        }
        self.updated = env.now.wall;
        Ok(())
    }
}

/// Nothing is generated, sent or run for what is imported.
fn imported(env: &Env, content: UiMessage, mut header: Header) -> Message {
    let Custody { stage, offered, .. } = header.custody;
    let is_queued = content.role != Role::Assistant
        && stage == Stage::Waiting
        && !offered
        && header.position.is_some();
    if header.outcome == Outcome::Streaming {
        header.outcome = Outcome::Interrupted;
    } else if is_queued {
        header.unsent.get_or_insert("This message was not sent.".to_owned());
    }
    (header.position, header.is_requested, header.segments) = (None, false, None);
    let mut message = Message::new(content, header);
    message.lay_to_rest();
    message.close_parts();
    if message.header.unsent.is_some() {
        message.header.custody = Custody::default();
    } else if stage != Stage::Released {
        message.header.origin = Origin::Store;
        message.header.server_id = Some(message.store_id().to_owned());
        match message.header.place {
            Place::Line => message.choose(env),
            Place::Missing => message.header.missing_since = Some(env.now.wall),
            _ => message.enter(Stage::Resting),
        }
    }
    message
}
