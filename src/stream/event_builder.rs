//! Builds [`ReplyEvent`]s, and holds them until the decoder returns them.
//!
//! An event about a part takes three steps: `select` says which part, the `set` methods gather its
//! fields, and an `emit` method makes the event and clears the fields. The selection lasts until
//! the next `select` or `deselect`, so `emit_provider_metadata` can follow for the same part.

use super::event::{Ending, ReplyEvent, Revision};
use super::lazy_json::{LazyJson, object_with};
use crate::content::{Json, Object, Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartKind {
    Text,
    Reasoning,
    Call,
    /// A call, as it gets its result.
    CallResult,
    /// What we do not understand, and keep as it came.
    Custom,
}

#[derive(Clone, Debug, Default)]
pub struct EventBuilder {
    pub events: Vec<ReplyEvent>,
    /// The key in `providerMetadata` for what has to go back to the server with a part.
    pub provider_key: &'static str,
    /// How many text and reasoning parts have been begun, and not ended.
    pub open_prose_parts: u32,
    /// The fields that the next event about a part will carry.
    fields: Object,
    /// The kind of the part that the next events are about, if one is selected.
    selected_kind: Option<PartKind>,
    selected_id: String,
}

impl EventBuilder {
    pub fn emit(&mut self, event: ReplyEvent) -> &mut Self {
        self.events.push(event);
        self
    }

    /// Makes the next events be about the part with this id.
    pub fn select(&mut self, kind: PartKind, id: &str) -> &mut Self {
        self.selected_kind = Some(kind);
        self.selected_id = id.to_owned();
        self
    }

    /// Makes `emit_provider_metadata` do nothing until the next `select`.
    pub fn deselect(&mut self) {
        self.selected_kind = None;
    }

    pub fn set(&mut self, key: &str, value: Json) -> &mut Self {
        self.fields.set(key, value);
        self
    }

    pub fn set_str(&mut self, key: &str, text: &str) -> &mut Self {
        self.set(key, text.into())
    }

    /// Sets the field, unless the value is missing.
    pub fn set_if_present(&mut self, key: &str, value: &LazyJson) -> &mut Self {
        if value.is_missing() { self } else { self.set(key, value.json.clone()) }
    }

    /// Sets the field to a string, unless that is empty.
    pub fn set_if_nonempty(&mut self, key: &str, value: &LazyJson) -> &mut Self {
        if value.is_empty() { self } else { self.set_str(key, value.as_str()) }
    }

    /// Replaces the fields so far with one object that holds them, under this key.
    pub fn nest_under(&mut self, key: &str) -> &mut Self {
        let fields = self.take_fields();
        self.set(key, fields.into())
    }

    fn take_fields(&mut self) -> Object {
        std::mem::take(&mut self.fields)
    }

    /// Takes the fields, with the `type` or `toolCallId` of the selected part.
    fn take_identified_fields(&mut self) -> Object {
        match self.selected_kind {
            Some(PartKind::Text) => self.set_str("type", "text"),
            Some(PartKind::Reasoning) => self.set_str("type", "reasoning"),
            Some(PartKind::Custom) => self.set_str("type", "custom"),
            Some(_) => self.set("toolCallId", self.selected_id.as_str().into()),
            None => self,
        }
        .take_fields()
    }

    pub fn emit_part(&mut self) {
        let part = self.take_fields();
        self.emit(ReplyEvent::Part { id: None, part });
    }

    /// Adds a text or reasoning part, even if an earlier one had this id.
    pub fn emit_open(&mut self, kind: PartKind, id: &str) {
        let part = self
            .select(kind, id)
            .set_str("text", "")
            .set_str("state", "streaming")
            .take_identified_fields();
        self.emit(ReplyEvent::Open { id: id.to_owned(), part });
    }

    pub fn emit_update(&mut self, id: Option<String>) {
        let part = self.take_identified_fields();
        self.emit(ReplyEvent::Part { id, part });
    }

    pub fn emit_revision(&mut self, how: Revision) -> &mut Self {
        let part = self.take_identified_fields();
        self.emit(ReplyEvent::Revise { how, id: self.selected_id.clone(), part })
    }

    pub fn set_provider_executed(&mut self) -> &mut Self {
        self.set("providerExecuted", Json::of(&true))
    }

    pub fn select_new_call(&mut self, id: &LazyJson, is_provider_executed: bool) -> &mut Self {
        if is_provider_executed {
            self.set_provider_executed();
        }
        self.select(PartKind::Call, id.as_str()).set_str("state", "input-streaming")
    }

    pub fn emit_tool(&mut self, unset: &'static [&'static str]) -> &mut Self {
        let part = self.take_identified_fields();
        self.emit(ReplyEvent::Tool { part, unset })
    }

    pub fn set_output(&mut self, output: &LazyJson) -> &mut Self {
        self.set_str("state", "output-available").set("output", output.json.clone())
    }

    pub fn set_error(&mut self, text: &str) -> &mut Self {
        self.set_str("state", "output-error").set_str("errorText", text)
    }

    /// The output of a call that failed becomes its error, as JSON.
    pub fn set_result(&mut self, output: &LazyJson, has_failed: bool) -> &mut Self {
        if has_failed { self.set_error(output.json.text()) } else { self.set_output(output) }
    }

    /// Asks for approval of the selected call. The fields so far become its `approval`.
    pub fn emit_approval_request(&mut self) -> &mut Self {
        self.nest_under("approval")
            .set_str("state", "approval-requested")
            .emit_revision(Revision::IfUnanswered)
    }

    /// Adds a value to the selected part's provider metadata, which goes back to the server.
    /// Null and "" are skipped.
    pub fn emit_provider_metadata(&mut self, key: &str, value: &LazyJson) -> &mut Self {
        let field = match self.selected_kind {
            _ if value.is_null() || value.is_empty_string() => return self,
            None => return self,
            Some(PartKind::Call) => "callProviderMetadata",
            Some(PartKind::CallResult) => "resultProviderMetadata",
            Some(_) => "providerMetadata",
        };
        self.set(field, object_with(self.provider_key, object_with(key, value.json.clone())))
            .emit_revision(Revision::Merge)
    }

    /// `None` if the delta is not a string.
    pub fn emit_delta(
        &mut self,
        kind: PartKind,
        id: Option<String>,
        delta: &LazyJson,
    ) -> Option<()> {
        let delta = delta.json.fragment()?;
        self.emit(match kind {
            PartKind::Text => ReplyEvent::TextDelta { id, delta },
            PartKind::Reasoning => ReplyEvent::ReasoningDelta { id, delta },
            _ => ReplyEvent::ToolInputDelta { call_id: id?, delta },
        });
        Some(())
    }

    pub fn emit_start(&mut self, id: &LazyJson) {
        self.emit(ReplyEvent::Start { message_id: id.json.id() });
    }

    pub fn emit_finish(&mut self, outcome: Outcome) {
        self.emit(ReplyEvent::Finish(Ending { outcome: Some(outcome), ..Ending::default() }));
    }

    pub fn emit_error(&mut self, message: &LazyJson) {
        self.emit(ReplyEvent::Error { message: message.as_str().to_owned() });
    }
}
