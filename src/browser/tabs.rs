//! The account's other tabs: a channel to them, and a Web Lock for each thread.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use js_sys::{Object, Promise, Reflect, global};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortController, AbortSignal, BroadcastChannel};

use super::page::property;
use crate::machine::{LockEvent, LockId};

#[wasm_bindgen]
extern "C" {
    /// web-sys has this only among its unstable interfaces.
    type LockManager;

    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, options: &Object, granted: &JsValue) -> Promise;
}

pub struct Tabs {
    /// Of the channel, and the start of each lock's.
    name: String,
    shares_journal: bool,
    channel: RefCell<Option<BroadcastChannel>>,
    /// Each lock that is held or asked for, with what ends that.
    locks: RefCell<Vec<(LockId, AbortController)>>,
}

impl Tabs {
    /// A client that shares no journal has no other tabs, and a channel would keep Node running.
    pub fn new(account: &str, shares_journal: bool) -> Self {
        let name = ["replykeep ", account].concat();
        let channel = shares_journal.then(|| BroadcastChannel::new(&name).ok()).flatten();
        Self { name, shares_journal, channel: RefCell::new(channel), locks: RefCell::default() }
    }

    pub fn listen(&self, hear: impl Fn(JsValue) + 'static) -> Option<EventListener> {
        Some(EventListener::new(self.channel.borrow().as_ref()?, "message", move |event| {
            hear(property(event, "data"));
        }))
    }

    pub fn broadcast(&self, message: &JsValue) {
        if let Some(channel) = self.channel.borrow().as_ref() {
            _ = channel.post_message(message);
        }
    }

    pub fn lock(&self, thread: &str, lock: LockId, steals: bool, tell: Rc<dyn Fn(LockEvent)>) {
        let manager = property(&property(&global(), "navigator"), "locks");
        let has_locks = self.shares_journal && manager.is_object();
        let Some(ender) = AbortController::new().ok().filter(|_| has_locks) else {
            return tell(LockEvent::Unsupported);
        };
        // The length keeps one account's thread from having the name of another's.
        let name = format!("{} {thread} {}", self.name, thread.len());
        spawn_local(hold(manager.unchecked_into(), name, steals, ender.signal(), tell));
        self.locks.borrow_mut().push((lock, ender));
    }

    pub fn unlock(&self, lock: LockId) {
        self.locks.borrow_mut().retain(|(id, ender)| {
            if *id == lock {
                ender.abort();
            }
            *id != lock
        });
    }

    pub fn unlock_all(&self) {
        for (_, ender) in &self.locks.take() {
            ender.abort();
        }
    }

    pub fn close(&self) {
        self.unlock_all();
        if let Some(channel) = self.channel.take() {
            channel.close();
        }
    }
}

/// Tries for a lock, queues for it if it is taken, and keeps it until `end` is aborted.
async fn hold(
    manager: LockManager,
    name: String,
    steals: bool,
    end: AbortSignal,
    tell: Rc<dyn Fn(LockEvent)>,
) {
    let ended = Promise::new(&mut |resolve, _| end.set_onabort(Some(&resolve)));
    let first = if steals { "steal" } else { "ifAvailable" };
    for (option, value) in [(first, &JsValue::TRUE), ("signal", &end)] {
        if end.aborted() {
            return;
        }
        let options = Object::new();
        _ = Reflect::set(&options, &option.into(), value);
        let (ended, tell_now) = (ended.clone(), Rc::clone(&tell));
        // It is kept here, as the browser never calls it for a request that is aborted.
        let answered = Closure::<dyn FnMut(JsValue) -> JsValue>::new(move |lock: JsValue| {
            tell_now(if lock.is_null() { LockEvent::Taken } else { LockEvent::Granted });
            if lock.is_null() { lock } else { ended.clone().into() }
        });
        let request = manager.request(&name, &options, answered.as_ref());
        if let Err(error) = JsFuture::from(request).await
            && !end.aborted()
        {
            // A sandboxed frame has the interface, and refuses every request.
            let is_stolen = property(&error, "name") == "AbortError";
            return tell(if is_stolen { LockEvent::Stolen } else { LockEvent::Unsupported });
        }
    }
}
