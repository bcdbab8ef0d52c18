//! Decodes response bytes, in any of five formats, into [`ReplyEvent`]s. It does no I/O.
//!
//! The `decoder` splits a body into server-sent events, and the `translator` hands each to the file
//! for its format. Those files read it as a `LazyJson` and make events with an `EventBuilder`. All
//! but the AI SDK's go through a `PartTracker`, which maps their shapes onto the AI SDK's parts.
//!
//! A decoder does not keep the content that it has decoded. A change that depends on that is sent
//! as a [`Revision`], which the machine resolves.

mod ag_ui;
mod ai_sdk;
mod anthropic;
mod decoder;
mod delta_fast_path;
mod event;
mod event_builder;
mod finish_summary;
mod format;
mod lazy_json;
mod openai_chat;
mod openai_responses;
mod part_tracker;
mod translator;

pub use decoder::Decoder;
pub use event::{Ending, ReplyEvent, Revision};
pub use format::{Format, describe_foreign};
