//! What the user sees, as patches against what was last handed out.

mod first_page;
mod patches;
mod status;

pub use patches::View;
pub use status::{Sources, save_status};
