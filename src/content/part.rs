//! One part of a message, in the AI SDK's shape: text, reasoning, a tool call, a file or data.
//!
//! A streamed part is added in a streaming state and grows by deltas. If its reply ends before it
//! does, [`Part::close`] gives it a final state.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::call_state::{CallState, UNKNOWN_OUTCOME};
use super::json::{Json, Object};
use super::text::contains;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Object")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "MessagePart"))]
#[repr(C)]
pub struct Part {
    pub fields: Object,
    pub kind: String,
    /// The one field that deltas extend, kept decoded so that appending to it is cheap.
    pub text: Option<String>,
}

/// The text parts, joined.
pub fn text_of(parts: &[Part]) -> String {
    parts.iter().filter(|part| part.is_text()).map(Part::text).collect()
}

impl Part {
    pub fn new(kind: &str, text: Option<String>) -> Self {
        Self { kind: kind.to_owned(), text, fields: Object::default() }
    }

    pub fn plain_text(text: String) -> Self {
        Self::new("text", Some(text))
    }

    pub fn is_text(&self) -> bool {
        self.kind == "text"
    }

    pub fn is_prose(&self) -> bool {
        self.is_text() || self.kind == "reasoning"
    }

    pub fn is_tool(&self) -> bool {
        self.kind.starts_with("tool-") || self.kind == "dynamic-tool"
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// The name that `text` has in JSON.
    pub fn text_field(&self) -> &'static str {
        if self.is_tool() { "rawInput" } else { "text" }
    }

    /// The key by which later events refer to it, if it is a tool call or a data part with an id.
    pub fn identity(kind: &str, fields: &Object) -> Option<String> {
        let own_id = || fields.get("id").filter(|_| kind.starts_with("data-"));
        let call = fields.string("toolCallId").map(|id| Self::call_identity(&id));
        call.or_else(|| Some([kind, " ", own_id()?.text()].concat()))
    }

    pub fn call_identity(call_id: &str) -> String {
        ["call ", call_id].concat()
    }

    /// Whether it has no content. Finished reasoning with provider metadata is content even without
    /// text, as it may be all that the model produced before a token limit.
    pub fn is_blank(&self) -> bool {
        let is_hidden_reasoning = || {
            !self.is_text() && self.fields.get("providerMetadata").is_some() && !self.is_streaming()
        };
        self.kind == "step-start"
            || (self.text().is_empty() && self.is_prose() && !is_hidden_reasoning())
    }

    pub fn is_streaming(&self) -> bool {
        self.has_state(r#""streaming""#) || self.has_state(r#""input-streaming""#)
    }

    pub fn has_result(&self) -> bool {
        self.fields.get("state").is_some_and(|state| state.text().starts_with("\"output"))
    }

    /// Copies from `streamed` the metadata that a store dropped from this part, such as a
    /// signature.
    pub fn restore_from(&mut self, streamed: &Part) {
        let is_same = self.kind == streamed.kind
            && self.text == streamed.text
            && self.fields.get("toolCallId") == streamed.fields.get("toolCallId");
        for (key, value) in streamed.fields.iter().filter(|_| is_same) {
            if (key.ends_with("Metadata") || key == "citations") && self.fields.get(key).is_none() {
                self.fields.set(key, value.clone());
            }
        }
    }

    fn has_state(&self, json: &str) -> bool {
        self.fields.get("state").is_some_and(|state| state.text() == json)
    }

    /// Sets a field. A string for the text field goes into `text` and never also into `fields`.
    /// Any other value for that field is ignored once there is text.
    pub fn set(&mut self, key: &str, value: Json) {
        match (key == self.text_field()).then(|| value.string()) {
            Some(Some(text)) => {
                self.fields.take(key);
                self.text = Some(text);
            }
            Some(None) if self.text.is_some() => {}
            _ => self.fields.set(key, value),
        }
    }

    pub fn unset(&mut self, key: &str) {
        self.fields.take(key);
        if key == self.text_field() {
            self.text = None;
        }
    }

    /// Whether the part would still claim to be in progress after its reply ended.
    pub fn is_open(&self, calls_may_wait: bool) -> bool {
        let awaits_output = self.has_state(r#""input-available""#);
        self.is_streaming() || (awaits_output && !calls_may_wait)
    }

    /// A tool call is closed as an error, as model APIs refuse a history with an unanswered one.
    pub fn close(&mut self) {
        if !self.is_tool() {
            return self.set("state", "done".into());
        }
        // Even an empty `rawInput` tells a request that the input was never whole.
        if self.is_streaming() && self.text.is_none() {
            self.set("rawInput", "".into());
        }
        self.answer(self.abandonment());
        if self.fields.get("input").is_none() {
            self.set("input", Object::default().into());
        }
    }
}

/// Tool calls.
impl Part {
    pub fn call_state(&self) -> CallState {
        CallState::of(&self.fields)
    }

    pub fn call_id(&self) -> Option<String> {
        self.fields.string("toolCallId")
    }

    pub fn approval_id(&self) -> Option<String> {
        self.fields.get("approval").and_then(Json::object)?.string("id")
    }

    pub fn is_denied(&self) -> bool {
        self.fields.get("approval").is_some_and(|it| contains(it.text(), r#""approved":false"#))
    }

    /// Whether it is a call that lacks its result. Model APIs refuse a history that goes on past
    /// one.
    pub fn is_unanswered(&self) -> bool {
        let state = self.call_state();
        state > CallState::Unready
            && state < CallState::Unknown
            && self.fields.get("output").is_none()
            && (state != CallState::Ready || !self.fields.is_true("providerExecuted"))
    }

    /// The fields that end a call which will get no answer. If it needed an approval that was not
    /// given, it cannot have run, so it is denied. Otherwise its outcome is unknown.
    pub fn abandonment(&self) -> Object {
        let approval = self.fields.get("approval").and_then(Json::object);
        match approval.filter(|approval| !approval.is_true("approved")) {
            Some(approval) => Object::default()
                .with("state", "output-denied")
                .with("approval", approval.with("approved", Json::of(&false))),
            None => {
                Object::default().with("state", "output-error").with("errorText", UNKNOWN_OUTCOME)
            }
        }
    }

    pub fn answer(&mut self, answer: Object) {
        for key in ["output", "errorText", "preliminary"] {
            self.unset(key);
        }
        // The AI SDK refuses a result beside an approval that was not given.
        let approval = self.fields.get("approval").and_then(Json::object);
        if answer.get("approval").is_none()
            && !approval.is_some_and(|approval| approval.is_true("approved"))
        {
            self.unset("approval");
        }
        for (key, value) in answer {
            let earlier = self.fields.get(&key).filter(|_| key == "approval");
            self.set(&key, earlier.map_or(value.clone(), |earlier| earlier.merged(&value)));
        }
    }
}

impl TryFrom<Object> for Part {
    type Error = &'static str;

    fn try_from(mut object: Object) -> Result<Self, Self::Error> {
        let kind = object.take("type").and_then(|kind| kind.string());
        let mut part = Self::new(&kind.ok_or("a part has no `type`")?, None);
        for (key, value) in object {
            part.set(&key, value);
        }
        if part.is_text() && part.text.is_none() {
            return Err("a text part has no `text`");
        }
        Ok(part)
    }
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", &self.kind)?;
        if let Some(text) = &self.text {
            map.serialize_entry(self.text_field(), text)?;
        }
        for (key, value) in self.fields.iter() {
            map.serialize_entry(key, value)?;
        }
        map.end()
    }
}
