//! What a message says, in the shape of the AI SDK's `UIMessage`.
//!
//! A [`UiMessage`] is a list of [`Part`]s. Whatever we do not interpret is kept as raw [`Json`] and
//! is written back unchanged. While a message is in memory its content is held in a [`Body`], which
//! records each change for the view and the journal. The free functions compare our text with the
//! copy that a server has stored.

mod body;
mod call_state;
mod json;
mod list;
mod lookup;
mod message;
mod outcome;
mod part;
mod rewrite;
mod size;
mod text;

pub use body::{Body, Changes, Edit, Update};
pub use call_state::CallState;
pub use json::{DecodeError, Fragment, Json, Object, after_number, after_string, weight};
pub use list::IntoList;
pub use lookup::Lookup;
pub use message::{Role, UiMessage};
pub use outcome::Outcome;
pub use part::{Part, text_of};
pub use rewrite::{has_first_letters, has_same_letters, is_marked_cut, is_rewrite, unescaped};
pub use text::{
    contains, first_characters, is_subsequence, len_without_whitespace, split_around,
    split_at_mark, without_whitespace,
};
