//! Reading a stream into the machine.

use std::cell::OnceCell;

use js_sys::{ArrayBuffer, Function, JSON, Promise, Uint8Array};
use wasm_bindgen::closure::ScopedClosure;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult};

use crate::content::Json;
use crate::machine::{RequestId, ThreadInput};

#[wasm_bindgen]
extern "C" {
    type Read;

    #[wasm_bindgen(method)]
    fn then(this: &Read, on_read: Option<&Function>, on_error: &Function);
}

/// Reads until the stream ends. Whether it closed or broke makes no difference to the machine.
///
/// One callback serves every read, as a future for each costs more than the delta that it brings.
pub async fn pump(
    reader: &ReadableStreamDefaultReader,
    id: RequestId,
    deliver: impl Fn(ThreadInput),
) {
    let mut end = Function::unchecked_from_js(JsValue::UNDEFINED);
    let ended = Promise::new(&mut |resolve, _| end = resolve);
    let callback = OnceCell::new();
    let read = || reader.read().unchecked_into::<Read>().then(callback.get(), &end);
    let on_read = |result: JsValue| {
        let result = ReadableStreamReadResult::unchecked_from_js(result);
        if result.get_done() == Some(true) {
            _ = end.call0(&JsValue::UNDEFINED);
        } else {
            deliver_chunk(result.get_value(), id, &deliver);
            read();
        }
    };
    let on_read = ScopedClosure::<dyn Fn(JsValue)>::borrow(&on_read);
    callback.get_or_init(|| on_read.as_js_value().clone().unchecked_into());
    read();
    _ = JsFuture::from(ended).await;
}

fn deliver_chunk(chunk: JsValue, id: RequestId, deliver: impl Fn(ThreadInput)) {
    if ArrayBuffer::is_view(&chunk) {
        deliver(ThreadInput::Bytes(id, &Uint8Array::unchecked_from_js(chunk).to_vec()));
    } else {
        let text = JSON::stringify(&chunk).ok().and_then(|text| text.as_string());
        let event = text.and_then(|text| Json::new(&text).ok());
        deliver(ThreadInput::Event(id, event.unwrap_or_default()));
    }
}
