//! The store's rows, checked and made comparable with our messages.

mod direction;
mod folding;
mod page;
mod row;

pub use direction::is_newest_first;
pub use folding::{fold_segments, is_torn, lacks_fellows};
pub use page::{Page, parse_rows};
pub use row::Row;
