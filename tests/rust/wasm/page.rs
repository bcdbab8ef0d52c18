//! A page with one runtime in it, whose every snapshot of the thread `t` is checked.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use js_sys::{Function, JSON, Promise};
use replykeep::browser::Runtime;
use replykeep::content::without_whitespace;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::script::{Script, row, text_of};

pub struct Page {
    pub runtime: Rc<Runtime>,
    shared: Rc<Shared>,
}

struct Shared {
    script: Script,
    runtime: OnceCell<Weak<Runtime>>,
    messages: RefCell<Vec<Value>>,
    /// Resolves the promise that a test is waiting on.
    waiter: RefCell<Option<Function>>,
}

#[wasm_bindgen]
struct ScriptedHost(Rc<Shared>);

#[wasm_bindgen]
impl ScriptedHost {
    pub fn call(&self, thread: &str, request: &str) -> Promise {
        let answer = self.0.script.answer(thread, &serde_json::from_str(request).unwrap());
        let (Ok(value) | Err(value)) = &answer;
        let answer = json!({ "failed": answer.is_err(), "json": value.to_string() });
        self.0.wake();
        Promise::resolve(&JSON::parse(&answer.to_string()).unwrap())
    }

    pub fn changed(&self) {
        if let Some(runtime) = self.0.runtime.get().and_then(Weak::upgrade) {
            runtime.show_patches(true);
        }
        self.0.wake();
    }

    pub fn patch(&self, patch: &str) {
        self.0.apply(&serde_json::from_str(patch).unwrap());
    }

    pub fn append(&self, thread: &str, message: usize, part: usize, field: &str, text: &str) {
        let edit = json!({ "append": { "index": part, "field": field, "text": text } });
        let change = json!({ "index": message, "edits": [edit] });
        self.0.apply(&json!({ "threadId": thread, "messages": [change] }));
    }

    pub fn notify(&self) {}

    pub fn detach(&self, json: &JsValue) -> String {
        json.as_string().unwrap_or_default()
    }

    pub fn attach(&self, json: String) -> String {
        json
    }

    pub fn sweep(&self) {}

    #[wasm_bindgen(js_name = callBack)]
    pub fn call_back(&self) {}

    pub fn settle(&self) {}

    /// The runtime's panic hook has replaced the test runner's, so failures come through here.
    pub fn trapped(&self, message: &str) {
        wasm_bindgen_test::console_log!("{message}");
    }
}

impl Shared {
    fn wake(&self) {
        self.waiter.take().map(|resolve| resolve.call0(&JsValue::NULL));
    }

    fn apply(&self, patch: &Value) {
        if patch["threadId"] == "t" {
            let before = self.messages.take();
            let after = patched(&before, patch);
            self.check(&before, &after);
            self.messages.replace(after);
        }
    }

    fn check(&self, before: &[Value], after: &[Value]) {
        let length = |message| without_whitespace(&text_of(message)).len();
        for old in before {
            let kept =
                after.iter().filter(|new| new["id"] == old["id"] && length(new) >= length(old));
            assert_eq!(kept.count(), 1, "{old} has vanished, shrunk or doubled");
        }
        let stored = without_whitespace(&self.script.texts().concat());
        for message in after.iter().filter(|message| message["save"]["state"] == "confirmed") {
            assert!(
                stored.contains(&without_whitespace(&text_of(message))),
                "{message} is not in the store"
            );
        }
    }
}

fn patched(before: &[Value], patch: &Value) -> Vec<Value> {
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let mut messages = before.to_vec();
    if let Some(ids) = patch["splice"]["ids"].as_array() {
        let start = number(&patch["splice"]["start"]);
        let kept = ids.iter().map(|id| before.iter().find(|it| it["id"] == *id).cloned());
        messages.splice(
            start..start + number(&patch["splice"]["remove"]),
            kept.map(Option::unwrap_or_default),
        );
    }
    for change in patch["messages"].as_array().unwrap() {
        let message = &mut messages[number(&change["index"])];
        for (key, value) in [&change["content"], &change["status"]]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
        {
            message[key] = value.clone();
        }
        for edit in change["edits"].as_array().unwrap() {
            let parts = message["parts"].as_array_mut().unwrap();
            if let Some(put) = edit.get("put") {
                parts.resize(parts.len().max(number(&put["index"]) + 1), Value::Null);
                parts[number(&put["index"])] = put["part"].clone();
            } else {
                let text = &mut parts[number(&edit["append"]["index"])]["text"];
                *text = json!(
                    [text.as_str().unwrap(), edit["append"]["text"].as_str().unwrap()].concat()
                );
            }
        }
    }
    messages
}

impl Page {
    /// Starts a runtime that opens no thread.
    pub fn start(script: &Script, account: &str) -> Self {
        let (runtime, messages, waiter) = Default::default();
        let shared = Rc::new(Shared { script: script.clone(), runtime, messages, waiter });
        let host = JsValue::from(ScriptedHost(Rc::clone(&shared))).unchecked_into();
        let runtime = Runtime::new(&script.config().to_string(), account, host);
        let runtime = Rc::new(runtime.unwrap());
        shared.runtime.set(Rc::downgrade(&runtime)).unwrap();
        runtime.link(true);
        Self { runtime, shared }
    }

    pub fn open(script: &Script, account: &str) -> Self {
        let page = Self::start(script, account);
        page.command("t", &json!({ "attend": true }));
        page
    }

    pub fn command(&self, thread: &str, command: &Value) {
        self.runtime.command(thread, &command.to_string().into(), 0);
    }

    /// Returns once the server is running the turn.
    pub async fn send(&self, text: &str) {
        let send = json!({ "message": row("q", "user", text), "turnId": "1", "replyId": "2" });
        self.command("t", &json!({ "send": send }));
        self.until(|| self.shared.script.is_running()).await;
    }

    pub fn push(&self, key: &str, events: &[Value]) {
        self.runtime.push("t", &json!({ "turnKey": key, "events": events }).to_string()).unwrap();
    }

    /// Waits until exactly these texts are on screen and on the device, in these save states.
    pub async fn until_shows(&self, expected: &[(&str, &str)]) {
        let is_as = |(message, (text, state)): (&Value, &(&str, &str))| {
            let save = &message["save"];
            text_of(message) == *text && save["state"] == *state && save["onDevice"] == true
        };
        self.until(|| {
            let messages = self.shared.messages.borrow();
            messages.len() == expected.len() && messages.iter().zip(expected).all(is_as)
        })
        .await;
    }

    async fn until(&self, is_done: impl Fn() -> bool) {
        while !is_done() {
            let woken =
                Promise::new(&mut |resolve, _| _ = self.shared.waiter.replace(Some(resolve)));
            JsFuture::from(woken).await.unwrap();
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.runtime.dispose();
    }
}
