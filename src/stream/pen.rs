//! Makes events. A part is built field by field, and then sent by one of the methods that take it.

use super::event::{Ending, ReplyEvent, Revision};
use super::node::{Node, one};
use crate::content::{Json, Object, Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Reasoning,
    Call,
    /// A call, as it gets its result.
    Result,
}

#[derive(Clone, Debug, Default)]
pub struct Pen {
    pub events: Vec<ReplyEvent>,
    /// The key in `providerMetadata` for what has to go back to the server with a part.
    pub provider: &'static str,
    /// How many text and reasoning parts have been begun, and not ended.
    pub unended: u32,
    part: Object,
    /// What the last part was, which is the one that notes are taken on.
    kind: Option<Kind>,
    id: String,
}

impl Pen {
    pub fn emit(&mut self, event: ReplyEvent) -> &mut Self {
        self.events.push(event);
        self
    }

    /// Begins a change to the part with this id.
    pub fn about(&mut self, kind: Kind, id: &str) -> &mut Self {
        self.kind = Some(kind);
        self.id = id.to_owned();
        self
    }

    /// Notes are not taken until the next `about`.
    pub fn lift(&mut self) {
        self.kind = None;
    }

    pub fn set(&mut self, key: &str, value: Json) -> &mut Self {
        self.part.set(key, value);
        self
    }

    pub fn put(&mut self, key: &str, text: &str) -> &mut Self {
        self.set(key, text.into())
    }

    /// Sets the field, unless the value is missing.
    pub fn copy(&mut self, key: &str, value: &Node) -> &mut Self {
        if value.is_missing() { self } else { self.set(key, value.json.clone()) }
    }

    /// Sets the field to a string, unless that is empty.
    pub fn fill(&mut self, key: &str, value: &Node) -> &mut Self {
        if value.is_empty() { self } else { self.put(key, value.word()) }
    }

    /// Makes the fields so far into one, with this name.
    pub fn wrap(&mut self, key: &str) -> &mut Self {
        let fields = self.take();
        self.set(key, fields.into())
    }

    fn take(&mut self) -> Object {
        std::mem::take(&mut self.part)
    }

    /// The fields, with the one that says which part they are of.
    fn take_named(&mut self) -> Object {
        match self.kind {
            Some(Kind::Text) => self.put("type", "text"),
            Some(Kind::Reasoning) => self.put("type", "reasoning"),
            Some(_) => self.set("toolCallId", self.id.as_str().into()),
            None => self,
        }
        .take()
    }

    pub fn add(&mut self) {
        let part = self.take();
        self.emit(ReplyEvent::Part { id: None, part });
    }

    /// Adds a text or reasoning part, even if an earlier one had this id.
    pub fn open(&mut self, kind: Kind, id: &str) {
        let part = self.about(kind, id).put("text", "").put("state", "streaming").take_named();
        self.emit(ReplyEvent::Open { id: id.to_owned(), part });
    }

    pub fn update(&mut self, id: Option<String>) {
        let part = self.take_named();
        self.emit(ReplyEvent::Part { id, part });
    }

    pub fn revise(&mut self, how: Revision) -> &mut Self {
        let part = self.take_named();
        self.emit(ReplyEvent::Revise { how, id: self.id.clone(), part })
    }

    pub fn begin_call(&mut self, id: &Node, is_hosted: bool) -> &mut Self {
        if is_hosted {
            self.set("providerExecuted", Json::of(&true));
        }
        self.about(Kind::Call, id.word()).put("state", "input-streaming")
    }

    pub fn call(&mut self, unset: &'static [&'static str]) -> &mut Self {
        let part = self.take_named();
        self.emit(ReplyEvent::Tool { part, unset })
    }

    pub fn output(&mut self, output: &Node) -> &mut Self {
        self.put("state", "output-available").set("output", output.json.clone())
    }

    /// The fields so far are those of the approval.
    pub fn ask_approval(&mut self) -> &mut Self {
        self.wrap("approval").put("state", "approval-requested").revise(Revision::IfUnanswered)
    }

    /// Keeps a value with the part, to go back to the server. Null and "" are not worth keeping.
    pub fn note(&mut self, key: &str, value: &Node) -> &mut Self {
        let field = match self.kind {
            _ if value.is_null() || value.is_blank() => return self,
            None => return self,
            Some(Kind::Call) => "callProviderMetadata",
            Some(Kind::Result) => "resultProviderMetadata",
            Some(_) => "providerMetadata",
        };
        self.set(field, one(self.provider, one(key, value.json.clone()))).revise(Revision::Merge)
    }

    /// `None` if the delta is not a string.
    pub fn extend(&mut self, kind: Kind, id: Option<String>, delta: &Node) -> Option<()> {
        let delta = delta.json.fragment()?;
        self.emit(match kind {
            Kind::Text => ReplyEvent::TextDelta { id, delta },
            Kind::Reasoning => ReplyEvent::ReasoningDelta { id, delta },
            _ => ReplyEvent::ToolInputDelta { call_id: id?, delta },
        });
        Some(())
    }

    pub fn start(&mut self, id: &Node) {
        self.emit(ReplyEvent::Start { message_id: id.json.id() });
    }

    pub fn finish(&mut self, outcome: Outcome) {
        self.emit(ReplyEvent::Finish(Ending { outcome: Some(outcome), ..Ending::default() }));
    }

    pub fn fail(&mut self, message: &Node) {
        self.emit(ReplyEvent::Error { message: message.word().clone() });
    }
}
