//! What the mechanisms of one thread share. They meet only here, and import none of each other.

mod access;
mod barrier;
mod contact;
mod coverage;
mod errors;
mod host;
mod past_turns;
mod pending;
mod requests;
mod room;
mod shared;
mod touched;
mod turn_record;

pub use access::{Access, Deletions, longest_settling_ms};
pub use barrier::WriteBarrier;
pub use coverage::{Coverage, UnreadableRow};
pub use pending::{PendingRequest, Task};
pub use requests::Purpose;
pub use shared::Thread;
pub use touched::Touched;
pub use turn_record::{Cause, Cursor, Delivery, TurnRecord, TurnStatus};
