//! The way of one message from this device into the store.
//!
//! A finished message is either written at once, or first looked for because the server should
//! have stored it. Every write is followed by a search, and only a search confirms. When a search
//! finds the row absent, the message is written again, or shown as unsaved if we may not write.

mod choosing;
mod missing;
mod repairing;
mod rules;
mod searching;
mod starting;
mod writing;

pub use choosing::{
    cede_row, choose, defer, note_line_stored, store_again, store_deferred, sweep, verify_again,
};
pub use missing::{bring_back, has_expired, is_mere_copy, restore, revoke};
pub use repairing::{found_absent, overwritten_by};
pub use rules::{flag_unsaved, may_write};
pub use searching::{
    Sighting, advance_search, confirm, count_miss, forget_misses, forget_rows, is_on_its_way,
    note_row, note_rowless, note_segments, search_failed,
};
pub use starting::{
    accept, backfill, begin, begin_unknown, note_edit_sent, note_sent, note_turn_end, pick_up,
    recall_sending, restart, retry, review, stop_waiting_for_server, store_answers,
    wait_for_server, wake,
};
pub use writing::{
    give_up_if_too_old, note_receipt, recall_write, skip_write, write_answered, write_sent,
};
