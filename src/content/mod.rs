//! What a message says. Whatever we do not interpret is kept as raw JSON and comes back unchanged.

mod body;
mod call_state;
mod json;
mod message;
mod outcome;
mod part;
mod places;
mod rewrite;
mod size;
mod text;

pub use body::{Body, Changes, Edit, Update};
pub use call_state::CallState;
pub use json::{DecodeError, Fragment, Json, Object};
pub use message::{Role, UiMessage};
pub use outcome::Outcome;
pub use part::Part;
pub use places::Places;
pub use rewrite::{has_first_letters, has_same_letters, is_marked_cut, is_rewrite, unescaped};
pub use text::{
    contains, is_subsequence, len_without_whitespace, split_around, split_at_mark,
    without_whitespace,
};
