//! Every decision, with no I/O, clock or randomness of its own.
//!
//! [`Machine::handle`] takes one [`Input`] and returns the [`Effect`]s to carry out; their results
//! come back as inputs. An input only records what was learned. The thread that it concerns then
//! looks at its whole state and starts whatever is due, so no work depends on one event arriving,
//! and the same code resumes it after a reload.
//!
//! The modules are layers. `docs/architecture.md` says what each owns and may import, and
//! `tests/rust/layers.rs` holds them to it.

mod client;
mod env;
mod journal;
mod model;
mod owner;
mod protocol;
mod reply;
mod rows;
mod session;
mod sync;
mod thread;
mod tools;
mod turn;
mod view;

pub use crate::content::Outcome;
pub use client::Machine;
pub use env::stable_hash;
pub use protocol::*;
