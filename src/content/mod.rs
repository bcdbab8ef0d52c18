//! What a message says. Whatever we do not interpret is kept as raw JSON and comes back unchanged.

mod body;
mod fragment;
mod json;
mod message;
mod object;
mod part;
mod reader;
mod size;

pub use body::{Body, Changes, Edit, Update};
pub use fragment::Fragment;
pub use json::Json;
pub use message::{Role, UiMessage};
pub use object::Object;
pub use part::Part;
pub use reader::Misfit;

/// Stores trim and re-join text, so whitespace never tells two texts apart.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

pub fn squeezed_len(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}
