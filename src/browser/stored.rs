//! A record as the object that IndexedDB holds. `docs/journal.md` describes its fields.

use js_sys::Object;
use wasm_bindgen::prelude::*;

use super::host::Host;
use crate::machine::{Record, RecordKey};

/// Later than any time.
const ALWAYS_LISTED: f64 = 1e15;

// An accessor for each field, as a name given to `Reflect` would be decoded anew at every use.
#[wasm_bindgen]
extern "C" {
    pub type Stored;

    #[wasm_bindgen(method, getter)]
    fn thread(this: &Stored) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn kind(this: &Stored) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn id(this: &Stored) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn sequence(this: &Stored) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn version(this: &Stored) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn json(this: &Stored) -> JsValue;

    #[wasm_bindgen(method, setter)]
    fn set_account(this: &Stored, account: &JsValue);
    #[wasm_bindgen(method, setter)]
    fn set_thread(this: &Stored, thread: &str);
    #[wasm_bindgen(method, setter)]
    fn set_kind(this: &Stored, kind: &str);
    #[wasm_bindgen(method, setter)]
    fn set_id(this: &Stored, id: &str);
    #[wasm_bindgen(method, setter)]
    fn set_sequence(this: &Stored, sequence: u32);
    #[wasm_bindgen(method, setter)]
    fn set_version(this: &Stored, version: u32);
    #[wasm_bindgen(method, setter)]
    fn set_json(this: &Stored, json: &JsValue);
    #[wasm_bindgen(method, setter)]
    fn set_position(this: &Stored, position: f64);
    #[wasm_bindgen(method, setter)]
    fn set_listed(this: &Stored, listed: f64);
}

impl Stored {
    pub fn new(host: &Host, account: &JsValue, thread: &str, record: &Record) -> Self {
        let stored: Self = Object::new().unchecked_into();
        stored.set_account(account);
        stored.set_thread(thread);
        stored.set_kind(&record.key.kind);
        stored.set_id(&record.key.id);
        stored.set_sequence(record.sequence);
        stored.set_version(record.version);
        stored.set_json(&host.attach(&record.json));
        if record.key.is_listed() {
            stored.set_listed(record.settled_at.map_or(ALWAYS_LISTED, |time| time as f64));
        } else if let Some(position) = record.position {
            stored.set_position(position as f64);
        }
        stored
    }

    pub fn thread_id(&self) -> String {
        text(self.thread())
    }

    pub fn text(&self, host: &Host) -> String {
        host.detach(&self.json(), &self.thread())
    }

    /// A field of the wrong type is left empty, and the machine then reports the record as damaged.
    pub fn record(&self, host: &Host) -> Record {
        Record {
            key: RecordKey { kind: text(self.kind()), id: text(self.id()) },
            sequence: number(self.sequence()),
            version: number(self.version()),
            json: self.text(host),
            position: None,
            settled_at: None,
            unpacked: None,
        }
    }
}

fn text(field: JsValue) -> String {
    field.as_string().unwrap_or_default()
}

fn number(field: JsValue) -> u32 {
    field.as_f64().unwrap_or_default() as u32
}
