//! What the user sees, as patches against what was last handed out.

mod first_page;
mod patches;
mod save_status;
mod status;

pub use patches::View;
pub use save_status::{Standing, save_status};
pub use status::Sources;
