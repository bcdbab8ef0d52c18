//! This tab's part in one thread. One tab owns a thread, and the others mirror it.
//!
//! Only the owner changes the server, reads the store and writes the thread. A tab is the owner while
//! it holds the thread's lock, and holds that only while it has work:
//!
//! ```text
//!            has work           the lock is granted         its copy is the journal's
//!   Mirror ───────────▶ Asking ─────────────────▶ Claiming ───────────────────────▶ Owner
//!     ▲                   │ taken                   ▲  ▲                             │ │ │
//!     │                   ▼        freed or stolen  │  │ no taker      another's turn│ │ │
//!     │                Waiting ─────────────────────┘  └──────── Offering ◀──────────┘ │ │
//!     ├──────────────────────────── all is done and written ───────────────────────────┘ │
//!     └──────────────────────────── its lock is stolen, or its write refused ────────────┘
//! ```
//!
//! Between `Waiting` and `Claiming`, a tab with no work of its own is `AwaitingNews` for a moment,
//! unless it has heard the owner finish.
//!
//! The journal's generation is the fence: a tab that has lost the thread unawares is refused its
//! next write, which comes before any request that changes the server. Where there are no locks,
//! the journal elects too, by naming the owner.

mod commands;
mod copying;
mod election;
mod following;
mod handling;
mod inbox;
mod journaling;
mod leaving;
mod role;
mod state;
mod tab_message;
mod telling;

pub use role::{NEWS_DELAY_MS, question_ms};
pub use state::Session;
pub use tab_message::TabMessage;
pub use telling::ask_for_owner;
