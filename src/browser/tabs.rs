//! The account's other tabs: a channel to them, and a lock whose release tells that one has gone.
//!
//! Both only save time. Without them a tab still learns everything from the journal.

use std::cell::{Cell, RefCell};

use gloo_events::EventListener;
use js_sys::{Function, Object, Promise, Reflect, global};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortController, BroadcastChannel};

use super::page::property;
use crate::machine::TabId;

#[wasm_bindgen]
extern "C" {
    /// web-sys has this only among its unstable interfaces.
    type LockManager;

    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, options: &Object, granted: &JsValue) -> Promise;
}

pub struct Tabs {
    this_tab: TabId,
    channel: RefCell<Option<BroadcastChannel>>,
    /// Releases this tab's lock.
    release: Cell<Option<Function>>,
    /// Ends the waits for locks. Without it, none is asked for.
    waits: Option<AbortController>,
}

impl Tabs {
    /// A client that shares no journal has no other tabs, and a channel would keep Node running.
    pub fn new(account: &str, this_tab: TabId, shares_journal: bool) -> Self {
        let open = || BroadcastChannel::new(&["replykeep ", account].concat()).ok();
        let channel = RefCell::new(shares_journal.then(open).flatten());
        let waits = AbortController::new().ok().filter(|_| shares_journal);
        Self { this_tab, channel, release: Cell::new(None), waits }
    }

    pub fn listen(&self, hear: impl Fn(&str) + 'static) -> Option<EventListener> {
        Some(EventListener::new(self.channel.borrow().as_ref()?, "message", move |event| {
            hear(&property(event, "data").as_string().unwrap_or_default());
        }))
    }

    pub fn broadcast(&self, news: &str) {
        if let Some(channel) = self.channel.borrow().as_ref() {
            _ = channel.post_message(&news.into());
        }
    }

    /// The lock is held only while there is work, as it keeps a page out of the back/forward cache.
    pub fn show_presence(&self, is_working: bool) {
        match self.release.take() {
            Some(release) if is_working => self.release.set(Some(release)),
            Some(release) => _ = release.call0(&JsValue::NULL),
            None if is_working => {
                let released = Promise::new(&mut |resolve, _| self.release.set(Some(resolve)));
                if let Some(held) = self.hold(self.this_tab, "exclusive", released.into()) {
                    // Awaited only so that a refusal is not left unhandled.
                    spawn_local(async { _ = JsFuture::from(held).await });
                }
            }
            None => {}
        }
    }

    /// Resolves once that tab has let go of its lock.
    pub fn exit_of(&self, tab: TabId) -> Option<Promise> {
        self.hold(tab, "shared", JsValue::NULL)
    }

    pub fn close(&self) {
        self.show_presence(false);
        if let Some(waits) = &self.waits {
            waits.abort();
        }
        if let Some(channel) = self.channel.take() {
            channel.close();
        }
    }

    /// Takes a tab's lock until a promise resolves. An insecure page has no locks.
    fn hold(&self, tab: TabId, mode: &str, until: JsValue) -> Option<Promise> {
        let locks = property(&property(&global(), "navigator"), "locks");
        let locks: LockManager = locks.is_object().then_some(locks)?.unchecked_into();
        let options = Object::new();
        Reflect::set(&options, &"mode".into(), &mode.into()).ok()?;
        Reflect::set(&options, &"signal".into(), self.waits.as_ref()?.signal().as_ref()).ok()?;
        let granted = Closure::once_into_js(move || until);
        Some(locks.request(&format!("replykeep tab {tab}"), &options, &granted))
    }
}
