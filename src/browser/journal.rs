//! One account's records in IndexedDB, or in the host's memory.

use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransactionMode};

use super::database::{Connection, LISTED, outcome, result_of};
use super::heap::make_room;
use super::host::{Host, Memory};
use super::page::property;
use super::stored::Stored;
use crate::content::IntoList;
use crate::machine::{Failure, Millis, PACK, Record, RecordKey, Write, Written, stable_hash};

/// About what the messages of a full pack take, once read and shown.
const MEMORY_PER_PACK: usize = 512 << 10;

pub struct Journal {
    account: JsValue,
    /// Stands for the account in the record that outlives a logout, which must not say who it was.
    pseudonym: JsValue,
    connection: Connection,
    memory: Option<Memory>,
    host: Host,
}

impl Journal {
    pub fn new(account: &str, host: Host) -> Self {
        // A JavaScript number holds 53 bits.
        let pseudonym = ((stable_hash(account) >> 11) as f64).into();
        let (connection, memory) = (Connection::default(), host.memory());
        Self { account: account.into(), pseudonym, connection, memory, host }
    }

    /// If the thread has packs, `show` first gets the records before those, which have its last
    /// messages. Each pack then arrives in a task of its own, so that none blocks the page for long.
    pub async fn load(
        &self,
        thread: &str,
        show: &dyn Fn(Vec<Record>),
    ) -> Result<Vec<Record>, Failure> {
        let records = async {
            let (values, later) = self.read(Some(thread), 0).await?;
            let mut records = values.iter().map(|value| self.record_of(value)).into_list();
            // One of them is the thread's work.
            if later.len() > 1 {
                show(records.clone());
                make_room(later.len().saturating_mul(MEMORY_PER_PACK));
            }
            // Each ends in a later task than the one before, so none ends before it is awaited.
            for request in &later {
                let mut record = self.record_of(result_of(request).await?);
                record.unpack();
                records.push(record);
            }
            Ok(records)
        };
        records.await.map_err(|error| self.connection.fail(&error))
    }

    pub async fn list(&self, since: Millis) -> Result<Vec<(String, Record)>, Failure> {
        let (values, _) =
            self.read(None, since).await.map_err(|error| self.connection.fail(&error))?;
        Ok(values
            .iter()
            .map(Stored::from)
            .map(|stored| (stored.thread_id(), stored.record(&self.host)))
            .into_list())
    }

    pub async fn write(&self, thread: &str, write: &Write) -> Written {
        match self.commit_or_free(Some(thread), write).await.0 {
            Ok(true) => Written::Committed,
            Ok(false) => Written::Refused,
            Err(error) if is_full(&error) => Written::NoRoom(self.connection.fail(&error)),
            Err(error) => Written::Failed(self.connection.fail(&error)),
        }
    }

    pub async fn purge(&self, mark: &Record) -> Result<(), Failure> {
        let write = Write { put: vec![mark.clone()], ..Write::default() };
        match self.commit_or_free(None, &write).await {
            (Err(error), false) => Err(self.connection.fail(&error)),
            // The account is purged even if there is still no room for the mark.
            _ => Ok(()),
        }
    }

    /// Past its quota, Chromium refuses any transaction that puts, even one that frees space. So the
    /// removals are then made alone, before a second attempt. Also says whether they were.
    async fn commit_or_free(
        &self,
        thread: Option<&str>,
        write: &Write,
    ) -> (Result<bool, JsValue>, bool) {
        let result = self.commit(thread, write).await;
        if !result.as_ref().is_err_and(is_full) {
            return (result, false);
        }
        let has_freed = self.commit(thread, &write.removals()).await.is_ok();
        (self.commit(thread, write).await, has_freed)
    }

