//! The connection to IndexedDB. `docs/journal.md` describes the schema.

use std::cell::RefCell;

use gloo_events::EventListener;
use js_sys::{Array, Object, Promise, Reflect, global};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    EventTarget, IdbDatabase, IdbFactory, IdbObjectStore, IdbObjectStoreParameters, IdbRequest,
    IdbTransactionMode,
};

use super::page::property;
use crate::machine::{Code, Failure};

const NAME: &str = "replykeep";
const SCHEMA_VERSION: u32 = 1;
const STORE: &str = "records";
const KEY: [&str; 5] = ["account", "thread", "kind", "id", "sequence"];
/// A field that some records have, and the index of those records.
pub const LISTED: &str = "listed";

/// The request that opens the database, and a promise of its end. Forgotten after any failure, so
/// that the next use reopens it.
#[derive(Default)]
pub struct Connection(RefCell<Option<(IdbRequest, Promise)>>);

impl Connection {
    /// Begins a transaction. An error that is `undefined` means that there is no IndexedDB.
    pub async fn store(&self, mode: IdbTransactionMode) -> Result<IdbObjectStore, JsValue> {
        let factory = Reflect::get(&global(), &"indexedDB".into())?;
        if factory.is_falsy() {
            return Err(JsValue::UNDEFINED);
        }
        let mut may_reopen = true;
        loop {
            let known = self.0.take().map_or_else(|| open(factory.unchecked_ref()), Ok)?;
            let (request, opened) = self.0.borrow_mut().insert(known).clone();
            JsFuture::from(opened).await.map_err(|_| property(&request, "error"))?;
            let database: IdbDatabase = request.result()?.unchecked_into();
            // An open connection would block another tab's upgrade, or a reset of the site's data.
            Reflect::set(&database, &"onversionchange".into(), &property(&database, "close"))?;
            match database.transaction_with_str_and_mode(STORE, mode) {
                // Browsers close idle connections without a word. That alone is no failure.
                Err(_) if std::mem::take(&mut may_reopen) => {
                    self.0.borrow_mut().take_if(|(current, _)| Object::is(current, &request));
                }
                begun => return begun?.object_store(STORE),
            }
        }
    }

    pub fn fail(&self, error: &JsValue) -> Failure {
        self.0.take();
        if error.is_undefined() {
            return Failure::new(Code::Unsupported, "There is no IndexedDB here.");
        }
        let [name, message] = ["name", "message"].map(|key| property(error, key).as_string());
        let cause = message.filter(|message| !message.is_empty()).or(name).unwrap_or_default();
        Failure::new(Code::Storage, format!("The device's storage failed. {cause}"))
    }
}

fn open(factory: &IdbFactory) -> Result<(IdbRequest, Promise), JsValue> {
    let request = factory.open_with_u32(NAME, SCHEMA_VERSION)?;
    let upgrading = request.clone();
    let upgrade = EventListener::once(&request, "upgradeneeded", move |_| {
        // A failure aborts the upgrade, and so comes back as the request's error.
        _ = upgrading.result().and_then(|database| create_schema(&database.unchecked_into()));
    });
    upgrade.forget();
    let opened = either_event(&request, "success", "error");
    Ok((request.into(), opened))
}

fn create_schema(database: &IdbDatabase) -> Result<(), JsValue> {
    let parameters = IdbObjectStoreParameters::new();
    parameters.set_key_path(&array(&KEY));
    let store = database.create_object_store_with_optional_parameters(STORE, &parameters)?;
    store.create_index_with_str_sequence(LISTED, &array(&["account", LISTED]))?;
    Ok(())
}

fn array(items: &[&str]) -> Array {
    items.iter().copied().map(JsValue::from_str).collect()
}

pub async fn result_of(request: &IdbRequest) -> Result<JsValue, JsValue> {
    outcome(request, "success", "error").await?;
    request.result()
}

/// Waits for one of two events. After the second, gives the target's `error`.
pub async fn outcome(target: &EventTarget, good: &str, bad: &str) -> Result<(), JsValue> {
    let ended = JsFuture::from(either_event(target, good, bad));
    ended.await.map(drop).map_err(|_| property(target, "error"))
}

fn either_event(target: &EventTarget, good: &str, bad: &str) -> Promise {
    Promise::new(&mut |resolve, reject| {
        _ = target.add_event_listener_with_callback(good, &resolve);
        _ = target.add_event_listener_with_callback(bad, &reject);
    })
}
