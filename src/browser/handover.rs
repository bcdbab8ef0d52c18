//! A client that is disposed finishes its journal before the next one reads it.
//!
//! Frameworks dispose and create a client in the same tick, when a component remounts.

use std::cell::{Cell, RefCell};

use js_sys::{Array, Function, Promise};
use wasm_bindgen::JsValue;

thread_local! {
    /// Resolves once every client disposed so far is done with the journal.
    static CLOSED: RefCell<Promise> = RefCell::new(Promise::resolve(&JsValue::NULL));
}

pub struct Handover {
    predecessors: Promise,
    tasks: Cell<u32>,
    on_idle: Cell<Option<Function>>,
}

impl Handover {
    pub fn new() -> Self {
        let predecessors = CLOSED.with_borrow(Promise::clone);
        Self { predecessors, tasks: Cell::new(0), on_idle: Cell::new(None) }
    }

    /// Counts a use of the journal, and returns what it must wait for.
    pub fn begin(&self) -> Promise {
        self.tasks.update(|tasks| tasks + 1);
        self.predecessors.clone()
    }

    pub fn end(&self) {
        self.tasks.update(|tasks| tasks - 1);
        if self.is_idle()
            && let Some(resolve) = self.on_idle.take()
        {
            _ = resolve.call0(&JsValue::NULL);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.get() == 0
    }

    pub fn close(&self) {
        if !self.is_idle() {
            let idle = Promise::new(&mut |resolve, _| self.on_idle.set(Some(resolve)));
            CLOSED.with_borrow_mut(|closed| *closed = Promise::all(&Array::of2(closed, &idle)));
        }
    }
}
