//! A turn: one generation, from the wish for it to the server's word that it is over.
//!
//! ```text
//!   Idle ─▶ Preparing ─▶ Starting ─▶ Listening ──terminal event──▶ Draining ─▶ Lingering ─▶ Over
//!                            │         │   ▲
//!                  no answer │ silence │   │ resumed
//!                            ▼         ▼   │
//!                  ProbeDue ─▶ Surveying ─▶ Resuming ─▶ Checking ─▶ Recovering ─▶ Stalled or Over
//! ```
//!
//! Only a terminal event or a probe ends a turn. A body that ends, a line that falls silent and a
//! page that reloads all lead to the same probe.

mod answers;
mod discovering;
mod ending;
mod feeding;
mod finishing;
mod handover;
mod held_pushes;
mod history;
mod kind;
mod probing;
mod pushing;
mod queue;
mod replaying;
mod running;
mod silence;
mod starting;
mod state;
mod streams;

pub use probing::Wake;
pub use queue::Turns;
pub use state::Turn;
