//! The runtime in a real browser, with real timers and IndexedDB, against a scripted backend.
//!
//! These are the faults that only a backend which pushes its events can have.
#![cfg(target_arch = "wasm32")]

mod page;
mod script;

use js_sys::{Promise, Reflect};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

use page::Page;
use script::{Script, row};

wasm_bindgen_test_configure!(run_in_browser);

const WHOLE: &str = "One. Two. Three.";

fn segment(index: usize) -> Value {
    let text = WHOLE.split(' ').nth(index);
    json!({ "type": "segment", "index": index, "total": 3, "text": text })
}

fn delta(text: &str) -> Value {
    json!({ "type": "text-delta", "delta": text })
}

async fn receive_segments(script: &Script, account: &str, indexes: &[usize]) {
    let page = Page::open(script, account);
    page.send("Hi").await;
    page.push("turn", &[json!({ "type": "start", "messageId": "r" })]);
    indexes.iter().for_each(|index| page.push("turn", &[segment(*index)]));
    page.push("turn", &[json!({ "type": "finish", "text": WHOLE, "segmentTotal": 3 })]);
    page.until_shows(&[("Hi", "confirmed"), (WHOLE, "confirmed")]).await;
    assert_eq!(script.texts(), ["Hi", "One.", "Two.", "Three."]);
}

#[wasm_bindgen_test]
async fn the_second_of_three_segments_fails_to_save() {
    let script = Script::new("client");
    script.refuse("r:1", 1);
    receive_segments(&script, "segment fails", &[0, 1, 2]).await;
    assert_eq!(script.saves()[1..], ["r:0", "r:1", "r:1", "r:2"]);
}

#[wasm_bindgen_test]
async fn the_second_of_three_segments_never_arrives() {
    let script = Script::new("client");
    receive_segments(&script, "segment is lost", &[0, 2]).await;
    assert_eq!(script.saves()[1..], ["r:0", "r:1", "r:2"]);
}

#[wasm_bindgen_test]
async fn the_server_starts_a_turn_by_itself_and_its_done_is_missed() {
    let script = Script::new("server");
    let page = Page::open(&script, "unprompted");
    script.set_running(Some("own"));
    page.push("own", &[json!({ "type": "start", "messageId": "r" }), delta("One.")]);
    page.until_shows(&[("One.", "pending")]).await;
    script.store(row("r", "assistant", WHOLE));
    script.set_running(None);
    page.until_shows(&[(WHOLE, "confirmed")]).await;
    assert_eq!(script.saves(), [""; 0]);
}

#[wasm_bindgen_test]
async fn a_reconnect_while_another_thread_is_on_screen_finds_the_missed_reply() {
    let mut script = Script::new("server");
    script.silence_ms = 600_000;
    let page = Page::open(&script, "reconnect");
    page.send("Hi").await;
    page.push("turn", &[json!({ "type": "start", "messageId": "r" }), delta("One.")]);
    page.command("t", &json!({ "attend": false }));
    page.command("other", &json!({ "attend": true }));
    page.runtime.link(false);
    script.store(row("q", "user", "Hi"));
    script.store(row("r", "assistant", WHOLE));
    script.set_running(None);
    page.runtime.link(true);
    page.until_shows(&[("Hi", "confirmed"), (WHOLE, "confirmed")]).await;
}

async fn leave_unsaved_reply(script: &Script, account: &str) {
    script.refuse("r", usize::MAX);
    let page = Page::open(script, account);
    page.send("Hi").await;
    page.push("turn", &[json!({ "type": "start", "messageId": "r" }), delta(WHOLE)]);
    page.push("turn", &[json!({ "type": "finish" })]);
    script.set_running(None);
    page.until_shows(&[("Hi", "confirmed"), (WHOLE, "unsaved")]).await;
    script.refuse("r", 0);
}

#[wasm_bindgen_test]
async fn the_next_page_finishes_the_outbox_of_its_own_account_only() {
    let script = Script::new("client");
    leave_unsaved_reply(&script, "first account").await;

    let other = Page::open(&script, "second account");
    other.until_shows(&[("Hi", "confirmed")]).await;
    drop(other);

    let page = Page::start(&script, "first account");
    page.until_shows(&[("Hi", "confirmed"), (WHOLE, "confirmed")]).await;
    assert_eq!(script.texts(), ["Hi", WHOLE]);
}

async fn result_of(request: web_sys::IdbRequest) -> JsValue {
    let succeeded = Promise::new(&mut |resolve, _| request.set_onsuccess(Some(&resolve)));
    JsFuture::from(succeeded).await.unwrap();
    request.result().unwrap()
}

fn factory() -> web_sys::IdbFactory {
    Reflect::get(&js_sys::global(), &"indexedDB".into()).unwrap().unchecked_into()
}

#[wasm_bindgen_test]
async fn records_are_versioned_json_that_plain_javascript_can_read() {
    leave_unsaved_reply(&Script::new("client"), "format").await;
    let opened = result_of(factory().open("replykeep").unwrap().into()).await;
    let database: web_sys::IdbDatabase = opened.unchecked_into();
    let store = database.transaction_with_str("records").unwrap().object_store("records").unwrap();
    let records = js_sys::JSON::stringify(&result_of(store.get_all().unwrap()).await).unwrap();
    database.close();

    let records: Vec<Value> = serde_json::from_str(&String::from(records)).unwrap();
    let is_reply =
        |it: &&Value| it["account"] == "format" && it["kind"] == "content" && it["id"] == "r";
    let record = records.iter().find(is_reply).unwrap();
    let message: Value = serde_json::from_str(record["json"].as_str().unwrap()).unwrap();
    assert_eq!((database.version(), &record["version"]), (1.0, &json!(2)));
    assert_eq!(message["parts"][0]["text"], WHOLE);
}

#[wasm_bindgen_test]
async fn a_client_that_is_replaced_at_once_hands_over_all_that_it_had() {
    let script = Script::new("client");
    script.refuse("r", usize::MAX);
    let page = Page::open(&script, "remount");
    page.send("Hi").await;
    page.push("turn", &[json!({ "type": "start", "messageId": "r" })]);
    page.push("turn", &[delta(WHOLE), json!({ "type": "finish" })]);
    script.set_running(None);
    drop(page);
    let next = Page::open(&script, "remount");
    next.until_shows(&[("Hi", "confirmed"), (WHOLE, "unsaved")]).await;
}
