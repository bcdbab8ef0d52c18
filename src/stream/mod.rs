//! Pure decoders from response bytes to one vocabulary, [`ReplyEvent`]. One file per format.

mod ag_ui;
mod ai_sdk;
mod anthropic;
mod decoder;
mod event;
mod format;
mod mould;
mod node;
mod openai_chat;
mod openai_responses;
mod pen;
mod scribe;
mod summary;
mod translator;

pub use decoder::Decoder;
pub use event::{Ending, ReplyEvent, Revision};
pub use format::Format;
