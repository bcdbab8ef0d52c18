//! The JavaScript side. None of its methods throws or rejects.

use js_sys::{Array, Promise};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, IdbObjectStore, ReadableStream};

use crate::content::{Edit, Json};
use crate::machine::Patch;

/// For what has no raw JSON in it. That crosses as text, so that it is never rebuilt value by value.
pub fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&Serializer::json_compatible()).unwrap_or(JsValue::NULL)
}

impl Host {
    /// Most patches are one delta, whose JSON would cost more than all the machine's work on it.
    pub(super) fn show(&self, patch: &Patch) {
        match patch.only_edit() {
            Some((message, Edit::Append { index, field, text, .. })) => {
                self.append(&patch.thread_id, message, *index, field, text);
            }
            _ => self.patch(Json::of(patch).text()),
        }
    }
}

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Host;

    /// Where the journal is kept, if not in IndexedDB.
    #[wasm_bindgen(method, getter)]
    pub fn memory(this: &Host) -> Option<Memory>;

    /// Calls the backend, and resolves to a [`HostAnswer`]. Until then it may call `moved`.
    #[wasm_bindgen(method)]
    pub fn call(
        this: &Host,
        thread_id: &str,
        request: &str,
        signal: &AbortSignal,
        moved: &JsValue,
    ) -> Promise;

    /// There are patches to take. If listeners are not due to hear yet, it is said again when they are.
    #[wasm_bindgen(method)]
    pub fn changed(this: &Host, is_due: bool);

    #[wasm_bindgen(method)]
    fn patch(this: &Host, patch: &str);

    #[wasm_bindgen(method)]
    fn append(this: &Host, thread_id: &str, message: usize, part: usize, field: &str, text: &str);

    #[wasm_bindgen(method)]
    pub fn notify(this: &Host, notice: JsValue);

    #[wasm_bindgen(method, js_name = callBack)]
    pub fn call_back(this: &Host, thread_id: &str, callback: &str);

    #[wasm_bindgen(method)]
    pub fn progress(this: &Host, ticket: u32, progress: JsValue);

    #[wasm_bindgen(method)]
    pub fn report(this: &Host, ticket: u32, report: &str);

    /// Resolves to whether the credentials were renewed.
    #[wasm_bindgen(method, js_name = renewAuth)]
    pub fn renew_auth(this: &Host) -> Promise;

    #[wasm_bindgen(method, js_name = loggedOut)]
    pub fn logged_out(this: &Host);

    #[wasm_bindgen(method)]
    pub fn settle(this: &Host, ticket: u32, has_worked: bool);

    /// The JSON with stubs for its files, which belong to this thread or to the one that it names.
    #[wasm_bindgen(method)]
    pub fn detach(this: &Host, json: &JsValue, thread_id: &JsValue) -> String;

    /// The JSON with its files back in it.
    #[wasm_bindgen(method)]
    pub fn attach(this: &Host, json: &str) -> JsValue;

    /// It may forget the files of all threads but these, whose ids are a JSON array.
    #[wasm_bindgen(method)]
    pub fn sweep(this: &Host, held: &str);

    /// The module is about to trap.
    #[wasm_bindgen(method)]
    pub fn trapped(this: &Host, message: &str);

    /// Of an object store it has `put`, and a `delete` that takes the start of a key.
    #[wasm_bindgen(extends = IdbObjectStore)]
    pub type Memory;

    #[wasm_bindgen(method)]
    pub fn read(this: &Memory, thread_id: Option<&str>) -> Array;

    pub type HostAnswer;

    /// The backend's value, or a `Failure` if `failed`.
    #[wasm_bindgen(method, getter)]
    pub fn json(this: &HostAnswer) -> JsValue;

    #[wasm_bindgen(method, getter)]
    pub fn failed(this: &HostAnswer) -> bool;

    #[wasm_bindgen(method, getter)]
    pub fn stream(this: &HostAnswer) -> Option<ReadableStream>;
}
