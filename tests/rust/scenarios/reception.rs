//! One response body into one machine, and what the user is left with.

use replykeep::machine::*;
use replykeep::stream::Format;
use serde_json::{Value, json};

use crate::properties::tab::Tab;
use crate::support::journal::Journal;
use crate::world::value;

pub const FORMATS: [Format; 5] =
    [Format::AiSdk, Format::AgUi, Format::OpenaiChat, Format::OpenaiResponses, Format::Anthropic];

#[derive(Clone)]
pub struct Reception(pub Tab);

impl Reception {
    pub fn start(format: Format) -> Self {
        let mut config = Config::default();
        config.facts.format = format;
        let mut tab = Tab::open(config, Journal::default());
        tab.start_turn("{}");
        Self(tab)
    }

    pub fn of(format: Format, body: impl AsRef<[u8]>) -> Self {
        let mut reception = Self::start(format);
        reception.take(body.as_ref());
        reception.end()
    }

    pub fn take(&mut self, bytes: &[u8]) {
        self.0.tell(ThreadInput::Bytes(self.0.stream, bytes));
    }

    pub fn end(mut self) -> Self {
        self.0.tell(ThreadInput::StreamEnded(self.0.stream));
        while self.0.tick() {}
        self
    }

    pub fn reloaded(&self) -> Self {
        Self(Tab::open(self.0.config.clone(), self.0.journal.clone()))
    }

    /// The reply with its outcome and summary. One that never showed has no parts.
    pub fn reply(&self) -> Value {
        let Some(reply) = self.0.messages.get(1) else { return json!({ "parts": [] }) };
        let (mut reply, status) = (value(&**reply), value(&self.0.status));
        for key in ["outcome", "summary"] {
            reply[key] = status[key].clone();
        }
        reply
    }

    pub fn parts(&self) -> Vec<Value> {
        let parts = self.reply()["parts"].as_array().unwrap().clone();
        parts.into_iter().filter(|part| part["type"] != "step-start").collect()
    }

    /// The values of `field` in the parts of this type.
    pub fn strings(&self, kind: &str, field: &str) -> Vec<String> {
        let parts = self.parts().into_iter().filter(|part| part["type"] == kind);
        parts.map(|part| part[field].as_str().unwrap().to_owned()).collect()
    }

    pub fn text(&self) -> String {
        self.strings("text", "text").concat()
    }

    pub fn error(&self) -> Option<(Code, &str)> {
        self.0.error.as_ref().map(|error| (error.code, error.message.as_str()))
    }
}
