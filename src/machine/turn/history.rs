//! The messages that a turn's request carries.

use serde::{Serialize, Serializer};

use crate::content::{Json, Object, Part, UiMessage};
use crate::machine::History;
use crate::machine::custody::Stage;
use crate::machine::env::Env;
use crate::machine::message::Message;
use crate::machine::thread::Thread;
use crate::stream::Format;

#[derive(Clone, Debug, PartialEq)]
pub struct Posted {
    pub messages: Vec<UiMessage>,
    /// Rows that we cannot read, each with the index of the message that it goes before.
    unreadable: Vec<(usize, Json)>,
}

impl Serialize for Posted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Entry<'a> {
            Row(&'a Json),
            Message(&'a UiMessage),
        }
        serializer.collect_seq(self.messages.iter().enumerate().flat_map(|(index, message)| {
            let rows = self.unreadable.iter().filter(move |(place, _)| *place == index);
            rows.map(|(_, row)| Entry::Row(row)).chain([Entry::Message(message)])
        }))
    }
}

impl Thread {
    pub(super) fn history(&mut self, env: &Env, last: usize) -> Posted {
        let (facts, mut messages) = (&env.config.facts, Vec::new());
        let sends_all = facts.history == History::All;
        let first = if sends_all { 0 } else { self.tree.awake_range().start.min(last) };
        let last_reply = self.tree[..=last].iter().rposition(|it| it.is_reply() && it.is_visible());
        for index in first..=last {
            let message = &self.tree[index];
            if !message.is_in_history() || message.stage() == Stage::Released {
                continue;
            }
            if index < last && message.header.is_refused {
                continue;
            }
            if index < last && message.has_open_calls() {
                self.tree[index].abandon_calls();
                if !sends_all {
                    self.store_answers(env, index);
                }
            }
            // A server that keeps the history has the call open still, and no model accepts that.
            let has_answers = Some(index) == last_reply && self.tree[index].has_unstored_answers();
            if index == last || sends_all || has_answers {
                self.carry(index);
                let mut row = self.tree[index].to_row();
                if facts.format == Format::AgUi && facts.replies.server_writes() {
                    name_by_rows(&mut row, &self.tree[index]);
                }
                messages.push(row);
            }
        }
        // The other formats translate each message, which takes reading it.
        let may_be_saved =
            sends_all && facts.replies.server_writes() && facts.format == Format::AiSdk;
        let unreadable = if may_be_saved { self.unreadable_rows_in(&messages) } else { Vec::new() };
        Posted { messages, unreadable }
    }
}

/// Where a part notes the AG-UI message that it was streamed in.
fn notes_field(part: &Part) -> Option<&'static str> {
    match part.is_tool() {
        true => Some("callProviderMetadata"),
        false => part.is_text().then_some("providerMetadata"),
    }
}

fn streamed_id(part: &Part) -> Option<String> {
    let notes = part.fields.get(notes_field(part)?)?.object()?;
    notes.get("agUi")?.object()?.string("messageId")
}

/// An AG-UI server merges a history by id. If it has stored a reply under other ids than it
/// streamed, those are the ones by which it knows that it has it.
fn name_by_rows(row: &mut UiMessage, reply: &Message) {
    let mut streamed: Vec<String> = row.parts.iter().filter_map(streamed_id).collect();
    streamed.dedup();
    let stored: Vec<&String> = [&row.id].into_iter().chain(&reply.header.steps).collect();
    let is_renamed = reply.is_confirmed()
        && !reply.header.custody.written
        && stored.iter().all(|id| !streamed.contains(id));
    for part in row.parts.iter_mut().filter(|_| is_renamed) {
        if let (Some(field), Some(id)) = (notes_field(part), streamed_id(part))
            && let Some(step) = streamed.iter().position(|it| *it == id)
            && let (Some(notes), Some(id)) =
                (part.fields.get(field), stored.get(step).or(stored.last()))
        {
            let renamed = Object::default().with("messageId", id.as_str());
            let notes = notes.merged(&Object::default().with("agUi", Json::from(renamed)).into());
            part.fields.set(field, notes);
        }
    }
}
