//! The clocks, and the signs that the page or its network has gone or come back.
//!
//! Everything is found on the global object, so that workers and Node get what they have of it.

use std::rc::Rc;

use gloo_events::EventListener;
use js_sys::{Date, Math, Reflect, global};
use wasm_bindgen::prelude::*;
use web_sys::EventTarget;

use crate::content::IntoList;
use crate::machine::{Millis, Moment, Signal};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn steady_now() -> f64;
}

pub fn now() -> Moment {
    Moment { steady: steady_now() as Millis, wall: Date::now() as Millis }
}

pub fn seed() -> u64 {
    Math::random().to_bits() ^ Math::random().to_bits().rotate_left(32)
}

/// `undefined` if the property is missing, or reading it throws.
pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// Reports each signal until the listeners are dropped, beginning with being offline.
pub fn listen(report: impl Fn(Signal) + 'static) -> Vec<EventListener> {
    let global = JsValue::from(global());
    let report = Rc::new(report);
    if property(&property(&global, "navigator"), "onLine") == JsValue::FALSE {
        report(Signal::Offline);
    }
    let document = property(&global, "document");
    let on = |target: &JsValue, event: &'static str, signal: fn(&JsValue) -> Signal| {
        let report = Rc::clone(&report);
        let source = target.clone();
        property(target, "addEventListener").is_function().then(|| {
            let target: &EventTarget = target.unchecked_ref();
            EventListener::new(target, event, move |_| report(signal(&source)))
        })
    };
    let listeners = [
        on(&global, "online", |_| Signal::Online),
        on(&global, "offline", |_| Signal::Offline),
        on(&global, "pagehide", |_| Signal::Hidden),
        on(&document, "visibilitychange", |document| {
            match property(document, "hidden").is_truthy() {
                true => Signal::Hidden,
                false => Signal::Visible,
            }
        }),
    ];
    listeners.into_iter().flatten().into_list()
}

/// Calls `leave` when the page is unloaded, or put in the browser's cache.
pub fn on_leaving(leave: impl Fn() + 'static) -> Option<EventListener> {
    let global = global();
    let can_listen = property(&global, "addEventListener").is_function();
    can_listen.then(|| EventListener::new(global.unchecked_ref(), "pagehide", move |_| leave()))
}
