//! The device's copy of a thread: first in line, and never in the way.
//!
//! Requests that change the server wait for the journal. If it fails or hangs they go ahead without
//! it, and the view says that the device has no copy.
//!
//! Only the thread's owner writes it, and each write is refused unless it follows the last one that
//! its tab has seen.

mod findings;
mod format;
mod packing;
mod short_header;
mod state;
mod traffic;
mod trimming;
mod writing;

pub use findings::Findings;
pub use format::{FirstPrompt, InboxEntry, Receipt, Receipts, Stamp, ThreadSummary, Work};
pub use state::Journal;
pub use trimming::{has_any_only_here, is_trimmed, sum_dormant};
pub use writing::work_key;