    /// One thread's records, or else those listed from `since` on. The account's own come with both.
    /// A thread's packs, and what sorts after them, are still on their way in a request for each.
    async fn read(
        &self,
        thread: Option<&str>,
        since: Millis,
    ) -> Result<(Array, Vec<IdbRequest>), JsValue> {
        if let Some(memory) = &self.memory {
            return Ok((memory.read(thread), Vec::new()));
        }
        let store = self.connection.store(IdbTransactionMode::Readonly).await?;
        let (of_threads, later_keys) = match thread {
            Some(thread) => {
                let first = Array::of2(&self.account, &thread.into());
                let [packs, last] = [PACK.into(), Array::new().into()]
                    .map(|kind: JsValue| Array::of3(&self.account, &thread.into(), &kind));
                let later_keys = store.get_all_keys_with_key(&between(&packs, &last)?)?;
                (store.get_all_with_key(&between(&first, &packs)?)?, Some(later_keys))
            }
            None => {
                let [first, last] = [(since as f64).into(), Array::new().into()]
                    .map(|listed| Array::of2(&self.account, &listed));
                (store.index(LISTED)?.get_all_with_key(&between(&first, &last)?)?, None)
            }
        };
        let of_account = store.get_all_with_key(&range(&Array::of1(&self.pseudonym))?)?;
        // Requests end in the order made.
        let of_account: Array = result_of(&of_account).await?.unchecked_into();
        let mut later = Vec::new();
        if let Some(keys) = later_keys {
            for key in keys.result()?.unchecked_into::<Array>().iter() {
                later.push(store.get(&key)?);
            }
        }
        Ok((of_account.concat(&of_threads.result()?.unchecked_into::<Array>()), later))
    }

    /// False if the journal is not as expected. With no thread, the whole account is cleared.
    async fn commit(&self, thread: Option<&str>, write: &Write) -> Result<bool, JsValue> {
        // Nobody else writes to it, so it is always as expected.
        if let Some(memory) = &self.memory {
            return self.request_all(memory, thread, write).map(|()| true);
        }
        let store = self.connection.store(IdbTransactionMode::Readwrite).await?;
        let mut reads = Vec::new();
        for (key, _) in &write.expects {
            reads.push(store.get(&range(&self.key_of(thread.unwrap_or_default(), key))?)?);
        }
        // Requests end in the order made.
        if let Some(last) = reads.last() {
            result_of(last).await?;
        }
        for ((_, json), read) in write.expects.iter().zip(reads) {
            let stored = read.result()?;
            if stored.is_object().then(|| Stored::from(stored).text(&self.host)) != *json {
                return Ok(false);
            }
        }
        let transaction = store.transaction();
        // A transaction commits as soon as it is idle, so all its changes are made in one go.
        self.request_all(&store, thread, write).inspect_err(|_| _ = transaction.abort())?;
        // Left to itself it would first wait for this page to hear of each change.
        #[expect(deprecated, reason = "web-sys mistakes it for Firefox's old method")]
        transaction.commit()?;
        // Each request may succeed and the commit still fail, on a full disk for one.
        outcome(&transaction, "complete", "abort").await.map(|()| true)
    }

    fn request_all(
        &self,
        store: &IdbObjectStore,
        thread: Option<&str>,
        write: &Write,
    ) -> Result<(), JsValue> {
        let delete = |prefix: Array| match self.memory {
            Some(_) => store.delete(&prefix),
            None => store.delete(&range(&prefix)?),
        };
        if thread.is_none() {
            delete(Array::of1(&self.account))?;
        }
        let thread = thread.unwrap_or_default();
        for key in write.clear.iter().chain(&write.moved) {
            delete(self.key_of(thread, key))?;
        }
        for record in &write.put {
            let (account, thread) = self.owner_of(thread, &record.key);
            store.put(&Stored::new(&self.host, account, thread, record))?;
        }
        Ok(())
    }

    /// All of a record's key but its sequence.
    fn key_of(&self, thread: &str, key: &RecordKey) -> Array {
        let (account, thread) = self.owner_of(thread, key);
        Array::of4(account, &thread.into(), &key.kind.as_str().into(), &key.id.as_str().into())
    }

    /// The account and the thread under which a record is kept.
    fn owner_of<'a>(&self, thread: &'a str, key: &RecordKey) -> (&JsValue, &'a str) {
        if key.is_of_account() { (&self.pseudonym, "") } else { (&self.account, thread) }
    }

    fn record_of(&self, value: JsValue) -> Record {
        Stored::from(value).record(&self.host)
    }
}

fn is_full(error: &JsValue) -> bool {
    property(error, "name") == "QuotaExceededError"
}

/// All keys that begin with these parts.
fn range(prefix: &Array) -> Result<JsValue, JsValue> {
    // In IndexedDB an array sorts after any string or number.
    between(prefix, &prefix.concat(&Array::of1(&Array::new())))
}

fn between(first: &Array, last: &Array) -> Result<JsValue, JsValue> {
    IdbKeyRange::bound(first, last).map(JsValue::from)
}
