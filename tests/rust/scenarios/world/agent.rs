//! A model that calls tools, and a host that answers them.

use replykeep::machine::*;
use serde_json::{Value, json};

use super::{PageId, THREAD, World, delta, value};

/// The page's callbacks. It has all of them, or none.
#[derive(Clone, Copy, Default)]
pub struct Host {
    pub is_wired: bool,
    /// Otherwise `onToolCall` returns only when the test says so.
    pub runs_tools: bool,
    /// Whether it goes on once all the calls of the last step are answered.
    pub continues: bool,
}

impl Host {
    pub const EAGER: Self = Self { is_wired: true, runs_tools: true, continues: true };
    pub const SLOW: Self = Self { runs_tools: false, ..Self::EAGER };
}

pub fn step(text: &str) -> Vec<Value> {
    let part = |kind: &str| json!({ "type": kind, "id": "0" });
    vec![json!({ "type": "start-step" }), part("text-start"), delta(text), part("text-end")]
}

pub fn call(id: &str) -> Vec<Value> {
    vec![json!({ "type": "tool-input-available", "toolCallId": id, "toolName": "x", "input": {} })]
}

/// A call whose approval has the id "may" and then its own.
pub fn guarded_call(id: &str) -> Vec<Value> {
    let approval = format!("may {id}");
    let ask = json!({ "type": "tool-approval-request", "toolCallId": id, "approvalId": approval });
    [call(id), vec![ask]].concat()
}

pub fn result(id: &str) -> Vec<Value> {
    vec![json!({ "type": "tool-output-available", "toolCallId": id, "output": "server's" })]
}

pub fn call_states(message: &Value) -> Vec<String> {
    let calls = message["parts"].as_array().unwrap().iter().filter(|it| it["type"] == "tool-x");
    calls.map(|call| call["state"].as_str().unwrap().to_owned()).collect()
}

/// Adds what these chunks say to a stored row.
pub(super) fn fold(row: &mut Value, chunks: &[Value]) {
    let parts = row["parts"].as_array_mut().unwrap();
    for chunk in chunks {
        let id = &chunk["toolCallId"];
        let known = parts.iter_mut().rfind(|part| part["toolCallId"] == *id);
        match (chunk["type"].as_str().unwrap(), known) {
            ("start-step", _) => parts.push(json!({ "type": "step-start" })),
            ("text-delta", _) => {
                parts.push(json!({ "type": "text", "text": chunk["delta"], "state": "done" }));
            }
            ("tool-input-available", _) => parts.push(
                json!({ "type": "tool-x", "toolCallId": id, "state": "input-available", "input": {} }),
            ),
            ("tool-approval-request", Some(call)) => {
                call["state"] = json!("approval-requested");
                call["approval"] = json!({ "id": chunk["approvalId"] });
            }
            ("tool-output-available", Some(call)) => {
                (call["state"], call["output"]) = (json!("output-available"), json!("server's"));
            }
            _ => {}
        }
    }
}

impl World {
    pub fn wire(&mut self, host: Host) {
        self.host = host;
        self.open(THREAD);
    }

    /// The next generation that has no script yet says this, a chunk at a time.
    pub fn script(&mut self, chunks: &[Vec<Value>]) {
        self.server.scripts.push_back(chunks.concat());
    }

    pub(super) fn call_host(&mut self, page: PageId, thread: String, callback: Callback) {
        self.callbacks.push((page, callback.clone()));
        let react = move |world: &mut Self| {
            let user = std::mem::replace(&mut world.page, page);
            match callback {
                Callback::ToolCall(part) if world.host.runs_tools => {
                    world.end_tool(&part.call_id().unwrap());
                }
                Callback::Continue(id) => {
                    let turn = world.is_answered(&id).then(|| format!("turn{}", world.count()));
                    world.command_in(&thread, &json!({ "decided": { "turnId": turn } }));
                }
                _ => {}
            }
            world.page = user;
        };
        if self.host.is_wired {
            self.in_page(1, page, Box::new(react));
        }
    }

    fn is_answered(&self, id: &str) -> bool {
        let Some(reply) = self.screen().bubbles.iter().find(|it| it.id() == id) else {
            return false;
        };
        let last = reply.body.parts.iter().rev().take_while(|part| part.kind != "step-start");
        let states = call_states(&json!({ "parts": last.map(value).collect::<Vec<_>>() }));
        let is_open = |it: &String| it.starts_with("input") || it == "approval-requested";
        self.host.continues && !states.is_empty() && !states.iter().any(is_open)
    }

    pub fn give_output(&mut self, id: &str) -> u32 {
        let fields = json!({ "state": "output-available", "output": "host's" });
        self.command(&json!({ "answer": { "id": id, "fields": fields } }))
    }

    pub fn end_tool(&mut self, id: &str) {
        self.give_output(id);
        self.command(&json!({ "returned": id }));
    }

    pub fn approve(&mut self, call: &str, approved: bool) {
        let id = format!("may {call}");
        let fields = json!({ "state": "approval-responded", "approval": { "id": id, "approved": approved } });
        self.command(&json!({ "answer": { "id": id, "fields": fields } }));
    }

    /// `sendMessage` with no prompt.
    pub fn go_on(&mut self) {
        let turn_id = format!("turn{}", self.count());
        self.command(&json!({ "continue": { "turnId": turn_id } }));
    }

    /// Runs until the host has been handed this many calls.
    #[track_caller]
    pub fn until_tools_run(&mut self, count: usize) {
        while self.tools_run().len() < count {
            assert!(self.step(self.now + super::HOUR_MS), "no tool is run");
        }
    }

    pub fn tools_run(&self) -> Vec<String> {
        let id = |(_, callback): &(PageId, Callback)| match callback {
            Callback::ToolCall(part) => part.call_id(),
            _ => None,
        };
        self.callbacks.iter().filter_map(id).collect()
    }

    /// The outcome that `onFinish` was given, each time.
    pub fn finishes(&self) -> Vec<Outcome> {
        let outcome = |(_, callback): &(PageId, Callback)| match callback {
            Callback::Finish { outcome, .. } => Some(*outcome),
            _ => None,
        };
        self.callbacks.iter().filter_map(outcome).collect()
    }

    /// Of the message at this place on screen.
    pub fn call_states(&self, index: usize) -> Vec<String> {
        call_states(&value(&*self.screen().bubbles[index].body))
    }

    /// The last request for a turn that reached the server.
    pub fn last_start(&self) -> &Value {
        self.server.starts.last().unwrap()
    }
}
