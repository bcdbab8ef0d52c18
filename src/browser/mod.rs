//! Carries out the machine's effects with the browser's means, and feeds their results back in.

mod backend;
mod database;
mod handover;
mod heap;
mod host;
mod journal;
mod page;
mod pump;
mod runner;
mod stored;
mod tabs;

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use crate::content::Json;
use crate::machine::{AccountCommand, Input, Signal, ThreadInput};
pub use host::Host;
use runner::Runner;

/// One client's machine, as JavaScript drives it.
#[wasm_bindgen]
pub struct Runtime(Rc<Runner>);

#[wasm_bindgen]
impl Runtime {
    /// `account` scopes the journal.
    #[wasm_bindgen(constructor)]
    pub fn new(config: &str, account: &str, host: Host) -> Result<Self, String> {
        let config = Json::read(config).map_err(|error| error.to_string())?;
        Ok(Self(Runner::start(config, account, host)))
    }

    pub fn command(&self, thread_id: &str, command: &JsValue, ticket: u32) {
        let command = self.0.host.detach(command, &thread_id.into());
        self.0.dispatch(Input::Thread(thread_id, ThreadInput::Command(&command, ticket)));
    }

    #[wasm_bindgen(js_name = openTemporary)]
    pub fn open_temporary(&self, thread_id: &str) {
        self.0.dispatch(Input::OpenTemporary(thread_id));
    }

    /// Reports what is unsaved, and then logs out if asked to.
    #[wasm_bindgen(js_name = takeStock)]
    pub fn take_stock(&self, logs_out: bool, ticket: u32) {
        let command = if logs_out { AccountCommand::Logout } else { AccountCommand::ListUnsaved };
        self.0.dispatch(Input::Account(command, ticket));
    }

    /// Of every thread, if the id is empty. It reports as `take_stock` does.
    #[wasm_bindgen(js_name = dropCopies)]
    pub fn drop_copies(&self, thread_id: &str, ticket: u32) {
        let thread_id = (!thread_id.is_empty()).then(|| thread_id.to_owned());
        self.0.dispatch(Input::Account(AccountCommand::DropCopies(thread_id), ticket));
    }

    #[wasm_bindgen(js_name = isSafeToLeave)]
    pub fn is_safe_to_leave(&self) -> bool {
        self.0.is_safe_to_leave()
    }

    pub fn push(&self, thread_id: &str, push: &str) -> Result<(), String> {
        let push = Json::read(push).map_err(|error| error.to_string())?;
        self.0.dispatch(Input::Thread(thread_id, ThreadInput::Push(push)));
        Ok(())
    }

    pub fn changed(&self, thread_id: &str) {
        self.0.dispatch(Input::Thread(thread_id, ThreadInput::Changed));
    }

    pub fn link(&self, is_up: bool) {
        self.0.dispatch(Input::Signal(if is_up {
            Signal::Connected
        } else {
            Signal::Disconnected
        }));
    }

    /// Hands the host what has changed on screen. If that is not all, the host hears `changed`.
    #[wasm_bindgen(js_name = showPatches)]
    pub fn show_patches(&self, are_all_needed: bool) {
        let mut has_released = false;
        for patch in self.0.take_patches(are_all_needed) {
            self.0.host.show(&patch);
            has_released |= patch.released.is_some();
        }
        if has_released {
            self.0.sweep();
        }
    }

    pub fn inspect(&self) -> JsValue {
        host::to_js(&self.0.inspect())
    }

    pub fn dispose(&self) {
        self.0.dispose();
    }
}
