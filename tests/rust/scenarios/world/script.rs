//! For tests that say themselves what the server sends and stores.

use replykeep::machine::*;
use serde_json::{Value, json};

use super::{Fault, Route, Server, THREAD, World, http, pushing, row, sse, value};

/// The client saves, to a store in which a second save would be a second row.
pub fn append_only() -> (Config, Server) {
    let (mut config, mut server) = http(SavedBy::Client);
    (config.facts.prompts.idempotent, config.facts.replies.idempotent) = (false, false);
    (config.facts.saves_in_place, server.only_appends) = (false, true);
    (config, server)
}

/// A server that shares no ids, cannot resume or stop, and stores only what the test does.
pub fn unnamed() -> (Config, Server) {
    let (config, mut server) = http(SavedBy::Server);
    (server.saves_prompts, server.saves_replies) = (false, false);
    (server.shares_ids, server.is_stock) = (false, true);
    (config, server)
}

pub fn start(id: &str) -> Value {
    json!({ "type": "start", "messageId": id })
}

pub fn delta(text: &str) -> Value {
    json!({ "type": "text-delta", "id": "0", "delta": text })
}

pub fn finish() -> Value {
    json!({ "type": "finish" })
}

/// The row, with these marks of ours in its metadata.
pub fn marked(mut row: Value, marks: &Value) -> Value {
    row["metadata"] = json!({ "replykeep": marks });
    row
}

impl World {
    /// An empty thread, whose room the page has joined.
    pub fn listening(saved_by: SavedBy) -> Self {
        let mut world = Self::new(pushing(saved_by));
        world.settle();
        world
    }

    /// A browser that has read these rows for the first time.
    pub fn opened_on(set_up: (Config, Server), page_size: u32, rows: Vec<Value>) -> Self {
        let mut world = Self::with(set_up, |config, _| config.settings.page_size = page_size);
        world.edit_store(THREAD, |stored| *stored = rows);
        world.open_in_fresh_browser();
        world.wait(1_000);
        world
    }

    /// It has read all of a thread with this many turns.
    pub fn long(saved_by: SavedBy, turns: usize) -> Self {
        let mut world = Self::with(http(saved_by), |config, _| config.settings.page_size = 1_000);
        world.seed_turns(turns);
        world.refetch();
        world.settle();
        world
    }

    pub fn push_event(&mut self, turn_key: &str, seq: Option<u32>, event: &Value) {
        self.push(&json!({ "turnKey": turn_key, "seq": seq, "events": [event] }));
    }

    /// Sends "Hi", whose turn starts and then says only what the test emits.
    pub fn send_and_pause(&mut self) {
        self.wait(100);
        self.send("Hi");
        self.wait(80);
        self.pause_model(true);
    }

    /// Has the latest turn send these, and lets them arrive.
    pub fn say(&mut self, events: &[Value]) {
        let index = self.server.generations.len() - 1;
        events.iter().for_each(|event| self.emit(index, event.clone()));
        self.wait(20);
    }

    /// Sends "Hi", and runs until a response with just these events is over.
    pub fn send_and_get(&mut self, events: &[Value]) {
        self.server.fail(Route::Start, Fault::Stream(sse(events)), 1);
        self.send("Hi");
        self.wait(200);
    }

    pub fn store(&mut self, rows: &[Value]) {
        self.edit_store(THREAD, |stored| stored.extend_from_slice(rows));
    }

    /// Stores a row for each role and text. The text is also its id.
    pub fn store_texts(&mut self, rows: &[(&str, &str)]) {
        self.store(&rows.iter().map(|(role, text)| row(text, role, text)).collect::<Vec<_>>());
    }

    /// The parts of the last message on screen.
    pub fn parts(&self) -> Vec<Value> {
        self.screen().last().body.parts.iter().map(value).collect()
    }

    pub fn states(&self) -> Vec<SaveState> {
        self.screen().bubbles.iter().map(|it| it.save.state).collect()
    }

    /// What the journal keeps about this message besides its content.
    pub fn header(&self, id: &str) -> Value {
        let mut records = self.device.records.values();
        let record = records.find(|it| it.key.kind == "header" && it.key.id == id);
        serde_json::from_str(&record.unwrap().json).unwrap()
    }

    pub fn damage_header(&mut self, id: &str) {
        let mut records = self.device.records.values_mut();
        records.find(|it| it.key.kind == "header" && it.key.id == id).unwrap().json.truncate(9);
    }
}
