//! The journal's records in IndexedDB. `docs/journal.md` describes the schema.

use std::cell::RefCell;

use gloo_events::EventListener;
use js_sys::{Array, Promise, Reflect, global};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::{
    EventTarget, IdbDatabase, IdbFactory, IdbKeyRange, IdbObjectStore, IdbObjectStoreParameters,
    IdbRequest, IdbTransactionMode,
};

use super::page::property;
use crate::machine::{Code, Failure, Record, RecordKey, Write};

const DATABASE: &str = "replykeep";
const SCHEMA_VERSION: u32 = 1;
const STORE: &str = "records";
const BY_POSITION: &str = "position";
const UNSETTLED: &str = "unsettled";

/// A record as it is stored. Its first five fields are its key.
#[derive(Serialize)]
struct Stored {
    account: String,
    thread: String,
    kind: String,
    id: String,
    sequence: u32,
    version: u32,
    json: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<f64>,
    /// The name of the backend that the thread has work for.
    #[serde(skip_serializing_if = "Option::is_none")]
    unsettled: Option<String>,
}

pub struct Journal {
    account: String,
    backend: String,
    /// Resolves to the open database. Forgotten after any failure, so that the next use reopens it.
    connection: RefCell<Option<Promise>>,
}

impl Journal {
    pub fn new(account: String, backend: String) -> Self {
        Self { account, backend, connection: RefCell::default() }
    }

    pub async fn load(&self, thread: &str) -> Result<Vec<Record>, Failure> {
        let request =
            |store: &IdbObjectStore| store.get_all_with_key(&prefix(&[&self.account, thread])?);
        let values = self.read(request).await?;
        Ok(values.iter().map(|value| record_of(&value)).collect())
    }

    pub async fn unsettled(&self) -> Result<Vec<String>, Failure> {
        let key = array(&[&self.account, &self.backend]);
        let values = self.read(|store| store.index(UNSETTLED)?.get_all_with_key(&key)).await?;
        Ok(values.iter().filter_map(|value| property(&value, "thread").as_string()).collect())
    }

    pub async fn write(&self, thread: &str, write: Write) -> Result<(), Failure> {
        let store = self.store(IdbTransactionMode::Readwrite).await?;
        let transaction = store.transaction();
        // A transaction commits as soon as it is idle, so all its requests are made in one go.
        if let Err(error) = self.request_all(&store, thread, write) {
            _ = transaction.abort();
            return Err(self.failure(error));
        }
        // Each request may succeed and the commit still fail, on a full disk for one.
        outcome(&transaction, "complete", "abort").await.map_err(|error| self.failure(error))
    }

    fn request_all(
        &self,
        store: &IdbObjectStore,
        thread: &str,
        write: Write,
    ) -> Result<(), JsValue> {
        for RecordKey { kind, id } in &write.clear {
            store.delete(&prefix(&[&self.account, thread, kind, id])?)?;
        }
        for Record { key, sequence, version, json, position, is_unsettled } in write.put {
            store.put(&serde_wasm_bindgen::to_value(&Stored {
                account: self.account.clone(),
                thread: thread.to_owned(),
                kind: key.kind,
                id: key.id,
                sequence,
                version,
                json,
                position: position.map(|position| position as f64),
                unsettled: is_unsettled.then(|| self.backend.clone()),
            })?)?;
        }
        Ok(())
    }

    async fn read(
        &self,
        request: impl FnOnce(&IdbObjectStore) -> Result<IdbRequest, JsValue>,
    ) -> Result<Array, Failure> {
        let store = self.store(IdbTransactionMode::Readonly).await?;
        let values = async { result_of(&request(&store)?).await };
        values.await.map(JsCast::unchecked_into).map_err(|error| self.failure(error))
    }

    async fn store(&self, mode: IdbTransactionMode) -> Result<IdbObjectStore, Failure> {
        let factory = property(&global(), "indexedDB");
        if factory.is_falsy() {
            return Err(Failure::new(Code::Unsupported, "There is no IndexedDB here."));
        }
        let open = || future_to_promise(open(factory.unchecked_into()));
        let connection = self.connection.borrow_mut().get_or_insert_with(open).clone();
        let store = async {
            let database: IdbDatabase = JsFuture::from(connection).await?.unchecked_into();
            database.transaction_with_str_and_mode(STORE, mode)?.object_store(STORE)
        };
        store.await.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: JsValue) -> Failure {
        self.connection.take();
        let [name, message] = ["name", "message"].map(|key| property(&error, key).as_string());
        let cause = message.filter(|message| !message.is_empty()).or(name).unwrap_or_default();
        Failure::new(Code::Storage, format!("The device's storage failed. {cause}"))
    }
}

async fn open(factory: IdbFactory) -> Result<JsValue, JsValue> {
    let request = factory.open_with_u32(DATABASE, SCHEMA_VERSION)?;
    let upgrading = request.clone();
    let _upgrade = EventListener::once(&request, "upgradeneeded", move |_| {
        // A failure aborts the upgrade, and so comes back as the request's error.
        _ = upgrading.result().and_then(|database| create_schema(&database.unchecked_into()));
    });
    let database = result_of(&request).await?;
    // An open connection would block another tab's upgrade, or a reset of the site's data.
    Reflect::set(&database, &"onversionchange".into(), &property(&database, "close"))?;
    Ok(database)
}

fn create_schema(database: &IdbDatabase) -> Result<(), JsValue> {
    let parameters = IdbObjectStoreParameters::new();
    parameters.set_key_path(&array(&["account", "thread", "kind", "id", "sequence"]));
    let store = database.create_object_store_with_optional_parameters(STORE, &parameters)?;
    store
        .create_index_with_str_sequence(BY_POSITION, &array(&["account", "thread", "position"]))?;
    store.create_index_with_str_sequence(UNSETTLED, &array(&["account", "unsettled"]))?;
    Ok(())
}

/// A field of the wrong type is left empty, and the machine then reports the record as damaged.
fn record_of(value: &JsValue) -> Record {
    let text = |name| property(value, name).as_string().unwrap_or_default();
    let number = |name| property(value, name).as_f64().unwrap_or_default() as u32;
    Record {
        key: RecordKey { kind: text("kind"), id: text("id") },
        sequence: number("sequence"),
        version: number("version"),
        json: text("json"),
        position: None,
        is_unsettled: false,
    }
}

fn array(items: &[&str]) -> Array {
    items.iter().copied().map(JsValue::from_str).collect()
}

/// All keys that begin with these parts. In IndexedDB an array sorts after any string or number.
fn prefix(parts: &[&str]) -> Result<JsValue, JsValue> {
    let upper = array(parts);
    upper.push(&Array::new());
    IdbKeyRange::bound(&array(parts), &upper).map(JsValue::from)
}

async fn result_of(request: &IdbRequest) -> Result<JsValue, JsValue> {
    outcome(request, "success", "error").await?;
    request.result()
}

/// Waits for one of two events. After the second, gives the target's `error`.
async fn outcome(target: &EventTarget, good: &str, bad: &str) -> Result<(), JsValue> {
    let ended = Promise::new(&mut |resolve, reject| {
        _ = target.add_event_listener_with_callback(good, &resolve);
        _ = target.add_event_listener_with_callback(bad, &reject);
    });
    JsFuture::from(ended).await.map(drop).map_err(|_| property(target, "error"))
}
