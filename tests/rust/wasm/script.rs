//! A double for a backend and its server: rows in memory, and a turn that runs when told to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Script {
    saved_by: &'static str,
    pub silence_ms: u32,
    server: Rc<RefCell<Server>>,
}

#[derive(Default)]
struct Server {
    rows: Vec<Value>,
    saves: Vec<String>,
    refusals: HashMap<String, usize>,
    running: Option<&'static str>,
}

pub fn row(id: &str, role: &str, text: &str) -> Value {
    json!({ "id": id, "role": role, "parts": [{ "type": "text", "text": text }] })
}

pub fn text_of(message: &Value) -> String {
    message["parts"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str()).collect()
}

impl Script {
    pub fn new(saved_by: &'static str) -> Self {
        Self { saved_by, silence_ms: 100, server: Rc::default() }
    }

    pub fn config(&self) -> Value {
        let keeping = json!({ "savedBy": self.saved_by, "idempotent": true });
        json!({
            "backend": "script",
            "facts": {
                "prompts": keeping, "replies": keeping, "format": "ai-sdk", "history": "last",
                "regenerate": "any", "edits": true, "continues": true,
                "idempotentTurns": false, "turnNeedsSavedPrompt": false,
                "deleteReplaced": true, "savesInPlace": false,
                "freshReads": false, "rewritesText": false,
            },
            "can": {
                "connect": true, "watchThread": true, "resumeTurn": true, "saveMessage": true,
                "stopTurn": false, "recoverReply": false, "deleteMessage": false, "deleteThread": false,
                "ping": false, "renewAuth": false,
            },
            "settings": { "backoffMinMs": 5, "absentSpanMs": 50, "silenceMs": self.silence_ms },
        })
    }

    pub fn refuse(&self, id: &str, times: usize) {
        self.server.borrow_mut().refusals.insert(id.to_owned(), times);
    }

    pub fn set_running(&self, key: Option<&'static str>) {
        self.server.borrow_mut().running = key;
    }

    pub fn is_running(&self) -> bool {
        self.server.borrow().running.is_some()
    }

    pub fn store(&self, row: Value) {
        self.server.borrow_mut().rows.push(row);
    }

    pub fn texts(&self) -> Vec<String> {
        self.server.borrow().rows.iter().map(text_of).collect()
    }

    /// The id of each row that the client has tried to save.
    pub fn saves(&self) -> Vec<String> {
        self.server.borrow().saves.clone()
    }

    pub fn answer(&self, thread: &str, request: &Value) -> Result<Value, Value> {
        let server = &mut *self.server.borrow_mut();
        match request["method"].as_str().unwrap() {
            _ if thread != "t" => {}
            "startTurn" => return Ok(json!({ "turnKey": server.running.insert("turn") })),
            "resumeTurn" if server.running.is_some() => {
                return Ok(json!({ "turnKey": server.running }));
            }
            "loadMessages" => return Ok(json!(server.rows)),
            "saveMessage" => {
                let id = request["message"]["id"].as_str().unwrap();
                server.saves.push(id.to_owned());
                if let Some(refusals @ 1..) = server.refusals.get_mut(id) {
                    *refusals -= 1;
                    return Err(json!({ "code": "transient", "message": "The store is down." }));
                }
                server.rows.push(request["message"].clone());
            }
            _ => {}
        }
        Ok(Value::Null)
    }
}
