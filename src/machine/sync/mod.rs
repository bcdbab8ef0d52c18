//! Keeping a thread and its store alike: reading, matching rows to messages, saving and deleting.
//!
//! A read is as many pages as it needs (`reader`, `paging`). Its rows are matched to messages by a
//! pure function (`matching`), each pair is weighed (`weighing`), and rows that are none of ours
//! are added (`order`). A read adds and corrects; by itself it never removes.

mod by_place;
mod line;
mod matching;
mod order;
mod orientation;
mod outbox;
mod paging;
mod read;
mod read_back;
mod reader;
mod reconciling;
mod skipping;
mod steps;
#[cfg(test)]
mod table;
mod unreadable;
mod weighing;
mod window;

pub use line::{store_chosen_line, sweep_rows};
pub use outbox::{advance_outbox, write_answered};
pub use reader::Reader;
pub use reconciling::{cannot_delete, is_copy_of_row, match_copies, take_old_rows};
