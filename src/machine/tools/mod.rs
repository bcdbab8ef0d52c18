//! Tool calls that the host runs or a person approves, and the question whether the reply goes on.
//!
//! A call is claimed in the journal before it runs, so it runs at most once.

mod runner;

pub use runner::{ToolRunner, open_reply};
